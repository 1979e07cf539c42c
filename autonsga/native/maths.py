"""Powers and sines without branches or library calls, so that LLVM vectorises the loops that use them.

Each is a range reduction and a Taylor series, good to about 1e-14.
"""

from math import factorial, log, pi

import numpy as np

from autonsga.native.kernel import Vector, fused_helper, helper

LN2 = log(2)
EXP2_SERIES = tuple(LN2**power / factorial(power) for power in range(12))
LOG2_SERIES = tuple(2 / LN2 / (2 * power + 1) for power in range(10))
SIN_PI_SERIES = tuple((-1) ** power * pi ** (2 * power + 1) / factorial(2 * power + 1) for power in range(12))
# Adding this rounds a number to a whole one, and leaves that in the low bits of the sum.
ROUNDER = 1.5 * 2.0**52
SQRT_HALF_BITS = 0x3FE6A09E667F3BCD


@helper
def bits_of(value: float) -> int:
    """The bits of a float as an integer. For floats that are not negative, this keeps their order."""
    return np.float64(value).view(np.int64)  # type: ignore[return-value]


@helper
def float_of(bits: int) -> float:
    return np.int64(bits).view(np.float64)


@helper
def whole_vectors(count: int) -> int:
    """Round up, so that a loop over scratch arrays leaves nothing to a slow scalar remainder."""
    return (count + 7) & ~7


@helper
def larger(first: float, second: float) -> float:
    """One instruction, where `max` would also take care of NaN."""
    return first if first > second else second


@helper
def smaller(first: float, second: float) -> float:
    return first if first < second else second


@helper
def clamp(value: float, low: float, high: float) -> float:
    """The nearest number in [low, high]. NaN becomes `low`."""
    value = value if value > low else low
    return value if value < high else high


@fused_helper
def series(x: float, coefficients: tuple[float, ...]) -> float:
    """A polynomial of an even number of terms. Taking them in pairs halves the chain of dependent operations."""
    square = x * x
    terms = len(coefficients)
    total = coefficients[terms - 2] + x * coefficients[terms - 1]
    for pair in range(2, terms // 2 + 1):
        total = total * square + (coefficients[terms - 2 * pair] + x * coefficients[terms - 2 * pair + 1])
    return total


@helper
def exp2(x: float) -> float:
    x = clamp(x, -1022.0, 1023.0)
    rounded = x + ROUNDER
    return series(x - (rounded - ROUNDER), EXP2_SERIES) * float_of((bits_of(rounded) + 1023) << 52)


@helper
def log2(x: float) -> float:
    """For x > 0."""
    exponent = (bits_of(x) - SQRT_HALF_BITS) >> 52
    mantissa = float_of(bits_of(x) - (exponent << 52))
    ratio = (mantissa - 1.0) / (mantissa + 1.0)
    return float(np.int32(exponent)) + ratio * series(ratio * ratio, LOG2_SERIES)


@helper
def power(base: float, exponent: float) -> float:
    """base ** exponent, and 0 where the base is not positive."""
    value = exp2(exponent * log2(base))
    return value if base > 0.0 else 0.0


@helper
def sin_pi(x: float) -> float:
    """sin(pi x), exactly 0 at whole numbers."""
    rounded = x + ROUNDER
    rest = x - (rounded - ROUNDER)
    signed = float_of(bits_of(rest) ^ (bits_of(rounded) << 63))
    return signed * series(rest * rest, SIN_PI_SERIES) + 0.0


@helper
def cos_pi(x: float) -> float:
    return sin_pi(0.5 - x)


@helper
def total(values: Vector) -> float:
    """The sum, in an order that does not depend on the processor's vector width."""
    even = odd = 0.0
    for pair in range(len(values) // 2):
        even += values[2 * pair]
        odd += values[2 * pair + 1]
    return even + odd + (values[len(values) - 1] if len(values) & 1 else 0.0)


@helper
def copy(source: Vector, target: Vector) -> None:
    """A slice assignment would check shapes and might allocate."""
    for position in range(len(source)):
        target[position] = source[position]
