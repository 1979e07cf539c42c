"""An archive of limited size, for any way of truncating it."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from autonsga.components._geometry import truncation
from autonsga.components.density import crowding
from autonsga.engine.population import BETTER, LARGEST_OBJECTIVE, VACANT, WORSE, relate
from autonsga.engine.solutions import Solutions
from autonsga.engine.state import Run
from autonsga.native.kernel import Counts, IndexMatrix, Indices, Matrix, Vector, helper, kernel
from autonsga.native.maths import copy
from autonsga.native.ordering import count_up_to, insert, remove, shift_up
from autonsga.native.step import Step


class Members(NamedTuple):
    fitness: Matrix
    designs: Matrix  # the genes, then the constraints
    fronts: IndexMatrix  # the rows in use, in the order of each axis
    density: Vector
    size: Counts
    free: Indices


class BoundedArchive:
    """Holds up to `capacity` non-dominated points. Each newcomer beyond that makes one of them leave.

    `estimate.run(0, size)` sets the members' density: their crowding distance, unless `make_estimate` is given.
    """

    def __init__(
        self,
        run: Run,
        capacity: int,
        make_cut: Callable[..., Step],
        name: str = "archive",
        make_estimate: Callable[..., Step] | None = None,
    ) -> None:
        rows = capacity + 1
        run.check_size(run.rows + rows)
        self.run = run
        self.members = members = run.keep(name, lambda: _no_members(run, rows))
        store = {"fitness": members.fitness, "fronts": members.fronts, "density": members.density, "capacity": capacity}
        store |= {"discarded": np.zeros(1, np.uint32), "places": np.empty(rows, np.uint32)}
        self.estimate = make_estimate(run, rows, **store) if make_estimate else run.kernel(crowding.function, **store)
        self.step = run.kernel(
            offer,
            estimate=self.estimate if make_cut is truncation.at_once else run.idle,
            cut=make_cut(run, rows, **store),
            offered=run.strict_fitness,
            kept=members.designs,
            size=members.size,
            free=members.free,
            **store,
        )

    def contents(self) -> Solutions:
        members = self.members
        rows = members.fronts[0, : members.size[0]]
        rows = rows[members.fitness[0, rows] < LARGEST_OBJECTIVE]
        return solutions_of(self.run, members.fitness.T[rows], members.designs[rows])


def _no_members(run: Run, rows: int) -> Members:
    fitness = np.full((run.objective_count, rows), VACANT)
    fitness[1] = -VACANT  # a vacant row neither dominates nor is dominated
    designs = np.empty((rows, run.width + run.constraint_count))
    fronts = np.zeros((1 if run.objective_count == 2 else run.objective_count, rows), np.uint32)
    return Members(fitness, designs, fronts, np.zeros(rows), np.zeros(1, np.int64), np.arange(rows, dtype=np.uint32))


def solutions_of(run: Run, objectives: Matrix, designs: Matrix) -> Solutions:
    return Solutions(objectives, designs[:, : run.width], designs[:, run.width :])


@helper
def store_design(genes: Vector, constraints: Vector, design: Vector) -> None:
    copy(genes, design)
    for constraint in range(len(constraints)):
        design[len(genes) + constraint] = constraints[constraint]


@helper
def release(row: int, fitness: Matrix, size: Counts, free: Indices) -> None:
    fitness[0, row], fitness[1, row] = VACANT, -VACANT
    size[0] -= 1
    free[size[0]] = row


@helper
def vacate(row: int, fitness: Matrix, fronts: IndexMatrix, size: Counts, free: Indices) -> None:
    for axis in range(len(fronts)):
        remove(fronts[axis][: size[0]], row)
    release(row, fitness, size, free)


@helper
def take_the_place_of(losers: int, row: int, rest: Indices) -> None:
    """`rest` begins with the losers, and has room for one more at its end."""
    if losers == 0:
        shift_up(rest, 1)
    elif losers > 1:
        later = rest[losers : len(rest) - 1]
        for position in range(len(later)):
            rest[position + 1] = later[position]
    rest[0] = row


@kernel
def offer(
    children: Matrix,
    child_constraints: Matrix,
    offered: Matrix,
    population_size: int,
    capacity: int,
    fitness: Matrix,
    kept: Matrix,
    fronts: IndexMatrix,
    size: Counts,
    free: Indices,
    estimate: Step,
    cut: Step,
    discarded: Indices,
    places: Indices,
) -> None:
    """Offer each child in turn. `free[size:]` are the vacant rows."""
    for child in range(len(children)):
        source, row, place, losers = population_size + child, free[size[0]], 0, 0
        if len(fronts) == 1:
            members = fronts[0][: size[0]]
            place = count_up_to(fitness[0], members, offered[0, source])
            if place and fitness[1, members[place - 1]] <= offered[1, source]:
                continue
            place -= place > 0 and fitness[0, members[place - 1]] == offered[0, source]
            while place + losers < len(members) and fitness[1, members[place + losers]] >= offered[1, source]:
                places[losers] = members[place + losers]
                losers += 1
        for objective in range(len(fitness)):
            fitness[objective, row] = offered[objective, source]
        if len(fronts) > 1:
            relate(fitness, row, places)
            covering = dominated = 0
            for other in range(len(places)):
                covering += places[other] <= BETTER
                dominated += places[other] == WORSE
            if covering > 1:  # the child's own row is one
                fitness[0, row], fitness[1, row] = VACANT, -VACANT
                continue
            for other in range(len(places) if dominated else 0):
                if places[other] == WORSE:
                    places[losers] = other
                    losers += 1

        store_design(children[child], child_constraints[child], kept[row])
        size[0] += 1
        if len(fronts) == 1:
            take_the_place_of(losers, row, fronts[0][place : size[0]])
            for loser in range(losers):
                release(places[loser], fitness, size, free)
        else:
            for axis in range(len(fronts)):
                insert(fitness, axis, fronts[axis], size[0] - 1, free[size[0] - 1 : size[0]])
            for loser in range(losers):
                vacate(places[loser], fitness, fronts, size, free)
        if size[0] > capacity:
            estimate.run(0, size[0])
            cut.run(0, size[0])
            vacate(discarded[0], fitness, fronts, size, free)
