"""Candidate ranking, and the kernel that runs all passes of the linker.

A candidate's score is its log prior, plus the fit of its type to the label, plus a bonus if an ancestor is mentioned
nearby, plus the log probability of the surrounding words under HelaNER's equation 4:

    p(word | entry) = (times seen with the entry + 1) / (words seen with the entry + vocabulary size)

Only a fixed window of the mention's own text is read, so time is linear in the text's length.
"""

from typing import NamedTuple

import numpy as np

from namkosh.core.array_types import Float32Array, Int32Array, StructuredArray
from namkosh.kernels.jit import inline_kernel, kernel
from namkosh.linking.admin_levels import count_candidates_at_level, get_entry_levels, is_eligible_at_level
from namkosh.linking.candidates import KEY_BUFFER_SIZE, NOT_FOUND
from namkosh.linking.containment import (
    MAX_ANCESTORS,
    count_steps_to_named_parent,
    find_parent_mention,
    is_unconstrained,
    relink_named_parents,
)
from namkosh.linking.coordination import infer_list_levels
from namkosh.linking.mention_state import IMPOSSIBLE, LinkerTables, initialize_state
from namkosh.linking.name_hashing import NO_WORD, hash_context_word
from namkosh.linking.schema import NO_ENTRY, KnowledgeBaseArrays
from namkosh.text.batch import TokenArrays
from namkosh.text.normalization import WordArrays

CONTEXT_RADIUS = 15
"""Tokens of context on each side of a mention."""
CONTEXT_WEIGHT = 0.5

_NEIGHBOR_RADIUS = 6
_CANDIDATES_PER_NEIGHBOR = 4
_MAX_SUPPORT_STEPS = 2
"""An ancestor at most this many steps up supports an entry that needs context."""
_SAME_TYPE_BONUS = 2.0
_NEARBY_ANCESTOR_BONUS = 5.0
_NEARBY_ROOT_BONUS = 2.0
_LIST_LEVEL_BONUS = 10.0
_NAMED_PARENT_BONUS = 100.0
_OTHER_SPELLING_PENALTY = 30.0
"""Inside a named parent, another spelling of the name wins only if the mention's own has no candidate there."""
_NEARBY_SPELLING_PENALTY = 3.0
"""Another spelling with an ancestor nearby outranks the mention's own spelling with none."""

CONTEXT_SCRATCH_DTYPE = np.dtype(
    [
        ("key_buffer", np.int32, KEY_BUFFER_SIZE),
        ("n_neighbors", np.int32),
        ("neighbor_entries", np.int32, 2 * _NEIGHBOR_RADIUS * _CANDIDATES_PER_NEIGHBOR),
        ("n_words", np.int32),
        ("word_hashes", np.int32, 2 * CONTEXT_RADIUS),
        ("is_word_seen", np.int32, 2 * CONTEXT_RADIUS),  # Whether any candidate was seen with the word.
    ]
)
"""The context of the mention that is being linked."""


class LinkerScratch(NamedTuple):
    """Working memory of `link_batch`, whose content has no meaning between calls."""

    states: StructuredArray
    """`MENTION_STATE_DTYPE`. At least one for each mention."""
    context: StructuredArray
    """`CONTEXT_SCRATCH_DTYPE`. Shape: `(1,)`."""
    scores: Float32Array
    """One for each candidate of the largest phonetic group."""


@inline_kernel
def _collect_neighbors(
    index: int, states: StructuredArray, start: int, end: int, candidates: StructuredArray, context: StructuredArray
) -> None:
    """Store the likeliest entries of the mentions near mention `index`, among those from `start` to `end`."""
    n_neighbors = 0
    for step in (-1, 1):
        other = index + step
        n_visited = 0
        while start <= other < end and n_visited < _NEIGHBOR_RADIUS:
            state = states[other]
            other += step
            if state["is_nested"] > states[index]["is_nested"]:
                continue
            n_visited += 1
            if state["start"] != states[index]["start"] or not states[index]["end"]:
                for candidate in range(state["start"], min(state["end"], state["start"] + _CANDIDATES_PER_NEIGHBOR)):
                    context["neighbor_entries"][n_neighbors] = candidates[candidate]["entry"]
                    n_neighbors += 1
    context["n_neighbors"] = n_neighbors


