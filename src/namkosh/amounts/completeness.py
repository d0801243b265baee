"""The check that a match is a whole expression.

The rules cannot cover every way to write a number, date or time. What they leave unread shows beside a match: a number
word that belongs to no match, an operator with a number beyond it, or a word that would set one of the match's fields.
Such a match is reported without a value.
"""

from typing import Any

from namkosh.amounts.lexemes import (
    BARE,
    DASH,
    DENOMINATOR,
    DIGITS,
    EXPONENT,
    GLUED,
    NO_PART,
    NUMBER,
    POINT,
    RANGE,
    encode_cues,
    encode_roles,
)
from namkosh.amounts.rule_matching import DATE, TIME
from namkosh.core.array_types import StructuredArray
from namkosh.kernels.jit import inline_kernel

_NOT_A_TERM = encode_roles("ordinal weak doubtful article vague recent_year date clock unit")
_ORDINAL = encode_roles("ordinal")
_IMPLIED = encode_roles("implied")
_FRACTION = encode_roles("fraction")
_MINUS = encode_roles("minus")
_SIGNED = encode_roles("signed")
_MONEY = encode_roles("money")
_DAY = encode_roles("day")
_MONTH = encode_roles("month")
_MONTH_OR_YEAR = encode_roles("month year")
_HYPHEN = encode_roles("hyphen")
_COMMA = encode_roles("comma")
_GIVES_MEANING = encode_roles("unit counted month oclock day_word")
_ERA_AFTER = encode_roles("year_word")
_ERA_BEFORE = encode_roles("leading_year_word")
_UNREAD_TIME_ROLES = encode_roles("meridiem past")
_OPERATOR = encode_cues("operator times power divide")
_CONJUNCTION = encode_cues("conjunction")
_MEASURE = encode_cues("measure")
_SLASH = encode_cues("slash")
_SHORT_MONTH = encode_cues("short_month")
_WORD = encode_cues("word")
_BEFORE_HOUR = encode_cues("before_hour")
_ABBREVIATED_SCALE = encode_cues("abbreviated_scale")


@inline_kernel
def _is_numeric(lexeme: Any) -> bool:
    return bool(lexeme["roles"] & (NUMBER | DIGITS | _ORDINAL))


@inline_kernel
def _is_term(lexeme: Any) -> bool:
    """Return whether `lexeme` can only be part of a number."""
    if lexeme["roles"] & _NOT_A_TERM or lexeme["cues"] & _ABBREVIATED_SCALE:
        return False
    number_part = lexeme["number_part"]
    return bool(lexeme["roles"] & DIGITS) or NO_PART < number_part < POINT or number_part in (DENOMINATOR, EXPONENT)


@inline_kernel
def _is_operator(lexeme: Any) -> bool:
    """Return whether `lexeme` makes one expression of the numbers on either side of it."""
    is_spoken_point = lexeme["number_part"] == POINT and not lexeme["roles"] & GLUED
    return bool(lexeme["roles"] & BARE) and (bool(lexeme["cues"] & _OPERATOR) or is_spoken_point)


@inline_kernel
def _follows_ambiguous_dash(lexemes: StructuredArray, start: int, unread_start: int) -> bool:
    """Return whether the dash before `start` may be a minus sign, or joins the number to another."""
    if start >= 2:
        before_dash = lexemes[start - 2]
        is_unread_number = start - 2 >= unread_start and _is_term(before_dash) and before_dash["roles"] & BARE
        if is_unread_number or before_dash["cues"] & _OPERATOR:
            return True
    is_typed_as_minus = lexemes[start]["roles"] & GLUED and not lexemes[start - 1]["roles"] & GLUED
    unit = lexemes[start + 1]
    is_temperature = unit["roles"] & _SIGNED and unit["cues"] & _MEASURE
    return bool(is_temperature) or bool(is_typed_as_minus and unit["roles"] & _MONEY)


@inline_kernel
def _is_fractional_part(conjunction: Any, lexeme: Any) -> bool:
    """Return whether two lexemes are like the "and a third" of "two and a third"."""
    return bool(conjunction["cues"] & _CONJUNCTION and lexeme["roles"] & _FRACTION) and lexeme["value"] < 1


