"""The list of subcommands."""

from typing import Annotated

import typer

from autonsga import __version__
from autonsga.cli import catalogue, metamodels, single, studies, tunings

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)


def _show_version(asked: bool) -> None:
    if asked:
        print(f"autonsga {__version__}")
        raise typer.Exit


@app.callback()
def autonsga(
    version: Annotated[
        bool, typer.Option("--version", help="Show the version.", callback=_show_version, is_eager=True)
    ] = False,
) -> None:
    """Tune a multi-objective evolutionary algorithm for your problem, and run it."""


app.command()(tunings.tune)
app.command(cls=single.RunCommand, context_settings={"allow_extra_args": True, "ignore_unknown_options": True})(
    single.run
)
app.command()(studies.compare)
app.command()(tunings.explain)
app.add_typer(metamodels.app, name="metamodel")
app.command()(single.indicators)
app.command()(tunings.scenario)
app.command()(catalogue.parameters)
app.command()(studies.paper)
app.command("list")(catalogue.list_known)
