"""A tuner asks for runs and is told their costs. The pipeline makes, stops, journals and judges them."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Generator, Mapping, Sequence
from typing import NamedTuple

from autonsga.algorithms.configuration import Configuration
from autonsga.batch.runner import Runner
from autonsga.study.report import Section


class Trial(NamedTuple):
    """One run that a tuner asks for."""

    number: int  # the tuner's name for the configuration
    configuration: Configuration
    problem: int  # its place among the training problems
    seed: int


Steps = Generator[list[Trial], list[float], None]


class Account(NamedTuple):
    """What a tuner adds to the verdict, the report and the folder."""

    remarks: Sequence[str] = ()
    sections: Callable[[], Sequence[Section]] = list  # drawn only for a report
    files: Mapping[str, str] = {}


class Tuner(ABC):
    """A new tuner writes `search`, and leaves its ranking in `elites`.

    Given the same costs it must ask for the same runs: a tuning resumes by replaying its journal.
    """

    title: str
    fewest_runs: int
    takes_estimates = True  # of the cost of a run that was stopped early

    def __init__(self) -> None:
        self.elites: list[list[int]] = []  # after each iteration, the best first

    def prepare(self) -> None:  # noqa: B027
        """Install or refuse what is missing, before any run is made."""

    @abstractmethod
    def search(self, runs: int, runner: Runner) -> Steps:
        """Yield batches of trials, about `runs` in all, and receive their costs."""

    def account(self) -> Account:
        """Of a search that has come to its end."""
        return Account()

    def start(self, runs: int, runner: Runner) -> None:
        self._steps = self.search(runs, runner)
        self._asked = next(self._steps, [])

    def ask(self) -> list[Trial]:
        """Runs that can all be made at once, or none when the search is over."""
        return self._asked

    def tell(self, costs: list[float]) -> None:
        try:
            self._asked = self._steps.send(costs)
        except StopIteration:
            self._asked = []

    def close(self) -> None:
        self._steps.close()
