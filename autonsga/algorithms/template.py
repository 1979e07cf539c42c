"""The evolutionary algorithm as a template that delegates each step to a component."""

import time
from collections.abc import Callable
from typing import Any

import numpy as np

from autonsga.common import limits
from autonsga.common.dominance import non_dominated
from autonsga.components import archive as archives
from autonsga.components.evaluation import evaluation as evaluation_role
from autonsga.components.initialisation import INITIALISATION
from autonsga.components.population import (
    EVALUATIONS,
    FAILURES,
    HALTED,
    LARGEST_OBJECTIVE,
    LEAST_VIOLATION,
    SECONDS,
    admit,
    enlist,
)
from autonsga.components.replacement import REPLACEMENT
from autonsga.components.selection import SELECTION
from autonsga.components.termination import by_evaluations
from autonsga.components.termination import termination as termination_role
from autonsga.components.variation import VARIATION
from autonsga.components.workspace import Workspace
from autonsga.engine.result import Result
from autonsga.native.kernel import Counts, Matrix, kernel
from autonsga.native.step import Step
from autonsga.parameters.declaration import Component
from autonsga.problems.names import resolve_one

# The loop hands back to Python this often, to let Ctrl-C through and to read the clock.
SLICE_SECONDS = 0.02


@kernel
def evolve(
    stop: int,
    initialisation: Step,
    evaluation: Step,
    termination: Step,
    selection: Step,
    variation: Step,
    replacement: Step,
    archive: Step,
    enlist: Step,
    admit: Step,
    population_size: int,
    offspring_size: int,
    tally: Counts,
) -> int:
    """Run generations until `stop` evaluations are made. Return whether the run may go on."""
    while True:
        allowed = termination.run(0, 0)
        if allowed <= 0 or tally[EVALUATIONS] >= stop:
            return allowed > 0
        if tally[EVALUATIONS] == 0:
            children = min(population_size, allowed)
            initialisation.run(0, children)
        else:
            children = min(offspring_size, allowed)
            selection.run(0, children + (children & 1))
            variation.run(0, children)
        evaluation.run(0, children)
        enlist.run(0, children)
        replacement.run(0, population_size + children)
        if tally[HALTED]:
            return False
        archive.run(0, children)
        admit.run(0, children)


class Generation:
    """What an observer sees of a run. It is live: copy what you want to keep."""

    def __init__(self, run: Workspace, archive: archives.Archive) -> None:
        self._run, self._archive = run, archive

    @property
    def evaluations(self) -> int:
        return int(self._run["tally"][EVALUATIONS])

    @property
    def variables(self) -> Matrix:
        """The population, one member in each row."""
        return self._run.problem.decode(self._run["variables"][: self.evaluations])

    def result(self) -> Result:
        """What the run would return if it ended now."""
        run = self._run
        fitness, variables = self._archive.contents()
        rows = np.flatnonzero(fitness[:, 0] < LARGEST_OBJECTIVE)
        rows = rows[non_dominated(fitness[rows])]
        objectives = fitness[rows] * run.problem.signs
        order = np.lexsort(objectives.T[::-1])
        failures, violation = int(run["tally"][FAILURES]), float(run["gauges"][LEAST_VIOLATION])
        return Result(
            objectives[order], run.problem.decode(variables[rows[order]]), self.evaluations, failures, violation
        )


class EvolutionaryAlgorithm:
    """NSGA-II, unless other components are given.

    A component is one from `autonsga.components`, its name, or a Python callable (see docs/components.md).
    `observer` is called with a `Generation` after each one, or about every `observe_every` evaluations.
    """

    def __init__(
        self,
        *,
        population_size: int = 100,
        offspring_size: int | None = None,
        initialisation: Any = INITIALISATION.default,
        evaluation: Any = "sequential",
        termination: Any = "evaluations",
        selection: Any = SELECTION.default,
        variation: Any = VARIATION.default,
        replacement: Any = REPLACEMENT.default,
        archive: Any = None,
        observer: Callable[[Generation], object] | None = None,
        observe_every: int = 1,
    ) -> None:
        self.population_size = limits.whole("the population size", population_size, 1, limits.POPULATION)
        offspring_size = population_size if offspring_size is None else offspring_size
        self.offspring_size = limits.whole("the offspring size", offspring_size, 1, limits.POPULATION)
        self.initialisation = INITIALISATION.role.adopt(initialisation)
        self.evaluation = evaluation_role.adopt(evaluation)
        self.termination = termination_role.adopt(termination)
        self.selection = SELECTION.role.adopt(selection)
        self.variation = VARIATION.role.adopt(variation)
        self.replacement = REPLACEMENT.role.adopt(replacement)
        self.archive = archive if archive is None or hasattr(archive, "add") else archives.archive.adopt(archive)
        self.observer = observer
        self.observe_every = limits.whole("observe_every", observe_every, 1, limits.EVALUATIONS)

    def run(
        self,
        problem: Any,
        *,
        seed: int = 1,
        evaluations: int | None = None,
        heartbeat: Callable[[], None] | None = None,
    ) -> Result:
        """Solve a problem. `evaluations` replaces the termination, and `heartbeat` may raise to abandon the run."""
        seed = limits.whole("the seed", seed, 0, limits.SEED)
        run = Workspace(resolve_one(problem), self.population_size, self.offspring_size, seed)
        with run.cleanup:
            return self._evolve(
                run, self.termination if evaluations is None else by_evaluations(budget=evaluations), heartbeat
            )

    def _evolve(self, run: Workspace, termination: Component, heartbeat: Callable[[], None] | None) -> Result:
        archive = run.resources["archive"] = self._build_archive(run)
        loop = run.kernel(
            evolve,
            initialisation=run.build(self.initialisation),
            evaluation=run.build(self.evaluation),
            termination=run.build(termination),
            selection=run.build(self.selection),
            variation=run.build(self.variation),
            replacement=run.build(self.replacement),
            archive=archive.step,
            enlist=run.kernel(enlist),
            admit=run.kernel(admit),
        )
        generation = Generation(run, archive)
        started, stride, done, next_look, going = time.perf_counter(), 1, 0, self.observe_every, True
        while going:
            going = bool(loop.run(0, min(done + stride, next_look) if self.observer else done + stride))
            if run.errors:
                raise run.errors.pop()
            elapsed = time.perf_counter() - started
            made, done = generation.evaluations - done, generation.evaluations
            stride = 1 + int(made * SLICE_SECONDS / max(elapsed - run["gauges"][SECONDS], 1e-6))
            run["gauges"][SECONDS] = elapsed
            if self.observer and made and (done >= next_look or not going):
                self.observer(generation)
                next_look = (done // self.observe_every + 1) * self.observe_every
            if heartbeat:
                heartbeat()
        return generation.result()

    def _build_archive(self, run: Workspace) -> archives.Archive:
        if self.archive is None:
            return archives.NoArchive(run)
        built: Any = self.archive if hasattr(self.archive, "add") else run.build(self.archive)
        return archives.PythonArchive(run, built) if hasattr(built, "add") else built
