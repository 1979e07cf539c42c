"""Quality indicators. A front has one point in each row, and `maximize` marks the maximised objectives.

Except in `hypervolume`, both fronts are first normalised by the reference front's least and greatest values.
"""

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

import moocore
import numpy as np
from numpy.typing import ArrayLike, NDArray

from autonsga.common.dominance import non_dominated
from autonsga.common.errors import UserError, find
from autonsga.native.kernel import Matrix, Vector

Maximize = bool | Sequence[bool]
# The most points whose hypervolume is computed exactly, by objectives. Beyond, it is estimated to about 0.5%.
EXACT_POINTS = {2: np.inf, 3: np.inf, 4: 10_000, 5: 2_500, 6: 250}
FEW_POINTS, SAMPLES = 16, 2**16
# The reference point for an estimated front lies beyond its worst values, so that its ends count too.
ESTIMATED_CORNER = 1.1


def _volume(points: Matrix, corner: float | Vector) -> float:
    points = points[(points < corner).all(axis=1)]
    if len(points) == 0:
        return 0.0
    if len(points) <= EXACT_POINTS.get(points.shape[1], FEW_POINTS):
        return float(moocore.hypervolume(points, ref=corner))
    return float(moocore.hv_approx(points, ref=corner, nsamples=SAMPLES))


class Reference:
    """A front of minimised objectives to measure against. `width` and `corner` are for one that is only estimated."""

    def __init__(self, front: Matrix, width: Vector | None = None, corner: float = 1.0) -> None:
        self.front, self.low, self.corner = front, front.min(axis=0), corner
        self.width = np.ptp(front, axis=0) if width is None else width
        for flat in np.flatnonzero(self.width <= 0):
            raise UserError(
                f"the reference front has only one value of objective {flat + 1}. Give a front with a range."
            )
        self.unit = self.normalise(front)

    @classmethod
    def estimated(cls, front: Matrix, others: Matrix) -> "Reference":
        """From the best front found. Where that has no range, the `others` that were found give the scale."""
        width = np.ptp(front, axis=0)
        for fallback in (np.ptp(others, axis=0), np.abs(front[0]), 1.0):
            width = np.where(width > 1e-12 * np.abs(front).max(axis=0), width, fallback)
        return cls(front, width, ESTIMATED_CORNER)

    @property
    def is_estimated(self) -> bool:
        return self.corner == ESTIMATED_CORNER

    def lacks(self, points: Matrix) -> NDArray[np.bool_]:
        """Which points this front neither holds nor dominates."""
        return non_dominated(np.vstack([self.front, points]))[len(self.front) :]

    def normalise(self, points: Matrix) -> Matrix:
        return (points - self.low) / self.width

    @cached_property
    def volume(self) -> float:
        volume = _volume(self.unit, self.corner)
        if volume == 0:
            raise UserError("the reference front has a hypervolume of 0. Give one with points between its ends.")
        return volume

    def measure(self, points: Matrix, names: Iterable[str]) -> dict[str, float]:
        """The named indicators of a front of minimised objectives."""
        measured = Measured(self.normalise(points), self)
        return {
            name: float(INDICATORS[name].compute(measured) if len(points) else INDICATORS[name].empty) for name in names
        }


class Measured:
    """A normalised front beside its reference."""

    def __init__(self, unit: Matrix, reference: Reference) -> None:
        self.unit, self.reference = unit, reference

    @cached_property
    def volume(self) -> float:
        return _volume(self.unit, self.reference.corner)

    def relative(self) -> float:
        return (self.reference.volume - self.volume) / self.reference.volume

    def continued(self) -> float:
        if self.volume > 0:
            return self.relative()
        distance = np.linalg.norm(np.maximum(self.unit - self.reference.corner, 0), axis=1).min()
        return 2 - 1 / (1 + np.log1p(distance))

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

    @property
    def heading(self) -> str:
        return f"{self.title} ({'higher' if self.higher_is_better else 'lower'} is better)"


INDICATORS = {
    "hv": Indicator("Hypervolume", lambda one: one.volume, 0.0, higher_is_better=True),
    "epsilon": Indicator(
        "Additive epsilon", lambda one: moocore.epsilon_additive(one.unit, one.reference.unit), np.inf
    ),
    "spread": Indicator("Spread", Measured.spread, np.inf),
    "igd_plus": Indicator("IGD+", lambda one: moocore.igd_plus(one.unit, one.reference.unit), np.inf),
    "igd": Indicator("IGD", lambda one: moocore.igd(one.unit, one.reference.unit), np.inf),
    "relative_hv": Indicator("Relative hypervolume", Measured.relative, 1.0),
    "continued_hv": Indicator("Continued relative hypervolume", Measured.continued, 2.0),
}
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
    return (1 if name.endswith("hv") else 1e9) * (2 + lateness)


def _minimised(what: str, front: ArrayLike, maximize: Maximize, columns: int | None = None) -> Matrix:
    points = np.array(front, float, ndmin=2)
    points = points.reshape(0, columns) if points.size == 0 and columns else points
    if points.ndim != 2 or points.shape[1] < 2 or not np.isfinite(points).all():
        raise UserError(f"{what} must hold finite numbers, with a row for each point and at least two columns.")
    for expected in (columns or points.shape[1], np.size(maximize) if np.ndim(maximize) else points.shape[1]):
        if points.shape[1] != expected:
            raise UserError(f"{what} has {points.shape[1]} objectives where {expected} are expected.")
    return np.where(maximize, -points, points)


def hypervolume(front: ArrayLike, reference_point: ArrayLike, *, maximize: Maximize = False) -> float:
    """The volume that the front dominates up to the reference point, in the objectives' own units.

    >>> hypervolume([[0.5, 0.5], [2, 0]], [1, 1])
    0.25
    """
    corner = _minimised("the reference point", reference_point, maximize)[0]
    return _volume(_minimised("the front", front, maximize, len(corner)), corner)


def measure(
    front: ArrayLike, reference_front: ArrayLike, *, names: Iterable[str] = INDICATORS, maximize: Maximize = False
) -> dict[str, float]:
    """Several indicators of one front, by name.

    >>> measure([[0, 1], [1, 0]], [[0, 1], [0.5, 0.5], [1, 0]], names=["epsilon"])
    {'epsilon': 0.5}
    """
    reference = Reference(_minimised("the reference front", reference_front, maximize))
    points = _minimised("the front", front, maximize, len(reference.low))
    return reference.measure(points, [indicator_named(name) for name in names])


def _one(name: str, description: str) -> Callable[..., float]:
    def indicator(front: ArrayLike, reference_front: ArrayLike, *, maximize: Maximize = False) -> float:
        return measure(front, reference_front, names=[name], maximize=maximize)[name]

    indicator.__doc__ = description
    return indicator


relative_hypervolume = _one("relative_hv", "(HV(R) - HV(P)) / HV(R), with the reference point (1, ..., 1).")
epsilon = _one("epsilon", "The least shift with which the front covers the reference (Zitzler et al., 2003).")
spread = _one("spread", "Deb's spread in two objectives, and its generalisation beyond (Zhou et al., 2006).")
igd = _one("igd", "The mean distance from a reference point to the nearest point of the front.")
igd_plus = _one("igd_plus", "IGD that counts only the objectives in which a point is worse (Ishibuchi et al., 2015).")
