"""The compiled inner loop of word2vec and fastText: stochastic gradient descent with negative sampling."""

from typing import NamedTuple

import numpy as np

from namkosh.core.array_types import Float32Array, Int32Array
from namkosh.kernels.jit import inline_kernel, kernel
from namkosh.kernels.rows import add_row
from namkosh.kernels.simd import SIMD_WIDTH, broadcast, load, multiply_add, prefetch, reduce_sum
from namkosh.training.embeddings.vocabulary import WINDOW_RADIUS

NEGATIVE_COUNT = 8
"""The negative samples of one token, which all the words of its window share."""
_NEGATIVES_PER_POSITIVE = 4
_FLOATS_PER_CACHE_LINE = 16


class Parameters(NamedTuple):
    """A model in training. The width of both matrices is a multiple of `SIMD_WIDTH`."""

    inputs: Float32Array
    """`(n_rows, width)` A word's vector is the mean of its rows."""
    outputs: Float32Array
    """`(n_words, width)`"""
    rows: Int32Array
    """The rows of `inputs` of each word in turn."""
    row_offsets: Int32Array
    """`(n_words + 1,)` Where each word's entries start in `rows`."""


class Samples(NamedTuple):
    """A chunk of subsampled text, with its random draws."""

    word_ids: Int32Array
    """`(n_tokens,)` -1 ends a sentence."""
    radii: Int32Array
    """`(n_tokens,)` Each token's window radius."""
    negative_ids: Int32Array
    """`(n_tokens, NEGATIVE_COUNT)`"""


@inline_kernel
def _prefetch_row(matrix: Float32Array, row: int) -> None:
    for offset in range(row * matrix.shape[1], (row + 1) * matrix.shape[1], _FLOATS_PER_CACHE_LINE):
        prefetch(matrix, offset)


@inline_kernel
def _update_output(outputs: Float32Array, word_id: int, state: Float32Array, target: int, rate: float) -> None:
    """Take a logistic step for `word_id`. Row 0 of `state` is the hidden vector, and row 1 sums its update."""
    width = outputs.shape[1]
    products = broadcast(0)
    for lane in range(0, width, SIMD_WIDTH):
        products = multiply_add(load(outputs, word_id * width + lane), load(state, lane), products)
    step = rate * (target - 1 / (1 + np.exp(-min(max(float(reduce_sum(products)), -20.0), 20.0))))
    add_row(state, 1, outputs, word_id, step)
    add_row(outputs, word_id, state, 0, step)


@inline_kernel
def _collect_window(samples: Samples, token: int, window: Int32Array) -> int:
    """Write the word ids around `token` in its sentence to `window`, and return their count."""
    count = 0
    for direction in (-1, 1):
        for distance in range(1, samples.radii[token] + 1):
            neighbor = token + direction * distance
            if not 0 <= neighbor < len(samples.word_ids) or samples.word_ids[neighbor] < 0:
                break
            window[count] = samples.word_ids[neighbor]
            count += 1
    return count


@inline_kernel
def _update_example(
    model: Parameters, sources: Int32Array, targets: Int32Array, negatives: Int32Array, state: Float32Array, rate: float
) -> None:
    """Take a step towards predicting `targets`, and not `negatives`, from the mean row of `sources`."""
    state[:] = 0
    row_count = 0
    for word_id in sources:
        row_count += model.row_offsets[word_id + 1] - model.row_offsets[word_id]
    for word_id in sources:
        for index in range(model.row_offsets[word_id], model.row_offsets[word_id + 1]):
            add_row(state, 0, model.inputs, model.rows[index], 1 / row_count)
    for word_id in targets:
        _update_output(model.outputs, word_id, state, 1, rate)
    for word_id in negatives:
        _update_output(model.outputs, word_id, state, 0, rate * len(targets) * _NEGATIVES_PER_POSITIVE / NEGATIVE_COUNT)
    for word_id in sources:
        for index in range(model.row_offsets[word_id], model.row_offsets[word_id + 1]):
            add_row(model.inputs, model.rows[index], state, 1, 1)


@kernel
def update_parameters(
    model: Parameters, samples: Samples, is_cbow: bool, rate: float, scratch: tuple[Int32Array, Float32Array]
) -> None:
    """Take one step for each token of `samples`, in place. `scratch` is from `allocate_scratch`."""
    window, state = scratch
    for token in range(len(samples.word_ids)):
        if samples.word_ids[token] < 0:
            continue
        negatives = samples.negative_ids[token]
        for word_id in negatives:
            _prefetch_row(model.outputs, word_id)
        context = window[: _collect_window(samples, token, window)]
        center = samples.word_ids[token : token + 1]
        if len(context):
            sources, targets = (context, center) if is_cbow else (center, context)
            _update_example(model, sources, targets, negatives, state, rate)


def allocate_scratch(width: int) -> tuple[Int32Array, Float32Array]:
    return np.empty(2 * WINDOW_RADIUS, np.int32), np.empty((2, width), np.float32)
