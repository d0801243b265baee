"""The last stage: units that the amount's own words leave open, resolved from the rest of its text.

A language's `units.toml` lists the evidence. docs/amounts.md describes it.
"""

import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from itertools import islice
from operator import attrgetter
from typing import Any

from namkosh.core.entity import Entity
from namkosh.linking.knowledge_base import KnowledgeBase
from namkosh.morphology.lookup import compute_keys

_CRICKET_UNITS = frozenset(["run", "wicket", "over"])
_WEIGHT_CUE_RADIUS = 40
"""Code points on each side of an amount in pounds."""
_MIN_EVIDENCE_RATIO = 3
"""How many times more names must indicate the other country than the usual one."""
_WORD = re.compile(r"[^\s,;:()\"'“”‘’-]+")
_SENTENCE_END = re.compile(r"[।!?\n]")
_get_unit = attrgetter("unit")


class UnitResolver:
    """Revises amounts by their context. It keeps only caches between calls."""

    def __init__(self, table: Mapping[str, Any], kb: KnowledgeBase | None) -> None:
        """Build from a parsed `units.toml`. The links of `kb` tell in which country a place lies."""
        self._arguments = table, kb
        self._kb = kb
        self._weight_cues = frozenset(compute_keys(table.get("weight_cues", "").split()))
        self._currency_word = table.get("currency_word", "")
        self._usual = table.get("usual", {})
        self._other = table.get("other", {})
        self._ambiguous_units = {"pound", self._usual.get("unit", "pound")}
        self._vote_by_word = {
            word: vote
            for vote, country in ((-1, self._usual), (1, self._other))
            for word in compute_keys(country.get("names", "").split())
        }
        self._get_link_vote = lru_cache(maxsize=8192)(self._compute_link_vote)
        self._get_root_vote = lru_cache(maxsize=1024)(self._compute_root_vote)

    def __reduce__(self) -> tuple[type[UnitResolver], tuple[Any, ...]]:
        return type(self), self._arguments

    def find_candidates(self, amounts: Sequence[Entity]) -> list[int]:
        """Return the indices of the `amounts` that their context could change."""
        units = self._ambiguous_units
        return [index for index, amount in enumerate(amounts) if amount.unit in units or amount.subtype == "age"]

    def resolve_units(self, source: str, start: int, end: int, entities: list[Entity]) -> list[Entity]:
        """Return the revised `entities` of the text `source[start:end]`."""
        units = set(map(_get_unit, entities))
        if self._usual.get("unit", "") in units and self._is_other_country(entities, units):
            entities = [
                entity._replace(unit=self._other["unit"]) if self._has_local_currency(entity) else entity
                for entity in entities
            ]
        if "pound" in units:
            entities = [
                entity._replace(label="QTY", subtype="quantity")
                if self._is_weight(entity, source, start, end)
                else entity
                for entity in entities
            ]
        if not _CRICKET_UNITS.isdisjoint(units):  # In a match report, the number after a name is a score.
            entities = [entity for entity in entities if entity.subtype != "age"]
        return entities

    def identify_country(self, entities: Sequence[Entity]) -> str | None:
        """Return the one of the table's two countries that the names among `entities` indicate, or None."""
        names = [(entity.name.split(), entity.link) for entity in entities if entity.label in ("LOC", "ORG")]
        word_votes = map(self._vote_by_word.get, compute_keys([word for words, _ in names for word in words]))
        votes = []
        for words, link in names:
            name_votes = [*filter(None, islice(word_votes, len(words)))]
            votes.append(name_votes[0] if name_votes else self._get_link_vote(link))
        for vote, country in ((-1, self._usual), (1, self._other)):
            if votes.count(vote) >= max(1, _MIN_EVIDENCE_RATIO * votes.count(-vote)):
                return str(country["country"])
        return None

    def _has_local_currency(self, entity: Entity) -> bool:
        """Return whether `entity` has the word that both countries use for their currency, with no nationality."""
        if entity.unit != self._usual["unit"]:
            return False
        return self._currency_word in entity.text and self._usual["adjective"] not in entity.text

    def _is_other_country(self, entities: list[Entity], units: set[str | None]) -> bool:
        if self._other["unit"] in units:  # A text that names both currencies distinguishes them.
            return False
        return bool(self.identify_country(entities) == self._other["country"])

    def _compute_link_vote(self, link: str | None) -> int:
        """Return 1 for a place in the other country, -1 for the usual country or a place in it, and otherwise 0."""
        if self._kb is None or link is None:
            return 0
        root_id = self._kb.find_root_id(link)
        vote = self._get_root_vote(root_id)
        # The other country's own name is no evidence: reports of trade with it use the home currency.
        return min(vote, 0) if root_id == link else vote

    def _compute_root_vote(self, root_id: str) -> int:
        names = self._kb[root_id].names if self._kb else ()
        return -1 if self._usual["country"] in names else int(self._other["country"] in names)

    def _is_weight(self, entity: Entity, source: str, text_start: int, text_end: int) -> bool:
        if entity.unit != "pound" or entity.label != "CUR" or "£" in entity.text:
            return False
        start = text_start + entity.start
        end = text_start + entity.end
        before = _SENTENCE_END.split(source[max(text_start, start - _WEIGHT_CUE_RADIUS) : start])[-1]
        after = _SENTENCE_END.split(source[end : min(text_end, end + _WEIGHT_CUE_RADIUS)])[0]
        words = _WORD.findall(before)[-4:] + _WORD.findall(after)[:2]
        return not self._weight_cues.isdisjoint(compute_keys(words))
