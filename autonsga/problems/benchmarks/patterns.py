"""How one name stands for many instances: patterns of files, and spans of numbers."""

import glob
import os
import re
from pathlib import Path

from autonsga.common.errors import UserError

MOST_INSTANCES = 10_000
SPAN = re.compile(r"([0-9]{1,18})(?:-([0-9]{1,18}))?")


def span(text: str) -> range:
    """The numbers of 3, or of 1-10."""
    match = SPAN.fullmatch(text)
    numbers = range(int(match[1]), int(match[2] or match[1]) + 1) if match else range(0)
    if not 0 < len(numbers) <= MOST_INSTANCES:
        raise UserError(f"'{text}' is not a number, or a rising span such as 1-10 of up to {MOST_INSTANCES:,}.")
    return numbers


def without_selection(text: str) -> tuple[str, str]:
    """The file of FILE:1-5 and its span, which may be empty."""
    files, _, selection = text.rpartition(":")
    return (files, selection) if files and SPAN.fullmatch(selection) and not os.path.exists(text) else (text, "")


def split_paths(text: str, folder: Path = Path()) -> list[str]:
    """The paths between commas. A comma in the name of a file or folder that exists is part of it."""
    pieces, paths = text.split(","), []
    while pieces:
        joined = (",".join(pieces[:count]) for count in range(min(len(pieces), 8), 1, -1))
        path = next((one for one in joined if _matches(without_selection(one)[0], folder)), pieces[0])
        pieces = pieces[path.count(",") + 1 :]
        paths.append(os.path.expanduser(path.strip()))
    return [path for path in paths if path]


def _matches(text: str, folder: Path) -> bool:
    return os.path.exists(folder / text) or bool(glob.glob(text, root_dir=folder))


def _is_pattern(text: str, folder: Path = Path()) -> bool:
    return glob.escape(text) != text and not os.path.exists(folder / text)


def under(folder: Path, text: str) -> str:
    """A path or pattern, counted from the folder."""
    is_pattern = _is_pattern(without_selection(text)[0], folder)
    return os.path.join(glob.escape(str(folder)) if is_pattern else folder, text)


def matching(text: str) -> list[Path]:
    """The file, or those that match the pattern in the order in which people count: ta2 before ta10."""
    if not _is_pattern(text):
        return [Path(text)]
    found = [path for path in glob.glob(text, recursive=True) if os.path.isfile(path)]
    if not found:
        raise UserError(f"no file matches {text}. Check the pattern.")
    if len(found) > MOST_INSTANCES:
        raise UserError(f"{len(found):,} files match {text}, and the limit is {MOST_INSTANCES:,}. Narrow the pattern.")
    return [Path(path) for path in sorted(found, key=lambda path: re.sub(r"\d+", lambda run: run[0].zfill(20), path))]
