"""SplitMix64 (Steele, Lea and Flood, 2014). Its state is a counter, so filling an array vectorises."""

import math

import numpy as np

from autonsga.native.kernel import Vector, Words, helper
from autonsga.native.maths import float_of, log2

INCREMENT = np.uint64(0x9E3779B97F4A7C15)
FIRST_MULTIPLIER = np.uint64(0xBF58476D1CE4E5B9)
SECOND_MULTIPLIER = np.uint64(0x94D049BB133111EB)
ONE_BITS = 0x3FF0000000000000


def seeded(seed: int) -> Words:
    """A generator's state. Hashing the seed puts the streams of neighbouring seeds far apart."""
    from hashlib import blake2b

    return np.frombuffer(blake2b(str(seed).encode(), digest_size=8).digest(), dtype="<u8").astype(np.uint64)


@helper
def scramble(state: np.uint64) -> np.uint64:
    state = (state ^ (state >> np.uint64(30))) * FIRST_MULTIPLIER
    state = (state ^ (state >> np.uint64(27))) * SECOND_MULTIPLIER
    return state ^ (state >> np.uint64(31))


@helper
def to_unit(word: np.uint64) -> float:
    return float_of(int(np.int64(word >> np.uint64(12))) | ONE_BITS) - 1.0


@helper
def random_word(rng: Words) -> np.uint64:
    rng[0] += INCREMENT
    return scramble(rng[0])


@helper
def uniform(rng: Words) -> float:
    """A number in [0, 1)."""
    return to_unit(random_word(rng))


@helper
def below(rng: Words, limit: int) -> int:
    """A whole number in [0, limit)."""
    return (int(np.int64(random_word(rng) >> np.uint64(33))) * limit) >> 31


@helper
def fill_uniform(rng: Words, values: Vector) -> None:
    state = rng[0]
    for position in range(len(values)):
        state += INCREMENT
        values[position] = to_unit(scramble(state))
    rng[0] = state


def gap_scale_of(probability: float) -> float:
    """What `gap_at` takes for genes that each mutate with this probability."""
    return 0.0 if probability >= 1 else math.log(2) / math.log1p(-max(probability, 1e-300))


@helper
def gap_at(gap_scale: float, draw: float) -> float:
    """Its whole part is geometric, for a uniform `draw`: how many genes to pass over before the next that mutates."""
    return min(gap_scale * log2(1.0 - draw), 1e18)
