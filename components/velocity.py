"""A particle's velocity: how it starts, how much of it lasts, and how the particle's best and a leader pull at it."""

from math import sqrt
from typing import Any

import numpy as np

from autonsga.engine.population import PROGRESS
from autonsga.engine.state import Run
from autonsga.native.kernel import Counts, Matrix, Vector, Words, helper, kernel
from autonsga.native.maths import clamp
from autonsga.native.normal import fill_normal
from autonsga.native.random import uniform
from autonsga.native.step import Step
from autonsga.parameters.declaration import Choice, Real, Role

velocity_initialisation = Role("velocity initialisation", writes=("velocities",))
inertia = Role("inertia", writes=("inertia_weight",))
velocity_update = Role("velocity update", writes=("velocities",))
VELOCITY_INITIALISATION = Choice(
    "velocityInitialization",
    velocity_initialisation,
    default="defaultVelocityInitialization",
    help="A particle's first velocity",
)
INERTIA = Choice(
    "inertiaWeightComputingStrategy", inertia, default="constantValue", help="The share of its velocity that lasts"
)
VELOCITY_UPDATE = Choice(
    "velocityUpdate", velocity_update, default="constrainedVelocityUpdate", help="How a particle is pulled"
)
INERTIA_RANGE = {
    "least": Real("weightMin", default=0.1, tune=(0.1, 0.5), valid=(0, 1), help="The least inertia"),
    "most": Real("weightMax", default=0.5, tune=(0.5, 1), valid=(0, 1), help="The most inertia"),
}
WEIGHTS = {
    "own_least": Real("c1Min", default=1.5, tune=(1, 2), valid=(0, 100), help="The least weight of a particle's best"),
    "own_most": Real("c1Max", default=2.5, tune=(2, 3), valid=(0, 100), help="The most weight of a particle's best"),
    "leader_least": Real("c2Min", default=1.5, tune=(1, 2), valid=(0, 100), help="The least weight of a leader"),
    "leader_most": Real("c2Max", default=2.5, tune=(2, 3), valid=(0, 100), help="The most weight of a leader"),
}
# The entries of `guides`: the rows in `parents` and in `leaders` towards which a particle is pulled.
BEST, LEADER = range(2)


@velocity_initialisation("defaultVelocityInitialization", space="full")
@kernel
def at_rest(velocities: Matrix) -> None:
    """Start at rest."""
    for particle in range(len(velocities)):
        for variable in range(velocities.shape[1]):
            velocities[particle, variable] = 0.0


@helper
def aim_anywhere(share: float, velocities: Matrix, positions: Matrix, lower: Vector, upper: Vector, rng: Words) -> None:
    for particle in range(len(velocities)):
        for variable in range(len(lower)):
            target = lower[variable] + uniform(rng) * (upper[variable] - lower[variable])
            velocities[particle, variable] = share * (target - positions[particle, variable])


@velocity_initialisation("SPSO2007VelocityInitialization", space="full")
@kernel
def halfway_to_a_point(velocities: Matrix, positions: Matrix, lower: Vector, upper: Vector, rng: Words) -> None:
    """Start with half of the way to a random point, as the Standard PSO of 2007 does."""
    aim_anywhere(0.5, velocities, positions, lower, upper, rng)


@velocity_initialisation("SPSO2011VelocityInitialization", space="full")
@kernel
def all_the_way_to_a_point(velocities: Matrix, positions: Matrix, lower: Vector, upper: Vector, rng: Words) -> None:
    """Start with the whole way to a random point, as the Standard PSO of 2011 does."""
    aim_anywhere(1.0, velocities, positions, lower, upper, rng)


@inertia(
    "constantValue", space="full", weight=Real("weight", default=0.1, tune=(0.1, 1), valid=(0, 1), help="The inertia")
)
@kernel
def constant_inertia(weight: float, inertia_weight: Vector) -> None:
    """The same throughout the run."""
    inertia_weight[0] = weight


@inertia("randomSelectedValue", space="full", **INERTIA_RANGE)
@kernel
def random_inertia(least: float, most: float, inertia_weight: Vector, rng: Words) -> None:
    """Drawn anew for each flight."""
    inertia_weight[0] = least + (most - least) * uniform(rng)


