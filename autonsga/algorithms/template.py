"""The evolutionary algorithm as a template that delegates each step to a component."""

from collections.abc import Callable
from typing import Any

from autonsga.common import limits
from autonsga.components import adaptive  # noqa: F401  (it declares variations)
from autonsga.components import archive as archives
from autonsga.components._survival import standing
from autonsga.components.constraints import CONSTRAINT_HANDLING, CONSTRAINT_SCALING
from autonsga.components.discrete import DISCRETE_VARIATION, breeds_packed, is_users_own, with_discrete_genes
from autonsga.components.evaluation import evaluation as evaluation_role
from autonsga.components.exploration import EXPLORATION
from autonsga.components.initialisation import INITIALISATION
from autonsga.components.mating import MATING
from autonsga.components.novelty import NOVELTY
from autonsga.components.replacement import REPLACEMENT
from autonsga.components.schedule import SCHEDULE
from autonsga.components.screening import SCREENING, unscreened
from autonsga.components.selection import SELECTION
from autonsga.components.termination import by_evaluations
from autonsga.components.termination import termination as termination_role
from autonsga.components.variation import VARIATION
from autonsga.engine.evolution import Assembly, Evolution
from autonsga.engine.loop import accept, propose, survival_step
from autonsga.engine.population import record_evaluations
from autonsga.engine.result import Result
from autonsga.engine.state import Run
from autonsga.parameters.declaration import Component
from autonsga.parameters.situation import BIT
from autonsga.problems.base import BaseProblem
from autonsga.problems.names import resolve_one

# What a run gets when a component needs it and no other provides it.
SUPPLIERS = {"rank": standing.rank_population, "density": standing.rank_population}


class EvolutionaryAlgorithm:
    """NSGA-II, unless other components are given.

    A component is one from `autonsga.components`, its name, or a Python callable (see docs/components.md).
    `observer` is called with the `Evolution` after each generation, or about every `observe_every` evaluations.
    `pending` is how many children may be out for evaluation at once. With 0 that is one generation.
    """

    def __init__(
        self,
        *,
        population_size: int = 100,
        offspring_size: int | None = None,
        pending: int = 0,
        initialisation: Any = INITIALISATION.default,
        evaluation: Any = "sequential",
        termination: Any = "evaluations",
        selection: Any = SELECTION.default,
        mating: Any = MATING.default,
        variation: Any = VARIATION.default,
        discrete_variation: Any = DISCRETE_VARIATION.default,
        screening: Any = SCREENING.default,
        exploration: Any = EXPLORATION.default,
        novelty: Any = NOVELTY.default,
        constraint_scaling: Any = CONSTRAINT_SCALING.default,
        constraint_handling: Any = CONSTRAINT_HANDLING.default,
        replacement: Any = REPLACEMENT.default,
        archive: Any = None,
        schedule: Any = SCHEDULE.default,
        observer: Callable[[Evolution], object] | None = None,
        observe_every: int = 1,
    ) -> None:
        self.population_size = limits.whole("the population size", population_size, 1, limits.POPULATION)
        offspring_size = population_size if offspring_size is None else offspring_size
        self.offspring_size = limits.whole("the offspring size", offspring_size, 1, limits.POPULATION)
        self.pending = limits.whole("the pending evaluations", pending, 0, limits.POPULATION)
        self.initialisation = INITIALISATION.role.adopt(initialisation)
        self.evaluation = evaluation_role.adopt(evaluation)
        self.termination = termination_role.adopt(termination)
        self.selection = SELECTION.role.adopt(selection)
        self.mating = MATING.role.adopt(mating)
        self.variation = VARIATION.role.adopt(variation)
        self.discrete_variation = DISCRETE_VARIATION.role.adopt(discrete_variation)
        self.screening = SCREENING.role.adopt(screening)
        self.exploration = EXPLORATION.role.adopt(exploration)
        self.novelty = NOVELTY.role.adopt(novelty)
        self.constraint_scaling = CONSTRAINT_SCALING.role.adopt(constraint_scaling)
        self.constraint_handling = CONSTRAINT_HANDLING.role.adopt(constraint_handling)
        self.replacement = REPLACEMENT.role.adopt(replacement)
        self.archive = archives.adopt(archive)
        self.schedule = SCHEDULE.role.adopt(schedule)
        self.observer = observer
        self.observe_every = limits.whole("observe_every", observe_every, 1, limits.EVALUATIONS)

    def start(self, problem: Any, *, seed: int = 1, evaluations: int | None = None, proposes: bool = True) -> Evolution:
        """Begin a run, for a caller that evaluates the children itself. `evaluations` replaces the termination.

        One that never `proposes`, and only advances, may keep its genes in a quicker form. The result is the same.
        """
        problem, seed = resolve_one(problem), limits.whole("the seed", seed, 0, limits.SEED)
        termination = self.termination if evaluations is None else by_evaluations(budget=evaluations)
        # An evaluation in Python may report a violation, which is kept as one constraint.
        constraints = 0 if self.evaluation.is_builder else 1
        is_packed = not proposes and self._can_pack(problem)
        run = Run(problem, self.population_size, self.offspring_size, seed, SUPPLIERS, constraints, is_packed)
        return Evolution(run, lambda run: self._assemble(run, termination))

    def run(
        self,
        problem: Any,
        *,
        seed: int = 1,
        evaluations: int | None = None,
        heartbeat: Callable[[], None] | None = None,
    ) -> Result:
        """Solve a problem. `evaluations` replaces the termination, and `heartbeat` may raise to abandon the run."""
        evolution = self.start(problem, seed=seed, evaluations=evaluations, proposes=False)
        return evolution.finish(self.observer, self.observe_every, heartbeat)

    def _can_pack(self, problem: BaseProblem) -> bool:
        """Whether the genes are all bits, and every component that looks into them can take them packed."""
        if problem.encoding.kind_set != {BIT} or problem.noisy or problem.repair is not None:
            return False
        is_foreign = any(is_users_own(part) for part in vars(self).values() if isinstance(part, Component))
        looks = self.screening.function is not unscreened.function or self.archive.function is archives.in_python
        return breeds_packed(self.discrete_variation) and not (is_foreign or looks)

    def _assemble(self, run: Run, termination: Component) -> Assembly:
        """Components are built in the order in which they provide for one another."""
        replacement = run.build(self.replacement)
        assign_fitness = run.build(self.constraint_handling, replacement=self.replacement, selection=self.selection)
        run.archive = run.build(self.archive)
        selection = run.sequence([run.build(self.selection), *run.after_selection])
        selection = run.build(self.mating, selection=selection)
        variation = run.build(self.discrete_variation, variation=self.variation)
        initialisation = with_discrete_genes(run, self.initialisation)
        exploration = run.build(self.exploration)
        screening = run.build(self.screening, selection=selection, variation=variation)
        run.has_whole_genes = exploration is screening is run.declining and not is_users_own(self.discrete_variation)
        proposing = run.kernel(
            propose,
            initialisation=initialisation,
            selection=selection,
            variation=variation,
            exploration=exploration,
            screening=screening,
            novelty=run.build(self.novelty, selection=selection, variation=variation),
        )
        schedule, ending = run.build(self.schedule), run.build(termination)
        record = run.sequence([run.build(self.constraint_scaling), run.kernel(record_evaluations)])
        survival = survival_step(run, assign_fitness, replacement, run.sequence([run.archive.step, *run.learning]))
        accepting = run.kernel(accept, record=record, survival=survival, schedule=schedule)
        return Assembly(ending, proposing, accepting, lambda: run.build(self.evaluation), run.archive.contents)
