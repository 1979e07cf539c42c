"""Rankings fill `ranks` for the parents and the children together: 0 for the best front, then 1, and so on."""

import numpy as np

from autonsga.components._geometry.staircases import by_staircases
from autonsga.components._geometry.strength import by_strength
from autonsga.engine.population import BETTER, REVISED, WORSE, relate
from autonsga.engine.python import PythonCall, whole_numbers
from autonsga.engine.state import Run
from autonsga.native.kernel import Counts, IndexMatrix, Indices, Matrix, Vector, WordMatrix, helper, kernel
from autonsga.native.ordering import are_equal
from autonsga.native.step import Rows, Step
from autonsga.parameters.declaration import Component, Role


def _in_python(run: Run, component: Component, ranks: Rows, changes: Counts) -> Step:
    call = PythonCall(run, component, {})

    def rank(start: int, stop: int) -> None:
        ranks.array[:stop] = 0  # compiled code reads them before a failure halts the loop
        given = call.filled(0, stop, "ranks", np.zeros(stop, int))
        ranks.array[:stop] = whole_numbers(given, stop, f"the ranking must give ranks from 0 to {stop - 1}.")

    return run.callback(rank)


ranking = Role("ranking", reads=("candidates",), writes=("ranks",), adapter=_in_python)
NOBODY, EVERYBODY = np.uint64(0), ~np.uint64(0)
FEW_CHILDREN = 2
LOW_BITS, LOW_MASK = 24, 2**24 - 1
SWEPT_ROWS = 1000  # from here on, a sweep of three objectives beats the quadratic bit sets
BATCH, MANY_FRONTS = 16, 20
TWIN = 2**31  # added to a row that equals the one before it


@ranking("dominance", space="paper")
def dominance(run: Run, ranks: Rows, changes: Counts) -> Step:
    """Non-dominated sorting. A feasible solution dominates an infeasible one, and a smaller violation a larger."""
    if run.objective_count == 2:
        lines = {"entries": run.spare[1], "seconds": np.empty(run.rows), "tails": np.empty(run.rows)}
        sort = run.kernel(sort_in_two, ranks=ranks, lows=np.empty(BATCH, np.int64), **lines)
    elif run.objective_count == 3 and run.rows >= SWEPT_ROWS:
        sort = by_staircases(run, ranks)
    else:
        sort = run.kernel(sort_in_many, ranks=ranks, words=np.zeros((3, run.rows), np.uint64))
    return run.kernel(rank_children, ranks=ranks, sort=sort, changes=changes)


@ranking("strength", space="full")
def strength(run: Run, ranks: Rows, changes: Counts) -> Step:
    """Rank a solution by how many others its dominators dominate, in all: SPEA2's (Zitzler et al., 2001)."""
    layers = np.zeros(run.rows, np.uint32)
    return by_strength(run, ranks, layers, run.build(dominance(), ranks=Rows(layers), changes=changes))


@kernel
def rank_children(
    ranks: Indices, sort: Step, population_size: int, fitness: Matrix, changes: Counts, spare: IndexMatrix
) -> None:
    """The parents' ranks still hold, so a child that displaces at most one of them needs no sort."""
    if len(ranks) > population_size + FEW_CHILDREN or changes[REVISED]:
        sort.run(0, len(ranks))
        return
    for child in range(population_size, len(ranks)):
        relation = spare[0][:child]
        relate(fitness, child, relation)
        # Each maximum is over numbers whose high bits are all set for the wanted relation alone, which vectorises.
        dominator = best_loser = last_loser = dominated = np.uint32(0)
        for row in range(child):
            if_better, if_worse = (relation[row] ^ WORSE) << LOW_BITS, (relation[row] ^ BETTER) << LOW_BITS
            dominator = max(dominator, np.uint32(if_better | ranks[row]))
            best_loser = max(best_loser, np.uint32(if_worse | (ranks[row] ^ LOW_MASK)))
            last_loser = max(last_loser, np.uint32(if_worse | row))
            dominated = np.uint32(dominated + (relation[row] == WORSE))
        own = (dominator & LOW_MASK) + 1 if dominator >> LOW_BITS == BETTER | WORSE else 0
        ranks[child], best_dominated = own, (best_loser & LOW_MASK) ^ LOW_MASK
        if dominated == 1:
            ranks[last_loser & LOW_MASK] = max(own + 1, best_dominated)
        elif dominated and best_dominated <= own:
            sort.run(0, len(ranks))
            return


