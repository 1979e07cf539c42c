"""Calls on a Dask cluster. Each thread of a Dask worker makes them in a process of ours, which may die or be ended."""

import hashlib
import logging
import sys
import threading
import time
import uuid
import warnings
from collections.abc import Callable, Mapping
from concurrent.futures import Future
from contextlib import ExitStack, suppress
from functools import cache
from typing import Any

import cloudpickle

from autonsga.batch.processes import ONE_THREAD, PACKAGE, Workers
from autonsga.batch.worker import answer_in, pickled_error
from autonsga.common.errors import UserError

SETTLE_SECONDS = 2  # a queue starts the workers of one job about this close together
IDLE_SECONDS = 10  # after which a Dask worker ends the processes of a command that it no longer hears from
RESUME = "then repeat the command to resume."

_commands: dict[str, tuple[Workers, float]] = {}  # on a Dask worker: each command's processes, and their last use
_lock = threading.Lock()


@cache
def code_digest() -> str:
    """Two installations with the same version number may still differ."""
    folders = [PACKAGE, *(path for path in PACKAGE.iterdir() if path.is_symlink())]
    files = {path.relative_to(PACKAGE): path for folder in folders for path in folder.glob("**/*.py")}
    return hashlib.sha256(b"\0".join(files[name].read_bytes() for name in sorted(files))).hexdigest()


def serve(command: str, environment: Mapping[str, str], parcel: bytes, request: bytes, timeout: float | None) -> bytes:
    """On a Dask worker."""
    with _lock:
        if command not in _commands:
            threading.Thread(target=_end_when_idle, args=(command,), daemon=True).start()
        workers = _commands[command][0] if command in _commands else Workers(environment)
        _commands[command] = workers, time.monotonic()
    try:
        return workers.call(parcel, request, timeout)
    except Exception as error:
        return pickled_error(error)


def _end_when_idle(command: str) -> None:
    while True:
        time.sleep(1)
        with _lock:
            if command not in _commands:
                return
            workers, used = _commands[command]
            if workers.is_busy:
                _commands[command] = workers, time.monotonic()
            elif time.monotonic() > used + IDLE_SECONDS:
                del _commands[command]
                workers.close()


def end(command: str) -> None:
    """On a Dask worker."""
    with _lock:
        if command in _commands:
            _commands.pop(command)[0].close()


def _remote() -> Callable[..., Any]:
    """A function that travels by value, so that it can answer where autonsga is missing or different."""
    expected = code_digest()

    def autonsga(action: str, *arguments: Any) -> Any:
        import socket
        from importlib import import_module

        try:
            cluster = import_module("autonsga.batch.cluster")
        except ImportError:
            return f"a Dask worker on {socket.gethostname()} lacks autonsga, or has another version"
        if cluster.code_digest() != expected:
            return f"a Dask worker on {socket.gethostname()} has another version of autonsga"
        return getattr(cluster, action)(*arguments)

    return autonsga


class Cluster:
    """The `Place` of a Dask cluster, given by its scheduler's address or by a client. Use it in a `with`."""

    def __init__(self, scheduler: Any, say: Callable[[str], None], environment: Mapping[str, str] = ONE_THREAD) -> None:
        self._client, self._say, self._environment = scheduler, say, environment
        self._command, self._function = uuid.uuid4().hex, _remote()
        self._size, self._counted, self._changed = -1, 0.0, 0.0
        self._under_way: set[Future[Any]] = set()

    def __enter__(self) -> "Cluster":
        try:
            from distributed import Client
            from distributed.versions import VersionMismatchWarning
        except ImportError:
            raise UserError("a scheduler needs Dask. Install autonsga with its extra: pip install '.[dask]'.") from None
        with ExitStack() as stack:
            if isinstance(address := self._client, str):
                # Dask logs a lost scheduler with tracebacks, and we say it in a line.
                for handler in logging.getLogger("distributed").handlers:
                    stack.callback(handler.setLevel, handler.level)
                    handler.setLevel(logging.CRITICAL + 1)
                try:
                    with warnings.catch_warnings(action="ignore", category=VersionMismatchWarning):
                        self._client = Client(address, timeout=10, set_as_default=False)
                except (OSError, ValueError):
                    raise UserError(
                        f"no Dask scheduler answers at {address}. Start one, or check the address."
                    ) from None
                stack.callback(self._disconnect)
            self._check_versions()
            self._executor = self._client.get_executor(pure=False)
            self.check()
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *exception: object) -> None:
        with self._stack, suppress(Exception):  # the cluster may be gone
            if self._client.status == "running":
                for future in list(self._under_way):
                    future.cancel()
                self._client.run(self._function, "end", self._command, on_error="ignore", callback_timeout=5)

    def _disconnect(self) -> None:
        with suppress(Exception):
            self._client.close(timeout=2)

    def _check_versions(self) -> None:
        versions = self._client.get_versions()
        for machine in (versions["scheduler"], *versions["workers"].values()):
            if not (python := machine["packages"]["python"]).startswith("{}.{}.".format(*sys.version_info)):
                raise UserError(
                    f"the Dask cluster has Python {python}, and this is {sys.version.split()[0]}. "
                    "Start it from the same environment."
                )
        for answer in self._client.run(self._function, "end", self._command).values():
            _refuse(answer)

    @property
    def size(self) -> int:
        return max(self._size, 1)

    def settled_size(self) -> int:
        """The size once the cluster has workers, and no more are joining."""
        self.check()
        while not self._size or time.monotonic() < self._changed + SETTLE_SECONDS:
            time.sleep(0.2)
            self.check()
        return self._size

    def check(self) -> None:
        if time.monotonic() < self._counted + 0.5:
            return
        try:
            if self._client.status != "running":
                raise OSError
            size = sum(self._client.nthreads(callback_timeout=30).values())
        except Exception:
            raise _lost() from None
        self._counted = time.monotonic()
        if size != self._size:
            self._size, self._changed = size, self._counted
            if not size:
                self._say("The Dask cluster has no workers. Waiting for them.")

    def submit(
        self, parcel: bytes, function: Callable[..., Any], *arguments: Any, timeout: float | None = None
    ) -> Future[Any]:
        request, ours = cloudpickle.dumps((function, arguments)), Future[Any]()
        try:
            theirs = self._executor.submit(
                self._function, "serve", self._command, self._environment, parcel, request, timeout
            )
        except Exception:
            raise _lost() from None

        def pass_on(done: Future[Any]) -> None:
            self._under_way.discard(done)
            try:
                ours.set_result(answer_in(_reply(done)))
            except BaseException as error:
                ours.set_exception(error)

        ours.set_running_or_notify_cancel()
        self._under_way.add(theirs)
        theirs.add_done_callback(pass_on)
        return ours


def _reply(done: Future[Any]) -> bytes:
    from distributed import KilledWorker

    try:
        reply = done.result()
    except KilledWorker:
        raise UserError(
            f"several Dask workers died during one call. Check their memory and their logs, {RESUME}"
        ) from None
    except BaseException:
        raise _lost() from None
    _refuse(reply)
    return reply


def _refuse(answer: object) -> None:
    if isinstance(answer, str):
        raise UserError(f"{answer}. Install the same one everywhere, {RESUME}")


def _lost() -> UserError:
    return UserError(f"the connection to the Dask scheduler was lost. Start it again, {RESUME}")
