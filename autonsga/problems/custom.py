"""The user's own problem, around a Python or numba function."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from autonsga.common import limits
from autonsga.common.digest import value_digest
from autonsga.common.errors import UserError, find
from autonsga.files.usercode import Source
from autonsga.native.kernel import Matrix
from autonsga.native.step import Step
from autonsga.problems.base import BaseProblem, numbered
from autonsga.problems.calling import Caller
from autonsga.problems.encoding import Encoding
from autonsga.problems.worktable import Worktable

Picked = bool | str | int | Iterable[bool | str | int]


class Problem(BaseProblem):
    """A problem to solve or to tune on.

    `function(x)` returns the objectives or, with `constraints=k`, the objectives and k values that must be <= 0.
    With `vectorized`, it gets one point in each row and returns a row for each, or a column for each objective.
    A numba function runs inside the compiled loop.

    `bounds` has a (lower, upper) pair for each variable, or maps the variables' names to them.
    `objectives` is their names or their number. Without it, the function is called once here to count them.
    `maximize` and `integers` take names, positions, or one boolean each.
    `reference_front`, in the function's own signs, is optional.
    """

    def __init__(
        self,
        function: Callable[..., Any],
        bounds: ArrayLike | Mapping[str, tuple[float, float]],
        *,
        objectives: int | Sequence[str] | None = None,
        variables: Sequence[str] | None = None,
        constraints: int = 0,
        maximize: Picked = False,
        integers: Picked = False,
        vectorized: bool = False,
        name: str | None = None,
        reference_front: ArrayLike | None = None,
    ) -> None:
        if not callable(function):
            raise UserError(f"a Problem takes a function first, not {function!r}.")
        self.name = name or getattr(function, "__name__", type(function).__name__).strip("<>")
        self._set_variables(bounds, variables, integers)
        is_numba = type(function).__module__.startswith("numba.") and hasattr(function, "py_func")
        self.holds_gil = vectorized or not is_numba
        count = len(objectives) if isinstance(objectives, Iterable) else objectives
        constraints = self.constraint_count = limits.whole("constraints", constraints, 0, limits.VARIABLES)
        self.caller = Caller(function, self.name, self.variable_names, count, constraints, vectorized)
        if count is None or vectorized or is_numba:
            # Neither the middle nor a corner, where functions tend to be singular.
            shares = (np.arange(1, len(self.lower) + 1) * 0.618034) % 1
            self.caller.learn_shapes(self.decode(self.lower + shares[None] * (self.upper - self.lower)))
        count = limits.whole(f"the number of objectives of {self.name}", self.caller.objectives, 2, limits.OBJECTIVES)
        self.objective_names = _names("objectives", objectives, "f", count)
        self.signs = np.where(_mask("maximize", maximize, self.objective_names), -1.0, 1.0)
        if len({*self.objective_names, *self.variable_names}) < count + len(self.lower):
            raise UserError(f"two variables or objectives of {self.name} have the same name. Rename one.")
        self.reference_front = None if reference_front is None else np.array(reference_front, float, ndmin=2)
        self.origin: tuple[Source, str] | None = None  # its file, and its name there

    def _set_variables(self, bounds: Any, variables: Sequence[str] | None, integers: Picked) -> None:
        if isinstance(bounds, Mapping):
            variables, bounds = variables or list(bounds), list(bounds.values())
        try:
            limits.whole(f"the number of variables of {self.name}", len(bounds), 1, limits.VARIABLES)
            low, high = np.array(bounds, float, ndmin=2).T
        except UserError:
            raise
        except (TypeError, ValueError):
            raise UserError("bounds must hold a (lower, upper) pair for each variable, as in [(0, 1)] * 4.") from None
        self.variable_names = _names("variables", variables, "x", len(low))
        self.integers = _mask("integers", integers, self.variable_names)
        self.least, self.most = (
            np.where(self.integers, np.ceil(low), low),
            np.where(self.integers, np.floor(high), high),
        )
        for wrong in np.flatnonzero(~((self.least <= self.most) & (np.maximum(abs(low), abs(high)) < 1e150))):
            raise UserError(
                f"the variable {self.variable_names[wrong]} has the bounds ({low[wrong]:g}, {high[wrong]:g}). Give "
                f"finite ones, the lower first{', with a whole number between' if self.integers[wrong] else ''}."
            )
        self.encoding = Encoding(self.least, self.most, self.integers)

    def measure(self, points: Matrix) -> tuple[Matrix, Matrix]:
        objectives, constraints = self.caller(points, self.decode)
        return objectives * self.signs, constraints

    def evaluation_step(self, table: Worktable) -> Step:
        children, objectives, constraints = table.children, table.child_objectives, table.child_constraints

        def evaluate(start: int, stop: int) -> None:
            objectives[start:stop], constraints[start:stop] = self.measure(children[start:stop])

        if self.holds_gil:
            return table.callback(evaluate)
        from autonsga.problems.jitted import jitted_step

        return jitted_step(self, table, table.callback(evaluate))

    def address(self) -> str | None:
        return f"{self.origin[0].path}:{self.origin[1]}" if self.origin else None

    def true_front(self) -> Matrix | None:
        return self.reference_front

    def identity(self) -> str:
        code = (*self.origin[0][1:], self.origin[1]) if self.origin else self.caller.function
        declared = (self.lower, self.upper, self.signs, self.integers, self.objective_names, self.variable_names)
        return value_digest((code, declared, self.caller.constraints, self.reference_front))

    def __reduce_ex__(self, protocol: Any) -> Any:
        if self.origin is None:
            return super().__reduce_ex__(protocol)
        from autonsga.problems.foreign import from_source

        return from_source, self.origin


def _names(what: str, given: Any, prefix: str, count: int) -> list[str]:
    if not isinstance(given, Iterable):
        return numbered(prefix, count)
    names = [str(name) for name in given]
    if isinstance(given, str) or len(names) != count:
        raise UserError(f"{what} must be a list of {count} names, not {given!r}.")
    return names


def _mask(what: str, picked: Picked, names: list[str]) -> Any:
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
