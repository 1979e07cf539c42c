"""A scenario as a folder in which the stock `irace` command runs."""

import os
import shutil
import sysconfig
from pathlib import Path
from urllib.parse import quote

from autonsga.batch.folder import check_free
from autonsga.batch.pilot import PILOT_RUNS, with_scales
from autonsga.batch.runs import Runs
from autonsga.batch.session import session
from autonsga.common.errors import UserError
from autonsga.common.naming import distinct, file_name
from autonsga.common.system import write_whole
from autonsga.indicators.references import scale_text, true_reference
from autonsga.irace.files import irace_files, with_steps
from autonsga.problems.base import Benchmark
from autonsga.tuning.scenario import Scenario

RUNNER = "autonsga-target-runner"


def export(scenario: Scenario, out: Path, overwrite: bool = False, workers: int | None = None) -> None:
    if scenario.seconds:
        raise UserError("stock irace cannot keep to a scenario's `time`. Give a `budget` of runs instead.")
    if os.sep != "\\" and "\\" in str(out.resolve()):
        raise UserError(f"irace cannot run in {out.resolve()}, for the backslash in its path. Choose another --out.")
    check_free(out, overwrite)
    with session({}, PILOT_RUNS * scenario.references.count(None), {"workers": workers}) as runner:
        job = Runs(scenario.problems, scenario.budgets, scenario.space.result_size())
        scales = with_scales(job, scenario.references, runner.map)
    files, lines = {}, []
    for place, name in enumerate(distinct(file_name(one.name) for one in scenario.problems)):
        words = _instance(scenario, place)
        if scales[place] is not true_reference(scenario.problems[place]):
            files[f"scale-{name}.json"] = scale_text(scales[place])
            words += ["--scale", f"scale-{name}.json"]
        lines.append(" ".join(words))
    # The full path lets irace run without this Python environment on its PATH.
    program = shutil.which(RUNNER, path=sysconfig.get_path("scripts")) or shutil.which(RUNNER) or RUNNER
    settings = {"targetRunner": program, "maxExperiments": scenario.budget, "seed": scenario.seed, **scenario.irace}
    training = len(scenario.training)
    files |= irace_files(scenario.space, scenario.starts(), lines[:training], settings, lines[training:])
    out.mkdir(parents=True, exist_ok=True)
    for name, text in with_steps(files).items():
        write_whole(out / name, text)


def _instance(scenario: Scenario, place: int) -> list[str]:
    """irace pastes these words into a shell as they are, so nothing in them may mean anything to it."""
    problem = scenario.problems[place]
    words = [quote(problem.address() or "", safe="/:=,"), "--evaluations", str(scenario.budgets[place])]
    words += ["--indicator", scenario.indicator, "--points", str(scenario.space.result_size())]
    if scenario.anytime:
        words += ["--anytime", "yes"]
    for plugin in scenario.plugins:
        words += ["--plugin", quote(plugin)]
    # All instances share one runner, and so its working directory.
    if not all(isinstance(one, Benchmark) for one in scenario.problems):
        words += ["--directory", quote(str(Path.cwd()))]
    return words
