"""Non-dominated sorting of many solutions in three objectives, by one sweep along the first.

Each front keeps a staircase: those of its members so far that no other beats on both other objectives. A step is one
number, made of a member's positions in the orders of the second and the third objective, and steps are kept sorted.
"""

import numpy as np

from autonsga.engine.state import Run
from autonsga.native.kernel import Counts, IndexMatrix, Indices, Matrix, helper, kernel
from autonsga.native.ordering import are_equal, shift_up
from autonsga.native.step import Rows, Step

BEGIN, LENGTH, ROOM = range(3)
THIRD = 2**32 - 1  # the bits of a step that hold its position on the third objective
FIRST_ROOM = 8


def by_staircases(run: Run, ranks: Rows) -> Step:
    own = {"steps": np.empty(run.rows, np.int64), "stairs": np.empty((run.rows, 3), np.uint32)}
    # A staircase that outgrows its room moves to twice as much, so it takes less than FIRST_ROOM for each member.
    return run.kernel(sort_in_three, ranks=ranks, store=np.empty(FIRST_ROOM * run.rows, np.int64), **own)


@helper
def step_before(store: Counts, stair: Indices, step: int) -> int:
    """Where in the store the last smaller step is. Every staircase begins with one that is smaller than all."""
    low, length = int(np.int64(stair[BEGIN])), int(np.int64(stair[LENGTH]))
    while length > 1:
        half = length >> 1
        low += half & -np.int64(store[np.uint64(low + half)] < step)  # type: ignore[assignment]
        length -= half
    return low


@kernel
def sort_in_three(
    ranks: Indices, fitness: Matrix, orders: IndexMatrix, steps: Counts, stairs: IndexMatrix, store: Counts
) -> None:
    for position in range(len(ranks)):
        steps[orders[1, position]] = position << 32
    for position in range(len(ranks)):
        steps[orders[2, position]] |= position
    fronts = used = 0
    for position in range(len(ranks)):
        row = orders[0, position]
        if position and are_equal(fitness, row, orders[0, position - 1]):
            ranks[row] = ranks[orders[0, position - 1]]
            continue
        step, rank, beyond, before = steps[row], 0, fronts, used
        while rank < beyond:
            middle = (rank + beyond) >> 1
            found = step_before(store, stairs[np.uint64(middle)], step)
            if store[np.uint64(found)] & THIRD < step & THIRD:
                rank = middle + 1
            else:
                beyond, before = middle, found
        ranks[row], stair = rank, stairs[np.uint64(rank)]
        if rank == fronts:
            stair[BEGIN], stair[LENGTH], stair[ROOM], store[used] = used, 1, FIRST_ROOM, -1
            fronts, used = fronts + 1, used + FIRST_ROOM
        elif stair[LENGTH] == stair[ROOM]:
            for turn in range(stair[LENGTH]):
                store[used + turn] = store[stair[BEGIN] + turn]
            before += used - stair[BEGIN]
            stair[BEGIN], stair[ROOM] = used, 2 * stair[ROOM]
            used += stair[ROOM]

        rest, beaten = store[before + 1 : stair[BEGIN] + stair[LENGTH] + 1], 0
        later = len(rest) - 1
        while beaten < later and rest[np.uint64(beaten)] & THIRD > step & THIRD:
            beaten += 1
        if beaten == 0:
            shift_up(rest, 1)
        elif beaten > 1:
            for turn in range(beaten, later):
                rest[np.uint64(turn - beaten + 1)] = rest[np.uint64(turn)]
        rest[0], stair[LENGTH] = step, stair[LENGTH] + 1 - beaten
