"""The keys and value types that each table of a language may have."""

import difflib
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NoReturn

from namkosh.errors import NamkoshError

TABLES_HINT = "See docs/languages.md for the tables of a language"


@dataclass(frozen=True)
class _Pattern:
    """A string, as a key or a value, that matches `regex` in full."""

    regex: str
    description: str

    def matches_value(self, value: object) -> bool:
        return isinstance(value, str) and re.fullmatch(self.regex, value, re.DOTALL) is not None


@dataclass(frozen=True)
class _Required:
    schema: _Schema


type _Schema = type | _Pattern | _Required | list[_Schema] | Mapping[Any, _Schema]
"""A list holds the schema of its items. A mapping has either literal keys, or one `_Pattern` for all keys."""

_TYPE_DESCRIPTIONS = {
    str: "a string, with spaces between its words",
    bool: "true or false",
    int: "an integer",
    float: "a number",
}
_ANY_KEY = _Pattern(".+", "a name")
_INTEGER = _Pattern(r"-?\d+", "an integer")
_NON_EMPTY = _Required(_Pattern(r".*\S.*", "a non-empty string"))
_MONTH = _Pattern("[1-9]|1[0-2]", "a number from 1 to 12")


def _define_strings(keys: str) -> dict[str, _Schema]:
    return dict.fromkeys(keys.split(), str)


_NAMED_LISTS: _Schema = {_ANY_KEY: str}
_UNIT_LISTS: _Schema = {_ANY_KEY: _NAMED_LISTS}
_LISTS_BY_HOUR: _Schema = {_Pattern(r"1?\d|2[0-3]", "an hour from 0 to 23"): str}
_LISTS_BY_INTEGER: _Schema = {_INTEGER: str}
_SUFFIXES: _Schema = dict.fromkeys(
    ("any", "people", "others"), _Pattern(r"(?!(.*\s)?>).*", "suffixes, each with letters before any '>'")
)
_COUNTRY: dict[str, _Schema] = {"unit": _NON_EMPTY, "country": _NON_EMPTY, "names": str}
_DATE_UNITS = ("day", "week", "month", "year")

TABLE_SCHEMAS: Mapping[str, _Schema] = {
    "language": {
        "code": _Pattern(r"[A-Za-z][\w-]*", "a code of letters, digits and hyphens"),
        "name": _NON_EMPTY,
        "script": _NON_EMPTY,
        "own_letters": _Pattern(r"\s*(\S(\s+\S)*\s*)?", "single letters with spaces between them"),
        **_define_strings("common_words foreign_words abbreviations visarga_stems endings"),
        "clues": _NAMED_LISTS,
    },
    "names": {
        **_define_strings("clitics whole apart non_names titles"),
        "final_mark": _Pattern(".", "one character"),
        "joined_are_words": bool,
        "cases": dict.fromkeys(("any", "vowel", "consonant", "virama"), _SUFFIXES),
        "marginal": _SUFFIXES,
        "joined": _SUFFIXES,
        "last_words": _NAMED_LISTS,
        "first_words": _NAMED_LISTS,
    },
    "amounts": {
        **dict.fromkeys(("numbers", "tens", "ordinals", "scales", "abbreviated_scales", "offsets"), _NAMED_LISTS),
        **dict.fromkeys(("fractions", "denominators", "exponents", "endings", "words"), _NAMED_LISTS),
        **dict.fromkeys(("parts_of_day", "meridiems"), _LISTS_BY_HOUR),
        **dict.fromkeys(("eras_after", "eras_before"), _define_strings("common other")),
        **dict.fromkeys(("after", "before"), _UNIT_LISTS),
        "months": {_Pattern(f"{_MONTH.regex}|other", f"{_MONTH.description}, or other"): str},
        "short_months": {_MONTH: str},
    },
    "units": {
        **_define_strings("weight_cues currency_word"),
        "usual": {**_COUNTRY, "adjective": _NON_EMPTY},
        "other": _COUNTRY,
    },
    "dates": {
        "days": {_Pattern(r"-?\d+( -?\d+)*", "one or more integers"): str},
        "weekdays": {_Pattern("[1-7]", "a number from 1 to 7"): str},
        "solar_months": {_MONTH: str},
        "eras": _LISTS_BY_INTEGER,
        "modifiers": _Required(_define_strings("last this next same other")),
        "units": dict.fromkeys(_DATE_UNITS, str),
        "tenses": dict.fromkeys(
            ("past", "pluperfect", "future", "habitual", "unknown"),
            _define_strings("words endings suffixes final_words"),
        ),
        "words": _Required(_NAMED_LISTS),
        "calendars": [
            {
                "country": _NON_EMPTY,
                **dict.fromkeys(("first_year", "last_year", "leap_month"), int),
                **{key: [int] for key in ("new_year", "month_lengths")},
                "longitude": float,
            }
        ],
    },
    "levels": {
        **_define_strings("suffixes place_suffixes genitive_endings genitive_particles modifiers conjunctions"),
        "words": _define_strings("state division district subdistrict union town village country open_area"),
    },
    "inner": {
        "frames": [_Pattern(r"((?!\{\}).)*\{\}((?!\{\}).)*", "a sentence with one {}")],
        **_define_strings("qualifiers kinds"),
    },
    "rules": _define_strings("skip suffixes"),
    "aliases": {**_define_strings("citation_suffixes optional_prefixes"), "short_forms": _NAMED_LISTS},
    "coreference": {
        **_define_strings("honorifics distinguishing_words alias_markers extra_case_suffixes"),
        **_define_strings("organization_prefixes organization_suffixes location_suffixes"),
        "synonyms": [_Pattern(r".*\S.*", "a string of words")],
    },
}


