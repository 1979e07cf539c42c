"""Discrete variations make the genes of bits, categories and permutations, and leave numbers to the variation."""

from collections.abc import Callable
from typing import Any

import numpy as np

from autonsga.components import bits, permutations
from autonsga.components.initialisation import initialisation, random_initialisation
from autonsga.components.packed import can_breed_packed, packed_breeding, packed_initialisation
from autonsga.engine.state import Run
from autonsga.native.kernel import IndexMatrix, Indices, Matrix, Words, kernel
from autonsga.native.maths import copy
from autonsga.native.random import gap_scale_of, uniform
from autonsga.native.step import Step
from autonsga.parameters.declaration import Choice, Component, Real, Role
from autonsga.parameters.situation import BIT, CATEGORY, ORDERED, PERMUTATION, REAL, Situation


def has(*kinds: int) -> Callable[[Situation], bool]:
    return lambda situation: bool(situation.kinds & set(kinds))


is_discrete = has(ORDERED, CATEGORY, BIT, PERMUTATION)
discrete_variation = Role("discrete variation", writes=("children",))
DISCRETE_VARIATION = Choice(
    "discreteVariation",
    discrete_variation,
    default="crossoverAndMutation",
    suits=is_discrete,
    help="How discrete genes vary",
)


def blocks_of(run: Run) -> IndexMatrix:
    """Where each permutation begins and ends."""
    return np.array([(block.start, block.stop) for block in run.problem.encoding.permutations], np.uint32).reshape(
        -1, 2
    )


def _rounded(run: Run, step: Step) -> Step:
    return run.sequence([step, run.problem.encoding.rounding_step(run.children) or run.idle])


def with_discrete_genes(run: Run, initialisation: Component) -> Step:
    """Genes that are spread evenly give bits, categories and permutations that are."""
    if run.is_packed:
        return packed_initialisation(run, initialisation)
    return _rounded(run, run.build(initialisation))


def breeds_packed(variation: Component) -> bool:
    """Whether a discrete variation can work in a packed run."""
    parts = variation.settings
    is_ours = variation.function is crossover_and_mutation.function
    return is_ours and can_breed_packed(parts["crossover"], parts["bit_mutation"])


@initialisation("everySubsetSize", space="full", suits=has(BIT))
def every_subset_size(run: Run) -> Step:
    """Draw at random, but give each solution its own share of bits that are on, from few to nearly all."""
    return run.sequence(
        [run.build(random_initialisation()), run.kernel(draw_subsets, sites=run.problem.encoding.sites(BIT))]
    )


@kernel
def draw_subsets(children: Matrix, sites: Indices, rng: Words) -> None:
    for row in range(len(children)):
        share = (row + uniform(rng)) / len(children)
        for turn in range(len(sites)):
            children[row, sites[turn]] = uniform(rng) < share


@discrete_variation(
    "crossoverAndMutation",
    space="paper",
    crossover=Choice(
        "discreteCrossover",
        bits.discrete_crossover,
        default="uniform",
        suits=has(BIT, CATEGORY),
        help="How bits and categories are recombined",
    ),
    permutation_crossover=Choice(
        "permutationCrossover",
        permutations.permutation_crossover,
        default="OX",
        suits=has(PERMUTATION),
        help="How permutations are recombined",
    ),
    probability=Real(
        "discreteCrossoverProbability",
        default=0.9,
        tune=(0, 1),
        valid=(0, 1),
        suits=has(BIT, CATEGORY, PERMUTATION),
        help="For each pair",
    ),
    bit_mutation=Choice("bitMutation", bits.bit_mutation, default="bitFlip", suits=has(BIT), help="How bits mutate"),
    permutation_mutation=Choice(
        "permutationMutation",
        permutations.permutation_mutation,
        default="anyMove",
        suits=has(PERMUTATION),
        help="How a permutation mutates",
    ),
    move_probability=Real(
        "permutationMutationProbability",
        default=1.0,
        tune=(0, 1),
        valid=(0, 1),
        suits=has(PERMUTATION),
        help="For each child",
    ),
    category_factor=Real(
        "categoryMutationProbabilityFactor",
        default=1.0,
        tune=(0, 2),
        suits=has(CATEGORY),
        help="A category becomes any other with this chance times 1/n",
    ),
    neighbour_factor=Real(
        "neighbourMutationProbabilityFactor",
        default=0.5,
        tune=(0, 2),
        suits=has(ORDERED),
        help="An integer or an entry of a catalogue steps to a near one with this chance times 1/n",
    ),
)
def crossover_and_mutation(run: Run, variation: Component, neighbour_factor: float, **parts: Any) -> Step:
    """Cross pairs of parents, then mutate the children, each kind of gene by its own operators."""
    if run.is_packed:
        return packed_breeding(run, parts["probability"], parts["bit_mutation"])
    if is_users_own(variation):
        return as_numbers.function(run, variation)
    encoding = run.problem.encoding
    steps = [run.build(variation)] if len(encoding.sites(REAL, ORDERED)) else []
    if len(sites := encoding.sites(BIT, CATEGORY, PERMUTATION)):
        steps.append(_breeding(run, sites, **parts))
    if len(sites := encoding.sites(ORDERED)) and neighbour_factor:
        gap_scale = gap_scale_of(neighbour_factor / run.variable_count)
        steps.append(run.kernel(bits.step_to_neighbours, sites=sites, gap_scale=gap_scale))
    return run.sequence(steps)


