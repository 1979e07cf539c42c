"""The loop, in two halves: one proposes children, and the other accepts them once they are evaluated."""

from autonsga.engine.population import (
    EVALUATIONS,
    EXHAUSTED,
    GENERATIONS,
    HALTED,
    MOVES,
    NEXT_POPULATION,
    PROPOSALS,
    fill_first_places,
    move_survivors,
)
from autonsga.engine.state import Run
from autonsga.native.kernel import Counts, kernel
from autonsga.native.step import Step


@kernel
def propose(
    stop: int,
    initialisation: Step,
    selection: Step,
    variation: Step,
    exploration: Step,
    screening: Step,
    novelty: Step,
    population_size: int,
    offspring_size: int,
    counters: Counts,
) -> int:
    """Make a generation of at most `stop` children, and return their number."""
    counters[PROPOSALS] += 1
    if counters[GENERATIONS] == 0:
        children = min(population_size, stop)
        initialisation.run(0, children)
    else:
        children = min(offspring_size, stop)
        if not (exploration.run(0, children) or screening.run(0, children)):
            selection.run(0, children + (children & 1))
            variation.run(0, children)
    if counters[HALTED]:
        return 0
    new = novelty.run(0, children)
    counters[EXHAUSTED] |= new < children
    return new


@kernel
def accept(stop: int, record: Step, survival: Step, schedule: Step, counters: Counts) -> None:
    """Take in `stop` evaluated children."""
    record.run(0, stop)
    survival.run(0, stop)
    counters[GENERATIONS] += 1
    schedule.run(0, stop)


@kernel
def survive(
    stop: int,
    assign_fitness: Step,
    replacement: Step,
    first_places: Step,
    learning: Step,
    move: Step,
    population_size: int,
    changes: Counts,
    counters: Counts,
) -> None:
    assign_fitness.run(0, stop)
    changes[MOVES] = replacement.run(0, population_size + stop)
    if counters[GENERATIONS] == 0:
        changes[MOVES] = first_places.run(0, stop)
    learning.run(0, stop)
    move.run(0, stop)


def survival_step(run: Run, assign_fitness: Step, replacement: Step, learning: Step) -> Step:
    """What one population does with the children. Build it last, since other components add to its steps."""
    return run.kernel(
        survive,
        assign_fitness=assign_fitness,
        replacement=replacement,
        first_places=run.kernel(fill_first_places),
        learning=learning,
        move=run.sequence([*run.before_moves, run.kernel(move_survivors), *run.after_moves]),
    )


@kernel
def evolve(stop: int, termination: Step, propose: Step, evaluation: Step, accept: Step, counters: Counts) -> int:
    """Run generations until `stop` evaluations are made. Return whether the run may go on."""
    while not counters[EXHAUSTED]:
        allowed = termination.run(0, 0)
        if allowed <= 0 or counters[EVALUATIONS] >= stop or counters[NEXT_POPULATION]:
            return allowed > 0
        children = propose.run(0, allowed)
        if children:
            evaluation.run(0, children)
        if counters[HALTED] or not children:
            return False
        accept.run(0, children)
    return False
