"""Ways to cut a front down, which replacements and bounded archives share.

Each gets the front as `fronts[:, start:stop]`, sorted on each axis, and lists `stop - capacity` rows in `discarded`.
"""

from typing import Any

import numpy as np

from autonsga.engine.population import LARGEST_OBJECTIVE
from autonsga.engine.state import Run
from autonsga.native.kernel import IndexMatrix, Indices, Matrix, Vector, helper, kernel
from autonsga.native.ordering import POSITION_BITS, build_tree, least_with_position, rescore
from autonsga.native.step import Step

# An end of the front leaves last, but still before a row that has left already.
END, LEFT = 1e308, np.inf
NOBODY = 0xFFFFFFFF


def scratch(rows: int) -> dict[str, Any]:
    return {"scores": np.empty(rows), "tree": np.empty(2 * rows, np.uint32)}


def at_once(run: Run, rows: int, **store: Any) -> Step:
    return run.kernel(cut_at_once, **scratch(rows), **store)


def one_by_one(run: Run, rows: int, by_area: bool = False, **store: Any) -> Step:
    axes = len(store["fronts"])
    links = {"before": np.empty((axes, rows), np.uint32), "after": np.empty((axes, rows), np.uint32)}
    weights = np.empty(run.objective_count)
    return run.kernel(cut_one_by_one, by_area=by_area, weights=weights, **links, **scratch(rows), **store)


@helper
def discard_if_infeasible(members: Indices, fitness: Matrix, discarded: Indices) -> bool:
    """Such members are all equally infeasible, so they span no box to measure in, and any of them will do."""
    is_infeasible = fitness[0, members[0]] >= LARGEST_OBJECTIVE
    for turn in range(len(discarded) if is_infeasible else 0):
        discarded[turn] = members[turn]
    return is_infeasible


@helper
def discard_least(members: Indices, scores: Vector, discarded: Indices, tree: Indices) -> None:
    """List the members with the least scores, none of which may be negative."""
    if len(discarded) == 1:
        discarded[0] = members[least_with_position(scores) & POSITION_BITS]
        return
    build_tree(tree, scores)
    for turn in range(len(discarded)):
        discarded[turn] = members[tree[1]]
        rescore(tree, scores, tree[1], LEFT)


@kernel
def cut_at_once(
    start: int,
    stop: int,
    capacity: int,
    fronts: IndexMatrix,
    density: Vector,
    discarded: Indices,
    scores: Vector,
    tree: Indices,
) -> None:
    """Discard the most crowded rows."""
    members = fronts[0][start:stop]
    for position in range(len(members)):
        value = density[members[position]]
        scores[position] = value if value < END else END
    discard_least(members, scores[: len(members)], discarded[: stop - capacity], tree)


@helper
def neighbour_score(
    row: int, by_area: int, fitness: Matrix, weights: Vector, before: IndexMatrix, after: IndexMatrix
) -> float:
    """A row's crowding distance or, in two objectives, the area that it alone dominates."""
    score = 0.0
    for objective in range(len(fitness)):
        axis = min(objective, len(before) - 1)
        previous, following = before[axis, row], after[axis, row]
        if previous == NOBODY or following == NOBODY:
            if weights[objective] > 0.0:
                return END
        elif by_area:
            return (fitness[0, following] - fitness[0, row]) * abs(fitness[1, previous] - fitness[1, row])
        else:
            score += abs(fitness[objective, following] - fitness[objective, previous]) * weights[objective]
    return score


@kernel
def cut_one_by_one(
    start: int,
    stop: int,
    capacity: int,
    by_area: int,
    fronts: IndexMatrix,
    fitness: Matrix,
    discarded: Indices,
    weights: Vector,
    before: IndexMatrix,
    after: IndexMatrix,
    scores: Vector,
    tree: Indices,
    places: Indices,
) -> None:
    """Discard the row with the least score, update its neighbours, and repeat."""
    members, size = fronts[0][start:stop], stop - start
    scores = scores[:size]
    for objective in range(len(fitness)):
        line = fronts[min(objective, len(fronts) - 1)]
        width = abs(fitness[objective, line[stop - 1]] - fitness[objective, line[start]])
        weights[objective] = 1.0 / width if width > 1e-300 else 0.0
    for axis in range(len(fronts)):
        line = fronts[axis][start:stop]
        before[axis, line[0]] = after[axis, line[size - 1]] = NOBODY
        for position in range(size - 1):
            after[axis, line[position]], before[axis, line[position + 1]] = line[position + 1], line[position]
    for position in range(size):
        places[members[position]] = position
        scores[position] = neighbour_score(members[position], by_area, fitness, weights, before, after)
    if stop - capacity == 1:
        discard_least(members, scores, discarded[:1], tree)
        return
    build_tree(tree, scores)
    for turn in range(stop - capacity):
        row = discarded[turn] = members[tree[1]]
        rescore(tree, scores, tree[1], LEFT)
        for axis in range(len(fronts)):
            previous, following = before[axis, row], after[axis, row]
            if previous != NOBODY:
                after[axis, previous] = following
            if following != NOBODY:
                before[axis, following] = previous
        for link in range(2 * len(fronts)):
            neighbour = before[link >> 1, row] if link & 1 else after[link >> 1, row]
            if neighbour != NOBODY:
                score = neighbour_score(neighbour, by_area, fitness, weights, before, after)
                rescore(tree, scores, places[neighbour], score)
