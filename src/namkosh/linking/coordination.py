"""Lists of places, whose members are at one level: "Rajshahi, Naogaon and Natore districts" are all districts."""

from namkosh.core.array_types import StructuredArray
from namkosh.kernels.hashing import find_row
from namkosh.kernels.jit import inline_kernel
from namkosh.linking.admin_levels import DISTRICT, NO_LEVEL, TOWN, LevelTables, get_entry_levels
from namkosh.linking.candidates import NOT_FOUND
from namkosh.linking.mention_state import LinkerTables, starts_sentence, widen_integer
from namkosh.text.batch import TokenArrays
from namkosh.text.normalization import WordArrays

_MAX_BRACKETED_TOKENS = 4
_MIN_UNMARKED_LIST_LENGTH = 3
_OPENING_BRACKET = ord("(")
_CLOSING_BRACKET = ord(")")


@inline_kernel
def _is_list_separator(
    start_token: int, end_token: int, tokens: TokenArrays, words: WordArrays, levels: LevelTables
) -> bool:
    """Return whether the tokens from `start_token` to `end_token` are a comma or conjunction, after any brackets."""
    last_token = end_token - 1
    if not 0 <= last_token - start_token <= _MAX_BRACKETED_TOKENS:
        return False
    if last_token > start_token and not (
        tokens.code_points[tokens.starts[start_token]] == _OPENING_BRACKET
        and tokens.code_points[tokens.starts[last_token - 1]] == _CLOSING_BRACKET
    ):
        return False
    form_row = find_row(levels.form_index, words.hashes[tokens.word_ids[last_token]])
    is_conjunction = form_row != NOT_FOUND and levels.word_forms[form_row]["is_conjunction"] != 0
    return is_conjunction and not starts_sentence(end_token, tokens.sentence_offsets)


@inline_kernel
def _is_district(state: StructuredArray, tables: LinkerTables) -> bool:
    """Return whether the likeliest candidate of `state` is a district, as where no town has the district's name."""
    if not state["end"]:
        return False
    entry = tables.kb.entries[tables.kb.candidates[state["start"]]["entry"]]
    return get_entry_levels(entry, tables.levels.type_levels) == DISTRICT


@inline_kernel
def _set_list_level(first: int, last: int, n_members: int, states: StructuredArray, tables: LinkerTables) -> None:
    """Set `list_level` for the list that consists of the outer mentions from `first` to `last`, inclusive."""
    level = widen_integer(states[last]["word_level"])
    if level == NO_LEVEL and n_members >= _MIN_UNMARKED_LIST_LENGTH:
        for index in range(first, last + 1):
            if not states[index]["is_nested"] and _is_district(states[index], tables):
                level = DISTRICT
    if level != TOWN:  # A bare name means the town already.
        for index in range(first, last + 1):
            if not states[index]["is_nested"]:
                states[index]["list_level"] = level


@inline_kernel
def infer_list_levels(
    mentions: StructuredArray, states: StructuredArray, tokens: TokenArrays, words: WordArrays, tables: LinkerTables
) -> None:
    """Set `list_level` for the members of each list of places: its final level word's, or that of its districts."""
    first = last = n_members = 0
    for index in range(len(states)):
        if states[index]["is_nested"] or not states[index]["is_place"]:
            continue
        gap_start = widen_integer(mentions[last]["end_token"])
        gap_end = widen_integer(mentions[index]["start_token"])
        is_open = n_members > 0 and not mentions[last]["suffix_id"] and states[last]["word_level"] == NO_LEVEL
        if not (is_open and _is_list_separator(gap_start, gap_end, tokens, words, tables.levels)):
            if n_members > 1:
                _set_list_level(first, last, n_members, states, tables)
            first = index
            n_members = 0
        last = index
        n_members += 1
    if n_members > 1:
        _set_list_level(first, last, n_members, states, tables)
