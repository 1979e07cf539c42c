"""Reads what the user's function returns by its meaning, or says what is wrong with it."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from autonsga.common.errors import UserError
from autonsga.native.kernel import Matrix
from autonsga.problems.values import (
    Misshapen,
    are_positions,
    by_label,
    check_row_order,
    floats,
    holds_booleans,
    is_failure,
    is_record,
    kept_copy,
    of_row,
    plain_table,
)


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
            if isinstance(part, Mapping) and not are_positions(part):
                raise self._unnamed(part)
            labelled = by_label(part, rows)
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
        labelled = by_label(returned, rows)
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
            extras = [{name: kept_copy(value) for name, value in others.items()}]
        else:
            extras = [
                {name: kept_copy(of_row(value, row, rows)) for name, value in others.items()} for row in range(rows)
            ]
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
        if (labelled := by_label(part, rows)) is not None:
            if any(name in labelled for name in names):
                return self._columns(labelled, names, rows, constrains)
            if len(labelled) != width and not isinstance(part, Mapping):
                raise Misshapen
            return self._columns(self._in_order(part, labelled, names), names, rows, constrains)
        if rows is not None and isinstance(part, list | tuple) and any(map(is_record, part)):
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
        if position not in self.in_columns or (table := plain_table(part)) is None:
            return None
        table = table.T if self.in_columns[position] else table
        return table if table.shape == (rows, width) else None

    def _in_order(self, part: Any, labelled: dict[Any, Any], names: list[str]) -> dict[str, Any]:
        """Values whose labels are none of ours. Only a mapping has no order of its own to go by."""
        if are_positions(labelled):
            if len(labelled) != len(names):
                raise Misshapen
            return {name: labelled[label] for name, label in zip(names, sorted(labelled), strict=True)}
        spelled = {str(label).strip().casefold() for label in labelled}
        if isinstance(part, Mapping) or spelled & {name.casefold() for name in names if self.has_names}:
            raise self._unnamed(labelled)
        return dict(zip(names, labelled.values(), strict=True))

    def _checked(self, values: Any, constrains: bool, rows: int | None) -> NDArray[np.float64]:
        if rows is not None:
            check_row_order(values, rows)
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


def boolean_constraint(name: str, holds: str = "<= 0", example: str = "x0 - 0.15") -> Malformed:
    return Malformed(
        f"{name} returned a constraint as True or False. Return a number that is {holds} when the "
        f"constraint holds: for `x0 <= 0.15`, return `{example}`."
    )


def _shown(value: Any) -> str:
    text = " ".join(repr(value).split())
    return text if len(text) <= 100 else text[:100] + "..."
