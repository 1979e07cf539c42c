"""Notes which data files the user's code reads, so that a change to one of them is noticed."""

import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

WRITING = os.O_WRONLY | os.O_RDWR
NOT_DATA = ("/dev/", "/proc/", "/sys/", "/etc/", "/usr/share/", "/usr/lib/")

Stamp = tuple[int, int]  # a file's size and the time of its last change
Uses = dict[str, bool]  # for each file, whether it was only read

_thread = threading.local()
_loaded: dict[str, dict[str, Stamp | None]] = {}


def stamp(path: str) -> Stamp | None:
    """None for anything but a regular file."""
    if not os.path.isfile(path):
        return None
    status = os.stat(path)
    return status.st_size, status.st_mtime_ns


def _audit(event: str, arguments: tuple[Any, ...]) -> None:
    if event not in ("open", "os.rename", "sqlite3.connect") or (uses := getattr(_thread, "uses", None)) is None:
        return
    path = arguments[1] if event == "os.rename" else arguments[0]
    # Python files count in the digest of the code that imports them.
    if isinstance(path, str | bytes | os.PathLike) and not os.fsdecode(path).endswith(".py"):
        is_written = event == "os.rename" or (event == "open" and bool(arguments[2] & WRITING))
        path = os.path.abspath(os.fsdecode(path))
        uses[path] = uses.get(path, True) and not is_written


@cache
def _start_auditing() -> None:
    sys.addaudithook(_audit)


def is_data(path: str) -> bool:
    """Whether a file is the user's, and no part of the system, of a library or of a cache of code."""
    is_code = path.endswith(".pyc") or "__pycache__" in path or "-packages/" in path
    return not is_code and not path.startswith(NOT_DATA) and "/.cache/" not in path and not _is_ours(path)


def _is_ours(path: str) -> bool:
    homes = os.path.dirname(os.path.dirname(__file__)), os.environ.get("AUTONSGA_CACHE"), os.path.dirname(os.__file__)
    return any(path.startswith(os.path.join(home, "")) for home in homes if home)


@contextmanager
def watched(is_wanted: bool = True) -> Iterator[Uses]:
    """Collect the files that Python code opens in this thread."""
    if is_wanted:
        _start_auditing()
    outer, uses = getattr(_thread, "uses", None), dict[str, bool]()
    _thread.uses = uses if is_wanted else None
    try:
        yield uses
    finally:
        _thread.uses = outer


@contextmanager
def used_by_program(paths: list[str]) -> Iterator[None]:
    """Note files that another process is given, and none of those that this thread opens meanwhile."""
    uses, before = getattr(_thread, "uses", None), list(map(stamp, paths))
    try:
        with watched(False):
            yield
    finally:
        if uses is not None:
            uses.update((path, stamp(path) == then) for path, then in zip(paths, before, strict=True))


@contextmanager
def loading(source: str) -> Iterator[None]:
    """Note the data that a Python file reads while it is loaded."""
    with watched() as uses:
        yield
    _loaded[source] = {path: stamp(path) for path, only_read in uses.items() if only_read and is_data(path)}


def read_by(source: str) -> list[str]:
    return list(_loaded.get(source, ()))


def is_stale(source: str) -> bool:
    """Whether data that a Python file read while it was loaded have changed since."""
    return any(stamp(path) != then for path, then in _loaded.get(source, {}).items())
