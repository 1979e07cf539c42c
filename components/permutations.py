"""Operators for permutations.

A crossover writes to `child` what it makes of `first` and `second`, and is run again with the parents exchanged.
`cuts` are the same both times. A mutation changes each permutation of its `children` in place.
"""

import numpy as np

from autonsga.components.success import choose, success_record, survival
from autonsga.engine.population import MOVE
from autonsga.engine.python import writing_genes
from autonsga.engine.state import Run
from autonsga.native.kernel import IndexMatrix, Indices, Matrix, Vector, Words, flattened, helper, kernel
from autonsga.native.random import below, uniform
from autonsga.native.step import Step
from autonsga.parameters.declaration import Component, Real, Role

permutation_crossover = Role("permutation crossover")
permutation_mutation = Role("permutation mutation", writes=("children",), adapter=writing_genes(inside=True))
# The lines of a crossover's `table`. Those from SCRATCH on are its own.
FIRST, SECOND, CHILD, SCRATCH = range(4)
TABLE_LINES = SCRATCH + 7
INVERSION, INSERTION, SWAP, SCRAMBLE = range(4)


def crossing_step(run: Run, crossover: Component, blocks: IndexMatrix) -> Step:
    """The step that crosses one pair of children."""
    own = {"table": np.zeros((TABLE_LINES, run.variable_count + 1), np.uint32), "cuts": np.zeros(2, np.uint32)}
    return run.kernel(cross_permutations, operator=run.build(crossover, **own), blocks=blocks, **own)


@kernel
def cross_permutations(
    children: Matrix,
    blocks: IndexMatrix,
    operator: Step,
    table: IndexMatrix,
    cuts: Indices,
    rng: Words,
) -> None:
    """Cross each permutation of two rows. The operator's `stop` is the permutation's size."""
    for block in range(len(blocks)):
        one, other = children[0][blocks[block, 0] : blocks[block, 1]], children[1][blocks[block, 0] : blocks[block, 1]]
        low, high = two_places(len(one), rng)
        cuts[0], cuts[1] = min(low, high), max(low, high) + 1
        first, second = table[FIRST][: len(one)], table[SECOND]
        to_items(one, first)
        to_items(other, second)
        operator.run(0, len(one))
        to_genes(table[CHILD], one)
        for place in range(len(first)):
            first[place], second[place] = second[place], first[place]
        operator.run(0, len(one))
        to_genes(table[CHILD], other)


@helper
def to_items(genes: Vector, items: Indices) -> None:
    """The operators use items as indices, so whatever the genes are, these stay in range."""
    last = np.uint32(len(genes) - 1)
    for place in range(len(genes)):
        items[place] = min(np.uint32(np.int32(genes[place])), last)


@helper
def to_genes(items: Indices, genes: Vector) -> None:
    for place in range(len(genes)):
        genes[place] = np.int32(items[place])


@helper
def two_places(size: int, rng: Words) -> tuple[int, int]:
    """Different ones, if there are two."""
    first, second = below(rng, size), below(rng, size - 1)
    return first, min(second + (second >= first), size - 1)


@helper
def find_places(order: Indices, places: Indices) -> None:
    for place in range(len(order)):
        places[order[place]] = place


@helper
def pick_free(items: Indices, is_free: Indices, picked: Indices) -> int:
    count = np.uint64(0)
    for place in range(len(items)):
        item = items[place]
        picked[count] = item
        count += is_free[item]
    return int(np.int64(count))


@permutation_crossover("OX")
@kernel
def order_crossover(stop: int, table: IndexMatrix, cuts: Indices) -> None:
    """Keep a stretch of one parent, and go on after it with the other items in the other's order (Davis, 1985)."""
    first, second, child = table[FIRST][:stop], table[SECOND][:stop], table[CHILD]
    is_free, rest, begin, end = table[SCRATCH], flattened(table[SCRATCH + 1 :]), np.int64(cuts[0]), np.int64(cuts[1])
    kept = first[begin:end]
    for item in range(stop):
        is_free[item] = 1
    for place in range(len(kept)):
        is_free[kept[place]] = 0
    count = pick_free(second[end:], is_free, rest[end:])
    pick_free(second[:end], is_free, rest[end + count :])
    wrapped = rest[stop:]
    for place in range(stop):  # one loop of a fixed length, whose end can be predicted
        own, after, before = first[place], rest[place], wrapped[place]
        child[place] = before if place < begin else own if place < end else after


@permutation_crossover("PMX")
@kernel
def partially_mapped(stop: int, table: IndexMatrix, cuts: Indices) -> None:
    """Swap items of one parent until a stretch of it matches the other (Goldberg and Lingle, 1985)."""
    first, second, child, places = table[FIRST], table[SECOND], table[CHILD][:stop], table[SCRATCH]
    for place in range(stop):
        child[place] = second[place]
    find_places(child, places)
    for place in range(cuts[0], cuts[1]):
        wanted, displaced = first[place], child[place]
        child[places[wanted]], child[place] = displaced, wanted
        places[displaced], places[wanted] = places[wanted], place


