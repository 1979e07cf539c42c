"""Subcommands on tunings by irace."""

import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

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
    Space,
    Workers,
    given,
    resumable,
    show,
)

if TYPE_CHECKING:
    from autonsga.tuning.validation import Tuning

ScenarioName = Annotated[
    str | None, Argument(metavar="[SCENARIO]", help="A shipped scenario or a TOML file. Options override it.")
]
Budget = Annotated[int | None, Option(metavar="RUNS", help="Runs in the race (default 3000).")]


def announce(tuning: "Tuning", out: Path, plugins: list[str]) -> None:
    from autonsga.study.summaries import medians
    from autonsga.tuning.validation import run_command

    validation = tuning.validation
    show(medians(validation, validation.shown_indicator), *tuning.verdict, "", f"The report is {out / 'report.html'}.")
    if any(len(objectives) for objectives, _ in tuning.fronts.values()):
        show(f"The best front found is in {out}, as CSV and as a picture.")
    show(f"{out / 'best.txt'} holds: {tuning.best}", "", "Run it with:")
    show(f"  {run_command(validation.problems[0], validation.evaluations, str(out / 'best.txt'), plugins)}")


def tune(
    out: Out,
    scenario: ScenarioName = None,
    problems: Problems = None,
    test_problems: Annotated[
        list[str] | None, Option("--test-problem", metavar="P", help="Used only to validate the winner.")
    ] = None,
    space: Space = None,
    budget: Budget = None,
    time: Annotated[
        str | None, Option(metavar="DURATION", help="Fit the tuning into this time: 90s, 10m or 2h.")
    ] = None,
    evaluations: Evaluations = None,
    indicator: Indicator = None,
    reference_fronts: ReferenceFronts = None,
    seed: Seed = None,
    workers: Workers = None,
    scheduler: Scheduler = None,
    plugins: Plugins = None,
    overwrite: Overwrite = False,
) -> None:
    """Tune with irace, and test the winner against the default."""
    from autonsga.tuning.scenario import Scenario

    settings = given(problems=problems, test_problems=test_problems, space=space, budget=budget, time=time, seed=seed)
    settings |= given(evaluations=evaluations, indicator=indicator, reference_fronts=reference_fronts, plugins=plugins)
    checked = Scenario(scenario, settings)
    from autonsga.tuning.racing import tune_scenario

    with resumable(out, workers, scheduler, overwrite) as execution:
        tuning = tune_scenario(checked, execution)
    announce(tuning, out, checked.plugins)


def scenario(
    out: Annotated[Path, Option(metavar="DIR", help="The folder to create.")],
    scenario: ScenarioName = None,
    problems: Problems = None,
    space: Space = None,
    budget: Budget = None,
    evaluations: Evaluations = None,
    indicator: Indicator = None,
    seed: Seed = None,
    workers: Workers = None,
    plugins: Plugins = None,
    overwrite: Overwrite = False,
) -> None:
    """Write a folder in which the stock `irace` command runs."""
    from autonsga.tuning.exporting import export
    from autonsga.tuning.scenario import Scenario

    settings = given(
        problems=problems,
        space=space,
        budget=budget,
        evaluations=evaluations,
        indicator=indicator,
        seed=seed,
        plugins=plugins,
    )
    export(Scenario(scenario, settings), out, overwrite, workers)
    print(f"Run it with:\n  cd {shlex.quote(str(out))} && irace")


def explain(
    folder: Annotated[Path, Argument(metavar="DIR", help="The folder of a finished tuning.")],
    runs: Annotated[
        int | None, Option(metavar="N", help="Make the ablation anew, with N runs on each problem.")
    ] = None,
    workers: Workers = None,
    scheduler: Scheduler = None,
) -> None:
    """Show which parameters mattered in a finished tuning."""
    from autonsga.tuning import explaining

    with resumable(folder, workers, scheduler) as execution:
        explanation = explaining.explain(folder, runs=runs, **execution)
    show(*explanation.tables().values(), explanation.summary())
