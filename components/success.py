"""Choosing among alternatives by their recent success."""

import numpy as np

from autonsga.components._archives.front import front_of
from autonsga.engine.population import CHILD, EVALUATIONS, GENERATIONS, MOVES
from autonsga.engine.state import Run
from autonsga.native.kernel import Counts, IndexMatrix, Matrix, Vector, Words, helper, kernel
from autonsga.native.maths import exp2
from autonsga.native.random import uniform
from autonsga.parameters.declaration import Choice, Component, Role

success_measure = Role("success measure")
SUCCESS = Choice("successMeasure", success_measure, default="survival", help="What counts as an operator's success")
GAINED, TRIED = range(2)
# Success is remembered for this share of the evaluations so far, and at least for this many.
MEMORY_SHARE, LEAST_MEMORY = 0.1, 50


@success_measure("survival", space="full")
def survival(run: Run) -> Vector:
    """A child succeeds when it enters the population."""
    gains = np.zeros(run.brood)
    run.learning.append(run.kernel(mark_survivors, gains=gains))
    return gains


@success_measure("hypervolume", space="full")
def hypervolume_gain(run: Run) -> Vector:
    """A child succeeds by the hypervolume that it adds to the best front so far."""
    return front_of(run).gains


@kernel
def mark_survivors(stop: int, gains: Vector, moves: IndexMatrix, changes: Counts) -> None:
    for child in range(stop):
        gains[child] = 0.0
    for move in range(changes[MOVES]):
        gains[moves[CHILD, move]] = 1.0


def success_record(run: Run, name: str, alternatives: int, column: int, measure: Component) -> Matrix:
    """What each alternative has gained and tried. A child's `lineage[column]` names its alternative, from 1."""
    record, gains = run.keep(name, lambda: np.zeros((2, alternatives + 1))), run.build(measure)
    run.learning.append(run.kernel(credit, record=record, gains=gains, column=column))
    return record


@kernel
def credit(stop: int, record: Matrix, gains: Vector, column: int, lineage: Matrix, counters: Counts) -> None:
    """Entry 0 takes the children of no alternative."""
    if counters[GENERATIONS] == 0:
        return
    fading = exp2(-stop / max(MEMORY_SHARE * counters[EVALUATIONS], LEAST_MEMORY))
    for alternative in range(record.shape[1]):
        record[GAINED, alternative] *= fading
        record[TRIED, alternative] *= fading
    for child in range(stop):
        alternative = int(lineage[child, column])
        alternative = alternative if 0 < alternative < record.shape[1] else 0
        record[GAINED, alternative] += gains[child]
        record[TRIED, alternative] += 1.0


@helper
def rate(record: Matrix, alternative: int) -> float:
    return record[GAINED, alternative] / (record[TRIED, alternative] + 1.0) + 1e-300


@helper
def choose(record: Matrix, floor: float, rng: Words) -> int:
    """An alternative, from 1: with probability `floor` any, and otherwise in proportion to success."""
    count, total = record.shape[1] - 1, 0.0
    for alternative in range(1, count + 1):
        total += rate(record, alternative)
    ticket = uniform(rng)
    for alternative in range(1, count):
        ticket -= floor / count + (1.0 - floor) * rate(record, alternative) / total
        if ticket < 0.0:
            return alternative
    return count


@helper
def share_of(record: Matrix, alternative: int, least: float, most: float) -> float:
    """Between `least` and `most`, by the alternative's success against that of all the others together."""
    gained = tried = 0.0
    for other in range(record.shape[1]):
        if other != alternative:
            gained, tried = gained + record[GAINED, other], tried + record[TRIED, other]
    own, others = rate(record, alternative), gained / (tried + 1.0) + 1e-300
    return least + (max(most, least) - least) * own / (own + others)
