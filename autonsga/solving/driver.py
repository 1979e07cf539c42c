"""Keeps the workers busy with an evolution's proposals, and gives it their values in the order of proposal.

A fixed number of designs is out at any time, so nothing depends on which call ends first.
"""

import math
import time
from bisect import bisect_left
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING

import numpy as np

from autonsga.common import limits
from autonsga.common.errors import ObjectiveError, UserError
from autonsga.common.system import notify
from autonsga.engine.evolution import Proposal
from autonsga.engine.result import Result
from autonsga.engine.solutions import Solutions
from autonsga.native.kernel import Matrix
from autonsga.solving.callers import Callers
from autonsga.solving.calls import Calls
from autonsga.solving.legs import Course

if TYPE_CHECKING:
    from autonsga.solving.record import Record

# So many failures in a row stop a run: before any call has worked, and after.
FIRST_FAILURES, LATER_FAILURES = 20, 100
MOST_STEPS = 16  # in which the pending designs are accepted, since each step costs a replacement


class DivergedError(Exception):
    """The evolution does not propose the recorded designs."""


class NeverWorksError(UserError):
    def __init__(self, message: str, numbers: list[int]) -> None:
        super().__init__(message)
        self.numbers = numbers


class Batch:
    """A proposal that is out, and the values that it has so far."""

    __slots__ = ("constraints", "first", "missing", "objectives", "proposal")

    def __init__(self, proposal: Proposal, first: int, objectives: Matrix, constraints: Matrix, missing: set[int]):
        self.proposal, self.first, self.missing = proposal, first, missing
        self.objectives, self.constraints = objectives, constraints

    def ended(self) -> Solutions:
        rows = [row for row in range(len(self.objectives)) if row not in self.missing]
        return Solutions(self.objectives, self.proposal.genes, self.constraints).rows(rows)


class Replay:
    """The recorded calls of a leg, in order."""

    def __init__(self, blocks: Iterator[Calls], course: Course) -> None:
        self._blocks, self._course = blocks, course
        self._advance()

    def _advance(self) -> None:
        calls, self._at = next(self._blocks, None), 0
        self.numbers = calls.numbers if calls else ()
        if calls:
            self._course.keep_extras(calls)
            self._solutions = calls.solutions(self._course.problem)

    def take(self, stop: int) -> Iterator[tuple[Sequence[int], Solutions]]:
        """The calls whose numbers are below `stop`."""
        while (end := bisect_left(self.numbers, stop, self._at)) > self._at:
            rows, self._at = slice(self._at, end), end
            yield self.numbers[rows], self._solutions.rows(rows)
            if end == len(self.numbers):
                self._advance()


