"""Conversion of an article's text to sentences for labelling, following Lima et al.'s two rounds of cleaning."""

import re
import unicodedata
from collections.abc import Iterable, Iterator

from namkosh.languages import LANGUAGE_CODES, get_language
from namkosh.text import key, segment

_URL = re.compile(r"(?:https?://|(?<![A-Za-z0-9@.])www\.)[^\s।]*[^\s।.,;:!?)\]'\"’”]", re.IGNORECASE)
_LATIN_WORD = re.compile(r"[A-Za-z0-9]+(?:[-'’.,:/&][A-Za-z0-9]+)*")
_EMAIL_ADDRESS = re.compile(r"[^\s@](?:@| ?[\[(]at[\])] ?)[A-Za-z0-9-]{1,63}(?:\.| ?[\[(]dot[\])] ?)[A-Za-z0-9]{2}")
_DIGIT_GROUPS = re.compile(r"(?<![\d,])(?<!\d\.)\+?\(?(?!\d\.\d)\d(?:[ .\-–()]{0,2}\d)*")
_NUMERIC_DATE = re.compile(r"\d{1,2}[-.]\d{1,2}[-.]\d{4}(?!\d)")
_PHONE_NUMBER = re.compile(r"\+[0-9]{8,15}|0[0-9]{8,14}|(?:8801|94|91)[0-9]{9,10}|[6-9][0-9]{9}")
_MAX_PHONE_GROUPS = 6


def iter_sentences(article_text: str) -> Iterator[str]:
    """Yield the sentences of each line of `article_text`, with URLs removed and whitespace collapsed."""
    for line in article_text.splitlines():
        paragraph = " ".join(_URL.sub(" ", line).split())
        for tokens in segment(paragraph) if paragraph else ():
            yield paragraph[tokens[0][0] : tokens[-1][1]]


def remove_latin_words(sentence: str) -> str:
    """Delete the Latin letters and ASCII digits from `sentence`, as the paper does."""
    return " ".join(_LATIN_WORD.sub(" ", sentence).split())


def has_phone_number(sentence: str) -> bool:
    """Return whether `sentence` has a number with a country code, a leading zero, or an Indian mobile's ten digits."""
    for match in _DIGIT_GROUPS.finditer(_NUMERIC_DATE.sub(" / ", sentence)):
        groups = [_normalize_digits(group) for group in match[0].split()]
        for start in range(len(groups)):  # A space may separate the groups of one number, or two numbers.
            candidates = ("".join(groups[start : start + n_groups]) for n_groups in range(1, _MAX_PHONE_GROUPS + 1))
            if any(map(_PHONE_NUMBER.fullmatch, candidates)):
                return True
    return False


def _normalize_digits(group: str) -> str:
    """Convert the digits of `group` to ASCII, and delete its separators."""
    return "".join(
        str(unicodedata.digit(character)) if character.isdigit() else character
        for character in group
        if character not in ".-–()"
    )


class SentenceFilter:
    """Detects sentences with personal data or blocked phrases, which need review before annotation."""

    def __init__(self, blocked_phrases: Iterable[str] = ()) -> None:
        suffixes = {"", *(key(suffix) for code in LANGUAGE_CODES for suffix in get_language(code).suffixes)}
        phrases = [words for words in map(_normalize_words, blocked_phrases) if words]
        self._blocked_ngrams = {(*words[:-1], words[-1] + suffix) for words in phrases for suffix in suffixes}
        self._ngram_lengths = {len(words) for words in phrases}

    def find_rejection_reason(self, sentence: str) -> str | None:
        """Return the reason to set `sentence` aside, or None to keep it."""
        if _EMAIL_ADDRESS.search(sentence):
            return "e-mail address"
        if has_phone_number(sentence):
            return "phone number"
        words = _normalize_words(sentence) if self._blocked_ngrams else ()
        ngrams = (words[start : start + length] for length in self._ngram_lengths for start in range(len(words)))
        return None if self._blocked_ngrams.isdisjoint(ngrams) else "blocked word"


def _normalize_words(text: str) -> tuple[str, ...]:
    return tuple(key(text[start:end]).casefold() for tokens in segment(text) for start, end in tokens)
