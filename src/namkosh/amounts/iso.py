"""Dates and times in ISO 8601, as far as the text gives them. What cannot exist, or is not settled, has no value."""

from functools import lru_cache

from namkosh.amounts.lexemes import ABSENT

AS_WRITTEN = -2
"""In place of a part of day: the time has a colon, and is taken as a 24-hour clock's."""
_DAYS_IN_MONTH = (31, 29, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31)


@lru_cache(maxsize=4096)
def format_iso_date(year: int, month: int, day: int, era: int) -> str | None:
    """Return the date, or None for another calendar (`era` above 0 or `month` 0). A `year` below 100 is left out."""
    if era > 0 or month == 0 or month > 12 or day == 0 or day > _DAYS_IN_MONTH[max(month, 1) - 1]:
        return None
    if year >= 100:
        if month == ABSENT and day != ABSENT:
            return None
        if (month, day) == (2, 29) and (year % 4 or (year % 100 == 0 and year % 400)):
            return None
        return f"{year:04}" + "".join([f"-{field:02}" for field in (month, day) if field != ABSENT])
    if month != ABSENT:
        return f"--{month:02}" if day == ABSENT else f"--{month:02}-{day:02}"
    return None if day == ABSENT else f"---{day:02}"


@lru_cache(maxsize=4096)
def format_iso_time(hour: int, minute: int, second: int, part_of_day: int) -> str | None:
    """Return the time. `part_of_day` is the first of the twelve hours that it can mean: 18 for night."""
    if hour > 23 or minute > 59 or second > 59:
        return None
    if part_of_day >= 0:
        resolved_hour = (part_of_day + (hour - part_of_day) % 12) % 24
        if hour > 12 and hour != resolved_hour:
            return None
        hour = resolved_hour
    elif part_of_day == ABSENT and hour <= 12:
        return None
    return f"{hour:02}:{max(minute, 0):02}" + ("" if second == ABSENT else f":{second:02}")


type Fields = tuple[int, int, int, int]
"""The arguments of `format_iso_date` or `format_iso_time`."""


def format_date_range(low: Fields, high: Fields) -> tuple[str | None, str | None]:
    """Return both ends of a range of dates, each completed with the year and month that only the other states."""
    low_year, low_month, low_day, low_era = low
    high_year, high_month, high_day, high_era = high
    if ABSENT not in (low_day, high_day):
        low_month = high_month if low_month == ABSENT else low_month
        high_month = low_month if high_month == ABSENT else high_month
    if ABSENT not in (low_month, high_month):
        crosses_new_year = low_month > high_month
        if low_year == ABSENT and high_year >= 100:
            low_year = high_year - 1 if crosses_new_year else high_year
        elif high_year == ABSENT and low_year >= 100:
            high_year = low_year + 1 if crosses_new_year else low_year
    elif low_year >= 1000 and 0 <= high_year < 100:  # ১৯৯১ থেকে ৯৬ সাল
        high_year = low_year + (high_year - low_year) % 100
    era = max(low_era, high_era)
    return format_iso_date(low_year, low_month, low_day, era), format_iso_date(high_year, high_month, high_day, era)


def format_time_range(low: Fields, high: Fields) -> tuple[str | None, str | None]:
    """Return both ends of a range of times. An end with no part of day is the nearest such time to the other."""
    low_time = format_iso_time(*low)
    high_time = format_iso_time(*high)
    if low_time and (low[3] >= 0 or high[3] == ABSENT) and high[3] < 0 and high[0] <= 12:
        is_later_in_same_hour = high[0] % 12 == low[0] % 12 and high[1] > low[1]
        high_time = format_iso_time(*high[:3], int(low_time[:2]) + (0 if is_later_in_same_hour else 1))
    elif high_time and (high[3] >= 0 or low[3] == ABSENT) and low[3] < 0 and low[0] <= 12:
        is_earlier_in_same_hour = high[0] % 12 == low[0] % 12 and high[1] > low[1]
        low_time = format_iso_time(*low[:3], (int(high_time[:2]) - (11 if is_earlier_in_same_hour else 12)) % 24)
    return low_time, high_time
