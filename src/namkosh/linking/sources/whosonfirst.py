"""Who's On First's GeoJSON: a feature, a feature collection, or a feature on each line."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

import msgspec

from namkosh.errors import NamkoshError
from namkosh.io.archives import get_json_error_line
from namkosh.io.files import Block
from namkosh.linking.builder import KnowledgeBaseBuilder
from namkosh.linking.record import AREA_POPULATION_WEIGHT, Record

_NAME_PROPERTY = re.compile(r"name:\w+_x_(preferred|variant|colloquial)|label:\w+_x_preferred_longname")
_AREA_TYPES = ("localadmin", "county", "macrocounty", "region", "macroregion")
_PLACE_TYPES = (
    *("microhood", "neighbourhood", "macrohood", "borough", "locality"),
    *_AREA_TYPES,
    *("disputed", "dependency", "country"),
)
"""From the smallest to the largest."""
_UNSET_DATES = ("", "u", "uuuu", "open", "..")
_HINT = "Use the file as Who's On First publishes it"

type Properties = dict[str, Any]


class _Feature(msgspec.Struct):
    """A feature or a collection. The geometry, which is most of the file, is not parsed."""

    properties: Properties = {}
    features: list[_Feature] | None = None


def read_whosonfirst(blocks: Iterable[Block], name: str, builder: KnowledgeBaseBuilder) -> None:
    """Add the current places of the file `name` to `builder`.

    Several places often give one Wikidata id, such as a district and its subdivision. The largest gets that id.
    """
    for properties in _iter_properties(blocks, name):
        if not is_current_place(properties):
            builder.count_skipped("places of Who's On First that are deprecated, superseded or have ceased")
            continue
        try:
            record = parse_place(properties)
            builder.add_record(record, _list_ancestor_ids(properties))
            if wikidata_id := get_wikidata_id(properties):
                size_rank = _PLACE_TYPES.index(record.type) if record.type in _PLACE_TYPES else -1
                builder.claim_id(record.id, wikidata_id, size_rank)
        except (AttributeError, KeyError, TypeError, ValueError) as error:
            raise NamkoshError(name, f"a place lacks a property or has a wrong one ({error!r})", _HINT) from None


def _iter_properties(blocks: Iterable[Block], name: str) -> Iterator[Properties]:
    """Yield the properties of each feature that is not just an alternate geometry."""
    data = b"".join(block.data for block in blocks)
    try:
        values = msgspec.json.Decoder(_Feature).decode_lines(data)
    except (ValueError, RecursionError) as error:
        location = f"{name}:{get_json_error_line(error, data)}"
        raise NamkoshError(location, f"the file is not GeoJSON ({error})", _HINT) from None
    for value in values:
        for feature in [value] if value.features is None else value.features:
            properties = feature.properties
            if "src:alt_label" not in properties and ("wof:name" in properties or "-alt-" not in name):
                yield properties


def is_current_place(properties: Properties) -> bool:
    """Return whether a place is not deprecated, superseded or ceased. An `mz:is_current` of -1 means unknown."""
    has_ended = any((properties.get(key) or "") not in _UNSET_DATES for key in ("edtf:deprecated", "edtf:cessation"))
    return not (has_ended or properties.get("wof:superseded_by") or properties.get("mz:is_current") in (0, "0"))


def get_wikidata_id(properties: Properties) -> str | None:
    """Return the Wikidata id that a place gives, which other places may give too."""
    return str((properties.get("wof:concordances") or {}).get("wd:id") or "") or None


def parse_place(properties: Properties) -> Record:
    """Return the record of a place, with the id `wof:N`."""
    place_type = str(properties.get("wof:placetype") or "")
    other_ids = []
    if geonames_id := (properties.get("wof:concordances") or {}).get("gn:id"):
        other_ids.append(f"geonames:{geonames_id}")
    if place_type == "country" and properties.get("wof:country"):
        other_ids.append(f"iso:{properties['wof:country']}")
    latitude = properties.get("lbl:latitude") or properties.get("geom:latitude") or 0
    longitude = properties.get("lbl:longitude") or properties.get("geom:longitude") or 0
    has_coordinates = bool(latitude or longitude)  # Who's On First writes 0, 0 for none.
    population = max(float(properties.get("wof:population") or properties.get("gn:population") or 0), 0)
    parent_id = int(properties.get("wof:parent_id", 0))
    return Record(
        f"wof:{properties['wof:id']}",
        _list_names(properties),
        place_type or None,
        "LOC",
        parent=f"wof:{parent_id}" if parent_id > 0 else None,
        latitude=float(latitude) if has_coordinates else None,
        longitude=float(longitude) if has_coordinates else None,
        prior=1 + (population * AREA_POPULATION_WEIGHT if place_type in _AREA_TYPES else population),
        other_ids=tuple(other_ids),
    )


def _list_names(properties: Properties) -> tuple[str, ...]:
    names = [properties["wof:name"]]
    for key, value in properties.items():
        if _NAME_PROPERTY.fullmatch(key):
            names += [value] if isinstance(value, str) else value
    distinct_names = tuple(dict.fromkeys(name.strip() for name in names if name and name.strip()))
    if not distinct_names:
        raise KeyError("wof:name")
    return distinct_names


def _list_ancestor_ids(properties: Properties) -> list[str]:
    """Return the ancestors on which all of a place's hierarchies agree, smallest first, and then its country.

    A negative `wof:parent_id` means that the parent is unknown, contested or multiple.
    """
    hierarchies = properties.get("wof:hierarchy") or []
    ancestor_ids = []
    for place_type in _PLACE_TYPES:
        ids = {int(hierarchy.get(f"{place_type}_id") or -1) for hierarchy in hierarchies}
        if len(ids) == 1 and min(ids) > 0 and place_type != properties.get("wof:placetype"):
            ancestor_ids.append(f"wof:{min(ids)}")
    if country := properties.get("wof:country"):
        ancestor_ids.append(f"iso:{country}")
    return ancestor_ids
