"""The list of subcommands. Only the one that is asked for is imported."""

from collections.abc import Sequence
from importlib import import_module
from typing import Annotated

import typer

from autonsga import __version__

# Each is a function or a Typer of its own, in a module of this package.
COMMANDS = {
    "run": "single:run",
    "pick": "picking:pick",
    "tune": "tunings:tune",
    "compare": "studies:compare",
    "explain": "tunings:explain",
    "metamodel": "metamodels:app",
    "indicators": "indicators:indicators",
    "scenario": "tunings:scenario",
    "parameters": "catalogue:parameters",
    "paper": "studies:paper",
    "list": "catalogue:list_known",
}


def _show_version(asked: bool) -> None:
    if asked:
        print(f"autonsga {__version__}")
        raise typer.Exit


def autonsga(
    version: Annotated[
        bool, typer.Option("--version", help="Show the version.", callback=_show_version, is_eager=True)
    ] = False,
) -> None:
    """Solve a problem of several objectives, or tune an evolutionary algorithm for many of a kind."""


def app_for(words: Sequence[str]) -> typer.Typer:
    app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
    app.callback()(autonsga)
    for name in words[:1] if words and words[0] in COMMANDS else COMMANDS:
        module_name, function_name = COMMANDS[name].split(":")
        module = import_module(f"autonsga.cli.{module_name}")
        command = getattr(module, function_name)
        if isinstance(command, typer.Typer):
            app.add_typer(command, name=name)
        else:
            app.command(name, **getattr(module, "SETTINGS", {}).get(name, {}))(command)
    return app
