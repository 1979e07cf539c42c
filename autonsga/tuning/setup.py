"""What the pipeline needs to know of a tuning, whichever command asked for it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from autonsga.algorithms.configuration import Configuration
from autonsga.batch.runs import Runs
from autonsga.components.archive import RESULT_SIZE
from autonsga.indicators import Reference
from autonsga.problems.base import BaseProblem
from autonsga.tuning.tuners import Tuner

DEFAULT, AUTO = "default", "auto"  # the rivals' names
RUNS_ASIDE = 8


@dataclass(frozen=True, kw_only=True)
class Setup:
    tuner: Tuner
    problems: list[BaseProblem]
    training: int  # how many of the problems, from the first, the tuner sees
    references: list[Reference | None]
    budgets: list[int]  # of a run on each problem, in evaluations
    size: int  # the most points of a front that count
    indicator: str
    seed: int
    budget: int  # of the search, in runs
    rivals: dict[str, Configuration]  # in the validation. The first is the one to beat
    validation_runs: int
    ablation_runs: int | None  # None leaves it to the plan
    subject: Mapping[str, Any]  # of the folder
    samples: Sequence[Configuration]  # from all over the space, to be timed. Without any, nothing is
    seconds: float | None = None
    anytime: bool = False
    early_stopping: bool = False
    plugins: Sequence[str] = ()
    notes: Sequence[str] = ()  # to say at the start
    facts: Mapping[str, str] = field(default_factory=dict)  # for the report

    def __post_init__(self) -> None:
        for reference in filter(None, self.references):
            reference.check(self.indicator)

    @property
    def stops_early(self) -> bool:
        return self.early_stopping and self.tuner.takes_estimates

    def validation_counts(self, runs: int) -> dict[str, int]:
        """Of each rival, on each problem. `auto` takes long, so it gets few where the verdict does not rest on it."""
        first, *others = self.rivals
        return {first: runs} | {name: min(runs, RUNS_ASIDE) if name == AUTO else runs for name in others}

    def unscaled(self) -> list[int]:
        """The training problems that need pilot runs."""
        return [place for place in range(self.training) if self.references[place] is None]

    def scored(self, scales: Sequence[Reference], checked: bool = False) -> Runs:
        """The job that gives the cost of a run on a training problem."""
        problems, budgets = self.problems[: self.training], self.budgets[: self.training]
        return Runs(problems, budgets, self.size, self.indicator, scales, anytime=self.anytime, checked=checked)


def auto_returning(size: int) -> Configuration:
    auto = Configuration(AUTO)
    return auto if size == RESULT_SIZE.default else auto.changed({RESULT_SIZE.flag: size})
