"""Look-up keys: one normalized spelling for all the ways in which a word is typed.

A key has no invisible characters, is in lower case with ASCII digits, and composes letters typed in two parts. It has
one apostrophe, one danda, র and ব for ৰ and ৱ, and a colon for the visarga. A word-final colon or degree sign becomes
a dot, so ডঃ, ড:, ড° and ড. have the same key. A vowel sign typed twice counts once.
Keys never appear in the output.
"""

from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from namkosh.core.array_types import HashArray, Int32Array, create_tuple
from namkosh.kernels.hashing import HASH_SEED, hash_code_points
from namkosh.kernels.jit import kernel, unsigned_inline_kernel
from namkosh.text.characters import (
    CHARACTER_TABLES,
    CODE_POINT_BITS,
    COMPOSITION_FIRST,
    COMPOSITION_SECOND,
    DEPENDENT_SIGN,
    FOLD_TABLE_SIZE,
    INVISIBLE,
    SENTENCE_TERMINATOR,
    SPACE,
    CharacterTables,
    encode_code_points,
)

COLON, DOT, RING, _KEY_SEPARATOR = map(ord, ":.°\n")
WORD_FLAG_MASK = 2 * SENTENCE_TERMINATOR - 1
MAX_KEY_EXPANSION = 2
"""A key has at most this many code points for each code point of its word."""


class WordArrays(NamedTuple):
    """The look-up keys of a list of words, such as the distinct words of a batch."""

    code_points: Int32Array
    """The keys, each followed by a line feed."""
    offsets: Int32Array
    """(n_words + 1,) Key `i` is `code_points[offsets[i] : offsets[i + 1] - 1]`."""
    hashes: HashArray
    """(n_words,) The hash of each key. Words that are typed differently are distinct, but may share a key."""
    flags: Int32Array
    """(n_words,) The union of each word's character flags, masked with `WORD_FLAG_MASK`."""

    @property
    def n_words(self) -> int:
        return len(self.hashes)

    def decode_keys(self) -> list[str]:
        """Return the keys as strings."""
        return self.code_points.tobytes().decode("utf-32-le", "surrogatepass").split("\n")[:-1]

    def truncate(self, n_words: int) -> WordArrays:
        """Return a view of the first `n_words` words."""
        code_points, offsets, hashes, flags = self
        arrays = (code_points[: offsets.item(n_words)], offsets[: n_words + 1], hashes[:n_words], flags[:n_words])
        return create_tuple(WordArrays, arrays)


def allocate_word_arrays(max_words: int, n_code_points: int) -> WordArrays:
    """Allocate uninitialized arrays for up to `max_words` words with `n_code_points` code points in total."""
    arrays = (
        np.empty(MAX_KEY_EXPANSION * n_code_points + max_words, np.int32),
        np.empty(max_words + 1, np.int32),
        np.empty(max_words, np.uint64),
        np.empty(max_words, np.int32),
    )
    return create_tuple(WordArrays, arrays)


@unsigned_inline_kernel
def _find_composition(compositions: HashArray, first: int, second: int) -> int:
    """Return the code point that `first` and `second` compose into, or 0."""
    pair = first << CODE_POINT_BITS | second
    low = 0
    high = len(compositions) - 1
    while low < high:
        middle = (low + high) // 2
        if np.int64(compositions[middle]) >> CODE_POINT_BITS < pair:
            low = middle + 1
        else:
            high = middle
    composition = np.int64(compositions[low])
    if composition >> CODE_POINT_BITS != pair:
        return 0
    return composition & ((1 << CODE_POINT_BITS) - 1)  # type: ignore[return-value]


@unsigned_inline_kernel
def write_key(
    code_points: Int32Array, start: int, end: int, key_buffer: Int32Array, offset: int, tables: CharacterTables
) -> int:
    """Write the key of `code_points[start:end]` to `key_buffer` at `offset`, and return the key's end offset."""
    flags = tables.flags
    key_end = offset
    for index in range(start, end):
        code_point = code_points[index]
        if flags[code_point] & (INVISIBLE | SPACE):
            continue
        if code_point < FOLD_TABLE_SIZE:
            code_point = tables.folds[code_point]
            if code_point >= FOLD_TABLE_SIZE:
                key_buffer[key_end] = code_point & 0xFFFF
                key_end += 1
                code_point = np.int32(code_point >> 16)
        is_second_part = flags[code_point] & COMPOSITION_SECOND
        if is_second_part and key_end > offset and flags[key_buffer[key_end - 1]] & COMPOSITION_FIRST:
            composition = _find_composition(tables.compositions, key_buffer[key_end - 1], code_point)
            if composition:
                key_end -= 1
                code_point = np.int32(composition)
        if key_end > offset and key_buffer[key_end - 1] == code_point and flags[code_point] & DEPENDENT_SIGN:
            continue
        key_buffer[key_end] = code_point
        key_end += 1
    if key_end > offset + 1 and key_buffer[key_end - 1] in (COLON, RING):
        key_buffer[key_end - 1] = DOT
    return key_end


@unsigned_inline_kernel
def write_word(
    code_points: Int32Array, start: int, end: int, tables: CharacterTables, words: WordArrays, word_id: int
) -> None:
    """Normalize `code_points[start:end]` into row `word_id` of `words`, whose `offsets[word_id]` must be set."""
    key_start = words.offsets[word_id]
    key_end = write_key(code_points, start, end, words.code_points, key_start, tables)
    words.hashes[word_id] = hash_code_points(HASH_SEED, words.code_points, key_start, key_end)
    words.code_points[key_end] = _KEY_SEPARATOR
    words.offsets[word_id + 1] = key_end + 1
    word_flags = 0
    for index in range(start, end):
        word_flags |= tables.flags[code_points[index]]
    words.flags[word_id] = word_flags & WORD_FLAG_MASK


@kernel
def _write_words(
    code_points: Int32Array, starts: Int32Array, ends: Int32Array, tables: CharacterTables, words: WordArrays
) -> None:
    words.offsets[0] = 0
    for word_id in range(len(starts)):
        write_word(code_points, starts[word_id], ends[word_id], tables, words, word_id)


def normalize_ranges(code_points: Int32Array, starts: Int32Array, ends: Int32Array) -> WordArrays:
    """Return the keys of the non-overlapping ranges `code_points[starts[i] : ends[i]]`."""
    words = allocate_word_arrays(len(starts), len(code_points))
    _write_words(code_points, starts, ends, CHARACTER_TABLES, words)
    return words.truncate(len(starts))


def normalize_words(spellings: Sequence[str]) -> WordArrays:
    """Return the keys of `spellings`, which are not tokenized. Spaces inside a spelling are removed."""
    offsets = np.array([0, *accumulate(map(len, spellings))], np.int32)
    return normalize_ranges(encode_code_points("".join(spellings)), offsets[:-1], offsets[1:])


def key(word: str) -> str:
    """Return the look-up key of one word.

    Args:
        word: The word as it was typed.

    Returns:
        A normalized spelling that is equal for all typing variants of the word.
    """
    return normalize_words([word]).decode_keys()[0]
