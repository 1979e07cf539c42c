"""Reads the fronts in a file: ours, other libraries', and those that people type or save from a spreadsheet."""

import re
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np

from autonsga.common.dominance import non_dominated
from autonsga.common.errors import UserError, unknown
from autonsga.common.naming import listed
from autonsga.common.system import read_text
from autonsga.files.cells import Sheet, folded
from autonsga.files.fronts import note_beside
from autonsga.files.sheets import SUMMARY, parse_sheet
from autonsga.native.kernel import Matrix

# Names of columns, as `folded` spells them.
OBJECTIVE = re.compile(r"(f|obj|objectives?|values|fitness) ?\[?(\d{1,3})\]?")
VARIABLE = re.compile(r"(x|var|variables?) ?\[?\d+\]?|params .*")
RUN = re.compile(r"(run|seed|set|rep|repetition|replicate|replication|execution)( ?(id|no\.?|number))?|random seed")
GROUP = re.compile(r"(algorithm|algo|method|solver|optimi[sz]er|configuration|config|problem|instance)( ?name)?")
VIOLATION = re.compile(r"cv|(constraint )?violation")
BOOKKEEPING = re.compile(
    r"|#|id|index|no\.?|number|row|point|solution|trial|unnamed: 0|gen|generation|iteration|nfe|evaluations?"
    r"|rank|crowding( distance)?|feasible|(g|constraint) ?\d+"
)
MOEA_SIZE = re.compile(r"^# *(?:NumberOf)?(Variables|Objectives) *= *(\d{1,9}) *$", re.MULTILINE)


class FrontFile(NamedTuple):
    runs: dict[str, Matrix]  # by label. A file that does not tell runs apart has one, labelled ""
    names: list[str]  # empty without a header
    maximize: list[bool]
    remarks: tuple[str, ...] = ()  # how the file was read, where it allows another reading
    sheet: Sheet | None = None
    rows: Sequence[int] = ()  # the sheet's row of each of the `points`
    columns: Sequence[int] = ()  # those of the objectives
    varied: Sequence[str] = ()  # the columns such as `algorithm` that have several values

    @property
    def points(self) -> Matrix:
        """Those of all the runs."""
        return np.concatenate(list(self.runs.values()))


def read_front(
    path: str | Path,
    what: str = "front",
    objective_names: Sequence[str] = (),
    *,
    variable_names: Sequence[str] = (),
    insist: bool = False,
    pool: bool = False,
) -> FrontFile:
    """A header picks out the objectives by `objective_names`, which it must have if we `insist`, or else as f1, f2...

    With `pool`, runs are not told apart.
    """
    if insist and len(objective_names) < 2:
        raise UserError("a front has two or more objectives. Name each of them.")
    text, source = read_text(path, what), f"the {what} {path}"
    if len(sizes := dict(MOEA_SIZE.findall(text))) == 2:
        front = _result_set(text, source, int(sizes["Variables"]), int(sizes["Objectives"]))
        return front._replace(runs={"": front.points}) if pool else front
    noted = note_beside(Path(path))
    sheet = parse_sheet(
        text, source, dict.fromkeys([*noted, *objective_names] if noted else [*objective_names, "f1", "f2"])
    )
    ours = _all_of(sheet, list(noted))
    taken = {sheet.column(name) for name in variable_names}
    free = [] if ours else [column for column in range(len(sheet.header)) if column not in taken]
    columns = _all_of(sheet, objective_names)
    remarks: list[str] = []
    if not columns and insist:
        missing = [name for name in objective_names if sheet.column(name) is None]
        if not missing:
            raise UserError(f"the objectives {listed(list(objective_names))} repeat a column. Name each of them once.")
        raise unknown(f"column of {source}", missing[0], sheet.header, "" if sheet.header else "Give the file a header")
    if not columns:
        columns = ours or _numbered(sheet, free) or _remaining(sheet, free, remarks)
        _check_order(sheet, columns, objective_names)
    free = [column for column in free if column not in columns]
    _drop_totals(sheet, columns)
    is_kept = _feasible(sheet, free)
    points = sheet.numbers(columns, missing=True)
    if not np.isfinite(points[is_kept]).all():
        row, place = np.argwhere(~np.isfinite(points) & is_kept[:, None])[0]
        raise sheet.not_a_number(row, sheet.rows[row][columns[place]])
    if not sheet.header:
        remarks += _doubts(sheet, points)
    groups = {"": np.arange(len(points))} if pool else _by_label(sheet, free) or _by_gaps(sheet, points, remarks)
    names = [sheet.header[column] for column in columns] if sheet.header else []
    senses = dict(zip(ours, noted.values(), strict=False))
    kept = {label: rows[is_kept[rows]] for label, rows in groups.items()}
    return FrontFile(
        {label: points[rows] for label, rows in kept.items()},
        names,
        [senses.get(column, False) for column in columns],
        tuple(remarks),
        sheet,
        np.concatenate(list(kept.values())).tolist(),
        columns,
        [sheet.header[column] for column in _matching(sheet, free, GROUP) if len({*sheet.texts(column)} - {""}) > 1],
    )


