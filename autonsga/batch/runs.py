"""The job that makes one run, scores it, and keeps what is asked of it."""

import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from autonsga.algorithms.configuration import Configuration
from autonsga.batch import first_format
from autonsga.batch.folder import Outcome
from autonsga.common.naming import distinct
from autonsga.components.subset import thinned
from autonsga.engine.result import Result
from autonsga.indicators import Reference, cost
from autonsga.indicators.references import true_reference
from autonsga.native.kernel import Matrix
from autonsga.parameters.declaration import foreign_declarations, walk
from autonsga.problems.base import BaseProblem

MOMENTS = 10  # a run is looked at after each tenth of its budget
CHECKPOINTS = (1, 2, 4)  # the moments at which it may be stopped
# A tuner's seeds stay below 2^31, so each of these ranges is fresh to the race and to the others.
VALIDATION_SEEDS, PILOT_SEEDS, ABLATION_SEEDS = 10**15, 2 * 10**15, 3 * 10**15


def fresh_seeds(first: int, seed: int, count: int) -> list[int]:
    return [first + 100_000 * seed + turn for turn in range(count)]


class Task(NamedTuple):
    problem: int  # its place in the job's problems
    flags: str
    seed: int
    snapshots: bool = False  # whether to keep the front at each moment
    bars: tuple[float, ...] = ()  # for each checkpoint, the cost above which the run stops


Run = Callable[["Runs", Sequence[Task]], Iterable[Outcome]]  # a runner's `map` or `recall`


class RunRecord(NamedTuple):
    """What is kept of one run."""

    evaluations: int  # that it made
    violation: float  # the least
    failures: int
    seconds: float
    cost: float  # NaN without an indicator
    front: Matrix  # the minimised objectives, then the variables. It has no rows where it was not kept
    snapshots: dict[int, Matrix]  # the minimised objectives after so many evaluations
    curve: list[float]  # the cost at each checkpoint that it reached
    is_stopped: bool  # at the last of those


def flags_of(configuration: Configuration) -> str:
    """The same text for all configurations that make the same algorithm.

    Flags that came after format 1 appear only where they change something, so a new flag renames no stored run.
    """
    active = configuration.active()
    users = (child for declaration in foreign_declarations() for child in declaration.parameters.values())
    always = first_format.FLAGS | {parameter.flag for child in users for parameter in walk(child)}
    implied = {}
    if not active.keys() <= always and not configuration.is_auto:
        implied = Configuration({flag: value for flag, value in active.items() if flag in always}).active()
    return " ".join(
        f"--{flag} {value}" for flag, value in active.items() if flag in always or implied.get(flag) != value
    )


def score(front: Matrix, violation: float, reference: Reference, indicator: str) -> float:
    """The number that a tuner minimises, from the minimised objectives of a run's front."""
    return cost(indicator, reference.measure(front, [indicator])[indicator], violation)


def mean_over_run(costs: Mapping[int, float], evaluations: int) -> float:
    """The anytime cost, from the costs after so many evaluations.

    A run is seen only between generations, so the cost at each tenth of the budget is interpolated.
    """
    moments = np.arange(1, MOMENTS + 1) * evaluations / MOMENTS
    return float(np.interp(moments, list(costs), list(costs.values())).mean())


@lru_cache(maxsize=4096)
def _configuration(flags: str) -> Configuration:
    return Configuration(flags)


class _Stop(Exception):
    """Ends a run from within its observer."""


