"""A run whose calls are made one by one: recorded, shared out among workers, timed, or begun from known designs."""

import json
from collections.abc import Iterable
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

import numpy as np

from autonsga.batch.folder import check_free
from autonsga.batch.journal import JOURNAL, peek
from autonsga.common.errors import ObjectiveError, UserError
from autonsga.engine.result import Result
from autonsga.problems.base import BaseProblem
from autonsga.solving.callers import Callers
from autonsga.solving.calls import Calls
from autonsga.solving.counting import counting_design, first_design
from autonsga.solving.driver import DivergedError, Driver, NeverWorksError
from autonsga.solving.legs import Course, Leg, leg_for
from autonsga.solving.monitor import Monitor
from autonsga.solving.record import Record, open_record
from autonsga.solving.request import AllFailedError, Request, checked
from autonsga.solving.start import read_start


def drive(problem: BaseProblem, request: Request, first_call: Calls | None) -> Result:
    """`first_call` is one that was made already, to count the objectives."""
    if request.out and not (request.out / JOURNAL).exists():
        check_free(request.out, request.overwrite)
    with ExitStack() as stack:
        if not problem.knows_objectives:
            problem = problem.copy()  # type: ignore[attr-defined]
            _recall_objectives(problem, request)
        callers = stack.enter_context(Callers(problem, request.workers, request.scheduler, request.timeout))
        if not problem.knows_objectives:
            first_call = _count_objectives(problem, request, callers)
        run = DrivenRun(problem, request, callers, first_call)
        if request.out:
            run.record = stack.enter_context(open_record(problem, request, run.start))
            stack.callback(callers.stop)  # before the folder's lock is released
            callers.record_in(run.record.workplace)
        return run.finish()


def _recall_objectives(problem: Any, request: Request) -> None:
    """An earlier run of the problem knows their number, which saves asking it again."""
    if isinstance(subject := peek(request.out, "subject"), dict) and subject.get("command") == "run":
        twin = problem.copy()
        with suppress(UserError):
            twin.set_objectives(len(subject["objectives"]))
            is_same = [twin.name, twin.identity()] == subject["problem"]
            if is_same or not request.overwrite or peek(request.out, "mendable"):
                problem.set_objectives(len(subject["objectives"]))
    elif isinstance(request.start, Result):
        problem.set_objectives(request.start.objectives.shape[1])
    elif isinstance(request.start, str | Path):
        with suppress(OSError, ValueError, KeyError):
            facts = json.loads(Path(request.start, "run.json").read_text(encoding="utf-8"))
            problem.set_objectives(len(facts["objectives"]))


def _count_objectives(problem: Any, request: Request, callers: Callers) -> Calls:
    genes = read_start(request.start, problem.stand_in(), quiet=True).unevaluated[:1]
    callers.submit([1], genes if len(genes) else counting_design(problem, request, callers.at_once()))
    while (ended := callers.next_ended()) is None:
        pass
    problem.set_objectives(ended[0].objectives.shape[1])
    return ended[0]


class DrivenRun:
    def __init__(self, problem: BaseProblem, request: Request, callers: Callers, first_call: Calls | None) -> None:
        self._problem, self._request, self._callers, self._first_call = problem, request, callers, first_call
        self.start = read_start(request.start, problem)
        request.check_start(len(self.start.unevaluated))
        self.record: Record | None = None
        self._driver: Driver | None = None

    def finish(self) -> Result:
        record, request = self.record, self._request
        self._spent = (record and record.note("seconds")) or 0.0
        leg = self._first_leg()
        if record:
            record.begin(leg, request)
        try:
            with Monitor(request, self._look, record.made if record else 0) as self._monitor:
                self._monitor.savers += [self._save] if record else []
                while not self._has_driven(leg):
                    assert record
                    record.begin(leg := leg._replace(first=record.last + 1), request)
            result = self._look()
            if record:
                self._save(result)
                record.write_results(result)
            assert self._driver
            return checked(self._problem, result, self._driver.last_failure)
        except (ObjectiveError, UserError) as error:
            if record:
                record.stopped_by(error, self._to_retry(error))
            raise

    def _to_retry(self, error: Exception) -> list[int]:
        """Calls that failed for a common cause are made again, once that has been removed."""
        if isinstance(error, NeverWorksError):
            return error.numbers
        return list(range(1, self.record.last + 1)) if self.record and isinstance(error, AllFailedError) else []

    def _look(self) -> Result:
        assert self._driver
        return self._driver.result()

    def _save(self, result: Result) -> None:
        assert self.record
        self.record.write_front(result)
        if self._request.seconds:
            self.record.set_note("seconds", self._spent + self._monitor.elapsed)

    def _first_leg(self) -> Leg:
        problem, request, record = self._problem, self._request, self.record
        earlier = record.leg() if record else None
        # The workers of a cluster come and go, and that must not change the run.
        at_once = earlier.at_once if earlier and request.scheduler and not request.workers else self._callers.at_once()
        leg = leg_for(problem, request.configuration, request.evaluations, at_once, earlier)
        if record and record.made:
            self._first_call = None
            # Where a run that ends by time stood depends on the clock, so it cannot be replayed.
            return leg._replace(first=record.last + 1) if request.seconds else leg
        if self._first_call:
            is_first = np.array_equal(self._first_call.genes, first_design(problem, leg.configuration, request))
            if self.start.digest() or not is_first:
                return leg._replace(first=2)
        return leg._replace(first=1)

    def _has_driven(self, leg: Leg) -> bool:
        """Whether the run has come to its end, and not to calls that are not the leg's."""
        record, request, first_call = self.record, self._request, self._first_call
        self._first_call, before = None, [first_call] if first_call and leg.first > 1 else []
        known: Iterable[Calls] = [self.start.given, *before]
        count, given = len(before), len(self.start.given.genes)
        if record:
            for calls in before:
                record.add(calls)
            known, count = record.blocks(stop=leg.first), record.journal.call_numbers(leg.first)[0]
        seconds = request.seconds and request.seconds - self._spent
        if seconds is not None and seconds < 0.001:
            leg, seconds = leg._replace(evaluations=max(count, 1)), None
        course = Course(self._problem, leg, request.seed, count, given, seconds)
        request.announce(course.configuration)
        self._driver = Driver(course, self._callers, record, leg.first, course.adopt(known, self.start.unevaluated))
        self._driver.answered = None if before else first_call
        try:
            self._driver.drive(request.observer, self._monitor.tick)
        except DivergedError:
            return False
        return True
