"""`autonsga.compare`: a comparison with its folder, tables and report."""

import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, Unpack

from autonsga.algorithms.configuration import Configuration
from autonsga.batch.runs import Runs, flags_of
from autonsga.batch.session import Execution, describe, session
from autonsga.common import limits
from autonsga.common.digest import value_digest
from autonsga.common.errors import UserError
from autonsga.common.naming import listed
from autonsga.common.system import cores
from autonsga.components.archive import RESULT_SIZE
from autonsga.components.termination import DEFAULT_EVALUATIONS
from autonsga.files.table import table_files
from autonsga.indicators import DEFAULT_COST, indicator_named
from autonsga.indicators.references import known_references
from autonsga.problems.names import resolve
from autonsga.study.comparison import Comparison, run_comparison
from autonsga.study.report import comparison_report, figure_files, render, seed_range
from autonsga.study.results import read_results
from autonsga.study.summaries import all_tables, verdict

DEFAULT_RUNS = 25
# What a repeated comparison may add to its folder, and what only changes the tables.
MAY_GROW, FREE = ("problems", "configurations", "runs", "reference fronts"), ("indicator", "results")


def common_size(sizes: Iterable[Any]) -> int:
    """The most points that any run may return: 100, or more if every configuration returns more."""
    return max(int(RESULT_SIZE.default), min(map(int, sizes)))


def compare(
    configurations: Sequence[Any] | Mapping[str, Any],
    problems: Any,
    *,
    results: Mapping[str, str | Path] | None = None,
    runs: int = DEFAULT_RUNS,
    evaluations: int = DEFAULT_EVALUATIONS,
    seed: int = 1,
    indicator: str = DEFAULT_COST,
    reference_fronts: str | Path | None = None,
    **execution: Unpack[Execution],
) -> Comparison:
    """Run each configuration on each problem with the seeds `seed`, `seed + 1`, and so on.

    `configurations` is a list, or a mapping from names to configurations. `results` maps further names to folders of
    other libraries' fronts. The verdict rests on `indicator`. With `out`, the folder gets runs.csv, every front, the
    tables, the figures and report.html. The call can then be resumed, or repeated with more to compare.
    """
    chosen, folders = _named(configurations), _folders(results or {})
    solved, indicator = resolve(problems), indicator_named(indicator)
    if not (chosen or folders) or not solved:
        raise UserError("a comparison needs at least one configuration and one problem.")
    if both := chosen.keys() & folders.keys():
        raise UserError(f"both a configuration and results are named {min(both)}. Give one of them another name.")
    runs = limits.whole("runs", runs, 1, limits.RUNS // (max(len(chosen), 1) * len(solved)))
    evaluations = limits.whole("evaluations", evaluations, 1, limits.EVALUATIONS)
    seed = limits.whole("the seed", seed, 0, limits.SEED - runs)
    references, seeds = known_references(solved, reference_fronts), range(seed, seed + runs)
    for reference in filter(None, references):
        reference.check(indicator)
    theirs = {name: read_results(folder, solved) for name, folder in folders.items()}
    concrete = (one.for_run(problem.situation(evaluations)) for one in chosen.values() for problem in solved)
    sizes = [one.active().get(RESULT_SIZE.flag, RESULT_SIZE.default) for one in concrete]
    job = Runs(solved, evaluations, common_size(sizes or [RESULT_SIZE.default]))
    subject = describe("compare", job, references) | {"runs": runs, "seed": seed, "indicator": indicator}
    subject["configurations"] = [[name, flags_of(one)] for name, one in chosen.items()]
    fronts = {name: own for name, (own, _) in theirs.items()}
    if fronts:
        subject["results"] = value_digest(fronts)
    with session(subject, len(chosen) * len(solved) * runs, execution, may_grow=MAY_GROW, free=FREE) as runner:
        for _, remarks in theirs.values():
            for remark in remarks:
                runner.progress.say(remark)
        runner.progress.stage("Running")
        places = dict(enumerate(references))
        comparison = run_comparison(runner, job, places, chosen, seeds, indicator, results=fronts)
        if runner.folder.keeps_results:
            runner.progress.stage("Writing the report")
            names, read = [problem.name for problem in solved], f", results={results}" if results else ""
            call = f"autonsga.compare({list(chosen)}, {names}{read}, {runs=}, {evaluations=}, {seed=}, {indicator=})"
            files = comparison_files(comparison, execution.get("command") or call, min(runner.workers, cores()))
            runner.folder.write(files)
    return comparison


def _named(configurations: Any) -> dict[str, Configuration]:
    if isinstance(configurations, str | os.PathLike | Configuration):
        configurations = [configurations]
    if not isinstance(configurations, Mapping):
        configurations = {str(Configuration(one) if isinstance(one, Mapping) else one): one for one in configurations}
    return {str(name): Configuration(one) for name, one in configurations.items()}


def _folders(results: Any) -> dict[str, Path]:
    if not isinstance(results, Mapping) or not all(isinstance(one, str | os.PathLike) for one in results.values()):
        raise UserError('results must map names to folders, as in {"pymoo": "runs/pymoo"}.')
    return {str(name): Path(folder).expanduser() for name, folder in results.items()}


def comparison_files(comparison: Comparison, command: str, workers: int = 1) -> dict[str, str | bytes]:
    tables, facts = all_tables(comparison), {"Command": command}
    if comparison.configurations:
        facts["Seeds"] = seed_range(comparison.seeds)
    for label, one in zip(comparison.labels, comparison.configurations.values(), strict=False):
        if not one.is_auto:
            facts[f"Flags of {label}"] = str(one)
            continue
        chosen: dict[str, list[str]] = {}
        for name, problem in zip(comparison.problem_names, comparison.problems, strict=True):
            chosen.setdefault(str(one.for_run(problem.situation(comparison.evaluations))), []).append(name)
        facts |= {f"Flags of {label} on {listed(names)}": flags for flags, names in chosen.items()}
    sections = comparison_report(comparison, tables, workers)
    report = render("autonsga comparison", verdict(comparison), sections, facts)
    return {**table_files(tables), **figure_files(sections), "report.html": report}
