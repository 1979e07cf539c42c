"""LIR-CMOP1-14 (Fan, Li, Cai, Huang, Fang, You, Mo, Wei and Goodman, 2019): large infeasible regions."""

from functools import partial
from math import sqrt

import numpy as np

from autonsga.common import limits
from autonsga.native.kernel import Matrix, Vector, helper, kernel
from autonsga.native.maths import cos_pi, sin_pi
from autonsga.problems.base import Benchmark, sized_name
from autonsga.problems.benchmarks.fronts import first_feasible
from autonsga.problems.benchmarks.shapes import front_size, sphere

SHIFT, RADIUS, HALF_ROOT2 = 0.7057, 1.7057, sqrt(0.5)
CONCAVE = (1, 3, 6, 8, 9, 12)
# The infeasible ellipses, each turned by 45 degrees: its centre, and its two axes.
THREE_ELLIPSES = [(1.2, 1.2, 2, 6), (2.25, 2.25, 2.5, 12), (3.5, 3.5, 2.5, 10)]
ELLIPSES: dict[int, list[tuple[float, float, float, int]]] = {
    5: [(1.6, 1.6, 2, 4), (2.5, 2.5, 2, 8)],
    6: [(1.8, 1.8, 2, 8), (2.8, 2.8, 2, 8)],
    7: THREE_ELLIPSES,
    8: THREE_ELLIPSES,
    9: [(1.4, 1.4, 1.5, 6)],
    10: [(1.1, 1.2, 2, 4)],
    11: [(1.2, 1.2, 1.5, 5)],
    12: [(1.6, 1.6, 1.5, 6)],
}
WAVE_HEIGHTS = {9: 2.0, 10: 1.0, 11: 2.1, 12: 2.5}


def make(number: int, sizes: dict[str, int]) -> Benchmark:
    variables = limits.whole(f"LIRCMOP{number}'s n", sizes.get("n", 30), 3, limits.VARIABLES)
    return _benchmark(sized_name(f"LIRCMOP{number}", {"n": variables}, {"n": 30}), number, variables)


def _benchmark(name: str, number: int, variables: int, distances_given: bool = False) -> Benchmark:
    return Benchmark(
        name,
        (np.zeros(variables), np.ones(variables)),
        3 if number >= 13 else 2,
        evaluate,
        partial(front, number),
        3 if number in (3, 4, 7, 8, 14) else 2,
        number=number,
        concave=number in CONCAVE,
        ellipses=np.array(ELLIPSES.get(number, []), float).reshape(-1, 4),
        wave_height=WAVE_HEIGHTS.get(number, 0.0),
        distances_given=distances_given,
    )


def front(number: int) -> Matrix:
    if number >= 13:
        return sphere(3) * (RADIUS if number == 13 else 1.75)

    def height(first: Vector) -> Vector:
        return 1 - (first**2 if number in CONCAVE else np.sqrt(first))

    if number <= 4:
        first = np.linspace(0, 1, front_size(2) * (1 if number <= 2 else 3))
        first = first if number <= 2 else first[np.sin(20 * np.pi * first) >= 0.5]
        return np.column_stack([first, height(first)]) + 0.5
    reduced = _benchmark("", number, 3, distances_given=True)

    def measure(shares: Vector, steps: Vector) -> tuple[Matrix, Matrix]:
        """Along rays from the ideal point."""
        first = shares if number in CONCAVE else shares**2
        distances = (steps * height(first), steps * first) if number <= 8 else (steps, steps)
        return reduced.measure(np.column_stack([first, *distances]))

    return first_feasible(measure, 0.2)


@helper
def _distances(x: Vector, number: int, terms: Vector) -> tuple[float, float]:
    """How far the odd and the even variables, counted from 1, are from their best values."""
    width, first = len(x), x[0]
    for column in range(width):
        # The phase counts variables from 0, as jMetal does. The fronts are the same either way.
        turns = 0.5 * first * (column / width if number >= 5 else 1.0)
        terms[column] = (x[column] - sin_pi(turns + 0.5 * (column & 1))) ** 2
    odd = even = 0.0
    for column in range(2, width, 2):
        odd += terms[column]
    for column in range(1, width, 2):
        even += terms[column]
    return odd, even


@helper
def _shells(x: Vector, f: Vector, c: Vector) -> None:
    radius = RADIUS
    for column in range(2, len(x)):
        radius += 10.0 * (x[column] - 0.5) ** 2
    f[0] = radius * cos_pi(0.5 * x[0]) * cos_pi(0.5 * x[1])
    f[1] = radius * cos_pi(0.5 * x[0]) * sin_pi(0.5 * x[1])
    f[2] = radius * sin_pi(0.5 * x[0])
    square = radius * radius
    c[0] = (square - 9.0) * (4.0 - square)
    c[1] = (square - 3.61) * (3.24 - square)
    if len(c) == 3:
        c[2] = (square - 3.0625) * (2.56 - square)


@kernel
def evaluate(
    children: Matrix,
    child_objectives: Matrix,
    child_constraints: Matrix,
    number: int,
    concave: int,
    ellipses: Matrix,
    wave_height: float,
    distances_given: int,
    work: Matrix,
) -> None:
    """For generating fronts, `distances_given` reads the two distances from the second and third variables."""
    for row in range(len(children)):
        x, f, c = children[row], child_objectives[row], child_constraints[row]
        if number >= 13:
            _shells(x, f, c)
            continue
        odd, even = (x[2], x[1]) if distances_given else _distances(x, number, work[0])
        height = 1.0 - (x[0] * x[0] if concave else sqrt(x[0]))
        if number <= 4:
            f[0], f[1] = x[0] + odd, height + even
            c[0], c[1] = (odd - 0.51) * (odd - 0.5), (even - 0.51) * (even - 0.5)
            if number >= 3:
                c[2] = 0.5 - sin_pi(20.0 * x[0])
        elif number <= 8:
            f[0], f[1] = x[0] + 10.0 * odd + SHIFT, height + 10.0 * even + SHIFT
        else:
            f[0], f[1] = RADIUS * x[0] * (10.0 * odd + 1.0), RADIUS * height * (10.0 * even + 1.0)
            c[1] = wave_height - HALF_ROOT2 * (f[0] + f[1]) + sin_pi(4.0 * HALF_ROOT2 * (f[0] - f[1]))
        for one in range(len(ellipses)):
            right, up = f[0] - ellipses[one, 0], f[1] - ellipses[one, 1]
            c[one] = 0.1 - 0.5 * (((right + up) / ellipses[one, 2]) ** 2 + ((up - right) / ellipses[one, 3]) ** 2)
