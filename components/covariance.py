"""Step sizes and covariances that each member adapts and hands on, as in MO-CMA-ES (Igel, Hansen and Roth, 2007).

A child succeeds if it survives (Voss, Hansen and Igel, 2010) or dominates its parent, so any replacement will do.
Steps are in shares of each variable's range. A covariance keeps a mean variance of 1, which leaves the scale to the
step size, and is stored as its Cholesky factor: the lower triangle column by column, or only the diagonal.

A step may end beyond a bound. The child then lies on the bound and remembers its overshoot, from which its own steps
start, so that it can stay on the bound while other variables move. Where the papers add a small penalty to draw it
back, the overshoot is limited here, and the objectives stay true.
"""

from math import sqrt
from typing import Any

import numpy as np

from autonsga.common import limits
from autonsga.common.errors import UserError
from autonsga.components.variation import mixed, variation
from autonsga.engine.population import BRED, CHILD, GENERATIONS, MOVES, ORIGIN, PLACE, SOURCE, dominates
from autonsga.engine.state import Run
from autonsga.native.kernel import Counts, IndexMatrix, Indices, Matrix, Vector, Words, helper, kernel
from autonsga.native.maths import LN2, clamp, copy, exp2
from autonsga.native.normal import fill_normal
from autonsga.native.random import uniform
from autonsga.native.step import Step
from autonsga.parameters.declaration import Choice, Parameter, Real, Role
from autonsga.parameters.situation import ORDERED, REAL, Situation

# A strategy is these numbers, the overshoot, the evolution path and the factor. BIRTH tells members apart.
STEP, SUCCESS_RATE, BIRTH, VECTORS = range(4)
# A draw is these numbers, the genes from which the step counts, and the overshoot. A child's lineage has its TICKET.
TICKET, DRAWN_STEP, MEMBER, MEMBER_BIRTH, GENES = range(5)
TICKETS, BIRTHS = range(2)
SPARE_DRAWS = 256  # for children that are still out when later generations are drawn
MOST_CORRELATED = 100  # with more variables, learning every correlation takes longer than any run
LEAST_STEP, LEAST_DEVIATION = 1e-15, 1e-9
STALLING_RATE = 0.44  # steps that succeed more often are too short to say anything about the shape
LONGEST_SQUARE = 25.0  # of a step's mean square. Longer ones come from a repair, not from the distribution
MOST_OVERSHOOT = 10.0  # in step sizes
RELEASE_RATE = 0.2  # of the children forget one variable's overshoot, or the search could converge on a wrong bound

model = Role("covariance model")


@model("full", space="full", suits=lambda situation: situation.variables <= MOST_CORRELATED)
def full(run: Run) -> bool:
    """Learn how the variables go together. Beyond 100 variables, the same as `diagonal`."""
    return run.variable_count <= MOST_CORRELATED


@model("diagonal", space="full")
def diagonal(run: Run) -> bool:
    """Learn one scale for each variable, which is quicker (Ros and Hansen, 2008)."""
    return False


COVARIANCE: dict[str, Parameter] = {
    "model": Choice("covarianceModel", model, default="full", help="What is learnt of the steps' shape"),
    "first_step": Real(
        "initialStepSize", default=0.2, tune=(0.02, 0.6), log=True, valid=(1e-12, 1), help="As a share of each range"
    ),
    "target": Real(
        "targetSuccessRate", default=0.1818, tune=(0.05, 0.4), valid=(0.001, 0.9), help="More success lengthens steps"
    ),
    "damping": Real(
        "stepSizeDamping", default=1.0, tune=(0.05, 2), log=True, valid=(0.001, 1000), help="A factor on 1 + n/2"
    ),
    "haste": Real(
        "covarianceLearningFactor",
        default=1.0,
        tune=(0.5, 20),
        log=True,
        valid=(0, 1000),
        help="A factor on the usual learning rate",
    ),
}


def _has_numbers(situation: Situation) -> bool:
    return situation.has_numbers


@variation("covarianceVariation", space="full", suits=_has_numbers, **COVARIANCE)
def covariance(run: Run, **settings: Any) -> Step:
    """Add a normal step whose size and covariance each parent has learnt from its ancestors' success."""
    return _sampling(run, **settings)


@variation(
    "mixedCovarianceVariation",
    space="full",
    suits=_has_numbers,
    sampled=Real("covarianceShare", default=0.5, tune=(0.1, 0.95), valid=(0, 1), help="The share made by such steps"),
    **COVARIANCE,
    **mixed.parameters,
)
def mixed_covariance(run: Run, sampled: float, **settings: Any) -> Step:
    """Make some children as `covarianceVariation` does, and the rest as `mixedVariation` does."""
    sample = _sampling(run, **{name: settings.pop(name) for name in COVARIANCE})
    return run.kernel(sample_or_breed, sampled=sampled, sample=sample, breed=mixed.function(run, **settings))