@inline_kernel
def _continues_left(lexemes: StructuredArray, start: int, unread_start: int) -> bool:
    """Return whether the number at `start` continues one before it. Lexemes from `unread_start` on are in no match."""
    first = lexemes[start]
    previous = lexemes[start - 1]
    if not (_is_numeric(first) and previous["roles"] & BARE):
        return False
    if previous["roles"] & _MINUS or (first["roles"] & _IMPLIED and previous["roles"] & DIGITS):
        return True
    if _is_term(previous):
        return not first["roles"] & _ORDINAL
    if previous["number_part"] == DASH:
        return _follows_ambiguous_dash(lexemes, start, unread_start)
    if start < 2:
        return False
    has_left_operand = _is_numeric(lexemes[start - 2]) or bool(lexemes[start - 2]["cues"] & _OPERATOR)
    return has_left_operand and (_is_operator(previous) or _is_fractional_part(previous, first))


@inline_kernel
def _is_unread_date_field(lexeme: Any, following: Any, follows_year: bool) -> bool:
    """Return whether `lexeme` is a short numeral that nothing after it gives another meaning."""
    is_short_numeral = lexeme["roles"] & (DIGITS | _DAY) == DIGITS | _DAY
    if not (is_short_numeral and lexeme["roles"] & BARE):
        return bool(is_short_numeral)
    return not (following["roles"] & _GIVES_MEANING or (following["cues"] & _WORD and not follows_year))


@inline_kernel
def _is_partial_date(lexemes: StructuredArray, start: int, end: int, unread_start: int) -> bool:
    """Return whether a numeral beyond a separator, or an era of another calendar, belongs to the date."""
    if start > 0 and lexemes[start]["roles"] & _MONTH and lexemes[start - 1]["cues"] & RANGE:  # 2014-19 जून 2015
        return bool(lexemes[start - 1]["roles"] & BARE)
    if start > unread_start:
        previous = lexemes[start - 1]
        if previous["roles"] & _ERA_BEFORE and previous["major"] > 0:
            return True
        is_glued_separator = previous["roles"] & GLUED and (previous["roles"] & _HYPHEN or previous["cues"] & _SLASH)
        if is_glued_separator and start - 1 > unread_start and lexemes[start - 2]["roles"] & DIGITS:
            return True
    last = lexemes[end - 1]
    following = lexemes[end]
    if not (last["roles"] & BARE and last["roles"] & _MONTH_OR_YEAR):
        return False
    is_lone_month = end == start + 1 and last["roles"] & _MONTH
    is_separator = following["roles"] & _HYPHEN or following["cues"] & _SLASH
    if not (is_separator or (is_lone_month and following["roles"] & _COMMA)) or not lexemes[end + 1]["roles"]:
        return False
    is_unread_month = following["cues"] & _SLASH and lexemes[end + 1]["cues"] & _SHORT_MONTH
    return bool(is_unread_month) or _is_unread_date_field(
        lexemes[end + 1], lexemes[end + 2], not last["roles"] & _MONTH
    )


@inline_kernel
def _ends_in_open_number(lexemes: StructuredArray, end: int) -> bool:
    last = lexemes[end - 1]
    return _is_numeric(last) and bool(last["roles"] & BARE) and not last["roles"] & _ORDINAL


@inline_kernel
def is_incomplete(lexemes: StructuredArray, start: int, end: int, unread_start: int, value_type: int) -> bool:
    """Return whether the match of `lexemes[start:end]` is only a part of an expression.

    Args:
        lexemes: A run, with a sentinel after it.
        start: The match's first lexeme.
        end: The end of its lexemes.
        unread_start: The end of the previous match or look-alike.
        value_type: That of the match's rule.
    """
    if start > unread_start and _continues_left(lexemes, start, unread_start):
        return True
    if value_type == DATE:
        return _is_partial_date(lexemes, start, end, unread_start)
    following = lexemes[end]
    if not (following["roles"] and _ends_in_open_number(lexemes, end)):
        return False
    operand = lexemes[end + 1]
    has_right_operand = _is_numeric(operand) or operand["number_part"] == DASH or bool(operand["cues"] & _OPERATOR)
    return (_is_operator(following) and has_right_operand) or _is_fractional_part(following, operand)


@inline_kernel
def depends_on_next_lexeme(lexemes: StructuredArray, end: int, value_type: int) -> bool:
    """Return whether the match that ends at `end` is incomplete unless `lexemes[end]` starts another match."""
    following = lexemes[end]
    if value_type == DATE:  # An era's `major` is above 0 for another calendar.
        return bool(following["roles"] & _ERA_AFTER) and following["major"] > 0
    if value_type == TIME and (following["roles"] & _UNREAD_TIME_ROLES or following["cues"] & _BEFORE_HOUR):
        return True
    return _ends_in_open_number(lexemes, end) and _is_term(following)
