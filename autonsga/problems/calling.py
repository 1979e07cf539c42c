"""Calls the user's function, and turns what it returns into arrays or into a message that says what is wrong."""

from collections.abc import Callable
from typing import Any

import numpy as np

from autonsga.common.errors import ObjectiveError, UserError
from autonsga.native.kernel import Matrix


class Caller:
    def __init__(
        self,
        function: Callable[..., Any],
        name: str,
        variable_names: list[str],
        objectives: int | None,
        constraints: int,
        vectorized: bool,
    ) -> None:
        self.function, self.name, self.variable_names = function, name, variable_names
        self.objectives, self.constraints, self.vectorized = objectives, constraints, vectorized
        self.in_columns = [False, False]  # for the objectives and for the constraints

    def learn_shapes(self, point: Matrix) -> None:
        """Call the function on one point, the only size of batch in which rows and columns cannot be confused."""
        returned = self._call(point.copy() if self.vectorized else point[0].copy(), point, np.copy)
        if _is_failure(returned) and not self.vectorized:
            if self.objectives is None:
                raise UserError(
                    f"{self.name} returned {returned} when called to count its objectives. "
                    "Return them, or give objectives=N."
                )
            return
        parts = self._split(returned)
        try:
            shapes = [np.shape(part) for part in parts]
        except ValueError:
            raise self._misshapen(parts[0]) from None
        if not self.vectorized and len(shapes[0]) > 1 and shapes[0][-1] > 1:
            raise self._misshapen(parts[0])
        self.in_columns = [len(shape) == 2 and shape[0] > 1 for shape in shapes]
        if self.objectives is None:
            self.objectives = int(np.prod(shapes[0]))
        self._arrays(*parts, 1)

    def __call__(self, points: Matrix, decode: Callable[[Matrix], Matrix]) -> tuple[Matrix, Matrix]:
        """The objectives and the constraints of each point. The function gets a copy, which it may change."""
        if self.vectorized:
            return self._arrays(*self._split(self._call(decode(points), points, decode)), len(points))
        objectives: list[Any] = []
        constraints: list[Any] = []
        function, each, constrained = self.function, self.objectives or 0, self.constraints
        for turn, point in enumerate(decode(points), 1):
            try:
                returned = function(point)
            except (Exception, SystemExit) as error:
                raise self._failure(error, decode(points[turn - 1 : turn])) from None
            try:
                if constrained:
                    values, excesses = returned
                    constraints.extend(excesses if hasattr(excesses, "__iter__") else (excesses,))
                objectives.extend(values if constrained else returned)
            except (TypeError, ValueError):
                if not _is_failure(returned):
                    raise self._misshapen(returned) from None
                objectives += [np.nan] * each
                constraints += [np.nan] * constrained
            if len(objectives) != turn * each or len(constraints) != turn * constrained:
                raise self._misshapen(returned)
        return self._arrays(objectives, constraints, len(points))

    def _call(self, argument: Any, points: Matrix, decode: Callable[[Matrix], Matrix]) -> Any:
        try:
            return self.function(argument)
        except (Exception, SystemExit) as error:
            raise self._failure(error, decode(points)) from None

    def _split(self, returned: Any) -> tuple[Any, Any]:
        if not self.constraints:
            return returned, []
        if not isinstance(returned, tuple | list) or len(returned) != 2:
            raise self._misshapen(returned)
        return returned[0], returned[1]

    def _arrays(self, objectives: Any, constraints: Any, count: int) -> tuple[Matrix, Matrix]:
        values = self._table(objectives, count, self.objectives or 0, self.in_columns[0])
        if not self.constraints:
            return values, np.zeros((count, 0))
        if _holds_booleans(constraints):
            raise UserError(
                f"{self.name} returned a constraint as True or False. Return a number that is <= 0 when the "
                "constraint holds: for `x0 <= 0.15`, return `x0 - 0.15`."
            )
        excesses = self._table(constraints, count, self.constraints, self.in_columns[1])
        return values, excesses

    def _table(self, returned: Any, count: int, width: int, in_columns: bool) -> Matrix:
        try:
            table = np.asarray(returned)
            # A complex result comes from such as the root of a negative number, and is a failed evaluation.
            table = np.where(table.imag == 0, table.real, np.nan) if table.dtype.kind == "c" else table
            table = table.astype(float, copy=False)
            if self.vectorized and in_columns:
                table = table.T
            if self.vectorized and min(count, width) > 1 and table.shape != (count, width):
                raise self._misshapen(returned)
            return table.reshape(count, width)
        except (TypeError, ValueError):
            raise self._misshapen(returned) from None

    def _misshapen(self, returned: Any) -> UserError:
        wanted = f"a list of {self.objectives or 'its'} objectives{' for each row' if self.vectorized else ''}"
        if self.constraints:
            wanted = f"a pair: {wanted}, and a list of {self.constraints} constraint values"
        else:
            wanted += " (to return constraints too, give constraints=N)"
        shown = " ".join(repr(returned).split())
        return UserError(f"{self.name} returned {shown[:100]}{'...' * (len(shown) > 100)}. It must return {wanted}.")

    def _failure(self, error: BaseException, points: Matrix) -> ObjectiveError:
        if len(points) > 1:  # a vectorised call: look for one point that fails alone
            for point in points:
                try:
                    self.function(point[None].copy())
                except Exception:
                    points = point[None]
                    break
        pairs = zip(self.variable_names, points[0].tolist(), strict=True)
        shown = ", ".join(f"{name}={value!r}" for name, value in pairs)
        batch = f"a batch of {len(points)} points, the first of them " if len(points) > 1 else ""
        return ObjectiveError.caused_by(error, f"{self.name} raised an exception at {batch}{shown}")


def _is_failure(returned: Any) -> bool:
    """Whether a function gave up on a point with one None, NaN or infinity."""
    return returned is None or (isinstance(returned, float) and not np.isfinite(returned))


def _holds_booleans(values: Any) -> bool:
    if not isinstance(values, list | tuple):
        return np.asarray(values).dtype == bool
    kinds = set(map(type, values))
    return bool(kinds & {bool, np.bool_}) or (np.ndarray in kinds and any(map(_holds_booleans, values)))
