"""Choosing one design from a front: its knee, or the best for weights and limits."""

import math
from collections.abc import Iterable, Mapping, Sequence
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from autonsga.common.dominance import non_dominated
from autonsga.common.errors import UserError, find
from autonsga.common.naming import listed

Floats = NDArray[np.float64]
Weights = Sequence[float] | Mapping[str, float]
Limits = Mapping[str, float]
# A knee beats the ends of the front by this much in the sum of the scaled objectives, and is no end itself.
LEAST_BULGE, NEAR_AN_END = 0.05, 0.9


def choose(
    columns: Mapping[str, Any],
    objective_names: Sequence[str],
    maximize: Sequence[bool],
    weights: Weights | None = None,
    at_most: Limits | None = None,
    at_least: Limits | None = None,
) -> int:
    """The row of the chosen design. Limits may be on any column of numbers, and hold for values equal to them."""
    points = np.column_stack([np.asarray(columns[name], float) for name in objective_names])
    if len(points) == 0:
        raise UserError("the front is empty, so there is no design to pick. Run longer, or loosen the constraints.")
    points = np.where(maximize, -points, points)
    importance = None if weights is None else _importance(weights, objective_names)
    rows = _within(columns, len(points), at_most, at_least)
    rows = rows[non_dominated(points[rows])]
    shortfalls = scaled(points)
    places = knee_places(shortfalls) if importance is None else _by_worst(shortfalls, importance)
    return int(rows[places[rows].argmin()])


def scaled(points: Floats) -> Floats:
    """Minimised objectives, from 0 at their best on the front to 1 at their worst."""
    front = points[non_dominated(points)]
    width = np.ptp(front, axis=0)
    return (points - front.min(axis=0)) / np.where(width > 0, width, 1)


def knee_places(shortfalls: Floats) -> NDArray[np.intp]:
    """Each design's place in an order that starts where the front bulges most towards the ideal point (Das, 1999).

    A straight or hollow front has no such knee. Its order starts with the design that balances the objectives.
    """
    front = shortfalls[non_dominated(shortfalls)]
    sums = front.sum(axis=1)
    ends = front.argmax(axis=0)[front.max(axis=0) > 0]
    if (sums.min() <= sums[ends] - LEAST_BULGE).all() and front[sums.argmin()].max() < NEAR_AN_END:
        return shortfalls.sum(axis=1).argsort(kind="stable").argsort()
    return _by_worst(shortfalls, np.ones(front.shape[1]))


def _by_worst(shortfalls: Floats, importance: Floats) -> NDArray[np.intp]:
    """Places by Tchebycheff's rule, which unlike a weighted sum can reach every part of a front."""
    return np.lexsort([shortfalls.sum(axis=1), (shortfalls * importance).max(axis=1).round(12)]).argsort()


def _importance(weights: Weights, names: Sequence[str]) -> Floats:
    if isinstance(weights, Mapping):
        named = {_name("objective", key, names): value for key, value in weights.items()}
        weights = [named[name] for name in names if name in named]
    values = list(weights) if isinstance(weights, Iterable) and not isinstance(weights, str) else [weights]
    if len(values) != len(names):
        raise UserError(f"give {len(names)} weights, one for each of {listed(list(names))}, not {len(values)}.")
    if not all(isinstance(value, Real) and 0 <= float(value) < math.inf for value in values) or not any(values):
        raise UserError(f"weights must be numbers of 0 or more, and not all 0, but are {', '.join(map(str, values))}.")
    importance = np.array(values, float)
    return importance / importance.max()


def _name(kind: str, name: object, known: Iterable[str]) -> str:
    options = list(known)
    return find(kind, str(name), options, f"Choose from {', '.join(options[:20])}")


def _within(
    columns: Mapping[str, Any], count: int, at_most: Limits | None, at_least: Limits | None
) -> NDArray[np.intp]:
    is_kept, met = np.ones(count, bool), list[str]()
    for words, sign, limits in (("at most", 1, at_most), ("at least", -1, at_least)):
        if limits is not None and not isinstance(limits, Mapping):
            raise UserError(f"{words.replace(' ', '_')} must map names to numbers, as in {{'cost': 10}}.")
        for given, limit in (limits or {}).items():
            name = _name("column", given, columns)
            if not isinstance(limit, Real) or math.isnan(limit):
                raise UserError(f"the limit on {name} must be a number, not {limit!r}.")
            values = sign * _numbers(name, columns[name])
            holds = is_kept & (values <= sign * float(limit))
            if not holds.any():
                among = f" with {listed(met)}" if met else ""
                nearest = sign * np.fmin.reduce(values[is_kept])
                raise UserError(
                    f"no design{among} has {name} {words} {limit}: the nearest has {nearest}. Loosen a limit."
                )
            is_kept = holds
            met.append(f"{name} {words} {limit}")
    return np.flatnonzero(is_kept)


def _numbers(name: str, column: Any) -> Floats:
    """A missing value becomes NaN, which meets no limit."""
    values = []
    for cell in column:
        try:
            values.append(math.nan if cell is None or cell == "" else float(cell))
        except (TypeError, ValueError):
            raise UserError(f"{name} holds {cell!r:.40}, which is not a number, so it takes no limit.") from None
    return np.array(values)
