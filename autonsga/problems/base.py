"""What the engine needs of any problem."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from autonsga.common.errors import UserError
from autonsga.common.naming import numbered
from autonsga.native.kernel import Matrix, Vector
from autonsga.native.ordering import DIGIT_VALUES
from autonsga.native.step import Step, compiled_step
from autonsga.parameters.situation import Situation
from autonsga.problems.encoding import Encoding
from autonsga.problems.returns import Outcomes
from autonsga.problems.worktable import WORK_LINES, Worktable, in_order


class KnownVolume(NamedTuple):
    """The best known hypervolume up to (corner, ..., corner), once `ideal` to `nadir` is scaled to 0 to 1."""

    ideal: Vector  # both in the user's signs
    nadir: Vector
    hypervolume: float
    corner: float = 1.0


class BaseProblem(ABC):
    """Inside the engine every objective is minimised: `signs` is -1 for those that the user maximises."""

    name: str
    encoding: Encoding
    constraint_count: int = 0
    """As the engine counts them: each equality twice."""
    constraint_names: list[str] = []  # noqa: RUF012 (never changed in place)
    """The constraints, then the equalities."""
    tolerances: Vector = np.empty(0)
    """One for each equality."""
    knows_objectives: bool = True
    """False while asking for `signs` or `objective_names` would cost a call."""
    vectorized: bool = True
    noisy: bool = False
    repair: Callable[[Any], Any] | None = None
    signs: Vector
    objective_names: list[str]
    holds_gil: bool
    """Whether an evaluation runs Python code, so that only processes can share out the work."""

    @property
    def objective_count(self) -> int:
        return len(self.signs)

    @cached_property
    def maximizes(self) -> bool:
        return bool((self.signs < 0).any())

    @property
    def variable_names(self) -> list[str]:
        return self.encoding.names

    @property
    def lower(self) -> Vector:
        return self.encoding.lower

    @property
    def upper(self) -> Vector:
        return self.encoding.upper

    def situation(self, evaluations: int | None, at_once: int = 1) -> Situation:
        sizes = len(self.lower), self.objective_count, self.constraint_count
        kinds = self.encoding.kind_set
        return Situation(*sizes, kinds, evaluations, at_once, self.noisy, equalities=len(self.tolerances))

    @abstractmethod
    def evaluation_step(self, table: Worktable) -> Step:
        """The step that fills `child_objectives` and `child_constraints`."""

    def python_step(self, table: Worktable, is_packed: bool) -> Step | None:
        """The same if the problem is evaluated in Python, which can also be done from packed `children`."""
        return None

    @abstractmethod
    def measure(self, points: Matrix) -> tuple[Matrix, Matrix]:
        """The minimised objectives and the constraints of points that lie within `lower` and `upper`."""

    @abstractmethod
    def identity(self) -> str:
        """Text that changes when the problem does."""

    def address(self) -> str | None:
        """What names the problem on a command line. One that exists only in this process has none."""
        return self.name

    def true_front(self) -> Matrix | None:
        """Points of the Pareto front in the user's signs, if it is known."""
        return None

    def known_volume(self) -> KnownVolume | None:
        """What is known in place of the true front."""
        return None

    def decode(self, points: Matrix) -> Matrix:
        """The numbers of each row of genes, in a new array."""
        return self.encoding.decode(points)

    def outcomes(self, genes: Matrix) -> Outcomes:
        """Evaluate each row, as it is."""
        objectives, constraints = self.measure(genes)
        return Outcomes(objectives * self.signs, self.for_user(constraints), [])

    def for_engine(self, objectives: Matrix, constraints: Matrix) -> tuple[Matrix, Matrix]:
        """Minimised objectives, and constraints that all hold when they are <= 0.

        An equality h becomes h - tolerance and -h - tolerance. Unlike one of |h|, these are as smooth as h is.
        """
        if len(self.tolerances):
            below, equal = np.hsplit(constraints, [-len(self.tolerances)])
            constraints = np.hstack([below, equal - self.tolerances, -equal - self.tolerances])
        return objectives * self.signs if self.maximizes else objectives, constraints

    def for_user(self, constraints: Matrix) -> Matrix:
        """The engine's constraints as the values under `constraint_names`."""
        if not len(self.tolerances):
            return constraints
        below, above, under = np.hsplit(constraints, [-2 * len(self.tolerances), -len(self.tolerances)])
        return np.hstack([below, (above - under) / 2])

    def repaired(self, genes: Matrix) -> Matrix:
        """The genes to evaluate in place of these."""
        return genes

    def repair_step(self, table: Worktable) -> Step | None:
        """The step that puts the `repaired` genes in place of the `children`, if the problem has a repair."""
        if self.repair is None:
            return None

        def repair(start: int, stop: int) -> None:
            table.children[start:stop] = self.repaired(table.children[start:stop])

        return table.callback(repair)

    def evaluate(self, points: Any) -> Matrix:
        """The objectives of designs: rows of numbers, as in a result's `variables`, or mappings of names to values."""
        if isinstance(points, Mapping):
            points = [points]
        if isinstance(points, list | tuple) and points and isinstance(points[0], Mapping):
            return self.outcomes(np.array([self.encoding.encode(design) for design in points])).objectives
        rows = np.array(points, float, ndmin=2, order="C")
        if rows.shape[1:] != self.lower.shape:
            raise UserError(f"{self.name} has {len(self.lower)} variables, but the points have {rows.shape[1]}.")
        return self.outcomes(self.encoding.encode_numbers(rows)).objectives

    def __repr__(self) -> str:
        return f"<{self.name}: {len(self.lower)} variables, {self.objective_count} objectives>"


