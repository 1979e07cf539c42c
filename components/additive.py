"""Screening by an additive model: each gene's value adds an amount of its own to each objective and constraint.

The amounts are learnt from the difference between each child and its parent, by a Kalman filter that keeps only the
variances. A permutation does not say what matters about it, so there is a model for each view of it, and the one that
has lately predicted best is used.
"""

import numpy as np

from autonsga.components.discrete import blocks_of, has
from autonsga.components.screening import screening
from autonsga.components.seen import seen_designs
from autonsga.engine.population import GENERATIONS, is_finite
from autonsga.engine.state import Run
from autonsga.native.kernel import Counts, IndexMatrix, Indices, Matrix, Vector, Words, helper, kernel
from autonsga.native.maths import clamp, copy, exp2
from autonsga.native.random import uniform
from autonsga.native.step import Step
from autonsga.parameters.declaration import Integer, Real
from autonsga.parameters.situation import BIT, CATEGORY, PERMUTATION, REAL

# The views of a permutation: which items are neighbours, which follows which, and where each is, roughly or exactly.
NEIGHBOURS, SUCCESSORS, ZONES, PLACES = range(4)
ZONE_COUNT = 5
MOST_BINS = 8  # of a real, or of an integer with more values than this
MOST_FEATURES = 2**20  # beyond these, some share an amount
# The lines of `bins`, which has a column for each gene outside a permutation.
SITE, OFFSET, LOWER, SCALE, LAST = range(5)
FADING = 0.995


@screening(
    "additiveModel",
    space="full",
    suits=has(BIT, CATEGORY, PERMUTATION),
    candidates=Integer(
        "additiveCandidates", default=20, tune=(2, 40), log=True, valid=(1, 10**5), help="Bred for each child"
    ),
    noise=Real(
        "additiveNoise",
        default=0.3,
        tune=(0.01, 10),
        log=True,
        valid=(1e-9, 1e9),
        help="The variance that the model cannot explain, against that of one unknown amount",
    ),
    optimism=Real(
        "additiveOptimism", default=0.5, tune=(0, 2), help="The bonus for what is little known, in deviations"
    ),
    jitter=Real(
        "additiveJitter",
        default=0.3,
        tune=(0, 1.5),
        valid=(0, 10),
        help="How far a child's direction strays from its parent's, in doublings of a weight",
    ),
)
def additive_model(run: Run, selection: Step, variation: Step, candidates: int, noise: float, **search: float) -> Step:
    """Breed several candidates for each child, and keep the one that a sum over its genes predicts to be best."""
    model = run.keep("additive model", lambda: _new_model(run))
    outputs = run.objective_count + run.constraint_count
    scratch = {"features": np.zeros((3, run.variable_count * 2), np.uint32), "sums": np.zeros((2, outputs + 1))}
    run.learning.append(run.kernel(learn, noise=noise, **model, **scratch))
    return run.kernel(
        screen,
        selection=selection,
        variation=variation,
        is_new=run.sequence(seen_designs(run).steps(run, adds=False)),
        rounds=candidates,
        best=np.empty((run.brood, run.variable_count + run.lineage.shape[1] + 1)),
        offsets=np.empty((run.brood, outputs + 1)),
        directions=np.empty((run.brood, run.objective_count)),
        spans=np.empty((2, run.objective_count)),
        **model,
        **scratch,
        **search,
    )


