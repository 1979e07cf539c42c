"""The files from which irace runs. They use only what irace 3.5 and 4 share, unless a setting asks for more."""

import json
import math
from collections.abc import Mapping, Sequence
from typing import Any

from autonsga.common.errors import UserError, find
from autonsga.irace.parameter_file import parameter_text, plain
from autonsga.parameters.declaration import Value
from autonsga.parameters.space import Space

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
