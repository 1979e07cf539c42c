"""A few points of each problem, evaluated again on resuming.

They show a change that neither the problem's code nor its data files do: in the environment, in a program that it
starts, or in a file that a C library reads.
"""

from typing import Any

import numpy as np

from autonsga.batch.folder import Folder, Outcome
from autonsga.batch.parcels import pack
from autonsga.batch.processes import Place
from autonsga.problems.base import BaseProblem

REPEATS = 8  # of a point that differs: noise shows as a difference between them
TOLERANCE = 1e-5  # single precision, summed in another order


class Witnesses:
    def __init__(self, folder: Folder) -> None:
        self._folder = folder
        problems = folder.subject.problems if folder.subject and folder.keeps_results else []
        self._problems = {id(one): (one, digest) for one, digest in problems if one.holds_gil and not one.noisy}
        self._points: dict[str, list[list[float]]] = folder.note("witnesses") or {}

    def add(self, job: Any, task: Any, outcome: Outcome) -> None:
        """Keep two points of a problem's first front."""
        front = outcome.get("front", ())
        if self._problems and len(front) and hasattr(task, "problem"):
            _, digest = self._problems.get(id(job.problems[task.problem]), (None, None))
            if digest and digest not in self._points:
                self._points[digest] = front[sorted({len(front) // 3, 2 * len(front) // 3})].tolist()
                self._folder.set_note("witnesses", self._points)

    def hear(self, place: Place | None) -> None:
        """Refuse to resume if a problem now gives other values, and always the same ones."""
        for problem, digest in self._problems.values():
            if not (points := self._points.get(digest)):
                continue
            if place.submit(pack(problem), has_changed, points).result() if place else has_changed(problem, points):
                self._folder.differs([f"the values that {problem.name} gives for the same designs"])
                self._points = {}


def has_changed(problem: BaseProblem, points: list[list[float]]) -> bool:
    then, variables = np.hsplit(np.array(points), [problem.objective_count])
    now = problem.evaluate(variables)
    if np.allclose(now * problem.signs, then, rtol=TOLERANCE, atol=0):
        return False
    return all(np.array_equal(problem.evaluate(variables), now, equal_nan=True) for _ in range(REPEATS))
