"""`autonsga.compare`: a comparison with its folder, tables and report."""

import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, Unpack

from autonsga.algorithms.configuration import Configuration
from autonsga.batch.runs import Runs, flags_of
from autonsga.batch.session import Execution, describe, session
from autonsga.common import limits
from autonsga.common.errors import UserError
from autonsga.components.archive import RESULT_SIZE
from autonsga.components.termination import DEFAULT_EVALUATIONS
from autonsga.files.table import table_files
from autonsga.indicators import DEFAULT_COST, indicator_named
from autonsga.indicators.references import known_references
from autonsga.problems.names import resolve
from autonsga.study.comparison import Comparison, run_comparison
from autonsga.study.report import comparison_sections, render, seed_range
from autonsga.study.summaries import all_tables, verdict

DEFAULT_RUNS = 25


def common_size(sizes: Iterable[Any]) -> int:
    """The most points that any run may return: 100, or more if every configuration returns more."""
    return max(int(RESULT_SIZE.default), min(map(int, sizes)))


def compare(
    configurations: Sequence[Any] | Mapping[str, Any],
    problems: Any,
    *,
    runs: int = DEFAULT_RUNS,
    evaluations: int = DEFAULT_EVALUATIONS,
    seed: int = 1,
    indicator: str = DEFAULT_COST,
    reference_fronts: str | Path | None = None,
    **execution: Unpack[Execution],
) -> Comparison:
    """Run each configuration on each problem with the seeds `seed`, `seed + 1`, and so on.

    `configurations` is a list, or a mapping from names to configurations. The verdict rests on `indicator`.
    With `out`, the folder gets runs.csv, every front, the tables and report.html, and the call can be resumed.
    """
    if not isinstance(configurations, Mapping):
        given = [configurations] if isinstance(configurations, str | os.PathLike) else configurations
        configurations = {str(Configuration(one) if isinstance(one, Mapping) else one): one for one in given}
    chosen = {str(name): Configuration(one) for name, one in configurations.items()}
    solved, indicator = resolve(problems), indicator_named(indicator)
    if not chosen or not solved:
        raise UserError("a comparison needs at least one configuration and one problem.")
    runs = limits.whole("runs", runs, 1, limits.RUNS // (len(chosen) * len(solved)))
    evaluations = limits.whole("evaluations", evaluations, 1, limits.EVALUATIONS)
    seed = limits.whole("the seed", seed, 0, limits.SEED - runs)
    references, seeds = known_references(solved, reference_fronts), range(seed, seed + runs)
    job = Runs(solved, evaluations, common_size(one.active()[RESULT_SIZE.flag] for one in chosen.values()))
    subject = describe("compare", job, references) | {"runs": runs, "seed": seed, "indicator": indicator}
    subject["configurations"] = [[name, flags_of(one)] for name, one in chosen.items()]
    with session(subject, len(chosen) * len(solved) * runs, execution) as runner:
        runner.progress.stage("Running")
        comparison = run_comparison(runner, job, dict(enumerate(references)), chosen, seeds, indicator)
        if runner.folder.keeps_results:
            runner.progress.stage("Writing the report")
            names = [problem.name for problem in solved]
            call = f"autonsga.compare({list(chosen)}, {names}, {runs=}, {evaluations=}, {seed=}, {indicator=})"
            runner.folder.write(comparison_files(comparison, execution.get("command") or call))
    return comparison


def comparison_files(comparison: Comparison, command: str) -> dict[str, str]:
    tables = all_tables(comparison)
    facts = {"Command": command, "Seeds": seed_range(comparison.seeds)}
    facts |= {
        f"Flags of {label}": str(one)
        for label, one in zip(comparison.labels, comparison.configurations.values(), strict=True)
    }
    report = render("autonsga comparison", verdict(comparison), comparison_sections(comparison, tables), facts)
    return table_files(tables) | {"report.html": report}
