"""A step is a function bound to its arguments. Compiled code runs it through one pointer, whatever it is written in."""

import ctypes
import struct
import threading
from collections.abc import Callable, Generator, Mapping
from functools import cache
from typing import Any, NamedTuple, get_args

import numpy as np

from autonsga.native import library
from autonsga.native.kernel import ARGUMENT_SLOTS, HEADER_SLOTS

Entry = ctypes.CFUNCTYPE(ctypes.c_int64, ctypes.c_void_p)
_from_buffer = ctypes.c_char.from_buffer

# Steps whose code is not loaded yet. All that a run needs is then compiled in one go, before any of it runs.
_unlinked: list[tuple[Any, Callable[..., Any]]] = []
_linking = threading.Lock()


def _link() -> None:
    with _linking:
        waiting = list(_unlinked)
        library.load([function for _, function in waiting])
        for slots, function in waiting:
            slots[0] = library.known_address(function)
        del _unlinked[: len(waiting)]


class Rows(NamedTuple):
    """An array of which a step sees only the rows `start:stop` of each call."""

    array: Any


class Step:
    """Runs on the rows `start:stop` and returns a count. It keeps alive the memory that its slots point to."""

    __slots__ = ("address", "owned", "slots")

    def __init__(self, slots: "ctypes.Array[ctypes.c_int64]", owned: object) -> None:
        self.slots = slots
        self.address = ctypes.addressof(slots)
        self.owned = owned

    def run(self, start: int, stop: int) -> int:
        if _unlinked:
            _link()
        self.slots[1] = start
        self.slots[2] = stop
        return Entry(self.slots[0])(self.address)


@cache
def _layout(function: Callable[..., Any]) -> tuple[Any, Callable[..., None], list[tuple[str, Any, int]]]:
    """The type of a kernel's slots, what packs them, and each argument's name, dtype or class, and dimensions."""
    arguments: list[tuple[str, Any, int]] = []
    for name, annotation in function.__annotations__.items():
        if name not in ("start", "stop", "return"):
            marks = get_args(annotation)
            arguments.append((name, np.dtype(marks[1]), marks[2]) if marks else (name, annotation, 0))
    codes = "".join(("d" if kind is float else "q") + "q" * (ARGUMENT_SLOTS - 1) for _, kind, _ in arguments)
    return ctypes.c_int64 * (HEADER_SLOTS + len(codes)), struct.Struct("q" * HEADER_SLOTS + codes).pack_into, arguments


def compiled_step(
    function: Callable[..., Any],
    resources: Mapping[str, Any],
    supply: Callable[[str, str], Any] | None = None,
) -> Step:
    """Bind a kernel to the resources that its arguments name. `supply(name, kernel)` gives those that are not there."""
    slots_type, pack_into, arguments = _layout(function)
    values: list[Any] = [library.known_address(function), 0, 0]
    owned = []
    for name, kind, dimensions in arguments:
        value = resources[name] if supply is None or name in resources else supply(name, function.__name__)
        owned.append(value)
        if not dimensions:
            values += (value.address if kind is Step else value, 0, 0, 0)
            continue
        cut = type(value) is Rows
        array = value.array if cut else value
        shape = array.shape
        if len(shape) != dimensions or array.dtype != kind:
            raise TypeError(f"{function.__name__} takes {name} as {kind, dimensions}, not as {array.dtype, array.ndim}")
        # from_buffer refuses an array that is not contiguous, and is quicker than array.ctypes.
        address = ctypes.addressof(_from_buffer(array)) if shape[0] and shape[-1] else 0
        values += (address, shape[0], shape[1] if dimensions == 2 else 1, cut)
    slots = slots_type()
    pack_into(slots, 0, *values)
    if not values[0]:
        _unlinked.append((slots, function))
    return Step(slots, owned)


def python_step(action: Callable[[int, int], int | None], on_error: Callable[[BaseException], None]) -> Step:
    """A step that calls `action(start, stop)`. After an exception, which goes to `on_error`, it does nothing."""
    slots = (ctypes.c_int64 * HEADER_SLOTS)()

    # ctypes discards what a callback raises, and Ctrl-C can strike before a function has reached its `try`.
    # A generator is resumed inside its `try`.
    def serve() -> Generator[int, int, None]:
        try:
            yield 0
            while True:
                yield action(slots[1], slots[2]) or 0
        except GeneratorExit:
            raise
        except BaseException as error:
            on_error(error)
        while True:
            yield 0

    server = serve()
    next(server)
    entry = Entry(server.send)
    slots[0] = ctypes.cast(entry, ctypes.c_void_p).value or 0
    return Step(slots, entry)


def foreign_step(address: int, values: list[int], owned: object) -> Step:
    """A step for code compiled elsewhere, which finds `values` after the header of its slots."""
    return Step((ctypes.c_int64 * (HEADER_SLOTS + len(values)))(address, 0, 0, *values), owned)
