"""Mating among neighbours: those of a member's weights under a decomposition, and otherwise those of its objectives."""

from functools import cache
from typing import Any

import numpy as np

from autonsga.common.system import notify
from autonsga.components._geometry.frames import fit_frame, list_nearest, put_in_frame
from autonsga.engine.population import LARGEST_OBJECTIVE, SCOPE
from autonsga.engine.state import DONORS, Run
from autonsga.native.kernel import Counts, IndexMatrix, Indices, Matrix, Vector, Words, helper, kernel
from autonsga.native.random import below, uniform
from autonsga.native.step import Step
from autonsga.parameters.declaration import Integer

NEIGHBORHOOD_SIZE = Integer(
    "neighborhoodSize",
    default=20,
    tune=(4, 50),
    log=True,
    valid=(2, 1000),
    help="A member and its nearest others. It is cut to the size of the population",
)
# A child's SCOPE: where its parents came from. Other selections leave it UNKNOWN.
UNKNOWN, NEIGHBORS, EVERYONE = range(3)


def fitting_size(run: Run, size: int) -> int:
    if size > run.population_size:
        run.keep("neighborhood cut", lambda: _say_cut(size, run.population_size))
    return min(size, run.population_size)


@cache
def _say_cut(size: int, population_size: int) -> None:
    notify(f"--neighborhoodSize {size} is cut to the size of the population, {population_size}.")


def fixed_neighborhoods(run: Run) -> list[IndexMatrix]:
    """Where a replacement that gives each place its neighbours leaves their table for the selection."""
    return run.keep("neighborhoods", list)


def neighborhoods_of(run: Run, points: Matrix, size: int) -> IndexMatrix:
    """A row for each point, which starts with the point itself."""
    table = np.empty((len(points), size), np.uint32)
    own: dict[str, Any] = {"squares": np.empty(len(points)), "guess": np.zeros(1, np.int64)}
    run.kernel(list_neighborhoods, points=np.ascontiguousarray(points.T), table=table, **own).run(0, 0)
    return table


@kernel
def list_neighborhoods(points: Matrix, table: IndexMatrix, squares: Vector, guess: Counts) -> None:
    for point in range(len(table)):
        list_nearest(points, point, squares, guess, table[point])


def in_turns(run: Run, with_donors: bool) -> Step:
    queue = np.arange(run.population_size, dtype=np.uint32)
    return run.kernel(take_turns, with_donors=with_donors, queue=queue, served=np.zeros(1, np.int64))


@helper
def draw_others(size: int, rng: Words) -> tuple[int, int, int]:
    """Three different numbers from 1 to `size - 1`. Where there are too few, 0 comes next."""
    if size <= DONORS:
        return 1 % size, 2 % size, 3 % size
    first, second, third = below(rng, size - 1), below(rng, size - 2), below(rng, size - 3)
    second += second >= first
    third += third >= min(first, second)
    third += third >= max(first, second)
    return first + 1, second + 1, third + 1


@helper
def after(member: int, steps: int, size: int) -> int:
    return member + steps - size if member + steps >= size else member + steps


@helper
def donors_from_everyone(member: int, size: int, rng: Words, donors: Indices) -> None:
    first, second, third = draw_others(size, rng)
    donors[0], donors[1], donors[2] = (
        after(member, first, size),
        after(member, second, size),
        after(member, third, size),
    )


@helper
def donors_from(members: Indices, own: int, rng: Words, donors: Indices) -> None:
    donors_from_everyone(own, len(members), rng, donors)
    for turn in range(DONORS):
        donors[turn] = members[donors[turn]]


@kernel
def take_turns(
    start: int, pool: Indices, donors: IndexMatrix, with_donors: int, queue: Indices, served: Counts, rng: Words
) -> None:
    """The queue is shuffled as it is served."""
    turn = served[0]
    for seat in range(len(pool)):
        drawn = np.uint64(turn + below(rng, len(queue) - turn))
        pool[seat], queue[drawn] = queue[drawn], queue[np.uint64(turn)]
        queue[np.uint64(turn)] = pool[seat]
        turn = after(turn, 1, len(queue))
        if with_donors:
            donors_from_everyone(int(np.int64(pool[seat])), len(queue), rng, donors[start + seat])
    served[0] = turn


def among_neighbors(run: Run, size: int, probability: float, choose: Step) -> Step:
    """`choose` selects the first parent of each pair."""
    fixed = fixed_neighborhoods(run)
    return run.kernel(
        mate_neighbors,
        choose=choose,
        probability=probability,
        is_fixed=bool(fixed),
        table=fixed[0] if fixed else np.empty((1, fitting_size(run, size)), np.uint32),
        frame=np.empty((2, run.objective_count)),
        unit=np.empty((run.objective_count, run.population_size)),
        squares=np.empty(run.population_size),
        guess=np.zeros(1, np.int64),
    )


@kernel
def mate_neighbors(
    start: int,
    pool: Indices,
    donors: IndexMatrix,
    lineage: Matrix,
    choose: Step,
    probability: float,
    is_fixed: int,
    table: IndexMatrix,
    population_size: int,
    fitness: Matrix,
    frame: Matrix,
    unit: Matrix,
    squares: Vector,
    guess: Counts,
    rng: Words,
) -> None:
    pairs = (len(pool) + 1) // 2
    choose.run(start, start + pairs)
    if not is_fixed:
        fit_frame(fitness, population_size, frame)
        put_in_frame(fitness, 0, population_size, frame, unit)
    for pair in range(pairs - 1, -1, -1):
        seat, member = 2 * pair, int(np.int64(pool[pair]))
        # An infeasible member has no place in objective space.
        is_near = uniform(rng) < probability and (is_fixed or fitness[0, member] < LARGEST_OBJECTIVE)
        neighbors = table[member if is_fixed else 0]
        if is_near and not is_fixed:
            list_nearest(unit, member, squares, guess, neighbors)
        size = len(neighbors) if is_near else population_size
        position = 0 if is_near else member
        for own in range(seat, min(seat + 2, len(pool))):
            lineage[start + own, SCOPE] = NEIGHBORS if is_near else EVERYONE
            if is_near:
                pool[own] = neighbors[position]
                donors_from(neighbors, position, rng, donors[start + own])
            else:
                pool[own] = position
                donors_from_everyone(position, size, rng, donors[start + own])
            position = after(position, 1 + below(rng, size - 1), size)
