"""SIMD vectors of 16 floats, for use inside kernels.

Numba vectorizes long loops by itself, but not the short rows of a tag lattice or a small network. These intrinsics
emit LLVM vector instructions, which LLVM lowers to the processor's instruction set. Arrays must be C-contiguous, and
an `offset` counts elements from the start of the array, whatever its shape.
"""

import math
from collections.abc import Callable
from typing import Any, NewType

import numpy as np
from llvmlite import ir
from numba import types
from numba.core.cgutils import get_or_insert_function
from numba.extending import intrinsic, models, register_model
from numpy.typing import DTypeLike, NDArray

from namkosh.core.array_types import BFloat16Array, Float32Array, Int16Array

SIMD_WIDTH = 16
_CACHE_LINE_BYTES = 64

Float32x16 = NewType("Float32x16", object)

_FLOAT = ir.FloatType()
_INT = ir.IntType(32)
_FLOAT_VECTOR = ir.VectorType(_FLOAT, SIMD_WIDTH)
_INT_VECTOR = ir.VectorType(_INT, SIMD_WIDTH)
_SHORT_VECTOR = ir.VectorType(ir.IntType(16), SIMD_WIDTH)


class Float32x16Type(types.Type):  # type: ignore[misc]
    """The Numba type of a vector."""


register_model(Float32x16Type)(lambda manager, numba_type: models.PrimitiveModel(manager, numba_type, _FLOAT_VECTOR))
VECTOR_TYPE = Float32x16Type("float32x16")


