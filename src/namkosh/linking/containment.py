"""Named parents: where the text says that one place contains another, as in "Bihar's Aurangabad".

The contained place is linked inside its named parent or not at all, and the parent is linked to the entry that
contains it.
"""

from namkosh.core.array_types import Int32Array, StructuredArray
from namkosh.kernels.hashing import find_row
from namkosh.kernels.jit import inline_kernel
from namkosh.linking.admin_levels import COUNTRY, NO_LEVEL, OPEN_AREA, RURAL_LEVELS, LevelTables, get_entry_levels
from namkosh.linking.candidates import NOT_FOUND
from namkosh.linking.mention_state import LinkerTables, starts_sentence, widen_integer
from namkosh.linking.schema import NO_ENTRY
from namkosh.text.batch import TokenArrays
from namkosh.text.normalization import WordArrays

MAX_ANCESTORS = 8
"""The most steps that are taken up the hierarchy, which may have a cycle."""
_MAX_CONNECTOR_TOKENS = 5
_MAX_NESTED_MENTIONS = 4
_OPENING_BRACKET = ord("(")
_CLOSING_BRACKET = ord(")")


@inline_kernel
def _is_genitive_phrase(
    start_token: int, end_token: int, is_genitive: bool, tokens: TokenArrays, words: WordArrays, levels: LevelTables
) -> bool:
    """Return whether the tokens from `start_token` to `end_token` join two places, the first containing the second.

    All must be level words or connectors of one sentence, and one must be genitive unless `is_genitive` already.
    """
    if end_token - start_token > _MAX_CONNECTOR_TOKENS:
        return False
    for token in range(start_token - 1, end_token):  # The first place's last word can be a level word.
        form_row = find_row(levels.form_index, words.hashes[tokens.word_ids[token]])
        if form_row != NOT_FOUND and not levels.word_forms[form_row]["is_conjunction"]:
            is_genitive |= levels.word_forms[form_row]["is_genitive"] != 0
        elif token >= start_token:
            return False
    for token in range(start_token, end_token + 1):
        if not is_genitive or starts_sentence(token, tokens.sentence_offsets):
            return False
    return True


@inline_kernel
def _is_bracketed_after(place: StructuredArray, following: StructuredArray, tokens: TokenArrays) -> bool:
    """Return whether the mention `following` is alone in the brackets directly after the mention `place`."""
    if following["start_token"] != place["end_token"] + 1 or following["end_token"] >= len(tokens.starts):
        return False
    return bool(
        tokens.code_points[tokens.starts[place["end_token"]]] == _OPENING_BRACKET
        and tokens.code_points[tokens.starts[following["end_token"]]] == _CLOSING_BRACKET
        and not starts_sentence(widen_integer(place["end_token"]), tokens.sentence_offsets)
    )


@inline_kernel
def _is_open_area(state: StructuredArray, tables: LinkerTables) -> bool:
    if not state["end"]:
        return False
    entry = tables.kb.entries[tables.kb.candidates[state["start"]]["entry"]]
    return get_entry_levels(entry, tables.levels.type_levels) & OPEN_AREA != 0


@inline_kernel
def find_parent_mention(
    index: int,
    mentions: StructuredArray,
    states: StructuredArray,
    tokens: TokenArrays,
    words: WordArrays,
    tables: LinkerTables,
) -> int:
    """Return the index of the mention that the text says contains mention `index`, or NOT_FOUND."""
    mention = mentions[index]
    if not states[index]["is_place"]:
        return NOT_FOUND
    is_nested = states[index]["is_nested"]
    for previous in range(index - 1, max(index - 1 - _MAX_NESTED_MENTIONS, -1) if is_nested else -1, -1):
        state = states[previous]
        if state["is_nested"] and not is_nested:
            continue
        if state["is_place"] and mentions[previous]["end_token"] <= mention["start_token"]:
            gap_start = mentions[previous]["end_token"]
            is_genitive = state["is_genitive"] != 0
            if _is_genitive_phrase(gap_start, mention["start_token"], is_genitive, tokens, words, tables.levels):
                return NOT_FOUND if _is_open_area(state, tables) else previous
        if not is_nested:
            break
    return _find_bracketed_parent(index, mentions, states, tokens, tables)


