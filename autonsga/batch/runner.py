"""The one place where many tasks run: on threads, processes or Dask, each of them journalled."""

import hashlib
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError, Executor, Future, ThreadPoolExecutor
from contextlib import ExitStack
from queue import SimpleQueue
from typing import Any, Protocol

from autonsga.batch import processes
from autonsga.batch.folder import Folder, Outcome
from autonsga.batch.progress import Progress
from autonsga.common import limits
from autonsga.common.errors import UserError, find
from autonsga.common.system import cores
from autonsga.native import library
from autonsga.parameters.declaration import foreign_declarations

CHUNK_SECONDS = 0.03  # quicker compiled tasks travel in chunks, or the messages would cost more than they do
MOST_THREADS = 4  # beyond that, threads queue for the Python around each run
DASK_BACKLOG = 256  # lets an adaptive cluster see that there is work for more workers
BACKENDS = ("auto", "threads", "processes")


class Job(Protocol):
    """What to do with each task. It and its tasks are pickled, and the `repr` of a task must identify it."""

    name: str  # jobs of one name share their entries in the journal
    holds_gil: bool

    def __call__(self, task: Any, heartbeat: Callable[[], None] | None) -> Outcome: ...


def _key(job: Job, task: Any) -> bytes:
    return hashlib.blake2b(f"{job.name} {tuple(task)!r}".encode(), digest_size=16).digest()


def _work(job: Job | bytes, tasks: Sequence[Any], heartbeat: Callable[[], None] | None) -> tuple[list[Outcome], float]:
    """Do as many of the tasks as fit a chunk's time. They may be slower than foreseen, and must reach the journal."""
    unpacked: Job = processes.unpack(job) if isinstance(job, bytes) else job
    outcomes, started = [], time.perf_counter()
    for task in tasks:
        outcomes.append(unpacked(task, heartbeat))
        if time.perf_counter() - started > CHUNK_SECONDS:
            break
    return outcomes, time.perf_counter() - started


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
        self.workers = cores() if workers is None else limits.whole("workers", workers, 1, limits.WORKERS)
        self._backend, self._scheduler = find("backend", backend, BACKENDS), scheduler
        self._executors: dict[str, Executor] = {}
        self._parcels: dict[Job, bytes] = {}
        self._task_seconds: dict[Job, float] = {}
        self._abandoned = threading.Event()

    def __enter__(self) -> "Runner":
        library.load()  # so that it is this process that compiles, and says so
        with ExitStack() as stack:
            if self._scheduler is not None:
                self._executors["dask"] = self._connect(stack)
            stack.enter_context(self.progress)
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *exception: Any) -> None:
        self._abandoned.set()
        self._stack.__exit__(*exception)

    def _connect(self, stack: ExitStack) -> Executor:
        try:
            from distributed import Client
        except ImportError:
            raise UserError("a scheduler needs Dask. Install autonsga with its extra: pip install '.[dask]'.") from None
        client = self._scheduler
        if isinstance(client, str):
            try:
                client = stack.enter_context(Client(client, timeout=10, set_as_default=False))
            except (OSError, ValueError):
                raise UserError(f"no Dask scheduler answers at {client}. Start one, or check the address.") from None
        self.workers = sum(client.nthreads().values())
        if not self.workers:
            self.progress.say("The Dask cluster has no workers yet. Waiting for them.")
        self.workers = max(self.workers, 1)
        return client.get_executor(pure=False)

    def _executor(self, job: Job) -> tuple[Executor, bool]:
        """Where to run a job, and whether that is in this process."""
        kind = "dask" if "dask" in self._executors else self._backend
        if kind == "auto":
            needs_processes = job.holds_gil or foreign_declarations() or self.workers > MOST_THREADS
            kind = "processes" if needs_processes and self.workers > 1 else "threads"
        if kind not in self._executors:
            pool = ThreadPoolExecutor(self.workers) if kind == "threads" else processes.pool(self.workers)
            self._executors[kind] = self._stack.enter_context(pool)
        if kind != "threads" and job not in self._parcels:
            self._parcels[job] = processes.pack(job)
        return self._executors[kind], kind == "threads"

    def _heartbeat(self) -> None:
        if self._abandoned.is_set():
            raise CancelledError

    def map(self, job: Job, tasks: Sequence[Any], runs_each: int = 1) -> Iterator[Outcome]:
        """Run the tasks that the journal lacks, then give the outcomes of all of them, in order.

        `runs_each` is what one task counts for in the progress.
        """
        keys = [_key(job, task) for task in tasks]
        missing = {key: task for key, task in zip(keys, tasks, strict=True) if not self.folder.has_run(key)}
        self.progress.advance(runs_each * (len(tasks) - len(missing)), fresh=False)
        if missing:
            self._run(job, list(missing.items())[::-1], runs_each)
        return map(self.folder.outcome, keys)

    def recall(self, job: Job, tasks: Sequence[Any]) -> Iterator[Outcome]:
        """The outcomes of tasks that have run."""
        return (self.folder.outcome(_key(job, task)) for task in tasks)

    def _chunk_size(self, job: Job, most: int) -> int:
        if job.holds_gil or job not in self._task_seconds:
            return 1  # each run of the user's Python is journalled as it ends, however quick
        return max(1, min(int(CHUNK_SECONDS / self._task_seconds[job]), most))

    def _run(self, job: Job, waiting: list[tuple[bytes, Any]], runs_each: int) -> None:
        executor, is_local = self._executor(job)
        backlog = max(2 * self.workers + 1, DASK_BACKLOG * ("dask" in self._executors))
        running: dict[Future[Any], list[tuple[bytes, Any]]] = {}
        finished: SimpleQueue[Future[Any]] = SimpleQueue()

        def record(future: Future[Any]) -> None:
            self.folder.record(zip((key for key, _ in running[future]), future.result()[0], strict=False))

        try:
            while waiting or running:
                while waiting and len(running) < backlog:
                    # Chunks shrink towards the end, so that the workers finish together.
                    chunk = [waiting.pop() for _ in range(self._chunk_size(job, len(waiting) // (2 * backlog)))]
                    tasks = [task for _, task in chunk]
                    future = executor.submit(
                        _work, *((job, tasks, self._heartbeat) if is_local else (self._parcels[job], tasks, None))
                    )
                    running[future] = chunk
                    future.add_done_callback(finished.put)
                future = finished.get()
                record(future)
                outcomes, seconds = future.result()
                waiting.extend(reversed(running.pop(future)[len(outcomes) :]))
                each = seconds / len(outcomes) + 1e-6
                self._task_seconds[job] = 0.5 * (self._task_seconds.get(job, each) + each)
                self.progress.advance(runs_each * len(outcomes), fresh=True)
        finally:
            for future in running:
                if future.done() and not future.cancelled() and not future.exception():
                    record(future)
                elif "processes" not in self._executors:  # those are killed instead
                    future.cancel()