@discrete_variation("asNumbers", space="none")
def as_numbers(run: Run, variation: Component) -> Step:
    """Leave every gene to the variation. Its results are rounded, and those of a permutation are ranked."""
    return _rounded(run, run.build(variation))


def is_users_own(component: Component) -> bool:
    """Whether the user wrote it or one of its parts, which then has to get every gene."""
    parts = (part for part in component.settings.values() if isinstance(part, Component))
    return not getattr(component.function, "__module__", "").startswith("autonsga.") or any(map(is_users_own, parts))


def _breeding(
    run: Run,
    sites: Indices,
    crossover: Component,
    permutation_crossover: Component,
    bit_mutation: Component,
    permutation_mutation: Component,
    category_factor: float,
    **probabilities: float,
) -> Step:
    encoding, crossovers, mutations, move = run.problem.encoding, [], [], run.idle
    if len(crossed := encoding.sites(BIT, CATEGORY)):
        crossovers.append(run.build(crossover, sites=crossed, differing=np.empty(len(crossed), np.uint32)))
    if len(flipped := encoding.sites(BIT)):
        mutations.append(run.build(bit_mutation, sites=flipped))
    if len(redrawn := encoding.sites(CATEGORY)):
        gap_scale = gap_scale_of(category_factor / run.variable_count)
        mutations.append(run.kernel(bits.mutate_categories, sites=redrawn, gap_scale=gap_scale))
    if len(blocks := blocks_of(run)):
        crossovers.append(permutations.crossing_step(run, permutation_crossover, blocks))
        move = run.build(permutation_mutation, blocks=blocks)
    steps = {"crossover": run.sequence(crossovers), "mutation": run.sequence(mutations), "move": move}
    breeding = run.kernel(breed_discrete, sites=sites, **steps, **probabilities)
    is_users = any(map(is_users_own, (crossover, bit_mutation, permutation_mutation)))
    return _rounded(run, breeding) if is_users else breeding


@kernel
def breed_discrete(
    start: int,
    stop: int,
    sites: Indices,
    probability: float,
    move_probability: float,
    crossover: Step,
    mutation: Step,
    move: Step,
    mates: Indices,
    parents: Matrix,
    offspring: Matrix,
    rng: Words,
) -> None:
    """Breed the genes at `sites` from an even `start`. An odd number leaves a spare child."""
    for first in range(start, stop, 2):
        is_crossed = uniform(rng) < probability and first + 1 < len(offspring)
        last = min(first + 2, stop)
        for row in range(first, first + 2 if is_crossed else last):
            parent, child = parents[mates[row]], offspring[row]
            if len(sites) == len(child):
                copy(parent, child)
            else:
                for turn in range(len(sites)):
                    child[sites[turn]] = parent[sites[turn]]
        if is_crossed:
            crossover.run(first, first + 2)
        mutation.run(first, last)
        for row in range(first, last):
            if uniform(rng) < move_probability:
                move.run(row, row + 1)
