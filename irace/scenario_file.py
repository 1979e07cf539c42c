"""irace's own scenario file, with the instances, parameters and configurations that it names."""

import os
import re
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote

from autonsga.algorithms.configuration import Configuration, parameter_named
from autonsga.algorithms.spaces import ConfigurationSpace
from autonsga.common import limits
from autonsga.common.errors import UserError, find
from autonsga.common.system import read_text
from autonsga.files.usercode import load_plugins
from autonsga.irace import syntax
from autonsga.irace.arguments import Arguments, parse_arguments, split
from autonsga.irace.expressions import members, translate
from autonsga.irace.files import SETTINGS, STEPS, read_configurations
from autonsga.irace.parameter_file import amended_space, parse_space
from autonsga.parameters.conditions import evaluate
from autonsga.problems.names import anchored, resolve

USED = (
    *("parameterFile", "forbiddenFile", "digits", "configurationsFile", "execDir", "targetCmdline"),
    *("instances", "trainInstancesDir", "trainInstancesFile", "testInstances", "testInstancesDir", "testInstancesFile"),
    *("maxExperiments", "minExperiments", "maxTime", "seed", *SETTINGS),
)
# They say how to start and time the target runner, or what to print and test, all of which the tuning does itself.
REPLACED = (
    *("targetRunner", "targetRunnerLauncher", "targetRunnerLauncherArgs", "targetRunnerRetries", "targetRunnerTimeout"),
    *("targetRunnerData", "targetRunnerParallel", "targetEvaluator", "parallel", "loadBalancing", "mpi", "batchmode"),
    *("capping", "cappingAfterFirstTest", "cappingType", "boundType", "boundMax", "boundDigits", "boundPar"),
    *("boundAsTimeout", "budgetEstimation", "minMeasurableTime", "aclib", "quiet", "logFile", "recoveryFile"),
    *("scenarioFile", "testNbElites", "testIterationElites"),
)
NEEDS_R = {
    "parameters": "Put them in a parameterFile",
    "initConfigurations": "Put them in a configurationsFile",
    "repairConfiguration": "Use conditions or [forbidden] in the parameter file",
}
# What a TOML scenario never has at the start of a line.
MARK = re.compile(r"^\s*(parameterFile|targetRunner|maxExperiments|maxTime|(train)?Instances\w*)\s*(=|<-)", re.I | re.M)
TEST_NAMES = {"friedman": "F-test", "t.none": "t-test", "t.holm": "t-test-holm", "t.bonferroni": "t-test-bonferroni"}
MOST_INCLUDED = 10  # deep


class Instance(NamedTuple):
    """A problem that may have a budget and a reference front of its own."""

    problem: Any
    evaluations: int | None = None
    front: Path | None = None


