"""A problem that does not say how many objectives it has shows that in the run's first call."""

import time
from functools import lru_cache
from typing import Any

import numpy as np

from autonsga.algorithms import auto
from autonsga.algorithms.configuration import Configuration
from autonsga.common import limits
from autonsga.native.kernel import Matrix
from autonsga.parameters.situation import Situation
from autonsga.problems.base import BaseProblem
from autonsga.solving.calls import Calls
from autonsga.solving.request import Request, algorithm_of


def first_design(problem: BaseProblem, configuration: Configuration, request: Request) -> Matrix:
    """What a run proposes first."""
    evolution = algorithm_of(configuration, None).start(
        problem, seed=request.seed, evaluations=request.evaluations or limits.EVALUATIONS
    )
    return evolution.propose(1).genes


def counting_design(problem: Any, request: Request, at_once: int) -> Matrix:
    """The first design of the run, if it has two objectives.

    `auto` may choose otherwise for more, and this design then joins the first population. The flags of such a choice
    take the same design, so that they repeat that run.
    """
    stand_in, given = problem.stand_in(), request.configuration
    situation = stand_in.situation(request.evaluations, at_once)
    if not given.is_auto and _is_choice_for_more_objectives(str(given), situation):
        given = Configuration("auto")
    return first_design(stand_in, given.for_run(situation), request)


@lru_cache(maxsize=64)
def _is_choice_for_more_objectives(flags: str, situation: Situation) -> bool:
    others = (situation._replace(objectives=count) for count in range(3, limits.OBJECTIVES + 1))
    distinct = {auto.flags_for(other): other for other in others}
    return any(flags == str(Configuration("auto").for_run(other)) for other in distinct.values())


def count_here(problem: Any, request: Request) -> tuple[BaseProblem, Calls | None]:
    """A copy that knows its objectives, and the call that told it, unless the compiled loop will begin with that."""
    problem, genes, started = problem.copy(), counting_design(problem, request, 1), time.perf_counter()
    outcomes = problem.count_objectives(genes)
    seconds = time.perf_counter() - started
    configuration = request.configuration.for_run(problem.situation(request.evaluations))
    is_first = np.array_equal(genes, first_design(problem, configuration, request))
    if is_first and not algorithm_of(configuration, None).pending:
        return problem, None
    problem.probe = None
    return problem, Calls.of([1], genes, outcomes, seconds)
