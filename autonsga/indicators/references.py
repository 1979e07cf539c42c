"""The reference front of a problem: a file, its true front, or an estimate from pilot runs."""

import json
from collections.abc import Iterable, Sequence
from pathlib import Path
from weakref import WeakKeyDictionary

import numpy as np

from autonsga.common.dominance import non_dominated
from autonsga.common.errors import UserError
from autonsga.common.naming import file_name
from autonsga.common.system import read_text
from autonsga.components.subset import thinned
from autonsga.indicators.scale import Reference
from autonsga.native.kernel import Matrix
from autonsga.problems.base import BaseProblem
from autonsga.problems.benchmarks.shapes import front_size
from autonsga.problems.names import LIBRARIES

SCALE_FORMAT = 1
NO_FRONTS = (".json", ".png", ".pdf", ".svg", ".jpg", ".html", ".log", ".md", ".py", ".xlsx", ".zip")


def checked(points: Matrix, problem: BaseProblem, source: object) -> Reference:
    if points.size and points.shape[1:] != (problem.objective_count,):
        raise UserError(
            f"the reference front {source} has {points.shape[-1]} columns, but {problem.name} has "
            f"{problem.objective_count} objectives. Give one column for each."
        )
    try:
        return Reference(points * problem.signs if points.size else points)
    except UserError as error:
        raise UserError(f"for {problem.name}, {error}") from None


_true_references: WeakKeyDictionary[BaseProblem, Reference | None] = WeakKeyDictionary()


def true_reference(problem: BaseProblem) -> Reference | None:
    """The same object for as long as the problem lives."""
    if problem not in _true_references:
        reference = None
        if (front := problem.true_front()) is not None:
            reference = checked(front, problem, "given")
        elif known := problem.known_volume():
            ends = known.ideal * problem.signs, known.nadir * problem.signs
            reference = Reference.of_volume(*ends, known.hypervolume, known.corner)
        _true_references.setdefault(problem, reference)
    return _true_references[problem]


def no_reference(problem: BaseProblem) -> str:
    return f"no true front is known for {problem.name}"


def reference_needed(problem: BaseProblem) -> UserError:
    return UserError(f"{no_reference(problem)}. Give one with --reference-front FILE.")


def from_file(path: str | Path, problem: BaseProblem) -> Reference:
    from autonsga.files.front_reader import read_front

    return checked(read_front(path, "reference front", problem.objective_names, pool=True).points, problem, path)


def entry_for(folder: str | Path, problem: BaseProblem, what: str) -> Path:
    """The file or folder such as WFG1, WFG1.csv or WFG1.2D.pf. One that gives the problem's sizes goes first."""
    if not Path(folder).is_dir():
        raise UserError(f"{folder} is not a folder of {what}s. Check the path.")
    entries: dict[str, list[Path]] = {}
    for path in sorted(Path(folder).iterdir()):
        if path.suffix.lower() not in NO_FRONTS:
            stem = file_name(path.name if path.is_dir() else path.stem, any_script=True)
            entries.setdefault(stem.lower(), []).append(path)
    library, _, rest = problem.name.partition(":")
    bare = rest.partition(":")[0] if library in LIBRARIES else library
    # Our own folders of fronts have their names in ASCII.
    for stem in (file_name(name, any_script=kept) for name in (problem.name, bare) for kept in (True, False)):
        for spelling in (f"{stem}.{problem.objective_count}d", stem):
            if len(found := entries.get(spelling.lower(), [])) > 1:
                raise UserError(f"both {found[0]} and {found[1]} may be the {what} for {problem.name}. Keep one.")
            if found:
                return found[0]
    raise UserError(f"{folder} has no {what} for {problem.name}. Add {bare}.csv to it.")


def known_references(problems: Sequence[BaseProblem], folder: str | Path | None) -> list[Reference | None]:
    if folder is None:
        return [true_reference(problem) for problem in problems]
    return [from_file(entry_for(folder, problem, "reference front"), problem) for problem in problems]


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
    return best_of(found)


def best_of(found: Matrix) -> Reference:
    """The pooled front of some minimised points, as a reference."""
    width = found.shape[1]
    return Reference.estimated(thinned(pooled([found], width), width, front_size(width)), found)


def scale_text(reference: Reference) -> str:
    """A reference as JSON. Its objectives are all minimised."""
    if not len(reference.front):
        ends = [reference.low.tolist(), (reference.low + reference.width).tolist()]
        return json.dumps(
            {"format": SCALE_FORMAT, "corner": reference.corner, "ends": ends, "volume": reference.volume}
        )
    arrays = {"width": reference.width.tolist(), "front": reference.front.tolist()}
    return json.dumps({"format": SCALE_FORMAT, "corner": reference.corner, **arrays})


def parse_scale(text: str) -> Reference:
    stored = json.loads(text)
    if stored["format"] != SCALE_FORMAT:
        raise ValueError
    if "volume" in stored:
        ideal, nadir = np.array(stored["ends"], float)
        return Reference.of_volume(ideal, nadir, stored["volume"], stored["corner"])
    return Reference(np.array(stored["front"], float), np.array(stored["width"], float), stored["corner"])


def read_scale(path: str | Path) -> Reference:
    text = read_text(path, "scale")
    try:
        return parse_scale(text)
    except (ValueError, KeyError, TypeError):
        raise UserError(f"{path} is not a scale that this version wrote. Export the scenario again.") from None
