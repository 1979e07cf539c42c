"""Conditions, and the ends of ranges, as trees of operations over the values of other parameters.

An inactive parameter is unknown, which is None here, and so is whatever depends on it. Only a condition that is
known to be true holds. Membership is always known: an unknown value is in no list.
"""

import math
import operator
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

from autonsga.parameters.declaration import Value


class Variable(NamedTuple):
    """The value of a parameter."""

    name: str


class Operation(NamedTuple):
    """One of `FUNCTIONS` or `LOGIC`, applied to its operands."""

    function: str
    operands: tuple["Expression", ...]


Expression = Variable | Operation | Value | bool | None


def one_of(name: str, options: Iterable[Value]) -> Operation:
    return Operation("in", (Variable(name), *options))


def any_of(conditions: Iterable[Expression]) -> Expression:
    parts: list[Expression] = []
    for condition in conditions:
        if condition is True:
            return True
        parts += condition.operands if isinstance(condition, Operation) and condition.function == "or" else [condition]
    parts = list(dict.fromkeys(parts))
    return parts[0] if len(parts) == 1 else Operation("or", tuple(parts))


def _any(*parts: Any) -> bool | None:
    if any(parts):
        return True
    return None if None in parts else False


def _all(*parts: Any) -> bool | None:
    if any(part is not None and not part for part in parts):
        return False
    return None if None in parts else True


def _choose(condition: Any, if_true: Any, if_false: Any) -> Any:
    if condition is None:
        return None
    return if_true if condition else if_false


def _divide(dividend: float, divisor: float) -> float:
    return dividend / divisor if divisor else dividend * math.inf


def _round(value: float, digits: float = 0) -> float:
    return round(value, int(digits))


def _text(value: Any) -> str:
    return value if isinstance(value, str) else f"{value:.15g}"


def _is_among(value: Any, *options: Any) -> bool:
    return value in options


def _is_unknown(value: Any) -> bool:
    return value is None


# These can have a known result when an operand is unknown.
LOGIC: dict[str, Callable[..., Any]] = {
    "or": _any,
    "and": _all,
    "in": _is_among,
    "unknown": _is_unknown,
    "choose": _choose,
}
FUNCTIONS: dict[str, Callable[..., Any]] = {
    "not": operator.not_,
    "xor": lambda first, second: bool(first) != bool(second),
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": _divide,
    "power": math.pow,
    "remainder": operator.mod,
    "quotient": operator.floordiv,
    "min": lambda *values: min(values),
    "max": lambda *values: max(values),
    "abs": abs,
    "round": _round,
    "floor": math.floor,
    "ceiling": math.ceil,
    "trunc": math.trunc,
    "sqrt": math.sqrt,
    "exp": math.exp,
    "log": math.log,
    "number": float,
    "text": _text,
    "join": lambda separator, *parts: separator.join(map(_text, parts)),
    "starts with": str.startswith,
    "ends with": str.endswith,
}


def evaluate(expression: Expression, values: Mapping[str, Any]) -> Any:
    """`values` holds the active parameters."""
    if isinstance(expression, Variable):
        return values.get(expression.name)
    if not isinstance(expression, Operation):
        return expression
    operands = [evaluate(operand, values) for operand in expression.operands]
    if expression.function in LOGIC:
        return LOGIC[expression.function](*operands)
    if None in operands:
        return None
    try:
        result = FUNCTIONS[expression.function](*operands)
    except (ArithmeticError, ValueError):  # such as the root of a negative number, or the number in a word
        return None
    return None if isinstance(result, float) and math.isnan(result) else result


def holds(condition: Expression, values: Mapping[str, Any]) -> bool:
    return bool(evaluate(condition, values))


def variables(*expressions: Expression) -> set[str]:
    """The names of the parameters on which these depend."""
    names = set()
    for expression in expressions:
        if isinstance(expression, Variable):
            names.add(expression.name)
        elif isinstance(expression, Operation):
            names |= variables(*expression.operands)
    return names
