"""A progress bar on a terminal or in a notebook, and an early estimate of the duration anywhere."""

import time

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, TextColumn, TimeElapsedColumn, TimeRemainingColumn
from rich.progress import Progress as Bar

from autonsga.common.durations import duration

ESTIMATE_AFTER_SECONDS = 3


class Progress:
    """Counts the runs of a whole command. `total` may be corrected on the way."""

    def __init__(self, total: int, quiet: bool) -> None:
        self.total, self.done, self._fresh, self._estimated = total, 0, 0, quiet
        self._console = console = Console(stderr=True, highlight=False, markup=False, quiet=quiet, soft_wrap=True)
        columns = (BarColumn(), MofNCompleteColumn(), TimeElapsedColumn(), TimeRemainingColumn())
        self._bar = Bar(
            TextColumn("{task.description}"),
            *columns,
            console=console,
            transient=True,
            refresh_per_second=4,
            redirect_stdout=False,
            disable=quiet or not console.is_terminal,
        )
        self._task = self._bar.add_task("Starting", total=total)

    def __enter__(self) -> "Progress":
        self._bar.__enter__()
        return self

    def __exit__(self, *exception: object) -> None:
        if not self._bar.disable:
            self._bar.stop()

    def say(self, message: str) -> None:
        self._console.print(message)

    def stage(self, name: str) -> None:
        self._bar.update(self._task, description=name)
        self._fresh = 0  # what came before, such as installing R, says nothing of the pace from here on

    def advance(self, runs: int, fresh: bool) -> None:
        """Only `fresh` runs, which did not come from the journal, tell the pace."""
        self.done += runs
        self._bar.update(self._task, completed=self.done, total=max(self.total, self.done))
        if not fresh:
            return
        if not self._fresh:
            self._since, self._first = time.monotonic(), runs
        self._fresh += runs
        if not self._estimated and (elapsed := time.monotonic() - self._since) > ESTIMATE_AFTER_SECONDS:
            self._estimated = True
            left = (self.total - self.done) * elapsed / (self._fresh - self._first)
            if left > ESTIMATE_AFTER_SECONDS:
                self.say(f"{self.done:,} of about {self.total:,} runs are done. Expect about {duration(left)} more.")
