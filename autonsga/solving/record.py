"""The folder of one run: every call in its journal and in evaluations.csv, then the front and the report."""

import json
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from autonsga.batch.folder import Folder
from autonsga.batch.subject import DataFiles
from autonsga.common import reading
from autonsga.common.digest import value_digest
from autonsga.common.errors import UserError
from autonsga.common.system import notify
from autonsga.engine.result import Result
from autonsga.files.fronts import front_files
from autonsga.parameters.declaration import foreign_declarations
from autonsga.problems.base import BaseProblem
from autonsga.solving.call_table import CallTable
from autonsga.solving.calls import Calls
from autonsga.solving.legs import Leg
from autonsga.solving.request import Request
from autonsga.solving.start import Start
from autonsga.solving.tables import cell_of, front_table

FACTS, FACTS_FORMAT = "run.json", 1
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

    def __enter__(self) -> "Record":
        super().__enter__()
        self._table = CallTable(self, self.problem, self.blocks, self._write_facts)
        if retried := self.note("retry"):
            self.journal.drop_calls(retried)
        if retried or self.journal.lost:
            self._table.invalidate()
        self.journal.set_notes({"retry": None, "mendable": False})
        self.made, self.last, self.given = self.journal.call_numbers()
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        try:
            self._table.close()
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
        self._table.open()
        calls = calls._replace(details=[as_json(details) for details in calls.details])
        values = np.concatenate([calls.genes, calls.objectives, calls.constraints, calls.seconds[:, None]], axis=1)
        rows = [row.tobytes() for row in values.astype("<f8", copy=False)]
        self.journal.put("calls", zip(calls.numbers, rows, calls.details, strict=True))
        for number in calls.numbers:
            self._table.is_in_order &= number < 0 or number > self.last
            self.made += number > 0
            self.given += number < 0
            self.last = max(self.last, number)
        self._table.append(calls)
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
            "extras": self._table.extras,
            "noisy": problem.noisy,
        }
        self.write({FACTS: json.dumps(facts | (self.note("facts") or {}), indent=1) + "\n"}, replace=True)

    def write_front(self, result: Result) -> None:
        self.write(front_files("front.csv", self.problem, *front_table(result)))

    def write_results(self, result: Result) -> None:
        self._table.close()
        if not self._table.path.exists() or not (self._finished or self._table.is_current()):
            self._table.rewrite()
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
