"""A compiled model of the evaluated points near one of them. Its cost does not grow with the run.

It interpolates with the kernel r^3 + LINEAR (1 + x.y) + curvature (x.y)^2: a cubic radial basis function with a
quadratic tail, in which the tail needs no more points than there are. Each output is first transformed by the power
that makes it likeliest under that kernel (Box and Cox, 1964).
"""

from math import sqrt
from typing import Any

import numpy as np

from autonsga.engine.population import LARGEST_OBJECTIVE
from autonsga.engine.state import Run
from autonsga.native.kernel import Counts, Indices, Matrix, Vector, fused_helper, helper, kernel
from autonsga.native.maths import clamp, exp2, log2, power, whole_vectors
from autonsga.native.ordering import build_tree, rescore

REMEMBERED, REMEMBERED_VALUES = 2048, 2_000_000
MOST_CONSTRAINTS = 30  # any further ones are modelled as their maximum
MOST_WHITENED = 40  # variables
LINEAR = 300.0
LEAST_PIVOT = 1e-10  # a point that the nearer ones explain this well is left out
# The powers that are tried, each with the share of an output's typical size at which it sets in.
POWERS, BENDS = (1.0, 0.5, 0.01, 0.01, 2.0), (1.0, 0.3, 1.0, 0.1, 1.0)
CENTRE, SIZE, POWER, FLOOR = range(4)


