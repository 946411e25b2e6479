"""A numba type for sixteen floats side by side, so that kernels can keep them in vector registers.

Left to itself, the compiler vectorises only the innermost loop, and values carried from one turn of
an outer loop to the next go through memory. A ``Vector`` is used like a number; LLVM maps it onto
whatever vector instructions the processor has. All of this works only inside a kernel.

numba's cache does not notice edits here: run ``make clean`` after making one.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils, codegen
from numba.extending import models, register_model

WIDTH = 16

#: Stands for the compiled type in annotations.
Vector = Any

# numba's decorators carry no annotations.
intrinsic: Callable[[Callable[..., Any]], Callable[..., Any]] = extending.intrinsic
overload: Callable[..., Callable[[Callable[..., Any]], Callable[..., Any]]] = extending.overload

_INT = ir.IntType(32)
_INDICES = ir.VectorType(_INT, WIDTH)
#: The lanes of a ``Traced`` value. Long code runs twice as fast in a loop of whole registers.
TRACED_WIDTH = WIDTH if "+avx512f" in codegen.get_host_cpu_features() else WIDTH // 2
_SINGLES = ir.VectorType(ir.FloatType(), TRACED_WIDTH)
_FLAGS = ("contract", "nsz")


class _VectorType(types.Type):  # type: ignore[misc]
    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(name=f"{dtype}x{WIDTH}")


@register_model(_VectorType)
class _VectorModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: _VectorType) -> None:
        element = manager.lookup(kind.dtype).get_value_type()
        super().__init__(manager, kind, ir.VectorType(element, WIDTH))


def _vector_among(*kinds: Any) -> _VectorType | None:
    return next((kind for kind in kinds if isinstance(kind, _VectorType)), None)


def _broadcast(builder: Any, value: Any, width: int = WIDTH) -> Any:
    empty = ir.Constant(ir.VectorType(value.type, width), ir.Undefined)
    single = builder.insert_element(empty, value, _INT(0))
    return builder.shuffle_vector(single, empty, ir.VectorType(_INT, width)(None))


def _operands(context: Any, builder: Any, signature: Any, values: Any) -> list[Any]:
    """Return the arguments as vectors of the result's type; a number fills all lanes."""
    result = signature.return_type
    return [
        value
        if kind == result
        else _broadcast(builder, context.cast(builder, value, kind, result.dtype))
        for kind, value in zip(signature.args, values, strict=True)
    ]


def _lanewise(function: Callable[..., Any], emit: Callable[[Any, Any, Any], Any]) -> None:
    """Teach a Python operator of two arguments to take vectors."""

    @intrinsic
    def compiled(typing: Any, a: Any, b: Any) -> Any:
        result: Any = _vector_among(a, b)
        return result(a, b), lambda *call: emit(call[1], *_operands(*call))

    @overload(function, strict=False)
    def choose(a: Any, b: Any) -> Any:
        return (lambda a, b: compiled(a, b)) if _vector_among(a, b) else None


def _instruction(name: str) -> Callable[[Any, Any, Any], Any]:
    return lambda builder, a, b: getattr(builder, name)(a, b, flags=_FLAGS)


for _name in ("add", "sub", "mul", "truediv"):
    for _operator in (_name, f"i{_name}"):
        _lanewise(getattr(operator, _operator), _instruction(f"f{_name.removeprefix('true')}"))
_lanewise(min, lambda builder, a, b: builder.select(builder.fcmp_ordered("<", a, b), a, b))
_lanewise(max, lambda builder, a, b: builder.select(builder.fcmp_ordered(">", a, b), a, b))


@intrinsic
def filled(typing: Any, value: Any) -> Any:
    """Put a number into every lane of a float32 vector."""
    return _VectorType(types.float32)(value), lambda *call: _operands(*call)[0]


@intrinsic
def by_sign(typing: Any, test: Any, positive: Any, otherwise: Any) -> Any:
    """Choose lane by lane, without a branch, by whether the vector ``test`` is above zero."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        test, positive, otherwise = _operands(context, builder, signature, values)
        return builder.select(builder.fcmp_ordered(">", test, test.type(None)), positive, otherwise)

    return test(test, positive, otherwise), emit


def _locate(context: Any, builder: Any, signature: Any, values: Any) -> tuple[Any, Any]:
    """Return the address of ``array[index]``, and which lanes the array has."""
    array = context.make_array(signature.args[0])(context, builder, values[0])
    offset = builder.mul(values[1], builder.extract_value(array.strides, 0))
    address = builder.gep(builder.bitcast(array.data, cgutils.voidptr_t), [offset])
    count = _broadcast(builder, builder.trunc(builder.extract_value(array.shape, 1), _INT))
    return address, builder.icmp_signed("<", _INDICES(list(range(WIDTH))), count)


def _call(builder: Any, name: str, result: Any, *arguments: Any) -> Any:
    kind = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), arguments)


@intrinsic
def total(typing: Any, vector: Any) -> Any:
    """Add up the lanes."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        zero, name = values[0].type.element(0), f"llvm.vector.reduce.fadd.v{WIDTH}f"
        call = _call(builder, f"{name}{vector.dtype.bitwidth}", zero.type, zero, values[0])
        call.fastmath.add("reassoc")
        return call

    return vector.dtype(vector), emit


