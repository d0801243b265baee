"""Language identification for each sentence, from its script, distinctive letters and common words."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from namkosh.core.array_types import BoolArray, Float32Array, HashArray, Int32Array, create_tuple
from namkosh.core.scratch import ScratchPool
from namkosh.kernels.hashing import build_hash_index, find_row
from namkosh.kernels.jit import inline_kernel, kernel, unsigned_inline_kernel
from namkosh.kernels.rows import add_row
from namkosh.kernels.simd import SIMD_WIDTH, broadcast, get_padded_width, store
from namkosh.languages import Language
from namkosh.text.batch import Batch
from namkosh.text.characters import LETTER, SCRIPT_FLAGS
from namkosh.text.normalization import WordArrays, normalize_words
from namkosh.text.tokens import TokenArrays

NO_LANGUAGE = -1

_LETTER_EVIDENCE = 1
_WORD_EVIDENCE = 2
_EVIDENCE_RATIO = 1.5
"""A language must have this multiple of the current choice's evidence, plus its margin, to replace it."""
_LIKELY_MARGINS = (1, 2)
_UNLIKELY_MARGINS = (4, 6)

_SCRIPT, _TEXT_MARGIN, _SENTENCE_MARGIN, _FIRST_LETTER = range(4)  # The columns of `_LanguageProfiles.properties`.
_TEXT_VOTES, _TEXT_WORD_COUNTS, _N_SUMMARY_ROWS = range(3)  # The summary rows, after the sentences' votes.


class _LanguageProfiles(NamedTuple):
    properties: Int32Array
    """(n_languages, n_columns) The script flag, the two margins, and the distinctive letters padded with 0."""
    word_index: HashArray
    """A hash index of the common words."""
    has_word: BoolArray
    """(n_common_words, n_languages)"""


class IdentifiedLanguages(NamedTuple):
    """Indices into `LanguageIdentifier.codes`, or `NO_LANGUAGE`."""

    sentence_language_ids: Int32Array
    text_language_ids: Int32Array


def _allocate_votes(width: int, capacity: int) -> tuple[Float32Array, Float32Array]:
    """Allocate rows of votes for `capacity` words, and for as many sentences."""
    return np.empty((capacity, width), np.float32), np.empty((capacity + _N_SUMMARY_ROWS, width), np.float32)


class LanguageIdentifier:
    """Chooses a group of languages by script, and one of the group by distinctive letters and common words.

    A sentence differs from its text's language only on clear evidence, and one without letters never does.

    Args:
        languages: The candidates. The `foreign_words` of one add a further candidate, whose code is empty.
        likely_codes: The languages that need little evidence. The others need several of their words.
    """

    def __init__(self, languages: Sequence[Language], likely_codes: Sequence[str]) -> None:
        candidates = list(languages)
        for language in languages:
            if language.foreign_words:
                candidates.append(Language("", "", language.script, common_words=language.foreign_words))
        self.codes = [language.code for language in candidates]
        max_letters = max(len(language.distinctive_letters) for language in candidates)
        properties = np.zeros((len(candidates), _FIRST_LETTER + max_letters), np.int32)
        word_hashes = [normalize_words(language.common_words).hashes for language in candidates]
        vocabulary = np.unique(np.concatenate(word_hashes))
        has_word = np.zeros((len(vocabulary), len(candidates)), np.bool_)
        for language_id, language in enumerate(candidates):
            margins = _LIKELY_MARGINS if language.code in likely_codes else _UNLIKELY_MARGINS
            values = [SCRIPT_FLAGS.get(language.script, 0), *margins, *map(ord, language.distinctive_letters)]
            properties[language_id, : len(values)] = values
            has_word[vocabulary.searchsorted(word_hashes[language_id]), language_id] = True
        self._profiles = _LanguageProfiles(properties, build_hash_index(vocabulary), has_word)
        self._vote_pool = ScratchPool(partial(_allocate_votes, get_padded_width(2 * len(candidates) + 1)))

    def __call__(self, batch: Batch) -> IdentifiedLanguages:
        """Identify the language of each sentence and each text of `batch`."""
        tokens = batch.tokens
        n_sentences = len(tokens.sentence_text_ids)
        sentence_language_ids = np.empty(n_sentences, np.int32)
        text_language_ids = np.empty(len(tokens.text_offsets) - 1, np.int32)
        word_votes, votes = self._vote_pool.get_scratch(max(len(batch.words.hashes), n_sentences))
        _identify_languages(
            tokens, batch.words, self._profiles, word_votes, votes, sentence_language_ids, text_language_ids
        )
        return create_tuple(IdentifiedLanguages, (sentence_language_ids, text_language_ids))


