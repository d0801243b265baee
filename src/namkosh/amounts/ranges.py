"""Joining of two matches around a word such as থেকে into a range, or into the two amounts of a change.

Either end can be a *fragment*: a number that takes its meaning from the other end, as ৫ does in ৫ থেকে ৬ লাখ টাকা.
A range within one number, such as ১০-১২ or দুই তিন, is read by the number parser instead.
"""

from typing import Any, NamedTuple

import numpy as np

from namkosh.amounts.lexemes import (
    ABSENT,
    BARE,
    DASH,
    DIGITS,
    INNER,
    NUMBER,
    RANGE,
    encode_cues,
    encode_roles,
    has_cue,
)
from namkosh.amounts.matches import EXACT
from namkosh.amounts.patterns import MAJOR, MINOR, VALUE
from namkosh.amounts.rule_matching import DATE, NO_VALUE, NUMERIC, TIME, clear_match, fill_field
from namkosh.core.array_types import StructuredArray
from namkosh.kernels.jit import inline_kernel

UNRELATED, FORMS_RANGE, FORMS_CHANGE = range(3)

_DAY = encode_roles("day")
_HOUR = encode_roles("hour")
_YEAR = encode_roles("year")
_ANY_YEAR = encode_roles("year short_year")
_RECENT_YEAR = encode_roles("recent_year")
_ORDINAL = encode_roles("ordinal")
_LOCATIVE = encode_roles("locative")
_OCLOCK = encode_roles("oclock")
_INDEFINITE = encode_roles("indefinite")
_WEEKDAY = encode_roles("weekday")
_COMMA = encode_roles("comma")
_MONTH_CUE = encode_cues("month_cue")
_RANGE_WORD = encode_cues("range_word")
_ALTERNATIVE = encode_cues("alternative")
_CONJUNCTION = encode_cues("conjunction")
_CHANGE_WORD = encode_cues("change_word")
_CONNECTORS = _RANGE_WORD | _ALTERNATIVE | _CONJUNCTION | _CHANGE_WORD
_BETWEEN = encode_cues("between")
_RANGE_END = encode_cues("range_end")
_DATIVE = encode_cues("dative")
_ROSE = encode_cues("rose")
_REACHED = encode_cues("reached")
_BECAME = encode_cues("became")
_PRICE_CUE = encode_cues("price_cue")
_PRESCALED = encode_cues("prescaled")
_WORD = encode_cues("word")


class Operand(NamedTuple):
    """One end of a possible range: `lexemes[start:end]`.

    Attributes:
        start: Its first lexeme.
        end: The end of its lexemes.
        number_index: The lexeme that gives its number, or -1.
        value_type: That of the rule that matched it, or `NO_VALUE` if none did.
        can_be_fragment: Whether it is a number that no other word gives a meaning.
    """

    start: int
    end: int
    number_index: int
    value_type: int
    can_be_fragment: bool


@inline_kernel
def _skip_date_modifiers(lexemes: StructuredArray, index: int) -> int:
    """Return the index after a word such as আগামী, and a weekday, which can precede a range's last date."""
    if lexemes[index]["cues"] & _MONTH_CUE:
        index += 1
    if lexemes[index]["roles"] & _WEEKDAY:
        index += 2 if lexemes[index + 1]["roles"] & _COMMA else 1
    return index


@inline_kernel
def find_connector(lexemes: StructuredArray, left: Operand) -> tuple[int, int]:
    """Return the cues of the connector after `left`, or 0, and the index at which the right operand starts."""
    end = left.end
    last = lexemes[end - 1]
    following = lexemes[end]
    if last["roles"] & _LOCATIVE:  # 10 में से 3
        return 0, end
    if following["number_part"] == DASH and following["roles"] & BARE and last["roles"] & BARE:
        return _RANGE_WORD, end + 1
    if has_cue(following, _CONNECTORS):
        right_start = _skip_date_modifiers(lexemes, end + 1) if left.value_type == DATE else end + 1
        return following["cues"] & _CONNECTORS, right_start
    if last["roles"] & following["roles"] & _INDEFINITE and 0 < following["value"] - last["value"] / last["scale"] <= 2:
        return _RANGE_WORD, end  # ලක්ෂ පහක් හයක්
    if not last["roles"] & BARE:  # The connector can be a suffix: 5ත් 6ත් අතර.
        return last["cues"] & _CONNECTORS, end
    return 0, end


