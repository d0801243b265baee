"""The compiled loops of the `fast` network's second stage, which only the tokens that pass the gate go through."""

from typing import NamedTuple

import numpy as np

from namkosh.architectures.fast.kernels import CandidateArrays
from namkosh.core.array_types import BoolArray, Float32Array, HashArray, Int16Array, Int32Array
from namkosh.features.layers import LINEAR_FLOOR, RELU_FLOOR, apply_dense_layer
from namkosh.features.sparse_layers import NO_ROW, SparseLayer, apply_sparse_layer
from namkosh.features.vectors import hash_pattern
from namkosh.kernels.hashing import HASH_SEED, insert_key, mix_hash
from namkosh.kernels.jit import inline_kernel, kernel, unsigned_inline_kernel
from namkosh.kernels.rows import add_row
from namkosh.kernels.simd import SIMD_WIDTH, load, maximum, store
from namkosh.text.batch import TokenArrays
from namkosh.text.normalization import WordArrays

KERNEL_SIZE = 3
"""A convolution reads a token, and the tokens at its dilation on either side."""
_MIN_STEM_LENGTH = 3
_MAX_STEM_LENGTH = 6


class RefinementLayers(NamedTuple):
    """The second stage's layers from `FastWeights`, aligned and padded to the SIMD width."""

    dilations: Int32Array
    convolution_layers: SparseLayer
    """Each array has a further first axis, with an item for each convolution."""
    pooling_layer: SparseLayer
    """It has no inputs if the network has no pooling."""
    is_suffix_character: BoolArray
    output_layer: Float32Array


class RefinementScratch(NamedTuple):
    """Working memory."""

    updates: Float32Array
    """`(n_candidates, hidden_width)`: a layer's outputs, before they are added to its inputs."""
    pooled: Float32Array
    """`(n_candidates, hidden_width)`"""
    input_rows: Int32Array
    """`(KERNEL_SIZE,)`"""
    quantized_input: Int16Array
    grouping: Int32Array
    """`(3, n_candidates)`: the `word_ids`, `text_ids` and `group_ids` of `group_by_stem`."""
    hash_index: HashArray
    """`(4 * n_candidates + 1,)`"""


@unsigned_inline_kernel
def _hash_stem(words: WordArrays, word: int, is_suffix_character: BoolArray) -> np.uint64:
    """Hash a word's start, without the trailing characters that suffixes are made of, so that its forms agree."""
    start = words.offsets[word]
    end = words.offsets[word + 1] - 1
    while end > start + _MIN_STEM_LENGTH:
        code_point = words.code_points[end - 1]
        if code_point >= len(is_suffix_character) or not is_suffix_character[code_point]:
            break
        end -= 1
    return hash_pattern(HASH_SEED, words.code_points, start, min(end, start + _MAX_STEM_LENGTH))


@kernel
def group_by_stem(
    words: WordArrays,
    word_ids: Int32Array,
    text_ids: Int32Array,
    is_suffix_character: BoolArray,
    hash_index: HashArray,
    group_ids: Int32Array,
) -> None:
    """Give the tokens with the same stem and the same text one group id, from 0 in order of first occurrence.

    `word_ids`, `text_ids` and `group_ids` have an item for each token. `hash_index` is zeroed, and its length is a
    power of two above the number of tokens.
    """
    group_count = 0
    for index in range(len(group_ids)):
        key = mix_hash(_hash_stem(words, word_ids[index], is_suffix_character), text_ids[index])
        group_ids[index] = insert_key(hash_index, key, group_count)
        group_count = max(group_count, group_ids[index] + 1)


@unsigned_inline_kernel
def _pool_groups(hidden: Float32Array, group_ids: Int32Array, layer: SparseLayer, scratch: RefinementScratch) -> None:
    """Add to each row of `hidden` a projection of the element-wise maximum over its group."""
    width = hidden.shape[1]
    group_count = 0
    for row in range(len(hidden)):
        group = group_ids[row]
        for column in range(0, width, SIMD_WIDTH):
            values = load(hidden, row * width + column)
            if group < group_count:
                values = maximum(values, load(scratch.pooled, group * width + column))
            store(scratch.pooled, group * width + column, values)
        group_count = max(group_count, group + 1)
    input_row = scratch.input_rows[:1]
    for group in range(group_count):
        input_row[0] = group
        output = scratch.updates[group]
        apply_sparse_layer(scratch.pooled, input_row, layer, RELU_FLOOR, scratch.quantized_input, output)
    for row in range(len(hidden)):
        add_row(hidden, row, scratch.updates, group_ids[row], 1)


