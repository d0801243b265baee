"""Parsing of a number of several lexemes, such as সাড়ে ৩ হাজার কোটি or මිලියන දෙකහමාර, into one lexeme.

The parser is a state machine with one transition function for each kind of lexeme. A range such as ১০-১২ হাজার is parsed
twice, once for each end.
"""

from typing import Any

import numpy as np

from namkosh.amounts.lexemes import (
    ABSENT,
    BARE,
    CARDINAL,
    DASH,
    DENOMINATOR,
    DIGITS,
    EXPONENT,
    FRACTION,
    GLUED,
    INNER,
    INVALID_FIELD,
    NO_PART,
    NUMBER,
    OFFSET,
    ORDINAL_MARK,
    POINT,
    RANGE,
    SCALE,
    SUFFIX_CUES,
    SUFFIX_ROLES,
    TENS,
    encode_cues,
    encode_roles,
    has_cue,
)
from namkosh.core.array_types import StructuredArray
from namkosh.kernels.jit import inline_kernel

NUMBER_STATE_DTYPE = np.dtype(
    [
        ("closed_sum", np.float64),  # The finished groups of a number with leading scales.
        ("leading_scale", np.float64),  # A scale that precedes its multiplier, as in Sinhala, or 1.
        ("scaled_sum", np.float64),  # The terms that already have their scale.
        ("pending", np.float64),  # The term that a scale may still multiply.
        ("offset", np.float64),  # What a word such as সাড়ে adds to the next cardinal.
        ("decimal_weight", np.float64),  # The weight of the last decimal digit, or 0 before the point.
        ("largest_scale", np.float64),  # Or 0 before the first scale.
        ("last_scale", np.float64),
        ("trailing_scale", np.float64),  # With the next, see `LEXEME_DTYPE`.
        ("outer_scale", np.float64),
        ("numerator", np.float64),  # The number before a word for "divided by", or NaN.
        ("has_pending", np.int64),
        ("is_upper_end", np.int64),  # Which end of a range is being parsed.
        ("preceding_roles", np.int64),  # Of the lexeme before the number.
        ("roles", np.int64),
        ("cues", np.int64),
    ]
)
"""The parser's state. The value so far is `closed_sum + leading_scale * (scaled_sum + pending)`."""

# The result of a transition: the lexeme is not part of the number, needs another after it, or can end the number.
_REJECT, _CONTINUE, _ACCEPT = range(3)

_JOINING = encode_roles("joining")
_LEADING_SCALE = encode_roles("leading_scale")
_WEAK = encode_roles("weak")
_VAGUE = encode_roles("vague")
_UNIT = encode_roles("unit")
_SCALED = encode_roles("scaled")
_IMPLIED = encode_roles("implied")
_ORDINAL = encode_roles("ordinal")
_FRACTION = encode_roles("fraction")
_LARGE = encode_roles("large")
_DAY = encode_roles("day")
_HOUR = encode_roles("hour")
_MINUTE = encode_roles("minute")
_YEAR = encode_roles("year")
_RECENT_YEAR = encode_roles("recent_year")
_ARTICLE = encode_roles("article")
_MONTH = encode_roles("month")
_YEAR_WORD = encode_roles("year_word")
_AMBIGUOUS = encode_roles("weak doubtful article")
_MONEY = encode_roles("money")
_LEADING_MONEY = encode_roles("leading_unit money")
_COUNTED = encode_roles("counted")
_COUNTER = encode_roles("counter loose")
_BEFORE_YEAR = encode_roles("leading_year_word month")
_SLASHED = encode_cues("slashed")
_REPEATED = encode_cues("repeated")
_HUNDREDS = encode_cues("hundreds")
_PRESCALED = encode_cues("prescaled")
_WORD = encode_cues("word")
_NUMBER_LIKE = encode_cues("number_like")
_CONJUNCTION = encode_cues("conjunction")
_POSTPOSITION = encode_cues("postposition")
_TIMES = encode_cues("times")
_POWER = encode_cues("power")
_DIVIDE = encode_cues("divide")
_ABBREVIATED_SCALE = encode_cues("abbreviated_scale")
_MEASURE = encode_cues("measure")
_SUBDIVIDED = encode_cues("subdivided")


