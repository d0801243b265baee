"""Parsing of a document's own date, as an argument or as the cell of a table."""

import re
import unicodedata
from collections.abc import Mapping
from contextlib import suppress
from datetime import date, datetime, timedelta
from typing import Literal

from namkosh.core.descriptions import MONTH_NAMES
from namkosh.errors import NamkoshError

DateOrder = Literal["dmy", "mdy"]
"""Whether the day or the month comes first in a date such as 01/02/2024."""

_ENGLISH_MONTH_NUMBERS = {
    name.lower()[:length]: number for number, name in enumerate(MONTH_NAMES, 1) for length in (3, 4, None)
}
_MAX_DATE_LENGTH = 100
_MONTHS_PER_YEAR = 12
_FIRST_SHORT_YEAR = 1969
"""As in `strptime`, two digits are a year from 1969 to 2068."""
_SPREADSHEET_EPOCH = date(1899, 12, 30)
_SPREADSHEET_SERIALS = range(20_000, 60_000)
"""The years 1954 to 2064."""
_UNIX_EPOCH = date(1970, 1, 1)
_SECONDS_PER_DAY = 86_400
_UNIX_DAYS = range(3_652, 23_741)
"""The years 1980 to 2034."""
_TIME = r"(?:[,\sT].*)?"
_YEAR_FIRST = re.compile(rf"(\d{{4}})([-/.]?)(\d\d|(?<=\D)\d)\2(\d\d|(?<=\D)\d){_TIME}")
_YEAR_LAST = re.compile(rf"(\d\d?)([-/.])(\d\d?)\2(\d{{4}}|\d\d){_TIME}")
_SHORT_YEAR_LAST = re.compile(rf"(\d\d?)([- ])([a-z]{{3}})\2(\d\d){_TIME}", re.IGNORECASE)
_NUMBER = re.compile(r"(\d+)(?:\.\d+)?")
_CLOCK_TIME = re.compile(r"\d\d?(?::\d\d)+(?:\.\d+)?\s*(?:(?:[ap]m|utc|gmt)\s*)*(?:[+-]\d\d:?\d\d)?")
_WORD_OR_NUMBER = re.compile(r"\d+|[^\d\s,./|-]+")
_FORMAT_HINT = "Write it as YYYY-MM-DD"
_ORDER_HINT = f"{_FORMAT_HINT}, or for a column give --date-order dmy or mdy"

type _Fields = tuple[int, int, int]
"""A year, month and day."""


def check_date_order(order: object) -> None:
    """Raise `NamkoshError` unless `order` is None or a `DateOrder`."""
    if order not in (None, "dmy", "mdy"):
        raise NamkoshError("--date-order", f"{order!r} is not an order of day and month", "Use dmy or mdy")


def parse_date(
    value: object, location: object, month_numbers: Mapping[str, int] | None = None, order: DateOrder | None = None
) -> date | None:
    """Return the date that `value` gives, or None for a null or a blank string.

    A time and a time zone are ignored. Digits may be in any script.

    Args:
        value: A `date`, a `datetime`, a string such as `2024-05-08T09:30`, `25/05/2024` or `Wed, 8 May 2024`, a
            spreadsheet's serial number, or a Unix time in seconds or milliseconds, whose date is taken in UTC.
        location: The file and row, or the parameter, for an error.
        month_numbers: The numbers of month names in other languages than English, by their NFC spelling.
        order: The order of the day and month in a numeric date that ends with its year.

    Raises:
        NamkoshError: If `value` is not a whole date, or `order` is None and its fields could be in another order.
    """
    if value is None or type(value).__name__ in ("NAType", "NaTType"):
        return None
    if isinstance(value, date):
        return value.date() if isinstance(value, datetime) else value
    text = unicodedata.normalize("NFC", str(value)).strip().removeprefix("'")
    if text in ("", "nan", "NaN", "NaT"):
        return None
    if len(text) <= _MAX_DATE_LENGTH:
        if number := _NUMBER.fullmatch(text):
            if serial_date := _convert_serial_number(int(number[1])):
                return serial_date
            text = text.removesuffix(".0")
        if fields := _parse_numeric_date(text, location, order) or _parse_worded_date(text, month_numbers or {}):
            with suppress(ValueError):
                return date(*fields)
    cause = f"{text[:_MAX_DATE_LENGTH]!r} is not a date" + (f" in the order {order}" if order else "")
    raise NamkoshError(location, cause, _FORMAT_HINT)


def _convert_serial_number(number: int) -> date | None:
    if number in _SPREADSHEET_SERIALS:
        return _SPREADSHEET_EPOCH + timedelta(number)
    for days in (number // _SECONDS_PER_DAY, number // (1000 * _SECONDS_PER_DAY)):
        if days in _UNIX_DAYS and not _is_compact_timestamp(str(number)):
            return _UNIX_EPOCH + timedelta(days)
    return None


def _is_compact_timestamp(digits: str) -> bool:
    """Return whether `digits` could be YYYYMMDDHH."""
    return re.fullmatch(r"(19|20)\d\d(0[1-9]|1[0-2])[0-3]\d[0-2]\d", digits) is not None


def _expand_year(digits: str) -> int:
    return int(digits) if len(digits) > 2 else _FIRST_SHORT_YEAR + (int(digits) - _FIRST_SHORT_YEAR) % 100


def _parse_numeric_date(text: str, location: object, order: DateOrder | None) -> _Fields | None:
    """Return the fields of a date that is written in digits alone."""
    if match := _YEAR_FIRST.fullmatch(text):
        return int(match[1]), int(match[3]), int(match[4])
    if not (match := _YEAR_LAST.fullmatch(text)):
        return None
    numbers = int(match[1]), int(match[3])
    if order:
        month, day = numbers if order == "mdy" else numbers[::-1]
        return _expand_year(match[4]), month, day
    if len(match[4]) == 2:
        raise NamkoshError(location, f"the year of {text!r} could be first or last", _ORDER_HINT)
    month, day = sorted(numbers)
    if 0 < month < day <= _MONTHS_PER_YEAR:
        raise NamkoshError(location, f"the day and month of {text!r} could be in either order", _ORDER_HINT)
    return int(match[4]), month, day


def _parse_worded_date(text: str, month_numbers: Mapping[str, int]) -> _Fields | None:
    """Return the fields of a date with a month name. Other words, such as a weekday, are ignored."""
    if (match := _SHORT_YEAR_LAST.fullmatch(text)) and (month := _ENGLISH_MONTH_NUMBERS.get(match[3].lower())):
        return _expand_year(match[4]), month, int(match[1])  # Excel's d-mmm-yy.
    tokens = _WORD_OR_NUMBER.findall(_CLOCK_TIME.sub(" ", text.lower()))
    months = [month for token in tokens if (month := _ENGLISH_MONTH_NUMBERS.get(token) or month_numbers.get(token))]
    numbers = sorted(filter(str.isdecimal, tokens), key=len)
    if len(months) == 1 and len(numbers) == 2 and len(numbers[0]) <= 2 and len(numbers[1]) == 4:
        return int(numbers[1]), months[0], int(numbers[0])
    return None
