"""Training skip-gram and CBOW vectors (Mikolov et al. 2013), and fastText's (Bojanowski et al. 2017)."""

from collections.abc import Iterable, Sequence
from itertools import chain

import numpy as np
from scipy.sparse import csr_array

from namkosh.core.array_types import Int32Array
from namkosh.core.progress import track_progress
from namkosh.features.vectors import MAX_NGRAM_LENGTH, MIN_NGRAM_LENGTH, WordVectors
from namkosh.text.batch import Batch
from namkosh.training.config import EmbeddingMethod
from namkosh.training.embeddings.subwords import list_common_ngrams, list_ngrams
from namkosh.training.embeddings.vocabulary import (
    DIMENSION,
    MAX_VOCABULARY_SIZE,
    WINDOW_RADIUS,
    encode_text,
    make_too_little_text_error,
)
from namkosh.training.embeddings.word2vec_kernel import (
    NEGATIVE_COUNT,
    Parameters,
    Samples,
    allocate_scratch,
    update_parameters,
)

_LEARNING_RATE = 0.05
_SUBSAMPLING_THRESHOLD = 1e-4
_NEGATIVE_TABLE_SIZE = 2_000_000
_CHUNK_TOKEN_COUNT = 200_000


def train_word_vectors(
    batches: Iterable[Batch],
    method: EmbeddingMethod = "fasttext",
    *,
    seed: int = 0,
    dimension: int = DIMENSION,
    vocabulary_size: int = MAX_VOCABULARY_SIZE,
) -> WordVectors:
    """Train word vectors on the text of `batches`.

    Args:
        batches: Tokenized raw text. It is read once, and takes four bytes a token in memory.
        method: `skipgram`, `cbow`, or `fasttext`, which is skip-gram with character n-grams. Only `fasttext` gives
            vectors to words outside the vocabulary, and its n-grams are trained on those words too.
        seed: The random seed.
        dimension: The length of a vector, a multiple of 16.
        vocabulary_size: The maximum number of words with a vector of their own.
    """
    words, word_ids = encode_text(batches, None if method == "fasttext" else vocabulary_size)
    if not words:
        raise make_too_little_text_error()
    vocabulary_size = min(vocabulary_size, len(words))
    lengths = range(MIN_NGRAM_LENGTH, MAX_NGRAM_LENGTH + 1) if method == "fasttext" else ()
    ngrams, rows, row_offsets = _assign_rows(words, vocabulary_size, lengths)
    rng = np.random.default_rng(seed % 2**64)
    inputs = rng.random((vocabulary_size + len(ngrams), dimension), np.float32)
    inputs[:] = (2 * inputs - 1) / dimension
    model = Parameters(inputs, np.zeros((len(words), dimension), np.float32), rows, row_offsets)
    _run_epochs(model, word_ids, rng, is_cbow=method == "cbow")

    row_counts = np.diff(row_offsets)
    averaging = csr_array((1 / row_counts.repeat(row_counts), rows, row_offsets), (len(words), len(inputs)))
    word_vectors = averaging[:vocabulary_size] @ inputs
    matrix = np.concatenate([word_vectors, inputs[vocabulary_size:]])
    # The words' mean vector distinguishes no two words.
    return WordVectors.from_matrix(words[:vocabulary_size], matrix - word_vectors.mean(0), ngrams)


def _assign_rows(
    words: Sequence[str], vocabulary_size: int, ngram_lengths: Sequence[int]
) -> tuple[list[str], Int32Array, Int32Array]:
    """Return the most common n-grams, and the `rows` and `row_offsets` of `Parameters`."""
    ngram_rows = {ngram: row for row, ngram in enumerate(list_common_ngrams(words, ngram_lengths), vocabulary_size)}
    rows_by_word = [
        [ngram_rows[ngram] for ngram in list_ngrams(word, ngram_lengths) if ngram in ngram_rows] for word in words
    ]
    for word_id in range(vocabulary_size):
        rows_by_word[word_id].append(word_id)
    row_offsets = np.cumsum([0, *map(len, rows_by_word)], dtype=np.int32)
    return list(ngram_rows), np.fromiter(chain.from_iterable(rows_by_word), np.int32), row_offsets


def _run_epochs(model: Parameters, word_ids: Int32Array, rng: np.random.Generator, *, is_cbow: bool) -> None:
    """Train on chunks of the text in random order, with a learning rate that decays linearly."""
    counts = np.bincount(word_ids + 1)[1:]
    ratios = _SUBSAMPLING_THRESHOLD * counts.sum() / counts
    keep_probabilities = np.append(np.sqrt(ratios) + ratios, 1).astype(np.float32)  # The last is that of id -1.
    weights = np.sqrt(counts)
    negative_table = np.arange(len(counts), dtype=np.int32).repeat(
        np.ceil(weights * _NEGATIVE_TABLE_SIZE / weights.sum()).astype(np.int64)
    )
    chunk_starts = np.arange(0, len(word_ids), _CHUNK_TOKEN_COUNT)
    schedule = np.concatenate([rng.permutation(chunk_starts) for _ in range(_choose_epoch_count(int(counts.sum())))])
    scratch = allocate_scratch(model.inputs.shape[1])
    for step, start in enumerate(track_progress(schedule, "Learning word vectors", len(schedule))):
        chunk = word_ids[start : start + _CHUNK_TOKEN_COUNT]
        chunk = chunk[rng.random(len(chunk), np.float32) < keep_probabilities[chunk]]
        radii = rng.integers(1, WINDOW_RADIUS + 1, len(chunk), np.int32)
        negative_ids = negative_table[rng.integers(0, len(negative_table), (len(chunk), NEGATIVE_COUNT), np.int32)]
        rate = _LEARNING_RATE * (1 - step / len(schedule))
        update_parameters(model, Samples(chunk, radii, negative_ids), is_cbow, rate, scratch)


def _choose_epoch_count(token_count: int) -> int:
    """Return more epochs for less text."""
    if token_count < 1_000_000:
        return 30
    return 15 if token_count < 5_000_000 else 8
