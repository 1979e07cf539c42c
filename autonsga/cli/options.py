"""Options that several subcommands share, and what they do with them."""

import shlex
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from autonsga.common.system import notify

if TYPE_CHECKING:
    from autonsga.batch.session import Execution

PROBLEM_HELP = "WFG4, DTLZ2:n=12,m=3 or file.py:name"
Out = Annotated[Path, Option(metavar="DIR", help="The folder for the results. Repeat the command to resume in it.")]
Problems = Annotated[
    list[str] | None, Option("--problem", metavar="P", help=f"{PROBLEM_HELP}, or a family such as WFG. Repeatable.")
]
Evaluations = Annotated[int | None, Option(metavar="N", help="Evaluations in each run (default 25000).")]
Seed = Annotated[int | None, Option(metavar="N", help="The same seed gives the same result (default 1).")]
Workers = Annotated[int | None, Option(metavar="N", help="Runs at a time (default: all cores).")]
Scheduler = Annotated[str | None, Option(metavar="ADDRESS", help="Send the runs to this Dask scheduler.")]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace earlier results.")]
Plugins = Annotated[
    list[Path] | None, Option("--plugin", metavar="FILE.py", help="A file that declares components. Repeatable.")
]
Indicator = Annotated[
    str | None,
    Option(metavar="NAME", help="hv, relative_hv, continued_hv, log_hv_gap, epsilon, spread, igd or igd_plus."),
]
ReferenceFronts = Annotated[
    Path | None, Option(metavar="DIR", help="A file for each problem, in place of the true fronts.")
]
ReferenceFront = Annotated[Path | None, Option(metavar="FILE", help="In place of the problem's true front.")]
Space = Annotated[
    str | None, Option(metavar="S", help="full (the default), extended, paper, or an irace parameter file.")
]


def given(**options: Any) -> dict[str, Any]:
    """The options that the user gave. The Python functions hold the defaults."""
    return {name: value for name, value in options.items() if value is not None and value != []}


def load(plugins: list[Path] | None) -> None:
    if plugins:
        from autonsga.files.usercode import load_plugins

        load_plugins(plugins)


def command_to_repeat() -> str:
    return shlex.join(["autonsga", *(word for word in sys.argv[1:] if word != "--overwrite")])


@contextmanager
def resumable(out: Path, workers: int | None, scheduler: str | None, overwrite: bool = False) -> Iterator["Execution"]:
    command = command_to_repeat()
    try:
        yield {"out": out, "workers": workers, "scheduler": scheduler, "overwrite": overwrite, "command": command}
    except KeyboardInterrupt:
        notify(f"Interrupted. The finished runs are kept. To resume: {command}")
        raise


def show(*parts: Any) -> None:
    """Print tables and sentences. Outside a terminal, nothing is wrapped."""
    from rich.console import Console

    console = Console(highlight=False, markup=False, emoji=False, width=None if sys.stdout.isatty() else 200)
    for part in parts:
        console.print(part, soft_wrap=isinstance(part, str))
