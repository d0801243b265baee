"""Conversion to Gregorian dates from solar calendars whose year starts in mid-April, such as the Bengali one."""

import math
from calendar import isleap
from collections.abc import Callable, Mapping
from datetime import date, timedelta
from functools import lru_cache
from typing import Any

_DEGREES_PER_SIGN = 30
_MEAN_MONTH_DAYS = 30.44
_SEARCH_DAYS = 12
_SUPPORTED_YEARS = range(1800, 2200)

# Moments are in days, such that `date.toordinal()` is that date's midnight in UTC.
_J2000 = 730120.5
_KALI_YUGA_EPOCH = -1132959 - 75.77 / 360  # Midnight at Ujjain.
_SIDDHANTA_YEAR_DAYS = 365 + 279457 / 1080000
_SIDDHANTA_APOGEE_DEGREES = 77.29


def _compute_siddhanta_longitude(moment: float) -> float:
    """Return the sun's sidereal longitude in degrees by the Surya Siddhanta, which traditional almanacs follow."""
    mean_longitude = 360 * (moment - _KALI_YUGA_EPOCH) / _SIDDHANTA_YEAR_DAYS
    sine = math.sin(math.radians(mean_longitude - _SIDDHANTA_APOGEE_DEGREES))
    epicycle_degrees = 14 - abs(sine) / 3
    return mean_longitude - math.degrees(math.asin(sine * epicycle_degrees / 360))


def _compute_observed_longitude(moment: float) -> float:
    """Return the sun's true longitude in degrees less the Lahiri ayanamsa, which reformed almanacs follow."""
    days = moment - _J2000
    anomaly = math.radians(357.528 + 0.9856003 * days)
    tropical_longitude = 280.460 + 0.9856474 * days + 1.915 * math.sin(anomaly) + 0.020 * math.sin(2 * anomaly)
    return tropical_longitude - (23.857 + 0.00003824 * days)


@lru_cache(maxsize=4096)
def _find_month_start(compute_longitude: Callable[[float], float], year: int, month: int, utc_offset: float) -> int:
    """Return the ordinal of the day after the sun enters the sign of `month`. `utc_offset` is in days."""
    estimate = date(year, 4, 14).toordinal() + round((month - 1) * _MEAN_MONTH_DAYS)
    return next(
        ordinal
        for ordinal in range(estimate - _SEARCH_DAYS, estimate + _SEARCH_DAYS)
        if (compute_longitude(ordinal - utc_offset) - (month - 1) * _DEGREES_PER_SIGN) % 360 < _DEGREES_PER_SIGN
    )


def _convert_sidereal_date(calendar: Mapping[str, Any], year: int, month: int, day: int) -> set[date]:
    dates = set()
    utc_offset = calendar["longitude"] / 360
    for compute_longitude in (_compute_siddhanta_longitude, _compute_observed_longitude):
        ordinal = _find_month_start(compute_longitude, year, month, utc_offset) + day - 1
        if ordinal < _find_month_start(compute_longitude, year, month + 1, utc_offset):
            dates.add(date.fromordinal(ordinal))
    return dates


def _convert_fixed_date(calendar: Mapping[str, Any], year: int, month: int, day: int) -> set[date]:
    month_lengths = list(calendar["month_lengths"])
    if isleap(year + 1):
        month_lengths[calendar["leap_month"] - 1] += 1
    if day > month_lengths[month - 1]:
        return set()
    return {date(year, *calendar["new_year"]) + timedelta(sum(month_lengths[: month - 1]) + day - 1)}


def convert_solar_date(calendar: Mapping[str, Any], year: int, month: int, day: int) -> set[date]:
    """Return the Gregorian dates that almanacs give for a date: none if it does not exist, several if they differ.

    Args:
        calendar: An item of `[[calendars]]` in `dates.toml`. It has fixed `month_lengths`, or else a `longitude`.
        year: The Gregorian year in which the solar year starts.
        month: From 1, for the month that starts in April.
        day: From 1.
    """
    if year not in _SUPPORTED_YEARS or not calendar.get("first_year", year) <= year <= calendar.get("last_year", year):
        return set()
    convert_date = _convert_fixed_date if "month_lengths" in calendar else _convert_sidereal_date
    return convert_date(calendar, year, month, day)
