"""The many forms in which Python holds numbers and labels: lists, arrays, records, tables and missing values."""

import dataclasses
from collections.abc import Iterable, Mapping, Sequence, Set
from numbers import Integral
from types import SimpleNamespace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from autonsga.common.errors import UserError
from autonsga.native.kernel import Matrix

# Values of these types mean what numpy takes them to mean.
PLAIN_NUMBERS = frozenset({float, int, np.float64, np.float32, np.int64, np.int32})
FLOAT = np.dtype(float)


class Misshapen(Exception):
    """Raised where the whole of what was returned is not at hand to show."""


def is_failure(returned: Any) -> bool:
    """Whether a function gave up on a design with one missing value, NaN or infinity."""
    return is_missing(returned) or (isinstance(returned, float | np.floating) and not np.isfinite(returned))


def holds_booleans(values: Any) -> bool:
    if isinstance(values, list | tuple):
        return not PLAIN_NUMBERS.issuperset(map(type, values)) and any(map(holds_booleans, values))
    array = np.asarray(values)
    return array.dtype == bool or (array.dtype == object and any(isinstance(x, bool | np.bool_) for x in array.flat))


def plain_table(part: Any) -> Matrix | None:
    """An array of floats, also from a tuple of such arrays that are equally long."""
    if type(part) is np.ndarray:
        return part if part.dtype == FLOAT else None
    if type(part) is not tuple:
        return None
    for column in part:
        if type(column) is not np.ndarray or column.dtype != FLOAT or column.shape != part[0].shape:
            return None
    return np.array(part)


def is_missing(value: Any) -> bool:
    return value is None or type(value).__name__ in ("MaskedConstant", "NAType", "NaTType")


def is_record(value: Any) -> bool:
    """Whether a member of a vectorised result is one design's values under their names."""
    return isinstance(value, Mapping) or (isinstance(value, tuple) and hasattr(value, "_fields"))


def by_label(value: Any, rows: int | None) -> dict[Any, Any] | None:
    """The members of whatever names them, under their labels."""
    if type(value) in (tuple, list) or (type(value) is np.ndarray and not value.dtype.names):
        return None
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, tuple) and hasattr(value, "_fields"):
        return dict(zip(value._fields, value, strict=True))
    if dataclasses.is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if isinstance(value, SimpleNamespace):
        return vars(value)
    if names := getattr(getattr(value, "dtype", None), "names", None):
        return {name: value[name] for name in names}
    if hasattr(value, "to_pandas") and hasattr(value, "coords") and value.ndim:  # xarray
        value = value.to_pandas()
    if hasattr(value, "columns"):
        labels = list(getattr(value, "column_names", value.columns))
        if rows is None and len(labels) == 1 and len(value) > 1:
            return by_label(value[labels[0]], rows)
        members = [value[label] for label in labels]
    elif rows is None and hasattr(value, "iloc"):
        labels, members = list(value.index), list(value)
    else:
        return None
    return dict(zip(labels, members, strict=True)) if len(set(labels)) == len(labels) else None


def are_positions(labels: Iterable[Any]) -> bool:
    """Whether labels are 0, 1, 2... or 1, 2, 3..., in any order."""
    listed = list(labels)
    if not all(isinstance(label, Integral) for label in listed):
        return False
    return sorted(listed) in (list(range(len(listed))), list(range(1, len(listed) + 1)))


def check_row_order(values: Any, rows: int) -> None:
    """A shuffled index may say which design each row is for, or only where in some table it was looked up."""
    if isinstance(values, list | tuple):
        for member in values if len(values) and hasattr(values[0], "iloc") else ():
            check_row_order(member, rows)
    elif hasattr(values, "iloc") and (index := list(values.index)) != list(range(rows)):  # noqa: SIM102
        if set(index) == set(range(rows)):
            raise UserError(
                "the function returned a table whose rows are numbered out of order. If they were sorted or grouped, "
                "return table.sort_index(). If they are in the designs' order, return table.reset_index(drop=True)."
            )


def floats(values: Any) -> NDArray[np.float64]:
    """Floats of any shape, with NaN for what is missing, masked or complex."""
    if is_missing(values):
        return np.array(np.nan)
    if isinstance(values, str | bytes | bytearray | Set | Mapping):
        raise Misshapen
    if isinstance(values, Iterable) and not isinstance(values, Sequence) and not hasattr(values, "__array__"):
        values = list(values)
    try:
        if isinstance(values, list | tuple) and not PLAIN_NUMBERS.issuperset(map(type, values)):
            members = [floats(member) for member in values]
            if len({member.shape for member in members}) > 1:  # such as a number beside an array of one
                members = [member.squeeze() for member in members]
            return np.array(members)
        if isinstance(values, np.ndarray) and hasattr(values, "mask"):
            return floats(np.where(np.ma.getmaskarray(values), np.nan, np.ma.getdata(values)))
        array = np.asarray(values)
        if array.dtype == object and array.ndim:
            return floats(array.tolist())
        if array.dtype.kind in "mMV":  # a date or a duration is no number until the user gives it a unit
            raise Misshapen
        # A complex result comes from such as the root of a negative number, and is a failed evaluation.
        array = np.where(array.imag == 0, array.real, np.nan) if array.dtype.kind == "c" else array
        return array.astype(float)
    except (TypeError, ValueError, OverflowError):
        raise Misshapen from None


def of_row(value: Any, row: int, rows: int) -> Any:
    """One design's part of a vectorised side output, or all of one that is the same for every design."""
    if isinstance(value, str | bytes | Mapping) or not hasattr(value, "__len__") or getattr(value, "ndim", 1) == 0:
        return value
    return getattr(value, "iloc", value)[row] if len(value) == rows else value


def kept_copy(value: Any) -> Any:
    """A side output as a plain value, which the function cannot change afterwards."""
    if is_missing(value):
        return None
    if hasattr(value, "iloc") and value.shape == (1,):
        value = value.iloc[0]
    if isinstance(value, np.ndarray | np.generic):
        return value.item() if value.size == 1 else value.tolist()
    return value.copy() if isinstance(value, list | dict | set) else value