def validate_table(path: Path, table: Mapping[str, Any]) -> None:
    """Raise a `NamkoshError` that names `path` and the key, unless `table` fits the schema of the file's name."""
    _validate_value(path, "", table, TABLE_SCHEMAS[path.stem])
    if path.stem == "units" and ("usual" in table) != ("other" in table):
        raise NamkoshError(path, "the keys 'usual' and 'other' must be given together", TABLES_HINT)


def suggest_name(name: str, valid_names: list[str]) -> str:
    """Return a hint with the one of `valid_names` that is closest to `name`, or else with all of them."""
    matches = difflib.get_close_matches(name, valid_names, 1)
    return f"Use '{matches[0]}' if that was meant" if matches else f"Use one of {', '.join(valid_names)}"


def _validate_value(path: Path, key: str, value: object, schema: _Schema) -> None:
    match schema:
        case _Required():
            _validate_value(path, key, value, schema.schema)
        case _Pattern():
            if not schema.matches_value(value):
                _raise_invalid_value(path, key, value, schema.description)
        case type():
            if type(value) is not schema and (type(value), schema) != (int, float):
                _raise_invalid_value(path, key, value, _TYPE_DESCRIPTIONS[schema])
        case list():
            if not isinstance(value, list):
                _raise_invalid_value(path, key, value, "an array")
            for index, item in enumerate(value):
                _validate_value(path, f"{key}[{index}]", item, schema[0])
        case _:
            if not isinstance(value, dict):
                _raise_invalid_value(path, key, value, "a table")
            _validate_keys(path, f"{key}." if key else "", value, schema)


def _validate_keys(path: Path, prefix: str, table: Mapping[str, Any], schema: Mapping[Any, _Schema]) -> None:
    first_key = next(iter(schema))
    for key, value in table.items():
        if isinstance(first_key, _Pattern):
            if not first_key.matches_value(key):
                raise NamkoshError(path, f"the key '{prefix}{key}' must end in {first_key.description}", TABLES_HINT)
        elif key not in schema:
            raise NamkoshError(path, f"the key '{prefix}{key}' is unknown", suggest_name(key, list(schema)))
        _validate_value(path, prefix + key, value, schema.get(key, schema[first_key]))
    for key, value_schema in schema.items():
        if isinstance(value_schema, _Required) and key not in table:
            raise NamkoshError(path, f"the key '{prefix}{key}' is missing", TABLES_HINT)


def _raise_invalid_value(path: Path, key: str, value: object, expected: str) -> NoReturn:
    raise NamkoshError(path, f"the key '{key}' is {value!r:.60}, expected {expected}", TABLES_HINT)