class Benchmark(BaseProblem):
    """A member of a compiled family. Its kernel gets decoded `children`, and `settings` as its own arguments."""

    holds_gil = False

    def __init__(
        self,
        name: str,
        bounds: tuple[Vector, Vector] | Encoding,
        objectives: int,
        kernel: Callable[..., None],
        front: Callable[[], Matrix | None],
        constraints: int = 0,
        **settings: Any,
    ) -> None:
        self.encoding = bounds if isinstance(bounds, Encoding) else Encoding(*bounds)
        self.name, self.signs, self.constraint_count = name, np.ones(objectives), constraints
        self.objective_names, self.constraint_names = numbered("f", objectives), numbered("g", constraints)
        self.kernel, self.front, self.settings = kernel, front, settings

    def evaluation_step(self, table: Worktable) -> Step:
        if self.encoding.is_plain:
            return table.chunked(self.kernel, **self.settings)
        numbers = np.empty_like(table.children)
        evaluation = table._replace(children=numbers).chunked(self.kernel, **self.settings)
        return in_order(self.encoding.decoding_step(table.children, numbers), evaluation)

    def measure(self, points: Matrix) -> tuple[Matrix, Matrix]:
        objectives = np.empty((len(points), self.objective_count))
        arrays = {"children": self.decode(points), "child_objectives": objectives}
        arrays["work"] = np.empty((WORK_LINES, points.size))
        constraints = arrays["child_constraints"] = np.empty((len(points), self.constraint_count))
        arrays["sites"] = np.empty(DIGIT_VALUES, np.uint32)
        compiled_step(self.kernel, {**arrays, "uppers": np.tile(self.upper, len(points)), **self.settings}).run(0, 0)
        return objectives, constraints

    def identity(self) -> str:
        return self.name

    def true_front(self) -> Matrix | None:
        return self.front()


def sized_name(name: str, sizes: dict[str, int], defaults: dict[str, int]) -> str:
    """The bare name at the paper's sizes, and otherwise one that gives every size."""
    return name if sizes == defaults else f"{name}:" + ",".join(f"{key}={value}" for key, value in sizes.items())
