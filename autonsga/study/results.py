"""Fronts that another library found, read for a comparison."""

from collections.abc import Sequence
from pathlib import Path

from autonsga.common.dominance import non_dominated
from autonsga.common.errors import UserError
from autonsga.common.naming import listed
from autonsga.files.front_reader import FrontFile, read_front
from autonsga.indicators.measuring import fronts_in
from autonsga.indicators.references import entry_for
from autonsga.native.kernel import Matrix
from autonsga.problems.base import BaseProblem

Fronts = dict[str, Matrix]  # the minimised front of each run, by its seed or label


def read_results(folder: Path, problems: Sequence[BaseProblem]) -> tuple[list[Fronts], list[str]]:
    """For each problem, `folder/PROBLEM/SEED.csv` or a file of several runs. Also remarks on how they were read."""
    entries = [entry_for(folder, problem, "result") for problem in problems]
    found, remarks = [], []
    for entry, problem in zip(entries, problems, strict=True):
        if entries.count(entry) > 1:
            sharing = [one.name for one, own in zip(problems, entries, strict=True) if own == entry]
            raise UserError(f"{entry} would count for {listed(sharing)}. Name each problem's results with its sizes.")
        files = {path: _read(path, problem) for path in (fronts_in(entry) if entry.is_dir() else [entry])}
        remarks += [remark for file in files.values() for remark in file.remarks]
        found.append({label: _minimised(points, problem) for label, points in _runs(files).items()})
    return found, remarks[:1]


def _read(path: Path, problem: BaseProblem) -> FrontFile:
    front = read_front(path, "result", problem.objective_names, variable_names=problem.variable_names)
    if len(front.maximize) != problem.objective_count:
        raise UserError(
            f"{path} has {len(front.maximize)} objectives, but {problem.name} has {problem.objective_count}. "
            f"Give it a header that names {listed(problem.objective_names)}."
        )
    if front.varied:
        raise UserError(f"{path} has several values of '{front.varied[0]}'. Give each of them a file of its own.")
    return front


def _runs(files: dict[Path, FrontFile]) -> Fronts:
    if len(files) == 1:
        [(path, file)] = files.items()
        return {label or path.stem: points for label, points in file.runs.items()}
    runs: Fronts = {}
    for path, file in files.items():
        if len(file.runs) > 1:
            raise UserError(f"{path} has {len(file.runs)} fronts. Give each file one, or put all the runs in one file.")
        if path.stem in runs:
            raise UserError(f"{path.parent} has two files for the run {path.stem}. Keep one.")
        runs[path.stem] = file.points
    return runs


def _minimised(points: Matrix, problem: BaseProblem) -> Matrix:
    points = points * problem.signs
    return points[non_dominated(points)]


def check_signs(name: str, theirs: Matrix, known: Matrix, problem: BaseProblem) -> None:
    """A library that only minimises has the negative of a maximised objective, and would lose or win by that."""
    if not len(theirs) or not len(known):
        return
    is_opposite = (theirs >= 0).all(axis=0) & (known <= 0).all(axis=0)
    is_opposite |= (theirs <= 0).all(axis=0) & (known >= 0).all(axis=0)
    if (wrong := (problem.signs < 0) & is_opposite & theirs.any(axis=0) & known.any(axis=0)).any():
        raise UserError(
            f"the results of {name} on {problem.name} seem to have the negative of "
            f"{problem.objective_names[wrong.argmax()]}, which is maximised. Save it with its own sign."
        )
