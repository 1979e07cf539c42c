"""A digest of any Python value, to notice when the user's problem has changed."""

import hashlib
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

# The state of a source of noise differs in every process, and is no part of a problem.
GENERATORS = ("numpy.random.", "random.")
_is_format_1 = ContextVar("is_format_1", default=False)


@contextmanager
def format_1_digests() -> Iterator[None]:
    """Digests as journals of format 1 hold them, in which the state of a random generator counts."""
    token = _is_format_1.set(True)
    try:
        yield
    finally:
        _is_format_1.reset(token)


def value_digest(value: Any) -> str:
    """A digest that is the same in every process. A function counts with its code and the values that it refers to."""
    digest = hashlib.sha256()
    for part in _parts(value, {}):
        digest.update(part + b"\0")
    return digest.hexdigest()[:16]


def _parts(value: Any, seen: dict[int, Any]) -> Iterator[bytes]:
    if isinstance(value, str | bytes | int | float | complex | np.generic | Path | range | None):
        yield repr(value).encode()
    elif isinstance(value, np.ndarray) and value.dtype != object:
        yield repr(value.shape).encode() + value.tobytes()
    elif isinstance(value, set | frozenset):
        yield from sorted(value_digest(member).encode() for member in value)
    elif isinstance(value, tuple):
        for member in value:
            yield from _parts(member, seen)
    elif id(value) not in seen:
        seen[id(value)] = value
        yield type(value).__name__.encode()
        yield from _parts(tuple(_contents(getattr(value, "py_func", value))), seen)


def _contents(value: Any) -> list[Any]:
    if isinstance(value, Mapping):
        return list(value.items())
    if isinstance(value, list | np.ndarray):
        return list(value)
    if isinstance(value, CodeType):
        return [value.co_code, value.co_consts, value.co_names]
    if isinstance(value, MethodType):
        return [value.__func__, value.__self__]
    if isinstance(value, property | staticmethod | classmethod):
        return [value.fget if isinstance(value, property) else value.__func__]
    if isinstance(value, FunctionType):
        cells = [cell.cell_contents for cell in value.__closure__ or ()]
        if _is_installed(value.__module__):
            return [value.__qualname__, cells]
        used = [value.__globals__[name] for name in _global_names(value.__code__) if name in value.__globals__]
        return [value.__code__, value.__defaults__, value.__kwdefaults__, cells, used]
    if isinstance(value, ModuleType | type):
        if _is_installed(getattr(value, "__module__", value.__name__)):
            return [value.__name__]
        own = [
            item for item in vars(value).items() if isinstance(item[1], FunctionType) or not item[0].startswith("__")
        ]
        return [*own, *getattr(value, "__bases__", ())]
    if f"{type(value).__module__}.".startswith(GENERATORS) and not _is_format_1.get():
        return []
    try:
        # What pickle would store, which covers such objects as data frames.
        state = [list(part) if isinstance(part, Iterator) else part for part in value.__reduce_ex__(4)]
    except Exception:  # a lock, an open file, and the like
        state = []
    return [type(value), getattr(value, "__wrapped__", None), state or getattr(value, "__dict__", None)]


def _global_names(code: CodeType) -> list[str]:
    inner = [name for constant in code.co_consts if isinstance(constant, CodeType) for name in _global_names(constant)]
    return [*code.co_names, *inner]


def _is_installed(module: str | None) -> bool:
    """Whether a module is a library's rather than the user's own."""
    top = (module or "").partition(".")[0]
    file = getattr(sys.modules.get(top), "__file__", None) or ""
    return top in {*sys.stdlib_module_names, "autonsga"} or "-packages" in file


def file_digest(path: str) -> str | None:
    try:
        with open(path, "rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()[:32]
    except OSError:
        return None