@inline_kernel
def _reset_group(state: Any) -> None:
    state["leading_scale"] = 1.0
    state["scaled_sum"] = 0.0
    state["pending"] = 0.0
    state["decimal_weight"] = 0.0
    state["largest_scale"] = 0.0
    state["last_scale"] = np.inf
    state["has_pending"] = False


@inline_kernel
def _compute_value(state: Any) -> float:
    return float(state["closed_sum"] + state["leading_scale"] * (state["scaled_sum"] + state["pending"]))


@inline_kernel
def _get_operand(state: Any, lexeme: Any) -> float:
    """Return the value of a cardinal, or of the end that is being parsed if it is a range."""
    if lexeme["cues"] & RANGE:
        state["cues"] |= RANGE
        return float(lexeme["upper"] if state["is_upper_end"] else lexeme["value"])
    return float(lexeme["value"])


@inline_kernel
def _precedes_cardinal(lexeme: Any, following: Any) -> bool:
    return bool(lexeme["roles"] & BARE) and CARDINAL <= following["number_part"] <= TENS


@inline_kernel
def _is_leading_scale(state: Any, previous: Any, lexeme: Any, following: Any, is_first: bool) -> bool:
    """Return whether `lexeme` is a scale that multiplies the number after it."""
    if lexeme["number_part"] != SCALE or lexeme["roles"] & (_LEADING_SCALE | INNER | BARE) != _LEADING_SCALE | BARE:
        return False
    precedes_scale = following["number_part"] == SCALE and not following["roles"] & _LEADING_SCALE
    if not (precedes_scale or _precedes_cardinal(lexeme, following)):
        return False
    return is_first or state["leading_scale"] > 1 or bool(previous["roles"] & DIGITS)  # Not in එක් ලක්ෂ පනස් දහස.


@inline_kernel
def _can_be_scale(state: Any, previous: Any, lexeme: Any, following: Any, is_first: bool) -> bool:
    if lexeme["cues"] & _ABBREVIATED_SCALE:  # L is a lakh in ₹45 L, but not in 45 L of water.
        is_money = state["preceding_roles"] & _LEADING_MONEY == _LEADING_MONEY or following["roles"] & _MONEY
        return not is_first and bool(previous["roles"] & DIGITS) and bool(is_money)
    if is_first:
        return not lexeme["roles"] & _AMBIGUOUS
    return not (previous["roles"] & DIGITS and lexeme["roles"] & _WEAK)


@inline_kernel
def _consume_scale(state: Any, scale: float, is_first: bool) -> int:
    is_stacked = state["largest_scale"] and not state["has_pending"]
    state["outer_scale"] = scale if is_stacked else 1.0
    state["trailing_scale"] = scale * state["trailing_scale"] if is_stacked else scale
    if not (state["has_pending"] or state["largest_scale"]):
        state["pending"] = 1.0
        if is_first:
            state["roles"] |= _IMPLIED
    if scale > state["largest_scale"]:  # A larger scale multiplies everything before it.
        state["scaled_sum"] = (state["scaled_sum"] + state["pending"]) * scale
        state["largest_scale"] = scale
    elif state["has_pending"]:
        state["scaled_sum"] += state["pending"] * scale
    else:  # লাখ লাখ
        state["roles"] |= _VAGUE
    state["last_scale"] = scale
    state["pending"] = 0.0
    state["offset"] = 0.0
    state["decimal_weight"] = 0.0
    state["has_pending"] = False
    state["roles"] |= _SCALED
    return _ACCEPT


