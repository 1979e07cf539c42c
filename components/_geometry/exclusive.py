"""The volume that one point alone dominates: exactly in three objectives, and along rays beyond.

The other points are the columns of `lines`, so that loops over them vectorise.
"""

from functools import cache
from typing import Any

import numpy as np

from autonsga.native.kernel import Counts, Indices, Matrix, Vector, helper, kernel
from autonsga.native.maths import bits_of, copy, float_of, larger, whole_vectors
from autonsga.native.ordering import LARGEST, POSITION_BITS
from autonsga.native.step import compiled_step

REFERENCE = 1.1  # on every axis, where the front spans 0 to 1
RAYS = 32
ABSENT = 1e9  # a normalised coordinate that blocks nothing
WORD = 64
# As the `start` of a measure, this also lists the points that bound the region only until others are seen.
WIDELY = 1
GROUP = 5  # objectives to a pass, since storing what a pass finds is much of its work


def exclusive_volume(objectives: int, rows: int, reference: float, most_cells: int = 0) -> dict[str, Any]:
    """A step and its arrays. `measure.run(0, size)` measures `point` against the first `size` columns of `lines`.

    Those are normalised, and sorted on the last objective. The step leaves the contribution in `volume[0]`,
    and returns the number of columns in `blockers`: those that bound it, whose own contributions the point lessens.
    In three objectives, `cells[:filled[0]]` are disjoint boxes in the region, each as its two corners.
    Beyond, `lengths` are those of the rays.
    """
    padded = whole_vectors(rows) + 8
    arrays: dict[str, Any] = {"lines": _aligned(objectives, padded), "point": np.empty(objectives)}
    arrays |= {"volume": np.empty(1), "blockers": np.empty(max(rows, RAYS), np.uint32), "reference": reference}
    arrays |= {"cells": np.empty((most_cells, 6)), "filled": np.zeros(1, np.int64)}
    arrays |= {"stretch": _stretch(objectives), "lengths": np.empty(RAYS), "cones": np.empty(RAYS)}
    if objectives == 3:
        own = {"near": np.empty(padded, np.uint32), "stairs": np.empty((4, rows + 4))}
        return arrays | {"measure": compiled_step(sweep_contribution, arrays | own)}
    own = {"gaps": _aligned(len(arrays["stretch"]), padded), "reach": _aligned(1, padded)[0]}
    return arrays | {"measure": compiled_step(ray_contribution, arrays | own | {"ends": np.empty(RAYS, np.int64)})}


