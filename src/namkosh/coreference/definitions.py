"""Short forms that a text defines: in brackets after a name, or after a word such as "alias"."""

from typing import Any

import numpy as np

from namkosh.core.array_types import Int32Array
from namkosh.coreference.keys import fold_words, get_flags, hash_letters, hash_stem
from namkosh.coreference.lexicon import ALIAS_MARKER, LETTER_NAME, NO_ALIAS, ORGANIZATION, OTHER, PERSON, LexiconArrays
from namkosh.coreference.state import (
    MAX_WORDS,
    NO_NAME,
    PERSON_KEYS,
    Scratch,
    find_name,
    find_root,
    get_key_namespace,
    merge_proposals,
    propose_target,
)
from namkosh.kernels.jit import inline_kernel
from namkosh.linking.schema import NO_ENTRY
from namkosh.text.characters import CLOSING_PUNCTUATION, INVISIBLE, LATIN, SPACE

MAX_CONTEXT_LENGTH = 100
"""A definition ends within this many code points after its name."""
MAX_MARKER_LENGTH = 10
"""The longest gap between a name and its alias, which holds the marker and two spaces."""

_OPENING_BRACKET, _CLOSING_BRACKET, _LINE_FEED = map(ord, "()\n")
_MAX_INITIALISM_LENGTH = 32
_MAX_LETTER_NAME_LENGTH = 8


@inline_kernel
def _find_brackets(code_points: Int32Array, offset: int, lexicon: LexiconArrays) -> tuple[int, int]:
    """Return the range inside the brackets that directly follow `offset` on the same line, or an empty range."""
    limit = min(offset + MAX_CONTEXT_LENGTH, len(code_points) - 1)
    while offset < limit and code_points[offset] != _LINE_FEED:
        if not lexicon.characters.flags[code_points[offset]] & (SPACE | INVISIBLE | CLOSING_PUNCTUATION):
            break
        offset += 1
    if code_points[offset] != _OPENING_BRACKET:
        return 0, 0
    for end in range(offset + 1, limit):
        if code_points[end] == _LINE_FEED:
            break
        if code_points[end] == _CLOSING_BRACKET:
            return offset + 1, end
    return 0, 0


@inline_kernel
def _find_bracketed_name(index: int, code_points: Int32Array, lexicon: LexiconArrays, scratch: Scratch) -> int:
    """Return the name that fills the brackets after name `index`, or NO_NAME. It may be tagged only elsewhere."""
    names = scratch.names
    start, end = _find_brackets(code_points, np.int64(names[index]["end"]), lexicon)  # type: ignore[arg-type]
    if start == end:
        return NO_NAME
    following = index + 1
    while following < len(names) and names[following]["is_nested"]:
        following += 1
    if following < len(names) and names[following]["start"] == start and names[following]["end"] == end:
        return following
    length = scratch.word_offsets[fold_words(code_points, start, end, lexicon, scratch)]
    match = find_name(get_key_namespace(names[index]), hash_stem(0, length, lexicon, scratch), scratch)
    return match if match != NO_NAME else find_name(PERSON_KEYS, hash_letters(0, length, scratch), scratch)


@inline_kernel
def _is_initialism(length: int, lexicon: LexiconArrays, scratch: Scratch) -> bool:
    """Return whether `scratch.letters[:length]` is in Latin letters, or spells out two or more of their names."""
    if length < 2 or length > _MAX_INITIALISM_LENGTH:
        return False
    if lexicon.characters.flags[scratch.letters[0]] & LATIN:
        return True
    boundary_mask = 1  # Bit i is set if the first i code points are whole letter names.
    for start in range(length):
        if boundary_mask >> start & 1:
            for end in range(start + 1, min(start + _MAX_LETTER_NAME_LENGTH, length) + 1):
                if end - start < length and get_flags(start, end, lexicon, scratch) & LETTER_NAME:
                    boundary_mask |= 1 << end
    return bool(boundary_mask >> length & 1)


