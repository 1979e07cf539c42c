"""The state of one run, and the binding of components to it."""

from collections.abc import Callable, Mapping, Sequence
from copy import copy
from functools import cached_property, reduce
from typing import Any, TypeVar

import numpy as np

from autonsga.common import limits
from autonsga.common.errors import UserError
from autonsga.engine.population import GENERATIONS, HALTED, LINEAGE_COLUMNS, RESTART, REVISED, VACANT
from autonsga.native.kernel import KERNELS, Counts, IndexMatrix, Indices, Matrix, Vector, Words, kernel
from autonsga.native.ordering import DIGIT_VALUES, KEYS_IN_A_VECTOR
from autonsga.native.random import seeded
from autonsga.native.step import Rows, Step, compiled_step, python_step
from autonsga.parameters.declaration import Component
from autonsga.problems.base import BaseProblem
from autonsga.problems.packing import on_unpacked, words_for
from autonsga.problems.worktable import WORK_LINES, Worktable, in_order

# Children are bred and evaluated in chunks of about this many variables, which stay in the processor's cache.
CHUNK_VALUES = 2048
DONORS, NO_DONOR = 3, 0xFFFFFFFF
# Of these, a step sees only the rows that it is run on.
CUT = frozenset(("children", "child_objectives", "child_constraints", "child_violation", "pool", "candidates"))
Kept = TypeVar("Kept")


@kernel
def pass_through(stop: int) -> int:
    return stop


@kernel
def decline() -> int:
    return 0


