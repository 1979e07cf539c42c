"""A particle swarm in the template. The population holds each particle's best, and a child is one flight of a particle.

A particle moves on as soon as it is proposed, so it never waits for an evaluation.
"""

from typing import Any

import numpy as np

from autonsga.components.archive import crowding_archive, hypervolume_archive, spread_archive
from autonsga.components.mutation import MUTATION, mutation, mutation_step, non_uniform
from autonsga.components.repair import bounds_repair
from autonsga.components.selection import SIZE
from autonsga.components.velocity import BEST, LEADER
from autonsga.engine.population import GENERATIONS, PROPOSALS, SOURCE, dominates, moves_of_places
from autonsga.engine.state import Run
from autonsga.native.kernel import Counts, IndexMatrix, Indices, Matrix, Vector, Words, helper, kernel
from autonsga.native.maths import clamp, copy
from autonsga.native.random import below
from autonsga.native.step import Step
from autonsga.parameters.declaration import Choice, Component, Integer, Real, Role

leader_archive = Role("leader archive", reads=("children",))
leader_selection = Role("leader selection")
position_update = Role("position update", writes=("positions", "velocities"))
perturbation = Role("perturbation", writes=("children",))
best_update = Role("personal best update", writes=("places",))
LEADER_ARCHIVE = Choice("leaderArchive", leader_archive, default="crowdingDistanceArchive", help="Who may lead")
LEADER_SELECTION = Choice("globalBestSelection", leader_selection, default="tournament", help="Who leads a flight")
POSITION_UPDATE = Choice(
    "positionUpdate", position_update, default="defaultPositionUpdate", help="How a particle moves"
)
PERTURBATION = Choice(
    "perturbation",
    perturbation,
    default="frequencySelectionMutationBasedPerturbation",
    help="Which particles are mutated",
)
BEST_UPDATE = Choice(
    "localBestUpdate", best_update, default="defaultLocalBestUpdate", help="When a particle's best is replaced"
)

for _bounded in (crowding_archive, hypervolume_archive, spread_archive):
    leader_archive(_bounded.name, space="full", **_bounded.parameters)(_bounded.function)


@leader_selection("tournament", space="full", rivals=SIZE)
@kernel
def leader_tournament(rivals: int, fronts: IndexMatrix, density: Vector, size: Counts, rng: Words) -> int:
    """Follow the least crowded of some leaders, by the archive's own measure."""
    winner = fronts[0, below(rng, size[0])]
    for _ in range(rivals - 1):
        rival = fronts[0, below(rng, size[0])]
        winner = winner if density[winner] >= density[rival] else rival
    return winner


@leader_selection("random", space="full")
@kernel
def random_leader(fronts: IndexMatrix, size: Counts, rng: Words) -> int:
    """Follow any leader."""
    return fronts[0, below(rng, size[0])]


def _rebound(bound: str) -> Real:
    flag, meaning = f"velocityChangeWhen{bound.title()}LimitIsReached", f"The factor on a velocity at the {bound} bound"
    return Real(flag, default=-1.0, tune=(-1, 1), valid=(-1, 1), help=meaning)


@position_update("defaultPositionUpdate", space="full", at_lower=_rebound("lower"), at_upper=_rebound("upper"))
@kernel
def move_within_bounds(
    start: int, at_lower: float, at_upper: float, positions: Matrix, velocities: Matrix, lower: Vector, upper: Vector
) -> None:
    """Add the velocity. A particle stops at a bound, where its velocity is multiplied by a factor."""
    position, velocity = positions[start], velocities[start]
    for variable in range(len(position)):
        speed, aim = velocity[variable], position[variable] + velocity[variable]
        factor = at_lower if aim < lower[variable] else (at_upper if aim > upper[variable] else 1.0)
        position[variable], velocity[variable] = clamp(aim, lower[variable], upper[variable]), factor * speed


@perturbation(
    "frequencySelectionMutationBasedPerturbation",
    space="full",
    period=Integer(
        "frequencyOfApplicationOfMutationOperator",
        default=6,
        tune=(1, 10),
        valid=(1, 10**9),
        help="One particle in this many is mutated",
    ),
    **MUTATION,
)
def mutate_some(run: Run, period: int, **parts: Component) -> Step:
    """Mutate one particle in every so many, as SMPSO does."""
    return run.kernel(mutate_in_turn, period=period, phase=0, mutate=mutation_step(run, **parts))


@perturbation(
    "mutationByThirds",
    space="full",
    width=Real("turbulenceWidth", default=0.5, tune=(0, 1), help="Of a uniform step, as a share of the range"),
    **non_uniform.parameters,
    rate=MUTATION["mutation_rate"],
)
def mutate_by_thirds(run: Run, width: float, decay: float, rate: Component) -> Step:
    """Give a third of the particles steps that shrink, and another third uniform ones, as OMOPSO does."""
    operators = non_uniform(decay=decay), Component(mutation, turbulence, {"width": width})
    mutations = (mutation_step(run, one, rate, bounds_repair()) for one in operators)
    return run.sequence(
        [run.kernel(mutate_in_turn, period=3, phase=phase, mutate=mutate) for phase, mutate in enumerate(mutations)]
    )


