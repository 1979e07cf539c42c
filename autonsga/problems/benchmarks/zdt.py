"""ZDT1-4 and ZDT6 (Zitzler, Deb and Thiele, 2000)."""

from functools import partial
from math import sqrt

import numpy as np

from autonsga.common import limits
from autonsga.native.kernel import Matrix, Vector, flattened, kernel
from autonsga.native.maths import LN2, cos_pi, exp2, sin_pi, total
from autonsga.problems.base import Benchmark, sized_name
from autonsga.problems.benchmarks.shapes import descending_part, front_size

ZDT6_LEAST_FIRST = 0.2807753191


def make(number: int, sizes: dict[str, int]) -> Benchmark:
    usual = 30 if number <= 3 else 10
    variables = limits.whole(f"ZDT{number}'s n", sizes.get("n", usual), 2, limits.VARIABLES)
    lower, upper = np.zeros(variables), np.ones(variables)
    if number == 4:
        lower[1:], upper[1:] = -5, 5
    name = sized_name(f"ZDT{number}", {"n": variables}, {"n": usual})
    return Benchmark(name, (lower, upper), 2, evaluate, partial(front, number, front_size(2)), number=number)


def front(number: int, size: int) -> Matrix:
    """Points at even steps of the first objective."""

    def height(first: Vector) -> Vector:
        if number in (2, 6):
            return 1 - first**2
        return 1 - np.sqrt(first) - (first * np.sin(10 * np.pi * first) if number == 3 else 0)

    first = np.linspace(ZDT6_LEAST_FIRST if number == 6 else 0, 1, size)
    if number == 3:
        first = descending_part(height, first)
    return np.column_stack([first, height(first)])


@kernel
def evaluate(children: Matrix, child_objectives: Matrix, number: int, work: Matrix) -> None:
    terms, width = flattened(children), children.shape[1]
    if number == 4:
        values, terms = terms, work[0]
        for site in range(len(values)):
            terms[site] = values[site] * values[site] - 10.0 * cos_pi(4.0 * values[site]) + 10.0
    for row in range(len(children)):
        first, rest = children[row, 0], total(terms[row * width + 1 : (row + 1) * width])
        if number == 6:
            wave = sin_pi(6.0 * first) * sin_pi(6.0 * first)
            first = 1.0 - exp2(-4.0 * first / LN2) * wave * wave * wave
            distance = 1.0 + 9.0 * sqrt(sqrt(rest / (width - 1)))
        else:
            distance = 1.0 + (rest if number == 4 else 9.0 * rest / (width - 1))
        drop = first * first / distance if number == 2 or number == 6 else sqrt(first * distance)
        if number == 3:
            drop += first * sin_pi(10.0 * first)
        child_objectives[row, 0], child_objectives[row, 1] = first, distance - drop
