"""The population's bookkeeping, which is the same whatever the components are.

Rows `:population_size` are the parents and the rest are the children. The true objectives, each constraint and the
violation are kept as they were evaluated. Components compare `fitness`, which the constraint handling derives from
them. It has one line for each objective, and holds the objectives of a row that counts as feasible. Any other row
has on every line one number above LARGEST_OBJECTIVE, so plain Pareto dominance on `fitness` is constraint domination.
"""

import numpy as np

from autonsga.native.kernel import Counts, IndexMatrix, Indices, Matrix, Vector, helper, kernel
from autonsga.native.maths import copy

LARGEST_OBJECTIVE = 1e150  # a larger one counts as infinite
FAILED = 1e301  # the fitness of an evaluation that gave NaN or infinity
VACANT = 1e302  # and of a row that nothing has filled yet
BETTER, WORSE = 1, 2

# The entries of a run's `counters`. GENERATIONS counts from the last start, and PROPOSALS from the first.
EVALUATIONS, FAILURES, GENERATIONS, PROPOSALS, HALTED, EXHAUSTED, NEXT_POPULATION, NEXT_OFFSPRING, RESTART = range(9)
# Those of its `status`.
PROGRESS, SECONDS, LEAST_VIOLATION = range(3)
# Those of a population's `changes`: how many `moves` there are, and whether the parents' fitness has changed.
MOVES, REVISED = range(2)
# The lines of `moves`. Each column puts a child, counted from 0, in a parent's place. A later one overrides.
PLACE, CHILD = range(2)
# The columns of `lineage`, which goes out with a child and comes back with its evaluation.
OPERATOR, SCOPE, SOURCE, ORIGIN, SAMPLE, MOVE = range(6)
LINEAGE_COLUMNS = 6
BRED, SCREENED, EXPLORED = range(3)  # the origins. Only a bred child has the parent that `pool` names


@helper
def is_finite(objectives: Vector) -> bool:
    finite = True
    for objective in range(len(objectives)):
        finite &= abs(objectives[objective]) < LARGEST_OBJECTIVE
    return finite


@kernel
def record_evaluations(
    child_objectives: Matrix,
    child_constraints: Matrix,
    child_violation: Vector,
    constraint_weights: Vector,
    counters: Counts,
    status: Vector,
) -> None:
    """Add up each child's violation, which is infinite if it failed. An infeasible child needs no objectives."""
    least, failures = status[LEAST_VIOLATION], 0
    for child in range(len(child_objectives)):
        plain = weighted = 0.0
        for constraint in range(len(constraint_weights)):
            value = child_constraints[child, constraint]
            excess = 0.0 if value <= 0.0 else value
            plain += excess
            weighted += excess * constraint_weights[constraint]
        if plain < np.inf and (plain > 0.0 or is_finite(child_objectives[child])):
            least = min(least, plain)
            child_violation[child] = min(max(weighted, 5e-324), 1e308) if plain > 0.0 else 0.0
        else:
            failures += 1
            child_violation[child] = np.inf
    status[LEAST_VIOLATION] = least
    counters[EVALUATIONS] += len(child_objectives)
    counters[FAILURES] += failures


@kernel
def fill_first_places(children: Matrix, variables: Matrix, moves: IndexMatrix) -> int:
    """The first children take the places in order. Places left vacant get valid genes, in case they are selected."""
    for child in range(len(children)):
        moves[PLACE, child] = moves[CHILD, child] = child
    for place in range(len(children), len(variables)):
        copy(children[place % len(children)], variables[place])
    return len(children)


@kernel
def move_survivors(
    offspring: Matrix,
    child_objectives: Matrix,
    child_constraints: Matrix,
    child_violation: Vector,
    moves: IndexMatrix,
    changes: Counts,
    variables: Matrix,
    true_objectives: Matrix,
    constraints: Matrix,
    violation: Vector,
    fitness: Matrix,
) -> None:
    parents = np.uint32(len(variables))
    for move in range(changes[MOVES]):
        place, child = moves[PLACE, move], moves[CHILD, move]
        copy(offspring[child], variables[place])
        for objective in range(len(fitness)):
            fitness[objective, place] = fitness[objective, parents + child]
            true_objectives[place, objective] = child_objectives[child, objective]
        for constraint in range(constraints.shape[1]):
            constraints[place, constraint] = child_constraints[child, constraint]
        violation[place] = child_violation[child]
    changes[REVISED] = 0


@helper
def moves_of_discarded(discarded: Indices, parents: int, moves: IndexMatrix, is_discarded: Indices) -> int:
    """Put the surviving children, in order, in the places of the discarded parents. There are as many of each."""
    for child in range(len(discarded)):
        is_discarded[child] = 0
    count = 0
    for turn in range(len(discarded)):
        row = discarded[turn]
        moves[PLACE, np.uint64(count)] = row
        count += row < parents
        is_discarded[np.uint64(len(discarded) if row < parents else row - parents)] = 1
    count = 0
    for child in range(len(discarded)):
        moves[CHILD, np.uint64(count)] = child
        count += is_discarded[child] == 0
    return count


@helper
def moves_of_places(places: Indices, moves: IndexMatrix) -> int:
    """`places` has for each place its own row, or the row of the child that fills it."""
    count = 0
    for place in range(len(places)):
        if places[place] != place:
            moves[PLACE, count], moves[CHILD, count] = place, places[place] - len(places)
            count += 1
    return count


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
