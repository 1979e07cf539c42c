"""A run under way. It evaluates its own children in `finish`, or hands them out through `propose` and `accept`."""

import time
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from autonsga.common.dominance import non_dominated
from autonsga.engine.loop import evolve
from autonsga.engine.population import (
    EVALUATIONS,
    EXHAUSTED,
    FAILURES,
    GENERATIONS,
    LEAST_VIOLATION,
    LINEAGE_COLUMNS,
    NEXT_OFFSPRING,
    NEXT_POPULATION,
    PROGRESS,
    RESTART,
    SECONDS,
)
from autonsga.engine.remeasuring import SHARE, Remeasuring, reserve_of
from autonsga.engine.result import Columns, Result
from autonsga.engine.solutions import Solutions
from autonsga.engine.state import Run
from autonsga.native.kernel import Matrix
from autonsga.native.step import Step

# The loop hands back to Python this often, to let Ctrl-C through and to read the clock.
SLICE_SECONDS = 0.02
ENDLESS = 1 << 60  # a termination that allows more than this goes by the clock


class Proposal(NamedTuple):
    """Children to evaluate, one in each row. The lineage tells `accept` how each was made."""

    genes: Matrix
    lineage: Matrix

    def rows(self, chosen: Any) -> "Proposal":
        return Proposal(self.genes[chosen], self.lineage[chosen])


class Assembly(NamedTuple):
    termination: Step
    propose: Step
    accept: Step
    evaluation: Callable[[], Step]  # built only for a run that evaluates its own children
    contents: Callable[[], Solutions]  # the feasible solutions that the result is taken from


