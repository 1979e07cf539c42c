"""Where the calls of one run are made: in this process, in worker processes or on Dask."""

import shutil
import tempfile
from collections.abc import Sequence
from concurrent.futures import Future
from contextlib import ExitStack, suppress
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import TYPE_CHECKING, Any

from autonsga.common import reading
from autonsga.common.errors import UserError
from autonsga.common.system import notify
from autonsga.native.kernel import Matrix
from autonsga.problems.base import BaseProblem
from autonsga.solving.calls import Calls, make_calls

if TYPE_CHECKING:
    from autonsga.batch.processes import Place

CHUNK_SECONDS = 0.02  # quicker calls travel together, or the messages would cost more than they do
LOOK_SECONDS = 0.25


class Callers:
    """Use it in a `with`, whose end stops every call that is under way."""

    def __init__(self, problem: BaseProblem, workers: int | None, scheduler: Any, timeout: float | None) -> None:
        self.problem, self._workers, self._scheduler, self._timeout = problem, workers, scheduler, timeout
        self._is_recorded, self._is_program = False, hasattr(problem, "outcome_in")
        self.workplace: Path | None = None  # holds a folder for each call of a program
        self._place: Place | None = None
        self._parcel: bytes | None = None
        self._under_way: dict[Future[Any], tuple[Sequence[int], Matrix]] = {}
        self._ended: SimpleQueue[Future[Any]] = SimpleQueue()
        self._seconds_each = CHUNK_SECONDS

    def __enter__(self) -> "Callers":
        self._stack = ExitStack()
        if self._scheduler is not None or self._timeout or self._is_program or (self._workers or 1) > 1:
            self._place = self._stack.enter_context(self._make_place())
        return self

    def __exit__(self, *exception: Any) -> None:
        self.stop()
        if self.workplace and not self._is_recorded:
            _keep_failures(self.workplace)

    def stop(self) -> None:
        self._stack.close()

    def record_in(self, workplace: Path) -> None:
        """From now on each call is reported as it ends, with the files that it read."""
        self._is_recorded, self.workplace = True, workplace if self._is_program else None

    def _make_place(self) -> Any:
        from autonsga.batch.processes import ONE_THREAD, Pool

        # A program, or a function that has the machine to itself, keeps its threads.
        is_alone = self._scheduler is None and (self._workers or 1) == 1
        environment = {} if self._is_program or is_alone else ONE_THREAD
        if self._scheduler is None:
            return Pool(self._workers or 1, environment)
        from autonsga.batch.cluster import Cluster

        return Cluster(self._scheduler, notify, environment)

    def at_once(self) -> int:
        """The number of workers to plan for."""
        return self._workers or (self._place.settled_size() if self._scheduler is not None else 1)  # type: ignore[union-attr]

    @property
    def busy(self) -> int:
        return len(self._under_way)

    @property
    def size(self) -> int:
        return min(self._place.size, self._workers or self._place.size) if self._place else 1

    def share(self, rows: int) -> int:
        """How many of the `rows` that wait go to one worker together."""
        problem = self.problem
        if self._timeout or self._is_program or (self._is_recorded and problem.holds_gil and not problem.vectorized):
            return 1
        even = -(-rows // (self.size - self.busy))
        if problem.holds_gil and problem.vectorized:
            return even
        return max(1, min(int(CHUNK_SECONDS / self._seconds_each), even))

    def submit(self, numbers: Sequence[int], genes: Matrix) -> None:
        if self._is_program and not self.workplace:
            self.workplace = Path(tempfile.mkdtemp(prefix="autonsga-calls-"))
        arguments = numbers, genes, self.workplace, self._is_recorded and self.problem.holds_gil
        if self._place is None:
            future = Future[Any]()
            future.set_result(make_calls(self.problem, *arguments))
        else:
            from autonsga.batch.parcels import pack

            parcel = self._parcel or pack(self.problem)
            self._parcel = parcel if self.problem.knows_objectives else None
            future = self._place.submit(parcel, make_calls, *arguments, timeout=self._timeout)
        self._under_way[future] = numbers, genes
        future.add_done_callback(self._ended.put)

    def next_ended(self) -> tuple[Calls, reading.Uses] | None:
        """Wait a moment for calls to end. If they raised, so does this."""
        if self._place and self._ended.empty():
            self._place.check()
        try:
            future = self._ended.get(timeout=LOOK_SECONDS)
        except Empty:
            return None
        numbers, genes = self._under_way.pop(future)
        try:
            calls, uses = future.result()
        except TimeoutError:
            if not self.problem.knows_objectives:
                raise UserError("the call that should count the objectives timed out. Give objectives=N.") from None
            seconds = self._timeout or 0
            return Calls.failed(self.problem, numbers, genes, f"timed out after {seconds:g} s", seconds), {}
        self._seconds_each = max(0.5 * self._seconds_each, calls.seconds[0], 1e-7)
        return calls, uses

    def output_of(self, number: int) -> str:
        """The end of what a program printed in a call that failed."""
        if not self.workplace:
            return ""
        folder, lines = self.workplace / str(number), []
        for name in ("stdout.txt", "stderr.txt"):
            with suppress(OSError), open(folder / name, "rb") as file:
                file.seek(max(0, file.seek(0, 2) - 2000))
                lines += file.read().decode(errors="replace").strip().splitlines()[-10:]
        return "\n".join([f"The output of call {number} is in {folder}" + (", and ends:" if lines else "."), *lines])


def _keep_failures(workplace: Path) -> None:
    if any(workplace.iterdir()):
        notify(f"The folders of the calls that failed or were cut short are in {workplace}.")
    else:
        shutil.rmtree(workplace)
