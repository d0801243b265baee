"""The kernel that clusters each text's names and selects the fullest name of each cluster.

The rules run from the most certain to the least, as in a multi-pass sieve:

1. Equal name keys, and keys that differ by a case suffix.
2. Short forms that the text defines.
3. Well-known short forms, and places with the same link.
4. Partial names of people, and names without their generic words, where only one fuller name fits.
5. Equal keys under different labels.
6. Nested names, which join a cluster but never change it.
"""

from typing import Any, NamedTuple

import numpy as np

from namkosh.core.array_types import Int32Array, StructuredArray
from namkosh.coreference.definitions import merge_definitions
from namkosh.coreference.keys import clear_keys, compute_keys
from namkosh.coreference.lexicon import LOCATION, NO_ALIAS, ORGANIZATION, PERSON, LexiconArrays
from namkosh.coreference.partial_names import index_person, propose_full_names
from namkosh.coreference.state import (
    ALIASES,
    BODY_KEYS,
    LINKS,
    MAX_NAME_LENGTH,
    N_READINGS,
    NO_NAME,
    STEM_READING,
    SURFACE_READING,
    Scratch,
    find_name,
    find_root,
    get_key_namespace,
    merge_clusters,
    merge_proposals,
    propose_target,
    register_name,
    reset_scratch,
)
from namkosh.kernels.jit import inline_kernel, kernel
from namkosh.linking.schema import NO_ENTRY
from namkosh.morphology.mentions import NOT_A_NAME


class GroupingTables(NamedTuple):
    """The tables for one set of labels and suffixes.

    Attributes:
        lexicon: The word lists.
        name_classes: `(n_labels,)` the class of each label id.
        suffix_edits: `(n_suffixes, 2)` the edit of each suffix id.
    """

    lexicon: LexiconArrays
    name_classes: Int32Array
    suffix_edits: Int32Array


@inline_kernel
def _initialize_name(name: Any, index: int, mention: Any, tables: GroupingTables) -> None:
    clear_keys(name)
    name["start"] = mention["start"]
    name["end"] = mention["end"]
    name["name_class"] = tables.name_classes[mention["label_id"]]
    name["has_subtype"] = mention["subtype_id"] != 0
    name["parent"] = index
    name["size"] = 1
    name["target"] = NO_NAME
    name["best"] = NO_NAME
    name["is_demoted"] = False
    name["is_defined"] = False
    name["is_indexed"] = False
    name["is_partial"] = False


@inline_kernel
def _read_names(
    mentions: StructuredArray,
    mention_range: tuple[int, int],
    entry_rows: Int32Array,
    code_points: Int32Array,
    tables: GroupingTables,
    scratch: Scratch,
) -> int:
    """Fill a row of `scratch.names` for each name in `mention_range`, and return their count."""
    n_names = 0
    outer_end = 0
    for mention_index in range(mention_range[0], mention_range[1]):
        mention = mentions[mention_index]
        if mention["label_id"] == NOT_A_NAME:
            continue
        name = scratch.names[n_names]
        _initialize_name(name, n_names, mention, tables)
        name["mention_index"] = mention_index
        name["entry_row"] = entry_rows[mention_index] if len(entry_rows) else NO_ENTRY
        name["is_nested"] = mention["end_token"] <= outer_end
        outer_end = max(outer_end, mention["end_token"])
        if name["end"] - name["start"] <= MAX_NAME_LENGTH:
            compute_keys(name, code_points, tables.suffix_edits[mention["suffix_id"]], tables.lexicon, scratch)
        n_names += 1
    return n_names


@inline_kernel
def _is_comparable(name: Any) -> bool:
    return bool(name["n_words"] > 0 and not name["is_nested"])


@inline_kernel
def _merge_equal_keys(scratch: Scratch) -> None:
    names = scratch.names
    for index in range(len(names)):
        name = names[index]
        if _is_comparable(name):
            first = register_name(get_key_namespace(name), name["keys"][STEM_READING], index, scratch)
            merge_clusters(first, index, names)
            if name["name_class"] == PERSON:
                index_person(index, scratch)


@inline_kernel
def _merge_readings(scratch: Scratch) -> None:
    """Merge the names from which the analyzer removed too little or too much, and demote them."""
    names = scratch.names
    for index in range(len(names)):
        name = names[index]
        for reading in range(SURFACE_READING, N_READINGS if _is_comparable(name) else 0):
            key = name["keys"][reading]
            if not key or key == name["keys"][STEM_READING]:
                continue
            match = find_name(get_key_namespace(name), key, scratch)
            if match == NO_NAME:
                continue
            match_row = names[match]["entry_row"]
            if name["entry_row"] != match_row and NO_ENTRY not in (name["entry_row"], match_row):
                continue
            merge_clusters(index, match, names)
            # A word that takes a suffix is itself a stem: সাভারে shows that the র of সাভার is no suffix.
            is_match_inflected = names[match]["keys"][SURFACE_READING] != 0
            if is_match_inflected if reading == SURFACE_READING else not name["keys"][SURFACE_READING]:
                name["is_demoted"] = True


@inline_kernel
def _merge_known_names(scratch: Scratch) -> None:
    names = scratch.names
    for index in range(len(names)):
        name = names[index]
        if not _is_comparable(name) or name["name_class"] not in (LOCATION, ORGANIZATION):
            continue
        if name["alias_id"] != NO_ALIAS:
            merge_clusters(register_name(ALIASES, np.uint64(name["alias_id"]), index, scratch), index, names)
        if name["entry_row"] != NO_ENTRY and not name["is_defined"]:
            merge_clusters(register_name(LINKS, np.uint64(name["entry_row"]), index, scratch), index, names)


