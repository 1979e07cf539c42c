"""jMetalPy's problems, as they are."""

import pkgutil
from collections.abc import Callable
from copy import copy
from functools import partial
from importlib import import_module
from typing import Any

import numpy as np

from autonsga.common.errors import ObjectiveError, UserError, find
from autonsga.common.naming import numbered
from autonsga.problems.adapted import Adapted, is_a, own_front
from autonsga.problems.returns import boolean_constraint
from autonsga.problems.values import holds_booleans
from autonsga.variables import Bits, Integer, Permutation, Real, Variable


def adapt(given: Any) -> Adapted:
    name = type(given).__name__
    if is_a(given, "FloatProblem") or is_a(given, "IntegerProblem"):
        declared = given.number_of_variables() if callable(given.number_of_variables) else given.number_of_variables
        if not declared == len(given.lower_bound) == len(given.upper_bound):
            raise UserError(
                f"{name} has {declared} variables, but {len(given.lower_bound)} lower and "
                f"{len(given.upper_bound)} upper bounds. Give one of each for each variable."
            )
    try:
        blank = given.create_solution()
    except Exception as error:
        raise ObjectiveError.caused_by(error, f"{name} could not create a solution") from None
    if is_a(blank, "FloatSolution") or is_a(blank, "IntegerSolution"):
        bounds: Any = list(zip(blank.lower_bound, blank.upper_bound, strict=True))
    else:
        variables = _variables(blank, "x", name)
        bounds = variables if is_a(blank, "CompositeSolution") else variables["x"]
    return Adapted(
        Evaluation(given, blank),
        bounds,
        partial(_front, given, len(blank.objectives)),
        objectives=len(blank.objectives),
        constraints=len(blank.constraints),
        integers=is_a(blank, "IntegerSolution"),
        name=name,
    )


class Evaluation:
    def __init__(self, given: Any, blank: Any | None = None) -> None:
        self.given, self.blank = given, given.create_solution() if blank is None else blank

    def __call__(self, design: Any) -> Any:
        solution = copy(self.blank)
        _fill(solution, design if isinstance(design, dict) else {"x": design}, "x")
        returned = self.given.evaluate(solution)
        solution = returned if is_a(returned, "Solution") else solution
        if not len(self.blank.constraints):
            return solution.objectives
        if holds_booleans(solution.constraints):
            raise boolean_constraint(type(self.given).__name__, ">= 0", "0.15 - x0")
        # In jMetalPy a negative value is a violation.
        return solution.objectives, [None if value is None else -value for value in solution.constraints]

    def __reduce_ex__(self, protocol: Any) -> Any:
        return Evaluation, (self.given,)  # the blank is drawn at random, so it is no part of an identity


def _variables(solution: Any, name: str, problem: str) -> dict[str, Variable]:
    """The parts of a composite solution are x1, x2 and so on, and their numbers x1_1, x1_2 and so on."""
    if is_a(solution, "CompositeSolution"):
        parts = zip(solution.variables, numbered(name, len(solution.variables)), strict=True)
        return {
            key: own for part, prefix in parts for key, own in _variables(part, _open(part, prefix), problem).items()
        }
    if is_a(solution, "BinarySolution"):
        return {name: Bits(sum(map(np.size, solution.variables)))}
    if is_a(solution, "PermutationSolution"):
        return {name: Permutation(len(solution.variables))}
    if is_a(solution, "FloatSolution") or is_a(solution, "IntegerSolution"):
        kind = Real if is_a(solution, "FloatSolution") else Integer
        bounds = zip(solution.lower_bound, solution.upper_bound, strict=True)
        return {f"{name}{number}": kind(low, high) for number, (low, high) in enumerate(bounds, 1)}
    raise UserError(
        f"{problem} has solutions of the type {type(solution).__name__}. autonsga takes jMetalPy's float, integer, "
        "binary, permutation and composite ones. For any other, write an autonsga.Problem."
    )


def _open(part: Any, name: str) -> str:
    """A part's name, ready for numbers to follow if it is not one array."""
    return name if is_a(part, "BinarySolution") or is_a(part, "PermutationSolution") else f"{name}_"


def _fill(solution: Any, design: dict[str, Any], name: str) -> None:
    blank = solution.variables
    if name in design:
        values = design[name].astype(int) if is_a(solution, "IntegerSolution") else design[name]
        if isinstance(blank[0], list):  # older versions hold a list of bits for each variable
            values = np.split(values, np.cumsum([len(bits) for bits in blank[:-1]]))
            solution.variables = [bits.tolist() for bits in values]
        else:
            solution.variables = values.tolist()
    elif is_a(solution, "CompositeSolution"):
        for part, prefix in zip(blank, numbered(name, len(blank)), strict=True):
            _fill(part, design, _open(part, prefix))
    else:
        solution.variables = [design[key] for key in numbered(name, len(blank))]


def _front(given: Any, objectives: int) -> Any:
    listed = [getattr(point, "objectives", point) for point in getattr(given, "reference_front", [])]
    return listed or own_front(type(given).__name__, objectives)


def named(name: str) -> tuple[str, Callable[..., Any]]:
    package = import_module("jmetal.problem.multiobjective")
    modules = [import_module(f"{package.__name__}.{found.name}") for found in pkgutil.iter_modules(package.__path__)]
    classes = {
        key: value
        for module in modules
        for key, value in vars(module).items()
        if isinstance(value, type) and value.__module__ == module.__name__ and hasattr(value, "create_solution")
    }
    name = find("problem of jMetalPy", name, classes, "Give a class of jmetal.problem.multiobjective, such as ZDT1")
    return name, classes[name]
