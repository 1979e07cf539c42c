"""The inside of a worker process. It starts with the standard library alone."""

import faulthandler
import os
import pickle
import signal
import sys
import traceback
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import Any


def end_family(leader: int) -> None:
    """Kill a worker and all that it started, also what has left its process group."""
    import psutil

    with suppress(psutil.Error):
        for child in psutil.Process(leader).children(recursive=True):
            if child.pid != os.getpid():
                with suppress(psutil.Error):
                    child.kill()
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(leader, signal.SIGKILL)


def serve(channel: int, lifeline: int, crash_file: int) -> None:
    """Answer requests: a parcel to unpack, or a function to call on the last parcel's contents."""
    leader = os.getpid()
    # The guard is a process, since a thread could not run while a hung call holds the GIL.
    if os.fork() == 0:
        try:
            os.close(channel)
            os.read(lifeline, 1)  # returns when our parent ends, however it does
            end_family(leader)
        finally:
            os._exit(0)
    os.close(lifeline)
    for descriptor in (channel, crash_file):
        os.set_inheritable(descriptor, False)
    faulthandler.enable(crash_file, all_threads=False)
    from autonsga.batch.parcels import unpack

    connection, contents = Connection(channel), None
    with suppress(EOFError, ConnectionError):
        while request := connection.recv_bytes():
            try:
                function, arguments = pickle.loads(request)
                if function is None:
                    contents, answer = unpack(arguments), None
                else:
                    answer = function(contents, *arguments)
                reply = pickle.dumps((answer, None))
            except BaseException as error:
                reply = pickled_error(error)
            sys.stdout.flush()
            connection.send_bytes(reply)
    os._exit(0)


def pickled_error(error: BaseException) -> bytes:
    from autonsga.common.errors import ObjectiveError, UserError

    text = "".join(traceback.format_exception(error))
    if not isinstance(error, UserError | ObjectiveError):
        error.add_note(f"In a worker process:\n{text}")
    try:
        reply = pickle.dumps((None, error))
        pickle.loads(reply)
    except Exception:
        return pickle.dumps((None, RuntimeError(text)))
    return reply


def answer_in(reply: bytes) -> Any:
    answer, error = pickle.loads(reply)
    if error is not None:
        raise error
    return answer
