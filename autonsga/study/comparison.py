"""Runs configurations x problems x seeds, and measures every front."""

from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import cached_property, partial
from itertools import islice

import numpy as np

from autonsga.algorithms.configuration import Configuration
from autonsga.batch.folder import Outcome
from autonsga.batch.runner import Runner
from autonsga.batch.runs import Runs, Task, flags_of
from autonsga.common.naming import distinct, file_name
from autonsga.common.system import cores
from autonsga.files.fronts import csv_text, front_files
from autonsga.indicators import DEFAULT_COST, INDICATORS, Reference, cost
from autonsga.indicators.references import estimate
from autonsga.native.kernel import Matrix
from autonsga.problems.base import BaseProblem
from autonsga.study.statistics import Contest, Losses, contests

TRACED_SEEDS = 5  # the runs whose convergence is followed
LONGEST_LABEL = 24
COLUMNS = (*INDICATORS, "points", "violation", "failures")


@dataclass(repr=False)
class Comparison:
    """`values[name][algorithm, problem, seed]` holds each indicator. The verdict rests on `indicator`."""

    configurations: dict[str, Configuration]
    problems: list[BaseProblem]
    seeds: list[int]
    evaluations: int
    indicator: str
    values: dict[str, Losses]
    references: list[Reference] = field(default_factory=list)
    # For each problem and each algorithm: the minimised front of the median run, and rows of (evaluations, median HV).
    typical_fronts: list[list[Matrix]] = field(default_factory=list)
    convergence: list[list[Matrix]] = field(default_factory=list)

    @property
    def algorithms(self) -> list[str]:
        return list(self.configurations)

    @cached_property
    def labels(self) -> list[str]:
        """The algorithms' names, short enough for a table."""
        names = enumerate(self.algorithms, 1)
        return distinct(name if len(name) <= LONGEST_LABEL else f"configuration {number}" for number, name in names)

    @cached_property
    def problem_names(self) -> list[str]:
        return distinct(problem.name for problem in self.problems)

    @property
    def shown_indicator(self) -> str:
        """What to show first: the default cost is only the hypervolume, in a form that suits a tuner."""
        return "hv" if self.indicator == DEFAULT_COST else self.indicator

    def losses(self, name: str) -> Losses:
        return -self.values[name] if INDICATORS[name].higher_is_better else self.values[name]

    @cached_property
    def costs(self) -> Losses:
        return np.vectorize(partial(cost, self.indicator))(self.values[self.indicator], self.values["violation"])

    @cached_property
    def contests(self) -> list[Contest]:
        return contests(self.costs)

    def runs_csv(self) -> str:
        table = np.stack([self.values[name] for name in COLUMNS], axis=-1).tolist()
        rows = (
            [algorithm, problem, seed, *row[:-3], int(row[-3]), row[-2], int(row[-1])]
            for algorithm, of_algorithm in zip(self.algorithms, table, strict=True)
            for problem, of_problem in zip(self.problem_names, of_algorithm, strict=True)
            for seed, row in zip(self.seeds, of_problem, strict=True)
        )
        return csv_text([["algorithm", "problem", "seed", *COLUMNS], *rows])

    def __repr__(self) -> str:
        return f"<Comparison of {', '.join(self.labels)} on {len(self.problems)} problems, {len(self.seeds)} runs each>"


def comparison_tasks(
    places: Iterable[int], configurations: Mapping[str, Configuration], seeds: Sequence[int]
) -> list[Task]:
    all_flags = [flags_of(configuration) for configuration in configurations.values()]
    return [
        Task(place, flags, seed, snapshots=turn < TRACED_SEEDS)
        for place in places
        for flags in all_flags
        for turn, seed in enumerate(seeds)
    ]


def run_comparison(
    runner: Runner,
    job: Runs,
    references: Mapping[int, Reference | None],
    configurations: Mapping[str, Configuration],
    seeds: Sequence[int],
    indicator: str = DEFAULT_COST,
    prefix: str = "",
) -> Comparison:
    """Compare on the job's problems at the places in `references`. Where that holds None, all the fronts are pooled.

    Leaves runs.csv and every front in the runner's folder, under `prefix`.
    """
    outcomes = runner.map(job, comparison_tasks(references, configurations, seeds))
    runner.progress.stage("Measuring")
    values = {name: np.empty((len(configurations), len(references), len(seeds))) for name in COLUMNS}
    problems = [job.problems[place] for place in references]
    comparison = Comparison(dict(configurations), problems, list(seeds), job.evaluations, indicator, values)
    folders = distinct(map(file_name, comparison.labels)), distinct(map(file_name, comparison.problem_names))
    for column, (problem, known) in enumerate(zip(problems, references.values(), strict=True)):
        runs, width = [], problem.objective_count
        for turn, outcome in enumerate(islice(outcomes, len(configurations) * len(seeds))):
            front, (algorithm, seed) = outcome["front"], divmod(turn, len(seeds))
            runs.append(outcome | {"front": front[:, :width].copy()})
            if runner.folder.keeps_results:
                name = f"{prefix}fronts/{folders[0][algorithm]}/{folders[1][column]}/{seeds[seed]}.csv"
                runner.folder.write(front_files(name, problem, front[:, :width] * problem.signs, front[:, width:]))
        _measure(comparison, column, known or estimate(problem, [run["front"] for run in runs]), runs)
    runner.folder.write({f"{prefix}runs.csv": comparison.runs_csv()})
    return comparison


def _measure(comparison: Comparison, column: int, reference: Reference, runs: list[Outcome]) -> None:
    def measure(run: Outcome) -> Outcome:
        moments = [name for name in run if name.startswith("at ")]
        trace = [(int(name[3:]), reference.measure(run[name], ["hv"])["hv"]) for name in moments]
        return run | reference.measure(run["front"], INDICATORS) | {"points": len(run["front"]), "trace": trace}

    reference.volume  # noqa: B018  (computed once, before the threads need it)
    with ThreadPoolExecutor(cores()) as threads:
        runs = list(threads.map(measure, runs))
    seeds = len(comparison.seeds)
    by_algorithm = [runs[first : first + seeds] for first in range(0, len(runs), seeds)]
    for name in COLUMNS:
        comparison.values[name][:, column] = [[run[name] for run in own] for own in by_algorithm]
    comparison.references.append(reference)
    comparison.typical_fronts.append(
        [sorted(own, key=lambda run: run[DEFAULT_COST])[seeds // 2]["front"] for own in by_algorithm]
    )
    comparison.convergence.append(
        [np.median([run["trace"] for run in own[:TRACED_SEEDS]], axis=0) for own in by_algorithm]
    )
