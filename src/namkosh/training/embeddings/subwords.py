"""fastText's hashed character n-grams, and their conversion to `WordVectors`."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from namkosh.core.array_types import Float32Array, Int32Array
from namkosh.features.vectors import MAX_NGRAM_LENGTH, MIN_NGRAM_LENGTH, WORD_END_MARKER, WORD_START_MARKER

_MAX_NGRAM_COUNT = 30_000
_END_OF_SENTENCE = "</s>"
_FNV_OFFSET_BASIS = 2166136261
_FNV_PRIME = 16777619
_CHUNK_WORD_COUNT = 10_000


class FastTextModel(NamedTuple):
    """The parts of a fastText model that determine its vectors.

    Attributes:
        words: The vocabulary, most frequent first.
        matrix: The input matrix: a row for each word, then a row for each n-gram bucket. It may be memory-mapped.
        ngram_lengths: The lengths of the n-grams, in code points. Empty for a model without subwords.
    """

    words: Sequence[str]
    matrix: Float32Array
    ngram_lengths: range

    def compute_word_vectors(self, word_count: int) -> Float32Array:
        """Return the vectors of the first `word_count` words: each is the mean of its own row and its n-grams' rows."""
        word_count = min(word_count, len(self.words))
        vectors = np.array(self.matrix[:word_count])
        if not self.ngram_lengths:
            return vectors
        for start in range(0, word_count, _CHUNK_WORD_COUNT):
            end = min(start + _CHUNK_WORD_COUNT, word_count)
            ngrams_by_word = [list_ngrams(word, self.ngram_lengths) for word in self.words[start:end]]
            ngram_counts = np.array([len(ngrams) for ngrams in ngrams_by_word])
            rows = self._find_ngram_rows([ngram for ngrams in ngrams_by_word for ngram in ngrams])
            row_offsets = np.insert(ngram_counts.cumsum(), 0, 0)
            incidence = csr_array((np.ones(len(rows), np.float32), rows, row_offsets), (end - start, len(self.matrix)))
            vectors[start:end] += incidence @ self.matrix
            vectors[start:end] /= ngram_counts[:, None] + 1
        return vectors

    def select_ngrams(self, word_count: int) -> tuple[list[str], Float32Array]:
        """Return the n-grams that are most common among the first `word_count` words, and their vectors."""
        lengths = [length for length in self.ngram_lengths if MIN_NGRAM_LENGTH <= length <= MAX_NGRAM_LENGTH]
        ngrams = list_common_ngrams(self.words[:word_count], lengths)
        return ngrams, self.matrix[self._find_ngram_rows(ngrams)]

    def _find_ngram_rows(self, ngrams: Sequence[str]) -> Int32Array:
        bucket_count = len(self.matrix) - len(self.words)
        buckets = _hash_ngrams(ngrams) % np.uint32(max(bucket_count, 1))
        return (len(self.words) + buckets).astype(np.int32)


def list_ngrams(word: str, lengths: Sequence[int]) -> list[str]:
    """Return the n-grams of `word` between its boundary markers. As in fastText, a marker alone is not an n-gram."""
    if word == _END_OF_SENTENCE:
        return []
    marked_word = f"{WORD_START_MARKER}{word}{WORD_END_MARKER}"
    ngrams = list(word) if 1 in lengths else []
    for length in lengths:
        if length > 1:
            ngrams += [marked_word[start : start + length] for start in range(len(marked_word) - length + 1)]
    return ngrams


def list_common_ngrams(words: Sequence[str], lengths: Sequence[int]) -> list[str]:
    """Return the n-grams that are most common among `words`, as many as a model stores."""
    counts = Counter(ngram for word in words for ngram in list_ngrams(word, lengths))
    return [ngram for ngram, _ in counts.most_common(_MAX_NGRAM_COUNT)]


def _hash_ngrams(ngrams: Sequence[str]) -> NDArray[np.uint32]:
    """Return fastText's hash of each of `ngrams`: 32-bit FNV-1a over UTF-8 bytes that are sign-extended."""
    encoded = np.array([ngram.encode(errors="surrogateescape") for ngram in ngrams], np.bytes_)
    byte_columns = encoded.view(np.int8).reshape(len(ngrams), encoded.itemsize).T
    hashes = np.full(len(ngrams), _FNV_OFFSET_BASIS, np.uint32)
    for column in byte_columns:  # A shorter n-gram is padded with zero bytes, which no word contains.
        hashes = np.where(column != 0, (hashes ^ column.astype(np.uint32)) * np.uint32(_FNV_PRIME), hashes)
    return hashes
