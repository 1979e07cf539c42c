"""The tuner's response: one number to minimise for each point, from real runs on all the problems."""

from collections.abc import Generator, Sequence
from typing import NamedTuple, TypeVar

import numpy as np

from autonsga.indicators import INDICATORS
from autonsga.native.kernel import Vector
from autonsga.tuning.tuners import Trial
from autonsga.tuning.tuners.metamodel.space import NumericSpace, Point

# Distances differ by orders of magnitude between problems, so a plain mean would follow the hardest problem alone.
DISTANCES, LEAST_DISTANCE = ("igd", "igd_plus"), 1e-12


# Ranges of seeds beyond those of batch/runs.py: for the samples, and for the runs that test a predicted optimum.
SAMPLE_SEEDS, TRIAL_SEEDS = 4 * 10**15, 5 * 10**15
MOST_SEEDS = 10_000

Answer = TypeVar("Answer")
Asking = Generator[list[Trial], list[float], Answer]  # asks for runs on the way to its answer


class Scorer:
    """Numbers the points, and asks for no run twice."""

    def __init__(self, space: NumericSpace, problems: int, indicator: str) -> None:
        self.space, self.problems, self.indicator = space, problems, indicator
        self.numbers: dict[Point | None, int] = {}
        self._costs: dict[tuple[Point | None, int, int], float] = {}

    def costs(self, points: Sequence[Point | None], seeds: Sequence[int]) -> Asking[Vector]:
        for point in points:
            self.numbers.setdefault(point, len(self.numbers) + 1)
        runs = [(point, place, seed) for point in points for place in range(self.problems) for seed in seeds]
        if new := [run for run in dict.fromkeys(runs) if run not in self._costs]:
            made = {point: self.space.configuration(point) for point in points}
            told = yield [Trial(self.numbers[point], made[point], place, seed) for point, place, seed in new]
            self._costs.update(zip(new, told, strict=True))
        means = np.reshape([self._costs[run] for run in runs], (len(points), self.problems, len(seeds))).mean(axis=2)
        if self.indicator in DISTANCES:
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
