"""Front files: reading them as people save them, and writing ours."""

import csv
import json
import re
from collections.abc import Iterable, Sequence
from io import StringIO
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from autonsga.common.errors import UserError
from autonsga.common.system import read_text, write_whole
from autonsga.files.numeric_text import parse_table
from autonsga.native.kernel import Matrix

if TYPE_CHECKING:
    from autonsga.problems.base import BaseProblem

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
    is_named = any(name != f"f{number}" for number, name in enumerate(problem.objective_names, 1))
    if is_named or (problem.signs < 0).any():
        columns = {"format": 1, "objectives": problem.objective_names, "maximize": (problem.signs < 0).tolist()}
        files[f"{name}.json"] = json.dumps(columns) + "\n"
    return files


def write_front(path: Path, problem: "BaseProblem", objectives: Matrix, variables: Matrix) -> None:
    files, had_note = front_files(path.name, problem, objectives, variables), bool(_note_beside(path))
    for name, text in files.items():
        write_whole(path.with_name(name), text)
    if had_note and len(files) == 1:  # it would give these objectives the signs of an earlier problem
        path.with_name(f"{path.name}.json").unlink()


def read_front(path: str | Path, what: str = "front", objective_names: Sequence[str] = ()) -> FrontFile:
    """The objectives in a file. A header picks them out by `objective_names`, or else as f1, f2 and so on."""
    text = read_text(path, what)
    try:
        header, points = parse_table(text)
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
