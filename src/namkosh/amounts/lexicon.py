"""Compilation of a language's `amounts.toml` to arrays in which a kernel can look words up."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

from namkosh.amounts.lexemes import (
    ABSENT,
    CARDINAL,
    CUE_BITS,
    DASH,
    DENOMINATOR,
    EXPONENT,
    FRACTION,
    LEXEME_DTYPE,
    OFFSET,
    ORDINAL_MARK,
    POINT,
    ROLE_BITS,
    SCALE,
    TENS,
    encode_masks,
)
from namkosh.amounts.lexer import NUMBER_ENDING_MARKER
from namkosh.core.array_types import HashArray, StructuredArray
from namkosh.errors import NamkoshError
from namkosh.morphology.lookup import SUFFIX_MARKER, build_prefix_index, compute_keys, expand_spellings

_UNIT_KINDS = {
    "money": ("CUR", "money"),
    "percent": ("PCT", "percent signed"),
    "distance": ("QTY", "measure"),
    "quantity": ("QTY", "measure"),
    "period": ("QTY", ""),
    "count": ("QTY", ""),
}
_UNIT_SECTIONS = {"after": "unit", "before": "leading_unit"}
_NUMBER_SECTIONS = {
    "numbers": (CARDINAL, ""),
    "tens": (TENS, ""),
    "ordinals": (CARDINAL, "ordinal"),
    "scales": (SCALE, ""),
    "abbreviated_scales": (SCALE, "abbreviated_scale"),
    "offsets": (OFFSET, ""),
    "fractions": (FRACTION, ""),
    "denominators": (DENOMINATOR, ""),
    "exponents": (EXPONENT, ""),
}
_FIELD_SECTIONS = {
    "months": "month",
    "short_months": "short_month",
    "parts_of_day": "part_of_day",
    "meridiems": "meridiem",
    "eras_after": "year_word",
    "eras_before": "leading_year_word",
}
_ERAS = {"common": 0, "other": 1}
_NUMBER_PART_LISTS = {"point": POINT, "ordinal_mark": ORDINAL_MARK, "hyphen": DASH}


class Unit(NamedTuple):
    """The label, subtype and unit name that a unit word gives to its amount."""

    label: str
    subtype: str | None
    name: str | None


class AmountLexicon(NamedTuple):
    """The words of one language's amounts.

    Attributes:
        hash_index: Maps the hash of an entry's key to its row, and that of a proper prefix to a row past the last.
        entries: A `LEXEME_DTYPE` row per entry. Row 0 is no entry.
        spellings: Each entry as the table spells it.
        units: The unit of each `unit_id`.
    """

    hash_index: HashArray
    entries: StructuredArray
    spellings: list[str]
    units: list[Unit]


class _WordList(NamedTuple):
    """Words, with the masks and the other `LEXEME_DTYPE` fields that one list of a table gives them."""

    words: list[str]
    masks: tuple[int, int]
    fields: Mapping[str, float]


def build_lexicon(location: str, *tables: Mapping[str, Any]) -> AmountLexicon:
    """Merge `tables`. A word in several lists has the roles of all, and the value or unit of the last.

    `location` names the tables in error messages.
    """
    units = [Unit("QTY", "count", None)]
    word_lists = [word_list for table in tables for word_list in _iter_word_lists(location, table, units)]
    words = [SUFFIX_MARKER, *(word for word_list in word_lists for word in word_list.words)]
    keys = compute_keys(words)
    row_by_key = {key: row for row, key in enumerate(dict.fromkeys(keys))}
    word_rows = np.array([row_by_key[key] for key in keys])

    entries = np.zeros(len(row_by_key), LEXEME_DTYPE)
    entries["major"] = entries["middle"] = entries["minor"] = ABSENT
    entries["value"] = np.nan
    entries["scale"] = entries["outer_scale"] = 1.0
    columns = {name: entries[name] for name in LEXEME_DTYPE.names or ()}
    offset = 1
    for word_list in word_lists:
        rows = word_rows[offset : offset + len(word_list.words)]
        offset += len(word_list.words)
        columns["roles"][rows] |= word_list.masks[0]
        columns["cues"][rows] |= word_list.masks[1]
        for name, value in word_list.fields.items():
            columns[name][rows] = value
    entries["decimal_shift"] = np.where(entries["value"] < 10, 10, 100)

    word_by_key = dict(zip(keys, words, strict=True))
    spellings = [word_by_key[key].lstrip(SUFFIX_MARKER) for key in row_by_key]
    return AmountLexicon(build_prefix_index(list(row_by_key)), entries, spellings, units)


def _iter_word_lists(location: str, table: Mapping[str, Any], units: list[Unit]) -> Iterator[_WordList]:
    """Yield each list of `table`, and append its units to `units`."""
    for section, content in table.items():
        for name, entries in content.items():
            try:
                if section in _UNIT_SECTIONS:
                    yield from _iter_unit_lists(section, name, entries, units)
                else:
                    yield _parse_word_list(section, name, entries)
            except (KeyError, ValueError, AttributeError) as error:
                cause = f"[{section}] cannot have the entry {name}"
                raise NamkoshError(location, cause, "See docs/amounts.md for the lists of a table") from error


def _iter_unit_lists(
    section: str, kind: str, entries_by_unit: Mapping[str, str], units: list[Unit]
) -> Iterator[_WordList]:
    label, role_names = _UNIT_KINDS[kind]
    for unit_name, entries in entries_by_unit.items():
        sign_role = "signed" if unit_name.startswith("degree") else ""
        masks = encode_masks(f"bare {role_names} {sign_role} {_UNIT_SECTIONS[section]}")
        unit = Unit(label, None if label == "PCT" else kind, None if unit_name == "none" else unit_name)
        if unit not in units[1:]:  # Equal units have equal ids, so that the ends of a range can be compared.
            units.append(unit)
        yield _WordList(expand_spellings(entries), masks, {"unit_id": units.index(unit, 1)})


def _parse_word_list(section: str, name: str, entries: str) -> _WordList:
    words = expand_spellings(entries)
    if section in _NUMBER_SECTIONS:
        number_part, role_name = _NUMBER_SECTIONS[section]
        return _WordList(words, encode_masks(f"bare {role_name}"), {"number_part": number_part, "value": float(name)})
    if section in _FIELD_SECTIONS:
        major = 0 if (section, name) == ("months", "other") else int(_ERAS.get(name, name))
        return _WordList(words, encode_masks(f"bare {_FIELD_SECTIONS[section]}"), {"major": major})
    if section == "endings":
        masks = encode_masks("" if name == "other" else name)
        return _WordList([SUFFIX_MARKER + suffix for suffix in entries.split()], masks, {})
    if name == "ordinary":
        return _WordList(entries.split(), (0, CUE_BITS["word"]), {})
    if name == "number_endings":
        return _WordList([NUMBER_ENDING_MARKER + ending for ending in entries.split()], (0, 0), {})
    if name in _NUMBER_PART_LISTS:
        masks = encode_masks(f"bare {name}" if name in ROLE_BITS else "bare")
        return _WordList(words, masks, {"number_part": _NUMBER_PART_LISTS[name]})
    return _WordList(words, encode_masks(f"bare {name}"), {})
