"""Calls of the user's function or program, and what is known of each."""

import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from autonsga.common import reading
from autonsga.engine.solutions import Solutions
from autonsga.native.kernel import Matrix, Vector
from autonsga.problems.base import BaseProblem
from autonsga.problems.printed import ProgramFailedError
from autonsga.problems.returns import Outcomes


class Calls(NamedTuple):
    """One in each row, in the user's signs. Calls count from 1, and a design given with its values is below 0."""

    numbers: Sequence[int]
    genes: Matrix
    objectives: Matrix
    constraints: Matrix
    seconds: Vector
    details: Sequence[Any]
    """For each call nothing, or a mapping that may have its `extras` and its `failure`, or that mapping as JSON."""

    @classmethod
    def of(cls, numbers: Sequence[int], genes: Matrix, outcomes: Outcomes, seconds: float = np.nan) -> "Calls":
        details = [{"extras": extras} if extras else None for extras in outcomes.extras] or [None for _ in numbers]
        return cls(numbers, genes, outcomes.objectives, outcomes.constraints, np.full(len(genes), seconds), details)

    @classmethod
    def failed(cls, problem: BaseProblem, numbers: Sequence[int], genes: Matrix, why: str, seconds: float) -> "Calls":
        widths = problem.objective_count, len(problem.constraint_names)
        objectives, constraints = (np.full((len(genes), width), np.nan) for width in widths)
        details = [{"failure": why} for _ in numbers]
        return cls(numbers, genes, objectives, constraints, np.full(len(genes), seconds), details)

    def rows(self, chosen: slice) -> "Calls":
        return Calls(*(column[chosen] for column in self))  # type: ignore[arg-type]

    def solutions(self, problem: BaseProblem) -> Solutions:
        objectives, constraints = problem.for_engine(self.objectives, self.constraints)
        return Solutions(objectives, self.genes, constraints)


def make_calls(
    problem: BaseProblem, numbers: Sequence[int], genes: Matrix, workplace: Path | None, is_watched: bool
) -> tuple[Calls, reading.Uses]:
    """In any process. A program gets one design at a time, and a folder in `workplace` for it."""
    started = time.perf_counter()
    with reading.watched(is_watched) as uses:
        try:
            if workplace and hasattr(problem, "outcome_in"):
                outcomes = problem.outcome_in(workplace / str(numbers[0]), genes)
            elif problem.knows_objectives:
                outcomes = problem.outcomes(genes)
            else:
                outcomes = problem.copy().count_objectives(genes)  # type: ignore[attr-defined]
        except ProgramFailedError as error:
            return Calls.failed(problem, numbers, genes, str(error), time.perf_counter() - started), uses
    return Calls.of(numbers, genes, outcomes, (time.perf_counter() - started) / len(genes)), uses