@inertia("linearIncreasingValue", space="full", **INERTIA_RANGE)
@kernel
def rising_inertia(least: float, most: float, inertia_weight: Vector, status: Vector) -> None:
    """From the least to the most, as the run goes on."""
    inertia_weight[0] = least + (most - least) * status[PROGRESS]


@inertia("linearDecreasingValue", space="full", **INERTIA_RANGE)
@kernel
def falling_inertia(least: float, most: float, inertia_weight: Vector, status: Vector) -> None:
    """From the most to the least, as the run goes on."""
    inertia_weight[0] = most - (most - least) * status[PROGRESS]


@velocity_update("defaultVelocityUpdate", space="full", **WEIGHTS)
def plain_update(run: Run, **parts: Any) -> Step:
    """Add both pulls to what inertia leaves (Kennedy and Eberhart, 1995)."""
    return run.kernel(accelerate, is_constricted=False, limits=np.full(run.variable_count, np.inf), **parts)


@velocity_update("constrainedVelocityUpdate", space="full", **WEIGHTS)
def constricted_update(run: Run, **parts: Any) -> Step:
    """Also constrict the velocity when the weights are large, and limit it to half a range (Nebro et al., 2009)."""
    return run.kernel(accelerate, is_constricted=True, limits=0.5 * (run.upper - run.lower), **parts)


@velocity_update("SPSO2011VelocityUpdate", space="full", **WEIGHTS)
def spherical_update(run: Run, **parts: Any) -> Step:
    """Aim at a random point around the centre of the particle and its guides, as the Standard PSO of 2011 does."""
    count = run.variable_count
    scratch = {"before": np.empty(count), "direction": np.empty(count + count % 2)}
    return run.kernel(aim_in_sphere, plain=plain_update.function(run, **parts), **scratch, **parts)


@kernel
def accelerate(
    start: int,
    own_least: float,
    own_most: float,
    leader_least: float,
    leader_most: float,
    is_constricted: int,
    limits: Vector,
    inertia_weight: Vector,
    guides: Counts,
    positions: Matrix,
    velocities: Matrix,
    parents: Matrix,
    leaders: Matrix,
    rng: Words,
) -> None:
    """Update the velocity of particle `start`."""
    own_weight = own_least + (own_most - own_least) * uniform(rng)
    leader_weight = leader_least + (leader_most - leader_least) * uniform(rng)
    weight, constriction = own_weight + leader_weight, 1.0
    if is_constricted and weight > 4.0:
        # Negative, as in SMPSO: it turns the particle round.
        constriction = 2.0 / (2.0 - weight - sqrt(weight * weight - 4.0 * weight))
    own_pull, leader_pull, lasting = own_weight * uniform(rng), leader_weight * uniform(rng), inertia_weight[0]
    position, velocity = positions[start], velocities[start]
    best, leader = parents[guides[BEST]], leaders[guides[LEADER]]
    for variable in range(len(position)):
        here, limit = position[variable], limits[variable]
        pull = own_pull * (best[variable] - here) + leader_pull * (leader[variable] - here)
        velocity[variable] = clamp(constriction * (lasting * velocity[variable] + pull), -limit, limit)


@kernel
def aim_in_sphere(
    start: int,
    plain: Step,
    before: Vector,
    direction: Vector,
    inertia_weight: Vector,
    velocities: Matrix,
    lower: Vector,
    upper: Vector,
    rng: Words,
) -> None:
    """The centre lies at a third of the plain update's pull, and the sphere reaches back to the particle.

    It is round in shares of each variable's range, so that units do not matter.
    """
    velocity, radius, length = velocities[start], 0.0, 1e-300
    for variable in range(len(velocity)):
        before[variable], velocity[variable] = velocity[variable], 0.0
    plain.run(start, start + 1)
    fill_normal(rng, direction)
    for variable in range(len(velocity)):
        velocity[variable] /= 3.0
        radius += (velocity[variable] / max(upper[variable] - lower[variable], 1e-300)) ** 2
        length += direction[variable] ** 2
    reach = uniform(rng) * sqrt(radius / length)
    for variable in range(len(velocity)):
        scatter = reach * direction[variable] * (upper[variable] - lower[variable])
        velocity[variable] += inertia_weight[0] * before[variable] + scatter
