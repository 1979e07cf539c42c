"""Evenly spread points on the unit simplex."""

from itertools import combinations
from math import comb

import numpy as np
from numpy.typing import NDArray


def lattice(objectives: int, most: int) -> NDArray[np.float64]:
    """The finest lattice of Das and Dennis (1998) that has at most `most` points, or else the corners."""
    if objectives == 2:
        shares = np.linspace(0, 1, max(most, 2))
        return np.column_stack([shares, 1 - shares])
    divisions = 1
    while comb(divisions + objectives, objectives - 1) <= most:
        divisions += 1
    slots = divisions + objectives - 1
    bars = np.array(list(combinations(range(slots), objectives - 1)))
    return (np.diff(bars, axis=1, prepend=-1, append=slots) - 1) / divisions


def spread(objectives: int, count: int) -> NDArray[np.float64]:
    """Exactly `count` points: the finest lattice that fits, and the points of a finer one that fall in its gaps."""
    if count < objectives:
        groups = np.arange(objectives) % count == np.arange(count)[:, None]
        return groups / groups.sum(axis=1, keepdims=True)
    points = lattice(objectives, count)
    if len(points) == count:
        return points
    divisions = round(1 / points[points > 0].min())
    finer = lattice(objectives, comb(divisions + objectives, objectives - 1))
    finer = (finer * (divisions + 1) + 1 / objectives) / (divisions + 2)  # drawn in, off the first one's corners
    gaps = np.square(finer * divisions - np.round(finer * divisions)).sum(axis=1).round(9)
    # Equal gaps are taken in a scattered order, so that no objective is favoured.
    scattered = np.arange(len(finer)) * 0.6180339887498949 % 1
    return np.vstack([points, finer[np.lexsort((scattered, -gaps))[: count - len(points)]]])
