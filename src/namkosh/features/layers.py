"""The layers that the CRF and the `fast` network share.

Both start with a layer over a window of words, which they compute once for each distinct word. A word's *window
projections* are its contributions to the tokens around it: `window_projections[word, radius + offset]` is added to the
token that has the word at that offset. A position outside the sentence has window projections too.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from namkosh.core.array_types import BFloat16Array, Float32Array, HashArray, Int32Array
from namkosh.kernels.hashing import find_row, prefetch_slot
from namkosh.kernels.jit import kernel, unsigned_inline_kernel
from namkosh.kernels.simd import SIMD_WIDTH, broadcast, load, load_broadcast, maximum, multiply_add, prefetch, store

LINEAR_FLOOR = np.float32(-3e38)
"""The lower bound on a layer's outputs that gives no activation function."""
RELU_FLOOR = np.float32(0)

_BLOCK_ROWS = 6
"""The most sums that fit in AVX2's 16 registers, at two each, with a vector of weights and an input."""


@kernel
def apply_dense_layer(
    inputs: Float32Array, n_rows: int, layer: Float32Array, floor: np.float32, outputs: Float32Array | BFloat16Array
) -> None:
    """Write `max(inputs[:n_rows] @ layer[:-1] + layer[-1], floor)` to `outputs`. The first axis of each is its rows."""
    n_inputs = layer.shape[0] - 1
    n_outputs = layer.shape[1]
    last_row = n_rows - 1
    for first_row in range(0, n_rows, _BLOCK_ROWS):
        offset_0 = first_row * n_inputs
        offset_1 = min(first_row + 1, last_row) * n_inputs
        offset_2 = min(first_row + 2, last_row) * n_inputs
        offset_3 = min(first_row + 3, last_row) * n_inputs
        offset_4 = min(first_row + 4, last_row) * n_inputs
        offset_5 = min(first_row + 5, last_row) * n_inputs
        for lane in range(0, n_outputs, SIMD_WIDTH):
            sum_0 = sum_1 = sum_2 = sum_3 = sum_4 = sum_5 = load(layer, n_inputs * n_outputs + lane)
            for column in range(n_inputs):
                weights = load(layer, column * n_outputs + lane)
                sum_0 = multiply_add(load_broadcast(inputs, offset_0 + column), weights, sum_0)
                sum_1 = multiply_add(load_broadcast(inputs, offset_1 + column), weights, sum_1)
                sum_2 = multiply_add(load_broadcast(inputs, offset_2 + column), weights, sum_2)
                sum_3 = multiply_add(load_broadcast(inputs, offset_3 + column), weights, sum_3)
                sum_4 = multiply_add(load_broadcast(inputs, offset_4 + column), weights, sum_4)
                sum_5 = multiply_add(load_broadcast(inputs, offset_5 + column), weights, sum_5)
            for block_row, sums in enumerate((sum_0, sum_1, sum_2, sum_3, sum_4, sum_5)):
                row = min(first_row + block_row, last_row)
                store(outputs, row * n_outputs + lane, maximum(sums, broadcast(floor)))


class FeatureWeightTable(NamedTuple):
    """The quantized weights of hashed features."""

    window_radii: Int32Array
    """(n_templates,) A feature has one row of weights for each offset within its template's radius, from the left."""
    hash_index: HashArray
    first_rows: Int32Array
    """(n_features,) Each feature's first row of `weights`. Empty if every feature has one row."""
    weights: NDArray[np.signedinteger]
    """(n_rows, width) In units of `scale`."""
    scale: np.float32


def add_feature_weights(
    feature_hashes: HashArray, table: FeatureWeightTable, floor: np.float32, window_projections: Float32Array
) -> None:
    """Add the weights of each item's features to its window projections, and clip the sums at `floor`.

    Args:
        feature_hashes: Shape `(n_items, n_templates)`, with 0 for an absent feature.
        table: The weights.
        floor: `LINEAR_FLOOR` or `RELU_FLOOR`.
        window_projections: Shape `(n_items, window_size, width)`. Updated in place.
    """
    weight_rows = np.empty(feature_hashes.shape, np.int32)
    accumulate_feature_weights(feature_hashes, table, floor, weight_rows, window_projections)


@unsigned_inline_kernel
def _find_weight_rows(feature_hashes: HashArray, table: FeatureWeightTable, weight_rows: Int32Array) -> None:
    """Fill each feature's first row of weights, or -1. Separate loops let the cache misses overlap."""
    n_templates = len(table.window_radii)
    for item in range(len(feature_hashes)):
        for template in range(n_templates):
            prefetch_slot(table.hash_index, feature_hashes[item, template])
    for item in range(len(feature_hashes)):
        for template in range(n_templates):
            feature_hash = feature_hashes[item, template]
            feature = find_row(table.hash_index, feature_hash) if feature_hash else -1
            row = table.first_rows[feature] if len(table.first_rows) and feature >= 0 else feature
            weight_rows[item, template] = row
            prefetch(table.weights, row * table.weights.shape[-1])


@kernel
def accumulate_feature_weights(
    feature_hashes: HashArray,
    table: FeatureWeightTable,
    floor: np.float32,
    weight_rows: Int32Array,
    projections: Float32Array,
) -> None:
    """Run `add_feature_weights`, with `weight_rows` as working memory that is at least as large as the hashes."""
    window_size, width = projections.shape[1:]
    _find_weight_rows(feature_hashes, table, weight_rows)
    for item in range(len(feature_hashes)):
        for template in range(len(table.window_radii)):
            row = weight_rows[item, template]
            if row < 0:
                continue
            radius = table.window_radii[template]
            offset = (item * window_size + window_size // 2 - radius) * width
            for lane in range(0, (2 * radius + 1) * width, SIMD_WIDTH):
                weights = load(table.weights, row * width + lane)
                sums = multiply_add(weights, broadcast(table.scale), load(projections, offset + lane))
                store(projections, offset + lane, sums)
        for offset in range(item * window_size * width, (item + 1) * window_size * width, SIMD_WIDTH):
            store(projections, offset, maximum(load(projections, offset), broadcast(floor)))


def get_neighbor_indices(sentence_offsets: Int32Array, offsets: Sequence[int]) -> NDArray[np.int64]:
    """Return the token at each of `offsets` from each token, or `n_tokens` if that is outside the sentence.

    Shape: `(n_tokens, n_offsets)`.
    """
    sentence_lengths = np.diff(sentence_offsets)
    n_tokens = int(sentence_offsets[-1])
    neighbors = np.arange(n_tokens)[:, None] + np.array(offsets)
    sentence_starts = sentence_offsets[:-1].repeat(sentence_lengths)[:, None]
    sentence_ends = sentence_offsets[1:].repeat(sentence_lengths)[:, None]
    return np.where((sentence_starts <= neighbors) & (neighbors < sentence_ends), neighbors, n_tokens)