class Evolution:
    """It is also what an observer gets. That is live: copy what you want to keep."""

    def __init__(self, run: Run, assemble: Callable[[Run], Assembly]) -> None:
        self.run, self._assemble, self._steps = run, assemble, assemble(run)
        self._started = time.perf_counter()
        self.pending = 0  # proposed, and not accepted yet
        self._queue: Proposal | None = None  # the rest of a generation
        self._first: list[Matrix] = []  # evaluated rows that wait for the first population to be whole
        self._first_count = 0
        self._remeasuring: Remeasuring | None = None
        self._budget: int | None = None

    @property
    def evaluations(self) -> int:
        repeats = self._remeasuring.calls if self._remeasuring else 0
        return int(self.run.counters[EVALUATIONS]) + self._first_count + repeats

    @property
    def lacking(self) -> int:
        """How many designs the first population still needs, besides those that are pending."""
        return 0 if self.run.counters[GENERATIONS] else self.run.population_size - self._first_count - self.pending

    @property
    def variables(self) -> Any:
        """The population, one member in each row."""
        return self.run.problem.decode(self.run.genes_of(self.run.variables[: int(self.run.counters[EVALUATIONS])]))

    @property
    def is_exhausted(self) -> bool:
        """Whether every design has been proposed."""
        return bool(self.run.counters[EXHAUSTED])

    def finish(
        self,
        observer: Callable[["Evolution"], object] | None = None,
        observe_every: int = 1,
        heartbeat: Callable[[], None] | None = None,
    ) -> Result:
        self.advance(observer, observe_every, heartbeat)
        return self.result()

    def advance(
        self, observer: Callable[["Evolution"], object] | None, observe_every: int, heartbeat: Callable[[], None] | None
    ) -> None:
        """Run to the end. `heartbeat` is called about every 20 ms, and may raise to abandon the run."""
        if self.run.problem.noisy:
            self._advance_by_proposals(observer, observe_every, heartbeat)
            return
        loop, status = None, self.run.status
        stride, done, next_look, going = 1, self.evaluations, observe_every, True
        while going:
            if self._follow_schedule() or loop is None:
                steps = self._steps._asdict() | {"evaluation": self._steps.evaluation()}
                loop = self.run.kernel(evolve, **steps)
            going = bool(self._call(loop, min(done + stride, next_look) if observer else done + stride))
            elapsed = time.perf_counter() - self._started
            made, done = self.evaluations - done, self.evaluations
            stride = 1 + int(made * SLICE_SECONDS / max(elapsed - status[SECONDS], 1e-6))
            status[SECONDS] = elapsed
            if observer and made and (done >= next_look or not going):
                observer(self)
                next_look = (done // observe_every + 1) * observe_every
            if heartbeat:
                heartbeat()

    def _advance_by_proposals(
        self, observer: Callable[["Evolution"], object] | None, observe_every: int, heartbeat: Callable[[], None] | None
    ) -> None:
        run, next_look = None, observe_every
        while count := len((proposal := self.propose(self.run.brood)).genes):
            if run is not self.run:
                run, evaluation = self.run, self._steps.evaluation()
            run.children[:count] = proposal.genes
            self._call(evaluation, count)
            self.accept(proposal, run.child_objectives[:count], run.child_constraints[:count])
            if observer and (self.evaluations >= next_look or self.evaluations == self._budget):
                observer(self)
                next_look = (self.evaluations // observe_every + 1) * observe_every
            if heartbeat:
                heartbeat()

    def propose(self, most: int, wait: bool = True) -> Proposal:
        """At most `most` children, of one generation. None are left when the budget or the space is spent.

        The last proposals for a noisy problem measure its front again. They `wait` until no other is pending.
        """
        if self._queue is None or not len(self._queue.genes):
            self._queue = self._next_generation(most)
            is_due = self.run.problem.noisy and not self._remeasuring and not (wait and self.pending)
            if is_due and not len(self._queue.genes):
                self._queue = self._repeats()
        given, self._queue = self._queue, None
        if len(given.genes) > most:
            given, self._queue = given.rows(slice(most)), given.rows(slice(most, None))
        self.pending += len(given.genes)
        return given

    def adopt(self, genes: Matrix) -> Proposal:
        """A proposal of designs that come from elsewhere. They count towards the budget like any other."""
        self.pending += len(genes)
        if len(genes) and self._queue is not None and not self._remeasuring:
            # What is left of a generation may no longer fit the budget.
            self._queue = self._queue.rows(slice(max(self._allowed(exhaustible=False), 0)))
        if len(genes) and (note := self.run.memory.get("on adoption")):
            note(genes)
        return Proposal(genes, np.zeros((len(genes), LINEAGE_COLUMNS + 1)))

    def withdraw(self, count: int) -> None:
        """Give up on pending children, so that others can have their share of the budget."""
        self.pending -= count

    def accept(self, proposal: Proposal, objectives: Matrix, constraints: Matrix) -> None:
        """Take in any pending rows, in any order, with their minimised objectives."""
        self.pending -= len(objectives)
        if self._remeasuring:
            again = proposal.lineage[:, 0] < 0
            self._remeasuring.add(-1 - proposal.lineage[again, 0].astype(int), objectives[again], constraints[again])
            proposal, objectives, constraints = proposal.rows(~again), objectives[~again], constraints[~again]
        if self.run.counters[GENERATIONS] and 0 < len(objectives) <= self.run.brood:
            self._take_in(Solutions(objectives, proposal.genes, constraints), proposal.lineage)
            return
        rows = np.concatenate([proposal.genes, proposal.lineage, objectives, constraints], axis=1)
        while len(rows):
            run = self.run
            if run.counters[GENERATIONS]:
                self._take_in(*self._split(rows[: run.brood]))
                rows = rows[run.brood :]
                continue
            room = run.population_size - self._first_count
            self._first.append(rows[:room])
            self._first_count += len(rows[:room])
            rows = rows[room:]
            if self._first_count == run.population_size:
                self._take_in_first()
        if self._first and not self.pending and not self._queued() and self._allowed() <= 0:
            self._take_in_first()

    def front(self, besides: Sequence[Solutions] = ()) -> Solutions:
        """The feasible, distinct, non-dominated solutions, sorted on the first objective as the user sees it."""
        if self._is_remeasured:
            parts = [part.rows(part.violations() == 0) for part in self._outside(())]
        else:
            kept = self._steps.contents()
            kept = kept._replace(genes=self.run.genes_of(kept.genes))
            parts = [kept, *(part.rows(part.violations() == 0) for part in self._outside(besides))]
        found = Solutions.joined(parts)
        rows = np.flatnonzero(non_dominated(found.objectives))
        return found.rows(rows[np.lexsort((found.objectives[rows] * self.run.problem.signs).T[::-1])])

    def result(self, besides: Sequence[Solutions] = ()) -> Result:
        """What the run would return if it ended now. `besides` are evaluated solutions that wait to be accepted."""
        front, run, problem = self.front(besides), self.run, self.run.problem
        evaluations = self.evaluations + sum(len(part.genes) for part in besides)
        failures = int(run.counters[FAILURES]) + (self._remeasuring.failures if self._remeasuring else 0)
        least = np.inf if self._is_remeasured else float(run.status[LEAST_VIOLATION])
        for violations in (part.violations() for part in self._outside(besides)):
            failures += int(np.isinf(violations).sum())
            least = float(violations.min(initial=least))
        return Result(
            front.objectives * problem.signs,
            problem.decode(front.genes),
            evaluations,
            failures,
            0.0 if len(front.genes) else least,
            problem.for_user(front.constraints[:, : problem.constraint_count]),
            Columns(problem.encoding, problem.objective_names, problem.constraint_names, problem.signs),
            self.is_exhausted,
        )

    @property
    def _is_remeasured(self) -> bool:
        """Whether every design that is measured again has a fresh value, so that those take the place of the front."""
        return self._remeasuring is not None and self._remeasuring.has_all

    def _outside(self, besides: Sequence[Solutions]) -> list[Solutions]:
        """The evaluated solutions that the population does not know of."""
        if self._remeasuring and self._is_remeasured:
            return [self._remeasuring.means()]
        return [*besides, self._split(np.concatenate(self._first))[0]] if self._first else list(besides)

    def _call(self, step: Step, stop: int) -> int:
        returned = step.run(0, stop)
        if self.run.errors:
            raise self.run.errors.pop()
        return returned

    def _queued(self) -> int:
        return 0 if self._queue is None else len(self._queue.genes)

    def _allowed(self, exhaustible: bool = True) -> int:
        self.run.status[SECONDS] = time.perf_counter() - self._started
        allowed = self._call(self._steps.termination, 0)
        if self.run.problem.noisy:
            allowed = 0 if self._remeasuring else self._less_reserve(allowed)
        return 0 if exhaustible and self.is_exhausted else allowed - self.pending - self._first_count

    def _less_reserve(self, allowed: int) -> int:
        """The search gets what the repeats leave, and its progress reaches 1 there."""
        status, made = self.run.status, int(self.run.counters[EVALUATIONS])
        if allowed > ENDLESS or self._budget == ENDLESS:
            self._budget = ENDLESS
            status[PROGRESS] = min(status[PROGRESS] / (1 - SHARE), 1)
            return allowed if status[PROGRESS] < 1 else 0
        # A termination that gives its budget a little at a time leaves no reserve.
        self._budget = made + allowed if self._budget in (None, made + allowed) else 0
        reserve = reserve_of(self._budget or 0)
        if reserve:
            status[PROGRESS] = min(made / (made + allowed - reserve), 1)
        return allowed - reserve

    def _repeats(self) -> Proposal:
        allowed, run = self._call(self._steps.termination, 0), self.run
        if self._budget == ENDLESS:
            calls = reserve_of(int(self.evaluations / (1 - SHARE)))
        else:
            calls = allowed - self.pending - self._first_count
        genes = self.front().genes
        if not len(genes):  # some may be feasible on average
            genes = run.variables[np.argsort(run.violation[: int(run.counters[EVALUATIONS])], kind="stable")]
        if calls <= 0 or not len(genes):
            return self.adopt(genes[:0])
        self._remeasuring = Remeasuring(genes, calls, run.objective_count, run.constraint_count)
        lineage = np.zeros((calls, LINEAGE_COLUMNS + 1))
        lineage[:, 0] = -1 - self._remeasuring.turns  # in place of a parent
        return Proposal(self._remeasuring.genes[self._remeasuring.turns], lineage)

    def _next_generation(self, most: int) -> Proposal:
        allowed = self._allowed()
        if allowed > 0:
            self._follow_schedule()
        run = self.run
        if not run.counters[GENERATIONS]:
            allowed = min(allowed, self.lacking if self.lacking > 0 else most)
        count = self._call(self._steps.propose, allowed) if allowed > 0 else 0
        lineage = np.empty((count, LINEAGE_COLUMNS + 1))
        lineage[:, 0], lineage[:, 1:] = run.pool[:count], run.lineage[:count]
        return Proposal(run.children[:count].copy(), lineage)

    def _split(self, rows: Matrix) -> tuple[Solutions, Matrix]:
        lineage = self.run.variable_count
        objectives = lineage + LINEAGE_COLUMNS + 1
        constraints = objectives + self.run.objective_count
        solutions = Solutions(rows[:, objectives:constraints], rows[:, :lineage], rows[:, constraints:])
        return solutions, rows[:, lineage:objectives]

    def _take_in_first(self) -> None:
        rows, self._first, self._first_count = np.concatenate(self._first), [], 0
        self._take_in(*self._split(rows))

    def _take_in(self, solutions: Solutions, lineage: Matrix) -> None:
        run, count = self.run, len(lineage)
        run.child_objectives[:count], run.children[:count], run.child_constraints[:count] = solutions
        run.pool[:count], run.lineage[:count] = lineage[:, 0] % len(run.parents), lineage[:, 1:]
        self._call(self._steps.accept, count)

    def _follow_schedule(self) -> bool:
        """Assemble the algorithm anew, if its schedule has asked for another population."""
        counters = self.run.counters
        if not counters[NEXT_POPULATION]:
            return False
        sizes = int(counters[NEXT_POPULATION]), int(counters[NEXT_OFFSPRING])
        self.run = self.run.resized(*sizes, restart=bool(counters[RESTART]))
        counters[NEXT_POPULATION] = counters[RESTART] = 0
        self._steps = self._assemble(self.run)
        return True
