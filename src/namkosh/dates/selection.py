"""Date arithmetic, and the choice among the dates that a partial date or a weekday can mean."""

from collections.abc import Iterable
from contextlib import suppress
from datetime import date, timedelta
from typing import NamedTuple

from namkosh.dates.expressions import DateFields
from namkosh.dates.lexicon import Modifier, Unit
from namkosh.dates.tense import Tense

DAYS_PER_WEEK = 7
DAYS_PER_MONTH = 30
DAYS_PER_YEAR = 365
_MONTHS_PER_YEAR = 12

# Distances from the text's date, as shares of the year or month in which a partial date recurs.
_CONFLICT_SHARE = 0.16
"""A date this near on the side that the tense excludes is as likely as the far one: "it was postponed to 10 May"."""
_NEAR_SHARE = 0.25
"""A date this near needs no tense."""
_MAX_UNMARKED_WEEKDAY_DAYS = 1
_MAX_SCHEDULED_WEEKDAY_DAYS = 3


class Evidence(NamedTuple):
    """What a sentence says of the side of the text's date on which a date lies."""

    modifier: Modifier | None
    tense: Tense
    is_scheduled: bool
    """Whether its clause has a word such as "until" or "postponed", with which a past verb can govern a later date."""


def shift_date(reference: date, offset: int, unit: Unit) -> date:
    """Return the date `offset` units after `reference`. For months and years it is the first day of its month."""
    if unit in (Unit.DAY, Unit.WEEK):
        return reference + timedelta(offset * (DAYS_PER_WEEK if unit is Unit.WEEK else 1))
    month_offset = offset * (_MONTHS_PER_YEAR if unit is Unit.YEAR else 1)
    year, month_index = divmod(reference.year * _MONTHS_PER_YEAR + reference.month - 1 + month_offset, _MONTHS_PER_YEAR)
    return date(year, month_index + 1, 1)


def format_date(value: date, unit: Unit) -> str:
    """Return the day, week, month or year that contains `value`, in ISO 8601."""
    if unit is Unit.WEEK:
        year, week, _ = value.isocalendar()
        return f"{year:04}-W{week:02}"
    return value.isoformat()[: {Unit.DAY: 10, Unit.MONTH: 7, Unit.YEAR: 4}[unit]]


def list_occurrences(fields: DateFields, reference: date) -> list[date]:
    """Return the dates with `fields` in the year or month of `reference` and those around it, in order.

    A month with no day is represented by its first day.
    """
    occurrences = []
    for offset in (-1, 0, 1):
        with suppress(ValueError):
            base = shift_date(reference, offset, Unit.YEAR if fields.month else Unit.MONTH)
            occurrences.append(date(base.year, fields.month or base.month, fields.day or 1))
    return occurrences


def select_occurrence(occurrences: Iterable[date], reference: date, cycle_days: int, evidence: Evidence) -> date | None:
    """Return the one of `occurrences`, which recur every `cycle_days`, that `evidence` indicates, or None."""
    offsets = [(occurrence - reference).days for occurrence in occurrences]
    previous = max((offset for offset in offsets if offset <= 0), default=None)
    upcoming = min((offset for offset in offsets if offset >= 0), default=None)
    if evidence.modifier is Modifier.LAST:
        offset = previous
    elif evidence.modifier is Modifier.NEXT or upcoming == 0:
        offset = upcoming
    else:
        offset = _select_offset_by_tense(previous, upcoming, cycle_days, evidence)
    return None if offset is None else reference + timedelta(offset)


def _select_offset_by_tense(
    previous: int | None, upcoming: int | None, cycle_days: int, evidence: Evidence
) -> int | None:
    past_share = 1 if previous is None else -previous / cycle_days
    future_share = 1 if upcoming is None else upcoming / cycle_days
    if evidence.tense is Tense.FUTURE:
        return upcoming if past_share > _CONFLICT_SHARE else None
    if evidence.tense is Tense.PAST and evidence.is_scheduled and future_share <= _NEAR_SHARE:
        return upcoming
    if evidence.tense is Tense.PAST and evidence.is_scheduled:
        return previous if past_share < future_share else None
    if evidence.tense is Tense.PAST:
        return previous if future_share > _CONFLICT_SHARE else None
    if evidence.tense is Tense.PLUPERFECT:
        return previous if future_share > _CONFLICT_SHARE or not evidence.is_scheduled else None
    if evidence.tense is Tense.HABITUAL or min(past_share, future_share) > _NEAR_SHARE:
        return None
    return previous if past_share < future_share else upcoming


def select_weekday(weekday: int, reference: date, evidence: Evidence) -> date | None:
    """Return the date with the ISO `weekday` that `evidence` indicates, at most a week from `reference`, or None."""
    days_ahead = (weekday - reference.isoweekday()) % DAYS_PER_WEEK
    previous = reference + timedelta(days_ahead - DAYS_PER_WEEK)
    upcoming = reference + timedelta(days_ahead or DAYS_PER_WEEK)
    if evidence.modifier in (Modifier.LAST, Modifier.NEXT):
        return previous if evidence.modifier is Modifier.LAST else upcoming
    if evidence.tense is Tense.HABITUAL:
        return None
    if not days_ahead:
        return reference
    if evidence.tense is Tense.FUTURE:
        return upcoming
    if evidence.tense is not Tense.UNKNOWN:
        return None if evidence.is_scheduled and days_ahead <= _MAX_SCHEDULED_WEEKDAY_DAYS else previous
    if evidence.modifier is Modifier.THIS or days_ahead <= _MAX_UNMARKED_WEEKDAY_DAYS:
        return upcoming
    return previous if (reference - previous).days <= _MAX_UNMARKED_WEEKDAY_DAYS else None
