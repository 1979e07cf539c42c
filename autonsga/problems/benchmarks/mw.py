"""MW1-14 (Ma and Wang, 2019): constraints that cut, move or break up the front."""

from functools import partial
from math import pi, sqrt

import numpy as np

from autonsga.common import limits
from autonsga.common.errors import UserError
from autonsga.native.kernel import Matrix, Vector, flattened, helper, kernel
from autonsga.native.maths import LN2, cos_pi, exp2, larger, power, series, sin_pi, total
from autonsga.problems.base import Benchmark, sized_name
from autonsga.problems.benchmarks.fronts import first_feasible
from autonsga.problems.benchmarks.shapes import cube, descending_part, fold, front_size, plane, sphere

ROOT2 = sqrt(2)
ARCTAN_SERIES = tuple((-1) ** term / (2 * term + 1) for term in range(12))
CONSTRAINTS = {3: 2, 5: 3, 7: 2, 10: 3, 11: 4, 12: 2, 13: 2}
UPPER = {6: 1.1, 11: ROOT2, 13: 1.5, 14: 1.5}
SCALABLE = (4, 8, 14)
# The paper's three distance functions, and one for generating fronts, which reads the distance from the last variable.
BIASED, MULTIMODAL, LINKED, GIVEN = range(4)
DISTANCES = dict.fromkeys((1, 4, 5, 9, 12), BIASED) | dict.fromkeys((2, 6, 8, 10, 13), MULTIMODAL)


def make(number: int, sizes: dict[str, int]) -> Benchmark:
    family, usual = f"MW{number}", 3 if number in SCALABLE else 2
    objectives = limits.whole(f"{family}'s m", sizes.get("m", usual), 2, limits.OBJECTIVES)
    if objectives != 2 and number not in SCALABLE:
        raise UserError(f"{family} has two objectives. Only MW4, MW8 and MW14 take another m.")
    variables = sizes.get("n", 15 + max(0, objectives - 3))
    variables = limits.whole(f"{family}'s n", variables, objectives + 1, limits.VARIABLES)
    if number in SCALABLE:
        name = sized_name(family, {"n": variables, "m": objectives}, {"n": 15, "m": 3})
    else:
        name = sized_name(family, {"n": variables}, {"n": 15})
    return _benchmark(name, number, variables, objectives, DISTANCES.get(number, LINKED))


def _benchmark(name: str, number: int, variables: int, objectives: int, landscape: int) -> Benchmark:
    bounds = np.zeros(variables), np.full(variables, UPPER.get(number, 1.0))
    true_front, constraints = partial(front, number, objectives), CONSTRAINTS.get(number, 1)
    return Benchmark(name, bounds, objectives, evaluate, true_front, constraints, number=number, landscape=landscape)


def front(number: int, objectives: int) -> Matrix:
    if number == 4:
        return plane(objectives)
    if number == 8:
        points = sphere(objectives)
        return points[np.sin(6 * np.arcsin(points[:, -1])) ** 2 <= 0.5]
    if number == 14:

        def height(share: Vector) -> Vector:
            return 6 - np.exp(1.5 * share) - 1.5 * np.sin(1.1 * np.pi * (1.5 * share) ** 2)

        shares = descending_part(height, cube(objectives - 1, front_size(objectives)))
        return np.column_stack([1.5 * shares, height(shares).mean(axis=1)])
    reduced = _benchmark("", number, 2, 2, GIVEN)

    def measure(shares: Vector, steps: Vector) -> tuple[Matrix, Matrix]:
        if number in (5, 6, 7, 11):
            shares = np.sin(shares * np.pi / 2)  # evenly along the arc
        points, constraints = reduced.measure(np.column_stack([shares * reduced.upper[0], steps]))
        if number == 11:
            # (1, 1) is feasible but nothing near it is, so no search finds it. It would hide a piece of the front.
            constraints[np.isclose(points, 1).all(axis=1)] = 1
        return points, constraints

    isolated = []
    if number == 5:
        # The tips of its feasible wedges. No ray would meet them exactly.
        angles = np.pi / 4 + np.outer([-0.5, 0.5], np.pi / 2 - np.cbrt(np.arange(8) * np.pi / 6)).ravel()
        isolated = list(zip(np.cos(angles), np.sin(angles), strict=True))
    return first_feasible(measure, 0.8, isolated)


