"""Problems that were not made with `Problem` here and now: those in a file, and pymoo's and jMetalPy's."""

from copy import copy
from functools import lru_cache
from types import ModuleType
from typing import Any

import numpy as np

from autonsga.common.errors import UserError, unknown
from autonsga.files.usercode import Source, execute, read_source
from autonsga.native.kernel import Matrix, Vector
from autonsga.problems.base import BaseProblem
from autonsga.problems.custom import Problem

EQUALITY_TOLERANCE = 1e-4  # pymoo's


def from_file(path: str, name: str) -> BaseProblem:
    return from_source(read_source(path), name)


def from_source(source: Source, name: str) -> BaseProblem:
    return _named(execute(source), source, name)


@lru_cache(maxsize=256)
def _named(module: ModuleType, source: Source, name: str) -> BaseProblem:
    names = vars(module)
    if name not in names:
        raise unknown(f"name in {source.path}", name, [key for key in names if key[0] != "_"], "Write file.py:name")
    problem = adapt(names[name])
    if isinstance(problem, Problem):
        problem.origin = None
        problem = copy(problem)
        problem.origin = (source, name)
    return problem


def adapt(given: Any) -> BaseProblem:
    if isinstance(given, BaseProblem):
        return given
    if isinstance(given, type):
        raise UserError(f"{given.__name__} is a class. Give an instance of it: problem = {given.__name__}().")
    if hasattr(given, "n_obj") and hasattr(given, "xl"):
        return _from_pymoo(given)
    if hasattr(given, "number_of_objectives") and hasattr(given, "lower_bound"):
        return _from_jmetalpy(given)
    raise UserError(
        f"{given!r} is not a problem. Give a name, autonsga.Problem(function, bounds), or pymoo's or jMetalPy's object."
    )


def _is_a(given: Any, class_name: str) -> bool:
    return any(base.__name__ == class_name for base in type(given).__mro__)


def _from_pymoo(given: Any) -> Problem:
    mixed = getattr(given, "vars", None) or {}
    kinds = [type(variable).__name__ for variable in mixed.values()]
    if given.xl is None or given.xu is None or "Choice" in kinds:
        raise UserError(f"{type(given).__name__} needs bounds on every variable, and none may be a Choice.")
    constraints, is_whole = given.n_ieq_constr + given.n_eq_constr, given.vtype in (int, bool)
    casts = [{"Integer": int, "Binary": bool}.get(kind, float) for kind in kinds]

    def evaluate(points: Matrix) -> Any:
        batch: Any = points.astype(given.vtype) if is_whole else points
        if mixed:
            rows = ({key: cast(x) for key, cast, x in zip(mixed, casts, row, strict=True)} for row in points)
            batch = np.array(list(rows))
        objectives, below, equal = given.evaluate(batch, return_values_of=["F", "G", "H"])
        return (objectives, np.hstack([below, np.abs(equal) - EQUALITY_TOLERANCE])) if constraints else objectives

    bounds = {key: getattr(variable, "bounds", (0, 1)) for key, variable in mixed.items()}
    return Problem(
        evaluate,
        bounds or np.column_stack([given.xl, given.xu]),
        objectives=given.n_obj,
        constraints=constraints,
        integers=[cast is not float for cast in casts] or is_whole,
        vectorized=True,
        name=type(given).__name__,
    )


def _from_jmetalpy(given: Any) -> Problem:
    is_whole, blank = _is_a(given, "IntegerProblem"), given.create_solution()
    objectives, constraints = len(blank.objectives), len(blank.constraints)

    def evaluate(point: Vector) -> Any:
        solution = copy(blank)
        solution.variables = (point.astype(int) if is_whole else point).tolist()
        given.evaluate(solution)
        # In jMetalPy a negative value is a violation.
        return (solution.objectives, [-value for value in solution.constraints]) if constraints else solution.objectives

    return Problem(
        evaluate,
        list(zip(given.lower_bound, given.upper_bound, strict=True)),
        objectives=objectives,
        constraints=constraints,
        integers=is_whole,
        name=type(given).__name__,
    )
