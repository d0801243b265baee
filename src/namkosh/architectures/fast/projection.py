"""The compiled loops that compute the window projections of a batch's rare words. See `model.py`."""

from typing import NamedTuple

from namkosh.core.array_types import BFloat16Array, Float32Array, HashArray, Int16Array, Int32Array
from namkosh.features.layers import (
    LINEAR_FLOOR,
    RELU_FLOOR,
    FeatureWeightTable,
    accumulate_feature_weights,
    apply_dense_layer,
)
from namkosh.features.sparse_layers import SparseLayer, apply_sparse_layer
from namkosh.features.vectors import hash_pattern
from namkosh.features.words import FeatureBuffers, FeatureTables, fill_features
from namkosh.kernels.hashing import HASH_SEED, find_row, mix_hash, prefetch_slot
from namkosh.kernels.jit import inline_kernel, unsigned_inline_kernel
from namkosh.kernels.simd import SIMD_WIDTH, load, store
from namkosh.text.normalization import WordArrays


class FastWordProjections(NamedTuple):
    """What each distinct word of a batch adds to the states of the `WINDOW_SIZE` tokens around it."""

    common: BFloat16Array
    """`(n_common_words, WINDOW_SIZE * state_width)`, computed when the model is loaded."""
    rare: BFloat16Array
    """`(n_rare_words, WINDOW_SIZE * state_width)`, computed for the batch."""
    word_rows: Int32Array
    """`(n_words,)` each word's row in the concatenation of `common` and `rare`."""


class FastWordLayers(NamedTuple):
    """The layers from `FastWeights` that apply to one word, aligned and padded to the SIMD width."""

    features: FeatureTables
    feature_weights: FeatureWeightTable
    vector_layer: Float32Array
    word_layer: Float32Array
    window_layer: SparseLayer


class ProjectionScratch(NamedTuple):
    """Working memory. Rare words are encoded in blocks, so that what is prefetched stays in the cache."""

    word_hashes: HashArray
    """`(n_words,)` each word's key for the index of common words."""
    rare_offsets: Int32Array
    rare_flags: Int32Array
    features: FeatureBuffers
    """For `block_size` words."""
    weight_rows: Int32Array
    """`(block_size, n_templates)`"""
    feature_sums: Float32Array
    """`(block_size, 1, embedding_width)`"""
    encodings: Float32Array
    """`(block_size, 1, width of word_layer)`"""
    input_row: Int32Array
    """`[0]`, which selects the one row of a word's encoding."""
    quantized_input: Int16Array
    window_output: Float32Array
    """`(WINDOW_SIZE * state_width,)`"""


@unsigned_inline_kernel
def _split_rare_words(
    words: WordArrays,
    common_index: HashArray,
    rare_code_points: Int32Array,
    scratch: ProjectionScratch,
    projections: FastWordProjections,
) -> int:
    """Copy the keys and flags of the `words` that are not in `common_index`, and return their count."""
    word_rows = projections.word_rows
    for word in range(len(words.flags)):
        seed = mix_hash(HASH_SEED, words.flags[word])
        word_hash = hash_pattern(seed, words.code_points, words.offsets[word], words.offsets[word + 1] - 1)
        scratch.word_hashes[word] = word_hash
        prefetch_slot(common_index, word_hash)
    rare_count = 0
    offset = 0
    scratch.rare_offsets[0] = 0
    for word in range(len(words.flags)):
        word_rows[word] = find_row(common_index, scratch.word_hashes[word])
        if word_rows[word] < 0:
            for index in range(words.offsets[word], words.offsets[word + 1]):
                rare_code_points[offset] = words.code_points[index]
                offset += 1
            word_rows[word] = len(projections.common) + rare_count
            scratch.rare_flags[rare_count] = words.flags[word]
            scratch.rare_offsets[rare_count + 1] = offset
            rare_count += 1
    return rare_count


@inline_kernel
def _project_block(
    words: WordArrays, layers: FastWordLayers, scratch: ProjectionScratch, projections: BFloat16Array
) -> None:
    count = len(words.flags)
    fill_features(words, layers.features, scratch.features)
    feature_hashes = scratch.features.feature_hashes[:count]
    sums = scratch.feature_sums
    apply_dense_layer(scratch.features.vectors, count, layers.vector_layer, LINEAR_FLOOR, sums)
    floor = LINEAR_FLOOR if len(layers.word_layer) else RELU_FLOOR
    accumulate_feature_weights(feature_hashes, layers.feature_weights, floor, scratch.weight_rows, sums)
    encodings = sums
    if len(layers.word_layer):
        encodings = scratch.encodings
        apply_dense_layer(sums, count, layers.word_layer, RELU_FLOOR, encodings)
    output = scratch.window_output
    for word in range(count):
        apply_sparse_layer(
            encodings[word], scratch.input_row, layers.window_layer, LINEAR_FLOOR, scratch.quantized_input, output
        )
        for column in range(0, len(output), SIMD_WIDTH):
            store(projections, word * len(output) + column, load(output, column))


@inline_kernel
def project_rare_words(
    words: WordArrays,
    common_index: HashArray,
    layers: FastWordLayers,
    rare_code_points: Int32Array,
    scratch: ProjectionScratch,
    projections: FastWordProjections,
) -> None:
    """Fill `projections.word_rows`, and `projections.rare` for the `words` that are not in `common_index`.

    `rare_code_points` is working memory of the length of `words.code_points`.
    """
    rare_count = _split_rare_words(words, common_index, rare_code_points, scratch, projections)
    block_size = len(scratch.weight_rows)
    for start in range(0, rare_count, block_size):
        end = min(start + block_size, rare_count)
        offsets = scratch.rare_offsets[start : end + 1]
        # No feature reads `hashes`.
        block = WordArrays(rare_code_points, offsets, words.hashes[:0], scratch.rare_flags[start:end])
        _project_block(block, layers, scratch, projections.rare[start:end])
