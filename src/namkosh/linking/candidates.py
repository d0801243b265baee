"""Candidate generation: from a mention to the entries that have its name."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from namkosh.core.array_types import Int32Array, StructuredArray
from namkosh.kernels.hashing import HASH_SEED, find_row
from namkosh.kernels.jit import inline_kernel, kernel
from namkosh.linking.name_hashing import extend_name_hashes
from namkosh.linking.respelling import AS_WRITTEN, MAX_EXPANSION, N_SPELLING_VARIANTS, write_spelling_variant
from namkosh.linking.schema import KnowledgeBaseArrays
from namkosh.text.normalization import WordArrays, normalize_words

NOT_FOUND = -1
MIN_APPROXIMATE_LENGTH = 5
"""A name of fewer code points is not matched phonetically, nor without other suffixes: too many names would match."""
KEY_BUFFER_SIZE = 4096
"""Code points. A mention whose key may not fit has no candidates."""

MAX_SUFFIX_LENGTH = 16
_SUFFIX_DTYPE = np.dtype(
    [
        ("n_removed", np.int32),
        ("n_restored", np.int32),
        ("removed", np.int32, MAX_SUFFIX_LENGTH),
        ("restored", np.int32, MAX_SUFFIX_LENGTH),
        ("is_genitive", np.int32),
        ("min_stem_length", np.int32),  # Applies only to a fallback suffix.
    ]
)
"""An edit of a name's end: the code points to remove, and those to append in their place."""


class SuffixEdits(NamedTuple):
    """The edits with which a mention is looked up."""

    rows: StructuredArray
    """The name analyzer's suffixes by `suffix_id`, the level words, and the fallback suffixes. Row 0 is no edit."""
    first_fallback_row: int


class NameQuery(NamedTuple):
    """A range of tokens to look up."""

    start_token: int
    end_token: int
    suffix_id: int
    """The row of the edit to try first."""
    is_inflected: bool
    """Whether the last token may have a suffix, so that other edits are tried after the first."""


class CandidateRange(NamedTuple):
    """The result of a look-up, as indices into `KnowledgeBaseArrays.candidates`. Either range can be empty."""

    start: int
    """With `end`, the candidates of the matching spelling."""
    end: int
    group_start: int
    """With `group_end`, the candidates of all spellings with the same phonetic hash."""
    group_end: int


def encode_suffixes(
    suffixes: Sequence[tuple[str, str]], genitive_endings: Sequence[str], min_stem_length: int = MIN_APPROXIMATE_LENGTH
) -> StructuredArray:
    """Return `_SUFFIX_DTYPE` rows for `(removed, restored)` pairs. Those with one of `genitive_endings` are flagged."""
    keys = normalize_words([letters for pair in suffixes for letters in pair]).decode_keys()
    genitive_keys = tuple(normalize_words(genitive_endings).decode_keys())
    rows = [
        (
            len(removed),
            len(restored),
            _pad_key(removed),
            _pad_key(restored),
            removed.endswith(genitive_keys),
            min_stem_length,
        )
        for removed, restored in zip(keys[::2], keys[1::2], strict=True)
    ]
    return np.array(rows, _SUFFIX_DTYPE)


def _pad_key(key: str) -> list[int]:
    return [*map(ord, key.ljust(MAX_SUFFIX_LENGTH, "\0"))]


@inline_kernel
def _find_by_hashes(
    kb: KnowledgeBaseArrays, spelling_hash: np.uint64, phonetic_hash: np.uint64, length: int
) -> CandidateRange:
    """Find the candidates of a spelling or, if all spellings of its phonetic group prefer one entry, of the first."""
    group_start = find_row(kb.name_index, phonetic_hash)
    if group_start == NOT_FOUND:
        return CandidateRange(0, 0, 0, 0)
    start = end = 0
    first = kb.candidates[group_start]
    is_unambiguous = length >= MIN_APPROXIMATE_LENGTH
    group_end = group_start
    is_last_block = False
    while not is_last_block:
        block_start = group_end
        candidate = kb.candidates[block_start]
        group_end += candidate["n_remaining"]
        is_last_block = candidate["is_last_block"] != 0
        is_unambiguous &= candidate["entry"] == first["entry"]
        if candidate["spelling_hash"] == np.uint32(spelling_hash):
            if end == 0:
                start = block_start
            end = group_end
    if end == 0 and is_unambiguous:
        start = group_start
        end = group_start + first["n_remaining"]
    return CandidateRange(start, end, group_start, group_end)


