"""irace's parameter file: written from a space, or read from the user's own."""

import itertools
import math
import os
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from autonsga.algorithms.configuration import parameter_named
from autonsga.algorithms.spaces import ConfigurationSpace, generate
from autonsga.common.errors import UserError, unknown
from autonsga.common.system import read_text
from autonsga.irace.expressions import condition_text, read_expression, translate
from autonsga.irace.syntax import Call, parse
from autonsga.parameters.conditions import Expression, evaluate, variables
from autonsga.parameters.declaration import SPACES, Levels, Value
from autonsga.parameters.situation import Situation
from autonsga.parameters.space import DIGITS, Dimension, Space

LINE = re.compile(
    r"""(?P<name>[\w.]+)\s+"(?P<label>[^"]*)"\s+(?P<kind>[coir](?:\s*,\s*log)?)
        \s*\((?P<domain>[^|]+)\)\s*(?:\|(?P<condition>.+))?""",
    re.VERBOSE | re.IGNORECASE,
)
LEVEL = re.compile(r'\s*(?:"([^"]*)"|([^,]+))\s*,?')
MOST_CORNERS = 1000  # of the parents' domains, at which a range that depends on them is tried


def plain(value: Value) -> str:
    """A value as irace's files want it: never in scientific notation."""
    return np.format_float_positional(value, trim="-") if isinstance(value, float) else str(value)


def parameter_text(space: Space) -> str:
    """Ordered values are written as categories, because irace 4 samples ordinal parameters wrongly."""
    if space.source:
        return space.source
    rows = [
        (
            one.name,
            f'"{one.label}"',
            f"{one.kind},log" if one.log else one.kind,
            f"({', '.join(map(plain, one.domain))})",
        )
        for one in space.dimensions
    ]
    widths = [min(44, max((len(row[column]) for row in rows), default=0)) for column in range(4)]
    lines = (
        " ".join(map(str.ljust, row, widths)) + ("" if one.condition is True else f" | {condition_text(one.condition)}")
        for row, one in zip(rows, space.dimensions, strict=True)
    )
    forbidden = ["", "[forbidden]", *map(condition_text, space.forbidden)] if space.forbidden else []
    return "".join(f"{line.rstrip()}\n" for line in (*lines, *forbidden))


def load_space(
    given: str | Path,
    changes: Mapping[str, Any] | None = None,
    drop: Collection[str] = (),
    situations: Sequence[Situation] = (),
) -> ConfigurationSpace:
    """A space from its name, for runs in these situations, or from a parameter file."""
    if str(given).lower() in SPACES:
        return generate(str(given).lower(), changes, drop, situations)
    if not os.path.isfile(given) and (changes or drop or Path(given).stem == str(given)):
        raise unknown("space", str(given), SPACES, "Choose full, extended or paper, or give an irace parameter file")
    if changes or drop:
        raise UserError(f"`parameters` and `drop` change a generated space only. Edit {given} instead.")
    return parse_space(read_text(given, "parameter file"), str(given))


class _Line(NamedTuple):
    number: int
    name: str
    label: str
    kind: str
    domain: str
    condition: str

    def text(self) -> str:
        condition = f" | {self.condition}" if self.condition else ""
        return f'{self.name} "{self.label}" {self.kind} ({self.domain}){condition}'


class _File:
    """The parts of a parameter file. `lines` are what irace gets: the user's own, mended where it would refuse them."""

    def __init__(self, text: str, path: str, digits: int | None) -> None:
        self.path, self.lines = path, text.removesuffix("\n").split("\n")
        self.parameters: dict[str, _Line] = {}
        self.forbidden: dict[int, str] = {}
        self.digits = digits or DIGITS
        section = ""
        for number, whole in enumerate(self.lines, 1):
            if not (line := whole.partition("#")[0].strip()):
                continue
            if "&&" in line or "||" in line:  # irace 3 took them, and irace 4 wants them single
                line = self.lines[number - 1] = line.replace("&&", "&").replace("||", "|")
            with self.at(number):
                if line.lower() in ("[forbidden]", "[global]"):
                    section = line.lower()
                    self.lines[number - 1] = whole.replace(line, section)
                elif section == "[forbidden]":
                    self.forbidden[number] = line
                elif section == "[global]":
                    if not (match := re.fullmatch(r"digits\s*=\s*([1-9]|1[0-5])", line)):
                        raise UserError("[global] can only hold a line such as digits = 6, from 1 to 15.")
                    self.digits = int(match[1])
                else:
                    self._add(number, line)
        if digits and section != "[global]":
            self.lines += ["[global]", f"digits = {digits}"]

    @contextmanager
    def at(self, number: int) -> Iterator[None]:
        try:
            yield
        except UserError as error:
            raise UserError(f"in {self.path}, line {number}: {error}") from None

    def _add(self, number: int, text: str) -> None:
        if not (match := LINE.fullmatch(text)):
            raise UserError('expected name "--flag " type (values) | condition. Start any other text with #.')
        kind, label = "".join(match["kind"].lower().split()), match["label"]
        if re.fullmatch(r"--\w+", label):
            label += " "
        line = _Line(number, match["name"], label, kind, match["domain"], (match["condition"] or "").strip())
        is_mended = (kind, label) != (match["kind"], match["label"]) or text[match.end("kind")] == "("
        # jMetal repeats a parameter under each of its parents.
        if first := self.parameters.get(line.name):
            if (first.label, first.kind, first.domain.split()) != (label, kind, line.domain.split()):
                raise UserError(f"{line.name} is also defined in line {first.number}, differently. Rename one.")
            either = f"{first.condition} | {line.condition}" if first.condition and line.condition else ""
            line, is_mended, self.lines[number - 1] = first._replace(condition=either), True, ""
        if is_mended:
            self.lines[line.number - 1] = line.text()
        self.parameters[line.name] = line


