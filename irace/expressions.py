"""R's expressions as conditions that need no R, and back."""

import json
from collections.abc import Mapping
from typing import NamedTuple

from autonsga.common.errors import UserError, unknown
from autonsga.irace.syntax import Call, Code, Name, parse
from autonsga.parameters.conditions import Expression, Operation, Variable, evaluate

COMPARISONS = ("==", "!=", "<", "<=", ">", ">=")
# What each function of numbers is called in a condition, and the fewest and the most arguments that it takes.
ANY = 1000
NUMERIC = {
    **{name: (name, 2, 2) for name in ("+", "-", "*", "/", "xor")},
    **{name: (name, 1, 1) for name in ("abs", "floor", "ceiling", "trunc", "sqrt", "exp")},
    **{name: (name, 1, 2) for name in ("round", "log")},
    **dict.fromkeys(("|", "||", "any"), ("or", 1, ANY)),
    **dict.fromkeys(("&", "&&", "all"), ("and", 1, ANY)),
    **dict.fromkeys(("min", "pmin"), ("min", 1, ANY)),
    **dict.fromkeys(("max", "pmax"), ("max", 1, ANY)),
    **dict.fromkeys(("^", "**"), ("power", 2, 2)),
    "!": ("not", 1, 1),
    "%%": ("remainder", 2, 2),
    "%/%": ("quotient", 2, 2),
}
LONGEST_SEQUENCE = 100_000


class Typed(NamedTuple):
    """R compares text with a number as text, so that "10" < 5. And to irace every category is text."""

    expression: Expression
    is_text: bool = False


def translate(code: Code, is_text: Mapping[str, bool]) -> Typed:
    """`is_text` has every name that the code may use."""
    match code:
        case Name(name) if name in is_text:
            return Typed(Variable(name), is_text[name])
        case Name("T" | "F" as name):
            return Typed(name == "T")
        case Name(name):
            raise UserError(str(unknown("name", name, is_text, "Put text in quotes")).removesuffix("."))
        case Call("%in%", (value, options)) | Call("is.element", (value, options)):
            return _compared("in", [translate(one, is_text) for one in (value, *members(options))])
        case Call("+" | "-" as sign, (value,)):
            return translate(Call(sign, (0.0, value)), is_text)
        case Call("c", (value,)):
            return translate(value, is_text)
        case Call("paste", (*parts, Call("=", (Name("sep"), str(separator))))):
            return _applied("join", [Typed(separator), *(translate(one, is_text) for one in parts)], is_text=True)
        case Call(function, arguments):
            return _called(function, [translate(one, is_text) for one in arguments])
    return Typed(code, isinstance(code, str))


def members(code: Code) -> list[Code]:
    """The elements of a vector."""
    match code:
        case Call("c" | "list", parts):
            return [member for part in parts for member in members(part)]
        case Call(":" | "seq", (start, end)):
            first, last = (evaluate(translate(one, {}).expression, {}) for one in (start, end))
            if isinstance(first, float) and isinstance(last, float) and abs(last - first) < LONGEST_SEQUENCE:
                step = 1 if first <= last else -1
                return [first + step * place for place in range(int(abs(last - first)) + 1)]
    return [code]


def _applied(function: str, operands: list[Typed], is_text: bool = False) -> Typed:
    return Typed(Operation(function, tuple(one.expression for one in operands)), is_text)


def _as_text(operand: Typed) -> Typed:
    return operand if operand.is_text else _applied("text", [operand], is_text=True)


def _compared(function: str, operands: list[Typed]) -> Typed:
    return _applied(function, list(map(_as_text, operands)) if any(one.is_text for one in operands) else operands)


def _called(function: str, operands: list[Typed]) -> Typed:
    match function, operands:
        case _, [_, _] if function in COMPARISONS:
            return _compared(function, operands)
        case "as.numeric" | "as.double", [_]:
            return _applied("number", operands)
        case "as.integer", [_]:
            return _applied("trunc", [_applied("number", operands)])
        case "as.character", [value]:
            return _as_text(value)
        case "log2" | "log10", [value]:
            return _called("log", [value, Typed(float(function.removeprefix("log")))])
        case "is.na", [_]:
            return _applied("unknown", operands)
        case "ifelse", [condition, first, second] if first.is_text or second.is_text:
            return _applied("choose", [condition, _as_text(first), _as_text(second)], is_text=True)
        case "ifelse", [_, _, _]:
            return _applied("choose", operands)
        case "startsWith" | "endsWith", [_, _]:
            return _applied(function.replace("With", " with"), list(map(_as_text, operands)))
        case "paste" | "paste0" | "file.path", _:
            separator = {"paste": " ", "paste0": "", "file.path": "/"}[function]
            return _applied("join", [Typed(separator), *operands], is_text=True)
    name, fewest, most = NUMERIC.get(function, ("", 1, 0))
    if not fewest <= len(operands) <= most:
        raise UserError(f"`{function}` cannot be used like this. Use comparisons, %in% c(...), arithmetic, &, | and !")
    if any(one.is_text for one in operands):
        raise UserError(f"`{function}` cannot take a category, which is text to irace. Use as.numeric(name), or ==")
    return _applied(name, operands)


def read_expression(text: str, is_text: Mapping[str, bool]) -> Expression:
    try:
        return translate(parse(text), is_text).expression
    except UserError as error:
        raise UserError(f"cannot follow `{text.strip()[:200]}`: {str(error).removesuffix('?')}.") from None


def condition_text(condition: Expression) -> str:
    """In R, one of the conditions that generated spaces have."""
    match condition:
        case Operation("or", parts):
            return " | ".join(map(condition_text, parts))
        case Operation("and" | ">" as function, parts):
            return f" {'&' if function == 'and' else function} ".join(map(condition_text, parts))
        case Operation("number" | "unknown" as function, (operand,)):
            return f"{'as.numeric' if function == 'number' else 'is.na'}({condition_text(operand)})"
        case Variable(name):
            return name
        case int(number):
            return str(number)
        case Operation("in", (Variable(name), *options)):
            return f"{name} %in% c({', '.join(json.dumps(str(option)) for option in options)})"
    raise NotImplementedError(condition)
