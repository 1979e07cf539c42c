"""Finds the header and the rows of a table as people save it: with any separator, a title, comments or empty rows."""

import csv
import re
from collections.abc import Iterable, Iterator
from io import StringIO
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from autonsga.common.errors import UserError
from autonsga.common.system import read_text
from autonsga.files.cells import NUMBER_LIKE, UNIT, Sheet, folded, line_error
from autonsga.files.csv_text import as_typed

SEPARATORS = (",", ";", "\t", "|", None)  # None stands for white space
TITLE_LINES, LONGEST_TITLE = 100, 2000  # how far down a header is looked for by its names
SAMPLE_LINES = 20  # enough to see which columns hold numbers
COMMENT = re.compile(r'[ \t"]*(?!#(N/A|NV|[A-Z/0]+[!?])"?([,;\s]|$))(#|%|//|```)')  # but #DIV/0! is a value
REMARK_AFTER_NUMBERS = re.compile(r"[-+\d.,;eE\s]*\s#")
QUOTED = re.compile(r'"[^"]*"')
SUMMARY = re.compile(r"(grand |sub)?total|sum|mean|average|median|min(imum)?|max(imum)?|std", re.IGNORECASE)


class Line(NamedTuple):
    number: int
    text: str


def read_sheet(path: str | Path, what: str, names: Iterable[str] = ()) -> Sheet:
    """The header is the line with the most of the `names`. Without such a line, it is the one above the numbers."""
    return parse_sheet(read_text(path, what), f"the {what} {path}", names)


def parse_sheet(text: str, source: str, names: Iterable[str] = ()) -> Sheet:
    names = [name.strip() for name in names]
    if sheet := _as_written(text, source, names):
        return sheet
    if re.match(r"\s*<(!doctype|html|\?xml|head|body)", text, re.IGNORECASE):
        raise UserError(f"{source} is a web page. Save the table itself, as CSV or as plain text.")
    lines = list(_lines(text) if '"' in text or "#" in text else map(Line._make, enumerate(text.split("\n"), 1)))
    filled = [line for line in lines if line.text.strip(' \t,;"')]
    try:
        sheet, first = _by_names(source, filled, set(map(folded, names))) or _by_numbers(source, filled)
        _fill(sheet, [line for line in lines if line.number >= first])
    except csv.Error:
        raise UserError(f"{source} has a cell that is far too long. Check that the file is a table.") from None
    return sheet


def _as_written(text: str, source: str, names: list[str]) -> Sheet | None:
    """Plain CSV that starts with these names, as ours does. It needs no guess, so its cells may hold anything."""
    reader = csv.reader(StringIO(text))
    try:
        header = list(map(as_typed, next(reader, [])))
        rows = list(reader) if len(names) > 1 and header[: len(names)] == names else None
    except csv.Error:
        return None
    if rows is None or not all(len(row) == len(header) and NUMBER_LIKE.fullmatch(row[0]) for row in rows):
        return None
    return Sheet(source, ",", header, rows, list(range(2, len(rows) + 2)), is_bare=False)


def _lines(text: str) -> Iterator[Line]:
    """A line break between quotes belongs to its cell."""
    lines, number, done = text.split("\n"), 0, 0
    while done < len(lines):
        start, line = done, lines[done]
        if '"' in line and line.count('"') % 2 and re.search(r'(^|[,;\t])"', QUOTED.sub("", line)):
            done = next((end for end in range(start + 1, len(lines)) if lines[end].count('"') % 2), start)
            line = "\n".join(lines[start : done + 1])
        if "#" in line and (remark := REMARK_AFTER_NUMBERS.match(line)) and remark[0].strip(" \t#"):
            line = remark[0][:-1]
        number, done = number + 1, done + 1
        yield Line(number, line)


def _cells(line: str, separator: str | None) -> list[str]:
    """Less the empty ones at the end."""
    if '"' in line:
        text = line if separator else line.strip()
        cells = next(csv.reader(StringIO(text), delimiter=separator or " ", skipinitialspace=True))
    else:
        cells = line.split(separator)
    while cells and not cells[-1].strip():
        cells.pop()
    return cells


def _headings(line: str, separator: str | None, below: str, uncomment: bool) -> list[str]:
    cells = [as_typed(cell) for cell in _cells(line.lstrip("#%/ ") if uncomment else line, separator)]
    if below.startswith('"1"') and len(cells) == len(_cells(below, separator)) - 1:
        return ["", *cells]  # R's write.table leaves the row labels without a name
    return cells


def _by_names(source: str, lines: list[Line], names: set[str]) -> tuple[Sheet, int] | None:
    """An empty sheet with its header, and the number of the first line below that."""
    best, best_score = None, (0, False)
    for place, line in enumerate(lines[:TITLE_LINES] if names else []):
        below = next((later.text for later in islice(lines, place + 1, None) if not COMMENT.match(later.text)), None)
        for separator in SEPARATORS:
            for uncomment in {False, bool(COMMENT.match(line.text))}:
                header = _headings(line.text, separator, below or "", uncomment)
                width = len(header) if below is None else len(_cells(below, separator))
                found = len(names.intersection(map(folded, header)))
                # A title may mention the names too.
                is_plausible = width == len(header) or (separator and not uncomment and found > 1)
                if is_plausible and found and (found, width == len(header)) > best_score:
                    best = Sheet(source, separator, header, is_bare=uncomment), line.number + 1
                    best_score = found, width == len(header)
        if best_score == (len(names), True) or len(line.text) > LONGEST_TITLE:
            break
    return best


