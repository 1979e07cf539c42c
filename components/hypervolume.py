"""The hypervolume that one point alone contributes, and the truncation that discards the least contributors."""

from functools import cache
from typing import Any

import numpy as np

from autonsga.components.truncation import LEFT, one_by_one, scratch
from autonsga.engine.population import LARGEST_OBJECTIVE
from autonsga.engine.state import Run
from autonsga.native.kernel import Counts, IndexMatrix, Indices, Matrix, Vector, helper, kernel
from autonsga.native.maths import float_of, larger, whole_vectors
from autonsga.native.ordering import POSITION_BITS, build_tree, least_with_position, rescore
from autonsga.native.step import Step, compiled_step

RAYS = 32
# The normalisation stands until the front's extent has moved by this share, so that known contributions stay valid.
TOLERATED_DRIFT = 0.04
FARTHEST_BELOW = 1e6  # widths of the box. Beyond that, volumes could overflow
ABSENT = 1e9  # a normalised coordinate that blocks nothing
VALUE, SIGNATURE, STAMP = range(3)
CALLS, DISCARDED = range(2)  # the latter since the box was last set


def measuring(objectives: int, rows: int, reference: float) -> dict[str, Any]:
    """A step and its arrays. `measure.run(0, size)` measures `point` against the first `size` rows of `unit`.

    Those are normalised, and sorted on the last objective. The step leaves the contribution in `volume[0]`,
    and returns the number of rows in `blockers`: those that bound it, whose own contributions the point lessens.
    """
    arrays: dict[str, Any] = {
        "unit": np.empty((rows, objectives)),
        "point": np.empty(objectives),
        "volume": np.empty(1),
    }
    arrays |= {"blockers": np.empty(max(rows, RAYS), np.uint32), "reference": reference}
    if objectives == 3:
        return arrays | {"measure": compiled_step(sweep_contribution, arrays | {"stairs": np.empty((2, rows + 2))})}
    own = {"stretch": _stretch(objectives), "gaps": np.empty((objectives + 1, rows + 8))}
    return arrays | {"measure": compiled_step(ray_contribution, arrays | own)}


@cache
def _stretch(objectives: int) -> Matrix:
    """The reciprocal coordinates of fixed directions, spread over the positive part of the unit sphere."""
    directions = np.abs(np.random.default_rng(0).standard_normal((RAYS, objectives)))
    return np.linalg.norm(directions, axis=1, keepdims=True) / directions


@kernel
def sweep_contribution(
    unit: Matrix, stop: int, point: Vector, reference: float, volume: Vector, blockers: Indices, stairs: Matrix
) -> int:
    """Exactly, in three objectives: sweep up the third, keeping the staircase that bounds the uncovered area."""
    x, y, level = point[0], point[1], point[2]
    across, up = stairs[0], stairs[1]
    across[0], up[0], across[1], up[1] = x, reference, reference, y
    steps, found, total, area = 2, 0, 0.0, (reference - x) * (reference - y)
    beneath = 0
    for row in range(stop):
        beneath += unit[row, 2] <= level
    for turn in range(stop):
        # Of the points beneath, the nearest go first: they bound the area so tightly that most others are skipped.
        other = np.uint64(beneath - 1 - turn if turn < beneath else turn)
        if (unit[other, 0] >= across[steps - 1]) | (unit[other, 1] >= up[0]):
            continue
        corner_x, corner_y = max(unit[other, 0], x), max(unit[other, 1], y)
        place = 0
        while across[place] < corner_x:
            place += 1
        if (place and up[place - 1] <= corner_y) or (across[place] == corner_x and up[place] <= corner_y):
            continue
        if unit[other, 2] > level:
            total += area * (unit[other, 2] - level)
            level = unit[other, 2]
        blockers[found] = other
        found += 1
        end = place
        while end < steps and up[end] >= corner_y:
            end += 1
        if end == place:
            for step in range(steps, place, -1):
                across[step], up[step] = across[step - 1], up[step - 1]
        else:
            for step in range(steps - end):
                across[place + 1 + step], up[place + 1 + step] = across[end + step], up[end + step]
        steps += 1 - (end - place)
        across[place], up[place] = corner_x, corner_y
        area = 0.0
        for step in range(steps - 1):
            area += (across[step + 1] - across[step]) * (up[step] - y)
        if steps == 1:
            break
    volume[0] = total + area * (reference - level)
    return found


