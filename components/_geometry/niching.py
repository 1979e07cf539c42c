"""NSGA-III's truncation: share the places out among reference directions (Deb and Jain, 2014)."""

from functools import cache
from math import comb
from typing import Any

import numpy as np

from autonsga.common.simplex import lattice
from autonsga.components._geometry.frames import nearest_direction, unit_columns
from autonsga.components._geometry.hypervolume import signature
from autonsga.components._geometry.truncation import discard_if_infeasible, discard_least, scratch
from autonsga.engine.state import Run
from autonsga.native.kernel import IndexMatrix, Indices, Matrix, Vector, Words, helper, kernel
from autonsga.native.random import below, uniform
from autonsga.native.step import Step

IDEAL, WIDTH, WORST, LAST_IDEAL, LAST_WIDTH = range(5)
NICHE, DISTANCE, SIGNATURE = range(3)


@cache
def reference_directions(objectives: int, most: int) -> Matrix:
    """Unit vectors in columns: the finest lattice that fits, with an inner layer if that has no inner points."""
    outer = lattice(objectives, most)
    if len(outer) < comb(2 * objectives - 1, objectives) and most - len(outer) >= objectives:
        outer = np.vstack([outer, (lattice(objectives, most - len(outer)) + 1 / objectives) / 2])
    return unit_columns(outer)


def by_niche(run: Run, rows: int, **store: Any) -> Step:
    objectives = run.objective_count
    directions = reference_directions(objectives, run.population_size)
    frame = np.full((5, objectives), np.inf)
    normalise = run.kernel(
        find_frame,
        frame=frame,
        extremes=np.full((objectives, objectives), np.nan),
        system=np.empty((objectives, objectives + 1)),
        **store,
    )
    return run.kernel(
        cut_by_niche,
        normalise=normalise,
        frame=frame,
        directions=directions,
        known=np.full((3, rows), np.nan),
        point=np.empty(objectives),
        along=np.empty(directions.shape[1]),
        niches=np.empty((2, directions.shape[1]), np.uint32),
        **scratch(rows),
        **store,
    )


@helper
def solve(system: Matrix) -> None:
    """Gauss-Jordan elimination of an augmented matrix. A singular one ends in NaN or infinity."""
    size = len(system)
    for column in range(size):
        pivot = column
        for row in range(column, size):
            pivot = row if abs(system[row, column]) > abs(system[pivot, column]) else pivot
        scale = 1.0 / system[pivot, column]
        for entry in range(size + 1):
            system[pivot, entry], system[column, entry] = system[column, entry], system[pivot, entry] * scale
        for row in range(size):
            factor = system[row, column] if row != column else 0.0
            for entry in range(size + 1):
                system[row, entry] -= factor * system[column, entry]


@helper
def achievement(point: Vector, axis: int, frame: Matrix) -> float:
    """The least for the point that is nearest to the ideal among those on the axis. Units do not affect it."""
    worst = 0.0
    for objective in range(len(point)):
        share = (point[objective] - frame[IDEAL, objective]) / frame[WORST, objective]
        worst = max(worst, share if objective == axis else (share * 1e6 if share > 1e-3 else 0.0))
    return worst


