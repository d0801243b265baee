"""GeoNames' dumps: places, alternate names, the two lists of administrative areas, and the list of countries."""

import re
from collections.abc import Iterable, Sequence

from namkosh.errors import NamkoshError
from namkosh.io.archives import iter_numbered_lines
from namkosh.io.files import Block
from namkosh.linking.builder import KnowledgeBaseBuilder
from namkosh.linking.record import AREA_POPULATION_WEIGHT, Record

_PLACE_ROW = re.compile(r"\d+\t(?:[^\t]*\t){3}-?[\d.]+\t-?[\d.]+(?:\t[^\t]*){13}")
_ALTERNATE_NAME_ROW = re.compile(r"\d+\t\d+\t[\w-]*\t[^\t]+(?:\t1?){4}(?:\t[^\t]*){0,2}")
_AREA_ROW = re.compile(r"[A-Z]{2}\.[^\t]+\t[^\t]*\t[^\t]*\t\d+")
_COUNTRY_ROW = re.compile(r"[A-Z]{2}\t[A-Z]{3}\t\d+(?:\t[^\t]*){16}")
_NON_NAME_TAGS = {"link", "post", "iata", "icao", "faac", "tcid", "unlc"}
_LANGUAGE_NEUTRAL_TAGS = {"", "abbr"}
_DEPTHS_BY_FEATURE = {"ADM1": 1, "ADM2": 2, "ADM3": 3, "ADM4": 4} | dict.fromkeys(
    ("PCL", "PCLD", "PCLF", "PCLI", "PCLIX", "PCLS"), 0
)
"""How many levels below its country an area with each feature code is."""


def is_geonames(lines: Iterable[str]) -> bool:
    """Return whether the first data line of `lines` is a row of one of GeoNames' files."""
    return _detect_row_pattern(next(filter(_is_data_line, lines), "")) is not None


def _is_data_line(line: str) -> bool:
    return bool(line.strip()) and not line.startswith("#")


def _detect_row_pattern(line: str) -> re.Pattern[str] | None:
    patterns = (_PLACE_ROW, _ALTERNATE_NAME_ROW, _AREA_ROW, _COUNTRY_ROW)
    return next((pattern for pattern in patterns if pattern.fullmatch(line)), None)


def read_geonames(blocks: Iterable[Block], name: str, builder: KnowledgeBaseBuilder, languages: Sequence[str]) -> None:
    """Add the rows of the file `name` to `builder`. `languages` filters only alternate names, which have tags."""
    pattern = None
    for line_number, line in iter_numbered_lines(blocks):
        if not _is_data_line(line):
            continue
        pattern = pattern or _detect_row_pattern(line)
        cells = line.split("\t")
        try:
            if not (pattern and pattern.fullmatch(line)):
                raise ValueError(f"its {len(cells)} columns do not match the file's layout")
            if pattern is _PLACE_ROW:
                _add_place(cells, builder)
            elif pattern is _ALTERNATE_NAME_ROW:
                _add_alternate_name(cells, builder, languages)
            elif pattern is _AREA_ROW:
                _add_area(cells, builder)
            else:
                _add_country(cells, builder)
        except ValueError as error:
            hint = "Use the file as GeoNames publishes it"
            raise NamkoshError(f"{name}:{line_number}", f"the row of GeoNames is broken ({error})", hint) from None


def _format_area_id(codes: Sequence[str]) -> str:
    """Return the id of the area that a country code and the administrative codes after it identify."""
    return f"geonames:{'.'.join(codes)}" if len(codes) > 1 else f"iso:{codes[0]}"


def _list_area_ids(codes: Sequence[str]) -> list[str]:
    """Return the ids of the area with `codes` and of those above it, smallest first."""
    return [_format_area_id(codes[:length]) for length in range(len(codes), 0, -1) if codes[length - 1]]


def _add_place(cells: list[str], builder: KnowledgeBaseBuilder) -> None:
    place_id, name, ascii_name, aliases, latitude, longitude, _, feature, country = cells[:9]
    names = (name, ascii_name, *aliases.split(","))
    if not any(map(str.strip, names)):
        builder.count_skipped("places of GeoNames that have no name")
        return
    codes = [country, *cells[10:14]]
    depth = _DEPTHS_BY_FEATURE.get(feature)
    population = max(int(cells[14] or 0), 0)
    record = Record(
        f"geonames:{place_id}",
        names,
        feature or None,
        "LOC",
        latitude=float(latitude),
        longitude=float(longitude),
        prior=1 + (population * AREA_POPULATION_WEIGHT if depth else population),
        other_ids=(_format_area_id(codes[: depth + 1]),) if depth is not None and codes[depth] else (),
    )
    builder.add_record(record, _list_area_ids(codes[:depth]))


def _add_alternate_name(cells: list[str], builder: KnowledgeBaseBuilder, languages: Sequence[str]) -> None:
    """Add a name or a Wikidata id. A tag with a region, such as `bn-IN`, matches the language `bn`."""
    _, place_id, tag, name = cells[:4]
    entry_id = f"geonames:{place_id}"
    tag = tag.lower()
    if tag == "wkdt":
        builder.add_other_id(name, entry_id)
    elif tag not in _NON_NAME_TAGS:
        is_selected = tag in languages or tag.partition("-")[0] in languages
        if is_selected or not languages or tag in _LANGUAGE_NEUTRAL_TAGS:
            builder.add_name(entry_id, name)


def _add_area(cells: list[str], builder: KnowledgeBaseBuilder) -> None:
    code, name, ascii_name, area_id = cells
    codes = code.split(".")
    entry_id = f"geonames:{area_id}"
    builder.add_other_id(entry_id, _format_area_id(codes))
    if name.strip() or ascii_name.strip():
        builder.add_record(
            Record(entry_id, (name, ascii_name), f"ADM{len(codes) - 1}", "LOC"), _list_area_ids(codes[:-1])
        )
    else:
        builder.count_skipped("places of GeoNames that have no name")


def _add_country(cells: list[str], builder: KnowledgeBaseBuilder) -> None:
    if country_id := cells[16]:
        prior = 1 + float(cells[7] or 0)
        other_ids = (_format_area_id(cells[:1]),)
        builder.add_record(Record(f"geonames:{country_id}", (cells[4],), "country", prior=prior, other_ids=other_ids))