@inline_kernel
def _is_ambiguous(state: Any, lexeme: Any, following: Any) -> bool:
    """Return whether `lexeme` is also a common word, with nothing around it to show that it continues the number."""
    if not lexeme["roles"] & _AMBIGUOUS or following["number_part"] == SCALE or following["roles"] & _UNIT:
        return False
    if state["roles"] & DIGITS:
        return True
    is_followed_by_noun_marker = following["roles"] & (_COUNTED | _YEAR_WORD) or following["cues"] & _POSTPOSITION
    return not (is_followed_by_noun_marker or state["preceding_roles"] & _BEFORE_YEAR or not lexeme["roles"] & BARE)


@inline_kernel
def _consume_decimal_digits(state: Any, previous: Any, lexeme: Any, following: Any) -> int:
    if previous["number_part"] == TENS and lexeme["value"] < 10:  # දශම විසිපහ
        state["pending"] += lexeme["value"] * state["decimal_weight"]
        return _ACCEPT
    if previous["number_part"] != POINT:
        are_both_numerals = previous["roles"] & lexeme["roles"] & DIGITS
        if are_both_numerals or lexeme["value"] >= 10 or _is_ambiguous(state, lexeme, following):
            return _REJECT
    state["decimal_weight"] /= lexeme["decimal_shift"]
    state["pending"] += _get_operand(state, lexeme) * state["decimal_weight"]
    return _ACCEPT


@inline_kernel
def _is_approximation(lower: float, upper: float) -> bool:
    """Return whether two number words in a row mean "about", as দুই তিন, दो ढाई and দশ পনেরো do."""
    step = upper - lower
    return 0 < step <= 2 or (step in (5, 10) and lower % 5 == 0) or (lower == 20 and upper == 50)


@inline_kernel
def _extend_pending_term(state: Any, previous: Any, lexeme: Any) -> int:
    """Consume a cardinal that directly follows another."""
    value = lexeme["value"]
    previous_value = state["pending"] if not state["cues"] & RANGE else np.nan
    # এক is weak as an article, which no number word follows.
    weak_roles = lexeme["roles"] | (0 if previous_value == 1 else previous["roles"])
    are_plain_words = not (lexeme["roles"] | previous["roles"]) & DIGITS and not weak_roles & _WEAK
    if previous["number_part"] == TENS and value < 10:
        state["pending"] += value
    elif previous["number_part"] == DASH and value == previous_value:  # दो-दो, "two each"
        return _ACCEPT
    elif previous["number_part"] == DASH or (are_plain_words and _is_approximation(previous_value, value)):
        state["cues"] |= RANGE
        if state["is_upper_end"]:
            state["pending"] = value
    elif lexeme["roles"] & previous["roles"] & DIGITS and value == 0 and lexeme["decimal_shift"] == 1000:
        state["pending"] *= 1000  # 25 000
    else:
        return _REJECT
    return _ACCEPT


@inline_kernel
def _fits_after_scale(state: Any, lexeme: Any, following: Any) -> bool:
    """Return whether the cardinal `lexeme` starts a lower-order term of the same number."""
    is_separate_year = lexeme["roles"] & DIGITS and following["roles"] & _YEAR_WORD and state["scaled_sum"] != 2000
    starts_date = following["roles"] & _MONTH or is_separate_year
    if starts_date or _is_ambiguous(state, lexeme, following):
        return False
    term = lexeme["value"]
    if following["number_part"] == SCALE and lexeme["roles"] & BARE and following["value"] <= state["largest_scale"]:
        term *= following["value"]
    return bool(term < state["last_scale"])


@inline_kernel
def _consume_cardinal(state: Any, previous: Any, lexeme: Any, following: Any) -> int:
    if state["decimal_weight"]:
        return _consume_decimal_digits(state, previous, lexeme, following)
    if state["has_pending"] and not state["offset"]:
        return _extend_pending_term(state, previous, lexeme)
    is_distributive = lexeme["cues"] & _REPEATED and following["number_part"] == SCALE  # 5-5 लाख, "five lakh each"
    if lexeme["roles"] & (DIGITS | NUMBER) == DIGITS and not is_distributive:
        return _REJECT
    if state["largest_scale"] and not _fits_after_scale(state, lexeme, following):
        return _REJECT
    value = _get_operand(state, lexeme)
    offset = state["offset"]
    if offset and value >= 100 and value % 100 == 0:  # সাড়ে ৩০০ is read as সাড়ে তিন শ.
        offset *= 100 if value % 1000 else 1000
    state["pending"] = value + offset
    state["offset"] = 0.0
    state["has_pending"] = True
    return _ACCEPT


