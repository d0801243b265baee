"""Conversion of the merged places into records: main names, spellings, priors and the need for context."""

import re
import unicodedata
from collections.abc import Iterator, Sequence

from namkosh import Record
from namkosh.linking.name_hashing import hash_names
from recipes.kb.places import SETTINGS, Place, PlaceIndex
from recipes.kb.south_asia import KNOWN_TOWN_POPULATION, LEVELS_BY_PLACE_TYPE, SOUTH_ASIA

DEFAULT_PRIORS = {
    "country": 1e9,
    "continent": 1e9,
    "state": 2e7,
    "area": 1e6,
    "sea": 1e6,
    "mountain": 1e6,
    "neighbourhood": 5e5,
    "district": 3e5,
    "province": 2e5,
    "division": 2e5,
    "river": 1e5,
    "lake": 1e5,
    "island": 1e5,
    "landmark": 1e5,
    "upazila": 5e4,
    "town": 2e3,
    "subdistrict": 1e3,
    "constituency": 1e3,
    "union": 1,
}
"""On the scale of a town's population."""
LARGE_TOWN_POPULATION = 100_000
_KNOWN_FOREIGN_POPULATION = 300_000
"""Outside South Asia, a smaller town needs context unless it is listed."""
_LISTED_TOWN_PRIOR = 4e3
"""News mentions a listed town more often than a namesake that only has a post code."""
_FOREIGN_WEIGHT = 0.1
"""South Asian news names a local place more often than a foreign namesake of the same size."""
_INDIAN_DISTRICT_PRIOR = 4e4
"""Below an upazila's, since Bengali text names Bangladesh's places more often."""
_SCRIPT_PATTERNS = {"bn": "[\u0980-\u09ff]", "hi": "[\u0900-\u097f]", "si": "[\u0d80-\u0dff]", "en": "[A-Za-z]"}
_RENAMED = re.compile(rf"\b({'|'.join(SETTINGS['renamed'])})\b")


def share_indian_seat_names(index: PlaceIndex) -> None:
    """Give each Indian district and the town of its English name, if it contains that town, each other's names."""
    for town in index.places:
        district = town.parent
        is_in_district = town.country == "IN" and town.level == "town" and district.level == "district"
        if is_in_district and (town.names[0] in district.names or district.names[0] in town.names):
            town.names, district.names = town.names + district.names, district.names + town.names
            town.is_listed = town.is_stored = True


def move_hindi_names_to_india(index: PlaceIndex) -> None:
    """Move a Hindi name from a place in Bangladesh or Sri Lanka to its namesake in India, if that one is well known."""
    for place in index.places:
        hindi_names = [name for name in place.names if re.match(_SCRIPT_PATTERNS["hi"], name)]
        if place.country in LEVELS_BY_PLACE_TYPE and hindi_names:
            for namesake in index.find_by_name("IN", [place.names[0], *hindi_names], ["town", "district"]):
                if namesake.level == "district" or namesake.population > LARGE_TOWN_POPULATION:
                    place.names = [name for name in place.names if name not in hindi_names]
                    if namesake.names[0] == place.names[0]:
                        index.add_names(namesake, hindi_names)


def remove_state_names_abroad(index: PlaceIndex) -> None:
    """Remove the native names of India's states from foreign towns, such as Pakistan's Gujrat."""
    states = [place for place in index.places if place.country == "IN" and place.level == "state"]
    state_names = {name for state in states for name in state.names if not name.isascii()}
    for town in index.places:
        if town.level == "town" and town.country != "IN":
            town.names = [name for name in town.names if name not in state_names]