@inline_kernel
def _read_fragment(lexeme: Any, value_type: int, other: Any, match: Any) -> bool:
    """Fill `match` from the number `lexeme` as the other end of `other`, and return whether it can be one."""
    roles = lexeme["roles"]
    field = -1
    if value_type == NUMERIC and roles & NUMBER:
        field = VALUE
    elif value_type == TIME and roles & _HOUR and not roles & _ORDINAL:
        field = MAJOR
    elif value_type == DATE and roles & _DAY and other["minor"] != ABSENT:
        field = MINOR
    elif value_type == DATE and other["major"] != ABSENT and roles & _ANY_YEAR:
        is_only_year = other["middle"] == ABSENT
        field = MAJOR if roles & _YEAR or is_only_year else -1
    if field < 0 or lexeme["cues"] & RANGE:
        return False
    clear_match(match, other["rule_id"])
    fill_field(match, field, lexeme)
    return True


@inline_kernel
def _ends_clearly(lexemes: StructuredArray, left: Operand, right: Operand) -> bool:
    """Return whether a right fragment belongs to the left operand, and not to a noun after it."""
    left_ends_in_number = lexemes[left.end - 1]["roles"] & (NUMBER | _HOUR)
    return bool(left_ends_in_number) or right.end > right.start + 1 or not lexemes[right.end]["cues"] & _WORD


@inline_kernel
def _unify_types(lexemes: StructuredArray, left: Operand, right: Operand, low: Any, high: Any) -> int:
    """Reread a fragment by the type of the other operand if they differ. Return the shared type, or `NO_VALUE`."""
    if left.value_type == right.value_type:
        return left.value_type
    left_number = lexemes[left.start]
    right_number = lexemes[right.start]
    prefers_left_type = right.can_be_fragment and (not left.can_be_fragment or right.value_type == NO_VALUE)
    if prefers_left_type:
        has_counter = right.end > right.start + 1
        if left.value_type == NO_VALUE or (has_counter and left.value_type != TIME):
            return NO_VALUE
        is_read = _ends_clearly(lexemes, left, right) and _read_fragment(right_number, left.value_type, low, high)
        return left.value_type if is_read else NO_VALUE
    if not left.can_be_fragment or right.value_type == NO_VALUE:
        return NO_VALUE
    is_likely_year = left_number["roles"] & _RECENT_YEAR and left_number["value"] % 50
    if right.value_type == NUMERIC and is_likely_year and not high["value"] < 2 * left_number["value"]:
        return NO_VALUE  # ২০২০ থেকে ৫০০০ টাকা, "5000 taka since 2020"
    return right.value_type if _read_fragment(left_number, right.value_type, high, low) else NO_VALUE


@inline_kernel
def _is_closer(value: float, scaled_value: float, other_value: float) -> bool:
    """Return whether `scaled_value` is closer than `value` to `other_value`, by ratio."""
    return bool(abs(np.log(abs(scaled_value / other_value))) < abs(np.log(abs(value / other_value))))


@inline_kernel
def _share_scale(left_number: Any, right_number: Any, low: Any, high: Any, is_change: bool) -> None:
    """Apply to one end the scale that only the other states: ৫ থেকে ৬ লাখ, ৫ হাজার থেকে ৬ হাজার কোটি, ලක්ෂ 5 සිට 6."""
    if left_number["cues"] & _PRESCALED:
        if right_number["scale"] == 1 and high["value"] < (low["value"] / 10 if is_change else low["value"]):
            high["value"] *= left_number["scale"]
    elif not low["unit_id"] and not right_number["cues"] & _PRESCALED:
        factor = right_number["scale"] if left_number["scale"] == 1 else right_number["outer_scale"]
        scaled_value = low["value"] * factor
        last_term = low["value"] % right_number["scale"]
        leading_terms = low["value"] - last_term
        if 0 < last_term * right_number["scale"] < high["value"] < leading_terms:  # ৫ লাখ ৫০ থেকে ৬০ হাজার
            low["value"] = leading_terms + last_term * right_number["scale"]
            high["value"] += leading_terms
        elif scaled_value < high["value"] or (is_change and _is_closer(low["value"], scaled_value, high["value"])):
            low["value"] = scaled_value


