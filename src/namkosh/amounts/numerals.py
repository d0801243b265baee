"""Parsing of what is written in digits: a number, a range, a clock time or a date."""

from typing import Any, NamedTuple

import numpy as np

from namkosh.amounts.lexemes import (
    ABSENT,
    BARE,
    CARDINAL,
    DIGITS,
    INVALID_FIELD,
    NO_PART,
    NUMBER,
    RANGE,
    encode_cues,
    encode_roles,
)
from namkosh.core.array_types import Int32Array
from namkosh.kernels.jit import inline_kernel

_ZERO, _NINE, _COMMA, _HYPHEN, _DOT, _SLASH, _COLON = map(ord, "09,-./:")
_MAX_EXACT_DIGITS = 14
"""A longer number has no value, because floating-point arithmetic on it would not be exact."""
_MAX_GROUP_VALUE = 99_999
_MAX_AGE = 120

_DATE = encode_roles("date")
_CLOCK = encode_roles("clock hour")
_DOTTED = encode_roles("dotted hour")
_GROUPED = encode_roles("grouped")
_DAY = encode_roles("day")
_HOUR = encode_roles("hour")
_MINUTE = encode_roles("minute")
_YEAR = encode_roles("year")
_SHORT_YEAR = encode_roles("short_year")
_RECENT_YEAR = encode_roles("recent_year")
_SLASHED = encode_cues("slashed")
_REPEATED = encode_cues("repeated")
_ROUND = encode_cues("round")
_LONG = encode_cues("long")
_AGE = encode_cues("age")
_COMPACT_CLOCK = encode_cues("compact_clock")
_YEAR_MONTH = encode_cues("year_month")


class _DigitGroup(NamedTuple):
    """A run of digits between separators. Its value saturates at `_MAX_GROUP_VALUE`."""

    value: int
    width: int


class _Numeral(NamedTuple):
    """Digit groups joined by any of `, - . / :`."""

    first: _DigitGroup
    second: _DigitGroup
    last: _DigitGroup
    n_groups: int
    n_digits: int
    first_separator: int
    last_separator: int
    has_uniform_separators: bool
    is_number: bool
    is_range: bool
    range_offset: int  # The offset of the last hyphen or slash, or 0.
    is_code: bool  # Three or more digits after a leading zero, as in a telephone number.
    value: float


@inline_kernel
def is_digit(code_point: int) -> bool:
    return _ZERO <= code_point <= _NINE


@inline_kernel
def _get_separator(key: Int32Array, offset: int) -> int:
    """Return the code point at `offset` if it is a separator before another digit, or else 0."""
    code_point = key[offset]
    is_separator = _COMMA <= code_point <= _SLASH or code_point == _COLON
    return code_point if is_separator and is_digit(key[offset + 1]) else 0


@inline_kernel
def _scan_numeral(key: Int32Array, start: int, limit: int) -> tuple[_Numeral, int]:
    """Return the numeral that starts at `key[start]`, and its end offset. No separator at `limit` is consumed."""
    offset = start
    first = second = _DigitGroup(0, 0)
    n_groups = n_digits = first_separator = separator = 0
    all_digits = 0.0
    divisor = 1.0
    is_number = is_uniform = True
    is_range = False
    range_offset = 0
    while True:
        group_value = width = 0
        while is_digit(key[offset]):
            group_value = min(group_value * 10 + key[offset] - _ZERO, _MAX_GROUP_VALUE)
            all_digits = all_digits * 10 + (key[offset] - _ZERO)
            width += 1
            offset += 1
        group = _DigitGroup(group_value, width)
        next_separator = 0 if offset == limit else _get_separator(key, offset)
        n_groups += 1
        n_digits += width
        if n_groups == 1:
            first = group
            first_separator = next_separator
        elif n_groups == 2:
            second = group
        if separator == _COMMA:  # Thousands, or lakhs and crores.
            is_number &= width == 3 or (width == 2 and next_separator == _COMMA)
        elif separator == _DOT:
            divisor = 10.0**width
            is_number &= next_separator == 0
        elif separator:
            is_number = False
            is_range = not range_offset and separator != _COLON
            range_offset = offset - width - 1
        if not next_separator:
            break
        separator = next_separator
        is_uniform &= separator == first_separator
        offset += 1
    is_code = key[start] == _ZERO and first.width > 2
    value = all_digits / divisor if is_number and n_digits <= _MAX_EXACT_DIGITS else np.nan
    numeral = _Numeral(
        first=first,
        second=second,
        last=group,
        n_groups=n_groups,
        n_digits=n_digits,
        first_separator=first_separator,
        last_separator=separator,
        has_uniform_separators=is_uniform,
        is_number=is_number,
        is_range=is_range,
        range_offset=range_offset,
        is_code=is_code,
        value=value,
    )
    return numeral, offset


