"""Runs the user's numba function inside the compiled loop. Only such a problem makes a process import numba."""

import threading
from functools import lru_cache
from typing import Any

import numba
import numpy as np
from numba import literal_unroll, types
from numba.core.errors import NumbaError
from numba.extending import intrinsic, overload
from numpy.typing import NDArray

from autonsga.common.errors import UserError
from autonsga.native.kernel import HEADER_SLOTS, Matrix
from autonsga.native.step import Step, compiled_step, foreign_step
from autonsga.problems.calling import Caller
from autonsga.problems.encoding import Encoding
from autonsga.problems.worktable import Worktable, in_order, with_fallback
from autonsga.variables import Category, Permutation

AS_FLOAT, AS_INTEGER, AS_BOOLEAN, FROM_LIST = range(4)
_compiling = threading.Lock()


@intrinsic
def _at(typing: Any, address: Any, kind: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.inttoptr(arguments[0], context.get_value_type(signature.return_type))

    return types.CPointer(kind.instance_type)(types.int64, kind), generate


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


class RecordCaller(Caller):
    """numba takes no dict, so its function gets a record, which it reads in the same way: `design["rate"]`."""

    def __init__(self, function: Any, name: str, encoding: Encoding, vectorized: bool) -> None:
        super().__init__(function, name, encoding, vectorized)
        self.dtype = _dtype(encoding)

    def arguments(self, genes: Matrix, are_rounded: bool = False) -> list[Any]:
        records = np.zeros(len(genes), self.dtype)
        for name, column in self.encoding.batch(self.encoding.decode(genes)).items():
            records[name] = column
        return [records] if self.vectorized else list(records)


def _dtype(encoding: Encoding) -> np.dtype[Any]:
    """Of the array or the record that the function gets."""
    example = encoding.batch(encoding.decode(encoding.lower[None]))
    columns = example if encoding.is_mapping else {"x": example}
    for name, column in columns.items():
        if column.dtype == object:
            raise UserError(f"a numba function cannot take the values of {name}. List only numbers, or only strings.")
        if encoding.is_mapping and column.dtype.kind in "bU" and column.ndim == 2:
            raise UserError(
                f"numba's records cannot hold booleans or strings in an array, such as {name}. Call the "
                "numba function from a Python function that takes the design."
            )
    if not encoding.is_mapping:
        return np.dtype(example.dtype)
    return np.dtype([(name, column.dtype, column.shape[1:]) for name, column in columns.items()], align=True)


def _layout(encoding: Encoding, dtype: np.dtype[Any]) -> tuple[NDArray[np.int64], NDArray[np.uint8]]:
    """For each gene: how its number is stored, where in the argument, in how many bytes, and where its list starts."""
    lines, lists = [], b"\0"
    for name, variable, _ in encoding.fields if encoding.is_declared else ():
        own, offset = dtype.fields[name][:2] if dtype.fields else (dtype, 0)
        how = FROM_LIST if variable.labels else {"f": AS_FLOAT, "b": AS_BOOLEAN}.get(own.base.kind, AS_INTEGER)
        size = own.base.itemsize
        lines += [(how, offset + size * position, size, len(lists)) for position in range(variable.width)]
        if isinstance(variable, Category | Permutation) and variable.labels:
            lists += variable.array.tobytes()
    return np.array(lines, np.int64).reshape(-1, 4), np.frombuffer(lists, np.uint8)


@numba.njit
def _pack(numbers: Any, raw: Any, layout: Any, lists: Any) -> None:
    floats, integers = raw.view(np.float64), raw.view(np.int64)
    for gene in range(len(numbers)):
        how, offset, size, listed = layout[gene, 0], layout[gene, 1], layout[gene, 2], layout[gene, 3]
        if how == AS_FLOAT:
            floats[offset >> 3] = numbers[gene]
        elif how == AS_INTEGER:
            integers[offset >> 3] = numbers[gene]
        elif how == AS_BOOLEAN:
            raw[offset] = numbers[gene] != 0
        else:
            listed += int(numbers[gene]) * size
            for byte in range(size):
                raw[offset + byte] = lists[listed + byte]


def _is_plain(returned: Any, names: tuple[str, ...]) -> bool:
    """Whether a numba type holds only real numbers in order. Anything else is left to the reader in Python."""
    if isinstance(returned, types.BaseTuple):
        is_named = bool({field.casefold() for field in getattr(returned, "fields", ())} & set(names))
        return not is_named and all(_is_plain(member, names) for member in returned.types)  # type: ignore[attr-defined]
    if isinstance(returned, types.Array | types.List | types.ListType):
        return _is_plain(returned.dtype, names)
    return isinstance(returned, types.Integer | types.Float)


@lru_cache(maxsize=64)
def _entry(function: Any, dtype: Any, is_declared: bool, names: tuple[str, ...], given: int, equalities: int) -> Any:
    """The machine code that evaluates rows `start:stop`, and returns 1 if the function raised or misbehaved.

    The function returns `given` constraints, of which the last are the `equalities`.
    """
    is_record = dtype.fields is not None

    @numba.njit
    def whole(argument: Any) -> Any:
        return function(argument)

    @numba.njit
    def first(argument: Any) -> Any:
        return function(argument[0])

    call = first if is_record else whole

    @numba.njit
    def constrained(argument: Any, objectives: Any, excesses: Any) -> Any:
        values, constraints = call(argument)
        return _store(values, objectives) and _store(constraints, excesses[:given])

    @numba.njit
    def unconstrained(argument: Any, objectives: Any, excesses: Any) -> Any:
        return _store(call(argument), objectives)

    store, item_bytes = constrained if given else unconstrained, dtype.itemsize

    @numba.njit
    def evaluate(slots: Any) -> None:
        own = numba.carray(slots, HEADER_SLOTS + 10)[HEADER_SLOTS:]
        start, stop, width, count = slots[1], slots[2], own[0], own[1]
        numbers = numba.carray(_at(own[3], np.float64), (stop, width))  # type: ignore[call-arg]
        objectives = numba.carray(_at(own[4], np.float64), (stop, count))
        excesses = numba.carray(_at(own[5], np.float64), (stop, given + equalities))
        signs = numba.carray(_at(own[6], np.float64), count)
        tolerances = numba.carray(_at(own[7], np.float64), equalities)
        size = item_bytes * (1 if is_record else width)
        raw = np.zeros((size + 7) & ~7, np.uint8)
        argument, floats = raw[:size].view(dtype), raw.view(np.float64)
        for row in range(start, stop):
            if is_declared:
                layout = numba.carray(_at(own[8], np.int64), (width, 4))
                _pack(numbers[row], raw, layout, numba.carray(_at(own[9], np.uint8), own[2]))
            else:
                for gene in range(width):
                    floats[gene] = numbers[row, gene]
            if not store(argument, objectives[row], excesses[row]):
                raise ValueError
            for objective in range(count):
                objectives[row, objective] *= signs[objective]
            for equality in range(equalities):
                value = excesses[row, given - equalities + equality]
                excesses[row, given - equalities + equality] = value - tolerances[equality]
                excesses[row, given + equality] = -value - tolerances[equality]

    def entry(slots: Any) -> int:
        try:
            evaluate(slots)
        except Exception:
            return 1
        return 0

    try:
        call.compile((types.Array(numba.from_dtype(dtype), 1, "C"),))
        if _is_plain(call.nopython_signatures[0].return_type, names):
            return numba.cfunc(types.int64(types.CPointer(types.int64)))(entry)
    except NumbaError:  # it returns something that only Python can take apart, such as a list of arrays
        pass
    return None


def jitted_step(problem: Any, table: Worktable, in_python: Step) -> Step:
    """On a failure the same rows run again from Python, which can show the exception and its input."""
    encoding, dtype = problem.encoding, _dtype(problem.encoding)
    names = tuple(name.casefold() for name in (*problem.objective_names, *problem.constraint_names))
    sizes = len(problem.constraint_names), len(problem.tolerances)
    with _compiling:
        entry = _entry(problem.function, dtype, encoding.is_declared, names, *sizes)
    if entry is None:
        return in_python
    numbers = table.children if encoding.is_plain else np.empty_like(table.children)
    layout, lists = _layout(encoding, dtype)
    arrays = [
        numbers,
        table.child_objectives,
        table.child_constraints,
        problem.signs,
        problem.tolerances,
        layout,
        lists,
    ]
    values = [len(problem.lower), problem.objective_count, len(lists), *(array.ctypes.data for array in arrays)]
    compiled = foreign_step(entry.address, values, (entry, arrays))
    if not encoding.is_plain:
        compiled = in_order(encoding.decoding_step(table.children, numbers), compiled)
    return compiled_step(with_fallback, {"step": compiled, "fallback": in_python})
