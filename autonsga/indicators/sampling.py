"""An estimate of the volume of a union of boxes that share a corner, in any number of dimensions and at any scale.

A ray from the corner leaves box j at a distance t_j, so the box holds a share t_j^m of a thin cone around the ray,
and the union holds max t_j^m. Rays are drawn through a uniform point of a box that is chosen by its volume V_j. Then

    volume of the union = (sum of V_j) * mean of (max t_j^m / sum of t_j^m).

This is Karp and Luby's estimator, averaged along each ray. Its terms lie between 1/n and 1 whatever the boxes' shapes.
"""

import numpy as np

from autonsga.native.kernel import Matrix, Vector, kernel
from autonsga.native.maths import larger
from autonsga.native.step import compiled_step

STANDARD_ERROR = 0.001  # relative. Sampling goes on until the replicas agree this well
REPLICAS, RAYS = 16, 256  # the rays of one call fit the processor's first cache
LEAST_ROUNDS = 2
NEAREST_FACE = 1e-9  # keeps t^32 finite


def union_of_boxes(sides: Matrix) -> float:
    """`sides` has a row for each box, of which none lies inside another. The same boxes give the same estimate."""
    scale = sides.max(axis=0)
    sides = np.ascontiguousarray(sides[np.lexsort(sides.T)] / scale)
    dimensions = sides.shape[1]
    volumes = np.log(sides).sum(axis=1)
    cumulative = np.cumsum(np.exp(volumes - volumes.max()))
    inverse, shares = np.empty((dimensions, RAYS)), np.empty(RAYS)
    step = compiled_step(
        union_shares, {"sides": sides, "inverse": inverse, "shares": shares, "work": np.empty((4, RAYS))}
    )
    # Each replica is one low-discrepancy sequence with a shift of its own, so their spread gives the error.
    strides = _strides(dimensions + 1)[:, None]
    shifts = np.random.default_rng(0).random((REPLICAS, dimensions + 1, 1))
    totals, rounds = np.zeros(REPLICAS), 0
    while rounds < LEAST_ROUNDS or totals.std(ddof=1) > STANDARD_ERROR * np.sqrt(REPLICAS) * totals.mean():
        done, rounds = rounds, rounds + max(1, rounds // 2)
        for turn in range(done, rounds):
            draws = shifts + strides * np.arange(turn * RAYS, (turn + 1) * RAYS)
            draws -= np.floor(draws)
            boxes = np.searchsorted(cumulative, draws[:, 0] * cumulative[-1])
            places = np.maximum(np.abs(2 * draws[:, 1:] - 1), NEAREST_FACE)  # folded, so that the ends meet
            for replica in range(REPLICAS):
                np.divide(1, sides[boxes[replica]].T * places[replica], out=inverse)
                step.run(0, 0)
                totals[replica] += shares.sum()
    share = totals.mean() / (rounds * RAYS)
    return float(share * cumulative[-1] * np.exp(volumes.max() + np.log(scale).sum()))


def _strides(dimensions: int) -> Vector:
    """Richtmyer's sequence steps by the square roots of the primes."""
    primes = [number for number in range(2, 12 * dimensions) if all(number % factor for factor in range(2, number))]
    return np.sqrt(primes[:dimensions]) % 1


@kernel
def union_shares(sides: Matrix, inverse: Matrix, shares: Vector, work: Matrix) -> None:
    """For each ray, max t^m / sum of t^m. A column of `inverse` holds the reciprocals of a point on the ray."""
    reach, power, total, most = work[0], work[1], work[2], work[3]
    for ray in range(len(shares)):
        total[ray] = most[ray] = 0.0
    for box in range(len(sides)):
        for ray in range(len(shares)):
            reach[ray], power[ray] = np.inf, 1.0
        for dimension in range(len(inverse)):
            side, line = sides[box, dimension], inverse[dimension]
            for ray in range(len(shares)):
                distance = side * line[ray]
                reach[ray] = distance if distance < reach[ray] else reach[ray]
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
