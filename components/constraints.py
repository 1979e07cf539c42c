"""Constraint handling derives the `fitness` that other components compare from the objectives and the violation."""

import numpy as np

from autonsga.components.mating import invite_parents
from autonsga.engine.loop import survival_step
from autonsga.engine.population import FAILED, GENERATIONS, LARGEST_OBJECTIVE, PROGRESS, REVISED, VACANT, is_finite
from autonsga.engine.state import Run
from autonsga.native.kernel import Counts, Matrix, Vector, helper, kernel
from autonsga.native.maths import bits_of, clamp, exp2, float_of, log2, power
from autonsga.native.step import Step
from autonsga.parameters.declaration import Choice, Component, Real, Role
from autonsga.parameters.situation import Situation

constraint_handling = Role("constraint handling", writes=("fitness",))
constraint_scaling = Role("constraint scaling", writes=("constraint_weights",))
LEAST_PLAIN, MOST_PLAIN, VIOLATION_SCALE = 1e-40, 1e100, 1e200


def is_constrained(situation: Situation) -> bool:
    return situation.constraints > 0


CONSTRAINT_HANDLING = Choice(
    "constraintHandling",
    constraint_handling,
    default="feasibilityFirst",
    suits=is_constrained,
    help="How infeasible solutions rank",
)
CONSTRAINT_SCALING = Choice(
    "constraintScaling",
    constraint_scaling,
    default="none",
    suits=lambda situation: situation.constraints > 1,
    help="How violations are weighed before they are added up",
)
TOLERANCE = {
    "begin": Real(
        "toleranceStart", default=0.3, tune=(0, 0.5), valid=(0, 1), help="The share of the run that ignores constraints"
    ),
    "end": Real(
        "toleranceEnd", default=0.9, tune=(0.5, 0.95), valid=(0, 1), help="The share after which none is tolerated"
    ),
    "decay": Real(
        "toleranceDecay", default=4.0, tune=(1, 12), valid=(0.1, 100), help="The larger, the sooner it is small"
    ),
}


@constraint_scaling("none", space="paper")
def unscaled(run: Run) -> Step:
    """Add the violations as they are."""
    return run.idle


@constraint_scaling("typicalViolation", space="full")
def typical_violation(run: Run) -> Step:
    """Divide each by its geometric mean among the first children that violate it, so that units do not matter."""
    if not run.constraint_count:
        return run.idle
    return run.kernel(set_weights, is_set=run.keep("scaled", lambda: np.zeros(run.constraint_count, np.int64)))


@kernel
def set_weights(child_constraints: Matrix, constraint_weights: Vector, is_set: Counts) -> None:
    """A weight is set before it first counts, so no violation has to be worked out again."""
    for constraint in range(len(is_set)):
        if not is_set[constraint]:
            total, count = 0.0, 0
            for child in range(len(child_constraints)):
                if 1e-300 < child_constraints[child, constraint] < np.inf:
                    total += log2(child_constraints[child, constraint])
                    count += 1
            if count:
                constraint_weights[constraint], is_set[constraint] = exp2(-total / count), 1


@helper
def infeasible_fitness(violation: float) -> float:
    """A number between LARGEST_OBJECTIVE and FAILED that grows with the violation. Extreme ones are compressed."""
    plain = clamp(violation, LEAST_PLAIN, MOST_PLAIN)
    beyond = bits_of(violation) - bits_of(plain)
    derived = float_of(bits_of(VIOLATION_SCALE * plain) + (beyond >> (8 if beyond > 0 else 5)))
    return derived if violation < np.inf else FAILED


@helper
def derive(fitness: Matrix, row: int, objectives: Vector, violation: float, tolerance: float) -> None:
    if violation == 0.0 or (violation <= tolerance and is_finite(objectives)):
        for objective in range(len(fitness)):
            fitness[objective, np.uint64(row)] = objectives[objective]
    else:
        for objective in range(len(fitness)):
            fitness[objective, np.uint64(row)] = infeasible_fitness(violation)


@kernel
def assign_strictly(
    child_objectives: Matrix, child_violation: Vector, population_size: int, strict_fitness: Matrix
) -> None:
    for child in range(len(child_objectives)):
        derive(strict_fitness, population_size + child, child_objectives[child], child_violation[child], 0.0)


@kernel
def assign_with_tolerance(
    child_objectives: Matrix,
    child_violation: Vector,
    true_objectives: Matrix,
    violation: Vector,
    fitness: Matrix,
    changes: Counts,
    counters: Counts,
    status: Vector,
    begin: float,
    end: float,
    decay: float,
    widest: Vector,
) -> None:
    """The tolerance starts from the largest violation in the population at the time when it begins to shrink."""
    progress, tolerance = status[PROGRESS], 1e308
    if progress < begin or counters[GENERATIONS] == 0 or widest[0] < 0.0:
        widest[0] = -1.0 if counters[GENERATIONS] == 0 else 0.0
        for row in range(len(violation)):
            widest[0] = max(widest[0], violation[row] if violation[row] < np.inf else -1.0)
    if progress >= end:
        tolerance = 0.0
    elif progress >= begin and widest[0] >= 0.0:
        tolerance = widest[0] * power((end - progress) / (end - begin), decay)
    for row in range(len(violation)):
        if violation[row] > tolerance and fitness[0, row] < LARGEST_OBJECTIVE:
            derive(fitness, row, true_objectives[row], violation[row], tolerance)
            changes[REVISED] = 1
    for child in range(len(child_objectives)):
        derive(fitness, len(violation) + child, child_objectives[child], child_violation[child], tolerance)


def _tolerant(run: Run, **tolerance: float) -> Step:
    return run.kernel(assign_with_tolerance, widest=run.keep("widest violation", lambda: np.zeros(1)), **tolerance)


@constraint_handling("feasibilityFirst", space="paper")
def feasibility_first(run: Run, **population: Component) -> Step:
    """Any feasible solution beats an infeasible one, and a smaller violation a larger (Deb, 2000)."""
    return run.kernel(assign_strictly)


@constraint_handling("shrinkingTolerance", space="full", **TOLERANCE)
def shrinking_tolerance(run: Run, replacement: Component, selection: Component, **tolerance: float) -> Step:
    """Count small violations as feasible, under a tolerance that shrinks to 0 (Takahama and Sakai, 2006)."""
    if not run.constraint_count:
        return run.kernel(assign_strictly)
    run.strict_fitness, run.child_rank = np.full_like(run.fitness, VACANT), None
    return run.sequence([run.kernel(assign_strictly), _tolerant(run, **tolerance)])


@constraint_handling(
    "secondPopulation",
    space="full",
    share=Real(
        "secondPopulationShare", default=0.5, tune=(0.1, 0.9), valid=(0, 1), help="The share of parents that it gives"
    ),
    **TOLERANCE,
)
def second_population(run: Run, replacement: Component, selection: Component, share: float, **tolerance: float) -> Step:
    """Beside the strict population, one with a shrinking tolerance sees the same children (Tian et al., 2021)."""
    if run.constraint_count:
        second = run.beside("second population")
        replace, select = second.build(replacement), second.build(selection)
        run.after_selection.append(invite_parents(run, second, select, share))
        run.learning.append(survival_step(second, _tolerant(second, **tolerance), replace, run.idle))
    return run.kernel(assign_strictly)
