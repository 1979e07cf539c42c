"""The end of a run on a noisy problem. A front holds the lucky values of its designs, so they are measured afresh."""

import numpy as np
from numpy.typing import NDArray

from autonsga.engine.solutions import Solutions
from autonsga.native.kernel import Matrix

SHARE, MOST_CALLS = 0.2, 1000  # of the budget
FEWEST_REPEATS = 4  # a front of more designs than that allows is thinned


def reserve_of(budget: int) -> int:
    return min(int(SHARE * budget), MOST_CALLS)


class Remeasuring:
    """Shares `calls` evenly among designs that are spread along a sorted front, and averages what they give."""

    def __init__(self, genes: Matrix, calls: int, objectives: int, constraints: int) -> None:
        count = min(len(genes), max(calls // FEWEST_REPEATS, min(calls, 2)))
        self.genes = genes[np.linspace(0, len(genes) - 1, count).round().astype(int)]
        self.turns = np.arange(calls) % max(count, 1)  # the design of each call
        self.calls = self.failures = 0
        self._sums, self._counts = np.zeros((count, objectives + constraints)), np.zeros(count)
        self._objectives = objectives

    @property
    def has_all(self) -> bool:
        """Whether there have been as many calls as designs, and any of them worked."""
        return self.calls >= len(self.genes) and bool(self._counts.any())

    def add(self, designs: NDArray[np.intp], objectives: Matrix, constraints: Matrix) -> None:
        values = np.hstack([objectives, constraints])
        worked = np.isfinite(values).all(axis=1)
        np.add.at(self._sums, designs[worked], values[worked])
        np.add.at(self._counts, designs[worked], 1)
        self.calls += len(values)
        self.failures += int(np.isinf(Solutions(objectives, self.genes[designs], constraints).violations()).sum())

    def means(self) -> Solutions:
        measured = self._counts > 0
        objectives, constraints = np.hsplit(self._sums[measured] / self._counts[measured, None], [self._objectives])
        return Solutions(objectives, self.genes[measured], constraints)
