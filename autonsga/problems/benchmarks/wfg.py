"""WFG1-9 (Huband, Hingston, Barone and While, 2006): transformations, a reduction to m values, and a shape."""

from functools import partial

import numpy as np

from autonsga.common import limits
from autonsga.common.errors import UserError
from autonsga.native.kernel import Indices, Matrix, Vector, flattened, helper, kernel
from autonsga.native.maths import clamp, cos_pi, power, sin_pi, total
from autonsga.native.ordering import sort_values
from autonsga.problems.base import Benchmark, sized_name
from autonsga.problems.benchmarks.shapes import FINE_GRID, descending_part, fold, plane, sphere

OPTIMUM = 0.35


def make(number: int, sizes: dict[str, int]) -> Benchmark:
    family = f"WFG{number}"
    objectives = limits.whole(f"{family}'s m", sizes.get("m", 2), 2, limits.OBJECTIVES)
    positions = limits.whole(f"{family}'s k", sizes.get("k", 2 * (objectives - 1)), 1, limits.VARIABLES - 1)
    distances = limits.whole(f"{family}'s l", sizes.get("l", 4), 1, limits.VARIABLES - positions)
    if positions % (objectives - 1):
        raise UserError(f"{family}'s k must be a multiple of m - 1 = {objectives - 1}, not {positions}.")
    if number in (2, 3) and distances % 2:
        raise UserError(f"{family}'s l must be even, not {distances}.")
    name = sized_name(family, {"k": positions, "l": distances, "m": objectives}, {"k": 2, "l": 4, "m": 2})
    upper = 2.0 * np.arange(1, positions + distances + 1, dtype=float)
    true_front = partial(front, number, objectives)
    return Benchmark(name, (0 * upper, upper), objectives, evaluate, true_front, number=number, positions=positions)


def front(number: int, objectives: int) -> Matrix | None:
    if number == 3 and objectives > 2:
        return None  # it is more than the intended line (Ishibuchi et al., 2016)
    shape = sphere(objectives) if number >= 4 else plane(2) if number == 3 else _convex_front(number, objectives)
    return shape * 2 * np.arange(1, objectives + 1)


def _convex_front(number: int, objectives: int) -> Matrix:
    """Find where each lattice direction meets the convex shape, one objective at a time, then bend the last."""

    def height(position: Vector) -> Vector:
        if number == 1:
            return 1 - position + np.sin(10 * np.pi * position) / (10 * np.pi)
        return 1 - position * np.cos(5 * np.pi * position) ** 2

    def along(position: Vector) -> Vector:
        return 1 - np.cos(position * np.pi / 2)

    directions = plane(objectives)
    shape = np.ones((len(directions), 1))
    for last in range(1, objectives):
        inner = directions[:, :last].sum(axis=1) / shape.sum(axis=1)
        share = inner / np.maximum(inner + directions[:, last], 1e-300)
        position = np.interp(share, along(FINE_GRID) / (along(FINE_GRID) + along(1 - FINE_GRID)), FINE_GRID)
        is_outermost = last == objectives - 1
        if is_outermost:
            position = descending_part(height, directions[:, 0] if objectives == 2 else position)
        shape = np.column_stack(
            [shape * along(position)[:, None], height(position) if is_outermost else along(1 - position)]
        )
    return np.unique(np.maximum(shape, 0), axis=0)


@helper
def linear_shift(value: float) -> float:
    offset = value - OPTIMUM
    shifted = offset * (1.0 / (1.0 - OPTIMUM) if offset > 0.0 else -1.0 / OPTIMUM)
    # WFG1 raises this to the power 0.02, so only an exact 0 converges, and no float is exactly the optimum.
    return shifted if abs(offset) > 1e-10 else 0.0


@helper
def flat_bias(value: float) -> float:
    return min(value * (0.8 / 0.75), 0.8) + max(value - 0.85, 0.0) * (0.2 / 0.15)


@helper
def deceptive_shift(value: float) -> float:
    aperture, decoy, offset = 0.001, 0.05, value - OPTIMUM
    outer = (decoy - 1.0) / (OPTIMUM - aperture) if offset < 0.0 else (decoy - 1.0) / (1.0 - OPTIMUM - aperture)
    beyond = abs(offset) - aperture
    return 1.0 + beyond * (outer if beyond > 0.0 else 1.0 / aperture)


@helper
def multimodal_shift(value: float, hills: float) -> float:
    offset = value - OPTIMUM
    half = offset * (-0.5 / (1.0 - OPTIMUM) if offset > 0.0 else -0.5 / OPTIMUM)
    return (1.0 + cos_pi(122.0 * (0.5 - half)) + 4.0 * hills * half * half) / (hills + 2.0)


@helper
def dependent_bias(value: float, mean: float) -> float:
    middle = 0.98 / 49.98
    return power(value, 0.02 + 49.98 * (middle - (1.0 - 2.0 * mean) * (middle if mean <= 0.5 else 1.0 - middle)))


