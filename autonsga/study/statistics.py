"""The tests behind the tables. Everything here takes losses: lower is better."""

from itertools import combinations
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import stats

from autonsga.native.kernel import Vector

LEVEL = 0.05
Losses = NDArray[np.float64]  # algorithms x problems x runs. NaN stands for a run that an algorithm lacks


class Contest(NamedTuple):
    """Two algorithms on one problem. `effect` is Vargha and Delaney's A: the chance that a run of the first wins."""

    problem: int
    first: int
    second: int
    p_value: float
    p_holm: float
    effect: float
    median_lead: int  # 1 if the first has the better median, -1 if the second has, and otherwise 0

    @property
    def outcome(self) -> int:
        """1 if the first is significantly better, -1 if the second is, and otherwise 0.

        Ranks and medians can disagree where runs fall into two groups. Neither algorithm is then called better.
        """
        lead = int(np.sign(self.effect - 0.5))
        return lead if self.p_holm < LEVEL and lead != -self.median_lead else 0


def quartiles(values: Losses) -> tuple[Losses, Losses]:
    """The median and the interquartile range over the last axis. Infinite values are allowed."""
    is_unknown = np.asarray(np.isnan(values).all(axis=-1))
    finite = np.where(is_unknown[..., None], 0, np.minimum(values, 1e308))
    low, median, high = np.where(is_unknown, np.nan, np.nanpercentile(finite, [25, 50, 75], axis=-1))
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


def runs_of(losses: Vector) -> Vector:
    return losses[~np.isnan(losses)]


def contests(losses: Losses) -> list[Contest]:
    """Two-sided Wilcoxon rank-sum tests of every pair on every problem, corrected as one family."""
    algorithms, problems, _ = losses.shape
    medians, found = quartiles(losses)[0].tolist(), []
    for first, second in combinations(range(algorithms), 2):
        for problem in range(problems):
            ours, theirs = runs_of(losses[first, problem]), runs_of(losses[second, problem])
            effect, p_value = 0.5, 1.0
            if len(np.unique(np.append(ours, theirs))) > 1:
                wins, p_value = stats.mannwhitneyu(theirs, ours)
                effect = wins / (len(ours) * len(theirs))
            own, other = medians[first][problem], medians[second][problem]
            found.append(
                Contest(problem, first, second, float(p_value), 1, float(effect), (own < other) - (other < own))
            )
    adjusted = holm(np.array([contest.p_value for contest in found])).tolist()
    return [contest._replace(p_holm=p_holm) for contest, p_holm in zip(found, adjusted, strict=True)]


def median_ranks(losses: Losses) -> Losses:
    """Algorithms x problems, less the problems on which the loss is not known."""
    medians = quartiles(losses)[0]
    return stats.rankdata(medians[:, ~np.isnan(medians).any(axis=0)], axis=0)


def friedman(losses: Losses) -> tuple[Vector, float | None]:
    """Each algorithm's mean rank by median over the problems, and Friedman's p-value where it is defined."""
    ranks = median_ranks(losses)
    is_defined = len(ranks) > 2 and ranks.shape[1] > 1 and np.ptp(ranks) > 0
    return ranks.mean(axis=1), float(stats.friedmanchisquare(*ranks).pvalue) if is_defined else None


def critical_difference(algorithms: int, problems: int) -> float:
    """The least significant difference of two mean ranks in Nemenyi's test (Demšar, 2006)."""
    quantile = stats.studentized_range.isf(LEVEL, algorithms, np.inf) / np.sqrt(2)
    return float(quantile * np.sqrt(algorithms * (algorithms + 1) / (6 * problems)))
