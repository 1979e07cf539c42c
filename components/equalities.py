"""Equality repairs move the reals of the `children` to where the equalities should hold, before they are evaluated.

Almost no child of a crossover or a mutation meets an equality by chance. The model of each equality is a polynomial in
the genes, which a Kalman filter fits to the difference between each child and the member nearest to it. Predictions
start from the nearest member too, so the model has to be right only over a short way.
"""

from itertools import combinations

import numpy as np

from autonsga.engine.population import GENERATIONS, is_finite
from autonsga.engine.state import Run
from autonsga.native.kernel import Counts, IndexMatrix, Indices, Matrix, Vector, helper, kernel
from autonsga.native.maths import clamp
from autonsga.native.step import Step
from autonsga.parameters.declaration import Choice, Role
from autonsga.parameters.situation import REAL

equality_repair = Role("equality repair", writes=("children",))
EQUALITY_REPAIR = Choice(
    "equalityRepair",
    equality_repair,
    default="none",
    suits=lambda situation: situation.equalities > 0 and REAL in situation.kinds,
    help="Whether children are moved onto the equalities",
)
# A model has every product of two genes, or else their squares, if that makes no more terms than this.
MOST_TERMS, MOST_VARIABLES = 100, 300
PRIOR, DRIFT = 1e4, 1e-3  # the variance of a coefficient at first, and what each evaluation adds to it
CURVED_PRIOR = 10.0  # that of a product, so that the first few points are explained by a plane
MOST_SWEEPS = 40
AIM = 0.9  # the share of its tolerance that an equality is brought to
# The lines of `points`: genes as shares of their ranges, then a 1, so that every term is a product of two.
MOVED, NEAREST, SLOPE = range(3)


@equality_repair("none", space="paper")
def unrepaired(run: Run) -> Step:
    """Leave equalities to the constraint handling."""
    return run.idle


@equality_repair("model", space="full")
def by_model(run: Run) -> Step:
    """Learn a quadratic model of each equality, and take Newton steps on it."""
    encoding, tolerances, width = run.problem.encoding, run.problem.tolerances, run.variable_count
    if not (len(tolerances) and len(encoding.sites(REAL))) or width > MOST_VARIABLES:
        return run.idle
    pairs = [(gene, width) for gene in range(width)]
    for more in ([(gene, gene) for gene in range(width)], list(combinations(range(width), 2))):
        if len(pairs) + len(more) <= MOST_TERMS:
            pairs += more
    prior = np.where(np.arange(len(pairs)) < width, PRIOR, CURVED_PRIOR)
    model = run.keep(
        "equalities",
        lambda: {"coefficients": np.zeros((len(tolerances), len(pairs))), "covariance": np.diag(prior)},
    )
    own = {"pairs": np.array(pairs, np.uint32), "points": np.ones((3, width + 1)), "kinds": encoding.kinds, **model}
    own["scales"] = 1 / np.where(run.upper > run.lower, run.upper - run.lower, np.inf)
    run.learning.append(run.kernel(fit, terms=np.empty((2, len(pairs))), **own))
    return run.kernel(project, tolerances=tolerances, **own)


@helper
def place(genes: Vector, kinds: Indices, lower: Vector, scales: Vector, point: Vector) -> None:
    for gene in range(len(genes)):
        point[gene] = ((genes[gene] if kinds[gene] == REAL else np.rint(genes[gene])) - lower[gene]) * scales[gene]


@helper
def nearest_row(genes: Vector, others: Matrix, constraints: Matrix, scales: Vector) -> int:
    """Of those whose constraints are known, or -1."""
    nearest, least = -1, np.inf
    for row in range(len(others)):
        other, distance = others[row], 0.0
        for gene in range(len(genes)):
            distance += ((genes[gene] - other[gene]) * scales[gene]) ** 2
        if distance < least and is_finite(constraints[row]):
            nearest, least = row, distance
    return nearest


@helper
def value_of(constraints: Vector, equality: int, count: int) -> float:
    """The engine's last constraints are h - tolerance for each equality, and then -h - tolerance."""
    return 0.5 * (
        constraints[len(constraints) - 2 * count + equality] - constraints[len(constraints) - count + equality]
    )


@helper
def change_of_term(points: Matrix, pairs: IndexMatrix, term: int) -> float:
    first, second = pairs[term, 0], pairs[term, 1]
    return points[MOVED, first] * points[MOVED, second] - points[NEAREST, first] * points[NEAREST, second]


