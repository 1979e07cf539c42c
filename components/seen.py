"""The designs that a run has proposed, as a set of 64-bit digests that compiled code can ask and add to."""

import ctypes
from functools import lru_cache
from hashlib import shake_128

import numpy as np

from autonsga.engine.state import Run
from autonsga.native.kernel import Counts, Matrix, WordMatrix, Words, helper, kernel
from autonsga.native.random import scramble
from autonsga.native.step import Step, compiled_step

FIRST_SLOTS, MOST_SLOTS = 2**14, 2**26  # half of the slots stay empty. The most take 512 MB
COUNT, ROOM = range(2)


@kernel
def find_digests(start: int, stop: int, numbers: WordMatrix, are_floats: int, keys: Words, digests: Words) -> None:
    """Never 0, which marks an empty slot. The shifts bring a whole number's few bits down to where they multiply."""
    minus_zero = np.uint64(are_floats) << np.uint64(63)
    own, rows = digests[start:stop], numbers[start:stop]
    for row in range(len(rows)):
        total = np.uint64(0)
        for gene in range(rows.shape[1]):
            bits = np.uint64(0) if rows[row, gene] == minus_zero else rows[row, gene]
            total += (bits ^ (bits >> np.uint64(22)) ^ (bits >> np.uint64(44))) * keys[gene]
        own[row] = total
    for row in range(len(own)):
        own[row] = max(scramble(own[row]), np.uint64(1))


@helper
def slot_of(slots: Words, own: np.uint64) -> np.uint64:
    mask = np.uint64(len(slots) - 1)
    slot = own & mask
    while slots[slot] != own and slots[slot] != 0:
        slot = (slot + np.uint64(1)) & mask
    return slot


@kernel
def count_new(start: int, stop: int, digests: Words, slots: Words, tally: Counts, adds: int) -> int:
    """How many digests from `start` on are new, up to the first that is not."""
    count, own = 0, digests[start:stop]
    for row in range(len(own)):
        slot = slot_of(slots, own[row])
        if slots[slot] != 0:
            break
        slots[slot] = own[row] * np.uint64(adds)
        count += 1
    tally[COUNT] += count * adds
    tally[ROOM] -= count * adds
    return count


@kernel
def rehash(old: Words, slots: Words) -> None:
    count = np.uint64(0)
    for slot in range(len(old)):  # gathering them first saves a branch that cannot be predicted
        old[count] = old[slot]
        count += np.uint64(old[slot] != 0)
    for turn in range(np.int64(count)):
        slots[slot_of(slots, old[turn])] = old[turn]


@lru_cache(maxsize=16)
def _keys(count: int) -> Words:
    return np.frombuffer(bytearray(shake_128().digest(8 * count)), np.uint64) | np.uint64(1)


class SeenDesigns:
    def __init__(self, run: Run) -> None:
        self.encoding, self._hashing = run.problem.encoding, {"keys": _keys(run.width), "are_floats": not run.is_packed}
        self.slots, self.tally = np.zeros(FIRST_SLOTS, np.uint64), np.array([0, FIRST_SLOTS // 2])
        self._bound: dict[bool, tuple[Step, Words]] = {}

    def steps(self, run: Run, adds: bool) -> tuple[Step, Step]:
        """One step digests some children, which must be rounded. The other counts the new ones up to the first repeat.

        If it `adds` them to the set, `make_room` comes first.
        """
        numbers = np.empty_like(run.children) if self.encoding.has_finer_genes else run.children
        decoding = self.encoding.decoding_step(run.children, numbers) if self.encoding.has_finer_genes else run.idle
        digests = np.empty(run.brood, np.uint64)
        counting = self._counting(digests, adds)
        self._bound[adds] = counting, digests
        return run.sequence([decoding, self._digesting(numbers, digests)]), counting

    def add(self, genes: Matrix) -> None:
        digests = np.empty(len(genes), np.uint64)
        self._digesting(self.encoding.decode(genes), digests).run(0, len(genes))
        self.make_room(0, len(genes))
        counting, row = self._counting(digests, True), 0
        while row < len(genes):
            row += counting.run(row, len(genes)) + 1

    def make_room(self, start: int, stop: int) -> None:
        """A kernel cannot allocate, so its steps are bound anew. A set of the largest size starts again, empty."""
        while self.tally[ROOM] < stop - start:
            old, size = self.slots, min(4 * len(self.slots), MOST_SLOTS)
            if size == len(old):
                old[:], self.tally[ROOM] = 0, size // 2
                return
            self.slots = np.zeros(size, np.uint64)
            self.tally[ROOM] += (size - len(old)) // 2
            compiled_step(rehash, {"old": old, "slots": self.slots}).run(0, 0)
            for adds, (step, digests) in self._bound.items():
                new = self._counting(digests, adds)
                ctypes.memmove(step.slots, new.slots, ctypes.sizeof(new.slots))
                step.owned = new.owned

    def _digesting(self, numbers: Matrix, digests: Words) -> Step:
        return compiled_step(find_digests, {"numbers": numbers.view(np.uint64), "digests": digests, **self._hashing})

    def _counting(self, digests: Words, adds: bool) -> Step:
        return compiled_step(count_new, {"digests": digests, "slots": self.slots, "tally": self.tally, "adds": adds})


def seen_designs(run: Run) -> SeenDesigns:
    return run.keep("seen designs", lambda: SeenDesigns(run))
