"""Look-up of phrases and case suffixes, shared by the tables of amounts and of names."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from namkosh.core.array_types import HashArray, Int32Array
from namkosh.kernels.hashing import HASH_SEED, build_hash_index, find_row, mix_hash
from namkosh.kernels.jit import unsigned_inline_kernel
from namkosh.text.normalization import key, normalize_words

TOKEN_SEPARATOR = "_"
"""Separates the tokens of a phrase in a table."""
SUFFIX_MARKER = "~"
"""Starts a suffix's key, to distinguish it from a word with the same letters."""
KEY_TERMINATOR = ord("\n")

_SUFFIX_MARKER_CODE = ord(SUFFIX_MARKER)
MAX_SUFFIX_LENGTH = 12
_MAX_EXTRA_CODE_POINTS = 3
"""How much longer than its key a suffix can be typed, with joiners or decomposed letters."""


def expand_spellings(entries: str) -> list[str]:
    """Split `entries` at whitespace, and add each phrase again without its token separators."""
    words = entries.split()
    if TOKEN_SEPARATOR not in entries:
        return words
    return words + [word.replace(TOKEN_SEPARATOR, "") for word in words if TOKEN_SEPARATOR in word]


def compute_keys(words: Sequence[str]) -> list[str]:
    """Return the look-up key of each word."""
    return normalize_words(words).decode_keys()


def build_prefix_index(keys: Sequence[str]) -> HashArray:
    """Index `keys`, followed by all their proper prefixes, so that a letter-by-letter search can stop early."""
    prefixes = {entry_key[:end] for entry_key in keys for end in range(1, len(entry_key))}
    return build_hash_index(normalize_words([*keys, *sorted(prefixes)]).hashes)


@unsigned_inline_kernel
def find_suffix_row(key_code_points: Int32Array, offset: int, hash_index: HashArray, n_entries: int) -> int:
    """Return the row of the suffix that runs from `offset` to the end of its key, or 0 if there is none."""
    state = mix_hash(HASH_SEED, np.int64(_SUFFIX_MARKER_CODE))
    for index in range(offset, offset + MAX_SUFFIX_LENGTH):
        if key_code_points[index] == KEY_TERMINATOR:
            row = find_row(hash_index, state)
            return row if 0 < row < n_entries else 0
        state = mix_hash(state, key_code_points[index])
    return 0


def remove_suffix(text: str, suffix: str) -> str:
    """Remove `suffix` from a `text` whose key ends with it, however its letters were typed."""
    stem = text.removesuffix(suffix)
    if len(stem) < len(text):
        return stem
    suffix_key = _get_cached_key(suffix)
    for length in range(1, len(suffix) + _MAX_EXTRA_CODE_POINTS + 1):
        if _get_cached_key(text[-length:]) == suffix_key:
            return text[:-length]
    return text


_get_cached_key = lru_cache(maxsize=8192)(key)
