"""The designs that a run has proposed, as a set of 64-bit digests that compiled code can ask and add to."""

import ctypes
from functools import lru_cache
from hashlib import shake_128
from typing import Any

import numpy as np

from autonsga.engine.state import Run
from autonsga.native.kernel import Counts, Matrix, WordMatrix, Words, helper, kernel
from autonsga.native.random import scramble
from autonsga.native.step import Step, compiled_step

FIRST_SLOTS, MOST_SLOTS = 2**14, 2**26  # half of the slots stay empty. The most take 512 MB
COUNT, ROOM = range(2)
STRIDE = 128


@helper
def digest(numbers: Words, keys: Words, alias_of_zero: np.uint64) -> np.uint64:
    """Never 0, which marks an empty slot. The shifts bring a whole number's few bits down to where they multiply."""
    total = np.uint64(0)
    for gene in range(len(numbers)):
        bits = np.uint64(0) if numbers[gene] == alias_of_zero else numbers[gene]
        total += (bits ^ (bits >> np.uint64(22)) ^ (bits >> np.uint64(44))) * keys[gene]
    return max(scramble(total), np.uint64(1))


@helper
def slot_of(slots: Words, own: np.uint64) -> np.uint64:
    mask = np.uint64(len(slots) - 1)
    slot = own & mask
    while slots[slot] != own and slots[slot] != 0:
        slot = (slot + np.uint64(1)) & mask
    return slot


@kernel
def count_new(
    start: int, stop: int, numbers: WordMatrix, are_floats: int, keys: Words, slots: Words, tally: Counts, adds: int
) -> int:
    """How many rows from `start` on are new, up to the first that is not."""
    count, alias_of_zero = 0, np.uint64(are_floats) << np.uint64(63)  # -0 is 0
    for row in range(start, stop):
        own = digest(numbers[row], keys, alias_of_zero)
        slot = slot_of(slots, own)
        if slots[slot] != 0:
            break
        slots[slot] = own * np.uint64(adds)
        count += 1
    tally[COUNT] += count * adds
    tally[ROOM] -= count * adds
    return count


@kernel
def rehash(old: Words, slots: Words) -> None:
    for slot in range(len(old)):
        if old[slot] != 0:
            slots[slot_of(slots, old[slot])] = old[slot]


@kernel
def with_room(start: int, stop: int, step: Step, grow: Step, tally: Counts) -> int:
    if tally[ROOM] < stop - start:
        grow.run(0, 0)
    return step.run(start, stop) if tally[ROOM] >= stop - start else stop - start


@lru_cache(maxsize=16)
def _keys(count: int) -> Words:
    return np.frombuffer(bytearray(shake_128().digest(8 * count)), np.uint64) | np.uint64(1)


class SeenDesigns:
    def __init__(self, run: Run) -> None:
        self.encoding = run.problem.encoding
        self.keys, self.are_floats = _keys(run.width), not run.is_packed
        self.stride = 1 if self.encoding.has_finer_genes else STRIDE
        """The most rows to ask about at once. Those after a repeat would be decoded for nothing."""
        self.slots, self.tally = np.zeros(FIRST_SLOTS, np.uint64), np.array([0, FIRST_SLOTS // 2])
        self._bound: dict[int, tuple[Step, Matrix]] = {}

    def counting_step(self, run: Run, adds: bool) -> Step:
        """The step that counts new children up to the first repeat, and if it `adds`, notes them. Round them first."""
        numbers = np.empty_like(run.children) if self.encoding.has_finer_genes else run.children
        step = self._look_up(numbers, adds)
        self._bound[adds] = step, numbers
        if self.encoding.has_finer_genes:
            step = run.sequence([self.encoding.decoding_step(run.children, numbers), step])
        return run.kernel(with_room, step=step, grow=run.callback(self._grow), tally=self.tally) if adds else step

    def add(self, genes: Matrix) -> None:
        numbers = self.encoding.decode(genes)
        for row in range(len(numbers)):
            if self.tally[ROOM] <= 0:
                self._grow()
            self._look_up(numbers, True).run(row, row + 1)

    def _look_up(self, numbers: Matrix, adds: int) -> Step:
        return compiled_step(count_new, vars(self) | {"numbers": numbers.view(np.uint64), "adds": int(adds)})

    def _grow(self, *_: Any) -> None:
        """A kernel cannot allocate, so its steps are bound anew. A set of the largest size starts again, empty."""
        old, size = self.slots, min(4 * len(self.slots), MOST_SLOTS)
        if size == len(old):
            old[:], self.tally[ROOM] = 0, size // 2
            return
        self.slots = np.zeros(size, np.uint64)
        self.tally[ROOM] += (size - len(old)) // 2
        compiled_step(rehash, {"old": old, "slots": self.slots}).run(0, 0)
        for adds, (step, numbers) in self._bound.items():
            new = self._look_up(numbers, adds)
            ctypes.memmove(step.slots, new.slots, ctypes.sizeof(new.slots))
            step.owned = new.owned


def seen_designs(run: Run) -> SeenDesigns:
    return run.keep("seen designs", lambda: SeenDesigns(run))
