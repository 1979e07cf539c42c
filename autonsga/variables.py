"""The kinds of variable that a `Problem` may have.

A design is held in three forms. Its *values* are the user's own. Its *numbers* are one float for each column of a
result: the value itself where that is a number, and otherwise its position in the variable's list. Its *genes* are what
the operators change.
"""

import math
import numbers
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence, Set
from enum import Enum
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

from autonsga.common import limits
from autonsga.common.errors import UserError
from autonsga.native.kernel import Matrix
from autonsga.parameters.situation import BIT, CATEGORY, ORDERED, PERMUTATION, REAL

__all__ = ["Bits", "Category", "Integer", "Ordered", "Permutation", "Real"]

LARGEST_BOUND = 1e150
LARGEST_WHOLE = 2**52  # a float holds every whole number and its halves up to here
Cell = float | int | str


class Variable(ABC):
    """What every kind has. `lower` and `upper` bound its numbers."""

    kind: int
    lower: float
    upper: float
    width = 1
    """How many genes and columns it has."""
    is_block = False
    """Whether its value is an array."""
    labels: list[str] | None = None
    """What files show in place of its numbers."""

    @property
    @abstractmethod
    def count(self) -> float:
        """How many values it has, or infinity."""

    @abstractmethod
    def column(self, numbers: Matrix) -> NDArray[Any]:
        """Its value in each row, as one array."""

    def each(self, numbers: Matrix) -> Sequence[Any]:
        """Its value in each row, as Python objects."""
        return list(self.column(numbers)) if self.is_block else self.column(numbers).tolist()

    @abstractmethod
    def genes(self, value: Any) -> list[float]:
        """The genes of a value, or of the text that a file shows for it."""

    def cell(self, number: float) -> Cell:
        return self.labels[int(number)] if self.labels else int(number)


class Real(Variable):
    """A number from `lower` to `upper`.

    With `log`, every factor of ten is searched alike, and values have 12 significant digits.
    With `step`, it is one of lower, lower + step, lower + 2 step and so on.
    """

    def __init__(
        self, lower: float, upper: float, *misplaced: Any, log: bool = False, step: float | None = None, **flag: Any
    ) -> None:
        kind = type(self).__name__
        if misplaced or flag:
            raise UserError(
                f"a variable is written {kind}(lower, upper), with step= or, for a Real, log=True. "
                f"For a component's flag, use autonsga.{kind}, not autonsga.variables.{kind}."
            )
        if not all(isinstance(bound, numbers.Real) for bound in (lower, upper)):
            raise UserError(f"{kind}({lower!r}, {upper!r}) needs two numbers: the lower and the upper bound.")
        if not -LARGEST_BOUND < lower <= upper < LARGEST_BOUND:
            raise UserError(f"{kind}({lower!r}, {upper!r}) needs finite bounds, the lower first.")
        if log and (step is not None or lower < 1 / LARGEST_BOUND):
            raise UserError(f"{kind}({lower!r}, {upper!r}, log=True) needs bounds above 0, and no step.")
        self.lower, self.upper, self.log, self.step = float(lower), float(upper), bool(log), step
        self.kind = REAL if step is None else ORDERED
        if step is not None:
            if not (isinstance(step, numbers.Real) and (upper - lower) / LARGEST_WHOLE <= step < math.inf and step > 0):
                raise UserError(f"step={step!r} must be a positive number that gives at most 4e15 values.")
            self.step = float(step)

    @property
    def count(self) -> float:
        if self.step is None:
            return 1 if self.lower == self.upper else math.inf
        # The slack is for bounds that were computed, such as 3 * 0.1 - 0.1.
        return math.floor((fraction(self.upper) - fraction(self.lower)) / fraction(self.step) + Fraction(1, 10**9)) + 1

    def column(self, numbers: Matrix) -> NDArray[Any]:
        return numbers[:, 0].copy()

    def genes(self, value: Any) -> list[float]:
        number = _number(value)
        if not self.lower <= number <= self.upper:
            raise UserError(f"{value} is outside its bounds, {self.lower:.12g} to {self.upper:.12g}")
        if self.step is None:
            return [math.log2(number) if self.log else number]
        steps = (number - self.lower) / self.step
        if abs(steps - round(steps)) > 1e-6 + 4 * math.ulp(number) / self.step or round(steps) >= self.count:
            raise UserError(f"{value} is not {self.lower:.12g} plus a whole number of steps of {self.step:.12g}")
        return [round(steps)]

    def cell(self, number: float) -> Cell:
        return number

    def __repr__(self) -> str:
        scale = ", log=True" if self.log else "" if self.step is None else f", step={self.step!r}"
        return f"Real({self.lower!r}, {self.upper!r}{scale})"