def get_padded_width(width: int) -> int:
    """Round `width` up to a multiple of `SIMD_WIDTH`."""
    return -(-width // SIMD_WIDTH) * SIMD_WIDTH


def allocate_aligned(shape: tuple[int, ...], dtype: DTypeLike) -> NDArray[Any]:
    """Return an uninitialized array that starts on a cache line."""
    n_bytes = math.prod(shape) * np.dtype(dtype).itemsize
    buffer = np.empty(n_bytes + _CACHE_LINE_BYTES, np.uint8)
    offset = -buffer.ctypes.data % _CACHE_LINE_BYTES
    return buffer[offset : offset + n_bytes].view(dtype).reshape(shape)


def pad_to_simd_width(array: NDArray[Any], value: float = 0) -> NDArray[Any]:
    """Return a cache-line-aligned copy of `array`, with its last axis padded with `value` to whole vectors."""
    width = array.shape[-1]
    padded_array = allocate_aligned((*array.shape[:-1], get_padded_width(width)), array.dtype)
    padded_array[..., width:] = value
    padded_array[..., :width] = array
    return padded_array


def emit_address(
    context: Any, builder: Any, array_type: Any, array: Any, offset: Any, lane_count: int = SIMD_WIDTH
) -> Any:
    """Emit a pointer to the vector of `lane_count` elements at `offset`."""
    element = builder.gep(context.make_array(array_type)(context, builder, array).data, [offset])
    return builder.bitcast(element, ir.VectorType(context.get_data_type(array_type.dtype), lane_count).as_pointer())


def _define_load(_: Any, array: Any, offset: Any) -> Any:
    def emit_code(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        values = builder.load(emit_address(context, builder, array, *args), align=1)
        if array.dtype == types.uint16:
            return builder.bitcast(builder.shl(builder.zext(values, _INT_VECTOR), _INT_VECTOR(16)), _FLOAT_VECTOR)
        return values if array.dtype == types.float32 else builder.sitofp(values, _FLOAT_VECTOR)

    if array.layout == "C" and array.dtype in (types.float32, types.uint16, types.int8, types.int16):
        return VECTOR_TYPE(array, types.intp), emit_code
    return None


def _define_load_broadcast(_: Any, array: Any, offset: Any) -> Any:
    def emit_code(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        element = builder.bitcast(emit_address(context, builder, array, *args), _FLOAT.as_pointer())
        return emit_broadcast(builder, builder.load(element))

    if array.layout == "C" and array.dtype == types.float32:
        return VECTOR_TYPE(array, types.intp), emit_code
    return None


def _define_store(_: Any, array: Any, offset: Any, vector: Any) -> Any:
    def emit_code(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        values = args[2]
        address = emit_address(context, builder, array, *args[:2])
        if array.dtype == types.uint16:
            rounded_bits = builder.add(builder.bitcast(values, _INT_VECTOR), _INT_VECTOR(0x8000))
            upper_bits = builder.lshr(rounded_bits, _INT_VECTOR(16))
            values = builder.trunc(upper_bits, _SHORT_VECTOR)
        elif array.dtype == types.int16:
            integers = builder.fptosi(values, _INT_VECTOR)
            # The clamp compiles to one packing instruction, which is faster than truncation.
            for operator, limit in ((">", np.iinfo(np.int16).min), ("<", np.iinfo(np.int16).max)):
                is_inside = builder.icmp_signed(operator, integers, _INT_VECTOR(limit))
                integers = builder.select(is_inside, integers, _INT_VECTOR(limit))
            values = builder.trunc(integers, _SHORT_VECTOR)
        builder.store(values, address, align=1)
        return context.get_dummy_value()

    if array.layout == "C" and array.mutable:
        return types.none(array, types.intp, VECTOR_TYPE), emit_code
    return None


def _define_prefetch(_: Any, array: Any, offset: Any) -> Any:
    def emit_code(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        address = builder.bitcast(emit_address(context, builder, array, *args), ir.IntType(8).as_pointer())
        function_type = ir.FunctionType(ir.VoidType(), [address.type, _INT, _INT, _INT])
        function = get_or_insert_function(builder.module, function_type, "llvm.prefetch.p0")
        builder.call(function, [address, _INT(0), _INT(3), _INT(1)])  # A read, of highest locality, of data.
        return context.get_dummy_value()

    return types.none(array, types.intp), emit_code


def _emit_llvm_call(builder: Any, name: str, result_type: Any, *args: Any) -> Any:
    function_type = ir.FunctionType(result_type, [arg.type for arg in args])
    function = get_or_insert_function(builder.module, function_type, f"llvm.{name}.v{SIMD_WIDTH}f32")
    return builder.call(function, args, fastmath=("reassoc", "nnan", "nsz"))


def emit_broadcast(builder: Any, value: Any, lane_count: int = SIMD_WIDTH) -> Any:
    """Emit a vector that has `value` in every lane."""
    vector = builder.insert_element(ir.VectorType(value.type, lane_count)(ir.Undefined), value, _INT(0))
    return builder.shuffle_vector(vector, vector, ir.VectorType(_INT, lane_count)(None))


def _emit_multiply_add(builder: Any, left: Any, right: Any, addend: Any) -> Any:
    return _emit_llvm_call(builder, "fmuladd", _FLOAT_VECTOR, left, right, addend)


def _emit_maximum(builder: Any, left: Any, right: Any) -> Any:
    """Emit `maxnum`. LLVM turns a comparison and a selection into a masked store, which is slow on AMD processors."""
    return _emit_llvm_call(builder, "maxnum", _FLOAT_VECTOR, left, right)


def _emit_reduce_sum(builder: Any, vector: Any) -> Any:
    return _emit_llvm_call(builder, "vector.reduce.fadd", _FLOAT, _FLOAT(0), vector)


def _emit_reduce_max(builder: Any, vector: Any) -> Any:
    return _emit_llvm_call(builder, "vector.reduce.fmax", _FLOAT, vector)


def _emit_exp(builder: Any, x: Any) -> Any:
    """Compute e^x as 2^n e^r, where n is the integer nearest to x / ln 2, with a Taylor series for e^r."""
    scaled = _emit_multiply_add(builder, x, _FLOAT_VECTOR(1 / np.log(2)), _FLOAT_VECTOR(127.5))
    biased_exponent = builder.fptosi(scaled, _INT_VECTOR)
    exponent = builder.fsub(builder.sitofp(biased_exponent, _FLOAT_VECTOR), _FLOAT_VECTOR(127.0))
    remainder = _emit_multiply_add(builder, exponent, _FLOAT_VECTOR(-np.log(2)), x)
    series = _FLOAT_VECTOR(1 / 720)
    for coefficient in (1 / 120, 1 / 24, 1 / 6, 1 / 2, 1.0, 1.0):
        series = _emit_multiply_add(builder, series, remainder, _FLOAT_VECTOR(coefficient))
    return builder.fmul(series, builder.bitcast(builder.shl(biased_exponent, _INT_VECTOR(23)), _FLOAT_VECTOR))


def _define_operation(emit_code: Callable[..., Any], result_type: Any, *operand_types: Any) -> Any:
    """Define an intrinsic with a fixed signature. Numba reads the operand count from the typing function."""
    definition = (result_type(*operand_types), lambda context, builder, signature, args: emit_code(builder, *args))
    typing_functions = {1: lambda _, a: definition, 2: lambda _, a, b: definition, 3: lambda _, a, b, c: definition}
    return intrinsic(typing_functions[len(operand_types)])


type _BinaryOperation = Callable[[Float32x16, Float32x16], Float32x16]

load: Callable[[NDArray[Any], int], Float32x16] = intrinsic(_define_load)
"""Load 16 elements of a float32, bfloat16, int8 or int16 array."""
load_broadcast: Callable[[Float32Array, int], Float32x16] = intrinsic(_define_load_broadcast)
"""Load one element into every lane."""
store: Callable[[Float32Array | BFloat16Array | Int16Array, int, Float32x16], None] = intrinsic(_define_store)
"""A value is rounded to the nearest bfloat16, or towards zero for int16."""
prefetch: Callable[[NDArray[Any], Any], None] = intrinsic(_define_prefetch)
"""Prefetch an element's cache line. The offset may be out of bounds."""
broadcast: Callable[[Any], Float32x16] = _define_operation(emit_broadcast, VECTOR_TYPE, types.float32)
add: _BinaryOperation = _define_operation(ir.IRBuilder.fadd, VECTOR_TYPE, VECTOR_TYPE, VECTOR_TYPE)
multiply: _BinaryOperation = _define_operation(ir.IRBuilder.fmul, VECTOR_TYPE, VECTOR_TYPE, VECTOR_TYPE)
maximum: _BinaryOperation = _define_operation(_emit_maximum, VECTOR_TYPE, VECTOR_TYPE, VECTOR_TYPE)
multiply_add: Callable[[Float32x16, Float32x16, Float32x16], Float32x16] = _define_operation(
    _emit_multiply_add, VECTOR_TYPE, VECTOR_TYPE, VECTOR_TYPE, VECTOR_TYPE
)
exp: Callable[[Float32x16], Float32x16] = _define_operation(_emit_exp, VECTOR_TYPE, VECTOR_TYPE)
"""Valid for values between -87 and 87."""
reduce_sum: Callable[[Float32x16], np.float32] = _define_operation(_emit_reduce_sum, types.float32, VECTOR_TYPE)
reduce_max: Callable[[Float32x16], np.float32] = _define_operation(_emit_reduce_max, types.float32, VECTOR_TYPE)
