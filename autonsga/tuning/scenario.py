"""A scenario says what to tune on and how. It comes from a TOML file or irace's own, from arguments, or both."""

import os
import re
import tomllib
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, TypedDict

import numpy as np

from autonsga.algorithms import auto
from autonsga.algorithms.configuration import DEFAULT, Configuration, presets
from autonsga.algorithms.spaces import DEFAULT_SPACE
from autonsga.common import limits
from autonsga.common.durations import seconds_of
from autonsga.common.errors import UserError, find
from autonsga.common.system import read_text
from autonsga.components.termination import DEFAULT_EVALUATIONS
from autonsga.files.usercode import load_plugins
from autonsga.indicators import DEFAULT_COST, indicator_named
from autonsga.indicators.references import from_file, known_references, true_reference
from autonsga.irace.files import checked_settings, minimum_budget, shortened
from autonsga.irace.parameter_file import load_space
from autonsga.irace.scenario_file import MARK, Instance, IraceScenario
from autonsga.parameters.declaration import SPACES, Value
from autonsga.problems.names import anchored, resolve

FORMAT = 2
FIRST_SPACE = "extended"  # the default in format 1
TUNERS = ("irace", "optuna", "metamodel", "random")
SHIPPED = Path(__file__).parent.parent / "scenarios"
DEFAULT_BUDGET, VALIDATION_RUNS = 3000, 25
LARGEST_SEED = 2**31 - 1  # R's


class Settings(TypedDict, total=False):
    """The keys of a scenario file, which are also arguments of `autonsga.tune`. docs/tuning.md explains them."""

    problems: Any
    test_problems: Any
    evaluations: int
    budget: int
    time: float | str
    seed: int
    indicator: str
    reference_fronts: str | Path
    space: str | Path
    parameters: Mapping[str, Any]
    drop: Sequence[str]
    start: Sequence[Any]
    plugins: Sequence[str | Path]
    irace: Mapping[str, Any]
    validation_runs: int
    ablation_runs: int
    tuner: str
    anytime: bool
    early_stopping: bool


def shipped() -> dict[str, Path]:
    return {path.stem: path for path in sorted(SHIPPED.glob("*.toml"), key=lambda path: path.stem)}


def shipped_winners() -> list[Configuration]:
    """What the shipped scenarios produce: some presets, and the entries behind `auto`."""
    return [Configuration(one) for one in (*(name for name in shipped() if name in presets()), *auto.winners())]


def located(given: str | Path) -> Path:
    """The file of a shipped scenario, or the one given."""
    path = Path(given)
    if path.name == path.stem == str(given) and not path.is_file():
        return shipped()[find("scenario", str(given), shipped(), "See `autonsga list scenarios`, or give a file")]
    return path


def _toml_settings(text: str, path: Path) -> dict[str, Any]:
    """Paths in the file count from its folder."""
    settings: dict[str, Any] = {}
    try:
        for key, value in tomllib.loads(text).items():
            if key == "command":
                raise UserError("there is a program, not a scenario. Give it with --problem, or in Python in a list.")
            name = find("setting", re.sub("[- ]", "_", key), ["format", *Settings.__annotations__])
            if name in settings:
                raise UserError(f"{name} is set twice. Remove one.")
            settings[name] = _anchored(name, value, path.parent)
        if (version := settings.pop("format", 1)) not in (1, FORMAT):
            remedy = "Upgrade autonsga" if isinstance(version, int) and version > FORMAT else f"Write format = {FORMAT}"
            raise UserError(f"the format is {version!r}, but this autonsga reads the numbers 1 and {FORMAT}. {remedy}.")
        for table in ("parameters", "irace"):
            if misplaced := [key for key in _table(settings, table) if key.lower() in Settings.__annotations__]:
                raise UserError(f"{misplaced[0]} stands below [{table}], and so belongs to it. Move it to the top.")
    except tomllib.TOMLDecodeError as error:
        raise UserError(f'{path} is not valid TOML: {error}. Write lines such as space = "paper".') from None
    except UserError as error:
        raise UserError(f"in {path}, {error}") from None
    if version == 1:
        settings.setdefault("space", FIRST_SPACE)
    return settings


def _anchored(key: str, value: Any, folder: Path) -> Any:
    if isinstance(value, list):
        return [_anchored(key, member, folder) for member in value]
    if not isinstance(value, str):
        return value
    if key in ("problems", "test_problems"):
        return anchored(value, folder)
    is_path = {
        "space": value.lower() not in SPACES and ("." in value or os.path.exists(folder / value)),
        "start": value.lower() not in presets() and not value.startswith("--"),
    }.get(key, key in ("reference_fronts", "plugins"))
    return str(folder / value) if is_path else value


def _instances(given: Any) -> list[Instance]:
    if isinstance(given, list) and all(isinstance(one, Instance) for one in given):
        return list(dict.fromkeys(given))
    return [Instance(problem) for problem in resolve(given)]


def _list(settings: Mapping[str, Any], key: str, kinds: Any = object) -> list[Any]:
    values = list(value) if isinstance(value := settings.get(key, []), list | tuple) else [value]
    if not all(isinstance(member, kinds) for member in values):
        raise UserError(f"{key} must be a list of names, not {value!r}.")
    return values


def _table(settings: Mapping[str, Any], key: str) -> Mapping[str, Any]:
    if not isinstance(table := settings.get(key, {}), Mapping):
        raise UserError(f"{key} must be a table, as in [{key}] followed by lines of name = value.")
    return table


def _switch(settings: Mapping[str, Any], key: str, default: bool) -> bool:
    if not isinstance(value := settings.get(key, default), bool):
        raise UserError(f"{key} must be true or false, not {value!r}.")
    return value


