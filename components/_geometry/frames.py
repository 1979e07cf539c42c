"""Ranges, distances and directions in objective space. Points are columns, so that loops over them vectorise."""

import numpy as np

from autonsga.engine.population import LARGEST_OBJECTIVE
from autonsga.native.kernel import Counts, Indices, Matrix, Vector, helper
from autonsga.native.maths import bits_of, clamp, float_of
from autonsga.native.ordering import LARGEST, POSITION_BITS, ordered

# The lines of a frame, which maps each objective to (value - LOW) * SCALE.
LOW, SCALE = range(2)
FAR = 1e60  # where a frame puts an infeasible row. A feasible one is kept within REACH
REACH = 1e50
DOUBLING = 1 << 52  # what doubles a float, when it is added to its bits


@helper
def span(values: Vector) -> tuple[float, float]:
    """The least and the greatest feasible value. The first is above the second if there is none."""
    low, high = bits_of(LARGEST_OBJECTIVE), ordered(bits_of(-LARGEST_OBJECTIVE))
    for position in range(len(values)):
        key = ordered(bits_of(values[position]))
        low = min(low, key)
        high = max(high, key if values[position] < LARGEST_OBJECTIVE else -LARGEST)
    return float_of(ordered(low)), float_of(ordered(high))


@helper
def scale_for(width: float) -> float:
    """An objective without a range keeps its own units."""
    return 1.0 / width if width > 1e-300 else 1.0


@helper
def fit_frame(fitness: Matrix, rows: int, frame: Matrix) -> None:
    """Map the feasible ones of the first rows to the unit box."""
    for objective in range(len(fitness)):
        low, high = span(fitness[objective][:rows])
        frame[LOW, objective], frame[SCALE, objective] = low, scale_for(high - low)


@helper
def fit_frame_to(fitness: Matrix, members: Indices, frame: Matrix) -> None:
    """Map these rows, which are all feasible, to the unit box."""
    for objective in range(len(fitness)):
        values, low, high = fitness[objective], LARGEST, -LARGEST
        for position in range(len(members)):
            key = ordered(bits_of(values[members[position]]))
            low, high = min(low, key), max(high, key)
        frame[LOW, objective] = float_of(ordered(low))
        frame[SCALE, objective] = scale_for(float_of(ordered(high)) - frame[LOW, objective])


@helper
def framed(value: float, low: float, scale: float) -> float:
    return clamp((value - low) * scale, -REACH, REACH) if value < LARGEST_OBJECTIVE else FAR


@helper
def put_in_frame(fitness: Matrix, first: int, last: int, frame: Matrix, unit: Matrix) -> None:
    for objective in range(len(fitness)):
        values, line = fitness[objective][first:last], unit[objective][first:last]
        low, scale = frame[LOW, objective], frame[SCALE, objective]
        for row in range(len(line)):
            line[row] = framed(values[row], low, scale)


@helper
def gather(fitness: Matrix, members: Indices, frame: Matrix, points: Matrix) -> None:
    """Put these rows in the frame, side by side."""
    for objective in range(len(fitness)):
        values, line, low, scale = fitness[objective], points[objective], frame[LOW, objective], frame[SCALE, objective]
        for position in range(len(members)):
            line[position] = framed(values[members[position]], low, scale)


@helper
def squared_distances(points: Matrix, origin: int, squares: Vector) -> None:
    """From one point to each of the first ones. Its distance to itself is infinite."""
    first, second = points[0], points[1]
    across, down = first[origin], second[origin]
    for other in range(len(squares)):
        squares[other] = (first[other] - across) ** 2 + (second[other] - down) ** 2
    for objective in range(2, len(points)):
        line = points[objective]
        value = line[origin]
        for other in range(len(squares)):
            squares[other] += (line[other] - value) ** 2
    squares[origin] = np.inf


@helper
def key_of(values: Vector, position: int) -> int:
    """Orders values that are not negative, and breaks ties by position."""
    return (bits_of(values[position]) & ~POSITION_BITS) | position


@helper
def limit_of_least(values: Vector, count: int, guess: Counts) -> int:
    """A number that just `count` keys do not exceed. The search starts from `guess[0]`, and leaves its answer there."""
    too_low, too_high, limit, stride = -1, LARGEST, guess[0], DOUBLING
    while True:
        within = 0
        for position in range(len(values)):
            within += key_of(values, position) <= limit
        if within == count:
            guess[0] = limit
            return limit
        too_low, too_high = (limit, too_high) if within < count else (too_low, limit)
        stride = min(stride, (too_high - too_low - 1) // 2 + 1, too_high - too_low - 1)
        limit = too_low + stride if within < count else too_high - stride
        stride += min(stride, LARGEST - stride)


@helper
def list_nearest(points: Matrix, origin: int, squares: Vector, guess: Counts, nearest: Indices) -> None:
    """Fill `nearest` with `origin`, and then with those nearest to it among the first `len(squares)` points."""
    squared_distances(points, origin, squares)
    limit, found = limit_of_least(squares, len(nearest) - 1, guess), 1
    nearest[0] = origin
    for other in range(len(squares)):
        if found == len(nearest):
            break
        nearest[np.uint64(found)] = other
        found += key_of(squares, other) <= limit


@helper
def nearest_direction(point: Vector, directions: Matrix, along: Vector) -> int:
    """The unit vector on which a point without negative coordinates has the longest projection. `along` gets all."""
    for direction in range(len(along)):
        along[direction] = 0.0
    for objective in range(len(point)):
        value, line = point[objective], directions[objective]
        for direction in range(len(along)):
            along[direction] += value * line[direction]
    longest = 0
    for direction in range(len(along)):
        longest = max(longest, (bits_of(along[direction]) & ~0x1FFFF) | direction)
    return longest & 0x1FFFF


def unit_columns(rows: Matrix) -> Matrix:
    return np.ascontiguousarray((rows / np.linalg.norm(rows, axis=1, keepdims=True)).T)
