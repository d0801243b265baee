"""The compiled inner loop of GloVe."""

from typing import NamedTuple

import numpy as np

from namkosh.core.array_types import Float32Array, Int32Array
from namkosh.kernels.jit import kernel

_LEARNING_RATE = 0.1
_MAX_ERROR = 10


class CooccurrencePairs(NamedTuple):
    """The nonzero cells of the co-occurrence matrix. Each array has shape `(n_pairs,)`."""

    word_ids: Int32Array
    context_ids: Int32Array
    log_counts: Float32Array
    weights: Float32Array


@kernel
def run_adagrad_epoch(pairs: CooccurrencePairs, parameters: Float32Array, squared_gradients: Float32Array) -> None:
    """Take one AdaGrad step for each of `pairs`, in place.

    Args:
        pairs: The training examples.
        parameters: `(2, n_words, dimension + 1)`. Word rows, then context rows. A row is a vector and then a bias.
        squared_gradients: `(2, n_words, 2)`. AdaGrad's running sums, one for each vector and one for each bias.
    """
    dimension = parameters.shape[2] - 1
    for pair in range(len(pairs.word_ids)):
        word = parameters[0, pairs.word_ids[pair]]
        context = parameters[1, pairs.context_ids[pair]]
        word_sums = squared_gradients[0, pairs.word_ids[pair]]
        context_sums = squared_gradients[1, pairs.context_ids[pair]]

        dot_product = np.float32(0)
        word_squared_norm = np.float32(0)
        context_squared_norm = np.float32(0)
        for index in range(dimension):
            dot_product += word[index] * context[index]
            word_squared_norm += word[index] * word[index]
            context_squared_norm += context[index] * context[index]
        residual = dot_product + word[dimension] + context[dimension] - pairs.log_counts[pair]
        error = min(max(pairs.weights[pair] * residual, -_MAX_ERROR), _MAX_ERROR)

        word_step = np.float32(_LEARNING_RATE * error / np.sqrt(word_sums[0]))
        context_step = np.float32(_LEARNING_RATE * error / np.sqrt(context_sums[0]))
        for index in range(dimension):
            previous_word_value = word[index]
            word[index] -= word_step * context[index]
            context[index] -= context_step * previous_word_value
        word[dimension] -= _LEARNING_RATE * error / np.sqrt(word_sums[1])
        context[dimension] -= _LEARNING_RATE * error / np.sqrt(context_sums[1])

        word_sums[0] += error * error * context_squared_norm / dimension
        context_sums[0] += error * error * word_squared_norm / dimension
        word_sums[1] += error * error
        context_sums[1] += error * error
