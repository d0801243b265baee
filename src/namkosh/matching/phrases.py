"""The phrase matcher: a trie of listed phrases, whose nodes are the hashes of their token prefixes."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from namkosh.core.array_types import BoolArray, HashArray, Int32Array
from namkosh.kernels.hashing import HASH_SEED, build_hash_index, find_row, hash_code_points, mix_hash
from namkosh.kernels.jit import inline_kernel, kernel
from namkosh.matching.transliteration import (
    TransliterationIndex,
    WordForms,
    compute_prefix_hashes,
    generate_english_variants,
)
from namkosh.text.batch import Batch, TokenArrays, Tokenizer, iter_batches
from namkosh.text.characters import LATIN
from namkosh.text.normalization import WordArrays

_MAX_FORMS = 8
_MAX_ACTIVE_NODES = 8
_MIN_ENGLISH_NAME_LENGTH = 3


class PhraseMatches(NamedTuple):
    """The longest phrase that starts at each token where one does, in text order. Matches may overlap."""

    start_tokens: Int32Array
    end_tokens: Int32Array
    entry_ids: Int32Array
    """Indices into the matcher's `entries`."""

    def remove_overlaps(self) -> PhraseMatches:
        """Return the leftmost-longest matches."""
        is_kept = np.empty(len(self.start_tokens), np.bool_)
        _mark_leftmost_longest(self, is_kept)
        return PhraseMatches(*(column[is_kept] for column in self))


class _PhraseTrie(NamedTuple):
    hash_index: HashArray
    entry_ids: Int32Array
    """(n_nodes,) The entry that ends at each node, or -1."""
    has_children: BoolArray


class PhraseMatcher:
    """Matches words and phrases by look-up key. Of entries with the same keys, the first is matched.

    Args:
        entries: The words and phrases.
        tokenizer: The tokenizer of the texts that will be searched.
        transliterate: Whether English entries also match their spellings in the Indic scripts.
    """

    def __init__(self, entries: Sequence[str], tokenizer: Tokenizer, transliterate: bool = False) -> None:
        spellings = list(enumerate(entries))
        if transliterate:
            for entry_id, entry in enumerate(entries):
                spellings += [(entry_id, variant) for variant in generate_english_variants(entry)]
        node_hashes = []
        token_entry_ids = []
        english_hashes = []
        english_prefix_hashes = []
        for group in list(iter_batches(spellings, lambda spelling: len(spelling[1]))) or [[]]:
            batch = tokenizer([text for _, text in group], np.ones(len(group), np.bool_))
            tokens = batch.tokens
            hashes = batch.words.hashes[tokens.word_ids]
            _accumulate_hashes(hashes, tokens.sentence_offsets)
            node_hashes.append(hashes)
            entry_ids = np.full(batch.n_tokens, -1, np.int32)
            group_entry_ids = np.array([entry_id for entry_id, _ in group], np.int32)
            entry_ids[tokens.sentence_offsets[1:] - 1] = group_entry_ids[tokens.sentence_text_ids]
            token_entry_ids.append(entry_ids)
            if transliterate and (is_english := _find_english_words(batch)).any():
                english_hashes.append(batch.words.hashes[is_english])
                english_prefix_hashes.append(compute_prefix_hashes(batch.words, is_english))
        self._trie = _build_trie(np.concatenate(node_hashes), np.concatenate(token_entry_ids))
        self._transliteration_index = None
        if english_hashes:
            self._transliteration_index = TransliterationIndex(
                np.concatenate(english_hashes), np.concatenate(english_prefix_hashes)
            )

    def find_matches(self, batch: Batch, stem_ends: Int32Array) -> PhraseMatches:
        """Match the entries in `batch`.

        A phrase's last word may match any stem in `stem_ends`, from `SuffixMatcher.find_stem_ends`. A match of the
        whole word has priority.
        """
        words = batch.words
        shape = (words.n_words, _MAX_FORMS)
        forms = WordForms(np.zeros(shape, np.uint64), np.zeros(shape, np.bool_))
        _hash_stems(words, stem_ends, forms)
        if self._transliteration_index:
            self._transliteration_index.add_forms(words, stem_ends, forms)
        matches = PhraseMatches(*np.empty((3, batch.n_tokens), np.int32))
        n_matches = _find_matches(batch.tokens, forms, self._trie, np.empty((2, _MAX_ACTIVE_NODES), np.uint64), matches)
        return PhraseMatches(*(column[:n_matches] for column in matches))


