"""A variation that chooses among operators by their recent success."""

import numpy as np

# A space lists the variations as they are declared, which must not depend on what a program imports first.
from autonsga.components import covariance  # noqa: F401
from autonsga.components.differential import current_1, rand_1
from autonsga.components.mutation import MUTATION, mutation_step
from autonsga.components.success import SUCCESS, choose, success_record
from autonsga.components.variation import CROSSOVER, DIFFERENTIAL, breed, variation
from autonsga.engine.population import OPERATOR, dominates
from autonsga.engine.state import Run
from autonsga.native.kernel import Counts, Indices, Matrix, Vector, Words, kernel
from autonsga.native.maths import clamp, copy, exp2
from autonsga.native.random import below, uniform
from autonsga.native.step import Step
from autonsga.parameters.declaration import Component, Real

ONE_VARIABLE, BETWEEN, CROSSED, FEW_MOVED, ALL_MOVED, ALL_MOVED_FAR = range(1, 7)
SHORTEST_STEP = 14  # in halvings of a variable's range
SHORTEST_JUMP, REMEMBERED_JUMPS = 0.02, 8


@variation(
    "adaptiveVariation",
    space="full",
    measure=SUCCESS,
    floor=Real("operatorFloor", default=0.5, tune=(0.05, 1), valid=(0, 1), help="The share that ignores success"),
    reuse=Real(
        "reusedStepShare",
        default=0.0,
        tune=(0, 0.8),
        valid=(0, 1),
        help="Of the steps in one variable, those as long as one that has worked",
    ),
    **CROSSOVER,
    differential_repair=DIFFERENTIAL["differential_repair"],
    **MUTATION,
)
def adaptive(
    run: Run, measure: Component, floor: float, reuse: float, crossover_probability: float, **parts: Component
) -> Step:
    """Choose by recent success among crossover, three differential moves, interpolation and a step in one variable."""
    mutate = mutation_step(run, *(parts[name] for name in MUTATION))
    steps = {name: run.build(parts[name]) for name in ("crossover", "crossover_repair", "differential_repair")}

    def breeding(differential: Component | None, mutate: Step) -> Step:
        move, share = (run.build(differential), 1.0) if differential else (run.idle, 0.0)
        return run.kernel(
            breed, share=share, probability=crossover_probability, differential=move, mutate=mutate, **steps
        )

    jumps = run.keep("jumps", lambda: {"jumps": np.zeros(REMEMBERED_JUMPS), "jumped": np.zeros(1, np.int64)})
    if reuse:
        run.learning.append(run.kernel(remember_jumps, **jumps))
    return run.kernel(
        breed_by_success,
        reuse=reuse,
        **jumps,
        record=success_record(run, "operators", ALL_MOVED_FAR, OPERATOR, measure),
        floor=floor,
        crossed=breeding(None, mutate),
        few_moved=breeding(rand_1(rate=0.2, weight=0.5), run.idle),
        all_moved=breeding(current_1(rate=1, weight=0.5), run.idle),
        all_moved_far=breeding(current_1(rate=0.9, weight=0.9), mutate),
    )


@kernel
def remember_jumps(
    children: Matrix,
    pool: Indices,
    variables: Matrix,
    fitness: Matrix,
    lower: Vector,
    upper: Vector,
    jumps: Vector,
    jumped: Counts,
) -> None:
    """Note each long step in one variable that beat its parent. Where valleys repeat, it may reach the next one too."""
    for child in range(len(children)):
        if pool[child] < len(variables) and dominates(fitness, len(variables) + child, pool[child]):
            parent, changed, length = variables[pool[child]], 0, 0.0
            for at in range(len(parent)):
                if children[child, at] != parent[at]:
                    changed += 1
                    length = abs(children[child, at] - parent[at]) / (upper[at] - lower[at])
            if changed == 1 and SHORTEST_JUMP < length <= 1.0:
                jumps[jumped[0] % len(jumps)] = length
                jumped[0] += 1


@kernel
def breed_by_success(
    start: int,
    stop: int,
    record: Matrix,
    floor: float,
    reuse: float,
    jumps: Vector,
    jumped: Counts,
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
                if jumped[0] and uniform(rng) < reuse:
                    length = jumps[below(rng, min(jumped[0], len(jumps)))] * (upper[at] - lower[at])
                    step = length if step > 0.0 else -length
                child[at] = clamp(child[at] + step, lower[at], upper[at])
