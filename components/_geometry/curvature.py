"""AGE-MOEA's scores (Panichella, 2019). The first front is taken to be the unit sphere of some norm Lp."""

import numpy as np

from autonsga.components._geometry.frames import SCALE, fit_frame_to, gather
from autonsga.components._geometry.niching import solve
from autonsga.engine.population import LARGEST_OBJECTIVE
from autonsga.engine.state import Run
from autonsga.native.kernel import Counts, IndexMatrix, Indices, Matrix, Vector, helper, kernel
from autonsga.native.maths import bits_of, clamp, larger, log2, power
from autonsga.native.ordering import POSITION_BITS
from autonsga.native.step import Step

NEAREST, SECOND, CLOSENESS, SUM = range(4)


def survival_scores(run: Run, fronts: IndexMatrix, ranked: Counts) -> Step:
    objectives = run.objective_count
    return run.kernel(
        score_front,
        fronts=fronts,
        frame=np.empty((2, objectives)),
        norm=np.ones(1),
        points=np.empty((objectives, run.rows)),
        lines=np.empty((4, run.rows)),
        waiting=np.empty(run.rows, np.uint32),
        system=np.empty((objectives, objectives + 1)),
    )


@helper
def fitting_norm(points: Matrix, size: int) -> float:
    """The p for which the point nearest to the diagonal would have length 1, were it on the diagonal."""
    objectives, least, middle = len(points), np.inf, 1.0
    for position in range(size):
        total = square = 0.0
        for objective in range(objectives):
            total += points[objective, position]
            square += points[objective, position] ** 2
        if square - total * total / objectives < least:
            least, middle = square - total * total / objectives, total / objectives
    norm = -log2(float(objectives)) / log2(larger(middle, 1e-300))
    return min(norm, 20.0) if norm > 0.1 else 1.0


@helper
def closeness(points: Matrix, position: int, norm: float) -> float:
    """One over a point's distance from the ideal point."""
    total = 1e-300
    for objective in range(len(points)):
        total += power(abs(points[objective, position]), norm)
    return clamp(power(total, -1.0 / norm), 0.0, 1e8)


@helper
def swap(points: Matrix, lines: Matrix, waiting: Indices, first: int, second: int) -> None:
    waiting[first], waiting[second] = waiting[second], waiting[first]
    for objective in range(len(points)):
        points[objective, first], points[objective, second] = points[objective, second], points[objective, first]
    for line in range(SUM):
        lines[line, first], lines[line, second] = lines[line, second], lines[line, first]


@helper
def nearest_to_axis(points: Matrix, size: int, axis: int) -> int:
    least, nearest = np.inf, 0
    for position in range(size):
        square = 0.0
        for objective in range(len(points)):
            square += points[objective, position] ** 2 if objective != axis else 0.0
        if square < least:
            least, nearest = square, position
    return nearest


@helper
def scale_to_intercepts(points: Matrix, size: int, frame: Matrix, system: Matrix) -> None:
    """Those of the plane through the extremes, which are the last points. A plane that is askew changes nothing."""
    objectives = len(points)
    for axis in range(objectives):
        system[axis, objectives] = 1.0
        for objective in range(objectives):
            system[axis, objective] = points[objective, size - 1 - axis]
    solve(system)
    for objective in range(objectives):
        if not 0.1 < system[objective, objectives] < 1e6:
            return
    for objective in range(objectives):
        frame[SCALE, objective] *= system[objective, objectives]
        for position in range(size):
            points[objective, position] *= system[objective, objectives]


@helper
def meet(points: Matrix, chosen: int, size: int, norm: float, lines: Matrix) -> None:
    """Let the first points take a chosen one among their two nearest."""
    nearest, second, sums = lines[NEAREST], lines[SECOND], lines[SUM]
    for position in range(size):
        sums[position] = 0.0
    for objective in range(len(points)):
        line = points[objective]
        value = line[chosen]
        for position in range(size):
            sums[position] += power(abs(line[position] - value), norm)
    for position in range(size):
        distance, best = power(sums[position], 1.0 / norm), nearest[position]
        second[position] = clamp(distance, best, second[position])
        nearest[position] = distance if distance < best else best


@kernel
def score_front(
    start: int,
    stop: int,
    fronts: IndexMatrix,
    fitness: Matrix,
    density: Vector,
    population_size: int,
    frame: Matrix,
    norm: Vector,
    points: Matrix,
    lines: Matrix,
    waiting: Indices,
    system: Matrix,
) -> None:
    """Score later fronts by closeness. From the first, pick the extremes, and then always the best of the rest.

    That is the one with the greatest distances to its two nearest picks, times its closeness.
    """
    members, size, objectives = fronts[0][start:stop], stop - start, len(fitness)
    for position in range(size):
        waiting[position], density[members[position]] = members[position], 0.0
    if fitness[0, members[0]] >= LARGEST_OBJECTIVE:
        return
    if start == 0:
        fit_frame_to(fitness, members, frame)
    gather(fitness, members, frame, points)
    if start > 0:
        for position in range(size):
            density[members[position]] = closeness(points, position, norm[0])
        return

    left = size
    for axis in range(min(objectives, size)):
        swap(points, lines, waiting, nearest_to_axis(points, left, axis), left - 1)
        left -= 1
        density[waiting[left]] = np.inf
    if left == 0:
        norm[0] = 1.0
        return
    scale_to_intercepts(points, size, frame, system)
    norm[0] = fitting_norm(points, left)
    nearest, second, close = lines[NEAREST], lines[SECOND], lines[CLOSENESS]
    for position in range(left):
        nearest[position], second[position], close[position] = np.inf, np.inf, closeness(points, position, norm[0])
    unmet = size - 1
    while left > max(size - population_size, 0):
        while unmet >= left:
            meet(points, unmet, left, norm[0], lines)
            unmet -= 1
        best = 0
        for position in range(left):
            score = (nearest[position] + second[position]) * close[position]
            best = max(best, (bits_of(score) & ~POSITION_BITS) | position)
        left -= 1
        swap(points, lines, waiting, best & POSITION_BITS, left)
        density[waiting[left]] = (nearest[left] + second[left]) * close[left] + 1e-300
