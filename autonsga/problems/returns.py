"""Reads what the user's function returns by its meaning, or says what is wrong with it."""

import dataclasses
from collections.abc import Iterable, Mapping, Sequence, Set
from numbers import Integral
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from autonsga.common.errors import UserError
from autonsga.native.kernel import Matrix

# Values of these types mean what numpy takes them to mean.
PLAIN_NUMBERS = frozenset({float, int, np.float64, np.float32, np.int64, np.int32})
FLOAT = np.dtype(float)


class Outcomes(NamedTuple):
    """What the function gave for some designs, one row each, in the user's own signs. NaN marks a missing value."""

    objectives: Matrix
    constraints: Matrix
    """The constraints, then the equalities."""
    extras: list[dict[str, Any]]
    """The side outputs of each design. The list is empty if there are none."""


def joined(parts: list[Outcomes]) -> Outcomes:
    extras = [row for part in parts for row in part.extras or [{} for _ in part.objectives]]
    objectives = np.vstack([part.objectives for part in parts])
    constraints = np.vstack([part.constraints for part in parts])
    return Outcomes(objectives, constraints, extras if any(extras) else [])


class Misshapen(Exception):
    """Raised where the whole of what was returned is not at hand to show."""


class Malformed(UserError):
    """What the user's code gave is wrong. An adapter may raise this inside a call, and it is shown as it is."""