@intrinsic
def square_root(typing: Any, vector: Any) -> Any:
    """Take each lane's root."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        name = f"llvm.sqrt.v{WIDTH}f{vector.dtype.bitwidth}"
        return _call(builder, name, values[0].type, values[0])

    return vector(vector), emit


@intrinsic
def load(typing: Any, array: Any, index: Any) -> Any:
    """Read the first lanes of ``array[index]``, from ``[cell, lane]`` with contiguous lanes.

    Lanes that the array lacks read as zero. The index is not checked.
    """

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        address, present = _locate(context, builder, signature, values)
        kind = context.get_value_type(signature.return_type)
        name = f"llvm.masked.load.v{WIDTH}f{array.dtype.bitwidth}.p0"
        pointer = builder.bitcast(address, kind.as_pointer())
        return _call(builder, name, kind, pointer, _INT(4), present, kind(None))

    return _VectorType(array.dtype)(array, types.intp), emit


@intrinsic
def store(typing: Any, array: Any, index: Any, vector: Any) -> Any:
    """Write the lanes that ``array[index]`` has; see ``load``."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        address, present = _locate(context, builder, signature, values)
        name = f"llvm.masked.store.v{WIDTH}f{array.dtype.bitwidth}.p0"
        pointer = builder.bitcast(address, values[2].type.as_pointer())
        with builder.if_else(builder.extract_element(present, _INT(WIDTH - 1))) as (whole, part):
            with whole:  # most processors store far faster without a mask
                builder.store(values[2], pointer, align=4)
            with part:
                _call(builder, name, ir.VoidType(), values[2], pointer, _INT(4), present)

    return types.void(array, types.intp, _VectorType(array.dtype)), emit


@intrinsic
def store_all(typing: Any, array: Any, index: Any, vector: Any) -> Any:
    """Do the same where the array is known to have all the lanes, which is faster."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        address = _locate(context, builder, signature, values)[0]
        builder.store(values[2], builder.bitcast(address, values[2].type.as_pointer()), align=4)

    return types.void(array, types.intp, _VectorType(array.dtype)), emit


@intrinsic
def prefetch(typing: Any, array: Any, index: Any, ahead: Any) -> Any:
    """Ask for the memory ``ahead`` bytes past ``array[index]``. A hint is safe at any address."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        address = builder.gep(_locate(context, builder, signature, values)[0], [values[2]])
        to_read, second_level, of_data = _INT(0), _INT(2), _INT(1)
        _call(builder, "llvm.prefetch.p0", ir.VoidType(), address, to_read, second_level, of_data)

    return types.void(array, types.intp, types.intp), emit


class Traced:
    """A float32 vector inside an intrinsic: plain Python arithmetic on it emits instructions."""

    def __init__(self, builder: Any, value: Any) -> None:
        self._builder, self._value = builder, value

    @classmethod
    def filled(cls, builder: Any, number: Any) -> Traced:
        """Put a compiled number into every lane."""
        return cls(builder, _broadcast(builder, number, TRACED_WIDTH))

    @classmethod
    def row(cls, builder: Any, data: Any, index: int) -> Traced:
        """Read the first lanes of a row, where rows are ``WIDTH`` apart."""
        return cls(builder, builder.load(_row(builder, data, index), align=4))

    def store(self, data: Any, index: int) -> None:
        """Write such a row."""
        self._builder.store(self._value, _row(self._builder, data, index), align=4)

    def max(self, other: Traced | float) -> Traced:
        """Take the greater in each lane."""
        a, b = self._value, self._operand(other)
        return Traced(
            self._builder, self._builder.select(self._builder.fcmp_ordered(">", a, b), a, b)
        )

    def reduced(self, how: str) -> Any:
        """Return the lanes' sum for "fadd", or their greatest for "fmax", as a compiled number."""
        kind, name = _SINGLES.element, f"llvm.vector.reduce.{how}.v{TRACED_WIDTH}f32"
        call = _call(self._builder, name, kind, *[kind(0)] * (how == "fadd"), self._value)
        call.fastmath.add("reassoc")
        return call

    def _operand(self, other: Traced | float) -> Any:
        return (
            other._value if isinstance(other, Traced) else _SINGLES([float(other)] * TRACED_WIDTH)
        )

    def _emit(self, name: str, a: Traced | float, b: Traced | float) -> Traced:
        value = _instruction(name)(self._builder, self._operand(a), self._operand(b))
        return Traced(self._builder, value)

    def __add__(self, other: Traced | float) -> Traced:
        return self._emit("fadd", self, other)

    def __sub__(self, other: Traced | float) -> Traced:
        return self._emit("fsub", self, other)

    def __rsub__(self, other: float) -> Traced:
        return self._emit("fsub", other, self)

    def __mul__(self, other: Traced | float) -> Traced:
        return self._emit("fmul", self, other)

    def __rtruediv__(self, other: float) -> Traced:
        return self._emit("fdiv", other, self)

    __rmul__ = __mul__


def _row(builder: Any, data: Any, index: int) -> Any:
    return builder.bitcast(builder.gep(data, [_INT(index * WIDTH)]), _SINGLES.as_pointer())
