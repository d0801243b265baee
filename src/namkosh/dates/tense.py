"""Detection of the tense that governs a date. These languages put the verb last, so it is the next finite verb's."""

from collections.abc import Mapping, Sequence
from enum import StrEnum
from typing import Any

from namkosh.dates.phrases import PhraseIndex, parse_words

_MAX_VERB_DISTANCE = 60
"""In tokens. It bounds the time for a text that has many dates and no sentence boundary."""
_MAX_INVERSION_DISTANCE = 6
"""The tokens before a date in which a verb is sought if none follows, as in a headline."""
_MIN_STEM_LENGTH = 1
_CLAUSE_ENDS = frozenset("।.,;:!?|")


class Tense(StrEnum):
    """The keys of `[tenses]` in `dates.toml`."""

    PAST = "past"
    """A simple past or a perfect, which can also report a decision about a later date."""
    PLUPERFECT = "pluperfect"
    FUTURE = "future"
    HABITUAL = "habitual"
    UNKNOWN = "unknown"


class TenseDetector:
    """The verb forms of one language."""

    def __init__(self, table: Mapping[str, Any]) -> None:
        """Build from a parsed `dates.toml`."""
        stems = table.get("words", {}).get("verb_stems", "").split()
        forms_by_tense = {Tense(name): forms for name, forms in table.get("tenses", {}).items()}
        items: list[tuple[str, Tense | None]] = [
            (" ".join(stem + suffix for stem in stems for suffix in forms.get("endings", "").split()), tense)
            for tense, forms in forms_by_tense.items()
        ]
        items += [(forms.get("words", ""), tense) for tense, forms in forms_by_tense.items()]
        self._verbs = PhraseIndex([*items, (table.get("words", {}).get("not_verbs", ""), None)])
        self._suffixes = [
            (tuple(parse_words(forms.get("suffixes", ""))), tense) for tense, forms in forms_by_tense.items()
        ]
        self._final_verbs = {
            key: tense for tense, forms in forms_by_tense.items() for key in parse_words(forms.get("final_words", ""))
        }

    def detect_tense(self, keys: Sequence[str], start: int, end: int) -> tuple[Tense, int]:
        """Return the tense of the date `keys[start:end]` in the sentence `keys`, and the end index of its clause."""
        limit = min(len(keys), end + _MAX_VERB_DISTANCE)
        for index in range(end, limit):
            if verb := self._match_verb(keys, index):
                while auxiliary := self._match_verb(keys, verb[0]):  # The last verb of a compound has the tense.
                    if auxiliary[0] > limit or auxiliary[1] is Tense.UNKNOWN:
                        break
                    verb = auxiliary
                return verb[1], verb[0]
        for index in range(start - 1, max(start - _MAX_INVERSION_DISTANCE, 0) - 1, -1):
            if keys[index] in _CLAUSE_ENDS:
                break
            if verb := self._match_verb(keys, index):
                return verb[1], limit
        return Tense.UNKNOWN, limit

    def _match_verb(self, keys: Sequence[str], index: int) -> tuple[int, Tense] | None:
        """Return the end index and tense of the verb at `keys[index]`, or None if it is no verb."""
        if index >= len(keys):
            return None
        key = keys[index]
        if match := self._verbs.match_phrase(keys, index):
            return None if match[1] is None else (match[0], match[1])
        if key in self._final_verbs and (index + 1 == len(keys) or keys[index + 1] in _CLAUSE_ENDS):
            return index + 1, self._final_verbs[key]
        for suffixes, tense in self._suffixes:
            if key.endswith(suffixes, _MIN_STEM_LENGTH):
                return index + 1, tense
        return None
