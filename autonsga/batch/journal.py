"""The journal: an SQLite file in which every row has a checksum, and whose lock is also its folder's."""

import errno
import fcntl
import json
import sqlite3
import tempfile
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

from autonsga.common.errors import UserError

FORMAT = 2
JOURNAL = "journal.sqlite"
TABLES = {
    "notes": ("name TEXT PRIMARY KEY", "value TEXT"),
    "runs": ("key BLOB PRIMARY KEY", "numbers TEXT", "arrays BLOB"),  # of a tuning or a comparison
    "calls": ("number INTEGER PRIMARY KEY", "numbers BLOB", "details TEXT"),  # of a single run
    "asks": ("turn INTEGER PRIMARY KEY", "genes BLOB", "details TEXT"),  # of a Search
    "files": ("name TEXT PRIMARY KEY",),  # the results that we wrote, and so may replace
}


class DamagedError(UserError):
    def __init__(self, path: Path) -> None:
        super().__init__(f"{path} is damaged. Choose another --out, or add --overwrite to start again there.")


def _checksum(*cells: Any) -> int:
    total = 1
    for cell in cells:
        total = zlib.crc32(cell if isinstance(cell, bytes) else str(cell).encode(), total)
    return total


def _columns(table: str, cast: bool = False) -> str:
    """With `cast` as bytes, since damaged text may not be UTF-8."""
    names = [column.split()[0] for column in TABLES[table]]
    return ", ".join(f"CAST({name} AS BLOB)" if cast else name for name in names)


def _has_blank_points(numbers: str, arrays: bytes) -> bool:
    """The points of a front are distinct, so it cannot hold two points' worth of zeros in a row."""
    shape = json.loads(numbers).get("front")
    return bool(shape) and bytes(2 * 8 * shape[1]) in arrays[len(arrays) - 8 * shape[0] * shape[1] :]


