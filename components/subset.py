"""Subset selections choose `size` points of a front whose points are distinct and do not dominate one another."""

import numpy as np

from autonsga.components._geometry.exclusive import REFERENCE, exclusive_volume
from autonsga.native.kernel import Counts, Indices, Matrix, Vector, helper, kernel
from autonsga.native.maths import bits_of, larger
from autonsga.native.ordering import build_tree, rescore, shift_up
from autonsga.native.step import Step, compiled_step
from autonsga.parameters.declaration import Role

subset = Role("subset selection")
ROUNDING = 1e-12  # more than the error of a gain that is kept up to date by subtraction
MOST_CELLS, TIGHTENED_TURNS, CACHED_COLUMNS = 48, 200, 512


def normalised(points: Matrix) -> Matrix:
    lines = np.ascontiguousarray(points.T)  # numpy reduces long lines far faster than short rows
    low = lines.min(axis=1, keepdims=True)
    return (lines - low) / np.maximum(lines.max(axis=1, keepdims=True) - low, 1e-300)


@subset("hypervolume")
def greatest_hypervolume(points: Matrix, size: int) -> Indices:
    """The points of greatest hypervolume: exactly in two objectives, and greedily beyond."""
    lines = normalised(points)
    if len(lines) == 2:
        order = np.argsort(points[:, 0]).astype(np.uint32)
        return order[_best_staircase(REFERENCE - lines[0][order], REFERENCE - lines[1][order], size)]
    chosen = np.empty(size, np.uint32)
    own = {"scores": np.full(len(points), -np.inf), "tree": np.empty(2 * len(points), np.uint32), "chosen": chosen}
    own |= {"candidates": lines, "measured_at": np.zeros(len(points), np.uint32)}
    if len(lines) == 3:
        own["scores"] = -np.prod(REFERENCE - lines, axis=0) - ROUNDING
    own |= exclusive_volume(len(lines), size, REFERENCE, most_cells=MOST_CELLS)
    compiled_step(add_greatest_gains, own).run(0, 0)
    return chosen


@subset("distance")
def most_distant(points: Matrix, size: int) -> Indices:
    """The best point of each objective, then always the point farthest from those chosen (Singh et al., 2019)."""
    lines, chosen = normalised(points), np.empty(size, np.uint32)
    best = list(dict.fromkeys(lines.argmin(axis=1)))[:size]
    chosen[: len(best)] = best
    own = {"lines": lines, "chosen": chosen, "nearest": np.full(len(points), np.inf), "squares": np.empty(len(points))}
    compiled_step(add_farthest, own).run(len(best), size)
    return chosen


def thinned(rows: Matrix, objectives: int, size: int) -> Matrix:
    """At most `size` of the rows, in their order, and spread evenly in their first `objectives` columns."""
    return rows[np.sort(most_distant.function(rows[:, :objectives], size))] if len(rows) > size else rows


def _best_staircase(widths: Vector, heights: Vector, size: int) -> Indices:
    """The `size` steps of greatest area, in O(N) memory and a few O(N) passes.

    The best area is concave in the number of steps, so some price for each step makes `size` steps optimal.
    """
    count = len(widths)
    price, previous = np.empty(1), np.empty(count, np.uint32)
    own = {"widths": widths, "heights": heights, "price": price, "previous": previous, "values": np.empty(count)}
    path = np.empty(count, np.uint32)
    climb = compiled_step(best_staircase_at_price, {**own, "hull": np.empty(count, np.uint32), "path": path})

    def area(steps: Indices) -> float:
        return float(widths[steps] @ np.diff(heights[steps], prepend=0.0))

    fewer, more = np.empty(0, np.uint32), np.arange(count, dtype=np.uint32)
    price[0] = 0.5 / size**2
    for attempt in range(200):
        # The area missed falls about as 1/size, which gives good guesses. The chord then always makes progress.
        if attempt >= 4:
            price[0] = (area(more) - area(fewer)) / (len(more) - len(fewer))
        steps = path[: climb.run(0, 0)][::-1].copy()
        if len(steps) == size:
            return steps
        if len(fewer) < len(steps) < len(more):
            fewer, more = (steps, more) if len(steps) < size else (fewer, steps)
        elif attempt >= 4:
            break
        price[0] *= (len(steps) / size) ** 2
    # Both are optimal at this price, and so is the start of one joined to the end of the other.
    extra = size - len(fewer)
    joint = next((turn for turn in range(len(fewer)) if more[turn + extra] <= fewer[turn]), len(fewer))
    return np.concatenate([more[: joint + extra], fewer[joint:]])