class Integer(Real):
    """A whole number from `lower` to `upper`, both included, or every `step`-th of those."""

    step: float

    def __init__(self, lower: int, upper: int, *misplaced: Any, step: int = 1, **flag: Any) -> None:
        if flag.pop("log", False):
            raise UserError("an Integer has no log scale. List its values, as in Ordered([1, 2, 4, 8, 16]).")
        super().__init__(lower, upper, *misplaced, **flag)
        for what, value in (("lower bound", lower), ("upper bound", upper)):
            limits.whole(f"an Integer's {what}", value, -LARGEST_WHOLE, LARGEST_WHOLE)
        self.kind, self.step = ORDERED, limits.whole("an Integer's step", step, 1, LARGEST_WHOLE)

    def column(self, numbers: Matrix) -> NDArray[Any]:
        return numbers[:, 0].astype(np.int64)

    def genes(self, value: Any) -> list[float]:
        steps = super().genes(value)
        return [self.lower + steps[0]] if self.step == 1 else steps

    def cell(self, number: float) -> Cell:
        return int(number)

    def __repr__(self) -> str:
        return f"Integer({self.lower:.0f}, {self.upper:.0f}{'' if self.step == 1 else f', step={self.step}'})"


class _Listed(Variable):
    """A variable that is made of a list of the user's objects."""

    def __init__(self, values: Iterable[Any]) -> None:
        kind = type(self).__name__
        if isinstance(values, Set) and not isinstance(values, type({}.keys())):
            raise UserError(f"a set has no fixed order, so runs could not be repeated. Write {kind}(sorted(...)).")
        if isinstance(values, str | bytes) or not isinstance(values, Iterable):
            raise UserError(f"{kind} takes a list of values, as in {kind}(['a', 'b', 'c']), not {values!r}.")
        if isinstance(values, range):
            limits.whole(f"the number of values of {kind}", len(values), 1, limits.VARIABLES)
        self.values = values.tolist() if isinstance(values, np.ndarray) else list(values)
        limits.whole(f"the number of values of {kind}", len(self.values), 1, limits.VARIABLES)
        self.texts = [_label(value, position) for position, value in enumerate(self.values)]
        self.is_numeric = all(map(_is_exact_number, self.values))
        keys: list[Any] = [float(value) for value in self.values] if self.is_numeric else self.texts
        self._positions = {key: position for position, key in enumerate(keys)}
        if len(self._positions) < len(keys):
            repeated = next(self.texts[at] for at, key in enumerate(keys) if self._positions[key] != at)
            raise UserError(f"{kind} lists {repeated} twice. Give each value once.")
        if self.is_numeric or all(isinstance(value, str) and not isinstance(value, Enum) for value in self.values):
            self.array = np.array(self.values)
            self.array = self.array.astype(
                {"f": float, "i": np.int64, "u": np.int64}.get(self.array.dtype.kind, self.array.dtype)
            )
        else:
            self.array = np.fromiter(self.values, object, len(self.values))

    def position(self, value: Any) -> int:
        """Where a value, or the text that a file shows for it, is in the list."""
        if self.is_numeric:
            found = [self._positions[number]] if (number := _number(value)) in self._positions else []
            # A spreadsheet keeps 15 digits.
            found = found or [at for at, own in enumerate(self.values) if math.isclose(own, number, rel_tol=1e-13)]
        elif isinstance(value, str) and value in self._positions:
            found = [self._positions[value]]
        else:
            text = _label(value, -1).strip().casefold()
            found = [at for at, own in enumerate(self.values) if own is value or _are_equal(own, value)]
            found = found or [at for at, own in enumerate(self.texts) if own.strip().casefold() == text]
        if len(found) != 1:
            shown = ", ".join(self.texts[:8]) + (", ..." if len(self.texts) > 8 else "")
            raise UserError(f"{value!r} is not one of {shown}")
        return found[0]

    def __repr__(self) -> str:
        return f"{type(self).__name__}([{', '.join(self.texts)}])"


