"""A parameter space: which flags a tuning varies, over which values, and when."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from graphlib import CycleError, TopologicalSorter
from typing import Any, NamedTuple

import numpy as np

from autonsga.common.errors import UserError
from autonsga.parameters.conditions import Expression, evaluate, holds, variables
from autonsga.parameters.declaration import Domain, Levels, Parameter, Real, Value

DIGITS = 4  # irace's own default, which irace 3.5 and 4 have no common way to change
DRAWS = 1000  # in search of a point that is not forbidden


def checked_range(parameter: Real, ends: Iterable[Any]) -> tuple[float, float]:
    """Two ends, as numbers or as text, between which a tuning can vary a flag."""
    low, high = (float(parameter.parse(end)) for end in ends)
    if low > high:
        raise UserError(f"the range of {parameter.flag} must have its lower end first, not ({low:g}, {high:g}).")
    if low < high and not all(math.isclose(round(end, DIGITS), end) for end in (low, high)):
        raise UserError(f"tunings keep {DIGITS} decimals, so the range of {parameter.flag} can have no more.")
    return low, high


def domain_of(parameter: Parameter, given: Any) -> Domain:
    """One value fixes a parameter, two numbers give a range, and any other list gives its values."""
    values = given if isinstance(given, list | tuple) else [given]
    if not values:
        raise UserError(f"{parameter.flag} = {given} is empty. Give a value, a list or a range.")
    is_range = len(values) == 2 and not isinstance(given, Levels) and not any(isinstance(one, str) for one in values)
    if is_range and isinstance(parameter, Real):
        low, high = checked_range(parameter, values)
        if low < high:
            return low, high
    return Levels(*dict.fromkeys(map(parameter.parse, values)))


class Dimension(NamedTuple):
    """One parameter of a space. Where its range depends on others, `ends` say how, and `domain` spans every case."""

    name: str
    label: str  # what precedes the value on the command line
    kind: str  # c for categories, o for ordered values, i for integers or r for reals
    domain: Domain
    log: bool = False
    condition: Expression = True
    ends: tuple[Expression, ...] = ()
    digits: int = DIGITS

    @property
    def flag(self) -> str:
        return self.label.strip("-= ")

    @property
    def is_fixed(self) -> bool:
        return len(set(self.domain)) == 1

    @property
    def parents(self) -> set[str]:
        return variables(self.condition, *self.ends)

    def given(self, values: Mapping[str, Value]) -> "Dimension | None":
        """This dimension with the domain that it has beside these active values, or None if it is inactive."""
        if not holds(self.condition, values):
            return None
        if not self.ends:
            return self
        low, high = (evaluate(end, values) for end in self.ends)
        if low is None or high is None:
            return None
        if not -math.inf < low <= high < math.inf:
            where = " and ".join(f"{name} is {values.get(name)}" for name in sorted(variables(*self.ends)))
            raise UserError(f"the range of {self.name} is ({low:g}, {high:g}) when {where}. Change its ends.")
        return self._replace(domain=(int(low), int(high)) if self.kind == "i" else (low, high))

    def at(self, share: float) -> Value:
        """The value at this share, from 0 to 1, of the way through the domain."""
        if isinstance(self.domain, Levels):
            return self.domain[min(int(share * len(self.domain)), len(self.domain) - 1)]
        low, high = self.domain
        if self.kind == "i":
            high += 1
        value = low * (high / low) ** share if self.log else low + share * (high - low)
        return self.nearest(math.floor(value) if self.kind == "i" else value)

    def share_of(self, values: Any) -> Any:
        """The inverse of `at` for a range, of a number or an array. A whole number gets the middle of its shares."""
        low, high = map(float, self.domain)
        if self.kind == "i":
            values, high = values + 0.5, high + 1
        if self.log:
            values, (low, high) = np.log(values), np.log([low, high])
        return (values - low) / (high - low or 1)  # ends that follow from other parameters may meet

    def nearest(self, value: Any) -> Value:
        if isinstance(self.domain, Levels):
            try:
                return min(self.domain, key=lambda level: abs(float(level) - float(value)))
            except (TypeError, ValueError):
                same = (level for level in self.domain if str(level).lower() == str(value).lower())
                return next(same, self.domain[0])
        low, high = self.domain
        inside = min(max(float(value), low), high)
        if self.kind == "i":
            return round(inside)
        rounded = round(inside, self.digits)
        # An end that follows from another parameter may have more digits than are kept.
        if not low <= rounded <= high:
            rounded = round(rounded + math.copysign(10**-self.digits, inside - rounded), self.digits)
        return rounded


class Space:
    """A point of a space is a dictionary with the value of each active dimension, by name.

    No point may meet a `forbidden` condition. `source` is the text of the user's own file, if it came from one.
    """

    def __init__(self, dimensions: Sequence[Dimension], forbidden: Sequence[Expression] = (), source: str = "") -> None:
        self.dimensions, self.forbidden, self.source = list(dimensions), list(forbidden), source
        named = {one.name: one for one in dimensions}
        try:
            order = TopologicalSorter({one.name: sorted(one.parents) for one in dimensions}).static_order()
            self.parents_first = [named[name] for name in order]
        except CycleError as error:
            circle = " and ".join(error.args[1][1:])
            raise UserError(f"the conditions or ranges of {circle} depend on each other. Remove one.") from None

    def draw(self, choose: Callable[[Dimension], Value]) -> dict[str, Value]:
        """Ask `choose` for the value of each dimension that the values so far make active."""
        values: dict[str, Value] = {}
        for dimension in self.parents_first:
            if active := dimension.given(values):
                values[dimension.name] = choose(active)
        return {one.name: values[one.name] for one in self.dimensions if one.name in values}

    def active(self, values: Mapping[str, Value]) -> dict[str, Value]:
        """The point within a value for every dimension."""
        return self.draw(lambda one: one.nearest(values[one.name]) if one.ends else values[one.name])

    def forbids(self, point: Mapping[str, Value]) -> bool:
        return any(holds(condition, point) for condition in self.forbidden)

    def point_at(self, shares: Iterable[float]) -> dict[str, Value]:
        """The point at a place in the unit cube."""
        share = dict(zip((one.name for one in self.dimensions), shares, strict=True))
        return self.draw(lambda one: one.at(float(share[one.name])))

    def random_point(self, generator: np.random.Generator) -> dict[str, Value]:
        for _ in range(DRAWS):
            if not self.forbids(point := self.point_at(generator.random(len(self.dimensions)))):
                return point
        raise UserError(f"all of {DRAWS} random configurations were forbidden. Forbid less, or narrow the ranges.")

    def words(self, point: Mapping[str, Value]) -> list[str]:
        """The command line of a point."""
        return " ".join(f"{one.label}{point[one.name]}" for one in self.dimensions if one.name in point).split()