def _build_trie(node_hashes: HashArray, token_entry_ids: Int32Array) -> _PhraseTrie:
    """Build a trie from each entry token's prefix hash, and its entry id if it is the entry's last token or -1."""
    nodes, token_nodes = np.unique(node_hashes, return_inverse=True)
    is_last_token = token_entry_ids >= 0
    final_nodes, first_occurrences = np.unique(token_nodes[is_last_token], return_index=True)
    entry_ids = np.full(len(nodes), -1, np.int32)
    entry_ids[final_nodes] = token_entry_ids[is_last_token][first_occurrences]
    has_children = np.bincount(token_nodes[~is_last_token], minlength=len(nodes)) > 0
    return _PhraseTrie(build_hash_index(nodes), entry_ids, has_children)


def _find_english_words(entries: Batch) -> BoolArray:
    """Return a mask of the words in Latin script, without the short ones that occur only as a whole entry."""
    is_eligible = np.diff(entries.words.offsets) > _MIN_ENGLISH_NAME_LENGTH
    entry_lengths = np.diff(entries.tokens.sentence_offsets)
    is_eligible[entries.tokens.word_ids[(entry_lengths > 1).repeat(entry_lengths)]] = True
    return is_eligible & (entries.words.flags & LATIN > 0)


@kernel
def _mark_leftmost_longest(matches: PhraseMatches, is_kept: BoolArray) -> None:
    previous_end = 0
    for index in range(len(is_kept)):
        is_kept[index] = matches.start_tokens[index] >= previous_end
        if is_kept[index]:
            previous_end = matches.end_tokens[index]


@kernel
def _accumulate_hashes(hashes: HashArray, sentence_offsets: Int32Array) -> None:
    """Replace each token's hash by the hash of its sentence up to and including it."""
    for sentence in range(len(sentence_offsets) - 1):
        state = HASH_SEED
        for token in range(sentence_offsets[sentence], sentence_offsets[sentence + 1]):
            state = mix_hash(state, hashes[token])
            hashes[token] = state


@kernel
def _hash_stems(words: WordArrays, stem_ends: Int32Array, forms: WordForms) -> None:
    for word_id in range(len(stem_ends)):
        forms.hashes[word_id, 0] = words.hashes[word_id]
        for stem in range(1, stem_ends.shape[1]):
            stem_end = stem_ends[word_id, stem]
            if stem_end:
                stem_hash = hash_code_points(HASH_SEED, words.code_points, words.offsets[word_id], stem_end)
                forms.hashes[word_id, stem] = stem_hash
                forms.is_inflected[word_id, stem] = True


@inline_kernel
def _find_longest_match(
    word_ids: Int32Array, start: int, limit: int, forms: WordForms, trie: _PhraseTrie, active_nodes: HashArray
) -> tuple[int, int]:
    """Return the end token and entry id of the longest phrase from token `start` to at most `limit`, or 0 and -1.

    A word can have several forms, so the two rows of `active_nodes` alternately hold the nodes before and after it.
    """
    active_nodes[0, 0] = HASH_SEED
    n_active = 1
    row = 0
    match_end = 0
    entry_id = -1
    token = start
    while n_active and token < limit:
        word_id = word_ids[token]
        token += 1
        n_next = 0
        for form in range(_MAX_FORMS):
            if not forms.hashes[word_id, form]:
                break
            for index in range(n_active):
                node_hash = mix_hash(active_nodes[row, index], forms.hashes[word_id, form])
                node = find_row(trie.hash_index, node_hash)
                if node < 0:
                    continue
                if trie.entry_ids[node] >= 0 and match_end < token:
                    match_end = token
                    entry_id = trie.entry_ids[node]
                if trie.has_children[node] and not forms.is_inflected[word_id, form] and n_next < _MAX_ACTIVE_NODES:
                    active_nodes[1 - row, n_next] = node_hash
                    n_next += 1
        n_active = n_next
        row = 1 - row
    return match_end, entry_id


@kernel
def _find_matches(
    tokens: TokenArrays, forms: WordForms, trie: _PhraseTrie, active_nodes: HashArray, matches: PhraseMatches
) -> int:
    n_matches = 0
    for sentence in range(len(tokens.sentence_offsets) - 1):
        sentence_end = tokens.sentence_offsets[sentence + 1]
        for start in range(tokens.sentence_offsets[sentence], sentence_end):
            end, entry_id = _find_longest_match(tokens.word_ids, start, sentence_end, forms, trie, active_nodes)
            if end:
                matches.start_tokens[n_matches] = start
                matches.end_tokens[n_matches] = end
                matches.entry_ids[n_matches] = entry_id
                n_matches += 1
    return n_matches
