"""From what users type or pass to problem objects."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

from autonsga.common import limits
from autonsga.common.errors import UserError, find
from autonsga.problems.base import BaseProblem, Benchmark


class Family(NamedTuple):
    """Its module in `benchmarks` is imported only when one of its problems is named."""

    module: str
    sizes: tuple[str, ...]
    numbers: Sequence[int] = ()

    def load(self) -> ModuleType:
        return import_module(f"autonsga.problems.benchmarks.{self.module}")


FAMILIES = {
    "WFG": Family("wfg", ("k", "l", "m"), range(1, 10)),
    "DTLZ": Family("dtlz", ("n", "m"), range(1, 8)),
    "ZDT": Family("zdt", ("n",), (1, 2, 3, 4, 6)),
    "UF": Family("uf", ("n",), range(1, 11)),
    "MW": Family("mw", ("n", "m"), range(1, 15)),
    "LIRCMOP": Family("lircmop", ("n",), range(1, 15)),
    "RE": Family("engineering", (), (21, 22, 24, 25, 31, 32, 33, 34, 35, 36, 37)),
}
MEMBERS = {f"{name}{number}": (family, number) for name, family in FAMILIES.items() for number in family.numbers}
MEMBERS["RE23"] = FAMILIES["RE"], 23  # implementations differ on it, so only its own name gives it
# Their instances are read from files, or generated from a seed.
COMBINATORIAL = {
    "TSP": Family("tsp", ("n", "m", "seed")),
    "knapsack": Family("knapsack", ("n", "m", "seed")),
    "flowshop": Family("flowshop", ("n", "machines", "seed")),
}
LIBRARIES = ("pymoo", "jmetalpy")
USER_FILE = re.compile(r"(.+\.py)(?::(\w+(?:\[\d+\])?))?", re.DOTALL)
INSTANCE_FILES = re.compile(rf"\s*({'|'.join(COMBINATORIAL)}):(?!\s*\w+\s*=[^/]*$)(.+)", re.DOTALL | re.IGNORECASE)

LISTING_HEADER = ["Name", "Variables", "Objectives", "Constraints", "Sizes"]
LISTING_NOTE = (
    f"Give sizes as in WFG4:k=4,l=20,m=3. {', '.join(FAMILIES)} name whole families, and flowshop:seed=1-10 ten "
    "instances. From files: TSP:a.tsp,b.tsp, knapsack:FILE, flowshop:FILE, or patterns. Your own is file.py:name or "
    "program.toml, and another library's is pymoo:NAME or jmetalpy:NAME."
)


def listing() -> list[list[str]]:
    """A row for each built-in problem, at its usual sizes."""
    rows = []
    for name, family in ({name: family for name, (family, _) in MEMBERS.items()} | COMBINATORIAL).items():
        problem = resolve_one(name)
        counts = len(problem.lower), problem.objective_count, problem.constraint_count
        rows.append([name, *map(str, counts), ", ".join(family.sizes)])
    return rows


def resolve(given: Any) -> list[BaseProblem]:
    """Problems from a name, a family, files, an object, or a list of those. Each appears once."""
    if isinstance(given, BaseProblem):
        return [given]
    if isinstance(given, str | Path):
        return _named(str(given))
    if not isinstance(given, Iterable):
        from autonsga.problems import foreign

        return [foreign.adapt(given)]
    found = [problem for one in given for problem in resolve(one)]
    problems = list({one.address() if isinstance(one, Benchmark) else id(one): one for one in found}.values())
    if origins := [origin for problem in problems if (origin := getattr(problem, "origin", None))]:
        from autonsga.files.usercode import check_apart

        check_apart(source for source, _ in origins)
    return problems


def resolve_one(given: Any) -> BaseProblem:
    problems = resolve(given)
    if len(problems) != 1:
        example = f", such as {problems[0].address()}" if problems and problems[0].address() else ""
        raise UserError(f"a run takes one problem, but '{given}' names {len(problems)}. Choose one of them{example}.")
    return problems[0]


def names_files(text: str) -> bool:
    """Whether the name of a problem holds paths."""
    return bool(INSTANCE_FILES.fullmatch(text) or USER_FILE.fullmatch(text)) or text.lower().endswith(".toml")


def anchored(text: str, folder: Path) -> str:
    """The name of a problem, with the paths in it counted from the folder."""
    if match := INSTANCE_FILES.fullmatch(text):
        from autonsga.problems.benchmarks.patterns import split_paths, under

        return f"{match[1]}:" + ",".join(under(folder, path) for path in split_paths(match[2], folder))
    return str(folder / text) if names_files(text) else text


def _named(text: str) -> list[BaseProblem]:
    if match := INSTANCE_FILES.fullmatch(text):
        from autonsga.problems.benchmarks.patterns import split_paths

        if not (paths := split_paths(match[2])):
            raise UserError(f"'{text}' names no file. Write its path after the colon.")
        return COMBINATORIAL[find("problem", match[1], COMBINATORIAL)].load().read(paths)
    if text.lower().endswith(".toml"):
        from autonsga.problems.program import ProgramProblem

        return [ProgramProblem(Path(text).expanduser())]
    if match := USER_FILE.fullmatch(text):
        from autonsga.problems.foreign import from_file

        return resolve(from_file(match[1], match[2] or "problem"))
    name, _, listed = text.strip().partition(":")
    if name.lower() in LIBRARIES:
        from autonsga.problems.foreign import from_library

        return [from_library(name.lower(), listed)]
    return _built_in(name, listed)


def _built_in(name: str, listed: str) -> list[BaseProblem]:
    if name.startswith("org.uma.jmetal."):
        name = name.rpartition(".")[2]
        listed = listed or ("m=3" if re.fullmatch(r"DTLZ\d", name) else "")
        name = name.removesuffix("_2D")
    name = re.sub(r"(?i)^lir[-_]", "LIR", name)
    known = [*MEMBERS, *FAMILIES, *COMBINATORIAL]
    name = find("problem", name, known, "See `autonsga list problems`, or give file.py:name")
    family = MEMBERS[name][0] if name in MEMBERS else (FAMILIES | COMBINATORIAL)[name]
    if listed.strip() and not family.sizes:
        raise UserError(f"{name} takes no sizes. Write it without ':{listed}'.")
    sizes, seeds = {}, "1"
    for pair in filter(None, listed.replace(" ", "").split(",")):
        key, _, value = pair.partition("=")
        if key.lower() == "seed" and name in COMBINATORIAL:
            seeds = value
        elif re.fullmatch(r"[0-9]{1,18}", value):
            sizes[find(f"size of {name}", key, family.sizes)] = int(value)
        else:
            raise UserError(f"'{pair}' in '{name}:{listed}' is not a size. Write sizes as in DTLZ2:n=12,m=3.")
    if name in COMBINATORIAL:
        return _generated(family, sizes, seeds)
    members = [f"{name}{number}" for number in family.numbers] if name in FAMILIES else [name]
    return [_make(member, tuple(sorted(sizes.items()))) for member in members]


def _generated(family: Family, sizes: dict[str, int], seeds: str) -> list[BaseProblem]:
    from autonsga.problems.benchmarks.patterns import span

    numbers = span(seeds)
    limits.whole("the seed of an instance", numbers[-1], 0, 2**32 - 1)
    first = family.load().generate(sizes, numbers[0])
    if first.size * len(numbers) > limits.STORED_VALUES:
        raise UserError(f"{len(numbers):,} instances like {first.name} take over 4 GB. Give fewer seeds.")
    return [first, *(family.load().generate(sizes, seed) for seed in numbers[1:])]


@lru_cache(maxsize=256)
def _make(member: str, sizes: tuple[tuple[str, int], ...]) -> BaseProblem:
    family, number = MEMBERS[member]
    return family.load().make(number, dict(sizes))
