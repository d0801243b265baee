"""The words of one language's `dates.toml`, indexed by look-up key."""

from collections.abc import Iterator, Mapping
from enum import Enum, StrEnum, auto
from typing import Any, NamedTuple

from namkosh.dates.phrases import PhraseIndex, parse_words
from namkosh.dates.tense import TenseDetector


class Unit(StrEnum):
    """A length of time. Each equals the `unit` of a quantity."""

    DAY = "day"
    WEEK = "week"
    MONTH = "month"
    YEAR = "year"


class Modifier(StrEnum):
    """The keys of `[modifiers]`: what a word says of the date or unit that follows it."""

    LAST = "last"
    THIS = "this"
    NEXT = "next"
    SAME = "same"
    """The one that the text has mentioned."""
    OTHER = "other"
    """A recurring one, or one relative to an event: every, first, previous."""


class Kind(Enum):
    """The kinds of expression that refer to a date."""

    PERIOD = auto()
    """Last year, this month."""
    DAY_WORD = auto()
    """Yesterday, today."""
    WEEKDAY = auto()
    GREGORIAN = auto()
    """A year, month or day of the month, or several of them."""
    SOLAR = auto()
    """A day and month of one of `[[calendars]]`."""
    DURATION = auto()
    """Three days ago."""


class Term(NamedTuple):
    """The meaning of a phrase."""

    kind: Kind
    numbers: tuple[int, ...]
    """The possible offsets from the text's date in `unit`, or the number of a weekday or solar month."""
    unit: Unit = Unit.DAY
    suffix: str = ""
    """The phrase's case ending."""


_OFFSETS = {Modifier.LAST: (-1,), Modifier.THIS: (0,), Modifier.NEXT: (1,), Modifier.SAME: (), Modifier.OTHER: ()}


def _iter_base_terms(table: Mapping[str, Any]) -> Iterator[tuple[list[str], Term]]:
    for offsets, entries in table.get("days", {}).items():
        yield entries.split(), Term(Kind.DAY_WORD, tuple(map(int, offsets.split())))
    for kind, name in ((Kind.WEEKDAY, "weekdays"), (Kind.SOLAR, "solar_months")):
        for number, entries in table.get(name, {}).items():
            yield entries.split(), Term(kind, (int(number),))
    for unit, nouns in table.get("units", {}).items():
        for modifier, words in table["modifiers"].items():
            phrases = [f"{word}_{noun}" for word in words.split() for noun in nouns.split()]
            yield phrases, Term(Kind.PERIOD, _OFFSETS[Modifier(modifier)], Unit(unit))


def _iter_inflected_terms(table: Mapping[str, Any]) -> Iterator[tuple[str, Term | None]]:
    words = table["words"]
    for suffix in [*words.get("endings", "").split(), ""]:
        for phrases, term in _iter_base_terms(table):
            yield " ".join(phrase + suffix for phrase in phrases), term._replace(suffix=suffix)
    yield words.get("ordinary", ""), None


class DateLexicon:
    """The lists of a `dates.toml`, which docs/dates.md explains."""

    def __init__(self, table: Mapping[str, Any]) -> None:
        words = table["words"]
        self.terms = PhraseIndex(_iter_inflected_terms(table))
        self.modifiers = {
            key: Modifier(name) for name, entries in table["modifiers"].items() for key in parse_words(entries)
        }
        self.directions = PhraseIndex([(words.get("ago", ""), -1), (words.get("hence", ""), 1)])
        self.hence_suffixes = tuple(parse_words(words.get("hence_endings", "")))
        self.resumption_words = parse_words(words.get("resumption", ""))
        self.from_now = parse_words(words.get("from_now", ""))
        self.approximations = parse_words(words.get("about", ""))
        self.anchors = parse_words(words.get("anchors", ""))
        self.anchor_suffixes = tuple(parse_words(words.get("anchor_endings", "")))
        self.genitive_suffixes = tuple(parse_words(words.get("genitive_endings", "")))
        self.connectors = parse_words(words.get("connectors", "") + " ( ) [ ] , - – :")
        self.conjunctions = parse_words(words.get("conjunctions", "") + " ,")
        self.plural_markers = parse_words(words.get("plural_markers", ""))
        self.scheduling_words = parse_words(words.get("scheduling", ""))
        self.recurrences = PhraseIndex([(words.get("recurring", ""), True)])
        self.commemorated_dates = frozenset(words.get("commemorated", "").split())
        self.era_offsets = {
            key: int(offset) for offset, entries in table.get("eras", {}).items() for key in parse_words(entries)
        }
        self.calendars = table.get("calendars", [])
        self.tense_detector = TenseDetector(table)
