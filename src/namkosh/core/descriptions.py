"""Labels, values and links in plain English, for every output that people read: the page, notebooks and terminals."""

import re
import zlib
from decimal import Decimal
from typing import NamedTuple

from namkosh.core.entity import Entity


class _LabelDescription(NamedTuple):
    name: str
    explanation: str
    hue: int


_LABELS = {
    "PER": _LabelDescription("person", "A named person, real or fictional", 325),
    "LOC": _LabelDescription("place", "A country, area, town, river, road or building", 150),
    "ORG": _LabelDescription("organisation", "A company, party, ministry, school, club or newspaper", 220),
    "GROUP": _LabelDescription("group", "A nationality, community, religion or language", 355),
    "EVENT": _LabelDescription("event", "A named war, movement, tournament, festival or storm", 295),
    "WORK": _LabelDescription("work", "The title of a book, film, song, law, prize or scheme", 58),
    "PRODUCT": _LabelDescription("product", "A named product, vehicle, medicine, app or site", 118),
    "CUR": _LabelDescription("money", "An amount of money", 40),
    "PCT": _LabelDescription("percentage", "A percentage", 18),
    "QTY": _LabelDescription("quantity", "A count, measurement, duration or rank", 85),
    "DATE": _LabelDescription("date", "A day, month, year or period", 185),
    "TIME": _LabelDescription("time", "A time of day", 262),
}
# Not `calendar.month_name`, which follows the process's locale.
MONTH_NAMES = "January February March April May June July August September October November December".split()  # noqa: SIM905
_ISO_DATE = re.compile(r"(?:(?P<year>-?\d{4})|-)(?:-(?:(?P<month>0[1-9]|1[0-2])|(?=-))(?:-(?P<day>\d\d))?)?")
_ISO_WEEK = re.compile(r"(?P<year>\d{4})-W(?P<week>\d\d)")
_IRREGULAR_PLURALS = {"person": "people", "foot": "feet", "century": "centuries"}
_INVARIANT_UNITS = ("taka", "paisa", "yen", "yuan", "baht", "ringgit", "hertz")
_LINK_SOURCES = (
    (re.compile(r"(Q\d+)", re.ASCII), "Wikidata", "https://www.wikidata.org/wiki/{}"),
    (re.compile(r"geonames:(\d+)", re.ASCII), "GeoNames", "https://www.geonames.org/{}"),
    (re.compile(r"wof:(\d+)", re.ASCII), "Who's On First", "https://spelunker.whosonfirst.org/id/{}"),
)


def describe_label(label: str) -> str:
    """Return the English name of `label`, such as "person" for PER. An unknown label is returned unchanged."""
    return _LABELS[label].name if label in _LABELS else label


def explain_label(label: str) -> str | None:
    """Return a phrase that defines `label`, for a legend or tooltip, or None for an unknown label."""
    return _LABELS[label].explanation if label in _LABELS else None


def get_label_hue(label: str) -> int:
    """Return the hue of `label` in degrees. An unknown label gets a stable hue from its checksum."""
    return _LABELS[label].hue if label in _LABELS else zlib.crc32(label.encode(errors="replace")) % 360


def describe_value(entity: Entity) -> str | None:
    """Return the value or range of `entity` in words, such as "150,000 taka" or "5 May", or None if it has neither."""
    values = [value for value in (entity.value, entity.low, entity.high) if value is not None]
    if not values:
        return None
    description = " to ".join(map(_describe_scalar, values))
    if entity.unit is None:
        return description
    if entity.unit == "percent":
        return f"{description}%"
    return f"{description} {entity.unit if values[-1] == 1 else _pluralize_unit(entity.unit)}"


def describe_entity(entity: Entity) -> str:
    """Return the label of `entity` with its value or link in words, such as "money: 2,500 taka"."""
    detail = describe_value(entity) or (entity.link and describe_link(entity.link))
    return f"{describe_label(entity.label)}: {detail}" if detail else describe_label(entity.label)


def describe_link(link: str) -> str:
    """Return `link` with its database spelled out, such as "GeoNames 1185188". A private id is returned unchanged."""
    for pattern, database, _ in _LINK_SOURCES:
        if match := pattern.fullmatch(link):
            return f"{database} {match[1]}"
    return link


def get_link_url(link: str) -> str | None:
    """Return the URL of the public page for `link`, or None for a private id."""
    for pattern, _, url_template in _LINK_SOURCES:
        if match := pattern.fullmatch(link):
            return url_template.format(match[1])
    return None


def _describe_scalar(value: float | str) -> str:
    if not isinstance(value, str):
        return f"{Decimal(f'{value:.12g}' if isinstance(value, float) else value):,f}"
    if week := _ISO_WEEK.fullmatch(value):
        return f"week {int(week['week'])} of {week['year']}"
    date, separator, time = value.partition("T")
    match = _ISO_DATE.fullmatch(date)
    if match is None or date == "-":
        return value
    description = _describe_date(match["year"], match["month"], match["day"])
    return f"{description}, {time}" if separator else description


def _describe_date(year: str | None, month: str | None, day: str | None) -> str:
    if day and not month:
        return f"day {int(day)} of the month"
    words = []
    if day:
        words.append(str(int(day)))
    if month:
        words.append(MONTH_NAMES[int(month) - 1])
    if year:
        words.append(str(int(year)) if int(year) > 0 else f"{1 - int(year)} BC")  # ISO 8601's year 0 is 1 BC.
    return " ".join(words)


def _pluralize_unit(unit: str) -> str:
    """Return the plural of `unit`. In a rate such as "kilometre per hour", only the first noun is inflected."""
    noun, separator, denominator = unit.partition(" per ")
    if noun.startswith("degree "):
        return unit.replace("degree", "degrees", 1)
    modifier, space, head = noun.rpartition(" ")
    if not head.endswith(_INVARIANT_UNITS):
        head = _IRREGULAR_PLURALS.get(head, f"{head}es" if head.endswith(("s", "ch")) else f"{head}s")
    return f"{modifier}{space}{head}{separator}{denominator}"
