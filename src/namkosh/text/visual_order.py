"""Restoring the logical order of text that was extracted from a PDF in the order of its glyphs.

A *pre-base* vowel sign is drawn before its consonant cluster, but is encoded after it. Many PDF readers give it first:
সিলেটে comes out as িসেলেট. No word can start with a vowel sign, which is how such text is detected.
"""

import re
from itertools import islice

import numpy as np

from namkosh.text.batch import Batch
from namkosh.text.characters import CHARACTER_TABLES, PRE_BASE_VOWEL_SIGN, PRE_BASE_VOWEL_SIGNS

_SIGN = f"[{PRE_BASE_VOWEL_SIGNS}]"
_CONSONANT = "[\u0915-\u0939\u0958-\u095f\u0995-\u09b9\u09dc-\u09df\u09f0\u09f1\u0d9a-\u0dc6][\u093c\u09bc]?"
_VIRAMA = "(?:[\u094d\u09cd]\u200d?|\u0dca\u200d)"  # Sinhala forms a cluster only with the joiner.
_SIGN_AND_CLUSTER = re.compile(f"({_SIGN}+)({_CONSONANT}(?:{_VIRAMA}{_CONSONANT})*)")
_MISPLACED_SIGN = re.compile(f"{_SIGN}(?!{_SIGN}|{_CONSONANT})")
_LETTER = "[\u0900-\u0963\u0980-\u09e3\u09f0\u09f1\u0d80-\u0df3\u200c\u200d]"
_WORD = re.compile(f"{_LETTER}+")
_WORD_WITH_LEADING_SIGN = re.compile(f"{_SIGN}(?<!{_LETTER}.){_LETTER}*")
_HAS_SIGN = re.compile(_SIGN)

_MIN_WORD_LENGTH = 4
"""A shorter word that starts with a vowel sign may be a case suffix that was typed after a space."""
_MIN_EVIDENCE_RATIO = 4
_MAX_WORDS_PER_EVIDENCE = 10
"""In a text in visual order, at least one in this many of the words with a sign starts with it."""


def find_suspect_texts(batch: Batch) -> list[int]:
    """Return the indices of the texts in `batch` that have a word which starts with a pre-base vowel sign."""
    words = batch.words
    is_suspect_word = CHARACTER_TABLES.flags[words.code_points[words.offsets[:-1]]] & PRE_BASE_VOWEL_SIGN != 0
    suspect_tokens = np.flatnonzero(is_suspect_word[batch.tokens.word_ids]).astype(np.int32)
    return sorted(set(batch.get_text_ids(suspect_tokens).tolist()))


def restore_logical_order(text: str) -> str:
    """Return `text` with pre-base vowel signs moved after their clusters. Every word keeps its offsets.

    If the text as a whole is in visual order, every word is reordered. Otherwise only words that start with a sign are.
    """
    n_visual = sum(map(_is_visibly_reordered, _WORD_WITH_LEADING_SIGN.findall(text)))
    if not n_visual:
        return text
    max_words = _MAX_WORDS_PER_EVIDENCE * n_visual
    words = list(islice((match[0] for match in _WORD.finditer(text) if _HAS_SIGN.search(match[0])), max_words + 1))
    n_logical = sum(_MISPLACED_SIGN.search(word) is not None for word in words)
    is_visual_text = len(words) <= max_words and n_visual >= _MIN_EVIDENCE_RATIO * n_logical

    def reorder_word(match: re.Match[str]) -> str:
        word = match[0]
        if _is_visibly_reordered(word) or (is_visual_text and not _MISPLACED_SIGN.search(word)):
            return _SIGN_AND_CLUSTER.sub(r"\2\1", word)
        return word

    return (_WORD if is_visual_text else _WORD_WITH_LEADING_SIGN).sub(reorder_word, text)


def _is_visibly_reordered(word: str) -> bool:
    return len(word) >= _MIN_WORD_LENGTH and word[0] in PRE_BASE_VOWEL_SIGNS and not _MISPLACED_SIGN.search(word)
