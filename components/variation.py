"""Variations fill `children` from the parents whose rows are in `pool`."""

import numpy as np

from autonsga.components.crossover import crossover
from autonsga.components.differential import differential
from autonsga.components.mutation import MUTATION, mutation_step
from autonsga.components.repair import repair
from autonsga.engine.python import writing_genes
from autonsga.engine.state import Run
from autonsga.native.kernel import Indices, Matrix, Words, kernel
from autonsga.native.maths import copy
from autonsga.native.random import uniform
from autonsga.native.step import Step
from autonsga.parameters.declaration import Choice, Component, Parameter, Real, Role

variation = Role("variation", reads=("pool",), writes=("children",), adapter=writing_genes(inside=True))
VARIATION = Choice(
    "variation",
    variation,
    default="crossoverAndMutationVariation",
    listed=True,
    suits=lambda situation: situation.has_numbers,
    help="How children are made",
)
CROSSOVER: dict[str, Parameter] = {
    "crossover": Choice("crossover", crossover, default="SBX", help="How two parents are recombined"),
    "crossover_probability": Real("crossoverProbability", default=0.9, tune=(0, 1), valid=(0, 1), help="For each pair"),
    "crossover_repair": Choice("crossoverRepairStrategy", repair, default="random", help="The repair after crossover"),
}
DIFFERENTIAL: dict[str, Parameter] = {
    "differential": Choice("deVariant", differential, default="rand1", help="The differential move"),
    "differential_repair": Choice("deRepairStrategy", repair, default="bounds", help="The repair after that move"),
}


@variation("crossoverAndMutationVariation", space="paper", **CROSSOVER, **MUTATION)
def crossover_and_mutation(run: Run, **parts: Component) -> Step:
    """Cross pairs of parents, then mutate the children."""
    return _breeding(run, 0.0, **parts)


@variation("differentialEvolutionVariation", **DIFFERENTIAL, **MUTATION)
def differential_evolution(run: Run, **parts: Component) -> Step:
    """Give each parent a differential move, then mutate it."""
    return _breeding(run, 1.0, **parts)


@variation(
    "mixedVariation",
    share=Real("deShare", default=0.25, tune=(0, 1), valid=(0, 1), help="The share made by differential evolution"),
    **CROSSOVER,
    **DIFFERENTIAL,
    **MUTATION,
)
def mixed(run: Run, share: float, **parts: Component) -> Step:
    """Make some children by differential evolution and the rest by crossover, then mutate them all."""
    return _breeding(run, share, **parts)


def _breeding(run: Run, share: float, **parts: Component) -> Step:
    mutate = mutation_step(run, *(parts[name] for name in MUTATION))
    operators = ("crossover", "crossover_repair", "differential", "differential_repair")
    steps = {name: run.build(parts[name]) if name in parts else run.idle for name in operators}
    probability = parts.get("crossover_probability", 0.0)
    return run.kernel(breed, share=share, probability=probability, mutate=mutate, **steps)


@kernel
def breed(
    start: int,
    stop: int,
    share: float,
    probability: float,
    crossover: Step,
    crossover_repair: Step,
    differential: Step,
    differential_repair: Step,
    mutate: Step,
    mates: Indices,
    parents: Matrix,
    offspring: Matrix,
    chunk_rows: int,
    rng: Words,
) -> None:
    """Breed from an even `start`, chunk by chunk. An odd number leaves a spare child, which is never evaluated."""
    first, crossed_below = start, share + (1.0 - share) * probability
    while first < stop:
        last = min(first + chunk_rows, stop + (stop & 1))
        for row in range(first, last):
            copy(parents[mates[np.uint64(row)]], offspring[np.uint64(row)])
        # Pairs are drawn alike, so only the number of each fate matters, and each operator gets one block of rows.
        moved = crossed = 0
        draw = 0.0
        for _ in range((last - first) // 2):
            draw = uniform(rng)
            moved += 2 * (draw < share)
            crossed += 2 * (draw < crossed_below)
        crossed -= moved
        # The last pair, which may hold the spare child, keeps the fate that it drew.
        moved_from = last - moved if draw < share else first
        crossed_from = first if draw < share else (last - crossed if draw < crossed_below else first + moved)
        if moved:
            differential.run(moved_from, moved_from + moved)
            differential_repair.run(moved_from, moved_from + moved)
        if crossed:
            crossover.run(crossed_from, crossed_from + crossed)
            crossover_repair.run(crossed_from, crossed_from + crossed)
        mutate.run(first, min(last, stop))
        first = last