@inline_kernel
def _collect_context_words(
    mention: StructuredArray, text_id: int, tokens: TokenArrays, words: WordArrays, context: StructuredArray
) -> None:
    """Store the hashes of the words around `mention` that are in the text `text_id`."""
    n_words = 0
    for window_start in (mention["start_token"] - CONTEXT_RADIUS, np.int64(mention["end_token"])):
        for token in range(max(window_start, 0), min(window_start + CONTEXT_RADIUS, len(tokens.starts))):
            if tokens.text_offsets[text_id] <= tokens.starts[token] < tokens.text_offsets[text_id + 1]:
                word_hash = hash_context_word(words, tokens.word_ids[token])
                if word_hash != NO_WORD:
                    context["word_hashes"][n_words] = word_hash
                    context["is_word_seen"][n_words] = 0
                    n_words += 1
    context["n_words"] = n_words


@inline_kernel
def _score_nearby_ancestor(entry_row: int, entries: StructuredArray, context: StructuredArray) -> tuple[float, bool]:
    """Return the bonus for an entry's nearest ancestor among the neighbors, and whether that ancestor supports it."""
    for n_steps in range(1, MAX_ANCESTORS + 1):
        entry_row = entries[entry_row]["parent"]
        if entry_row == NO_ENTRY:
            break
        for neighbor in range(context["n_neighbors"]):
            if context["neighbor_entries"][neighbor] == entry_row:
                is_root = entries[entry_row]["parent"] == NO_ENTRY
                return _NEARBY_ROOT_BONUS if is_root else _NEARBY_ANCESTOR_BONUS, n_steps <= _MAX_SUPPORT_STEPS
    return 0.0, False


@inline_kernel
def _score_context_words(entry_row: int, kb: KnowledgeBaseArrays, context: StructuredArray) -> float:
    """Return the log of the product of equation 4's numerators, and flag the words that the entry was seen with."""
    start = np.int64(kb.entries[entry_row]["context_start"])
    end = kb.entries[entry_row + 1]["context_start"]
    log_product = 0.0
    for word in range(context["n_words"] if start < end else 0):
        word_hash = context["word_hashes"][word]
        low = start
        size = end - start
        while size > 1:
            half = size // 2
            if kb.context_words[low + half]["word_hash"] <= word_hash:
                low += half
            size -= half
        if kb.context_words[low]["word_hash"] == word_hash:
            log_product += kb.context_words[low]["log_count"]
            context["is_word_seen"][word] = 1
    return log_product


@inline_kernel
def _score_candidate(
    candidate: int,
    index: int,
    label_fit: StructuredArray,
    n_at_level: int,
    states: StructuredArray,
    tables: LinkerTables,
    context: StructuredArray,
) -> float:
    """Return the score of `candidate` for mention `index` without equation 4's denominators, or IMPOSSIBLE."""
    state = states[index]
    entry_row = tables.kb.candidates[candidate]["entry"]
    entry = tables.kb.entries[entry_row]
    score = np.float64(tables.kb.candidates[candidate]["log_prior"] + label_fit["scores"][entry["label"]])
    if entry["type_hash"] == label_fit["type_hash"]:
        score += _SAME_TYPE_BONUS
    if state["list_level"] and get_entry_levels(entry, tables.levels.type_levels) & state["list_level"]:
        score += _LIST_LEVEL_BONUS
    ancestor_bonus, has_close_ancestor = _score_nearby_ancestor(entry_row, tables.kb.entries, context)
    context_score = _score_context_words(entry_row, tables.kb, context)
    score += ancestor_bonus
    score += CONTEXT_WEIGHT * context_score

    is_in_named_parent = False
    if state["parent_mention"] != NOT_FOUND:
        n_steps = count_steps_to_named_parent(entry_row, index, states, tables)
        is_in_named_parent = n_steps > 0
        if is_in_named_parent:
            score += _NAMED_PARENT_BONUS
            has_close_ancestor |= n_steps <= _MAX_SUPPORT_STEPS
        elif not is_unconstrained(entry_row, states[state["parent_mention"]], tables):
            return IMPOSSIBLE
    if not state["start"] <= candidate < state["end"]:
        if not has_close_ancestor or not (is_in_named_parent or ancestor_bonus == _NEARBY_ANCESTOR_BONUS):
            return IMPOSSIBLE
        score -= _OTHER_SPELLING_PENALTY if is_in_named_parent else _NEARBY_SPELLING_PENALTY

    is_eligible = has_close_ancestor or context_score > 0 or not entry["needs_context"]
    if state["level"]:
        is_eligible = is_eligible_at_level(entry, is_eligible, state["level"], n_at_level, tables.levels.type_levels)
    return score if is_eligible else IMPOSSIBLE


