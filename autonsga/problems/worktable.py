"""The arrays on which a problem evaluates a run's children."""

from collections.abc import Callable
from typing import Any, NamedTuple

from autonsga.native.kernel import Indices, Matrix, Vector, kernel
from autonsga.native.step import Rows, Step, compiled_step

WORK_LINES = 8


class Worktable(NamedTuple):
    """An evaluation step fills rows `start:stop` of `child_objectives` and `child_constraints` from `children`."""

    children: Matrix  # genes. A problem that repairs designs writes them back
    child_objectives: Matrix  # minimised
    child_constraints: Matrix  # each holds when it is <= 0
    chunk_rows: int
    # Scratch space and the upper bounds, for the genes of `chunk_rows` children end to end.
    work: Matrix
    sites: Indices
    uppers: Vector
    callback: Callable[[Callable[[int, int], None]], Step]  # makes a step of a Python function

    def chunked(self, function: Callable[..., Any], **own: Any) -> Step:
        """Bind a kernel that takes at most one chunk of rows."""
        arguments = self._asdict()
        arguments |= {name: Rows(arguments[name]) for name in ("children", "child_objectives", "child_constraints")}
        step = compiled_step(function, arguments | own)
        return compiled_step(in_chunks, {"step": step, "chunk_rows": self.chunk_rows})


@kernel
def in_chunks(start: int, stop: int, step: Step, chunk_rows: int) -> None:
    while start < stop:
        step.run(start, min(start + chunk_rows, stop))
        start += chunk_rows


@kernel
def with_fallback(start: int, stop: int, step: Step, fallback: Step) -> None:
    """Run `fallback` if `step` reports a failure."""
    if step.run(start, stop):
        fallback.run(start, stop)


@kernel
def in_turn(start: int, stop: int, first: Step, second: Step) -> int:
    first.run(start, stop)
    return second.run(start, stop)


def in_order(first: Step, second: Step) -> Step:
    return compiled_step(in_turn, {"first": first, "second": second})
