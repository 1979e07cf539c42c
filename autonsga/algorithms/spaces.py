"""Spaces of configurations, and the three that follow from the components' declarations."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from autonsga.algorithms.configuration import Configuration, parameter_named
from autonsga.algorithms.families import ALGORITHM
from autonsga.common.errors import UserError
from autonsga.components.archive import RESULT_SIZE
from autonsga.files.flags import pairs
from autonsga.parameters.conditions import Expression, Operation, Variable, any_of, one_of
from autonsga.parameters.declaration import Choice, Declaration, Domain, Integer, Levels, Parameter, Real, Value, walk
from autonsga.parameters.situation import ORDERED, REAL, Situation
from autonsga.parameters.space import DIGITS, Dimension, Space

SPACES = ("paper", "extended", "full")  # each holds the components of those before it
DEFAULT_SPACE = "full"
# `paper` and `extended` depend on nothing but the kinds of variables: they always hold what suits a run like this.
ORDINARY = Situation(variables=30, objectives=2, constraints=0, kinds=frozenset({REAL}), evaluations=25_000)


class ConfigurationSpace(Space):
    """A space whose labels are the algorithm's flags."""

    def configuration(self, point: Mapping[str, Value]) -> Configuration:
        return Configuration({}).changed(dict(pairs(self.words(point))))

    def at(self, shares: Iterable[float]) -> Configuration:
        """The configuration at a place in the unit cube."""
        return self.configuration(self.point_at(shares))

    def sample(self, generator: np.random.Generator) -> Configuration:
        return self.configuration(self.random_point(generator))

    def nearest(self, configuration: Configuration, variables: float) -> dict[str, Value]:
        """The point that comes nearest to a configuration, on problems of about this many variables."""
        wanted, algorithm = configuration.active(), configuration.algorithm()
        # The same quantities, in the other way in which a space may hold them.
        wanted.setdefault("offspringPopulationSize", algorithm.offspring_size)
        wanted.setdefault("offspringFraction", algorithm.offspring_size / algorithm.population_size)
        wanted.setdefault("mutationProbability", float(wanted.get("mutationProbabilityFactor", 1)) / variables)
        wanted.setdefault("mutationProbabilityFactor", float(wanted["mutationProbability"]) * variables)

        def choose(dimension: Dimension) -> Value:
            if not dimension.flag:
                return dimension.domain[0]
            parameter = parameter_named(dimension.flag)
            return dimension.nearest(wanted.get(parameter.flag, parameter.default))

        return self.draw(choose)

    def result_sizes(self) -> list[float]:
        sized = (one for one in self.dimensions if one.flag.lower() == RESULT_SIZE.flag.lower())
        return [float(size) for one in sized for size in one.domain]

    def result_size(self) -> int:
        """The most points that a run may return: the size in the space that is nearest to the usual one."""
        sizes = self.result_sizes() or [RESULT_SIZE.default]
        return int(min(max(RESULT_SIZE.default, min(sizes)), max(sizes)))

    def sized(self, configuration: Configuration) -> Configuration:
        """A configuration from elsewhere, made to return as many points as those of the space."""
        return configuration.changed({RESULT_SIZE.flag: self.result_size()})


def generate(
    name: str,
    changes: Mapping[str, Any] | None = None,
    drop: Collection[str] = (),
    situations: Sequence[Situation] = (),
) -> ConfigurationSpace:
    """The space for runs in these situations, with the user's `changes` and without the flags in `drop`."""
    domains = {}
    for flag, change in (changes or {}).items():
        parameter = parameter_named(flag)
        if parameter.flag in domains:
            raise UserError(f"{parameter.flag} is set twice among the parameters. Remove one.")
        domains[parameter.flag] = _narrowed(parameter, change)
    dropped = {parameter_named(flag).flag for flag in drop}
    if name != "full":
        discrete = [ORDINARY._replace(kinds=one.kinds) for one in situations if one.kinds - {REAL, ORDERED}]
        situations = discrete if discrete and len(discrete) == len(situations) else [ORDINARY, *discrete]
    tree = _Tree(name, situations, domains, dropped)
    if tree.unreached():
        tree = _Tree(name, situations, domains, dropped, wanted=tree.unreached())
    if unreached := tree.unreached():
        remedy = "Select it" if name == "full" else 'Select it, write space = "full"'
        raise UserError(
            f"--{unreached[0]} has no effect in the space `{name}`, because its component is never selected. "
            f"{remedy}, or remove the flag."
        )
    return _within_population(tree.dimensions(), domains)


def _within_population(dimensions: list[Dimension], changed: Collection[str]) -> ConfigurationSpace:
    """The space in which no neighbourhood is larger than its population."""
    beside_archive = [one for one in dimensions if one.flag == "populationSizeWithArchive"]
    sizes = beside_archive + [one for one in dimensions if one.flag == RESULT_SIZE.flag]
    forbidden: list[Expression] = []
    for place, neighborhood in enumerate(dimensions):
        if neighborhood.flag != "neighborhoodSize":
            continue
        for size in sizes:
            smallest = min(map(float, size.domain))
            if smallest >= max(map(float, neighborhood.domain)):
                continue
            if neighborhood.flag not in changed:  # or a tiny population would have no neighbourhood at all
                low, high = map(float, dimensions[place].domain)
                dimensions[place] = neighborhood._replace(domain=(max(min(low, smallest), 2), high))
            conditions = [Operation(">", (_number(neighborhood), _number(size)))]
            if size not in beside_archive:  # with an archive, it is the size of that
                conditions += [Operation("unknown", (Variable(one.name),)) for one in beside_archive]
            forbidden.append(Operation("and", tuple(conditions)))
    return ConfigurationSpace(dimensions, forbidden)


