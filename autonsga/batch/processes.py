"""Worker processes that end with their parent, and the parcels that carry the user's code to them."""

import os
import signal
import sys
import threading
import time
from collections.abc import Iterator
from concurrent.futures import BrokenExecutor, Executor
from contextlib import contextmanager
from functools import lru_cache
from typing import Any

import cloudpickle

from autonsga.common.errors import UserError
from autonsga.files.usercode import MODULE_PREFIX
from autonsga.parameters.declaration import foreign_declarations

# The workers fill the cores already, and a sum must not depend on how many threads took it.
ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


def pack(payload: Any) -> bytes:
    """The payload and the user's own components, also those defined in a notebook."""
    for name, module in list(sys.modules.items()):
        if name.startswith(MODULE_PREFIX):
            cloudpickle.register_pickle_by_value(module)
    try:
        return cloudpickle.dumps((foreign_declarations(), payload))
    except (TypeError, cloudpickle.pickle.PicklingError) as error:
        raise UserError(
            f"the problem cannot be sent to worker processes ({error}). Give it as file.py:name, or use one worker."
        ) from None


@lru_cache(maxsize=64)
def unpack(parcel: bytes) -> Any:
    declarations, payload = cloudpickle.loads(parcel)
    for declaration in declarations:
        declaration.role.declarations[declaration.name] = declaration
    return payload


def _serve(parent: int) -> None:
    def end_with_parent() -> None:
        while os.getppid() == parent:
            time.sleep(0.1)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle
    threading.Thread(target=end_with_parent, daemon=True).start()


@contextmanager
def pool(workers: int) -> Iterator[Executor]:
    """loky's workers do not run the user's main script again, so it needs no `if __name__ == "__main__"`."""
    from loky import ProcessPoolExecutor

    executor = ProcessPoolExecutor(workers, initializer=_serve, initargs=(os.getpid(),), env=ONE_THREAD)
    try:
        yield executor
    except BrokenExecutor:
        raise UserError(
            "a worker process died: the objective function crashed, memory ran out, or it was killed. "
            "Try one worker to see the cause."
        ) from None
    finally:
        executor.shutdown(kill_workers=True)
