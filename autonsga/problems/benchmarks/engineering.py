"""Twelve of the RE problems (Tanabe and Ishibuchi, 2020): engineering designs with two or three objectives.

As published, every variable is real and the function rounds those that are discrete. Where the design has
constraints, the last objective is the sum of their violations.
"""

from functools import partial
from math import pi, sqrt

import numpy as np

from autonsga.common.dominance import non_dominated
from autonsga.native.kernel import Matrix, Vector, helper, kernel
from autonsga.native.maths import ROUNDER, larger
from autonsga.problems.base import Benchmark
from autonsga.problems.benchmarks.fronts import searched

ROOT2 = sqrt(2)
BOUNDS: dict[int, tuple[list[float], list[float]]] = {
    21: ([1, ROOT2, ROOT2, 1], [3, 3, 3, 3]),
    22: ([0.2, 0, 0], [15, 20, 40]),
    23: ([1, 1, 10, 10], [100, 100, 200, 240]),
    24: ([0.5, 0.5], [4, 50]),
    25: ([1, 0.6, 0.09], [70, 3, 0.5]),
    31: ([1e-5, 1e-5, 1], [100, 100, 3]),
    32: ([0.125, 0.1, 0.1, 0.125], [5, 10, 10, 5]),
    33: ([55, 75, 1000, 11], [80, 110, 3000, 20]),
    34: ([1] * 5, [3] * 5),
    35: ([2.6, 0.7, 17, 7.3, 7.3, 2.9, 5], [3.6, 0.8, 28, 8.3, 8.3, 3.9, 5.5]),
    36: ([12] * 4, [60] * 4),
    37: ([0] * 4, [1] * 4),
}
# fmt: off
CATALOGUES = {
    # Areas of reinforcement, in square inches.
    22: [
        0.2, 0.31, 0.4, 0.44, 0.6, 0.62, 0.79, 0.8, 0.88, 0.93, 1, 1.2, 1.24, 1.32, 1.4, 1.55, 1.58, 1.6, 1.76, 1.8,
        1.86, 2, 2.17, 2.2, 2.37, 2.4, 2.48, 2.6, 2.64, 2.79, 2.8, 3, 3.08, 3.1, 3.16, 3.41, 3.52, 3.6, 3.72, 3.95,
        3.96, 4, 4.03, 4.2, 4.34, 4.4, 4.65, 4.74, 4.8, 4.84, 5, 5.28, 5.4, 5.53, 5.72, 6, 6.16, 6.32, 6.6, 7.11, 7.2,
        7.8, 7.9, 8, 8.4, 8.69, 9, 9.48, 10.27, 11, 11.06, 11.85, 12, 13, 14, 15,
    ],
    # Diameters of wire, in inches. Thinner ones lie outside the bounds.
    25: [
        0.092, 0.105, 0.12, 0.135, 0.148, 0.162, 0.177, 0.192, 0.207, 0.225, 0.244, 0.263, 0.283, 0.307, 0.331, 0.362,
        0.394, 0.4375, 0.5,
    ],
}
# fmt: on


