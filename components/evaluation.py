"""Evaluations fill `child_objectives` and `child_constraints` for `children`."""

import numpy as np

from autonsga.engine.python import PythonCall
from autonsga.engine.state import Run
from autonsga.native.step import Step
from autonsga.parameters.declaration import Component, Role


def _in_python(run: Run, component: Component) -> Step:
    call = PythonCall(run, component, {})

    def evaluate(start: int, stop: int) -> None:
        objectives, violation = np.full_like(run.child_objectives[start:stop], np.nan), np.zeros(stop - start)
        filled = call.filled(start, stop, "child_objectives", objectives, child_violation=violation)
        run.child_objectives[start:stop], run.child_constraints[start:stop, 0] = filled, violation

    return run.callback(evaluate)


evaluation = Role("evaluation", reads=("children",), writes=("child_objectives", "child_violation"), adapter=_in_python)


@evaluation("sequential", space="none")
def sequential(run: Run) -> Step:
    """Evaluate the children in this thread."""
    if run.is_packed and (step := run.problem.python_step(run.worktable(), is_packed=True)):
        return step
    return run.on_genes(lambda run: run.problem.evaluation_step(run.worktable()), writes=False)
