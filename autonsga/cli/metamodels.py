"""Subcommands on metamodels."""

from pathlib import Path
from typing import Annotated

from typer import Option, Typer

from autonsga import metamodel
from autonsga.cli.options import (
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
from autonsga.cli.tunings import announce

app = Typer(no_args_is_help=True, rich_markup_mode=None, help="Tune through regression models, or compare the models.")

Config = Annotated[
    str | None, Option(metavar="C", help="The configuration to start from. Alone, all its tunable numbers vary.")
]
Parameters = Annotated[
    list[str] | None,
    Option("--parameter", metavar="FLAG[=LOW:HIGH]", help="Vary this in place of the paper's six. Repeatable."),
]
SpaceFile = Annotated[Path | None, Option(metavar="FILE", help="Vary the numbers in this irace parameter file.")]
Models = Annotated[
    list[str] | None, Option("--model", metavar="NAME", help="MARS, DACE, RF and so on (default: all 11). Repeatable.")
]
Evaluations = Annotated[int | None, Option(metavar="N", help="Evaluations in each run (default 5000).")]


@app.command()
def tune(
    out: Out,
    problems: Problems = None,
    config: Config = None,
    parameters: Parameters = None,
    space: SpaceFile = None,
    budget: Annotated[int | None, Option(metavar="RUNS", help="Runs before the validation (default 3000).")] = None,
    models: Models = None,
    evaluations: Evaluations = None,
    indicator: Indicator = None,
    reference_fronts: ReferenceFronts = None,
    seed: Seed = None,
    workers: Workers = None,
    scheduler: Scheduler = None,
    plugins: Plugins = None,
    overwrite: Overwrite = False,
) -> None:
    """Sample, fit and optimise models, and run their optima for real. Without --problem, on ZDT1-4."""
    load(plugins)
    settings = given(problems=problems, config=config, parameters=parameters, space=space, budget=budget, seed=seed)
    settings |= given(models=models, evaluations=evaluations, indicator=indicator, reference_fronts=reference_fronts)
    with resumable(out, workers, scheduler, overwrite) as execution:
        tuning = metamodel.tune(**settings, **execution)
    announce(tuning, out, [str(path) for path in plugins or []])


@app.command()
def study(
    out: Out,
    problems: Problems = None,
    paper: Annotated[bool, Option("--paper", help="The paper's full design: 4 million runs, and raw inputs.")] = False,
    sizes: Annotated[
        list[int] | None, Option("--size", metavar="N", help="Training samples (default 100 to 500). Repeatable.")
    ] = None,
    test_size: Annotated[int | None, Option(metavar="N", help="Held-out samples (default 100).")] = None,
    designs: Annotated[int | None, Option(metavar="N", help="Designs of each size (default 3, paper 10).")] = None,
    runs: Annotated[int | None, Option(metavar="N", help="Seeds for each point (default 10, paper 50).")] = None,
    holdouts: Annotated[int | None, Option(metavar="N", help="Splits of each design (default 3, paper 10).")] = None,
    scaled: Annotated[
        bool | None, Option("--scaled/--raw", help="The models' inputs (default scaled, paper raw).")
    ] = None,
    config: Config = None,
    parameters: Parameters = None,
    space: SpaceFile = None,
    models: Models = None,
    evaluations: Evaluations = None,
    reference_fronts: ReferenceFronts = None,
    seed: Seed = None,
    workers: Workers = None,
    scheduler: Scheduler = None,
    plugins: Plugins = None,
    overwrite: Overwrite = False,
) -> None:
    """Compare the accuracy and the training time of 11 models. Without --problem, on ZDT1-4."""
    load(plugins)
    settings = given(sizes=sizes, test_size=test_size, designs=designs, runs=runs, holdouts=holdouts, scaled=scaled)
    settings |= given(problems=problems, config=config, parameters=parameters, space=space, models=models, seed=seed)
    settings |= given(evaluations=evaluations, reference_fronts=reference_fronts)
    with resumable(out, workers, scheduler, overwrite) as execution:
        found = metamodel.study(paper=paper, **settings, **execution)
    from autonsga.metamodel.study_report import ranking_table

    show(ranking_table(found), *found.verdict, *found.remarks)
    show(f"The report is {out / 'report.html'}, and every table is in {out / 'tables'}.")
