"""Sorting, and picking the least, for rows of a `fitness` matrix that has one line for each objective."""

from typing import Any

import numpy as np

from autonsga.native.kernel import IndexMatrix, Indices, Matrix, Vector, helper
from autonsga.native.maths import bits_of

COUNTED_BLOCK, INSERTED_BUCKET, KEYS_IN_A_VECTOR = 128, 12, 16
DIGIT_BITS, DIGIT_VALUES = 7, 128
POSITION_BITS, LARGEST = 2**19 - 1, 2**63 - 1


@helper
def precedes(fitness: Matrix, axis: int, first: int, second: int) -> bool:
    """Whether `first` comes before `second` on one axis. Ties go by all the objectives in turn."""
    if fitness[axis, first] != fitness[axis, second]:
        return fitness[axis, first] < fitness[axis, second]
    for objective in range(len(fitness)):
        if fitness[objective, first] != fitness[objective, second]:
            return fitness[objective, first] < fitness[objective, second]
    return False


@helper
def are_equal(fitness: Matrix, first: int, second: int) -> bool:
    objective = 0
    while objective < len(fitness) and fitness[objective, first] == fitness[objective, second]:
        objective += 1
    return objective == len(fitness)


@helper
def shift_up(values: Any, by: int) -> None:
    """Move all but the last `by` values that many places on."""
    target = values[by:]
    for turn in range(len(target)):
        target[np.uint64(len(target) - 1 - turn)] = values[np.uint64(len(target) - 1 - turn)]


@helper
def insert(fitness: Matrix, axis: int, order: Indices, size: int, newcomers: Indices) -> None:
    """Put a few sorted `newcomers` into the sorted `order[:size]`, each after its equals."""
    for waiting in range(len(newcomers), 0, -1):
        newcomer = newcomers[waiting - 1]
        place = count_up_to(fitness[axis], order[:size], fitness[axis, newcomer])
        while place > 0 and precedes(fitness, axis, newcomer, order[place - 1]):
            place -= 1
        shift_up(order[place : size + waiting], waiting)
        order[place + waiting - 1] = newcomer
        size = place


@helper
def short_key(value: float, least: float) -> np.uint32:
    """Keeps the order, but may tie close values. Twice as many fit a vector, and they compare sooner than floats."""
    return np.uint32((sorting_key(value - least) >> 32) + 2**31)


@helper
def merge(fitness: Matrix, axis: int, order: Indices, size: int, newcomers: Indices) -> None:
    """As `insert`, for many."""
    waiting = len(newcomers)
    while waiting > 0 and size > 0:
        old, new = order[np.uint64(size - 1)], newcomers[np.uint64(waiting - 1)]
        old_is_last = precedes(fitness, axis, new, old)
        order[np.uint64(size + waiting - 1)] = old if old_is_last else new
        size -= old_is_last
        waiting -= 1 - old_is_last
    for position in range(waiting):
        order[position] = newcomers[position]


@helper
def count_up_to(keys: Vector, order: Indices, value: float) -> int:
    """How many rows of the sorted `order` have a key of at most `value`: a binary search without branches."""
    if len(order) == 0:
        return 0
    low, length = 0, len(order)
    while length > 1:
        half = length >> 1
        low += half * (keys[order[np.uint64(low + half - 1)]] <= value)
        length -= half
    return low + (keys[order[np.uint64(low)]] <= value)


@helper
def sort_block(fitness: Matrix, axis: int, first: int, least: float, result: Indices, scratch: Indices) -> None:
    """Sort the rows from `first` on by counting the smaller keys of each, which vectorises."""
    values, taken = fitness[axis][first : first + len(result)], scratch[: len(result)]
    keys = scratch[len(result) :][: len(result) + -len(result) % KEYS_IN_A_VECTOR]
    for position in range(len(keys)):
        keys[position] = 2**32 - 1
    for position in range(len(values)):
        taken[position], keys[position] = 0, short_key(values[position], least)
    for position in range(len(values)):
        key, smaller = keys[position], np.uint32(0)
        for other in range(len(keys)):
            smaller = np.uint32(smaller + (keys[other] < key))
        place = np.int64(smaller + taken[smaller])
        taken[smaller] += 1
        while place > smaller and precedes(fitness, axis, first + position, result[place - 1]):
            result[place] = result[place - 1]
            place -= 1
        result[np.uint64(place)] = first + position


@helper
def ordered(bits: int) -> int:
    """Turns the bits of floats of either sign into integers of the same order, and back."""
    return bits ^ ((bits >> 63) & LARGEST)


@helper
def sorting_key(value: float) -> int:
    return ordered(bits_of(value + 0.0))  # the sum makes -0 into 0


@helper
def share_out(values: Vector, rows: Indices, buffer: Indices, ends: Indices) -> int:
    """Group the rows, stably, in buckets of equal width, and return how many: none if all the values are equal."""
    low, high = LARGEST, -LARGEST
    for position in range(len(rows)):
        buffer[position], key = rows[position], sorting_key(values[rows[position]])
        low, high = min(low, key), max(high, key)
    if low == high:
        return 0
    width, shift = np.uint64(high) - np.uint64(low), np.uint64(0)
    while width >> shift >= np.uint64(len(rows)):
        shift += np.uint64(1)
    buckets = int(np.int64(width >> shift)) + 1
    for bucket in range(buckets):
        ends[bucket] = 0
    for position in range(len(rows)):
        ends[(np.uint64(sorting_key(values[buffer[position]])) - np.uint64(low)) >> shift] += 1
    before = 0
    for bucket in range(buckets):
        ends[bucket], before = before, before + ends[bucket]
    for position in range(len(rows)):
        own = (np.uint64(sorting_key(values[buffer[position]])) - np.uint64(low)) >> shift
        rows[ends[own]] = buffer[position]
        ends[own] += 1
    return buckets