@permutation_crossover("CX")
@kernel
def cycle_crossover(stop: int, table: IndexMatrix) -> None:
    """Take the cycles of places from each parent in turn, so every item is where a parent has it (Oliver, 1987)."""
    first, second, child, places = table[FIRST][:stop], table[SECOND], table[CHILD], table[SCRATCH]
    find_places(first, places)
    for place in range(stop):
        child[place] = stop
    source = FIRST
    for start in range(stop):
        if child[start] == stop:
            member = np.uint32(start)
            while child[member] == stop:
                child[member] = table[source, member]
                member = places[second[member]]
            if first[start] != second[start]:
                source = FIRST + SECOND - source


@permutation_crossover("edgeRecombination")
@kernel
def edge_recombination(stop: int, table: IndexMatrix, rng: Words) -> None:
    """Follow the parents' edges: a shared one first, then the one to the item with the fewest left (Whitley, 1991)."""
    child, unused, places, degrees = table[CHILD], table[SCRATCH], table[SCRATCH + 1], table[SCRATCH + 2]
    neighbours = table[SCRATCH + 3 :]
    for parent in range(2):
        for place in range(stop):
            item, following = table[parent, place], table[parent, place + 1 if place + 1 < stop else 0]
            neighbours[2 * parent, item], neighbours[2 * parent + 1, following] = following, item
    for item in range(stop):
        unused[item], places[item], degrees[item] = item, item, 4
    item = np.int64(table[FIRST, 0])
    for place in range(stop):
        child[place], left = item, stop - place - 1
        unused[places[item]], places[unused[left]] = unused[left], places[item]
        places[item] = stop
        for side in range(4):
            degrees[neighbours[side, item]] -= 1
        best, least = np.int64(unused[below(rng, left)]), 99.0
        for side in range(4):
            other = neighbours[side, item]
            if places[other] != stop:
                is_shared = side < 2 and (other == neighbours[2, item] or other == neighbours[3, item])
                cost = uniform(rng) + (0.0 if is_shared else 1.0 + degrees[other])
                if cost < least:
                    best, least = np.int64(other), cost
        item = best


@helper
def reverse(genes: Vector) -> None:
    half = len(genes) // 2
    front, back = genes[:half], genes[len(genes) - half :]  # seen to be apart, so that the loop vectorises
    for place in range(half):
        mirror = np.uint64(half - 1 - place)
        front[place], back[mirror] = back[mirror], front[place]


@helper
def move(genes: Vector, kind: int, rng: Words) -> None:
    source, target = two_places(len(genes), rng)
    stretch = genes[min(source, target) : max(source, target) + 1]
    last = len(stretch) - 1
    if kind == INVERSION:
        reverse(stretch)
    elif kind == SWAP:
        stretch[0], stretch[last] = stretch[last], stretch[0]
    elif kind == SCRAMBLE:
        for place in range(1, len(stretch)):
            other = below(rng, place + 1)
            stretch[place], stretch[other] = stretch[other], stretch[place]
    else:
        item = genes[source]
        if source < target:
            for place in range(last):
                stretch[place] = stretch[place + 1]
        else:
            for turn in range(last):
                stretch[np.uint64(last - turn)] = stretch[np.uint64(last - turn - 1)]
        genes[target] = item


@helper
def move_each(children: Matrix, blocks: IndexMatrix, kind: int, rng: Words) -> None:
    for block in range(len(blocks)):
        move(children[0][blocks[block, 0] : blocks[block, 1]], kind, rng)


@permutation_mutation("inversion")
@kernel
def inversion(children: Matrix, blocks: IndexMatrix, rng: Words) -> None:
    """Reverse a stretch. That changes two edges, so it suits a tour."""
    move_each(children, blocks, INVERSION, rng)


@permutation_mutation("insertion")
@kernel
def insertion(children: Matrix, blocks: IndexMatrix, rng: Words) -> None:
    """Move one item to another place. The rest keep their order, so it suits a schedule."""
    move_each(children, blocks, INSERTION, rng)


@permutation_mutation("swap")
@kernel
def swap(children: Matrix, blocks: IndexMatrix, rng: Words) -> None:
    """Exchange two items. The rest keep their places, so it suits an assignment."""
    move_each(children, blocks, SWAP, rng)


@permutation_mutation("scramble")
@kernel
def scramble(children: Matrix, blocks: IndexMatrix, rng: Words) -> None:
    """Shuffle a stretch."""
    move_each(children, blocks, SCRAMBLE, rng)


@permutation_mutation("anyMove")
@kernel
def any_move(children: Matrix, blocks: IndexMatrix, rng: Words) -> None:
    """An inversion, an insertion or a swap, with equal chances."""
    move_each(children, blocks, below(rng, SCRAMBLE), rng)


@permutation_mutation(
    "adaptiveMove",
    space="full",
    floor=Real("moveFloor", default=0.15, tune=(0.02, 0.6), valid=(0, 1), help="The share that ignores success"),
)
def adaptive_move(run: Run, floor: float, blocks: IndexMatrix) -> Step:
    """An inversion, an insertion or a swap, in proportion to how often each has lately entered the population."""
    record = success_record(run, "moves", SCRAMBLE, MOVE, survival())
    return run.kernel(move_by_success, blocks=blocks, record=record, floor=floor)


@kernel
def move_by_success(
    start: int, children: Matrix, blocks: IndexMatrix, record: Matrix, floor: float, lineage: Matrix, rng: Words
) -> None:
    alternative = choose(record, floor, rng)
    lineage[start, MOVE] = alternative
    move_each(children, blocks, alternative - 1, rng)