def _all_of(sheet: Sheet, names: Sequence[str]) -> list[int]:
    """The columns of these names, if the sheet has each of them."""
    columns = [column for name in names if (column := sheet.column(name)) is not None]
    return columns if len(set(columns)) == len(names) else []


def _matching(sheet: Sheet, columns: list[int], *patterns: re.Pattern[str]) -> list[int]:
    return [column for column in columns if any(one.fullmatch(folded(sheet.header[column])) for one in patterns)]


def _numbered(sheet: Sheet, free: list[int]) -> list[int]:
    """The columns f1, f2 and so on. Some count from f0, but after f1 and f2 that is a variable."""
    numbers: dict[int, int] = {}
    for column in _matching(sheet, free, OBJECTIVE):
        number = int(re.sub(r"\D", "", sheet.header[column]))
        if number in numbers:
            raise UserError(f"{sheet.source} has two columns for objective {number}. Rename or remove one.")
        if number > 0 or len(numbers) < 2:
            numbers[number] = column
    return [numbers[number] for number in sorted(numbers)] if len(numbers) > 1 else []


def _remaining(sheet: Sheet, free: list[int], remarks: list[str]) -> list[int]:
    """The columns of numbers, less those whose names say that they are no objectives."""
    if not sheet.header:
        return [column for column in range(len(sheet.rows[0])) if sheet.is_numeric(column)]
    columns = [column for column in free if sheet.is_numeric(column) or not sheet.rows]
    numeric = len(columns)
    keys = _matching(sheet, columns, RUN, GROUP)
    columns = [column for column in columns if column not in keys]
    for patterns in ((VARIABLE,), (BOOKKEEPING, VIOLATION)):
        others = set(_matching(sheet, columns, *patterns))
        if len(columns) - len(others) > 1:
            columns = [column for column in columns if column not in others]
    if len(columns) < 2:
        raise UserError(f"{sheet.source} has fewer than two columns of numbers. Give one for each objective.")
    if numeric > 2:
        remarks.append(
            f"The objectives in {sheet.source} are taken to be {listed([sheet.header[c] for c in columns])}."
        )
    return columns


def _check_order(sheet: Sheet, columns: list[int], expected: Sequence[str]) -> None:
    """Columns of other names count by their places. That is wrong if an expected name stands in another place."""
    for place, name in enumerate(expected):
        if sheet.column(name) not in (None, *columns[place : place + 1]) and not OBJECTIVE.fullmatch(folded(name)):
            raise UserError(
                f"{sheet.source} has a column '{name}', but not all of {listed(list(expected))}. Name each of them."
            )


def _drop_totals(sheet: Sheet, columns: list[int]) -> None:
    """Rows of totals at the end, whose label stands in a column of text."""
    while len(sheet.rows) > 1 and 0 not in columns and SUMMARY.fullmatch(sheet.rows[-1][0].strip()):
        if SUMMARY.fullmatch(sheet.rows[0][0].strip()):
            return
        sheet.rows.pop()


def _feasible(sheet: Sheet, free: list[int]) -> np.ndarray:
    is_feasible = (sheet.numbers(_matching(sheet, free, VIOLATION), missing=True) <= 0).all(axis=1)
    for column in _matching(sheet, free, re.compile("(is )?feasible")):
        is_feasible &= np.array([text.lower() not in ("0", "0.0", "false", "no") for text in sheet.texts(column)], bool)
    return np.asarray(is_feasible)


