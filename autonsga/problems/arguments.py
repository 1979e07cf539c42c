"""Checks the arguments of `Problem`."""

from collections.abc import Iterable, Mapping, Sequence, Set
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import NDArray

from autonsga.common import limits
from autonsga.common.errors import UserError, find, refuse_unknown
from autonsga.common.naming import numbered
from autonsga.native.kernel import Matrix
from autonsga.parameters.declaration import Real as RealFlag
from autonsga.problems.base import KnownVolume
from autonsga.problems.encoding import Encoding
from autonsga.variables import LARGEST_BOUND, Integer, Real, Variable

Picked = bool | str | int | Iterable[bool | str | int]
NO_PAIRS = "bounds must hold a (lower, upper) pair for each variable, as in [(0, 1)] * 4."


def encoding_of(bounds: Any, names: Sequence[str] | None, integers: Picked) -> Encoding:
    if isinstance(bounds, Variable):
        if bounds.is_block:
            return Encoding.of(bounds, None if names is None else _listed("variables", names, bounds.width))
        bounds = [bounds]
    if isinstance(bounds, Mapping):
        names, bounds = names or list(bounds), list(bounds.values())
    if isinstance(bounds, str) or not hasattr(bounds, "__len__"):
        _refuse_flag(bounds, "bounds")
        raise UserError(NO_PAIRS)
    limits.whole("the number of variables", len(bounds), 1, limits.VARIABLES)
    entries = list(bounds) if isinstance(bounds, list | tuple) else np.asarray(bounds).tolist()
    if len(entries) == 2 and all(map(np.isscalar, entries)) and len(names or "x") == 1:
        entries = [entries]
    names = numbered("x", len(entries)) if names is None else _listed("variables", names, len(entries))
    wholes = mask_of("integers", integers, names)
    if not any(isinstance(entry, Variable) for entry in entries):
        pairs = [_pair(*each) for each in zip(entries, names, wholes.tolist(), strict=True)]
        least, most = np.array(pairs).T.copy()
        return Encoding(least, most, wholes, names)
    variables = {name: _variable(entry, name, whole) for entry, name, whole in zip(entries, names, wholes, strict=True)}
    if len(variables) < len(names):
        raise UserError("two variables have the same name. Rename one.")
    limits.whole("the number of variables", sum(own.width for own in variables.values()), 1, limits.VARIABLES)
    return Encoding.of(variables)


def _variable(entry: Any, name: str, is_whole: bool) -> Variable:
    if not isinstance(entry, Variable):
        low, high = _pair(entry, name, is_whole)
        return Integer(int(low), int(high)) if is_whole else Real(low, high)
    if is_whole and type(entry) is Real:
        raise UserError(f"the variable {name} is a Real, but integers= includes it. Make it an Integer.")
    return entry


def _pair(entry: Any, name: str, is_whole: bool) -> tuple[float, float]:
    _refuse_flag(entry, f"the variable {name}")
    if isinstance(entry, str) or not hasattr(entry, "__len__"):
        raise UserError(NO_PAIRS)
    try:
        if isinstance(entry, Set | Mapping | range):
            raise TypeError
        low, high = map(float, entry)
    except (TypeError, ValueError):
        shown = repr(entry) if len(entry) <= 6 else f"{len(entry)} values"
        raise UserError(
            f"the variable {name} has {shown}, but bounds must hold a (lower, upper) pair for each variable. For a "
            "choice among values, use Ordered([...]) or Category([...]) from autonsga.variables."
        ) from None
    least, most = (float(np.ceil(low)), float(np.floor(high))) if is_whole else (low, high)
    if not -LARGEST_BOUND < least <= most < LARGEST_BOUND:
        raise UserError(
            f"the variable {name} has the bounds ({low:g}, {high:g}). Give "
            f"finite ones, the lower first{', with a whole number between' if is_whole else ''}."
        )
    return least, most


def _refuse_flag(entry: Any, what: str) -> None:
    if isinstance(entry, RealFlag):
        kind = type(entry).__name__
        raise UserError(f"{what} is a component's flag, autonsga.{kind}. Use `from autonsga.variables import {kind}`.")


def names_of(what: str, given: Any, prefix: str, least: int, most: int) -> list[str]:
    """From a list of names, or from their number."""
    if isinstance(given, str | set | frozenset):
        raise UserError(f"{what} must be a number or a list of names, as in ['cost', 'mass'], not {given!r}.")
    names = [str(name) for name in given] if isinstance(given, Iterable) else None
    count = limits.whole(f"the number of {what}", given if names is None else len(names), least, most)
    return names or numbered(prefix, count)


def _listed(what: str, given: Any, count: int) -> list[str]:
    if not isinstance(given, Iterable):
        return numbered("x", count)
    names = [str(name) for name in given]
    if isinstance(given, str) or len(names) != count:
        raise UserError(f"{what} must be a list of {count} names, not {given!r}.")
    return names


def mask_of(what: str, picked: Picked, names: list[str]) -> NDArray[np.bool_]:
    """One boolean for each name."""
    if isinstance(picked, bool | np.bool_):
        return np.full(len(names), picked)
    entries = list(picked) if isinstance(picked, Iterable) and not isinstance(picked, str) else [picked]
    if entries and all(isinstance(entry, bool | np.bool_) for entry in entries):
        if len(entries) != len(names):
            raise UserError(f"{what} has {len(entries)} booleans, but there are {len(names)}: {', '.join(names[:8])}.")
        return np.array(entries)
    if len(entries) == len(names) and all(entry in (0, 1) for entry in entries):
        raise UserError(f"{what}={picked!r} could be positions or switches. Give names, or True and False.")
    mask = np.zeros(len(names), bool)
    for entry in entries:
        if isinstance(entry, Integral):
            mask[limits.whole(f"a position in {what}", entry, 0, len(names) - 1)] = True
        else:
            mask[names.index(entry if entry in names else find(f"name in {what}", str(entry), names))] = True
    return mask


def reference_of(given: Any) -> Matrix | KnownVolume:
    if not isinstance(given, Mapping):
        return _front_of(given)
    refuse_unknown("key of reference_front", map(str, given), KnownVolume._fields)
    try:
        ideal, nadir = _front_of([given["ideal"], given["nadir"]])
        known = KnownVolume(ideal, nadir, float(given["hypervolume"]), float(given.get("corner", 1)))
        if (ideal != nadir).all() and 0 < known.hypervolume < np.inf and 1 <= known.corner < np.inf:
            return known
    except (KeyError, TypeError, ValueError):
        pass
    raise UserError(
        "a reference_front that is a mapping needs an ideal and a nadir that differ in each objective, "
        "a hypervolume above 0 and, if it is not 1, a larger corner."
    )


def _front_of(given: Any) -> Matrix:
    remedy = "Give one point in each row, with a finite number for each objective."
    try:
        front: Matrix = np.ma.array(given, float, ndmin=2, copy=True).filled(np.nan)
    except (TypeError, ValueError):
        raise UserError(f"reference_front is not a table of numbers. {remedy}") from None
    if not front.size or front.ndim != 2:
        raise UserError(f"reference_front is {'not a table' if front.size else 'empty'}. {remedy}")
    is_missing = ~np.isfinite(front)
    if is_missing.any():
        raise UserError(f"point {is_missing.any(axis=1).argmax() + 1} of reference_front has NaN or infinity. {remedy}")
    return front
