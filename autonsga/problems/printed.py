"""Reads the results that an external program prints or saves."""

import csv
import json
import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from autonsga.common import limits
from autonsga.common.errors import UserError, refuse_unknown

NUMBER = r"[-+]?(?:(?:\d+\.?\d*|\.\d+)(?:[eEdD][-+]?\d+)?|(?i:nan|inf(?:inity)?))"
LONGEST_LINE = 10_000


class ProgramFailedError(Exception):
    """One call of a program failed. The message says how, in a few words."""


def number_in(text: str) -> float | None:
    """Fortran writes an exponent with D."""
    return float(re.sub(r"(?<=[\d.])[dD]", "e", text)) if re.fullmatch(NUMBER, text := text.strip()) else None


class ResultReader:
    """`settings` may name a `file` in place of the standard output, and `patterns` that find each value.

    Without patterns, the results are a JSON object, lines of `name = value`, a CSV table, or a last line of numbers.
    """

    def __init__(self, names: list[str], settings: Mapping[str, Any]) -> None:
        refuse_unknown("key in [results]", settings, ("file", "patterns"))
        self.names, self.file = names, str(settings.get("file", ""))
        self._spelling = {name.casefold(): name for name in names}
        if not isinstance(patterns := settings.get("patterns", {}), dict):
            raise UserError("patterns must be a table, as in patterns.cost = 'Total: (\\S+)'.")
        self.patterns = {name: _compiled(name, pattern) for name, pattern in patterns.items()}

    def read(self, folder: Path, otherwise: str) -> dict[str, Any]:
        path = folder / (self.file or otherwise)
        if not path.is_file():
            raise ProgramFailedError(f"no {self.file} was written")
        with path.open("rb") as file:  # results come last, also in a log without end
            file.seek(max(0, file.seek(0, 2) - limits.FILE_BYTES))
            text = file.read().decode("utf-8-sig", errors="replace")
        values = self._values(text) if set(self.names) - set(self.patterns) else {}
        for name, pattern in self.patterns.items():
            if found := pattern.findall(text):
                values[name] = found[-1]
        values = {self._spelt(name): _plain(value) for name, value in values.items()}
        for name in self.names:
            if name not in values:
                raise ProgramFailedError(f"no value for {name} in {path.name}")
            if isinstance(values[name], str | bool | list | dict):
                raise ProgramFailedError(f"{name} is {str(values[name])[:40]!r}, which is no number")
        return values

    def _values(self, text: str) -> dict[str, Any]:
        lines = [line.strip() for line in text.splitlines() if line.strip() and len(line) < LONGEST_LINE]
        starts = [match.start() for match in re.finditer(r"^\{", text, re.MULTILINE)]
        with suppress(ValueError, IndexError, RecursionError):
            values = json.JSONDecoder().raw_decode(text, starts[-1])[0]
            if self._has_any(values):
                return values
        # A later line overrides an earlier one, as a solver's last iteration does.
        pairs = (re.fullmatch(r"([^=:]+?)\s*[=:]\s*([^=:\s]+)(?:\s+[^=:\d\s][^=:]*)?", line) for line in lines)
        values = {self._spelt(pair[1]): pair[2] for pair in pairs if pair}
        if self._has_any(values):
            return {name: value for name, value in values.items() if name in self.names or name.isidentifier()}
        last = _cells(lines[-1]) if lines else []
        for line in reversed(lines[:-1]):
            if self._has_any(header := _cells(line)) and len(header) == len(last):
                return dict(zip(header, last, strict=True))
        if len(last) == len(self.names) and None not in map(number_in, last):
            return dict(zip(self.names, last, strict=True))
        if len(lines) == len(self.names) and None not in map(number_in, lines):
            return dict(zip(self.names, lines, strict=True))
        return {}

    def _has_any(self, names: Any) -> bool:
        return any(self._spelt(name) in self.names for name in names)

    def _spelt(self, name: str) -> str:
        return name if name in self.names else self._spelling.get(name.casefold(), name)


def _cells(line: str) -> list[str]:
    """Beside a semicolon or a tab, a comma is a decimal mark, which then makes the cell no number."""
    line = line.strip("[]()")
    separator = next((mark for mark in ";\t" if mark in line), None)
    if separator is None and "," in line and not re.search(r"[^,\s] +[^,\s]", re.sub(r'"[^"]*"', "0", line)):
        separator = ","
    return [cell.strip() for cell in next(csv.reader([line], delimiter=separator))] if separator else line.split()


def _plain(value: Any) -> Any:
    number = number_in(value) if isinstance(value, str) else None
    return value if number is None else number


def _compiled(name: str, pattern: Any) -> re.Pattern[str]:
    try:
        compiled = re.compile(pattern, re.MULTILINE)
    except (re.error, TypeError) as error:
        raise UserError(f"the pattern of {name} is not a regular expression ({error}). Correct it.") from None
    if compiled.groups != 1:
        raise UserError(f"the pattern of {name} needs one group, around the value, as in 'Total: (\\S+)'.")
    return compiled
