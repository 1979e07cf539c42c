"""A run's evaluations.csv. Rows are added as calls end, and it is written anew from the journal when it must be."""

import json
import os
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, TextIO

import numpy as np

from autonsga.batch.folder import Folder
from autonsga.common import reading
from autonsga.common.naming import distinct
from autonsga.files.csv_text import csv_text
from autonsga.problems.base import BaseProblem
from autonsga.solving.calls import Calls
from autonsga.solving.tables import cell_of

TABLE = "evaluations.csv"


class CallTable:
    """`recorded` gives the journal's calls in order. `on_rewrite` is told whenever the columns may have changed."""

    def __init__(
        self,
        folder: Folder,
        problem: BaseProblem,
        recorded: Callable[[], Iterable[Calls]],
        on_rewrite: Callable[[], None],
    ) -> None:
        self._folder, self._problem, self._recorded, self._on_rewrite = folder, problem, recorded, on_rewrite
        self.path = folder.path / TABLE
        self.extras: list[str] = folder.note("extras") or []  # the side outputs that have a column
        self.is_in_order = True
        self._file: TextIO | None = None

    def is_current(self) -> bool:
        """Whether the file is as we last closed it."""
        return self._folder.note("table") == list(reading.stamp(str(self.path)) or ())

    def invalidate(self) -> None:
        self._folder.set_note("table", None)

    def open(self) -> None:
        """Call it before the journal gets the calls that will be appended."""
        if self._file:
            return
        if not self.is_current():
            self.rewrite()
        self.invalidate()
        self._file = self.path.open("a", encoding="utf-8", newline="")

    def append(self, calls: Calls) -> None:
        assert self._file
        known = len(self.extras)
        text = self._text(calls)
        if len(self.extras) > known:  # a new side output needs a column
            self.rewrite()
            self.open()
        else:
            self._file.write(text)
            self._file.flush()

    def close(self) -> None:
        if self._file and not self.is_in_order:
            self.rewrite()
        elif self._file:
            file, self._file = self._file, None
            file.close()
            self._folder.set_note("table", reading.stamp(str(self.path)))

    def rewrite(self) -> None:
        if self._file:
            self._file.close()
        self._file, problem, known = None, self._problem, len(self.extras)
        theirs = [*problem.objective_names, *problem.variable_names, *problem.constraint_names, *self.extras]
        call, seconds, failure = distinct([*theirs, "call", "seconds", "failure"])[-3:]
        path = Path(os.path.realpath(self._folder.claim_file(TABLE)))
        partial = path.with_name(f".{TABLE}.partial")
        with partial.open("w", encoding="utf-8", newline="") as file:
            file.write(csv_text([[call, *theirs, seconds, failure]]))
            file.writelines(map(self._text, self._recorded()))
        partial.replace(path)
        self.is_in_order = True
        self._folder.journal.set_notes({"extras": self.extras, "table": reading.stamp(str(path))})
        if len(self.extras) > known:
            self.rewrite()
        self._on_rewrite()

    def _text(self, calls: Calls) -> str:
        problem = self._problem
        details: list[dict[str, Any]] = [json.loads(text) if text else {} for text in calls.details]
        for name in (name for one in details for name in one.get("extras", ())):
            if name not in self.extras and name not in problem.variable_names:
                self.extras.append(name)
        columns = (
            calls.objectives.tolist(),
            problem.encoding.cells(problem.decode(calls.genes)),
            calls.constraints.tolist(),
            details,
            calls.seconds.round(6).tolist(),
            np.isinf(calls.solutions(problem).violations()).tolist(),
        )
        return csv_text(
            [
                max(number, 0),
                *objectives,
                *cells,
                *constraints,
                *(cell_of(one.get("extras", {}).get(name)) for name in self.extras),
                seconds if seconds >= 0 else None,
                one.get("failure") or ("NaN or infinity" if has_failed else None),
            ]
            for number, objectives, cells, constraints, one, seconds, has_failed in zip(
                calls.numbers, *columns, strict=True
            )
        )
