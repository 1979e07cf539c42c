"""Evaluations fill `child_objectives` and `child_violation` for `children`."""

import numpy as np

from autonsga.common import limits
from autonsga.common.system import cores
from autonsga.components.workspace import Workspace
from autonsga.native.kernel import Matrix, Vector
from autonsga.native.step import Step
from autonsga.parameters.declaration import Integer, Role
from autonsga.problems.worktable import Worktable

evaluation = Role("evaluation", output="child_objectives")


@evaluation("sequential", space="none")
def sequential(run: Workspace) -> Step:
    """Evaluate the children in this thread."""
    constraints, violation = np.zeros((len(run["offspring"]), run.problem.constraint_count)), run["child_violation"]
    scratch = run.chunk_rows, run["work"], run["sites"], run["uppers"], run.callback
    step = run.problem.evaluation_step(Worktable(run["offspring"], run["child_objectives"], constraints, *scratch))

    def with_violation(start: int, stop: int) -> None:
        step.run(start, stop)
        violation[start:stop] = np.maximum(constraints[start:stop], 0).sum(axis=1)

    return run.callback(with_violation) if constraints.size else step


@evaluation("parallel", space="none", workers=Integer("workers", default=cores(), valid=(1, limits.WORKERS)))
def parallel(run: Workspace, workers: int) -> Step:
    """Share the children of each generation out among worker processes, for an expensive function."""
    from autonsga.batch import processes

    offspring, objectives, violation = run["offspring"], run["child_objectives"], run["child_violation"]
    pool, parcel = run.cleanup.enter_context(processes.pool(workers)), processes.pack(run.problem)

    def evaluate(start: int, stop: int) -> None:
        # Several shares for each worker even out points that take longer than others.
        shares = np.array_split(offspring[start:stop], min(stop - start, 4 * workers))
        measured = [future.result() for future in [pool.submit(_measure, parcel, share) for share in shares]]
        objectives[start:stop], violation[start:stop] = map(np.concatenate, zip(*measured, strict=True))

    return run.callback(evaluate)


def _measure(parcel: bytes, points: Matrix) -> tuple[Matrix, Vector]:
    from autonsga.batch import processes

    objectives, constraints = processes.unpack(parcel).measure(points)
    return objectives, np.maximum(constraints, 0).sum(axis=1)
