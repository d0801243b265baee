"""Word vectors in int8, with character n-grams for out-of-vocabulary words."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from namkosh.core.array_types import Float32Array, HashArray, Int32Array
from namkosh.io.tensors import check_condition, check_indices, check_shapes, read_tensors, write_tensors
from namkosh.kernels.hashing import HASH_SEED, build_hash_index, find_row, mix_hash, prefetch_slot
from namkosh.kernels.jit import inline_kernel, kernel, unsigned_inline_kernel
from namkosh.kernels.simd import (
    SIMD_WIDTH,
    broadcast,
    load,
    multiply,
    multiply_add,
    pad_to_simd_width,
    prefetch,
    reduce_sum,
    store,
)
from namkosh.text.normalization import WordArrays, normalize_words

MIN_NGRAM_LENGTH = 3
MAX_NGRAM_LENGTH = 5
WORD_START_MARKER = "<"
WORD_END_MARKER = ">"
_START_MARKER, _END_MARKER, _ZERO, _NINE = map(ord, f"{WORD_START_MARKER}{WORD_END_MARKER}09")
_MAX_WORD_LENGTH = 40
MAX_NGRAMS = MAX_NGRAM_LENGTH * _MAX_WORD_LENGTH
_NGRAM_SEED = ~HASH_SEED
_STORED_KEYS = {"hashes": "hashes", "table": "table", "scales": "scales", "n_words": "n_words"}


@inline_kernel
def normalize_digit(code_point: int) -> int:
    """Map every ASCII digit to `0`."""
    return _ZERO if _ZERO <= code_point <= _NINE else code_point


@unsigned_inline_kernel
def hash_pattern(state: np.uint64, code_points: Int32Array, start: int, end: int) -> np.uint64:
    """Return the running hash `state` updated with `code_points[start:end]`, with digits normalized."""
    for index in range(start, end):
        state = mix_hash(state, normalize_digit(code_points[index]))
    return state


@kernel
def _hash_patterns(seed: np.uint64, code_points: Int32Array, offsets: Int32Array, hashes: HashArray) -> None:
    for word_id in range(len(hashes)):
        hashes[word_id] = hash_pattern(seed, code_points, offsets[word_id], offsets[word_id + 1] - 1)


def compute_pattern_hashes(words: WordArrays, seed: np.uint64 = HASH_SEED) -> HashArray:
    """Return the hash of each key with its digits normalized. Shape: `(n_words,)`."""
    hashes = np.empty(words.n_words, np.uint64)
    _hash_patterns(seed, words.code_points, words.offsets, hashes)
    return hashes


class EmbeddingTable(NamedTuple):
    """The arrays of `WordVectors` that kernels read."""

    hash_index: HashArray
    rows: NDArray[np.int8]
    scales: Float32Array


@inline_kernel
def _prefetch_row(table: EmbeddingTable, row: int) -> None:
    width = table.rows.shape[1]
    prefetch(table.rows, row * width)
    prefetch(table.rows, row * width + width - 1)


@unsigned_inline_kernel
def _find_ngram_rows(code_points: Int32Array, start: int, end: int, table: EmbeddingTable, ngrams: HashArray) -> int:
    """Write the rows of the known n-grams of `code_points[start:end]` to `ngrams`, and return their count."""
    n_ngrams = 0
    for ngram_start in range(start - 1, end):
        state = _NGRAM_SEED
        for index in range(ngram_start, min(ngram_start + MAX_NGRAM_LENGTH, end + 1)):
            if index < start:
                state = mix_hash(state, _START_MARKER)
            else:
                state = mix_hash(state, _END_MARKER if index == end else normalize_digit(code_points[index]))
            if index - ngram_start + 1 >= MIN_NGRAM_LENGTH:
                ngrams[n_ngrams] = state
                prefetch_slot(table.hash_index, state)
                n_ngrams += 1
    n_known = 0
    for index in range(n_ngrams):
        row = find_row(table.hash_index, ngrams[index])
        ngrams[n_known] = row
        _prefetch_row(table, row)
        n_known += 1 if row >= 0 else 0
    return n_known


@inline_kernel
def _normalize_row(vectors: Float32Array, row: int) -> None:
    width = vectors.shape[1]
    squares = broadcast(1e-12)
    for offset in range(row * width, (row + 1) * width, SIMD_WIDTH):
        squares = multiply_add(load(vectors, offset), load(vectors, offset), squares)
    scale = broadcast(1 / np.sqrt(reduce_sum(squares)))
    for offset in range(row * width, (row + 1) * width, SIMD_WIDTH):
        store(vectors, offset, multiply(load(vectors, offset), scale))


@kernel
def fill_vectors(
    code_points: Int32Array,
    offsets: Int32Array,
    table: EmbeddingTable,
    scratch: HashArray,
    rows: Int32Array,
    vectors: Float32Array,
) -> None:
    """Fill `rows` and `vectors`. `scratch` has `n_words + MAX_NGRAMS` items. Each loop prefetches for the next."""
    n_words, width = vectors.shape
    word_hashes = scratch[:n_words]
    ngram_rows = scratch[n_words:]
    for word_id in range(n_words):
        word_hashes[word_id] = hash_pattern(HASH_SEED, code_points, offsets[word_id], offsets[word_id + 1] - 1)
        prefetch_slot(table.hash_index, word_hashes[word_id])
    for word_id in range(n_words):
        rows[word_id] = find_row(table.hash_index, word_hashes[word_id])
        _prefetch_row(table, rows[word_id])
    for word_id in range(n_words):
        row = rows[word_id]
        n_ngrams = 0
        if row < 0:
            start = offsets[word_id]
            end = min(offsets[word_id + 1] - 1, start + _MAX_WORD_LENGTH)
            n_ngrams = _find_ngram_rows(code_points, start, end, table, ngram_rows)
        for lane in range(0, width, SIMD_WIDTH):
            sums = load(table.rows, row * width + lane) if row >= 0 else broadcast(0)
            for index in range(n_ngrams):
                ngram_row = np.int64(ngram_rows[index])
                ngram_vector = load(table.rows, ngram_row * width + lane)
                sums = multiply_add(ngram_vector, broadcast(table.scales[ngram_row]), sums)
            store(vectors, word_id * width + lane, sums)
        _normalize_row(vectors, word_id)


class WordVectors:
    """An embedding table. The first `n_words` rows are words, most frequent first, and the rest are n-grams.

    Args:
        hashes: `(n_rows,)` The pattern hash of each row's word or n-gram.
        table: `(n_rows, width)` The quantized vectors, where `width` is a multiple of `SIMD_WIDTH`.
        scales: `(n_rows,)` The quantization scale of each row.
        n_words: The vocabulary size.
    """

    def __init__(self, hashes: HashArray, table: NDArray[np.int8], scales: Float32Array, n_words: int) -> None:
        self.hashes = hashes
        self.table = table
        self.scales = scales
        self.n_words = n_words
        self.width = int(table.shape[1])
        self.embedding_table = EmbeddingTable(build_hash_index(hashes), table, scales)

    @classmethod
    def from_matrix(cls, words: Sequence[str], matrix: NDArray[Any], ngrams: Sequence[str] = ()) -> Self:
        """Quantize `matrix`, with a row for each of `words` and then `ngrams`. Of equal keys, the first is used."""
        word_hashes = compute_pattern_hashes(normalize_words(words))
        ngram_hashes = compute_pattern_hashes(normalize_words(ngrams), _NGRAM_SEED)
        scales = (np.abs(matrix).max(1) / 127 + 1e-12).astype(np.float32)
        table = pad_to_simd_width(np.rint(matrix / scales[:, None]).astype(np.int8))
        return cls(np.concatenate([word_hashes, ngram_hashes]), table, scales, len(words))

    def embed_words(self, words: WordArrays) -> tuple[Int32Array, Float32Array]:
        """Return each word's vocabulary row or -1, and its unit vector, which is zero if no n-gram of it is known."""
        n_words = len(words.hashes)
        rows = np.empty(n_words, np.int32)
        vectors = np.empty((n_words, self.width), np.float32)
        scratch = np.empty(n_words + MAX_NGRAMS, np.uint64)
        fill_vectors(words.code_points, words.offsets, self.embedding_table, scratch, rows, vectors)
        return rows, vectors

    def drop_vocabulary(self) -> Self:
        """Return a table of only the n-grams, for which every word is out of vocabulary."""
        ngram_rows = slice(self.n_words, None)
        return type(self)(self.hashes[ngram_rows], self.table[ngram_rows], self.scales[ngram_rows], 0)

    def get_vocabulary_vectors(self) -> Float32Array:
        """Return the vocabulary's unit vectors. Shape: `(n_words, width)`."""
        vectors = self.table[: self.n_words].astype(np.float32)
        vectors /= np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1)
        return vectors

    def save(self, path: Path) -> None:
        n_words = np.array([self.n_words])
        tensors = {"hashes": self.hashes, "table": self.table, "scales": self.scales, "n_words": n_words}
        write_tensors(path, tensors, _STORED_KEYS)  # type: ignore[arg-type]

    @classmethod
    def load(cls, path: Path) -> Self:
        tensors = read_tensors(path, _STORED_KEYS)
        sizes = check_shapes(
            path,
            hashes=(tensors["hashes"], np.uint64, ("n_rows",)),
            table=(tensors["table"], np.int8, ("n_rows", "width")),
            scales=(tensors["scales"], np.float32, ("n_rows",)),
            n_words=(tensors["n_words"], (np.int64, np.int32), (1,)),
        )
        width = sizes["width"]
        check_condition(
            path, width % SIMD_WIDTH == 0, f"'table' has width {width}, expected a multiple of {SIMD_WIDTH}"
        )
        check_indices(path, "n_words", tensors["n_words"], sizes["n_rows"] + 1)
        return cls(tensors["hashes"], tensors["table"], tensors["scales"], int(tensors["n_words"][0]))
