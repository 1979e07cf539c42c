"""The study's responses: the mean IGD and the mean hypervolume of a point's runs."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from autonsga.batch.folder import Outcome
from autonsga.batch.runs import Runs, Task, flags_of
from autonsga.indicators import Reference, hypervolume
from autonsga.metamodel.space import NumericSpace, Point
from autonsga.native.kernel import Matrix
from autonsga.problems import zdt
from autonsga.problems.base import BaseProblem
from autonsga.references import true_reference

RESPONSES = ("igd", "hv")
PAPER_CORNERS = {"ZDT1": (11, 11), "ZDT2": (11, 11), "ZDT3": (11, 11), "ZDT4": (11, 400)}
PAPER_FRONT_POINTS = 101


class Yardstick(NamedTuple):
    """With a `corner`, the hypervolume is in the objectives' own units."""

    reference: Reference
    corner: tuple[float, float] | None = None

    @classmethod
    def of(cls, problem: BaseProblem, reference: Reference) -> "Yardstick":
        """On the paper's problems its indicators, which are not normalised. On others, the usual ones."""
        if problem.name not in PAPER_CORNERS or reference is not true_reference(problem):
            return cls(reference)
        front = zdt.front(int(problem.name.removeprefix("ZDT")), PAPER_FRONT_POINTS)
        return cls(Reference(front, width=np.ones(2)), PAPER_CORNERS[problem.name])

    def measure(self, front: Matrix) -> dict[str, float]:
        if self.corner is None:
            return self.reference.measure(front, RESPONSES)
        return self.reference.measure(front, ["igd"]) | {"hv": hypervolume(front, self.corner)}


class Replications(NamedTuple):
    """One task holds all the seeds of a point, so that the journal of millions of runs stays small."""

    problem: int
    point: Point | None
    seeds: range


class Expectations:
    name = "expectation"

    def __init__(self, runs: Runs, space: NumericSpace, references: Sequence[Reference]) -> None:
        self.runs, self.space, self.holds_gil = runs, space, runs.holds_gil
        self.yardsticks = list(map(Yardstick.of, runs.problems, references))

    def __call__(self, task: Replications, heartbeat: Callable[[], None] | None) -> Outcome:
        flags, width = flags_of(self.space.configuration(task.point)), self.runs.problems[task.problem].objective_count
        fronts = (self.runs(Task(task.problem, flags, seed), heartbeat)["front"][:, :width] for seed in task.seeds)
        measured = list(map(self.yardsticks[task.problem].measure, fronts))
        return {name: float(np.mean([one[name] for one in measured])) for name in RESPONSES}
