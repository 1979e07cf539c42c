"""A run is made in legs. Each starts a new evolution from every call before it.

An unbroken run has one leg, and resuming replays it: from the same seed and flags, the evolution proposes the
recorded designs again. Where it proposes others, after a change of budget or of release, a new leg begins.
"""

import json
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from autonsga.algorithms.configuration import Configuration
from autonsga.common import limits
from autonsga.engine.evolution import Evolution
from autonsga.engine.result import Result
from autonsga.engine.solutions import Solutions
from autonsga.native.kernel import Matrix
from autonsga.problems.base import BaseProblem
from autonsga.solving.calls import Calls
from autonsga.solving.request import algorithm_of


class Leg(NamedTuple):
    flags: str
    evaluations: int | None  # of the whole run
    at_once: int
    first: int = 1  # the number of its first call
    first_ask: int = 1  # and, in a Search, of its first ask

    @property
    def configuration(self) -> Configuration:
        return Configuration(self.flags or {})


def leg_for(
    problem: BaseProblem, configuration: Configuration, evaluations: int | None, at_once: int, earlier: Leg | None
) -> Leg:
    """What `auto` chose for a folder stands for as long as the budget and the workers do."""
    if earlier and earlier.evaluations == evaluations and (earlier.at_once == at_once or not configuration.is_auto):
        return earlier
    flags = str(configuration.for_run(problem.situation(evaluations, at_once)))
    leg = Leg(flags, evaluations, at_once)
    return leg._replace(first=earlier.first, first_ask=earlier.first_ask) if earlier else leg


class Course:
    """The evolution of one leg, with what a result needs besides. `known` is the number of calls before the leg."""

    def __init__(
        self, problem: BaseProblem, leg: Leg, seed: int, known: int, given: int, seconds: float | None
    ) -> None:
        self.problem, self.configuration = problem, leg.configuration
        self.algorithm = algorithm_of(self.configuration, seconds)
        # With the first leg's seed, it would draw the first leg's designs again.
        seed = (seed + 1_000_003 * (known + given)) % (limits.SEED + 1)
        budget = None if leg.evaluations is None else leg.evaluations + given
        self.evolution: Evolution = self.algorithm.start(problem, seed=seed, evaluations=budget)
        self._given, self._given_failures = given, 0
        self._extras: dict[int, Any] = {}

    def adopt(self, blocks: Iterable[Calls], unevaluated: Matrix) -> Matrix:
        """Take in calls from before the leg, and return the `unevaluated` designs that are not among them."""
        keys = self.problem.encoding.keys
        left = dict(enumerate(keys(unevaluated)))
        for calls in (block for block in blocks if len(block.genes)):
            solutions = calls.solutions(self.problem)
            self.evolution.accept(self.evolution.adopt(calls.genes), solutions.objectives, solutions.constraints)
            self._given_failures += int(np.isinf(solutions.violations()[np.array(calls.numbers) < 0]).sum())
            self.keep_extras(calls)
            if left:
                seen = set(keys(calls.genes))
                left = {row: key for row, key in left.items() if key not in seen}
        return unevaluated[list(left)]

    def keep_extras(self, calls: Calls) -> None:
        if any(calls.details):
            keys = map(hash, self.problem.encoding.keys(calls.genes))
            self._extras.update((key, details) for key, details in zip(keys, calls.details, strict=True) if details)

    def result(self, besides: list[Solutions] | None = None) -> Result:
        result = self.evolution.result(besides or ())
        details = [self._extras.get(hash(row.tobytes()), {}) for row in result.variables + 0.0] if self._extras else []
        result.side_outputs = [(json.loads(one) if isinstance(one, str) else one).get("extras", {}) for one in details]
        result.evaluations -= self._given
        result.failures -= self._given_failures
        result.configuration = self.configuration
        return result
