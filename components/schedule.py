"""Schedules run after each generation, and may ask for another size of population, or for a new one."""

import numpy as np

from autonsga.common import limits
from autonsga.engine.population import EVALUATIONS, NEXT_OFFSPRING, NEXT_POPULATION, RESTART
from autonsga.engine.state import Run
from autonsga.native.kernel import Counts, Matrix, Vector, kernel
from autonsga.native.maths import power
from autonsga.native.step import Step
from autonsga.parameters.declaration import Choice, Integer, Real, Role

schedule = Role("schedule", writes=("counters",))
SCHEDULE = Choice("populationSchedule", schedule, default="fixed", help="How the population's size changes")
LARGEST = Integer(
    "largestPopulationSize",
    default=400,
    tune=(50, 1000),
    log=True,
    valid=(1, limits.POPULATION),
    help="The population grows no further",
)
# Each new size assembles the algorithm anew, so it grows in steps.
LEAST_GROWTH = 1.15


def _largest(run: Run, largest: int) -> int:
    """The two populations of some constraint handling, and their children, must fit the limit."""
    return max(min(largest, limits.STORED_VALUES // (8 * run.variable_count)), run.population_size)


@schedule("fixed", space="paper")
def fixed(run: Run) -> Step:
    """Keep one population of one size."""
    return run.idle


@schedule(
    "growing",
    space="full",
    exponent=Real(
        "populationGrowth",
        default=0.5,
        tune=(0.1, 0.8),
        valid=(0, 1),
        help="The size grows as this power of the evaluations",
    ),
    offspring_exponent=Real(
        "offspringGrowth", default=0.5, tune=(0, 0.8), valid=(0, 1), help="And the number of children as this power"
    ),
    largest=LARGEST,
)
def growing(run: Run, largest: int, **exponents: float) -> Step:
    """Start small, to come near the front soon, and grow to fill it in."""
    first = run.keep("first sizes", lambda: np.array([run.population_size, run.offspring_size]))
    return run.kernel(grow, first=first, largest=_largest(run, largest), **exponents)


@kernel
def grow(
    first: Counts,
    exponent: float,
    offspring_exponent: float,
    largest: int,
    population_size: int,
    offspring_size: int,
    counters: Counts,
) -> None:
    age = counters[EVALUATIONS] / first[0]
    size = min(int(first[0] * power(age, exponent)), largest)
    children = min(int(first[1] * power(age, offspring_exponent)), max(largest, first[1]))
    is_last_step = size == largest and size > population_size
    if size >= LEAST_GROWTH * population_size or children >= LEAST_GROWTH * offspring_size or is_last_step:
        counters[NEXT_POPULATION] = max(size, population_size)
        counters[NEXT_OFFSPRING] = max(children, offspring_size)


@schedule(
    "restarts",
    space="full",
    patience=Integer(
        "restartPatience",
        default=30,
        tune=(5, 200),
        log=True,
        valid=(1, 10**6),
        help="Evaluations between looks, for each member",
    ),
    progress=Real(
        "restartProgress",
        default=0.01,
        tune=(0.001, 0.1),
        log=True,
        help="The least move that counts, as a share of the spread",
    ),
    factor=Real(
        "restartGrowth", default=1.5, tune=(1, 3), valid=(1, 10), help="How much larger each new population is"
    ),
    largest=LARGEST,
)
def restarts(run: Run, patience: int, progress: float, factor: float, largest: int) -> Step:
    """Begin anew, with a larger population, when the mean of its objectives has stopped moving."""
    size = min(round(factor * run.population_size), _largest(run, largest))
    own = {"window": patience * run.population_size, "progress": progress, "size": size}
    last_look = run.counters[EVALUATIONS : EVALUATIONS + 1].copy()
    return run.kernel(restart_if_still, last_look=last_look, means=np.full(run.objective_count, np.inf), **own)


@kernel
def restart_if_still(
    window: int,
    progress: float,
    size: int,
    last_look: Counts,
    means: Vector,
    fitness: Matrix,
    population_size: int,
    offspring_size: int,
    counters: Counts,
) -> None:
    if counters[EVALUATIONS] < last_look[0] + window:
        return
    last_look[0], has_moved = counters[EVALUATIONS], False
    for objective in range(len(fitness)):
        mean, low, high = 0.0, np.inf, -np.inf
        for row in range(population_size):
            value = fitness[objective, row]
            mean, low, high = mean + value / population_size, min(low, value), max(high, value)
        has_moved |= means[objective] - mean > progress * (high - low)
        means[objective] = min(mean, means[objective])
    if not has_moved:
        counters[NEXT_POPULATION], counters[NEXT_OFFSPRING], counters[RESTART] = size, offspring_size, 1