@kernel
def find_frame(
    stop: int,
    fronts: IndexMatrix,
    fitness: Matrix,
    rank: Indices,
    population_size: int,
    frame: Matrix,
    extremes: Matrix,
    system: Matrix,
) -> int:
    """Set the ideal point, and the intercepts of the plane through the extreme points. Return whether they moved."""
    objectives, members = len(fitness), fronts[0][:stop]
    for objective in range(objectives):
        low, high, best_high = frame[IDEAL, objective], -np.inf, -np.inf
        for position in range(stop):
            value = fitness[objective, members[position]]
            low, high = min(low, value), max(high, value)
            best_high = max(best_high, value if rank[members[position]] == 0 else low)
        frame[IDEAL, objective], frame[WORST, objective] = low, max(high - low, 1e-300)
        frame[WIDTH, objective] = best_high - low if best_high > low else frame[WORST, objective]
    point = system[0][:objectives]
    for axis in range(objectives):
        is_first = np.isnan(extremes[axis, 0])
        best = np.inf if is_first else achievement(extremes[axis], axis, frame)
        for position in range(stop):
            row = members[position]
            if rank[row] == 0 and (is_first or row >= population_size):  # the parents have had their turn
                for objective in range(objectives):
                    point[objective] = fitness[objective, row]
                value = achievement(point, axis, frame)
                if value < best:
                    best = value
                    for objective in range(objectives):
                        extremes[axis, objective] = point[objective]
    for axis in range(objectives):
        system[axis, objectives] = 1.0
        for objective in range(objectives):
            system[axis, objective] = (extremes[axis, objective] - frame[IDEAL, objective]) / frame[WORST, objective]
    solve(system)
    sound = True
    for objective in range(objectives):
        sound &= 0.1 < system[objective, objectives] < 1e6
    moved = False
    for objective in range(objectives):
        if sound:
            frame[WIDTH, objective] = frame[WORST, objective] / system[objective, objectives]
        drift = abs(frame[IDEAL, objective] - frame[LAST_IDEAL, objective])
        moved |= (
            max(drift, abs(frame[WIDTH, objective] - frame[LAST_WIDTH, objective])) > 1e-3 * frame[WIDTH, objective]
        )
    if moved:
        for objective in range(objectives):
            frame[LAST_IDEAL, objective], frame[LAST_WIDTH, objective] = (
                frame[IDEAL, objective],
                frame[WIDTH, objective],
            )
    return moved


@helper
def associate(
    row: int, fitness: Matrix, frame: Matrix, directions: Matrix, point: Vector, along: Vector, known: Matrix
) -> None:
    square = 0.0
    for objective in range(len(fitness)):
        value = max(fitness[objective, row] - frame[LAST_IDEAL, objective], 0.0) / frame[LAST_WIDTH, objective]
        point[objective] = value
        square += value * value
    niche = nearest_direction(point, directions, along)
    known[NICHE, row], known[DISTANCE, row] = niche, square - along[niche] * along[niche]
    known[SIGNATURE, row] = signature(fitness, row)


@kernel
def cut_by_niche(
    start: int,
    stop: int,
    capacity: int,
    normalise: Step,
    fronts: IndexMatrix,
    fitness: Matrix,
    discarded: Indices,
    frame: Matrix,
    directions: Matrix,
    known: Matrix,
    point: Vector,
    along: Vector,
    niches: IndexMatrix,
    scores: Vector,
    tree: Indices,
    places: Indices,
    rng: Words,
) -> None:
    """Filling the emptiest niche again and again is the same as discarding those who would find theirs fullest."""
    members, size = fronts[0][start:stop], stop - start
    if discard_if_infeasible(members, fitness, discarded[: stop - capacity]):
        return
    if normalise.run(0, stop):
        for row in range(known.shape[1]):
            known[SIGNATURE, row] = np.nan
    filled, nearest = niches[0], niches[1]
    for niche in range(len(filled)):
        filled[niche], nearest[niche] = 0, size
    for position in range(stop):
        row = fronts[0, position]
        if known[SIGNATURE, row] != signature(fitness, row):
            associate(row, fitness, frame, directions, point, along, known)
        niche = int(known[NICHE, row])
        if position < start:
            filled[niche] += 1
        elif filled[niche] == 0 and (
            nearest[niche] == size or known[DISTANCE, row] < known[DISTANCE, members[nearest[niche]]]
        ):
            nearest[niche] = position - start
    for position in range(size):
        other = below(rng, position + 1)
        places[position] = places[other]
        places[other] = position
    for turn in range(size):
        position = places[turn]
        niche = int(known[NICHE, members[position]])
        ahead = 0
        if nearest[niche] != position:
            ahead = filled[niche] + (nearest[niche] < size)
            filled[niche] += 1
        scores[position] = stop - ahead + uniform(rng)
    discard_least(members, scores[:size], discarded[: stop - capacity], tree)