@inline_kernel
def _consume_offset(state: Any, lexeme: Any, following: Any) -> int:
    precedes_cardinal = _precedes_cardinal(lexeme, following)
    if state["has_pending"] or (state["largest_scale"] and not precedes_cardinal):
        return _REJECT
    state["pending"] = 1 + lexeme["value"]  # Alone, सवा is one and a quarter.
    state["offset"] = lexeme["value"]
    state["has_pending"] = True
    state["roles"] |= _FRACTION
    if lexeme["value"] != 0.5:
        return _ACCEPT
    return _CONTINUE if precedes_cardinal else _REJECT


@inline_kernel
def _consume_fraction(state: Any, previous: Any, lexeme: Any) -> int:
    if previous["roles"] & _ARTICLE and not lexeme["roles"] & INNER:  # एक 1/4 मील, "a quarter mile"
        return _REJECT
    follows_scale = state["largest_scale"] and not state["has_pending"]
    state["pending"] += lexeme["value"] * (state["last_scale"] if follows_scale else 1.0)
    state["has_pending"] = True
    state["roles"] |= _FRACTION
    return _ACCEPT


@inline_kernel
def _consume_denominator(state: Any, lexeme: Any) -> int:
    if not state["has_pending"] or state["largest_scale"]:
        return _REJECT
    state["pending"] /= lexeme["value"]
    state["roles"] |= _FRACTION
    return _ACCEPT


@inline_kernel
def _consume_point(state: Any, lexemes: StructuredArray, index: int, is_first: bool) -> int:
    lexeme = lexemes[index]
    following = lexemes[index + 1]
    if state["decimal_weight"] or lexeme["roles"] & GLUED or not _precedes_cardinal(lexeme, following):
        return _REJECT
    if lexeme["roles"] & _UNIT:  # পয়েন্ট also counts points: ৫ পয়েন্ট ৩ ম্যাচে.
        precedes_unit = lexemes[index + 2]["roles"] & _UNIT or lexemes[index + 2]["number_part"] == SCALE
        if is_first or (following["roles"] & DIGITS and not precedes_unit):
            return _REJECT
    state["decimal_weight"] = 1.0
    state["has_pending"] = True
    return _CONTINUE


@inline_kernel
def _consume_dash(state: Any, previous: Any, lexeme: Any, following: Any) -> int:
    """Consume the dash of a range. Between numerals the range must ascend, and must not start with a year."""
    if not (state["has_pending"] and _precedes_cardinal(lexeme, following)):
        return _REJECT
    if (previous["roles"] | following["roles"]) & DIGITS:
        are_both_numbers = previous["roles"] & following["roles"] & (DIGITS | NUMBER) == DIGITS | NUMBER
        if not (are_both_numbers and state["pending"] < following["value"]) or previous["roles"] & _YEAR:
            return _REJECT
    is_one_or_two = state["pending"] == 2 and following["value"] == 1  # দু-এক
    if (state["pending"] > following["value"] and not is_one_or_two) or following["roles"] & _ORDINAL:
        return _REJECT
    state["offset"] = 0.0
    return _CONTINUE


@inline_kernel
def _consume_conjunction(state: Any, lexemes: StructuredArray, index: int) -> int:
    """Consume the "and" of तीन हज़ार और चार सौ. The term after it has a smaller scale, or is spelled like the rest."""
    term = lexemes[index + 1]
    if state["has_pending"] or not state["largest_scale"] or not _precedes_cardinal(lexemes[index], term):
        return _REJECT
    after_term = lexemes[index + 2]
    is_spelled = not (state["roles"] | term["roles"]) & DIGITS
    if after_term["number_part"] == SCALE:
        # Separate amounts usually have distant scales, and the terms of one number adjacent ones.
        is_adjacent = after_term["value"] >= state["last_scale"] / 100
        continues_number = after_term["value"] < state["last_scale"] and (is_spelled or is_adjacent)
    else:
        continues_number = state["last_scale"] == 100 or (is_spelled and state["last_scale"] == 1000)
    if not continues_number or term["value"] == 0:
        return _REJECT
    if _is_ambiguous(state, term, after_term):  # 3 सौ और एक is 301, or 300 and then an article.
        state["roles"] |= _VAGUE
    return _CONTINUE


