"""Administrative levels: words such as "district" that follow a place's name, and the levels of entry types."""

from collections import defaultdict
from functools import cache
from typing import NamedTuple

import numpy as np

from namkosh.core.array_types import HashArray, StructuredArray
from namkosh.kernels.hashing import build_hash_index
from namkosh.kernels.jit import inline_kernel
from namkosh.languages import LANGUAGE_CODES, TableSource, read_language_table, read_shared_table
from namkosh.linking.record import ENTRY_LABELS, hash_type
from namkosh.linking.schema import KnowledgeBaseArrays
from namkosh.morphology.analyzer import get_name_analyzer
from namkosh.text.normalization import normalize_words

_LEVEL_NAMES = ("state", "division", "district", "subdistrict", "union", "town", "village", "country", "open_area")
_LEVEL_BITS = {name: 1 << index for index, name in enumerate(_LEVEL_NAMES)}
NO_LEVEL = 0
DISTRICT = _LEVEL_BITS["district"]
TOWN = _LEVEL_BITS["town"]
COUNTRY = _LEVEL_BITS["country"]
OPEN_AREA = _LEVEL_BITS["open_area"]
"""A continent, river or the like: knowledge bases do not give it as the parent of the places in it or beside it."""
RURAL_LEVELS = _LEVEL_BITS["subdistrict"] | _LEVEL_BITS["union"] | _LEVEL_BITS["village"]
"""The levels that lie in a district but not in its chief town."""
_WORD_LEVELS = COUNTRY - 1
"""The levels that a word can state."""

_WORD_FORM_DTYPE = np.dtype(
    [
        ("level", np.int32),  # One bit, or NO_LEVEL for a particle, modifier or conjunction.
        ("edit_row", np.int32),  # The row of the suffix edit that appends the word's lemma to a name.
        ("is_genitive", np.int32),
        ("is_conjunction", np.int32),
    ]
)
_TYPE_LEVELS_DTYPE = np.dtype([("type_hash", np.int32), ("levels", np.int32)])
_PERSON = ENTRY_LABELS.index("PER")
_ORGANIZATION = ENTRY_LABELS.index("ORG")


class LevelTables(NamedTuple):
    """One language's level words and connectors, and the levels of all entry types."""

    form_index: HashArray
    """A hash index from an inflected word to its row in `word_forms`."""
    word_forms: StructuredArray
    type_levels: StructuredArray


def get_genitive_endings(source: TableSource) -> list[str]:
    """Return the endings of the suffixes that mark a place as containing the next."""
    return str(read_language_table(source, "levels").get("genitive_endings", "")).split()


def get_place_suffixes(source: TableSource) -> list[str]:
    """Return the derivational suffixes, such as "-bound" and "-based", after which a name still refers to its place."""
    return str(read_language_table(source, "levels").get("place_suffixes", "")).split()


def get_level_words(source: TableSource) -> list[tuple[int, list[str]]]:
    """Return the level bit and the stems of each level word. The first stem is the lemma."""
    words_by_level = read_language_table(source, "levels").get("words", {})
    return [(_LEVEL_BITS[level], word.split("|")) for level, words in words_by_level.items() for word in words.split()]


@cache
def build_level_tables(source: TableSource, case_suffixes: tuple[str, ...], first_edit_row: int) -> LevelTables:
    """Build a language's tables. The lemma of `get_level_words(...)[i]` has the edit row `first_edit_row + i`."""
    table = read_language_table(source, "levels")
    suffixes = {"", *table.get("suffixes", "").split(), *case_suffixes}
    suffixes.update(removed for removed, _ in get_name_analyzer(source).suffixes)
    genitive_endings = tuple(get_genitive_endings(source))
    forms = dict.fromkeys(table.get("modifiers", "").split(), (NO_LEVEL, 0, False, False))
    forms |= dict.fromkeys(table.get("genitive_particles", "").split(), (NO_LEVEL, 0, True, False))
    forms |= dict.fromkeys(table.get("conjunctions", "").split(), (NO_LEVEL, 0, False, True))
    for edit_row, (level, stems) in enumerate(get_level_words(source), first_edit_row):
        for stem in stems:
            forms |= {stem + suffix: (level, edit_row, suffix.endswith(genitive_endings), False) for suffix in suffixes}
    form_index = build_hash_index(normalize_words([*forms]).hashes)
    return LevelTables(form_index, np.array([*forms.values()], _WORD_FORM_DTYPE), _build_type_levels())


@cache
def _build_type_levels() -> StructuredArray:
    tables = [read_shared_table("levels")]
    tables += [read_language_table(code, "levels").get("words", {}) for code in LANGUAGE_CODES]
    levels_by_type: defaultdict[int, int] = defaultdict(int)
    for table in tables:
        for level, type_names in table.items():
            for type_name in type_names.replace("|", " ").split():
                levels_by_type[hash_type(type_name)] |= _LEVEL_BITS[level]
    return np.array([*levels_by_type.items()], _TYPE_LEVELS_DTYPE)


@inline_kernel
def get_entry_levels(entry: StructuredArray, type_levels: StructuredArray) -> int:
    """Return the level bits of the type of `entry`, or NO_LEVEL."""
    for index in range(len(type_levels)):
        if type_levels[index]["type_hash"] == entry["type_hash"]:
            return np.int64(type_levels[index]["levels"])  # type: ignore[return-value]
    return NO_LEVEL


@inline_kernel
def count_candidates_at_level(
    kb: KnowledgeBaseArrays, start: int, end: int, level: int, type_levels: StructuredArray
) -> int:
    """Count the candidates from `start` to `end` whose type has the bit `level`."""
    count = 0
    for index in range(start, end):
        if get_entry_levels(kb.entries[kb.candidates[index]["entry"]], type_levels) & level:
            count += 1
    return count


@inline_kernel
def is_eligible_at_level(
    entry: StructuredArray, is_supported: bool, level: int, n_at_level: int, type_levels: StructuredArray
) -> bool:
    """Return whether `entry` can be the link of a mention whose level word states `level`.

    A place of another level never can, and one of unknown level only if no candidate has the level. The only candidate
    at the level needs no other support.
    """
    entry_levels = get_entry_levels(entry, type_levels) & _WORD_LEVELS
    if entry_levels:
        return entry_levels & level != 0 and (is_supported or n_at_level == 1)
    return is_supported and (n_at_level == 0 or entry["label"] in (_PERSON, _ORGANIZATION))
