"""Subcommands that print what autonsga has."""

from typing import Annotated

from typer import Argument

from autonsga.cli import reserve_stdout
from autonsga.cli.options import Evaluations, Plugins, Problems, Space, load, show
from autonsga.common import limits
from autonsga.common.errors import find


def parameters(
    space: Space = None, problems: Problems = None, evaluations: Evaluations = None, plugins: Plugins = None
) -> None:
    """Print irace's parameter file. With --problem, it holds only what suits those problems."""
    from autonsga.algorithms.spaces import DEFAULT_SPACE
    from autonsga.components.termination import DEFAULT_EVALUATIONS
    from autonsga.irace.parameter_file import load_space, parameter_text
    from autonsga.problems.names import resolve

    output = reserve_stdout()
    load(plugins)
    budget = limits.whole(
        "evaluations", DEFAULT_EVALUATIONS if evaluations is None else evaluations, 1, limits.EVALUATIONS
    )
    situations = [problem.situation(budget) for problem in resolve(problems or [])]
    print(parameter_text(load_space(space or DEFAULT_SPACE, situations=situations)), end="", file=output)


def list_known(
    kind: Annotated[str, Argument(metavar="problems|presets|components|scenarios")], plugins: Plugins = None
) -> None:
    """List the problems, presets, components or scenarios."""
    from autonsga.cli.listing import LISTS

    load(plugins)
    show(*LISTS[find("list", kind, LISTS)]())
