"""Evaluations fill `child_objectives` and `child_violation` for `children`."""

import numpy as np

from autonsga.common import limits
from autonsga.common.system import cores
from autonsga.components.workspace import Workspace
from autonsga.native.kernel import Matrix, Vector, kernel
from autonsga.native.step import Step
from autonsga.parameters.declaration import Integer, Role

evaluation = Role("evaluation", output="child_objectives")


@evaluation("sequential", space="none")
def sequential(run: Workspace) -> Step:
    """Evaluate the children in this thread."""
    return run.problem.evaluation_step(run)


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

    return processes.unpack(parcel).measure(points)


@kernel
def in_chunks(start: int, stop: int, step: Step, chunk_rows: int) -> None:
    """Run a step whose scratch arrays hold only one chunk."""
    while start < stop:
        step.run(start, min(start + chunk_rows, stop))
        start += chunk_rows


@kernel
def with_fallback(start: int, stop: int, step: Step, fallback: Step) -> None:
    """Run `fallback` if `step` reports a failure."""
    if step.run(start, stop):
        fallback.run(start, stop)
