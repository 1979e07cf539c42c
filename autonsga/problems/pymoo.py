"""pymoo's problems, as they are."""

import re
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from multiprocessing import parent_process
from typing import Any

import numpy as np

from autonsga.common.errors import UserError
from autonsga.common.naming import numbered
from autonsga.native.kernel import Matrix
from autonsga.problems.adapted import Adapted, is_a, own_front
from autonsga.problems.returns import Malformed, boolean_constraint
from autonsga.problems.values import Misshapen, floats, holds_booleans, is_failure
from autonsga.variables import Bits, Category, Permutation, Variable

# pymoo's letter for each group of values, our prefix for its members, and the argument that gives their number.
GROUPS = (("F", "f", "n_obj"), ("G", "g", "n_ieq_constr"), ("H", "h", "n_eq_constr"))
OWN_KEY = re.compile(r"d*[FGH]|__\w+__|[fgh]\d+")


def adapt(given: Any) -> Adapted:
    return _from_pymoo(given)


def _from_pymoo(given: Any) -> Adapted:
    # This function's name, and what `evaluate` refers to, are part of the identity in users' stored folders.
    mixed = getattr(given, "vars", None) or {}
    casts = [_cast(variable) for variable in mixed.values()]
    constraints, is_whole = given.n_ieq_constr + given.n_eq_constr, _value_type(given) is not float
    bounds = _bounds(given, mixed)

    def evaluate(points: Any) -> Any:
        if mixed:
            columns = points.values() if isinstance(points, dict) else points.T
            rows = zip(*(map(cast, column) for cast, column in zip(casts, columns, strict=True)), strict=True)
            return _outputs(given, np.array([dict(zip(mixed, row, strict=True)) for row in rows]), constraints)
        return _outputs(given, points.astype(_value_type(given)) if is_whole else points, constraints)

    return Adapted(
        evaluate,
        bounds,
        partial(_front, given),
        objectives=given.n_obj,
        constraints=given.n_ieq_constr,
        equalities=given.n_eq_constr,
        integers=[cast in (int, bool) for cast in casts] or is_whole,
        vectorized=True,
        name=type(given).__name__,
    )


def _cast(variable: Any) -> Callable[[Any], Any]:
    if is_a(variable, "Choice"):
        return _unwrapped
    return int if is_a(variable, "Integer") else bool if is_a(variable, "Binary") else float


def _unwrapped(option: Any) -> Any:
    return option.item() if isinstance(option, np.generic) else option


def _declared_type(given: Any) -> Any:
    """`type_var` is what older versions called `vtype`."""
    return (
        given.vtype
        if given.vtype is not None
        else getattr(given, "data", {}).get("type_var", getattr(given, "type_var", None))
    )


def _value_type(given: Any) -> type:
    declared = _declared_type(given)
    if _is_permutation(declared):
        return int
    if getattr(declared, "__name__", "") in ("Integer", "Binary"):
        return int if declared.__name__ == "Integer" else bool
    try:
        return {"b": bool, "i": int, "u": int}.get(np.dtype(declared).kind, float)
    except TypeError:
        raise UserError(
            f"{type(given).__name__} has vtype={declared!r}. Give float, int, bool or 'permutation'."
        ) from None


def _is_permutation(declared: Any) -> bool:
    return declared is Permutation or (isinstance(declared, str) and declared.lower() == "permutation")


def _bounds(given: Any, mixed: dict[Any, Any]) -> Any:
    if mixed:
        return {name: _variable(variable) for name, variable in mixed.items()}
    # pymoo's own routing and scheduling problems declare integers, and leave the rest to their operators.
    if _is_permutation(_declared_type(given)) or is_a(given, "TravelingSalesman") or is_a(given, "FlowshopScheduling"):
        return Permutation(given.n_var)
    is_fixed = given.xl is not None and given.xu is not None and np.any(np.equal(given.xl, given.xu))
    if _value_type(given) is bool and not is_fixed:
        return Bits(given.n_var)
    if given.xl is None or given.xu is None:
        raise UserError(f"{type(given).__name__} has no bounds. Give it xl and xu.")
    if given.n_var > 0 and not np.size(given.xl) == np.size(given.xu) == given.n_var:
        raise UserError(f"{type(given).__name__} has n_var={given.n_var}. Give xl and xu as many values, or one each.")
    return np.column_stack([given.xl, given.xu])


