"""How compiled code is marked and typed. Importing this costs nothing: only `compiler` imports numba.

A kernel is an entry point, which a `Step` binds to its arguments by name. A helper is a function that kernels
call. Neither may allocate or raise, so that the machine code needs nothing of Python's or numba's at run time.
"""

import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Annotated, Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from autonsga.common.errors import UserError

Vector = Annotated[NDArray[np.float64], "float64", 1]
Matrix = Annotated[NDArray[np.float64], "float64", 2]
Counts = Annotated[NDArray[np.int64], "int64", 1]
# Unsigned, so that numba does not test for negative indices.
Indices = Annotated[NDArray[np.uint32], "uint32", 1]
IndexMatrix = Annotated[NDArray[np.uint32], "uint32", 2]
Bytes = Annotated[NDArray[np.uint8], "uint8", 1]
Words = Annotated[NDArray[np.uint64], "uint64", 1]
WordMatrix = Annotated[NDArray[np.uint64], "uint64", 2]

Number = TypeVar("Number", bound=np.generic)
Function = TypeVar("Function", bound=Callable[..., Any])

KERNELS: dict[Callable[..., Any], str] = {}
HELPERS: dict[Callable[..., Any], dict[str, Any]] = {}
# Each module with compiled code, as it was on import: that is the Python side that this process runs.
SOURCES: dict[str, bytes] = {}

# A step's table of 64-bit slots: its code's address, `start`, `stop`, then for each argument
# its value or address, its rows, its columns, and whether it is cut to rows `start:stop`.
HEADER_SLOTS = 3
ARGUMENT_SLOTS = 4


@cache
def source_of(module: str) -> bytes:
    return Path(__file__).parents[2].joinpath(*module.split(".")).with_suffix(".py").read_bytes()


def compiled_constants(module: str) -> None:
    """Say that kernels read constants of a module that has no kernel or helper, so that an edit recompiles them."""
    SOURCES[module] = source_of(module)


def _register(function: Callable[..., Any]) -> None:
    if not function.__module__.startswith("autonsga."):
        where = getattr(sys.modules.get(function.__module__), "__file__", None) or "your code"
        raise UserError(
            f"{function.__name__} in {where} is marked as a kernel, and only autonsga's own files can hold one. "
            "Remove the mark, and write the component in Python or with numba.njit."
        )
    compiled_constants(function.__module__)


def kernel(function: Function) -> Function:
    """Mark an entry point. Its annotations are its compiled signature."""
    _register(function)
    KERNELS[function] = f"{function.__module__}.{function.__name__}".replace(".", "_")
    return function


def helper(function: Function) -> Function:
    """Mark a function that kernels call. It is inlined, so the loop around it can be vectorised."""
    _register(function)
    HELPERS[function] = {}
    return function


def fused_helper(function: Function) -> Function:
    """A helper in which a multiplication and an addition may be one instruction."""
    _register(function)
    HELPERS[function] = {"fastmath": {"contract"}}
    return function


def flattened(matrix: NDArray[Number]) -> NDArray[Number]:
    """A view of the rows end to end. The compiler has its own version, which cannot fail."""
    return matrix.reshape(-1)


compiled_constants(__name__)
