"""An output folder and its journal, which holds every finished run so that the same command can resume."""

import json
import sqlite3
import tempfile
from collections.abc import Callable, Iterable, Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np

from autonsga import __version__
from autonsga.common.errors import UserError
from autonsga.common.system import notify, write_whole

FORMAT = 1
JOURNAL = "journal.sqlite"
Outcome = dict[str, Any]  # numbers, and arrays of floats


class Folder:
    """Use it in a `with`, which holds the folder's lock. Without a path it is temporary, and writes no results.

    `subject` describes the work. A journal that was kept for another subject is never mixed with this one.
    Without a subject, an existing folder is opened as it is.
    """

    def __init__(self, path: str | Path | None, subject: Mapping[str, Any] | None, overwrite: bool = False) -> None:
        self.keeps_results, self._given, self._overwrite = path is not None, path, overwrite
        self._subject = None if subject is None else json.loads(json.dumps(subject))

    def __enter__(self) -> "Folder":
        with ExitStack() as stack:
            self.path = Path(
                self._given or stack.enter_context(tempfile.TemporaryDirectory(prefix="autonsga-"))
            ).expanduser()
            self._check_free()
            self.path.mkdir(parents=True, exist_ok=True)
            try:
                self._journal = sqlite3.connect(self.path / JOURNAL, timeout=0)
                stack.callback(self._journal.close)
                # The exclusive lock lasts until we close or die, and lets the log work without shared memory.
                self._journal.executescript(
                    "PRAGMA locking_mode = EXCLUSIVE; PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;"
                    "CREATE TABLE IF NOT EXISTS notes (name TEXT PRIMARY KEY, value TEXT);"
                    "CREATE TABLE IF NOT EXISTS runs (key BLOB PRIMARY KEY, numbers TEXT, arrays BLOB);"
                    "CREATE TABLE IF NOT EXISTS files (name TEXT PRIMARY KEY);"
                    "BEGIN EXCLUSIVE; COMMIT;"
                )
                self._claim()
            except sqlite3.Error as error:
                raise self._explain(error) from None
            self._finished = bool(self.note("finished"))
            self._stack = stack.pop_all()
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        with self._stack:
            if isinstance(error, sqlite3.Error):
                raise self._explain(error) from None
            if error is None:
                self.set_note("finished", True)
            self._journal.commit() if error is None else self._journal.rollback()

    def _explain(self, error: sqlite3.Error) -> UserError:
        if error.sqlite_errorname.startswith("SQLITE_BUSY"):
            return UserError(f"another command is writing to {self.path}. Wait for it, or choose another --out.")
        if error.sqlite_errorname in ("SQLITE_NOTADB", "SQLITE_CORRUPT"):
            return UserError(f"{self.path / JOURNAL} is damaged. Choose another --out.")
        return UserError(
            f"cannot write to {self.path} ({error}). Free some space there, then repeat the command to resume."
        )

    def _check_free(self) -> None:
        if (self.path / JOURNAL).exists():
            return
        if self._subject is None:
            raise UserError(f"{self.path} holds no results of autonsga. Give the folder that was named by --out.")
        check_free(self.path, self._overwrite)

    def _claim(self) -> None:
        if (self.note("format") or FORMAT) > FORMAT:
            raise UserError(f"{self.path} was written by a newer autonsga. Upgrade to open it.")
        if self._subject is None:
            return
        earlier = self.note("subject") or {}
        runs = self._journal.execute("SELECT count(*) FROM runs").fetchone()[0]
        # A command that gave up before its real work marks what it leaves as disposable.
        if runs and not self._overwrite and not self.note("disposable"):
            if changed := [key for key in {**earlier, **self._subject} if earlier.get(key) != self._subject.get(key)]:
                raise UserError(
                    f"{self.path} holds earlier results, and this differs from them in: {', '.join(changed)}. "
                    "Choose another --out, or add --overwrite to replace them."
                )
            notify(f"Resuming in {self.path}, whose journal has {runs:,} finished entries.")
            return
        for (name,) in self._journal.execute("SELECT name FROM files").fetchall():
            if (self.path / name).resolve().is_relative_to(self.path.resolve()):
                (self.path / name).unlink(missing_ok=True)
        self._journal.executescript("BEGIN; DELETE FROM runs; DELETE FROM notes; DELETE FROM files; COMMIT;")
        for name, value in {"format": FORMAT, "version": __version__, "subject": self._subject}.items():
            self.set_note(name, value)

    def note(self, name: str) -> Any:
        row = self._journal.execute("SELECT value FROM notes WHERE name = ?", (name,)).fetchone()
        return json.loads(row[0]) if row else None

    def set_note(self, name: str, value: Any) -> None:
        with self._journal:
            self._journal.execute("REPLACE INTO notes VALUES (?, ?)", (name, json.dumps(value)))

    def decide(self, name: str, choose: Callable[[], Any]) -> Any:
        """Make a decision once, so that a resumed command follows the same path."""
        if self.note(name) is None:
            self.set_note(name, choose())
        return self.note(name)

    def has_run(self, key: bytes) -> bool:
        return self._journal.execute("SELECT 1 FROM runs WHERE key = ?", (key,)).fetchone() is not None

    def record(self, finished: Iterable[tuple[bytes, Outcome]]) -> None:
        rows = []
        for key, outcome in finished:
            arrays = {name: value for name, value in outcome.items() if isinstance(value, np.ndarray)}
            numbers = json.dumps(outcome | {name: array.shape for name, array in arrays.items()})
            rows.append((key, numbers, b"".join(array.astype("<f8").tobytes() for array in arrays.values())))
        with self._journal:
            self._journal.executemany("REPLACE INTO runs VALUES (?, ?, ?)", rows)

    def outcome(self, key: bytes) -> Outcome:
        numbers, arrays = self._journal.execute("SELECT numbers, arrays FROM runs WHERE key = ?", (key,)).fetchone()
        outcome, offset = json.loads(numbers), 0
        for name, shape in outcome.items():
            if isinstance(shape, list):
                outcome[name] = np.frombuffer(arrays, "<f8", int(np.prod(shape)), offset).reshape(shape)
                offset += outcome[name].nbytes
        return outcome

    def write(self, files: Mapping[str, str | bytes], replace: bool = False) -> None:
        """Write results. Repeating a finished command restores missing files, and leaves the user's edits alone."""
        if not self.keeps_results:
            return
        with self._journal:
            self._journal.executemany("REPLACE INTO files VALUES (?)", [(name,) for name in files])
        for name, content in files.items():
            if replace or not (self._finished and (self.path / name).exists()):
                (self.path / name).parent.mkdir(parents=True, exist_ok=True)
                write_whole(self.path / name, content)


def check_free(path: Path, overwrite: bool) -> None:
    if path.exists() and not path.is_dir():
        raise UserError(f"{path} is a file. Choose a folder for --out.")
    if path.exists() and any(path.iterdir()) and not overwrite:
        raise UserError(f"{path} is not empty. Choose another --out, or add --overwrite to write there anyway.")
