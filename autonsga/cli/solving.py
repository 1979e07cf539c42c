"""What `autonsga run` does."""

import shlex
import signal
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any, TextIO

from autonsga.algorithms.configuration import DEFAULT, Configuration, parameter_named, presets
from autonsga.cli import reserve_stdout
from autonsga.cli.options import command_to_repeat, load
from autonsga.common.errors import UserError
from autonsga.common.system import is_stream, notify, write_whole
from autonsga.engine.result import Result
from autonsga.files.fronts import check_front_path, check_new_file, front_files, write_front
from autonsga.indicators import indicator_named, references
from autonsga.problems.names import resolve_one
from autonsga.solving import single
from autonsga.solving.monitor import FIRST_SECONDS
from autonsga.solving.request import Request
from autonsga.solving.tables import front_table

STDOUT_NAMES = ("-", "/dev/stdout", "/dev/fd/1", "/proc/self/fd/1")


def solve(
    flags: dict[str, str],
    *,
    problem: str,
    config: str | None = None,
    indicator: str | None = None,
    reference_front: Path | None = None,
    front: Path | None = None,
    plot: Path | None = None,
    out: Path | None = None,
    overwrite: bool = False,
    plugins: list[Path] | None = None,
    option_names: Sequence[str] = (),
    **arguments: Any,
) -> None:
    notes = {"command": command_to_repeat()}
    notes |= _check_files(front, plot, out, overwrite)
    name, output = indicator_named(indicator or "relative_hv"), reserve_stdout()
    load(plugins)
    solved, configuration = resolve_one(problem), _configuration(config, flags, option_names)
    # Reading a reference needs the objectives, which some problems show only in their first call.
    reference = _reference(solved, reference_front, indicator) if solved.knows_objectives else None
    if not solved.knows_objectives and (reference_front or indicator):
        _check_reference(solved, reference_front)

    savers = [lambda result: _save(result, front, output)] if front and not _is_written_once(front) else []
    request = Request(
        configuration, out=out, overwrite=overwrite, savers=savers, on_choice=_announce, notes=notes, **arguments
    )
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # a queue ends a job with it
    started = time.monotonic()
    try:
        result = single.solve(solved, request)
    except BaseException as error:
        is_worth_printing = not out and time.monotonic() - started > FIRST_SECONDS and not reference
        _salvage(error, front, out, output if is_worth_printing or front else None, notes["command"])
        raise
    for remark in result.remarks():
        notify(remark)
    if not solved.knows_objectives:
        solved.set_objectives(result.objectives.shape[1])  # type: ignore[attr-defined]
        reference = _reference(solved, reference_front, indicator)
    if front or not (out or reference):
        _save(result, front, output)
    if plot:
        from autonsga.study.plots import front_file

        backdrop = reference.front * solved.signs if reference and len(reference.front) else None
        write_whole(plot, front_file(solved, result.objectives, backdrop, plot.suffix[1:].lower()))
    if reference:
        print(reference.measure(result.objectives * solved.signs, [name])[name], file=output)
    else:
        notify(f"Found {len(result.objectives):,} points.")
    if out:
        notify(f"See {out / 'report.html'}, or choose a design with: {shlex.join(['autonsga', 'pick', str(out)])}")
    elif not reference:
        notify(f"As {references.no_reference(solved)}, an indicator needs --reference-front FILE.")


def _check_files(front: Path | None, plot: Path | None, out: Path | None, overwrite: bool) -> dict[str, str]:
    """Refuse what cannot be written, and return the notes by which a folder knows the files of its own command."""
    if plot and plot.suffix.lower() not in (".png", ".svg", ".pdf", ".jpg"):
        raise UserError(f"cannot tell the format of {plot}. End its name in .png, .svg or .pdf.")
    if front and plot and front.resolve() == plot.resolve():
        raise UserError(f"both --front and --plot name {plot}. Give each a file of its own.")
    notes = {}
    for note, path, check in (("front file", front, check_front_path), ("plot file", plot, check_new_file)):
        if not path or str(path) in STDOUT_NAMES:
            continue
        notes[note], is_ours = str(path.absolute()), False
        if out:
            from autonsga.batch.journal import peek

            if path.absolute().parent == out.absolute() and (not out.exists() or path.suffix == ".csv"):
                raise UserError(f"{path} would be inside {out}, which gets a front.csv and a report. Leave it out.")
            is_ours = peek(out, note) == notes[note]
        check(path, overwrite or is_ours)
    return notes


def _configuration(config: str | None, flags: dict[str, str], option_names: Sequence[str]) -> Configuration:
    """Flags alone count from plain NSGA-II, as they do for irace."""
    config = config or (DEFAULT if flags else "auto")
    base = Configuration(config)
    configuration = base.changed(flags, option_names)
    # A preset's own flags may fall idle when the user picks another component, and that needs no remark.
    typed = [parameter_named(flag).flag for flag in flags] + ([] if config.lower() in presets() else base.idle())
    if idle := [flag for flag in configuration.idle() if flag in typed]:
        notify(f"Note: {single.idle_remark(idle)}")
    return configuration


def _announce(configuration: Configuration) -> None:
    notify(f"auto chose: {configuration}")


def _reference(problem: Any, path: Path | None, indicator: str | None) -> Any:
    reference = references.from_file(path, problem) if path else references.true_reference(problem)
    if reference is None and indicator:
        raise references.reference_needed(problem)
    return reference


def _check_reference(problem: Any, path: Path | None) -> None:
    if path:
        from autonsga.files.front_reader import read_front

        read_front(path, "reference front")
    elif problem.reference_front is None:
        raise references.reference_needed(problem)


def _is_written_once(front: Path) -> bool:
    return str(front) in STDOUT_NAMES or is_stream(front)


def _save(result: Result, front: Path | None, output: TextIO) -> None:
    if front and str(front) not in STDOUT_NAMES:
        write_front(front, result.columns, *front_table(result, only_named=True))
    else:
        print(front_files("", result.columns, *front_table(result, only_named=True))[""], end="", file=output)


def _salvage(error: BaseException, front: Path | None, out: Path | None, output: TextIO | None, command: str) -> None:
    """Say what is left of a run that was cut short."""
    result: Result | None = getattr(error, "result", None)
    words = ["Interrupted."] if isinstance(error, KeyboardInterrupt) else []
    if result and len(result.objectives) and output:
        if not front or _is_written_once(front):
            _save(result, front, output)
        words.append(f"The front after {result.evaluations:,} evaluations is {f'in {front}' if front else 'above'}.")
    if out and isinstance(error, KeyboardInterrupt):
        words.append(f"The finished calls are kept. To resume: {command}")
    if words:
        notify(" ".join(words))
