"""Splitting of a text at its entities' boundaries, which lets a display draw spans that nest or cross."""

from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import NamedTuple

from namkosh.core.entity import Entity


class TextSegment(NamedTuple):
    """A run of characters that the same entities cover."""

    text: str
    entities: list[Entity]
    """The entities that cover it, outermost first."""
    end: int


def split_segments(text: str, entities: Iterable[Entity]) -> Iterator[TextSegment]:
    """Yield all of `text`, once and in order."""
    upcoming = sorted(entities, key=lambda entity: (entity.start, -entity.end))[::-1]
    boundaries = {offset for entity in upcoming for offset in (entity.start, entity.end)}
    covering: list[Entity] = []
    for start, end in pairwise(sorted({0, len(text), *boundaries})):
        covering = [entity for entity in covering if entity.end > start]
        while upcoming and upcoming[-1].start == start:
            covering.append(upcoming.pop())
        yield TextSegment(text[start:end], covering, end)