def _aligned(rows: int, columns: int) -> Matrix:
    """Zeros that begin on a line of the processor's cache, where vectors load up to twice as fast."""
    room = np.zeros(rows * columns + 8)
    return room[-room.ctypes.data // 8 % 8 :][: rows * columns].reshape(rows, columns)


@cache
def _stretch(objectives: int) -> Matrix:
    """The reciprocal coordinates of fixed directions in the positive part of the unit sphere, in whole groups."""
    directions = np.abs(np.random.default_rng(0).standard_normal((RAYS, objectives)))
    stretch = np.zeros((objectives + -objectives % GROUP, RAYS))
    stretch[:objectives] = (np.linalg.norm(directions, axis=1, keepdims=True) / directions).T
    return stretch


@helper
def lowest_bit(bits: int) -> int:
    return ((bits_of(float(bits & -bits)) >> 52) & 2047) - 1023


@helper
def list_bits(bits: int, first: int, listed: Indices, count: int) -> int:
    while bits:
        listed[np.uint64(count)] = first + lowest_bit(bits)
        bits &= bits - 1
        count += 1
    return count


@helper
def pad(lines: Matrix, size: int) -> int:
    """Make the columns up to a whole vector block nothing."""
    beyond = lines[0][size:]
    for column in range(8):
        beyond[column] = ABSENT
    return whole_vectors(size)


@helper
def bounding_box(xs: Vector, ys: Vector, zs: Vector, x: float, y: float, z: float) -> tuple[float, float, float]:
    """On each axis, the region ends at the first point that is no worse in the other two.

    The sign bit of being worse makes a gap huge as an unsigned number. Unlike a condition, that vectorises.
    """
    width = height = depth = np.uint64(bits_of(0.5 * ABSENT))
    for other in range(len(xs)):
        a, b, c = bits_of(x - xs[other]), bits_of(y - ys[other]), bits_of(z - zs[other])
        width = min(width, np.uint64(a & LARGEST | (b | c) & ~LARGEST))
        height = min(height, np.uint64(b & LARGEST | (a | c) & ~LARGEST))
        depth = min(depth, np.uint64(c & LARGEST | (a | b) & ~LARGEST))
    return float_of(int(np.int64(width))), float_of(int(np.int64(height))), float_of(int(np.int64(depth)))


@helper
def slab(across: Vector, up: Vector, y: float, low: float, high: float, cells: Matrix, filled: Counts) -> float:
    """The volume under a staircase, between two levels."""
    area = 0.0
    for step in range(len(across) - 1):
        area += (across[step + 1] - across[step]) * (up[step] - y)
        if filled[0] < len(cells):
            cell = cells[filled[0]]
            cell[0], cell[1], cell[2], cell[3], cell[4], cell[5] = (
                across[step],
                y,
                low,
                across[step + 1],
                up[step],
                high,
            )
            filled[0] += 1
    return area * (high - low)


@kernel
def sweep_contribution(
    start: int,
    lines: Matrix,
    stop: int,
    point: Vector,
    reference: float,
    volume: Vector,
    blockers: Indices,
    stairs: Matrix,
    near: Indices,
    cells: Matrix,
    filled: Counts,
) -> int:
    """Sweep up the third objective, keeping the staircase that bounds the uncovered area."""
    xs, ys, zs = lines[0][: pad(lines, stop)], lines[1], lines[2]
    x, y, level = point[0], point[1], point[2]
    width, height, depth = bounding_box(xs, ys, zs, x, y, level)
    count = 0
    if start == WIDELY:
        for other in range(stop):
            near[other] = other
            count += zs[other] <= level
    beneath = count
    for first in range(count & -WORD, len(xs), WORD):
        some_x, some_y, some_z, bits = xs[first : first + WORD], ys[first:], zs[first:], 0
        for other in range(len(some_x)):
            is_within = (some_x[other] - x <= width) & (some_y[other] - y <= height) & (some_z[other] - level <= depth)
            bits |= is_within << other
        count = list_bits(bits & (-1 << max(beneath - first, 0)), first, near, count)
    while beneath < count and zs[near[np.uint64(beneath)]] <= level:
        beneath += 1

    across, up, spare_across, spare_up = stairs[0], stairs[1], stairs[2], stairs[3]
    across[0], up[0], across[1], up[1] = x, reference, reference, y
    steps, found, total, filled[0] = 2, 0, 0.0, 0
    right = top = last_x = last_y = reference
    for turn in range(count):
        # Of the points beneath, the nearest go first: they bound the area so tightly that most others are skipped.
        other = near[np.uint64(beneath - 1 - turn if turn < beneath else turn)]
        past_x, past_y = xs[other] - last_x, ys[other] - last_y
        if larger(larger(xs[other] - right, ys[other] - top), past_x if past_x < past_y else past_y) >= 0.0:
            continue
        corner_x, corner_y = larger(xs[other], x), larger(ys[other], y)
        # One pass without branches copies the steps that stay, and leaves room for the new one.
        kept = place = np.uint64(0)
        is_covered = False
        for step in range(steps):
            left, high = across[step], up[step]
            is_covered |= (left <= corner_x) & (high <= corner_y)
            is_before, is_after = left < corner_x, high < corner_y
            at = kept + np.uint64(is_after)
            spare_across[at], spare_up[at] = left, high
            kept += np.uint64(is_before | is_after)
            place += np.uint64(is_before)
        if is_covered:
            continue
        if zs[other] > level:
            total += slab(across[:steps], up, y, level, zs[other], cells, filled)
            level = zs[other]
        blockers[np.uint64(found)] = other
        found += 1
        spare_across[place], spare_up[place] = last_x, last_y = corner_x, corner_y
        across, up, spare_across, spare_up = spare_across, spare_up, across, up
        steps, right, top = int(np.int64(kept)) + 1, across[kept], up[0]
        if steps == 1:
            break
    volume[0] = total + slab(across[:steps], up, y, level, reference, cells, filled)
    return found


@helper
def five_stretches(stretch: Matrix, first: int, ray: int) -> tuple[float, float, float, float, float]:
    lines = stretch[first:]
    return lines[0, ray], lines[1, ray], lines[2, ray], lines[3, ray], lines[4, ray]


@helper
def passing(gaps: Matrix, along: tuple[float, float, float, float, float], other: int) -> float:
    """How far a ray goes until it has passed a column in a group of objectives."""
    most = larger(gaps[0, other] * along[0], gaps[1, other] * along[1])
    return larger(larger(most, gaps[2, other] * along[2]), larger(gaps[3, other] * along[3], gaps[4, other] * along[4]))


@helper
def cone_volumes(lengths: Vector, objectives: int, cones: Vector) -> float:
    copy(lengths, cones)
    for _ in range(objectives - 1):
        for ray in range(len(lengths)):
            cones[ray] *= lengths[ray]
    total = 0.0
    for ray in range(len(lengths)):
        total += cones[ray]
    return total


@helper
def shorten_rays(lengths: Vector, lines: Matrix, own: int, other: int, stretch: Matrix, reach: Vector) -> float:
    """The estimate for column `own`, whose rays had these `lengths` before the `other` came."""
    for ray in range(len(lengths)):
        reach[ray] = 0.0
    for objective in range(len(lines)):
        gap, along = lines[objective, other] - lines[objective, own], stretch[objective]
        for ray in range(len(lengths)):
            reach[ray] = larger(gap * along[ray], reach[ray])
    for ray in range(len(lengths)):
        lengths[ray] = reach[ray] if reach[ray] < lengths[ray] else lengths[ray]
    return cone_volumes(lengths, len(lines), reach)


@kernel
def ray_contribution(
    lines: Matrix,
    stop: int,
    point: Vector,
    reference: float,
    volume: Vector,
    blockers: Indices,
    stretch: Matrix,
    lengths: Vector,
    cones: Vector,
    ends: Counts,
    gaps: Matrix,
    reach: Vector,
) -> int:
    """An estimate from how far rays from the point go uncovered (Shang et al., 2020).

    A ray's end is the bits of how far it goes, with the column that stops it in the lowest.
    """
    padded, last = pad(lines, stop), len(gaps) - GROUP
    for objective in range(len(point)):
        line, gap, value = lines[objective], gaps[objective], point[objective]
        for other in range(padded):
            gap[other] = line[other] - value
    for ray in range(len(lengths)):
        for first in range(0, last, GROUP):
            group, along = gaps[first:], five_stretches(stretch, first, ray)
            for other in range(padded):
                reach[other] = larger(passing(group, along, other), reach[other] if first else 0.0)
        group, along, end = gaps[last:], five_stretches(stretch, last, ray), bits_of(np.inf)
        for other in range(padded):
            end = min(end, bits_of(larger(passing(group, along, other), reach[other])) & ~POSITION_BITS | other)
        ends[ray], lengths[ray] = end, np.inf
    for objective in range(len(point)):
        room, line = reference - point[objective], stretch[objective]
        for ray in range(len(lengths)):
            lengths[ray] = lengths[ray] if lengths[ray] < room * line[ray] else room * line[ray]
    for ray in range(len(lengths)):
        blockers[ray] = ends[ray] & POSITION_BITS if float_of(ends[ray]) < lengths[ray] else 0
        stopped = float_of(ends[ray] & ~POSITION_BITS)
        lengths[ray] = stopped if stopped < lengths[ray] else lengths[ray]
    volume[0] = cone_volumes(lengths, len(point), cones)
    return RAYS
