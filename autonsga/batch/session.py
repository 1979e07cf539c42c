"""What every command that makes many runs starts with: its folder, and a runner."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypedDict

from autonsga.batch.folder import Folder
from autonsga.batch.runner import Runner
from autonsga.batch.runs import Runs
from autonsga.batch.subject import Subject
from autonsga.common.digest import value_digest
from autonsga.common.errors import refuse_unknown
from autonsga.indicators import Reference
from autonsga.indicators.references import true_reference
from autonsga.parameters.declaration import foreign_declarations


class Execution(TypedDict, total=False):
    """Where and how runs are made. None of it changes a result."""

    out: str | Path | None  # the folder for the results and the journal
    overwrite: bool  # replace earlier results in it
    workers: int | None  # all cores by default
    backend: str  # "threads" or "processes"; by default threads where no Python code runs
    scheduler: Any  # the address of a Dask scheduler, or a client
    quiet: bool  # show no progress
    command: str  # what the report gives as the command that repeats it


def describe(kind: str, job: Runs, references: Sequence[Reference | None]) -> dict[str, Any]:
    """The part of a folder's subject that all commands share."""
    given = [one for one, problem in zip(references, job.problems, strict=True) if one is not true_reference(problem)]
    return {
        "command": kind,
        "problems": [[problem.name, problem] for problem in job.problems],
        "evaluations": job.evaluations,
        "reference fronts": [value_digest(one.front) for one in given if one],
        "own components": {one.name: one.function for one in foreign_declarations()},
    }


@contextmanager
def session(
    subject: Mapping[str, Any] | None,
    total: int,
    execution: Execution,
    *,
    may_grow: Collection[str] = (),
    free: Collection[str] = (),
) -> Iterator[Runner]:
    """A runner in its locked folder, for about `total` runs. `Subject` says what may grow and what is free."""
    refuse_unknown("argument", execution, Execution.__annotations__, "See docs/python.md")
    running: dict[str, Any] = {
        name: value for name, value in execution.items() if name not in ("out", "overwrite", "command")
    }
    described = None if subject is None else Subject(subject, may_grow, free)
    folder = Folder(execution.get("out"), described, execution.get("overwrite", False))
    runner = Runner(folder, total, **running)  # checks its arguments before the folder is touched
    with folder, runner:
        yield runner
