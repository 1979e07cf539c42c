"""What is asked of one run."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from autonsga.algorithms.configuration import Configuration
from autonsga.algorithms.template import EvolutionaryAlgorithm
from autonsga.common import limits
from autonsga.common.durations import seconds_of
from autonsga.common.errors import UserError
from autonsga.components.termination import DEFAULT_EVALUATIONS, by_time
from autonsga.engine.evolution import Evolution
from autonsga.engine.result import Result
from autonsga.problems.base import BaseProblem


class AllFailedError(UserError):
    pass


class Request:
    """The checked arguments of `autonsga.run`.

    `savers` get the result so far now and then, and `on_choice` gets the configuration that `auto` chose.
    """

    def __init__(
        self,
        configuration: Configuration,
        seed: int = 1,
        evaluations: int | None = None,
        seconds: float | None = None,
        timeout: float | str | None = None,
        start: Any = None,
        *,
        workers: int | None = None,
        scheduler: Any = None,
        out: str | Path | None = None,
        overwrite: bool = False,
        observer: Callable[[Evolution], object] | None = None,
        quiet: bool = False,
        savers: Sequence[Callable[[Result], None]] = (),
        on_choice: Callable[[Configuration], None] | None = None,
        notes: dict[str, Any] | None = None,
    ) -> None:
        if seconds is not None and evaluations is not None:
            raise UserError("a run ends either by evaluations or by seconds. Give one of them.")
        if seconds is None:
            evaluations = DEFAULT_EVALUATIONS if evaluations is None else evaluations
            evaluations = limits.whole("evaluations", evaluations, 1, limits.EVALUATIONS)
        else:
            by_time(seconds=seconds)
        self.configuration, self.evaluations, self.seconds = configuration, evaluations, seconds
        self.seed = limits.whole("the seed", seed, 0, limits.SEED)
        self.timeout = None if timeout is None else seconds_of(timeout)
        self.workers = None if workers is None else limits.whole("workers", workers, 1, limits.WORKERS)
        self.out = None if out is None else Path(out).expanduser()
        self.start, self.scheduler, self.overwrite, self.observer = start, scheduler, overwrite, observer
        self.quiet, self.savers, self._on_choice, self.notes = quiet, savers, on_choice, notes or {}

    def is_plain(self, problem: BaseProblem) -> bool:
        """Whether the problem may be called a generation at a time, in this process and without a record."""
        needs = self.out, self.start, self.timeout, self.scheduler
        is_program = hasattr(problem, "outcome_in")
        return all(need is None for need in needs) and self.workers in (None, 1) and not is_program

    def check_start(self, unevaluated: int) -> None:
        if self.evaluations is not None and unevaluated > self.evaluations:
            raise UserError(
                f"{unevaluated:,} start designs need evaluating, and the budget is {self.evaluations:,}. "
                "Raise --evaluations, or give fewer."
            )

    def announce(self, configuration: Configuration) -> None:
        if self._on_choice and self.configuration.is_auto:
            self._on_choice(configuration)
            self._on_choice = None


def algorithm_of(configuration: Configuration, seconds: float | None) -> EvolutionaryAlgorithm:
    return configuration.algorithm(**({} if seconds is None else {"termination": by_time(seconds=seconds)}))


def checked(problem: BaseProblem, result: Result, failure: str = "") -> Result:
    """A run in which every evaluation failed has failed."""
    if result.evaluations and result.failures == result.evaluations and not len(result.objectives):
        how = f"failed, the latest so: {failure}" if failure else "gave NaN or infinity. Check it, and its bounds."
        error = AllFailedError(f"all {result.evaluations:,} evaluations of {problem.name} {how}")
        error.result = result  # type: ignore[attr-defined]
        raise error
    return result
