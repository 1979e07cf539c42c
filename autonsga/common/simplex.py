"""Evenly spread points on the unit simplex."""

from itertools import combinations
from math import comb

import numpy as np

from autonsga.native.kernel import Matrix


def lattice(objectives: int, most: int) -> Matrix:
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
