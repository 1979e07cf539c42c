"""Terminations return how many more evaluations the run may make, and keep its progress up to date."""

import math
import numbers

from autonsga.common import limits
from autonsga.common.errors import UserError
from autonsga.engine.population import EVALUATIONS, PROGRESS, SECONDS
from autonsga.engine.python import PythonCall
from autonsga.engine.state import Run
from autonsga.native.kernel import Counts, Vector, kernel
from autonsga.native.step import Step
from autonsga.parameters.declaration import Component, Integer, Real, Role


def _in_python(run: Run, component: Component) -> Step:
    call = PythonCall(run, component, {})

    def allow(start: int, stop: int) -> int:
        more, made = call(0, 0), int(run.counters[EVALUATIONS])
        if isinstance(more, bool) or not isinstance(more, numbers.Real) or math.isnan(more):
            raise UserError(f"the termination returned {more!r}. Return how many more evaluations are allowed.")
        allowed = int(min(max(float(more), 0), limits.EVALUATIONS))
        if not made + allowed:
            raise UserError("the termination allowed no evaluation at all. Return how many more are allowed.")
        run.status[PROGRESS] = made / (made + allowed)
        return allowed

    return run.callback(allow)


termination = Role("termination", adapter=_in_python)
DEFAULT_EVALUATIONS = 25_000


@termination(
    "evaluations",
    space="none",
    budget=Integer("evaluations", default=DEFAULT_EVALUATIONS, valid=(1, limits.EVALUATIONS)),
)
@kernel
def by_evaluations(budget: int, counters: Counts, status: Vector) -> int:
    """Stop after exactly this many evaluations, the first population included."""
    status[PROGRESS] = counters[EVALUATIONS] / budget
    return budget - counters[EVALUATIONS]


@termination("time", space="none", seconds=Real("seconds", default=1.0, valid=(0.001, 1e9)))
@kernel
def by_time(seconds: float, status: Vector) -> int:
    """Stop after this time. The template reads the clock about every 20 milliseconds."""
    status[PROGRESS] = status[SECONDS] / seconds
    return 1 << 62 if status[PROGRESS] < 1.0 else 0
