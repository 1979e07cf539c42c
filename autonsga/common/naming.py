"""Names for files and tables."""

import re
from collections.abc import Iterable


def file_name(name: str, longest: int = 60, *, any_script: bool = False) -> str:
    """A name that is safe in any file system and in any shell. With `any_script`, letters such as ä and ж stay."""
    return (
        re.sub(r"[^\w.-]+", "_", name, flags=re.UNICODE if any_script else re.ASCII).strip("._-")[:longest] or "unnamed"
    )


def distinct(names: Iterable[str]) -> list[str]:
    """The names, with a number after each repeat. Letter case does not tell names apart on every file system."""
    taken: dict[str, str] = {}
    for name in names:
        unique, number = name, 1
        while unique.lower() in taken:
            number += 1
            unique = f"{name}-{number}"
        taken[unique.lower()] = unique
    return list(taken.values())


def numbered(prefix: str, count: int) -> list[str]:
    return [f"{prefix}{number}" for number in range(1, count + 1)]


def listed(names: list[str]) -> str:
    """a, b and c"""
    return " and ".join([", ".join(names[:-1]), names[-1]] if len(names) > 1 else names)
