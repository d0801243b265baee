"""The tables of the grouping kernel, built from `coreference.toml`, `aliases.toml` and a language's case suffixes."""

from collections.abc import Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from namkosh.core.array_types import HashArray, Int32Array, StructuredArray
from namkosh.core.labels import LabelClass, classify_label
from namkosh.kernels.hashing import HASH_SEED, build_hash_index, find_row, hash_code_points
from namkosh.kernels.jit import inline_kernel, kernel
from namkosh.languages import TableSource, read_language_table, read_shared_table
from namkosh.matching.name_keys import get_aliases, make_name_keys
from namkosh.matching.spelling_folds import SpellingFolds, get_spelling_folds
from namkosh.morphology.analyzer import get_name_analyzer
from namkosh.text.characters import CHARACTER_TABLES, CharacterTables, encode_code_points

PERSON, LOCATION, ORGANIZATION, OTHER = range(4)
"""The classes of names."""
_NAME_CLASSES = {LabelClass.PERSON: PERSON, LabelClass.LOCATION: LOCATION, LabelClass.ORGANIZATION: ORGANIZATION}

HONORIFIC = 1 << 0
DISTINGUISHING = 1 << 1
ALIAS_MARKER = 1 << 2
LETTER_NAME = 1 << 3
ORGANIZATION_PREFIX = 1 << 4
ORGANIZATION_SUFFIX = 1 << 5
LOCATION_SUFFIX = 1 << 6
CASE_SUFFIX = 1 << 7
CITATION_SUFFIX = 1 << 8
_LIST_FLAGS = {
    "honorifics": HONORIFIC,
    "distinguishing_words": DISTINGUISHING,
    "alias_markers": ALIAS_MARKER,
    "organization_prefixes": ORGANIZATION_PREFIX,
    "organization_suffixes": ORGANIZATION_SUFFIX,
    "location_suffixes": LOCATION_SUFFIX,
    "extra_case_suffixes": CASE_SUFFIX,
}

MIN_CITATION_STEM_LENGTH = 3
NO_ALIAS = 0

_ENTRY_DTYPE = np.dtype(
    [
        ("synonym_hash", np.uint64),  # The hash that stands for this word in a person's name, or 0.
        ("flags", np.int32),
        ("alias_id", np.int32),  # An index into `Lexicon.full_names`, or NO_ALIAS.
        ("full_length", np.int32),  # The key length of that full name.
    ],
    align=True,
)


class LexiconArrays(NamedTuple):
    """What kernels read.

    Attributes:
        characters: The character properties.
        folds: The spelling rules.
        hash_index: Maps the hash of a name key to its row in `entries`.
        entries: The properties of each listed word, suffix and alias. Row 0 is zeros.
    """

    characters: CharacterTables
    folds: SpellingFolds
    hash_index: HashArray
    entries: StructuredArray


class Lexicon(NamedTuple):
    """The word lists and aliases of one or more languages."""

    arrays: LexiconArrays
    full_names: list[str]
    """The full name of each alias id."""


@inline_kernel
def find_entry(key_hash: np.uint64, lexicon: LexiconArrays) -> Any:
    """Return the entry of a name key's hash. An unlisted key has an entry of zeros."""
    return lexicon.entries[max(find_row(lexicon.hash_index, key_hash), 0)]


@kernel
def _fill_hashes(code_points: Int32Array, offsets: Int32Array, hashes: HashArray) -> None:
    for index in range(len(hashes)):
        hashes[index] = hash_code_points(HASH_SEED, code_points, offsets[index], offsets[index + 1])


def _hash_keys(keys: Sequence[str]) -> HashArray:
    hashes = np.empty(len(keys), np.uint64)
    _fill_hashes(encode_code_points("".join(keys)), np.cumsum([0, *map(len, keys)], dtype=np.int32), hashes)
    return hashes


def _remove_citation_suffix(key: str, suffixes: Sequence[str]) -> str:
    return key[:-1] if len(key) > MIN_CITATION_STEM_LENGTH and key[-1] in suffixes else key


def _list_flagged_keys(source: TableSource) -> list[tuple[str, int]]:
    """Return each key of a language's word lists, with the flag of its list."""
    table = read_language_table(source, "coreference")
    word_lists = [(table.get(list_name, "").split(), flag) for list_name, flag in _LIST_FLAGS.items()]
    word_lists.append(([letters for letters, _ in get_name_analyzer(source).suffixes], CASE_SUFFIX))
    word_lists.append((read_shared_table("scripts/initials")["letter_names"].split(), LETTER_NAME))
    word_lists.append((get_aliases(source).citation_suffixes, CITATION_SUFFIX))
    return [(key, flag) for words, flag in word_lists for key in make_name_keys(words) if key]


@cache
def get_lexicon(table_sources: tuple[TableSource, ...]) -> Lexicon:
    """Return the lexicon of all of `table_sources`. Where they list the same short form, the first one's is used."""
    flags = {"\0": 0}
    synonyms: dict[str, str] = {}
    aliases: dict[str, str] = {}
    for source in table_sources:
        for key, flag in _list_flagged_keys(source):
            flags[key] = flags.get(key, 0) | flag
        for words in read_language_table(source, "coreference").get("synonyms", ()):
            synonym_keys = make_name_keys(words.split())
            synonyms = dict.fromkeys(synonym_keys, synonym_keys[0]) | synonyms
        for key, full_name in get_aliases(source).full_names.items():
            stem = _remove_citation_suffix(key, get_aliases(source).citation_suffixes)
            aliases.setdefault(stem, full_name)

    rows = {key: row for row, key in enumerate(flags | synonyms | aliases)}
    alias_ids = {full_name: alias_id for alias_id, full_name in enumerate(dict.fromkeys(["", *aliases.values()]))}
    entries = np.zeros(len(rows), _ENTRY_DTYPE)
    entries["flags"][: len(flags)] = [*flags.values()]
    entries["synonym_hash"][[rows[key] for key in synonyms]] = _hash_keys([*synonyms.values()])
    alias_rows = [rows[key] for key in aliases]
    entries["alias_id"][alias_rows] = [alias_ids[full_name] for full_name in aliases.values()]
    entries["full_length"][alias_rows] = [*map(len, make_name_keys([*aliases.values()]))]
    arrays = LexiconArrays(CHARACTER_TABLES, get_spelling_folds(), build_hash_index(_hash_keys([*rows])), entries)
    return Lexicon(arrays, [*alias_ids])


def encode_name_classes(labels: Sequence[str]) -> Int32Array:
    """Return the class of each of `labels`. Shape: `(n_labels,)`."""
    label_classes = map(classify_label, labels)
    return np.array([_NAME_CLASSES[label_class] if label_class else OTHER for label_class in label_classes], np.int32)


def encode_suffix_edits(suffixes: Sequence[tuple[str, str]]) -> Int32Array:
    """Encode `(letters, restored)` pairs as the key length to remove, and the code point to append or 0."""
    removed_keys = make_name_keys([letters for letters, _ in suffixes])
    restored_keys = make_name_keys([restored for _, restored in suffixes])
    rows = [
        (len(removed), ord(restored[:1] or "\0")) for removed, restored in zip(removed_keys, restored_keys, strict=True)
    ]
    return np.array(rows, np.int32).reshape(-1, 2)
