"""The linker's scratch state for each mention, and the first pass, which fills it with candidates."""

from typing import Any, NamedTuple

import numpy as np

from namkosh.core.array_types import Int32Array, StructuredArray
from namkosh.kernels.hashing import find_row
from namkosh.kernels.jit import inline_kernel
from namkosh.linking.admin_levels import NO_LEVEL, LevelTables, count_candidates_at_level
from namkosh.linking.candidates import NOT_FOUND, CandidateRange, NameQuery, SuffixEdits, find_candidates
from namkosh.linking.record import ENTRY_LABELS
from namkosh.linking.schema import KnowledgeBaseArrays
from namkosh.text.batch import TokenArrays
from namkosh.text.normalization import WordArrays

MENTION_STATE_DTYPE = np.dtype(
    [
        ("start", np.int32),  # This field and the next three are a `CandidateRange`.
        ("end", np.int32),
        ("group_start", np.int32),
        ("group_end", np.int32),
        ("level", np.int32),  # The level that candidates must have, or NO_LEVEL.
        ("word_level", np.int32),  # The level of the mention's level word, whether or not it restricts candidates.
        ("list_level", np.int32),  # The level of the list that the mention is in, which candidates should have.
        ("is_place", np.int32),
        ("is_genitive", np.int32),
        ("is_nested", np.int32),  # Whether it lies inside another mention. It then has no effect on outer mentions.
        ("parent_mention", np.int32),  # The index of the mention that the text says contains this one, or NOT_FOUND.
    ]
)

LABEL_FIT_DTYPE = np.dtype(
    [
        ("type_hash", np.int32),  # The label, hashed as an entry type.
        ("is_linkable", np.int32),
        ("is_place", np.int32),
        ("scores", np.float32, len(ENTRY_LABELS)),  # The score of an entry with each of ENTRY_LABELS.
    ]
)
"""How one of the tagger's labels fits entries."""
IMPOSSIBLE = -1e9
"""The score of a candidate that must not be chosen."""

_LOCATION = ENTRY_LABELS.index("LOC")


class LinkerTables(NamedTuple):
    """The linker's constant arrays."""

    kb: KnowledgeBaseArrays
    label_fits: StructuredArray
    suffix_edits: SuffixEdits
    levels: LevelTables


@inline_kernel
def widen_integer(value: Any) -> int:
    """Return a field of any integer type as an int64, to which `inline_kernel` converts its arguments."""
    return value  # type: ignore[no-any-return]


@inline_kernel
def starts_sentence(token: int, sentence_offsets: Int32Array) -> bool:
    """Return whether `token` is the first of a sentence."""
    low = 0
    size = len(sentence_offsets)
    while size > 1:
        half = size // 2
        if sentence_offsets[low + half] <= token:
            low += half
        size -= half
    return bool(sentence_offsets[low] == token)


@inline_kernel
def _store_candidates(state: StructuredArray, candidate_range: CandidateRange, level: int) -> None:
    state["start"] = candidate_range.start
    state["end"] = candidate_range.end
    state["group_start"] = candidate_range.group_start
    state["group_end"] = candidate_range.group_end
    state["level"] = level


@inline_kernel
def _apply_level_word(
    mention: StructuredArray,
    state: StructuredArray,
    token: int,
    word_ids: Int32Array,
    words: WordArrays,
    tables: LinkerTables,
    key_buffer: Int32Array,
) -> bool:
    """Update `state` for the level word at `token`, and return whether that word decided the candidates.

    The name must precede the word uninflected: "X's district office" is not about the district of X.
    """
    form = tables.levels.word_forms[find_row(tables.levels.form_index, words.hashes[word_ids[token]])]
    level = widen_integer(form["level"])
    type_levels = tables.levels.type_levels
    is_inside_span = token < mention["end_token"]
    state["word_level"] = level
    if is_inside_span and state["end"]:
        start = widen_integer(state["start"])
        if count_candidates_at_level(tables.kb, start, widen_integer(state["end"]), level, type_levels):
            state["level"] = level
        return True

    bare_range = named_range = CandidateRange(0, 0, 0, 0)
    for edit_row in (
        widen_integer(0),
        widen_integer(form["edit_row"]),
    ):  # The name alone, and then with the word's lemma.
        query = NameQuery(widen_integer(mention["start_token"]), token, edit_row, False)
        named_range, _ = find_candidates(tables.kb, query, tables.suffix_edits, word_ids, words, key_buffer)
        if count_candidates_at_level(tables.kb, named_range.start, named_range.end, level, type_levels):
            _store_candidates(state, named_range, level)
            return True
        if edit_row == 0:
            bare_range = named_range
    if named_range.end:
        _store_candidates(state, named_range, NO_LEVEL)
        return True
    if bare_range.end and not is_inside_span:
        _store_candidates(state, bare_range, level)
        return True
    if bare_range.group_end and not state["end"]:  # Only a named parent can choose among these.
        _store_candidates(state, CandidateRange(0, 0, bare_range.group_start, bare_range.group_end), level)
    return False


@inline_kernel
def initialize_state(
    mention: StructuredArray,
    state: StructuredArray,
    tokens: TokenArrays,
    words: WordArrays,
    tables: LinkerTables,
    key_buffer: Int32Array,
) -> None:
    """Fill `state` with the candidates of `mention`, narrowed by a level word at its end or directly after it."""
    _store_candidates(state, CandidateRange(0, 0, 0, 0), NO_LEVEL)
    state["word_level"] = state["list_level"] = NO_LEVEL
    state["is_place"] = state["is_genitive"] = 0
    state["parent_mention"] = NOT_FOUND
    if mention["label_id"] < 0 or not tables.label_fits[mention["label_id"]]["is_linkable"]:
        return
    label_fit = tables.label_fits[mention["label_id"]]
    start_token = widen_integer(mention["start_token"])
    end_token = widen_integer(mention["end_token"])
    query = NameQuery(start_token, end_token, widen_integer(mention["suffix_id"]), True)
    candidate_range, edit_row = find_candidates(
        tables.kb, query, tables.suffix_edits, tokens.word_ids, words, key_buffer
    )
    _store_candidates(state, candidate_range, NO_LEVEL)
    state["is_place"] = label_fit["is_place"]
    state["is_genitive"] = tables.suffix_edits.rows[edit_row]["is_genitive"]
    if label_fit["scores"][_LOCATION] < IMPOSSIBLE / 2:
        return
    for token in range(max(end_token - 1, start_token + 1), min(end_token + 1, len(tokens.word_ids))):
        form_row = find_row(tables.levels.form_index, words.hashes[tokens.word_ids[token]])
        if form_row == NOT_FOUND or tables.levels.word_forms[form_row]["level"] == NO_LEVEL:
            continue
        if token == end_token and starts_sentence(token, tokens.sentence_offsets):
            continue
        if _apply_level_word(mention, state, token, tokens.word_ids, words, tables, key_buffer):
            break