class Reader:
    """`rows` is the number of designs in a vectorised call, and None for a call on one design."""

    def __init__(
        self, name: str, objectives: list[str], constraints: list[str], equalities: list[str], has_names: bool
    ) -> None:
        self.name, self.has_names = name, has_names
        self.objectives, self.inequalities, self.equalities = objectives, constraints, equalities
        self.constraints = [*constraints, *equalities]
        self._widths = {len(objectives), len(self.constraints), len(constraints), len(equalities)} - {0, 1}
        self.in_columns: dict[int, bool] = {}  # for each part of a vectorised result, once that has been seen

    def is_ambiguous(self, rows: int) -> bool:
        """Whether a result for so many designs could be as wide as it is long, while its layout is not yet known."""
        return not self.in_columns and rows in self._widths

    def count_objectives(self, returned: Any, rows: int | None) -> int:
        """How many objectives there are in what was returned for one design."""
        if is_failure(returned):
            raise UserError(
                f"{self.name} returned {returned} when called to count its objectives. "
                "Return them, or give objectives=N."
            )
        try:
            is_pair = self.constraints and isinstance(returned, tuple | list) and len(returned) in (2, 3)
            part = returned[0] if is_pair else returned
            if isinstance(part, Mapping) and not _are_positions(part):
                raise self._unnamed(part)
            labelled = _labelled(part, rows)
            return int(floats(part if labelled is None else list(labelled.values())).size)
        except Misshapen:
            raise self.misshapen(returned, rows) from None

    def read(self, returned: Any, rows: int | None = None) -> Outcomes:
        try:
            return self._read(returned, rows)
        except Misshapen:
            raise self.misshapen(returned, rows) from None

    def plain_objectives(self, returned: Any, rows: int) -> Matrix | None:
        """The objectives of a vectorised call without constraints, if they come as before. It may be `returned`."""
        return self._as_before(returned, rows, len(self.objectives), 0)

    def _read(self, returned: Any, rows: int | None) -> Outcomes:
        if rows is None and is_failure(returned):
            return Outcomes(np.full((1, len(self.objectives)), np.nan), np.full((1, len(self.constraints)), np.nan), [])
        if isinstance(returned, list) and len(returned) == rows and any(map(self._is_whole_outcome, returned)):
            return joined([self._read(own, None) for own in returned])
        labelled = _labelled(returned, rows)
        if labelled is not None and self._has_all_by_name(returned, labelled):
            return self._by_name(labelled, rows)
        if not self.constraints:
            return Outcomes(self._table(returned, self.objectives, rows, 0), np.zeros((rows or 1, 0)), [])
        parts = list(returned) if isinstance(returned, tuple | list) else []
        if len(parts) == 3 and self.inequalities and self.equalities:
            below = self._table(parts[1], self.inequalities, rows, 2)
            constraints = np.hstack([below, self._table(parts[2], self.equalities, rows, 3)])
        elif len(parts) == 2:
            constraints = self._table(parts[1], self.constraints, rows, 1)
        else:
            raise Misshapen
        return Outcomes(self._table(parts[0], self.objectives, rows, 0), constraints, [])

    def _is_whole_outcome(self, member: Any) -> bool:
        return isinstance(member, Mapping) and all(name in member for name in (*self.objectives, *self.constraints))

    def _has_all_by_name(self, returned: Any, labelled: dict[Any, Any]) -> bool:
        if isinstance(returned, tuple) and self.constraints and not set(self.constraints) <= set(labelled):
            return False  # a named pair of objectives and constraints
        return any(name in labelled for name in (*self.objectives, *self.constraints))

    def _by_name(self, labelled: dict[Any, Any], rows: int | None) -> Outcomes:
        known = [*self.objectives, *self.constraints]
        if rows is None and labelled.keys().isdisjoint(self.objectives):  # an infeasible design need not be simulated
            given = self._columns(labelled, self.constraints, rows, True)[0]
            if (given[: len(self.inequalities)] > 0).any() or given[len(self.inequalities) :].any():
                labelled = dict.fromkeys(self.objectives) | labelled
        objectives = self._columns(labelled, self.objectives, rows, False)
        if np.isnan(objectives).all():  # a design that was given up need not have its constraints
            labelled = dict.fromkeys(self.constraints, objectives[:, 0]) | labelled
        constraints = self._columns(labelled, self.constraints, rows, True)
        others = {str(name): value for name, value in labelled.items() if name not in known}
        if rows is None:
            extras = [{name: _kept(value) for name, value in others.items()}]
        else:
            extras = [{name: _kept(_of_row(value, row, rows)) for name, value in others.items()} for row in range(rows)]
        return Outcomes(objectives, constraints, extras if others else [])

    def _columns(self, labelled: dict[Any, Any], names: list[str], rows: int | None, constrains: bool) -> Matrix:
        table = np.empty((rows or 1, len(names)))
        for column, name in enumerate(names):
            if name not in labelled:
                raise UserError(
                    f"{self.name} returned no '{name}', only {_shown(list(labelled))}. Return every objective and "
                    "constraint under the name that Problem was given, with None for one that was not computed."
                )
            values = self._checked(labelled[name], constrains, rows)
            if values.size != len(table):
                wanted = "one number" if rows is None else f"one number for each of the {rows} designs"
                raise UserError(f"{self.name} returned {_shown(labelled[name])} as '{name}'. It must be {wanted}.")
            table[:, column] = values.ravel()
        return table

    def _table(self, part: Any, names: list[str], rows: int | None, position: int) -> Matrix:
        """One part of the result: the objectives, at position 0, or constraints."""
        constrains, width = position > 0, len(names)
        if (table := self._as_before(part, rows, width, position)) is not None:
            return table.copy()
        if rows is None and is_failure(part) and (width > 1 or part is None):
            return np.full((1, width), np.nan)
        if (labelled := _labelled(part, rows)) is not None:
            if any(name in labelled for name in names):
                return self._columns(labelled, names, rows, constrains)
            if len(labelled) != width and not isinstance(part, Mapping):
                raise Misshapen
            return self._columns(self._in_order(part, labelled, names), names, rows, constrains)
        if rows is not None and isinstance(part, list | tuple) and any(map(_is_record, part)):
            if len(part) != rows:
                raise Misshapen
            return np.vstack([self._table(record, names, None, position) for record in part])
        table = self._checked(part, constrains, rows)
        if table.size != (rows or 1) * width:
            raise Misshapen
        if rows is None:
            if table.ndim > 1 and width not in table.shape:
                raise Misshapen
            return table.reshape(1, width)
        if width > 1 and rows != width:
            self.in_columns[position] = table.ndim > 1 and len(table) == width
        table = table.reshape(len(table), -1) if table.ndim > 2 else table
        table = table.T if self.in_columns.get(position) else table
        if min(rows, width) > 1 and table.shape != (rows, width):
            raise Misshapen
        return table.reshape(rows, width)

    def _as_before(self, part: Any, rows: int | None, width: int, position: int) -> Matrix | None:
        """The usual case, for speed: arrays of floats, in the layout that earlier calls had."""
        if position not in self.in_columns or (table := _plain_table(part)) is None:
            return None
        table = table.T if self.in_columns[position] else table
        return table if table.shape == (rows, width) else None

    def _in_order(self, part: Any, labelled: dict[Any, Any], names: list[str]) -> dict[str, Any]:
        """Values whose labels are none of ours. Only a mapping has no order of its own to go by."""
        if _are_positions(labelled):
            if len(labelled) != len(names):
                raise Misshapen
            return {name: labelled[label] for name, label in zip(names, sorted(labelled), strict=True)}
        spelled = {str(label).strip().casefold() for label in labelled}
        if isinstance(part, Mapping) or spelled & {name.casefold() for name in names if self.has_names}:
            raise self._unnamed(labelled)
        return dict(zip(names, labelled.values(), strict=True))

    def _checked(self, values: Any, constrains: bool, rows: int | None) -> NDArray[np.float64]:
        if rows is not None:
            _check_row_order(values, rows)
        if constrains and holds_booleans(values):
            raise boolean_constraint(self.name)
        return floats(values)

    def _unnamed(self, labelled: Mapping[Any, Any]) -> UserError:
        known = f", which are not {_shown([*self.objectives, *self.constraints])}" if self.has_names else ""
        return UserError(
            f"{self.name} returned values named {_shown(list(labelled))}{known}. "
            "Give Problem those names, in objectives=[...] and constraints=[...]."
        )

    def misshapen(self, returned: Any, rows: int | None) -> UserError:
        wanted = f"a list of {len(self.objectives) or 'its'} objectives{'' if rows is None else ' for each row'}"
        if self.constraints:
            wanted = f"a pair: {wanted}, and a list of {len(self.constraints)} constraint values"
        else:
            wanted += " (to return constraints too, give constraints=N)"
        return UserError(f"{self.name} returned {_shown(returned)}. It must return {wanted}.")


