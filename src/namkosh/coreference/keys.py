"""The hashes by which a name is compared with others."""

from typing import Any

import numpy as np

from namkosh.core.array_types import Int32Array
from namkosh.coreference.lexicon import (
    CASE_SUFFIX,
    CITATION_SUFFIX,
    DISTINGUISHING,
    HONORIFIC,
    LOCATION,
    LOCATION_SUFFIX,
    MIN_CITATION_STEM_LENGTH,
    NO_ALIAS,
    ORGANIZATION,
    ORGANIZATION_PREFIX,
    ORGANIZATION_SUFFIX,
    PERSON,
    LexiconArrays,
    find_entry,
)
from namkosh.coreference.state import (
    FIRST_STRIPPED_READING,
    MAX_WORDS,
    N_READINGS,
    N_WORD_SLOTS,
    STEM_READING,
    SURFACE_READING,
    Scratch,
)
from namkosh.kernels.hashing import HASH_SEED, hash_code_points
from namkosh.kernels.jit import inline_kernel, unsigned_inline_kernel
from namkosh.matching.spelling_folds import fold_spelling
from namkosh.text.characters import DIGIT, NEWLINE, SPACE
from namkosh.text.normalization import DOT, write_key

_SPACE, _HYPHEN, _UNDERSCORE, _SLASH = map(ord, " -_/")
_MAX_SUFFIX_LENGTH = 6
_MIN_STRIPPED_LENGTH = 4
"""A shorter word plus a suffix is too often another name, as মনি and মনির are."""

type _Bounds = tuple[Any, Any, Any]
"""The offsets in `Scratch.letters` of a reading's start, of its last word and of its end."""


@unsigned_inline_kernel
def fold_words(code_points: Int32Array, start: int, end: int, lexicon: LexiconArrays, scratch: Scratch) -> int:
    """Write the name key of `code_points[start:end]` and its word offsets to `scratch`, and return its word count."""
    flags = lexicon.characters.flags
    letters = scratch.letters
    scratch.word_offsets[0] = 0
    n_words = 0
    word_start = start
    for index in range(start, end + 1):
        if index < end:
            code_point = code_points[index]
            if not flags[code_point] & (SPACE | NEWLINE) and code_point not in (DOT, _HYPHEN, _UNDERSCORE):
                continue
        offset = scratch.word_offsets[n_words]
        key_start = offset
        if offset and word_start < index and flags[letters[offset - 1]] & flags[code_points[word_start]] & DIGIT:
            letters[offset] = _SLASH  # 1.5 is not 15.
            key_start += 1
        key_end = write_key(code_points, word_start, index, letters, key_start, lexicon.characters)
        key_end = fold_spelling(letters, key_start, key_end, lexicon.folds)
        if key_end > key_start:
            n_words += 1
            scratch.word_offsets[n_words] = key_end
        word_start = index + 1
    return n_words


@inline_kernel
def hash_letters(start: int, end: int, scratch: Scratch) -> np.uint64:
    """Return the hash of `scratch.letters[start:end]`."""
    return hash_code_points(HASH_SEED, scratch.letters, start, end)


@inline_kernel
def get_flags(start: int, end: int, lexicon: LexiconArrays, scratch: Scratch) -> int:
    """Return the flags of the word lists that have `scratch.letters[start:end]`."""
    return int(find_entry(hash_letters(start, end, scratch), lexicon)["flags"])


@inline_kernel
def hash_stem(start: int, end: int, lexicon: LexiconArrays, scratch: Scratch) -> np.uint64:
    """Return the hash of `scratch.letters[start:end]` without a citation suffix."""
    if end - start > MIN_CITATION_STEM_LENGTH and get_flags(end - 1, end, lexicon, scratch) & CITATION_SUFFIX:
        end -= 1
    return hash_letters(start, end, scratch)


@inline_kernel
def _trim_words(
    word_range: tuple[Any, Any], first_flag: int, last_flag: int, lexicon: LexiconArrays, scratch: Scratch
) -> tuple[int, int]:
    """Return `word_range` without its last words that have `last_flag` and its first that have `first_flag`."""
    offsets = scratch.word_offsets
    first, end = word_range
    while last_flag and end - first > 1 and get_flags(offsets[end - 1], offsets[end], lexicon, scratch) & last_flag:
        end -= 1
    while (
        first_flag and end - first > 1 and get_flags(offsets[first], offsets[first + 1], lexicon, scratch) & first_flag
    ):
        first += 1
    return first, end


@inline_kernel
def _set_reading(name: Any, reading: int, bounds: _Bounds, lexicon: LexiconArrays, scratch: Scratch) -> None:
    """Hash one reading of a name, and of its last word if it is a person's."""
    start, last_word_start, end = bounds
    if name["name_class"] != PERSON:
        name["keys"][reading] = hash_stem(start, end, lexicon, scratch)
        return
    name["keys"][reading] = hash_letters(start, end, scratch)
    if reading != STEM_READING:
        name["words"][MAX_WORDS + reading - 1] = hash_letters(last_word_start, end, scratch)


@inline_kernel
def _set_stripped_readings(name: Any, bounds: _Bounds, lexicon: LexiconArrays, scratch: Scratch) -> None:
    """Hash the readings in which the name still ends in a case suffix that the analyzer missed."""
    start, last_word_start, end = bounds
    reading = FIRST_STRIPPED_READING
    min_stem_end = max(end - _MAX_SUFFIX_LENGTH, start + _MIN_STRIPPED_LENGTH, last_word_start + 2)
    for stem_end in range(min_stem_end, end):
        if reading < N_READINGS and get_flags(stem_end, end, lexicon, scratch) & CASE_SUFFIX:
            _set_reading(name, reading, (start, last_word_start, stem_end), lexicon, scratch)
            reading += 1