class IraceScenario:
    """`settings` are those of a scenario of ours. What is `overridden` among them is not read."""

    def __init__(self, path: Path, overridden: Collection[str] = ()) -> None:
        self.path, self.notes = path, list[str]()
        self._values = {name: value for name, value in _assignments(path, {}).items() if value not in (None, "", [])}
        self.settings: dict[str, Any] = {"irace": self._race_settings(), **self._budget(overridden)}
        if "seed" in self._values:
            self.settings["seed"] = _number(self._values["seed"])
        self._lacking_fronts: list[str] = []
        training = [] if "problems" in overridden else self._instances("train")
        tests = [] if "test_problems" in overridden else self._instances("test")
        self.settings["plugins"] = list(
            dict.fromkeys(str(self._folder / one) for _, line in training + tests for one in line.plugins)
        )
        load_plugins(self.settings["plugins"])
        for key, lines in (("problems", training), ("test_problems", tests)):
            self.settings[key] = list(self._problems(lines, is_optional=key == "test_problems"))
        if self._lacking_fronts:
            names = list(dict.fromkeys(self._lacking_fronts))
            self.notes.append(
                f"Found no reference front {names[0]}{f' and {len(names) - 1} more' if names[1:] else ''}. "
                "The true fronts, or pilot runs, take their place."
            )
        fixed = self._shared(training)
        self.space: ConfigurationSpace | None = None
        self.starts: list[Configuration] = []
        if "space" not in overridden:
            self._read_space(fixed)

    def _file(self, name: str, default: str = "") -> Path:
        return Path(os.path.normpath(self.path.parent / os.path.expanduser(str(self._values.get(name, default)))))

    @property
    def _folder(self) -> Path:
        """Where the target runner would have run."""
        return self._file("execDir") if self._file("execDir").is_dir() else self.path.parent

    def _race_settings(self) -> dict[str, Any]:
        settings = {name: _number(value) for name, value in self._values.items() if name in SETTINGS}
        test = str(settings.get("testType", "F-test"))
        settings["testType"] = TEST_NAMES.get(test, test)
        if isinstance(settings.get("postselection"), float):  # a share of the budget in irace 3
            settings["postselection"] = True
        return settings

    def _budget(self, overridden: Collection[str]) -> dict[str, Any]:
        counts = {name: _number(self._values.get(name, 0)) for name in ("maxExperiments", "minExperiments")}
        if runs := max(limits.whole(name, count, 0, limits.RUNS) for name, count in counts.items()):
            return {"budget": runs}
        if self._values.get("maxTime") and not {"budget", "time"} & set(overridden):
            self.notes.append("maxTime is taken as the time of the whole tuning, not as the sum over its runs.")
            return {"time": _number(self._values["maxTime"])}
        return {}

    def _instances(self, stage: str) -> list[tuple[str, Arguments]]:
        """Where each instance is written, and the arguments that the target runner would have got for it."""
        found = []
        for place, line in self._lines(stage).items():
            try:
                found.append((place, parse_arguments([*split(line), *self._fixed_words()], ["--problem"])))
            except UserError as error:
                raise UserError(f"in {place}: {error}") from None
        if stage == "train" and not found:
            raise UserError(f"{self.path} names no instances. Check its trainInstancesFile, or give --problem.")
        return found

    def _lines(self, stage: str) -> dict[str, str]:
        listed = "instances" if stage == "train" else "testInstances"
        folder, file = f"{stage}InstancesDir", f"{stage}InstancesFile"
        if listed in self._values:
            return {
                f"{self.path}, {listed}[{at}]": str(one) for at, one in enumerate(_as_list(self._values[listed]), 1)
            }
        if file in self._values:
            prefix = quote(f"{self._file(folder).absolute()}/", safe="/:") if folder in self._values else ""
            rows = (row.partition("#")[0].strip() for row in read_text(self._file(file), "instance file").splitlines())
            return {
                f"{self._file(file)}, line {number}": row if row.startswith("--") else prefix + row
                for number, row in enumerate(rows, 1)
                if row
            }
        if folder not in self._values and stage == "test":
            return {}
        paths = sorted(self._file(folder, "Instances").absolute().rglob("[!.]*"))
        return {str(path): quote(str(path), safe="/:") for path in paths if path.is_file() and path.suffix != ".pyc"}

    def _fixed_words(self) -> list[str]:
        """The flags in targetCmdline that have a value of their own."""
        found = re.findall(r"(?<!\S)(--[\w-]+)[ =]+([^\s{-][^\s{]*)(?!\S)", str(self._values.get("targetCmdline", "")))
        return [word for pair in found for word in pair]

    def _problems(self, lines: list[tuple[str, Arguments]], is_optional: bool) -> Iterator[Instance]:
        for place, arguments in lines:
            try:
                if "--problem" not in arguments.options:
                    raise UserError("there is no problem. Start the line with its name.")
                problems = resolve(anchored(arguments.problem(), self._folder))
                evaluations = None
                if "--evaluations" in arguments.options:
                    evaluations = arguments.whole("--evaluations", 1, 1, limits.EVALUATIONS)
            except UserError as error:
                if not is_optional:
                    raise UserError(f"in {place}: {error}") from None
                self.notes.append(f"Left out the test instance in {place}: {error}")
                continue
            front = None
            if name := arguments.options.get("--reference-front"):
                front = arguments.front([self._folder, self.path.parent, Path()])
                if front is None:
                    self._lacking_fronts.append(name)
            yield from (Instance(problem, evaluations, front) for problem in problems)

    def _shared(self, training: list[tuple[str, Arguments]]) -> dict[str, Any]:
        """Take over what all instances must agree on, and return the algorithm's flags among it."""
        agreed: dict[str, Any] | None = None
        for place, arguments in training:
            options = {name: arguments.options.get(f"--{name}") for name in ("indicator", "config")}
            try:
                flags = {parameter_named(flag).flag: value for flag, value in arguments.flags.items()}
                own = flags | options | {"anytime": arguments.switch("--anytime")}
            except UserError as error:
                raise UserError(f"in {place}: {error}") from None
            if agreed is not None and own != agreed:
                name = next(name for name in own | agreed if own.get(name) != agreed.get(name))
                raise UserError(f"in {place}: --{name} differs from the first instance's. A tuning needs one value.")
            agreed = own
        flags = dict(agreed or {})
        self.settings |= {name: value for name in ("indicator", "anytime") if (value := flags.pop(name, None))}
        if not (base := flags.pop("config", None)):
            return flags
        if (configuration := Configuration(self._folder / base if "." in base else base)).is_auto:
            raise UserError(f"the instances of {self.path} ask for --config auto, which has no fixed flags. Remove it.")
        return dict(configuration) | flags

    def _read_space(self, fixed: dict[str, Any]) -> None:
        path = self._file("parameterFile", "parameters.txt")
        forbidden = read_text(self._file("forbiddenFile"), "forbiddenFile") if "forbiddenFile" in self._values else ""
        digits = limits.whole("digits", _number(self._values["digits"]), 1, 15) if "digits" in self._values else None
        space = parse_space(read_text(path, "parameter file"), str(path), digits)
        try:
            self.space = amended_space(space, fixed, forbidden)
        except UserError as error:
            raise UserError(f"with the instances' flags and the forbiddenFile of {self.path}: {error}") from None
        self.settings["space"] = str(path)
        if "configurationsFile" in self._values:
            self.starts = read_configurations(self._file("configurationsFile"), space)


