"""SPEA2's density (Zitzler et al., 2001), on objectives that are scaled by the parents' ranges."""

from math import sqrt

import numpy as np

from autonsga.components._geometry.frames import fit_frame, key_of, limit_of_least, put_in_frame, squared_distances
from autonsga.engine.population import EVALUATIONS, GENERATIONS, LARGEST_OBJECTIVE, REVISED
from autonsga.engine.state import Run
from autonsga.native.kernel import Counts, IndexMatrix, Matrix, Vector, kernel
from autonsga.native.ordering import POSITION_BITS
from autonsga.native.step import Step

PARENTS_FOR_EACH_CHILD = 4


def by_kth_neighbor(run: Run, fronts: IndexMatrix, ranked: Counts) -> Step:
    return run.kernel(
        measure_kth_neighbors,
        fronts=fronts,
        ranked=ranked,
        frame=np.empty((2, run.objective_count)),
        unit=np.empty((run.objective_count, run.rows)),
        squares=np.empty(run.rows),
        guess=np.zeros(1, np.int64),
    )


@kernel
def measure_kth_neighbors(
    start: int,
    stop: int,
    fronts: IndexMatrix,
    ranked: Counts,
    fitness: Matrix,
    density: Vector,
    population_size: int,
    changes: Counts,
    counters: Counts,
    frame: Matrix,
    unit: Matrix,
    squares: Vector,
    guess: Counts,
) -> None:
    """With few children, the parents take turns in being measured again, which keeps a child's cost linear."""
    rows = ranked[0]
    if start == 0:
        fit_frame(fitness, population_size if counters[GENERATIONS] else rows, frame)
        put_in_frame(fitness, 0, rows, frame, unit)
    squares, nearest = squares[:rows], int(sqrt(rows))
    turns = population_size if changes[REVISED] else PARENTS_FOR_EACH_CHILD * (rows - population_size)
    first_turn = PARENTS_FOR_EACH_CHILD * counters[EVALUATIONS] % population_size
    for position in range(start, stop):
        row = int(np.int64(fronts[0, position]))
        waiting = row - first_turn if row >= first_turn else row - first_turn + population_size
        if fitness[0, row] >= LARGEST_OBJECTIVE:
            density[row] = 0.0
        elif row >= population_size or waiting < turns:
            squared_distances(unit, row, squares)
            limit, farthest = limit_of_least(squares, nearest, guess), 0
            for other in range(rows):
                farthest = max(farthest, key_of(squares, other) if key_of(squares, other) <= limit else 0)
            density[row] = sqrt(squares[farthest & POSITION_BITS])
