"""Front files: reading them as people save them, and writing ours."""

import csv
import json
import math
import re
from collections.abc import Iterable, Sequence
from io import StringIO
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from autonsga.errors import UserError
from autonsga.native.kernel import Matrix
from autonsga.system import read_text, write_whole

if TYPE_CHECKING:
    from autonsga.problems.base import BaseProblem

ROW_LABELS = {"", "#", "id", "index", "no", "no.", "row", "unnamed: 0"}
NUMBER_LIKE = re.compile(r"[-+\u2212]?([\d.,]*\d[\d.,]*(e[-+]?\d+)?|nan|na|inf(inity)?)", re.IGNORECASE)
# A spreadsheet takes such a cell for a formula, unless it is a plain list of flags.
FORMULA = re.compile(r"(?!--[a-zA-Z][\w .=+-]*$)[=+\-@\t\r]")


class FrontFile(NamedTuple):
    points: Matrix
    names: list[str]  # empty without a header
    maximize: list[bool]


def csv_text(rows: Iterable[Sequence[Any]]) -> str:
    """CSV in which text stays text when a spreadsheet opens it."""
    text = StringIO()
    inert = ([f"'{cell}" if isinstance(cell, str) and FORMULA.match(cell) else cell for cell in row] for row in rows)
    csv.writer(text, lineterminator="\n").writerows(inert)
    return text.getvalue()


def front_files(name: str, problem: "BaseProblem", objectives: Matrix, variables: Matrix) -> dict[str, str]:
    """The CSV under `name` and, where its header does not tell the objectives apart, a note beside it that does."""
    header = csv_text([[*problem.objective_names, *problem.variable_names]])
    rows = np.hstack([objectives, variables]).tolist()
    files = {name: header + "".join([",".join(map(repr, row)) + "\n" for row in rows])}
    if problem.objective_names[0] != "f1" or (problem.signs < 0).any():
        columns = {"format": 1, "objectives": problem.objective_names, "maximize": (problem.signs < 0).tolist()}
        files[f"{name}.json"] = json.dumps(columns) + "\n"
    return files


def write_front(path: Path, problem: "BaseProblem", objectives: Matrix, variables: Matrix) -> None:
    for name, text in front_files(path.name, problem, objectives, variables).items():
        write_whole(path.with_name(name), text)


def read_front(path: str | Path, what: str = "front", objective_names: Sequence[str] = ()) -> FrontFile:
    """The objectives in a file. A header picks them out by `objective_names`, or else as f1, f2 and so on."""
    numbered = [
        (number, line) for number, line in enumerate(read_text(path, what).splitlines(), 1) if line.strip(' \t,;"')
    ]
    try:
        header, points = _table(numbered)
    except UserError as error:
        raise UserError(f"in the {what} {path}, {error}") from None
    noted = _note_beside(Path(path))
    lowered = [name.lower() for name in header]
    usual = sorted((name for name in lowered if re.fullmatch(r"f\d+", name)), key=lambda name: int(name[1:]))
    choices = ([name.strip().lower() for name in names] for names in (objective_names, noted, usual))
    if chosen := next((names for names in choices if len(names) > 1 and set(names) <= set(lowered)), None):
        columns = [lowered.index(name) for name in chosen]
    elif sum(bool(re.fullmatch(r"x\d+", name)) for name in lowered) in range(1, len(header) - 1):
        columns = [column for column, name in enumerate(lowered) if not re.fullmatch(r"x\d+", name)]
    else:
        columns = list(range(points.shape[1]))
    names = [header[column] for column in columns] if header else []
    return FrontFile(points[:, columns], names, [noted.get(name, False) for name in names] or [False] * len(columns))


def _note_beside(path: Path) -> dict[str, bool]:
    """The objectives that `front_files` noted, and whether each is maximised."""
    try:
        note = json.loads(path.with_name(f"{path.name}.json").read_text(encoding="utf-8"))
        return dict(zip(note["objectives"], note["maximize"], strict=True))
    except (OSError, ValueError, KeyError, TypeError):
        return {}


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


def _table(lines: list[tuple[int, str]]) -> tuple[list[str], Matrix]:
    """The header, if there is one, and the numbers."""
    numeric = (line for _, line in reversed(lines) if line.lstrip()[0] not in "#%" and re.search(r"\d", line))
    separator = _separator(next(numeric, lines[-1][1] if lines else "").partition("#")[0])
    above: list[tuple[int, list[str], bool]] = []
    rows: list[tuple[int, list[str]]] = []
    for number, line in lines:
        is_comment = line.lstrip(' \t"').startswith(("#", "%", "//"))
        if rows and not is_comment:
            rows.append((number, _cells(line.partition("#")[0], separator)))
        elif not rows:
            cells = [
                cell.strip()
                for cell in _cells(line.lstrip("#%/ ") if is_comment else line.partition(" #")[0], separator)
            ]
            if not is_comment and cells and all(NUMBER_LIKE.fullmatch(cell) for cell in cells[bool(not cells[0]) :]):
                (rows if cells[0] else above).append((number, cells) if cells[0] else (number, cells, False))  # type: ignore[arg-type]
            else:
                above.append((number, cells, is_comment))
    if not rows:
        raise UserError("there is no row of numbers. Give one point on each line.")
    width = len(rows[0][1])
    header: list[str] = []
    for number, cells, is_comment in above:
        if len(cells) == width:
            if not is_comment and cells[0] and any(NUMBER_LIKE.fullmatch(cell) for cell in cells):
                raise UserError(
                    f"line {number} mixes numbers and text. Correct it, or start it with # if it is a title."
                )
            header = [cell.removeprefix("'") for cell in cells]
    if header and above[-1][2] is False and len(above[-1][1]) != width:
        header = []
    if not header and above and not above[-1][2] and len(above[-1][1]) == width - 1 >= 2 and separator:
        header = ["", *above[-1][1]]  # R's write.table leaves the row labels without a name
    skip = int(bool(header) and header[0].lower() in ROW_LABELS)
    return header[skip:], _numbers(rows, width)[:, skip:]


def _numbers(rows: list[tuple[int, list[str]]], width: int) -> Matrix:
    values, marks = [], set()
    for number, cells in rows:
        if len(cells) != width:
            raise UserError(
                f"line {number} has {len(cells)} values, but line {rows[0][0]} has {width}. Complete or remove it."
            )
        for cell in cells:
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
    return np.array(values).reshape(-1, width)