def make(number: int, sizes: dict[str, int]) -> Benchmark:
    lower, upper = np.array(BOUNDS[number], float)
    catalogue = np.array(CATALOGUES.get(number, []), float)
    true_front = partial(front, number)
    return Benchmark(f"RE{number}", (lower, upper), number // 10, evaluate, true_front, number=number, stock=catalogue)


def front(number: int) -> Matrix:
    problem = make(number, {})
    if number != 36:
        return searched(problem, __name__)
    # A gear train matters by the products of its pairs of teeth, and the most even pair of each product is the best.
    pairs = np.array([(few, many) for many in range(12, 61) for few in range(12, many + 1)], float)
    pairs = pairs[np.unique(pairs.prod(axis=1), return_index=True)[1]]
    points = problem.measure(np.hstack([np.repeat(pairs, len(pairs), axis=0), np.tile(pairs, (len(pairs), 1))]))[0]
    return np.unique(points[non_dominated(points)], axis=0)


@helper
def _whole(value: float) -> float:
    return (value + ROUNDER) - ROUNDER


@helper
def _nearest(stock: Vector, value: float) -> float:
    place = 0
    while place + 1 < len(stock) and stock[place + 1] - value < value - stock[place]:
        place += 1
    return stock[place]


@helper
def _over(value: float, limit: float) -> float:
    return larger(value - limit, 0.0)


@helper
def _four_bar_truss(x: Vector, f: Vector) -> None:
    f[0] = 200.0 * (2.0 * x[0] + ROOT2 * x[1] + sqrt(x[2]) + x[3])
    f[1] = 0.02 * (1.0 / x[0] + ROOT2 / x[1] - ROOT2 / x[2] + 1.0 / x[3])


@helper
def _concrete_beam(area: float, width: float, depth: float, f: Vector) -> None:
    f[0] = 29.4 * area + 0.6 * width * depth
    f[1] = _over(180.0, area * depth - 7.735 * area * area / width) + _over(depth / width, 4.0)


@helper
def _pressure_vessel(shell: float, head: float, radius: float, length: float, f: Vector) -> None:
    f[0] = shell * (0.6224 * radius * length + shell * (3.1661 * length + 19.84 * radius)) + 1.7781 * head * radius**2
    f[1] = _over(0.0193 * radius, shell) + _over(0.00954 * radius, head)
    f[1] += _over(1_296_000.0, pi * radius**2 * (length + 4.0 / 3.0 * radius))


@helper
def _hatch_cover(flange: float, height: float, f: Vector) -> None:
    bending, shear = 4500.0 / (flange * height), 1800.0 / height
    deflection, buckling = 562_000.0 / (700_000.0 * flange * height * height), 7000.0 * flange * flange
    f[0] = flange + 120.0 * height
    f[1] = _over(bending / 700.0, 1.0) + _over(shear / 450.0, 1.0)
    f[1] += _over(deflection / 1.5, 1.0) + _over(bending / buckling, 1.0)


@helper
def _coil_spring(coils: float, diameter: float, wire: float, f: Vector) -> None:
    index = diameter / wire
    curvature = (4.0 * index - 1.0) / (4.0 * index - 4.0) + 0.615 / index
    stiffness = 11.5e6 * wire**4 / (8.0 * coils * diameter**3)
    free_length = 1000.0 / stiffness + 1.05 * (coils + 2.0) * wire
    f[0] = pi * pi * diameter * wire * wire * (coils + 2.0) / 4.0
    # The paper's fifth constraint, on the free length, holds by that length's definition.
    f[1] = _over(8000.0 * curvature * diameter / (pi * wire**3), 189_000.0) + _over(free_length, 14.0)
    f[1] += _over(3.0, index) + _over(300.0 / stiffness, 6.0) + _over(700.0 / stiffness, 1.25)


@helper
def _two_bar_truss(x: Vector, f: Vector) -> None:
    long, short = sqrt(16.0 + x[2] * x[2]), sqrt(1.0 + x[2] * x[2])
    f[0] = x[0] * long + x[1] * short
    f[1] = 20.0 * long / (x[0] * x[2])
    f[2] = _over(f[0], 0.1) + _over(f[1], 1e5) + _over(80.0 * short / (x[2] * x[1]), 1e5)


@helper
def _welded_beam(weld: float, seam: float, height: float, width: float, f: Vector) -> None:
    load, length, young, rigidity = 6000.0, 14.0, 30e6, 12e6
    offset = (0.5 * (weld + height)) ** 2
    radius = sqrt(seam * seam / 4.0 + offset)
    direct = load / (ROOT2 * weld * seam)
    torsion = direct * (length + 0.5 * seam) * radius / (2.0 * (seam * seam / 12.0 + offset))
    shear = sqrt(direct * direct + direct * torsion * seam / radius + torsion * torsion)
    buckling = 4.013 * young * height * width**3 / (6.0 * length * length)
    buckling *= 1.0 - height / (2.0 * length) * sqrt(young / (4.0 * rigidity))
    f[0] = 1.10471 * weld * weld * seam + 0.04811 * height * width * (length + seam)
    f[1] = 4.0 * load * length**3 / (young * width * height**3)
    f[2] = _over(shear, 13_600.0) + _over(6.0 * load * length / (width * height * height), 30_000.0)
    f[2] += _over(weld, width) + _over(load, buckling)


@helper
def _disc_brake(inner: float, outer: float, force: float, surfaces: float, f: Vector) -> None:
    squares, cubes = outer**2 - inner**2, outer**3 - inner**3
    f[0] = 4.9e-5 * squares * (surfaces - 1.0)
    f[1] = 9.82e6 * squares / (force * surfaces * cubes)
    f[2] = _over(20.0, outer - inner) + _over(force / (pi * squares), 0.4)
    f[2] += _over(2.22e-3 * force * cubes / squares**2, 1.0) + _over(900.0, 0.0266 * force * surfaces * cubes / squares)


@helper
def _crashworthiness(a: float, b: float, c: float, d: float, e: float, f: Vector) -> None:
    f[0] = 1640.2823 + 2.3573285 * a + 2.3220035 * b + 4.5688768 * c + 7.7213633 * d + 4.4559504 * e
    f[1] = 6.5856 + a * (1.15 - 0.1106 * a - 0.3695 * d + 0.0861 * e) + b * (0.3628 * d - 1.0427)
    f[1] += c * (0.9738 - 0.3437 * c) + d * (0.8364 + 0.1764 * d)
    f[2] = -0.0551 + a * (0.0181 - 0.0073 * b) + b * (0.1024 - 0.0241 * b + 0.024 * c - 0.0118 * d)
    f[2] += c * (0.0421 - 0.0204 * d - 0.008 * e) + 0.0109 * d * d


@helper
def _speed_reducer(x: Vector, f: Vector) -> None:
    face, module, teeth = x[0], x[1], _whole(x[2])
    length1, length2, shaft1, shaft2, pitch = x[3], x[4], x[5], x[6], x[1] * teeth
    f[0] = 0.7854 * face * module**2 * (10.0 * teeth**2 / 3.0 + 14.933 * teeth - 43.0934)
    f[0] += shaft1**2 * (7.477 * shaft1 + 0.7854 * length1 - 1.508 * face)
    f[0] += shaft2**2 * (7.477 * shaft2 + 0.7854 * length2 - 1.508 * face)
    f[1] = sqrt((745.0 * length1 / pitch) ** 2 + 1.69e7) / (0.1 * shaft1**3)
    stress2 = sqrt((745.0 * length2 / pitch) ** 2 + 1.575e8) / (0.1 * shaft2**3)
    f[2] = _over(1.0 / (face * module * pitch), 1.0 / 27.0) + _over(1.0 / (face * pitch**2), 1.0 / 397.5)
    f[2] += _over(length1**3 / (pitch * shaft1**4), 1.0 / 1.93) + _over(length2**3 / (pitch * shaft2**4), 1.0 / 1.93)
    f[2] += _over(pitch, 40.0) + _over(face / module, 12.0) + _over(5.0, face / module)
    f[2] += _over(1.5 * shaft1 + 1.9, length1) + _over(1.1 * shaft2 + 1.9, length2)
    f[2] += _over(f[1], 1300.0) + _over(stress2, 1100.0)


@helper
def _gear_train(a: float, b: float, c: float, d: float, f: Vector) -> None:
    f[0] = abs(6.931 - c * d / (a * b))
    f[1] = larger(larger(a, b), larger(c, d))
    f[2] = _over(f[0] / 6.931, 0.5)


@helper
def _rocket_injector(a: float, h: float, o: float, t: float, f: Vector) -> None:
    """Of the flow's angle, the areas for hydrogen and oxygen, and the thickness of the oxidiser post's tip."""
    f[0] = 0.692 + a * (0.477 - 0.167 * a - 0.0129 * h - 0.0634 * o - 0.0521 * t) + t * (0.0184 * t - 0.065)
    f[0] += h * (0.0796 * h - 0.687 - 0.0257 * o + 0.00156 * t) + o * (0.0877 * o - 0.08 + 0.00198 * t)
    f[1] = 0.153 + a * (0.175 * a - 0.322 + 0.0185 * h - 0.251 * o + 0.0134 * t) + t * (0.0226 + 0.0192 * t)
    f[1] += h * (0.396 - 0.0701 * h + 0.179 * o + 0.0296 * t) + o * (0.424 + 0.015 * o + 0.0752 * t)
    f[2] = 0.37 + a * (0.0141 * h - 0.205 - 0.135 * a + 0.208 * o + 0.353 * t) + t * (1.019 - 0.423 * t)
    f[2] += h * (0.0307 + 0.0998 * h - 0.0301 * o) + o * (0.108 - 0.226 * o - 0.0497 * t)
    f[2] += a * (0.202 * a * h - 0.281 * a * o - 0.342 * h * h - 0.184 * t * t - 0.281 * h * o)
    f[2] += h * o * (0.281 * o - 0.245 * h)


@kernel
def evaluate(children: Matrix, child_objectives: Matrix, number: int, stock: Vector) -> None:
    for row in range(len(children)):
        x, f = children[row], child_objectives[row]
        if number == 21:
            _four_bar_truss(x, f)
        elif number == 22:
            _concrete_beam(_nearest(stock, x[0]), x[1], x[2], f)
        elif number == 23:
            _pressure_vessel(_whole(x[0]) / 16.0, _whole(x[1]) / 16.0, x[2], x[3], f)
        elif number == 24:
            _hatch_cover(x[0], x[1], f)
        elif number == 25:
            _coil_spring(_whole(x[0]), x[1], _nearest(stock, x[2]), f)
        elif number == 31:
            _two_bar_truss(x, f)
        elif number == 32:
            _welded_beam(x[0], x[1], x[2], x[3], f)
        elif number == 33:
            _disc_brake(x[0], x[1], x[2], x[3], f)
        elif number == 34:
            _crashworthiness(x[0], x[1], x[2], x[3], x[4], f)
        elif number == 35:
            _speed_reducer(x, f)
        elif number == 36:
            _gear_train(_whole(x[0]), _whole(x[1]), _whole(x[2]), _whole(x[3]), f)
        else:
            _rocket_injector(x[0], x[1], x[2], x[3], f)
