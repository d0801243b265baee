"""The month names of all the languages, for parsing a document's date."""

import unicodedata
from functools import cache

from namkosh.languages import LANGUAGE_CODES, read_language_table


@cache
def get_month_numbers() -> dict[str, int]:
    """Return the number of each Gregorian month's name or abbreviation, by its NFC spelling without a dot."""
    return {
        unicodedata.normalize("NFC", name.removesuffix("_.")): int(number)
        for code in LANGUAGE_CODES
        for number, names in read_language_table(code, "amounts").get("months", {}).items()
        if number.isdecimal()
        for name in names.split()
    }