@unsigned_inline_kernel
def find_neighbor(candidates: CandidateArrays, row: int, offset: int) -> int:
    """Return the row of the candidate `offset` tokens from the one at `row`, in the same sentence, or `NO_ROW`."""
    for neighbor in range(max(row + min(offset, 0), 0), min(row + max(offset, 0) + 1, len(candidates.tokens))):
        if candidates.tokens[neighbor] == candidates.tokens[row] + offset:
            return neighbor if candidates.sentences[neighbor] == candidates.sentences[row] else NO_ROW
    return NO_ROW


@unsigned_inline_kernel
def _apply_convolution(
    candidates: CandidateArrays, dilation: int, layer: SparseLayer, scratch: RefinementScratch
) -> None:
    """Apply one residual convolution to `candidates.hidden`. A token that failed the gate counts as zeros."""
    count = len(candidates.hidden)
    input_rows = scratch.input_rows
    for row in range(count):
        for slot in range(KERNEL_SIZE):
            input_rows[slot] = find_neighbor(candidates, row, (slot - 1) * dilation)
        output = scratch.updates[row]
        apply_sparse_layer(candidates.hidden, input_rows, layer, RELU_FLOOR, scratch.quantized_input, output)
    for row in range(count):
        add_row(candidates.hidden, row, scratch.updates, row, 1)


@unsigned_inline_kernel
def _group_candidates(
    candidates: CandidateArrays,
    tokens: TokenArrays,
    words: WordArrays,
    layers: RefinementLayers,
    scratch: RefinementScratch,
) -> None:
    count = len(candidates.tokens)
    word_ids, text_ids, group_ids = (
        scratch.grouping[0, :count],
        scratch.grouping[1, :count],
        scratch.grouping[2, :count],
    )
    for row in range(count):
        word_ids[row] = tokens.word_ids[candidates.tokens[row]]
        text_ids[row] = tokens.sentence_text_ids[candidates.sentences[row]]
    index_length = 1
    while index_length <= 2 * count:
        index_length *= 2
    hash_index = scratch.hash_index[:index_length]
    hash_index[:] = 0
    group_by_stem(words, word_ids, text_ids, layers.is_suffix_character, hash_index, group_ids)


@inline_kernel
def score_candidates(
    candidates: CandidateArrays,
    tokens: TokenArrays,
    words: WordArrays,
    layers: RefinementLayers,
    scratch: RefinementScratch,
    scores: Float32Array,
) -> None:
    """Refine `candidates.hidden` in place, and write each candidate's tag scores to the first rows of `scores`."""
    weights, scales, biases = layers.convolution_layers
    for index in range(len(layers.dilations)):
        if index == len(layers.dilations) - 1 and layers.pooling_layer.weights.shape[1]:
            _group_candidates(candidates, tokens, words, layers, scratch)
            _pool_groups(candidates.hidden, scratch.grouping[2], layers.pooling_layer, scratch)
        layer = SparseLayer(weights[index], scales[index], biases[index])
        _apply_convolution(candidates, layers.dilations[index], layer, scratch)
    apply_dense_layer(candidates.hidden, len(candidates.hidden), layers.output_layer, LINEAR_FLOOR, scores)


def compute_stem_groups(
    words: WordArrays, word_ids: Int32Array, text_ids: Int32Array, is_suffix_character: BoolArray
) -> Int32Array:
    """Return the `group_ids` of `group_by_stem`."""
    group_ids = np.empty(len(word_ids), np.int32)
    hash_index = np.zeros(1 << (2 * len(word_ids)).bit_length(), np.uint64)
    group_by_stem(words, word_ids, text_ids, is_suffix_character, hash_index, group_ids)
    return group_ids
