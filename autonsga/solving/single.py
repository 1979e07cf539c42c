"""One run: from a problem, a configuration, a seed and a budget to a result."""

import sys
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

from autonsga.algorithms.configuration import Configuration
from autonsga.algorithms.template import EvolutionaryAlgorithm
from autonsga.engine.evolution import Evolution
from autonsga.engine.result import Result
from autonsga.problems.base import BaseProblem
from autonsga.problems.names import resolve_one
from autonsga.solving.monitor import Monitor
from autonsga.solving.request import Request, algorithm_of, checked


class RunWarning(UserWarning):
    """A flag had no effect, evaluations failed, or nothing feasible was found."""


def run(
    problem: Any,
    configuration: Any = "auto",
    *,
    seed: int = 1,
    evaluations: int | None = None,
    seconds: float | None = None,
    workers: int | None = None,
    scheduler: Any = None,
    timeout: float | str | None = None,
    start: Any = None,
    out: str | Path | None = None,
    overwrite: bool = False,
    observer: Callable[[Evolution], object] | None = None,
    quiet: bool | None = None,
) -> Result:
    """Solve a problem with one configuration: a preset, a file, a string of flags or a mapping.

    The run spends exactly `evaluations` (25,000 by default), or else lasts `seconds`.
    Several `workers`, or those of a Dask `scheduler`, share out the calls. One that outlasts `timeout` fails.
    `start` has known designs: a CSV file, an earlier folder or result, or a list.
    With `out`, a folder records every call, and the same arguments resume the run.
    Unless `quiet` says otherwise, a long run shows its progress on a terminal, in a notebook, or with `out`.
    An exception that ends the run has the front so far as its `result`.
    """
    chosen = Configuration(configuration)
    if not isinstance(configuration, Configuration) and (idle := chosen.idle()):
        warnings.warn(idle_remark(idle), RunWarning, stacklevel=2)
    if quiet is None:
        quiet = not (out or "ipykernel" in sys.modules or (sys.stderr and sys.stderr.isatty()))
    where: dict[str, Any] = {"workers": workers, "scheduler": scheduler, "out": out, "overwrite": overwrite}
    request = Request(chosen, seed, evaluations, seconds, timeout, start, observer=observer, quiet=quiet, **where)
    result = solve(resolve_one(problem), request)
    for remark in result.remarks():
        warnings.warn(remark, RunWarning, stacklevel=2)
    return result


def solve(problem: BaseProblem, request: Request) -> Result:
    """In the compiled loop where that can evaluate its own children, and otherwise through the driver."""
    first_call = None
    if request.is_plain(problem):
        if not problem.knows_objectives:
            from autonsga.solving.counting import count_here

            problem, first_call = count_here(problem, request)
        configuration = request.configuration.for_run(problem.situation(request.evaluations))
        algorithm = algorithm_of(configuration, request.seconds)
        if not algorithm.pending and first_call is None:
            return _in_the_loop(problem, request, configuration, algorithm)
    from autonsga.solving.driving import drive

    return drive(problem, request, first_call)


def _in_the_loop(
    problem: BaseProblem, request: Request, configuration: Configuration, algorithm: EvolutionaryAlgorithm
) -> Result:
    request.announce(configuration)
    own: Any = problem.keeping_extras() if hasattr(problem, "keeping_extras") else problem
    paced = None
    if own is not problem and problem.holds_gil and not problem.vectorized:
        from autonsga.solving.pacing import Paced

        own.outcomes = paced = Paced(own)
    evolution = algorithm.start(own, seed=request.seed, evaluations=request.evaluations, proposes=False)

    def look() -> Result:
        result = evolution.result(paced.ended if paced else ())
        result.configuration = configuration
        if getattr(own, "kept", None):
            result.side_outputs = own.extras_of(result.variables)
        return result

    with Monitor(request, look) as monitor:
        if paced:
            paced.tick = monitor.tick
        evolution.advance(request.observer, 1, monitor.tick)
    return checked(problem, look())


def idle_remark(flags: list[str]) -> str:
    has, its = ("has", "its component is") if len(flags) == 1 else ("have", "their components are")
    return f"--{', --'.join(flags)} {has} no effect, because {its} not selected."
