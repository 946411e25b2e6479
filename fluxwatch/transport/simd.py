"""A numba type for sixteen float32 lanes, so that kernels can keep them in vector registers.

Left to itself, the compiler vectorises only the innermost loop, and values carried from one cell to
the next would go through memory. A ``Vector`` is used like a number; LLVM maps it onto whatever
vector instructions the processor has. All of this works only inside a kernel.

numba's cache does not notice edits here: delete ``__pycache__`` after making one.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

WIDTH = 16

#: Stands for the compiled type in annotations.
Vector = Any

_FLOATS = ir.VectorType(ir.FloatType(), WIDTH)
_INDICES = ir.VectorType(ir.IntType(32), WIDTH)
_FIRST = ir.Constant(ir.IntType(32), 0)
_ALIGNMENT = ir.Constant(ir.IntType(32), 4)
_FLAGS = ("contract", "nsz")


class _VectorType(types.Type):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__(name=f"float32x{WIDTH}")


_vector = _VectorType()


@register_model(_VectorType)
class _VectorModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _FLOATS)


def _broadcast(builder: Any, value: Any) -> Any:
    empty = ir.Constant(ir.VectorType(value.type, WIDTH), ir.Undefined)
    single = builder.insert_element(empty, value, _FIRST)
    return builder.shuffle_vector(single, empty, ir.Constant(_INDICES, None))


def _operands(context: Any, builder: Any, signature: Any, values: Any) -> list[Any]:
    """Return the arguments as vectors; a number fills all lanes."""
    return [
        value
        if kind == _vector
        else _broadcast(builder, context.cast(builder, value, kind, types.float32))
        for kind, value in zip(signature.args, values, strict=True)
    ]


def _call(builder: Any, name: str, result: Any, *arguments: Any) -> Any:
    kind = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), arguments)


def _lanewise(function: Callable[..., Any], emit: Callable[[Any, Any, Any], Any]) -> None:
    """Teach a Python operator of two arguments to take vectors."""

    @intrinsic
    def compiled(typing: Any, a: Any, b: Any) -> Any:
        return _vector(a, b), lambda *call: emit(call[1], *_operands(*call))

    @overload(function, strict=False)
    def choose(a: Any, b: Any) -> Any:
        return (lambda a, b: compiled(a, b)) if _vector in (a, b) else None


for _plain, _in_place, _instruction in (
    (operator.add, operator.iadd, "fadd"),
    (operator.sub, operator.isub, "fsub"),
    (operator.mul, operator.imul, "fmul"),
    (operator.truediv, operator.itruediv, "fdiv"),
):
    for _operator in (_plain, _in_place):
        _lanewise(_operator, lambda ir, a, b, op=_instruction: getattr(ir, op)(a, b, flags=_FLAGS))
_lanewise(min, lambda ir, a, b: ir.select(ir.fcmp_ordered("<", a, b), a, b))
_lanewise(max, lambda ir, a, b: ir.select(ir.fcmp_ordered(">", a, b), a, b))


@intrinsic
def filled(typing: Any, value: Any) -> Any:
    """Put a number into every lane."""
    return _vector(value), lambda *call: _operands(*call)[0]


@intrinsic
def by_sign(typing: Any, test: Any, positive: Any, otherwise: Any) -> Any:
    """Choose lane by lane, without a branch, by whether ``test`` is above zero."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        test, positive, otherwise = _operands(context, builder, signature, values)
        above = builder.fcmp_ordered(">", test, ir.Constant(_FLOATS, None))
        return builder.select(above, positive, otherwise)

    return _vector(test, positive, otherwise), emit


def _locate(context: Any, builder: Any, signature: Any, values: Any) -> tuple[Any, Any]:
    """Return the address of ``array[index]``, and which lanes the array has."""
    array = context.make_array(signature.args[0])(context, builder, values[0])
    offset = builder.mul(values[1], builder.extract_value(array.strides, 0))
    address = builder.gep(builder.bitcast(array.data, cgutils.voidptr_t), [offset])
    count = _broadcast(builder, builder.trunc(builder.extract_value(array.shape, 1), _FIRST.type))
    present = builder.icmp_signed("<", ir.Constant(_INDICES, list(range(WIDTH))), count)
    return address, present


@intrinsic
def load(typing: Any, array: Any, index: Any) -> Any:
    """Read ``array[index]`` of float32 ``[cell, lane]``, whose lanes are contiguous.

    Lanes that the array lacks read as zero. The index is not checked.
    """

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        address, present = _locate(context, builder, signature, values)
        pointer, zeros = builder.bitcast(address, _FLOATS.as_pointer()), ir.Constant(_FLOATS, None)
        name = f"llvm.masked.load.v{WIDTH}f32.p0"
        return _call(builder, name, _FLOATS, pointer, _ALIGNMENT, present, zeros)

    return _vector(array, types.intp), emit


@intrinsic
def store(typing: Any, array: Any, index: Any, vector: Any) -> Any:
    """Write the lanes that ``array[index]`` has; see ``load``."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        address, present = _locate(context, builder, signature, values)
        pointer = builder.bitcast(address, _FLOATS.as_pointer())
        name = f"llvm.masked.store.v{WIDTH}f32.p0"
        _call(builder, name, ir.VoidType(), values[2], pointer, _ALIGNMENT, present)

    return types.void(array, types.intp, _vector), emit


@intrinsic
def prefetch(typing: Any, array: Any, index: Any, ahead: Any) -> Any:
    """Ask for the memory ``ahead`` bytes past ``array[index]``. A hint is safe at any address."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        address = builder.gep(_locate(context, builder, signature, values)[0], [values[2]])
        for_reading, to_second_level, of_data = (ir.Constant(_FIRST.type, n) for n in (0, 2, 1))
        name = "llvm.prefetch.p0"
        _call(builder, name, ir.VoidType(), address, for_reading, to_second_level, of_data)

    return types.void(array, types.intp, types.intp), emit
