"""A tree of boxes over many points, which tells quickly whether any of them dominates another point."""

import numpy as np
from numpy.typing import NDArray

from autonsga.components._geometry.exclusive import lowest_bit
from autonsga.native.kernel import Counts, IndexMatrix, Indices, Matrix, Vector, helper, kernel
from autonsga.native.maths import larger
from autonsga.native.step import compiled_step

FAN = 32  # the most entries of a node
POSITION = 2**26 - 1  # the bits of a sorting key that hold a point's row


def neighbourly_order(points: Matrix, group: int) -> NDArray[np.int64]:
    """The rows, halved by one objective after another until at most `group` are together. Some come twice."""
    halvings = max(len(points) - 1, 0) // group
    groups = 1 << halvings.bit_length()
    order = np.arange(-(-len(points) // groups) * groups) % len(points)
    for turn in range(halvings.bit_length()):
        line = points[:, turn % points.shape[1]]
        # Keys that are all different make the halves the same on every processor.
        keys = ((line - line.min() + 0.0).view(np.int64)[order] & ~POSITION | order).reshape(1 << turn, -1)
        keys.partition(keys.shape[1] // 2)
        order = keys.ravel() & POSITION
    return np.sort(order.reshape(groups, -1))


class Boxes:
    """Each node has one line for each objective, with the least corner of each of its children, or with points.

    The root is node 0. The children of a node follow its `first`, and a leaf's points are its `rows`.
    """

    def __init__(self, points: Matrix) -> None:
        rows = neighbourly_order(points, FAN)
        levels = [_nodes(points[rows])]
        while len(levels[0]) > 1:
            corners = levels[0].min(axis=2)
            levels.insert(0, _nodes(corners.reshape(-1, min(FAN, len(corners)), points.shape[1])))
        inner = sum(map(len, levels[:-1]))
        # Only the root may have fewer than FAN children.
        first = np.append(1, 1 + len(levels[min(1, len(levels) - 1)]) + FAN * np.arange(max(inner - 1, 0)))[:inner]
        self.rows, self.count = rows.astype(np.uint32), len(points)
        self.arrays = {"lines": np.concatenate(levels).reshape(-1, FAN), "first": first, "rows": self.rows}

    def points(self) -> Matrix:
        leaves, objectives = len(self.rows), len(self.arrays["lines"]) // (len(self.arrays["first"]) + len(self.rows))
        lines = self.arrays["lines"].reshape(-1, objectives, FAN)[-leaves:, :, : self.rows.shape[1]]
        points = np.empty((self.count, objectives))
        points[self.rows] = lines.transpose(0, 2, 1)
        return points

    def dominate(self, points: Matrix, are_own: bool = False) -> NDArray[np.bool_]:
        """Which points are dominated. If they `are_own`, so are those that equal an earlier one."""
        order = self.rows.ravel() if are_own else np.arange(len(points), dtype=np.uint32)
        dominated = np.zeros(len(points), np.uint32)
        own = {"points": np.ascontiguousarray(points), "order": order, "dominated": dominated}
        own |= {"waiting": np.empty(8 * FAN, np.int64), "excess": np.empty(FAN)}
        compiled_step(find_dominated, self.arrays | own | {"are_own": are_own}).run(0, 0)
        return dominated > 0


def _nodes(groups: Matrix) -> Matrix:
    nodes = np.full((len(groups), groups.shape[2], FAN), np.inf)
    nodes[:, :, : groups.shape[1]] = groups.transpose(0, 2, 1)
    return nodes


@helper
def entries_below(point: Vector, lines: Matrix, node: int, excess: Vector) -> int:
    """A bit for each entry of the node that is nowhere above the point."""
    last, top = len(point) - 1, node * len(point)
    for first in range(0, last + 1, 3):
        second, third = min(first + 1, last), min(first + 2, last)
        a, b, c = point[first], point[second], point[third]
        line_a, line_b, line_c = lines[top + first], lines[top + second], lines[top + third]
        for entry in range(len(excess)):
            so_far = excess[entry] if first else 0.0
            excess[entry] = larger(larger(line_a[entry] - a, line_b[entry] - b), larger(line_c[entry] - c, so_far))
    bits = 0
    for entry in range(len(excess)):
        bits |= (excess[entry] <= 0.0) << entry
    return bits


@kernel
def find_dominated(
    points: Matrix,
    order: Indices,
    are_own: int,
    lines: Matrix,
    first: Counts,
    rows: IndexMatrix,
    dominated: Indices,
    waiting: Counts,
    excess: Vector,
) -> None:
    """The leaf that held the last dominator is tried first, since neighbours follow one another."""
    lucky = 0
    for turn in range(len(order)):
        row = order[turn]
        point, count = points[row], 1 + (lucky > 0)
        waiting[0], waiting[1] = 0, lucky
        while count and not dominated[row]:
            count -= 1
            node = waiting[count]
            bits = entries_below(point, lines, node, excess)
            while bits:
                entry = lowest_bit(bits)
                bits &= bits - 1
                if node < len(first):
                    waiting[count] = first[node] + entry
                    count += 1
                    continue
                is_better = (are_own > 0) & (rows[node - len(first), entry] < row)
                for objective in range(len(point)):
                    is_better |= lines[node * len(point) + objective, entry] < point[objective]
                if is_better:
                    dominated[row], lucky, bits = 1, node, 0
