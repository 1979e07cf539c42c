"""Subcommands that print what autonsga has."""

from typing import Annotated

from typer import Argument

from autonsga.cli.options import Plugins, Space, load, show
from autonsga.common.errors import find


def parameters(space: Space = None, plugins: Plugins = None) -> None:
    """Print irace's parameter file."""
    from autonsga.algorithms.spaces import DEFAULT_SPACE
    from autonsga.irace.parameter_file import load_space, parameter_text

    load(plugins)
    print(parameter_text(load_space(space or DEFAULT_SPACE)), end="")


def list_known(
    kind: Annotated[str, Argument(metavar="problems|presets|components|scenarios")], plugins: Plugins = None
) -> None:
    """List the problems, presets, components or scenarios."""
    from autonsga.algorithms.catalogue import LISTS

    load(plugins)
    show(*LISTS[find("list", kind, LISTS)]())
