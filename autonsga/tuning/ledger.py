"""The runs of a tuning: what they cost, and the fronts that they found."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from autonsga.batch.folder import Outcome
from autonsga.batch.progress import duration
from autonsga.batch.runner import Runner
from autonsga.batch.runs import Runs, Task
from autonsga.native.kernel import Matrix


class Spending(NamedTuple):
    runs: int
    calls: int  # of the objective function
    stopped: int  # runs
    seconds: float  # on the clock, in this command

    def __str__(self) -> str:
        stopped = f", {self.stopped:,} of them stopped early" if self.stopped else ""
        return f"The tuning made {self.calls:,} calls in {self.runs:,} runs{stopped}. It took {duration(self.seconds)}."


class Ledger:
    """Stands in for a runner, and counts each run once, whether it is made now or read from the journal."""

    def __init__(self, runner: Runner) -> None:
        self.runner, self.calls, self.stopped = runner, 0, 0
        self._seen: set[tuple[Runs, Task]] = set()
        self._with_fronts: dict[int, list[tuple[Runs, Task]]] = defaultdict(list)

    @property
    def runs(self) -> int:
        return len(self._seen)

    def map(self, job: Runs, tasks: Sequence[Task]) -> Iterator[Outcome]:
        return self._counted(job, tasks, self.runner.map(job, tasks))

    def recall(self, job: Runs, tasks: Sequence[Task]) -> Iterator[Outcome]:
        return self._counted(job, tasks, self.runner.recall(job, tasks))

    def has_fronts(self, problem: int) -> bool:
        return problem in self._with_fronts

    def fronts(self, problem: int) -> Iterator[Matrix]:
        return (
            run.front for job, task in self._with_fronts[problem] for run in job.records(self.runner.recall, [task])
        )

    def _counted(self, job: Runs, tasks: Sequence[Task], outcomes: Iterator[Outcome]) -> Iterator[Outcome]:
        for task, outcome in zip(tasks, outcomes, strict=True):
            if (job, task) not in self._seen:
                self._seen.add((job, task))
                run = job.record(outcome)
                self.calls, self.stopped = self.calls + run.evaluations, self.stopped + run.is_stopped
                if run.front.shape[1]:
                    self._with_fronts[task.problem].append((job, task))
            yield outcome