@helper
def non_separable(group: Vector, spare: Vector, counts: Indices) -> float:
    size, half = len(group), (len(group) + 1) // 2
    gaps = 0.0
    if size > 64:
        sort_values(group, spare, counts)
        for position in range(size):
            gaps += group[position] * (2 * position + 1 - size)
    else:
        for position in range(size):
            for other in range(position):
                gaps += abs(group[position] - group[other])
    return (total(group) + 2.0 * gaps) / (half * (1 + 2 * size - 2 * half))


@helper
def reduce(group: Vector, first: int, number: int, is_distance: bool, spare: Vector, counts: Indices) -> float:
    if number == 6 or number == 9:
        return non_separable(group, spare, counts)
    result = 0.0
    if number == 1:
        for position in range(len(group)):
            result += (first + position + 1) * group[position]
        return 2.0 * result / (len(group) * (2 * first + len(group) + 1))
    if number <= 3 and is_distance:
        for pair in range(len(group) // 2):
            result += group[2 * pair] + group[2 * pair + 1] + 2.0 * abs(group[2 * pair] - group[2 * pair + 1])
        return result / (1.5 * len(group))
    return total(group) / len(group)


@helper
def transform(values: Vector, width: int, number: int, positions: int, uppers: Vector, means: Vector) -> None:
    """All of a problem's transformations, each as one loop over every child's variables."""
    last_position = 2.0 * positions  # a variable's upper bound tells which one it is
    if number >= 7:
        for row in range(len(values) // width):
            own, mean, running = values[row * width :], means[row * width :], 0.0
            for turn in range(width):
                variable = np.uint64(turn if number == 8 else width - 1 - turn)
                mean[variable] = running / max(turn, 1)
                running += own[variable]
        first, last = (last_position if number == 8 else 0.0), (last_position if number == 7 else 2.0 * width)
        last -= 2.0 * (number == 9)
        for site in range(len(values)):
            biased = dependent_bias(values[site], means[site])
            values[site] = biased if (uppers[site] > first) & (uppers[site] <= last) else values[site]
    if number == 4 or number == 9:
        for site in range(len(values)):
            multimodal, deceptive = (
                multimodal_shift(values[site], 10.0 if number == 4 else 95.0),
                deceptive_shift(values[site]),
            )
            values[site] = deceptive if (number == 9) & (uppers[site] <= last_position) else multimodal
    elif number == 5:
        for site in range(len(values)):
            values[site] = deceptive_shift(values[site])
    else:
        for site in range(len(values)):
            shifted = linear_shift(values[site])
            values[site] = shifted if uppers[site] > last_position else values[site]
    if number == 1:
        for site in range(len(values)):
            flat = flat_bias(values[site])
            values[site] = power(flat if uppers[site] > last_position else values[site], 0.02)


@kernel
def evaluate(
    children: Matrix,
    child_objectives: Matrix,
    number: int,
    positions: int,
    uppers: Vector,
    work: Matrix,
    sites: Indices,
) -> None:
    variables, (count, width), angles_each = flattened(children), children.shape, child_objectives.shape[1] - 1
    values, distances, angles = work[0][: len(variables)], work[1], work[2][: count * angles_each]
    along, across, group = work[3], work[4], positions // angles_each
    for site in range(len(values)):
        values[site] = variables[site] / uppers[site]
    transform(values, width, number, positions, uppers, work[5])
    for row in range(count):
        own = values[row * width : (row + 1) * width]
        distance = distances[row] = clamp(reduce(own[positions:], positions, number, True, work[6], sites), 0.0, 1.0)
        for turn in range(angles_each):
            angle = clamp(
                reduce(own[turn * group : (turn + 1) * group], turn * group, number, False, work[6], sites), 0.0, 1.0
            )
            angles[np.uint64(row * angles_each + turn)] = (
                distance * (angle - 0.5) + 0.5 if number == 3 and turn else angle
            )

    for site in range(len(angles)):
        angle = angles[site]
        sine, cosine = sin_pi(0.5 * angle), cos_pi(0.5 * angle)
        along[site] = sine if number >= 4 else (angle if number == 3 else 1.0 - cosine)
        across[site] = cosine if number >= 4 else (1.0 - angle if number == 3 else 1.0 - sine)
    for row in range(count):
        objectives, first = child_objectives[row], row * angles_each
        if number <= 2:
            angle, wave = angles[first], sin_pi(10.0 * angles[first] + 0.5 * (number == 2))
            across[first] = 1.0 - angle + wave / (10.0 * np.pi) if number == 1 else 1.0 - 0.5 * angle * (1.0 + wave)
        fold(objectives, along[first:], across[first:], 1.0)
        for objective in range(len(objectives)):
            objectives[objective] = distances[row] + 2.0 * (objective + 1) * objectives[objective]