@inline_kernel
def _set_fields(lexeme: Any, major: int, middle: int, minor: int) -> None:
    lexeme["major"] = major
    lexeme["middle"] = middle
    lexeme["minor"] = minor


@inline_kernel
def _is_full_year(group: _DigitGroup) -> bool:
    return group.width == 4 and 1000 <= group.value < 3000


@inline_kernel
def _classify_number(numeral: _Numeral, lexeme: Any) -> None:
    """Describe an integer or a decimal."""
    is_single_group = numeral.n_groups == 1
    if not numeral.is_code:
        lexeme["roles"] |= NUMBER
        if numeral.first_separator == _COMMA:
            lexeme["roles"] |= _GROUPED
        if is_single_group and 13 < numeral.first.value < 1000:
            lexeme["roles"] |= _SHORT_YEAR
    if is_single_group and numeral.first.width <= 2:
        lexeme["roles"] |= _DAY | _HOUR | _MINUTE
    if is_single_group and 0 < numeral.first.value <= _MAX_AGE and not numeral.is_code:
        lexeme["cues"] |= _AGE
    if is_single_group and numeral.first.width >= 4 and not 1900 <= numeral.first.value < 2100:
        lexeme["cues"] |= _LONG
    if is_single_group and numeral.first.width == 4 and numeral.first.value < 2400 and numeral.first.value % 100 < 60:
        lexeme["cues"] |= _COMPACT_CLOCK
    if numeral.first.value % 100 == 0:
        lexeme["cues"] |= _ROUND
    lexeme["major"] = numeral.first.value if is_single_group else INVALID_FIELD


@inline_kernel
def _is_date_without_century(numeral: _Numeral) -> bool:
    """Return whether three groups can be a day, a month and a two-digit year. 1.2.10 is a version number."""
    first, second, last = numeral.first, numeral.second, numeral.last
    if last.width != 2 or max(first.width, second.width) > 2:
        return False
    is_padded = first.width == second.width == 2
    if not is_padded and numeral.last_separator == _DOT and last.value <= 31:
        return False
    return 0 < second.value <= 12 and (0 < first.value <= 31 or 0 < last.value <= 31)


@inline_kernel
def _classify_date(numeral: _Numeral, lexeme: Any) -> None:
    """Describe three groups as a date, if their widths and values allow it."""
    first, second, last = numeral.first, numeral.second, numeral.last
    if _is_full_year(first) and second.width <= 2 and last.width <= 2:
        _set_fields(lexeme, first.value, second.value, last.value)
    elif first.width <= 2 and second.width <= 2 and _is_full_year(last):
        _set_fields(lexeme, last.value, second.value, first.value)
    elif _is_date_without_century(numeral):
        lexeme["middle"] = 0  # Neither the century nor the order is known.
    else:
        return
    lexeme["roles"] |= _DATE


@inline_kernel
def _is_year_and_month(numeral: _Numeral) -> bool:
    """Return whether the numeral is like 08/2021 or 2021-08. 2010-11 is a range of years."""
    first, last = numeral.first, numeral.last
    if numeral.n_groups != 2 or not numeral.is_range:
        return False
    if _is_full_year(first):
        return last.width == 2 and 0 < last.value <= 12 and last.value != (first.value + 1) % 100
    return first.width == 2 and 0 < first.value <= 12 and last.width == 4 and 1900 <= last.value < 2100