@helper
def sort_by_buckets(fitness: Matrix, axis: int, rows: Indices, buffer: Indices, ends: Indices, stack: Indices) -> None:
    """Split the rows until each bucket is small or all alike, and finish by insertion."""
    stack[0], stack[1], height = 0, len(rows), 2
    while height:
        height -= 2
        first = int(np.int64(stack[height]))
        part, buckets, tie = rows[first : stack[height + 1]], 0, -1
        while not buckets and tie < len(fitness):
            buckets = share_out(fitness[axis if tie < 0 else tie], part, buffer, ends)
            tie += 1
        begin = 0
        for bucket in range(buckets):
            end = int(np.int64(ends[bucket]))
            if end - begin > INSERTED_BUCKET:
                stack[height], stack[height + 1] = first + begin, first + end
                height += 2
            begin = end
    for position in range(1, len(rows)):
        row, place = rows[np.uint64(position)], position
        while place > 0 and precedes(fitness, axis, row, rows[np.uint64(place - 1)]):
            rows[np.uint64(place)] = rows[np.uint64(place - 1)]
            place -= 1
        rows[np.uint64(place)] = row


@helper
def sort_into(
    fitness: Matrix, axis: int, first: int, count: int, order: Indices, size: int, spare: IndexMatrix
) -> None:
    """Add the rows `first:first + count` to the sorted `order[:size]`.

    Each line of `spare` needs room for twice all the rows, and for KEYS_IN_A_VECTOR more.
    """
    newcomers = spare[0][:count]
    if count == 1:
        newcomers[0] = first
    elif count <= COUNTED_BLOCK:
        sort_block(fitness, axis, first, fitness[axis, order[0]] if size else 0.0, newcomers, spare[1])
    else:
        for position in range(count):
            newcomers[position] = first + position
        sort_by_buckets(fitness, axis, newcomers, spare[0][count:], spare[1], spare[1][count:])
    if count * 16 < size:
        insert(fitness, axis, order, size, newcomers)
    else:
        merge(fitness, axis, order, size, newcomers)


@helper
def digit(value: float, shift: int) -> np.uint64:
    """Part of a key that keeps the order of floats of either sign."""
    bits = bits_of(value)
    return (np.uint64(bits ^ ((bits >> 63) | ~LARGEST)) >> np.uint64(shift)) & np.uint64(DIGIT_VALUES - 1)


@helper
def sort_values(values: Vector, spare: Vector, counts: Indices) -> None:
    """A radix sort. Its ten passes end in `values`."""
    source, target = values, spare[: len(values)]
    for shift in range(0, 64, DIGIT_BITS):
        for bucket in range(DIGIT_VALUES):
            counts[bucket] = 0
        for position in range(len(source)):
            counts[digit(source[position], shift)] += 1
        before = 0
        for bucket in range(DIGIT_VALUES):
            counts[bucket], before = before, before + counts[bucket]
        for position in range(len(source)):
            own = digit(source[position], shift)
            target[counts[own]] = source[position]
            counts[own] += 1
        source, target = target, source


@helper
def remove(order: Indices, row: int) -> None:
    """Take `row` out of `order`, closing the gap."""
    place, wanted = np.uint32(0), np.uint32(row)
    for position in range(len(order)):
        place = np.uint32(place | (position if order[position] == wanted else 0))
    rest = order[place:]
    for position in range(len(rest) - 1):
        rest[position] = rest[position + 1]


@helper
def least_with_position(values: Vector) -> int:
    """A vectorised argmin of floats that are not negative: the least one's bits, with its position in the lowest."""
    least = LARGEST
    for position in range(len(values)):
        least = min(least, (bits_of(values[position]) & (LARGEST & ~POSITION_BITS)) | position)
    return least


@helper
def build_tree(tree: Indices, scores: Vector) -> None:
    """A tournament tree: `tree[1]` is the position of the least score."""
    size = len(scores)
    for position in range(size):
        tree[np.uint64(size + position)] = position
    for step in range(1, size):
        node = size - step
        left, right = tree[np.uint64(2 * node)], tree[np.uint64(2 * node + 1)]
        tree[np.uint64(node)] = right if scores[right] < scores[left] else left


@helper
def rescore(tree: Indices, scores: Vector, position: int, score: float) -> None:
    """The winner so far is carried up, so that no game waits for the last one to be stored."""
    scores[position] = score
    node, winner, least = len(scores) + np.int64(position), np.int64(position), sorting_key(score)
    while node > 1:
        rival = tree[np.uint64(node ^ 1)]
        key = sorting_key(scores[rival])
        winner ^= (winner ^ rival) & -np.int64(key - (node & 1) < least)  # the left one wins a tie
        least, node = min(least, key), node >> 1
        tree[np.uint64(node)] = winner
