"""The inputs of a metamodel: numeric parameters that vary while the rest of a configuration stays as it is."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import product
from typing import Any

import numpy as np

from autonsga.algorithms.configuration import Configuration, parameter_named
from autonsga.algorithms.spaces import ConfigurationSpace
from autonsga.common.errors import UserError
from autonsga.native.kernel import Matrix
from autonsga.parameters.conditions import holds, variables
from autonsga.parameters.declaration import Levels, Value

Point = tuple[float, ...]  # a value for each dimension that varies


class NumericSpace:
    """Maps the unit cube, in which designs and models work, to configurations."""

    def __init__(self, default: Configuration, declared: ConfigurationSpace) -> None:
        self.default, self.declared = default, declared
        self._fixed = {one.name: one.at(0) for one in declared.dimensions if one.is_fixed}
        for one in declared.dimensions:
            if isinstance(one.domain, Levels) and not one.is_fixed:
                raise UserError(
                    f"metamodels need ranges of numbers, but {one.name} has a list of values. "
                    "Give it a range or one value, or use `autonsga tune`."
                )
        self.dimensions = [one for one in declared.dimensions if not one.is_fixed]
        if not self.dimensions:
            raise UserError("no parameter varies. Give --parameter FLAG=LOW:HIGH, with two different ends.")
        active = self.configuration(self.point([0.5] * len(self.dimensions))).active()
        for one in self.dimensions:
            if parameter_named(one.flag).flag not in active:
                raise UserError(f"--{one.flag} has no effect in this configuration. Remove it, or change --config.")

    @property
    def names(self) -> list[str]:
        return [one.name for one in self.dimensions]

    def point(self, shares: Iterable[float]) -> Point:
        values: list[Any] = [one.at(float(share)) for one, share in zip(self.dimensions, shares, strict=True)]
        return tuple(values)

    def shares(self, points: Sequence[Point]) -> Matrix:
        """The inverse of `point`."""
        columns = zip(self.dimensions, np.array(points, float).T, strict=True)
        return np.column_stack([one.share_of(values) for one, values in columns])

    def configuration(self, point: Point | None) -> Configuration:
        """None stands for the default, which need not lie in the space."""
        if point is None:
            return self.default
        values = self.declared.active(self._fixed | dict(zip(self.names, point, strict=True)))
        changes = self.declared.configuration(values)
        return self.default.changed(changes)

    def design(self, count: int, generator: np.random.Generator, box: Matrix | None = None) -> list[Point]:
        return [self.point(row) for row in latin_hypercube(count, self.cube() if box is None else box, generator)]

    def cube(self) -> Matrix:
        """The whole space as a box: a row of least shares, and a row of greatest."""
        return np.outer([0.0, 1.0], np.ones(len(self.dimensions)))

    def summary(self) -> str:
        ranges = (
            f"--{one.flag} {one.domain[0]:g} to {one.domain[1]:g}{' (log)' if one.log else ''}"
            for one in self.dimensions
        )
        return ", ".join(
            text if one.name == one.flag else f"{one.name}: {text}"
            for one, text in zip(self.dimensions, ranges, strict=True)
        )


def latin_hypercube(count: int, box: Matrix, generator: np.random.Generator) -> Matrix:
    from scipy.stats import qmc

    return box[0] + qmc.LatinHypercube(box.shape[1], rng=generator).random(count) * (box[1] - box[0])


def around(space: ConfigurationSpace, point: Mapping[str, Value]) -> NumericSpace:
    """The ranges of a space that are active at one of its points.

    What has a list of values stays as it is, and so does what could reach a forbidden configuration.
    """
    if space.forbidden and space.source:
        raise UserError("the metamodel tuner cannot avoid forbidden configurations. Choose another --tuner.")
    active = [one for one in space.dimensions if one.name in point]
    ranges = {one.name: one.domain for one in active if not isinstance(one.domain, Levels) and not one.ends}
    for condition in space.forbidden:
        # Those of a generated space compare sizes, so they hold at a corner if they hold anywhere.
        names = sorted(variables(condition) & ranges.keys())
        corners = (dict(zip(names, ends, strict=True)) for ends in product(*(ranges[name] for name in names)))
        if any(holds(condition, {**point, **corner}) for corner in corners):
            ranges = {name: domain for name, domain in ranges.items() if name not in names}
    dimensions = [
        one._replace(domain=ranges.get(one.name, Levels(point[one.name])), condition=True, ends=()) for one in active
    ]
    if all(dimension.is_fixed for dimension in dimensions):
        raise UserError(
            "the metamodel tuner varies ranges of numbers, and this space has none. Choose another --tuner."
        )
    return NumericSpace(space.configuration(point), ConfigurationSpace(dimensions))
