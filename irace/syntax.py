"""Reads the little of R that irace's files are written in: values, names, operators and calls."""

import re
from typing import NamedTuple

from autonsga.common.errors import UserError

TOKEN = re.compile(
    r"""(?P<space>[^\S\n]+|\#[^\n]*)
      | (?P<text>"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*')
      | (?P<number>(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?L?)
      | (?P<name>(?:[^\W\d]|\.)[\w.]*|`[^`\n]+`)
      | (?P<sign>%[^%\n]*%|<<?-|[<>=!]=|&&|\|\||\*\*|::|.)""",
    re.VERBOSE | re.DOTALL,
)
CONSTANTS = {"TRUE": True, "FALSE": False, "NA": None, "NULL": None, "Inf": float("inf")}
ESCAPES = {"n": "\n", "t": "\t", "\\": "\\", '"': '"', "'": "'", " ": " "}
# From the loosest to the tightest, as in R's ?Syntax. Any %name% binds as "%%" does.
LEVELS = ["= <- <<-", "| ||", "& &&", "not", "== != < <= > >=", "+ -", "* /", "%%", ":", "sign", "^ **", "$ ::"]
BINDING = {sign: place for place, level in enumerate(LEVELS, 1) for sign in level.split()}
RIGHT_TO_LEFT = ("=", "<-", "<<-", "^", "**")
DEEPEST = 200


class Name(NamedTuple):
    name: str


class Call(NamedTuple):
    """An operator is a call too, as in R. So is a named argument, of `=`."""

    function: str
    arguments: tuple["Code", ...]


Code = Name | Call | str | float | bool | None


class Token(NamedTuple):
    kind: str
    text: str
    line: int


def tokens(text: str) -> list[Token]:
    found, line = [], 1
    for match in TOKEN.finditer(text):
        if match.lastgroup != "space":
            found.append(Token(match.lastgroup or "", match[0], line))
        line += match[0].count("\n")
    return found


def statements(text: str) -> list[list[Token]]:
    """A statement ends with its line or at a semicolon, unless a bracket is open or an operator still waits."""
    found: list[list[Token]] = [[]]
    depth = 0
    for token in tokens(text):
        if token.text in ("(", "[", "{"):
            depth += 1
        elif token.text in (")", "]", "}"):
            depth -= 1
        if token.text not in ("\n", ";"):
            found[-1].append(token)
        elif depth <= 0 and found[-1] and not _binding(found[-1][-1]):
            found.append([])
    return [statement for statement in found if statement]


def parse(code: str | list[Token]) -> Code:
    """The tree of one expression."""
    rest = list(reversed(tokens(code) if isinstance(code, str) else code))
    tree = _expression(rest, 0, 0)
    if rest:
        raise _unexpected(rest)
    return tree


def _binding(token: Token) -> int:
    if token.kind != "sign":
        return 0
    return BINDING.get("%%" if len(token.text) > 1 and token.text.startswith("%") else token.text, 0)


def _unexpected(rest: list[Token]) -> UserError:
    return UserError(f"did not expect `{rest[-1].text}`" if rest else "it ends too soon")


def _take(rest: list[Token], sign: str) -> bool:
    if found := bool(rest) and rest[-1].text == sign:
        rest.pop()
    return found


def _expression(rest: list[Token], tighter_than: int, depth: int) -> Code:
    if depth > DEEPEST:
        raise UserError("it is nested too deeply")
    left = _operand(rest, depth + 1)
    while rest and (binding := _binding(rest[-1])) > tighter_than:
        sign, depth = rest.pop().text, depth + 1
        left = Call(sign, (left, _expression(rest, binding - 1 if sign in RIGHT_TO_LEFT else binding, depth + 1)))
    return left


def _operand(rest: list[Token], depth: int) -> Code:
    if not rest or (rest[-1].kind == "sign" and rest[-1].text not in ("(", "!", "-", "+")):
        raise _unexpected(rest)
    kind, text, _ = rest.pop()
    if kind == "number":
        return float(text.removesuffix("L"))
    if kind == "text":
        # R refuses an unknown escape, but in a Windows path it can only mean itself.
        return re.sub(r"\\(.)", lambda match: ESCAPES.get(match[1], match[0]), text[1:-1])
    if text == "(":
        inner = _expression(rest, 0, depth)
        if not _take(rest, ")"):
            raise _unexpected(rest)
        return inner
    if kind == "sign":
        return Call(text, (_expression(rest, BINDING["not" if text == "!" else "sign"], depth),))
    if not _take(rest, "("):
        return CONSTANTS.get(text, Name(text.strip("`")))
    arguments: list[Code] = []
    while not _take(rest, ")"):
        if arguments and not _take(rest, ","):
            raise _unexpected(rest)
        arguments.append(_expression(rest, 0, depth))
    return Call(text, tuple(arguments))