class Scenario:
    """Checked settings. `problems` has the `training` problems first, then the test problems, and `budgets` has
    the evaluations of a run on each.
    """

    def __init__(self, source: str | Path | None, given: Mapping[str, Any]) -> None:
        given = {key: value for key, value in given.items() if value is not None}
        self.notes: list[str] = []  # what the user should hear before the tuning
        stored, foreign = {}, None
        if source:
            path = located(source)
            if MARK.search(text := read_text(path, "scenario")) and path.suffix != ".toml":
                foreign = IraceScenario(path, given)
                stored, self.notes = foreign.settings, foreign.notes
            else:
                stored = _toml_settings(text, path)
        self.settings = settings = stored | given
        self.plugins = [str(Path(path).absolute()) for path in _list(settings, "plugins", str | Path)]
        load_plugins(self.plugins)
        self._take_problems(settings)
        self.indicator = indicator_named(str(settings.get("indicator", DEFAULT_COST)))
        self.seed = limits.whole("the seed", settings.get("seed", 1), 0, LARGEST_SEED)
        self.seconds = seconds_of(settings["time"]) if "time" in settings else None
        self.validation_runs = limits.whole(
            "validation_runs", settings.get("validation_runs", VALIDATION_RUNS), 0, 10_000
        )
        if 0 < self.validation_runs < 5:
            raise UserError("validation_runs must be at least 5, or 0 for no validation.")
        self.ablation_runs = settings.get("ablation_runs")
        if self.ablation_runs is not None:
            self.ablation_runs = limits.whole("ablation_runs", self.ablation_runs, 0, 10_000)
        self.tuner = find("tuner", str(settings.get("tuner", TUNERS[0])), TUNERS)
        self.anytime = _switch(settings, "anytime", False)
        self.early_stopping = _switch(settings, "early_stopping", True)
        self._take_space(settings, foreign)
        self._take_budget(settings)

    def _take_space(self, settings: Mapping[str, Any], foreign: IraceScenario | None) -> None:
        space = str(settings.get("space", DEFAULT_SPACE))
        self.space_name = space.lower() if space.lower() in SPACES else space
        changes, drop = _table(settings, "parameters"), _list(settings, "drop", str)
        if foreign and foreign.space and not changes and not drop:
            self.space = foreign.space
        else:
            self.space = load_space(space, changes, drop, self.situations)
        self._also_start = foreign.starts if foreign else []
        if all(dimension.is_fixed for dimension in self.space.dimensions):
            raise UserError("every parameter is fixed, so there is nothing to tune. Give one a range.")
        self._start = [Configuration(one) for one in _list(settings, "start")] if "start" in settings else None

    def _take_budget(self, settings: Mapping[str, Any]) -> None:
        self.irace = checked_settings(_table(settings, "irace"))
        usual = limits.RUNS if self.seconds else max(DEFAULT_BUDGET, minimum_budget(self.space, self.irace))
        self.budget = limits.whole("the budget", settings.get("budget", usual), 1, limits.RUNS)
        if self.tuner == "irace":
            self.irace = shortened(self.space, self.irace, self.budget)
            if self.budget < (least := minimum_budget(self.space, self.irace)):
                raise UserError(
                    f"a budget of {self.budget} runs is too small: irace needs at least {least} for this space. "
                    "Raise --budget, or lower nbIterations and minNbSurvival under [irace] in a scenario."
                )

    def _take_problems(self, settings: Mapping[str, Any]) -> None:
        training, tests = (_instances(settings.get(key, [])) for key in ("problems", "test_problems"))
        if not training:
            raise UserError(
                "there is no problem to tune on. Give --problem, or a scenario from `autonsga list scenarios`."
            )
        self.training = [one.problem for one in training]
        seen = resolve(self.training)
        unseen = resolve([seen, [one.problem for one in tests]])[len(seen) :]
        instances = training + [next(one for one in tests if one.problem is problem) for problem in unseen]
        self.problems = [one.problem for one in instances]
        self.budgets = [
            limits.whole(
                "evaluations",
                settings.get("evaluations", one.evaluations or DEFAULT_EVALUATIONS),
                1,
                limits.EVALUATIONS,
            )
            for one in instances
        ]
        self.situations = [one.situation(budget) for one, budget in zip(self.training, self.budgets, strict=False)]
        if folders := _list(settings, "reference_fronts", str | Path):
            if len(folders) > 1:
                raise UserError("reference_fronts names several folders. Put the fronts into one.")
            self.references = known_references(self.problems, folders[0])
        else:
            self.references = [
                from_file(one.front, one.problem) if one.front else true_reference(one.problem) for one in instances
            ]

    @cached_property
    def default(self) -> Configuration:
        """Plain NSGA-II, returning as many points as the configurations of the space."""
        return self.space.sized(Configuration(DEFAULT))

    def starts(self) -> list[dict[str, Value]]:
        """What enters the first race. irace leaves out the last ones if its first iteration is too small for all."""
        variables = float(np.mean([situation.variables for situation in self.situations]))
        if self._start is not None:
            points = [self.space.nearest(one, variables) for start in self._start for one in self._choices(start)]
        else:
            points = [self.space.nearest(one, variables) for one in (*self._also_start, self.default)]
            chosen = self._choices(Configuration("auto"))
            for winner in (*chosen, *shipped_winners()):
                sized = self.space.sized(winner)
                point = self.space.nearest(sized, variables)
                is_held = self.space.configuration(point).active() == sized.active()
                if is_held or (self.space_name == "full" and winner in chosen):
                    points.append(point)
        distinct = {tuple(point.items()): point for point in points}
        return [point for point in distinct.values() if not self.space.forbids(point)]

    def _choices(self, configuration: Configuration) -> list[Configuration]:
        return list(dict.fromkeys(map(configuration.for_run, self.situations)))
