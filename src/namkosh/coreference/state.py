"""The working state of one text: a record for each name, a hash table over their keys, and a union-find forest."""

from typing import Any, NamedTuple

import numpy as np

from namkosh.core.array_types import HashArray, Int32Array, StructuredArray
from namkosh.coreference.lexicon import OTHER, PERSON
from namkosh.kernels.hashing import find_row, insert_key, mix_hash
from namkosh.kernels.jit import inline_kernel
from namkosh.text.normalization import MAX_KEY_EXPANSION

MAX_NAME_LENGTH = 200
"""A name of more code points is not grouped."""
MAX_WORDS = 8
"""A person's name of more words has no partial forms."""

STEM_READING, SURFACE_READING, FIRST_STRIPPED_READING = range(3)
N_READINGS = 4
"""The readings of a name's end: as the analyzer gave it, as written, and without each of two further suffixes."""
N_WORD_SLOTS = MAX_WORDS + N_READINGS - 1

NO_NAME = -1
AMBIGUOUS = -2

# The namespaces of the hash table.
PERSON_KEYS, BODY_KEYS, OTHER_KEYS, WORD_SEQUENCES, INDEXED_SPELLINGS, WORDS, LINKS, ALIASES = range(1, 9)
_SLOTS_PER_NAME = 24
"""A name inserts at most `N_WORD_SLOTS + 3` keys, so the table is never more than 60% full."""

NAME_DTYPE = np.dtype(
    [
        ("keys", np.uint64, N_READINGS),  # The hash of the whole name in each reading, or 0.
        # A person's words, then from MAX_WORDS on the other readings of the last word, or 0.
        ("words", np.uint64, N_WORD_SLOTS),
        ("core_keys", np.uint64, 2),  # The hash without generic last words, and also without national prefixes, or 0.
        ("next_names", np.int32, N_WORD_SLOTS),  # The next name that has the word in the same slot of `words`.
        ("initials", np.int32, MAX_WORDS),
        ("mention_index", np.int32),
        ("start", np.int32),
        ("end", np.int32),
        ("name_class", np.int32),
        ("entry_row", np.int32),
        ("n_words", np.int32),
        ("n_letters", np.int32),  # Without honorifics.
        ("alias_id", np.int32),
        ("expansion_id", np.int32),  # `alias_id` if this is a short form, or else NO_ALIAS.
        ("parent", np.int32),
        ("size", np.int32),  # For a root, the number of mentions in its cluster.
        ("target", np.int32),  # For a root, the one cluster proposed as its fuller form, NO_NAME or AMBIGUOUS.
        ("best", np.int32),  # For a root, the fullest name in its cluster.
        ("is_nested", np.bool_),
        ("is_dotted", np.bool_),
        ("has_space", np.bool_),
        ("has_hyphen", np.bool_),
        ("has_honorific", np.bool_),
        ("has_subtype", np.bool_),
        ("is_distinguished", np.bool_),  # It has a word such as "junior".
        ("is_demoted", np.bool_),  # Another name in its cluster is known to be a better form.
        ("is_defined", np.bool_),  # For a root, the text defines it as a short form.
        ("is_indexed", np.bool_),
        ("is_partial", np.bool_),  # For a root, a longer name has all the words of one of its names.
    ],
    align=True,
)


class Scratch(NamedTuple):
    """The arrays that the grouping of one text overwrites.

    Attributes:
        names: A `NAME_DTYPE` row for each name.
        hash_index: Maps a key in a namespace to the first name that has it.
        letters: The name key of the string that was last folded.
        word_offsets: Where each of its words starts in `letters`, and then where the last one ends.
    """

    names: StructuredArray
    hash_index: HashArray
    letters: Int32Array
    word_offsets: Int32Array


def allocate_scratch(max_names: int) -> Scratch:
    """Allocate uninitialized arrays for a text of up to `max_names` names."""
    return Scratch(
        np.empty(max_names, NAME_DTYPE),
        np.empty(1 << (_SLOTS_PER_NAME * max_names).bit_length(), np.uint64),
        np.empty((MAX_KEY_EXPANSION + 1) * MAX_NAME_LENGTH, np.int32),
        np.empty(MAX_NAME_LENGTH + 1, np.int32),
    )


@inline_kernel
def reset_scratch(scratch: Scratch, n_names: int) -> Scratch:
    """Return a view of the first `n_names` names of `scratch`, with an empty hash table."""
    n_slots = 1
    while n_slots < _SLOTS_PER_NAME * n_names:
        n_slots *= 2
    hash_index = scratch.hash_index[:n_slots]
    for slot in range(n_slots):
        hash_index[slot] = 0
    return Scratch(scratch.names[:n_names], hash_index, scratch.letters, scratch.word_offsets)


@inline_kernel
def get_key_namespace(name: Any) -> int:
    """Return the namespace of a name's keys. Places and organizations share one, since taggers confuse them."""
    if name["name_class"] == PERSON:
        return PERSON_KEYS
    return OTHER_KEYS if name["name_class"] == OTHER else BODY_KEYS


@inline_kernel
def find_name(namespace: int, key: np.uint64, scratch: Scratch) -> int:
    """Return the first name that was registered with `key`, or NO_NAME."""
    return find_row(scratch.hash_index, mix_hash(mix_hash(key, 0), namespace))


@inline_kernel
def register_name(namespace: int, key: np.uint64, index: int, scratch: Scratch) -> int:
    """Register name `index` with `key` unless another has it, and return the first name that has it."""
    return insert_key(scratch.hash_index, mix_hash(mix_hash(key, 0), namespace), index)


@inline_kernel
def find_root(index: int, names: StructuredArray) -> int:
    """Return the root of the cluster of name `index`."""
    while names[index]["parent"] != index:
        index = names[index]["parent"]
    return index


@inline_kernel
def merge_clusters(first: int, second: int, names: StructuredArray) -> None:
    """Merge the clusters of two names. The larger keeps its root, so that trees have logarithmic depth."""
    root = find_root(first, names)
    child = find_root(second, names)
    if root == child:
        return
    if names[root]["size"] < names[child]["size"]:
        root, child = child, root
    names[child]["parent"] = root
    names[root]["size"] += names[child]["size"]


@inline_kernel
def propose_target(short: int, full: int, names: StructuredArray) -> None:
    """Propose name `full` as the fuller form of name `short`. Two proposals of different clusters cancel out."""
    short_root = find_root(short, names)
    full_root = find_root(full, names)
    if short_root != full_root:
        is_only_target = np.int64(names[short_root]["target"]) in (np.int64(NO_NAME), np.int64(full_root))
        names[short_root]["target"] = full_root if is_only_target else AMBIGUOUS


@inline_kernel
def merge_proposals(names: StructuredArray) -> None:
    """Merge each cluster that has one proposal into its target, and clear all proposals."""
    for index in range(len(names)):
        if names[index]["target"] >= 0:
            merge_clusters(index, names[index]["target"], names)
        names[index]["target"] = NO_NAME