@inline_kernel
def _find_bracketed_parent(
    index: int, mentions: StructuredArray, states: StructuredArray, tokens: TokenArrays, tables: LinkerTables
) -> int:
    mention = mentions[index]
    following = index + 1
    while following < len(states) and states[following]["is_nested"] > states[index]["is_nested"]:
        following += 1
    if following == len(states) or not (states[following]["is_place"] and states[following]["end"]):
        return NOT_FOUND
    if not _is_bracketed_after(mention, mentions[following], tokens) or _is_open_area(states[following], tables):
        return NOT_FOUND
    # The brackets may hold another name of the same place.
    entry_row = tables.kb.candidates[states[following]["start"]]["entry"]
    return NOT_FOUND if _is_candidate(entry_row, states[index], tables) else following


@inline_kernel
def _is_candidate(entry_row: int, state: StructuredArray, tables: LinkerTables) -> bool:
    """Return whether the mention of `state` can refer to an entry, in any spelling."""
    for index in range(state["group_start"], state["group_end"]):
        if tables.kb.candidates[index]["entry"] == entry_row:
            levels = get_entry_levels(tables.kb.entries[entry_row], tables.levels.type_levels)
            return bool(state["level"] == NO_LEVEL or levels == NO_LEVEL or levels & state["level"])
    return False


@inline_kernel
def count_steps_to_named_parent(entry_row: int, index: int, states: StructuredArray, tables: LinkerTables) -> int:
    """Return how far above an entry the named parent of mention `index` is, or 0 if it does not contain the entry.

    The parent's own named parents must contain it too, as far as the knowledge base has them.
    """
    parent_mention = states[index]["parent_mention"]
    n_steps_to_first = 0
    for n_steps in range(1, MAX_ANCESTORS + 1):
        entry_row = tables.kb.entries[entry_row]["parent"]
        if entry_row == NO_ENTRY:
            break
        if _is_candidate(entry_row, states[parent_mention], tables):
            n_steps_to_first = n_steps_to_first or n_steps
            parent_mention = states[parent_mention]["parent_mention"]
            if parent_mention == NOT_FOUND or not states[parent_mention]["group_end"]:
                return n_steps_to_first
    return 0


@inline_kernel
def is_unconstrained(entry_row: int, parent_state: StructuredArray, tables: LinkerTables) -> bool:
    """Return whether an entry stays eligible although it is not known to lie in the parent that `parent_state` names.

    One with no parent does, as in "India's Bangladesh policy". So does one whose hierarchy stops below the country, if
    the named parent has no entry: that parent may be above the hierarchy.
    """
    entries = tables.kb.entries
    if entries[entry_row]["parent"] == NO_ENTRY:
        return True
    if parent_state["group_end"]:
        return False
    for _ in range(MAX_ANCESTORS):
        entry_row = entries[entry_row]["parent"]
        if entry_row == NO_ENTRY:
            break
        if get_entry_levels(entries[entry_row], tables.levels.type_levels) & COUNTRY:
            return False
    return True


@inline_kernel
def relink_named_parents(index: int, states: StructuredArray, tables: LinkerTables, entry_rows: Int32Array) -> None:
    """Set `entry_rows` of the named parents of mention `index` to the entries that contain its own."""
    entries = tables.kb.entries
    parent_mention = states[index]["parent_mention"]
    entry_row = entry_rows[index]
    is_nested = states[index]["is_nested"]
    if states[parent_mention]["is_nested"] != is_nested:
        return
    if entry_row == NO_ENTRY:
        # A village that has no entry lies in the district of that name, not in its chief town.
        enclosing_row = entries[entry_rows[parent_mention]]["parent"]
        if states[index]["word_level"] & RURAL_LEVELS and _is_candidate(enclosing_row, states[parent_mention], tables):
            entry_rows[parent_mention] = enclosing_row
        return
    for _ in range(MAX_ANCESTORS):
        entry_row = entries[entry_row]["parent"]
        if entry_row == NO_ENTRY or parent_mention == NOT_FOUND or states[parent_mention]["is_nested"] != is_nested:
            break
        if _is_candidate(entry_row, states[parent_mention], tables):
            entry_rows[parent_mention] = entry_row
            parent_mention = states[parent_mention]["parent_mention"]
