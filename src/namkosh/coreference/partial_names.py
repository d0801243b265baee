"""People's names that are part of a fuller one, found through an inverted index from words to names."""

from typing import Any

import numpy as np

from namkosh.coreference.state import (
    AMBIGUOUS,
    INDEXED_SPELLINGS,
    MAX_WORDS,
    N_WORD_SLOTS,
    NO_NAME,
    WORD_SEQUENCES,
    WORDS,
    Scratch,
    find_name,
    find_root,
    merge_clusters,
    propose_target,
    register_name,
)
from namkosh.kernels.hashing import HASH_SEED, mix_hash
from namkosh.kernels.jit import inline_kernel

MAX_CANDIDATES = 1000
"""A partial name whose first word is in more of a text's distinct names is not resolved. This keeps the time linear."""


@inline_kernel
def _find_word_slot(name: Any, word: np.uint64) -> int:
    """Return the first slot of `name["words"]` that holds `word`, which must be there."""
    slot = 0
    while name["words"][slot] != word:
        slot += 1
    return slot


@inline_kernel
def index_person(index: int, scratch: Scratch) -> None:
    """Merge name `index` with an earlier one of the same words, and index its words if it is a new spelling."""
    names = scratch.names
    name = names[index]
    if name["n_words"] > MAX_WORDS:
        return
    sequence_hash = HASH_SEED
    for slot in range(name["n_words"]):
        sequence_hash = mix_hash(sequence_hash, name["words"][slot])
    merge_clusters(register_name(WORD_SEQUENCES, sequence_hash, index, scratch), index, names)
    if register_name(INDEXED_SPELLINGS, mix_hash(sequence_hash, name["words"][MAX_WORDS]), index, scratch) != index:
        return
    name["is_indexed"] = True
    if name["n_words"] == 1 or (name["has_hyphen"] and not name["has_space"]):  # রনি-মিতা is a couple.
        return
    for slot in range(N_WORD_SLOTS):
        word = name["words"][slot]
        if word and _find_word_slot(name, word) == slot:
            name["next_names"][slot] = NO_NAME
            head_index = register_name(WORDS, word, index, scratch)
            if head_index != index:
                head = names[head_index]
                head_slot = _find_word_slot(head, word)
                name["next_names"][slot] = head["next_names"][head_slot]
                head["next_names"][head_slot] = index


@inline_kernel
def _has_reading(name: Any, slot: int, word: np.uint64) -> bool:
    """Return whether `word` is a reading of the word in `slot`. Only a last word has several."""
    if slot == name["n_words"] - 1:
        for reading_slot in range(MAX_WORDS, N_WORD_SLOTS):
            if name["words"][reading_slot] == word:
                return True
    return bool(name["words"][slot] == word)


@inline_kernel
def _is_part(short: Any, full: Any) -> bool:
    """Return whether the words of `short` are a proper subsequence of those of `full`."""
    if short["n_words"] >= full["n_words"]:
        return False
    if short["n_words"] > 1 and full["is_distinguished"] and not short["is_distinguished"]:
        return False
    n_matches = 0
    for slot in range(full["n_words"]):
        if _has_reading(short, n_matches, full["words"][slot]) or _has_reading(full, slot, short["words"][n_matches]):
            n_matches += 1
            if n_matches == short["n_words"]:
                return True
    return False


@inline_kernel
def _visit_fuller_names(index: int, word: np.uint64, is_proposing: bool, scratch: Scratch) -> None:
    """Visit the names that have `word` and all the words of name `index`.

    The first pass marks name `index` as partial. The second proposes each such name that is not partial itself.
    """
    names = scratch.names
    root = find_root(index, names)
    candidate = find_name(WORDS, word, scratch)
    for _ in range(MAX_CANDIDATES):
        if candidate == NO_NAME or names[root]["target"] == AMBIGUOUS:
            return
        if _is_part(names[index], names[candidate]):
            candidate_root = find_root(candidate, names)
            if is_proposing and not names[candidate_root]["is_partial"]:
                propose_target(index, candidate, names)
            elif not is_proposing and candidate_root != root:
                names[root]["is_partial"] = True
                return
        candidate = names[candidate]["next_names"][_find_word_slot(names[candidate], word)]
    if candidate != NO_NAME:
        names[root]["target"] = AMBIGUOUS


@inline_kernel
def propose_full_names(scratch: Scratch) -> None:
    """Propose for each partial name the maximal names that contain it, so that it is ambiguous if there are two."""
    names = scratch.names
    for pass_number in range(2):
        for index in range(len(names)):
            name = names[index]
            if not name["is_indexed"] or name["n_letters"] < 2 or name["is_defined"]:
                continue
            for slot in range(N_WORD_SLOTS if name["n_words"] == 1 else 1):
                if name["words"][slot]:
                    _visit_fuller_names(index, name["words"][slot], pass_number == 1, scratch)
