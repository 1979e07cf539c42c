"""The folder of one run: every call in its journal and in evaluations.csv, then the front and the report."""

import json
import os
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TextIO

import numpy as np

from autonsga.batch.folder import Folder
from autonsga.batch.subject import DataFiles
from autonsga.common import reading
from autonsga.common.digest import value_digest
from autonsga.common.errors import UserError
from autonsga.common.naming import distinct
from autonsga.common.system import notify
from autonsga.engine.result import Result
from autonsga.files.csv_text import csv_text
from autonsga.files.fronts import front_files
from autonsga.parameters.declaration import foreign_declarations
from autonsga.problems.base import BaseProblem
from autonsga.solving.calls import Calls
from autonsga.solving.legs import Leg
from autonsga.solving.request import Request
from autonsga.solving.start import Start
from autonsga.solving.tables import cell_of, front_table

TABLE, FACTS = "evaluations.csv", "run.json"
FACTS_FORMAT = 1
BLOCK_VALUES = 200_000  # read from the journal at a time
FIRST = -(2**62)


class Record(Folder):
    """`settings` are the rest of its subject. The budget is none of them, so that a run can go on."""

    def __init__(self, path: Path, problem: BaseProblem, settings: Mapping[str, Any], overwrite: bool) -> None:
        encoding = problem.encoding
        declared = [repr(field.variable) for field in encoding.fields] if encoding.is_declared else []
        subject = {
            "problem": [problem.name, problem],
            "variables": value_digest((problem.variable_names, problem.lower, problem.upper, declared)),
            "objectives": list(zip(problem.objective_names, problem.signs.tolist(), strict=True)),
            "constraints": problem.constraint_names,
        }
        super().__init__(path, {**settings, **subject}, overwrite)
        self.otherwise = (
            f"To go on from its calls, give --start {path} with another --out. To replace them, add --overwrite."
        )
        self.problem = problem
        self._table: TextIO | None = None

    def __enter__(self) -> "Record":
        super().__enter__()
        self._extras: list[str] = self.note("extras") or []
        if retried := self.note("retry"):
            self.journal.drop_calls(retried)
        if retried or self.journal.lost:
            self.set_note("table", None)
        self.journal.set_notes({"retry": None, "mendable": False})
        self.made, self.last, self.given = self.journal.call_numbers()
        self._is_in_order = True
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        try:
            self._close_table()
        finally:
            super().__exit__(kind, error, traceback)

    def _changes(self, earlier: Mapping[str, Any]) -> list[str]:
        changes = super()._changes(earlier)
        if (
            changes
            and self.note("mendable")
            and self.subject
            and self.subject.differences(earlier) in ([], ["problem"])
        ):
            notify(
                f"Note: {self.problem.name} has changed since it failed. The earlier calls are kept as they are. "
                "If the change alters their values, choose another --out."
            )
            self.set_note("data files", None)
            self.data = DataFiles(self.journal)
            return []
        return changes

    @property
    def workplace(self) -> Path:
        return self.path.absolute() / "calls"

    def _restart(self) -> None:
        if (self.note("subject") or {}).get("command") == "run" and self.workplace.is_dir():
            for folder in self.workplace.iterdir():
                if folder.name.isdigit():
                    shutil.rmtree(folder, ignore_errors=True)
        super()._restart()

    def leg(self) -> Leg | None:
        stored = self.note("leg")
        return Leg(**stored) if stored else None

    def begin(self, leg: Leg, request: Request) -> None:
        if leg.evaluations is not None and leg.evaluations < self.made:
            raise UserError(
                f"{self.path} holds {self.made:,} calls already, which is more than the budget. "
                "Raise --evaluations, or choose another --out."
            )
        if leg != self.leg():
            facts = {"evaluations": leg.evaluations, "seed": request.seed, "flags": leg.flags}
            self.journal.set_notes({"leg": leg._asdict(), "facts": facts | request.notes, **request.notes})
            self._write_facts()

    def stopped_by(self, error: Exception, retry: list[int]) -> None:
        """The user may now mend the problem and go on, and the calls in `retry` are then made again."""
        self.journal.set_notes({"mendable": True, "retry": retry})
        kept = self.made - len(retry)
        calls = f"{self.path} keeps the calls that were made ({kept:,}). " if kept > 0 else ""
        gap = "\n" if "\n" in str(error) else " "
        error.args = (f"{error}{gap}{calls}Remove the cause, then repeat the command to go on.",)

    def add(self, calls: Calls, uses: reading.Uses | None = None) -> Calls:
        """Return the calls as they will be read back."""
        if self._finished:
            self.reopen()
        if uses:
            self.data.add(uses)
        table = self._table or self._open_table()
        calls = calls._replace(details=[as_json(details) for details in calls.details])
        values = np.concatenate([calls.genes, calls.objectives, calls.constraints, calls.seconds[:, None]], axis=1)
        rows = [row.tobytes() for row in values.astype("<f8", copy=False)]
        self.journal.put("calls", zip(calls.numbers, rows, calls.details, strict=True))
        for number in calls.numbers:
            self._is_in_order &= number < 0 or number > self.last
            self.made, self.given, self.last = (
                self.made + (number > 0),
                self.given + (number < 0),
                max(self.last, number),
            )
        known = len(self._extras)
        text = self._text(calls)
        if len(self._extras) > known:  # a new side output needs a column
            self._rewrite_table()
            self._open_table()
        else:
            table.write(text)
            table.flush()
        return calls

    def blocks(self, first: int = FIRST, stop: int | None = None) -> Iterator[Calls]:
        """The recorded calls from the number `first` on, in order."""
        problem = self.problem
        edges = np.cumsum([len(problem.lower), problem.objective_count, len(problem.constraint_names)])
        while rows := self.journal.calls(first, max(1, min(BLOCK_VALUES // int(edges[-1]), 4096))):
            first = rows[-1][0] + 1
            if stop is not None and first > stop:
                rows = [row for row in rows if row[0] < stop]
            if not rows:
                return
            numbers, blobs, details = zip(*rows, strict=True)
            values = np.frombuffer(b"".join(blobs), "<f8").reshape(len(rows), -1)
            genes, objectives, constraints, seconds = np.hsplit(values, edges)
            yield Calls(numbers, genes, objectives, constraints, seconds[:, 0], details)

    # evaluations.csv

    def _text(self, calls: Calls) -> str:
        problem = self.problem
        details: list[dict[str, Any]] = [json.loads(text) if text else {} for text in calls.details]
        for name in (name for one in details for name in one.get("extras", ())):
            if name not in self._extras and name not in problem.variable_names:
                self._extras.append(name)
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
                *(cell_of(one.get("extras", {}).get(name)) for name in self._extras),
                seconds if seconds >= 0 else None,
                one.get("failure") or ("NaN or infinity" if has_failed else None),
            ]
            for number, objectives, cells, constraints, one, seconds, has_failed in zip(
                calls.numbers, *columns, strict=True
            )
        )

    def _is_table_current(self) -> bool:
        return self.note("table") == list(reading.stamp(str(self.path / TABLE)) or ())

    def _open_table(self) -> TextIO:
        if not self._is_table_current():
            self._rewrite_table()
        self.set_note("table", None)
        self._table = (self.path / TABLE).open("a", encoding="utf-8", newline="")
        return self._table

    def _rewrite_table(self) -> None:
        if self._table:
            self._table.close()
        self._table, problem, known = None, self.problem, len(self._extras)
        theirs = [*problem.objective_names, *problem.variable_names, *problem.constraint_names, *self._extras]
        call, seconds, failure = distinct([*theirs, "call", "seconds", "failure"])[-3:]
        path = Path(os.path.realpath(self.claim_file(TABLE)))
        partial = path.with_name(f".{TABLE}.partial")
        with partial.open("w", encoding="utf-8", newline="") as file:
            file.write(csv_text([[call, *theirs, seconds, failure]]))
            file.writelines(map(self._text, self.blocks()))
        partial.replace(path)
        self._is_in_order = True
        self.journal.set_notes({"extras": self._extras, "table": reading.stamp(str(path))})
        if len(self._extras) > known:
            self._rewrite_table()
        self._write_facts()

    def _close_table(self) -> None:
        if self._table and not self._is_in_order:
            self._rewrite_table()
        elif self._table:
            table, self._table = self._table, None
            table.close()
            self.set_note("table", reading.stamp(str(self.path / TABLE)))

    # The other files

    def _write_facts(self) -> None:
        problem = self.problem
        facts = {
            "format": FACTS_FORMAT,
            "problem": problem.name,
            "objectives": problem.objective_names,
            "maximize": (problem.signs < 0).tolist(),
            "variables": problem.variable_names,
            "constraints": problem.constraint_names,
            "equalities": problem.constraint_names[len(problem.constraint_names) - len(problem.tolerances) :],
            "tolerances": problem.tolerances.tolist(),
            "extras": self._extras,
            "noisy": problem.noisy,
        }
        self.write({FACTS: json.dumps(facts | (self.note("facts") or {}), indent=1) + "\n"}, replace=True)

    def write_front(self, result: Result) -> None:
        self.write(front_files("front.csv", self.problem, *front_table(result)))

    def write_results(self, result: Result) -> None:
        self._close_table()
        if not (self.path / TABLE).exists() or not (self._finished or self._is_table_current()):
            self._rewrite_table()
        if not (self.path / FACTS).exists():
            self._write_facts()
        self.write_front(result)
        if not (self._finished and (self.path / "report.html").exists()):
            from autonsga.solving.report import run_report

            self.write({"report.html": run_report(self.path)})


@contextmanager
def open_record(problem: BaseProblem, request: Request, start: Start, command: str = "run") -> Iterator[Record]:
    assert request.out
    settings = {
        "command": command,
        "seed": request.seed,
        "configuration": str(request.configuration),
        "own components": {one.name: one.function for one in foreign_declarations()},
        "start": start.digest(),
    }
    with Record(request.out, problem, settings, request.overwrite) as record:
        if record.given < len(start.given.genes):
            record.add(start.given)
        yield record


def as_json(details: Any) -> str:
    if not details or isinstance(details, str):
        return details or ""
    try:
        return json.dumps(details, default=lambda value: value.tolist() if hasattr(value, "tolist") else str(value))
    except (TypeError, ValueError):  # a side output whose keys are not text, or that holds itself
        return json.dumps(details | {"extras": {name: cell_of(value) for name, value in details["extras"].items()}})
