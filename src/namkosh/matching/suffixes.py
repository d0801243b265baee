"""Matching listed suffixes, and finding the stems that they leave."""

from collections.abc import Sequence

import numpy as np

from namkosh.core.array_types import HashArray, Int32Array
from namkosh.kernels.hashing import HASH_SEED, build_hash_index, find_row, hash_code_points
from namkosh.kernels.jit import inline_kernel, kernel
from namkosh.text.normalization import WordArrays, normalize_words

MAX_STEMS = 4
MIN_STEM_LENGTH = 3
"""In code points. Shorter names are prefixes of too many ordinary words."""


class SuffixMatcher:
    """A list of suffixes, compared by look-up key."""

    def __init__(self, suffixes: Sequence[str]) -> None:
        words = normalize_words(suffixes)
        self._hash_index = build_hash_index(words.hashes)
        self._max_length = int(np.diff(words.offsets).max(initial=1)) - 1

    def find_stem_ends(self, words: WordArrays) -> Int32Array:
        """Return offsets into `words.code_points`, of shape `(n_words, MAX_STEMS)`.

        A row holds the end of the key, then its end without each suffix that it has, shortest first, and then zeros.
        """
        stem_ends = np.zeros((words.n_words, MAX_STEMS), np.int32)
        _find_stem_ends(words, self._hash_index, self._max_length, stem_ends)
        return stem_ends

    def find_longest_suffixes(self, words: WordArrays, stem_ends: Int32Array) -> Int32Array:
        """Return the index of the longest suffix that any stem of each word has, or -1. Shape: `(n_words,)`."""
        suffix_ids = np.empty(words.n_words, np.int32)
        _find_longest_suffixes(words, stem_ends, self._hash_index, self._max_length, suffix_ids)
        return suffix_ids


@inline_kernel
def _find_suffix(hash_index: HashArray, words: WordArrays, start: int, end: int) -> int:
    return find_row(hash_index, hash_code_points(HASH_SEED, words.code_points, start, end))


@kernel
def _find_stem_ends(words: WordArrays, hash_index: HashArray, max_length: int, stem_ends: Int32Array) -> None:
    for word_id in range(len(stem_ends)):
        end = words.offsets[word_id + 1] - 1
        min_stem_end = max(end - max_length, words.offsets[word_id] + MIN_STEM_LENGTH)
        stem_ends[word_id, 0] = end
        n_stems = 1
        for stem_end in range(end - 1, min_stem_end - 1, -1):
            if n_stems < MAX_STEMS and _find_suffix(hash_index, words, stem_end, end) >= 0:
                stem_ends[word_id, n_stems] = stem_end
                n_stems += 1


@kernel
def _find_longest_suffixes(
    words: WordArrays, stem_ends: Int32Array, hash_index: HashArray, max_length: int, suffix_ids: Int32Array
) -> None:
    for word_id in range(len(stem_ends)):
        suffix_ids[word_id] = -1
        best_length = 0
        for end in stem_ends[word_id]:
            for start in range(max(end - max_length, words.offsets[word_id] + 1), end - best_length):
                suffix_id = _find_suffix(hash_index, words, start, end)
                if suffix_id >= 0:
                    suffix_ids[word_id] = suffix_id
                    best_length = end - start
                    break