def _compute_priors(places: Sequence[Place]) -> dict[Place, float]:
    priors = {}
    for place in places:
        priors[place] = max(DEFAULT_PRIORS[place.level], place.population if place.level == "town" else 0)
        if place.level in ("town", "state") and place.country not in SOUTH_ASIA:
            priors[place] *= _FOREIGN_WEIGHT if place.level == "town" else _FOREIGN_WEIGHT**3
        if place.is_listed and place.level == "town":
            priors[place] = max(priors[place], _LISTED_TOWN_PRIOR)
        if place.level == "river" and place.is_listed and not place.ids[0].startswith("Q"):
            priors[place] *= 2  # In Bengali, যমুনা নদী is more often the Jamuna than the Yamuna.
        if place.level == "district" and place.country == "IN" and not place.is_listed:
            priors[place] = _INDIAN_DISTRICT_PRIOR
    for place in sorted(places, key=lambda place: -len(place.list_ancestors())):
        for area in place.list_ancestors()[:-1] if place.level in ("town", "district") else ():
            if area.compute_keys() & place.compute_keys():  # The bare name means the town, or else the district.
                if area.level != "state":
                    priors[place] = max(priors[place], priors[area])
                priors[area] = min(priors[area], priors[place] / 4)
    return priors


def _remove_equivalent_names(names: Sequence[str]) -> tuple[str, ...]:
    """Return the first of each set of `names` that have one spelling hash."""
    first_names: dict[int, str] = {}
    for spelling_hash, name in zip(hash_names(names).spelling.tolist(), names, strict=True):
        first_names.setdefault(spelling_hash, name)
    return tuple(first_names.values())


def _list_names(place: Place, is_small_town: bool) -> tuple[str, ...]:
    """Return all names of `place`: the current English one first, then respellings, then those with a level word."""
    current_name = _RENAMED.sub(lambda match: SETTINGS["renamed"][match[0]], place.names[0])
    names = [current_name if place.country == "BD" else place.names[0], *place.names]
    if place.country == "BD":
        names += [re.sub(rf"\b{new}\b", old, current_name) for old, new in SETTINGS["renamed"].items()]
    names = _remove_equivalent_names([name for name in names if name not in SETTINGS["ordinary_words"]])
    respellings = [
        unicodedata.normalize("NFC", re.sub(pattern, replacement, name))
        for name in names
        for pattern, replacement in SETTINGS["respellings"]
    ]
    has_level_names = not is_small_town and place.country in SOUTH_ASIA
    level_names = [
        f"{name} {word}"
        for language, words in (SETTINGS["levels"].get(place.level, {}) if has_level_names else {}).items()
        for name in names
        if re.match(_SCRIPT_PATTERNS[language], name)
        for word in words.split("|")
    ]
    if place.level == "province":  # The English name with its level word is the main one.
        is_direction = names[0] in SETTINGS["directions"]
        bare_names = [name for name in (*names, *respellings) if not (is_direction and name.isascii())]
        return _remove_equivalent_names([*level_names, *bare_names])
    return _remove_equivalent_names([*names, *respellings, *level_names])


def _needs_context(place: Place, is_small_town: bool) -> bool:
    if place.is_listed or place.level not in ("town", "union"):
        return False
    if place.country not in SOUTH_ASIA:
        return place.population < _KNOWN_FOREIGN_POPULATION
    is_obscure = (
        is_small_town and place.country not in LEVELS_BY_PLACE_TYPE and place.population < KNOWN_TOWN_POPULATION
    )
    return is_obscure or place.level == "union"


def iter_records(index: PlaceIndex) -> Iterator[Record]:
    """Yield the record of each stored place, and of each of their ancestors."""
    stored = {ancestor for place in index.places if place.is_stored for ancestor in (place, *place.list_ancestors())}
    places = [place for place in index.places if place in stored]
    priors = _compute_priors(places)
    for place in places:
        is_small_town = place.level == "town" and priors[place] < LARGE_TOWN_POPULATION
        latitude, longitude = place.point or (None, None)
        yield Record(
            place.ids[0],
            _list_names(place, is_small_town),
            place.level,
            "LOC",
            parent=place.parent.ids[0] if place.parent else None,
            latitude=latitude,
            longitude=longitude,
            prior=priors[place],
            needs_context=_needs_context(place, is_small_town),
            other_ids=tuple(place.ids[1:]),
        )
