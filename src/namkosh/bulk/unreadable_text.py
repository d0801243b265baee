"""Diagnosis of texts that a model cannot read, so that they are counted with their true cause."""

import re
import unicodedata
from collections import Counter
from functools import cache
from typing import NamedTuple

from namkosh.io.content_checks import MOJIBAKE_HINT, MOJIBAKE_WORDS, QUESTION_MARK_HINT, QUESTION_MARK_WORDS
from namkosh.languages import LANGUAGE_CODES, get_language

_INDIC_CODE_POINTS = range(0x900, 0xE00)
_SAMPLE_CHARACTERS = 2_000
_MIN_PASSAGE_LETTERS = 6
_MIN_LEGACY_WORDS = 2
_MIN_LATIN_SENTENCE_WORDS = 5
_NOT_ASCII_LETTERS = bytes(code for code in range(128) if not chr(code).isalpha())

_FOREIGN_PASSAGE = re.compile(r"(?<![^\u0900-\u0dff\n])[^\u0900-\u0dff\n]{8,}")
_ADDRESS = re.compile(r"(?:https?://|www\.|[@#])\S+|(?<!\S)[\w.+-]{1,64}@\S+")
_LATIN_WORD = re.compile(r"[A-Za-z]{2}")
# Legacy fonts draw Indic letters at the code points of Latin letters and symbols, in orders that English never has.
_LEGACY_SPELLING = re.compile(
    r"""
    [a-z][A-Z](?![a-z]{3}) | [†‡ˆ‰Š¨©ª«¯±³´µ¶¸¹º»¼½¾¿`~^][A-Za-z] | [A-Za-z][†‡ˆ‰Š¨©ª«¯±³´µ¶¸¹º»¼½¾¿`~^]
    | [A-Za-z][,;%<>=\\{\[][A-Za-z] | ^[,;<>][a-z]
    | v[b-df-hj-np-qt-xz] | [b-df-hj-np-tv-z]j | j[b-df-hj-np-tv-z] | q[a-tv-z] | ^w[b-dfgj-np-qs-vxz] | f[dghjkmpvwxz]
    """,
    re.VERBOSE,
)


class UnreadableText(NamedTuple):
    """A diagnosis. In a message, `problem` follows "3 texts were"."""

    problem: str
    explanation: str


_UNKNOWN = "in none of the languages"
_LEGACY_FONT = "That looks like a legacy font such as Bijoy, FM Abhaya or Kruti Dev: convert it to Unicode"
_LATIN = "That is Latin script, such as English or romanized text, which the models do not read"


def diagnose_text(text: str, language_code: str | None) -> UnreadableText | None:
    """Return why all or part of `text` could not be read, or None if there is no sign of that.

    Args:
        text: A text that was tagged.
        language_code: The language of the model that tagged it, or None if no model matched.
    """
    if language_code is None:
        explanation = _explain_foreign_text(text)
        return UnreadableText(_UNKNOWN, explanation) if explanation else None
    script_letter = _compile_script_pattern(language_code)
    if script_letter is None:
        return None
    if not script_letter.search(text):
        explanation = _explain_foreign_text(text, "Use that language's model, or --model auto")
        return UnreadableText(f"not in {get_language(language_code).name}", explanation) if explanation else None
    if len(text.encode("ascii", "ignore").translate(None, _NOT_ASCII_LETTERS)) >= _MIN_PASSAGE_LETTERS:
        return _diagnose_passages(text)
    return None


@cache
def _compile_script_pattern(language_code: str) -> re.Pattern[str] | None:
    """Return a pattern for any character of the language's script, or None if that is unknown or not Indic."""
    if language_code not in LANGUAGE_CODES:
        return None
    script = get_language(language_code).script
    characters = [character for character in map(chr, _INDIC_CODE_POINTS) if _get_script(character) == script]
    return re.compile(f"[{characters[0]}-{characters[-1]}]") if characters else None


def _get_script(character: str) -> str:
    return unicodedata.name(character, "").partition(" ")[0].title()


def _explain_foreign_text(text: str, hint: str = "--model skips the detection") -> str | None:
    sample = text[:_SAMPLE_CHARACTERS]
    if MOJIBAKE_WORDS.search(sample):
        return f"That is mojibake: UTF-8 that was opened in another encoding. {MOJIBAKE_HINT}"
    script_counts = Counter(map(_get_script, filter(str.isalpha, sample)))
    script = max(script_counts, key=script_counts.__getitem__, default=None)
    if script in (None, "Latin") and QUESTION_MARK_WORDS.search(sample) and sample.count("?") > script_counts["Latin"]:
        return f"The letters became question marks when saved in an ANSI code page. {QUESTION_MARK_HINT}"
    if script is None:
        return None
    if script == "Latin":
        return _LEGACY_FONT if _is_legacy_font(_split_latin_words(sample)) else _LATIN
    if any(get_language(code).script == script for code in LANGUAGE_CODES):
        return f"That is {script} script. {hint}"
    return f"That is {script} script, which the models do not read"


def _diagnose_passages(text: str) -> UnreadableText | None:
    """Diagnose the passages without Indic letters in `text`. A few English words are ordinary, and are not counted."""
    for passage in _FOREIGN_PASSAGE.findall(text):
        sample = passage[:_SAMPLE_CHARACTERS]
        words = _split_latin_words(sample)
        if len(words) >= _MIN_LEGACY_WORDS and _is_legacy_font(words):
            return UnreadableText("only partly readable", _LEGACY_FONT)
        if len(words) >= _MIN_LATIN_SENTENCE_WORDS:
            return UnreadableText("only partly readable", _LATIN)
    return None


def _split_latin_words(passage: str) -> list[str]:
    return list(filter(_LATIN_WORD.search, _ADDRESS.sub(" ", passage).split()))


def _is_legacy_font(words: list[str]) -> bool:
    legacy_count = sum(bool(_LEGACY_SPELLING.search(word)) for word in words)
    return legacy_count >= min(len(words), _MIN_LEGACY_WORDS) and 3 * legacy_count >= len(words) > 0
