"""UF1-10, the unconstrained problems of the CEC 2009 competition (Zhang et al., 2008): curved Pareto sets."""

from functools import partial
from math import sqrt

import numpy as np

from autonsga.common import limits
from autonsga.native.kernel import Matrix, Vector, helper, kernel
from autonsga.native.maths import LN2, cos_pi, exp2, larger, power, sin_pi
from autonsga.problems.base import Benchmark, sized_name
from autonsga.problems.benchmarks.shapes import front_size, plane, sphere


def make(number: int, sizes: dict[str, int]) -> Benchmark:
    objectives = 2 if number <= 7 else 3
    variables = limits.whole(f"UF{number}'s n", sizes.get("n", 30), 2 * objectives - 1, limits.VARIABLES)
    low, high = (0.0, 1.0) if number == 3 else (-2.0, 2.0) if number == 4 or number >= 8 else (-1.0, 1.0)
    lower, upper = np.full(variables, low), np.full(variables, high)
    lower[: objectives - 1], upper[: objectives - 1] = 0, 1
    name = sized_name(f"UF{number}", {"n": variables}, {"n": 30})
    return Benchmark(name, (lower, upper), objectives, evaluate, partial(front, number), number=number)


def front(number: int) -> Matrix:
    if number == 9:
        points = plane(3)
        return points[np.maximum(points[:, 0], points[:, 1]) >= 3 * np.minimum(points[:, 0], points[:, 1]) - 1e-12]
    if number >= 8:
        return sphere(3)
    first = np.linspace(0, 1, 21 if number == 5 else front_size(2) + 1)
    if number == 6:
        first = first[(first == 0) | ((first >= 0.25) & (first <= 0.5)) | (first >= 0.75)]
    return np.column_stack([first, 1 - (np.sqrt(first) if number <= 3 else first**2 if number == 4 else first)])


@helper
def _offsets(x: Vector, number: int, offsets: Vector) -> None:
    """How far each variable is from the Pareto set."""
    width, first = len(x), x[0]
    if number == 2:
        for column in range(width):
            phase = 6.0 * first + (column + 1) / width
            reach = 0.3 * first * first * cos_pi(4.0 * phase) + 0.6 * first
            offsets[column] = x[column] - reach * sin_pi(phase + 0.5 * (1 - (column & 1)))
    elif number == 3:
        for column in range(width):
            offsets[column] = x[column] - power(first, 0.5 + 1.5 * (column - 1) / (width - 2))
    else:
        reach, start = (1.0, 6.0 * first) if number <= 7 else (2.0 * x[1], 2.0 * first)
        for column in range(width):
            offsets[column] = x[column] - reach * sin_pi(start + (column + 1) / width)


@helper
def _penalties(offsets: Vector, number: int, terms: Vector, factors: Vector) -> None:
    if number == 3 or number == 6:
        for column in range(len(offsets)):
            terms[column] = 4.0 * offsets[column] ** 2
            factors[column] = cos_pi(20.0 * offsets[column] / sqrt(column + 1.0))
    elif number == 4:
        for column in range(len(offsets)):
            terms[column] = abs(offsets[column]) / (1.0 + exp2(2.0 / LN2 * abs(offsets[column])))
    elif number == 5 or number == 10:
        weight = 2.0 if number == 5 else 4.0
        for column in range(len(offsets)):
            terms[column] = weight * offsets[column] ** 2 - cos_pi(2.0 * weight * offsets[column]) + 1.0
    else:
        for column in range(len(offsets)):
            terms[column] = offsets[column] ** 2


@helper
def _position(x: Vector, number: int, f: Vector) -> None:
    first = x[0]
    if number <= 4:
        f[0], f[1] = first, 1.0 - (first * first if number == 4 else sqrt(first))
    elif number <= 6:
        ridge = 0.15 * abs(sin_pi(20.0 * first)) if number == 5 else larger(0.7 * sin_pi(4.0 * first), 0.0)
        f[0], f[1] = first + ridge, 1.0 - first + ridge
    elif number == 7:
        f[0] = power(first, 0.2)
        f[1] = 1.0 - f[0]
    elif number == 9:
        ridge = larger(1.1 * (1.0 - 4.0 * (2.0 * first - 1.0) ** 2), 0.0)
        f[0], f[1], f[2] = (0.5 * ridge + first) * x[1], (0.5 * ridge - first + 1.0) * x[1], 1.0 - x[1]
    else:
        level = cos_pi(0.5 * first)
        f[0], f[1], f[2] = level * cos_pi(0.5 * x[1]), level * sin_pi(0.5 * x[1]), sin_pi(0.5 * first)


@kernel
def evaluate(children: Matrix, child_objectives: Matrix, number: int, work: Matrix) -> None:
    width, objectives = children.shape[1], child_objectives.shape[1]
    offsets, terms, factors = work[0][:width], work[1], work[2]
    for row in range(len(children)):
        _offsets(children[row], number, offsets)
        _penalties(offsets, number, terms, factors)
        _position(children[row], number, child_objectives[row])
        # The variables after those of the position are dealt out to the objectives in turn.
        for objective in range(objectives):
            column = objective if objective == objectives - 1 else objective + objectives
            distance, product, count = 0.0, 1.0, 0
            while column < width:
                distance += terms[column]
                if number == 3 or number == 6:
                    product *= factors[column]
                column, count = column + objectives, count + 1
            child_objectives[row, objective] += 2.0 * (distance + 2.0 - 2.0 * product) / count
