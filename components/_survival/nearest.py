"""Truncation by the distances to a solution's two nearest neighbours, on objectives scaled by the front's ranges.

Discards only make those distances longer. So what is kept of them, also between generations, is a lower bound, and
only a solution that seems to be the worst is measured again.
"""

from math import sqrt
from typing import Any

import numpy as np

from autonsga.components._geometry.curvature import closeness, fitting_norm
from autonsga.components._geometry.frames import FAR, LOW, SCALE, fit_frame_to, gather, squared_distances
from autonsga.components._geometry.hypervolume import signature
from autonsga.components._geometry.truncation import discard_if_infeasible
from autonsga.components._survival.standing import is_due
from autonsga.engine.state import Run
from autonsga.native.kernel import Counts, IndexMatrix, Indices, Matrix, Vector, helper, kernel
from autonsga.native.maths import clamp
from autonsga.native.ordering import POSITION_BITS, least_with_position
from autonsga.native.step import Step

NEAREST, SECOND, WEIGHT, SIGNATURE, LAST_CUT = range(5)
TIE_BREAK = 1e-6
MOST_DRIFT = 0.05  # of the front's ranges, before they are taken anew out of turn


def by_distance(run: Run, rows: int, is_curved: bool = False, **store: Any) -> Step:
    """The second distance only breaks ties, unless `is_curved`: then their sum is weighed by `curvature.closeness`."""
    objectives = run.objective_count
    own: dict[str, Any] = {"points": np.empty((objectives, rows)), "lines": np.empty((WEIGHT + 1, rows))}
    own |= {"known": np.full((LAST_CUT + 1, rows), np.nan), "cuts": np.zeros(1, np.int64), "squares": np.empty(rows)}
    recall = run.kernel(
        recall_distances,
        is_curved=is_curved,
        frame=np.zeros((2, objectives)),
        present=np.empty((2, objectives)),
        norm=np.ones(1),
        renewed=np.zeros(1, np.int64),
        **own,
        **store,
    )
    share = 1.0 if is_curved else TIE_BREAK
    return run.kernel(cut_by_distance, recall=recall, share=share, scores=np.empty(rows), **own, **store)


@helper
def has_drifted(frame: Matrix, present: Matrix) -> bool:
    drifted = False
    for objective in range(frame.shape[1]):
        shift = abs(frame[LOW, objective] - present[LOW, objective]) * present[SCALE, objective]
        drifted |= max(shift, abs(frame[SCALE, objective] / present[SCALE, objective] - 1.0)) > MOST_DRIFT
    return drifted


@kernel
def recall_distances(
    start: int,
    stop: int,
    capacity: int,
    is_curved: int,
    fronts: IndexMatrix,
    fitness: Matrix,
    counters: Counts,
    frame: Matrix,
    present: Matrix,
    norm: Vector,
    renewed: Counts,
    points: Matrix,
    lines: Matrix,
    known: Matrix,
    cuts: Counts,
    squares: Vector,
    places: Indices,
) -> None:
    """Fill `points` and `lines` in the order of the front. The lines hold squares of distances."""
    members, size = fronts[0][start:stop], stop - start
    nearest, second, squares = lines[NEAREST], lines[SECOND], squares[:size]
    fit_frame_to(fitness, members, present)
    is_renewed = is_due(renewed, counters, capacity) or has_drifted(frame, present)
    if is_renewed:
        fit_frame_to(fitness, members, frame)
    gather(fitness, members, frame, points)
    if is_renewed and is_curved:
        norm[0] = fitting_norm(points, size)
    newcomers = 0
    for position in range(size):
        row, mark = members[position], signature(fitness, members[position])
        if is_renewed or known[LAST_CUT, row] != cuts[0] or known[SIGNATURE, row] != mark:
            known[NEAREST, row] = known[SECOND, row] = FAR if is_renewed else 0.0
            known[WEIGHT, row] = closeness(points, position, norm[0]) if is_curved else 1.0
            known[SIGNATURE, row], places[newcomers] = mark, position
            newcomers += 1
        nearest[position], second[position] = known[NEAREST, row], known[SECOND, row]
        lines[WEIGHT, position] = known[WEIGHT, row]
    for turn in range(newcomers):
        squared_distances(points, places[turn], squares)
        for position in range(size):
            square, least = squares[position], nearest[position]
            second[position] = clamp(square, least, second[position])
            nearest[position] = square if square < least else least


@helper
def score_of(lines: Matrix, position: int, share: float) -> float:
    return (sqrt(lines[NEAREST, position]) + share * sqrt(lines[SECOND, position])) * lines[WEIGHT, position]


@kernel
def cut_by_distance(
    start: int,
    stop: int,
    capacity: int,
    recall: Step,
    share: float,
    fronts: IndexMatrix,
    fitness: Matrix,
    discarded: Indices,
    points: Matrix,
    lines: Matrix,
    known: Matrix,
    cuts: Counts,
    squares: Vector,
    scores: Vector,
    places: Indices,
) -> None:
    members, size = fronts[0][start:stop], stop - start
    if discard_if_infeasible(members, fitness, discarded[: stop - capacity]):
        return
    recall.run(start, stop)
    scores, squares, measured_in = scores[:size], squares[:size], places
    for position in range(size):
        scores[position], measured_in[position] = score_of(lines, position, share), size
    turn = 0
    while turn < stop - capacity:
        worst = least_with_position(scores) & POSITION_BITS
        if measured_in[worst] == turn:
            discarded[turn], scores[worst], points[0, worst] = members[worst], np.inf, FAR
            turn += 1
            continue
        squared_distances(points, worst, squares)
        for line in range(WEIGHT):
            other = least_with_position(squares) & POSITION_BITS
            lines[line, worst], squares[other] = min(squares[other], FAR), np.inf
        scores[worst], measured_in[worst] = score_of(lines, worst, share), turn
    cuts[0] += 1
    for position in range(size):
        row = members[position]
        known[NEAREST, row], known[SECOND, row] = lines[NEAREST, position], lines[SECOND, position]
        known[LAST_CUT, row] = cuts[0] if scores[position] < np.inf else 0