@inline_kernel
def _propose_names_with_generic_words(scratch: Scratch) -> None:
    """Propose পদ্মা নদী for পদ্মা, and සම්පත් සමාගම for සම්පත්, if both have the same class."""
    names = scratch.names
    for index in range(len(names)):
        name = names[index]
        for position in range(2 if _is_comparable(name) else 0):
            if not name["core_keys"][position]:
                continue
            short = find_name(BODY_KEYS, name["core_keys"][position], scratch)
            if short == NO_NAME or names[short]["name_class"] != name["name_class"]:
                continue
            if names[short]["entry_row"] == NO_ENTRY or names[short]["entry_row"] == name["entry_row"]:
                propose_target(short, index, names)


@inline_kernel
def _merge_across_labels(scratch: Scratch) -> None:
    """Merge a person with a place or organization of the same key, unless they can be namesakes."""
    names = scratch.names
    for index in range(len(names)):
        name = names[index]
        if not name["is_indexed"]:
            continue
        match = find_name(BODY_KEYS, name["keys"][STEM_READING], scratch)
        if match == NO_NAME:
            continue
        person_root = names[find_root(index, names)]
        other = names[match]
        is_known = other["entry_row"] != NO_ENTRY or other["has_subtype"]
        is_rarer = names[find_root(match, names)]["size"] < person_root["size"]
        if name["n_words"] > 1 or not name["is_partial"] or (is_rarer and not is_known):
            merge_clusters(index, match, names)


@inline_kernel
def _compute_rank(name: Any) -> int:
    """Return a number that is higher for a fuller form."""
    if name["is_demoted"] or name["is_defined"]:
        return 0
    return int(2 * name["n_letters"] - name["has_honorific"])


@inline_kernel
def _select_fullest_names(names: StructuredArray) -> None:
    """Set `best` of each root to the first name of the highest rank in its cluster."""
    for index in range(len(names)):
        root = names[find_root(index, names)]
        if root["best"] == NO_NAME or _compute_rank(names[index]) > _compute_rank(names[root["best"]]):
            root["best"] = index


@inline_kernel
def _find_outer_name(index: int, scratch: Scratch) -> int:
    """Return the name whose cluster a nested name joins. A bare name in another's, as of a park, is no mention."""
    name = scratch.names[index]
    if not name["n_words"] or (name["name_class"] == PERSON and name["n_words"] == 1):
        return index
    match = find_name(get_key_namespace(name), name["keys"][STEM_READING], scratch)
    if match == NO_NAME and name["alias_id"] != NO_ALIAS:
        match = find_name(ALIASES, np.uint64(name["alias_id"]), scratch)
    if match == NO_NAME:
        match = register_name(get_key_namespace(name), name["keys"][STEM_READING], index, scratch)
    return match


@inline_kernel
def _cluster_names(code_points: Int32Array, lexicon: LexiconArrays, scratch: Scratch) -> None:
    names = scratch.names
    _merge_equal_keys(scratch)
    _merge_readings(scratch)
    merge_definitions(code_points, lexicon, scratch)
    _merge_known_names(scratch)
    propose_full_names(scratch)
    _propose_names_with_generic_words(scratch)
    for index in range(len(names)):
        names[index]["is_partial"] = names[find_root(index, names)]["is_partial"]
    merge_proposals(names)
    _merge_across_labels(scratch)
    _select_fullest_names(names)


@kernel
def group_mentions(
    mentions: StructuredArray,
    text_ends: Int32Array,
    entry_rows: Int32Array,
    code_points: Int32Array,
    tables: GroupingTables,
    scratch: Scratch,
    assignments: Int32Array,
) -> int:
    """Find the mentions whose canonical name is not their own.

    Args:
        mentions: Rows of `MENTION_DTYPE`, in text order, with an outer name before those inside it.
        text_ends: `(n_texts,)` the end index of each text's mentions.
        entry_rows: `(n_mentions,)` each mention's row in the knowledge base, or an empty array.
        code_points: The texts, each followed by a line feed.
        tables: The tables for the label ids and suffix ids of `mentions`.
        scratch: Arrays for as many names as any text has mentions.
        assignments: `(n_mentions, 2)` receives the index of each such mention and the source of its canonical name,
            which is the index of another mention or a negated alias id.

    Returns:
        The number of rows written to `assignments`.
    """
    n_assignments = 0
    start = 0
    for text_id in range(len(text_ends)):
        end: int = np.int64(text_ends[text_id])  # type: ignore[assignment]
        n_names = _read_names(mentions, (start, end), entry_rows, code_points, tables, scratch)
        start = end
        text_scratch = reset_scratch(scratch, n_names)
        names = text_scratch.names
        _cluster_names(code_points, tables.lexicon, text_scratch)
        for index in range(n_names):
            member = _find_outer_name(index, text_scratch) if names[index]["is_nested"] else index
            best = names[find_root(member, names)]["best"]
            expansion_id = names[best]["expansion_id"]
            if best != index or expansion_id != NO_ALIAS:
                assignments[n_assignments, 0] = names[index]["mention_index"]
                assignments[n_assignments, 1] = -expansion_id if expansion_id else names[best]["mention_index"]
                n_assignments += 1
    return n_assignments
