"""Spaces of configurations, and the three that follow from the components' declarations."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np

from autonsga.algorithms.configuration import Configuration, parameter_named
from autonsga.algorithms.families import ALGORITHM
from autonsga.algorithms.pruning import ORDINARY, Pruned
from autonsga.common.errors import UserError
from autonsga.components.archive import RESULT_SIZE
from autonsga.files.flags import pairs
from autonsga.parameters.conditions import Expression, Operation, Variable, one_of
from autonsga.parameters.declaration import Levels, Value
from autonsga.parameters.situation import ORDERED, REAL, Situation
from autonsga.parameters.space import Dimension, Space, domain_of

DEFAULT_SPACE = "full"
SHORT_RUN, FEWEST_SCREENED = 3000, 8  # evaluations, and children to a generation in a longer run


class ConfigurationSpace(Space):
    """A space whose labels are the algorithm's flags."""

    def configuration(self, point: Mapping[str, Value]) -> Configuration:
        return Configuration({}).changed(dict(pairs(self.words(point))))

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

    def result_size(self) -> int:
        """The most points that a run may return: the size in the space that is nearest to the usual one."""
        sized = (one for one in self.dimensions if one.flag.lower() == RESULT_SIZE.flag.lower())
        sizes = [float(size) for one in sized for size in one.domain] or [RESULT_SIZE.default]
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
        domains[parameter.flag] = domain_of(parameter, change)
    dropped = {parameter_named(flag).flag for flag in drop}
    if name != "full":
        discrete = [ORDINARY._replace(kinds=one.kinds) for one in situations if one.kinds - {REAL, ORDERED}]
        situations = discrete if discrete and len(discrete) == len(situations) else [ORDINARY, *discrete]
    tree = Pruned(ALGORITHM, name, situations, domains, dropped)
    if tree.unreached():
        tree = Pruned(ALGORITHM, name, situations, domains, dropped, wanted=tree.unreached())
    if unreached := tree.unreached():
        remedy = "Select it" if name == "full" else 'Select it, write space = "full"'
        raise UserError(
            f"--{unreached[0]} has no effect in the space `{name}`, because its component is never selected. "
            f"{remedy}, or remove the flag."
        )
    if ALGORITHM.flag not in domains:
        tree = _without_heedless_families(tree)
    dimensions = tree.dimensions()
    forbidden = _beyond_population(dimensions, domains) + _too_many_models(dimensions, domains, situations)
    return ConfigurationSpace(dimensions, forbidden)


def _without_heedless_families(tree: Pruned) -> Pruned:
    """A family that lacks a flag which the user has set would ignore it. It is raced only if no family has them all."""

    def only(*families: Value) -> Pruned:
        domains = {**tree.domains, ALGORITHM.flag: Levels(*families)}
        return Pruned(ALGORITHM, tree.space, tree.situations, domains, tree.dropped, tree.wanted)

    if not tree.domains or ALGORITHM.flag not in tree.branches:
        return tree
    families = tree.branches[ALGORITHM.flag].domain
    heeding = [family for family in families if not only(family).unreached()]
    return only(*heeding) if 0 < len(heeding) < len(families) else tree


def _too_many_models(
    dimensions: list[Dimension], changed: Collection[str], situations: Sequence[Situation]
) -> list[Expression]:
    """A local model is fitted for each generation. With few children to each, a long run would take many seconds."""
    by_flag = {one.flag: one for one in dimensions if one.flag not in changed}
    screening, offspring = by_flag.get("screening"), by_flag.get("offspringPopulationSize")
    is_short = any(one.evaluations and one.evaluations <= SHORT_RUN for one in situations)
    if is_short or not (screening and offspring and "localModel" in screening.domain):
        return []
    few = Operation(">", (FEWEST_SCREENED, _number(offspring)))
    return [Operation("and", (one_of(screening.name, ["localModel"]), few))]


def _beyond_population(dimensions: list[Dimension], changed: Collection[str]) -> list[Expression]:
    """Neighbourhoods that are larger than their population. Their range is lowered to fit the smallest one."""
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
    return forbidden


def _number(dimension: Dimension) -> Expression:
    return Operation("number", (Variable(dimension.name),)) if dimension.kind == "c" else Variable(dimension.name)
