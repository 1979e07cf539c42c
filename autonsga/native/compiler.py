"""Turns kernels into an object file with numba. `library` runs this as a child process."""

import gc
import marshal
import os
import sys
import threading
from collections.abc import Callable
from importlib import import_module
from typing import Any, get_args

import llvmlite.binding as llvm
import numba
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import (
    intrinsic,
    lower_builtin,
    models,
    overload_method,
    register_jitable,
    register_model,
    type_callable,
)

from autonsga.native import library
from autonsga.native.kernel import ARGUMENT_SLOTS, HEADER_SLOTS, HELPERS, KERNELS, flattened
from autonsga.native.step import Step

SLOT = ir.IntType(64)
ENTRY = ir.FunctionType(SLOT, [SLOT.as_pointer()])
OPTIONS: dict[str, Any] = {"_nrt": False, "error_model": "numpy", "forceinline": True}
OPTIONS |= {"no_cfunc_wrapper": True, "no_cpython_wrapper": True, "boundscheck": library.CHECKED}
# All that the object file may ask of the process that loads it.
C_LIBRARY = {"memcpy", "memmove", "memset", "bzero", "sqrt", "__chkstk", "write", "abort"}


class StepType(types.Type):
    """A `Step` in compiled code: the address of its slots."""


@register_model(StepType)
class StepModel(models.PrimitiveModel):
    def __init__(self, manager: Any, step_type: StepType) -> None:
        super().__init__(manager, step_type, SLOT.as_pointer())


def _slot(builder: Any, slots: Any, position: int) -> Any:
    return builder.gep(slots, [SLOT(position)])