@inline_kernel
def _consume_unknown_word(state: Any, lexeme: Any, following: Any) -> int:
    """Consume a word after a scale that is probably a number word which the table lacks. The value becomes unknown."""
    if state["has_pending"] or not state["largest_scale"] or state["leading_scale"] > 1:
        return _REJECT
    precedes_smaller_scale = following["number_part"] == SCALE and following["value"] < state["last_scale"]
    ends_hundreds = state["last_scale"] == 100 and following["roles"] & _UNIT
    if lexeme["cues"] & _NUMBER_LIKE or (not state["roles"] & DIGITS and (precedes_smaller_scale or ends_hundreds)):
        state["roles"] |= _VAGUE
        state["has_pending"] = True
        return _ACCEPT
    return _REJECT


@inline_kernel
def _consume_division(state: Any, lexeme: Any, following: Any) -> int:
    """Consume a word for "divided by". What follows it is parsed as the denominator."""
    if not (np.isnan(state["numerator"]) and _precedes_cardinal(lexeme, following)):
        return _REJECT
    state["numerator"] = _compute_value(state)
    state["roles"] |= _FRACTION
    state["closed_sum"] = 0.0
    _reset_group(state)
    return _CONTINUE


@inline_kernel
def _read_power_of_ten(lexemes: StructuredArray, index: int) -> tuple[float, int]:
    """Return the factor that `× 10^8` or `× 10⁸` at `lexemes[index]` stands for, and its end, or else `index`."""
    if not (lexemes[index + 1]["roles"] & DIGITS and lexemes[index + 1]["value"] == 10):
        return 1.0, index
    end = index + 2
    if lexemes[end]["number_part"] == EXPONENT:
        return 10.0 ** lexemes[end]["value"], end + 1
    if not lexemes[end]["cues"] & _POWER:
        return 1.0, index
    is_negative = lexemes[end + 1]["number_part"] == DASH
    end += 2 if is_negative else 1
    if lexemes[end]["roles"] & (DIGITS | _MINUTE) != DIGITS | _MINUTE:
        return 1.0, index
    return 10.0 ** (-lexemes[end]["value"] if is_negative else lexemes[end]["value"]), end + 1


@inline_kernel
def _consume_non_number(state: Any, lexeme: Any, lexemes: StructuredArray, index: int) -> int:
    """Apply the transition for a lexeme that is part of a number only between its other parts."""
    if has_cue(lexeme, _CONJUNCTION):
        return _consume_conjunction(state, lexemes, index)
    if has_cue(lexeme, _DIVIDE):
        return _consume_division(state, lexeme, lexemes[index + 1])
    if has_cue(lexeme, _WORD):
        return _consume_unknown_word(state, lexeme, lexemes[index + 1])
    return _REJECT


@inline_kernel
def _consume_part(state: Any, lexemes: StructuredArray, start: int, index: int) -> int:
    """Apply the transition for the `number_part` of `lexemes[index]`, in the number that starts at `start`."""
    previous = lexemes[max(index - 1, start)]
    lexeme = lexemes[index]
    following = lexemes[index + 1]
    number_part = lexeme["number_part"]
    if number_part == NO_PART:
        return _consume_non_number(state, lexeme, lexemes, index)
    if number_part <= TENS:
        return _consume_cardinal(state, previous, lexeme, following)
    if number_part == SCALE and _can_be_scale(state, previous, lexeme, following, index == start):
        return _consume_scale(state, lexeme["value"], index == start)
    if number_part == OFFSET:
        return _consume_offset(state, lexeme, following)
    if number_part == FRACTION:
        return _consume_fraction(state, previous, lexeme)
    if number_part == DENOMINATOR:
        return _consume_denominator(state, lexeme)
    if number_part == POINT:
        return _consume_point(state, lexemes, index, index == start)
    if number_part == ORDINAL_MARK and index > start:
        state["roles"] |= _ORDINAL
        return _ACCEPT
    if number_part == DASH and index == start + 1:
        return _consume_dash(state, previous, lexeme, following)
    return _REJECT