class Runs:
    """With an `indicator` a run's record has its cost, and otherwise its front. With an estimated reference, both.

    A front of more than `size` points is thinned first, so that a larger population wins nothing by its size.
    `evaluations` is the budget of every run, or a list with one for each problem.
    `anytime` makes the cost a mean over the run, `checked` keeps the curve, and `traced` every run's snapshots.
    """

    def __init__(
        self,
        problems: Sequence[BaseProblem],
        evaluations: int | Sequence[int],
        size: int,
        indicator: str | None = None,
        references: Sequence[Reference | None] = (),
        *,
        anytime: bool = False,
        checked: bool = False,
        traced: bool = False,
    ) -> None:
        self.problems, self.size, self.indicator = list(problems), size, indicator
        self.budgets = list(evaluations) if isinstance(evaluations, Sequence) else [evaluations] * len(problems)
        self.evaluations = self.budgets[0]
        self.anytime, self.checked, self.traced = anytime, checked, traced
        # A worker generates a true front itself, which is quicker than receiving it with every task.
        self.references = [
            None if given is true_reference(one) else given for one, given in zip(problems, references, strict=False)
        ]
        self.name = f"cost {indicator}" if indicator else "front"
        self.holds_gil = any(problem.holds_gil for problem in problems)
        self._names = distinct(problem.name for problem in problems)
        self._chosen: dict[tuple[str, int], str] = {}  # what auto stands for on each problem

    def key(self, task: Task) -> str:
        """All that decides a run's record. The folder's subject tells what problem a name stands for."""
        run = self._names[task.problem], self._flags(task), task.seed, self.budgets[task.problem], self.size
        return f"{self.name} {(*run, task.snapshots or self.traced, self.anytime, self.checked, task.bars)!r}"

    def first_key(self, task: Task, subject: Mapping[str, Any]) -> str | None:
        """The key of the same run in a folder of format 1 with this subject, if it could hold the run."""
        names, name = distinct(name for name, _ in subject["problems"]), self._names[task.problem]
        if self.anytime or self.checked or subject["evaluations"] != self.budgets[task.problem] or name not in names:
            return None
        return f"{self.name} {(names.index(name), self._flags(task), task.seed, task.snapshots or self.traced)!r}"

    def records(self, run: Run, tasks: Sequence[Task]) -> Iterator[RunRecord]:
        return map(self.record, run(self, tasks))

    def run(self, task: Task, heartbeat: Callable[[], None] | None = None) -> RunRecord:
        """Make a run here and now, with no journal."""
        return self.record(self(task, heartbeat))

    def record(self, outcome: Outcome) -> RunRecord:
        return RunRecord(
            outcome.get("evaluations", self.evaluations),  # format 1 did not store them
            outcome["violation"],
            outcome["failures"],
            outcome["seconds"],
            outcome.get("cost", np.nan),
            outcome.get("front", np.empty((0, 0))),
            {int(name.removeprefix("at ")): front for name, front in outcome.items() if name.startswith("at ")},
            outcome["curve"].tolist() if "curve" in outcome else [],
            outcome.get("stopped", False),
        )

    def _flags(self, task: Task) -> str:
        configuration, place = _configuration(task.flags), task.problem
        if configuration.is_auto and (task.flags, place) not in self._chosen:
            situation = self.problems[place].situation(self.budgets[place])
            self._chosen[task.flags, place] = flags_of(configuration.for_run(situation))
        return self._chosen.get((task.flags, place), task.flags)

    def __call__(self, task: Task, heartbeat: Callable[[], None] | None) -> Outcome:
        problem, watch = self.problems[task.problem], _Watch(self, task)
        watching = {"observer": watch, "observe_every": watch.every} if watch.is_needed else {}
        algorithm = _configuration(self._flags(task)).algorithm(**watching)
        started = time.perf_counter()
        try:
            result = algorithm.run(problem, seed=task.seed, evaluations=watch.budget, heartbeat=heartbeat)
        except _Stop as stop:
            [result] = stop.args
        outcome: Outcome = {
            **{f"at {evaluations}": front for evaluations, front in watch.snapshots.items()},
            "evaluations": result.evaluations,
            "violation": result.least_violation,
            "failures": result.failures,
        }
        if self.indicator is None:
            outcome["front"] = self._front(problem, result)
        else:
            last = watch.cost_of(result)
            outcome["cost"] = mean_over_run(watch.costs, watch.budget) if self.anytime else last
            if self.checked:
                # A run that has tried a small space in full ends before its checkpoints.
                missed = 0 if watch.has_stopped else len(CHECKPOINTS) - len(watch.curve)
                outcome |= {"curve": np.append(watch.curve, np.full(missed, last)), "stopped": watch.has_stopped}
            if (reference := self.reference(task.problem)).is_estimated:
                front = self._front(problem, result)
                outcome["front"] = front[reference.lacks(front[:, : problem.objective_count])]
        return outcome | {"seconds": time.perf_counter() - started}

    def reference(self, place: int) -> Reference:
        reference = self.references[place] or true_reference(self.problems[place])
        assert reference
        return reference

    def objectives(self, place: int, result: Result) -> Matrix:
        problem = self.problems[place]
        return thinned(result.objectives * problem.signs, problem.objective_count, self.size)

    def _front(self, problem: BaseProblem, result: Result) -> Matrix:
        front = np.hstack([result.objectives * problem.signs, result.variables])
        return thinned(front, problem.objective_count, self.size)


class _Watch:
    """The observer of one run. It measures no more than the job needs, since a look can cost more than a generation."""

    def __init__(self, job: Runs, task: Task) -> None:
        self.job, self.task, self.budget = job, task, job.budgets[task.problem]
        self.every = max(1, self.budget // MOMENTS)
        self.keeps_fronts = task.snapshots or job.traced
        self.is_needed = self.keeps_fronts or job.anytime or job.checked
        self.snapshots: dict[int, Matrix] = {}
        self.costs: dict[int, float] = {}
        self.curve: list[float] = []
        self.has_stopped = False

    def __call__(self, generation: Any) -> None:
        due = sum(moment * self.every <= generation.evaluations for moment in CHECKPOINTS) if self.job.checked else 0
        if not (self.keeps_fronts or self.job.anytime or due > len(self.curve)):
            return
        result = generation.result()
        if self.keeps_fronts:
            self.snapshots[result.evaluations] = self.job.objectives(self.task.problem, result)
        if self.job.anytime:
            self.cost_of(result)
        for checkpoint in range(len(self.curve), due):
            self.curve.append(self.cost_of(result))
            if self.task.bars and self.curve[-1] > self.task.bars[checkpoint] and result.evaluations < self.budget:
                self.has_stopped = True
                raise _Stop(result)

    def cost_of(self, result: Result) -> float:
        if result.evaluations not in self.costs:
            job, place = self.job, self.task.problem
            assert job.indicator
            front = job.objectives(place, result)
            self.costs[result.evaluations] = score(front, result.least_violation, job.reference(place), job.indicator)
        return self.costs[result.evaluations]
