"""Choosing the words and features that get an embedding."""

import numpy as np
from numpy.typing import NDArray

from namkosh.components.vocabulary import HashVocabulary
from namkosh.core.array_types import Float32Array, HashArray, Int32Array
from namkosh.features.vectors import compute_pattern_hashes
from namkosh.text.batch import Batch


def count_repeated_features(
    feature_hashes: HashArray, word_ids: Int32Array, token_weights: Float32Array | None = None
) -> tuple[HashArray, NDArray[np.float64]]:
    """Count features over tokens. Those that occur once are left out, and so train the row for unknown features.

    Args:
        feature_hashes: `(n_words, n_templates)`, with 0 where a word lacks a feature.
        word_ids: `(n_tokens,)` each token's row of `feature_hashes`.
        token_weights: `(n_tokens,)` what each token adds to the returned counts. By default 1.

    Returns:
        The sorted hashes that occur at least twice, and their counts.
    """
    hashes, inverse = np.unique(feature_hashes, return_inverse=True)
    word_counts = np.bincount(word_ids, minlength=len(feature_hashes))
    counts = np.bincount(inverse.ravel(), word_counts.repeat(feature_hashes.shape[1])).astype(np.float64)
    is_repeated = (counts >= 2) & (hashes != 0)
    if token_weights is not None:
        word_weights = np.bincount(word_ids, token_weights, len(feature_hashes))
        counts = np.bincount(inverse.ravel(), word_weights.repeat(feature_hashes.shape[1])).astype(np.float64)
    return hashes[is_repeated], counts[is_repeated]


def build_word_vocabulary(batch: Batch) -> HashVocabulary:
    """Return the pattern hashes of the words that occur at least twice in `batch`."""
    hashes, _ = count_repeated_features(compute_pattern_hashes(batch.words)[:, None], batch.tokens.word_ids)
    return HashVocabulary(hashes)