@helper
def _exp(x: float) -> float:
    return exp2(x / LN2)


@helper
def _angle(x: float, y: float) -> float:
    """The angle of a point of the first quadrant. Halving it three times makes the series short."""
    tangent = y / (x + sqrt(x * x + y * y))
    for _ in range(2):
        tangent /= 1.0 + sqrt(1.0 + tangent * tangent)
    return 8.0 * tangent * series(tangent * tangent, ARCTAN_SERIES)


@helper
def _distance_terms(values: Vector, shifts: Vector, terms: Vector, landscape: int, width: int, objectives: int) -> None:
    if landscape == BIASED:
        for site in range(len(values)):
            offset = power(values[site], float(width - objectives)) - 0.5 - 0.5 * shifts[site]
            terms[site] = 1.0 - _exp(-10.0 * offset * offset)
    elif landscape == MULTIMODAL:
        for site in range(len(values)):
            depth = 1.0 - _exp(-10.0 * (values[site] - shifts[site]) ** 2)
            terms[site] = 0.1 / width * depth * depth + 1.5 - 1.5 * cos_pi(2.0 * depth)
    elif landscape == LINKED:
        for site in range(1, len(values)):
            terms[site] = 2.0 * (values[site] + (values[site - 1] - 0.5) ** 2 - 1.0) ** 2
    else:
        for site in range(len(values)):
            terms[site] = values[site]


@helper
def _linear(number: int, x: float, distance: float, c: Vector) -> tuple[float, float]:
    f1, f2 = x, distance - (0.85 * x if number == 1 else x)
    wave = sin_pi((2.0 if number == 1 else 3.0 if number == 2 else 0.75) * ROOT2 * (f2 - f1)) ** 2
    if number == 3:
        c[0] = f1 + f2 - 1.05 - 0.45 * wave**3
        c[1] = 0.85 - f1 - f2 + 0.3 * wave
    else:
        c[0] = f1 + f2 - 1.0 - 0.5 * wave**4
    return f1, f2


@helper
def _circular(number: int, x: float, distance: float, c: Vector) -> tuple[float, float]:
    squared_radius = 2.0 if number == 11 else 1.1 * 1.1 if number == 6 else 1.0
    f1, f2 = distance * x, distance * sqrt(larger(squared_radius - x * x, 0.0))
    angle, square = _angle(f1, f2), f1 * f1
    norm = square + f2 * f2
    if number == 5:
        wave = sin_pi(6.0 / pi * (0.5 * pi - 2.0 * abs(angle - 0.25 * pi)) ** 3)
        c[0] = norm - (1.7 - 0.4 * f1 * f2 / norm) ** 2
        c[1] = (1.0 + 0.5 * wave) ** 2 - norm
        c[2] = (1.0 - 0.45 * wave) ** 2 - norm
    elif number == 6:
        wave = cos_pi(6.0 / pi * angle**4) ** 10
        c[0] = (f1 / (1.0 + 0.15 * wave)) ** 2 + (f2 / (1.0 + 0.75 * wave)) ** 2 - 1.0
    elif number == 7:
        wave = sin_pi(4.0 / pi * angle) ** 8
        c[0] = norm - (1.2 + 0.4 * wave * wave) ** 2
        c[1] = (1.15 - 0.2 * wave) ** 2 - norm
    else:
        c[0] = -(3.0 - square - f2) * (3.0 - 2.0 * square - f2)
        c[1] = (3.0 - 0.625 * square - f2) * (3.0 - 7.0 * square - f2)
        c[2] = -(1.62 - 0.18 * square - f2) * (1.125 - 0.125 * square - f2)
        c[3] = (2.07 - 0.23 * square - f2) * (0.63 - 0.07 * square - f2)
    return f1, f2


