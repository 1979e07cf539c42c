"""A run under way. It evaluates its own children in `finish`, or hands them out through `propose` and `accept`."""

import time
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from autonsga.common.dominance import non_dominated
from autonsga.engine.loop import evolve
from autonsga.engine.population import (
    EVALUATIONS,
    EXHAUSTED,
    FAILURES,
    GENERATIONS,
    LARGEST_OBJECTIVE,
    LEAST_VIOLATION,
    LINEAGE_COLUMNS,
    NEXT_OFFSPRING,
    NEXT_POPULATION,
    RESTART,
    SECONDS,
)
from autonsga.engine.result import Result
from autonsga.engine.state import Run
from autonsga.native.kernel import Matrix
from autonsga.native.step import Step

# The loop hands back to Python this often, to let Ctrl-C through and to read the clock.
SLICE_SECONDS = 0.02


class Solutions(NamedTuple):
    """One in each row. The objectives are minimised."""

    objectives: Matrix
    genes: Matrix
    constraints: Matrix

    def rows(self, chosen: Any) -> "Solutions":
        return Solutions(self.objectives[chosen], self.genes[chosen], self.constraints[chosen])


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

    @property
    def evaluations(self) -> int:
        return int(self.run.counters[EVALUATIONS]) + self._first_count

    @property
    def variables(self) -> Any:
        """The population, one member in each row."""
        return self.run.problem.decode(self.run.variables[: int(self.run.counters[EVALUATIONS])])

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
        """Run to the end. `heartbeat` is called about every 20 ms, and may raise to abandon the run."""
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
        return self.result()

    def propose(self, most: int) -> Proposal:
        """At most `most` children, of one generation. None are left when the budget or the space is spent."""
        if self._queue is None or not len(self._queue.genes):
            self._queue = self._next_generation(most)
        given, self._queue = self._queue.rows(slice(most)), self._queue.rows(slice(most, None))
        self.pending += len(given.genes)
        return given

    def adopt(self, genes: Matrix) -> Proposal:
        """A proposal of designs that come from elsewhere. They count towards the budget like any other."""
        self.pending += len(genes)
        return Proposal(genes, np.zeros((len(genes), LINEAGE_COLUMNS + 1)))

    def withdraw(self, count: int) -> None:
        """Give up on pending children, so that others can have their share of the budget."""
        self.pending -= count

    def accept(self, proposal: Proposal, objectives: Matrix, constraints: Matrix) -> None:
        """Take in any pending rows, in any order, with their minimised objectives."""
        rows = np.concatenate([proposal.genes, proposal.lineage, objectives, constraints], axis=1)
        self.pending -= len(rows)
        while len(rows):
            run = self.run
            if run.counters[GENERATIONS]:
                self._take_in(rows[: run.brood])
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

    def front(self) -> Solutions:
        """The feasible, distinct, non-dominated solutions, sorted on the first objective as the user sees it."""
        found = self._steps.contents()
        if self._first:
            waiting = self._split(np.concatenate(self._first))[0]
            usable = (abs(waiting.objectives) < LARGEST_OBJECTIVE).all(axis=1) & (waiting.constraints <= 0).all(axis=1)
            found = Solutions(*map(np.concatenate, zip(found, waiting.rows(usable), strict=True)))
        rows = np.flatnonzero(non_dominated(found.objectives))
        return found.rows(rows[np.lexsort((found.objectives[rows] * self.run.problem.signs).T[::-1])])

    def result(self) -> Result:
        """What the run would return if it ended now."""
        front, run = self.front(), self.run
        failures, violation = int(run.counters[FAILURES]), float(run.status[LEAST_VIOLATION])
        objectives, variables = front.objectives * run.problem.signs, run.problem.decode(front.genes)
        return Result(objectives, variables, self.evaluations, failures, 0.0 if len(objectives) else violation)

    def _call(self, step: Step, stop: int) -> int:
        returned = step.run(0, stop)
        if self.run.errors:
            raise self.run.errors.pop()
        return returned

    def _queued(self) -> int:
        return 0 if self._queue is None else len(self._queue.genes)

    def _allowed(self) -> int:
        self.run.status[SECONDS] = time.perf_counter() - self._started
        allowed = self._call(self._steps.termination, 0) - self.pending - self._first_count
        return 0 if self.is_exhausted else allowed

    def _next_generation(self, most: int) -> Proposal:
        allowed = self._allowed()
        if allowed > 0:
            self._follow_schedule()
        run = self.run
        if not run.counters[GENERATIONS]:
            lacking = run.population_size - self._first_count - self.pending
            allowed = min(allowed, lacking if lacking > 0 else most)
        count = self._call(self._steps.propose, allowed) if allowed > 0 else 0
        return Proposal(run.children[:count].copy(), np.column_stack([run.pool[:count], run.lineage[:count]]))

    def _split(self, rows: Matrix) -> tuple[Solutions, Matrix]:
        lineage = self.run.variable_count
        objectives = lineage + LINEAGE_COLUMNS + 1
        constraints = objectives + self.run.objective_count
        solutions = Solutions(rows[:, objectives:constraints], rows[:, :lineage], rows[:, constraints:])
        return solutions, rows[:, lineage:objectives]

    def _take_in_first(self) -> None:
        rows, self._first, self._first_count = np.concatenate(self._first), [], 0
        self._take_in(rows)

    def _take_in(self, rows: Matrix) -> None:
        run, count = self.run, len(rows)
        solutions, lineage = self._split(rows)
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