@kernel
def best_staircase_at_price(
    widths: Vector, heights: Vector, price: Vector, values: Vector, previous: Indices, hull: Indices, path: Indices
) -> int:
    """Dynamic programming over an upper hull of lines (Bringmann et al., 2014). Lists the steps, the last first."""
    head = tail = best = 0
    for step in range(len(widths)):
        width = widths[step]
        while tail - head > 1:
            first, second = hull[head], hull[head + 1]
            if values[first] - width * heights[first] > values[second] - width * heights[second]:
                break
            head += 1
        below = values[hull[head]] - width * heights[hull[head]] if tail else 0.0
        previous[step] = hull[head] if below > 0.0 else step
        values[step] = max(below, 0.0) + width * heights[step] - price[0]
        while tail - head > 1:
            first, second = hull[tail - 2], hull[tail - 1]
            rise, further = values[second] - values[first], values[step] - values[second]
            if rise * (heights[step] - heights[second]) > further * (heights[second] - heights[first]):
                break
            tail -= 1
        hull[tail] = step
        tail += 1
        best = step if values[step] > values[best] else best
    path[0], length = best, 1
    while previous[path[length - 1]] != path[length - 1]:
        path[length] = previous[path[length - 1]]
        length += 1
    return length


@helper
def take_off_cells(cells: Matrix, candidates: Matrix, scores: Vector) -> None:
    """Each candidate's gain, which is minus its score, loses what it shares with these boxes."""
    for first in range(0, len(scores), CACHED_COLUMNS):
        some = scores[first : first + CACHED_COLUMNS]
        xs, ys, zs = candidates[0][first:], candidates[1][first:], candidates[2][first:]
        for box in range(len(cells)):
            left, front, low = cells[box, 0], cells[box, 1], cells[box, 2]
            right, back, high = cells[box, 3], cells[box, 4], cells[box, 5]
            for column in range(len(some)):
                width = larger(right - larger(left, xs[column]), 0.0)
                depth = larger(back - larger(front, ys[column]), 0.0)
                some[column] += width * depth * larger(high - larger(low, zs[column]), 0.0)


@helper
def measure_gain(candidate: int, chosen: int, candidates: Matrix, point: Vector, measure: Step) -> None:
    for objective in range(len(point)):
        point[objective] = candidates[objective, candidate]
    measure.run(0, chosen)


@kernel
def add_greatest_gains(
    candidates: Matrix,
    chosen: Indices,
    scores: Vector,
    tree: Indices,
    measured_at: Indices,
    measure: Step,
    lines: Matrix,
    point: Vector,
    volume: Vector,
    cells: Matrix,
    filled: Counts,
) -> None:
    """Lazy greedy inclusion (Chen et al., 2020): gains only shrink, so an old one is an upper bound.

    At first each choice changes most gains. In three objectives the bounds are then all tightened in one go.
    """
    last = len(point) - 1
    build_tree(tree, scores)
    for turn in range(len(chosen)):
        while measured_at[tree[1]] != turn + 1:
            measure_gain(tree[1], turn, candidates, point, measure)
            measured_at[tree[1]] = turn + 1
            rescore(tree, scores, tree[1], -volume[0])
        chosen[turn] = tree[1]
        measure_gain(tree[1], turn, candidates, point, measure)
        rescore(tree, scores, tree[1], np.inf)
        if filled[0] and turn < TIGHTENED_TURNS:
            for candidate in range(len(scores)):
                scores[candidate] -= ROUNDING if measured_at[candidate] == turn + 1 else 0.0
            take_off_cells(cells[: filled[0]], candidates, scores)
            build_tree(tree, scores)
        place = turn
        while place and lines[last, place - 1] > point[last]:
            place -= 1
        for objective in range(len(lines)):
            moved = lines[objective][place : turn + 1]
            shift_up(moved, 1)
            moved[0] = point[objective]


@kernel
def add_farthest(start: int, stop: int, lines: Matrix, chosen: Indices, nearest: Vector, squares: Vector) -> None:
    for turn in range(stop - 1):
        for position in range(len(squares)):
            squares[position] = 1e-100  # so that a point that is chosen already, at 0, is never the farthest
        for objective in range(len(lines)):
            line = lines[objective]
            value = line[chosen[turn]]
            for position in range(len(squares)):
                squares[position] += (line[position] - value) * (line[position] - value)
        squares[chosen[turn]] = 0.0
        farthest = 0
        for position in range(len(squares)):
            nearest[position] = min(nearest[position], squares[position])
            farthest = max(farthest, (bits_of(nearest[position]) & ~0xFFFFFFF) | position)
        if turn + 1 >= start:
            chosen[turn + 1] = farthest & 0xFFFFFFF
