"""What the engine needs of any problem."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from autonsga.common.errors import UserError
from autonsga.native.kernel import Matrix, Vector
from autonsga.native.ordering import DIGIT_VALUES
from autonsga.native.step import Step, compiled_step
from autonsga.parameters.situation import Situation
from autonsga.problems.encoding import Encoding
from autonsga.problems.worktable import WORK_LINES, Worktable


class BaseProblem(ABC):
    """Inside the engine every objective is minimised: `signs` is -1 for those that the user maximises."""

    name: str
    encoding: Encoding
    constraint_count: int = 0
    noisy: bool = False
    signs: Vector
    objective_names: list[str]
    variable_names: list[str]
    holds_gil: bool
    """Whether an evaluation runs Python code, so that only processes can share out the work."""

    @property
    def objective_count(self) -> int:
        return len(self.signs)

    @property
    def lower(self) -> Vector:
        return self.encoding.lower

    @property
    def upper(self) -> Vector:
        return self.encoding.upper

    def situation(self, evaluations: int | None, at_once: int = 1) -> Situation:
        sizes = len(self.lower), self.objective_count, self.constraint_count
        return Situation(*sizes, frozenset(self.encoding.kinds.tolist()), evaluations, at_once, self.noisy)

    @abstractmethod
    def evaluation_step(self, table: Worktable) -> Step:
        """The step that fills `child_objectives` and `child_constraints`."""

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

    def decode(self, points: Matrix) -> Matrix:
        """The engine's variables as the user's, in a new array."""
        return self.encoding.decode(points)

    def evaluate(self, points: ArrayLike) -> Matrix:
        """The objectives of one point in each row."""
        rows = np.array(points, float, ndmin=2, order="C")
        if rows.shape[1:] != self.lower.shape:
            raise UserError(f"{self.name} has {len(self.lower)} variables, but the points have {rows.shape[1]}.")
        return self.measure(rows)[0] * self.signs

    def __repr__(self) -> str:
        return f"<{self.name}: {len(self.lower)} variables, {self.objective_count} objectives>"


def numbered(prefix: str, count: int) -> list[str]:
    return [f"{prefix}{number}" for number in range(1, count + 1)]


class Benchmark(BaseProblem):
    """A member of a compiled family. `settings` are its kernel's own arguments."""

    holds_gil = False

    def __init__(
        self,
        name: str,
        bounds: tuple[Vector, Vector],
        objectives: int,
        kernel: Callable[..., None],
        front: Callable[[], Matrix | None],
        constraints: int = 0,
        **settings: Any,
    ) -> None:
        self.name, self.encoding, self.signs = name, Encoding(*bounds), np.ones(objectives)
        self.constraint_count = constraints
        self.objective_names, self.variable_names = numbered("f", objectives), numbered("x", len(self.lower))
        self.kernel, self.front, self.settings = kernel, front, settings

    def evaluation_step(self, table: Worktable) -> Step:
        return table.chunked(self.kernel, **self.settings)

    def measure(self, points: Matrix) -> tuple[Matrix, Matrix]:
        objectives = np.empty((len(points), self.objective_count))
        arrays = {"children": points, "child_objectives": objectives, "work": np.empty((WORK_LINES, points.size))}
        constraints = arrays["child_constraints"] = np.empty((len(points), self.constraint_count))
        arrays["sites"] = np.empty(DIGIT_VALUES, np.uint32)
        compiled_step(self.kernel, {**arrays, "uppers": np.tile(self.upper, len(points)), **self.settings}).run(0, 0)
        return objectives, constraints

    def identity(self) -> str:
        return self.name

    def true_front(self) -> Matrix | None:
        return self.front()

    def __reduce__(self) -> tuple[Any, ...]:
        from autonsga.problems.names import resolve_one

        return resolve_one, (self.name,)


def sized_name(name: str, sizes: dict[str, int], defaults: dict[str, int]) -> str:
    """The bare name at the paper's sizes, and otherwise one that gives every size."""
    return name if sizes == defaults else f"{name}:" + ",".join(f"{key}={value}" for key, value in sizes.items())
