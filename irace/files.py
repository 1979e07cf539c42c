"""The files from which irace runs. They use only what irace 3.5 and 4 share, unless a setting asks for more."""

import json
import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from autonsga.algorithms.configuration import Configuration
from autonsga.algorithms.spaces import ConfigurationSpace
from autonsga.common.errors import UserError, find
from autonsga.common.system import read_text
from autonsga.irace.arguments import split
from autonsga.irace.parameter_file import parameter_text, plain
from autonsga.parameters.declaration import Levels, Value
from autonsga.parameters.space import Dimension, Space

# The settings that a scenario may give, with the type of each. autonsga itself sets the rest.
SETTINGS: dict[str, type] = {
    **dict.fromkeys(("firstTest", "eachTest", "blockSize", "mu", "nbIterations", "minNbSurvival"), int),
    **dict.fromkeys(("nbConfigurations", "nbExperimentsPerIteration", "elitistNewInstances", "elitistLimit"), int),
    **dict.fromkeys(("elitist", "sampleInstances", "softRestart", "postselection", "deterministic"), bool),
    **dict.fromkeys(("confidence", "softRestartThreshold"), float),
    "debugLevel": int,
    "testType": str,
}
TESTS = ("F-test", "t-test", "t-test-bonferroni", "t-test-holm")
STEPS = "autonsga.R"  # in an exported folder
DEFAULT_SETTINGS = {"testType": "t-test"}
FEWEST_ITERATIONS = 6  # to which a race is shortened unasked: as many as in the paper's space


def checked_settings(given: Mapping[str, Any]) -> dict[str, Any]:
    settings: dict[str, Any] = dict(DEFAULT_SETTINGS)
    for key, value in given.items():
        name = find("irace setting", key, SETTINGS)
        if name == "testType":
            settings[name] = find("testType", str(value), TESTS)
        elif isinstance(value, int | float) and 0 <= value < 2**31 and SETTINGS[name](value) == value:
            settings[name] = SETTINGS[name](value)
        else:
            kind = {int: "a whole number", float: "a number", bool: "true or false"}[SETTINGS[name]]
            raise UserError(f"the irace setting {name} must be {kind}, not {value!r}.")
    if (block := settings.get("blockSize", 1)) > 1:
        settings.setdefault("mu", block * settings.get("firstTest", 5))  # irace's own 5 need not be a whole block
    return settings


def _usual_count(space: Space) -> int:
    """Of iterations, and of survivors."""
    return int(2 + math.log2(max(sum(not dimension.is_fixed for dimension in space.dimensions), 1)))


def minimum_budget(space: Space, settings: Mapping[str, Any]) -> int:
    """The fewest runs with which irace 4.4 starts."""
    usual, block = _usual_count(space), settings.get("blockSize") or 1
    iterations, survivors = settings.get("nbIterations") or usual, settings.get("minNbSurvival") or usual
    each, new = block * settings.get("eachTest", 1), block * math.ceil(settings.get("elitistNewInstances", 1) / block)
    runs = max(settings.get("mu", 5), settings.get("firstTest", 5) * block) + each
    if not settings.get("elitist", True):
        runs += 4 * each
    elif iterations > 5:
        runs += (iterations - 5) * new + 5 * max(each, new)
    else:
        runs += (iterations - 1) * max(each, new)
    return (survivors + 1) * iterations * runs


def shortened(space: Space, settings: Mapping[str, Any], budget: int) -> dict[str, Any]:
    """The settings, with fewer iterations and survivors where the budget cannot pay for those of a wide space."""
    candidates = [dict(settings)]
    for count in range(_usual_count(space) - 1, FEWEST_ITERATIONS - 1, -1):
        candidates.append({"nbIterations": count, "minNbSurvival": count, **settings})
    return next((one for one in candidates if minimum_budget(space, one) <= budget), candidates[-1])


def _r_literal(value: Any) -> str:
    return str(int(value)) if isinstance(value, bool) else json.dumps(value, ensure_ascii=False)


def irace_files(
    space: Space,
    starts: Sequence[Mapping[str, Value]],
    instances: Sequence[str],
    settings: Mapping[str, Any],
    test_instances: Sequence[str] = (),
) -> dict[str, str]:
    """The text of each file of an irace folder. `starts` are the configurations that enter the first race."""
    files = {"parameters.txt": parameter_text(space), "instances.txt": "".join(f"{line}\n" for line in instances)}
    scenario = {"parameterFile": "parameters.txt", "trainInstancesDir": "", "trainInstancesFile": "instances.txt"}
    if starts:
        names = [dimension.name for dimension in space.dimensions]
        levels = {dimension.name for dimension in space.dimensions if dimension.kind in "co"}
        rows = [
            [
                (f'"{plain(start[name])}"' if name in levels else plain(start[name])) if name in start else "NA"
                for name in names
            ]
            for start in starts
        ]
        files["configurations.txt"] = "".join(dict.fromkeys(" ".join(row) + "\n" for row in [names, *rows]))
        scenario["configurationsFile"] = "configurations.txt"
    if test_instances:
        files["test-instances.txt"] = "".join(f"{line}\n" for line in test_instances)
        scenario |= {"testInstancesDir": "", "testInstancesFile": "test-instances.txt"}
    scenario |= {"execDir": ".", "logFile": "irace.Rdata", **settings}
    files["scenario.txt"] = "".join(f"{name} = {_r_literal(value)}\n" for name, value in scenario.items())
    return files


def with_steps(files: Mapping[str, str]) -> dict[str, str]:
    """The files of an irace folder, with the R that hands whole steps of the race to the target runner."""
    mend, steps = (Path(__file__).with_name(name).read_text(encoding="utf-8") for name in ("mend.R", "steps.R"))
    source = f'source("{STEPS}", local = TRUE)\n'
    return {**files, STEPS: f"{mend}\n{steps}", "scenario.txt": files["scenario.txt"] + source}


def read_configurations(path: Path, space: ConfigurationSpace) -> list[Configuration]:
    """irace's table of first configurations: a line of names, then a line of values for each."""
    header: list[str] = []
    found = []
    for number, line in enumerate(read_text(path, "configurations file").splitlines(), 1):
        try:
            if not (words := split(line.partition("#")[0])):
                continue
            if not header:
                header = [find("parameter", word, [one.name for one in space.dimensions]) for word in words]
            elif len(words) - len(header) in (0, 1):  # R may put a row's name first
                row = dict(zip(header, words[-len(header) :], strict=True))
                found.append(space.configuration(space.draw(partial(_value_in, row))))
            else:
                raise UserError(f"there are {len(words)} values for {len(header)} names. Write NA for an inactive one.")
        except UserError as error:
            raise UserError(f"in {path}, line {number}: {error}") from None
    return found


def _value_in(row: Mapping[str, str], dimension: Dimension) -> Value:
    text = row.get(dimension.name, str(dimension.domain[0]) if dimension.is_fixed else "NA")
    if isinstance(dimension.domain, Levels):
        if text.lower() == str(level := dimension.nearest(text)).lower():
            return level
    else:
        with suppress(ValueError):
            if dimension.domain[0] <= float(text) <= dimension.domain[1]:
                return dimension.nearest(text)
    raise UserError(f"{dimension.name} is {text}, but must be within ({', '.join(map(plain, dimension.domain))}).")
