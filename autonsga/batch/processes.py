"""Worker processes that can be ended one by one, that end with their parent, and that say why they died."""

import os
import pickle
import re
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Mapping
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import suppress
from multiprocessing import Pipe
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any, Protocol

import cloudpickle

from autonsga.batch.worker import answer_in, end_family
from autonsga.common.errors import UserError

# The workers fill the cores already, and a sum must not depend on how many threads took it.
ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
# A worker does not run the user's main script again, which therefore needs no `if __name__ == "__main__"`.
START = (
    "import sys; descriptors, sys.path[:], sys.argv[:] = sys.argv[1:4], sys.argv[4:], ['']; "
    "from autonsga.batch.worker import serve; serve(*map(int, descriptors))"
)
PACKAGE = Path(__file__).parent.parent
LOOK_SECONDS = 0.5


class TimedOutError(TimeoutError):
    """A call took too long, and was ended with its worker."""


class Place(Protocol):
    """Where calls are made: on local processes or on Dask."""

    @property
    def size(self) -> int:
        """How many calls can be made at once, as of now."""

    def submit(self, parcel: bytes, function: Callable[..., Any], *arguments: Any, timeout: float | None = None) -> Any:
        """A future for `function(the parcel's contents, *arguments)`."""

    def check(self) -> None:
        """Raise if the calls under way can no longer end."""


def next_ended(ended: SimpleQueue[Future[Any]], place: Place | None) -> Future[Any]:
    while True:
        if place and ended.empty():
            place.check()
        with suppress(Empty):
            return ended.get(timeout=LOOK_SECONDS)


class Worker:
    def __init__(self, environment: Mapping[str, str]) -> None:
        self._connection, theirs = Pipe()
        lifeline, self._held_open = os.pipe()
        self._crash_file = tempfile.TemporaryFile()  # noqa: SIM115
        self._parcel: bytes | None = None
        descriptors = theirs.fileno(), lifeline, self._crash_file.fileno()
        with theirs, open(lifeline):
            self._process = subprocess.Popen(
                [sys.executable, "-c", START, *map(str, descriptors), *map(str, sys.path), str(PACKAGE.parent)],
                stdin=subprocess.DEVNULL,
                pass_fds=descriptors,
                env={**os.environ, **environment},
                start_new_session=True,  # Ctrl-C is the parent's to handle
            )

    def call(self, parcel: bytes, request: bytes, timeout: float | None) -> bytes:
        """The pickled answer or error. Starting the process and loading the parcel do not count towards the timeout."""
        if parcel != self._parcel:
            answer_in(self._exchange(pickle.dumps((None, parcel)), None))
            self._parcel = parcel
        return self._exchange(request, timeout)

    def _exchange(self, request: bytes, timeout: float | None) -> bytes:
        deadline = time.monotonic() + (timeout or float("inf"))
        try:
            self._connection.send_bytes(request)
            while not self._connection.poll(max(0, min(LOOK_SECONDS, deadline - time.monotonic()))):
                if self._process.poll() is not None:  # and a child of its own keeps the connection open
                    raise EOFError
                if time.monotonic() >= deadline:
                    raise TimedOutError
            return self._connection.recv_bytes()
        except (EOFError, ConnectionError):
            status = self._process.wait()
            self._crash_file.seek(0)
            raise UserError(cause_of_death(status, self._crash_file.read().decode(errors="replace"))) from None

    def kill(self) -> None:
        end_family(self._process.pid)
        self._process.wait()

    def close(self) -> None:
        self.kill()
        self._connection.close()
        self._crash_file.close()
        os.close(self._held_open)


def cause_of_death(status: int, stack: str) -> str:
    """`stack` is what faulthandler wrote, the innermost frame first."""
    if status >= 0:
        return f"a worker process ended with exit status {status}. If your function calls exit, return NaN there."
    name = signal.Signals(-status).name
    frames = re.findall(r'File "(.*)", line (\d+) in (.*)', stack)
    if not frames:
        return (
            f"a worker process was killed ({name}), as happens when memory runs out or a queue's limit is reached. "
            "Repeat the command, perhaps with fewer workers."
        )
    ours = next((turn for turn, frame in enumerate(frames) if frame[0].startswith(f"{PACKAGE}{os.sep}")), None)
    own = [frame for frame in frames[:ours] if "-packages" not in frame[0] and not frame[0].startswith(sys.base_prefix)]
    if own or ours is None or frames[ours][0].endswith("calling.py"):
        where = " in {2} ({0}, line {1})".format(*own[0]) if own else ""
        return f"a worker process died: your code crashed ({name}){where}. Mend it, or have it return NaN there."
    if "numba." in stack:  # only the user's code brings numba into a worker
        return (
            f"a worker process died in compiled code ({name}). Run your numba function with NUMBA_BOUNDSCHECK=1: "
            "if it stays within its arrays, this is a fault of autonsga, so please report it."
        )
    return f"a worker process died inside autonsga ({name}), and not in your function. Please report it."


class Workers:
    """Starts a worker for each thread that calls, and keeps it for the next call."""

    def __init__(self, environment: Mapping[str, str]) -> None:
        self._environment, self._lock, self._is_closed = environment, threading.Lock(), False
        self._idle: list[Worker] = []
        self._busy: set[Worker] = set()

    @property
    def is_busy(self) -> bool:
        return bool(self._busy)

    def call(self, parcel: bytes, request: bytes, timeout: float | None) -> bytes:
        with self._lock:
            if self._is_closed:
                raise CancelledError
            worker = self._idle.pop() if self._idle else Worker(self._environment)
            self._busy.add(worker)
        reply = None
        try:
            reply = worker.call(parcel, request, timeout)
        finally:
            with self._lock:
                self._busy.remove(worker)
                if reply is None or self._is_closed:
                    worker.close()
                else:
                    self._idle.append(worker)
        return reply

    def close(self) -> None:
        with self._lock:
            self._is_closed = True
            for worker in self._busy:
                worker.kill()
            while self._idle:
                self._idle.pop().close()


class Pool:
    """The `Place` of local processes. Use it in a `with`, whose end kills them."""

    def __init__(self, size: int, environment: Mapping[str, str] = ONE_THREAD) -> None:
        self.size, self._workers, self._threads = size, Workers(environment), ThreadPoolExecutor(size)

    def __enter__(self) -> "Pool":
        return self

    def __exit__(self, *exception: object) -> None:
        self._workers.close()
        self._threads.shutdown(cancel_futures=True)

    def submit(
        self, parcel: bytes, function: Callable[..., Any], *arguments: Any, timeout: float | None = None
    ) -> Future[Any]:
        request = cloudpickle.dumps((function, arguments))
        return self._threads.submit(lambda: answer_in(self._workers.call(parcel, request, timeout)))

    def check(self) -> None:
        pass
