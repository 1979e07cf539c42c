"""A scenario as a folder in which the stock `irace` command runs."""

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
from autonsga.irace.files import irace_files
from autonsga.problems.base import Benchmark
from autonsga.tuning.scenario import Scenario

RUNNER = "autonsga-target-runner"


def export(scenario: Scenario, out: Path, overwrite: bool = False, workers: int | None = None) -> None:
    if scenario.seconds:
        raise UserError("stock irace cannot keep to a scenario's `time`. Give a `budget` of runs instead.")
    check_free(out, overwrite)
    # The session also compiles the engine, so that irace's first runs need not wait for that.
    with session({}, PILOT_RUNS * scenario.references.count(None), {"workers": workers}) as runner:
        job = Runs(scenario.problems, scenario.evaluations, scenario.space.result_size())
        scales = with_scales(job, scenario.references, runner.map)
    files, lines = {}, []
    for problem, scale, name in zip(
        scenario.problems, scales, distinct(file_name(one.name) for one in scenario.problems), strict=True
    ):
        # irace pastes these lines into a shell as they are, so nothing in them may mean anything to it.
        words = [
            quote(problem.address() or "", safe="/:=,"),
            "--evaluations",
            str(scenario.evaluations),
            "--indicator",
            scenario.indicator,
        ]
        words += [word for plugin in scenario.plugins for word in ("--plugin", quote(plugin))]
        if len(set(scenario.space.result_sizes())) > 1:
            words += ["--points", str(job.size)]
        if not isinstance(problem, Benchmark):
            words += ["--directory", quote(str(Path.cwd()))]
        if scale is not true_reference(problem):
            files[f"scale-{name}.json"] = scale_text(scale)
            words += ["--scale", f"scale-{name}.json"]
        lines.append(" ".join(words))
    # The full path lets irace run without this Python environment on its PATH.
    program = shutil.which(RUNNER, path=sysconfig.get_path("scripts")) or shutil.which(RUNNER) or RUNNER
    settings = {"targetRunner": program, "maxExperiments": scenario.budget, "seed": scenario.seed, **scenario.irace}
    training = len(scenario.training)
    out.mkdir(parents=True, exist_ok=True)
    for name, text in (
        files | irace_files(scenario.space, scenario.starts(), lines[:training], settings, lines[training:])
    ).items():
        write_whole(out / name, text)
