"""MOEA/D (Zhang and Li, 2007): each place in the population minimises its own aggregate of the objectives."""

from collections.abc import Callable
from functools import lru_cache
from math import sqrt
from typing import NamedTuple

import numpy as np

from autonsga.common.simplex import spread
from autonsga.components._geometry.frames import LOW, SCALE, framed, nearest_direction, scale_for, span, unit_columns
from autonsga.components._geometry.neighborhood import (
    EVERYONE,
    UNKNOWN,
    fitting_size,
    fixed_neighborhoods,
    neighborhoods_of,
)
from autonsga.engine.population import BRED, CHILD, GENERATIONS, LARGEST_OBJECTIVE, ORIGIN, PLACE, REVISED, SCOPE
from autonsga.engine.state import Run
from autonsga.native.kernel import Counts, IndexMatrix, Indices, Matrix, Vector, Words, helper, kernel
from autonsga.native.maths import larger
from autonsga.native.random import below
from autonsga.native.step import Step
from autonsga.parameters.declaration import Component, Real, Role

GREATEST, SUM, PENALISED = range(3)


class Aggregation(NamedTuple):
    kind: int
    weights: Matrix  # a row for each place
    directions: Matrix  # from the ideal point to where each place's best solution is expected
    penalty: float = 0.0


aggregation, normalisation = Role("aggregation"), Role("normalisation")
LEAST_WEIGHT = Real(
    "leastWeight",
    default=1e-4,
    valid=(1e-12, 1),
    help="Smaller weights count as this, so that a place tells a solution from one that it dominates",
)


@aggregation("tschebyscheff", space="full", least=LEAST_WEIGHT)
def tchebycheff(points: Matrix, least: float) -> Aggregation:
    """The greatest weighted distance from the ideal point, on any one objective."""
    weights = np.maximum(points, least)
    return Aggregation(GREATEST, weights, 1 / weights)


@aggregation("modifiedTschebyscheff", space="full", least=LEAST_WEIGHT)
def modified_tchebycheff(points: Matrix, least: float) -> Aggregation:
    """The same, dividing by the weights, which spreads three and more objectives evenly (Li et al., 2014)."""
    return Aggregation(GREATEST, 1 / np.maximum(points, least), points)


@aggregation("weightedSum", space="full", least=LEAST_WEIGHT)
def weighted_sum(points: Matrix, least: float) -> Aggregation:
    """The weighted sum. It converges fast, and finds only the convex parts of a front."""
    return Aggregation(SUM, np.maximum(points, least), 1 / np.maximum(points, 1 / len(points)))


@aggregation(
    "penaltyBoundaryIntersection",
    space="full",
    penalty=Real("pbiTheta", default=5.0, tune=(0.5, 20), log=True, valid=(0, 1e6), help="The penalty for straying"),
)
def boundary_intersection(points: Matrix, penalty: float) -> Aggregation:
    """PBI: the distance along the weights' direction, plus a penalty times the distance from it."""
    return Aggregation(PENALISED, unit_columns(points).T, points, penalty)


@normalisation("true", space="full")
def normalised() -> bool:
    """Divide each objective by its range, from the ideal point to the population's worst."""
    return True


@normalisation("false", space="full")
def as_given() -> bool:
    """Keep the objectives' own units."""
    return False


even_points: Callable[[int, int], Matrix] = lru_cache(maxsize=512)(spread)


def by_decomposition(run: Run, aggregate: Component, normalise: Component, size: int, limit: int) -> Step:
    places, objectives = run.population_size, run.objective_count
    points = even_points(objectives, places)
    frame = run.keep("ideal point", lambda: np.ones((2, objectives)))
    if run.counters[GENERATIONS]:
        directions = aggregate.function(points, **aggregate.settings).directions
        points = points[_matching(run.candidates[:places], frame, unit_columns(directions))]
    kind, weights, directions, penalty = aggregate.function(points, **aggregate.settings)
    table = neighborhoods_of(run, points, fitting_size(run, size))
    fixed_neighborhoods(run)[:] = [table]
    own = {"kind": kind, "weights": np.array(weights.T, order="C"), "penalty": penalty, "frame": frame}
    own |= {"held": np.empty(places), "values": np.empty(places)}
    return run.kernel(
        replace_neighbors,
        revalue=run.kernel(value_members, normalise=normalise.function(), **own),
        table=table,
        limit=limit,
        directions=unit_columns(directions),
        everyone=np.arange(places, dtype=np.uint32),
        point=np.empty(objectives),
        move_of=np.zeros(places, np.uint32),
        **own,
    )


def _matching(members: Matrix, frame: Matrix, directions: Matrix) -> list[int]:
    """For each member of a population that has grown, the nearest direction that no earlier one has taken."""
    taken, chosen = np.zeros(len(members)), []
    for member in members:
        point = np.clip(member - frame[LOW], 0, 1e3 / frame[SCALE]) * frame[SCALE]
        chosen.append(int(np.argmax(point @ directions + taken)))
        taken[chosen[-1]] = -np.inf
    return chosen