def _new_model(run: Run) -> dict[str, np.ndarray]:
    kinds, blocks, widths = run.problem.encoding.kinds, blocks_of(run), run.upper - run.lower
    sites = np.flatnonzero(kinds != PERMUTATION)
    counts = np.where(kinds == CATEGORY, widths, np.minimum(np.where(kinds == REAL, np.inf, widths), MOST_BINS))[sites]
    bins = np.array(
        [sites, np.cumsum(counts) - counts, run.lower[sites], counts / widths[sites].clip(1e-300), counts - 1]
    )
    needed = int(counts.sum() + sum(int(end - begin) * max(int(end - begin), ZONE_COUNT) for begin, end in blocks))
    size, views = min(1 << (needed - 1).bit_length(), MOST_FEATURES), PLACES + 1 if len(blocks) else 1
    outputs = run.objective_count + run.constraint_count
    size = min(size, 1 << (2**25 // (views * (outputs + 1))).bit_length())
    amounts = np.zeros((views * size, outputs + 1))  # the last column is the variance
    amounts[:, -1] = 1
    return {
        "bins": bins,
        "blocks": blocks,
        "amounts": amounts,
        "balance": np.zeros(views * size, np.int64),
        "errors": np.zeros(views),
        "squares": np.zeros(outputs + 1),  # fading sums of the squared differences, and of their numbers of features
    }


@helper
def find_features(genes: Vector, view: int, size: int, bins: Matrix, blocks: IndexMatrix, features: Indices) -> None:
    """One row of `amounts` for each gene."""
    mask, first, count, offset = size - 1, view * size, bins.shape[1], 0
    for turn in range(count):
        own = clamp((genes[np.uint64(bins[SITE, turn])] - bins[LOWER, turn]) * bins[SCALE, turn], 0.0, bins[LAST, turn])
        features[turn] = first + (np.int64(bins[OFFSET, turn] + own) & mask)
    if count:
        offset = int(bins[OFFSET, count - 1] + bins[LAST, count - 1]) + 1
    for block in range(len(blocks)):
        order = genes[blocks[block, 0] : blocks[block, 1]]
        length, own_features = len(order), features[count:]
        before, zone_scale = np.int64(np.int32(order[length - 1])), ZONE_COUNT / length
        for place in range(length):
            item = np.int64(np.int32(order[place]))
            if view == NEIGHBOURS:
                feature = min(item, before) * length + max(item, before)
            elif view == SUCCESSORS:
                feature = before * length + item
            elif view == ZONES:
                feature = item * ZONE_COUNT + np.int64(place * zone_scale)
            else:
                feature = item * length + place
            own_features[place], before = first + ((offset + feature) & mask), item
        count, offset = count + length, offset + length * max(length, ZONE_COUNT)


@helper
def add_up(features: Indices, amounts: Matrix, sums: Vector) -> None:
    """Three columns to a pass: independent sums take no longer than one."""
    last = len(sums) - 1
    for column in range(0, last + 1, 3):
        columns = np.uint64(column), np.uint64(min(column + 1, last)), np.uint64(min(column + 2, last))
        first = second = third = 0.0
        for turn in range(len(features)):
            first += amounts[features[turn], columns[0]]
            second += amounts[features[turn], columns[1]]
            third += amounts[features[turn], columns[2]]
        sums[columns[0]], sums[columns[1]], sums[columns[2]] = first, second, third


@helper
def differing(gained: Indices, lost: Indices, balance: Counts, changed: Indices) -> int:
    """List the features that only one of two designs has. Their `balance` is left for the caller to clear."""
    for turn in range(len(gained)):
        balance[gained[turn]] += 1
        balance[lost[turn]] -= 1
    count = 0
    for turn in range(len(gained)):
        changed[np.uint64(count)] = gained[turn]
        count += balance[gained[turn]] != 0
        changed[np.uint64(count)] = lost[turn]
        count += balance[lost[turn]] != 0
    return count


@helper
def update(changed: Indices, balance: Counts, amounts: Matrix, residual: Vector, noise: float) -> None:
    """`residual` comes as the measured difference, and is left as the error of its prediction."""
    outputs, variance = len(residual), noise
    for turn in range(len(changed)):
        variance += amounts[changed[turn], outputs]
        for output in range(outputs):
            residual[output] -= balance[changed[turn]] * amounts[changed[turn], output]
    for turn in range(len(changed)):
        own = amounts[changed[turn]]
        gain = own[outputs] / variance
        for output in range(outputs):
            own[output] += balance[changed[turn]] * gain * residual[output]
        own[outputs] = max(own[outputs] * (1.0 - gain), 0.02 * min(noise, 1.0))
        balance[changed[turn]] = 0


@kernel
def learn(
    stop: int,
    children: Matrix,
    child_objectives: Matrix,
    child_constraints: Matrix,
    mates: Indices,
    variables: Matrix,
    true_objectives: Matrix,
    constraints: Matrix,
    counters: Counts,
    noise: float,
    bins: Matrix,
    blocks: IndexMatrix,
    amounts: Matrix,
    balance: Counts,
    errors: Vector,
    squares: Vector,
    features: IndexMatrix,
    sums: Matrix,
) -> None:
    """Any evaluated design would do in place of the parent. The first children are compared with one another."""
    genes, objectives, excesses = variables, true_objectives, constraints
    if counters[GENERATIONS] == 0:
        genes, objectives, excesses = children, child_objectives, child_constraints
    width, count, outputs = children.shape[1], objectives.shape[1], len(squares) - 1
    difference, residual, size = sums[0][:outputs], sums[1][:outputs], len(amounts) // len(errors)
    for child in range(stop):
        base = np.int64(mates[child]) % len(variables) if counters[GENERATIONS] else (child + 1) % stop
        for output in range(count):
            difference[output] = child_objectives[child, output] - objectives[base, output]
        for output in range(outputs - count):
            difference[count + output] = child_constraints[child, output] - excesses[base, output]
        if not is_finite(difference):
            continue
        for output in range(outputs):
            squares[output] = FADING * squares[output] + difference[output] ** 2
        best_view = least(errors)
        for view in range(len(errors)):
            find_features(children[child], view, size, bins, blocks, features[0])
            find_features(genes[base], view, size, bins, blocks, features[1])
            changed = features[2][: differing(features[0][:width], features[1][:width], balance, features[2])]
            copy(difference, residual)
            update(changed, balance, amounts, residual, noise)
            errors[view] *= FADING
            for output in range(outputs):
                errors[view] += residual[output] ** 2 / (squares[output] + 1e-300)
            if view == best_view:
                squares[outputs] = FADING * squares[outputs] + len(changed)


@helper
def least(values: Vector) -> int:
    best = 0
    for position in range(len(values)):
        best = position if values[position] < values[best] else best
    return best


@helper
def find_spans(objectives: Matrix, spans: Matrix) -> None:
    """The least value of each objective in the population, and its range."""
    for objective in range(objectives.shape[1]):
        low, high = np.inf, -np.inf
        for row in range(len(objectives)):
            if is_finite(objectives[row]):
                low, high = min(low, objectives[row, objective]), max(high, objectives[row, objective])
        spans[0, objective], spans[1, objective] = low, high - low if high > low else 1.0


@helper
def find_direction(objectives: Vector, spans: Matrix, jitter: float, rng: Words, direction: Vector) -> None:
    """Weights that push a member outwards: the normal there of a convex front, on which the roots add up to 1."""
    for objective in range(len(direction)):
        share = clamp((objectives[objective] - spans[0, objective]) / spans[1, objective], 0.0, 1.0)
        weight = exp2(jitter * (4.0 * uniform(rng) - 2.0)) / np.sqrt(share + 1e-3)
        direction[objective] = weight / spans[1, objective]


@helper
def cost_of(predicted: Vector, direction: Vector, squares: Vector, weights: Vector, optimism: float) -> float:
    """The weighted change in the objectives or, above any such, the violation."""
    count, outputs = len(direction), len(predicted) - 1
    violation = cost = variance = 0.0
    for constraint in range(outputs - count):
        violation += weights[constraint] * max(predicted[count + constraint], 0.0)
    if violation > 0.0:
        return 1e100 * min(violation + 1e-50, 1e100)
    for objective in range(count):
        cost += direction[objective] * predicted[objective]
        variance += direction[objective] ** 2 * squares[objective]
    return cost - optimism * np.sqrt(variance / (squares[outputs] + 1.0) * max(predicted[outputs], 0.0))


@kernel
def screen(
    stop: int,
    selection: Step,
    variation: Step,
    is_new: Step,
    rounds: int,
    optimism: float,
    jitter: float,
    offspring: Matrix,
    lineage: Matrix,
    mates: Indices,
    variables: Matrix,
    true_objectives: Matrix,
    constraints: Matrix,
    constraint_weights: Vector,
    rng: Words,
    bins: Matrix,
    blocks: IndexMatrix,
    amounts: Matrix,
    errors: Vector,
    squares: Vector,
    features: IndexMatrix,
    sums: Matrix,
    best: Matrix,
    offsets: Matrix,
    directions: Matrix,
    spans: Matrix,
) -> int:
    """A row of `best` holds a candidate's genes, its lineage and its cost."""
    view, size, width = least(errors), len(amounts) // len(errors), offspring.shape[1]
    own, predicted, count, last = features[0][:width], sums[0], directions.shape[1], best.shape[1] - 1
    find_spans(true_objectives, spans)
    selection.run(0, stop + (stop & 1))
    for child in range(stop):
        base = np.int64(mates[child]) % len(variables)
        find_direction(true_objectives[base], spans, jitter, rng, directions[child])
        find_features(variables[base], view, size, bins, blocks, own)
        add_up(own, amounts, offsets[child])
        for constraint in range(constraints.shape[1]):
            offsets[child, count + constraint] -= constraints[base, constraint]
    for turn in range(rounds):
        variation.run(0, stop)
        for child in range(stop):
            find_features(offspring[child], view, size, bins, blocks, own)
            add_up(own, amounts, predicted)
            for output in range(len(predicted)):
                predicted[output] -= offsets[child, output]
            cost = cost_of(predicted, directions[child], squares, constraint_weights, optimism)
            if turn == 0 or cost < best[child, last]:
                is_wanted = is_new.run(child, child + 1) and cost < np.inf
                if turn == 0 or is_wanted:
                    copy(offspring[child], best[child])
                    copy(lineage[child], best[child][width:])
                    best[child, last] = cost if is_wanted else np.inf
    for child in range(stop):
        copy(best[child][:width], offspring[child])
        copy(best[child][width:last], lineage[child])
    return 1
