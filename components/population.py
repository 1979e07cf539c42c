"""The population's bookkeeping, which is the same whatever the components are.

Rows `:population_size` are the parents and the rest are the children. `fitness` has one line for each objective.
It holds the objectives of a feasible row, and on every line one huge number that grows with the violation for an
infeasible row. So plain Pareto dominance on `fitness` is constraint domination, in every component.
"""

import numpy as np

from autonsga.native.kernel import Counts, IndexMatrix, Indices, Matrix, Vector, helper, kernel
from autonsga.native.maths import clamp, copy
from autonsga.native.ordering import remove, sort_into

LARGEST_OBJECTIVE = 1e150  # a larger one counts as infinite
VIOLATION_SCALE = 1e200
FAILED = 1e301  # an evaluation that gave NaN or infinity
VACANT = 1e302  # a row that nothing has filled yet
GONE = 0xFFFFFFFF
BETTER, WORSE = 1, 2

# The entries of a run's `tally` and `gauges`.
EVALUATIONS, FAILURES, HALTED = range(3)
PROGRESS, SECONDS, LEAST_VIOLATION = range(3)


@kernel
def enlist(
    child_objectives: Matrix,
    child_violation: Vector,
    population_size: int,
    fitness: Matrix,
    rank: Indices,
    orders: IndexMatrix,
    spare: IndexMatrix,
    tally: Counts,
    gauges: Vector,
) -> None:
    """Give the evaluated children their fitness, and their places in the order of each objective."""
    count, least, failures = len(child_objectives), gauges[LEAST_VIOLATION], 0
    for child in range(count):
        row, violation = np.uint64(population_size + child), child_violation[child]
        finite = violation < np.inf
        for objective in range(len(fitness)):
            value = child_objectives[child, objective]
            finite &= abs(value) < LARGEST_OBJECTIVE
            fitness[objective, row] = value
        if violation > 0.0 or not finite:
            for objective in range(len(fitness)):
                fitness[objective, row] = VIOLATION_SCALE * clamp(violation, 1e-40, 1e100) if finite else FAILED
        least = violation if finite and violation < least else least
        failures += not finite
        rank[row] = 0
    gauges[LEAST_VIOLATION] = least
    tally[EVALUATIONS] += count
    tally[FAILURES] += failures
    for axis in range(len(orders)):
        sort_into(fitness, axis, population_size, count, orders[axis], population_size, spare)


@kernel
def admit(
    children: Matrix,
    discarded: Indices,
    variables: Matrix,
    fitness: Matrix,
    rank: Indices,
    density: Vector,
    orders: IndexMatrix,
    destination: Indices,
) -> None:
    """Move the surviving children, in order, into the rows of the discarded parents."""
    parents, count = len(variables), len(children)
    for turn in range(count):
        destination[discarded[turn]] = GONE
    survivors = turn = 0
    for child in range(count):
        source = parents + child
        if destination[source] != GONE:
            while discarded[turn] >= parents:
                turn += 1
            row = discarded[turn]
            turn += 1
            survivors += 1
            destination[source] = row
            copy(children[child], variables[row])
            for objective in range(len(fitness)):
                fitness[objective, row] = fitness[objective, source]
            rank[row], density[row] = rank[source], density[source]
    for axis in range(len(orders)):
        order = orders[axis][: parents + count]
        if count == 1 and survivors == 0:
            remove(order, parents)
        else:
            relabel(order, destination)
    for turn in range(count):
        destination[discarded[turn]] = discarded[turn]
        destination[parents + turn] = parents + turn


@helper
def relabel(order: Indices, destination: Indices) -> None:
    kept = 0
    for position in range(len(order)):
        row = destination[order[position]]
        order[np.uint64(kept)] = row
        kept += row != GONE


@helper
def dominates(fitness: Matrix, first: int, second: int) -> bool:
    better = worse = False
    for objective in range(len(fitness)):
        better |= fitness[objective, first] < fitness[objective, second]
        worse |= fitness[objective, first] > fitness[objective, second]
    return better and not worse


@helper
def relate(fitness: Matrix, row: int, relation: Indices) -> None:
    """Compare each of the first rows with `row`: BETTER if it dominates, WORSE if it is dominated, 0 if equal."""
    for other in range(len(relation)):
        relation[other] = 0
    for objective in range(len(fitness)):
        line = fitness[objective]
        value = line[row]
        for other in range(len(relation)):
            relation[other] |= BETTER * (line[other] < value) | WORSE * (line[other] > value)
