"""Initialisations fill `children` with the first population."""

from autonsga.engine.python import writing_genes
from autonsga.native.kernel import IndexMatrix, Matrix, Vector, Words, helper, kernel
from autonsga.native.maths import clamp
from autonsga.native.random import below, fill_uniform, uniform
from autonsga.parameters.declaration import Choice, Role

initialisation = Role("initialisation", writes=("children",), adapter=writing_genes(inside=True))
INITIALISATION = Choice("createInitialSolutions", initialisation, default="random", help="The first population")
SUB_RANGES = 4


@helper
def between(low: float, high: float, share: float) -> float:
    return clamp(low + share * (high - low), low, high)


@initialisation("random", space="paper")
@kernel
def random_initialisation(children: Matrix, lower: Vector, upper: Vector, rng: Words) -> None:
    """Draw each variable uniformly."""
    for row in range(len(children)):
        child = children[row]
        fill_uniform(rng, child)
        for variable in range(len(child)):
            child[variable] = between(lower[variable], upper[variable], child[variable])


@initialisation("latinHypercubeSampling", space="paper")
@kernel
def latin_hypercube(children: Matrix, lower: Vector, upper: Vector, rng: Words) -> None:
    """Give each variable one value in each of as many strata as there are solutions (McKay et al., 1979)."""
    count = len(children)
    for variable in range(len(lower)):
        for stratum in range(count):
            other = below(rng, stratum + 1)
            children[stratum, variable] = children[other, variable]
            children[other, variable] = between(lower[variable], upper[variable], (stratum + uniform(rng)) / count)


@initialisation("scatterSearch", space="paper")
@kernel
def scatter_search(children: Matrix, lower: Vector, upper: Vector, rng: Words, spare: IndexMatrix) -> None:
    """Draw each variable from one of four sub-ranges, favouring those drawn least (Glover et al., 2003)."""
    draws = spare[0]
    for variable in range(len(lower)):
        for part in range(SUB_RANGES):
            draws[part] = 0
        for row in range(len(children)):
            part = below(rng, SUB_RANGES)
            if row:
                part, ticket = 0, below(rng, (SUB_RANGES - 1) * row)
                while ticket >= row - draws[part]:
                    ticket -= row - draws[part]
                    part += 1
            draws[part] += 1
            children[row, variable] = between(lower[variable], upper[variable], (part + uniform(rng)) / SUB_RANGES)
