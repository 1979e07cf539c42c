"""The usual operators in a packed run. They make the designs that those on plain genes would, from the same draws."""

import numpy as np

from autonsga.components.bits import bit_flip, uniform_crossover
from autonsga.components.initialisation import random_initialisation
from autonsga.engine.state import Run
from autonsga.native.kernel import Indices, Vector, WordMatrix, Words, helper, kernel
from autonsga.native.random import INCREMENT, gap_at, gap_scale_of, random_word, scramble, to_unit, uniform
from autonsga.native.step import Step
from autonsga.parameters.declaration import Component
from autonsga.problems.packing import WORD

AHEAD = 8  # gaps that are worked out at once. One vector of logarithms takes no longer than one logarithm


def can_breed_packed(crossover: Component, bit_mutation: Component) -> bool:
    return crossover.function is uniform_crossover.function and bit_mutation.function is bit_flip.function


def packed_breeding(run: Run, probability: float, bit_mutation: Component) -> Step:
    words = {"parents": run.parents.view(np.uint64), "offspring": run.offspring.view(np.uint64)}
    gap_scale = gap_scale_of(bit_mutation.settings["factor"] / run.variable_count)
    return run.kernel(breed_packed, probability=probability, gap_scale=gap_scale, gaps=np.empty(AHEAD), **words)


def packed_initialisation(run: Run, initialisation: Component) -> Step:
    if initialisation.function is random_initialisation.function:  # it needs no room for a float for each bit
        return run.kernel(draw_packed, offspring=run.offspring.view(np.uint64))
    return run.on_genes(lambda run: run.build(initialisation))


@kernel
def draw_packed(stop: int, variable_count: int, offspring: WordMatrix, rng: Words) -> None:
    for row in range(stop):
        for place in range(offspring.shape[1]):
            word, state = np.uint64(0), rng[0]
            for bit in range(min(WORD, variable_count - WORD * place)):
                state += INCREMENT
                word |= np.uint64(to_unit(scramble(state)) > 0.5) << np.uint64(bit)
            offspring[row, place], rng[0] = word, state


@helper
def look_ahead(state: np.uint64, gap_scale: float, gaps: Vector) -> None:
    for turn in range(len(gaps)):
        gaps[turn] = gap_at(gap_scale, to_unit(scramble(state + np.uint64(turn + 1) * INCREMENT)))


@kernel
def breed_packed(
    start: int,
    stop: int,
    probability: float,
    gap_scale: float,
    gaps: Vector,
    variable_count: int,
    mates: Indices,
    parents: WordMatrix,
    offspring: WordMatrix,
    rng: Words,
) -> None:
    """Uniform crossover and bit flips, from an even `start`."""
    for first in range(start, stop, 2):
        is_crossed = uniform(rng) < probability and first + 1 < len(offspring)
        last = min(first + 2, stop)
        second = first + 1 if is_crossed else last - 1
        one, other = parents[mates[first]], parents[mates[second]]
        child, sibling, state = offspring[first], offspring[second], rng[0]
        for place in range(len(one)):
            state += INCREMENT * np.uint64(is_crossed)
            exchanged = (one[place] ^ other[place]) & (scramble(state) if is_crossed else np.uint64(0))
            child[place], sibling[place] = one[place] ^ exchanged, other[place] ^ exchanged
        row, site, turn = first, -1, len(gaps)
        while row < last:
            if turn == len(gaps):
                look_ahead(state, gap_scale, gaps)
                turn = 0
            site += 1 + int(gaps[np.uint64(turn)])
            state, turn, is_inside = state + INCREMENT, turn + 1, site < variable_count
            # Without a branch, which could not be predicted.
            flipped = np.uint64(site if is_inside else 0)
            offspring[np.uint64(row), flipped >> np.uint64(6)] ^= np.uint64(is_inside) << (flipped & np.uint64(63))
            row, site = row + 1 - is_inside, site if is_inside else -1
        rng[0] = state
        for _ in range(first, last):
            random_word(rng)  # the draw for a permutation's move
