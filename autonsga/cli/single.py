"""The options of `autonsga run`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Context, Option
from typer.core import TyperCommand

from autonsga.cli.options import (
    PROBLEM_HELP,
    Evaluations,
    Indicator,
    Overwrite,
    Plugins,
    ReferenceFront,
    Seed,
    given,
)
from autonsga.common.starting import lasting_imports


class RunCommand(TyperCommand):
    """Its help also lists the algorithm's flags, which come from the components' declarations."""

    def format_epilog(self, context: Any, formatter: Any) -> None:
        from autonsga.cli.listing import flag_rows

        with formatter.section("The algorithm's flags"):
            formatter.write_dl(
                [(row.flag, f"{row.meaning}: {row.values} (default {row.default}).") for row in flag_rows()]
            )


SETTINGS = {"run": {"cls": RunCommand, "context_settings": {"allow_extra_args": True, "ignore_unknown_options": True}}}


def run(
    context: Context,
    problem: Annotated[str, Option(metavar="P", help=f"{PROBLEM_HELP}, or FILE.toml for a program.")],
    config: Annotated[
        str | None,
        Option(metavar="C", help="A preset or a file of flags (default: auto, or nsga2 if flags are given)."),
    ] = None,
    seed: Seed = None,
    evaluations: Evaluations = None,
    seconds: Annotated[float | None, Option(metavar="S", help="Run for this long, in place of --evaluations.")] = None,
    out: Annotated[
        Path | None, Option(metavar="DIR", help="Record every call here. Repeat the command to resume.")
    ] = None,
    start: Annotated[
        Path | None, Option(metavar="FILE.csv", help="Known designs, or the folder of an earlier run.")
    ] = None,
    timeout: Annotated[str | None, Option(metavar="T", help="End a call after this long, as in 30s or 2h.")] = None,
    workers: Annotated[int | None, Option(metavar="N", help="Calls at a time (default 1).")] = None,
    scheduler: Annotated[str | None, Option(metavar="ADDRESS", help="Send the calls to this Dask scheduler.")] = None,
    reference_front: ReferenceFront = None,
    indicator: Indicator = None,
    front: Annotated[Path | None, Option(metavar="FILE.csv", help="Save the front, and keep it current.")] = None,
    plot: Annotated[Path | None, Option(metavar="FILE.png", help="Save a picture of the front.")] = None,
    plugins: Plugins = None,
    overwrite: Overwrite = False,
) -> None:
    """Solve one problem, and print the front's relative hypervolume.

    For a problem without a reference front, it prints the front as CSV, unless --front or --out saves it.
    """
    with lasting_imports():
        from autonsga.cli.solving import solve
        from autonsga.files.flags import pairs

    options = given(seed=seed, evaluations=evaluations, seconds=seconds, start=start, timeout=timeout, out=out)
    options |= given(workers=workers, scheduler=scheduler, indicator=indicator, reference_front=reference_front)
    options |= given(config=config, front=front, plot=plot, plugins=plugins, overwrite=overwrite)
    names = [option.opts[0] for option in context.command.params]
    solve(dict(pairs(context.args)), problem=problem, option_names=names, **options)
