"""Shapes that the benchmark families share: for evaluating a point, and for generating true fronts."""

from collections.abc import Callable

import numpy as np

from autonsga.common.simplex import lattice
from autonsga.native.kernel import Matrix, Vector, helper

FINE_GRID = np.linspace(0, 1, 20_001)


@helper
def fold(objectives: Vector, along: Vector, across: Vector, scale: float) -> None:
    """The last objective is scale * across[0], the one before it scale * along[0] * across[1], and so on."""
    last = len(objectives) - 1
    for turn in range(last):
        objectives[np.uint64(last - turn)] = scale * across[turn]
        scale *= along[turn]
    objectives[0] = scale


def front_size(objectives: int) -> int:
    return {2: 2000, 3: 5050}.get(objectives, 2002)


def plane(objectives: int) -> Matrix:
    return lattice(objectives, front_size(objectives))


def sphere(objectives: int) -> Matrix:
    points = plane(objectives)
    if objectives == 2:
        points = np.sin(points * np.pi / 2)  # evenly along the arc
    return points / np.linalg.norm(points, axis=1, keepdims=True)


def cube(dimensions: int, size: int) -> Matrix:
    """Evenly spread points of the unit cube, its lowest and highest corners among them."""
    if dimensions <= 2:
        side = np.linspace(0, 1, int(size ** (1 / dimensions)))
        return np.stack(np.meshgrid(*[side] * dimensions), axis=-1).reshape(-1, dimensions)
    from scipy.stats import qmc

    return np.vstack([qmc.Halton(dimensions, scramble=False).random(size - 1), np.ones(dimensions)])


def descending_part(height: Callable[[Vector], Vector], shares: Vector) -> Vector:
    """Spread `shares` of 0 to 1 over the parts of [0, 1] where `height` is lower than anywhere before."""
    heights = height(FINE_GRID)
    kept = FINE_GRID[np.append(True, heights[1:] < np.minimum.accumulate(heights)[:-1])]
    return kept[np.rint(shares * (len(kept) - 1)).astype(int)]
