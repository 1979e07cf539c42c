"""Subcommands on tunings."""

import os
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
    from autonsga.problems.base import BaseProblem
    from autonsga.tuning.result import Tuning

ScenarioName = Annotated[
    str | None,
    Argument(
        metavar="[SCENARIO]", help="A shipped scenario, a TOML file or irace's scenario.txt. Options override it."
    ),
]
TestProblems = Annotated[
    list[str] | None, Option("--test-problem", metavar="P", help="Used only to test the winner. Repeatable.")
]
Anytime = Annotated[bool | None, Option("--anytime", help="Tune for the whole run, not only for its last front.")]
Budget = Annotated[int | None, Option(metavar="RUNS", help="Runs in the race (default 3000).")]


def announce(tuning: "Tuning", out: Path, plugins: list[str]) -> None:
    """The user of a single problem wants its front more than a way to find another, so that comes first."""
    setup, found = tuning.setup, [len(objectives) for objectives, _ in tuning.fronts.values()]
    is_single = len(setup.problems) == 1 and any(found)
    if is_single:
        show(f"The best front that the tuning found is {out / 'front.csv'} ({found[0]:,} points), with a picture.", "")
    if tuning.judged:
        show(tuning.judged.table())
    show(*tuning.verdict, str(tuning.spent), "", f"The report is {out / 'report.html'}.")
    if any(found) and not is_single:
        show(f"The best fronts found are in {out}, as CSV and as pictures.")
    show(f"{out / 'best.txt'} holds: {tuning.best}", "")
    show("One run will seldom match that front. For a problem like this one:" if is_single else "Run it with:")
    show(f"  {_run_command(setup.problems[0], setup.budgets[0], str(out / 'best.txt'), plugins)}")


def _run_command(problem: "BaseProblem", evaluations: int, best: str, plugins: list[str]) -> str:
    here = os.getcwd() + os.sep
    words = ["autonsga", "run", "--problem", (problem.address() or "FILE.py:NAME").removeprefix(here)]
    words += [word for plugin in plugins for word in ("--plugin", plugin.removeprefix(here))]
    return shlex.join([*words, "--config", best, "--evaluations", str(evaluations), "--front", "front.csv"])


def tune(
    out: Out,
    scenario: ScenarioName = None,
    problems: Problems = None,
    test_problems: TestProblems = None,
    space: Space = None,
    budget: Budget = None,
    time: Annotated[
        str | None, Option(metavar="DURATION", help="Fit the tuning into this time: 90s, 10m or 2h.")
    ] = None,
    tuner: Annotated[
        str | None, Option(metavar="NAME", help="irace (the default), or without R: optuna, metamodel or random.")
    ] = None,
    anytime: Anytime = None,
    early_stopping: Annotated[
        bool | None, Option("--early-stopping/--no-early-stopping", help="Stop hopeless runs early (the default).")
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
    """Find the best configuration for some problems, and test it against auto."""
    from autonsga.tuning.scenario import Scenario

    settings = given(problems=problems, test_problems=test_problems, space=space, budget=budget, time=time, seed=seed)
    settings |= given(evaluations=evaluations, indicator=indicator, reference_fronts=reference_fronts, plugins=plugins)
    settings |= given(tuner=tuner, anytime=anytime, early_stopping=early_stopping)
    checked = Scenario(scenario, settings)
    from autonsga.tuning.racing import tune_scenario

    with resumable(out, workers, scheduler, overwrite) as execution:
        tuning = tune_scenario(checked, execution)
    announce(tuning, out, checked.plugins)


def scenario(
    out: Annotated[Path, Option(metavar="DIR", help="The folder to create.")],
    scenario: ScenarioName = None,
    problems: Problems = None,
    test_problems: TestProblems = None,
    space: Space = None,
    budget: Budget = None,
    anytime: Anytime = None,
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

    settings = given(problems=problems, test_problems=test_problems, space=space, budget=budget, anytime=anytime)
    settings |= given(evaluations=evaluations, indicator=indicator, seed=seed, plugins=plugins)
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