def _number(dimension: Dimension) -> Expression:
    return Operation("number", (Variable(dimension.name),)) if dimension.kind == "c" else Variable(dimension.name)


class _Branch(NamedTuple):
    """A flag with one domain, and the options of each choice above it that lead to it. None is the root."""

    name: str
    parameter: Parameter
    domain: Domain
    parents: dict[str | None, list[str]]


class _Tree:
    """What a space keeps of the tree of parameters. The way to a `wanted` flag is kept even where it does not suit."""

    def __init__(
        self,
        space: str,
        situations: Sequence[Situation],
        domains: Mapping[str, Domain],
        dropped: Collection[str],
        wanted: Collection[str] = (),
    ) -> None:
        self.space, self.situations = space, situations
        self.domains, self.dropped, self.wanted = domains, dropped, wanted
        self.branches: dict[str, _Branch] = {}
        self._visit(ALGORITHM, None, "")

    def unreached(self) -> list[str]:
        reached = {branch.parameter.flag for branch in self.branches.values()}
        return [flag for flag in self.domains if flag not in reached]

    def dimensions(self) -> list[Dimension]:
        dimensions = []
        for name, parameter, domain, _ in self.branches.values():
            kind = "c" if isinstance(domain, Levels) else "i" if isinstance(parameter, Integer) else "r"
            log = kind != "c" and getattr(parameter, "log", False) and self.space != "paper" and float(domain[0]) > 0
            dimensions.append(Dimension(name, f"--{parameter.flag} ", kind, domain, log, self._condition(name)))
        return dimensions

    def _condition(self, name: str | None) -> Expression:
        if name is None:
            return True
        return any_of(
            one_of(parent, options)
            if parent and len(options) < len(self.branches[parent].domain)
            else self._condition(parent)
            for parent, options in self.branches[name].parents.items()
        )

    def _visit(self, parameter: Parameter, parent: str | None, option: str) -> None:
        if not self._suits(parameter):
            return
        if isinstance(parameter, Real):
            if domain := self.domains.get(parameter.flag) or self._range(parameter):
                self._add(parameter, domain, parent, option)
            return
        options = self.domains.get(parameter.flag) or self._options(parameter)
        if len(options) > 1:
            parent = self._add(parameter, options, parent, option)
        elif self._is_listed(parameter, options[0]):
            self._add(parameter, options, parent, option)
        for level in map(str, options):
            declaration = parameter.role.declarations[level]
            # A default is there even if the space does not hold it, but then its flags are left alone.
            if parameter.flag in self.domains or self._is_tuned(parameter, declaration):
                for child in declaration.parameters.values():
                    self._visit(child, parent, level if len(options) > 1 else option)

    def _add(self, parameter: Parameter, domain: Domain, parent: str | None, option: str) -> str:
        """A flag that has other values under another parent gets a second dimension."""
        name, count = parameter.flag, 1
        while name in self.branches and self.branches[name].domain != domain:
            count += 1
            name = f"{parameter.flag}.{count}"
        options = self.branches.setdefault(name, _Branch(name, parameter, domain, {})).parents.setdefault(parent, [])
        if option not in options:
            options.append(option)
        return name

    def _is_listed(self, choice: Choice, only: Value) -> bool:
        if choice.flag in self.domains or (only != choice.default and not choice.implied):
            return True
        return choice.listed and choice.flag not in self.dropped

    def _range(self, parameter: Real) -> Domain | None:
        if parameter.flag in self.dropped:
            return None
        return {"paper": parameter.paper, "full": parameter.full}.get(self.space) or parameter.tune

    def _options(self, choice: Choice) -> Levels:
        declarations = choice.role.declarations.values()
        options = [one.name for one in declarations if self._holds(choice, one) and self._suits(one)]
        if choice.implied:
            options = [one.name for one in declarations if _leads_to(one, self.domains)] or options
        return Levels(choice.default) if choice.flag in self.dropped or not options else Levels(*options)

    def _holds(self, choice: Choice, declaration: Declaration) -> bool:
        if declaration.space in SPACES[: SPACES.index(self.space) + 1]:
            return True
        # Every space needs the operators for other variables than reals.
        suited = [one for one in (ORDINARY, *self.situations) if choice.suits(one) and declaration.suits(one)]
        return declaration.space == "full" and bool(suited) and ORDINARY not in suited

    def _is_tuned(self, choice: Choice, declaration: Declaration) -> bool:
        if declaration.space == "full" and not self._holds(choice, declaration):
            return _leads_to(declaration, self.wanted)
        return self._suits(declaration)

    def _suits(self, part: Parameter | Declaration) -> bool:
        return not self.situations or any(map(part.suits, self.situations)) or _leads_to(part, self.wanted)


def _leads_to(part: Parameter | Declaration, flags: Collection[str]) -> bool:
    roots = part.parameters.values() if isinstance(part, Declaration) else [part]
    return bool(flags) and any(one.flag in flags for root in roots for one in walk(root))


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