@kernel
def turbulence(values: Vector, lower: Vector, upper: Vector, draws: Vector, width: float) -> None:
    for site in range(len(values)):
        values[site] += (draws[site] - 0.5) * width * (upper[site] - lower[site])


@kernel
def mutate_in_turn(start: int, stop: int, period: int, phase: int, mutate: Step, mates: Indices) -> None:
    for row in range(start, stop):
        if mates[row] % np.uint32(period) == phase:
            mutate.run(row, row + 1)


@best_update("defaultLocalBestUpdate", space="full")
def unless_dominated(run: Run) -> Step:
    """Replace a particle's best by its new position, unless the best dominates that."""
    return run.kernel(keep_personal_bests, places=np.empty(run.population_size, np.uint32))


@kernel
def keep_personal_bests(stop: int, mates: Indices, places: Indices, fitness: Matrix, moves: IndexMatrix) -> int:
    size = np.uint32(len(places))
    for particle in range(size):
        places[particle] = particle
    for row in range(size, stop):
        particle = mates[row - size] % size
        places[particle] = places[particle] if dominates(fitness, places[particle], row) else row
    return moves_of_places(places, moves)


@helper
def particle_of(row: int, population_size: int, offspring_size: int, counters: Counts) -> int:
    if offspring_size == population_size and row < population_size:
        return row
    return (counters[PROPOSALS] * offspring_size + row) % population_size


@kernel
def in_turn(start: int, pool: Indices, population_size: int, offspring_size: int, counters: Counts) -> None:
    """Each particle's own best guides it. A second population may put its best for that particle instead."""
    for seat in range(len(pool)):
        pool[seat] = particle_of(start + seat, population_size, offspring_size, counters)


def flight(run: Run, leaders: Component | None, **parts: Component) -> Step:
    """The step that moves particles. Without `leaders`, the run's own archive leads."""
    archive = run.archive
    if leaders is not None:
        archive = run.build(leaders, name="leaders")
        run.learning.append(archive.step)
    members = archive.members
    swarm: dict[str, Any] = {
        "positions": run.for_members("positions", np.zeros_like(run.variables)),
        "velocities": run.for_members("velocities", np.zeros_like(run.variables)),
        "flights": run.for_members("flights", np.zeros(run.population_size)),
        "leaders": members.designs,
        "guides": np.zeros(2, np.int64),
        "inertia_weight": np.zeros(1),
    }
    run.learning.append(run.kernel(land, launch=run.build(parts["velocity_initialisation"], **swarm), **swarm))
    return run.kernel(
        fly,
        estimate=archive.estimate,
        size=members.size,
        choose_leader=run.build(
            parts["leader_selection"], fronts=members.fronts, density=members.density, size=members.size
        ),
        weigh_inertia=run.build(parts["inertia"], **swarm),
        update_velocity=run.build(parts["velocity_update"], **swarm),
        update_position=run.build(parts["position_update"], **swarm),
        perturb=run.build(parts["perturbation"]),
        **swarm,
    )


@kernel
def fly(
    start: int,
    stop: int,
    estimate: Step,
    choose_leader: Step,
    weigh_inertia: Step,
    update_velocity: Step,
    update_position: Step,
    perturb: Step,
    size: Counts,
    guides: Counts,
    positions: Matrix,
    flights: Vector,
    offspring: Matrix,
    mates: Indices,
    lineage: Matrix,
    offspring_size: int,
    counters: Counts,
) -> None:
    estimate.run(0, size[0])
    for row in range(start, stop):
        particle = particle_of(row, len(positions), offspring_size, counters)
        guides[BEST], guides[LEADER] = mates[row], choose_leader.run(0, 0)
        weigh_inertia.run(0, 0)
        update_velocity.run(particle, particle + 1)
        update_position.run(particle, particle + 1)
        copy(positions[particle], offspring[row])
        flights[particle] += 1.0
        mates[row], lineage[row, SOURCE] = particle, flights[particle]
    perturb.run(start, stop)


@kernel
def land(
    children: Matrix, pool: Indices, lineage: Matrix, positions: Matrix, flights: Vector, launch: Step, counters: Counts
) -> None:
    """A particle is where it was evaluated, after mutation, rounding and repair, unless it has flown on since."""
    if counters[GENERATIONS] == 0:
        for particle in range(len(positions)):
            copy(children[particle % len(children)], positions[particle])
        launch.run(0, 0)
        return
    for child in range(len(children)):
        particle = pool[child] % np.uint32(len(positions))
        if lineage[child, SOURCE] == flights[particle]:
            copy(children[child], positions[particle])
