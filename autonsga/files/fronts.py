"""Writes a front as CSV, with a note beside it where the header alone does not say what the objectives are."""

import json
import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from autonsga.common.errors import UserError
from autonsga.common.system import is_stream, read_text, write_whole
from autonsga.files.csv_text import csv_text
from autonsga.native.kernel import Matrix, Vector

NOTE_FORMAT = 1
Cells = Matrix | Sequence[Sequence[Any]]
Columns = Mapping[str, Sequence[Any]]


class Tabulated(Protocol):
    """What a front file needs of an encoding."""

    names: list[str]

    @property
    def is_plain(self) -> bool: ...

    def cells(self, numbers: Matrix) -> Sequence[Sequence[Any]]: ...


class Named(Protocol):
    """What a front file needs of a problem."""

    objective_names: list[str]
    signs: Vector

    @property
    def encoding(self) -> Tabulated: ...


def front_files(
    name: str, problem: Named, objectives: Matrix, variables: Cells, more: Columns | None = None
) -> dict[str, str]:
    """The CSV under `name`, and its note if it needs one.

    `variables` are a result's, or rows of cells. The columns in `more` follow them.
    """
    header = [*problem.objective_names, *problem.encoding.names, *(more or {})]
    if isinstance(variables, np.ndarray) and problem.encoding.is_plain and not more:
        rows = "".join([",".join(map(repr, row)) + "\n" for row in np.hstack([objectives, variables]).tolist()])
    else:
        cells = problem.encoding.cells(variables) if isinstance(variables, np.ndarray) else variables
        parts = zip(objectives.tolist(), cells, *(more or {}).values(), strict=True)
        rows = csv_text([*values, *design, *others] for values, design, *others in parts)
    files = {name: csv_text([header]) + rows}
    if _needs_note(problem, header):
        note = {"format": NOTE_FORMAT, "objectives": problem.objective_names, "maximize": (problem.signs < 0).tolist()}
        files[f"{name}.json"] = json.dumps(note) + "\n"
    return files


def _needs_note(problem: Named, header: list[str]) -> bool:
    count = len(problem.objective_names)
    is_plain = header[:count] == [f"f{number}" for number in range(1, count + 1)] and (problem.signs > 0).all()
    return not (is_plain and all(re.fullmatch(r"x\d+", name) for name in header[count:]))


def write_front(path: Path, problem: Named, objectives: Matrix, variables: Cells, more: Columns | None = None) -> None:
    text, *note = front_files(path.name, problem, objectives, variables, more).values()
    write_whole(path, text)
    if is_stream(path):
        return
    if note:
        _check_note_is_free(path)
        write_whole(_note_path(path), note[0])
    elif note_beside(path):  # it would give these objectives the signs of an earlier problem
        _note_path(path).unlink()


def check_new_file(path: Path, overwrite: bool) -> None:
    """Refuse, before the work, a name that cannot be written or that holds something of the user's."""
    if is_stream(path):
        return
    if path.is_dir() or (path.exists() and not overwrite):
        raise UserError(f"{path} exists. Choose another name, or add --overwrite to replace a file.")
    target = Path(os.path.realpath(path))
    if target.is_symlink() or not target.parent.is_dir() or not os.access(target.parent, os.W_OK):
        raise UserError(f"cannot write to {path}. Choose a folder that exists and that you can write.")


def check_front_path(path: Path, overwrite: bool) -> None:
    """`check_new_file`, for a front and its note."""
    check_new_file(path, overwrite)
    if not is_stream(path):
        _check_note_is_free(path)


def _check_note_is_free(path: Path) -> None:
    if os.path.lexists(_note_path(path)) and not note_beside(path):
        raise UserError(
            f"{_note_path(path)} is not a file of autonsga's, and is where the objectives of {path} are noted. "
            "Choose another name for the front."
        )


def _note_path(path: Path) -> Path:
    """Beside the file itself, so that it holds for every link to it."""
    return Path(f"{os.path.realpath(path) if path.is_symlink() else path}.json")


def note_beside(path: Path) -> dict[str, bool]:
    """The objectives that `front_files` noted, and whether each is maximised."""
    if not os.path.isfile(_note_path(path)):
        return {}
    try:
        note = json.loads(read_text(_note_path(path), "note"))
        if note.keys() != {"format", "objectives", "maximize"}:
            return {}
        return {str(name): bool(sense) for name, sense in zip(note["objectives"], note["maximize"], strict=True)}
    except (ValueError, AttributeError, TypeError):
        return {}
