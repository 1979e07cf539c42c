"""Ask and tell: a run whose designs are evaluated elsewhere, such as in a laboratory."""

import json
import time
import weakref
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack
from inspect import signature
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from autonsga.algorithms.configuration import Configuration
from autonsga.common import limits
from autonsga.common.errors import UserError, refuse_unknown
from autonsga.engine.evolution import Proposal
from autonsga.engine.result import Result
from autonsga.native.kernel import Matrix
from autonsga.problems.custom import Problem
from autonsga.solving.calls import Calls
from autonsga.solving.legs import Course, Leg, leg_for
from autonsga.solving.monitor import SHARE
from autonsga.solving.record import Record, open_record
from autonsga.solving.request import Request
from autonsga.solving.start import read_start

# A notebook makes a new Search while the old one still holds the folder.
_holders: "weakref.WeakValueDictionary[Path, Search]" = weakref.WeakValueDictionary()


class Search:
    """It takes the arguments of `Problem`, without a function, and those of `run`.

    `workers` is how many designs are usually out at once. Each design that is asked for counts towards `evaluations`.
    With `out`, every ask and tell is on disk when it returns, and the same arguments take the search up again.
    """

    def __init__(
        self,
        bounds: Any,
        *,
        configuration: Any = "auto",
        seed: int = 1,
        evaluations: int | None = None,
        workers: int = 1,
        start: Any = None,
        out: str | Path | None = None,
        overwrite: bool = False,
        **declared: Any,
    ) -> None:
        known = {*signature(Problem).parameters, *signature(Search).parameters} - {"function", "declared"}
        refuse_unknown("argument", declared, known, "See docs/simulations.md")
        self.problem = problem = Problem.without_function(bounds, **declared)
        where: dict[str, Any] = {"workers": workers, "out": out, "overwrite": overwrite, "quiet": True}
        self._request = request = Request(Configuration(configuration), seed, evaluations, **where)
        self._start = read_start(start, problem)
        request.check_start(len(self._start.unevaluated))
        self._record: Record | None = None
        self._is_closed, self._next_save = False, 0.0
        self._unevaluated: Matrix = self._start.unevaluated
        with ExitStack() as stack:
            if request.out:
                if holder := _holders.get(request.out.resolve()):
                    holder.close()
                self._record = stack.enter_context(open_record(problem, request, self._start, "search"))
                _holders[request.out.resolve()] = self
            at_once = request.workers or 1
            self._take_up(leg_for(problem, request.configuration, request.evaluations, at_once, self._stored_leg()))
            self._note_progress()
            self._release = weakref.finalize(self, stack.pop_all().close)

    def __enter__(self) -> "Search":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        """Release the folder. The end of the process does so too."""
        self._is_closed = self._record is not None
        self._release()

    @property
    def pending(self) -> list[Any]:
        """The designs that were asked for and not told yet, also before a restart."""
        return self._designs([one.genes for proposals in self._out.values() for one in proposals])

    def ask(self, count: int = 1) -> list[Any]:
        """Designs to evaluate. There are fewer than `count`, or none, once the budget or the space is spent."""
        self._check_open()
        count = limits.whole("the number of designs", count, 0, limits.POPULATION)
        genes = self._propose(count)
        if self._record and len(genes):
            self._asks += 1
            details = json.dumps({"count": count, "told": self._told})
            self._record.journal.put("asks", [(self._asks, genes.astype("<f8").tobytes(), details)])
        return self._designs([genes])

    def tell(self, design: Any, outcome: Any) -> None:
        """`outcome` is what a function would return for the design, or None if its evaluation failed.

        The design need not be one that was asked for.
        """
        self._check_open()
        genes = self.problem.encoding.encode(design)[None]
        (key,) = self.problem.encoding.keys(genes)
        if key in self._out:
            genes = self._out[key][0].genes
        elif key in self._seen and not self.problem.noisy:
            raise UserError("this design was told before. If its values vary, give Search noisy=True.")
        calls = Calls.of([self._told + 1], genes, self.problem.read(outcome))
        self._accept(self._record.add(calls) if self._record else calls)
        self._note_progress()
        if self._record and (now := time.monotonic()) >= self._next_save:
            self._record.write_front(self._course.result())
            self._next_save = now + (time.monotonic() - now) / SHARE

    def result(self) -> Result:
        """The front so far. With `out`, this also writes front.csv and report.html."""
        result = self._course.result()
        if self._record and not self._is_closed:
            self._record.reopen()
            self._record.write_results(result)
        return result

    def _note_progress(self) -> None:
        """Until every design is told, even `overwrite` takes the search up again."""
        if self._record:
            self._record.is_whole = self._record.made >= (self._request.evaluations or 0)

    def _check_open(self) -> None:
        if self._is_closed:
            raise UserError(f"this Search has released {self._request.out}. Use the newer one, or make one again.")

    def _designs(self, genes: list[Matrix]) -> list[Any]:
        return self.problem.encoding.designs(self.problem.decode(np.concatenate(genes))) if genes else []

    def _propose(self, count: int) -> Matrix:
        evolution, proposals = self._course.evolution, []
        genes, self._unevaluated = self._unevaluated[:count], self._unevaluated[count:]
        proposals.append(evolution.adopt(genes))
        left = count - len(genes)
        # A design that is never told must not hold up the repeats of a noisy front for ever.
        while left and len((proposal := evolution.propose(left, wait=left < count)).genes):
            proposals.append(proposal)
            left -= len(proposal.genes)
        for proposal in proposals:
            self._send_out(proposal)
        return np.concatenate([proposal.genes for proposal in proposals])

    def _send_out(self, proposal: Proposal) -> None:
        for row, key in enumerate(self.problem.encoding.keys(proposal.genes)):
            self._out.setdefault(key, []).append(proposal.rows(slice(row, row + 1)))

    def _accept(self, calls: Calls) -> None:
        evolution, (key,) = self._course.evolution, self.problem.encoding.keys(calls.genes)
        proposal = self._out[key].pop(0) if key in self._out else evolution.adopt(calls.genes)
        if not self._out.get(key, True):
            del self._out[key]
        solutions = calls.solutions(self.problem)
        evolution.accept(proposal, solutions.objectives, solutions.constraints)
        self._course.keep_extras(calls)
        self._seen.add(key)
        self._told = calls.numbers[0]

    # Taking a search up again. Its calls are numbered in the order in which they were told.

    def _stored_leg(self) -> Leg | None:
        return self._record.leg() if self._record else None

    def _take_up(self, leg: Leg) -> None:
        record = self._record
        self._asks = max((turn for turn, *_ in self._recorded_asks()), default=0)
        if record:
            record.begin(leg, self._request)
        if not self._replay(leg) and record:
            leg = leg._replace(first=record.last + 1, first_ask=self._asks + 1)
            record.begin(leg, self._request)
            self._replay(leg)

    def _recorded_asks(self) -> Iterator[tuple[int, Matrix, dict[str, int]]]:
        for turn, genes, details in self._record.journal.rows("asks") if self._record else ():
            yield turn, np.frombuffer(genes, "<f8").reshape(-1, len(self.problem.lower)), json.loads(details)

    def _replay(self, leg: Leg) -> bool:
        """Begin a leg and repeat its asks and tells. Return whether it asked for the recorded designs."""
        record, asks = self._record, list(self._recorded_asks())
        self._begin(leg, [genes for turn, genes, _ in asks if turn < leg.first_ask])
        blocks = record.blocks(leg.first) if record else ()
        tells = (block.rows(slice(row, row + 1)) for block in blocks for row in range(len(block.genes)))
        for turn, genes, details in asks:
            if turn < leg.first_ask:
                continue
            while self._told < details["told"] and (calls := next(tells, None)):
                self._accept(calls)
            if not np.array_equal(self._propose(details["count"]), genes):
                return False
        for calls in tells:
            self._accept(calls)
        return True

    def _begin(self, leg: Leg, asked: list[Matrix]) -> None:
        keys, given = self.problem.encoding.keys, self._start.given
        known = list(self._record.blocks(stop=leg.first)) if self._record else [given]
        told = Counter(chain.from_iterable(keys(calls.genes) for calls in known))
        earlier = leg.first + leg.first_ask - 2
        self._course = Course(self.problem, leg, self._request.seed, earlier, len(given.genes), None)
        self._out: dict[bytes, list[Proposal]] = {}
        self._seen, self._told = set(told), leg.first - 1
        unevaluated = self._course.adopt(known, self._start.unevaluated)
        for genes in asked:
            for row, key in enumerate(keys(genes)):
                told[key] -= 1
                if told[key] < 0:
                    self._send_out(self._course.evolution.adopt(genes[row : row + 1]))
        self._unevaluated = unevaluated[[row for row, key in enumerate(keys(unevaluated)) if key not in self._out]]
