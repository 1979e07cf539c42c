"""An archive of every non-dominated point, from which a subset is chosen at the end.

A front that outgrows memory or time is thinned. The points that go leave their objectives behind as witnesses, so
that nothing which they dominate is ever returned.
"""

import numpy as np
from numpy.typing import NDArray

from autonsga.common.dominance import non_dominated
from autonsga.components._archives.bounded import solutions_of, store_design
from autonsga.components._geometry.boxes import Boxes, neighbourly_order
from autonsga.components._geometry.sieve import Sieve
from autonsga.components.subset import normalised
from autonsga.engine.population import LARGEST_OBJECTIVE
from autonsga.engine.solutions import Solutions
from autonsga.engine.state import Run
from autonsga.native.kernel import Counts, Indices, Matrix, kernel
from autonsga.native.step import Step
from autonsga.parameters.declaration import Component

LOG_ROWS, FEW_POINTS = 4096, 32
FRONT_VALUES = 12_000_000  # of the designs in the front. The backlog and a copy of each come on top
# Up to this many objectives dominance is common and cheap to find. Beyond, it is rare and dear.
FEW_OBJECTIVES = 5
MOST_IN_FEW, MOST_IN_MANY, LEAST_CAPACITY = 2**18, 2**15, 256
SHORTLIST = 2000  # of a thinned front, for the subset selection. It is at least four times the result
MOST_IN_AN_INDEX = 2**17


