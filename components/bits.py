"""Operators for bits, categories and catalogues. Each changes the genes at `sites` of its `children` in place."""

import numpy as np

from autonsga.engine.python import writing_genes
from autonsga.engine.state import Run
from autonsga.native.kernel import Indices, Matrix, Vector, Words, helper, kernel
from autonsga.native.maths import bits_of, clamp, float_of
from autonsga.native.random import below, gap_at, gap_scale_of, random_word, uniform
from autonsga.native.step import Step
from autonsga.parameters.declaration import Real, Role

discrete_crossover = Role("discrete crossover", reads=("pool",), writes=("children",), adapter=writing_genes(True))
bit_mutation = Role("bit mutation", writes=("children",), adapter=writing_genes(True))
FLIPS = Real("bitFlipProbabilityFactor", default=1.0, tune=(0, 4), help="Each bit flips with this chance times 1/n")
DRAWS_BEFORE_A_SCAN = 32


@helper
def exchange(first: Vector, second: Vector, sites: Indices) -> None:
    for turn in range(len(sites)):
        site = sites[turn]
        first[site], second[site] = second[site], first[site]


@helper
def toss(first: Vector, second: Vector, site: int, coin: np.uint64) -> None:
    """Exchange a gene if the lowest bit of `coin` is set. A branch on it could not be predicted."""
    one, other = bits_of(first[np.uint64(site)]), bits_of(second[np.uint64(site)])
    difference = (one ^ other) & -int(np.int64(coin & np.uint64(1)))
    first[np.uint64(site)], second[np.uint64(site)] = float_of(one ^ difference), float_of(other ^ difference)


@discrete_crossover("uniform")
@kernel
def uniform_crossover(children: Matrix, sites: Indices, rng: Words) -> None:
    """Exchange each gene with probability 1/2 (Syswerda, 1989)."""
    for begin in range(0, len(sites), 64):
        own, coins = sites[begin : begin + 64], random_word(rng)
        first, second = children[0][own[0] :], children[1][own[0] :]
        if own[len(own) - 1] - own[0] == len(own) - 1:  # neighbouring genes, for which the loop vectorises
            for turn in range(len(own)):
                toss(first, second, turn, coins >> np.uint64(turn))
        else:
            for turn in range(len(own)):
                toss(first, second, int(np.int64(own[turn] - own[0])), coins >> np.uint64(turn))


@discrete_crossover("singlePoint")
@kernel
def single_point(children: Matrix, sites: Indices, rng: Words) -> None:
    """Exchange the genes after one cut (Holland, 1975)."""
    exchange(children[0], children[1], sites[1 + below(rng, len(sites) - 1) :])


@discrete_crossover("twoPoint")
@kernel
def two_point(children: Matrix, sites: Indices, rng: Words) -> None:
    """Exchange the genes between two cuts (De Jong, 1975)."""
    first, second = below(rng, len(sites)), below(rng, len(sites))
    exchange(children[0], children[1], sites[min(first, second) : max(first, second) + 1])


