"""Parameter spaces: which flags a tuning varies, over which values, and when."""

import math
from collections.abc import Collection, Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np

from autonsga.algorithms.configuration import Configuration, pairs, parameter_named
from autonsga.algorithms.families import ALGORITHM
from autonsga.common.errors import UserError
from autonsga.parameters.conditions import holds
from autonsga.parameters.declaration import Choice, Domain, Integer, Levels, Parameter, Real, Value, walk

SPACES = {"paper": {"paper"}, "extended": {"paper", "extended"}}
DEFAULT_SPACE = "extended"
DIGITS = 4  # irace's own default, which irace 3.5 and 4 have no common way to change


class Dimension(NamedTuple):
    """One line of irace's parameter file."""

    name: str
    label: str  # what precedes the value on the command line
    kind: str  # irace's types: c, o, i or r
    domain: Domain
    log: bool = False
    condition: str = ""  # in R

    @property
    def flag(self) -> str:
        return self.label.strip("-= ")

    @property
    def is_fixed(self) -> bool:
        return len(set(self.domain)) == 1

    def at(self, share: float) -> Value:
        """The value at this share, from 0 to 1, of the way through the domain."""
        if isinstance(self.domain, Levels):
            return self.domain[min(int(share * len(self.domain)), len(self.domain) - 1)]
        low, high = self.domain[0], self.domain[1] + (self.kind == "i")
        value = low * (high / low) ** share if self.log else low + share * (high - low)
        return self.nearest(math.floor(value) if self.kind == "i" else value)

    def nearest(self, value: Any) -> Value:
        if not isinstance(self.domain, Levels):
            inside = min(max(float(value), self.domain[0]), self.domain[1])
            return round(inside) if self.kind == "i" else round(inside, DIGITS)
        try:
            return min(self.domain, key=lambda level: abs(float(level) - float(value)))
        except (TypeError, ValueError):
            return next((level for level in self.domain if str(level).lower() == str(value).lower()), self.domain[0])


class Space(NamedTuple):
    """`source` is the text of the user's own parameter file, which irace gets as it is."""

    dimensions: list[Dimension]
    source: str = ""

    def active(self, values: Mapping[str, Value]) -> dict[str, Value]:
        """Of a value for every dimension, those whose conditions hold. The lines may come in any order."""
        active: dict[str, Value] = {}
        for _ in self.dimensions:
            before = active
            active = {one.name: values[one.name] for one in self.dimensions if holds(one.condition, before)}
            if active == before:
                break
        return active

    def configuration(self, values: Mapping[str, Value]) -> Configuration:
        line = " ".join(f"{one.label}{values[one.name]}" for one in self.dimensions if one.name in values)
        return Configuration({}).changed(dict(pairs(line.split())))

    def at(self, shares: Iterable[float]) -> Configuration:
        """The configuration at a point of the unit cube."""
        values = {one.name: one.at(float(share)) for one, share in zip(self.dimensions, shares, strict=True)}
        return self.configuration(self.active(values))

    def sample(self, generator: np.random.Generator) -> Configuration:
        return self.at(generator.random(len(self.dimensions)))

    def nearest(self, configuration: Configuration, variables: float) -> dict[str, Value]:
        """The active values that come nearest to a configuration, on problems of about this many variables."""
        wanted, algorithm = configuration.active(), configuration.algorithm()
        # The same quantities, in the other way in which a space may hold them.
        wanted.setdefault("offspringPopulationSize", algorithm.offspring_size)
        wanted.setdefault("offspringFraction", algorithm.offspring_size / algorithm.population_size)
        wanted.setdefault("mutationProbability", float(wanted.get("mutationProbabilityFactor", 1)) / variables)
        wanted.setdefault("mutationProbabilityFactor", float(wanted["mutationProbability"]) * variables)
        values = {}
        for one in self.dimensions:
            parameter = parameter_named(one.flag) if one.flag else None
            values[one.name] = (
                one.nearest(wanted.get(parameter.flag, parameter.default)) if parameter else one.domain[0]
            )
        return self.active(values)

    def result_sizes(self) -> list[float]:
        return [float(size) for one in self.dimensions if one.flag == "populationSize" for size in one.domain]

    def result_size(self) -> int:
        """The most points that a run may return: the --populationSize of the space that is nearest to 100."""
        sizes = self.result_sizes()
        return int(min(max(100, min(sizes)), max(sizes))) if sizes else 100


