"""A layer whose inputs are outputs of a ReLU. It skips the zeros among them, and multiplies 16-bit integers.

Each input is scaled by its own maximum, so a result does not depend on the rest of the batch. The weights are scaled so
that no sum can overflow. The error is under 1% of the outputs' standard deviation.
"""

from typing import NamedTuple, Self

import numpy as np

from namkosh.core.array_types import Float32Array, Int16Array, Int32Array
from namkosh.kernels.integer_simd import (
    TILE_WIDTH,
    Int16x64,
    compute_positive_mask,
    convert_to_floats,
    count_set_bits,
    count_trailing_zeros,
    load_tile,
    make_zero_tile,
    multiply_high_add,
)
from namkosh.kernels.jit import unsigned_inline_kernel
from namkosh.kernels.simd import (
    SIMD_WIDTH,
    add,
    allocate_aligned,
    broadcast,
    load,
    maximum,
    multiply,
    multiply_add,
    pad_to_simd_width,
    reduce_max,
    store,
)

NO_ROW = -1
"""The index of a row of zeros."""

_SEGMENT_LENGTH = 6 * TILE_WIDTH
"""The most products that are summed in 16 bits. A longer sum would leave fewer bits for each."""
_MAX_INTEGER = np.iinfo(np.int16).max
_PRODUCT_DIVISOR = 1 << 16
_MAX_WEIGHT_SUM = _PRODUCT_DIVISOR - 4 * _SEGMENT_LENGTH
"""For a segment's weights of one sign. The margin covers the rounding of each weight and each product."""
_MIN_SCALE = 1e-20


class SparseLayer(NamedTuple):
    """A layer in the form that `apply_sparse_layer` reads."""

    weights: Int16Array
    """`(n_output_tiles, input_width, TILE_WIDTH)`"""
    scales: Float32Array
    """`(output_width,)` the value of one unit of a sum, if the input's maximum is 1."""
    biases: Float32Array
    """`(output_width,)`"""

    @classmethod
    def from_matrix(cls, matrix: Float32Array) -> Self:
        """Quantize an `(input_width + 1, output_width)` matrix whose last row is the bias, or a stack of them."""
        weights = matrix[..., :-1, :].astype(np.float64)
        units = np.abs(weights).max(-2, initial=_MIN_SCALE) / _MAX_INTEGER
        for start in range(0, weights.shape[-2], _SEGMENT_LENGTH):
            segment = weights[..., start : start + _SEGMENT_LENGTH, :]
            weight_sums = np.maximum(segment.clip(min=0).sum(-2), -segment.clip(max=0).sum(-2))
            units = np.maximum(units, weight_sums / _MAX_WEIGHT_SUM)
        tile_count = -(-matrix.shape[-1] // TILE_WIDTH)
        integers = np.zeros((*weights.shape[:-1], tile_count * TILE_WIDTH), np.int16)
        integers[..., : matrix.shape[-1]] = np.rint(weights / units[..., None, :])
        tiles = np.stack(np.split(integers, tile_count, -1), -3)
        scales = (units * _PRODUCT_DIVISOR / _MAX_INTEGER).astype(np.float32)
        return cls(pad_to_simd_width(tiles), scales, matrix[..., -1:, :].sum(-2))


def allocate_quantized_input(max_input_width: int) -> Int16Array:
    """Allocate the working memory of `apply_sparse_layer`."""
    return allocate_aligned((max_input_width + TILE_WIDTH,), np.int16)


@unsigned_inline_kernel
def _quantize_input(inputs: Float32Array, input_rows: Int32Array, quantized: Int16Array) -> np.float32:
    """Write the concatenation of `inputs[input_rows]` and a tile of zeros to `quantized`, and return its maximum."""
    width = inputs.shape[1]
    maxima = broadcast(_MIN_SCALE)
    for row in input_rows:
        row_maxima = broadcast(0)
        for column in range(0, width if row != NO_ROW else 0, SIMD_WIDTH):
            row_maxima = maximum(row_maxima, load(inputs, row * width + column))
        maxima = maximum(maxima, row_maxima)
    input_maximum = reduce_max(maxima)
    factor = broadcast(np.float32(_MAX_INTEGER) / input_maximum)
    offset = 0
    for row in input_rows:
        for column in range(0, width, SIMD_WIDTH):
            values = multiply(load(inputs, row * width + column), factor) if row != NO_ROW else broadcast(0)
            store(quantized, offset + column, values)
        offset += width
    for column in range(0, TILE_WIDTH, SIMD_WIDTH):
        store(quantized, offset + column, broadcast(0))
    return input_maximum


@unsigned_inline_kernel
def _sum_segment(quantized: Int16Array, start: int, weights: Int16Array, tile: int) -> tuple[Int16x64, int]:
    """Return the sums of the products of one segment of `quantized`, for one tile of outputs, and their term count."""
    input_width = weights.shape[1]
    sums = make_zero_tile()
    term_count = 0
    for first_column in range(start, min(start + _SEGMENT_LENGTH, input_width), TILE_WIDTH):
        mask = compute_positive_mask(load_tile(quantized, first_column))
        term_count += count_set_bits(mask)
        while mask:
            column = first_column + count_trailing_zeros(mask)
            mask &= mask - np.uint64(1)
            weight_tile = load_tile(weights, (tile * input_width + column) * TILE_WIDTH)
            sums = multiply_high_add(quantized[column], weight_tile, sums)
    return sums, term_count


@unsigned_inline_kernel
def apply_sparse_layer(
    inputs: Float32Array,
    input_rows: Int32Array,
    layer: SparseLayer,
    floor: np.float32,
    quantized: Int16Array,
    output: Float32Array,
) -> None:
    """Write `max(inputs[input_rows].ravel() @ weights + biases, floor)` to the vector `output`.

    `inputs` has no negative value. Its width and that of `output` are multiples of `SIMD_WIDTH`. `quantized` is from
    `allocate_quantized_input`.
    """
    input_maximum = broadcast(_quantize_input(inputs, input_rows, quantized))
    tile_count, input_width, _ = layer.weights.shape
    for tile in range(tile_count):
        for start in range(0, input_width, _SEGMENT_LENGTH):
            sums, term_count = _sum_segment(quantized, start, layer.weights, tile)
            rounding_loss = broadcast(term_count / 2)  # Each product is rounded down.
            for index, values in enumerate(convert_to_floats(sums)):
                column = tile * TILE_WIDTH + index * SIMD_WIDTH
                if column < len(output):
                    scales = multiply(load(layer.scales, column), input_maximum)
                    addends = load(output, column) if start else load(layer.biases, column)
                    totals = multiply_add(add(values, rounding_loss), scales, addends)
                    is_last = start + _SEGMENT_LENGTH >= input_width
                    store(output, column, maximum(totals, broadcast(floor)) if is_last else totals)
