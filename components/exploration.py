"""Explorations may make a generation's children themselves, apart from the population. They return whether they did."""

from math import sqrt

import numpy as np

from autonsga.components._archives.front import front_of, scaled
from autonsga.components.success import hypervolume_gain, share_of, success_record
from autonsga.engine.population import EXPLORED, LARGEST_OBJECTIVE, OPERATOR, ORIGIN, PROGRESS, SAMPLE
from autonsga.engine.state import Run
from autonsga.native.kernel import Counts, Indices, Matrix, Vector, Words, helper, kernel
from autonsga.native.maths import LN2, clamp, exp2, log2
from autonsga.native.normal import fill_normal
from autonsga.native.random import below, uniform
from autonsga.native.step import Step
from autonsga.parameters.declaration import Choice, Integer, Real, Role
from autonsga.parameters.situation import ORDERED, REAL, Situation

exploration = Role("exploration", writes=("children", "pool", "lineage"))
EXPLORATION = Choice("exploration", exploration, default="none", help="A search beside the population")
MOST_VARIABLES, MOST_SAMPLES = 100, 512
# The entries of a search's `state`, and of its `counts`.
SIGMA, BEST = range(2)
SAMPLES, DRAWN, FIRST_DRAWN, RETURNED, STALLED, SEARCHES = range(6)
MEAN, PATH, TURNED = range(3)


def _can_pay(situation: Situation) -> bool:
    return situation.variables <= MOST_VARIABLES and situation.kinds <= {REAL, ORDERED}


@exploration("none", space="paper")
def no_exploration(run: Run) -> Step:
    """Leave every generation to the population."""
    return run.declining


@exploration(
    "weightedSums",
    space="full",
    suits=_can_pay,
    opening=Real(
        "weightedSumStart", default=0.0, tune=(0, 0.3), valid=(0, 1), help="The share of the run that it has alone"
    ),
    least=Real(
        "leastExploredShare", default=0.2, tune=(0, 0.7), valid=(0, 1), help="Of the later generations, when it fails"
    ),
    most=Real("mostExploredShare", default=0.6, tune=(0, 0.9), valid=(0, 1), help="And when it succeeds"),
    closing=Real(
        "weightedSumEnd", default=0.8, tune=(0.3, 1), valid=(0, 1), help="The share of the run after which it stops"
    ),
    samples=Integer(
        "weightedSumSamples",
        default=16,
        tune=(8, 100),
        log=True,
        valid=(4, MOST_SAMPLES),
        help="Samples in a step of the first search",
    ),
    growth=Real(
        "weightedSumGrowth", default=1.2, tune=(1, 2), valid=(1, 10), help="The factor on that for each further search"
    ),
    precision=Real(
        "weightedSumPrecision",
        default=0.001,
        tune=(0.0001, 0.03),
        log=True,
        help="A search ends when its samples agree this well",
    ),
)
def weighted_sums(run: Run, opening: float, least: float, most: float, closing: float, **settings: float) -> Step:
    """Minimise one weighted sum after another, each from a random point, by MA-ES (Beyer and Sendhoff, 2017)."""
    if not _can_pay(run.problem.situation(None)):
        return run.declining
    variables, front = run.variable_count, front_of(run)
    search = run.keep(
        "weighted sums",
        lambda: {
            "state": np.zeros(2),
            "counts": np.zeros(6, np.int64),
            "vectors": np.zeros((3, variables)),
            "axes": np.zeros((variables, variables)),
            "direction": np.zeros(run.objective_count),
            "normals": np.zeros((2 * MOST_SAMPLES, variables + variables % 2)),
            "steps": np.zeros((2 * MOST_SAMPLES, variables)),
            "results": np.zeros((MOST_SAMPLES, run.objective_count)),
            "returned": np.zeros(MOST_SAMPLES, np.uint32),
            "sums": np.zeros(MOST_SAMPLES),
        },
    )
    begin = run.kernel(begin_search, **search, **settings)
    adapt = run.kernel(adapt_search, begin=begin, **search, **settings, **front.arrays)
    run.learning.append(run.kernel(collect, adapt=adapt, **search))
    shares = {"opening": opening, "least": least, "most": most, "closing": closing}
    record = success_record(run, "exploration", EXPLORED, ORIGIN, hypervolume_gain())
    return run.kernel(explore_at_times, begin=begin, record=record, **shares, **search)


