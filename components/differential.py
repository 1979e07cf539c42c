"""Differential moves get `children` as copies of their parents, and add differences of other members to them."""

from autonsga.native.kernel import Matrix, Vector, Words, helper, kernel
from autonsga.native.random import below, fill_uniform
from autonsga.parameters.declaration import Real, Role

differential = Role("differential", output="children")
RATE = Real("deCrossoverRate", default=0.5, tune=(0, 1), valid=(0, 1), help="CR: the share of variables that move")
WEIGHT = Real("deScaleFactor", default=0.5, tune=(0.1, 1.2), help="F: the weight of the difference")


@helper
def add_difference(
    child: Vector, base: Vector, variables: Matrix, rate: float, weight: float, rng: Words, draws: Vector
) -> None:
    """Binomial crossover of `child` with base + weight (a - b), in at least one variable."""
    members = len(variables)
    first = below(rng, members)
    second = first + 1 + below(rng, members - 1)
    plus, minus = variables[first], variables[second - members if second >= members else second]
    draws[below(rng, len(child))] = -1.0
    for variable in range(len(child)):
        moved = base[variable] + weight * (plus[variable] - minus[variable])
        child[variable] = moved if draws[variable] < rate else child[variable]


@differential("rand1", rate=RATE, weight=WEIGHT)
@kernel
def rand_1(children: Matrix, variables: Matrix, rate: float, weight: float, rng: Words, work: Matrix) -> None:
    """DE/rand/1/bin: add the difference to a random member (Storn and Price, 1997)."""
    fill_uniform(rng, work[0][: children.size])
    for row in range(len(children)):
        base = variables[below(rng, len(variables))]
        add_difference(children[row], base, variables, rate, weight, rng, work[0][row * len(base) :])


@differential("current1", rate=RATE, weight=WEIGHT)
@kernel
def current_1(children: Matrix, variables: Matrix, rate: float, weight: float, rng: Words, work: Matrix) -> None:
    """Add the difference to the parent itself, as MOEA/D-DE does (Li and Zhang, 2009)."""
    fill_uniform(rng, work[0][: children.size])
    for row in range(len(children)):
        child = children[row]
        add_difference(child, child, variables, rate, weight, rng, work[0][row * len(child) :])
