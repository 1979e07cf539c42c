"""Genes that are all bits, packed 64 to a word. Bit `b` of word `w` is gene `64 w + b`."""

import numpy as np
from numpy.typing import NDArray

from autonsga.native.kernel import Bytes, Matrix, WordMatrix, Words, helper, kernel
from autonsga.native.step import Step, compiled_step

WORD = 64
ONES, DIAGONAL = np.uint64(0x0101010101010101), np.uint64(0x8040201008040201)


def words_for(genes: int) -> int:
    return -(-genes // WORD)


def booleans_of(rows: Matrix, genes: int) -> tuple[NDArray[np.bool_], Step]:
    """An array for the genes of packed rows, and the step that fills it."""
    spread = np.empty((len(rows), WORD * rows.shape[1]), bool)
    own = {"packed": rows.view(np.uint8).ravel(), "spread": spread.view(np.uint64).ravel(), "width": 8 * rows.shape[1]}
    return spread[:, :genes], compiled_step(spread_bits, own)


@kernel
def spread_bits(start: int, stop: int, packed: Bytes, spread: Words, width: int) -> None:
    """Copy a byte eight times, keep another bit of each copy, and carry that bit to the copy's end."""
    source, target = packed[start * width : stop * width], spread[start * width :]
    for place in range(len(source)):
        kept = np.uint64(source[place]) * ONES & DIAGONAL
        target[place] = (kept + np.uint64(127) * ONES) >> np.uint64(7) & ONES


@helper
def unpack(words: WordMatrix, genes: Matrix) -> None:
    for row in range(len(words)):
        for place in range(words.shape[1]):
            word, own = words[row, place], genes[row][WORD * place : WORD * (place + 1)]
            for bit in range(len(own)):
                own[bit] = np.int64(word >> np.uint64(bit) & np.uint64(1))


@kernel
def on_unpacked(start: int, stop: int, step: Step, words: WordMatrix, genes: Matrix, writes: int) -> int:
    """Run a step that works on `genes`. If it `writes` them, they are rounded and packed again."""
    unpack(words[start:stop], genes[start:stop])
    returned = step.run(start, stop)
    for row in range(start, stop if writes else start):
        for place in range(words.shape[1]):
            word, own = np.uint64(0), genes[row][WORD * place : WORD * (place + 1)]
            for bit in range(len(own)):
                word |= np.uint64(own[bit] > 0.5) << np.uint64(bit)
            words[row, place] = word
    return returned