def _separator(line: str) -> str | None:
    """In `0,5 0,7` the commas are decimal, and in `0.5, 0.7` they are not."""
    bare = QUOTED.sub("0", line).strip()
    for mark in ";\t|":
        if mark in bare and not (mark == "\t" and (",\t" in bare or re.search(r"\d +[-\d]", bare))):
            return mark
    words = bare.split()
    return None if len(words) > 1 and all(re.fullmatch(r"[^,.]+,[^,.]+|[^,]+", word) for word in words) else ","


def _numeric(cells: list[str]) -> list[bool]:
    return [bool(NUMBER_LIKE.fullmatch(cell.strip())) for cell in cells]


def _by_numbers(source: str, lines: list[Line]) -> tuple[Sheet, int]:
    """The rows start at the first line that is all numbers, or has them in the columns in which a typical row does."""
    content = [line for line in lines if not COMMENT.match(line.text)]
    separator: str | None = ","
    typical: list[bool] = []
    for line in reversed(content):
        separator = _separator(line.text)
        typical = _numeric(_cells(line.text, separator))
        if sum(typical) > 1:
            break
    for first in content:
        cells = _cells(first.text, separator)
        is_pandas_header = first is content[0] and cells == ["", *map(str, range(len(cells) - 1))]
        filled = _numeric([cell for cell in cells if cell.strip()])
        if (
            len(cells) > 1
            and not is_pandas_header
            and (all(filled) or (sum(typical) > 1 and _numeric(cells) == typical))
        ):
            break
    else:
        raise UserError(f"in {source}, there is no row of numbers. Give one point on each line.")
    sheet, start = Sheet(source, separator), first.number
    for line in lines[: lines.index(first)]:
        is_comment = bool(COMMENT.match(line.text))
        header = _headings(line.text, separator, first.text, is_comment)
        if len(header) == len(cells) and header[0] and any(_numeric(header)):
            if not is_comment and not sheet.header:
                raise line_error(source, line.number, "mixes numbers and text. Correct it, or start a title with #.")
        elif len(header) == len(cells) and (sheet.is_bare or not (is_comment or _is_units(header, cells))):
            sheet.header, sheet.is_bare, start = header, is_comment, line.number + 1
    return sheet, first.number if sheet.is_bare else start


def _fill(sheet: Sheet, lines: list[Line]) -> None:
    top = (_cells(line.text, sheet.separator) for line in lines[:SAMPLE_LINES] if not COMMENT.match(line.text))
    content = [cells for cells in top if cells] or [[""]]
    # Among words, one such as "#3" is a value.
    starts_with_text = not sheet.is_bare and not any(_numeric([cells[0] for cells in content]))
    width, after_gap = len(sheet.header), False
    for number, text in lines:
        cells = _cells(text, sheet.separator)
        if len(cells) == width and text[:1].isdigit() and sheet.rows and not after_gap:  # nearly every line
            sheet.rows.append(cells)
            sheet.lines.append(number)
            continue
        is_comment = COMMENT.match(text) and not (starts_with_text and len(cells) > 1 and text[1:2] != " ")
        if is_comment or not text.strip(" ") or cells == sheet.header != []:
            after_gap = True
            continue
        if not cells or (_is_footer(cells, sheet.rows[0]) if sheet.rows else _is_units(cells, content[-1])):
            continue
        width = width or len(cells)
        if len(cells) != width:
            if len(cells) > width or sheet.is_bare or (sheet.separator or "\n") not in text:
                other = "the header" if sheet.header else f"line {sheet.lines[0]}"
                problem = f"has {len(cells)} values, but {other} has {width}. Complete or remove it."
                raise line_error(sheet.source, number, problem)
            cells += [""] * (width - len(cells))
        if after_gap and sheet.rows:
            sheet.gaps.append(len(sheet.rows))
        sheet.rows.append(cells)
        sheet.lines.append(number)
        after_gap = False


def _is_units(cells: list[str], data: list[str]) -> bool:
    """Whether a row below the header only gives the units of the numbers in a row of `data`."""
    filled = [(cell.strip(), is_number) for cell, is_number in zip(cells, _numeric(data), strict=False) if cell.strip()]
    return any(is_number for _, is_number in filled) and all(UNIT.fullmatch(cell) for cell, _ in filled)


def _is_footer(cells: list[str], first: list[str]) -> bool:
    """A line of words below wider rows, or a total in a column of numbers."""
    if len(cells) == 1 < len(first):
        return len(cells[0].split()) > 1 and cells[0].lstrip()[0].isalpha()
    return bool(SUMMARY.fullmatch(cells[0].strip()) and NUMBER_LIKE.fullmatch(first[0].strip()))
