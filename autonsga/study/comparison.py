"""Runs configurations x problems x seeds, and measures every front."""

import os
from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from autonsga.algorithms.configuration import Configuration
from autonsga.batch.runner import Runner
from autonsga.batch.runs import Runs, Task, flags_of
from autonsga.common.naming import distinct, file_name
from autonsga.common.system import cores
from autonsga.components.subset import thinned
from autonsga.files.csv_text import csv_text
from autonsga.files.fronts import front_files
from autonsga.indicators import CONTINUED, DEFAULT_COST, INDICATORS, Reference, cost
from autonsga.indicators.references import estimate
from autonsga.native.kernel import Matrix
from autonsga.problems.base import BaseProblem
from autonsga.study.results import Fronts, check_signs
from autonsga.study.statistics import Contest, Losses, contests, median_ranks

TRACED_SEEDS = 5  # the runs whose convergence is followed
PICTURED_RUNS = 100  # those that attainment surfaces are drawn from
LONGEST_LABEL = 24
COLUMNS = (*(name for name in INDICATORS if name != "log_hv_gap"), "points", "violation", "failures")
WORST_COST = 1e9  # in place of the infinite distances of an empty front


class Run(NamedTuple):
    """Ours, or one that was read from another library's results."""

    label: int | str  # its seed
    front: Matrix  # the minimised objectives
    violation: float
    failures: int = 0
    snapshots: Mapping[int, Matrix] = {}


class Showing(NamedTuple):
    """What the tables and the figures need of one algorithm on one problem. The fronts are minimised."""

    labels: list[int | str]  # of its runs
    typical: Matrix  # the front of the median run
    convergence: Matrix  # rows of evaluations and the median hypervolume
    fronts: list[Matrix]  # only in two objectives


@dataclass(repr=False)
class Comparison:
    """`values[name][algorithm, problem, run]` holds each indicator. The verdict rests on `indicator`.

    The algorithms are the `configurations`, then the other libraries' `results`. NaN stands for a run that one of them
    lacks, and for an indicator that needs a reference front where only its hypervolume is known.
    """

    configurations: dict[str, Configuration]
    problems: list[BaseProblem]
    seeds: list[int]
    evaluations: int
    indicator: str
    values: dict[str, Losses]
    results: list[str] = field(default_factory=list)
    references: list[Reference] = field(default_factory=list)
    showings: list[list[Showing]] = field(default_factory=list)  # for each problem and each algorithm

    @property
    def algorithms(self) -> list[str]:
        return [*self.configurations, *self.results]

    @cached_property
    def labels(self) -> list[str]:
        """The algorithms' names. Long flags and paths would not fit a table."""
        return distinct(
            f"configuration {number}" if len(name) > LONGEST_LABEL and (name[:2] == "--" or os.sep in name) else name
            for number, name in enumerate(self.algorithms, 1)
        )

    @cached_property
    def problem_names(self) -> list[str]:
        return distinct(problem.name for problem in self.problems)

    @cached_property
    def run_counts(self) -> np.ndarray:
        """Algorithms x problems."""
        return np.count_nonzero(~np.isnan(self.values["points"]), axis=2)

    @cached_property
    def is_all_infeasible(self) -> bool:
        return not (self.values["violation"] == 0).any()

    @cached_property
    def shown_indicator(self) -> str:
        """The measure whose table goes with the verdict: the plain hypervolume, wherever that tells the same."""
        if self._tested != DEFAULT_COST:
            return self._tested
        plain, continued = self.losses("hv"), self.losses(DEFAULT_COST)
        is_alike = np.array_equal(median_ranks(plain), median_ranks(continued)) and all(
            one.outcome == other.outcome for one, other in zip(contests(plain), contests(continued), strict=True)
        )
        return "hv" if is_alike else DEFAULT_COST

    @property
    def _tested(self) -> str:
        return DEFAULT_COST if self.is_all_infeasible and self.indicator not in CONTINUED else self.indicator

    def losses(self, name: str) -> Losses:
        return -self.values[name] if INDICATORS[name].higher_is_better else self.values[name]

    @cached_property
    def costs(self) -> Losses:
        """What the verdict tests."""
        return np.minimum(self.losses(self._tested), WORST_COST)

    @cached_property
    def contests(self) -> list[Contest]:
        return contests(self.costs)

    def runs_csv(self) -> str:
        table = np.stack([self.values[name] for name in COLUMNS], axis=-1).tolist()
        rows = (
            [algorithm, problem, label, *row[:-3], int(row[-3]), row[-2], int(row[-1])]
            for turn, algorithm in enumerate(self.algorithms)
            for column, problem in enumerate(self.problem_names)
            for label, row in zip(self.showings[column][turn].labels, table[turn][column], strict=False)
        )
        return csv_text([["algorithm", "problem", "seed", *COLUMNS], *rows])

    def __repr__(self) -> str:
        return f"<Comparison of {', '.join(self.labels)} on {len(self.problems)} problems>"