class Run:
    """A kernel's arguments are bound by name to these attributes, once, when the algorithm is assembled.

    A population that changes its size is assembled anew in a `resized` run, which shares all that `keep` holds.
    In a run that `is_packed`, a row of `children` or `parents` holds words of bits, and only `on_genes` sees genes.
    """

    # The whole run.
    rng: Words
    counters: Counts
    status: Vector
    constraint_weights: Vector
    memory: dict[str, Any]

    # The children of a generation, with room for the `brood`.
    children: Matrix
    child_objectives: Matrix
    child_constraints: Matrix
    child_violation: Vector
    pool: Indices  # each child's parent, as a row of `parents`. Modulo the population's size, the place it is meant for
    donors: IndexMatrix  # rows of `parents` for a differential move, unless the selection leaves NO_DONOR
    lineage: Matrix

    # The population.
    variables: Matrix
    parents: Matrix  # `variables`, then DONORS + 1 rows for each child, for parents and donors from elsewhere
    true_objectives: Matrix
    constraints: Matrix
    violation: Vector
    fitness: Matrix
    strict_fitness: Matrix  # tolerates no violation. Archives read its children
    moves: IndexMatrix
    changes: Counts

    # What only some components provide. See `need`.
    rank: Indices | None = None
    density: Vector | None = None
    orders: IndexMatrix | None = None
    child_rank: Indices | None = None  # 0 for each child that nothing in the population strictly dominates
    archive: Any = None
    front: Any = None

    def __init__(
        self,
        problem: BaseProblem,
        population_size: int,
        offspring_size: int,
        seed: int,
        suppliers: Mapping[str, Callable[["Run"], object]] | None = None,
        least_constraints: int = 0,
        is_packed: bool = False,
    ) -> None:
        self.problem, self.seed, self.suppliers = problem, seed, suppliers or {}
        self.lower, self.upper = problem.lower, problem.upper
        self.variable_count, self.objective_count = len(problem.lower), problem.objective_count
        self.is_packed, self.width = is_packed, words_for(self.variable_count) if is_packed else self.variable_count
        self.constraint_count = max(problem.constraint_count, least_constraints)
        self.rng, self.counters = seeded(seed), np.zeros(RESTART + 1, np.int64)
        self.status, self.constraint_weights = np.array([0.0, 0.0, np.inf]), np.ones(self.constraint_count)
        self.idle, self.declining = compiled_step(pass_through, {}), compiled_step(decline, {})
        self.errors: list[BaseException] = []
        self.memory, self._prefix = {}, ""
        self._members: dict[str, Any] = {}
        self._allocate_children(population_size, offspring_size)
        self._allocate_population()

    def _allocate_children(self, population_size: int, offspring_size: int) -> None:
        self.population_size, self.offspring_size = population_size, offspring_size
        self.brood = brood = max(population_size, offspring_size + offspring_size % 2)
        self.rows = population_size + brood
        self.check_size(self.rows)
        self.chunk_rows = min(max(2, CHUNK_VALUES // self.variable_count // 2 * 2), brood + brood % 2)
        # `offspring` and `mates` are the same arrays, for kernels that want every row.
        self.children = self.offspring = np.empty((brood, self.width))
        self._unpacked_children = np.empty((brood * self.is_packed, self.variable_count))
        self.pool = self.mates = np.zeros(brood, np.uint32)
        self.donors = np.full((brood, DONORS), NO_DONOR, np.uint32)
        self.child_objectives = np.zeros((brood, self.objective_count))
        self.child_constraints = np.zeros((brood, self.constraint_count))
        self.child_violation, self.lineage = np.zeros(brood), np.zeros((brood, LINEAGE_COLUMNS))
        # Scratch space, and the bounds of a chunk's variables end to end.
        values = self.chunk_rows * self.variable_count
        self.lowers, self.uppers = (
            bound[None].repeat(self.chunk_rows, 0).ravel() for bound in (self.lower, self.upper)
        )
        self.work, self.sites = np.empty((WORK_LINES, values + 8)), np.empty(max(values + 8, DIGIT_VALUES), np.uint32)
        self.spare: IndexMatrix = np.empty((2, 2 * self.rows + KEYS_IN_A_VECTOR), np.uint32)
        self.front = None
        self.has_whole_genes = False  # whether children come with their discrete genes rounded
        self.learning: list[Step] = []  # run on each generation's children, before any survivor moves

    def _allocate_population(self) -> None:
        size = self.population_size
        self.parents = np.empty((size + (DONORS + 1) * self.brood, self.width))
        self.parents[:size] = 0.0 if self.is_packed else self.lower
        self.variables = self.for_members("variables", self.parents[:size])
        self.true_objectives = self.for_members("true objectives", np.full((size, self.objective_count), np.nan))
        self.constraints = self.for_members("constraints", np.zeros((size, self.constraint_count)))
        self.violation = self.for_members("violation", np.full(size, np.inf))
        self.fitness = self.strict_fitness = np.full((self.objective_count, self.rows), VACANT)
        self.candidates = self.for_members("fitness", self.fitness.T)
        self.moves, self.changes = np.zeros((2, self.brood + 1), np.uint32), np.zeros(2, np.int64)
        self.changes[REVISED] = self.counters[GENERATIONS] > 0
        self.rank = self.density = self.orders = self.child_rank = None
        self.has_guests = False  # whether `pool` may point beyond the population
        self.after_selection: list[Step] = []  # may replace some of the `pool`
        self.before_moves: list[Step] = []  # for what is kept for each member, and has to follow the `moves`
        self.after_moves: list[Step] = []

    def resized(self, population_size: int, offspring_size: int, restart: bool) -> "Run":
        """The same run with another population: empty after a restart, and otherwise filled with copies of this one."""
        if restart:
            self.counters[GENERATIONS] = 0
            self._members.clear()
        other = copy(self)
        other._allocate_children(population_size, offspring_size)
        other._allocate_population()
        return other

    def beside(self, name: str) -> "Run":
        """The same run and the same children, with a population of its own."""
        other = copy(self)
        other._prefix = f"{name}: "
        other._allocate_population()
        return other

    def on_genes(self, build: Callable[["Run"], Step], writes: bool = True) -> Step:
        """The step that `build` makes for a run whose `children` are genes, whether or not this one is packed."""
        if not self.is_packed:
            return build(self)
        plain = copy(self)
        plain.is_packed, plain.children = False, self._unpacked_children
        own = {"step": build(plain), "words": self.children.view(np.uint64), "genes": plain.children, "writes": writes}
        return compiled_step(on_unpacked, own)

    def genes_of(self, rows: Matrix) -> Any:
        return np.unpackbits(rows.view(np.uint8), 1, self.variable_count, "little") if self.is_packed else rows

    def keep(self, name: str, make: Callable[[], Kept]) -> Kept:
        """What a component keeps between generations, for the whole run."""
        if self._prefix + name not in self.memory:
            self.memory[self._prefix + name] = make()
        return self.memory[self._prefix + name]

    def for_members(self, name: str, array: Any) -> Any:
        """Keep an array whose first rows belong to the members, so that it lasts when the population grows."""
        earlier, rows = self._members.get(self._prefix + name), array[: self.population_size]
        if earlier is not None:
            rows[:] = earlier[np.arange(len(rows)) % len(earlier)]
        self._members[self._prefix + name] = rows
        return array

    def need(self, name: str, asker: str) -> Any:
        """An attribute that only some components provide. If none has, it is supplied or the assembly is refused."""
        if getattr(self, name, None) is None and name in self.suppliers:
            self.suppliers[name](self)
        if (value := getattr(self, name, None)) is None:
            raise UserError(f"{asker} needs `{name}`, which no other component provides. Choose other components.")
        return value

    def check_size(self, rows: int) -> None:
        if rows * self.variable_count > limits.STORED_VALUES:
            raise UserError(
                f"{rows:,} solutions of {self.variable_count:,} variables exceed the limit of "
                f"{limits.STORED_VALUES:,} stored values. Use a smaller population."
            )

    @cached_property
    def generator(self) -> "np.random.Generator":
        return self.keep("generator", lambda: np.random.default_rng(self.seed))

    def worktable(self) -> Worktable:
        scratch = self.chunk_rows, self.work, self.sites, self.uppers
        return Worktable(self.children, self.child_objectives, self.child_constraints, *scratch, self.callback)

    def kernel(self, function: Callable[..., Any], **own: Any) -> Step:
        """Bind a kernel to its `own` arguments, and the rest to this run."""
        return compiled_step(function, own, self._argument)

    def _argument(self, name: str, asker: str) -> Any:
        if (value := getattr(self, name, None)) is None:
            value = self.need(name, asker)
        return Rows(value) if name in CUT else value

    def sequence(self, steps: Sequence[Step]) -> Step:
        """One step that runs these in turn, and returns what the last does."""
        busy = [step for step in steps if step is not self.idle] or [self.idle]
        return reduce(in_order, busy)

    def callback(self, action: Callable[[int, int], int | None]) -> Step:
        """A step in Python. If it raises, the loop halts and then raises the same again."""
        errors, counters = self.errors, self.counters

        def halt(error: BaseException) -> None:
            errors.append(error)
            counters[HALTED] = 1

        return python_step(lambda start, stop: None if errors else action(start, stop), halt)

    def build(self, component: Component, **own: Any) -> Any:
        """Make a component ready for this run.

        A function whose first argument is `run` builds its own step. Any other is a step itself.
        """
        function, role = component.function, component.role
        if component.is_builder:
            return function(self, **component.settings, **own)
        if getattr(function, "__hash__", None) and function in KERNELS:
            return self.kernel(function, **component.settings, **own)
        if role.adapter is None:
            raise UserError(f"a {role.name} cannot be a Python function. Choose from {', '.join(role.declarations)}.")
        return role.adapter(self, component, **own)
