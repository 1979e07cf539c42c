"""One run: from a problem, a configuration, a seed and a budget to a result."""

import warnings
from collections.abc import Callable
from typing import Any

from autonsga.algorithms.configuration import DEFAULT, Configuration
from autonsga.algorithms.template import Generation
from autonsga.common.errors import UserError
from autonsga.components.evaluation import parallel
from autonsga.components.termination import DEFAULT_EVALUATIONS, by_time
from autonsga.engine.result import Result
from autonsga.problems.names import resolve_one


class RunWarning(UserWarning):
    """A flag had no effect, evaluations failed, or nothing feasible was found."""


def run(
    problem: Any,
    configuration: Any = DEFAULT,
    *,
    seed: int = 1,
    evaluations: int | None = None,
    seconds: float | None = None,
    workers: int = 1,
    observer: Callable[[Generation], object] | None = None,
) -> Result:
    """Solve a problem with one configuration: a preset, a file, a string of flags or a mapping.

    The run spends exactly `evaluations` (25,000 by default), or else lasts `seconds`.
    With several `workers`, processes share out the evaluations of each generation. The result is the same.
    """
    if seconds is not None and evaluations is not None:
        raise UserError("a run ends either by evaluations or by seconds. Give one of them.")
    chosen = Configuration(configuration)
    if not isinstance(configuration, Configuration) and (idle := chosen.idle()):
        warnings.warn(idle_remark(idle), RunWarning, stacklevel=2)
    problem = resolve_one(problem)
    chosen = chosen.for_run(problem.situation(None if seconds else evaluations or DEFAULT_EVALUATIONS, workers))
    others: dict[str, Any] = {"observer": observer}
    if seconds is not None:
        others["termination"] = by_time(seconds=seconds)
    if workers != 1:
        others["evaluation"] = parallel(workers=workers)
    result = chosen.algorithm(**others).run(problem, seed=seed, evaluations=evaluations)
    for remark in result.remarks():
        warnings.warn(remark, RunWarning, stacklevel=2)
    return result


def idle_remark(flags: list[str]) -> str:
    has, its = ("has", "its component is") if len(flags) == 1 else ("have", "their components are")
    return f"--{', --'.join(flags)} {has} no effect, because {its} not selected."
