"""Lets a run in the compiled loop be watched within a generation, where its Python function is slow."""

import time
from collections.abc import Callable

from autonsga.engine.evolution import SLICE_SECONDS
from autonsga.engine.solutions import Solutions
from autonsga.native.kernel import Matrix

Measure = Callable[[Matrix], tuple[Matrix, Matrix]]


class Paced:
    """A problem's `measure`, on as many rows at a time as take a moment. `ended` has those of this generation."""

    def __init__(self, measure: Measure) -> None:
        self._measure, self._rows = measure, 1
        self.ended: list[Solutions] = []
        self.tick: Callable[[], None] = lambda: None

    def __call__(self, genes: Matrix) -> tuple[Matrix, Matrix]:
        if len(genes) <= self._rows:
            return self._timed(genes)
        done = 0
        while done < len(genes):
            part = genes[done : done + self._rows].copy()
            objectives, constraints = self._timed(part)
            self.ended.append(Solutions(objectives, part, constraints))
            done += len(part)
            self.tick()
        whole, self.ended = Solutions.joined(self.ended), []
        return whole.objectives, whole.constraints

    def _timed(self, genes: Matrix) -> tuple[Matrix, Matrix]:
        started = time.perf_counter()
        values = self._measure(genes)
        affordable = int(SLICE_SECONDS * len(genes) / (time.perf_counter() - started + 1e-9))
        self._rows = max(1, min(affordable, 2 * len(genes)))
        return values
