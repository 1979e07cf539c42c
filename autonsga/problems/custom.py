"""The user's own problem, around a Python or numba function."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from itertools import compress
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from autonsga.common import limits
from autonsga.common.digest import value_digest
from autonsga.common.errors import ObjectiveError, UserError, refuse_unknown
from autonsga.files.usercode import Source
from autonsga.native.kernel import Matrix, Vector
from autonsga.native.step import Step
from autonsga.problems.arguments import Picked, encoding_of, mask_of, names_of, reference_of
from autonsga.problems.base import BaseProblem, KnownVolume
from autonsga.problems.calling import Caller, shown
from autonsga.problems.decoding import integers_of
from autonsga.problems.packing import booleans_of
from autonsga.problems.returns import Outcomes, Reader, joined
from autonsga.problems.worktable import Worktable, in_order

TOLERANCE = 1e-4


class Problem(BaseProblem):
    """A problem to solve or to tune on.

    `function(x)` returns the objectives or, with `constraints=k`, the objectives and k values that must be <= 0.
    It may instead return a mapping with a value for each name. Other keys are kept as side outputs.
    With `vectorized`, it gets one point in each row and returns a row for each, or a column for each objective.
    A numba function runs inside the compiled loop.

    `bounds` has a (lower, upper) pair or an object of `autonsga.variables` for each variable, or maps the variables'
    names to them. With any such object, the function gets a mapping of names to values.
    `objectives`, `constraints` and `equalities` are their names or their number. Without `objectives`, the first
    call counts them. An equality must be within `tolerance` of 0: one number, or a mapping of names to numbers.
    `maximize` and `integers` take names, positions, or one boolean each.
    `repair(design)` returns the design to evaluate in its place. `noisy` says that results vary between calls.
    `reference_front`, in the function's own signs, is optional. In its place a mapping may give `ideal`, `nadir`, the
    best known `hypervolume` once those are scaled to 0 and 1, and the `corner` up to which that was measured.
    """

    def __init__(
        self,
        function: Callable[..., Any],
        bounds: Any,
        *,
        objectives: int | Sequence[str] | None = None,
        variables: Sequence[str] | None = None,
        constraints: int | Sequence[str] = 0,
        equalities: int | Sequence[str] = 0,
        tolerance: float | Mapping[str, float] = TOLERANCE,
        maximize: Picked = False,
        integers: Picked = False,
        vectorized: bool = False,
        repair: Callable[[Any], Any] | None = None,
        noisy: bool = False,
        name: str | None = None,
        reference_front: ArrayLike | Mapping[str, Any] | None = None,
    ) -> None:
        if not callable(function):
            raise UserError(f"a Problem takes a function first, not {function!r}.")
        if repair is not None and not callable(repair):
            raise UserError(f"repair must be a function that takes a design and returns one, not {repair!r}.")
        self.name = name or getattr(function, "__name__", type(function).__name__).strip("<>")
        self.encoding = encoding_of(bounds, variables, integers)
        self.function, self.repair, self.noisy, self.vectorized = function, repair, bool(noisy), bool(vectorized)
        self.is_numba = type(function).__module__.startswith("numba.") and hasattr(function, "py_func")
        self.holds_gil = vectorized or not self.is_numba or repair is not None
        self.caller = Caller(function, self.name, self.encoding, vectorized)
        if self.is_numba and self.encoding.is_mapping:
            from autonsga.problems.jitted import RecordCaller

            self.caller = RecordCaller(function, self.name, self.encoding, vectorized)
        self._inequalities = names_of("constraints", constraints, "g", 0, limits.VARIABLES)
        self._equalities = names_of("equalities", equalities, "h", 0, limits.VARIABLES)
        self.constraint_names = [*self._inequalities, *self._equalities]
        self.tolerances = _tolerances(tolerance, self._equalities)
        self.constraint_count = len(self.constraint_names) + len(self._equalities)
        self.has_names = isinstance(objectives, Iterable)
        self._named_constraints = [*constraints] if isinstance(constraints, Iterable) else []
        self._named_constraints += [*equalities] if isinstance(equalities, Iterable) else []
        self._maximize = (
            list(maximize) if isinstance(maximize, Iterable) and not isinstance(maximize, str) else maximize
        )
        self.reference_front = None if reference_front is None else reference_of(reference_front)
        self.origin: tuple[Source, str] | None = None  # its file, and its name there
        self.remake: Callable[[int | None], BaseProblem] | None = None
        """How another process gets it, given the number of objectives, if not by value."""
        self.probe: tuple[Matrix, Outcomes] | None = None
        """The genes and the outcome of the call that counted the objectives, if there was one."""
        self.kept: dict[bytes, dict[str, Any]] | None = None
        self.knows_objectives = False
        if objectives is not None:
            self.set_objectives(objectives)

    @classmethod
    def without_function(cls, bounds: Any, **options: Any) -> "Problem":
        """A problem whose designs someone else evaluates. `read` takes what they report."""
        if options.get("objectives") is None:
            raise UserError("give objectives=, as their number or their names.")
        options.setdefault("name", "the evaluation")
        return cls(_no_function, bounds, **options)

    def set_objectives(self, objectives: int | Sequence[str]) -> None:
        """Settle their number or their names. If this is done before they are needed, no call has to count them."""
        names = names_of(f"objectives of {self.name}", objectives, "f", 2, limits.OBJECTIVES)
        every = [*names, *self.variable_names, *self._named_constraints]
        if len(set(every)) < len(every):
            twice = next(name for name in every if every.count(name) > 1)
            raise UserError(
                f"two variables, objectives or constraints of {self.name} have the same name, {twice}. Rename one."
            )
        if self.reference_front is not None and len(self.reference_front[0]) != len(names):
            raise UserError(
                f"{self.name} has {len(names)} objectives, but the points of its reference_front have "
                f"{len(self.reference_front[0])}. Give one point in each row."
            )
        self.signs = np.where(mask_of("maximize", self._maximize, names), -1.0, 1.0)
        self.objective_names, self.knows_objectives = names, True

    def __getattr__(self, name: str) -> Any:
        # Counting the objectives costs a call, so it waits until they are needed. A worker is told the number.
        if name not in ("signs", "objective_names") or "probe" not in vars(self):
            raise AttributeError(f"'Problem' object has no attribute {name!r}")
        # Neither the middle nor a corner, where functions tend to be singular.
        shares = (np.arange(1, len(self.lower) + 1) * 0.618034) % 1
        self.count_objectives(self.repaired(self.lower + shares[None] * (self.upper - self.lower)))
        return vars(self)[name]

    def count_objectives(self, genes: Matrix) -> Outcomes:
        """Settle their number by evaluating one row. If that row is evaluated next, the call is not repeated."""
        returned, rows = self.caller.call(genes), 1 if self.vectorized else None
        returned = list(returned) if hasattr(returned, "__next__") else returned
        self.set_objectives(self._reader_of([]).count_objectives(returned, rows))
        self.probe = genes.copy(), self.reader.read(returned, rows)
        return self.probe[1]

    def stand_in(self) -> "Problem":
        """The same variables with two objectives, to draw a run's first design before the objectives are counted."""
        twin = self.copy()
        twin.signs, twin.objective_names, twin.knows_objectives = np.ones(2), ["f1", "f2"], True
        return twin

    def copy(self) -> "Problem":
        twin = object.__new__(type(self))
        vars(twin).update(vars(self))
        return twin

    def keeping_extras(self) -> "Problem":
        """A copy for one run, which keeps the side outputs of feasible designs for `extras_of`."""
        twin = self.copy()
        twin.kept = {}
        return twin

    def extras_of(self, numbers: Matrix) -> list[dict[str, Any]]:
        return [(self.kept or {}).get(row.tobytes(), {}) for row in numbers + 0.0]

    def _reader_of(self, objectives: list[str]) -> Reader:
        return Reader(self.name, objectives, self._inequalities, self._equalities, self.has_names)

    @cached_property
    def reader(self) -> Reader:
        return self._reader_of(self.objective_names)

    def read(self, returned: Any) -> Outcomes:
        """The outcome of one design, from anything that a function may return for it."""
        return self.reader.read(returned)

    def outcomes(self, genes: Matrix, are_rounded: bool = False) -> Outcomes:
        reader, probe, self.probe = self.reader, self.probe, None
        if probe is not None and np.array_equal(probe[0], genes[:1]):
            outcomes = joined([probe[1], self.caller.outcomes(genes[1:], reader)])
        else:
            outcomes = self.caller.outcomes(genes, reader, are_rounded)
        return self._keeping(genes, outcomes)

    def _keeping(self, genes: Matrix, outcomes: Outcomes) -> Outcomes:
        if outcomes.extras and self.kept is not None:
            are_feasible = self.for_engine(*outcomes[:2])[1].max(axis=1, initial=0) <= 0
            self.kept.update(compress(zip(self.encoding.keys(genes), outcomes.extras, strict=True), are_feasible))
        return outcomes

    def measure(self, points: Matrix) -> tuple[Matrix, Matrix]:
        return self.for_engine(*self.outcomes(points)[:2])

    def repaired(self, genes: Matrix) -> Matrix:
        if self.repair is None:
            return genes
        genes, numbers = genes.copy(), self.decode(genes)
        for row, design in enumerate(self.encoding.designs(numbers.copy())):
            try:
                returned = self.repair(design)
            except (Exception, SystemExit) as error:
                where = shown(self.encoding, genes[row : row + 1])
                raise ObjectiveError.caused_by(
                    error, f"the repair of {self.name} raised an exception at {where}"
                ) from None
            try:
                mended = self.encoding.encode(design if returned is None else returned)
            except UserError as error:
                raise UserError(f"the repair of {self.name} must return a design within the bounds: {error}") from None
            # A gene that is rounded keeps its fraction while its value stays, so that small steps still add up.
            genes[row] = np.where(self.decode(mended[None])[0] == numbers[row], genes[row], mended)
            for block in self.encoding.permutations:
                genes[row, block] = mended[block]
        return genes

    def evaluation_step(self, table: Worktable) -> Step:
        if step := self.python_step(table, is_packed=False):
            return step
        from autonsga.problems.jitted import jitted_step

        return jitted_step(self, table, self._calling(table, table.children))

    def python_step(self, table: Worktable, is_packed: bool) -> Step | None:
        """Compiled code gives genes the type in which the function gets them much sooner than numpy would."""
        if self.is_numba and not self.vectorized:
            return None
        if is_packed:
            genes, conversion = booleans_of(table.children, len(self.lower))
        elif self.caller.is_bare and self.encoding.permutations:
            genes, conversion = integers_of(table.children)
        else:
            return self._calling(table, table.children)
        return in_order(conversion, self._calling(table, genes))

    def _calling(self, table: Worktable, genes: Any) -> Step:
        objectives, constraints = table.child_objectives, table.child_constraints

        def evaluate(start: int, stop: int) -> None:
            outcomes = self.outcomes(genes[start:stop], True)
            objectives[start:stop], excesses = self.for_engine(outcomes.objectives, outcomes.constraints)
            if self.constraint_count:
                constraints[start:stop] = excesses

        if self.constraint_count or not self.vectorized:
            return table.callback(evaluate)
        reader, call, signs = self.reader, self.caller.call, self.signs if self.maximizes else None

        def evaluate_at_once(start: int, stop: int) -> None:
            """A quick function takes no longer than reading its result would, so later calls go a shorter way."""
            if self.probe or not reader.in_columns:
                return evaluate(start, stop)
            rows = genes[start:stop]
            if (values := reader.plain_objectives(returned := call(rows, True), stop - start)) is None:
                values = self._keeping(rows, reader.read(returned, stop - start)).objectives
            objectives[start:stop] = values if signs is None else values * signs

        return table.callback(evaluate_at_once)

    def address(self) -> str | None:
        return f"{self.origin[0].path}:{self.origin[1]}" if self.origin else None

    def true_front(self) -> Matrix | None:
        return None if isinstance(self.reference_front, KnownVolume) else self.reference_front

    def known_volume(self) -> KnownVolume | None:
        return self.reference_front if isinstance(self.reference_front, KnownVolume) else None

    def identity(self) -> str:
        code = (*self.origin[0][1:], self.origin[1]) if self.origin else self.function
        declared = self.lower, self.upper, self.signs, self.encoding.integers, self.objective_names, self.variable_names
        return value_digest((code, declared, len(self.constraint_names), self.reference_front, *self._options()))

    def _options(self) -> list[Any]:
        """The rest of its identity. An option that is not used adds nothing, so stored identities stay valid."""
        options = {
            "variables": [repr(field.variable) for field in self.encoding.fields] if self.encoding.is_declared else [],
            "constraints": self._named_constraints,
            "tolerances": self.tolerances.tolist(),
            "repair": None if self.origin else self.repair,
            "noisy": self.noisy,
        }
        return [item for item in options.items() if item[1]]

    def __reduce_ex__(self, protocol: Any) -> Any:
        if self.remake is None:
            return super().__reduce_ex__(protocol)
        return self.remake, (self.objective_count if self.knows_objectives else None,)


def _no_function(design: Any) -> None:
    raise UserError("this problem has no function. Its designs are evaluated through ask and tell.")


def _tolerances(given: float | Mapping[str, float], equalities: list[str]) -> Vector:
    if isinstance(given, Mapping):
        refuse_unknown("equality in tolerance", given, equalities, "Name the equalities in equalities=[...]")
    listed: list[Any] = [given.get(name, TOLERANCE) if isinstance(given, Mapping) else given for name in equalities]
    if not all(isinstance(tolerance, Real) and 0 <= float(tolerance) < np.inf for tolerance in listed):
        raise UserError(f"tolerance must be a number of at least 0, or map equalities to such numbers, not {given!r}.")
    return np.array(listed, float)