class Log:
    """Children are noted in a fixed buffer, and filtered once the backlog is a few times the front.

    When that happens depends only on what was noted, so asking for the `front` changes nothing later.
    """

    def __init__(self, run: Run, size: int) -> None:
        # The sizes go by the genes, so that packing them changes no result.
        width, self.has_few = run.variable_count + run.constraint_count, run.objective_count <= FEW_OBJECTIVES
        rows = max(16, min(LOG_ROWS, 2**20 // width))
        capacity = min(FRONT_VALUES // (width + run.objective_count), MOST_IN_FEW if self.has_few else MOST_IN_MANY)
        self.size, self.capacity = size, max(capacity, LEAST_CAPACITY, 2 * size)
        self.fitness, self.designs = (
            np.empty((rows, run.objective_count)),
            np.empty((rows, run.width + run.constraint_count)),
        )
        self.noted, self.stored = np.zeros(1, np.int64), 0  # rows of the buffer, and how many of those `parts` has
        self.parts: list[tuple[Matrix, Matrix]] = []
        self.backlog = self.settled = 0
        self.witnesses: list[Boxes | Sieve] = []

    def flush(self, start: int, stop: int) -> None:
        self._store()
        self.noted[0] = self.stored = 0
        self.backlog += len(self.fitness)
        if self.backlog < min(max(3 * self.settled, 4 * len(self.fitness)), self.capacity):
            return
        fitness = self._filter()
        if len(fitness) > self.capacity and self.has_few:
            fitness = self._keep(~self._is_refuted(fitness))
        if len(fitness) > self.capacity:
            is_kept = thin(fitness, self.capacity // 2)
            self._add_witnesses(fitness[~is_kept])
            fitness = self._keep(is_kept)
        self.backlog, self.settled = 0, len(fitness)

    def front(self) -> tuple[Matrix, Matrix]:
        """The objectives and designs of points that nothing noted dominates."""
        self._store()
        fitness, designs = self._filter(), self.parts[0][1]
        if not self.witnesses:
            return fitness, designs
        rows = np.flatnonzero(~self._is_refuted(fitness)) if self.has_few else np.arange(len(fitness))
        rows = rows[thin(fitness[rows], max(SHORTLIST, 4 * self.size))]
        if not self.has_few:
            rows = rows[~self._is_refuted(fitness[rows])]
        return fitness[rows], designs[rows]

    def _store(self) -> None:
        rows, self.stored = slice(self.stored, self.noted[0]), int(self.noted[0])
        self.parts.append((self.fitness[rows].copy(), self.designs[rows].copy()))

    def _filter(self) -> Matrix:
        return self._keep(is_on_front(np.concatenate([fitness for fitness, _ in self.parts])))

    def _keep(self, is_kept: NDArray[np.bool_]) -> Matrix:
        """Join these rows of the parts, letting go of each part as soon as it is copied. Returns their objectives."""
        kept = tuple(np.empty((np.count_nonzero(is_kept), len(buffer[0]))) for buffer in (self.fitness, self.designs))
        parts, self.parts, filled = self.parts[::-1], [(kept[0], kept[1])], 0
        while parts:
            part = parts.pop()
            rows, is_kept = np.flatnonzero(is_kept[: len(part[0])]), is_kept[len(part[0]) :]
            for source, target in zip(part, kept, strict=True):
                source.take(rows, axis=0, out=target[filled : filled + len(rows)], mode="clip")
            filled += len(rows)
        return kept[0]

    def _is_refuted(self, points: Matrix) -> NDArray[np.bool_]:
        is_refuted = np.zeros(len(points), bool)
        for index in reversed(self.witnesses):
            is_refuted[~is_refuted] = index.dominate(points[~is_refuted])
        return is_refuted

    def _add_witnesses(self, points: Matrix) -> None:
        """Indexes of like size are joined, since a few large ones answer sooner than many small ones."""
        while self.witnesses and self.witnesses[-1].count < min(2 * len(points), MOST_IN_AN_INDEX - len(points)):
            points = np.concatenate([self.witnesses.pop().points(), points])
        self.witnesses.append(indexed(points))


def indexed(points: Matrix) -> Boxes | Sieve:
    return Boxes(points) if points.shape[1] <= FEW_OBJECTIVES else Sieve(points)


def is_on_front(points: Matrix) -> NDArray[np.bool_]:
    """As `non_dominated`, which is the quicker only in two objectives or for a few points."""
    if points.shape[1] == 2 or len(points) <= FEW_POINTS:
        return non_dominated(points)
    return ~indexed(points).dominate(points, are_own=True)


def thin(points: Matrix, size: int) -> NDArray[np.bool_]:
    """Which `size` points stay, when the closest neighbours lose their worse half. The best in each objective stay."""
    if len(points) <= size:
        return np.ones(len(points), bool)
    unit, order = np.ascontiguousarray(normalised(points).T), neighbourly_order(points, 2).ravel()
    order, sums = order[np.sort(np.unique(order, return_index=True)[1])], unit.sum(axis=1)
    for line in points.T:
        tied = np.flatnonzero(line == line.min())
        sums[tied[np.lexsort(points[tied].T)[0]]] = -np.inf
    while len(order) > size:
        first, second = order[:-1:2], order[1::2]
        gaps = ((unit[first] - unit[second]) ** 2).sum(axis=1)
        gaps[np.maximum(sums[first], sums[second]) == -np.inf] = np.inf
        closest = np.argsort(gaps, kind="stable")[: min(len(order) - size, len(gaps) // 2)]
        order = np.delete(order, 2 * closest + (sums[second] > sums[first])[closest])
    return np.isin(np.arange(len(points)), order)


class UnboundedArchive:
    def __init__(self, run: Run, size: int, selection: Component) -> None:
        self.run, self.size, self.selection = run, size, selection
        self.log = log = run.keep("archive", lambda: Log(run, size))
        self.step = run.kernel(
            note,
            rank=np.zeros(run.rows, np.uint32) if run.child_rank is None else run.child_rank,
            fitness=run.strict_fitness,
            log=log.fitness,
            kept=log.designs,
            noted=log.noted,
            flush=run.callback(log.flush),
        )

    def contents(self) -> Solutions:
        fitness, designs = self.log.front()
        if len(fitness) <= self.size:
            return solutions_of(self.run, fitness, designs)
        chosen = self.selection.function(fitness, self.size, **self.selection.settings)
        return solutions_of(self.run, fitness[chosen], designs[chosen])


@kernel
def note(
    children: Matrix,
    child_constraints: Matrix,
    population_size: int,
    fitness: Matrix,
    rank: Indices,
    log: Matrix,
    kept: Matrix,
    noted: Counts,
    flush: Step,
) -> None:
    """Note the feasible children that nothing in the population dominates."""
    for child in range(len(children)):
        source = population_size + child
        if rank[source] == 0 and fitness[0, source] < LARGEST_OBJECTIVE:
            if noted[0] == len(log):
                flush.run(0, 0)
                noted[0] = 0
            for objective in range(len(fitness)):
                log[noted[0], objective] = fitness[objective, source]
            store_design(children[child], child_constraints[child], kept[noted[0]])
            noted[0] += 1