@inline_kernel
def _set_words(name: Any, first_word: int, lexicon: LexiconArrays, scratch: Scratch) -> None:
    """Hash each word of a person's name."""
    for slot in range(min(name["n_words"], MAX_WORDS)):
        word = first_word + slot
        word_hash = hash_letters(scratch.word_offsets[word], scratch.word_offsets[word + 1], scratch)
        entry = find_entry(word_hash, lexicon)
        name["words"][slot] = entry["synonym_hash"] if entry["synonym_hash"] else word_hash
        if entry["flags"] & DISTINGUISHING:
            name["is_distinguished"] = True


@inline_kernel
def _set_core_keys(name: Any, lexicon: LexiconArrays, scratch: Scratch) -> None:
    """Hash the name of a place or organization without the words that later mentions may omit."""
    offsets = scratch.word_offsets
    is_location = name["name_class"] == LOCATION
    first_flag = 0 if is_location else ORGANIZATION_PREFIX
    last_flag = LOCATION_SUFFIX if is_location else ORGANIZATION_SUFFIX
    first, end = _trim_words((0, np.int64(name["n_words"])), first_flag, last_flag, lexicon, scratch)
    if end < name["n_words"]:
        name["core_keys"][0] = hash_stem(0, offsets[end], lexicon, scratch)
    if first:
        name["core_keys"][1] = hash_stem(offsets[first], offsets[end], lexicon, scratch)


@inline_kernel
def _set_alias(name: Any, lexicon: LexiconArrays) -> None:
    """Look the name up among the well-known short forms. A form of several whole words is not expanded."""
    entry = find_entry(name["keys"][STEM_READING], lexicon)
    for reading in range(SURFACE_READING, N_READINGS):
        if entry["alias_id"] == NO_ALIAS and name["keys"][reading]:
            entry = find_entry(name["keys"][reading], lexicon)
    name["alias_id"] = entry["alias_id"]
    is_abbreviated = name["n_words"] == 1 or name["is_dotted"] or name["n_letters"] <= 3 * name["n_words"]
    if is_abbreviated and name["n_letters"] < entry["full_length"]:
        name["expansion_id"] = entry["alias_id"]


@inline_kernel
def clear_keys(name: Any) -> None:
    """Reset the fields that `compute_keys` sets, which leaves a name that matches no other."""
    for reading in range(N_READINGS):
        name["keys"][reading] = 0
    for slot in range(N_WORD_SLOTS):
        name["words"][slot] = 0
    name["core_keys"][0] = 0
    name["core_keys"][1] = 0
    name["n_words"] = 0
    name["n_letters"] = 0
    name["alias_id"] = NO_ALIAS
    name["expansion_id"] = NO_ALIAS
    name["is_dotted"] = False
    name["has_space"] = False
    name["has_hyphen"] = False
    name["has_honorific"] = False
    name["is_distinguished"] = False


@inline_kernel
def _remove_suffix(name: Any, n_words: int, suffix_edit: Int32Array, lexicon: LexiconArrays, scratch: Scratch) -> int:
    """Hash the surface reading, apply `suffix_edit` to the key in `scratch`, and return its new word count."""
    offsets = scratch.word_offsets
    stem_end = offsets[n_words] - suffix_edit[0]
    if not suffix_edit[0] or stem_end <= 0:
        return n_words
    _set_reading(
        name, SURFACE_READING, (0, np.int64(offsets[n_words - 1]), np.int64(offsets[n_words])), lexicon, scratch
    )
    while offsets[n_words - 1] >= stem_end:
        n_words -= 1
    if suffix_edit[1]:
        scratch.letters[stem_end] = suffix_edit[1]
        stem_end += 1
    offsets[n_words] = stem_end
    return n_words


@unsigned_inline_kernel
def compute_keys(
    name: Any, code_points: Int32Array, suffix_edit: Int32Array, lexicon: LexiconArrays, scratch: Scratch
) -> None:
    """Set the hashes and counts of a cleared `NAME_DTYPE` record from its offsets and its class.

    Args:
        name: The record.
        code_points: The text.
        suffix_edit: The row of `encode_suffix_edits` for the suffix that the analyzer found.
        lexicon: The word lists.
        scratch: Its `letters` and `word_offsets` are overwritten.
    """
    n_words = fold_words(code_points, name["start"], name["end"], lexicon, scratch)
    if not n_words:
        return
    for index in range(name["start"], name["end"]):
        name["is_dotted"] |= code_points[index] == DOT
        name["has_hyphen"] |= code_points[index] == _HYPHEN
        name["has_space"] |= code_points[index] == _SPACE
    n_words = _remove_suffix(name, n_words, suffix_edit, lexicon, scratch)
    honorific_flag = HONORIFIC if name["name_class"] == PERSON else 0
    first, end = _trim_words((0, n_words), honorific_flag, honorific_flag, lexicon, scratch)
    offsets = scratch.word_offsets
    name["n_words"] = end - first
    name["n_letters"] = offsets[end] - offsets[first]
    name["has_honorific"] = end - first < n_words
    bounds = (np.int64(offsets[first]), np.int64(offsets[end - 1]), np.int64(offsets[end]))
    _set_reading(name, STEM_READING, bounds, lexicon, scratch)
    _set_stripped_readings(name, bounds, lexicon, scratch)
    if name["name_class"] == PERSON:
        _set_words(name, first, lexicon, scratch)
        return
    for word in range(min(n_words, MAX_WORDS)):
        name["initials"][word] = scratch.letters[offsets[word]]
    if name["name_class"] in (LOCATION, ORGANIZATION):
        _set_core_keys(name, lexicon, scratch)
        _set_alias(name, lexicon)