def parse_space(text: str, path: str = "the parameter file", digits: int | None = None) -> ConfigurationSpace:
    """Whatever irace or a run would refuse is refused here, where the line is known."""
    file = _File(text, path, digits)
    if not file.parameters:
        raise UserError(f"{path} has no parameters. `autonsga parameters` prints a file to start from.")
    is_text = {line.name: line.kind[0] in "co" for line in file.parameters.values()}
    dimensions, forbidden = {}, []
    for line in file.parameters.values():
        with file.at(line.number):
            dimensions[line.name] = _dimension(line, is_text, file.digits)
    for number, condition in file.forbidden.items():
        with file.at(number):
            forbidden.append(read_expression(condition, is_text))
    try:
        parents_first = Space(list(dimensions.values())).parents_first
    except UserError as error:
        raise UserError(f"in {path}, {error}") from None
    for one in parents_first:
        with file.at(file.parameters[one.name].number):
            if one.ends:
                dimensions[one.name] = one._replace(domain=_span(one, dimensions))
            alone = ConfigurationSpace([one._replace(condition=True, ends=())])
            for value in dimensions[one.name].domain:
                alone.configuration({one.name: plain(value)})
    return ConfigurationSpace(list(dimensions.values()), forbidden, "\n".join(file.lines) + "\n")


def amended_space(space: ConfigurationSpace, constants: Mapping[str, Value], forbidden: str) -> ConfigurationSpace:
    """A file's space with more forbidden conditions, and with those of the constant flags that it does not set."""
    own = {parameter_named(one.flag).flag for one in space.dimensions if one.flag}
    added = (f'fixed.{flag} "--{flag} " c ({plain(value)})\n' for flag, value in constants.items() if flag not in own)
    rest, header, options = space.source.partition("\n[global]")
    if forbidden.strip():
        rest += f"\n{forbidden}" if space.forbidden else f"\n[forbidden]\n{forbidden}"
    return parse_space("".join(added) + rest + header + options)


def _dimension(line: _Line, is_text: Mapping[str, bool], digits: int) -> Dimension:
    kind, log = line.kind[0], line.kind.endswith("log")
    condition = read_expression(line.condition, is_text) if line.condition else True
    dimension = Dimension(line.name, line.label, kind, Levels(), log, condition, digits=digits)
    if is_text[line.name]:
        levels = [quoted or bare.strip() for quoted, bare in LEVEL.findall(line.domain.strip())]
        if log or not levels or len(set(levels)) < len(levels):
            raise UserError(f"{line.name} must list each of its values once, and cannot have a log scale.")
        numbers = [float(level) for level in levels if re.fullmatch(r"-?\d*\.?\d+", level)]
        if kind == "o" and len(numbers) == len(levels) and numbers != sorted(numbers):
            raise UserError(f"irace wants the values of {line.name} in increasing order.")
        return dimension._replace(domain=Levels(*levels))
    ends = _ends(line, is_text)
    if variables(*ends):
        if log:
            raise UserError(f"the range of {line.name} depends on another parameter, so irace has no log scale for it.")
        return dimension._replace(ends=ends)
    low, high = (evaluate(end, {}) for end in ends)
    if low is None or high is None or not -math.inf < low < high < math.inf:
        raise UserError(f"the range of {line.name} must have its lower end first. Write a constant as c (value).")
    if log and low <= 0:
        raise UserError(f"the range of {line.name} must be above 0 on a log scale.")
    if kind == "i" and (low % 1 or high % 1):
        raise UserError(f"the ends of {line.name} must be whole numbers, or its type r.")
    if not all(math.isclose(round(end, digits), end) for end in (low, high)):
        raise UserError(
            f"the range of {line.name} has more than the {digits} decimals that irace keeps. "
            "End the file with a line [global] and a line such as digits = 6."
        )
    return dimension._replace(domain=(float(low), float(high)))


def _ends(line: _Line, is_text: Mapping[str, bool]) -> tuple[Expression, ...]:
    """Each is a number or an expression, in quotes or not."""
    try:
        listed = parse(f"c({line.domain})")
        parts = listed.arguments if isinstance(listed, Call) else ()
        ends = [translate(parse(part) if isinstance(part, str) else part, is_text) for part in parts]
    except UserError as error:
        raise UserError(f"cannot follow the range of {line.name}: {str(error).removesuffix('?')}.") from None
    if len(ends) != 2 or any(end.is_text for end in ends):
        raise UserError(f"the range of {line.name} must be two numbers, with a point before any decimals.")
    if any(is_text[name] for end in ends for name in variables(end.expression)):
        raise UserError(f"irace lets the range of {line.name} depend only on parameters of type i or r.")
    return tuple(end.expression for end in ends)


def _span(dimension: Dimension, others: Mapping[str, Dimension]) -> tuple[float, float]:
    """The least and the greatest value of a range that depends on others."""
    names = sorted(variables(*dimension.ends))
    corners = itertools.islice(itertools.product(*(others[name].domain for name in names)), MOST_CORNERS)
    found = (evaluate(end, dict(zip(names, corner, strict=True))) for corner in corners for end in dimension.ends)
    ends = [int(end) if dimension.kind == "i" else end for end in found if end is not None and math.isfinite(end)]
    if not ends:
        raise UserError(f"the range of {dimension.name} is never two numbers. Change its ends.")
    return min(ends), max(ends)