@helper
def _parabolic(number: int, x: float, distance: float, c: Vector, exponent: float) -> tuple[float, float]:
    bent = power(x, 0.6 if number == 9 else exponent)
    if number == 9:
        f1, f2 = distance * x, distance * (1.0 - bent)
        inner = (1.0 - 0.64 * f1 * f1 - f2) * (1.0 - 0.36 * f1 * f1 - f2)
        outer = (1.35**2 - (f1 + 0.35) ** 2 - f2) * (1.15**2 - (f1 + 0.15) ** 2 - f2)
        c[0] = inner if inner < outer else outer
    else:
        f1, f2 = distance * bent, distance * (1.0 - bent * bent)
        square = f1 * f1
        c[0] = -(2.0 - 4.0 * square - f2) * (2.0 - 8.0 * square - f2)
        c[1] = (2.0 - 2.0 * square - f2) * (2.0 - 16.0 * square - f2)
        c[2] = (1.0 - square - f2) * (1.2 - 1.2 * square - f2)
    return f1, f2


@helper
def _rippled(number: int, x: float, distance: float, c: Vector) -> tuple[float, float]:
    f1 = distance * x
    if number == 12:
        f2 = distance * (0.85 - 0.8 * x - 0.08 * abs(sin_pi(3.2 * x)))
        c[0], c[1] = -1.0, 1.0
        for side, height, slope, period in (
            (0, 1.0, 0.625, 1.6),
            (0, 1.4, 0.875, 1.6),
            (1, 1.0, 0.8, 1.5),
            (1, 1.8, 1.125, 1.6),
        ):
            c[side] *= height - slope * f1 - f2 + 0.08 * sin_pi(2.0 * (f2 / height - f1 / period))
    else:
        f2 = distance * (5.0 - _exp(x) - 0.5 * abs(sin_pi(3.0 * x)))
        room = 5.0 - 0.5 * sin_pi(3.0 * f1) - f2
        c[0] = -(room - 1.0 - f1 - 0.5 * f1 * f1) * (room - 1.0 - 0.7 * f1)
        c[1] = (room - _exp(f1)) * (room - 1.0 - 0.4 * f1)
    return f1, f2


@helper
def _scalable(number: int, x: Vector, distance: float, f: Vector, along: Vector, across: Vector) -> float:
    """Fills the objectives, and returns the one constraint."""
    last = len(f) - 1
    if number == 14:
        height = ceiling = 0.0
        for turn in range(last):
            f[turn], wave = x[turn], 1.5 * sin_pi(1.1 * x[turn] ** 2)
            height += 6.0 - _exp(x[turn]) - wave
            ceiling += 5.1 - x[turn] - 0.5 * x[turn] ** 2 - wave
        f[last] = distance * height / last
        return f[last] - ceiling / last
    for turn in range(last):
        along[turn] = 1.0 - x[turn] if number == 4 else cos_pi(0.5 * x[turn])
        across[turn] = x[turn] if number == 4 else sin_pi(0.5 * x[turn])
    fold(f, along, across, distance)
    # The objectives' sum in MW4, and their norm in MW8, is the distance.
    wave = sin_pi(2.5 * (2.0 * f[last] - distance) if number == 4 else 3.0 * x[0]) ** 2
    return distance - 1.0 - 0.4 * wave**4 if number == 4 else distance**2 - (1.25 - 0.5 * wave) ** 2


@kernel
def evaluate(
    children: Matrix, child_objectives: Matrix, child_constraints: Matrix, number: int, landscape: int, work: Matrix
) -> None:
    (count, width), objectives, terms, shifts = children.shape, child_objectives.shape[1], work[0], work[1]
    for row in range(count):
        for column in range(width):
            shifts[np.uint64(row * width + column)] = column * (1.0 / width)
    _distance_terms(flattened(children), shifts, terms, landscape, width, objectives)
    for row in range(count):
        distance = 1.0 + total(terms[row * width + objectives - 1 : (row + 1) * width])
        x, f, c = children[row, 0], child_objectives[row], child_constraints[row]
        if number == 4 or number == 8 or number == 14:
            c[0] = _scalable(number, children[row], distance, f, work[2], work[3])
        elif number <= 3:
            f[0], f[1] = _linear(number, x, distance, c)
        elif number <= 7 or number == 11:
            f[0], f[1] = _circular(number, x, distance, c)
        elif number <= 10:
            f[0], f[1] = _parabolic(number, x, distance, c, 1.0 if landscape == GIVEN else float(width))
        else:
            f[0], f[1] = _rippled(number, x, distance, c)
