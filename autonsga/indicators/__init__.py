"""Quality indicators. A front has one point in each row, and `maximize` marks the maximised objectives.

Except in `hypervolume`, both fronts are first normalised by the reference front's least and greatest values.
"""

from collections.abc import Callable, Iterable, Sequence

import numpy as np
from numpy.typing import ArrayLike

from autonsga.common.errors import UserError
from autonsga.indicators.definitions import CONTINUED as CONTINUED
from autonsga.indicators.definitions import DEFAULT_COST as DEFAULT_COST
from autonsga.indicators.definitions import INDICATORS as INDICATORS
from autonsga.indicators.definitions import cost as cost
from autonsga.indicators.definitions import indicator_named as indicator_named
from autonsga.indicators.scale import Reference as Reference
from autonsga.indicators.volume import volume
from autonsga.native.kernel import Matrix

Maximize = bool | Sequence[bool]


def _minimised(what: str, front: ArrayLike, maximize: Maximize, columns: int | None = None) -> Matrix:
    try:
        points: Matrix = np.ma.filled(np.ma.array(front, float, ndmin=2), np.nan)
    except (TypeError, ValueError):
        raise UserError(f"{what} must hold only numbers, and as many in each row.") from None
    if not all(mark in (0, 1) for mark in np.ravel(maximize).tolist()):
        raise UserError(f"maximize must be True, False, or one of them for each objective, not {maximize!r}.")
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
    corners = _minimised("the reference point", reference_point, maximize)
    if len(corners) != 1:
        raise UserError(f"give one reference point, not {len(corners)}. For a reference front, use measure.")
    return volume(_minimised("the front", front, maximize, corners.shape[1]), corners[0])


def measure(
    front: ArrayLike, reference_front: ArrayLike, *, names: Iterable[str] = INDICATORS, maximize: Maximize = False
) -> dict[str, float]:
    """Several indicators of one front, by name.

    >>> measure([[0, 1], [1, 0]], [[0, 1], [0.5, 0.5], [1, 0]], names=["epsilon"])
    {'epsilon': 0.5}
    """
    reference = Reference(_minimised("the reference front", reference_front, maximize))
    points = _minimised("the front", front, maximize, len(reference.low))
    return reference.measure(points, [indicator_named(name) for name in ([names] if isinstance(names, str) else names)])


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