def _sampling(run: Run, model: Any, first_step: float, target: float, damping: float, haste: float) -> Step:
    count, is_full = run.variable_count, run.build(model)
    factor = np.eye(count)[np.triu_indices(count)] if is_full else np.ones(count)
    first = np.concatenate([[first_step, target, 0], np.zeros(2 * count), factor])
    if run.rows * len(first) > limits.STORED_VALUES:
        raise UserError(
            f"the covariances of {run.rows:,} solutions of {count:,} variables exceed the limit of "
            f"{limits.STORED_VALUES:,} stored values. Use a smaller population."
        )
    widths, learning_rate = run.upper - run.lower, 2 / (count**2 + 6) * (1 if is_full else (count + 2) / 3)
    is_number = np.isin(run.problem.encoding.kinds, (REAL, ORDERED)) & (widths > 1e-300)
    own: dict[str, Any] = {
        "strategies": run.for_members("strategies", np.tile(first, (run.rows, 1))),
        "draws": np.zeros((2 * run.brood + SPARE_DRAWS, GENES + 2 * count)),
        "totals": run.keep("strategy totals", lambda: np.zeros(2, np.int64)),
        "per_width": np.divide(1, widths, out=np.zeros(count), where=is_number),
        "normals": np.empty(count + count % 2),
        "step": np.empty(count),
    }
    rates = {"target": target, "learning_rate": min(haste * learning_rate, 0.5)}
    # A parent hears of each of its children, so with many of them each one counts for less.
    rates["damping"] = damping * (max(run.offspring_size / run.population_size, 1) + count / 2)
    scratch = {"holders": np.zeros(run.population_size, np.uint32), "survives": np.zeros(run.brood, np.uint32)}
    run.learning.append(run.kernel(adapt, **own, **rates, **scratch))
    return run.kernel(sample, **own)


@kernel
def sample_or_breed(
    start: int, stop: int, sampled: float, sample: Step, breed: Step, lineage: Matrix, rng: Words
) -> None:
    for first in range(start, stop, 2):
        last = min(first + 2, stop)
        if uniform(rng) < sampled:
            sample.run(first, last)
        else:
            breed.run(first, last)
            lineage[first, SOURCE] = lineage[last - 1, SOURCE] = 0.0


@helper
def scaled_difference(genes: Vector, other: Vector, per_width: Vector, difference: Vector) -> float:
    """Returns its mean square."""
    square = 0.0
    for variable in range(len(per_width)):
        difference[variable] = (genes[variable] - other[variable]) * per_width[variable]
        square += difference[variable] * difference[variable]
    return square / len(per_width)


@helper
def nearest_member(genes: Vector, variables: Matrix, per_width: Vector) -> int:
    nearest, least = 0, np.inf
    for member in range(len(variables)):
        square = 0.0
        for variable in range(len(per_width)):
            square += ((genes[variable] - variables[member, variable]) * per_width[variable]) ** 2
            if square >= least:
                break
        if square < least:
            nearest, least = member, square
    return nearest