@inline_kernel
def _choose_entry(
    index: int, label_fit: StructuredArray, states: StructuredArray, tables: LinkerTables, scratch: LinkerScratch
) -> int:
    """Return the row of the best entry for mention `index`, or NO_ENTRY. `scratch.context` describes that mention."""
    state = states[index]
    kb = tables.kb
    context = scratch.context[0]
    start = state["start"]
    end = state["end"]
    n_at_level = 0
    if state["level"]:
        n_at_level = count_candidates_at_level(kb, start, end, state["level"], tables.levels.type_levels)
    if state["parent_mention"] != NOT_FOUND or context["n_neighbors"]:
        start = state["group_start"]
        end = state["group_end"]
    for candidate in range(start, end):
        score = _score_candidate(candidate, index, label_fit, n_at_level, states, tables, context)
        scratch.scores[candidate - start] = score

    # A word that no candidate was seen with carries no evidence, and would favor the entries with few context words.
    n_seen_words = 0
    for word in range(context["n_words"]):
        n_seen_words += context["is_word_seen"][word]
    vocabulary_size = kb.entries[NO_ENTRY]["n_context_words"]
    best_score = IMPOSSIBLE / 2
    best_row = NO_ENTRY
    for candidate in range(start, end):
        entry_row = kb.candidates[candidate]["entry"]
        score = np.float64(scratch.scores[candidate - start])
        if n_seen_words:
            score -= CONTEXT_WEIGHT * n_seen_words * np.log(kb.entries[entry_row]["n_context_words"] + vocabulary_size)
        if score > best_score:
            best_score = score
            best_row = entry_row
    return best_row


@inline_kernel
def _needs_ranking(state: StructuredArray, kb: KnowledgeBaseArrays) -> bool:
    """Return whether context can change the link of a mention that has a phonetic group."""
    if state["group_end"] - state["group_start"] > 1 or not state["end"]:
        return True
    return bool(kb.entries[kb.candidates[state["start"]]["entry"]]["needs_context"])


@inline_kernel
def _flag_nested_mentions(mentions: StructuredArray, states: StructuredArray) -> None:
    """Set `is_nested` for each mention that lies inside the outer mention before it."""
    outer_start = outer_end = 0
    for index in range(len(states)):
        mention = mentions[index]
        is_name = mention["label_id"] >= 0
        is_nested = is_name and outer_start <= mention["start_token"] and mention["end_token"] <= outer_end
        states[index]["is_nested"] = is_nested
        if is_name and not is_nested:
            outer_start = mention["start_token"]
            outer_end = mention["end_token"]


@kernel
def link_batch(
    mentions: StructuredArray,
    text_ends: Int32Array,
    tokens: TokenArrays,
    words: WordArrays,
    tables: LinkerTables,
    scratch: LinkerScratch,
    entry_rows: Int32Array,
) -> None:
    """Fill `entry_rows`, of shape `(n_mentions,)`, with the entry of each of `mentions`, or NO_ENTRY.

    `mentions` is only read. `text_ends` holds the end index in `mentions` of each text.
    """
    states = scratch.states[: len(entry_rows)]
    context = scratch.context[0]
    _flag_nested_mentions(mentions, states)
    for index in range(len(states)):
        initialize_state(mentions[index], states[index], tokens, words, tables, context["key_buffer"])
    for index in range(len(states)):
        states[index]["parent_mention"] = find_parent_mention(index, mentions, states, tokens, words, tables)
    infer_list_levels(mentions, states, tokens, words, tables)

    text_id = text_start = 0
    for index in range(len(states)):
        while index >= text_ends[text_id]:
            text_start = text_ends[text_id]
            text_id += 1
        entry_rows[index] = NO_ENTRY
        if not states[index]["group_end"]:
            continue
        context["n_neighbors"] = context["n_words"] = 0
        if _needs_ranking(states[index], tables.kb):
            _collect_neighbors(index, states, text_start, text_ends[text_id], tables.kb.candidates, context)
            if len(tables.kb.context_words):
                _collect_context_words(mentions[index], text_id, tokens, words, context)
        label_fit = tables.label_fits[mentions[index]["label_id"]]
        entry_rows[index] = _choose_entry(index, label_fit, states, tables, scratch)

    for index in range(len(states)):
        if states[index]["parent_mention"] != NOT_FOUND:
            relink_named_parents(index, states, tables, entry_rows)
