"""Hashing of names and context words. Knowledge bases store these hashes, so the functions are part of the format.

A name's spelling hash covers its look-up key without spaces and optional punctuation. Its phonetic hash also omits
silent marks, and uses one letter for each set of letters that writers interchange.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from namkosh.core.array_types import HashArray, Int32Array
from namkosh.kernels.hashing import HASH_SEED, hash_code_points, mix_hash
from namkosh.kernels.jit import inline_kernel, kernel, unsigned_inline_kernel
from namkosh.text.characters import LETTER
from namkosh.text.normalization import WordArrays, normalize_words

CONTEXT_PREFIX_LENGTH = 5
"""A context word is hashed by this many leading code points, which its inflected forms share in any language."""
NO_WORD = -1

_OPTIONAL_PUNCTUATION = "\"',-.:°«»" + "".join(map(chr, range(0x2010, 0x2020)))
_SILENT_MARKS = "\u09cd\u0981\u094d\u093c"  # Viramas, the Bengali candrabindu and the Devanagari nukta.
_EQUIVALENT_LETTERS = """
    িী ুূ ইঈ উঊ নণ সশষ ংঙ
    िी ुू इई उऊ ाॉ आऑ नंँ क\u0958 ख\u0959 ग\u095a ज\u095b फ\u095e
    ිී ුූ ෙේ ොෝ ැෑ නණ ලළ තථ
"""
_OPTIONAL = 0
_SILENT = 1


class NameHashes(NamedTuple):
    """The two hashes of each of a list of names."""

    spelling: HashArray
    phonetic: HashArray


def _build_phonetic_codes() -> NDArray[np.uint16]:
    codes = np.arange(0x2020, dtype=np.uint16)
    codes[[*map(ord, _OPTIONAL_PUNCTUATION)]] = _OPTIONAL
    codes[[*map(ord, _SILENT_MARKS)]] = _SILENT
    for letters in _EQUIVALENT_LETTERS.split():
        codes[[*map(ord, letters)]] = ord(letters[0])
    return codes


_PHONETIC_CODES = _build_phonetic_codes()


@unsigned_inline_kernel
def extend_name_hashes(
    spelling_hash: np.uint64, phonetic_hash: np.uint64, code_points: Int32Array, start: int, end: int
) -> tuple[np.uint64, np.uint64]:
    """Return both running hashes, extended by `code_points[start:end]`."""
    for index in range(start, end):
        code_point = code_points[index]
        phonetic_code = np.int64(_PHONETIC_CODES[code_point] if code_point < len(_PHONETIC_CODES) else code_point)
        if phonetic_code != _OPTIONAL:
            spelling_hash = mix_hash(spelling_hash, code_point)
        if phonetic_code > _SILENT:
            phonetic_hash = mix_hash(phonetic_hash, phonetic_code)
    return spelling_hash, phonetic_hash


@inline_kernel
def hash_context_word(words: WordArrays, word_id: int) -> int:
    """Return the 31-bit hash of a word's prefix, or NO_WORD if the word has no letter."""
    if not words.flags[word_id] & LETTER:
        return NO_WORD
    start = words.offsets[word_id]
    end = min(start + CONTEXT_PREFIX_LENGTH, words.offsets[word_id + 1] - 1)
    prefix_hash = hash_code_points(HASH_SEED, words.code_points, start, end)
    return np.int64(prefix_hash >> np.uint64(33))  # type: ignore[return-value]


@kernel
def _fill_name_hashes(names: WordArrays, hashes: NameHashes) -> None:
    for index in range(len(hashes.spelling)):
        hashes.spelling[index], hashes.phonetic[index] = extend_name_hashes(
            HASH_SEED, HASH_SEED, names.code_points, names.offsets[index], names.offsets[index + 1] - 1
        )


@kernel
def _fill_context_hashes(words: WordArrays, hashes: Int32Array) -> None:
    for word_id in range(len(hashes)):
        hashes[word_id] = hash_context_word(words, word_id)


def hash_names(names: Sequence[str]) -> NameHashes:
    """Return the hashes of `names`. A name that consists only of optional punctuation gets `HASH_SEED`."""
    hashes = NameHashes(np.empty(len(names), np.uint64), np.empty(len(names), np.uint64))
    _fill_name_hashes(normalize_words(names), hashes)
    return hashes


def hash_context_words(words: WordArrays) -> Int32Array:
    """Return `hash_context_word` of each word. Shape: `(n_words,)`."""
    hashes = np.empty(words.n_words, np.int32)
    _fill_context_hashes(words, hashes)
    return hashes
