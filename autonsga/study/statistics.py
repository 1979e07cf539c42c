"""The tests behind the tables. Everything here takes losses: lower is better."""

from itertools import combinations
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import stats

from autonsga.native.kernel import Vector

LEVEL = 0.05
Losses = NDArray[np.float64]  # algorithms x problems x seeds


class Contest(NamedTuple):
    """Two algorithms on one problem. `effect` is Vargha and Delaney's A: the chance that a run of the first wins."""

    problem: int
    first: int
    second: int
    p_value: float
    p_holm: float
    effect: float

    @property
    def outcome(self) -> int:
        """1 if the first is significantly better, -1 if the second is, and otherwise 0."""
        return int(np.sign(self.effect - 0.5)) if self.p_holm < LEVEL else 0


def quartiles(values: Losses) -> tuple[Losses, Losses]:
    """The median and the interquartile range over the last axis. Infinite values are allowed."""
    low, median, high = np.percentile(np.minimum(values, 1e308), [25, 50, 75], axis=-1)
    return np.where(median > 1e306, np.inf, median), np.where(high > 1e306, np.inf, high - low)


def holm(p_values: Vector) -> Vector:
    """Holm's step-down adjustment."""
    order, adjusted = np.argsort(p_values), np.empty(len(p_values))
    adjusted[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1)).clip(max=1)
    return adjusted


def fewest_runs(tests: int) -> int:
    """The fewest runs with which any of so many tests can be significant."""
    runs = 2
    while stats.mannwhitneyu(np.arange(runs), np.arange(runs) + runs).pvalue * tests >= LEVEL:
        runs += 1
    return runs


def contests(losses: Losses) -> list[Contest]:
    """Two-sided Wilcoxon rank-sum tests of every pair on every problem, corrected as one family."""
    algorithms, problems, seeds = losses.shape
    rows = []
    for first, second in combinations(range(algorithms), 2):
        for problem in range(problems):
            ours, theirs = losses[first, problem], losses[second, problem]
            all_equal = (ours == ours[0]).all() and (theirs == ours[0]).all()
            wins, p_value = (seeds**2 / 2, 1.0) if all_equal else stats.mannwhitneyu(theirs, ours)
            rows.append((problem, first, second, float(p_value), float(wins) / seeds**2))
    adjusted = holm(np.array([row[3] for row in rows]))
    return [Contest(*row[:4], float(p_holm), row[4]) for row, p_holm in zip(rows, adjusted, strict=True)]


def friedman(losses: Losses) -> tuple[Vector, float | None]:
    """Each algorithm's mean rank by median over the problems, and Friedman's p-value where it is defined."""
    ranks = stats.rankdata(quartiles(losses)[0], axis=0)
    is_defined = len(ranks) > 2 and ranks.shape[1] > 1 and np.ptp(ranks) > 0
    return ranks.mean(axis=1), float(stats.friedmanchisquare(*ranks).pvalue) if is_defined else None