@inline_kernel
def _has_initials(full: Any, length: int, scratch: Scratch) -> bool:
    """Return whether `scratch.letters[:length]` has the initials of `full` in order, but for one after the first."""
    n_initials = min(full["n_words"], MAX_WORDS)
    if scratch.letters[0] != full["initials"][0]:
        return False
    n_matches = 1
    offset = 1
    for word in range(1, n_initials):
        for index in range(offset, length):
            if scratch.letters[index] == full["initials"][word]:
                n_matches += 1
                offset = index + 1
                break
    return bool(n_matches >= max(n_initials - 1, 2))


@inline_kernel
def _is_short_form(short: Any, full: Any, code_points: Int32Array, lexicon: LexiconArrays, scratch: Scratch) -> bool:
    """Return whether `short` abbreviates `full`. Brackets also hold a person's party, or the district of a town."""
    if not short["n_words"] or full["n_words"] < 2 or (short["name_class"] == OTHER) != (full["name_class"] == OTHER):
        return False
    if full["name_class"] == PERSON:
        return bool(short["name_class"] == PERSON and short["n_words"] == 1)
    if short["entry_row"] != NO_ENTRY and full["entry_row"] != NO_ENTRY:
        return False
    if NO_ALIAS not in (short["alias_id"], full["alias_id"]) and short["alias_id"] == full["alias_id"]:
        return True
    is_unlisted_word = short["n_words"] == 1 and short["alias_id"] == NO_ALIAS
    if is_unlisted_word and short["name_class"] == full["name_class"] == ORGANIZATION:
        return True
    length = scratch.word_offsets[fold_words(code_points, short["start"], short["end"], lexicon, scratch)]
    length = min(length, short["n_letters"])
    is_compact = short["n_words"] == 1 or short["is_dotted"]
    return _is_initialism(length, lexicon, scratch) or (is_compact and _has_initials(full, length, scratch))


@inline_kernel
def _find_alias(index: int, code_points: Int32Array, lexicon: LexiconArrays, scratch: Scratch) -> int:
    """Return the next name if it and name `index` are people with only an alias marker between them, or NO_NAME."""
    names = scratch.names
    following = index + 1
    while following < len(names) and names[following]["is_nested"]:
        following += 1
    if following == len(names) or not names[index]["name_class"] == names[following]["name_class"] == PERSON:
        return NO_NAME
    start = names[index]["end"]
    end = names[following]["start"]
    if not 0 < end - start <= MAX_MARKER_LENGTH:
        return NO_NAME
    length = scratch.word_offsets[fold_words(code_points, start, end, lexicon, scratch)]
    return following if get_flags(0, length, lexicon, scratch) & ALIAS_MARKER else NO_NAME


@inline_kernel
def merge_definitions(code_points: Int32Array, lexicon: LexiconArrays, scratch: Scratch) -> None:
    """Merge each defined short form with its full name. One that is defined in two ways is merged with neither."""
    names = scratch.names
    for index in range(len(names)):
        if names[index]["is_nested"]:
            continue
        partner = _find_alias(index, code_points, lexicon, scratch)
        is_alias = partner != NO_NAME
        if not is_alias:
            partner = _find_bracketed_name(index, code_points, lexicon, scratch)
        if partner == NO_NAME:
            continue
        short, full = partner, index
        if names[partner]["n_letters"] > names[index]["n_letters"] and names[partner]["n_words"] > 1:
            short, full = index, partner
        if is_alias or _is_short_form(names[short], names[full], code_points, lexicon, scratch):
            propose_target(short, full, names)
            names[find_root(short, names)]["is_defined"] = True
    for index in range(len(names)):
        if names[find_root(index, names)]["is_defined"]:  # The text's own definition overrides the table's.
            names[index]["is_defined"] = True
            names[index]["alias_id"] = NO_ALIAS
            names[index]["expansion_id"] = NO_ALIAS
    merge_proposals(names)