@helper
def accumulated(kind: int, so_far: float, term: float) -> float:
    return larger(so_far, term) if kind == GREATEST else so_far + term


@helper
def penalised(along: float, square: float, penalty: float) -> float:
    """`square` is that of the point's whole length."""
    return along + penalty * sqrt(larger(square - along * along, 0.0))


@kernel
def value_members(
    stop: int,
    kind: int,
    weights: Matrix,
    penalty: float,
    normalise: int,
    frame: Matrix,
    held: Vector,
    values: Vector,
    fitness: Matrix,
    changes: Counts,
    counters: Counts,
) -> None:
    """Bring the frame up to date and, if it has moved, the value that each member has in its own place."""
    places = len(held)
    has_moved = is_new = counters[GENERATIONS] == 1 or changes[REVISED] != 0
    for objective in range(len(fitness)):
        low, high = span(fitness[objective][:places])
        low = min(low if is_new else frame[LOW, objective], span(fitness[objective][places:stop])[0])
        scale = scale_for(high - low) if normalise else 1.0
        has_moved |= low != frame[LOW, objective] or scale != frame[SCALE, objective]
        frame[LOW, objective], frame[SCALE, objective] = low, scale
    if not has_moved:
        return
    for place in range(places):
        held[place] = values[place] = 0.0
    for objective in range(len(fitness)):
        line, weight, low, scale = (
            fitness[objective],
            weights[objective],
            frame[LOW, objective],
            frame[SCALE, objective],
        )
        for place in range(places):
            value = framed(line[place], low, scale)
            held[place] = accumulated(kind, held[place], weight[place] * value)
            values[place] += value * value
    for place in range(places):
        value = penalised(held[place], values[place], penalty) if kind == PENALISED else held[place]
        held[place] = value if fitness[0, place] < LARGEST_OBJECTIVE else fitness[0, place]


@helper
def value_child(kind: int, weights: Matrix, penalty: float, point: Vector, places: Indices, values: Vector) -> None:
    """Its value in each of the `places`. When those are all, they are taken in order, which needs no gathering."""
    for turn in range(len(values)):
        values[turn] = 0.0
    square = 0.0
    for objective in range(len(point)):
        weight, value = weights[objective], point[objective]
        square += value * value
        if len(places) == len(weight):
            for turn in range(len(values)):
                values[turn] = accumulated(kind, values[turn], weight[turn] * value)
        else:
            for turn in range(len(values)):
                values[turn] = accumulated(kind, values[turn], weight[places[turn]] * value)
    if kind == PENALISED:
        for turn in range(len(values)):
            values[turn] = penalised(values[turn], square, penalty)


@kernel
def replace_neighbors(
    stop: int,
    revalue: Step,
    kind: int,
    weights: Matrix,
    penalty: float,
    frame: Matrix,
    held: Vector,
    table: IndexMatrix,
    limit: int,
    directions: Matrix,
    fitness: Matrix,
    mates: Indices,
    lineage: Matrix,
    moves: IndexMatrix,
    counters: Counts,
    rng: Words,
    everyone: Indices,
    point: Vector,
    values: Vector,
    move_of: Indices,
    spare: IndexMatrix,
) -> int:
    """Each child takes at most `limit` of the places that it improves, among those that its parents came from.

    One whose parents were not chosen by place is offered to the neighbours of the direction that it lies in.
    """
    if counters[GENERATIONS] == 0:
        return 0
    revalue.run(0, stop)
    size, improved, count = len(held), spare[0], 0
    for child in range(stop - size):
        row, home = size + child, int(np.int64(mates[child]))
        scope = lineage[child, SCOPE] if lineage[child, ORIGIN] == BRED else UNKNOWN
        is_feasible, is_stranger = fitness[0, row] < LARGEST_OBJECTIVE, scope == UNKNOWN or home >= size
        for objective in range(len(point)):
            point[objective] = framed(fitness[objective, row], frame[LOW, objective], frame[SCALE, objective])
        if is_stranger:
            home = nearest_direction(point, directions, values) if is_feasible else home % size
        places = everyone if scope == EVERYONE or table.shape[1] == size else table[home]
        own = values[: len(places)]
        if is_feasible:
            value_child(kind, weights, penalty, point, places, own)
        else:
            for turn in range(len(own)):
                own[turn] = fitness[0, row]

        found = 0
        for turn in range(len(own)):
            improved[np.uint64(found)] = turn
            found += own[turn] < held[places[turn]]
        for taken in range(min(found, limit)):
            drawn = np.uint64(taken + below(rng, found - taken))
            place, value = places[improved[drawn]], own[improved[drawn]]
            improved[drawn], held[place] = improved[taken], value
            if move_of[place] >= count or moves[PLACE, move_of[place]] != place:
                move_of[place], moves[PLACE, count] = count, place
                count += 1
            moves[CHILD, move_of[place]] = child
    return count
