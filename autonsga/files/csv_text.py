"""CSV in which text stays text when a spreadsheet opens it."""

import csv
import re
from collections.abc import Iterable, Sequence
from io import StringIO
from typing import Any

# A spreadsheet takes such a cell for a formula, unless it is a plain list of flags. An apostrophe before it says
# that it is text. One that the text has of its own gets another, so that it reads back.
FORMULA = re.compile(r"(?!--[a-zA-Z][\w .=+-]*$)'*[=+\-@\t\r]")


def csv_text(rows: Iterable[Sequence[Any]]) -> str:
    text = StringIO()
    inert = ([f"'{cell}" if isinstance(cell, str) and FORMULA.match(cell) else cell for cell in row] for row in rows)
    csv.writer(text, lineterminator="\n").writerows(inert)
    return text.getvalue()


def as_typed(cell: str) -> str:
    """The text of a cell, less the spaces around it and the apostrophe that `csv_text` adds."""
    cell = cell.strip(" ")
    return (cell[1:] if cell.startswith("'") and FORMULA.match(cell, 1) else cell).strip()
