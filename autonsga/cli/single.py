"""Subcommands on one run or one front."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Context, Option
from typer.core import TyperCommand

from autonsga.cli import reserve_stdout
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
from autonsga.common.errors import UserError


class RunCommand(TyperCommand):
    """Its help also lists the algorithm's flags, which come from the components' declarations."""

    def format_epilog(self, context: Any, formatter: Any) -> None:
        from autonsga.algorithms.catalogue import flag_rows

        with formatter.section("The algorithm's flags"):
            formatter.write_dl(
                [(row.flag, f"{row.meaning}: {row.values} (default {row.default}).") for row in flag_rows()]
            )


SETTINGS = {"run": {"cls": RunCommand, "context_settings": {"allow_extra_args": True, "ignore_unknown_options": True}}}


def run(
    context: Context,
    problem: Annotated[str, Option(metavar="P", help=f"{PROBLEM_HELP}.")],
    config: Annotated[
        str, Option(metavar="C", help="A preset or a file of flags, which other flags change.")
    ] = "nsga2",
    seed: Seed = None,
    evaluations: Evaluations = None,
    seconds: Annotated[float | None, Option(metavar="S", help="Run for this long, in place of --evaluations.")] = None,
    reference_front: ReferenceFront = None,
    indicator: Indicator = None,
    front: Annotated[Path | None, Option(metavar="FILE.csv", help="Save the objectives and the variables.")] = None,
    plot: Annotated[Path | None, Option(metavar="FILE.png", help="Save a picture of the front.")] = None,
    workers: Annotated[int, Option(metavar="N", help="Processes that share out an expensive function.")] = 1,
    plugins: Plugins = None,
    overwrite: Overwrite = False,
) -> None:
    """Make one run, and print its relative hypervolume.

    For a problem without a reference front, it prints the front as CSV, unless --front saves it.
    """
    from autonsga.algorithms.configuration import pairs
    from autonsga.cli.solving import solve

    options = given(seed=seed, evaluations=evaluations, seconds=seconds, workers=workers, indicator=indicator)
    options |= given(reference_front=reference_front, front=front, plot=plot, plugins=plugins, overwrite=overwrite)
    names = [option.opts[0] for option in context.command.params]
    solve(dict(pairs(context.args)), problem=problem, config=config, option_names=names, **options)


def indicators(
    front: Annotated[Path, Argument(metavar="FRONT", help="A file with one point on each line.")],
    reference_front: ReferenceFront = None,
    problem: Annotated[
        str | None, Option(metavar="P", help="Gives the true front, and the objectives' names and signs.")
    ] = None,
    reference_point: Annotated[
        str | None, Option(metavar="A,B,...", help="Print only the hypervolume up to this point, unscaled.")
    ] = None,
    maximize: Annotated[
        list[str] | None, Option(metavar="NAME", help="A maximised objective: its name, or its number from 1.")
    ] = None,
    indicator: Indicator = None,
) -> None:
    """Measure a front against a reference front."""
    import numpy as np

    from autonsga.common.errors import find
    from autonsga.files.front_reader import read_front
    from autonsga.indicators import INDICATORS, hypervolume, indicator_named, measure, references
    from autonsga.problems.names import resolve_one

    output = reserve_stdout()
    solved = resolve_one(problem) if problem else None
    names = solved.objective_names if solved else []
    best = read_front(reference_front, "reference front", names) if reference_front else None
    found = read_front(front, "front", names or (best.names if best else []))
    if reference_front and found.names:
        best = read_front(reference_front, "reference front", found.names)
    is_maximised = (
        np.array(best.maximize if best and any(best.maximize) else found.maximize)
        if solved is None
        else solved.signs < 0
    )
    places = {
        name: place
        for known in (found.names, range(1, len(is_maximised) + 1))
        for place, name in enumerate(map(str, known))
    }
    is_maximised[[places[find("objective", name, places)] for name in maximize or []]] = True
    if reference_point:
        try:
            corner = [float(value) for value in reference_point.split(",")]
        except ValueError:
            raise UserError(f"'{reference_point}' is not a point. Write it as 1.1,1.1.") from None
        print(hypervolume(found.points, corner, maximize=is_maximised.tolist()), file=output)
        return
    if best is None and solved is None:
        raise UserError("there is nothing to measure against. Give --problem, --reference-front or --reference-point.")
    if (reference := best.points if best else solved and solved.true_front()) is None and solved:
        raise UserError(f"{references.no_reference(solved)}. Give one with --reference-front FILE.")
    wanted = [indicator_named(indicator)] if indicator else [name for name in INDICATORS if name != "continued_hv"]
    for name, value in measure(
        found.points, np.asarray(reference), names=wanted, maximize=is_maximised.tolist()
    ).items():
        print(value if indicator else f"{name:<12} {value:<16.10g} {INDICATORS[name].heading}", file=output)
