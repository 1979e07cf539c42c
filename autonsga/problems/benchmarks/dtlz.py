"""DTLZ1-7 (Deb, Thiele, Laumanns and Zitzler, 2005)."""

from functools import partial

import numpy as np

from autonsga.common import limits
from autonsga.native.kernel import Matrix, Vector, flattened, kernel
from autonsga.native.maths import cos_pi, power, sin_pi, total
from autonsga.problems.base import Benchmark, sized_name
from autonsga.problems.benchmarks.shapes import cube, descending_part, fold, front_size, plane, sphere


def make(number: int, sizes: dict[str, int]) -> Benchmark:
    family = f"DTLZ{number}"
    usual = {1: 7, 7: 22}.get(number, 12)
    objectives = limits.whole(f"{family}'s m", sizes.get("m", 2), 2, limits.OBJECTIVES)
    # The paper keeps the sizes of three objectives for two. Beyond three, each objective adds a variable.
    variables = sizes.get("n", usual + max(0, objectives - 3))
    variables = limits.whole(f"{family}'s n", variables, objectives, limits.VARIABLES)
    name = sized_name(family, {"n": variables, "m": objectives}, {"n": usual, "m": 2})
    bounds = np.zeros(variables), np.ones(variables)
    return Benchmark(name, bounds, objectives, evaluate, partial(front, number, objectives), number=number)


def front(number: int, objectives: int) -> Matrix | None:
    if number == 1:
        return plane(objectives) / 2
    if number <= 4 or (number <= 6 and objectives == 2):
        return sphere(objectives)
    if number <= 6:
        # Beyond three objectives the front is more than this curve (Ishibuchi et al., 2016).
        return sphere(2)[:, [0, 0, 1]] * [0.5**0.5, 0.5**0.5, 1] if objectives == 3 else None

    def height(position: Vector) -> Vector:
        return 2 - position * (1 + np.sin(3 * np.pi * position))

    positions = descending_part(height, cube(objectives - 1, front_size(objectives)))
    return np.column_stack([positions, 2 + height(positions).sum(axis=1)])


@kernel
def evaluate(children: Matrix, child_objectives: Matrix, number: int, work: Matrix) -> None:
    values, (count, width), positions = flattened(children), children.shape, child_objectives.shape[1] - 1
    terms, distances, angles, along, across = work[0], work[1], work[2], work[3], work[4]
    if number == 1 or number == 3:
        for site in range(len(values)):
            offset = values[site] - 0.5
            terms[site] = 100.0 * (1.0 + offset * offset - cos_pi(20.0 * offset))
    elif number == 6:
        for site in range(len(values)):
            terms[site] = power(values[site], 0.1)
    else:
        for site in range(len(values)):
            terms[site] = values[site] if number == 7 else (values[site] - 0.5) * (values[site] - 0.5)
    for row in range(count):
        distance = distances[row] = total(terms[row * width + positions : (row + 1) * width])
        for turn in range(positions):
            angle = children[row, turn]
            if (number == 5 or number == 6) and turn:
                angle = (0.5 + distance * angle) / (1.0 + distance)
            angles[np.uint64(row * positions + turn)] = angle

    angles = angles[: count * positions]
    if number == 4:
        for site in range(len(angles)):
            angles[site] = power(angles[site], 100.0)
    if number == 1:
        for site in range(len(angles)):
            along[site], across[site] = angles[site], 1.0 - angles[site]
    elif number == 7:
        for site in range(len(angles)):
            along[site] = angles[site] * (1.0 + sin_pi(3.0 * angles[site]))
    else:
        for site in range(len(angles)):
            along[site], across[site] = cos_pi(0.5 * angles[site]), sin_pi(0.5 * angles[site])
    for row in range(count):
        objectives, first = child_objectives[row], row * positions
        if number == 7:
            for turn in range(positions):
                objectives[turn] = children[row, turn]
            height = (2.0 + 9.0 * distances[row] / (width - positions)) * (positions + 1)
            objectives[positions] = height - total(along[first : first + positions])
        else:
            fold(objectives, along[first:], across[first:], (1.0 + distances[row]) * (0.5 if number == 1 else 1.0))
