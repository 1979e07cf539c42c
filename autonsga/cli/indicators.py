"""The subcommand that measures fronts."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from autonsga.cli import reserve_stdout
from autonsga.cli.options import Indicator, ReferenceFront
from autonsga.common.errors import UserError
from autonsga.common.system import notify


def indicators(
    fronts: Annotated[
        list[Path], Argument(metavar="FRONT...", help="Files with one point on each line, or folders of them.")
    ],
    reference_front: ReferenceFront = None,
    problem: Annotated[
        str | None, Option(metavar="P", help="Gives the true front, and the objectives' names and signs.")
    ] = None,
    reference_point: Annotated[
        str | None, Option(metavar="A,B,...", help="Print only the hypervolume up to this point, unscaled.")
    ] = None,
    objectives: Annotated[str | None, Option(metavar="A,B,...", help="The columns that are objectives.")] = None,
    maximize: Annotated[
        list[str] | None, Option(metavar="NAME", help="A maximised objective: its name, or its number from 1.")
    ] = None,
    pool: Annotated[bool, Option("--pool", help="Measure all the runs in a file as one front.")] = False,
    indicator: Indicator = None,
) -> None:
    """Measure fronts against a reference front. Several give CSV, with a row for each run."""
    from autonsga.files.csv_text import csv_text
    from autonsga.indicators import INDICATORS, indicator_named
    from autonsga.indicators.measuring import FrontSet
    from autonsga.problems.names import resolve_one

    output, wanted = reserve_stdout(), indicator_named(indicator) if indicator else None
    if reference_point and wanted not in (None, "hv"):
        raise UserError(
            f"{wanted} needs a reference front, not --reference-point. Give --reference-front or --problem."
        )
    names = [name.strip() for name in objectives.split(",")] if objectives else []
    found = FrontSet(fronts, reference_front, resolve_one(problem) if problem else None, names, maximize or [], pool)
    rows = found.hypervolumes(_point(reference_point)) if reference_point else found.measures(wanted)
    for remark in found.remarks:
        notify(remark)
    if len(rows) > 1:
        records = ([str(run.path), run.label, *row.values()] for run, row in zip(found.runs, rows, strict=True))
        print(csv_text([["file", "run", *rows[0]], *records]), end="", file=output)
        return
    for name, value in rows[0].items():
        is_alone = wanted or reference_point
        print(value if is_alone else f"{name:<12} {value:<16.10g} {INDICATORS[name].heading}", file=output)


def _point(text: str) -> list[float]:
    try:
        return [float(value) for value in text.split(",")]
    except ValueError:
        raise UserError(f"'{text}' is not a point. Write it as 1.1,1.1.") from None