@inline_kernel
def _ends_with_suffix(key: Int32Array, stem_end: int, suffix: StructuredArray) -> bool:
    index = suffix["n_removed"] - 1
    while index >= 0 and key[stem_end + index] == suffix["removed"][index]:
        index -= 1
    return bool(index < 0)


@inline_kernel
def _find_with_suffixes(
    kb: KnowledgeBaseArrays, query: NameQuery, edits: SuffixEdits, key: Int32Array, last_word_start: int, length: int
) -> tuple[CandidateRange, int]:
    """Look up `key[:length]` with the query's edit, then unchanged, then without each fallback suffix that it has.

    Return the first range with a matching spelling, else the first with a phonetic group, and the row of its edit.
    """
    prefix_spelling, prefix_phonetic = extend_name_hashes(HASH_SEED, HASH_SEED, key, 0, last_word_start)
    best_range = CandidateRange(0, 0, 0, 0)
    attempt_end = len(edits.rows) - edits.first_fallback_row if query.is_inflected else -1
    for attempt in range(-2, attempt_end):
        if attempt == -1 and not query.suffix_id:
            continue
        row = query.suffix_id if attempt == -2 else 0 if attempt == -1 else edits.first_fallback_row + attempt
        suffix = edits.rows[row]
        stem_end = max(length - suffix["n_removed"], last_word_start)
        if attempt >= 0:
            is_long_enough = stem_end > last_word_start + 1 and stem_end >= suffix["min_stem_length"]
            if not (is_long_enough and _ends_with_suffix(key, stem_end, suffix)):
                continue
        spelling, phonetic = extend_name_hashes(prefix_spelling, prefix_phonetic, key, last_word_start, stem_end)
        spelling, phonetic = extend_name_hashes(spelling, phonetic, suffix["restored"], 0, suffix["n_restored"])
        match_length = stem_end if query.is_inflected else stem_end + suffix["n_restored"]
        candidate_range = _find_by_hashes(kb, spelling, phonetic, match_length)
        if candidate_range.end:
            return candidate_range, row
        if not best_range.group_end:
            best_range = candidate_range
    return best_range, query.suffix_id


@inline_kernel
def find_candidates(
    kb: KnowledgeBaseArrays,
    query: NameQuery,
    edits: SuffixEdits,
    word_ids: Int32Array,
    words: WordArrays,
    key_buffer: Int32Array,
) -> tuple[CandidateRange, int]:
    """Look up `query` as it is written, and then in its other spellings.

    Return the candidates and the row of the edit that found them. `key_buffer` is scratch space.
    """
    best_range = CandidateRange(0, 0, 0, 0)
    for variant in range(N_SPELLING_VARIANTS):
        length = last_word_start = 0
        is_new = variant == AS_WRITTEN
        for token in range(query.start_token, query.end_token):
            start = words.offsets[word_ids[token]]
            end = words.offsets[word_ids[token] + 1] - 1
            if length + MAX_EXPANSION * (end - start) > len(key_buffer):
                return best_range, query.suffix_id
            last_word_start = length
            length, is_changed = write_spelling_variant(words.code_points, start, end, variant, key_buffer, length)
            is_new |= is_changed
        if is_new:
            candidate_range, row = _find_with_suffixes(kb, query, edits, key_buffer, last_word_start, length)
            if candidate_range.end:
                return candidate_range, row
            if not best_range.group_end:
                best_range = candidate_range
    return best_range, query.suffix_id


@kernel
def find_key_candidates(kb: KnowledgeBaseArrays, key: Int32Array, key_buffer: Int32Array) -> tuple[int, int]:
    """Return the start and end of the candidates of an uninflected name. `key` ends with its separator."""
    for variant in range(N_SPELLING_VARIANTS):
        length, _ = write_spelling_variant(key, 0, len(key) - 1, variant, key_buffer, 0)
        spelling_hash, phonetic_hash = extend_name_hashes(HASH_SEED, HASH_SEED, key_buffer, 0, length)
        candidate_range = _find_by_hashes(kb, spelling_hash, phonetic_hash, length)
        if candidate_range.end:
            return candidate_range.start, candidate_range.end
    return 0, 0
