"""Flags and their values, from a command line or from a file as people save it."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from autonsga.common.errors import UserError
from autonsga.common.system import read_text

QUOTES = str.maketrans(dict.fromkeys("\"'`\\\u2018\u2019\u201c\u201d", " "))
LONG_DASH = re.compile(r"(?<!\S)[\u2013\u2014]-?(?=[a-zA-Z])")  # what a word processor makes of --
# One setting on a line, as in `crossover = SBX`, `crossover: SBX` or a spreadsheet's `--crossover;SBX`.
SETTING = re.compile(r"\s*(-*)([a-zA-Z]\w*)\s*[=:,;\s]\s*([^\s=:;,]+(?:,\d+)?)[\s,;]*")
DECIMAL_COMMA = re.compile(r"(?![1-9]\d{0,2},\d{3}$)\d+,\d+([eE][-+]?\d+)?")  # 1,000 may be a thousand


def pairs(words: Sequence[str]) -> list[tuple[str, str]]:
    """The flags and values in `--flag value` and `--flag=value`."""
    found, rest = [], list(reversed(words))
    while rest:
        word = rest.pop()
        flag, equals, value = word.partition("=")
        if not flag.startswith("--"):
            raise UserError(f"expected a flag such as --crossover, but found '{word[:40]}'. Write --flag value pairs.")
        if not equals:
            if not rest or rest[-1].startswith("--"):
                raise UserError(f"{flag} has no value. Write {flag} VALUE.")
            value = rest.pop()
        found.append((flag, value))
    return found


def parse_flags(text: str, known: Mapping[str, str]) -> list[tuple[str, str]]:
    """The flags and values in a text, less its comments, a title, and the ID with which irace starts its lines.

    `known` gives the flag for each of its spellings in lower case.
    """
    words: list[str] = []
    for line in text.splitlines():
        line = LONG_DASH.sub("--", line.partition("#")[0].translate(QUOTES))
        setting = SETTING.fullmatch(line)
        if setting and (setting[1] or _is_meant_as_flag(setting[2], known)):
            words += [f"--{setting[2]}", setting[3]]
        elif line.strip(" \t,;") and (words or not _is_title(line, known)):
            words += line.split()
    found = pairs(words[1:] if words and words[0].isdigit() else words)
    return [(flag, value.replace(",", ".") if DECIMAL_COMMA.fullmatch(value) else value) for flag, value in found]


def _is_meant_as_flag(word: str, known: Mapping[str, str]) -> bool:
    """A misspelt flag must be reported, and not be taken for a title."""
    from difflib import get_close_matches

    return word.lower() in known or bool(get_close_matches(word.lower(), known, n=1, cutoff=0.85))


def _is_title(line: str, known: Mapping[str, str]) -> bool:
    names = [word.lower() in known for word in re.findall(r"\w+", line)]
    return not re.search(r"(?<![\w-])--?[a-zA-Z]", line) and not any(names[:1]) and sum(names) < 2


def read_flags(path: str | Path, known: Mapping[str, str]) -> list[tuple[str, str]]:
    """The flags and values of the one configuration in a file."""
    text = read_text(path, "configuration file")
    try:
        found = parse_flags(text, known)
    except UserError as error:
        raise UserError(f"in {path}, {error}") from None
    if not found:
        raise UserError(f"in {path}, there are no flags. Write pairs such as --crossover SBX.")
    values: dict[str, str] = {}
    for flag, value in found:
        if values.setdefault(known.get(flag[2:].lower(), flag), value).lower() != value.lower():
            raise UserError(f"in {path}, {flag} has two different values. Keep one configuration in a file.")
    return found
