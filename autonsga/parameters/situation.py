"""What is known of a run before it starts. Nothing in it tells one problem from another of the same size."""

from typing import NamedTuple

from autonsga.native.kernel import compiled_constants

# Integers, stepped reals and ordered catalogues evolve as reals and are rounded.
REAL, ORDERED, CATEGORY, BIT, PERMUTATION = range(5)
compiled_constants(__name__)


class Situation(NamedTuple):
    variables: int
    objectives: int
    constraints: int
    kinds: frozenset[int]  # of the variables
    evaluations: int | None  # None for a run that ends by time
    at_once: int = 1  # how many of its evaluations can be made at the same time
    noisy: bool = False
    equalities: int = 0

    @property
    def has_numbers(self) -> bool:
        return bool(self.kinds & {REAL, ORDERED})
