"""Mutations change `values` in place: the variables that were drawn to mutate, each with its `lower` and `upper`."""

import numpy as np

from autonsga.components.repair import repair
from autonsga.engine.population import PROGRESS
from autonsga.engine.python import PythonCall
from autonsga.engine.state import Run
from autonsga.native.kernel import Counts, Indices, Matrix, Vector, Words, flattened, helper, kernel
from autonsga.native.maths import power, whole_vectors
from autonsga.native.random import fill_uniform, gap_at, gap_scale_of
from autonsga.native.step import Rows, Step
from autonsga.parameters.declaration import Choice, Component, Real, Role


def _in_python(run: Run, component: Component, **lines: Rows) -> Step:
    call, values = PythonCall(run, component, lines), lines["values"].array

    def change(start: int, stop: int) -> None:
        values[start:stop] = call.filled(start, stop, "values", values[start:stop].copy())

    return run.callback(change)


mutation = Role("mutation", reads=("draws",), writes=("values",), adapter=_in_python)
mutation_rate = Role("mutation rate")
# The parameters of every variation that mutates.
MUTATION = {
    "mutation": Choice("mutation", mutation, default="polynomial", help="How a variable is mutated"),
    "mutation_rate": Choice(
        "mutationRate", mutation_rate, default="relative", implied=True, help="How the probability is given"
    ),
    "mutation_repair": Choice("mutationRepairStrategy", repair, default="random", help="The repair after mutation"),
}
NEXT_GAP, NEXT_SITE = range(2)


@mutation_rate(
    "absolute",
    space="paper",
    probability=Real("mutationProbability", default=0.1, tune=(0, 1), valid=(0, 1), help="For each variable"),
)
def absolute_rate(run: Run, probability: float) -> float:
    """The same probability on every problem."""
    return probability


@mutation_rate(
    "relative",
    factor=Real("mutationProbabilityFactor", default=1.0, tune=(0, 2), help="Variables mutated in a child, on average"),
)
def relative_rate(run: Run, factor: float) -> float:
    """A factor of 1/n, for n variables."""
    return min(1.0, factor / run.variable_count)


def mutation_step(run: Run, mutation: Component, mutation_rate: Component, mutation_repair: Component) -> Step:
    """The step that mutates and repairs at most one chunk of children."""
    probability, work = run.build(mutation_rate), run.work
    lines = {"values": work[0], "lower": work[1], "upper": work[2], "draws": work[3]}
    return run.kernel(
        mutate,
        operator=run.build(mutation, **{name: Rows(line) for name, line in lines.items()}),
        repair=run.build(mutation_repair),
        gap_scale=gap_scale_of(probability),
        gaps=np.empty(64),
        cursor=np.array([64, -1]),
    )


@helper
def next_gap(gaps: Vector, cursor: Counts, gap_scale: float, rng: Words) -> int:
    """The number of variables to pass over, from a buffer that is filled in one go."""
    if cursor[NEXT_GAP] == len(gaps):
        fill_uniform(rng, gaps)
        for turn in range(len(gaps)):
            gaps[turn] = gap_at(gap_scale, gaps[turn])
        cursor[NEXT_GAP] = 0
    cursor[NEXT_GAP] += 1
    return int(gaps[np.uint64(cursor[NEXT_GAP] - 1)])


@kernel
def mutate(
    start: int,
    stop: int,
    children: Matrix,
    operator: Step,
    repair: Step,
    gap_scale: float,
    gaps: Vector,
    cursor: Counts,
    lowers: Vector,
    uppers: Vector,
    rng: Words,
    work: Matrix,
    sites: Indices,
) -> None:
    """Gather the variables that mutate, so that the operator is one vectorised loop."""
    variables = flattened(children)
    values, lower, upper = work[0], work[1], work[2]
    count, site = 0, cursor[NEXT_SITE]
    if site < 0:
        site = next_gap(gaps, cursor, gap_scale, rng)
    while site < len(variables):
        at, turn = np.uint32(site), np.uint64(count)
        sites[turn], values[turn], lower[turn], upper[turn] = at, variables[at], lowers[at], uppers[at]
        count += 1
        site += 1 + next_gap(gaps, cursor, gap_scale, rng)
    cursor[NEXT_SITE] = site - len(variables)
    if count == 0:
        return
    fill_uniform(rng, work[3][: whole_vectors(count)])
    operator.run(0, count)
    inside = True
    for position in range(count):
        variables[sites[position]] = values[position]
        inside &= (values[position] >= lower[position]) & (values[position] <= upper[position])
    if not inside:
        repair.run(start, stop)


