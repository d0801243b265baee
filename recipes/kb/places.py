"""Places from several lists, merged into one `Place` for each real place."""

import math
import re
import tomllib
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from pathlib import Path

from namkosh.linking.name_hashing import hash_names

SETTINGS = tomllib.loads(Path(__file__).with_name("settings.toml").read_text(encoding="utf-8"))
SAME_TOWN_KM = 25
SAME_AREA_KM = 80
MIN_NAME_SIMILARITY = 0.7
_KM_PER_DEGREE = 111
_AREA_WORD = re.compile(rf"\s+({'|'.join(SETTINGS['area_words'])})$")
_NATIVE_NAME = re.compile(r"[\u0900-\u09ff\u0d80-\u0dff\u200c\u200d'’ .-]{2,}")

type Point = tuple[float, float]
"""Latitude and longitude."""


@dataclass(eq=False)
class Place:
    """One place. The first id and the first name are the main ones."""

    ids: list[str]
    level: str
    country: str
    names: list[str]
    """Without a level word, such as জেলা."""
    parent: Place | None = None
    point: Point | None = None
    population: float = 0
    match_names: list[str] = field(default_factory=list)
    """More names by which to match it with another list's places. They are not stored."""
    is_listed: bool = False
    """Whether the recipe's own lists name it, which makes it linkable without context."""
    is_stored: bool = True
    """False for a minor town that is indexed only in case a later step names it."""

    def compute_keys(self) -> set[int]:
        """Return the phonetic hashes of all its names."""
        return set(hash_names([*self.names, *map(strip_accents, self.names), *self.match_names]).phonetic.tolist())

    def list_ancestors(self) -> list[Place]:
        """Return the places that contain it, smallest first."""
        return [self.parent, *self.parent.list_ancestors()] if self.parent else []

    def get_nearest_point(self) -> Point | None:
        """Return its point, or else that of its smallest ancestor that has one."""
        return next((place.point for place in (self, *self.list_ancestors()) if place.point), None)

    def compute_distance(self, other: Place) -> float:
        """Return the distance to `other` in kilometres, or 0 if either has no point."""
        point = self.get_nearest_point()
        other_point = other.get_nearest_point()
        if not (point and other_point):
            return 0
        east_degrees = (point[1] - other_point[1]) * math.cos(math.radians(point[0]))
        return _KM_PER_DEGREE * math.hypot(point[0] - other_point[0], east_degrees)


class PlaceIndex:
    """All places, by id and by name."""

    def __init__(self) -> None:
        self.places: list[Place] = []
        self.by_id: dict[str, Place] = {}
        self._by_key: defaultdict[tuple[str, int], dict[Place, None]] = defaultdict(dict)

    def find_namesakes(self, place: Place, levels: Iterable[str], max_km: float = math.inf) -> list[Place]:
        """Return the places at `levels` in the country of `place` that share a name with it, nearest first."""
        keys = sorted(place.compute_keys())
        namesakes = dict.fromkeys(other for key in keys for other in self._by_key[place.country, key])
        matches = [other for other in namesakes if other.level in levels and other.compute_distance(place) < max_km]
        return sorted(matches, key=place.compute_distance)

    def find_by_name(self, country: str, names: Iterable[str], levels: Iterable[str]) -> list[Place]:
        """Return the places at `levels` in `country` that have one of `names`."""
        return self.find_namesakes(Place([], "", country, list(names)), levels)

    def add_place(self, place: Place, merge_namesake: bool = False) -> Place:
        """Add `place`, or merge it into the place that has one of its ids. Return the place that is in the index.

        With `merge_namesake`, it also merges into a nearby place that has its level and one of its names.
        """
        place.names = [*map(_normalize_name, place.names)]
        matches = [self.by_id[place_id] for place_id in place.ids if place_id in self.by_id]
        if merge_namesake:
            matches += self.find_namesakes(
                place, [place.level], SAME_TOWN_KM if place.level == "town" else SAME_AREA_KM
            )
        if matches:
            self._merge_places(matches[0], place)
            place = matches[0]
        else:
            self.places.append(place)
        self._register_place(place)
        return place

    def add_names(self, place: Place, names: Iterable[str]) -> None:
        """Give `place` more aliases."""
        place.names += map(_normalize_name, names)
        self._register_place(place)

    def _merge_places(self, target: Place, source: Place) -> None:
        target.ids += [place_id for place_id in source.ids if place_id not in self.by_id]
        target.names += source.names
        target.match_names += source.match_names
        target.point = target.point or source.point
        target.population = max(target.population, source.population)
        if target.level == source.level and len(source.list_ancestors()) > len(target.list_ancestors()):
            target.parent = source.parent

    def _register_place(self, place: Place) -> None:
        self.by_id |= dict.fromkeys(place.ids, place)
        for key in place.compute_keys():
            self._by_key[place.country, key][place] = None


def _normalize_name(name: str) -> str:
    return _AREA_WORD.sub("", unicodedata.normalize("NFC", " ".join(name.split())))


def strip_accents(name: str) -> str:
    """Return `name` without the combining accents of Latin letters."""
    return "".join(letter for letter in unicodedata.normalize("NFD", name) if not "\u0300" <= letter <= "\u036f")


def is_native_name(name: str) -> bool:
    """Return whether `name` is in one of the three scripts, and is no description such as `Name, Country`."""
    return name[:1].isalpha() and bool(_NATIVE_NAME.fullmatch(name))


def compute_similarity(name: str, other_name: str) -> float:
    """Return the similarity of two English names, from 0 to 1."""
    return SequenceMatcher(None, name.lower(), other_name.lower()).ratio()


def make_slug(name: str) -> str:
    """Return the part of an id that stands for the English `name`."""
    return re.sub("[.,']", "", strip_accents(name).lower()).replace(" ", "-")