@kernel
def _identify_languages(
    tokens: TokenArrays,
    words: WordArrays,
    profiles: _LanguageProfiles,
    word_votes: Float32Array,
    votes: Float32Array,
    sentence_language_ids: Int32Array,
    text_language_ids: Int32Array,
) -> None:
    """Fill the language ids.

    A row of votes holds the count of words in each language's script, then each language's evidence, and then the
    count of words in other scripts.
    """
    _count_votes(tokens, words, profiles, word_votes, votes)
    properties = profiles.properties
    n_languages = len(properties)
    n_sentences = len(sentence_language_ids)
    text_row = n_sentences + _TEXT_VOTES
    word_count_row = n_sentences + _TEXT_WORD_COUNTS
    end_sentence = 0
    for text_id in range(len(text_language_ids)):
        first_sentence = end_sentence
        _clear_row(votes, text_row)
        _clear_row(votes, word_count_row)
        while end_sentence < n_sentences and tokens.sentence_text_ids[end_sentence] == text_id:
            add_row(votes, text_row, votes, end_sentence, 1)
            end_sentence += 1
        for sentence in range(first_sentence, end_sentence):
            language_id = _find_majority_language(votes, sentence, n_languages)
            if language_id == NO_LANGUAGE and not votes[sentence, 2 * n_languages]:
                language_id = _find_majority_language(votes, text_row, n_languages)
            if language_id != NO_LANGUAGE:
                language_id = _refine_language(votes, text_row, language_id, properties, _TEXT_MARGIN)
                language_id = _refine_language(votes, sentence, language_id, properties, _SENTENCE_MARGIN)
                votes[word_count_row, language_id] += votes[sentence, language_id]
            sentence_language_ids[sentence] = language_id
        text_language_ids[text_id] = _find_majority_language(votes, word_count_row, n_languages)


@unsigned_inline_kernel
def _count_votes(
    tokens: TokenArrays, words: WordArrays, profiles: _LanguageProfiles, word_votes: Float32Array, votes: Float32Array
) -> None:
    """Sum the votes of each sentence's words into `votes`."""
    n_scored_words = 0
    for sentence in range(len(tokens.sentence_text_ids)):
        _clear_row(votes, sentence)
        for token in range(tokens.sentence_offsets[sentence], tokens.sentence_offsets[sentence + 1]):
            word_id = tokens.word_ids[token]
            if word_id == n_scored_words:  # Words are numbered in order of first occurrence.
                _score_word(tokens, token, words, profiles, word_votes)
                n_scored_words += 1
            add_row(votes, sentence, word_votes, word_id, 1)


@unsigned_inline_kernel
def _score_word(
    tokens: TokenArrays, token: int, words: WordArrays, profiles: _LanguageProfiles, word_votes: Float32Array
) -> None:
    """Fill the row of `word_votes` for the word of `token`."""
    properties = profiles.properties
    n_languages = len(properties)
    word_id = tokens.word_ids[token]
    _clear_row(word_votes, word_id)
    is_other_script = words.flags[word_id] & LETTER != 0
    common_word = find_row(profiles.word_index, words.hashes[word_id])
    for language_id in range(n_languages):
        if not words.flags[word_id] & properties[language_id, _SCRIPT]:
            continue
        is_other_script = False
        has_letter = False
        for column in range(_FIRST_LETTER, properties.shape[1]):
            letter = properties[language_id, column]
            if letter:
                for index in range(tokens.starts[token], tokens.ends[token]):
                    has_letter |= tokens.code_points[index] == letter
        evidence = _LETTER_EVIDENCE if has_letter else 0
        if common_word >= 0 and profiles.has_word[common_word, language_id]:
            evidence += _WORD_EVIDENCE
        word_votes[word_id, language_id] = 1
        word_votes[word_id, n_languages + language_id] = evidence
    word_votes[word_id, 2 * n_languages] = 1 if is_other_script else 0


@inline_kernel
def _clear_row(matrix: Float32Array, row: int) -> None:
    width = matrix.shape[1]
    for offset in range(row * width, (row + 1) * width, SIMD_WIDTH):
        store(matrix, offset, broadcast(0))


@inline_kernel
def _find_majority_language(votes: Float32Array, row: int, n_languages: int) -> int:
    """Return the first language with the most words in `votes[row]`, or `NO_LANGUAGE` if none has any."""
    best_id = 0
    for language_id in range(n_languages):
        if votes[row, language_id] > votes[row, best_id]:
            best_id = language_id
    return best_id if votes[row, best_id] else NO_LANGUAGE


@inline_kernel
def _refine_language(votes: Float32Array, row: int, default_id: int, properties: Int32Array, margin_column: int) -> int:
    """Return `default_id`, unless another language of its script has clearly more evidence in `votes[row]`."""
    n_languages = len(properties)
    threshold = _EVIDENCE_RATIO * votes[row, n_languages + default_id]
    best_id = default_id
    for language_id in range(n_languages):
        evidence = votes[row, n_languages + language_id]
        is_same_script = properties[language_id, _SCRIPT] == properties[default_id, _SCRIPT]
        is_clear = evidence >= threshold + properties[language_id, margin_column]
        if is_same_script and is_clear and evidence > votes[row, n_languages + best_id]:
            best_id = language_id
    return best_id
