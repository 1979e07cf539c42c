"""The cells of a table that was read, by column: as text, or as numbers however they were written."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain

import numpy as np

from autonsga.common.errors import UserError
from autonsga.files.csv_text import as_typed
from autonsga.native.kernel import Matrix

NUMBER_LIKE = re.compile(r"[-+\u2212]?((?=[.,]*\d)[\d.,]+([de][-+]?\d+)?|nan|na|inf(inity)?)", re.IGNORECASE)
THOUSANDS = re.compile(r"-?[1-9]\d{0,2},\d{3}")
UNIT = re.compile(r"[-%$€£]|[\[(].*[\])]|([kmcµMG]?(g|m|s|N|Pa|Wh?|J|V|A|Hz|K)|EUR|USD|h|min|t|°C)(\^?[23²³])?(/\w+)?")
WITH_UNIT = re.compile(rf"[$€£] ?-?\d[\d.,]*|-?\d[\d.,]* ?(?!-)({UNIT.pattern})")


@dataclass
class Sheet:
    """Rows of equal length, as text. Errors name a row by its line in the file, which is its row in a spreadsheet."""

    source: str  # such as "the front a.csv"
    separator: str | None
    header: list[str] = field(default_factory=list)  # empty if there is none
    rows: list[list[str]] = field(default_factory=list)
    lines: list[int] = field(default_factory=list)
    gaps: list[int] = field(default_factory=list)  # the rows that follow an empty line, a comment or a second header
    is_bare: bool = True  # no header, except perhaps in a comment

    def error(self, row: int, problem: str) -> UserError:
        """`problem` continues "line 7 ...", and ends with the remedy."""
        return line_error(self.source, self.lines[row], problem)

    def column(self, name: str) -> int | None:
        """Where the header has this name: as it is, or else in any letter case and with spaces for underscores."""
        alike = self._places.get(folded(name), [])
        found = [column for column in alike if self.header[column] == name.strip()] or alike
        if len(found) > 1:
            raise UserError(f"{self.source} has {len(found)} columns named '{name}'. Rename all but one.")
        return found[0] if found else None

    @cached_property
    def _places(self) -> dict[str, list[int]]:
        places: dict[str, list[int]] = {}
        for column, name in enumerate(self.header):
            places.setdefault(folded(name), []).append(column)
        return places

    def texts(self, column: int) -> list[str]:
        return [as_typed(row[column]) for row in self.rows]

    def values(self, column: int) -> list[str]:
        """`texts`, with a point for the decimal comma in each number."""
        texts = self.texts(column)
        self._check_marks([text if NUMBER_LIKE.fullmatch(text) else "" for text in texts], 1)
        return [
            text.replace(",", ".").replace("\u2212", "-") if NUMBER_LIKE.fullmatch(text) else text for text in texts
        ]

    def is_numeric(self, column: int) -> bool:
        """Whether any of its cells is a number, or is meant as one, like `3 kg` or `$3`."""
        cells = (row[column].strip() for row in self.rows)
        return any(NUMBER_LIKE.fullmatch(cell) or WITH_UNIT.fullmatch(cell) for cell in cells)

    def numbers(self, columns: Sequence[int], missing: bool = False) -> Matrix:
        """Finite numbers. With `missing`, an empty cell or NA gives NaN, and NaN and infinity stay what they are."""
        cells = [row[column] for row in self.rows for column in columns]
        try:
            values = np.array(cells, float)
        except ValueError:
            self._check_marks(cells, len(columns))
            values = np.array([self._number(cell, place // len(columns)) for place, cell in enumerate(cells)])
        if not missing and not np.isfinite(values).all():
            place = int(np.isfinite(values).argmin())
            raise self.not_a_number(place // len(columns), cells[place])
        return values.reshape(len(self.rows), len(columns))

    def _number(self, cell: str, row: int) -> float:
        try:
            return float(cell.replace(",", ".").replace("\u2212", "-").lower().replace("d", "e"))  # 1D-3 is Fortran's
        except ValueError:
            if cell.strip().lower() in ("", "na", "n/a", "#n/a"):
                return np.nan
            raise self.not_a_number(row, cell) from None

    def not_a_number(self, row: int, cell: str) -> UserError:
        return self.error(row, f"has '{cell.strip()[:40]}', which is not a finite number. Correct or remove it.")

    def _check_marks(self, cells: list[str], width: int) -> None:
        """A comma is a decimal mark, unless it may part thousands."""
        commas = (place for place, cell in enumerate(cells) if "," in cell and NUMBER_LIKE.fullmatch(cell.strip()))
        if (comma := next(commas, None)) is None:
            return
        point = next((place for place, cell in enumerate(cells) if "." in cell), None)
        if point is not None:
            problem = "brings both commas and points into numbers. Save them without thousands marks."
            raise self.error(max(point, comma) // width, problem)
        if self.separator != ";" and all(THOUSANDS.fullmatch(cells[place].strip()) for place in chain([comma], commas)):
            problem = f"has '{cells[comma]}', whose comma may mark thousands or decimals. Write it without a comma."
            raise self.error(comma // width, problem)


def folded(name: str) -> str:
    return " ".join(name.replace("_", " ").casefold().split())


def line_error(source: str, line: int, problem: str) -> UserError:
    return UserError(f"in {source}, line {line} {problem}")
