"""Crossovers get `children` as copies of their parents, mates in neighbouring rows, and recombine them in place."""

import numpy as np

from autonsga.engine.python import writing_genes
from autonsga.native.kernel import Indices, Matrix, Vector, Words, flattened, helper, kernel
from autonsga.native.maths import LN2, log2, power, whole_vectors
from autonsga.native.random import fill_uniform, random_word, uniform
from autonsga.parameters.declaration import Real, Role

crossover = Role("crossover", reads=("pool",), writes=("children",), adapter=writing_genes(inside=False))


@helper
def spread_factor(room: float, gap: float, draw: float, exponent: float) -> float:
    """SBX's factor for a child that has `room` between its parent and the bound."""
    scaled = draw * (2.0 - power(gap / (gap + 2.0 * room), exponent))
    root = 1.0 / exponent
    return power(scaled if scaled <= 1.0 else 2.0 - scaled, root if scaled <= 1.0 else -root)


@crossover(
    "SBX",
    space="paper",
    index=Real(
        "sbxCrossoverDistributionIndex",
        default=20.0,
        tune=(1, 400),
        log=True,
        paper=(5, 400),
        help="The larger, the nearer children stay to their parents",
        aliases=("sbxDistributionIndex", "sbxDistributionIndexValue"),
    ),
)
@kernel
def sbx(
    children: Matrix, index: float, lowers: Vector, uppers: Vector, rng: Words, work: Matrix, sites: Indices
) -> None:
    """Simulated binary crossover of each variable with probability 1/2 (Deb and Agrawal, 1995)."""
    values, width = flattened(children), children.shape[1]
    count, coins = 0, np.uint64(0)
    for pair in range(len(children) // 2):
        for variable in range(width):
            if variable & 63 == 0:
                coins = random_word(rng)
            sites[np.uint64(count)] = 2 * pair * width + variable
            count += int(np.int64(coins & np.uint64(1)))
            coins >>= np.uint64(1)

    # The four powers of each site are taken in a loop of their own, which vectorises.
    padded = whole_vectors(count)
    gaps, draws, below, above = work[0][:padded], work[1][:padded], work[2][:padded], work[3][:padded]
    mates = values[width:]
    for turn in range(count):
        site = sites[turn]
        low, high = min(values[site], mates[site]), max(values[site], mates[site])
        gaps[turn], below[turn], above[turn] = high - low, low - lowers[site], uppers[site] - high
    for turn in range(count, padded):
        gaps[turn] = below[turn] = above[turn] = 1.0
    fill_uniform(rng, draws)
    for turn in range(padded):
        gap, draw = gaps[turn], draws[turn]
        below[turn] = 0.5 * gap * spread_factor(below[turn], gap, draw, index + 1.0)
        above[turn] = 0.5 * gap * spread_factor(above[turn], gap, draw, index + 1.0)

    for turn in range(count):
        if turn & 63 == 0:
            coins = random_word(rng)
        shift = int(np.int64(coins & np.uint64(1))) * width
        coins >>= np.uint64(1)
        site = sites[turn]
        own, other, apart = values[site], mates[site], gaps[turn] > 1e-14
        middle = 0.5 * (own + other)
        # Parents too close to spread exchange their values, as they do in jMetal.
        first, second = (middle - below[turn], middle + above[turn]) if apart else (other, own)
        values[np.uint64(site + shift * apart)], values[np.uint64(site + width - shift * apart)] = first, second


@crossover(
    "BLX_ALPHA",
    space="paper",
    alpha=Real("blxAlphaCrossoverAlphaValue", default=0.5, tune=(0, 1), help="How far children may lie outside"),
)
@kernel
def blend(children: Matrix, alpha: float, rng: Words, work: Matrix) -> None:
    """Draw each variable from the parents' interval, widened by alpha on both sides (Eshelman and Schaffer, 1993)."""
    width = children.shape[1]
    fill_uniform(rng, work[0][: children.size])
    for row in range(0, len(children), 2):
        first, second = children[row], children[row + 1]
        first_draws, second_draws = work[0][row * width :], work[0][(row + 1) * width :]
        for variable in range(width):
            gap = abs(first[variable] - second[variable])
            low, length = min(first[variable], second[variable]) - alpha * gap, (1.0 + 2.0 * alpha) * gap
            first[variable] = low + first_draws[variable] * length
            second[variable] = low + second_draws[variable] * length


@crossover("wholeArithmetic")
@kernel
def whole_arithmetic(children: Matrix, rng: Words) -> None:
    """Put the children at mirrored random places on the line between the parents (Michalewicz, 1992)."""
    for row in range(0, len(children), 2):
        first, second, weight = children[row], children[row + 1], uniform(rng)
        for variable in range(len(first)):
            step = weight * (second[variable] - first[variable])
            first[variable] += step
            second[variable] -= step


@crossover(
    "laplace",
    scale=Real(
        "laplaceCrossoverScale", default=0.35, tune=(0.05, 1), help="The mean step, in gaps between the parents"
    ),
)
@kernel
def laplace(children: Matrix, scale: float, rng: Words, work: Matrix) -> None:
    """Move both parents by their gap times a Laplace variate, for each variable (Deep and Thakur, 2007)."""
    width = children.shape[1]
    steps = work[0][: whole_vectors(children.size // 2)]
    fill_uniform(rng, steps)
    for site in range(len(steps)):
        signed = 2.0 * steps[site] - 1.0
        length = -scale * LN2 * log2(max(1.0 - abs(signed), 1e-300))
        steps[site] = length if signed > 0.0 else -length
    for pair in range(len(children) // 2):
        first, second, own = children[2 * pair], children[2 * pair + 1], steps[pair * width :]
        for variable in range(width):
            step = own[variable] * abs(first[variable] - second[variable])
            first[variable] += step
            second[variable] += step