@helper
def peel(front: int, entries: Indices, seconds: Vector, ranks: Indices) -> int:
    """Give every entry this rank, and keep those that are dominated. Return their number."""
    kept, least, is_member = np.uint64(0), np.inf, False
    for position in range(len(entries)):
        entry, second = entries[position], seconds[position]
        is_member = (second < least) | (is_member & (entry >= TWIN))
        least = second if second < least else least
        ranks[entry & LOW_MASK], entries[kept], seconds[kept] = front, entry, second
        kept += np.uint64(not is_member)
    return int(np.int64(kept))


@helper
def sweep(peeled: int, entries: Indices, seconds: Vector, ranks: Indices, tails: Vector, lows: Counts) -> None:
    """Search among the least second objective of each front so far (Jensen, 2003).

    A batch of solutions is searched for at once, so that the searches do not wait for each other.
    """
    fronts = rank = 0
    for block in range(0, len(entries), BATCH):
        batch, length = seconds[block : min(block + BATCH, len(entries))], fronts + 1
        for turn in range(len(batch)):
            lows[turn] = 0
        while length > 1:
            half = length >> 1
            for turn in range(len(batch)):
                lows[turn] += half * (tails[np.uint64(lows[turn] + half - 1)] <= batch[turn])
            length -= half
        for turn in range(len(batch)):
            entry, low, tails[np.uint64(fronts)] = entries[block + turn], lows[turn], np.inf
            while tails[np.uint64(low)] <= batch[turn]:  # the batch's earlier solutions have lowered it
                low += 1
            rank = rank if entry >= TWIN else low
            ranks[entry & LOW_MASK], tails[np.uint64(rank)] = peeled + rank, batch[turn]
            fronts = max(fronts, rank + 1)


@kernel
def sort_in_two(
    ranks: Indices, fitness: Matrix, orders: IndexMatrix, entries: Indices, seconds: Vector, tails: Vector, lows: Counts
) -> None:
    """Go along the first objective, once for each front while those are large, and then once for all the rest."""
    left, last_first, last_second = len(ranks), np.nan, np.nan
    for position in range(left):
        row = orders[0, position]
        first, second = fitness[0, row], fitness[1, row]
        entries[position], seconds[position] = row + TWIN * ((first == last_first) & (second == last_second)), second
        last_first, last_second = first, second
    front = 0
    while left:
        before, left = left, peel(front, entries[:left], seconds, ranks)
        front += 1
        if (before - left) * MANY_FRONTS < before:
            sweep(front, entries[:left], seconds, ranks, tails, lows)
            return


@kernel
def sort_in_many(ranks: Indices, fitness: Matrix, orders: IndexMatrix, words: WordMatrix) -> None:
    """Find dominators by intersecting bit sets (Moreno et al., 2021), 64 at a time so that memory stays linear."""
    size, order = len(ranks), orders[0]
    bit, dominators, members = words[0], words[1], words[2]
    for row in range(size):
        ranks[row] = 0
    for block in range(0, size, 64):
        end = min(block + 64, size)
        seen = NOBODY
        for position in range(block, end):
            row = order[np.uint64(position)]
            dominators[row] = seen
            bit[row] = np.uint64(1) << np.uint64(position - block)
            seen |= bit[row]
        for position in range(end, size):
            dominators[order[np.uint64(position)]] = EVERYBODY
        for axis in range(1, len(orders)):
            seen, line = NOBODY, orders[axis]
            for position in range(size):
                row = line[position]
                dominators[row] &= seen
                seen |= bit[row]

        top = 0  # one more than the highest rank in the block
        for position in range(block, size):
            row = order[np.uint64(position)]
            rank, level, found = int(np.int64(ranks[row])), top, dominators[row]
            if top <= 4:
                for front in range(top):
                    rank = max(rank, (front + 1) * ((members[front] & found) != NOBODY))
            elif found:
                while level > rank and not members[np.uint64(level - 1)] & found:
                    level -= 1
                rank = max(rank, level)
            if position < end:
                if position and are_equal(fitness, row, order[position - 1]):
                    rank = int(np.int64(ranks[order[position - 1]]))
                members[np.uint64(rank)] |= bit[row]
                top = max(top, rank + 1)
            ranks[row] = rank
        for position in range(block, end):
            row = order[np.uint64(position)]
            bit[row] = members[ranks[row]] = NOBODY
