"""What `autonsga run` does."""

import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from autonsga.algorithms.configuration import DEFAULT, Configuration, parameter_named, presets
from autonsga.cli import reserve_stdout
from autonsga.common.errors import UserError
from autonsga.common.system import notify, write_whole
from autonsga.files.fronts import check_front_path, check_new_file, front_files, write_front
from autonsga.indicators import indicator_named, references
from autonsga.problems.names import resolve_one
from autonsga.solving import single as running


def solve(
    flags: dict[str, str],
    *,
    problem: str,
    config: str = DEFAULT,
    indicator: str | None = None,
    reference_front: Path | None = None,
    front: Path | None = None,
    plot: Path | None = None,
    overwrite: bool = False,
    plugins: Sequence[Path] = (),
    option_names: Sequence[str] = (),
    **arguments_of_run: Any,
) -> None:
    if front:
        check_front_path(front, overwrite)
    if plot:
        check_new_file(plot, overwrite)
    if plot and plot.suffix.lower() not in (".png", ".svg", ".pdf", ".jpg"):
        raise UserError(f"cannot tell the format of {plot}. End its name in .png, .svg or .pdf.")
    name, output = indicator_named(indicator or "relative_hv"), reserve_stdout()
    if plugins:
        from autonsga.files.usercode import load_plugins

        load_plugins(plugins)
    solved, base = resolve_one(problem), Configuration(config)
    configuration = base.changed(flags, option_names)
    # A preset's own flags may fall idle when the user picks another component, and that needs no remark.
    typed = [parameter_named(flag).flag for flag in flags] + ([] if config.lower() in presets() else base.idle())
    if idle := [flag for flag in configuration.idle() if flag in typed]:
        notify(f"Note: {running.idle_remark(idle)}")
    reference = references.from_file(reference_front, solved) if reference_front else references.true_reference(solved)
    if reference is None and indicator:
        raise UserError(f"{references.no_reference(solved)}. Give one with --reference-front FILE.")

    warnings.filterwarnings("ignore", category=running.RunWarning)
    result = running.run(solved, configuration, **arguments_of_run)
    for remark in result.remarks():
        notify(remark)
    if front:
        write_front(front, solved, result.objectives, result.variables)
    if plot:
        from autonsga.study.plots import front_file

        backdrop = reference.front * solved.signs if reference else None
        write_whole(plot, front_file(solved, result.objectives, backdrop, plot.suffix[1:].lower()))
    if reference:
        print(reference.measure(result.objectives * solved.signs, [name])[name], file=output)
        return
    notify(f"Found {len(result.objectives)} points.")
    notify(f"As {references.no_reference(solved)}, an indicator needs --reference-front FILE.")
    if not front:
        print(front_files("", solved, result.objectives, result.variables)[""], end="", file=output)