@kernel
def ray_contribution(
    unit: Matrix,
    stop: int,
    point: Vector,
    reference: float,
    volume: Vector,
    blockers: Indices,
    stretch: Matrix,
    gaps: Matrix,
) -> int:
    """Beyond three objectives, an estimate from how far rays from the point go uncovered (Shang et al., 2020)."""
    objectives, padded = len(point), whole_vectors(stop)
    for objective in range(objectives):
        for other in range(stop):
            gaps[objective, other] = unit[other, objective] - point[objective]
        for other in range(stop, padded):
            gaps[objective, other] = ABSENT
    reach, total = gaps[objectives], 0.0
    for ray in range(RAYS):
        along, length = stretch[ray], np.inf
        for objective in range(objectives):
            length = min(length, (reference - point[objective]) * along[objective])
        # Three objectives to a pass, since these loops are short and storing `reach` is most of their work.
        for first in range(0, objectives, 3):
            second, third = min(first + 1, objectives - 1), min(first + 2, objectives - 1)
            a, b, c = along[first], along[second], along[third]
            gaps_a, gaps_b, gaps_c = gaps[first], gaps[second], gaps[third]
            for other in range(padded):
                so_far = reach[other] if first else 0.0
                reach[other] = larger(larger(gaps_a[other] * a, gaps_b[other] * b), larger(gaps_c[other] * c, so_far))
        nearest = least_with_position(reach[:padded])
        blockers[ray] = nearest & POSITION_BITS if float_of(nearest) < length else 0
        cone = length = min(length, float_of(nearest & ~POSITION_BITS))
        for _ in range(objectives - 1):
            cone *= length
        total += cone
    volume[0] = total
    return RAYS


def by_contribution(run: Run, rows: int, reference: float, **store: Any) -> Step:
    """`reference` is the reference point on every axis, where the front spans 0 to 1. Two objectives keep the ends."""
    if run.objective_count == 2:
        return one_by_one(run, rows, by_area=True, **store)
    own = {"box": np.zeros((2, run.objective_count)), "known": np.zeros((3, rows)), "calls": np.ones(2, np.int64)}
    arrays = measuring(run.objective_count, rows, reference)
    return run.kernel(cut_by_contribution, **own, **arrays, **scratch(rows), **store)


def contributions(run: Run, rows: int, reference: float, **store: Any) -> Step:
    """A step that sets the density of each row of a front to its contribution."""
    if run.objective_count == 2:
        return run.kernel(estimate_areas, **store)
    return run.kernel(estimate_contributions, **measuring(run.objective_count, rows, reference), **store)


@kernel
def estimate_areas(start: int, stop: int, fronts: IndexMatrix, fitness: Matrix, density: Vector) -> None:
    members = fronts[0][start:stop]
    for position in range(len(members) - 2):
        before, row, after = members[position], members[position + 1], members[position + 2]
        density[row] = (fitness[0, after] - fitness[0, row]) * (fitness[1, before] - fitness[1, row])
    density[members[0]] = density[members[len(members) - 1]] = np.inf


@kernel
def estimate_contributions(
    start: int,
    stop: int,
    fronts: IndexMatrix,
    fitness: Matrix,
    density: Vector,
    measure: Step,
    unit: Matrix,
    point: Vector,
    volume: Vector,
) -> None:
    members = fronts[len(fronts) - 1][start:stop]
    for axis in range(len(fronts)):
        low, high = fitness[axis, fronts[axis, start]], fitness[axis, fronts[axis, stop - 1]]
        scale_axis(axis, low, high, members, fitness, unit)
    for position in range(len(members)):
        measure_member(position, len(members), unit, point, measure)
        density[members[position]] = volume[0]


@helper
def scale_axis(axis: int, low: float, high: float, members: Indices, fitness: Matrix, unit: Matrix) -> None:
    per_width = 1.0 / max(high - low, 1e-300)
    for position in range(len(members)):
        unit[position, axis] = (fitness[axis, members[position]] - low) * per_width


