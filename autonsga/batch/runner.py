"""The one place where many tasks run: on threads, processes or Dask, each of them journalled."""

import hashlib
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import ExitStack
from queue import SimpleQueue
from typing import Any, Protocol

from autonsga.batch.cluster import Cluster
from autonsga.batch.folder import Folder, Outcome
from autonsga.batch.parcels import pack
from autonsga.batch.processes import Place, Pool, next_ended
from autonsga.batch.progress import Progress
from autonsga.batch.witnesses import Witnesses
from autonsga.common import limits, reading
from autonsga.common.errors import find
from autonsga.common.system import cores
from autonsga.parameters.declaration import foreign_declarations

CHUNK_SECONDS = 0.03  # quicker compiled tasks travel in chunks, or the messages would cost more than they do
MOST_THREADS = 4  # beyond that, threads queue for the Python around each run
DASK_BACKLOG = 256  # lets an adaptive cluster see that there is work for more workers
BACKENDS = ("auto", "threads", "processes")


class Job(Protocol):
    """What to do with each task. It and its tasks are pickled.

    The `repr` of a task identifies it in the journal, unless the job has a method `key(task)` that gives such a text.
    `first_key(task, subject)` gives the text under which a journal of format 1 would hold it.
    """

    name: str  # jobs of one name share their entries in the journal
    holds_gil: bool

    def __call__(self, task: Any, heartbeat: Callable[[], None] | None) -> Outcome: ...


def _hashed(text: str) -> bytes:
    return hashlib.blake2b(text.encode(), digest_size=16).digest()


def _work(
    job: Job, tasks: Sequence[Any], heartbeat: Callable[[], None] | None, is_watched: bool
) -> tuple[list[Outcome], float, reading.Uses]:
    """Do as many of the tasks as fit a chunk's time. They may be slower than foreseen, and must reach the journal."""
    outcomes, started = [], time.perf_counter()
    with reading.watched(is_watched) as uses:
        for task in tasks:
            outcomes.append(job(task, heartbeat))
            if time.perf_counter() - started > CHUNK_SECONDS:
                break
    return outcomes, time.perf_counter() - started, uses