@kernel
def fit(
    stop: int,
    children: Matrix,
    child_constraints: Matrix,
    variables: Matrix,
    constraints: Matrix,
    counters: Counts,
    lower: Vector,
    kinds: Indices,
    scales: Vector,
    pairs: IndexMatrix,
    points: Matrix,
    terms: Matrix,
    coefficients: Matrix,
    covariance: Matrix,
) -> None:
    changes, gains, count = terms[0], terms[1], len(coefficients)
    for child in range(stop):
        genes, known = variables, constraints
        if counters[GENERATIONS] == 0:
            genes, known = children[:child], child_constraints
        nearest = nearest_row(children[child], genes, known, scales)
        if nearest < 0 or not is_finite(child_constraints[child]):
            continue
        place(children[child], kinds, lower, scales, points[MOVED])
        place(genes[nearest], kinds, lower, scales, points[NEAREST])
        square = 0.0
        for term in range(len(pairs)):
            changes[term], gains[term] = change_of_term(points, pairs, term), 0.0
            square += changes[term] ** 2
        if square < 1e-20:
            continue
        # What the polynomial leaves out grows with the distance.
        variance = square * (1e-3 + square)
        for term in range(len(pairs)):
            covariance[term, term] = covariance[term, term] + DRIFT
            line, change = covariance[term], changes[term]
            for other in range(len(pairs)):
                gains[other] += change * line[other]
        for term in range(len(pairs)):
            variance += changes[term] * gains[term]
        for equality in range(count):
            error = value_of(child_constraints[child], equality, count) - value_of(known[nearest], equality, count)
            for term in range(len(pairs)):
                error -= coefficients[equality, term] * changes[term]
            for term in range(len(pairs)):
                coefficients[equality, term] += gains[term] * (error / variance)
        root = 1.0 / np.sqrt(variance)
        for term in range(len(pairs)):
            gains[term] *= root
        for term in range(len(pairs)):
            line, gain = covariance[term], gains[term]
            for other in range(len(pairs)):
                line[other] -= gain * gains[other]


@helper
def newton_step(
    value: float,
    tolerance: float,
    coefficients: Vector,
    pairs: IndexMatrix,
    points: Matrix,
    kinds: Indices,
    scales: Vector,
) -> bool:
    """Move towards one equality, which has `value` at the nearest member. Return whether anything moved."""
    point, slope = points[MOVED], points[SLOPE]
    for gene in range(len(slope)):
        slope[gene] = 0.0
    for term in range(len(pairs)):
        value += coefficients[term] * change_of_term(points, pairs, term)
        slope[pairs[term, 0]] += coefficients[term] * point[pairs[term, 1]]
        slope[pairs[term, 1]] += coefficients[term] * point[pairs[term, 0]]
    excess, square = value - clamp(value, -AIM * tolerance, AIM * tolerance), 0.0
    for gene in range(len(kinds)):
        is_blocked = point[gene] <= 0.0 if excess * slope[gene] > 0.0 else point[gene] >= 1.0
        if is_blocked or kinds[gene] != REAL or scales[gene] == 0.0:
            slope[gene] = 0.0
        square += slope[gene] ** 2
    if not (abs(excess) > 0.5 * (1.0 - AIM) * tolerance and 0.0 < square < np.inf):
        return False
    for gene in range(len(kinds)):
        point[gene] = clamp(point[gene] - excess * slope[gene] / square, 0.0, 1.0)
    return True


@kernel
def project(
    children: Matrix,
    variables: Matrix,
    constraints: Matrix,
    counters: Counts,
    lower: Vector,
    upper: Vector,
    kinds: Indices,
    scales: Vector,
    tolerances: Vector,
    pairs: IndexMatrix,
    points: Matrix,
    coefficients: Matrix,
) -> None:
    for child in range(len(children) if counters[GENERATIONS] else 0):
        genes = children[child]
        nearest = nearest_row(genes, variables, constraints, scales)
        if nearest < 0:
            continue
        place(genes, kinds, lower, scales, points[MOVED])
        place(variables[nearest], kinds, lower, scales, points[NEAREST])
        sweeps, has_moved = 0, True
        while has_moved and sweeps < MOST_SWEEPS:
            sweeps, has_moved = sweeps + 1, False
            for equality in range(len(tolerances)):
                value = value_of(constraints[nearest], equality, len(tolerances))
                has_moved |= newton_step(
                    value, tolerances[equality], coefficients[equality], pairs, points, kinds, scales
                )
        for gene in range(len(genes) if sweeps > 1 else 0):
            if kinds[gene] == REAL:
                moved = lower[gene] + points[MOVED, gene] * (upper[gene] - lower[gene])
                genes[gene] = clamp(moved, lower[gene], upper[gene])
