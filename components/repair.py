"""Repairs bring the variables of `children` that lie outside their bounds back inside."""

from autonsga.components.initialisation import between
from autonsga.engine.python import writing_genes
from autonsga.native.kernel import Matrix, Vector, Words, flattened, kernel
from autonsga.native.maths import clamp
from autonsga.native.random import uniform
from autonsga.parameters.declaration import Role

repair = Role("repair", writes=("children",), adapter=writing_genes(inside=True))


@repair("random", space="paper")
@kernel
def random_repair(children: Matrix, lowers: Vector, uppers: Vector, rng: Words) -> None:
    """Draw the variable anew."""
    values = flattened(children)
    inside = 0
    for site in range(len(values)):
        inside += (values[site] >= lowers[site]) & (values[site] <= uppers[site])
    if inside < len(values):
        for site in range(len(values)):
            if not (values[site] >= lowers[site]) & (values[site] <= uppers[site]):
                values[site] = between(lowers[site], uppers[site], uniform(rng))


@repair("round", space="paper")
@kernel
def round_repair(children: Matrix, lowers: Vector, uppers: Vector) -> None:
    """Take the opposite bound."""
    values = flattened(children)
    for site in range(len(values)):
        value, low, high = values[site], lowers[site], uppers[site]
        inside_above = value if value >= low else high
        values[site] = low if value > high else inside_above


@repair("bounds", space="paper")
@kernel
def bounds_repair(children: Matrix, lowers: Vector, uppers: Vector) -> None:
    """Take the nearest bound."""
    values = flattened(children)
    for site in range(len(values)):
        values[site] = clamp(values[site], lowers[site], uppers[site])