def local_model(run: Run, points: int, queries: int, curvature: float, roundness: float) -> dict[str, Any]:
    """Steps and their arrays. `fit` models the neighbours of `focus`, and returns how many it has found.

    `predict.run(0, count)` fills the columns of `predicted` and `nearest` for the first rows of `queried`.
    Points are given as shares of each variable's range.
    """
    variables, outputs = run.variable_count, run.objective_count + min(run.constraint_count, MOST_CONSTRAINTS)
    remembered = max(min(REMEMBERED, REMEMBERED_VALUES // variables), 16)
    points = min(points, remembered)
    lines, columns = -(-variables // 4) * 4, whole_vectors(points)
    whitened = variables if variables <= MOST_WHITENED else 0
    arrays: dict[str, Any] = run.keep(
        "history",
        lambda: {
            "history": np.zeros((variables, remembered)),
            "outcomes": np.zeros((remembered, outputs)),
            "recorded": np.zeros(1, np.int64),
        },
    ).copy()
    arrays |= {
        "per_range": 1 / np.maximum(run.upper - run.lower, 1e-300),
        "distances": np.empty(remembered),
        "tree": np.empty(2 * remembered, np.uint32),
        "focus": np.empty(variables),
        "offsets": np.empty((points, variables)),  # of the neighbours from the focus, the nearest first
        "values": np.empty((outputs, points)),
        "used": np.zeros(1, np.int64),
        "radius": np.zeros(1),
        "shape": np.zeros((whitened, whitened + 8)),
        "centres": np.zeros((lines, columns)),
        "squares": np.zeros(columns),
        "system": np.zeros((points, columns + whole_vectors(outputs * len(POWERS)))),
        "weights": np.zeros((outputs, points)),
        "transforms": np.zeros((outputs, 4)),
        "queried": np.empty((queries, variables)),
        "query_lines": np.zeros((lines, whole_vectors(queries))),
        "query_squares": np.zeros(whole_vectors(queries)),
        "basis": np.zeros(whole_vectors(queries)),
        "predicted": np.zeros((outputs, whole_vectors(queries))),
        "nearest": np.zeros(max(whole_vectors(queries), columns)),  # the squared distance to a neighbour, in radii
        "curvature": curvature,
        "roundness": roundness,
    }
    run.learning.append(run.kernel(remember, **arrays))
    stages = [run.kernel(stage, **arrays) for stage in (find_neighbours, place_centres, fit_weights)]
    return arrays | {"fit": run.sequence(stages), "predict": run.kernel(predict, **arrays)}


@kernel
def remember(
    children: Matrix,
    child_objectives: Matrix,
    child_constraints: Matrix,
    lower: Vector,
    per_range: Vector,
    history: Matrix,
    outcomes: Matrix,
    recorded: Counts,
) -> None:
    objectives, last = child_objectives.shape[1], outcomes.shape[1] - 1
    for child in range(len(children)):
        slot = recorded[0] % len(outcomes)
        recorded[0] += 1
        for variable in range(len(history)):
            history[variable, slot] = (children[child, variable] - lower[variable]) * per_range[variable]
        for objective in range(objectives):
            outcomes[slot, objective] = child_objectives[child, objective]
        for output in range(objectives, objectives + child_constraints.shape[1]):
            value = child_constraints[child, output - objectives]
            if output <= last or value > outcomes[slot, last]:
                outcomes[slot, min(output, last)] = value


@kernel
def find_neighbours(
    history: Matrix,
    outcomes: Matrix,
    recorded: Counts,
    focus: Vector,
    distances: Vector,
    tree: Indices,
    offsets: Matrix,
    values: Matrix,
    used: Counts,
    radius: Vector,
) -> None:
    known = min(recorded[0], len(outcomes))
    distances = distances[:known]
    for slot in range(known):
        distances[slot] = 0.0
    for variable in range(len(focus)):
        line, here = history[variable], focus[variable]
        for slot in range(known):
            distances[slot] += (line[slot] - here) * (line[slot] - here)
    build_tree(tree, distances)
    used[0], total = min(known, len(offsets)), 0.0
    for point in range(used[0]):
        slot = tree[1]
        total += distances[slot]
        for variable in range(len(focus)):
            offsets[point, variable] = history[variable, slot] - focus[variable]
        for output in range(len(values)):
            values[output, point] = outcomes[slot, output]
        rescore(tree, distances, slot, np.inf)
    radius[0] = max(sqrt(total / used[0]), 1e-12)


@fused_helper
def factorise(system: Matrix, size: int, width: int, least_pivot: float) -> None:
    """Cholesky's upper factor in place. The columns beyond `size` become solutions of the lower system."""
    for row in range(size):
        first = row & ~7  # whole vectors. What lies left of the diagonal is never read
        own = system[row][first:width]
        for above in range(0, row - 3, 4):
            a, b, c, d = system[above], system[above + 1], system[above + 2], system[above + 3]
            wa, wb, wc, wd = a[row], b[row], c[row], d[row]
            a, b, c, d = a[first:], b[first:], c[first:], d[first:]
            for column in range(len(own)):
                own[column] = own[column] - wa * a[column] - wb * b[column] - wc * c[column] - wd * d[column]
        for above in range(row & ~3, row):
            a, wa = system[above][first:], system[above, row]
            for column in range(len(own)):
                own[column] -= wa * a[column]
        scale = 1.0 / sqrt(system[row, row]) if system[row, row] > least_pivot else 0.0
        for column in range(len(own)):
            own[column] *= scale


@fused_helper
def whiten(lines: Matrix, count: int, shape: Matrix, radius: float, squares: Vector) -> None:
    """Turn offsets from the focus, one in each column, into coordinates in which the neighbours are round."""
    for column in range(count):
        squares[column] = 0.0
    for variable in range(len(lines)):
        line, scale = lines[variable], 1.0 / radius
        if variable < len(shape):
            scale = 1.0 / shape[variable, variable]
            for earlier in range(variable):
                weight, done = shape[earlier, variable], lines[earlier]
                for column in range(count):
                    line[column] -= weight * done[column]
        for column in range(count):
            line[column] *= scale
            squares[column] += line[column] * line[column]


@kernel
def place_centres(
    offsets: Matrix, used: Counts, radius: Vector, roundness: float, shape: Matrix, centres: Matrix, squares: Vector
) -> None:
    count, variables = used[0], len(shape)
    for row in range(variables):
        line = shape[row]
        for column in range(len(line)):
            line[column] = 0.0
        for point in range(count):
            offset, weight = offsets[point], offsets[point, row] * (1.0 - roundness) * variables / count
            for column in range(variables):
                line[column] += weight * offset[column]
        line[row] += roundness * radius[0] * radius[0]
    factorise(shape, variables, variables, 0.0)
    for variable in range(offsets.shape[1]):
        for point in range(centres.shape[1]):
            centres[variable, point] = offsets[point, variable] if point < count else 0.0
    whiten(centres, centres.shape[1], shape, radius[0], squares)


@fused_helper
def kernel_values(
    centres: Matrix,
    point: int,
    square: float,
    lines: Matrix,
    squares: Vector,
    first: int,
    curvature: float,
    basis: Vector,
    nearest: Vector,
) -> None:
    """The kernel between one centre and the columns of `lines` from `first` on."""
    for column in range(len(basis)):
        basis[column] = 0.0
    for at in range(0, len(lines), 4):
        wa, wb, wc, wd = centres[at, point], centres[at + 1, point], centres[at + 2, point], centres[at + 3, point]
        a, b, c, d = lines[at][first:], lines[at + 1][first:], lines[at + 2][first:], lines[at + 3][first:]
        for column in range(len(basis)):
            basis[column] = basis[column] + wa * a[column] + wb * b[column] + wc * c[column] + wd * d[column]
    squares = squares[first:]
    for column in range(len(basis)):
        product = basis[column]
        apart = abs(square + squares[column] - 2.0 * product)
        nearest[column] = apart if apart < nearest[column] else nearest[column]
        basis[column] = apart * sqrt(apart) + LINEAR * (1.0 + product) + curvature * product * product


@helper
def describe(values: Vector, is_objective: bool, transform: Vector) -> None:
    """Find an output's centre and typical size. A failed value becomes the worst."""
    low, high, lowest = np.inf, -np.inf, 0
    for point in range(len(values)):
        if abs(values[point]) < LARGEST_OBJECTIVE:
            low, high = min(low, values[point]), max(high, values[point])
    low, high = (low, high) if low <= high else (0.0, 0.0)
    centre, logs, count = low if is_objective else 0.0, 0.0, 0
    for point in range(len(values)):
        if not abs(values[point]) < LARGEST_OBJECTIVE:
            values[point] = high if is_objective else max(high, 0.0) + (high - low)
        lowest += values[point] == low
        if values[point] != centre:
            logs += log2(max(abs(values[point] - centre), 1e-100))
            count += 1
    transform[CENTRE], transform[SIZE] = centre, exp2(logs / max(count, 1))
    # A value that several points share exactly, such as a cost of 0, is taken for the least there is.
    transform[FLOOR] = low if lowest > 2 and is_objective else -np.inf


@kernel
def fit_weights(
    centres: Matrix,
    squares: Vector,
    values: Matrix,
    used: Counts,
    curvature: float,
    objective_count: int,
    system: Matrix,
    weights: Matrix,
    transforms: Matrix,
    nearest: Vector,
) -> int:
    count, sides = used[0], whole_vectors(used[0])
    for point in range(count):
        first = point & ~7
        kernel_values(
            centres, point, squares[point], centres, squares, first, curvature, system[point][first:sides], nearest
        )
    width = sides + system.shape[1] - centres.shape[1]
    for point in range(count):
        for column in range(sides, width):
            system[point, column] = 0.0
    for output in range(len(values)):
        describe(values[output][:count], output < objective_count, transforms[output])
        for turn in range(len(POWERS)):
            size, column = transforms[output, SIZE] * BENDS[turn], sides + output * len(POWERS) + turn
            for point in range(count):
                shift = (values[output, point] - transforms[output, CENTRE]) / size
                bent = (power(1.0 + min(abs(shift), 1e60), POWERS[turn]) - 1.0) / POWERS[turn]
                system[point, column] = bent if shift >= 0.0 else -bent
    factorise(system, count, width, LEAST_PIVOT)

    for output in range(len(values)):
        best, least = 0, np.inf
        for turn in range(len(POWERS)):
            size, column = transforms[output, SIZE] * BENDS[turn], sides + output * len(POWERS) + turn
            misfit, stretch, kept = 1e-300, 0.0, 0
            for point in range(count):
                misfit += system[point, column] * system[point, column]
                shift = abs(values[output, point] - transforms[output, CENTRE]) / size
                stretch += log2(1.0 + shift) if system[point, point] > 0.0 else 0.0
                kept += system[point, point] > 0.0
            unlikelihood = kept * (0.5 * log2(misfit) + log2(size)) - (POWERS[turn] - 1.0) * stretch
            if unlikelihood < least:
                best, least = turn, unlikelihood
        transforms[output, SIZE] *= BENDS[best]
        transforms[output, POWER] = POWERS[best]
        own = weights[output]
        for point in range(count):
            own[point] = system[point, sides + output * len(POWERS) + best]
        for point in range(count - 1, -1, -1):
            weight = own[point] = own[point] / system[point, point] if system[point, point] > 0.0 else 0.0
            for above in range(point):
                own[above] -= weight * system[above, np.uint64(point)]
    return count


@kernel
def predict(
    start: int,
    stop: int,
    queried: Matrix,
    focus: Vector,
    shape: Matrix,
    radius: Vector,
    centres: Matrix,
    squares: Vector,
    weights: Matrix,
    transforms: Matrix,
    used: Counts,
    curvature: float,
    objective_count: int,
    query_lines: Matrix,
    query_squares: Vector,
    basis: Vector,
    predicted: Matrix,
    nearest: Vector,
) -> None:
    count = whole_vectors(stop - start)
    for variable in range(len(focus)):
        for query in range(count):
            query_lines[variable, query] = queried[min(start + query, stop - 1), variable] - focus[variable]
    whiten(query_lines, count, shape, radius[0], query_squares)
    basis = basis[:count]
    for query in range(count):
        nearest[query] = np.inf
        for output in range(len(predicted)):
            predicted[output, query] = 0.0
    for point in range(used[0]):
        kernel_values(centres, point, squares[point], query_lines, query_squares, 0, curvature, basis, nearest)
        for output in range(len(predicted)):
            line, weight = predicted[output], weights[output, point]
            for query in range(count):
                line[query] += weight * basis[query]
    for output in range(len(predicted)):
        line, transform = predicted[output], transforms[output]
        centre, size, exponent, floor = transform[CENTRE], transform[SIZE], transform[POWER], transform[FLOOR]
        for query in range(count):
            bent = line[query]
            shift = power(1.0 + exponent * abs(bent), 1.0 / exponent) - 1.0
            # No objective is known below its centre, so the transform goes on there in a straight line.
            shift = shift if bent >= 0.0 else (bent if output < objective_count else -shift)
            line[query] = clamp(centre + size * shift, floor, LARGEST_OBJECTIVE)
