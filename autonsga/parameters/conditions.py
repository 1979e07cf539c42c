"""Evaluates the R conditions of irace's parameter file, so that no R is needed to know which flags are active."""

import ast
import operator
import re
from collections.abc import Mapping
from functools import cache
from typing import Any

from autonsga.common.errors import UserError

TRANSLATION = {"%in%": " in ", "&&": " and ", "&": " and ", "||": " or ", "|": " or ", "!": " not ", "TRUE": "True"}
TRANSLATION |= {"as.numeric": "", "as.integer": ""}
TOKEN = re.compile(r"""("[^"]*"|'[^']*'|!=)|(%in%|&&?|\|\|?|!|\bTRUE\b|\bas\.numeric|\bas\.integer)""")
OPERATORS: dict[type, Any] = {
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.In: lambda value, options: value in (options if isinstance(options, list) else [options]),
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
}


@cache
def _tree(condition: str) -> ast.expr:
    return ast.parse(TOKEN.sub(lambda match: match[1] or TRANSLATION[match[2]], condition).strip(), mode="eval").body


def holds(condition: str, values: Mapping[str, Any]) -> bool:
    """Whether a condition holds, given the active parameters. As in irace, a comparison with an inactive one fails."""
    try:
        return not condition or bool(_evaluate(_tree(condition), values))
    except (SyntaxError, KeyError, TypeError):
        raise UserError(
            f"cannot follow the condition `{condition}`. Use comparisons, %in% c(...), arithmetic, &, | and !."
        ) from None


def _evaluate(node: ast.expr, values: Mapping[str, Any]) -> Any:
    match node:
        case ast.Constant(value) | ast.Name(value):
            value = values.get(str(value)) if isinstance(node, ast.Name) else value
            return float(value) if re.fullmatch(r"-?[\d.]+", str(value)) else value  # type: ignore[arg-type]
        case ast.Call(ast.Name("c"), members):
            return [_evaluate(member, values) for member in members]
        case ast.BoolOp(joint, parts):
            return (all if isinstance(joint, ast.And) else any)([_evaluate(part, values) for part in parts])
        case ast.UnaryOp(ast.Not() | ast.USub() as sign, inner):
            value = _evaluate(inner, values)
            return None if value is None else (not value) if isinstance(sign, ast.Not) else -value
        case ast.Compare(left, [sign], [right]) | ast.BinOp(left, sign, right):
            sides = [_evaluate(left, values), _evaluate(right, values)]
            return None if None in sides else OPERATORS[type(sign)](*sides)
    raise SyntaxError
