"""An archive of every non-dominated point, from which a subset is chosen at the end."""

import numpy as np

from autonsga.common.dominance import non_dominated
from autonsga.components.bounded import solutions_of, store_design
from autonsga.engine.evolution import Solutions
from autonsga.engine.population import LARGEST_OBJECTIVE
from autonsga.engine.state import Run
from autonsga.native.kernel import Counts, Indices, Matrix, kernel
from autonsga.native.step import Step
from autonsga.parameters.declaration import Component

LOG_ROWS = 4096


class Log:
    """Every non-dominated point. Children are noted in a fixed buffer, and filtered when the backlog has doubled."""

    def __init__(self, run: Run) -> None:
        width = run.variable_count + run.constraint_count
        rows = max(16, min(LOG_ROWS, 2**20 // width))
        self.fitness, self.variables = np.empty((rows, run.objective_count)), np.empty((rows, width))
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
    def __init__(self, run: Run, size: int, selection: Component) -> None:
        self.run, self.log, self.size, self.selection = run, run.keep("archive", lambda: Log(run)), size, selection
        log = self.log
        self.step = run.kernel(
            note,
            rank=np.zeros(run.rows, np.uint32) if run.child_rank is None else run.child_rank,
            fitness=run.strict_fitness,
            log=log.fitness,
            kept=log.variables,
            noted=log.noted,
            flush=run.callback(log.flush),
        )

    def contents(self) -> Solutions:
        self.log.flush()
        fitness, variables = self.log.front()
        if len(fitness) <= self.size:
            return solutions_of(self.run, fitness, variables)
        chosen = self.selection.function(fitness, self.size, **self.selection.settings)
        return solutions_of(self.run, fitness[chosen], variables[chosen])


@kernel
def note(
    children: Matrix,
    child_constraints: Matrix,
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
            store_design(children[child], child_constraints[child], kept[noted[0]])
            noted[0] += 1
