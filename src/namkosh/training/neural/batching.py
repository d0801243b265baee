"""Grouping sentences into mini-batches."""

import numpy as np
from numpy.typing import NDArray

from namkosh.core.array_types import Int32Array

_LENGTH_NOISE = 0.07
"""Lengths are perturbed by up to this fraction before sorting, so that batches differ between epochs."""


def batch_by_length(lengths: NDArray[np.integer], batch_size: int, rng: np.random.Generator) -> list[NDArray[np.intp]]:
    """Return shuffled groups of indices of similar `lengths`, each with at most `batch_size` positions when padded.

    A sequence that is longer than `batch_size` is a group by itself.
    """
    order = np.argsort(lengths * rng.uniform(1 - _LENGTH_NOISE, 1 + _LENGTH_NOISE, len(lengths)))
    groups = []
    group_start = 0
    max_length = 0
    for index, length in enumerate(lengths[order].tolist()):
        if index > group_start and (index + 1 - group_start) * max(max_length, length) > batch_size:
            groups.append(order[group_start:index])
            group_start = index
            max_length = 0
        max_length = max(max_length, length)
    groups.append(order[group_start:])
    return [groups[index] for index in rng.permutation(len(groups))]


def gather_tokens(sentence_offsets: Int32Array, sentence_ids: NDArray[np.intp]) -> tuple[NDArray[np.intp], Int32Array]:
    """Concatenate the sentences `sentence_ids` of a batch with `sentence_offsets`.

    Returns:
        The `(n_tokens,)` ids of their tokens, and the `(n_sentences + 1,)` offsets of the sentences among those.
    """
    starts = sentence_offsets[sentence_ids]
    lengths = sentence_offsets[sentence_ids + 1] - starts
    return expand_ranges(starts, lengths), np.cumulative_sum(lengths, dtype=np.int32, include_initial=True)


def expand_ranges(starts: NDArray[np.integer], lengths: NDArray[np.integer]) -> NDArray[np.intp]:
    """Concatenate `range(start, start + length)` for each pair."""
    indices: NDArray[np.intp] = np.arange(lengths.sum()) + (starts - (lengths.cumsum() - lengths)).repeat(lengths)
    return indices