def is_failure(returned: Any) -> bool:
    """Whether a function gave up on a design with one missing value, NaN or infinity."""
    return _is_missing(returned) or (isinstance(returned, float | np.floating) and not np.isfinite(returned))


def boolean_constraint(name: str, holds: str = "<= 0", example: str = "x0 - 0.15") -> Malformed:
    return Malformed(
        f"{name} returned a constraint as True or False. Return a number that is {holds} when the "
        f"constraint holds: for `x0 <= 0.15`, return `{example}`."
    )


def holds_booleans(values: Any) -> bool:
    if isinstance(values, list | tuple):
        return not PLAIN_NUMBERS.issuperset(map(type, values)) and any(map(holds_booleans, values))
    array = np.asarray(values)
    return array.dtype == bool or (array.dtype == object and any(isinstance(x, bool | np.bool_) for x in array.flat))


def _plain_table(part: Any) -> Matrix | None:
    """An array of floats, also from a tuple of such arrays that are equally long."""
    if type(part) is np.ndarray:
        return part if part.dtype == FLOAT else None
    if type(part) is not tuple:
        return None
    for column in part:
        if type(column) is not np.ndarray or column.dtype != FLOAT or column.shape != part[0].shape:
            return None
    return np.array(part)


def _is_missing(value: Any) -> bool:
    return value is None or type(value).__name__ in ("MaskedConstant", "NAType", "NaTType")


def _is_record(value: Any) -> bool:
    """Whether a member of a vectorised result is one design's values under their names."""
    return isinstance(value, Mapping) or (isinstance(value, tuple) and hasattr(value, "_fields"))


def _labelled(value: Any, rows: int | None) -> dict[Any, Any] | None:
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
            return _labelled(value[labels[0]], rows)
        members = [value[label] for label in labels]
    elif rows is None and hasattr(value, "iloc"):
        labels, members = list(value.index), list(value)
    else:
        return None
    return dict(zip(labels, members, strict=True)) if len(set(labels)) == len(labels) else None


def _are_positions(labels: Iterable[Any]) -> bool:
    """Whether labels are 0, 1, 2... or 1, 2, 3..., in any order."""
    listed = list(labels)
    if not all(isinstance(label, Integral) for label in listed):
        return False
    return sorted(listed) in (list(range(len(listed))), list(range(1, len(listed) + 1)))


def _check_row_order(values: Any, rows: int) -> None:
    """A shuffled index may say which design each row is for, or only where in some table it was looked up."""
    if isinstance(values, list | tuple):
        for member in values if len(values) and hasattr(values[0], "iloc") else ():
            _check_row_order(member, rows)
    elif hasattr(values, "iloc") and (index := list(values.index)) != list(range(rows)):  # noqa: SIM102
        if set(index) == set(range(rows)):
            raise UserError(
                "the function returned a table whose rows are numbered out of order. If they were sorted or grouped, "
                "return table.sort_index(). If they are in the designs' order, return table.reset_index(drop=True)."
            )


def floats(values: Any) -> NDArray[np.float64]:
    """Floats of any shape, with NaN for what is missing, masked or complex."""
    if _is_missing(values):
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


def _of_row(value: Any, row: int, rows: int) -> Any:
    """One design's part of a vectorised side output, or all of one that is the same for every design."""
    if isinstance(value, str | bytes | Mapping) or not hasattr(value, "__len__") or getattr(value, "ndim", 1) == 0:
        return value
    return getattr(value, "iloc", value)[row] if len(value) == rows else value


def _kept(value: Any) -> Any:
    """A side output as a plain value, which the function cannot change afterwards."""
    if _is_missing(value):
        return None
    if hasattr(value, "iloc") and value.shape == (1,):
        value = value.iloc[0]
    if isinstance(value, np.ndarray | np.generic):
        return value.item() if value.size == 1 else value.tolist()
    return value.copy() if isinstance(value, list | dict | set) else value


def _shown(value: Any) -> str:
    text = " ".join(repr(value).split())
    return text if len(text) <= 100 else text[:100] + "..."
