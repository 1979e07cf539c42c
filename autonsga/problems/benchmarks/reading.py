"""The lines of numbers in instance files, as they are published or as a spreadsheet saves them."""

import math
import re
from pathlib import Path
from typing import NamedTuple

from autonsga.common.errors import UserError
from autonsga.common.system import read_text

NUMBER = re.compile(r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?")
COMMENT = re.compile(r"(?<![^\s\"])#(?![A-Z/0]+[!?]|N/A).*")  # #DIV/0! is a spreadsheet's error
COMMA_IN_NUMBER = re.compile(r"[0-9],[0-9]")
THOUSANDS_OR_DECIMALS = re.compile(r"[-+]?[1-9][0-9]{0,2},[0-9]{3}")
LARGEST = 1e15  # beyond it, sums of whole numbers are not exact


class Line(NamedTuple):
    path: Path
    number: int
    cells: list[str]

    def error(self, cause: str) -> UserError:
        return UserError(f"{self.path}, line {self.number}: {cause}")

    @property
    def is_label(self) -> bool:
        """Whether it is words, such as a title or the names of columns, and not numbers of which one is mistyped."""
        numbers = sum(bool(re.match(r"[-+.]?[0-9]", cell)) for cell in self.cells)
        return not NUMBER.fullmatch(self.cells[0]) and 2 * numbers <= len(self.cells) and not self.cells[0][0].isdigit()

    def numbers(self, what: str, count: int | None = None, least: float = -LARGEST) -> list[float]:
        if count is not None and len(self.cells) != count:
            found = len(self.cells)
            raise self.error(f"expected {what}: {count:,} numbers, but there are {found:,}. Mend the line.")
        values = []
        for cell in self.cells:
            if THOUSANDS_OR_DECIMALS.fullmatch(cell):
                raise self.error(f"the comma in {cell} may mark thousands or decimals. Write it without a comma.")
            value = float(cell.replace(",", ".")) if NUMBER.fullmatch(cell.replace(",", ".")) else math.nan
            if not least <= value <= LARGEST:
                raise self.error(f"{cell[:40]!r} in {what} is not a number from {least:g} to {LARGEST:g}. Mend it.")
            values.append(value)
        return values

    def size(self, what: str, value: float, least: int, most: int) -> int:
        if not (value.is_integer() and least <= value <= most):
            raise self.error(f"the number of {what} must be a whole number from {least:,} to {most:,}, not {value:g}.")
        return int(value)


def read_lines(path: Path, what: str) -> list[Line]:
    """The lines that hold anything but a comment."""
    lines = []
    for number, text in enumerate(read_text(path, what).split("\n"), 1):
        if cells := _cells(COMMENT.sub("", text)):
            lines.append(Line(path, number, cells))
    if not lines:
        raise UserError(f"the {what} {path} is empty. Check the path.")
    return lines


def _cells(text: str) -> list[str]:
    """Commas separate cells, unless something else does: then those between digits are part of a number."""
    cells = [cell for word in re.split(r'[\s;|"]+', text) if (cell := word.strip(","))]
    if len(cells) > 1 and all(cell.count(",") == len(COMMA_IN_NUMBER.findall(cell)) for cell in cells):
        return cells
    return [part for cell in cells for part in cell.split(",") if part]
