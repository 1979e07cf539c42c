"""What a folder's work is about, and whether a command is about the same."""

import json
import time
from collections.abc import Collection, Iterable, Mapping
from typing import Any

from autonsga.batch.journal import Journal
from autonsga.common import reading
from autonsga.common.digest import file_digest, format_1_digests, value_digest
from autonsga.problems.base import BaseProblem


class Subject:
    """A description that JSON can hold, in which problems and functions stand for their digests.

    Under a key that `may_grow`, a list may gain members and a number may rise. A `free` key may change at will.
    """

    def __init__(self, description: Mapping[str, Any], may_grow: Collection[str] = (), free: Collection[str] = ()):
        self._description, self._may_grow, self._free = description, may_grow, free
        self.digests: dict[int, tuple[Any, str]] = {}  # by the id of each problem and function
        self.values: dict[str, Any] = {}

    @property
    def problems(self) -> list[tuple[BaseProblem, str]]:
        return [(one, digest) for one, digest in self.digests.values() if isinstance(one, BaseProblem)]

    def settle(self, journal: Journal) -> None:
        """Take the digests, in the form under which the journal knows them."""
        aliases = journal.note("aliases") or {}
        former = str(journal.note("subject in format 1") or "")

        def known(code: Any) -> str:
            digest = _digest(code)
            if former and digest not in former:
                with format_1_digests():
                    digest = old if (old := _digest(code)) in former else digest
            self.digests[id(code)] = code, aliases.get(digest, digest)
            return self.digests[id(code)][1]

        self.values = json.loads(json.dumps(self._description, default=known))

    def aliases(self) -> dict[str, str]:
        """A function that counts its calls, or keeps a cache, has another digest after the work, and is the same."""
        return {now: then for code, then in self.digests.values() if (now := _digest(code)) != then}

    def differences(self, earlier: Mapping[str, Any]) -> list[str]:
        return [
            key
            for key in {**earlier, **self.values}
            if key not in self._free and not self._extends(key, earlier.get(key), self.values.get(key))
        ]

    def _extends(self, key: str, then: Any, now: Any) -> bool:
        if key in self._may_grow and isinstance(then, list) and isinstance(now, list):
            return all(member in now for member in then)
        if key in self._may_grow and isinstance(then, int) and isinstance(now, int):
            return now >= then
        return then == now


def _digest(code: Any) -> str:
    return code.identity() if isinstance(code, BaseProblem) else value_digest(code)


class DataFiles:
    """The files that the problems read, with their digests. What is newer than the command is its own work."""

    def __init__(self, journal: Journal) -> None:
        self._journal, self._started = journal, time.time_ns()
        self._known: dict[str, list[Any]] = journal.note("data files") or {}
        self._written: set[str] = set()
        self._versions: dict[str, set[reading.Stamp]] = {}

    def changed(self) -> list[str]:
        """A file that is gone does not count: the project may have moved, and else the problem will say so."""
        return [
            path
            for path, (stamp, digest) in self._known.items()
            if reading.stamp(path) not in (None, tuple(stamp)) and file_digest(path) != digest
        ]

    def add_loaded(self, problems: Iterable[BaseProblem]) -> None:
        for problem in problems:
            if origin := getattr(problem, "origin", None):
                self.add(dict.fromkeys(reading.read_by(origin[0].path), True))

    def add(self, uses: reading.Uses) -> None:
        before = set(self._known) if uses else set()
        for path, only_read in uses.items():
            stamp = reading.stamp(path) if only_read and reading.is_data(path) else None
            if path in self._known and stamp and stamp[1] > self._started:
                # The user may edit a file while we run, but one that keeps changing is written by the work.
                self._versions.setdefault(path, set()).add(stamp)
            if not only_read or len(self._versions.get(path, ())) > 2:
                self._written.add(path)
                self._known.pop(path, None)
            elif stamp and stamp[1] <= self._started and path not in self._known and path not in self._written:
                self._known[path] = [stamp, file_digest(path)]
        if uses and before != self._known.keys():
            self._journal.set_notes({"data files": self._known})
