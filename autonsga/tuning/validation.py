"""The end of every tuning: its winner against the default, on seeds that the tuner never saw."""

import os
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain

import numpy as np

from autonsga.algorithms.configuration import Configuration
from autonsga.batch.runner import Runner
from autonsga.batch.runs import VALIDATION_SEEDS, Runs, Task, fresh_seeds
from autonsga.common.naming import distinct, file_name
from autonsga.components.subset import thinned
from autonsga.components.termination import DEFAULT_EVALUATIONS
from autonsga.files.fronts import front_files
from autonsga.files.table import BEST, TIED, Cell, Table, table_files
from autonsga.indicators import Reference
from autonsga.indicators.references import pooled
from autonsga.native.kernel import Matrix
from autonsga.problems.base import BaseProblem
from autonsga.study.comparison import Comparison, comparison_tasks, run_comparison
from autonsga.study.plots import front_file
from autonsga.study.report import Block, Section, comparison_sections, render, seed_range
from autonsga.study.summaries import all_tables, basis, caveat, in_words, lead_of, outcomes_between, remarks

MOST_FRONT_POINTS = 1000


@dataclass(repr=False)
class Tuning:
    """`best` is the tuner's `winner`, unless the default beat it in the `validation`."""

    best: Configuration
    winner: Configuration
    validation: Comparison
    verdict: list[str]
    elites: list[Configuration] = field(default_factory=list)
    fronts: dict[str, tuple[Matrix, Matrix]] = field(default_factory=dict)
    """For each problem without a reference front: the objectives and the variables of the best front found."""

    @property
    def is_improvement(self) -> bool:
        """Whether the winner beat the default on more problems than it lost."""
        return lead_of(outcomes_between(self.validation, 0, 1)) > 0

    def __repr__(self) -> str:
        return "\n".join([*self.verdict, f"best: {self.best}"])


def validate(
    runner: Runner,
    job: Runs,
    references: Sequence[Reference | None],
    winner: Configuration,
    default: Configuration,
    *,
    training: int,
    seed: int,
    runs: int,
    indicator: str,
) -> Tuning:
    """Compare on all the job's problems, of which the first `training` were tuned on. Leaves best.txt."""
    runner.progress.stage("Validating")
    seeds, rivals = fresh_seeds(VALIDATION_SEEDS, seed, runs), {"tuned": winner, "default": default}
    comparison = run_comparison(runner, job, dict(enumerate(references)), rivals, seeds, indicator, "validation/")
    found = outcomes_between(comparison, 0, 1)
    lead = lead_of(found)
    headline = "The tuned configuration is better than the default."
    if lead < 0:
        headline = "The default is better than the tuned configuration, so the default is the best to use."
    elif lead == 0:
        headline = "The tuned configuration is neither better nor worse than the default overall."
    names, details = comparison.problem_names, []
    subject = "the tuned one" if lead < 0 else "it"  # after a headline about the default, "it" would mean that
    for group, members in (
        ("the training problems", names[:training]),
        ("the test problems, which the tuner never saw", names[training:]),
    ):
        if members:
            own = {outcome: [name for name in problems if name in members] for outcome, problems in found.items()}
            details.append(f"On {group if len(names) > 1 else 'fresh seeds'}, {subject} is {in_words(own)}.")
    tuning = Tuning(
        default if lead < 0 else winner,
        winner,
        comparison,
        [caveat(comparison) or headline, *details, *remarks(comparison), basis(comparison)],
    )
    runner.folder.write({"best.txt": f"{tuning.best}\n"})
    return tuning


def keep_best_fronts(runner: Runner, job: Runs, tuning: Tuning, earlier: Sequence[tuple[Runs, Sequence[Task]]]) -> None:
    """Pool the validation's runs and the `earlier` ones, for each problem that has no reference front."""
    comparison = tuning.validation
    places = [place for place, reference in enumerate(comparison.references) if reference.is_estimated]
    for place in places:
        problem, width = job.problems[place], job.problems[place].objective_count
        last = comparison_tasks([place], comparison.configurations, comparison.seeds)
        batches = [
            (source, [task for task in tasks if task.problem == place]) for source, tasks in [*earlier, (job, last)]
        ]
        front = pooled((outcome["front"] for outcome in chain(*(runner.recall(*batch) for batch in batches))), width)
        front = thinned(front, width, MOST_FRONT_POINTS)
        front = front[np.argsort(front[:, 0] * problem.signs[0], kind="stable")]
        objectives, variables = tuning.fronts[comparison.problem_names[place]] = (
            front[:, :width] * problem.signs,
            front[:, width:],
        )
        if runner.folder.keeps_results:
            stem = "front" if len(places) == 1 else f"front-{distinct(map(file_name, comparison.problem_names))[place]}"
            runner.folder.write(front_files(f"{stem}.csv", problem, objectives, variables))
            runner.folder.write({f"{stem}.png": front_file(problem, objectives, None)})


def winner_beside_default(winner: Configuration, default: Configuration) -> Table:
    ours, theirs = (
        one.active() | {"offspringPopulationSize": one.algorithm().offspring_size} for one in (winner, default)
    )
    rows = [
        [
            Cell(f"--{flag}"),
            Cell(str(ours.get(flag, TIED)), BEST * (flag in ours and ours[flag] != theirs.get(flag))),
            Cell(str(theirs.get(flag, TIED))),
        ]
        for flag in {**dict(winner), **dict(default)}
    ]
    return Table(
        "The winner beside the default", ["Flag", "tuned", "default"], rows, "Bold marks what the tuning changed."
    )


def write_report(runner: Runner, tuning: Tuning, sections: Sequence[Section], facts: Mapping[str, str]) -> None:
    """`sections` are the tuner's own, which follow the winner."""
    comparison = tuning.validation
    tables = all_tables(comparison)
    winner = Section("The winner", "", [Block(tables=[winner_beside_default(*comparison.configurations.values())])])
    facts = {**facts, "Validation seeds": seed_range(comparison.seeds), "Flags in best.txt": str(tuning.best)}
    numbers, pictures = comparison_sections(comparison, tables)
    # With many problems, the pictures would push everything else far down the page.
    first, last = (pictures, numbers) if len(comparison.problems) <= 3 else (numbers, pictures)
    report = render("autonsga tuning", tuning.verdict, [first, winner, *sections, last], facts)
    runner.folder.write(table_files(tables, "validation/tables/") | {"report.html": report})


def run_command(problem: BaseProblem, evaluations: int, best: str, plugins: Sequence[str] = ()) -> str:
    """The command that runs a configuration file."""
    words = ["autonsga", "run", "--problem", (problem.address() or "FILE.py:NAME").removeprefix(os.getcwd() + os.sep)]
    words += [word for plugin in plugins for word in ("--plugin", plugin.removeprefix(os.getcwd() + os.sep))]
    words += ["--config", best, *["--evaluations", str(evaluations)] * (evaluations != DEFAULT_EVALUATIONS)]
    return shlex.join([*words, "--front", "front.csv"])
