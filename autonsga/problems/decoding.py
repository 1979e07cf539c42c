"""From genes to the numbers of a design. Python functions, numba functions and results all go through this kernel."""

import numpy as np

from autonsga.native.kernel import IndexMatrix, Indices, Matrix, Vector, helper, kernel
from autonsga.native.maths import clamp, exp2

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
def is_permutation(genes: Vector, seen: Indices) -> bool:
    size, changed = len(genes), 0
    for position in range(size):
        seen[position] = 0
    for position in range(size):
        item = np.int64(clamp(genes[position], 0.0, size - 1.0))
        changed += item != genes[position]
        seen[np.uint64(item)] = 1
    for position in range(size):
        changed += seen[position] == 0
    return changed == 0


@helper
def rank(genes: Vector, numbers: Vector, order: Indices) -> None:
    """Each gene's rank, by Shell's sort. So any genes stand for a permutation, and a permutation for itself."""
    size = gap = len(genes)
    for position in range(size):
        order[position] = position
    while gap > 1:
        gap = max(1, gap * 5 // 11)
        for position in range(gap, size):
            moved, place = order[position], position
            while place >= gap and genes[order[place - gap]] > genes[moved]:
                order[place] = order[place - gap]
                place -= gap
            order[place] = moved
    for position in range(size):
        numbers[order[position]] = position


@helper
def decode_row(
    all_genes: Vector, all_numbers: Vector, segments: IndexMatrix, terms: Matrix, catalogue: Vector, order: Indices
) -> None:
    for segment in range(len(segments)):
        rule, begin, end = segments[segment, 0], segments[segment, 1], segments[segment, 2]
        genes, numbers = all_genes[begin:end], all_numbers[begin:end]
        first, last = terms[FIRST][begin:end], terms[LAST][begin:end]
        if rule == RANKED and not is_permutation(genes, order):
            rank(genes, numbers, order)
        elif rule in (PLAIN, RANKED):
            for at in range(len(genes)):
                numbers[at] = genes[at]
        elif rule == LOGARITHMIC:
            for at in range(len(genes)):
                least, most = terms[LEAST, begin + at], terms[MOST, begin + at]
                inside = clamp(power_of_two_in_decimal(genes[at]), least, most)
                numbers[at] = least if genes[at] <= first[at] else most if genes[at] >= last[at] else inside
        else:
            for at in range(len(genes)):
                numbers[at] = clamp(np.rint(genes[at]), first[at], last[at]) + 0.0
        if rule == STEPPED:
            for gene in range(begin, end):
                value = (terms[OFFSET, gene] + all_numbers[gene] * terms[STRIDE, gene]) / terms[DIVISOR, gene]
                all_numbers[gene] = clamp(value, terms[LEAST, gene], terms[MOST, gene])
        elif rule == LISTED:
            for gene in range(begin, end):
                all_numbers[gene] = catalogue[int(terms[OFFSET, gene] + all_numbers[gene])]


@kernel
def decode_rows(
    start: int,
    stop: int,
    genes: Matrix,
    numbers: Matrix,
    segments: IndexMatrix,
    terms: Matrix,
    catalogue: Vector,
    order: Indices,
) -> None:
    """`numbers` may be `genes` itself."""
    for row in range(start, stop):
        decode_row(genes[row], numbers[row], segments, terms, catalogue, order)
