"""Genes that are all bits, packed 64 to a word. Bit `b` of word `w` is gene `64 w + b`."""

import numpy as np
from numpy.typing import NDArray

from autonsga.native.kernel import Matrix, WordMatrix, helper, kernel
from autonsga.native.step import Step

WORD = 64


def words_for(genes: int) -> int:
    return -(-genes // WORD)


def unpacked(rows: Matrix, genes: int) -> NDArray[np.bool_]:
    """The genes of packed rows, in a new array."""
    return np.unpackbits(rows.view(np.uint8), 1, genes, "little").view(bool)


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