@inline_kernel
def _classify_range(numeral: _Numeral, lower: float, upper: float, lexeme: Any) -> None:
    """Describe two numbers around a hyphen or slash. Unless they ascend they are a score, such as 3-1."""
    is_pair = numeral.n_groups == 2
    if is_pair and _is_full_year(numeral.first) and numeral.last.width == 2:  # 2023-24, 1999-00
        upper = lower + (upper - lower) % 100
    lexeme["value"] = lower
    lexeme["upper"] = upper
    lexeme["major"] = numeral.first.value if is_pair else INVALID_FIELD
    lexeme["cues"] |= _REPEATED if lower == upper else RANGE
    if numeral.last_separator == _SLASH and is_pair:
        lexeme["cues"] |= _SLASHED
        if upper - lower > 2 and not _is_full_year(numeral.first):  # As a date, 01/26 is not a range of days.
            lexeme["major"] = INVALID_FIELD
    if lower < upper or (not is_pair and lower != upper):
        lexeme["roles"] |= NUMBER
    if is_pair and numeral.first.width <= 2 and numeral.last.width <= 2:
        lexeme["roles"] |= _DAY | _HOUR


@inline_kernel
def _get_year_roles(numeral: _Numeral) -> int:
    """Return the roles that the numeral has as a year or a range of years."""
    is_year_range = numeral.is_range and numeral.n_groups == 2 and numeral.last.width % 2 == 0
    if not (_is_full_year(numeral.first) and (numeral.n_groups == 1 or is_year_range)):
        return 0
    year = numeral.first.value
    if 1900 <= year < 2100:
        return _YEAR | _RECENT_YEAR
    # A round or distant number is a year only beside a word for "year".
    return _YEAR if year % 100 and year < 2100 else _SHORT_YEAR


@inline_kernel
def _classify_clock_time(numeral: _Numeral, lexeme: Any) -> None:
    """Describe the numeral as a clock time, if it has the shape of one."""
    first, second, last = numeral.first, numeral.second, numeral.last
    if not (first.width <= 2 and second.width == last.width == 2 and numeral.has_uniform_separators):
        return
    if numeral.last_separator == _COLON and numeral.n_groups <= 3:
        lexeme["roles"] = _CLOCK
        _set_fields(lexeme, first.value, second.value, last.value if numeral.n_groups == 3 else ABSENT)
    elif numeral.last_separator == _DOT and numeral.n_groups == 2:
        lexeme["roles"] = NUMBER | _DOTTED
        _set_fields(lexeme, first.value, second.value, ABSENT)
    elif numeral.last_separator == _HYPHEN and numeral.n_groups == 2 and first.value <= 12 and not 0 < last.value <= 12:
        lexeme["roles"] |= _DOTTED  # Assamese writes 10-30 for 10:30.
        _set_fields(lexeme, first.value, second.value, ABSENT)


@inline_kernel
def parse_numeral(key: Int32Array, start: int, lexeme: Any) -> int:
    """Describe in `lexeme` the digits and separators from `key[start]` on, and return their end offset."""
    numeral, end = _scan_numeral(key, start, 0)
    lexeme["roles"] = 0
    lexeme["cues"] = 0
    lexeme["value"] = numeral.value
    _set_fields(lexeme, 0, ABSENT, ABSENT)
    separator = numeral.last_separator
    if numeral.is_number:
        _classify_number(numeral, lexeme)
    elif numeral.n_groups == 3 and numeral.has_uniform_separators and separator not in (_COMMA, _COLON):
        _classify_date(numeral, lexeme)
    elif numeral.is_range and not numeral.is_code:
        lower = _scan_numeral(key, start, numeral.range_offset)[0].value
        upper = _scan_numeral(key, numeral.range_offset + 1, 0)[0].value
        _classify_range(numeral, lower, upper, lexeme)
    elif separator == _COMMA and not numeral.is_code:  # A list, or a number with misplaced commas.
        lexeme["roles"] |= NUMBER
        lexeme["major"] = INVALID_FIELD
    lexeme["roles"] |= _get_year_roles(numeral)
    _classify_clock_time(numeral, lexeme)
    if _is_year_and_month(numeral):
        lexeme["cues"] |= _YEAR_MONTH
        lexeme["major"] = max(numeral.first.value, numeral.last.value)
        lexeme["middle"] = min(numeral.first.value, numeral.last.value)

    is_cardinal = lexeme["roles"] & NUMBER or lexeme["cues"] & _REPEATED or numeral.n_groups == 1
    lexeme["number_part"] = CARDINAL if is_cardinal else NO_PART
    lexeme["roles"] |= DIGITS | BARE
    lexeme["scale"] = 1.0
    lexeme["outer_scale"] = 1.0
    lexeme["decimal_shift"] = 10.0**numeral.n_digits
    lexeme["unit_id"] = 0
    lexeme["suffix_id"] = 0
    return end