@kernel
def begin_search(
    samples: int,
    growth: float,
    state: Vector,
    counts: Counts,
    vectors: Matrix,
    axes: Matrix,
    direction: Vector,
    rng: Words,
) -> None:
    counts[SAMPLES] = int(min(samples * exp2(counts[SEARCHES] * log2(growth)), MOST_SAMPLES))
    counts[SEARCHES] += 1
    counts[FIRST_DRAWN], counts[RETURNED], counts[STALLED] = counts[DRAWN], 0, 0
    state[SIGMA], state[BEST] = 0.2, np.inf
    for variable in range(len(axes)):
        vectors[MEAN, variable], vectors[PATH, variable] = uniform(rng), 0.0
        for other in range(len(axes)):
            axes[variable, other] = variable == other
    # The first sum has equal weights. Later ones lean towards the ends of the front, which are the hardest to find.
    total = 0.0
    for objective in range(len(direction)):
        direction[objective] = 1.0 if counts[SEARCHES] == 1 else log2(1.0 - uniform(rng)) ** 2 + 1e-9
        total += direction[objective]
    for objective in range(len(direction)):
        direction[objective] /= total


@kernel
def explore_at_times(
    children: Matrix,
    pool: Indices,
    lineage: Matrix,
    begin: Step,
    record: Matrix,
    opening: float,
    least: float,
    most: float,
    closing: float,
    state: Vector,
    counts: Counts,
    vectors: Matrix,
    axes: Matrix,
    normals: Matrix,
    steps: Matrix,
    lower: Vector,
    upper: Vector,
    population_size: int,
    status: Vector,
    rng: Words,
) -> int:
    progress = status[PROGRESS]
    is_due = progress < opening or (progress < closing and uniform(rng) < share_of(record, EXPLORED, least, most))
    for child in range(len(children)):
        lineage[child, ORIGIN] = EXPLORED * is_due
    if not is_due:
        return 0
    if counts[SEARCHES] == 0:
        begin.run(0, 0)
    for child in range(len(children)):
        normal, step = normals[counts[DRAWN] % len(normals)], steps[counts[DRAWN] % len(normals)]
        lineage[child, SAMPLE], lineage[child, OPERATOR] = counts[DRAWN], 0
        counts[DRAWN] += 1
        pool[child] = below(rng, population_size)
        fill_normal(rng, normal)
        for variable in range(len(step)):
            step[variable] = 0.0
        for axis in range(len(step)):
            for variable in range(len(step)):
                step[variable] += normal[axis] * axes[axis, variable]
        for variable in range(len(step)):
            # The search sees the box mirrored at its faces, without end.
            half = 0.5 * (vectors[MEAN, variable] + state[SIGMA] * step[variable])
            gene = lower[variable] + 2.0 * abs(half - np.rint(half)) * (upper[variable] - lower[variable])
            children[child, variable] = clamp(gene, lower[variable], upper[variable])
    return 1


@kernel
def collect(
    stop: int,
    adapt: Step,
    counts: Counts,
    normals: Matrix,
    results: Matrix,
    returned: Indices,
    lineage: Matrix,
    strict_fitness: Matrix,
    population_size: int,
) -> None:
    """Samples that were drawn before the last step are of no use to the next."""
    arriving = 0
    for child in range(stop):
        sample = int(lineage[child, SAMPLE])
        is_current = max(counts[FIRST_DRAWN], counts[DRAWN] - len(normals)) <= sample < counts[DRAWN]
        if lineage[child, ORIGIN] == EXPLORED and is_current and counts[RETURNED] < len(results):
            returned[counts[RETURNED]] = sample % len(normals)
            for objective in range(len(strict_fitness)):
                results[counts[RETURNED], objective] = strict_fitness[objective, population_size + child]
            counts[RETURNED] += 1
            arriving += 1
    if arriving and counts[RETURNED] >= counts[SAMPLES]:
        adapt.run(0, counts[RETURNED])


