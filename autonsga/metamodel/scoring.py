"""The tuner's response: one number to minimise for each point, from real runs on all the problems."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from autonsga.batch.runner import Runner
from autonsga.batch.runs import Runs, Task, flags_of
from autonsga.indicators import INDICATORS
from autonsga.metamodel.space import NumericSpace, Point
from autonsga.native.kernel import Vector

# Distances differ by orders of magnitude between problems, so a plain mean would follow the hardest problem alone.
DISTANCES, LEAST_DISTANCE = ("igd", "igd_plus"), 1e-12


class Scorer:
    """Remembers its `tasks`, which are the runs that the budget counts."""

    def __init__(self, runner: Runner, job: Runs, space: NumericSpace) -> None:
        self.runner, self.job, self.space = runner, job, space
        self.tasks: dict[Task, None] = {}

    def costs(self, points: Sequence[Point | None], seeds: Sequence[int]) -> Vector:
        places = range(len(self.job.problems))
        all_flags = (flags_of(self.space.configuration(point)) for point in points)
        tasks = [Task(place, flags, seed) for flags in all_flags for place in places for seed in seeds]
        self.tasks |= dict.fromkeys(tasks)
        costs = np.array([outcome["cost"] for outcome in self.runner.map(self.job, tasks)])
        means = costs.reshape(len(points), len(places), len(seeds)).mean(axis=2)
        if self.job.indicator in DISTANCES:
            return np.exp(np.log(np.maximum(means, LEAST_DISTANCE)).mean(axis=1))
        return means.mean(axis=1)


def shown_sign(indicator: str) -> int:
    """What turns a cost back into the indicator."""
    return -1 if INDICATORS[indicator].higher_is_better else 1


class LogScale(NamedTuple):
    """Costs as the logarithm of their distance from a floor, so that a model attends to the good ones."""

    floor: float

    @classmethod
    def below(cls, costs: Vector) -> "LogScale":
        """The floor is as far below the least cost as the lower quartile is above it. Positive costs stay positive."""
        least = float(costs.min())
        gaps = costs[costs > least] - least
        floor = least - max(float(np.quantile(gaps, 0.25)) if len(gaps) else 1.0, 1e-12 * abs(least))
        return cls(max(floor, 0.0) if least > 0 else floor)

    def forward(self, costs: Vector) -> Vector:
        return np.log(costs - self.floor)

    def back(self, responses: Vector) -> Vector:
        return np.exp(np.minimum(responses, 700)) + self.floor
