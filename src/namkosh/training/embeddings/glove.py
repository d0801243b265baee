"""Training GloVe vectors (Pennington, Socher and Manning 2014)."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from namkosh.core.array_types import Int32Array
from namkosh.core.progress import track_progress
from namkosh.features.vectors import WordVectors
from namkosh.text.batch import Batch
from namkosh.training.embeddings.glove_kernel import CooccurrencePairs, run_adagrad_epoch
from namkosh.training.embeddings.vocabulary import (
    DIMENSION,
    MAX_VOCABULARY_SIZE,
    WINDOW_RADIUS,
    encode_text,
    make_too_little_text_error,
)

_SATURATION_COUNT = 10
"""The count at which a pair has its full weight in the loss. The paper's `x_max` of 100 suits billions of words."""
_CHUNK_TOKEN_COUNT = 4_000_000


def train_glove_vectors(
    batches: Iterable[Batch], *, dimension: int = DIMENSION, epoch_count: int = 20, seed: int = 0
) -> WordVectors:
    """Train vectors of `dimension` components on the text of `batches`."""
    words, word_ids = encode_text(batches, MAX_VOCABULARY_SIZE)
    word_ids = word_ids.repeat(np.where(word_ids < 0, WINDOW_RADIUS, 1))  # No window reaches the next sentence.
    cooccurrences = count_cooccurrences(word_ids, len(words)).tocoo()
    if not cooccurrences.nnz:
        raise make_too_little_text_error()
    rng = np.random.default_rng(seed)
    order = rng.permutation(cooccurrences.nnz)
    counts = cooccurrences.data[order]
    pairs = CooccurrencePairs(
        word_ids=cooccurrences.row[order].astype(np.int32),
        context_ids=cooccurrences.col[order].astype(np.int32),
        log_counts=np.log(counts),
        weights=np.minimum(counts / _SATURATION_COUNT, 1) ** np.float32(0.75),
    )
    parameters = ((rng.random((2, len(words), dimension + 1)) - 0.5) / dimension).astype(np.float32)
    squared_gradients = np.ones((2, len(words), 2), np.float32)
    for _ in track_progress(range(epoch_count), "Learning word vectors", epoch_count):
        run_adagrad_epoch(pairs, parameters, squared_gradients)
    return WordVectors.from_matrix(words, parameters[:, :, :dimension].sum(0))


def count_cooccurrences(word_ids: Int32Array, vocabulary_size: int) -> Any:
    """Return a sparse symmetric matrix, to which two words at distance `d` add `1 / d`. Negative ids are skipped."""
    counts = csr_array((vocabulary_size, vocabulary_size), dtype=np.float32)
    for start in range(0, len(word_ids), _CHUNK_TOKEN_COUNT):
        for distance in range(1, WINDOW_RADIUS + 1):
            right_ids = word_ids[start + distance : start + distance + _CHUNK_TOKEN_COUNT]
            left_ids = word_ids[start : start + len(right_ids)]
            is_pair = (left_ids >= 0) & (right_ids >= 0)
            increments = np.full(int(is_pair.sum()), 1 / distance, np.float32)
            counts += csr_array((increments, (left_ids[is_pair], right_ids[is_pair])), counts.shape)
    return counts + counts.T
