"""irace's parameter file: generated from a space, or read from the user's own."""

import re
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from autonsga.algorithms.spaces import SPACES, Dimension, Space, generate
from autonsga.common.errors import UserError, unknown
from autonsga.common.system import read_text
from autonsga.parameters.conditions import holds
from autonsga.parameters.declaration import Domain, Levels, Value

LINE = re.compile(
    r"""(?P<name>[\w.]+)\s+"(?P<label>[^"]*)"\s+(?P<kind>[coir])(?P<log>\s*,\s*log)?
        \s*\((?P<domain>[^()]*)\)\s*(\|(?P<condition>.+))?""",
    re.VERBOSE,
)


def plain(value: Value) -> str:
    """A value as irace's files want it: never in scientific notation."""
    return np.format_float_positional(value, trim="-") if isinstance(value, float) else str(value)


def parameter_text(space: Space) -> str:
    """Ordered values are written as categories, because irace 4 samples ordinal parameters wrongly."""
    if space.source:
        return space.source
    rows = [
        (one.name, f'"{one.label}"', one.kind + ",log" * one.log, f"({', '.join(map(plain, one.domain))})")
        for one in space.dimensions
    ]
    widths = [min(44, max(len(row[column]) for row in rows)) for column in range(4)]
    lines = (
        " ".join(map(str.ljust, row, widths)) + (f" | {one.condition}" if one.condition else "")
        for row, one in zip(rows, space.dimensions, strict=True)
    )
    return "".join(f"{line.rstrip()}\n" for line in lines)


def load_space(given: str | Path, changes: Mapping[str, Any] | None = None, drop: Collection[str] = ()) -> Space:
    """A space from its name or from a parameter file."""
    if str(given).lower() in SPACES:
        return generate(str(given).lower(), changes, drop)
    if not Path(given).exists() and Path(given).stem == str(given):
        raise unknown("space", str(given), SPACES, "Choose paper or extended, or give an irace parameter file")
    if changes or drop:
        raise UserError(f"`parameters` and `drop` change a generated space only. Edit {given} instead.")
    text, dimensions = read_text(given, "parameter file"), []
    for number, line in enumerate(text.splitlines(), 1):
        line = line.partition("#")[0].strip()
        if line.startswith("["):  # [forbidden] and [global] are irace's business
            break
        try:
            dimensions += [_dimension(line)] if line else []
        except UserError as error:
            raise UserError(f"in {given}, line {number}: {error}") from None
    if not dimensions:
        raise UserError(f"{given} has no parameters. `autonsga parameters` prints a file to start from.")
    return Space(dimensions, text if text.endswith("\n") else text + "\n")


def _dimension(line: str) -> Dimension:
    if not (match := LINE.fullmatch(line)):
        raise UserError('expected: name "--flag " type (values) | condition.')
    values = [value.strip().strip("\"'") for value in match["domain"].split(",")]
    domain: Domain = Levels(*values)
    if match["kind"] in "ir":
        try:
            low, high = map(float, values)
        except ValueError:
            raise UserError(f"the range of {match['name']} must be two numbers.") from None
        domain = (low, high)
    dimension = Dimension(
        match["name"], match["label"], match["kind"], domain, bool(match["log"]), match["condition"] or ""
    )
    holds(dimension.condition, {})
    for value in domain:
        Space([dimension]).configuration({dimension.name: plain(value)})
    return dimension