class Runner:
    """Use it in a `with`. `scheduler` is a Dask scheduler's address, or a client. `total` feeds the progress bar."""

    def __init__(
        self,
        folder: Folder,
        total: int,
        *,
        workers: int | None = None,
        backend: str = "auto",
        scheduler: Any = None,
        quiet: bool = False,
    ) -> None:
        self.folder, self.progress = folder, Progress(total, quiet)
        self._workers = cores() if workers is None else limits.whole("workers", workers, 1, limits.WORKERS)
        self._backend, self._scheduler = find("backend", backend, BACKENDS), scheduler
        self._cluster: Cluster | None = None
        self._pool: Pool | None = None
        self._parcels: dict[Job, bytes] = {}
        self._task_seconds: dict[Job, float] = {}
        self._abandoned = threading.Event()

    def __enter__(self) -> "Runner":
        with ExitStack() as self._stack:
            if self._scheduler is not None:
                self._cluster = self._stack.enter_context(Cluster(self._scheduler, self.progress.say))
            self._threads = ThreadPoolExecutor(self._workers)
            self._stack.callback(self._threads.shutdown, cancel_futures=True)
            self._stack.enter_context(self.progress)
            self._witnesses = Witnesses(self.folder)
            self._witnesses.hear(self._cluster)
            self._first_subject = self.folder.note("subject in format 1")
            self._stack = self._stack.pop_all()
        return self

    def __exit__(self, *exception: Any) -> None:
        self._abandoned.set()
        self._stack.__exit__(*exception)

    @property
    def workers(self) -> int:
        """How many runs are made at once. On Dask this waits for the workers that are joining."""
        return self._cluster.settled_size() if self._cluster else self._workers

    def _place(self, job: Job) -> Place | None:
        """Where to run a job, unless that is on threads of this process."""
        if self._cluster:
            return self._cluster
        needs_processes = job.holds_gil or foreign_declarations() or self._workers > MOST_THREADS
        if self._backend == "threads" or (self._backend == "auto" and not (needs_processes and self._workers > 1)):
            return None
        self._pool = self._pool or self._stack.enter_context(Pool(self._workers))
        return self._pool

    def _submit(self, place: Place | None, job: Job, tasks: list[Any]) -> Future[Any]:
        is_watched = job.holds_gil and self.folder.keeps_results
        if place is None:
            return self._threads.submit(_work, job, tasks, self._heartbeat, is_watched)
        if job not in self._parcels:
            self._parcels[job] = pack(job)
        return place.submit(self._parcels[job], _work, tasks, None, is_watched)

    def _key(self, job: Job, task: Any) -> bytes:
        key = _hashed(job.key(task) if hasattr(job, "key") else f"{job.name} {tuple(task)!r}")
        if self._first_subject and hasattr(job, "first_key") and not self.folder.has_run(key):
            former = job.first_key(task, self._first_subject)
            if former and self.folder.has_run(_hashed(former)):
                return _hashed(former)
        return key

    def _heartbeat(self) -> None:
        if self._abandoned.is_set():
            raise CancelledError

    def map(self, job: Job, tasks: Sequence[Any], runs_each: int = 1) -> Iterator[Outcome]:
        """Run the tasks that the journal lacks, then give the outcomes of all of them, in order.

        `runs_each` is what one task counts for in the progress.
        """
        keys = [self._key(job, task) for task in tasks]
        missing = {key: task for key, task in zip(keys, tasks, strict=True) if not self.folder.has_run(key)}
        self.progress.advance(runs_each * (len(tasks) - len(missing)), fresh=False)
        if missing:
            self._run(job, list(missing.items())[::-1], runs_each)
        return map(self.folder.outcome, keys)

    def recall(self, job: Job, tasks: Sequence[Any]) -> Iterator[Outcome]:
        """The outcomes of tasks that have run."""
        return (self.folder.outcome(self._key(job, task)) for task in tasks)

    def _chunk_size(self, job: Job, most: int) -> int:
        if job.holds_gil or job not in self._task_seconds:
            return 1  # each run of the user's Python is journalled as it ends, however quick
        return max(1, min(int(CHUNK_SECONDS / self._task_seconds[job]), most))

    def _run(self, job: Job, waiting: list[tuple[bytes, Any]], runs_each: int) -> None:
        place = self._place(job)
        running: dict[Future[Any], list[tuple[bytes, Any]]] = {}
        finished: SimpleQueue[Future[Any]] = SimpleQueue()

        def record(future: Future[Any]) -> None:
            outcomes, _, uses = future.result()
            self.folder.data.add(uses)
            self._witnesses.add(job, running[future][0][1], outcomes[0])
            self.folder.record(zip((key for key, _ in running[future]), outcomes, strict=False))

        try:
            while waiting or running:
                backlog = max(2 * self._cluster.size, DASK_BACKLOG) if self._cluster else 2 * self._workers + 1
                while waiting and len(running) < backlog:
                    # Chunks shrink towards the end, so that the workers finish together.
                    chunk = [waiting.pop() for _ in range(self._chunk_size(job, len(waiting) // (2 * backlog)))]
                    future = self._submit(place, job, [task for _, task in chunk])
                    running[future] = chunk
                    future.add_done_callback(finished.put)
                future = next_ended(finished, place)
                record(future)
                outcomes, seconds, _ = future.result()
                waiting.extend(reversed(running.pop(future)[len(outcomes) :]))
                each = seconds / len(outcomes) + 1e-6
                self._task_seconds[job] = 0.5 * (self._task_seconds.get(job, each) + each)
                self.progress.advance(runs_each * len(outcomes), fresh=True)
        finally:
            for future in running:
                if future.done() and not future.cancelled() and not future.exception():
                    record(future)
                else:
                    future.cancel()