@helper
def mutate_polynomially(values: Vector, lower: Vector, upper: Vector, draws: Vector, index: float) -> None:
    exponent = index + 1.0
    for site in range(len(values)):
        value, width, down = values[site], upper[site] - lower[site], draws[site] <= 0.5
        tail = 2.0 * (draws[site] if down else 1.0 - draws[site])
        behind = (upper[site] - value if down else value - lower[site]) / max(width, 1e-300)
        step = width * (1.0 - power(tail + (1.0 - tail) * power(behind, exponent), 1.0 / exponent))
        values[site] = value - step if down else value + step


@mutation(
    "polynomial",
    space="paper",
    index=Real(
        "polynomialMutationDistributionIndex",
        default=20.0,
        tune=(1, 400),
        log=True,
        paper=(5, 400),
        help="The larger, the shorter the steps",
    ),
)
@kernel
def polynomial(values: Vector, lower: Vector, upper: Vector, draws: Vector, index: float) -> None:
    """Take a polynomially distributed step that stays inside the bounds (Deb and Goyal, 1996)."""
    mutate_polynomially(values, lower, upper, draws, index)


@mutation(
    "uniform",
    space="paper",
    perturbation=Real(
        "uniformMutationPerturbation", default=0.5, tune=(0, 1), help="The width, in the variable's units"
    ),
)
@kernel
def uniform_mutation(values: Vector, draws: Vector, perturbation: float) -> None:
    """Take a uniform step around the value."""
    for site in range(len(values)):
        values[site] += (draws[site] - 0.5) * perturbation


@mutation(
    "linkedPolynomial",
    index=Real(
        "linkedPolynomialMutationDistributionIndex",
        default=20.0,
        tune=(1, 400),
        log=True,
        help="The larger, the shorter the steps",
    ),
)
@kernel
def linked_polynomial(
    values: Vector, lower: Vector, upper: Vector, draws: Vector, index: float, sites: Indices, offspring: Matrix
) -> None:
    """Polynomial mutation with one random number for all the mutated variables of a child (Zille et al., 2016)."""
    width = np.uint32(offspring.shape[1])
    for site in range(1, len(values)):
        if sites[site] // width == sites[site - 1] // width:
            draws[site] = draws[site - 1]
    mutate_polynomially(values, lower, upper, draws, index)


@helper
def towards_a_bound(value: float, low: float, high: float, draw: float, share: float) -> float:
    return value + share * ((low if draw < 0.5 else high) - value)


@helper
def folded(draw: float) -> float:
    """A uniform number that is independent of which half `draw` lies in."""
    return abs(2.0 * draw - 1.0)


@mutation(
    "nonUniform",
    decay=Real("nonUniformMutationPerturbation", default=0.5, tune=(0, 5), help="The larger, the sooner steps shrink"),
)
@kernel
def non_uniform(values: Vector, lower: Vector, upper: Vector, draws: Vector, decay: float, status: Vector) -> None:
    """Step towards a bound, by a share that shrinks to 0 as the run goes on (Michalewicz, 1992)."""
    exponent = power(1.0 - status[PROGRESS], decay)
    for site in range(len(values)):
        share = 1.0 - power(folded(draws[site]), exponent)
        values[site] = towards_a_bound(values[site], lower[site], upper[site], draws[site], share)


@mutation(
    "powerLaw",
    index=Real("powerLawMutationIndex", default=5.0, tune=(1, 30), log=True, help="The larger, the shorter the steps"),
)
@kernel
def power_law(values: Vector, lower: Vector, upper: Vector, draws: Vector, index: float) -> None:
    """Step towards either bound by a share u^index, so steps of every scale occur (after Deep and Thakur, 2007)."""
    for site in range(len(values)):
        share = power(folded(draws[site]), index)
        values[site] = towards_a_bound(values[site], lower[site], upper[site], draws[site], share)
