"""Each indicator, and the cost that a tuner makes of it."""

import math
from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple, Protocol

import moocore
import numpy as np

from autonsga.common.errors import find
from autonsga.indicators.volume import volume
from autonsga.native.kernel import Matrix

LEAST_GAP = 1e-7


class Normalised(Protocol):
    """A reference front, scaled to the unit box."""

    unit: Matrix
    corner: float

    @property
    def volume(self) -> float: ...


class Measured:
    """A normalised front beside its reference."""

    def __init__(self, unit: Matrix, reference: Normalised) -> None:
        self.unit, self.reference = unit, reference

    @cached_property
    def volume(self) -> float:
        return volume(self.unit, self.reference.corner)

    def relative(self) -> float:
        return (self.reference.volume - self.volume) / self.reference.volume

    def continued(self) -> float:
        if self.volume > 0:
            return self.relative()
        distance = np.linalg.norm(np.maximum(self.unit - self.reference.corner, 0), axis=1).min()
        return 2 - 1 / (1 + np.log1p(distance))

    def log_gap(self) -> float:
        return math.log10(max(self.continued(), LEAST_GAP))

    def spread(self) -> float:
        unit, reference = self.unit, self.reference.unit
        if len(unit) == 1:
            return 1.0
        if unit.shape[1] == 2:
            unit, reference = (front[np.lexsort(front.T[::-1])] for front in (unit, reference))
            gaps = np.linalg.norm(np.diff(unit, axis=0), axis=1)
            ends = np.linalg.norm(unit[[0, -1]] - reference[[0, -1]], axis=1).sum()
        else:
            from scipy.spatial import KDTree

            tree = KDTree(unit)
            gaps, ends = tree.query(unit, k=2)[0][:, 1], tree.query(reference[reference.argmax(axis=0)])[0].sum()
        return (ends + np.abs(gaps - gaps.mean()).sum()) / (ends + gaps.sum()) if gaps.any() else 1.0


class Indicator(NamedTuple):
    title: str
    compute: Callable[[Measured], float]
    empty: float  # its value for a front without points
    higher_is_better: bool = False
    needs_points: bool = False  # of the reference front

    @property
    def heading(self) -> str:
        return f"{self.title} ({'higher' if self.higher_is_better else 'lower'} is better)"


INDICATORS = {
    "hv": Indicator("Hypervolume", lambda one: one.volume, 0.0, higher_is_better=True),
    "epsilon": Indicator(
        "Additive epsilon",
        lambda one: moocore.epsilon_additive(one.unit, one.reference.unit),
        np.inf,
        needs_points=True,
    ),
    "spread": Indicator("Spread", Measured.spread, np.inf, needs_points=True),
    "igd_plus": Indicator(
        "IGD+", lambda one: moocore.igd_plus(one.unit, one.reference.unit), np.inf, needs_points=True
    ),
    "igd": Indicator("IGD", lambda one: moocore.igd(one.unit, one.reference.unit), np.inf, needs_points=True),
    "relative_hv": Indicator("Relative hypervolume", Measured.relative, 1.0),
    "continued_hv": Indicator("Continued relative hypervolume", Measured.continued, 2.0),
    "log_hv_gap": Indicator("Logarithm of the hypervolume gap", Measured.log_gap, math.log10(2)),
}
# These go on past the reference point and into infeasibility, so that any two runs have an order.
CONTINUED = ("continued_hv", "log_hv_gap")
DEFAULT_COST = "continued_hv"


def indicator_named(name: str) -> str:
    """The key in INDICATORS, from any of the usual spellings."""
    spelling = (
        name.lower().replace("-", "_").replace("hypervolume", "hv").replace("+", "_plus").replace("additive_", "")
    )
    return find("indicator", spelling, INDICATORS)


def cost(name: str, value: float, violation: float) -> float:
    """A finite number to minimise. Runs that found nothing feasible come after all others, by their violation."""
    if violation == 0:
        return -value if INDICATORS[name].higher_is_better else min(value, 1e9)
    lateness = 0.5 + float(np.arctan(np.log10(violation) / 5)) / np.pi
    return (1e9 if INDICATORS[name].needs_points else 1) * (2 + lateness)
