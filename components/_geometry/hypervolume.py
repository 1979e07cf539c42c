"""Hypervolume contributions in a front, and the truncation that discards the least contributors."""

from typing import Any

import numpy as np

from autonsga.components._geometry.exclusive import ABSENT, RAYS, WIDELY, exclusive_volume, shorten_rays
from autonsga.components._geometry.truncation import LEFT, discard_if_infeasible, one_by_one, scratch
from autonsga.engine.state import Run
from autonsga.native.kernel import Counts, IndexMatrix, Indices, Matrix, Vector, helper, kernel
from autonsga.native.maths import copy
from autonsga.native.ordering import build_tree, rescore
from autonsga.native.step import Step, compiled_step

# The normalisation stands until the front's extent has moved by this share, so that known contributions stay valid.
TOLERATED_DRIFT = 0.04
FARTHEST_BELOW = 1e6  # widths of the box. Beyond that, volumes could overflow
MOST_MEASURED_ANEW = 100  # a front up to this size keeps no rays unasked, so that the presets' results stand
VALUE, SIGNATURE, STAMP = range(3)
CALLS, DISCARDED = range(2)  # the latter since the box was last set


def measuring(objectives: int, rows: int, reference: float) -> dict[str, Any]:
    """A step and its arrays. `measure.run(0, size)` measures `point` against the first `size` rows of `unit`.

    Those are normalised, and sorted on the last objective. The step leaves the contribution in `volume[0]`,
    and returns the number of rows in `blockers`: those that bound it, whose own contributions the point lessens.
    """
    arrays = exclusive_volume(objectives, rows, reference) | {"unit": np.empty((rows, objectives))}
    return arrays | {"measure": compiled_step(measure_against_rows, arrays)}


@kernel
def measure_against_rows(stop: int, unit: Matrix, lines: Matrix, measure: Step) -> int:
    for objective in range(len(lines)):
        for row in range(stop):
            lines[objective, row] = unit[row, objective]
    return measure.run(0, stop)


def by_contribution(run: Run, rows: int, reference: float, is_offered: bool = False, **store: Any) -> Step:
    """`reference` is the reference point on every axis, where the front spans 0 to 1. Two objectives keep the ends.

    Where rays are kept, a newcomer shortens those of its neighbours, who are otherwise measured anew. A front that
    `is_offered` every child keeps them, and turns most outliers away before they cost it a new box.
    """
    if run.objective_count == 2:
        return one_by_one(run, rows, by_area=True, **store)
    own: dict[str, Any] = {
        "box": np.zeros((2, run.objective_count)),
        "known": np.zeros((3, rows)),
        "calls": np.ones(2, np.int64),
    }
    keeps_rays = run.objective_count > 3 and (is_offered or store["capacity"] > MOST_MEASURED_ANEW)
    own["rays"] = np.empty((rows if keeps_rays else 0, RAYS))
    own |= exclusive_volume(run.objective_count, rows, reference) | store
    turn_away = run.kernel(turn_outlier_away, **own) if is_offered and keeps_rays else run.declining
    return run.kernel(cut_by_contribution, turn_away=turn_away, **own, **scratch(rows))


def contributions(run: Run, rows: int, reference: float, **store: Any) -> Step:
    """A step that sets the density of each row of a front to its contribution."""
    if run.objective_count == 2:
        return run.kernel(estimate_areas, **store)
    return run.kernel(estimate_contributions, **exclusive_volume(run.objective_count, rows, reference), **store)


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
    lines: Matrix,
    point: Vector,
    volume: Vector,
) -> None:
    members = fronts[len(fronts) - 1][start:stop]
    for axis in range(len(fronts)):
        low, high = fitness[axis, fronts[axis, start]], fitness[axis, fronts[axis, stop - 1]]
        scale_axis(axis, low, high, members, fitness, lines)
    for position in range(len(members)):
        measure_member(position, len(members), lines, point, measure, 0)
        density[members[position]] = volume[0]


@helper
def scale_axis(axis: int, low: float, high: float, members: Indices, fitness: Matrix, lines: Matrix) -> None:
    per_width = 1.0 / max(high - low, 1e-300)
    for position in range(len(members)):
        lines[axis, position] = (fitness[axis, members[position]] - low) * per_width


@helper
def signature(fitness: Matrix, row: int) -> float:
    """A number that changes when another solution takes the row."""
    total = 0.0
    for objective in range(len(fitness)):
        total = total * 0.7310585786300049 + fitness[objective, row]
    return total


@helper
def measure_member(position: int, size: int, lines: Matrix, point: Vector, measure: Step, how: int) -> int:
    for objective in range(len(point)):
        point[objective] = lines[objective, position]
    lines[0, position] = ABSENT
    found = measure.run(how, size)
    lines[0, position] = point[0]
    return found


@helper
def is_known(row: int, fitness: Matrix, known: Matrix, calls: Counts) -> bool:
    return known[STAMP, row] == calls[CALLS] and known[SIGNATURE, row] == signature(fitness, row)


