"""Which metamodels are as good as the best: Kruskal and Wallis's test, then Nemenyi's. Lower values are better."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import stats

from autonsga.native.kernel import Matrix, Vector
from autonsga.study.statistics import LEVEL

# By mean rank over the rows of the metamodel paper's Tables I and II.
PAPER_ORDER = ("MARS", "DACE", "NN", "EN", "PR", "RF", "RT", "BOOST", "kNN", "SVR", "RBN")


class Standing(NamedTuple):
    """The models of one test instance. Those that could not be fitted have NaN, and are not `leading`."""

    medians: Vector
    kruskal_p: float
    nemenyi_p: Vector  # against the model with the best median

    @property
    def leading(self) -> NDArray[np.bool_]:
        """The models that cannot be told from the best."""
        return np.isfinite(self.medians) & ~((self.kruskal_p < LEVEL) & (self.nemenyi_p < LEVEL))


def nemenyi(groups: Matrix, against: int) -> Vector:
    """The p-value of each row against one of them, from the studentised range of their mean ranks.

    q = |mean rank - other mean rank| / sqrt(N (N + 1) / (12 n)), for N values in rows of n.
    """
    mean_ranks = stats.rankdata(groups).reshape(groups.shape).mean(axis=1)
    error = np.sqrt(groups.size * (groups.size + 1) / (12 * groups.shape[1]))
    return stats.studentized_range.sf(np.abs(mean_ranks - mean_ranks[against]) / error, len(groups), np.inf)


def standing(values: Matrix) -> Standing:
    """`values` has a row for each model and a column for each design."""
    medians, fitted = np.median(values, axis=1), np.isfinite(values).all(axis=1)
    p_values, groups = np.where(fitted, 1.0, np.nan), values[fitted]
    if len(groups) < 2 or np.ptp(groups) == 0:
        return Standing(medians, np.nan, p_values)
    p_values[fitted] = nemenyi(groups, int(medians[fitted].argmin()))
    return Standing(medians, float(stats.kruskal(*groups).pvalue), p_values)


def mean_ranks(medians: Matrix) -> Vector:
    """Over the rows in which any model was fitted. A model that was not ranks last there."""
    rows = medians[np.isfinite(medians).any(axis=1)]
    return stats.rankdata(np.where(np.isfinite(rows), rows, np.inf), axis=1).mean(axis=0)


def agreement_with_paper(models: list[str], ranks: Vector) -> float | None:
    """Spearman's rank correlation, where it is defined."""
    if len(models) < 3 or np.ptp(ranks) == 0:
        return None
    return float(stats.spearmanr(ranks, [PAPER_ORDER.index(name) for name in models]).statistic)
