"""An output folder. Its journal holds all finished work, so that the same command can resume."""

import json
import math
import sqlite3
import tempfile
from collections.abc import Callable, Iterable, Mapping
from contextlib import ExitStack
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np

from autonsga import __version__
from autonsga.batch.journal import JOURNAL, DamagedError, Journal
from autonsga.batch.subject import DataFiles, Subject
from autonsga.common.errors import UserError
from autonsga.common.system import notify, write_whole

Outcome = dict[str, Any]  # numbers, and arrays of floats


class Folder:
    """Use it in a `with`, which holds the folder's lock. Without a path it is temporary, and writes no results.

    `subject` describes the work. A journal that was kept for another subject is never mixed with this one.
    Without a subject, an existing folder is opened as it is.
    """

    otherwise = "Choose another --out, or add --overwrite to replace them."

    def __init__(
        self, path: str | Path | None, subject: Subject | Mapping[str, Any] | None, overwrite: bool = False
    ) -> None:
        self.keeps_results, self._given, self._overwrite = path is not None, path, overwrite
        self.subject = Subject(subject) if isinstance(subject, Mapping) else subject
        self.is_whole = True  # whether the work is finished if the `with` ends without an error

    def __enter__(self) -> "Folder":
        with ExitStack() as stack:
            self.path = Path(
                self._given or stack.enter_context(tempfile.TemporaryDirectory(prefix="autonsga-"))
            ).expanduser()
            self._check_free()
            self.path.mkdir(parents=True, exist_ok=True)
            self.journal = self._open_journal()
            stack.callback(self.journal.close)
            try:
                self._claim()
            except sqlite3.Error as error:
                raise self.journal.explain(error) from None
            self._stack = stack.pop_all()
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        with self._stack:
            if isinstance(error, sqlite3.Error):
                raise self.journal.explain(error) from None
            try:
                self.note_aliases()
                if error is None and self.is_whole:
                    self.set_note("finished", True)
            except sqlite3.Error as failure:
                raise error or self.journal.explain(failure) from None

    def _check_free(self) -> None:
        if (self.path / JOURNAL).exists():
            return
        if self.subject is None:
            raise UserError(f"{self.path} holds no results of autonsga. Give the folder that was named by --out.")
        check_free(self.path, self._overwrite)

    def _open_journal(self) -> Journal:
        try:
            return Journal(self.path)
        except DamagedError:
            if not self._overwrite:
                raise
        for name in (f"{JOURNAL}-wal", JOURNAL):
            (self.path / name).unlink(missing_ok=True)
        return Journal(self.path)

    def _claim(self) -> None:
        journal, earlier = self.journal, self.note("subject")
        self.data, self._finished = DataFiles(journal), bool(self.note("finished"))
        is_alone = all(path.name.startswith(JOURNAL) for path in self.path.iterdir())
        if earlier is None and not is_alone and not self._overwrite:  # results, and a journal that was emptied
            raise DamagedError(journal.path)
        if self.subject is None:
            return
        self.subject.settle(journal)
        entries = journal.count("runs") + journal.count("calls")
        # A queue repeats a command as it was, so --overwrite spares the unfinished work of a command that had it too.
        is_replaced = self._overwrite and (self._finished or not self.note("overwrite"))
        # A command that gave up before its real work marks what it leaves as disposable.
        if (
            earlier is None
            or is_replaced
            or self.note("disposable")
            or not (entries or journal.lost or journal.count("asks"))
        ):
            self._restart()
        elif changes := self._changes(earlier):
            self.differs(changes)
        else:
            self._resume(earlier, entries)

    def _changes(self, earlier: Mapping[str, Any]) -> list[str]:
        assert self.subject
        return self.subject.differences(earlier) or [f"the data file {path}" for path in self.data.changed()]

    def differs(self, changes: list[str]) -> None:
        """The work is not that of the journal: refuse it, or start again if that was asked for."""
        if not self._overwrite:
            raise UserError(
                f"{self.path} holds earlier results, and this differs from them in: {', '.join(changes)}. "
                + self.otherwise
            )
        self._restart()

    def _resume(self, earlier: Mapping[str, Any], entries: int) -> None:
        assert self.subject
        if self.subject.values != earlier:
            self.set_note("subject", self.subject.values)
            self.reopen()
        self.data.add_loaded(problem for problem, _ in self.subject.problems)
        notify(f"Resuming in {self.path}, whose journal has {entries:,} finished entries.")
        if self.journal.lost:
            notify(f"Damaged entries were dropped ({self.journal.lost:,}), and their work is done again.")

    def _restart(self) -> None:
        assert self.subject
        for (name,) in list(self.journal.rows("files")):
            if (self.path / name).parent.resolve().is_relative_to(self.path.resolve()):
                (self.path / name).unlink(missing_ok=True)
        self.journal.restart({"version": __version__, "subject": self.subject.values, "overwrite": self._overwrite})
        self.data, self._finished = DataFiles(self.journal), False
        self.data.add_loaded(problem for problem, _ in self.subject.problems)

    def reopen(self) -> None:
        """There is more to do, after which the results are written anew."""
        self._finished = False
        self.set_note("finished", False)

    def note_aliases(self) -> None:
        if self.keeps_results and self.subject and (aliases := self.subject.aliases()):
            self.set_note("aliases", (self.note("aliases") or {}) | aliases)

    def note(self, name: str) -> Any:
        return self.journal.note(name)

    def set_note(self, name: str, value: Any) -> None:
        self.journal.set_notes({name: value})

    def decide(self, name: str, choose: Callable[[], Any]) -> Any:
        """Make a decision once, so that a resumed command follows the same path."""
        if self.note(name) is None:
            self.set_note(name, choose())
        return self.note(name)

    def has_run(self, key: bytes) -> bool:
        return self.journal.has_run(key)

    def record(self, finished: Iterable[tuple[bytes, Outcome]]) -> None:
        rows = []
        for key, outcome in finished:
            arrays = {name: value for name, value in outcome.items() if isinstance(value, np.ndarray)}
            numbers = json.dumps(outcome | {name: array.shape for name, array in arrays.items()})
            rows.append((key, numbers, b"".join(array.astype("<f8").tobytes() for array in arrays.values())))
        self.journal.put("runs", rows)

    def outcome(self, key: bytes) -> Outcome:
        row = self.journal.get("runs", key)
        if row is None:
            raise UserError(f"a run is missing from the journal in {self.path}. Repeat the command that made it.")
        outcome, offset = json.loads(row[1]), 0
        for name, shape in outcome.items():
            if isinstance(shape, list):
                outcome[name] = np.frombuffer(row[2], "<f8", math.prod(shape), offset).reshape(shape)
                offset += outcome[name].nbytes
        return outcome

    def claim_file(self, name: str) -> Path:
        """The path of a result. A file of the user's that has its name is moved aside, unless it may be overwritten."""
        path = self.path / name
        if self.journal.get("files", name) is None:
            if path.is_file() and not self._overwrite and not self.note("overwrite"):
                aside = next(one for number in count(1) if not (one := Path(f"{path}.{number}")).exists())
                path.rename(aside)
                notify(f"Your {path} is now {aside.name}, since a result has its name.")
            self.journal.put("files", [(name,)])
        path.parent.mkdir(parents=True, exist_ok=True)
        return path

    def write(self, files: Mapping[str, str | bytes], replace: bool = False) -> None:
        """Write results. Repeating a finished command restores missing files, and leaves the user's edits alone."""
        if not self.keeps_results:
            return
        for name, content in files.items():
            if replace or not (self._finished and (self.path / name).exists()):
                write_whole(self.claim_file(name), content)


def check_free(path: Path, overwrite: bool) -> None:
    if path.exists() and not path.is_dir():
        raise UserError(f"{path} is a file. Choose a folder for --out.")
    if path.exists() and any(path.iterdir()) and not overwrite:
        raise UserError(f"{path} is not empty. Choose another --out, or add --overwrite to write there anyway.")