@helper
def signature(fitness: Matrix, row: int) -> float:
    """A number that changes when another solution takes the row."""
    total = 0.0
    for objective in range(len(fitness)):
        total = total * 0.7310585786300049 + fitness[objective, row]
    return total


@helper
def measure_member(position: int, size: int, unit: Matrix, point: Vector, measure: Step) -> int:
    for objective in range(len(point)):
        point[objective] = unit[position, objective]
    unit[position, 0] = ABSENT
    found = measure.run(0, size)
    unit[position, 0] = point[0]
    return found


@kernel
def cut_by_contribution(
    start: int,
    stop: int,
    capacity: int,
    fronts: IndexMatrix,
    fitness: Matrix,
    discarded: Indices,
    box: Matrix,
    known: Matrix,
    calls: Counts,
    measure: Step,
    unit: Matrix,
    point: Vector,
    volume: Vector,
    blockers: Indices,
    scores: Vector,
    tree: Indices,
    places: Indices,
) -> None:
    """Discard the least contributor, and repeat.

    Contributions grow when a point leaves, so an old value is a lower bound until a newcomer borders on it.
    Only the member with the least bound has to be measured again.
    """
    size, members = stop - start, fronts[len(fronts) - 1][start:stop]
    scores, measured_at = scores[:size], places
    if fitness[0, members[0]] >= LARGEST_OBJECTIVE:  # all equally infeasible, so they span no box
        for turn in range(stop - capacity):
            discarded[turn] = members[turn]
        calls[CALLS] += calls[CALLS] > 1  # what was known of other rows no longer holds
        return
    drifted = outgrown = False
    for axis in range(len(fronts)):
        low, high = fitness[axis, fronts[axis, start]], fitness[axis, fronts[axis, stop - 1]]
        drifted |= max(abs(low - box[0, axis]), abs(high - box[1, axis])) > TOLERATED_DRIFT * (high - low)
        outgrown |= high - box[1, axis] > TOLERATED_DRIFT * (box[1, axis] - box[0, axis])
        outgrown |= box[0, axis] - low > FARTHEST_BELOW * (box[1, axis] - box[0, axis])
    # A new box means measuring everyone again. One that is merely too large can wait until that has paid off.
    calls[DISCARDED] += stop - capacity
    drifted = outgrown or calls[CALLS] == 1 or (drifted and 2 * calls[DISCARDED] >= size)
    calls[DISCARDED] *= not drifted
    for axis in range(len(fronts)):
        if drifted:
            box[0, axis], box[1, axis] = fitness[axis, fronts[axis, start]], fitness[axis, fronts[axis, stop - 1]]
        scale_axis(axis, box[0, axis], box[1, axis], members, fitness, unit)

    newcomers = 0
    for position in range(size):
        row = members[position]
        is_new = drifted or known[STAMP, row] != calls[CALLS] or known[SIGNATURE, row] != signature(fitness, row)
        scores[position] = 0.0 if is_new else known[VALUE, row]
        measured_at[position] = is_new
        newcomers += is_new
    for position in range(size):
        if measured_at[position]:
            for turn in range(measure_member(position, size, unit, point, measure)):
                if newcomers < size and not measured_at[blockers[turn]]:
                    scores[blockers[turn]] = 0.0
            scores[position] = volume[0]

    build_tree(tree, scores)
    for turn in range(1, stop - capacity + 1):
        while measured_at[tree[1]] != turn:
            measure_member(tree[1], size, unit, point, measure)
            measured_at[tree[1]] = turn
            rescore(tree, scores, tree[1], volume[0])
        discarded[turn - 1] = members[tree[1]]
        unit[tree[1], 0] = ABSENT
        rescore(tree, scores, tree[1], LEFT)
    calls[CALLS] += 1
    for position in range(size):
        row = members[position]
        known[VALUE, row], known[SIGNATURE, row] = scores[position], signature(fitness, row)
        known[STAMP, row] = calls[CALLS] if scores[position] < LEFT else 0