@inline_kernel
def _consume_lexeme(state: Any, lexemes: StructuredArray, start: int, index: int) -> int:
    """Check that `lexemes[index]` can continue the number, close the current group if it ends, and consume it."""
    previous = lexemes[max(index - 1, start)]
    lexeme = lexemes[index]
    is_first = index == start
    is_decimal = lexeme["number_part"] == POINT or state["decimal_weight"] > 0
    is_joined = not is_first and bool(previous["roles"] & _JOINING) and (state["leading_scale"] > 1 or is_decimal)
    if not is_first and ((lexeme["roles"] | state["roles"]) & _ORDINAL or not (previous["roles"] & BARE or is_joined)):
        return _REJECT
    is_leading_scale = _is_leading_scale(state, previous, lexeme, lexemes[index + 1], is_first)
    if is_leading_scale or (is_joined and not is_decimal):
        if not is_first and not (state["leading_scale"] > 1 and lexeme["value"] < state["leading_scale"]):
            return _REJECT
        state["closed_sum"] = _compute_value(state)
        _reset_group(state)
    if is_leading_scale:
        state["leading_scale"] = state["trailing_scale"] = lexeme["value"]
        state["roles"] |= _SCALED
        state["cues"] |= _PRESCALED
        return _ACCEPT
    return _consume_part(state, lexemes, start, index)


@inline_kernel
def _parse_number(lexemes: StructuredArray, start: int, limit: int, state: Any) -> tuple[int, float]:
    """Run the parser over `lexemes[start:limit]`, and return the end and value of the longest number at `start`."""
    _reset_group(state)
    state["closed_sum"] = state["offset"] = 0.0
    state["trailing_scale"] = state["outer_scale"] = 1.0
    state["numerator"] = np.nan
    state["preceding_roles"] = lexemes[start - 1]["roles"] if start else 0
    state["roles"] = state["cues"] = 0
    end = index = start
    value = np.nan
    while index < limit:
        next_index = index + 1
        if lexemes[index]["cues"] & _TIMES:
            factor, next_index = _read_power_of_ten(lexemes, index)
            result = _consume_scale(state, factor, False) if next_index > index else _REJECT
        else:
            result = _consume_lexeme(state, lexemes, start, index)
        if result == _REJECT:
            break
        if result == _ACCEPT:
            state["roles"] |= lexemes[index]["roles"] & (_VAGUE | _ORDINAL | DIGITS)
            value = _compute_value(state)
            end = next_index
            if not np.isnan(state["numerator"]):
                value = state["numerator"] / value
        index = next_index
    return end, np.nan if state["roles"] & _VAGUE else value


@inline_kernel
def _assign_value(lexeme: Any, value: float, roles: int) -> None:
    """Give a parsed number its value, and the roles and date or time fields that the value allows."""
    lexeme["value"] = value
    lexeme["major"] = INVALID_FIELD
    lexeme["middle"] = ABSENT
    lexeme["minor"] = ABSENT
    if 0 <= value < 3000 and value % 0.25 == 0:
        lexeme["major"] = int(value)
        if value % 1:
            lexeme["middle"] = int(value % 1 * 60)
            roles |= _FRACTION
        if value < 100:
            roles |= _HOUR if value % 1 else _HOUR | _DAY | _MINUTE
        elif value >= 1000 and not roles & (DIGITS | _FRACTION):
            roles |= _YEAR | _RECENT_YEAR if 1900 < value < 2100 and value != 2000 else _YEAR
        elif 2000 < value < 2100 and not roles & _FRACTION:  # ২ হাজার ২৪ সালে
            roles |= _YEAR
        if value in (17, 18, 19, 20) and not roles & DIGITS:
            lexeme["cues"] |= _HUNDREDS
    if roles & (_VAGUE | _SCALED) != _VAGUE:  # কয়েক is a number only before a scale.
        lexeme["roles"] |= roles if roles & _ORDINAL else roles | NUMBER