@inline_kernel
def _is_change(lexemes: StructuredArray, left: Operand, right: Operand) -> bool:
    """Return whether the words around two numbers say that a value went from one to the other."""
    verb_index = right.end + 1 if lexemes[right.end]["cues"] & _RANGE_END else right.end
    verb_cues = lexemes[verb_index]["cues"]
    if verb_cues & _REACHED:
        return True
    if verb_cues & _ROSE:  # ৬০ টাকায় বেড়েছে is "rose to", but ৬০ টাকা বেড়েছে is "rose by".
        return bool(lexemes[right.end - 1]["roles"] & _LOCATIVE or lexemes[right.end - 1]["cues"] & _DATIVE)
    return bool(verb_cues & _BECAME) and left.start > 0 and bool(lexemes[left.start - 1]["cues"] & (_ROSE | _PRICE_CUE))


@inline_kernel
def _relate_numbers(
    lexemes: StructuredArray, left: Operand, right: Operand, connector: int, low: Any, high: Any
) -> int:
    if low["unit_id"] and high["unit_id"] and low["unit_id"] != high["unit_id"]:
        return UNRELATED
    left_number = lexemes[max(left.number_index, left.start)]
    right_number = lexemes[max(right.number_index, right.start)]
    if (left_number["roles"] ^ right_number["roles"]) & _ORDINAL:
        return UNRELATED
    if low["unit_id"] and not high["unit_id"] and not _ends_clearly(lexemes, left, right):
        return UNRELATED
    is_change = bool(connector & _CHANGE_WORD) or (bool(connector & _RANGE_WORD) and _is_change(lexemes, left, right))
    _share_scale(left_number, right_number, low, high, is_change)
    low["unit_id"] = high["unit_id"] = max(low["unit_id"], high["unit_id"])
    if is_change:
        return FORMS_CHANGE
    if low["value"] >= high["value"]:  # From 60 to 50 is a change, if both are amounts.
        is_dash = lexemes[left.end]["number_part"] == DASH
        has_similar_values = low["value"] <= 3 * high["value"]
        return FORMS_CHANGE if connector & _RANGE_WORD and has_similar_values and not is_dash else UNRELATED
    return FORMS_RANGE


@inline_kernel
def _are_dates_ordered(low: Any, high: Any) -> bool:
    """Return whether two dates can be the ends of a range. Without years, a range can cross the new year."""
    if max(low["major"], low["middle"], low["minor"]) == ABSENT:  # A weekday
        return False
    if max(high["major"], high["middle"], high["minor"]) == ABSENT:
        return False
    if min(low["major"], high["major"]) >= 1000 and low["major"] != high["major"]:
        return bool(low["major"] < high["major"])
    is_same_month = low["middle"] == high["middle"] or min(low["middle"], high["middle"]) == ABSENT
    if is_same_month and min(low["minor"], high["minor"]) != ABSENT:
        return bool(low["minor"] < high["minor"])
    return True


@inline_kernel
def _allows_connector(lexemes: StructuredArray, left: Operand, right: Operand, connector: int) -> bool:
    if (lexemes[left.start]["roles"] | lexemes[right.start]["roles"] | lexemes[right.end]["roles"]) & INNER:
        return False
    if connector & (_RANGE_WORD | _CHANGE_WORD):
        return True
    if connector & _CONJUNCTION:
        return bool(lexemes[right.end]["cues"] & _BETWEEN)
    return left.can_be_fragment and right.value_type == NUMERIC  # ৫ বা ৬ লাখ


@inline_kernel
def relate_operands(
    lexemes: StructuredArray, left: Operand, right: Operand, connector: int, low: Any, high: Any
) -> int:
    """Return how the matches `low` and `high` of two operands relate, after completing each from the other.

    Both matches may be modified even if they are `UNRELATED`, so pass copies.
    """
    if not _allows_connector(lexemes, left, right, connector):
        return UNRELATED
    if low["status"] != EXACT or high["status"] != EXACT:
        return UNRELATED
    value_type = _unify_types(lexemes, left, right, low, high)
    if value_type == NUMERIC:
        return _relate_numbers(lexemes, left, right, connector, low, high)
    if value_type == NO_VALUE or connector & _CHANGE_WORD:
        return UNRELATED
    return FORMS_RANGE if value_type == TIME or _are_dates_ordered(low, high) else UNRELATED


@inline_kernel
def is_fragment(lexemes: StructuredArray, start: int, read_end: int) -> bool:
    """Return whether what a rule read, up to `read_end`, is only a number, or one with a word such as টা."""
    if not lexemes[start]["roles"] & (NUMBER | DIGITS | _ORDINAL):
        return False
    return read_end <= start + 1 or (read_end == start + 2 and bool(lexemes[start + 1]["roles"] & _OCLOCK))
