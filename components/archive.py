"""Archives see every evaluated child and keep the result of the run. They are never used for mating."""

from collections.abc import Callable
from typing import Any, Protocol

import numpy as np

from autonsga import limits
from autonsga.components import truncation
from autonsga.components.density import crowding
from autonsga.components.hypervolume import by_contribution
from autonsga.components.population import BETTER, LARGEST_OBJECTIVE, VACANT, WORSE, relate
from autonsga.components.subset import REFERENCE, subset
from autonsga.components.workspace import Workspace
from autonsga.declaration import Choice, Component, Integer, Role
from autonsga.dominance import non_dominated
from autonsga.native.kernel import Counts, IndexMatrix, Indices, Matrix, helper, kernel
from autonsga.native.maths import copy
from autonsga.native.ordering import count_up_to, merge, remove
from autonsga.native.step import Step

archive = Role("archive")
ARCHIVE = Choice("externalArchive", archive, default="crowdingDistanceArchive", help="What the archive keeps")
RESULT_SIZE = Integer(
    "populationSize",
    default=100,
    valid=(1, limits.POPULATION),
    help="The most points returned: the size of the population, or of the archive if there is one",
)
LOG_ROWS = 4096


class Archive(Protocol):
    step: Step

    def contents(self) -> tuple[Matrix, Matrix]:
        """The fitness and the variables of the members, one in each row."""


class NoArchive:
    """The population is the result."""

    def __init__(self, run: Workspace) -> None:
        self.step = run.kernel(ignore)
        self.population = run["objectives"], run["variables"]

    def contents(self) -> tuple[Matrix, Matrix]:
        return self.population


@kernel
def ignore() -> None:
    pass


class PythonArchive:
    """Adapts an object that has `add(objectives, variables)` and `contents()`. It is given the feasible children."""

    def __init__(self, run: Workspace, given: Any) -> None:
        fitness, offspring = run["fitness"].T[run.population_size :], run["offspring"]

        def add(start: int, stop: int) -> None:
            feasible = fitness[:stop, 0] < LARGEST_OBJECTIVE
            given.add(fitness[:stop][feasible], offspring[:stop][feasible])

        self.step = run.callback(add)
        self.given, self.widths = given, (run.objective_count, run.variable_count)

    def contents(self) -> tuple[Matrix, Matrix]:
        objectives, variables = (np.asarray(part, float) for part in self.given.contents())
        return objectives.reshape(-1, self.widths[0]), variables.reshape(-1, self.widths[1])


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
            estimate=self.estimate if make_cut is truncation.at_once else run.kernel(ignore),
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


@archive("crowdingDistanceArchive", space="paper", size=RESULT_SIZE)
def crowding_archive(run: Workspace, size: int) -> BoundedArchive:
    """When full, drop the most crowded point."""
    return BoundedArchive(run, size, truncation.at_once)


@archive("hypervolumeArchive", size=RESULT_SIZE)
def hypervolume_archive(run: Workspace, size: int) -> BoundedArchive:
    """When full, drop the point that contributes the least hypervolume (Knowles et al., 2003)."""
    return BoundedArchive(run, size, lambda run, rows, **store: by_contribution(run, rows, REFERENCE, **store))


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


class Log:
    """Every non-dominated point. Children are noted in a fixed buffer, and filtered when the backlog has doubled."""

    def __init__(self, run: Workspace) -> None:
        rows = max(16, min(LOG_ROWS, 2**20 // run.variable_count))
        self.fitness, self.variables = np.empty((rows, run.objective_count)), np.empty((rows, run.variable_count))
        self.noted = np.zeros(1, np.int64)
        self.parts: list[tuple[Matrix, Matrix]] = []

    def flush(self, start: int = 0, stop: int = 0) -> None:
        noted, self.noted[0] = int(self.noted[0]), 0
        self.parts.append((self.fitness[:noted].copy(), self.variables[:noted].copy()))
        if sum(len(part[0]) for part in self.parts[1:]) >= max(len(self.parts[0][0]), 4 * len(self.fitness)):
            self.front()

    def front(self) -> tuple[Matrix, Matrix]:
        keep = non_dominated(np.concatenate([part[0] for part in self.parts]))
        masks = np.split(keep, np.cumsum([len(part[0]) for part in self.parts[:-1]]))
        fitness, variables = (
            np.concatenate([part[column].compress(mask, axis=0) for part, mask in zip(self.parts, masks, strict=True)])
            for column in range(2)
        )
        self.parts = [(fitness, variables)]
        return fitness, variables


class UnboundedArchive:
    def __init__(self, run: Workspace, size: int, selection: Component) -> None:
        self.log, self.size, self.selection = Log(run), size, selection
        log = self.log
        self.step = run.kernel(
            note, log=log.fitness, kept=log.variables, noted=log.noted, flush=run.callback(log.flush)
        )

    def contents(self) -> tuple[Matrix, Matrix]:
        self.log.flush()
        fitness, variables = self.log.front()
        if len(fitness) <= self.size:
            return fitness, variables
        chosen = self.selection.function(fitness, self.size, **self.selection.settings)
        return fitness[chosen], variables[chosen]


@archive(
    "unboundedArchive",
    size=RESULT_SIZE,
    selection=Choice("subsetSelection", subset, default="hypervolume", help="Which of the points are returned"),
)
def unbounded_archive(run: Workspace, size: int, selection: Component) -> UnboundedArchive:
    """Keep every non-dominated point, and choose among them at the end."""
    return UnboundedArchive(run, size, selection)


@kernel
def note(
    children: Matrix,
    population_size: int,
    fitness: Matrix,
    rank: Indices,
    log: Matrix,
    kept: Matrix,
    noted: Counts,
    flush: Step,
) -> None:
    """Note the feasible children that nothing in the population dominates."""
    for child in range(len(children)):
        source = population_size + child
        if rank[source] == 0 and fitness[0, source] < LARGEST_OBJECTIVE:
            if noted[0] == len(log):
                flush.run(0, 0)
                noted[0] = 0
            for objective in range(len(fitness)):
                log[noted[0], objective] = fitness[objective, source]
            copy(children[child], kept[noted[0]])
            noted[0] += 1