@inline_kernel
def _resolve_slash(lexeme: Any, following: Any) -> None:
    """Decide whether a numeral such as 3/4 is a fraction or, as Bengali often writes it, the range "3 or 4"."""
    numerator = lexeme["value"]
    denominator = lexeme["upper"]
    if not (numerator < denominator <= 16 and denominator in (2, 3, 4, 8, 16)):
        return
    if numerator == 1:
        is_fraction = denominator > 2 or not following["roles"] & _COUNTER
    else:
        is_fraction = denominator > numerator + 1 or bool(following["cues"] & _SUBDIVIDED)
    if is_fraction or (following["cues"] & _MEASURE and denominator <= 4):
        lexeme["number_part"] = FRACTION
        lexeme["value"] = numerator / denominator if is_fraction else np.nan
        lexeme["roles"] &= ~(DIGITS | _DAY | _HOUR)
        lexeme["cues"] = 0


@inline_kernel
def _join_number(lexemes: StructuredArray, start: int, limit: int, state: Any, joined: Any) -> int:
    """Describe in `joined`, a copy of `lexemes[start]`, the number that starts there. Return its end, or `start`."""
    end = start
    lower = upper = np.nan
    for is_upper_end in range(2):
        state["is_upper_end"] = is_upper_end
        end, upper = _parse_number(lexemes, start, end if is_upper_end else limit, state)
        if not is_upper_end:
            lower = upper
        if not state["cues"] & RANGE:
            break
    if end == start:
        return start
    if lower > upper and end > start + 1:
        lower, upper = upper, lower
    if end > start + 1:
        last = lexemes[end - 1]
        joined["roles"] = joined["roles"] & (GLUED | INNER) | last["roles"] & SUFFIX_ROLES
        joined["cues"] = state["cues"] | (0 if last["roles"] & BARE else last["cues"] & SUFFIX_CUES)
        joined["number_part"] = CARDINAL
        joined["suffix_id"] = last["suffix_id"]
        joined["end_token"] = last["end_token"]
        joined["unit_id"] = 0
    if not joined["roles"] & DIGITS:  # A single numeral is already described.
        _assign_value(joined, lower, state["roles"])
        joined["upper"] = upper
        joined["scale"] = state["trailing_scale"]
        joined["outer_scale"] = state["outer_scale"]
    if upper >= 13:
        joined["roles"] |= _LARGE
    return end


@inline_kernel
def join_numbers(lexemes: StructuredArray, n_lexemes: int, state: Any, joined_lexemes: StructuredArray) -> int:
    """Copy a run to `joined_lexemes` with each number as one lexeme, and return the new length.

    Both arrays have a sentinel after their last lexeme. `state` is a scratch record of `NUMBER_STATE_DTYPE`.
    """
    for index in range(n_lexemes):
        if lexemes[index]["cues"] & _SLASHED:
            _resolve_slash(lexemes[index], lexemes[index + 1])
    n_joined = index = 0
    while index < n_lexemes:
        joined_lexemes[n_joined] = lexemes[index]
        joined = joined_lexemes[n_joined]
        end = index
        if NO_PART < joined["number_part"] <= POINT:
            end = _join_number(lexemes, index, n_lexemes, state, joined)
        if n_joined and joined["number_part"] == DASH and joined_lexemes[n_joined - 1]["roles"] & _UNIT:
            joined["roles"] |= GLUED  # In 10% -20% the dash is not a minus sign.
        n_joined += 1
        index = max(end, index + 1)
    joined_lexemes[n_joined] = lexemes[n_lexemes]
    return n_joined
