"""Dominance among many points in many objectives, where a tree of boxes would have to open most of them.

Each objective is cut into levels. A set of bits says which points are at or below a level, and only the points that
are so in every objective are compared.
"""

import numpy as np
from numpy.typing import NDArray

from autonsga.components._geometry.exclusive import WORD, lowest_bit
from autonsga.native.kernel import IndexMatrix, Indices, Matrix, WordMatrix, Words, helper, kernel
from autonsga.native.step import compiled_step

LEVELS, SAMPLED = 64, 2048
WORDS = 128  # for each set, so that the sets of a block of points stay in the processor's cache


class Sieve:
    """It answers as `Boxes` does."""

    def __init__(self, points: Matrix) -> None:
        self._points, self.count = np.ascontiguousarray(points), len(points)
        sample = np.sort(points[:: len(points) // SAMPLED + 1], axis=0)
        self._edges = sample[np.arange(1, LEVELS) * len(sample) // LEVELS].T
        self._sets = self._sets_of(points)

    def _sets_of(self, points: Matrix) -> IndexMatrix:
        """For each point and objective, the row of its level in the table of sets."""
        sets = np.empty(points.shape, np.uint32)
        for objective, edges in enumerate(self._edges):
            sets[:, objective] = objective * LEVELS + np.searchsorted(edges, points[:, objective])
        return sets

    def points(self) -> Matrix:
        return self._points

    def dominate(self, points: Matrix, are_own: bool = False) -> NDArray[np.bool_]:
        words, dominated = min(WORDS, -(-self.count // WORD)), np.zeros(len(points), np.uint32)
        own = {"kept": self._points, "kept_sets": self._sets, "are_own": are_own, "dominated": dominated}
        own |= {"points": np.ascontiguousarray(points), "sets": self._sets if are_own else self._sets_of(points)}
        own |= {"table": np.empty((len(self._edges) * LEVELS, words), np.uint64), "common": np.empty(words, np.uint64)}
        compiled_step(sift, own).run(0, 0)
        return dominated > 0


@helper
def fill_table(sets: IndexMatrix, table: WordMatrix) -> None:
    for line in range(len(table)):
        for word in range(table.shape[1]):
            table[line, word] = 0
    for row in range(len(sets)):
        for objective in range(sets.shape[1]):
            table[sets[row, objective], np.uint64(row // WORD)] |= np.uint64(1) << np.uint64(row % WORD)
    for line in range(len(table)):
        if line % LEVELS:
            own, below = table[line], table[line - 1]
            for word in range(len(own)):
                own[word] |= below[word]


@helper
def intersect(sets: Indices, table: WordMatrix, common: Words) -> bool:
    """Whether any point is in all these sets."""
    last, found = len(sets) - 1, np.uint64(0)
    for first in range(0, last + 1, 4):
        a, b = table[sets[first]], table[sets[min(first + 1, last)]]
        c, d = table[sets[min(first + 2, last)]], table[sets[min(first + 3, last)]]
        found = np.uint64(0)
        for word in range(len(common)):
            common[word] = a[word] & b[word] & c[word] & d[word] & (common[word] if first else ~np.uint64(0))
            found |= common[word]
        if not found:
            break
    return bool(found)


@kernel
def sift(
    kept: Matrix,
    kept_sets: IndexMatrix,
    points: Matrix,
    sets: IndexMatrix,
    are_own: int,
    dominated: Indices,
    table: WordMatrix,
    common: Words,
) -> None:
    for first in range(0, len(kept), WORD * len(common)):
        fill_table(kept_sets[first : first + WORD * len(common)], table)
        for row in range(len(points)):
            if dominated[row] or not intersect(sets[row], table, common):
                continue
            for word in range(len(common)):
                bits = int(np.int64(common[word]))
                while bits and not dominated[row]:
                    other = first + WORD * word + lowest_bit(bits)
                    bits &= bits - 1
                    is_better, is_worse = (are_own > 0) & (other < row), False
                    for objective in range(points.shape[1]):
                        is_better |= kept[other, objective] < points[row, objective]
                        is_worse |= kept[other, objective] > points[row, objective]
                    dominated[row] = is_better and not is_worse
