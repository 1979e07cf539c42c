"""From what users type or pass to problem objects."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from importlib import import_module
from typing import Any, NamedTuple

from autonsga.common.errors import UserError, find
from autonsga.problems.base import BaseProblem


class Family(NamedTuple):
    """Its module in `benchmarks` is imported only when one of its problems is named."""

    module: str
    numbers: Sequence[int]
    sizes: tuple[str, ...]

    @property
    def SIZES(self) -> tuple[str, ...]:
        return self.sizes


FAMILIES = {
    "WFG": Family("wfg", range(1, 10), ("k", "l", "m")),
    "DTLZ": Family("dtlz", range(1, 8), ("n", "m")),
    "ZDT": Family("zdt", (1, 2, 3, 4, 6), ("n",)),
    "UF": Family("uf", range(1, 11), ("n",)),
    "MW": Family("mw", range(1, 15), ("n", "m")),
    "LIRCMOP": Family("lircmop", range(1, 15), ("n",)),
    "RE": Family("engineering", (21, 22, 24, 25, 31, 32, 33, 34, 35, 36, 37), ()),
}
MEMBERS = {f"{name}{number}": (family, number) for name, family in FAMILIES.items() for number in family.numbers}
USER_FILE = re.compile(r"(.+\.py)(?::(\w+))?", re.DOTALL)


def resolve(given: Any) -> list[BaseProblem]:
    """Problems from a name, a family, `file.py:name`, an object, or a list of those. Each appears once."""
    if isinstance(given, Iterable) and not isinstance(given, str):
        problems = list({id(problem): problem for one in given for problem in resolve(one)}.values())
        if origins := [origin for problem in problems if (origin := getattr(problem, "origin", None))]:
            from autonsga.files.usercode import check_apart

            check_apart(source for source, _ in origins)
        return problems
    if isinstance(given, BaseProblem):
        return [given]
    if isinstance(given, str) and not USER_FILE.fullmatch(given):
        return _built_in(given.strip())
    from autonsga.problems import foreign

    match = USER_FILE.fullmatch(given) if isinstance(given, str) else None
    return [foreign.from_file(match[1], match[2] or "problem") if match else foreign.adapt(given)]


def resolve_one(given: Any) -> BaseProblem:
    problems = resolve(given)
    if len(problems) != 1:
        raise UserError(f"a run takes one problem, but '{given}' names {len(problems)}. Choose one of them.")
    return problems[0]


def _built_in(text: str) -> list[BaseProblem]:
    name, _, listed = text.partition(":")
    if name.startswith("org.uma.jmetal."):
        name = name.rpartition(".")[2]
        listed = listed or ("m=3" if re.fullmatch(r"DTLZ\d", name) else "")
        name = name.removesuffix("_2D")
    name = find("problem", name, [*MEMBERS, *FAMILIES], "See `autonsga list problems`, or give file.py:name")
    names = [f"{name}{number}" for number in FAMILIES[name].numbers] if name in FAMILIES else [name]
    sizes = {}
    for pair in filter(None, listed.replace(" ", "").split(",")):
        key, _, value = pair.partition("=")
        if not re.fullmatch(r"[0-9]{1,18}", value):
            raise UserError(f"'{pair}' in '{text}' is not a size. Write sizes as in DTLZ2:n=12,m=3.")
        sizes[find(f"size of {name}", key, MEMBERS[names[0]][0].sizes)] = int(value)
    return [_make(member, tuple(sorted(sizes.items()))) for member in names]


@lru_cache(maxsize=256)
def _make(member: str, sizes: tuple[tuple[str, int], ...]) -> BaseProblem:
    family, number = MEMBERS[member]
    return import_module(f"autonsga.problems.benchmarks.{family.module}").make(number, dict(sizes))