def _doubts(sheet: Sheet, points: Matrix) -> list[str]:
    """What a file without a header may hide: pandas' numbers for the columns, or a column of run numbers."""
    if len(points) > 1 and sheet.rows[0] == list(map(str, range(points.shape[1]))) and sheet.separator == ",":
        if (points[0] <= points[1:]).all(axis=1).any() and (points % 1).any():
            raise sheet.error(
                0, "may be a point or the numbers of the columns. Start the file with names such as f1,f2."
            )
        return [f"The first line of {sheet.source} is taken for a point. If it is a header, give the columns names."]
    for column in (0, points.shape[1] - 1) if points.shape[1] > 2 else ():
        steps = np.diff(points[:, column])
        if points[0, column] in (0, 1) and set(steps.tolist()) == {0, 1}:
            return [
                f"Column {column + 1} of {sheet.source} is taken for an objective. If not, name it 'run' in a header."
            ]
    return []


def _by_label(sheet: Sheet, free: list[int]) -> dict[str, np.ndarray]:
    """The rows of each run, by columns such as `run`, `seed` and `algorithm`."""
    keys = _matching(sheet, free, RUN, GROUP)
    groups: dict[tuple[str, ...], list[int]] = {}
    label = ("",) * len(keys)
    for row, cells in enumerate(zip(*map(sheet.texts, keys), strict=True)):
        # Merged cells are saved with their text in the first row alone.
        label = tuple(cell or above for cell, above in zip(cells, label, strict=True))
        groups.setdefault(label, []).append(row)
    names = [sheet.header[column] for column in keys]
    return {
        " ".join(f"{name}={cell}" for name, cell in zip(names, label, strict=True)): np.array(rows)
        for label, rows in groups.items()
    }


def _by_gaps(sheet: Sheet, points: Matrix, remarks: list[str]) -> dict[str, np.ndarray]:
    """In moocore's form, empty lines and comments part the runs. In a spreadsheet's, they mean nothing."""
    ends = [0, *(row for row in sheet.gaps if row < len(points)), len(points)]
    blocks = [np.arange(start, stop) for start, stop in pairwise(ends)]
    whole = {"": np.arange(len(points))}
    if len(blocks) == 1:
        return whole
    if sheet.is_bare and sheet.separator in (None, "\t") and len(blocks) < len(points):
        remarks.append(f"Empty lines or comments part {sheet.source} into {len(blocks)} runs.")
        return {f"run={number}": rows for number, rows in enumerate(blocks, 1)}
    if not _is_front(points) and all(_is_front(points[rows]) for rows in blocks) and len(blocks) < len(points):
        raise sheet.error(ends[1], "may start another run. Add a column named 'run', or remove the gap above it.")
    remarks.append(f"The gaps in {sheet.source} are passed over. If they part runs, add a column named 'run'.")
    return whole


def _is_front(points: Matrix) -> bool:
    """Whether no point dominates another, with any directions of two objectives, or with more all in one direction."""
    distinct = np.unique(points[np.isfinite(points).all(axis=1)], axis=0)
    return bool(non_dominated(distinct).all() or (points.shape[1] == 2 and non_dominated(distinct * [1, -1]).all()))


def _result_set(text: str, source: str, variables: int, objectives: int) -> FrontFile:
    """MOEAFramework's form. A row has the variables, the objectives and the constraints, and a # ends each entry."""
    runs: dict[str, Matrix] = {}
    entry, is_open = Sheet(source, None), False
    for number, line in enumerate([*text.split("\n"), "#"], 1):
        cells = line.split()
        if line.startswith("#") and is_open:
            runs[f"entry={len(runs) + 1}"] = entry.numbers(range(objectives))
            entry, is_open = Sheet(source, None), False
        elif cells and not line.startswith(("#", "//")):
            entry.rows.append(cells if len(cells) == objectives else cells[variables : variables + objectives])
            entry.lines.append(number)
            if len(entry.rows[-1]) < objectives:
                raise entry.error(-1, f"lacks some of {variables} variables and {objectives} objectives. Complete it.")
        is_open = is_open or bool(cells and not line.startswith("#"))
    if not runs:
        raise UserError(f"in {source}, there is no row of numbers. Give one point on each line.")
    maximised = re.findall(r"^# *Objective\.(\d+)\.Definition *= *\S*Maximize", text, re.MULTILINE)
    return FrontFile(runs, [], [str(number) in maximised for number in range(1, objectives + 1)])