def generate(name: str, changes: Mapping[str, Any] | None = None, drop: Collection[str] = ()) -> Space:
    """The space that follows from the declarations, with the user's `changes` and without the flags in `drop`."""
    domains = {}
    for flag, change in (changes or {}).items():
        parameter = parameter_named(flag)
        domains[parameter.flag] = _narrowed(parameter, change)
    dropped = {parameter_named(flag).flag for flag in drop}
    # For each flag: the choices above it, each with the options that lead to it. None is the root.
    found: dict[str, tuple[Parameter, Domain, dict[str | None, list[str]]]] = {}
    breadth: dict[str, int] = {}

    def visit(parameter: Parameter, parent: str | None, option: str) -> None:
        flag = parameter.flag
        domain = domains.get(flag) or _domain(parameter, name, flag in dropped, domains)
        if domain is None:
            return
        varies = len(domain) > 1 or not isinstance(parameter, Choice)
        if varies or flag in domains or (isinstance(parameter, Choice) and parameter.listed and flag not in dropped):
            leading = found.setdefault(flag, (parameter, domain, {}))[2].setdefault(parent, [])
            leading += [option] * (option not in leading)
        if isinstance(parameter, Choice):
            breadth[flag] = len(domain)
            for level in map(str, domain):
                for child in parameter.role.declarations[level].parameters.values():
                    visit(child, *((flag, level) if varies else (parent, option)))

    def condition(flag: str) -> str:
        clauses = []
        for parent, options in found[flag][2].items():
            is_always = parent is None or len(options) == breadth[parent]
            quoted = ", ".join(f'"{option}"' for option in options)
            clauses.append((condition(parent) if parent else "") if is_always else f"{parent} %in% c({quoted})")
        return " | ".join(clauses) if all(clauses) else ""

    visit(ALGORITHM, None, "")
    for flag in domains.keys() - found.keys():
        raise UserError(f"--{flag} has no effect in this space, because its component is never selected. Remove it.")
    dimensions = []
    for flag, (parameter, domain, _) in found.items():
        kind = "c" if isinstance(domain, Levels) else "i" if isinstance(parameter, Integer) else "r"
        log = kind != "c" and getattr(parameter, "log", False) and name != "paper" and float(domain[0]) > 0
        dimensions.append(Dimension(flag, f"--{flag} ", kind, domain, log, condition(flag)))
    return Space(dimensions)


def _domain(parameter: Parameter, space: str, dropped: bool, changed: Collection[str]) -> Domain | None:
    if isinstance(parameter, Real):
        return None if dropped else parameter.paper if space == "paper" and parameter.paper else parameter.tune
    declarations = parameter.role.declarations
    options = [name for name, declaration in declarations.items() if declaration.space in SPACES[space]]
    if parameter.implied:
        below = {
            name: {one.flag for child in declarations[name].parameters.values() for one in walk(child)}
            for name in declarations
        }
        options = [name for name in declarations if below[name] & set(changed)] or options
    return Levels(parameter.default) if dropped or not options else Levels(*options)


def _narrowed(parameter: Parameter, change: Any) -> Domain:
    """One value fixes a parameter, two numbers give a range, and any other list gives its values."""
    is_range = isinstance(parameter, Real) and isinstance(change, list | tuple) and len(change) == 2
    is_range = is_range and not isinstance(change, Levels) and not any(isinstance(value, str) for value in change)
    values = [parameter.parse(value) for value in (change if isinstance(change, list | tuple) else [change])]
    if not values or (is_range and float(values[0]) > float(values[1])):
        raise UserError(
            f"{parameter.flag} = {change} is empty. Give a value, a list, or a range with the lower end first."
        )
    if is_range and values[0] != values[1]:
        if any(round(float(value), DIGITS) != value for value in values):
            raise UserError(f"irace keeps {DIGITS} decimals, so the range of {parameter.flag} can have no more.")
        return float(values[0]), float(values[1])
    return Levels(*dict.fromkeys(values))