@helper
def recombination_weight(place: int, parents: int) -> float:
    return log2((parents + 0.5) / (place + 1.0))


@kernel
def adapt_search(
    stop: int,
    begin: Step,
    precision: float,
    state: Vector,
    counts: Counts,
    vectors: Matrix,
    axes: Matrix,
    direction: Vector,
    normals: Matrix,
    steps: Matrix,
    results: Matrix,
    returned: Indices,
    sums: Vector,
    box: Matrix,
    count: Counts,
) -> None:
    """One step of the evolution strategy, from `stop` samples. Objectives are scaled as the front is."""
    for sample in range(stop):
        value, row, place = results[sample, 0], returned[sample], sample
        if value < LARGEST_OBJECTIVE and count[0]:
            value = 0.0
            for objective in range(len(direction)):
                value += direction[objective] * scaled(results[sample, objective], box, objective)
        while place and sums[place - 1] > value:
            sums[place], returned[place] = sums[place - 1], returned[place - 1]
            place -= 1
        sums[place], returned[place] = value, row

    size, parents, total, squares = len(axes), stop // 2, 0.0, 0.0
    for place in range(parents):
        total += recombination_weight(place, parents)
        squares += recombination_weight(place, parents) ** 2
    effective = total * total / squares
    path_rate, one_rate = (effective + 2.0) / (size + effective + 5.0), 2.0 / ((size + 1.3) ** 2 + effective)
    many_rate = min(1.0 - one_rate, 2.0 * (effective - 1.75 + 1.0 / effective) / ((size + 2.0) ** 2 + effective))
    mean, path, turned = vectors[MEAN], vectors[PATH], vectors[TURNED]
    for variable in range(size):
        path[variable] *= 1.0 - path_rate
        turned[variable] = 0.0
    for place in range(parents):
        weight, normal, step = (
            recombination_weight(place, parents) / total,
            normals[returned[place]],
            steps[returned[place]],
        )
        for variable in range(size):
            mean[variable] += state[SIGMA] * weight * step[variable]
            path[variable] += sqrt(effective * path_rate * (2.0 - path_rate)) * weight * normal[variable]
    length = 0.0
    for axis in range(size):
        length += path[axis] * path[axis]
        for variable in range(size):
            turned[variable] += path[axis] * axes[axis, variable]
    for axis in range(size):
        line = axes[axis]
        for variable in range(size):
            kept = (1.0 - 0.5 * (one_rate + many_rate)) * line[variable]
            line[variable] = kept + 0.5 * one_rate * path[axis] * turned[variable]
    for place in range(parents):
        weight = 0.5 * many_rate * recombination_weight(place, parents) / total
        normal, step = normals[returned[place]], steps[returned[place]]
        for axis in range(size):
            for variable in range(size):
                axes[axis, variable] += weight * normal[axis] * step[variable]
    state[SIGMA] = min(state[SIGMA] * exp2(min(0.5 * path_rate * (length / size - 1.0), 0.5) / LN2), 0.3)

    counts[FIRST_DRAWN], counts[RETURNED] = counts[DRAWN], 0
    middle = sums[parents]
    counts[STALLED] = 0 if middle < state[BEST] else counts[STALLED] + 1
    state[BEST] = min(state[BEST], middle)
    agree = middle - sums[0] < precision or state[SIGMA] < 1e-12
    if agree or counts[STALLED] > 20 + 30 * size // stop:
        begin.run(0, 0)
