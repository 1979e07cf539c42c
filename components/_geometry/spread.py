"""Spatial spread deviation (Santiago et al., 2019), kept up to date as the members of an archive come and go.

With R the greatest distance in the front less the smallest, a point's deviation is the root mean square of its
distances less R, plus R over the distance to each of its nearest neighbours, of which one counts for each objective.
"""

from math import sqrt
from typing import Any

import numpy as np

from autonsga.components._geometry.hypervolume import TOLERATED_DRIFT, signature
from autonsga.engine.state import Run
from autonsga.native.kernel import IndexMatrix, Indices, Matrix, Vector, helper, kernel
from autonsga.native.step import Step

# The lines of `known`: what a row's distances to the others come to. REACH is that to the last neighbour that counts.
SUM, SQUARES, CLOSENESS, NEAREST, REACH, FARTHEST, SIGNATURE = range(7)
UNUSED, LEAVING, CURRENT, STALE = range(4)
LEAST_DISTANCE = 1e-100


def spread_deviation(run: Run, rows: int, **store: Any) -> Step:
    """A step that sets each member's density to the reciprocal of its deviation, and that of the ends to infinity."""
    objectives = run.objective_count
    own: dict[str, Any] = {"box": np.zeros((2, objectives)), "unit": np.zeros((objectives, rows))}
    own["known"] = np.zeros((SIGNATURE + 1, rows))
    own |= {"states": np.zeros(rows, np.uint32), "distances": np.empty(rows), "nearest": np.empty(objectives)}
    return run.kernel(estimate_spread, **own, **store)


@helper
def measure_distances(row: int, unit: Matrix, distances: Vector) -> None:
    for other in range(len(distances)):
        distances[other] = 0.0
    for objective in range(len(unit)):
        line, value = unit[objective], unit[objective, row]
        for other in range(len(distances)):
            distances[other] += (line[other] - value) * (line[other] - value)
    for other in range(len(distances)):
        distances[other] = sqrt(distances[other])


@helper
def tell_others(row: int, sign: float, unit: Matrix, known: Matrix, states: Indices, distances: Vector) -> None:
    """Add a row to the others' sums, or take it out. Those to which it is near or the farthest become stale."""
    measure_distances(row, unit, distances)
    for other in range(len(distances)):
        distance = distances[other]
        known[SUM, other] += sign * distance
        known[SQUARES, other] += sign * distance * distance
        matters = (distance <= known[REACH, other]) | (distance >= known[FARTHEST, other])
        states[other] = STALE if matters & (states[other] == CURRENT) else states[other]


@helper
def measure_anew(row: int, members: Indices, unit: Matrix, known: Matrix, distances: Vector, nearest: Vector) -> None:
    measure_distances(row, unit, distances)
    total = squares = farthest = closeness = 0.0
    last = len(nearest) - 1
    for place in range(len(nearest)):
        nearest[place] = np.inf
    for position in range(len(members)):
        distance = distances[members[position]]
        total, squares, farthest = total + distance, squares + distance * distance, max(farthest, distance)
        if distance < nearest[last] and members[position] != row:
            place = last
            while place and nearest[place - 1] > distance:
                nearest[place] = nearest[place - 1]
                place -= 1
            nearest[place] = distance
    for place in range(len(nearest)):
        closeness += 1.0 / max(nearest[place], LEAST_DISTANCE)
    known[SUM, row], known[SQUARES, row], known[CLOSENESS, row] = total, squares, closeness
    known[NEAREST, row], known[REACH, row], known[FARTHEST, row] = nearest[0], nearest[last], farthest


@helper
def follow_box(fronts: IndexMatrix, size: int, fitness: Matrix, box: Matrix) -> bool:
    """Whether the front's extent has moved so far that it is scaled anew."""
    drifted = False
    for turn in range(2):
        for objective in range(len(fitness)):
            order = fronts[min(objective, len(fronts) - 1)]
            first, last = fitness[objective, order[0]], fitness[objective, order[size - 1]]
            low, high = min(first, last), max(first, last)
            drifted |= max(abs(low - box[0, objective]), abs(high - box[1, objective])) > TOLERATED_DRIFT * (high - low)
            if turn and drifted:
                box[0, objective], box[1, objective] = low, high
    return drifted


@kernel
def estimate_spread(
    stop: int,
    fronts: IndexMatrix,
    fitness: Matrix,
    density: Vector,
    box: Matrix,
    unit: Matrix,
    known: Matrix,
    states: Indices,
    distances: Vector,
    nearest: Vector,
) -> None:
    members = fronts[0][:stop]
    if stop <= len(fitness):
        for position in range(stop):
            density[members[position]] = np.inf
        return
    drifted = follow_box(fronts, stop, fitness, box)
    for row in range(len(states)):
        states[row] = UNUSED if drifted or states[row] == UNUSED else LEAVING
    for position in range(stop):
        row = members[position]
        if states[row] == LEAVING and known[SIGNATURE, row] == signature(fitness, row):
            states[row] = CURRENT
    for gone in range(len(states)):
        if states[gone] == LEAVING:
            tell_others(gone, -1.0, unit, known, states, distances)
            states[gone] = UNUSED
    for position in range(stop):
        row = members[position]
        if states[row] == UNUSED:
            for objective in range(len(fitness)):
                width = max(box[1, objective] - box[0, objective], 1e-300)
                unit[objective, row] = (fitness[objective, row] - box[0, objective]) / width
            known[SIGNATURE, row], states[row] = signature(fitness, row), STALE
            if not drifted:
                tell_others(row, 1.0, unit, known, states, distances)

    least, most = np.inf, 0.0
    for position in range(stop):
        row = members[position]
        if states[row] == STALE:
            measure_anew(row, members, unit, known, distances, nearest)
        least, most = min(least, known[NEAREST, row]), max(most, known[FARTHEST, row])
    span, per_other = most - least, 1.0 / (stop - 1)
    for other in range(len(density)):
        mean_square = (known[SQUARES, other] - 2.0 * span * known[SUM, other]) * per_other + span * span
        density[other] = 1.0 / (sqrt(abs(mean_square)) + span * known[CLOSENESS, other])
    for axis in range(len(fronts)):
        density[fronts[axis, 0]] = density[fronts[axis, stop - 1]] = np.inf
