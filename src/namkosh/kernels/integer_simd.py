"""SIMD vectors of 64 16-bit integers, for use inside kernels. The conventions are those of `simd.py`."""

from collections.abc import Callable
from typing import Any, NewType

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic, models, register_model

from namkosh.core.array_types import Int16Array
from namkosh.kernels.simd import SIMD_WIDTH, VECTOR_TYPE, Float32x16, emit_address, emit_broadcast

TILE_WIDTH = 64

Int16x64 = NewType("Int16x64", object)

_SHORT_VECTOR = ir.VectorType(ir.IntType(16), TILE_WIDTH)
_WIDE_VECTOR = ir.VectorType(ir.IntType(32), TILE_WIDTH)


class Int16x64Type(types.Type):  # type: ignore[misc]
    """The Numba type of a tile."""


register_model(Int16x64Type)(lambda manager, numba_type: models.PrimitiveModel(manager, numba_type, _SHORT_VECTOR))
_TILE = Int16x64Type("int16x64")


def _define_zero_tile(_: Any) -> Any:
    return _TILE(), lambda *_: _SHORT_VECTOR(0)


def _define_load_tile(_: Any, array: Any, offset: Any) -> Any:
    def emit_code(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(emit_address(context, builder, array, args[0], args[1], TILE_WIDTH), align=1)

    if array.layout == "C" and array.dtype == types.int16:
        return _TILE(array, types.intp), emit_code
    return None


def _define_multiply_high_add(_: Any, factor: Any, tile: Any, addend: Any) -> Any:
    def emit_code(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        factors = builder.sext(emit_broadcast(builder, args[0], TILE_WIDTH), _WIDE_VECTOR)
        products = builder.mul(factors, builder.sext(args[1], _WIDE_VECTOR))
        return builder.add(args[2], builder.trunc(builder.lshr(products, _WIDE_VECTOR(16)), _SHORT_VECTOR))

    return _TILE(types.int16, _TILE, _TILE), emit_code


def _define_convert_to_floats(_: Any, tile: Any) -> Any:
    def emit_code(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        vectors = []
        for start in range(0, TILE_WIDTH, SIMD_WIDTH):
            lanes = ir.VectorType(ir.IntType(32), SIMD_WIDTH)(list(range(start, start + SIMD_WIDTH)))
            part = builder.shuffle_vector(args[0], args[0], lanes)
            vectors.append(builder.sitofp(part, context.get_value_type(VECTOR_TYPE)))
        return context.make_tuple(builder, signature.return_type, vectors)

    return types.UniTuple(VECTOR_TYPE, TILE_WIDTH // SIMD_WIDTH)(_TILE), emit_code


def _define_positive_mask(_: Any, tile: Any) -> Any:
    def emit_code(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.bitcast(builder.icmp_signed(">", args[0], _SHORT_VECTOR(0)), ir.IntType(TILE_WIDTH))

    return types.uint64(_TILE), emit_code


def _define_trailing_zeros(_: Any, mask: Any) -> Any:
    return types.int64(types.uint64), lambda context, builder, signature, args: builder.cttz(args[0], ir.IntType(1)(1))


def _define_set_bits(_: Any, mask: Any) -> Any:
    return types.int64(types.uint64), lambda context, builder, signature, args: builder.ctpop(args[0])


make_zero_tile: Callable[[], Int16x64] = intrinsic(_define_zero_tile)
load_tile: Callable[[Int16Array, int], Int16x64] = intrinsic(_define_load_tile)
multiply_high_add: Callable[[np.int16, Int16x64, Int16x64], Int16x64] = intrinsic(_define_multiply_high_add)
"""Compute `(factor * tile >> 16) + addend`. The sum wraps around."""
convert_to_floats: Callable[[Int16x64], tuple[Float32x16, ...]] = intrinsic(_define_convert_to_floats)
compute_positive_mask: Callable[[Int16x64], np.uint64] = intrinsic(_define_positive_mask)
"""Bit `i` of the result is set if lane `i` is positive."""
count_trailing_zeros: Callable[[np.uint64], int] = intrinsic(_define_trailing_zeros)
"""The argument must not be 0."""
count_set_bits: Callable[[np.uint64], int] = intrinsic(_define_set_bits)
