"""Shows the progress of a run that lasts, and keeps its front on disk."""

import sys
import time
from collections.abc import Callable
from contextlib import suppress

from autonsga.common.durations import duration
from autonsga.common.errors import ObjectiveError
from autonsga.engine.result import Result
from autonsga.solving.request import Request

FIRST_SECONDS, LONGEST_SILENCE = 3, 600
SHARE = 0.02  # of the time, at most, goes to looking at the front


class Monitor:
    """Use it in a `with`, and call `tick` as often as you like. An exception that leaves gets the `result` so far."""

    def __init__(self, request: Request, look: Callable[[], Result], recorded: int = 0) -> None:
        self.savers, self._look, self._has_folder = [*request.savers], look, request.out is not None
        self._evaluations, self._seconds, self._quiet = request.evaluations, request.seconds, request.quiet
        self.started = time.monotonic()
        self._next_look = self._next_line = 0.0
        self._pace: tuple[float, int] | None = None  # a moment, and the evaluations by then
        self._saved, self._is_line_open = max(recorded - 1, 0), False  # a replay passes through worse fronts

    def __enter__(self) -> "Monitor":
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if self._is_line_open:
            print("\r\x1b[K", end="", file=sys.stderr, flush=True)
        if error is None:
            return
        with suppress(Exception):  # the first error is the one to tell
            result = error.result = self._look()  # type: ignore[attr-defined]
            self.save(result)
        if isinstance(error, ObjectiveError) and not self._has_folder and self.elapsed > FIRST_SECONDS:
            error.args = (f"{error}\nWith --out DIR (in Python, out=), a run keeps every call and can go on.",)

    @property
    def elapsed(self) -> float:
        return time.monotonic() - self.started

    def tick(self) -> None:
        if (now := time.monotonic()) < self._next_look or (self._quiet and not self.savers):
            return
        if not self._next_look:  # what came before may have been compiling
            self._next_look, self._next_line = now + 1, now + FIRST_SECONDS
            return
        result = self._look()
        self.save(result)
        if not self._pace and result.evaluations >= self._saved:
            self._pace = now, result.evaluations
        if now >= self._next_line and not self._quiet:
            self._show(result, now)
        self._next_look = now + max(1, (time.monotonic() - now) / SHARE)

    def save(self, result: Result) -> None:
        if result.evaluations > self._saved and len(result.objectives):
            self._saved = result.evaluations
            for saver in self.savers:
                saver(result)

    def _show(self, result: Result, now: float) -> None:
        done, elapsed = result.evaluations, now - self.started
        since, before = self._pace or (now, done)
        if self._evaluations is None:
            line, left = f"{done:,} evaluations", (self._seconds or 0) - elapsed
        else:
            line = f"{done:,} of {self._evaluations:,} evaluations"
            left = (self._evaluations - done) * (now - since) / (done - before) if done > before else 0
        line += f", a front of {len(result.objectives):,}"
        if result.failures:
            line += f", {result.failures:,} failed"
        line += f". About {duration(left)} more." if left >= 2 else "."
        if sys.stderr.isatty():
            self._is_line_open = True
            print(f"\r{line}\x1b[K", end="", file=sys.stderr, flush=True)
        else:  # a log gets ever fewer lines
            self._next_line = now + min(elapsed, LONGEST_SILENCE)
            print(line, file=sys.stderr, flush=True)