@kernel
def turn_outlier_away(
    stop: int,
    fronts: IndexMatrix,
    fitness: Matrix,
    discarded: Indices,
    box: Matrix,
    known: Matrix,
    calls: Counts,
    measure: Step,
    lines: Matrix,
    point: Vector,
    volume: Vector,
) -> int:
    """Discard a newcomer if, in the box that it would bring, it adds less than any member is known to."""
    members, shrinkage, least, newcomer = fronts[len(fronts) - 1][:stop], 1.0, np.inf, 0
    for axis in range(len(fronts)):
        low, high = fitness[axis, fronts[axis, 0]], fitness[axis, fronts[axis, stop - 1]]
        scale_axis(axis, low, high, members, fitness, lines)
        shrinkage *= (box[1, axis] - box[0, axis]) / max(high - low, 1e-300)
    for position in range(stop):
        if is_known(members[position], fitness, known, calls):
            least = min(least, known[VALUE, members[position]])
        else:
            newcomer = position
    measure_member(newcomer, stop, lines, point, measure, 0)
    discarded[0] = members[newcomer]
    return least < np.inf and volume[0] < least * shrinkage


@kernel
def cut_by_contribution(
    start: int,
    stop: int,
    capacity: int,
    turn_away: Step,
    fronts: IndexMatrix,
    fitness: Matrix,
    discarded: Indices,
    box: Matrix,
    known: Matrix,
    calls: Counts,
    measure: Step,
    lines: Matrix,
    point: Vector,
    volume: Vector,
    blockers: Indices,
    rays: Matrix,
    lengths: Vector,
    stretch: Matrix,
    cones: Vector,
    scores: Vector,
    tree: Indices,
    places: Indices,
) -> None:
    """Discard the least contributor, and repeat.

    Contributions grow when a point leaves, so an old value is a lower bound until a newcomer borders on it.
    Only the member with the least bound has to be measured again.
    """
    size, members = stop - start, fronts[len(fronts) - 1][start:stop]
    scores, measured_at, shortened_by = scores[:size], places, tree
    if discard_if_infeasible(members, fitness, discarded[: stop - capacity]):
        calls[CALLS] += calls[CALLS] > 1  # what was known of other rows no longer holds
        return
    drifted = outgrown = False
    for axis in range(len(fronts)):
        low, high = fitness[axis, fronts[axis, start]], fitness[axis, fronts[axis, stop - 1]]
        drifted |= max(abs(low - box[0, axis]), abs(high - box[1, axis])) > TOLERATED_DRIFT * (high - low)
        outgrown |= high - box[1, axis] > TOLERATED_DRIFT * (box[1, axis] - box[0, axis])
        outgrown |= box[0, axis] - low > FARTHEST_BELOW * (box[1, axis] - box[0, axis])
    if outgrown and calls[CALLS] > 1 and turn_away.run(start, stop):
        return
    # A new box means measuring everyone again. One that is merely too large can wait until that has paid off.
    calls[DISCARDED] += stop - capacity
    drifted = outgrown or calls[CALLS] == 1 or (drifted and 2 * calls[DISCARDED] >= size)
    calls[DISCARDED] *= not drifted
    for axis in range(len(fronts)):
        if drifted:
            box[0, axis], box[1, axis] = fitness[axis, fronts[axis, start]], fitness[axis, fronts[axis, stop - 1]]
        scale_axis(axis, box[0, axis], box[1, axis], members, fitness, lines)

    newcomers = 0
    for position in range(size):
        row = members[position]
        is_new = drifted or not is_known(row, fitness, known, calls)
        scores[position] = 0.0 if is_new else known[VALUE, row]
        measured_at[position], shortened_by[position] = is_new, position
        newcomers += is_new
    for position in range(size):
        if measured_at[position]:
            # Newcomers that tie can hide a member from one another, which the wider list makes up for.
            found, scores[position] = measure_member(position, size, lines, point, measure, WIDELY), volume[0]
            if len(rays):
                copy(lengths, rays[members[position]])
            for turn in range(found if newcomers < size else 0):
                other = blockers[turn]
                if measured_at[other] or shortened_by[other] == position:
                    continue
                scores[other], shortened_by[other] = 0.0, position
                if len(rays):
                    scores[other] = shorten_rays(rays[members[other]], lines, other, position, stretch, cones)

    build_tree(tree, scores)
    for turn in range(1, stop - capacity + 1):
        while measured_at[tree[1]] != turn:
            measure_member(tree[1], size, lines, point, measure, 0)
            if len(rays):
                copy(lengths, rays[members[tree[1]]])
            measured_at[tree[1]] = turn
            rescore(tree, scores, tree[1], volume[0])
        discarded[turn - 1] = members[tree[1]]
        lines[0, tree[1]] = ABSENT
        rescore(tree, scores, tree[1], LEFT)
    calls[CALLS] += 1
    for position in range(size):
        row = members[position]
        known[VALUE, row], known[SIGNATURE, row] = scores[position], signature(fitness, row)
        known[STAMP, row] = calls[CALLS] if scores[position] < LEFT else 0
