"""A variation that chooses among operators by their recent success."""

from autonsga.components.differential import current_1, rand_1
from autonsga.components.mutation import MUTATION, mutation_step
from autonsga.components.success import SUCCESS, choose, success_record
from autonsga.components.variation import CROSSOVER, DIFFERENTIAL, breed, variation
from autonsga.engine.population import OPERATOR
from autonsga.engine.state import Run
from autonsga.native.kernel import Indices, Matrix, Vector, Words, kernel
from autonsga.native.maths import clamp, copy, exp2
from autonsga.native.random import below, uniform
from autonsga.native.step import Step
from autonsga.parameters.declaration import Component, Real

ONE_VARIABLE, BETWEEN, CROSSED, FEW_MOVED, ALL_MOVED, ALL_MOVED_FAR = range(1, 7)
SHORTEST_STEP = 14  # in halvings of a variable's range


@variation(
    "adaptiveVariation",
    space="full",
    measure=SUCCESS,
    floor=Real("operatorFloor", default=0.5, tune=(0.05, 1), valid=(0, 1), help="The share that ignores success"),
    **CROSSOVER,
    differential_repair=DIFFERENTIAL["differential_repair"],
    **MUTATION,
)
def adaptive(run: Run, measure: Component, floor: float, crossover_probability: float, **parts: Component) -> Step:
    """Choose by recent success among crossover, three differential moves, interpolation and a step in one variable."""
    mutate = mutation_step(run, *(parts[name] for name in MUTATION))
    steps = {name: run.build(parts[name]) for name in ("crossover", "crossover_repair", "differential_repair")}

    def breeding(differential: Component | None, mutate: Step) -> Step:
        move, share = (run.build(differential), 1.0) if differential else (run.idle, 0.0)
        return run.kernel(
            breed, share=share, probability=crossover_probability, differential=move, mutate=mutate, **steps
        )

    return run.kernel(
        breed_by_success,
        record=success_record(run, "operators", ALL_MOVED_FAR, OPERATOR, measure),
        floor=floor,
        crossed=breeding(None, mutate),
        few_moved=breeding(rand_1(rate=0.2, weight=0.5), run.idle),
        all_moved=breeding(current_1(rate=1, weight=0.5), run.idle),
        all_moved_far=breeding(current_1(rate=0.9, weight=0.9), mutate),
    )


@kernel
def breed_by_success(
    start: int,
    stop: int,
    record: Matrix,
    floor: float,
    crossed: Step,
    few_moved: Step,
    all_moved: Step,
    all_moved_far: Step,
    mates: Indices,
    parents: Matrix,
    offspring: Matrix,
    lineage: Matrix,
    lower: Vector,
    upper: Vector,
    rng: Words,
) -> None:
    for first in range(start, stop, 2):
        operator, last = choose(record, floor, rng), min(first + 2, stop)
        if operator == CROSSED:
            crossed.run(first, last)
        elif operator == FEW_MOVED:
            few_moved.run(first, last)
        elif operator == ALL_MOVED:
            all_moved.run(first, last)
        elif operator == ALL_MOVED_FAR:
            all_moved_far.run(first, last)
        for row in range(first, last):
            child, parent, mate = offspring[row], parents[mates[row]], parents[mates[row ^ 1]]
            lineage[row, OPERATOR] = operator
            if operator == BETWEEN:
                share = uniform(rng) - 0.25
                for at in range(len(child)):
                    child[at] = clamp(parent[at] + share * (mate[at] - parent[at]), lower[at], upper[at])
            elif operator == ONE_VARIABLE:
                copy(parent, child)
                at, draw = below(rng, len(child)), uniform(rng)
                step = (2.0 * uniform(rng) - 1.0) * exp2(-SHORTEST_STEP * draw * draw) * (upper[at] - lower[at])
                child[at] = clamp(child[at] + step, lower[at], upper[at])
