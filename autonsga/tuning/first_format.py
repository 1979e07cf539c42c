"""A tuning that autonsga 0.1.0 began goes on as it would have then: in its space, with whole runs, and without auto."""

from collections.abc import Mapping
from typing import Any

from autonsga.algorithms.spaces import ConfigurationSpace
from autonsga.batch import first_format
from autonsga.batch.journal import peek
from autonsga.batch.session import Execution
from autonsga.irace.parameter_file import parameter_text, parse_space
from autonsga.parameters.declaration import Levels
from autonsga.tuning.scenario import FIRST_SPACE, Scenario


def first_subject(execution: Execution) -> dict[str, Any] | None:
    """The subject of the folder, if it holds such a tuning."""
    subject = peek(execution.get("out"), "subject")
    return subject if subject and "tuner" not in subject else None


def is_replaced(stored: Mapping[str, Any], subject: Mapping[str, Any], execution: Execution) -> bool:
    """Whether a command with this subject starts anew in that folder, and so is a tuning of today."""
    out = execution.get("out")
    if peek(out, "disposable"):
        return True
    settings = subject.keys() - {"problems", "own components"}
    is_same = all(stored.get(name) == subject[name] for name in settings)
    is_same = is_same and [name for name, _ in stored["problems"]] == [name for name, _ in subject["problems"]]
    return bool(execution.get("overwrite")) and (not is_same or bool(peek(out, "finished")))


def as_first_asked(scenario: Scenario, subject: Mapping[str, Any]) -> Scenario | None:
    """The scenario with the stored space, if that is what its settings meant then."""
    if subject.get("command") != "tune" or scenario.tuner != "irace" or scenario.anytime:
        return None
    problems = {"problems": scenario.training, "test_problems": scenario.problems[len(scenario.training) :]}
    asked = Scenario(None, {"space": FIRST_SPACE, **scenario.settings, **problems})
    stored = parse_space(subject["space"])
    if asked.space_name == "full" or (asked.space.source and parameter_text(asked.space) != subject["space"]):
        return None
    if _outline(asked.space) != _outline(stored):
        return None
    asked.space = stored
    if "start" in asked.settings and set(map(_text, asked.starts())) != set(map(_text, subject["start"])):
        return None
    return asked


def _outline(space: ConfigurationSpace) -> dict[str, object]:
    """A space without the flags and components that have joined it since."""
    outline: dict[str, object] = {}
    for one in space.dimensions:
        if one.flag in first_format.FLAGS:
            outline[one.flag] = one.domain
            if isinstance(one.domain, Levels):
                levels = (
                    level for level in map(str, one.domain) if level in first_format.OPTIONS or level[0].isdigit()
                )
                outline[one.flag] = [float(level) if level[0].isdigit() else level for level in levels]
    return outline


def _text(point: Mapping[str, object]) -> str:
    return " ".join(sorted(f"{name}={str(value).removesuffix('.0')}" for name, value in point.items()))
