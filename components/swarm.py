"""SMPSO (Nebro et al., 2009) in the template: the population holds the personal bests, the children the particles."""

from math import sqrt

import numpy as np

from autonsga.components.mutation import mutation_step
from autonsga.engine.population import CHILD, PLACE, dominates
from autonsga.engine.state import Run
from autonsga.native.kernel import Counts, IndexMatrix, Matrix, Vector, Words, kernel
from autonsga.native.maths import clamp
from autonsga.native.random import below, uniform
from autonsga.native.step import Step
from autonsga.parameters.declaration import Component

INERTIA = 0.1
MUTATED_EVERY = 6


def no_selection(run: Run) -> Step:
    return run.idle


def flight(run: Run, **mutation: Component) -> Step:
    archive = run.archive
    return run.kernel(
        fly,
        velocity=run.for_members("velocity", np.zeros_like(run.variables)),
        mutate=mutation_step(run, **mutation),
        estimate=archive.estimate,
        leaders=archive.members.designs,
        fronts=archive.members.fronts,
        density=archive.members.density,
        size=archive.members.size,
    )


@kernel
def fly(
    children: Matrix,
    variables: Matrix,
    velocity: Matrix,
    mutate: Step,
    estimate: Step,
    leaders: Matrix,
    fronts: IndexMatrix,
    density: Vector,
    size: Counts,
    lower: Vector,
    upper: Vector,
    rng: Words,
) -> None:
    """Pull each particle towards its best and a leader, at a constricted speed."""
    estimate.run(0, size[0])
    for particle in range(len(children)):
        first, second = fronts[0, below(rng, size[0])], fronts[0, below(rng, size[0])]
        leader = leaders[first if density[first] >= density[second] else second]
        own_weight, leader_weight = 1.5 + uniform(rng), 1.5 + uniform(rng)
        weight = own_weight + leader_weight
        constriction = 1.0 if weight <= 4.0 else 2.0 / (2.0 - weight - sqrt(weight * weight - 4.0 * weight))
        own_pull, leader_pull = own_weight * uniform(rng), leader_weight * uniform(rng)
        position, best, speeds = children[particle], variables[particle], velocity[particle]
        for variable in range(len(position)):
            here, limit = position[variable], 0.5 * (upper[variable] - lower[variable])
            pull = own_pull * (best[variable] - here) + leader_pull * (leader[variable] - here)
            speed = clamp(constriction * (INERTIA * speeds[variable] + pull), -limit, limit)
            there = clamp(here + speed, lower[variable], upper[variable])
            position[variable], speeds[variable] = there, speed if there == here + speed else -speed
    for particle in range(0, len(children), MUTATED_EVERY):
        mutate.run(particle, particle + 1)


@kernel
def personal_best(stop: int, population_size: int, fitness: Matrix, moves: IndexMatrix) -> int:
    """Replace each particle's best unless it dominates the new position."""
    count = 0
    for particle in range(stop - population_size):
        moves[PLACE, count] = moves[CHILD, count] = particle
        count += not dominates(fitness, particle, population_size + particle)
    return count
