"""The job that makes one run and keeps what is asked of it."""

import time
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from autonsga.algorithms.configuration import Configuration
from autonsga.algorithms.template import EvolutionaryAlgorithm, Generation
from autonsga.batch.folder import Outcome
from autonsga.components.subset import thinned
from autonsga.engine.result import Result
from autonsga.indicators import Reference, cost
from autonsga.indicators.references import true_reference
from autonsga.native.kernel import Matrix
from autonsga.problems.base import BaseProblem

SNAPSHOTS = 10
# irace's seeds stay below 2^31, so each of these ranges is fresh to the race and to the others.
VALIDATION_SEEDS, PILOT_SEEDS, ABLATION_SEEDS = 10**15, 2 * 10**15, 3 * 10**15


def fresh_seeds(first: int, seed: int, count: int) -> list[int]:
    return [first + 100_000 * seed + turn for turn in range(count)]


class Task(NamedTuple):
    problem: int  # its place in the job's problems
    flags: str
    seed: int
    snapshots: bool = False  # whether to keep the front at about ten moments


def flags_of(configuration: Configuration) -> str:
    """The same text for all configurations that make the same algorithm."""
    return " ".join(f"--{flag} {value}" for flag, value in configuration.active().items())


@lru_cache(maxsize=1024)
def _algorithm(flags: str) -> EvolutionaryAlgorithm:
    return Configuration(flags).algorithm()


class Runs:
    """An outcome has the run's least `violation`, its `failures` and its `seconds`.

    With an `indicator` it has the `cost` against the problem's reference, and otherwise the `front`: the
    minimised objectives, then the variables. With an estimated reference it has both.
    A front of more than `size` points is thinned first, so that a larger population wins nothing by its size.
    """

    def __init__(
        self,
        problems: Sequence[BaseProblem],
        evaluations: int,
        size: int,
        indicator: str | None = None,
        references: Sequence[Reference | None] = (),
    ) -> None:
        self.problems, self.evaluations, self.size, self.indicator = list(problems), evaluations, size, indicator
        # A worker generates a true front itself, which is quicker than receiving it with every task.
        self.references = [
            None if given is true_reference(one) else given for one, given in zip(problems, references, strict=False)
        ]
        self.name = f"cost {indicator}" if indicator else "front"
        self.holds_gil = any(problem.holds_gil for problem in problems)

    def __call__(self, task: Task, heartbeat: Callable[[], None] | None) -> Outcome:
        problem, algorithm = self.problems[task.problem], _algorithm(task.flags)
        outcome: Outcome = {}
        if task.snapshots:

            def keep(generation: Generation) -> None:
                outcome[f"at {generation.evaluations}"] = self._front(problem, generation.result())[
                    :, : problem.objective_count
                ]

            every = max(1, self.evaluations // SNAPSHOTS)
            algorithm = Configuration(task.flags).algorithm(observer=keep, observe_every=every)
        started = time.perf_counter()
        result = algorithm.run(problem, seed=task.seed, evaluations=self.evaluations, heartbeat=heartbeat)
        front = self._front(problem, result)
        outcome |= {
            "violation": result.least_violation,
            "failures": result.failures,
            "seconds": time.perf_counter() - started,
        }
        if self.indicator is None:
            return outcome | {"front": front}
        reference = self.references[task.problem] or true_reference(problem)
        assert reference
        value = reference.measure(front[:, : problem.objective_count], [self.indicator])[self.indicator]
        outcome["cost"] = cost(self.indicator, value, result.least_violation)
        if reference.is_estimated:
            outcome["front"] = front[reference.lacks(front[:, : problem.objective_count])]
        return outcome

    def _front(self, problem: BaseProblem, result: Result) -> Matrix:
        front = np.hstack([result.objectives * problem.signs, result.variables])
        return thinned(front, problem.objective_count, self.size)
