"""From genes to the numbers of a design. Python functions, numba functions and results all go through this kernel."""

from typing import Any

import numpy as np

from autonsga.native.kernel import Counts, IndexMatrix, Indices, Matrix, Vector, flattened, helper, kernel
from autonsga.native.maths import bits_of, clamp, copy, exp2
from autonsga.native.ordering import sort_into
from autonsga.native.random import scramble
from autonsga.native.step import Step, compiled_step

# A segment is a rule and the genes `begin:end` that follow it.
PLAIN, WHOLE, STEPPED, LOGARITHMIC, LISTED, RANKED = range(6)
# The lines of `terms`, which has a column for each gene. Rounded genes are kept within FIRST and LAST.
FIRST, LAST, OFFSET, STRIDE, DIVISOR, LEAST, MOST = range(7)
LOG10_OF_2 = 0.30102999566398120
DIGITS = 12


@helper
def power_of_two_in_decimal(exponent: float) -> float:
    """2 ** exponent to `DIGITS` digits, so that a value such as 0.001 comes back from its gene unchanged."""
    shift = DIGITS - 1 - int(np.floor(exponent * LOG10_OF_2))
    scale = 1.0
    for _ in range(abs(shift)):
        scale *= 10.0
    if shift >= 0:
        return np.rint(exp2(exponent) * scale) / scale
    return np.rint(exp2(exponent) / scale) * scale


@helper
def fingerprint(genes: Vector) -> np.uint64:
    """A 64-bit digest that ignores the order. Unlike ticking off each item, comparing these vectorises."""
    total = np.uint64(0)
    for position in range(len(genes)):
        total += scramble(np.uint64(bits_of(genes[position])))
    return total


@helper
def fingerprint_of_permutation(size: int, scratch: Vector) -> np.uint64:
    for item in range(size):
        scratch[item] = np.int32(item)
    return fingerprint(scratch[:size])


@helper
def rank(row: Matrix, begin: int, end: int, order: Indices, spare: IndexMatrix) -> None:
    """Replace each of the genes `begin:end` of one row by its rank. So any genes stand for a permutation."""
    sort_into(row, 0, begin, end - begin, order, 0, spare)
    for position in range(end - begin):
        row[0, order[position]] = position


@helper
def decode_numbers(row: Vector, rule: int, begin: int, end: int, terms: Matrix, catalogue: Vector) -> None:
    genes, first, last = row[begin:end], terms[FIRST][begin:end], terms[LAST][begin:end]
    if rule == LOGARITHMIC:
        for at in range(len(genes)):
            least, most = terms[LEAST, begin + at], terms[MOST, begin + at]
            inside = clamp(power_of_two_in_decimal(genes[at]), least, most)
            genes[at] = least if genes[at] <= first[at] else most if genes[at] >= last[at] else inside
        return
    for at in range(len(genes)):
        genes[at] = clamp(np.rint(genes[at]), first[at], last[at]) + 0.0
    if rule == STEPPED:
        for gene in range(begin, end):
            value = (terms[OFFSET, gene] + row[gene] * terms[STRIDE, gene]) / terms[DIVISOR, gene]
            row[gene] = clamp(value, terms[LEAST, gene], terms[MOST, gene])
    elif rule == LISTED:
        for gene in range(begin, end):
            row[gene] = catalogue[int(terms[OFFSET, gene] + row[gene])]


@kernel
def decode_rows(
    start: int,
    stop: int,
    genes: Matrix,
    numbers: Matrix,
    is_in_place: int,
    segments: IndexMatrix,
    terms: Matrix,
    catalogue: Vector,
    order: Indices,
    spare: IndexMatrix,
    scratch: Vector,
) -> None:
    if not is_in_place:
        for row in range(start, stop):
            copy(genes[row], numbers[row])
    for segment in range(len(segments)):
        rule, begin, end = (
            segments[segment, 0],
            int(np.int64(segments[segment, 1])),
            int(np.int64(segments[segment, 2])),
        )
        if rule == RANKED:
            valid = fingerprint_of_permutation(end - begin, scratch)
            for row in range(start, stop):
                if fingerprint(numbers[row][begin:end]) != valid:
                    rank(numbers[row : row + 1], begin, end, order, spare)
        elif rule != PLAIN:
            for row in range(start, stop):
                decode_numbers(numbers[row], rule, begin, end, terms, catalogue)


def integers_of(genes: Matrix) -> tuple[Any, Step]:
    """An array for whole genes as integers, and the step that fills it."""
    integers = np.empty(genes.shape, np.int64)
    return integers, compiled_step(to_integers, {"genes": genes, "integers": integers.ravel()})


@kernel
def to_integers(start: int, stop: int, genes: Matrix, integers: Counts) -> None:
    source, target = flattened(genes[start:stop]), integers[start * genes.shape[1] :]
    for place in range(len(source)):
        target[place] = np.int32(source[place])
