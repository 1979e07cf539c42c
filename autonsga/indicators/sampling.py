"""An estimate of the volume of a union of boxes that share a corner, in any number of dimensions and at any scale.

A ray from the corner leaves box j at a distance t_j, so the box holds a share t_j^m of a thin cone around the ray,
and the union holds max t_j^m. Rays are drawn through a uniform point of a box that is chosen by its volume V_j. Then

    volume of the union = (sum of V_j) * mean of (max t_j^m / sum of t_j^m).

This is Karp and Luby's estimator, averaged along each ray. Its terms lie between 1/n and 1 whatever the boxes' shapes.
They vary more as more boxes overlap, so it needs ever more rays. Many boxes that fill most of the box around
them all get their rays through that one instead, and the union's share of it is the mean of max t_j^m.
"""

from collections.abc import Callable

import numpy as np

from autonsga.native.kernel import Matrix, Vector, helper, kernel
from autonsga.native.maths import larger, smaller
from autonsga.native.step import compiled_step

STANDARD_ERROR = 0.001  # relative. Sampling goes on until the replicas agree this well
REPLICAS, RAYS = 16, 256  # the rays of one call fit the processor's first cache
LEAST_ROUNDS = 2
NEAREST_FACE = 1e-9  # keeps t^32 finite
MANY_BOXES = 500


def union_of_boxes(sides: Matrix) -> float:
    """`sides` has a row for each box, of which none lies inside another. The same boxes give the same estimate."""
    scale = sides.max(axis=0)
    sides = np.ascontiguousarray(sides[np.lexsort(sides.T)] / scale)
    if len(sides) > MANY_BOXES and _fill_most(sides):
        return float(_share_of_unit_box(sides) * scale.prod())
    volumes = np.log(sides).sum(axis=1)
    cumulative = np.cumsum(np.exp(volumes - volumes.max()))
    return float(_share_of_sum(sides, cumulative) * cumulative[-1] * np.exp(volumes.max() + np.log(scale).sum()))


def _fill_most(sides: Matrix) -> bool:
    """Whether two thousand of the boxes already hold half of the unit box."""
    some, points = sides[:: len(sides) // 2000 + 1], np.random.default_rng(0).random((100, sides.shape[1]))
    return sum(bool((point <= some).all(axis=1).any()) for point in points) > len(points) / 2


def _share_of_sum(sides: Matrix, cumulative: Vector) -> float:
    inverse, shares = np.empty((sides.shape[1], RAYS)), np.empty(RAYS)
    step = compiled_step(
        union_shares, {"sides": sides, "inverse": inverse, "shares": shares, "work": np.empty((4, RAYS))}
    )

    def terms(choices: Vector, places: Matrix) -> Vector:
        np.divide(1, sides[np.searchsorted(cumulative, choices * cumulative[-1])].T * places, out=inverse)
        step.run(0, 0)
        return shares

    return _mean(terms, sides.shape[1])


def _share_of_unit_box(sides: Matrix) -> float:
    inverse, lengths = np.empty((sides.shape[1], RAYS)), np.empty(RAYS)
    step = compiled_step(
        union_lengths, {"sides": sides, "inverse": inverse, "lengths": lengths, "reach": np.empty(RAYS)}
    )

    def terms(choices: Vector, places: Matrix) -> Vector:
        np.divide(places.max(axis=0), places, out=inverse)  # each ray leaves the unit box at t = 1
        step.run(0, 0)
        return lengths ** len(places)

    return _mean(terms, sides.shape[1])


def _mean(terms: Callable[[Vector, Matrix], Vector], dimensions: int) -> float:
    """`terms` gets for each ray a uniform number, and a column with a uniform point of the unit box."""
    # Each replica is one low-discrepancy sequence with a shift of its own, so their spread gives the error.
    strides = _strides(dimensions + 1)[:, None]
    shifts = np.random.default_rng(0).random((REPLICAS, dimensions + 1, 1))
    totals, rounds = np.zeros(REPLICAS), 0
    while rounds < LEAST_ROUNDS or totals.std(ddof=1) > STANDARD_ERROR * np.sqrt(REPLICAS) * totals.mean():
        done, rounds = rounds, rounds + max(1, rounds // 2)
        for turn in range(done, rounds):
            draws = shifts + strides * np.arange(turn * RAYS, (turn + 1) * RAYS)
            draws -= np.floor(draws)
            places = np.maximum(np.abs(2 * draws[:, 1:] - 1), NEAREST_FACE)  # folded, so that the ends meet
            for replica in range(REPLICAS):
                totals[replica] += terms(draws[replica, 0], places[replica]).sum()
    return totals.mean() / (rounds * RAYS)


def _strides(dimensions: int) -> Vector:
    """Richtmyer's sequence steps by the square roots of the primes."""
    primes = [number for number in range(2, 12 * dimensions) if all(number % factor for factor in range(2, number))]
    return np.sqrt(primes[:dimensions]) % 1


@helper
def _leave_box(box: Vector, inverse: Matrix, reach: Vector) -> None:
    """Each ray's t. A column of `inverse` holds the reciprocals of its point at t = 1."""
    last = len(inverse) - 1
    for first in range(0, last + 1, 4):  # four to a pass, since storing is much of a pass's work
        second, third, fourth = min(first + 1, last), min(first + 2, last), min(first + 3, last)
        a, b, c, d = box[first], box[second], box[third], box[fourth]
        line_a, line_b, line_c, line_d = inverse[first], inverse[second], inverse[third], inverse[fourth]
        for ray in range(len(reach)):
            least = smaller(smaller(a * line_a[ray], b * line_b[ray]), smaller(c * line_c[ray], d * line_d[ray]))
            reach[ray] = smaller(least, reach[ray] if first else np.inf)


@kernel
def union_shares(sides: Matrix, inverse: Matrix, shares: Vector, work: Matrix) -> None:
    """For each ray, max t^m / sum of t^m."""
    reach, power, total, most = work[0], work[1], work[2], work[3]
    for ray in range(len(shares)):
        total[ray] = most[ray] = 0.0
    for box in range(len(sides)):
        _leave_box(sides[box], inverse, reach)
        for ray in range(len(shares)):
            power[ray] = 1.0
        exponent = len(inverse)
        while exponent:
            if exponent & 1:
                for ray in range(len(shares)):
                    power[ray] *= reach[ray]
            exponent >>= 1
            if exponent:
                for ray in range(len(shares)):
                    reach[ray] *= reach[ray]
        for ray in range(len(shares)):
            total[ray] += power[ray]
            most[ray] = larger(power[ray], most[ray])
    for ray in range(len(shares)):
        shares[ray] = most[ray] / total[ray]


@kernel
def union_lengths(sides: Matrix, inverse: Matrix, lengths: Vector, reach: Vector) -> None:
    """For each ray, max t."""
    for ray in range(len(lengths)):
        lengths[ray] = 0.0
    for box in range(len(sides)):
        _leave_box(sides[box], inverse, reach)
        for ray in range(len(lengths)):
            lengths[ray] = larger(reach[ray], lengths[ray])
