"""The study's responses: the mean IGD and the mean hypervolume of a point's runs."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from autonsga.batch.folder import Outcome
from autonsga.batch.runner import Runner
from autonsga.batch.runs import Runs, Task, flags_of
from autonsga.indicators import Reference, hypervolume
from autonsga.indicators.references import true_reference
from autonsga.native.kernel import Matrix
from autonsga.problems.base import BaseProblem, Benchmark
from autonsga.problems.benchmarks import zdt
from autonsga.tuning.tuners.metamodel.space import NumericSpace, Point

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
    """The runs of a point that share one entry of the journal."""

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
        fronts = (self.runs.run(Task(task.problem, flags, seed), heartbeat).front[:, :width] for seed in task.seeds)
        measured = list(map(self.yardsticks[task.problem].measure, fronts))
        return {name: float(np.mean([one[name] for one in measured])) for name in RESPONSES}

    def means(self, runner: Runner, cases: Sequence[tuple[int, Point | None]], seeds: range) -> Matrix:
        """A row of the responses for each pair of a problem's place and a point."""
        # On benchmarks, bundles keep the journal of millions of runs small. A user's run may be too dear to repeat.
        are_cheap = all(isinstance(problem, Benchmark) for problem in self.runs.problems)
        bundles = [seeds] if are_cheap else [range(seed, seed + 1) for seed in seeds]
        tasks = [Replications(*case, bundle) for case in cases for bundle in bundles]
        values = [[one[name] for name in RESPONSES] for one in runner.map(self, tasks, runs_each=len(bundles[0]))]
        return np.reshape(values, (len(cases), len(bundles), -1)).mean(axis=1)
