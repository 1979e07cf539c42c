"""RVEA's replacement (Cheng et al., 2016), for a population of constant size and objectives in any units.

The paper keeps one solution for each direction that has any. Here the places that are left go to the second best of
each, and so on, and a solution's rank is the number ahead of it. So a large tournament mates the paper's population.
Where the paper stretches the directions to the objectives' ranges, this shrinks the objectives.
"""

from math import sqrt

import numpy as np

from autonsga.common.simplex import spread
from autonsga.components._geometry.frames import (
    LOW,
    SCALE,
    fit_frame,
    framed,
    nearest_direction,
    scale_for,
    span,
    unit_columns,
)
from autonsga.components._geometry.neighborhood import neighborhoods_of
from autonsga.components._geometry.truncation import discard_least, scratch
from autonsga.components._survival.standing import carried, is_due, provide_standing
from autonsga.engine.population import LARGEST_OBJECTIVE, PROGRESS, REVISED, moves_of_discarded
from autonsga.engine.state import Run
from autonsga.native.kernel import Counts, IndexMatrix, Indices, Matrix, Vector, helper, kernel
from autonsga.native.maths import larger, power
from autonsga.native.ordering import sort_into
from autonsga.native.step import Step

NICHE, LENGTH, ANGLE, AHEAD = range(4)
MOST_DRIFT = 0.01  # of the ideal point, as a share of the range, before the parents are placed anew out of turn


def by_penalised_distance(run: Run, rate: float, period: float) -> Step:
    objectives, size = run.objective_count, run.population_size
    directions = unit_columns(spread(objectives, size))
    nearest = directions[:, neighborhoods_of(run, directions.T, min(size, 2))[:, -1]]
    spacing = np.arccos((directions * nearest).sum(axis=0)) if size > 1 else np.ones(1)
    own = {"known": carried(run, 4), "frame": np.full((2, objectives), np.inf), "is_stale": np.zeros(1, np.int64)}
    provide_standing(run)
    run.after_moves.append(run.kernel(stand_by_niche, **own))
    place = run.kernel(
        place_in_niches,
        directions=directions,
        spacing=spacing,
        ideal=np.full(objectives, np.inf),
        renewed=np.zeros(1, np.int64),
        point=np.empty(objectives),
        along=np.empty(size),
        **own,
    )
    return run.kernel(
        keep_best_of_niches,
        place=place,
        weight=objectives if objectives > 2 else 1,  # as in pymoo. The paper's 2 slows the search in two objectives
        rate=rate,
        period=period,
        stage=np.array([int(run.status[PROGRESS] / period)]),
        filled=np.empty(size, np.uint32),
        everyone=np.arange(run.rows, dtype=np.uint32),
        lists=np.empty((3, run.rows), np.uint32),
        distances=np.empty((1, run.rows)),
        **scratch(run.rows),
        **own,
    )


@kernel
def stand_by_niche(known: Matrix, fitness: Matrix, population_size: int, rank: Indices, density: Vector) -> None:
    for row in range(population_size):
        rank[row] = known[AHEAD, row]
        density[row] = 1.0 if fitness[0, row] < LARGEST_OBJECTIVE else 1.0 / fitness[0, row]


@helper
def angle_of(cosine: float) -> float:
    """The series of 2 asin(chord / 2), within 0.4% up to a right angle."""
    square = larger(2.0 - 2.0 * cosine, 0.0)
    return sqrt(square) * (1.0 + square * (1 / 24 + square * (3 / 640 + square * 5 / 7168)))


@kernel
def place_in_niches(
    stop: int,
    directions: Matrix,
    spacing: Vector,
    known: Matrix,
    frame: Matrix,
    ideal: Vector,
    is_stale: Counts,
    renewed: Counts,
    fitness: Matrix,
    population_size: int,
    changes: Counts,
    counters: Counts,
    point: Vector,
    along: Vector,
) -> None:
    """Find each child's direction, its angle to that and its length, and the parents' too if the frame has moved."""
    if frame[LOW, 0] >= LARGEST_OBJECTIVE:  # nothing has been feasible so far
        fit_frame(fitness, stop, frame)
        is_stale[0] = 1
    drift = 0.0
    for objective in range(len(fitness)):
        ideal[objective] = min(np.inf if changes[REVISED] else ideal[objective], span(fitness[objective][:stop])[0])
        drift = max(drift, abs(frame[LOW, objective] - ideal[objective]) * frame[SCALE, objective])
    first = population_size
    if is_stale[0] or drift > MOST_DRIFT or (drift > 0.0 and is_due(renewed, counters, population_size)):
        first = is_stale[0] = 0
        for objective in range(len(fitness)):
            frame[LOW, objective] = ideal[objective]
    for row in range(first, stop):
        if fitness[0, row] < LARGEST_OBJECTIVE:
            square = 1e-300
            for objective in range(len(fitness)):
                value = framed(fitness[objective, row], frame[LOW, objective], frame[SCALE, objective])
                point[objective] = larger(value, 0.0)
                square += point[objective] ** 2
            niche = nearest_direction(point, directions, along)
            known[NICHE, row], known[LENGTH, row] = niche, sqrt(square)
            known[ANGLE, row] = angle_of(along[niche] / sqrt(square)) / spacing[niche]


@kernel
def keep_best_of_niches(
    stop: int,
    place: Step,
    weight: float,
    rate: float,
    period: float,
    stage: Counts,
    known: Matrix,
    frame: Matrix,
    is_stale: Counts,
    fitness: Matrix,
    population_size: int,
    status: Vector,
    moves: IndexMatrix,
    filled: Indices,
    everyone: Indices,
    lists: IndexMatrix,
    distances: Matrix,
    scores: Vector,
    tree: Indices,
    spare: IndexMatrix,
) -> int:
    """Discard the infeasible, then those with the most others ahead of them in their niche."""
    place.run(0, stop)
    penalty = weight * power(status[PROGRESS], rate)
    rivals, order, discarded = lists[0], lists[1], lists[2][: stop - population_size]
    for niche in range(len(filled)):
        filled[niche] = 0
    for row in range(stop):
        is_feasible = fitness[0, row] < LARGEST_OBJECTIVE
        filled[np.uint64(known[NICHE, row])] += is_feasible
        scores[row], known[AHEAD, row] = (stop + 1.0, 0) if is_feasible else (1.0 / fitness[0, row], population_size)
    count = 0
    for row in range(stop):
        rivals[np.uint64(count)] = row
        distances[0, np.uint64(count)] = known[LENGTH, row] * (1.0 + penalty * known[ANGLE, row])
        count += (filled[np.uint64(known[NICHE, row])] > 1) & (fitness[0, row] < LARGEST_OBJECTIVE)
    sort_into(distances, 0, 0, count, order, 0, spare)
    for niche in range(len(filled)):
        filled[niche] = 0
    for position in range(count):
        row = rivals[order[position]]
        own = np.uint64(known[NICHE, row])
        scores[row] -= filled[own] + position / count
        known[AHEAD, row] = filled[own]
        filled[own] += 1

    if int(status[PROGRESS] / period) != stage[0]:
        stage[0], is_stale[0] = int(status[PROGRESS] / period), 1
        for objective in range(len(fitness)):
            high = -np.inf
            for row in range(stop):
                high = max(high, fitness[objective, row] if known[AHEAD, row] == 0 else -np.inf)
            if high > frame[LOW, objective]:
                frame[SCALE, objective] = scale_for(high - frame[LOW, objective])
    discard_least(everyone[:stop], scores[:stop], discarded, tree)
    return moves_of_discarded(discarded, population_size, moves, spare[0])
