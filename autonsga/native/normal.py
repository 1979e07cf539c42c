"""Normally distributed random numbers."""

from math import sqrt

from autonsga.native.kernel import Vector, Words, helper
from autonsga.native.maths import LN2, cos_pi, log2, sin_pi
from autonsga.native.random import fill_uniform


@helper
def fill_normal(rng: Words, values: Vector) -> None:
    """Box and Muller's transform, for an even number of values."""
    fill_uniform(rng, values)
    radii, angles = values[: len(values) // 2], values[len(values) // 2 :]
    for pair in range(len(radii)):
        radius, angle = sqrt(abs(2.0 * LN2 * log2(1.0 - radii[pair]))), 2.0 * angles[pair]
        radii[pair], angles[pair] = radius * cos_pi(angle), radius * sin_pi(angle)
