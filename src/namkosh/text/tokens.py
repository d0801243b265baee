"""The token arrays of a batch, and the deduplication of tokens into words."""

from typing import NamedTuple

import numpy as np

from namkosh.core.array_types import HashArray, Int32Array
from namkosh.kernels.hashing import HASH_SEED, hash_code_points, insert_key, prefetch_slot
from namkosh.kernels.jit import unsigned_inline_kernel
from namkosh.text.characters import CharacterTables
from namkosh.text.normalization import WordArrays, write_word

_PREFETCH_DISTANCE = 8
"""In tokens."""


class TokenArrays(NamedTuple):
    """The texts, sentences and tokens of a batch. Tokens are numbered through the whole batch."""

    code_points: Int32Array
    """The code points of `Batch.text`, with spaces for the line breaks inside sentences."""
    text_offsets: Int32Array
    """(n_texts + 1,) The offset of each text in `code_points`. A line feed follows each text."""
    sentence_offsets: Int32Array
    """(n_sentences + 1,) Each sentence's first token, and then the token count. No sentence is empty."""
    sentence_text_ids: Int32Array
    """(n_sentences,) The index of each sentence's text."""
    starts: Int32Array
    """(n_tokens,) Each token's start offset in `code_points`."""
    ends: Int32Array
    """(n_tokens,) Each token's exclusive end offset."""
    word_ids: Int32Array
    """(n_tokens,) Each token's row in `Batch.words`. Words are numbered in order of first occurrence."""


def allocate_word_table(max_tokens: int) -> HashArray:
    """Allocate the uninitialized hash table that `index_words` needs for up to `max_tokens` tokens."""
    return np.empty(3 * max_tokens + 2, np.uint64)


@unsigned_inline_kernel
def index_words(
    tokens: TokenArrays, n_tokens: int, tables: CharacterTables, word_table: HashArray, words: WordArrays
) -> int:
    """Give identically spelt tokens one word id, fill `tokens.word_ids` and `words`, and return the word count."""
    n_slots = 1
    while n_slots <= n_tokens + n_tokens // 2:
        n_slots *= 2
    spelling_index = word_table[:n_slots]
    for slot in range(n_slots):
        spelling_index[slot] = 0
    spelling_hashes = words.hashes  # A word overwrites only the hash of a token that has been indexed.
    for token in range(n_tokens):
        spelling_hashes[token] = hash_code_points(
            HASH_SEED, tokens.code_points, tokens.starts[token], tokens.ends[token]
        )
    words.offsets[0] = 0
    n_words = 0
    for token in range(n_tokens):
        prefetch_slot(spelling_index, spelling_hashes[min(token + _PREFETCH_DISTANCE, n_tokens - 1)])
        word_id = insert_key(spelling_index, spelling_hashes[token], n_words)
        tokens.word_ids[token] = word_id
        if word_id == n_words:
            write_word(tokens.code_points, tokens.starts[token], tokens.ends[token], tables, words, word_id)
            n_words += 1
    return n_words