@discrete_crossover("HUX")
@kernel
def half_uniform(children: Matrix, sites: Indices, rng: Words, differing: Indices) -> None:
    """Exchange a random half of the genes in which the parents differ (Eshelman, 1991)."""
    first, second, count = children[0], children[1], 0
    for turn in range(len(sites)):
        differing[np.uint64(count)] = sites[turn]
        count += first[sites[turn]] != second[sites[turn]]
    for turn in range(count // 2):
        drawn = turn + below(rng, count - turn)
        differing[turn], differing[drawn] = differing[drawn], differing[turn]
    exchange(first, second, differing[: count // 2])


@helper
def gap(gap_scale: float, rng: Words) -> int:
    return int(gap_at(gap_scale, uniform(rng)))


@helper
def flip(genes: Vector, sites: Indices, gap_scale: float, rng: Words) -> None:
    turn = gap(gap_scale, rng)
    while turn < len(sites):
        genes[sites[turn]] = 1.0 - genes[sites[turn]]
        turn += 1 + gap(gap_scale, rng)


@helper
def swap_bits(genes: Vector, sites: Indices, rng: Words) -> None:
    """Turn one bit on and one off. If all are alike, flip one."""
    first, turn = sites[below(rng, len(sites))], 0
    for attempt in range(DRAWS_BEFORE_A_SCAN + len(sites)):
        turn = below(rng, len(sites)) if attempt < DRAWS_BEFORE_A_SCAN else (turn + 1) * (turn + 1 < len(sites))
        if genes[sites[turn]] != genes[first]:
            genes[sites[turn]] = genes[first]
            break
    genes[first] = 1.0 - genes[first]


@kernel
def mutate_bits(children: Matrix, sites: Indices, swap_share: float, gap_scale: float, rng: Words) -> None:
    for row in range(len(children)):
        if swap_share > 0.0 and uniform(rng) < swap_share:
            swap_bits(children[row], sites, rng)
        else:
            flip(children[row], sites, gap_scale, rng)


@bit_mutation("bitFlip", factor=FLIPS)
def bit_flip(run: Run, factor: float, sites: Indices) -> Step:
    """Flip each bit with a small probability."""
    return run.kernel(mutate_bits, sites=sites, swap_share=0.0, gap_scale=gap_scale_of(factor / run.variable_count))


@bit_mutation(
    "bitSwap", probability=Real("bitSwapProbability", default=1.0, tune=(0, 1), valid=(0, 1), help="For each child")
)
def bit_swap(run: Run, probability: float, sites: Indices) -> Step:
    """Turn one bit on and one off, which keeps the size of a subset."""
    return run.kernel(mutate_bits, sites=sites, swap_share=probability, gap_scale=gap_scale_of(0.0))


@bit_mutation(
    "flipOrSwap",
    factor=FLIPS,
    share=Real("bitSwapShare", default=0.5, tune=(0, 1), valid=(0, 1), help="The share of children that get a swap"),
)
def flip_or_swap(run: Run, factor: float, share: float, sites: Indices) -> Step:
    """Give some children a swap, and the rest flips."""
    return run.kernel(mutate_bits, sites=sites, swap_share=share, gap_scale=gap_scale_of(factor / run.variable_count))


@helper
def other_category(gene: float, upper: float, rng: Words) -> float:
    """Any but the present one, with equal chances. Genes reach half a step beyond the last index."""
    count = int(upper + 0.5)
    drawn = below(rng, count - 1)
    return float(drawn + (count > 1 and drawn >= gene))


@helper
def neighbour(gene: float, lower: float, upper: float, rng: Words) -> float:
    """The next value up or down, and at an end the only one. Each further step is half as likely as the last."""
    first, last = lower + 0.5, upper - 0.5
    value, steps = clamp(np.rint(gene), first, last), 1.0 + gap(-1.0, rng)
    is_down = value >= last or (value > first and uniform(rng) < 0.5)
    return clamp(value - steps if is_down else value + steps, first, last)


@kernel
def mutate_categories(children: Matrix, sites: Indices, gap_scale: float, upper: Vector, rng: Words) -> None:
    for row in range(len(children)):
        turn = gap(gap_scale, rng)
        while turn < len(sites):
            children[row, sites[turn]] = other_category(children[row, sites[turn]], upper[sites[turn]], rng)
            turn += 1 + gap(gap_scale, rng)


@kernel
def step_to_neighbours(
    children: Matrix, sites: Indices, gap_scale: float, lower: Vector, upper: Vector, rng: Words
) -> None:
    for row in range(len(children)):
        turn = gap(gap_scale, rng)
        while turn < len(sites):
            site = sites[turn]
            children[row, site] = neighbour(children[row, site], lower[site], upper[site], rng)
            turn += 1 + gap(gap_scale, rng)