def comparison_tasks(
    places: Iterable[int], configurations: Mapping[str, Configuration], seeds: Sequence[int], fewer: Mapping[str, int]
) -> list[Task]:
    """Those that are named in `fewer` get only so many of the seeds."""
    all_flags = {name: flags_of(configuration) for name, configuration in configurations.items()}
    return [
        Task(place, flags, seed, snapshots=turn < TRACED_SEEDS)
        for place in places
        for name, flags in all_flags.items()
        for turn, seed in enumerate(seeds[: fewer.get(name)])
    ]


def run_comparison(
    runner: Runner,
    job: Runs,
    references: Mapping[int, Reference | None],
    configurations: Mapping[str, Configuration],
    seeds: Sequence[int],
    indicator: str = DEFAULT_COST,
    prefix: str = "",
    results: Mapping[str, Sequence[Fronts]] | None = None,
    fewer: Mapping[str, int] | None = None,
) -> Comparison:
    """Compare on the job's problems at the places in `references`. Where that holds None, all the fronts are pooled.

    `results` are other libraries' fronts on each of those problems. Leaves runs.csv and every front of ours in
    the runner's folder, under `prefix`.
    """
    results, fewer = results or {}, fewer or {}
    records = job.records(runner.map, comparison_tasks(references, configurations, seeds, fewer))
    turns = [(place, seed) for place, name in enumerate(configurations) for seed in seeds[: fewer.get(name)]]
    runner.progress.stage("Measuring")
    most = max([len(seeds) if configurations else 0, *(len(fronts) for own in results.values() for fronts in own)])
    shape = len(configurations) + len(results), len(references), most
    values = {name: np.full(shape, np.nan) for name in (*COLUMNS, indicator)}
    problems = [job.problems[place] for place in references]
    comparison = Comparison(dict(configurations), problems, list(seeds), job.evaluations, indicator, values, [*results])
    folders = distinct(map(file_name, comparison.labels)), distinct(map(file_name, comparison.problem_names))
    for column, (problem, known) in enumerate(zip(problems, references.values(), strict=True)):
        runs: list[list[Run]] = [[] for _ in configurations]
        width = problem.objective_count
        for (algorithm, seed), record in zip(turns, records, strict=False):
            front = thinned(record.front, width, job.size)  # a folder of format 1 may have kept more
            runs[algorithm].append(
                Run(seed, front[:, :width].copy(), record.violation, record.failures, record.snapshots)
            )
            if runner.folder.keeps_results:
                name = f"{prefix}fronts/{folders[0][algorithm]}/{folders[1][column]}/{seed}.csv"
                runner.folder.write(front_files(name, problem, front[:, :width] * problem.signs, front[:, width:]))
        if results:
            ours = np.vstack(
                [known.front if known else np.empty((0, width)), *(run.front for own in runs for run in own)]
            )
            for name, fronts in results.items():
                check_signs(name, np.vstack(list(fronts[column].values())), ours, problem)
                runs.append([_foreign(label, front, job.size) for label, front in fronts[column].items()])
        _measure(comparison, column, known or estimate(problem, [run.front for own in runs for run in own]), runs)
    runner.folder.write({f"{prefix}runs.csv": comparison.runs_csv()})
    return comparison


def _foreign(label: str, front: Matrix, size: int) -> Run:
    """An empty front stands for a run that found nothing feasible, by how much is not known."""
    return Run(label, thinned(front, front.shape[1], size), 0.0 if len(front) else np.inf)


def _measure(comparison: Comparison, column: int, reference: Reference, runs: list[list[Run]]) -> None:
    reference.check(comparison.indicator)
    reference.volume  # noqa: B018  (computed once, before the threads need it)
    names = [name for name in reference.indicators if name in comparison.values]

    def measure(run: Run) -> dict[str, float]:
        values = reference.measure(run.front, names)
        values |= {name: cost(name, values[name], run.violation) for name in CONTINUED if name in values}
        return values | {"points": len(run.front), "violation": run.violation, "failures": run.failures}

    showings = []
    with ThreadPoolExecutor(cores()) as threads:
        for algorithm, own in enumerate(runs):
            traces = threads.map(partial(_trace, reference), [run for run in own[:TRACED_SEEDS] if run.snapshots])
            for turn, values in enumerate(threads.map(measure, own)):
                for name, value in values.items():
                    comparison.values[name][algorithm, column, turn] = value
            order = np.argsort(comparison.values[DEFAULT_COST][algorithm, column, : len(own)], kind="stable")
            fronts = [run.front for run in own[:PICTURED_RUNS] if run.front.shape[1] == 2]
            typical = own[order[len(own) // 2]].front
            showings.append(Showing([run.label for run in own], typical, _median_trace(list(traces)), fronts))
    comparison.references.append(reference)
    comparison.showings.append(showings)


def _trace(reference: Reference, run: Run) -> Matrix:
    return np.array([(made, reference.measure(front, ["hv"])["hv"]) for made, front in sorted(run.snapshots.items())])


def _median_trace(traces: list[Matrix]) -> Matrix:
    """Runs may be seen at different moments, and one that has tried a small space in full ends early."""
    if not traces:
        return np.empty((0, 2))
    moments = max(traces, key=lambda trace: trace[-1, 0])[:, 0]
    return np.column_stack([moments, np.median([np.interp(moments, *trace.T) for trace in traces], axis=0)])
