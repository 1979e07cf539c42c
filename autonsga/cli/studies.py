"""Subcommands that compare configurations."""

import os
from typing import Annotated

from typer import Option

from autonsga.cli.options import (
    Evaluations,
    Indicator,
    Out,
    Overwrite,
    Plugins,
    Problems,
    ReferenceFronts,
    Scheduler,
    Seed,
    Workers,
    given,
    load,
    resumable,
    show,
)
from autonsga.common.errors import UserError

Runs = Annotated[int, Option(metavar="N", help="Runs of each configuration on each problem.")]


def _named(given: list[str] | None) -> dict[str, str]:
    """From NAME=VALUE. A value without a name, such as a preset, a path or flags, is its own."""
    named: dict[str, str] = {}
    for text in given or []:
        name, _, value = text.partition("=")
        if not name.strip() or not value or name.lstrip().startswith("--") or os.path.exists(text):
            name = value = text
        if named.setdefault(name, value) != value:
            raise UserError(f"both {named[name]} and {value} are named {name}. Give each a name of its own.")
    return named


def compare(
    out: Out,
    configurations: Annotated[
        list[str] | None, Option("--config", metavar="[NAME=]C", help="auto, a preset or a file of flags. Repeatable.")
    ] = None,
    problems: Problems = None,
    results: Annotated[
        list[str] | None,
        Option(metavar="NAME=DIR", help="Another library's fronts, as DIR/PROBLEM/SEED.csv. Repeatable."),
    ] = None,
    runs: Runs = 25,
    evaluations: Evaluations = None,
    indicator: Indicator = None,
    reference_fronts: ReferenceFronts = None,
    seed: Seed = None,
    workers: Workers = None,
    scheduler: Scheduler = None,
    plugins: Plugins = None,
    overwrite: Overwrite = False,
) -> None:
    """Compare configurations over many seeds, with statistics and a report."""
    from autonsga.study import comparing
    from autonsga.study.summaries import medians, verdict

    load(plugins)
    settings = given(
        runs=runs, evaluations=evaluations, indicator=indicator, reference_fronts=reference_fronts, seed=seed
    )
    with resumable(out, workers, scheduler, overwrite) as execution:
        comparison = comparing.compare(
            _named(configurations), problems or [], results=_named(results), **settings, **execution
        )
    show(medians(comparison, comparison.shown_indicator))
    show(*verdict(comparison), f"The report is {out / 'report.html'}. The tables and the figures are beside it.")


def paper(
    out: Out,
    runs: Runs = 25,
    reference_fronts: ReferenceFronts = None,
    tune: Annotated[bool, Option("--tune", help="Also run both of the paper's tunings anew.")] = False,
    budget: Annotated[int, Option(metavar="RUNS", help="Runs in each of those races.")] = 10_000,
    workers: Workers = None,
    scheduler: Scheduler = None,
    overwrite: Overwrite = False,
) -> None:
    """Reproduce Tables 2-6 and 8 of the paper on NSGA-II and irace."""
    from autonsga.tuning.paper import reproduce

    with resumable(out, workers, scheduler, overwrite) as execution:
        tables = reproduce(out, runs, reference_fronts, budget if tune else None, execution)
    show(*tables.values(), f"The report is {out / 'report.html'}, and every table is in {out / 'tables'}.")