def _variable(variable: Any) -> Variable | tuple[float, float]:
    if is_a(variable, "Choice"):
        return Category(variable.options)
    return Category([False, True]) if is_a(variable, "Binary") else tuple(variable.bounds)


def _outputs(given: Any, batch: Any, constraints: int) -> dict[str, Any]:
    """Each objective, constraint and side output under its name."""
    from pymoo.core.problem import Problem

    if type(given).evaluate is Problem.evaluate and type(given).do is Problem.do:
        out = _checked_outputs(given, batch)
    else:  # a wrapper around another problem
        out = given.evaluate(batch, return_values_of=["F", "G", "H"], return_as_dictionary=True)
    named = {name: values for name, values in out.items() if not OWN_KEY.fullmatch(str(name))}
    for letter, prefix, count in GROUPS if constraints else GROUPS[:1]:
        if width := getattr(given, count):
            named |= zip(numbered(prefix, width), np.reshape(out[letter], (len(batch), width)).T, strict=True)
    return named


def _checked_outputs(given: Any, batch: Any) -> dict[str, Any]:
    """What pymoo's `evaluate` gives. That reshapes and converts whatever it gets, which would hide most mistakes."""
    out: dict[str, Any] = {"F": None, "G": None, "H": None}
    if given.elementwise:
        each = _runner(given)(given.elementwise_func(given, (), {}), batch)
        out |= {key: [own.get(key) for own in each] for key in dict.fromkeys(key for own in each for key in own)}
    else:
        given._evaluate_vectorized(batch, out)
    for letter, _, count in GROUPS:
        out[letter] = _table(given, out[letter], letter, count, len(batch), letter == "F" or np.isnan(out["F"]).all())
        if given.replace_nan_values_by is not None:
            out[letter][np.isnan(out[letter])] = given.replace_nan_values_by
    if given.callback is not None:
        given.callback(batch, out)
    return out


def _runner(given: Any) -> Any:
    """A problem's own pool serves the user's process. It does not survive the way to one of our workers."""
    from pymoo.core.problem import LoopedElementwiseEvaluation

    runner = given.elementwise_runner
    was_pickled = type(runner).__module__.startswith("pymoo.") and not vars(runner)
    return LoopedElementwiseEvaluation() if was_pickled or parent_process() else runner


def _table(given: Any, values: Any, letter: str, count: str, rows: int, is_given_up: bool) -> Matrix:
    width, name = getattr(given, count), type(given).__name__
    if values is None:
        if width and not (given.elementwise and is_given_up):
            raise Malformed(f"{name} has {count}={width}, but its _evaluate does not set out['{letter}'].")
        return np.full((rows, width), np.nan)
    if letter != "F" and holds_booleans(values):
        raise boolean_constraint(name)
    try:
        if given.elementwise:
            table = floats([np.full(width, np.nan) if is_failure(own) else floats(own).ravel() for own in values])
        else:
            table = floats(values)
    except Misshapen:
        raise Malformed(f"{name} must set out['{letter}'] to {width} numbers for each design.") from None
    if table.size != rows * width:
        raise Malformed(
            f"{name} has {count}={width}, but its out['{letter}'] has {table.size / rows:g} for each design. "
            f"Correct {count}."
        )
    # pymoo takes a list for columns. The caller never makes a batch that is as long as it is wide.
    is_in_columns = not given.elementwise and table.ndim > 1 and len(table) == width
    return table.reshape(width, rows).T if is_in_columns else table.reshape(rows, width)


def _front(given: Any) -> Any:
    """pymoo's own, unless it would draw it at random or download it."""
    from unittest.mock import patch

    name = type(given).__name__
    if not name.startswith("WFG"):
        with patch("pymoo.util.remote.Remote.load", side_effect=LookupError), suppress(Exception):
            return given.pareto_front(use_cache=False, set_cache=False)
    return own_front(name, given.n_obj)


def named(name: str) -> tuple[str, Callable[..., Any]]:
    from pymoo.problems import get_problem

    return name.lower(), partial(get_problem, name)
