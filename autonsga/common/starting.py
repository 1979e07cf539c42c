"""A quick start and end for the commands."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def lasting_imports() -> Iterator[None]:
    """Hide all that exists by the end from the garbage collector, which would take longer over it than a run takes.

    The user's code must load later, so that its objects are still finalised on exit.
    """
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