class Journal:
    """Each change is committed at once. `lost` counts the damaged runs and calls that were dropped on opening."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.path, self.lost = folder, folder / JOURNAL, 0
        try:
            # A Search may be asked in one thread and told in another.
            self._database = sqlite3.connect(self.path, timeout=0, check_same_thread=False)
        except sqlite3.Error as error:
            raise self.explain(error) from None
        try:
            self._open()
        except (sqlite3.Error, UnicodeDecodeError, json.JSONDecodeError) as error:
            self.close()
            raise self.explain(error) from None
        except BaseException:
            self.close()
            raise

    def _open(self) -> None:
        database = self._database
        database.create_function("checksum_of", -1, _checksum)
        # The exclusive lock lasts until we close or die, and lets the log work without shared memory.
        database.executescript(
            "PRAGMA locking_mode = EXCLUSIVE; PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;"
            "BEGIN EXCLUSIVE; COMMIT;"
        )
        if database.execute("PRAGMA integrity_check(1)").fetchone() != ("ok",):
            raise DamagedError(self.path)
        columns = [row[1] for row in database.execute("PRAGMA table_info(notes)")]
        if columns and (self.note("format") or FORMAT) > FORMAT:
            raise UserError(f"{self.folder} was written by a newer autonsga. Upgrade to open it.")
        with database:
            database.execute("BEGIN")
            if columns and "checksum" not in columns:
                self._migrate()
            for table, definitions in TABLES.items():
                database.execute(f"CREATE TABLE IF NOT EXISTS {table} ({', '.join(definitions)}, checksum INTEGER)")
                damaged = f"DELETE FROM {table} WHERE checksum IS NOT checksum_of({_columns(table, cast=True)})"
                lost = database.execute(damaged).rowcount
                if lost and table == "notes":  # a run can be made again, but not a decision
                    raise DamagedError(self.path)
                self.lost += lost

    def _migrate(self) -> None:
        """Format 1 has no checksums, and does not say whether its command had --overwrite."""
        database = self._database
        database.execute("REPLACE INTO notes VALUES ('format', ?), ('overwrite', 'true')", (FORMAT,))
        database.execute("INSERT INTO notes SELECT 'subject in format 1', value FROM notes WHERE name = 'subject'")
        for table in ("notes", "runs", "files"):
            database.execute(f"ALTER TABLE {table} ADD COLUMN checksum INTEGER")
            database.execute(f"UPDATE {table} SET checksum = checksum_of({_columns(table, cast=True)})")
        # All that can be told without checksums: zero bytes in text, and points of a front that have only zeros.
        for table, text in (("notes", "value"), ("runs", "numbers"), ("files", "name")):
            database.execute(f"UPDATE {table} SET checksum = NULL WHERE instr(CAST({text} AS BLOB), zeroblob(1))")
        database.create_function("is_blank", 2, _has_blank_points)
        database.execute(
            "UPDATE runs SET checksum = NULL WHERE CASE WHEN checksum NOT NULL THEN is_blank(numbers, arrays) END"
        )

    def close(self) -> None:
        self._database.close()

    def explain(self, error: Exception) -> UserError:
        name = getattr(error, "sqlite_errorname", "SQLITE_CORRUPT")
        if name.startswith(("SQLITE_BUSY", "SQLITE_IOERR")) and not _has_locks(self.folder):
            return UserError(
                f"the file system of {self.folder} has no locks, which keep two commands from mixing their results. "
                "Choose an --out on another disk, or mount this one with locks."
            )
        if name.startswith("SQLITE_BUSY"):
            return UserError(f"another command is writing to {self.folder}. Wait for it, or choose another --out.")
        if name.startswith(("SQLITE_NOTADB", "SQLITE_CORRUPT", "SQLITE_ERROR")):
            return DamagedError(self.path)
        if name.startswith(("SQLITE_FULL", "SQLITE_IOERR_WRITE", "SQLITE_IOERR_FSYNC", "SQLITE_IOERR_TRUNCATE")):
            remedy = "Free some space there, then repeat the command to resume"
        elif name.startswith(("SQLITE_READONLY", "SQLITE_CANTOPEN", "SQLITE_PERM")):
            remedy = "Check that you may write there, or choose another --out"
        else:
            remedy = "Check the disk, then repeat the command to resume"
        return UserError(f"cannot write to {self.folder} ({error}). {remedy}.")

    def put(self, table: str, rows: Iterable[Sequence[Any]]) -> None:
        places = ", ".join("?" for _ in range(len(TABLES[table]) + 1))
        with self._database:
            self._database.executemany(
                f"REPLACE INTO {table} VALUES ({places})", [(*row, _checksum(*row)) for row in rows]
            )

    def get(self, table: str, key: Any) -> tuple[Any, ...] | None:
        query = f"SELECT {_columns(table)} FROM {table} WHERE {TABLES[table][0].split()[0]} = ?"
        return self._database.execute(query, (key,)).fetchone()

    def has_run(self, key: bytes) -> bool:
        return self._database.execute("SELECT 1 FROM runs WHERE key = ?", (key,)).fetchone() is not None

    def rows(self, table: str) -> Iterator[tuple[Any, ...]]:
        """In the order of their keys."""
        return self._database.execute(f"SELECT {_columns(table)} FROM {table} ORDER BY 1")

    def calls(self, first: int, most: int) -> list[tuple[int, bytes, str]]:
        query = f"SELECT {_columns('calls')} FROM calls WHERE number >= ? ORDER BY number LIMIT ?"
        return self._database.execute(query, (first, most)).fetchall()

    def call_numbers(self, stop: int = 2**62) -> tuple[int, int, int]:
        """How many calls were made, the last one's number, and how many designs were given with their values."""
        query = "SELECT total(number > 0), max(number), total(number < 0) FROM calls WHERE number < ?"
        made, last, given = self._database.execute(query, (stop,)).fetchone()
        return int(made), max(last or 0, 0), int(given)

    def drop_calls(self, numbers: Iterable[int]) -> None:
        with self._database:
            self._database.executemany("DELETE FROM calls WHERE number = ?", [(number,) for number in numbers])

    def count(self, table: str) -> int:
        return self._database.execute(f"SELECT count(*) FROM {table}").fetchone()[0]

    def note(self, name: str) -> Any:
        row = self.get("notes", name)
        return json.loads(row[1]) if row else None

    def set_notes(self, notes: dict[str, Any]) -> None:
        self.put("notes", [(name, json.dumps(value)) for name, value in notes.items()])

    def restart(self, notes: dict[str, Any]) -> None:
        """Empty the journal and write its first notes, in one transaction."""
        for table in TABLES:
            self._database.execute(f"DELETE FROM {table}")
        self.set_notes({"format": FORMAT} | notes)


def peek(folder: str | Path | None, name: str) -> Any:
    """A note of a folder's journal, or None if that cannot be read. Opening the folder will say why."""
    path = Path(folder or "").expanduser() / JOURNAL
    if not folder or not path.is_file():
        return None
    try:
        with closing(sqlite3.connect(path, timeout=0)) as database:
            database.execute("PRAGMA locking_mode = EXCLUSIVE")
            row = database.execute("SELECT value FROM notes WHERE name = ?", (name,)).fetchone()
        return json.loads(row[0]) if row else None
    except (sqlite3.Error, ValueError):
        return None


def _has_locks(folder: Path) -> bool:
    """SQLite reports a lock that cannot be had in the same way as one that another process holds."""
    try:
        with tempfile.TemporaryFile(dir=folder) as file:
            fcntl.lockf(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError as error:
        return error.errno not in (errno.ENOLCK, errno.ENOSYS, errno.EOPNOTSUPP, errno.EINVAL)
    return True
