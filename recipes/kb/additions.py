"""The model-written names and places of settings.toml, additions.toml and aliases.tsv."""

import re
import tomllib
from pathlib import Path
from typing import Any

from namkosh.io.files import read_lines
from recipes.kb.places import SAME_TOWN_KM, SETTINGS, Place, PlaceIndex, Point, make_slug, strip_accents

_DIRECTORY = Path(__file__).parent
_AREA_LEVELS = ("district", "state", "upazila", "province", "division", "town")
_COMPATIBLE_LEVELS = {"town": ("town", "neighbourhood"), "neighbourhood": ("town", "neighbourhood")}


def _find_largest_town(index: PlaceIndex, country: str, name: str, state: Place | None = None) -> Place:
    towns = index.find_by_name(country, [name], ["town"])
    towns = (
        [town for town in towns if town.parent is state] if state else [town for town in towns if name in town.names]
    )
    if not towns:
        raise ValueError(f"settings.toml: the lists have no town named {name!r} in {country}")
    return max(towns, key=lambda town: town.population)


def add_listed_names(index: PlaceIndex) -> None:
    """Add the aliases in settings.toml. A listed alias is removed from any larger town that the lists give it to."""
    for code, names in SETTINGS["countries"].items():
        index.add_names(index.by_id[f"iso:{code}"], names.split("|"))
    for country, aliases_by_name in SETTINGS["names"].items():
        for main_name, alias_list in aliases_by_name.items():
            aliases = alias_list.split("|")
            town = _find_largest_town(index, country, main_name)
            for other in index.find_by_name(country, aliases, ["town"]):
                if other.population > town.population:
                    other.names[1:] = [name for name in other.names[1:] if name not in aliases]
            town.is_listed = town.is_stored = True
            index.add_names(town, aliases)


def add_listed_areas(index: PlaceIndex) -> None:
    """Add the districts and neighbourhoods in settings.toml. A district that is named after a town contains it."""
    for level, rows_by_parent in SETTINGS["areas"].items():
        for parent_id, rows in rows_by_parent.items():
            parent = index.by_id[parent_id]
            for names in (row.split("|") for row in rows):
                place = Place(
                    [f"{parent.country.lower()}:{level}/{make_slug(names[0])}"], level, parent.country, names, parent
                )
                if level == "neighbourhood" and (towns := index.find_namesakes(place, ["town"], SAME_TOWN_KM)):
                    place.ids.append(towns[0].ids[0])
                place = index.add_place(place)
                place.level = level
                place.parent = parent
    for state_id, name_list in SETTINGS["districts"].items():
        state = index.by_id[state_id]
        for name in name_list.split():
            town = _find_largest_town(index, state.country, name, state)
            district = Place([f"in:district/{name.lower()}"], "district", state.country, [name, *town.names], state)
            town.parent = index.add_place(district)


def _resolve_parent(index: PlaceIndex, reference: str) -> Place | None:
    """Return the place that `reference` means: `world`, a country code, or `CODE/Name` with an optional `:level`."""
    if reference == "world":
        return None
    country, _, name = reference.partition("/")
    if not name:
        return index.by_id[f"iso:{country}"]
    name, _, level = name.partition(":")
    for levels in [(level,)] if level else zip(_AREA_LEVELS):
        if matches := index.find_by_name(country, [name], levels):
            return max(matches, key=lambda place: (place.names[0] == name, place.is_listed, place.population))
    raise ValueError(f"additions.toml: no place matches the parent {reference!r}")


def _find_existing_place(index: PlaceIndex, new_place: Place) -> Place | None:
    """Return the place with an English name of `new_place` that lies, or may lie, in its parent."""
    english_names = [name for name in new_place.names if name[0].isascii()]
    levels = _COMPATIBLE_LEVELS.get(new_place.level, (new_place.level,))
    parent = new_place.parent
    if new_place.level == "country":
        [country] = [place for place in index.places if place.level == "country" and {*english_names} & {*place.names}]
        return country
    matches = [
        place
        for place in index.find_by_name(new_place.country, english_names, levels)
        if place is not parent and (not parent or parent in place.list_ancestors() or _may_lie_in(place, parent))
    ]
    return max(matches, key=lambda place: (place.names[0] in english_names, place.population), default=None)


def _may_lie_in(place: Place, area: Place) -> bool:
    is_near = area.level != "town" or area.compute_distance(place) < SAME_TOWN_KM
    return is_near and place.parent in area.list_ancestors()


def _add_listed_place(index: PlaceIndex, row: str, level: str, parent: Place | None) -> Place:
    name_list, _, coordinates = row.partition("@")
    names = name_list.strip().split("|")
    point = tuple(map(float, coordinates.split(","))) if coordinates else None
    country = parent.country if parent else ""
    new_place = Place(
        [f"{country.lower() or 'world'}:{level}/{make_slug(names[0])}"], level, country, names, parent, point
    )
    place = _find_existing_place(index, new_place)
    if place is None:
        if new_place.ids[0] in index.by_id:
            new_place.ids[0] += f"-{make_slug(parent.names[0])}"
        place = index.add_place(new_place)
    else:
        place.names.insert(0, names[0])
        place.point = place.point or point
        index.add_names(place, names[1:])
        if parent not in place.list_ancestors():
            place.parent = parent
    place.is_listed = place.is_stored = True
    return place


def add_additional_places(index: PlaceIndex, town_areas: dict[Point, dict[str, Any]]) -> None:
    """Apply additions.toml. A new state gets the towns that GeoNames puts in a state of its name."""
    new_states = {}
    for level, rows_by_parent in tomllib.loads((_DIRECTORY / "additions.toml").read_text(encoding="utf-8")).items():
        for reference, rows in rows_by_parent.items():
            parent = _resolve_parent(index, reference)
            for row in filter(str.strip, re.split("[;\n]", rows)):
                place = _add_listed_place(index, row, level, parent)
                if level == "state":
                    new_states |= {(place.country, name): place for name in place.names}
        for town in index.places if level == "state" else ():
            if town.level == "town" and town.parent.level == "country" and town.point in town_areas:
                state_name = strip_accents(town_areas[town.point].get("state", ""))
                town.parent = new_states.get((town.country, state_name), town.parent)


def add_constituencies(index: PlaceIndex) -> None:
    """Add Bangladesh's parliamentary constituencies, which are numbered within each district, as in Dhaka-8."""
    for name, seat_count in SETTINGS["seat_counts"].items():
        district = _resolve_parent(index, f"BD/{name}:district")
        stems = [district.names[0], *(stem for stem in district.names if "\u0980" <= stem < "\u0a00")]
        for number in range(1, seat_count + 1):
            names = [f"{stem}-{number}" for stem in stems]
            index.add_place(
                Place([f"bd:constituency/{make_slug(name)}-{number}"], "constituency", "BD", names, district)
            )


def add_aliases(index: PlaceIndex) -> None:
    """Apply aliases.tsv, whose columns are an id, its English name for the reader, and aliases."""
    for line in read_lines(_DIRECTORY / "aliases.tsv"):
        if not line.startswith("#"):
            place_id, _, aliases = line.split("\t")
            place = index.by_id[place_id]
            place.is_listed = place.is_stored = True
            index.add_names(place, aliases.split("|"))
