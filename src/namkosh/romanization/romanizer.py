"""Romanization of whole names: from a lexicon, as initials or acronyms, and else with the transducer."""

import gzip
import json
import re
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from itertools import batched
from pathlib import Path
from typing import NamedTuple

from namkosh.errors import NamkoshError
from namkosh.romanization.transducer import LANGUAGES, Transducer
from namkosh.romanization.words import (
    INDIC_WORD,
    detect_language,
    has_assamese_letter,
    make_lookup_key,
    normalize_name,
)

TRANSDUCER_PATH = Path(__file__).parent / "transducer.safetensors"
LEXICON_PATH = Path(__file__).parent / "lexicon.json.gz"
_MAX_PHRASE_WORDS = 4
_BATCH_NAMES = 100_000


class Lexicon(NamedTuple):
    """Established spellings, by `make_lookup_key`. The keys of several words are concatenated."""

    names: Mapping[str, str]
    """Used only for a whole name: the country is "India", but the person is "Bharat Kumar"."""
    phrases: Mapping[str, str]
    """Used anywhere in a name."""
    assamese_phrases: Mapping[str, str]
    """These precede `phrases` in Assamese."""
    letter_names: Mapping[str, str]
    """The names of the Latin letters, of which initials and acronyms consist."""


class _PendingWord(NamedTuple):
    """A word that the transducer must spell."""

    text: str
    language: str


class Romanizer:
    """Combines a lexicon and a transducer. It keeps no state between calls."""

    def __init__(self, lexicon: Lexicon, transducer: Transducer) -> None:
        self._lexicon = lexicon
        self._assamese_phrases = {**lexicon.phrases, **lexicon.assamese_phrases}
        self._transducer = transducer
        letter_names = sorted(lexicon.letter_names, key=len, reverse=True)
        self._letter_name = re.compile("|".join(map(re.escape, letter_names)) or "(?!)")

    def romanize_names(self, names: Sequence[str], lang: str | None) -> list[str]:
        """Return the Latin spelling of each of `names`."""
        segment_lists = [self._split_name(name, lang) for name in names]
        words = [*{segment for segments in segment_lists for segment in segments if isinstance(segment, _PendingWord)}]
        language_ids = [LANGUAGES.index(word.language) for word in words]
        spellings = self._transducer.transliterate_words([word.text for word in words], language_ids)
        spellings_by_word = dict(zip(words, map(str.capitalize, spellings), strict=True))
        return [
            "".join([segment if isinstance(segment, str) else spellings_by_word[segment] for segment in segments])
            for segments in segment_lists
        ]

    def _split_name(self, name: str, lang: str | None) -> list[str | _PendingWord]:
        """Return the segments of `name`: Latin text where the spelling is known, and else the word to transduce."""
        is_assamese = lang == "as" or (lang is None and has_assamese_letter(name))
        pieces = INDIC_WORD.split(normalize_name(name))
        separators = pieces[::2]
        words = pieces[1::2]
        keys = [*map(make_lookup_key, words)]
        if not "".join(separators).strip(" -") and (spelling := self._lexicon.names.get("".join(keys))):
            return [spelling]
        segments: list[str | _PendingWord] = [separators[0]]
        index = 0
        while index < len(words):
            end, spelling = self._match_phrase(keys, separators, index, is_assamese)
            is_initial = separators[end].startswith(".") and keys[index] in self._lexicon.letter_names
            if end == index + 1 and (is_initial or not spelling):
                spelling = self._spell_letter_names(keys[index])
            segments.append(spelling or _PendingWord(words[index], detect_language(words[index], is_assamese)))
            segments.append(separators[end])
            index = end
        return segments

    def _match_phrase(
        self, keys: Sequence[str], separators: Sequence[str], start: int, is_assamese: bool
    ) -> tuple[int, str | None]:
        """Return the end and the spelling of the longest listed phrase at word `start`, or `start + 1` and None."""
        phrases = self._assamese_phrases if is_assamese else self._lexicon.phrases
        key = keys[start]
        longest_match = start + 1, phrases.get(key)
        for index in range(start + 1, min(start + _MAX_PHRASE_WORDS, len(keys))):
            if separators[index] != " ":
                break
            key += keys[index]
            if key in phrases:
                longest_match = index + 1, phrases[key]
        return longest_match

    def _spell_letter_names(self, key: str) -> str | None:
        """Return the initial or acronym that `key` spells out, as বিএনপি spells BNP, or None."""
        if not self._letter_name.match(key):
            return None
        letter_names = self._letter_name.findall(key)
        if sum(map(len, letter_names)) < len(key):
            return None
        return "".join(map(self._lexicon.letter_names.__getitem__, letter_names))


@cache
def load_romanizer() -> Romanizer:
    """Load the bundled romanizer."""
    lexicon = Lexicon(**json.loads(gzip.decompress(LEXICON_PATH.read_bytes())))
    return Romanizer(lexicon, Transducer.load(TRANSDUCER_PATH))


def romanize(name: str, *, lang: str | None = None) -> str:
    """Return a name as an English-language newspaper would spell it: `Chattogram` for চট্টগ্রাম.

    Args:
        name: A Bengali, Assamese, Sinhala or Hindi name without its case ending, such as `Entity.name`. Text in other
            scripts, spaces and punctuation are kept.
        lang: `as` or `bn`, which spell some letters of their shared script differently. By default, a name is taken
            as Assamese if it has ৰ or ৱ. Other languages are recognized by their script.
    """
    return romanize_many([name], lang=lang)[0]


def romanize_many(names: Iterable[str], *, lang: str | None = None) -> list[str]:
    """Return `romanize(name, lang=lang)` for each of `names`. This is many times faster than separate calls.

    Args:
        names: The names.
        lang: As for `romanize`.
    """
    if isinstance(names, str):
        raise NamkoshError("names", f"expected a list of names, got the string {names[:40]!r}", "Call romanize")
    spellings = []
    for name_batch in batched(names, _BATCH_NAMES, strict=False):
        for name in name_batch:
            if not isinstance(name, str):
                raise NamkoshError("name", f"expected a string, got {name!r}", "Pass Entity.name or another string")
        spellings += load_romanizer().romanize_names(name_batch, lang)
    return spellings
