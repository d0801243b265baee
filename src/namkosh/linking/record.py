"""The record of one knowledge base entry."""

import re
import zlib
from functools import lru_cache
from typing import NamedTuple

ENTRY_LABELS = (None, "PER", "LOC", "ORG", "OTHER")
"""The values of `Record.label`. Files store an index into this tuple, so its order is part of the format."""
MAX_PRIOR = 1e100
AREA_POPULATION_WEIGHT = 0.02
"""Scales an administrative area's population into its prior, because the bare name more often means its chief town."""
_LATIN_NAME = re.compile("[\0-\u036f\u1e00-\u1eff\u2000-\u206f]+")


class Record(NamedTuple):
    """What a knowledge base stores about one person, place or thing. Read its fields by name.

    Attributes:
        id: The value of `Entity.link` for this entry.
        names: The main name, followed by its aliases.
        type: The type as the source gives it, such as `city` or `Q515`.
        label: `PER`, `LOC`, `ORG` or `OTHER`, if the source or the type determines it.
        description: Free text, whose words are used as context in ranking.
        parent: The id of the entry that contains this one.
        latitude: Degrees north.
        longitude: Degrees east.
        prior: The entry's weight relative to others of the same name, such as its population.
        needs_context: Whether a link requires a nearby parent or context word, in addition to the name.
        other_ids: The entry's ids in other sources.
    """

    id: str
    names: tuple[str, ...]
    type: str | None = None
    label: str | None = None
    description: str | None = None
    parent: str | None = None
    latitude: float | None = None
    longitude: float | None = None
    prior: float | None = None
    needs_context: bool = False
    other_ids: tuple[str, ...] = ()

    @property
    def name(self) -> str:
        """The main name."""
        return self.names[0]

    @property
    def latin_name(self) -> str | None:
        """The first of `names` in Latin letters, or None. In the bundled knowledge base it is the English name."""
        return next(filter(_LATIN_NAME.fullmatch, self.names), None)


@lru_cache(maxsize=4096)
def hash_type(entry_type: str | None) -> int:
    """Return the 31-bit, case-insensitive code by which kernels compare `entry_type`. None gives 0."""
    return zlib.crc32((entry_type or "").casefold().encode(errors="replace")) >> 1
