"""Measures the fronts in several files alike: by the same columns, signs and reference."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from autonsga.common.errors import UserError, find
from autonsga.files.front_reader import FrontFile, read_front
from autonsga.files.fronts import note_beside
from autonsga.indicators import CONTINUED, Reference, hypervolume
from autonsga.indicators.references import NO_FRONTS, best_of, reference_needed, true_reference
from autonsga.native.kernel import Matrix
from autonsga.problems.base import BaseProblem

MOST_REMARKS = 3


class FileRun(NamedTuple):
    path: Path
    label: str
    points: Matrix  # in the user's signs


def fronts_in(folder: Path) -> list[Path]:
    """The files in a folder that may hold fronts, with 2.csv before 10.csv. Of jMetal's, those are the FUN files."""
    if (folder / "journal.sqlite").exists() and (folder / "front.csv").exists():  # a run's or a tuning's
        return [folder / "front.csv"]
    files = [
        path
        for path in folder.iterdir()
        if path.is_file() and path.suffix.lower() not in NO_FRONTS and not path.name.startswith((".", "~"))
    ]
    files = [path for path in files if path.name.startswith("FUN")] or files
    if not files:
        raise UserError(f"the folder {folder} has no front files. Give one with a file for each run.")
    return sorted(files, key=lambda path: re.sub(r"\d+", lambda number: number[0].zfill(20), path.name))


class FrontSet:
    """`objectives` are the names of columns. `maximize` holds names, or numbers from 1."""

    def __init__(
        self,
        paths: Sequence[Path],
        reference: Path | None,
        problem: BaseProblem | None,
        objectives: Sequence[str],
        maximize: Sequence[str],
        pool: bool,
    ) -> None:
        paths = [file for path in paths for file in (fronts_in(path) if path.is_dir() else [path])]
        notes = {Path(f"{path}.json") for path in paths}  # a pattern such as * finds them too
        paths = [path for path in paths if path not in notes]
        self._problem, self._insist = problem, bool(objectives)
        noted = next(filter(None, map(note_beside, [*paths, reference] if reference else paths)), {})
        self._names = list(objectives or (problem.objective_names if problem else noted))
        best = self._read(reference, "reference front", pool=True) if reference else None
        files = [self._read(path, "front", pool) for path in paths]
        if reference and best and best.names and 0 < len(files[0].names) < len(best.names):
            self._names = files[0].names
            best = self._read(reference, "reference front", pool=True)
        self._best = best.points if best else None
        self.runs = [FileRun(path, *run) for path, file in zip(paths, files, strict=True) for run in file.runs.items()]
        sources = dict(zip(paths, files, strict=True)) | ({reference: best} if reference and best else {})
        self._signs = self._common_signs(sources, maximize)
        self.remarks = [remark for file in sources.values() for remark in file.remarks][:MOST_REMARKS]

    def _read(self, path: Path, what: str, pool: bool) -> FrontFile:
        variables = self._problem.variable_names if self._problem else []
        front = read_front(path, what, self._names, variable_names=variables, insist=self._insist, pool=pool)
        self._names = self._names or front.names
        return front

    def _common_signs(self, files: dict[Path, FrontFile], maximize: Sequence[str]) -> Matrix:
        first, count = next((str(path), len(file.maximize)) for path, file in files.items())
        if self._problem:
            first, count = self._problem.name, self._problem.objective_count
        for path, file in files.items():
            if len(file.maximize) != count:
                raise UserError(
                    f"{path} has {len(file.maximize)} objectives where {count} are expected, as in {first}. "
                    "Give it a header, and choose its columns with --objectives."
                )
        declared = {tuple(file.maximize) for file in files.values() if any(file.maximize)}
        if self._problem:
            declared = {tuple(self._problem.signs < 0)}
        if len(declared) > 1:
            raise UserError("the files differ in which objectives they maximise. Measure each problem's by themselves.")
        is_maximised = np.array(declared.pop()) if declared else np.zeros(count, bool)
        places = {str(place + 1): place for place in range(count)}
        for names in (self._names, *(file.names for file in files.values())):
            places |= {name: place for place, name in enumerate(names[:count])}
        for name in maximize:
            is_maximised[places[find("objective", name, places)]] = True
        return np.where(is_maximised, -1.0, 1.0)

    def hypervolumes(self, corner: Sequence[float]) -> list[dict[str, float]]:
        """For each run, in the objectives' own units."""
        if len(corner) != len(self._signs):
            raise UserError(
                f"{self.runs[0].path} has {len(self._signs)} objectives where {len(corner)} are expected, as in the "
                "reference point. Give a value for each, or choose the columns with --objectives."
            )
        return [{"hv": hypervolume(run.points, corner, maximize=(self._signs < 0).tolist())} for run in self.runs]

    def measures(self, indicator: str | None) -> list[dict[str, float]]:
        """For each run, one indicator or all the usual ones."""
        reference = self._reference()
        names = [indicator] if indicator else [name for name in reference.indicators if name not in CONTINUED]
        return [reference.measure(run.points * self._signs, names) for run in self.runs]

    def _reference(self) -> Reference:
        if self._best is not None:
            return Reference(self._best * self._signs)
        if self._problem and (known := true_reference(self._problem)):
            if (self._signs != self._problem.signs).any():
                raise UserError(f"{self._problem.name} says which objectives are maximised. Leave out --maximize.")
            return known
        if len(self.runs) > 1 and any(len(run.points) for run in self.runs):
            self.remarks.append("With no reference front, the runs are measured against their pooled front.")
            return best_of(np.concatenate([run.points * self._signs for run in self.runs]))
        if self._problem:
            raise reference_needed(self._problem)
        raise UserError("there is nothing to measure against. Give --problem, --reference-front or --reference-point.")
