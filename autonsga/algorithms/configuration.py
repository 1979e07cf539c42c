"""A configuration: values for flags, from a preset, a file, a string or a mapping."""

import os
from collections.abc import Iterator, Mapping, Sequence
from copy import copy
from functools import cache, cached_property, lru_cache
from pathlib import Path
from typing import Any

from autonsga.algorithms import auto
from autonsga.algorithms.families import ALGORITHM
from autonsga.algorithms.template import EvolutionaryAlgorithm
from autonsga.common.errors import UserError, find, unknown
from autonsga.components.swarm import LEADER_ARCHIVE
from autonsga.files.flags import parse_flags, read_flags
from autonsga.parameters.declaration import Choice, Component, Parameter, Role, Value, walk
from autonsga.parameters.situation import Situation

PRESETS = Path(__file__).parent.parent / "scenarios" / "presets"
DEFAULT = "nsga2"


@cache
def presets() -> dict[str, str]:
    """The text of each preset, whose first line says what it is."""
    return {path.stem: path.read_text(encoding="utf-8") for path in sorted(PRESETS.glob("*.txt"), key=lambda p: p.stem)}


def parameters() -> dict[str, Parameter]:
    """Every parameter, under each spelling of its flag in lower case."""
    return _parameters(Role.revision)


@cache
def _parameters(revision: int) -> dict[str, Parameter]:
    known: dict[str, Parameter] = {}
    for parameter in walk(ALGORITHM):
        for spelling in (parameter.flag, *parameter.aliases):
            known.setdefault(spelling.lower(), parameter)
    return known


@cache
def _implied(revision: int) -> list[Choice]:
    return [one for one in parameters().values() if isinstance(one, Choice) and one.implied]


def parameter_named(flag: str, other_options: Sequence[str] = ()) -> Parameter:
    known = parameters()
    if (key := flag.lstrip("-").lower()) not in known:
        flags = [*(f"--{parameter.flag}" for parameter in known.values()), *other_options]
        raise unknown("flag", f"--{flag.lstrip('-')}", flags, "See `autonsga list components`")
    return known[key]


def _spellings() -> dict[str, str]:
    return {spelling: parameter.flag for spelling, parameter in parameters().items()}


class Configuration(Mapping[str, Value]):
    """Values for some flags. The others keep their defaults. `str()` gives the `--flag value` pairs that count."""

    def __init__(self, given: Any = DEFAULT) -> None:
        self._values: dict[str, Value] = {}
        if isinstance(given, Configuration):
            self._values = dict(given._values)
        elif isinstance(given, Mapping):
            self._set(list(given.items()))
        elif not isinstance(given, str | os.PathLike):
            raise UserError(f"{given!r} is no configuration. Give a preset, a file, a string of flags or a mapping.")
        elif (text := os.fspath(given)).lstrip().startswith("--"):
            self._values = _parsed(text, Role.revision)._values
        elif text.lower() in presets():
            self._values = _parsed(presets()[text.lower()], 0)._values
        elif os.path.exists(text) or "." in text or os.sep in text:
            self._read(text)
        else:
            find("preset", text, presets(), "See `autonsga list presets`, or give a file of flags")

    def _read(self, path: str) -> None:
        found = read_flags(path, _spellings())
        try:
            self._set(found)
        except UserError as error:
            raise UserError(f"in {path}, {error}") from None

    def _set(self, flags: Sequence[tuple[str, Any]], other_options: Sequence[str] = ()) -> None:
        changes = {}
        for flag, value in flags:
            parameter = parameter_named(str(flag), other_options)
            changes[parameter.flag] = parameter.parse(value)
        for choice in _implied(Role.revision):
            if choice.flag not in changes:
                named = {
                    child.flag: name
                    for name, declaration in choice.role.declarations.items()
                    for child in declaration.parameters.values()
                    if child.flag in changes
                }
                if len(named) > 1:
                    raise UserError(f"--{' and --'.join(named)} set the same thing. Give one of them.")
                changes.update((choice.flag, name) for name in named.values())
        if LEADER_ARCHIVE.flag in changes and "algorithm" not in self._values | changes:
            changes["algorithm"] = "MOPSO"  # the parameter file of jMetal's swarm names no algorithm
        self._values = self._values | changes

    def changed(self, flags: Mapping[str, Any] | str, other_options: Sequence[str] = ()) -> "Configuration":
        """A copy with these flags set. A misspelt flag is also matched against `other_options`."""
        other = Configuration(self)
        # As a mapping, a configuration hides its idle flags, which may count here.
        values = Configuration(flags)._values if isinstance(flags, Configuration | str) else flags
        other._set(list(values.items()), other_options)
        return other

    @property
    def is_auto(self) -> bool:
        return self._values.get("algorithm") == "auto"

    def for_run(self, situation: Situation) -> "Configuration":
        """What `auto` stands for in this situation. Any other configuration stands for itself."""
        if not self.is_auto:
            return self
        changes = {flag: value for flag, value in self._values.items() if flag != "algorithm"}
        return Configuration(auto.flags_for(situation)).changed(changes)

    def active(self) -> dict[str, Value]:
        """The value of every flag that has an effect, defaults included."""
        return self._tree().active | (self._values if self.is_auto else {})

    def idle(self) -> list[str]:
        """The given flags that have no effect, because their component is not selected."""
        active = self.active()
        return [flag for flag in self._values if flag not in active]

    def _tree(self) -> "_Tree":
        return _tree(tuple(self._values.items()), Role.revision)

    def algorithm(self, **others: Any) -> EvolutionaryAlgorithm:
        """The template, assembled. `others` are further arguments of `EvolutionaryAlgorithm`."""
        tree = self._tree()
        return EvolutionaryAlgorithm(**tree.arguments | others) if others else copy(tree.algorithm)

    def __getitem__(self, flag: str) -> Value:
        return self._values[flag]

    def __hash__(self) -> int:
        return hash(frozenset(self.items()))

    def __iter__(self) -> Iterator[str]:
        given = [flag for flag in self.active() if flag in self._values]
        for flag in given:
            choice = parameter_named(flag)
            is_implied = (
                isinstance(choice, Choice) and choice.implied and sum(one.flag in given for one in walk(choice)) > 1
            )
            if not is_implied:
                yield flag

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def __str__(self) -> str:
        return " ".join(f"--{flag} {value}" for flag, value in self.items())

    def __repr__(self) -> str:
        return f"Configuration({str(self)!r})"


class _Tree:
    """The components that some values select. Working them out takes longer than a short run, so they are cached."""

    def __init__(self, given: dict[str, Value]) -> None:
        self._given = given
        self.active: dict[str, Value] = {}
        self._root = self._resolve(ALGORITHM)

    def _resolve(self, parameter: Parameter) -> Any:
        value = self.active[parameter.flag] = self._given.get(parameter.flag, parameter.default)
        if not isinstance(parameter, Choice):
            return value
        declaration = parameter.role.declarations[str(value)]
        settings = {name: self._resolve(child) for name, child in declaration.parameters.items()}
        return Component(parameter.role, declaration.function, settings)

    @cached_property
    def arguments(self) -> dict[str, Any]:
        return self._root.function(**self._root.settings)

    @cached_property
    def algorithm(self) -> EvolutionaryAlgorithm:
        return EvolutionaryAlgorithm(**self.arguments)


@lru_cache(maxsize=1024)
def _tree(values: tuple[tuple[str, Value], ...], revision: int) -> _Tree:
    return _Tree(dict(values))


@lru_cache(maxsize=1024)
def _parsed(text: str, revision: int) -> Configuration:
    return Configuration(dict(parse_flags(text, _spellings())))
