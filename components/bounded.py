"""An archive of limited size, for any way of truncating it."""

from collections.abc import Callable

import numpy as np

from autonsga.components import truncation
from autonsga.components.density import crowding
from autonsga.components.population import BETTER, VACANT, WORSE, relate
from autonsga.components.workspace import Workspace
from autonsga.native.kernel import Counts, IndexMatrix, Indices, Matrix, helper, kernel
from autonsga.native.maths import copy
from autonsga.native.ordering import count_up_to, merge, remove
from autonsga.native.step import Step


class BoundedArchive:
    """Holds up to `capacity` non-dominated points. Each newcomer beyond that makes one of them leave."""

    def __init__(self, run: Workspace, capacity: int, make_cut: Callable[..., Step]) -> None:
        rows = capacity + 1
        run.check_size(run.rows + rows)
        self.fitness = np.full((run.objective_count, rows), VACANT)
        self.fitness[1] = -VACANT  # a vacant row neither dominates nor is dominated
        self.variables = np.empty((rows, run.variable_count))
        self.fronts = np.zeros((len(run["orders"]), rows), np.uint32)
        self.density, self.size = np.zeros(rows), np.zeros(1, np.int64)
        store = {"fitness": self.fitness, "fronts": self.fronts, "density": self.density, "capacity": capacity}
        store |= {"discarded": np.zeros(1, np.uint32), "places": np.empty(rows, np.uint32)}
        self.estimate = run.kernel(crowding.function, **store)
        self.step = run.kernel(
            offer,
            estimate=self.estimate if make_cut is truncation.at_once else run.idle(),
            cut=make_cut(run, rows, **store),
            offered=run["fitness"],
            kept=self.variables,
            size=self.size,
            free=np.arange(rows, dtype=np.uint32),
            **store,
        )

    def contents(self) -> tuple[Matrix, Matrix]:
        members = self.fronts[0, : self.size[0]]
        return self.fitness.T[members], self.variables[members]


@helper
def vacate(row: int, fitness: Matrix, fronts: IndexMatrix, size: Counts, free: Indices) -> None:
    for axis in range(len(fronts)):
        remove(fronts[axis][: size[0]], row)
    fitness[0, row], fitness[1, row] = VACANT, -VACANT
    size[0] -= 1
    free[size[0]] = row


@kernel
def offer(
    children: Matrix,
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
        source, row, losers = population_size + child, free[size[0]], 0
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

        for axis in range(len(fronts)):
            merge(fitness, axis, fronts[axis], size[0], free[size[0] : size[0] + 1])
        size[0] += 1
        copy(children[child], kept[row])
        for loser in range(losers):
            vacate(places[loser], fitness, fronts, size, free)
        if size[0] > capacity:
            estimate.run(0, size[0])
            cut.run(0, size[0])
            vacate(discarded[0], fitness, fronts, size, free)
