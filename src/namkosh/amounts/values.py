"""Conversion of a match's numbers and fields to the `value`, `low` and `high` of its entity."""

from collections.abc import Callable
from operator import itemgetter
from typing import Any

from namkosh.amounts.iso import format_date_range, format_time_range
from namkosh.amounts.matches import MATCH_DTYPE

type Value = int | float | str | None

MAX_EXACT_VALUE = 1e14
_MAX_VALUE = 1e21
_RANGE_FORMATTERS = {"DATE": format_date_range, "TIME": format_time_range}


def _make_field_getter(field_names: str) -> Callable[[tuple[Any, ...]], Any]:
    return itemgetter(*map((MATCH_DTYPE.names or ()).index, field_names.split()))


_get_values = _make_field_getter("value high_value")
_get_low_fields = _make_field_getter("major middle minor qualifier")
_get_high_fields = _make_field_getter("high_major high_middle high_minor high_qualifier")


def round_number(value: float) -> int | float | None:
    """Round `value` to 14 significant digits, to remove floating-point noise. Return None for NaN or overflow."""
    if not abs(value) < _MAX_VALUE:
        return None
    if value >= MAX_EXACT_VALUE:
        digits, exponent = f"{value:.13e}".replace(".", "").split("e")
        return int(digits + "0" * (int(exponent) - 13))
    if not value.is_integer():
        value = float(f"{value:.14g}")
    return int(value) if value.is_integer() else value


def compute_range(match: tuple[Any, ...], label: str | None) -> tuple[Value, Value]:
    """Return the ends of a range from a `MATCH_DTYPE` row. Both are None unless both are known."""
    low: Value = None
    high: Value = None
    if format_range := _RANGE_FORMATTERS.get(label or ""):
        low, high = format_range(_get_low_fields(match), _get_high_fields(match))
    else:
        low_value, high_value = _get_values(match)
        if low_value < high_value:
            low = round_number(low_value)
            high = round_number(high_value)
    return (None, None) if low is None or high is None else (low, high)