def _array(context: Any, builder: Any, array_type: Any, data: Any, shape: list[Any]) -> Any:
    array = context.make_array(array_type)(context, builder)
    item = SLOT(array_type.dtype.bitwidth // 8)
    strides = [builder.mul(shape[1], item), item] if len(shape) == 2 else [item]
    context.populate_array(array, data=data, shape=shape, strides=strides, itemsize=item, meminfo=None)
    return array._getvalue()


def _abort_if(context: Any, builder: Any, condition: Any) -> None:
    """The checked build's answer to an access out of range. A kernel cannot raise, so it ends the process."""
    with cgutils.if_unlikely(builder, condition):
        message = f"autonsga: access out of range in {builder.function.name[:80]}\n"
        text = context.insert_const_string(builder.module, message)
        write = ir.FunctionType(SLOT, [ir.IntType(32), text.type, SLOT])
        builder.call(
            cgutils.get_or_insert_function(builder.module, write, "write"),
            [ir.IntType(32)(2), text, SLOT(len(message))],
        )
        builder.call(cgutils.get_or_insert_function(builder.module, ir.FunctionType(ir.VoidType(), []), "abort"), [])


def _check_index(context: Any, builder: Any, index: Any, length: Any, axis: Any = None) -> None:
    _abort_if(context, builder, builder.icmp_unsigned(">=", index, length))


@intrinsic
def _run_step(typing: Any, step: Any, start: Any, stop: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        slots = arguments[0]
        builder.store(arguments[1], _slot(builder, slots, 1))
        builder.store(arguments[2], _slot(builder, slots, 2))
        return builder.call(builder.inttoptr(builder.load(slots), ENTRY.as_pointer()), [slots])

    return types.int64(step, types.int64, types.int64), generate


@overload_method(StepType, "run", **OPTIONS)
def _step_run(step: Any, start: Any, stop: Any) -> Any:
    def run(step: Any, start: Any, stop: Any) -> Any:
        return _run_step(step, start, stop)  # type: ignore[call-arg]

    return run


@type_callable(flattened)
def _type_flattened(typing: Any) -> Any:
    return lambda matrix: matrix.copy(ndim=1) if matrix.layout == "C" else None


@lower_builtin(flattened, types.Array)
def _flattened(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    source = context.make_array(signature.args[0])(context, builder, arguments[0])
    size = builder.mul(*cgutils.unpack_tuple(builder, source.shape))
    return _array(context, builder, signature.return_type, source.data, [size])


def _numba_type(annotation: Any) -> Any:
    if marks := get_args(annotation):
        return types.Array(getattr(types, marks[1]), marks[2], "C")
    return {float: types.float64, int: types.int64, Step: StepType("Step")}[annotation]


def _unpack(context: Any, builder: Any, kind: Any, fields: list[Any], start: Any, stop: Any) -> Any:
    """One argument, from the values of its slots."""
    value, rows, columns, cut = fields
    if isinstance(kind, StepType):
        return builder.inttoptr(value, SLOT.as_pointer())
    if not isinstance(kind, types.Array):
        return builder.bitcast(value, context.get_value_type(kind))
    is_cut = builder.icmp_signed("!=", cut, SLOT(0))
    if library.CHECKED:
        outside = builder.or_(builder.icmp_unsigned(">", start, stop), builder.icmp_unsigned(">", stop, rows))
        _abort_if(context, builder, builder.and_(is_cut, outside))
    skipped = builder.select(is_cut, builder.mul(start, columns), SLOT(0))
    data = builder.gep(builder.inttoptr(value, context.get_data_type(kind.dtype).as_pointer()), [skipped])
    rows = builder.select(is_cut, builder.sub(stop, start), rows)
    return _array(context, builder, kind, data, [rows, columns][: kind.ndim])


def compile_kernel(function: Callable[..., Any]) -> Any:
    """An LLVM module with the kernel behind an entry point that unpacks a step's slots."""
    kinds = {name: _numba_type(hint) for name, hint in function.__annotations__.items() if name != "return"}
    signature = tuple(kinds.values())
    compiled: Any = numba.njit(signature, **OPTIONS)(function).overloads[signature]
    context, returns = compiled.target_context, compiled.signature.return_type

    wrapper = context.create_module("entry")
    entry = ir.Function(wrapper, ENTRY, KERNELS[function])
    builder = ir.IRBuilder(entry.append_basic_block())
    slots = entry.args[0]
    span = {"start": builder.load(_slot(builder, slots, 1)), "stop": builder.load(_slot(builder, slots, 2))}
    arguments, position = [], HEADER_SLOTS
    for name, kind in kinds.items():
        if name in span:
            arguments.append(span[name])
            continue
        fields = [builder.load(_slot(builder, slots, position + field)) for field in range(ARGUMENT_SLOTS)]
        arguments.append(_unpack(context, builder, kind, fields, **span))
        position += ARGUMENT_SLOTS
    callee = context.declare_function(wrapper, compiled.fndesc)
    _, value = context.call_conv.call_function(builder, callee, returns, signature, arguments)
    builder.ret(context.cast(builder, value, returns, types.int64) if returns != types.none else SLOT(0))

    module = llvm.parse_assembly(str(wrapper))
    module.link_in(llvm.parse_assembly(compiled.library.get_llvm_str()))
    return module


def optimised_module(kernels: list[Callable[..., Any]]) -> Any:
    module, *others = map(compile_kernel, kernels)
    for other in others:
        module.link_in(other)
    exported = {KERNELS[function] for function in kernels}
    for symbol in (*module.functions, *module.global_variables):
        if not symbol.is_declaration and symbol.name not in exported:
            symbol.linkage = "internal"
    # Most loops here are short. Unrolled vector loops would leave much of them to the scalar remainder.
    llvm.set_option("autonsga", "-force-vector-interleave=1")
    tuning = llvm.create_pipeline_tuning_options(speed_level=1 if library.CHECKED else 3)
    tuning.loop_vectorization = True
    passes = llvm.create_pass_builder(library.target_machine(), tuning)
    passes.getModulePassManager().run(module, passes)
    needed = {symbol.name for symbol in (*module.functions, *module.global_variables) if symbol.is_declaration}
    if foreign := {name for name in needed - C_LIBRARY if not name.startswith("llvm.")}:
        raise RuntimeError(f"a kernel allocates, raises or calls out: {sorted(foreign)}")
    return module


def _exit_with_parent() -> None:
    os.read(0, 1)
    os._exit(1)


def main(digests: dict[str, str]) -> None:
    gc.set_threshold(200_000)  # numba makes millions of objects, most of which stay
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    for name in digests:
        import_module(name)
    if any(library.source_digest(name) != digest for name, digest in digests.items()):
        sys.exit("autonsga's files changed while it was running. Start it again.")
    for function, options in HELPERS.items():
        register_jitable(**options, **OPTIONS)(function)
    if library.CHECKED:
        cgutils.do_boundscheck = _check_index
    modules = {name: optimised_module([one for one in KERNELS if one.__module__ == name]) for name in digests}
    machine = library.target_machine()
    sys.stdout.buffer.write(marshal.dumps({name: machine.emit_object(module) for name, module in modules.items()}))


if __name__ == "__main__":
    main(dict(argument.split("=") for argument in sys.argv[1:]))
