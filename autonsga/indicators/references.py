"""The reference front of a problem: a file, its true front, or an estimate from pilot runs."""

import json
from collections.abc import Iterable, Sequence
from functools import lru_cache
from pathlib import Path

import numpy as np

from autonsga.common.dominance import non_dominated
from autonsga.common.errors import UserError
from autonsga.common.naming import file_name
from autonsga.common.system import read_text
from autonsga.components.subset import thinned
from autonsga.files.front_reader import read_front
from autonsga.indicators import Reference
from autonsga.native.kernel import Matrix
from autonsga.problems.base import BaseProblem
from autonsga.problems.benchmarks.shapes import front_size

SCALE_FORMAT = 1


def checked(points: Matrix, problem: BaseProblem, source: object) -> Reference:
    if points.shape[1] != problem.objective_count:
        raise UserError(
            f"the reference front {source} has {points.shape[1]} columns, but {problem.name} has "
            f"{problem.objective_count} objectives. Give one column for each."
        )
    return Reference(points * problem.signs)


@lru_cache(maxsize=256)
def true_reference(problem: BaseProblem) -> Reference | None:
    front = problem.true_front()
    return None if front is None else checked(front, problem, "given")


def no_reference(problem: BaseProblem) -> str:
    return f"no true front is known for {problem.name}"


def from_file(path: str | Path, problem: BaseProblem) -> Reference:
    return checked(read_front(path, "reference front", problem.objective_names, pool=True).points, problem, path)


def reference_file(folder: str | Path, problem: BaseProblem) -> Path:
    """The file such as WFG1.csv, WFG1.2D.pf or beam.txt. One that names the number of objectives goes first."""
    if not Path(folder).is_dir():
        raise UserError(f"{folder} is not a folder of reference fronts. Check the path.")
    files = {path.stem.lower(): path for path in sorted(Path(folder).iterdir()) if path.suffix != ".json"}
    bare = problem.name.partition(":")[0]
    for stem in (file_name(problem.name), bare):
        for spelling in (f"{stem}.{problem.objective_count}d", stem):
            if spelling.lower() in files:
                return files[spelling.lower()]
    raise UserError(f"{folder} has no reference front for {problem.name}. Add {bare}.csv to it.")


def known_references(problems: Sequence[BaseProblem], folder: str | Path | None) -> list[Reference | None]:
    if folder is None:
        return [true_reference(problem) for problem in problems]
    return [from_file(reference_file(folder, problem), problem) for problem in problems]


def pooled(fronts: Iterable[Matrix], columns: int) -> Matrix:
    """The rows that are non-dominated in their first `columns`. Memory stays near the size of the result."""
    parts: list[Matrix] = []

    def filtered() -> Matrix:
        rows = np.concatenate(parts)
        return rows[non_dominated(rows[:, :columns])]

    backlog = 0
    for front in fronts:
        parts.append(front)
        backlog += len(front)
        if backlog > max(20_000, 2 * len(parts[0])):
            parts, backlog = [filtered()], 0
    return filtered()


def estimate(problem: BaseProblem, fronts: Sequence[Matrix]) -> Reference:
    """A reference from the minimised fronts of some runs or, if none was feasible, from points drawn at random."""
    found = np.concatenate(fronts)
    if len(found) == 0:
        draws = np.random.default_rng(0).uniform(problem.lower, problem.upper, (100, len(problem.lower)))
        found = problem.measure(draws)[0]
        found = found[np.isfinite(found).all(axis=1)]
        if len(found) == 0:
            raise UserError(
                f"every evaluation of {problem.name} gave NaN or infinity. Check the function and its bounds."
            )
        # Feasible points, once some are found, may lie anywhere among these.
        return Reference.estimated(np.array([found.min(axis=0), found.max(axis=0)]), found)
    width = problem.objective_count
    return Reference.estimated(thinned(pooled([found], width), width, front_size(width)), found)


def scale_text(reference: Reference) -> str:
    """A reference as JSON. Its objectives are all minimised."""
    arrays = {"width": reference.width.tolist(), "front": reference.front.tolist()}
    return json.dumps({"format": SCALE_FORMAT, "corner": reference.corner, **arrays})


def parse_scale(text: str) -> Reference:
    stored = json.loads(text)
    if stored["format"] != SCALE_FORMAT:
        raise ValueError
    return Reference(np.array(stored["front"], float), np.array(stored["width"], float), stored["corner"])


def read_scale(path: str | Path) -> Reference:
    text = read_text(path, "scale")
    try:
        return parse_scale(text)
    except (ValueError, KeyError, TypeError):
        raise UserError(f"{path} is not a scale that this version wrote. Export the scenario again.") from None