@helper
def transform(normals: Vector, factor: Vector, step: Vector) -> None:
    count = len(step)
    if len(factor) == count:
        for variable in range(count):
            step[variable] = factor[variable] * normals[variable]
        return
    for variable in range(count):
        step[variable] = 0.0
    for axis in range(count):
        column, rest, normal = factor[axis * (2 * count + 1 - axis) // 2 :], step[axis:], normals[axis]
        for variable in range(len(rest)):
            rest[variable] += normal * column[variable]


@kernel
def sample(
    start: int,
    stop: int,
    strategies: Matrix,
    draws: Matrix,
    totals: Counts,
    per_width: Vector,
    normals: Vector,
    step: Vector,
    mates: Indices,
    parents: Matrix,
    variables: Matrix,
    offspring: Matrix,
    lineage: Matrix,
    lower: Vector,
    upper: Vector,
    rng: Words,
) -> None:
    """A parent from outside the population borrows the strategy of the nearest member."""
    for row in range(start, stop):
        parent, member = parents[mates[row]], int(np.int64(mates[row]))
        if member >= len(variables):
            member = nearest_member(parent, variables, per_width)
        strategy, child, count = strategies[member], offspring[row], len(step)
        totals[TICKETS] += 1
        draw = draws[totals[TICKETS] % len(draws)]
        draw[TICKET] = lineage[row, SOURCE] = totals[TICKETS]
        draw[DRAWN_STEP], draw[MEMBER], draw[MEMBER_BIRTH] = strategy[STEP], member, strategy[BIRTH]
        fill_normal(rng, normals)
        transform(normals, strategy[VECTORS + 2 * count :], step)
        inherited, origin, overshoot, size = strategy[VECTORS:], draw[GENES:], draw[GENES + count :], strategy[STEP]
        released = int(uniform(rng) * count / RELEASE_RATE)
        for variable in range(count):
            low, high, gene = lower[variable], upper[variable], parent[variable]
            most = 0.0 if variable == released else MOST_OVERSHOOT * size * (high - low)
            source = gene + clamp(inherited[variable], -most if gene == low else 0.0, most if gene == high else 0.0)
            aim = source + size * step[variable] * (high - low)
            child[variable] = clamp(aim, low, high)
            overshoot[variable] = aim - child[variable]
            origin[variable] = source - overshoot[variable]


@helper
def add_rank_one(factor: Vector, kept: float, vector: Vector) -> None:
    """Make C into kept^2 C + vector vector', by plane rotations that use up the vector."""
    count = len(vector)
    if len(factor) == count:
        for variable in range(count):
            factor[variable] = max(sqrt((kept * factor[variable]) ** 2 + vector[variable] ** 2), LEAST_DEVIATION)
        return
    for axis in range(count):
        column, rest = factor[axis * (2 * count + 1 - axis) // 2 :], vector[axis:]
        column[0] = max(column[0], LEAST_DEVIATION)
        per_length = 1.0 / sqrt((kept * column[0]) ** 2 + rest[0] ** 2)
        cosine, sine = kept * column[0] * per_length, rest[0] * per_length
        for variable in range(len(rest)):
            old, new = kept * column[variable], rest[variable]
            column[variable], rest[variable] = cosine * old + sine * new, cosine * new - sine * old


@helper
def learn_shape(strategy: Vector, step: Vector, per_step: float, learning_rate: float) -> None:
    """Add a successful step to the path, and the path to the covariance."""
    count = len(step)
    path, path_rate = strategy[VECTORS + count : VECTORS + 2 * count], 2.0 / (count + 2.0)
    kept, weight = 1.0 - learning_rate, sqrt(path_rate * (2.0 - path_rate)) * per_step
    if strategy[SUCCESS_RATE] >= STALLING_RATE:
        kept, weight = kept + learning_rate * path_rate * (2.0 - path_rate), 0.0
    square = 0.0
    for variable in range(count):
        # The tiny term keeps the path of a variable that never moves from the slow numbers next to 0.
        path[variable] = (1.0 - path_rate) * path[variable] + weight * step[variable] + 1e-30
        square += path[variable] * path[variable]
    growth = sqrt(kept + learning_rate * square / count)
    for variable in range(count):
        path[variable] /= growth
        step[variable] = sqrt(learning_rate) * path[variable]
    add_rank_one(strategy[VECTORS + 2 * count :], sqrt(kept) / growth, step)
    strategy[STEP] *= growth


@helper
def learn_step_size(strategy: Vector, is_success: bool, target: float, damping: float) -> None:
    strategy[SUCCESS_RATE] += target / (2.0 + target) * (is_success - strategy[SUCCESS_RATE])
    change = (strategy[SUCCESS_RATE] - target) / (damping * (1.0 - target))
    strategy[STEP] = clamp(strategy[STEP] * exp2(change / LN2), LEAST_STEP, 1.0)


@kernel
def adapt(
    children: Matrix,
    lineage: Matrix,
    strategies: Matrix,
    draws: Matrix,
    totals: Counts,
    per_width: Vector,
    step: Vector,
    target: float,
    damping: float,
    learning_rate: float,
    holders: Indices,
    survives: Indices,
    variables: Matrix,
    fitness: Matrix,
    moves: IndexMatrix,
    changes: Counts,
    counters: Counts,
) -> None:
    """Parents learn from every child. Survivors get a strategy in the rows after the parents', and move in with it.

    One that was not drawn, or whose parent is gone, takes after the nearest member.
    """
    if counters[GENERATIONS] == 0:
        return
    size = len(variables)
    for child in range(len(children)):
        survives[child] = 0
    for move in range(changes[MOVES]):
        holders[moves[PLACE, move]] = moves[CHILD, move]
    for move in range(changes[MOVES]):
        survives[holders[moves[PLACE, move]]] = 1

    for child in range(len(children)):
        ticket, own = lineage[child, SOURCE], strategies[size + child]
        draw = draws[int(ticket) % len(draws)]
        member = int(draw[MEMBER])
        is_drawn = ticket > 0.0 and draw[TICKET] == ticket and lineage[child, ORIGIN] == BRED
        has_parent = is_drawn and strategies[member, BIRTH] == draw[MEMBER_BIRTH]
        if has_parent:
            is_success = survives[child] > 0 or dominates(fitness, size + child, member)
            learn_step_size(strategies[member], is_success, target, damping)
        if not survives[child]:
            continue
        if not has_parent:
            member = nearest_member(children[child], variables, per_width)
        copy(strategies[member], own)
        totals[BIRTHS] += 1
        own[BIRTH] = totals[BIRTHS]
        if is_drawn:
            copy(draw[GENES + len(step) :], own[VECTORS:])
            length = sqrt(scaled_difference(children[child], draw[GENES:], per_width, step) / LONGEST_SQUARE)
            if not has_parent:
                own[STEP] = draw[DRAWN_STEP]
                learn_step_size(own, True, target, damping)
            learn_shape(own, step, 1.0 / max(draw[DRAWN_STEP], length), learning_rate)
        else:
            # How far it is from that member hints at the step size that pays now.
            distance = sqrt(scaled_difference(children[child], variables[member], per_width, step))
            own[STEP] *= sqrt(clamp(distance / own[STEP], 0.25, 1.0))

    for move in range(changes[MOVES]):
        copy(strategies[size + moves[CHILD, move]], strategies[moves[PLACE, move]])
