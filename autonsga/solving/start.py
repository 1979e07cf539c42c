"""Known designs to start a run from: a spreadsheet, an earlier run's folder, a result, or Python's own values."""

import json
import os
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from numbers import Number
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from autonsga.common.digest import value_digest
from autonsga.common.errors import UserError
from autonsga.common.naming import listed
from autonsga.common.system import notify
from autonsga.engine.result import Result
from autonsga.files.sheets import Sheet, folded, read_sheet
from autonsga.native.kernel import Matrix
from autonsga.problems.base import BaseProblem
from autonsga.problems.returns import Outcomes
from autonsga.solving.calls import Calls


class Start(NamedTuple):
    given: Calls  # designs with their values
    unevaluated: Matrix

    def digest(self) -> str | None:
        parts = self.given.genes, self.given.objectives, self.given.constraints, self.unevaluated
        return value_digest(parts) if len(self.given.genes) + len(self.unevaluated) else None


def read_start(start: Any, problem: BaseProblem, quiet: bool = False) -> Start:
    if isinstance(start, str | os.PathLike):
        genes, outcomes, has_failed = _from_file(Path(start).expanduser(), problem, quiet)
    else:
        genes, outcomes = _from_values(() if start is None else start, problem)
        has_failed = np.zeros(len(genes), bool)
    violations = Calls.of(range(len(genes)), genes, outcomes).solutions(problem).violations()
    # A design needs all of its values, unless it is known to be infeasible or to fail.
    is_known = np.isfinite(violations) | has_failed
    unevaluated = problem.repaired(genes[~is_known])
    if not problem.noisy:
        known = set(problem.encoding.keys(genes[is_known])) if len(unevaluated) else set()
        rows = {key: row for row, key in enumerate(problem.encoding.keys(unevaluated)) if key not in known}
        unevaluated = unevaluated[list(rows.values())]
    return Start(_given(genes, outcomes, is_known), unevaluated)


def _given(genes: Matrix, outcomes: Outcomes, chosen: Any) -> Calls:
    rows = np.flatnonzero(chosen)
    extras = [outcomes.extras[row] for row in rows] if outcomes.extras else []
    values = Outcomes(outcomes.objectives[rows], outcomes.constraints[rows], extras)
    return Calls.of(range(-len(rows), 0), genes[rows], values)


def _from_file(path: Path, problem: BaseProblem, quiet: bool) -> tuple[Matrix, Outcomes, Any]:
    if path.is_dir():
        if not (path / "evaluations.csv").exists():
            raise UserError(f"{path} has no evaluations.csv. Give a CSV file, or the folder of an earlier run.")
        path = path / "evaluations.csv"
    value_names = [*problem.objective_names, *problem.constraint_names]
    sheet = read_sheet(path, "start file", [*problem.variable_names, *value_names])
    if not sheet.rows:
        raise UserError(f"the start file {path} has no designs. Give one in each row, below the variables' names.")
    genes = _genes_in(sheet, problem)
    columns = [sheet.column(name) for name in value_names]
    values = np.full((len(genes), len(columns)), np.nan)
    found = [place for place, column in enumerate(columns) if column is not None]
    values[:, found] = sheet.numbers([columns[place] for place in found], missing=True)  # type: ignore[misc]
    if 0 < len(found) < len(columns):
        missing = [name for name, column in zip(value_names, columns, strict=True) if column is None]
        if not quiet:
            notify(f"Note: {path} has no column for {listed(missing[:8])}, so its designs are evaluated.")
        values[:] = np.nan
    objectives, constraints = np.hsplit(values, [problem.objective_count])
    is_ours = sheet.header[0].startswith("call") and sheet.header[-1].startswith("failure")
    has_failed = np.array([is_ours and bool(row[-1].strip()) for row in sheet.rows])
    return genes, Outcomes(objectives, constraints, _extras_in(sheet, path)), has_failed


def _genes_in(sheet: Sheet, problem: BaseProblem) -> Matrix:
    encoding, columns = problem.encoding, [sheet.column(name) for name in problem.variable_names]
    if missing := [name for name, column in zip(encoding.names, columns, strict=True) if column is None]:
        raise UserError(
            f"{sheet.source} has no column named {listed(missing[:8])}. "
            "Put each variable's name in the first row, above its values."
        )
    cells = [
        sheet.texts(column) if variable.labels else sheet.values(column)  # type: ignore[arg-type]
        for column, variable in zip(columns, encoding.columns, strict=True)
    ]
    genes = np.empty((len(sheet.rows), len(columns)))
    for row, design in enumerate(zip(*cells, strict=True)):
        try:
            genes[row] = encoding.encode_cells(design)
        except UserError as error:
            raise sheet.error(row, f"is no valid design: {error} Correct or remove it.") from None
    return genes


def _extras_in(sheet: Sheet, path: Path) -> list[dict[str, Any]]:
    """The side outputs in a table of ours. Other people's further columns are their own remarks."""
    try:
        names = json.loads(path.with_name("run.json").read_text(encoding="utf-8"))["extras"]
    except (OSError, ValueError, KeyError, TypeError):
        return []
    columns = {name: sheet.texts(sheet.header.index(name)) for name in names if name in sheet.header}
    rows = zip(*columns.values(), strict=True)
    return [{name: _value(text) for name, text in zip(columns, row, strict=True) if text} for row in rows]


def _value(text: str) -> Any:
    for kind in (int, float):
        with suppress(ValueError):
            return kind(text)
    return text


def _from_values(start: Any, problem: BaseProblem) -> tuple[Matrix, Outcomes]:
    if isinstance(start, Result):
        parts = (start.objectives.tolist(), start.constraints.tolist(), start.designs, start.extras)
        names = [*start.columns.objective_names, *start.columns.constraint_names]
        start = [
            extras | design | dict(zip(names, objectives + constraints, strict=True))
            for objectives, constraints, design, extras in zip(*parts, strict=True)
        ]
    elif hasattr(start, "to_dict") and hasattr(start, "columns"):
        start = start.to_dict("records")
    elif isinstance(start, Mapping) or (isinstance(start, Sequence | np.ndarray) and _is_one_design(start)):
        start = [start]
    if not isinstance(start, Iterable):
        raise UserError(f"start must be a file, a folder, a result or a list of designs, not {start!r}.")
    designs, value_names = list(start), [*problem.objective_names, *problem.constraint_names]
    genes, values = np.empty((len(designs), len(problem.lower))), np.full((len(designs), len(value_names)), np.nan)
    variables = [*problem.variable_names, *(field.name for field in problem.encoding.fields)] if designs else []
    spelling = {folded(name): name for name in (*variables, *value_names)}
    exact, is_variable, extras = {*variables, *value_names}, set(variables).__contains__, []
    for row, design in enumerate(designs):
        try:
            if hasattr(design, "keys"):
                named = {
                    key if key in exact else spelling.get(folded(str(key)), key): value
                    for key, value in dict(design).items()
                }
                design = {name: value for name, value in named.items() if is_variable(name)}
                values[row] = [np.nan if named.get(name) is None else float(named[name]) for name in value_names]
            genes[row] = problem.encoding.encode(design)
        except (TypeError, ValueError) as error:
            raise UserError(f"start design {row + 1} is not valid: {error}") from None
        has_names = hasattr(design, "keys")
        extras.append({str(name): value for name, value in named.items() if name not in exact} if has_names else {})
    objectives, constraints = np.hsplit(values, [problem.objective_count])
    return genes, Outcomes(objectives, constraints, extras)


def _is_one_design(values: Any) -> bool:
    return len(values) > 0 and isinstance(values[0], Number | str)
