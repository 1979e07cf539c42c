"""The best front so far, for components that steer by it: whom to mate, what to evaluate, which operator pays."""

from typing import Any

import numpy as np

from autonsga.components._archives.bounded import BoundedArchive
from autonsga.components._geometry.exclusive import REFERENCE
from autonsga.components._geometry.hypervolume import ABSENT, by_contribution, measuring
from autonsga.engine.population import LARGEST_OBJECTIVE
from autonsga.engine.state import Run
from autonsga.native.kernel import Counts, IndexMatrix, Indices, Matrix, Vector, Words, flattened, helper, kernel
from autonsga.native.maths import clamp, copy, exp2, larger, log2
from autonsga.native.ordering import shift_up
from autonsga.native.random import below, uniform
from autonsga.native.step import Step

# Beyond two objectives, measuring one point takes time in proportion to the front's size.
MOST_IN_TWO, MOST_IN_THREE, MOST_IN_MANY = 30_000, 300, 120
MOST_VALUES = 10_000_000
LOW, PER_WIDTH = range(2)
FARTHEST = 1e6  # widths of the front
SAMPLED = 16


class Front:
    """`unit[:count[0]]` is the feasible front, scaled to its own box and sorted on the last objective.

    `ranked` has the row in `designs` of each of those. A `score` step values `point` against them, in `volume[0]`.
    """

    def __init__(self, run: Run) -> None:
        objectives = run.objective_count
        capacity = {2: MOST_IN_TWO, 3: MOST_IN_THREE}.get(objectives, MOST_IN_MANY)
        capacity = min(capacity, MOST_VALUES // run.variable_count)
        archive = BoundedArchive(run, capacity, _cut, name="front")
        members, rows = archive.members, capacity + 1 + run.brood
        self.arrays: dict[str, Any]
        if objectives == 2:
            self.arrays = {
                "unit": np.empty((rows, 2)),
                "point": np.empty(2),
                "volume": np.empty(1),
                "measure": run.idle,
            }
        else:
            self.arrays = dict(measuring(objectives, rows, REFERENCE))
        self.arrays |= {"count": np.zeros(1, np.int64), "box": np.zeros((2, objectives)), "size": members.size}
        self.arrays |= {"ranked": np.zeros(rows, np.uint32), "designs": members.designs, "kept": members.fitness}
        self.arrays["score"] = run.kernel(score_in_two if objectives == 2 else score_in_many, **self.arrays)
        self.gains = np.zeros(run.brood)  # the hypervolume that each child of the generation adds
        self.refresh = run.kernel(take_view, fronts=members.fronts, **self.arrays)
        if members.size[0]:  # the population has a new size
            self.refresh.run(0, 0)
        run.learning += [run.kernel(measure_gains, gains=self.gains, **self.arrays), archive.step, self.refresh]


def front_of(run: Run) -> Front:
    if run.front is None:
        run.front = Front(run)
    return run.front


def _cut(run: Run, rows: int, **store: Any) -> Step:
    if run.objective_count == 2:
        return run.kernel(cut_a_small_step, **store)
    return by_contribution(run, rows, REFERENCE, **store)


@kernel
def cut_a_small_step(stop: int, fronts: IndexMatrix, fitness: Matrix, discarded: Indices, rng: Words) -> None:
    """Discard the least contributor of a sample, since looking at all of a large front would cost too much."""
    members, least = fronts[0], np.inf
    for _ in range(SAMPLED):
        place = 1 + below(rng, stop - 2)
        before, row, after = members[place - 1], members[place], members[place + 1]
        area = (fitness[0, after] - fitness[0, row]) * (fitness[1, before] - fitness[1, row])
        if area <= least:
            least, discarded[0] = area, row


@kernel
def take_view(
    kept: Matrix, fronts: IndexMatrix, size: Counts, count: Counts, box: Matrix, unit: Matrix, ranked: Indices
) -> None:
    members, objectives = size[0], len(kept)
    ranked[0] = fronts[0, 0]
    count[0] = members if kept[0, ranked[0]] < LARGEST_OBJECTIVE else 0
    if count[0] == 0:
        return
    for objective in range(objectives):
        line, order = kept[objective], fronts[min(objective, len(fronts) - 1)]
        first, last = line[order[0]], line[order[members - 1]]
        # A single point has no extent, and any scale will do.
        width = abs(last - first) if last != first else 0.1 * abs(first) + (first == 0.0)
        box[LOW, objective], box[PER_WIDTH, objective] = min(first, last), 1.0 / max(width, 1e-300)
    if objectives == 2:  # the front may be long
        firsts, seconds, pairs = kept[0], kept[1], flattened(unit)
        left, bottom, across, up = box[LOW, 0], box[LOW, 1], box[PER_WIDTH, 0], box[PER_WIDTH, 1]
        for place in range(members):
            row = ranked[place] = fronts[0, np.uint64(members - 1 - place)]
            pairs[2 * place], pairs[2 * place + 1] = (firsts[row] - left) * across, (seconds[row] - bottom) * up
        return
    for place in range(members):
        row = ranked[place] = fronts[objectives - 1, place]
        for objective in range(objectives):
            unit[place, objective] = (kept[objective, row] - box[LOW, objective]) * box[PER_WIDTH, objective]


@helper
def scaled(value: float, box: Matrix, objective: int) -> float:
    return clamp((value - box[LOW, objective]) * box[PER_WIDTH, objective], -FARTHEST, FARTHEST)


@helper
def count_below(unit: Matrix, size: int, level: float) -> int:
    """How many of the first rows are at most `level` in the last objective."""
    low, length, last = 0, size + 1, np.uint64(unit.shape[1] - 1)
    while length > 1:  # without a branch on the data
        half = length >> 1
        low += half & -np.int64(unit[np.uint64(low + half - 1), last] <= level)  # type: ignore[assignment]
        length -= half
    return low


@helper
def within_reference(point: Vector) -> None:
    """A point that extends the front would move the reference with it, so it counts as lying at the front's end."""
    for objective in range(len(point)):
        point[objective] = min(point[objective], 1.0)


@kernel
def score_in_two(stop: int, unit: Matrix, point: Vector, volume: Vector) -> None:
    """The area that the point adds or, if it is dominated, minus how far it would have to move."""
    place = count_below(unit, stop, point[1])
    if place and unit[place - 1, 0] <= point[0]:
        low, length = 0, place  # along the front one margin grows and the other shrinks
        while length > 1:
            half = length >> 1
            middle = np.uint64(low + half - 1)
            low += half & -np.int64(point[0] - unit[middle, 0] < point[1] - unit[middle, 1])  # type: ignore[assignment]
            length -= half
        behind = min(point[0] - unit[low, 0], point[1] - unit[low, 1])
        volume[0] = -max(behind, point[0] - unit[low - 1, 0]) if low else -behind
        return
    within_reference(point)
    right, level, area = unit[place - 1, 0] if place else REFERENCE, point[1], 0.0
    left, above = point[0], flattened(unit[place:stop])
    for row in range(stop - place):
        if not right > left:
            break
        area += (right - left) * larger(above[2 * row + 1] - level, 0.0)
        right, level = above[2 * row], larger(above[2 * row + 1], level)
    volume[0] = area + max(right - point[0], 0.0) * max(REFERENCE - level, 0.0)


@kernel
def score_in_many(stop: int, unit: Matrix, point: Vector, volume: Vector, measure: Step) -> None:
    behind, last = -1.0, len(point) - 1
    for row in range(count_below(unit, stop, point[last])):
        margin = min(point[0] - unit[row, 0], point[1] - unit[row, 1], point[last] - unit[row, last])
        for objective in range(2, last):
            margin = min(margin, point[objective] - unit[row, objective])
        behind = max(behind, margin)
    if behind >= 0.0:
        volume[0] = -behind
        return
    within_reference(point)
    measure.run(0, stop)


@helper
def pretend(point: Vector, unit: Matrix, size: int) -> None:
    """Add a point that nothing dominates to the view, which the next refresh undoes."""
    place = count_below(unit, size, point[len(point) - 1])
    shift_up(flattened(unit[place : size + 1]), len(point))
    copy(point, unit[place])
    while len(point) == 2 and place < size and unit[place + 1, 0] > point[0]:
        unit[place + 1, 0] = point[0]  # the searches in two objectives need a staircase
        place += 1


@kernel
def measure_gains(
    stop: int,
    strict_fitness: Matrix,
    population_size: int,
    gains: Vector,
    kept: Matrix,
    ranked: Indices,
    count: Counts,
    box: Matrix,
    point: Vector,
    volume: Vector,
    score: Step,
) -> None:
    """While nothing is feasible, a smaller violation is a gain."""
    for child in range(stop):
        row = population_size + child
        gains[child] = 0.0
        if count[0] == 0:
            gains[child] = 1e-3 if strict_fitness[0, row] < kept[0, ranked[0]] else 0.0
        elif strict_fitness[0, row] < LARGEST_OBJECTIVE:
            for objective in range(len(point)):
                point[objective] = scaled(strict_fitness[objective, row], box, objective)
            score.run(0, count[0])
            gains[child] = clamp(volume[0], 0.0, 1.0)


@helper
def contribution(place: int, size: int, unit: Matrix, point: Vector, volume: Vector, measure: Step) -> float:
    if len(point) == 2:
        right = unit[place - 1, 0] if place else REFERENCE
        above = unit[place + 1, 1] if place + 1 < size else REFERENCE
        return (right - unit[place, 0]) * (above - unit[place, 1])
    copy(unit[place], point)
    unit[place, 0] = ABSENT
    measure.run(0, size)
    unit[place, 0] = point[0]
    return volume[0]


@helper
def best_contributor(
    rivals: int, size: int, unit: Matrix, point: Vector, volume: Vector, measure: Step, rng: Words
) -> int:
    """A tournament among places in the view."""
    winner, best = 0, -1.0
    for _ in range(rivals if size > 1 else 0):
        place = below(rng, size)
        value = contribution(place, size, unit, point, volume, measure)
        if value > best:
            winner, best = place, value
    return winner


@helper
def an_extreme(size: int, unit: Matrix, rng: Words) -> int:
    """The place of the best point in a random objective."""
    objective, best = below(rng, unit.shape[1]), 0
    if unit.shape[1] == 2:
        return 0 if objective else max(size - 1, 0)
    for place in range(size):
        best = place if unit[place, objective] < unit[best, objective] else best
    return best


@helper
def a_neighbour(place: int, reach: float, size: int, unit: Matrix, rng: Words) -> int:
    """Another place in the view. Every distance up to a share `reach` of the front is as likely as its double."""
    if size < 2:
        return 0
    apart = exp2(uniform(rng) * log2(max(reach * size, 1.0) + 1.0))
    if unit.shape[1] == 2:
        step = int(apart) if uniform(rng) < 0.5 else -int(apart)
        step = step if 0 <= place + step < size else -step
        return min(max(place + step, 0), size - 1)
    nearest, least = place, np.inf
    for _ in range(min(int(size / apart) + 1, SAMPLED)):
        other, square = below(rng, size), 0.0
        for objective in range(unit.shape[1]):
            square += (unit[other, objective] - unit[place, objective]) ** 2
        if other != place and square < least:
            nearest, least = other, square
    return nearest
