"""Lets a run in the compiled loop be watched within a generation, where its Python function is slow."""

import time
from collections.abc import Callable

from autonsga.engine.evolution import SLICE_SECONDS
from autonsga.engine.solutions import Solutions
from autonsga.native.kernel import Matrix
from autonsga.problems.base import BaseProblem
from autonsga.problems.returns import Outcomes, joined


class Paced:
    """A problem's `outcomes`, for as many rows at a time as take a moment. `ended` has those of this generation."""

    def __init__(self, problem: BaseProblem) -> None:
        self._outcomes, self._for_engine, self._rows = problem.outcomes, problem.for_engine, 1
        self.ended: list[Solutions] = []
        self.tick: Callable[[], None] = lambda: None

    def __call__(self, genes: Matrix, *options: bool) -> Outcomes:
        if len(genes) <= self._rows:
            return self._timed(genes, options)
        parts, done = [], 0
        while len(rows := genes[done : done + self._rows].copy()):
            parts.append(self._timed(rows, options))
            objectives, constraints = self._for_engine(parts[-1].objectives, parts[-1].constraints)
            self.ended.append(Solutions(objectives, rows, constraints))
            done += len(rows)
            self.tick()
        self.ended = []
        return joined(parts)

    def _timed(self, genes: Matrix, options: tuple[bool, ...]) -> Outcomes:
        started = time.perf_counter()
        outcomes = self._outcomes(genes, *options)
        affordable = int(SLICE_SECONDS * len(genes) / (time.perf_counter() - started + 1e-9))
        self._rows = max(1, min(affordable, max(2 * len(genes), self._rows)))
        return outcomes