class Category(_Listed):
    """One of several values that have no order, such as materials. They may be any objects."""

    kind = CATEGORY

    def __init__(self, values: Iterable[Any]) -> None:
        super().__init__(values)
        self.labels = None if self.is_numeric else self.texts
        self.numbers = self.array.astype(float) if self.is_numeric else np.arange(len(self.values), dtype=float)
        self.lower, self.upper = float(self.numbers.min()), float(self.numbers.max())
        self._order = np.argsort(self.numbers)

    @property
    def count(self) -> float:
        return len(self.values)

    def _positions_of(self, numbers: Matrix) -> NDArray[np.intp]:
        return self._order[np.searchsorted(self.numbers, numbers[:, 0], sorter=self._order)]

    def column(self, numbers: Matrix) -> NDArray[Any]:
        return self.array[self._positions_of(numbers)]

    def each(self, numbers: Matrix) -> Sequence[Any]:
        return [self.values[position] for position in self._positions_of(numbers).tolist()]

    def genes(self, value: Any) -> list[float]:
        return [self.position(value)]

    def cell(self, number: float) -> Cell:
        if self.labels:
            return self.labels[int(number)]
        return number if self.array.dtype.kind == "f" else int(number)


class Ordered(Category):
    """One of several values of which neighbours in the list are alike, such as the sizes in a catalogue."""

    kind = ORDERED


class Bits(Variable):
    """An array of `size` booleans."""

    kind, is_block, lower, upper = BIT, True, 0, 1

    def __init__(self, size: int) -> None:
        self.width = limits.whole("the size of Bits", size, 1, limits.VARIABLES)

    @property
    def count(self) -> float:
        return 2**self.width

    def column(self, numbers: Matrix) -> NDArray[Any]:
        return numbers.copy() if numbers.dtype == bool else numbers > 0.5

    def genes(self, value: Any) -> list[float]:
        bits = [_number(bit) for bit in _members(value, self.width)]
        if not set(bits) <= {0, 1}:
            raise UserError(f"{min(set(bits) - {0, 1}):g} is not 0 or 1")
        return bits

    def __repr__(self) -> str:
        return f"Bits({self.width})"


class Permutation(_Listed):
    """An array that holds each of 0 to `items` - 1 once or, given a list, each of its members once."""

    kind, is_block = PERMUTATION, True

    def __init__(self, items: int | Iterable[Any]) -> None:
        self.is_plain = not isinstance(items, Iterable)
        if not isinstance(items, Iterable):
            items = range(limits.whole("the size of a Permutation", items, 1, limits.VARIABLES))
        super().__init__(items)
        self.width = len(self.values)
        self.lower, self.upper = 0, self.width - 1
        self.labels = None if self.is_plain else self.texts

    @property
    def count(self) -> float:
        return math.factorial(self.width) if self.width <= 100 else math.inf

    def column(self, numbers: Matrix) -> NDArray[Any]:
        positions = numbers.astype(np.int64)
        return positions if self.is_plain else self.array[positions]

    def genes(self, value: Any) -> list[float]:
        positions: list[float] = [self.position(item) for item in _members(value, self.width)]
        if missing := set(range(self.width)) - set(positions):
            raise UserError(f"{self.texts[min(missing)]} is missing from the permutation")
        return positions

    def __repr__(self) -> str:
        return f"Permutation({self.width})" if self.is_plain else super().__repr__()


def fraction(number: float) -> Fraction:
    """What the user meant by a float: 1/10 for 0.1, and 1/3 for 1 / 3."""
    simple = Fraction(number).limit_denominator(10**6)
    return simple if float(simple) == number else Fraction(repr(number))


def _number(value: Any) -> float:
    if isinstance(value, str):
        value = {"true": 1, "false": 0}.get(value.strip().lower(), value)
    try:
        return float(value)
    except (TypeError, ValueError, OverflowError):
        raise UserError(f"{value!r} is not a number") from None


def _members(value: Any, size: int) -> list[Any]:
    members = list(value) if isinstance(value, Iterable) and not isinstance(value, str) else [value]
    if len(members) != size:
        raise UserError(f"it needs {size} values, not {len(members)}")
    return members


def _is_exact_number(value: Any) -> bool:
    if isinstance(value, Enum) or not isinstance(value, int | float | np.integer | np.floating | np.bool_):
        return False
    return bool(abs(int(value)) <= LARGEST_WHOLE if isinstance(value, int | np.integer) else np.isfinite(value))


def _are_equal(first: Any, second: Any) -> bool:
    try:
        return bool(first == second)
    except ValueError:  # arrays
        return np.array_equal(first, second)


def _label(value: Any, position: int) -> str:
    """Text for a value that is the same in every process."""
    text = value.name if isinstance(value, Enum) else str(getattr(value, "__name__", value))
    if not isinstance(value, str) and (" at 0x" in text or text == "<lambda>"):
        return f"{type(value).__name__}{position + 1}"
    return text