def _number(value: Any) -> Any:
    """irace also takes a number in quotes."""
    if isinstance(value, str) and re.fullmatch(r"\d+\.?\d*", value):
        value = float(value)
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _assignments(path: Path, values: dict[str, Any], depth: int = 0) -> dict[str, Any]:
    """The settings that matter here, and the file's own variables, whose names start with a dot."""
    for statement in syntax.statements(read_text(path, "scenario")):
        words = [token.text for token in statement]
        try:
            if words[1:2] in (["="], ["<-"]):
                _assign(words[0], statement[2:], values)
            elif words[0] in ("source", "include.scenario") and depth < MOST_INCLUDED and len(words) > 3:
                if (name := syntax.parse(statement[2:3])) != STEPS:
                    _assignments(path.parent / str(name), values, depth + 1)
            elif words[0] not in ("library", "require", "{"):  # the last is the body of a function
                raise UserError("expected a setting such as maxExperiments = 2000. Start any other text with #.")
        except UserError as error:
            raise UserError(f"in {path}, line {statement[0].line}: {error}") from None
    return values


def _assign(name: str, code: list[syntax.Token], values: dict[str, Any]) -> None:
    if not name.startswith("."):
        name = find("irace setting", name, [*USED, *REPLACED, *NEEDS_R], "See irace's user guide")
    if name in REPLACED:
        return
    if name in NEEDS_R and [token.text for token in code] not in (['""'], ["NULL"], ["NA"]):
        raise UserError(f"only R can follow {name}. {NEEDS_R[name]}, or run irace with autonsga-target-runner.")
    try:
        is_text = {known: isinstance(value, str) for known, value in values.items() if not isinstance(value, list)}
        found = [evaluate(translate(one, is_text).expression, values) for one in members(syntax.parse(code))]
    except UserError as error:
        if name.startswith("."):  # it may serve only the target runner
            values.pop(name, None)
            return
        raise UserError(f"cannot follow the value of {name}: {str(error).removesuffix('?')}.") from None
    values[name] = found[0] if len(found) == 1 else found
