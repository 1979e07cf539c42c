"""Differential moves get `children` as copies of their parents, and add differences of other members to them."""

import numpy as np

from autonsga.engine.python import writing_genes
from autonsga.engine.state import NO_DONOR
from autonsga.native.kernel import IndexMatrix, Indices, Matrix, Vector, Words, helper, kernel
from autonsga.native.random import below, fill_uniform
from autonsga.parameters.declaration import Real, Role

differential = Role("differential", reads=("pool",), writes=("children",), adapter=writing_genes(inside=False))
RATE = Real("deCrossoverRate", default=0.5, tune=(0, 1), valid=(0, 1), help="CR: the share of variables that move")
WEIGHT = Real("deScaleFactor", default=0.5, tune=(0.1, 1.2), help="F: the weight of the difference")


@helper
def add_difference(
    child: Vector,
    base: Vector,
    donors: Indices,
    parents: Matrix,
    members: int,
    rate: float,
    weight: float,
    rng: Words,
    draws: Vector,
) -> None:
    """Binomial crossover of `child` with base + weight (a - b), in at least one variable."""
    first, second = int(np.int64(donors[1])), int(np.int64(donors[2]))
    if donors[0] == NO_DONOR:
        first = below(rng, members)
        second = first + 1 + below(rng, members - 1)
        second = second - members if second >= members else second
    plus, minus = parents[first], parents[second]
    draws[below(rng, len(child))] = -1.0
    for variable in range(len(child)):
        moved = base[variable] + weight * (plus[variable] - minus[variable])
        child[variable] = moved if draws[variable] < rate else child[variable]


@differential("rand1", rate=RATE, weight=WEIGHT)
@kernel
def rand_1(
    start: int,
    children: Matrix,
    parents: Matrix,
    donors: IndexMatrix,
    population_size: int,
    rate: float,
    weight: float,
    rng: Words,
    work: Matrix,
) -> None:
    """DE/rand/1/bin: add the difference to a random member (Storn and Price, 1997)."""
    fill_uniform(rng, work[0][: children.size])
    for row in range(len(children)):
        own = donors[start + row]
        base = parents[below(rng, population_size) if own[0] == NO_DONOR else int(np.int64(own[0]))]
        draws = work[0][row * len(base) :]
        add_difference(children[row], base, own, parents, population_size, rate, weight, rng, draws)


@differential("current1", rate=RATE, weight=WEIGHT)
@kernel
def current_1(
    start: int,
    children: Matrix,
    parents: Matrix,
    donors: IndexMatrix,
    population_size: int,
    rate: float,
    weight: float,
    rng: Words,
    work: Matrix,
) -> None:
    """Add the difference to the parent itself, as MOEA/D-DE does (Li and Zhang, 2009)."""
    fill_uniform(rng, work[0][: children.size])
    for row in range(len(children)):
        child, draws = children[row], work[0][row * children.shape[1] :]
        add_difference(child, child, donors[start + row], parents, population_size, rate, weight, rng, draws)
