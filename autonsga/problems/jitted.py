"""Runs the user's numba function inside the compiled loop. Only such a problem makes a process import numba."""

import threading
from functools import lru_cache
from typing import Any

import numba
import numpy as np
from numba import literal_unroll, types
from numba.core.errors import NumbaError
from numba.extending import intrinsic, overload

from autonsga.native.kernel import HEADER_SLOTS
from autonsga.native.step import Step, compiled_step, foreign_step
from autonsga.problems.worktable import Worktable, with_fallback

_compiling = threading.Lock()


@intrinsic
def _floats_at(typing: Any, address: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.inttoptr(arguments[0], context.get_value_type(signature.return_type))

    return types.CPointer(types.float64)(types.int64), generate


def _store(values: Any, target: Any) -> bool:
    """Copy a number, a tuple, a list or an array into `target`, if their sizes agree. Only numba calls this."""
    raise NotImplementedError


@overload(_store)
def _store_for(values: Any, target: Any) -> Any:
    def from_number(values: Any, target: Any) -> Any:
        target[:] = values
        return len(target) == 1

    def from_sequence(values: Any, target: Any) -> Any:
        position = 0
        if len(values) == len(target):
            for value in literal_unroll(values):
                target[position] = value
                position += 1
        return position == len(target)

    return from_number if isinstance(values, types.Number) else from_sequence


@lru_cache(maxsize=64)
def _entry(function: Any, constraints: int) -> Any:
    """The machine code that evaluates rows `start:stop`, and returns 1 if the function raised or misbehaved."""

    @numba.njit
    def constrained(point: Any, objectives: Any, excesses: Any) -> Any:
        returned = function(point)
        return _store(returned[0], objectives) and _store(returned[1], excesses)

    @numba.njit
    def unconstrained(point: Any, objectives: Any, excesses: Any) -> Any:
        return _store(function(point), objectives)

    call = constrained if constraints else unconstrained

    @numba.njit
    def evaluate(slots: Any) -> None:
        own = numba.carray(slots, HEADER_SLOTS + 8)[HEADER_SLOTS:]
        start, stop, width, count = slots[1], slots[2], own[0], own[1]
        offspring = numba.carray(_floats_at(own[2]), (stop, width))  # type: ignore[call-arg]
        objectives = numba.carray(_floats_at(own[3]), (stop, count))
        excesses = numba.carray(_floats_at(own[4]), (stop, constraints))
        signs = numba.carray(_floats_at(own[5]), count)
        rounding = numba.carray(_floats_at(own[6]), (3, width))
        point = np.empty(width)
        for row in range(start, stop):
            for variable in range(width):
                value = offspring[row, variable]
                whole = min(max(np.rint(value), rounding[1, variable]), rounding[2, variable]) + 0.0
                point[variable] = whole if rounding[0, variable] else value
            if not call(point, objectives[row], excesses[row]):
                raise ValueError
            for objective in range(count):
                objectives[row, objective] *= signs[objective]

    def entry(slots: Any) -> int:
        try:
            evaluate(slots)
        except Exception:
            return 1
        return 0

    try:
        return numba.cfunc(types.int64(types.CPointer(types.int64)))(entry)
    except NumbaError:  # it returns something that only Python can take apart, such as a list of arrays
        return None


def jitted_step(problem: Any, table: Worktable, in_python: Step) -> Step:
    """On a failure the same rows run again from Python, which can show the exception and its input."""
    with _compiling:
        entry = _entry(problem.caller.function, problem.caller.constraints)
    if entry is None:
        return in_python
    rounding = np.array([problem.integers, problem.least, problem.most], float)
    arrays = [table.children, table.child_objectives, table.child_constraints, problem.signs, rounding]
    values = [len(problem.lower), problem.objective_count, *(array.ctypes.data for array in arrays), 0]
    compiled = foreign_step(entry.address, values, (entry, arrays))
    return compiled_step(with_fallback, {"step": compiled, "fallback": in_python})
