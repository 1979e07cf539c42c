"""The designs that a run has proposed, as a set of 64-bit digests that compiled code can ask and add to."""

import ctypes
from functools import lru_cache
from hashlib import shake_128
from typing import Any

import numpy as np

from autonsga.engine.state import Run
from autonsga.native.kernel import Counts, Matrix, Vector, Words, helper, kernel
from autonsga.native.maths import bits_of
from autonsga.native.random import scramble
from autonsga.native.step import Step, compiled_step

FIRST_SLOTS, MOST_SLOTS = 2**13, 2**26  # half of the slots stay empty. The most take 512 MB
COUNT, ROOM = range(2)


@helper
def digest(numbers: Vector, keys: Words) -> np.uint64:
    """Never 0, which marks an empty slot. The shifts bring a whole number's few bits down to where they multiply."""
    total = np.uint64(0)
    for gene in range(len(numbers)):
        bits = np.uint64(bits_of(numbers[gene] + 0.0))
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
def look_up(start: int, numbers: Matrix, keys: Words, slots: Words, tally: Counts, adds: int) -> int:
    """Whether row `start` is new."""
    own = digest(numbers[start], keys)
    slot = slot_of(slots, own)
    is_new = slots[slot] == 0
    if is_new and adds:
        slots[slot] = own
        tally[COUNT] += 1
        tally[ROOM] -= 1
    return is_new


@kernel
def rehash(old: Words, slots: Words) -> None:
    for slot in range(len(old)):
        if old[slot] != 0:
            slots[slot_of(slots, old[slot])] = old[slot]


@kernel
def with_room(start: int, stop: int, step: Step, grow: Step, tally: Counts) -> int:
    if tally[ROOM] <= 0:
        grow.run(0, 0)
    return step.run(start, stop) if tally[ROOM] > 0 else 1


@lru_cache(maxsize=16)
def _keys(count: int) -> Words:
    return np.frombuffer(bytearray(shake_128().digest(8 * count)), np.uint64) | np.uint64(1)


class SeenDesigns:
    def __init__(self, run: Run) -> None:
        self.encoding = run.problem.encoding
        self.keys = _keys(run.variable_count)
        self.slots, self.tally = np.zeros(FIRST_SLOTS, np.uint64), np.array([0, FIRST_SLOTS // 2])
        self._bound: dict[int, tuple[Step, Matrix]] = {}

    def is_new_step(self, run: Run, adds: bool) -> Step:
        """The step that tells whether the child in row `start` is new, and if it `adds`, notes it. Round it first."""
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
        return compiled_step(look_up, vars(self) | {"numbers": numbers, "adds": int(adds)})

    def _grow(self, *_: Any) -> None:
        """A kernel cannot allocate, so its steps are bound anew. A set of the largest size starts again, empty."""
        old, size = self.slots, min(4 * len(self.slots), MOST_SLOTS)
        if size == len(old):
            old[:], self.tally[ROOM] = 0, size // 2
            return
        self.slots, self.tally[ROOM] = np.zeros(size, np.uint64), (size - len(old)) // 2
        compiled_step(rehash, {"old": old, "slots": self.slots}).run(0, 0)
        for adds, (step, numbers) in self._bound.items():
            new = self._look_up(numbers, adds)
            ctypes.memmove(step.slots, new.slots, ctypes.sizeof(new.slots))
            step.owned = new.owned


def seen_designs(run: Run) -> SeenDesigns:
    return run.keep("seen designs", lambda: SeenDesigns(run))
