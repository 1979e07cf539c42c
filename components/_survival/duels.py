"""GDE3's rule (Kukkonen and Lampinen, 2005): a child meets its own parent before either meets the rest."""

import numpy as np

from autonsga.engine.population import GENERATIONS, REVISED, VACANT, dominates
from autonsga.engine.state import Run
from autonsga.native.kernel import Counts, Indices, Matrix, helper, kernel
from autonsga.native.step import Step

BEATEN = 10 * VACANT


def after_duels(run: Run, replace: Step) -> Step:
    losers, saved = np.empty(run.brood, np.uint32), np.empty((run.brood, run.objective_count))
    return run.kernel(replace_without_losers, replace=replace, losers=losers, saved=saved)


@helper
def is_no_worse(fitness: Matrix, first: int, second: int) -> bool:
    no_worse = True
    for objective in range(len(fitness)):
        no_worse &= fitness[objective, first] <= fitness[objective, second]
    return no_worse


@kernel
def replace_without_losers(
    stop: int,
    replace: Step,
    fitness: Matrix,
    mates: Indices,
    population_size: int,
    changes: Counts,
    counters: Counts,
    losers: Indices,
    saved: Matrix,
) -> int:
    """The losers get the worst fitness of all while `replace` runs. There are no more of them than it discards."""
    count, was_revised = 0, changes[REVISED]
    for child in range(population_size, stop if counters[GENERATIONS] else 0):
        parent = int(np.int64(mates[child - population_size])) % population_size
        child_wins = is_no_worse(fitness, child, parent)
        losers[count] = parent if child_wins else child
        count += child_wins | dominates(fitness, parent, child)
        changes[REVISED] |= child_wins
    for turn in range(count):
        for objective in range(len(fitness)):
            saved[turn, objective], fitness[objective, losers[turn]] = fitness[objective, losers[turn]], BEATEN
    moves = replace.run(0, stop)
    for turn in range(count - 1, -1, -1):  # backwards, since a parent may have lost twice
        for objective in range(len(fitness)):
            fitness[objective, losers[turn]] = saved[turn, objective]
    changes[REVISED] = was_revised
    return moves
