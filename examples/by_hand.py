"""The template assembled by hand, from compiled components and one in plain Python."""

import numpy as np

import autonsga
from autonsga.components.archive import unbounded_archive
from autonsga.components.crossover import blend
from autonsga.components.mutation import polynomial
from autonsga.components.replacement import sequential_crowding
from autonsga.components.variation import crossover_and_mutation


def from_the_first_front(pool, rank, population_size, generator):
    return generator.choice(np.flatnonzero(rank[:population_size] == 0), len(pool))


def report(generation):
    print(f"{generation.evaluations} evaluations: {len(generation.result().objectives)} points")


algorithm = autonsga.EvolutionaryAlgorithm(
    population_size=50,
    selection=from_the_first_front,
    variation=crossover_and_mutation(
        crossover=blend(alpha=0.4), crossover_repair="bounds", mutation=polynomial(index=30)
    ),
    replacement=sequential_crowding(),
    archive=unbounded_archive(size=40),
    observer=report,
    observe_every=2500,
)

if __name__ == "__main__":
    algorithm.run("ZDT2", seed=1, evaluations=10_000)