class Driver:
    """Runs one leg, whose first call has the number `first` and evaluates the first of the `unevaluated` designs."""

    def __init__(
        self, course: Course, callers: Callers, record: "Record | None", first: int, unevaluated: Matrix
    ) -> None:
        self._course, self._callers, self._record, self._unevaluated = course, callers, record, unevaluated
        self._evolution, self._next = course.evolution, first
        self._replay = Replay(record.blocks(first, record.last + 1) if record else iter(()), course)
        self._out: deque[Batch] = deque()
        self._waiting: deque[tuple[Batch, int]] = deque()
        self._batch_of: dict[int, Batch] = {}  # for the first number of each share that is under way
        self._failures: list[int] = []  # the latest calls, for as long as they all failed
        self._has_worked = bool(record and record.made >= FIRST_FAILURES)
        self.last_failure = ""
        self.answered: Calls | None = None  # its first call, if that was made already to count the objectives

    def result(self) -> Result:
        return self._course.result([batch.ended() for batch in self._out])

    def drive(self, observer: Callable[..., object] | None, tick: Callable[[], None]) -> None:
        evolution, out = self._evolution, self._out
        try:
            while self._propose():
                while out[0].missing:
                    self._submit()
                    self._receive()
                    tick()
                batch = out.popleft()
                evolution.accept(batch.proposal, batch.objectives, batch.constraints)
                if observer:
                    observer(evolution)
                tick()
        except (DivergedError, ObjectiveError, UserError) as error:
            if not isinstance(error, NeverWorksError):
                self._drain()
            raise
        if self._replay.numbers:
            raise DivergedError

    def _propose(self) -> bool:
        """Top up the designs that are out, and return whether there are any."""
        evolution, window = self._evolution, self._course.algorithm.pending
        if window:
            step = max(1, window // MOST_STEPS)
            while evolution.pending < window and self._add(self._proposal(min(step, window - evolution.pending))):
                pass
        elif not self._out:
            has_start = len(self._unevaluated) > 0
            self._add(self._proposal(limits.POPULATION))
            if has_start and evolution.lacking > 0:
                self._add(self._proposal(limits.POPULATION))
        return bool(self._out)

    def _proposal(self, most: int) -> Proposal:
        if not len(self._unevaluated):
            return self._evolution.propose(most)
        genes, self._unevaluated = self._unevaluated[:most], self._unevaluated[most:]
        return self._evolution.adopt(genes)

    def _add(self, proposal: Proposal) -> bool:
        count, first, problem = len(proposal.genes), self._next, self._course.problem
        if not count:
            return False
        self._next += count
        recorded = list(self._replay.take(self._next)) if self._replay.numbers else []
        if len(recorded) == 1 and len(recorded[0][0]) == count:
            objectives, genes, constraints = recorded[0][1]
            if genes.tobytes() != proposal.genes.tobytes():
                raise DivergedError
            self._out.append(Batch(proposal, first, objectives, constraints, set()))
            return True
        values = np.empty((count, problem.objective_count)), np.empty((count, problem.constraint_count))
        batch = Batch(proposal, first, *values, set(range(count)))
        for numbers, solutions in recorded:
            if not np.array_equal(solutions.genes, proposal.genes[np.subtract(numbers, first)]):
                raise DivergedError
            self._fill(batch, numbers, solutions)
        if self.answered:
            calls, self.answered = self.answered, None
            self._keep(batch, calls, {})
        self._out.append(batch)
        self._waiting.extend((batch, row) for row in sorted(batch.missing))
        return True

    def _submit(self) -> None:
        callers, waiting = self._callers, self._waiting
        while waiting and callers.busy < callers.size:
            most = callers.share(len(waiting))
            batch, row = waiting.popleft()
            rows = [row]
            while len(rows) < most and waiting and waiting[0][0] is batch:
                rows.append(waiting.popleft()[1])
            self._batch_of[batch.first + row] = batch
            callers.submit([batch.first + row for row in rows], batch.proposal.genes[rows])

    def _receive(self) -> None:
        if ended := self._callers.next_ended():
            calls, uses = ended
            self._keep(self._batch_of.pop(calls.numbers[0]), calls, uses)
            self._count_failures(calls)

    def _keep(self, batch: Batch, calls: Calls, uses: dict[str, bool]) -> None:
        if self._record:
            calls = self._record.add(calls, uses)
        self._course.keep_extras(calls)
        self._fill(batch, calls.numbers, calls.solutions(self._course.problem))

    def _fill(self, batch: Batch, numbers: Sequence[int], solutions: Solutions) -> None:
        rows = [number - batch.first for number in numbers]
        batch.objectives[rows], batch.constraints[rows] = solutions.objectives, solutions.constraints
        batch.missing.difference_update(rows)

    def _count_failures(self, calls: Calls) -> None:
        failure = (calls.details[0] or {}).get("failure")
        if not failure:
            self._failures, self._has_worked = [], True
            return
        self._failures += calls.numbers
        self.last_failure = f"{failure}. {self._callers.output_of(calls.numbers[0])}".strip()
        if len(self._failures) >= (LATER_FAILURES if self._has_worked else FIRST_FAILURES):
            which = "last" if self._has_worked else "first"
            raise NeverWorksError(
                f"the {which} {len(self._failures)} calls of {self._course.problem.name} all failed, "
                f"the latest so: {self.last_failure}",
                self._failures,
            )

    def _drain(self) -> None:
        """Let the calls that are under way end, so that none is lost."""
        tell_at = time.monotonic() + 2
        while self._callers.busy:
            if time.monotonic() > tell_at:
                tell_at = math.inf
                notify("Stopping once the calls under way have ended. Ctrl-C stops them now.")
            busy = self._callers.busy
            try:
                self._receive()
            except (ObjectiveError, UserError):
                if self._callers.busy == busy:  # not a call has failed, but the cluster
                    return
