"""Section 4 of Nebro, López-Ibáñez, Barba-González and García-Nieto (2019), as one command."""

from pathlib import Path

from autonsga.algorithms.configuration import Configuration
from autonsga.batch.runs import Runs, flags_of
from autonsga.batch.session import Execution, describe, session
from autonsga.common import limits
from autonsga.common.system import cores
from autonsga.components.termination import DEFAULT_EVALUATIONS
from autonsga.files.table import Table, table_files
from autonsga.indicators.references import known_references
from autonsga.problems.names import resolve
from autonsga.study.comparing import comparison_files
from autonsga.study.comparison import run_comparison
from autonsga.study.summaries import medians, rank_sum_tests
from autonsga.tuning.racing import tune_scenario
from autonsga.tuning.scenario import Scenario

TABLES = {2: "epsilon", 3: "spread", 4: "hv", 5: "igd_plus"}
HARD = ("DTLZ1", "DTLZ3", "WFG8")
SCENARIOS = ("wfg", "dtlz-wfg8")


def reproduce(
    out: Path, runs: int, fronts: Path | None, tuning_budget: int | None, execution: Execution
) -> dict[str, Table]:
    """Tables 2-6 and 8. With a `tuning_budget`, both tunings are run anew and their winners join the tables."""
    problems = resolve(["WFG", "DTLZ"])
    references, job = known_references(problems, fronts), Runs(problems, DEFAULT_EVALUATIONS, 100)
    seeds = range(1, 1 + limits.whole("runs", runs, 1, 100_000))
    first = {name: Configuration(name) for name in ("nsga2-paper", "smpso", "auto-nsga2")}
    second = {"auto-nsga2-b": Configuration("auto-nsga2-b")}
    subject = describe("paper", job, references) | {"runs": runs, "tuning budget": tuning_budget}
    subject["configurations"] = [flags_of(one) for one in (first | second).values()]
    total = runs * (len(problems) * len(first) + len(HARD) * len(first | second))
    if tuning_budget:
        total += runs * (len(problems) + len(HARD) * len(SCENARIOS))
    # As in the paper, every run of a race is made in full.
    scenarios = [
        Scenario(name, {"budget": tuning_budget, "reference_fronts": fronts, "early_stopping": False})
        for name in SCENARIOS
        if tuning_budget
    ]
    with session(subject, total, execution | {"out": out}) as runner:
        for name, scenario, group in zip(SCENARIOS, scenarios, (first, second), strict=False):
            runner.progress.stage(f"Tuning on {name}")
            group[f"tuned on {name}"] = tune_scenario(scenario, execution | {"out": out / f"tuning-{name}"}).winner
        runner.progress.stage("Running")
        main = run_comparison(runner, job, dict(enumerate(references)), first, seeds)
        places = {
            place: references[place] for name in HARD for place, problem in enumerate(problems) if problem.name == name
        }
        hard = run_comparison(runner, job, places, first | second, seeds, prefix="table8/")
        tables = {f"table{number}": medians(main, name) for number, name in TABLES.items()}
        tables |= {f"table6-{name}": rank_sum_tests(main, name)[0] for name in TABLES.values()}
        tables |= {f"table8-{name}": medians(hard, name) for name in TABLES.values()}
        tables = {name: table._replace(title=f"Table {name[5]}: {table.title}") for name, table in tables.items()}
        runner.progress.stage("Writing the report")
        report = comparison_files(main, execution.get("command", ""), min(runner.workers, cores()))
        runner.folder.write({**table_files(tables), **report})
    return tables
