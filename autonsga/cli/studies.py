"""Subcommands that compare configurations."""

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

Runs = Annotated[int, Option(metavar="N", help="Runs of each configuration on each problem.")]


def compare(
    out: Out,
    configurations: Annotated[
        list[str], Option("--config", metavar="C", help="A preset or a file of flags. Repeatable.")
    ],
    problems: Problems = None,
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
    from autonsga.study.summaries import mean_ranks, medians, rank_sum_tests, verdict

    load(plugins)
    settings = given(
        runs=runs, evaluations=evaluations, indicator=indicator, reference_fronts=reference_fronts, seed=seed
    )
    with resumable(out, workers, scheduler, overwrite) as execution:
        comparison = comparing.compare(configurations, problems or [], **settings, **execution)
    show(medians(comparison, comparison.shown_indicator))
    if len(comparison.algorithms) > 1:
        show(rank_sum_tests(comparison, comparison.shown_indicator)[0], mean_ranks(comparison))
    show(*verdict(comparison), f"The report is {out / 'report.html'}, and every table is in {out / 'tables'}.")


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
