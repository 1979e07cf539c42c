"""A table of numbers as people save it: with any usual separator, decimal commas, a title, a header or comments."""

import csv
import math
import re

import numpy as np

from autonsga.common.errors import UserError
from autonsga.native.kernel import Matrix

ROW_LABELS = {"", "#", "id", "index", "no", "no.", "row", "unnamed: 0"}
NUMBER_LIKE = re.compile(r"[-+\u2212]?([\d.,]*\d[\d.,]*(e[-+]?\d+)?|nan|na|inf(inity)?)", re.IGNORECASE)
SPREADSHEET_ERROR = re.compile(r'#(N/A|NV|[A-Z/0]+[!?])"?([,;\s]|$)')


def _separator(line: str) -> str | None:
    """None stands for white space. In `0,5 0,7` the commas are decimal, and in `0.5, 0.7` they are not."""
    bare = re.sub(r'"[^"]*"', "0", line).strip()
    for mark in ";\t|":
        if mark in bare and not (mark == "\t" and ",\t" in bare):
            return mark
    words = bare.split()
    return None if len(words) > 1 and all(re.fullmatch(r"[^,]+(,[^,]+)?", word) for word in words) else ","


def _cells(line: str, separator: str | None) -> list[str]:
    if '"' in line:
        cells = next(
            csv.reader([line if separator else line.strip()], delimiter=separator or " ", skipinitialspace=True)
        )
    else:
        cells = line.split(separator)
    while cells and not cells[-1].strip():
        cells.pop()
    return cells


def _is_comment(line: str) -> bool:
    start = line.lstrip(' \t"')
    return start.startswith(("#", "%", "//")) and not SPREADSHEET_ERROR.match(start)


def parse_table(text: str) -> tuple[list[str], Matrix]:
    """The header, which may be empty, and the numbers. Columns of text, and a first one of row labels, are left out."""
    lines = [(number, line) for number, line in enumerate(text.splitlines(), 1) if line.strip(' \t,;"')]
    content = [(number, line.partition(" #")[0]) for number, line in lines if not _is_comment(line)]
    separator = _separator(next((line for _, line in reversed(content) if re.search(r"\d", line)), ""))
    rows = [(number, _cells(line, separator)) for number, line in content]
    last = _numeric(rows[-1][1]) if rows else []
    first = next((place for place, (_, cells) in enumerate(rows) if _is_data(cells, place, last)), None)
    if first is None:
        raise UserError("there is no row of numbers. Give one point on each line.")
    width, header = len(rows[first][1]), []
    for number, line in (entry for entry in lines[: rows[first][0]] if entry[0] < rows[first][0]):
        cells = [cell.strip().removeprefix("'") for cell in _cells(line.lstrip("#%/ "), separator)]
        if len(cells) == width and cells[0] and any(map(NUMBER_LIKE.fullmatch, cells)):
            if not _is_comment(line):
                raise UserError(f"line {number} mixes numbers and text. Correct it, or start a title with #.")
        elif len(cells) == width:
            header = cells
        elif len(cells) == width - 1 > 1 and content[first][1].startswith('"1"'):
            header = ["", *cells]  # R's write.table leaves the row labels without a name
    rows = rows[first:]
    for number, cells in rows:
        if len(cells) != width:
            raise UserError(
                f"line {number} has {len(cells)} values, but line {rows[0][0]} has {width}. Complete or remove it."
            )
    columns = [
        column for column in range(width) if any(NUMBER_LIKE.fullmatch(cells[column].strip()) for _, cells in rows)
    ]
    if header and header[0].lower() in ROW_LABELS and 0 in columns:
        columns.remove(0)
    return [header[column] for column in columns] if header else [], _numbers(rows, columns)


def _numeric(cells: list[str]) -> list[bool]:
    return [bool(NUMBER_LIKE.fullmatch(cell.strip())) for cell in cells]


def _is_data(cells: list[str], place: int, last: list[bool]) -> bool:
    """Whether a row is all numbers, or has them in the columns in which the last row does."""
    filled = [cell for cell in cells if cell.strip()]
    if not filled or (place == 0 and cells == ["", *map(str, range(len(filled)))]):  # pandas' default header
        return False
    return all(_numeric(filled)) or (sum(last) > 1 and _numeric(cells) == last)


def _numbers(rows: list[tuple[int, list[str]]], columns: list[int]) -> Matrix:
    values, marks = [], set()
    for number, cells in rows:
        for cell in map(cells.__getitem__, columns):
            marks.add("," if "," in cell else "." if "." in cell else "")
            try:
                values.append(float(cell.replace(",", ".").replace("\u2212", "-")))
            except ValueError:
                values.append(math.nan)
            if not math.isfinite(values[-1]):
                raise UserError(
                    f"line {number} has '{cell.strip()}', which is not a finite number. Correct or remove it."
                )
        if marks >= {",", "."}:
            raise UserError(
                f"line {number} brings both commas and points into numbers. Save them without thousands marks."
            )
    return np.array(values).reshape(len(rows), -1)
