"""Resolution of the date expressions of one text, in text order."""

from collections.abc import Callable, Generator, Iterator
from contextlib import suppress
from datetime import date, timedelta
from functools import cached_property
from typing import NamedTuple

from namkosh.dates.calendars import convert_solar_date
from namkosh.dates.expressions import DateFields, Expression, ExpressionGroup, Sentence, find_expression_groups
from namkosh.dates.lexicon import DateLexicon, Kind, Modifier, Unit
from namkosh.dates.selection import (
    DAYS_PER_MONTH,
    DAYS_PER_WEEK,
    DAYS_PER_YEAR,
    Evidence,
    format_date,
    list_occurrences,
    select_occurrence,
    select_weekday,
    shift_date,
)
from namkosh.dates.tense import Tense

_NARRATIVE_SENTENCES = 4
"""For how many sentences a mention of another year or month keeps a partial date from being resolved."""
_CURRENT_DAYS = 10
"""A partial date this near to the text's date is taken as current, whatever year the text has mentioned."""
_RECURRENCE_TOKENS = 8
_MIN_GREGORIAN_YEAR = 1800
"""A lower year beside a solar month is in the calendar's own era."""
_PAST_TENSES = (Tense.PAST, Tense.PLUPERFECT)
_UNANCHORED_MODIFIERS = (Modifier.SAME, Modifier.OTHER)


class Resolution(NamedTuple):
    """The ISO 8601 value of an expression, or the start and end of its range."""

    expression: Expression
    unit: Unit
    value: str
    high: str | None = None


class _Narrative(NamedTuple):
    """The last year, and month if any, that a text has mentioned."""

    sentence_number: int
    year: int
    month: int | None


class TextResolver:
    """Resolves the sentences of one text, and carries the period that the text is narrating from each to the next."""

    def __init__(self, lexicon: DateLexicon, reference: date, identify_country: Callable[[], str | None]) -> None:
        """Start a text whose date is `reference`. `identify_country` is called to choose between calendars."""
        self.lexicon = lexicon
        self.reference = reference
        self.narrative: _Narrative | None = None
        self.dated_weekdays: dict[int, date] = {}
        """The date within a week of `reference` that the text has stated beside each weekday."""
        self._identify_country = identify_country

    @cached_property
    def country(self) -> str | None:
        return self._identify_country()

    def resolve_sentence(self, sentence: Sentence) -> list[Resolution]:
        """Return the values of those expressions in `sentence` that the text determines."""
        resolutions: list[Resolution] = []
        for group in find_expression_groups(sentence, self.lexicon):
            with suppress(OverflowError, ValueError):  # A date that does not exist, or is outside the years 1 to 9999.
                resolutions += _GroupResolver(self, sentence, group).iter_resolutions()
        return resolutions


class _GroupResolver:
    """Resolves one group of expressions, each of which is evidence for the others."""

    def __init__(self, text: TextResolver, sentence: Sentence, group: ExpressionGroup) -> None:
        self._text = text
        self._lexicon = text.lexicon
        self._reference = text.reference
        self._sentence = sentence
        self._group = group
        self._start = next(iter(group.values())).start
        self._end = next(reversed(group.values())).end

    @cached_property
    def _evidence(self) -> Evidence:
        keys = self._sentence.keys
        tense, clause_end = self._lexicon.tense_detector.detect_tense(keys, self._start, self._end)
        modifier = next(filter(None, (expression.modifier for expression in self._group.values())), None)
        if modifier not in (Modifier.LAST, Modifier.NEXT):
            indices = range(max(self._start - _RECURRENCE_TOKENS, 0), self._start)
            if any(self._lexicon.recurrences.match_phrase(keys, index) for index in indices):
                modifier = Modifier.OTHER
        return Evidence(modifier, tense, not self._lexicon.scheduling_words.isdisjoint(keys[self._end : clause_end]))

    def iter_resolutions(self) -> Iterator[Resolution]:
        """Yield the resolutions of the group's expressions."""
        group = self._group
        if duration := group.get(Kind.DURATION):
            yield from self._resolve_duration(duration)
            return
        if (period := group.get(Kind.PERIOD)) and period.term.numbers and (period_date := self._find_period_date()):
            yield Resolution(period, period.term.unit, format_date(period_date, period.term.unit))
            self._set_narrative(period_date.year, None if period.term.unit is Unit.YEAR else period_date.month)
        stated_date = None
        has_stated_day = False
        if gregorian := group.get(Kind.GREGORIAN):
            stated_date = yield from self._resolve_gregorian(gregorian)
            has_stated_day = bool(gregorian.fields.day)
        if solar := group.get(Kind.SOLAR):
            has_stated_day = True
            if solar_date := self._resolve_solar(solar, stated_date):
                stated_date = solar_date
                yield Resolution(solar, Unit.DAY, solar_date.isoformat())
        if stated_date or not has_stated_day:
            yield from self._resolve_day_names(stated_date)

    def _set_narrative(self, year: int, month: int | None) -> None:
        self._text.narrative = _Narrative(self._sentence.number, year, month)

    def _get_narrative(self) -> _Narrative | None:
        narrative = self._text.narrative
        is_recent = narrative and self._sentence.number - narrative.sentence_number <= _NARRATIVE_SENTENCES
        return narrative if is_recent else None

    def _resolve_duration(self, expression: Expression) -> Iterator[Resolution]:
        (offset,) = expression.term.numbers
        if self._evidence.modifier is not Modifier.OTHER and (offset > 0) == (self._evidence.tense is Tense.FUTURE):
            unit = Unit.DAY if expression.term.unit is Unit.WEEK else expression.term.unit
            value = shift_date(self._reference, offset, expression.term.unit)
            self._set_narrative(value.year, None if unit is Unit.YEAR else value.month)
            yield Resolution(expression, unit, format_date(value, unit))

    def _find_period_date(self) -> date | None:
        """Return a date in the week, month or year that the group's first expression names, or None."""
        period = self._group[Kind.PERIOD]
        if period.term.numbers:
            (offset,) = period.term.numbers
            if offset > 0 and self._evidence.tense is Tense.PLUPERFECT:  # "The next year", in a narrative.
                return None
            if offset < 0 and period.term.unit is Unit.WEEK and self._reference.isoweekday() == DAYS_PER_WEEK:
                return self._reference  # On Sunday, last week is the one that ISO 8601 ends on that day.
            return shift_date(self._reference, offset, period.term.unit)
        narrative = self._get_narrative()
        if not narrative or self._lexicon.modifiers.get(self._sentence.keys[period.start]) is not Modifier.SAME:
            return None
        if period.term.unit is Unit.YEAR or (period.term.unit is Unit.MONTH and narrative.month):
            return date(narrative.year, narrative.month or 1, 1)
        return None

    def _resolve_gregorian(self, expression: Expression) -> Generator[Resolution, None, date | None]:
        """Yield the resolution of a partial date, and return the one day that `expression` names, if any."""
        fields = expression.fields
        if fields.year is not None:
            self._set_narrative(fields.year, fields.month)
            is_day = fields.year and fields.day and not expression.high_fields
            return date(fields.year, fields.month or 1, fields.day or 1) if is_day else None
        unit = Unit.DAY if fields.day else Unit.MONTH
        if expression.high_fields:
            yield from self._resolve_range(expression, expression.high_fields)
        elif value := self._complete_date(expression, fields):
            self._set_narrative(value.year, value.month)
            yield Resolution(expression, unit, format_date(value, unit))
            return value if fields.day else None
        return None

    def _resolve_range(self, expression: Expression, high_fields: DateFields) -> Iterator[Resolution]:
        """Resolve the end that the tense describes, and then take the other end's nearest occurrence."""
        low_fields = expression.fields
        is_future = self._evidence.tense is Tense.FUTURE and self._evidence.modifier is None
        if is_future and Kind.PERIOD not in self._group:
            high = self._complete_date(expression, high_fields)
            low = high and max(value for value in list_occurrences(low_fields, high) if value <= high)
        else:
            low = self._complete_date(expression, low_fields)
            high = low and min(value for value in list_occurrences(high_fields, low) if value >= low)
        if low and high and high_fields.year is None:
            low_unit, high_unit = (Unit.DAY if fields.day else Unit.MONTH for fields in (low_fields, high_fields))
            yield Resolution(expression, low_unit, format_date(low, low_unit), format_date(high, high_unit))

    def _complete_date(self, expression: Expression, fields: DateFields) -> date | None:
        """Return the date that has `fields`, which lack a year. A month is represented by its first day."""
        period = self._group.get(Kind.PERIOD)
        if period and period.term.unit is not Unit.WEEK:
            base = self._find_period_date()
            if base is None or (period.term.unit is Unit.YEAR and not fields.month):
                return None
            return date(base.year, fields.month or base.month, fields.day or 1)
        reference = self._reference if fields.day else self._reference.replace(day=1)
        occurrences = list_occurrences(fields, reference)
        if fields.day and not self._group.keys().isdisjoint((Kind.DAY_WORD, Kind.WEEKDAY)):
            return self._confirm_occurrence(occurrences, bool(fields.month))
        evidence = self._evidence
        if evidence.modifier in _UNANCHORED_MODIFIERS:
            return None
        if evidence.tense is Tense.FUTURE and self._is_attribute(expression):  # "The 5 May killings will be tried".
            evidence = evidence._replace(tense=Tense.UNKNOWN)
        if evidence.modifier is Modifier.THIS and not fields.day:
            return reference.replace(month=fields.month or 1)
        if evidence.modifier is Modifier.NEXT and not fields.day and reference in occurrences:
            return None  # "The coming June", written in June, can be this one.
        if evidence.modifier and not fields.day:
            occurrences = [value for value in occurrences if value != reference]  # "Last May", written in May.
        value = select_occurrence(occurrences, reference, DAYS_PER_YEAR if fields.month else DAYS_PER_MONTH, evidence)
        is_marked = evidence.modifier in (Modifier.LAST, Modifier.NEXT)
        return value if value and (is_marked or not self._may_be_historical(expression, fields, value)) else None

    def _confirm_occurrence(self, occurrences: list[date], has_month: bool) -> date | None:
        """Return the one of `occurrences` that the group's day word or weekday agrees with."""
        if has_month and (current_date := next(filter(self._is_current, occurrences), None)):
            return current_date  # A wrong weekday is likelier than another year.
        agreeing_dates = [value for value in occurrences if self._agrees_with_day_names(value, tolerance_days=1)]
        return min(agreeing_dates, key=lambda value: abs(value - self._reference), default=None)

    def _is_current(self, value: date) -> bool:
        return abs((value - self._reference).days) <= _CURRENT_DAYS

    def _agrees_with_day_names(self, value: date, tolerance_days: int) -> bool:
        weekday = self._group.get(Kind.WEEKDAY)
        day_word = self._group.get(Kind.DAY_WORD)
        if weekday and value.isoweekday() != weekday.term.numbers[0]:
            return False
        days = (value - self._reference).days
        return not day_word or any(abs(days - offset) <= tolerance_days for offset in day_word.term.numbers)

    def _may_be_historical(self, expression: Expression, fields: DateFields, value: date) -> bool:
        """Return whether a partial date with no modifier may belong to another year or month than `value`'s."""
        is_current = self._is_current(value) and bool(fields.month and fields.day)
        if value > self._reference and self._evidence.tense is Tense.FUTURE:
            return False
        if narrative := self._get_narrative():
            if narrative.year != value.year and narrative.year < self._reference.year and not is_current:
                return True
            if not fields.month and narrative.month not in (None, value.month, self._reference.month):
                return True
        entity = expression.entity
        is_commemorated = entity is not None and (entity.value or entity.low) in self._lexicon.commemorated_dates
        return is_commemorated and (self._is_attribute(expression) or not is_current) and value <= self._reference

    def _is_attribute(self, expression: Expression) -> bool:
        """Return whether `expression` is in the genitive before a noun, and so may not share the verb's tense."""
        last_key, *following_keys = self._sentence.keys[expression.end - 1 : expression.end + 1]
        postpositions = self._lexicon.anchors | self._lexicon.scheduling_words | self._lexicon.connectors
        has_case_suffix = bool(expression.entity and expression.entity.name != expression.entity.text)
        is_genitive = has_case_suffix and last_key.endswith(self._lexicon.genitive_suffixes)
        return is_genitive and postpositions.isdisjoint(following_keys)

    def _resolve_solar(self, expression: Expression, stated_date: date | None) -> date | None:
        """Return the Gregorian date of `expression`, if the calendars that the text may follow agree on one."""
        if not expression.fields.day:
            return None
        dates_by_year = [
            self._convert_solar(expression, year) for year in self._list_solar_years(expression, stated_date)
        ]
        candidates = [pair for pairs in dates_by_year for pair in pairs]
        if stated_date:
            return stated_date if any(value == stated_date for _, value in candidates) else None
        stated_year = expression.fields.year
        if stated_year is None:
            candidates = self._select_solar_year(expression, dates_by_year)
        elif stated_year >= _MIN_GREGORIAN_YEAR and self._find_era_offset(expression) is None:
            candidates = [pair for pair in candidates if pair[1].year == stated_year]
        candidates = [pair for pair in candidates if self._agrees_with_day_names(pair[1], tolerance_days=0)]
        dates = {value for _, value in candidates}
        has_day_name = not self._group.keys().isdisjoint((Kind.DAY_WORD, Kind.WEEKDAY))
        if len(dates) > 1 and not has_day_name:
            dates = {value for country, value in candidates if country == self._text.country}
        return dates.pop() if len(dates) == 1 else None

    def _convert_solar(self, expression: Expression, year: int) -> list[tuple[str, date]]:
        """Return each calendar's country and date for `expression`, in the solar year that starts in `year`."""
        _, month, day = expression.fields
        return [
            (calendar["country"], value)
            for calendar in self._lexicon.calendars
            for value in convert_solar_date(calendar, year, month or 1, day or 1)
        ]

    def _find_era_offset(self, expression: Expression) -> int | None:
        era_offsets = self._lexicon.era_offsets
        keys = self._sentence.keys[expression.start : expression.end]
        return next((offset for era, offset in era_offsets.items() for key in keys if key.startswith(era)), None)

    def _list_solar_years(self, expression: Expression, stated_date: date | None) -> range:
        """Return the Gregorian years in which the solar year of `expression` may start."""
        year = expression.fields.year
        if year is None:
            base_year = (stated_date or self._reference).year
            return range(base_year - 2, base_year + 2)
        offset = self._find_era_offset(expression)
        if offset is None and year >= _MIN_GREGORIAN_YEAR:
            return range(year - 1, year + 1)
        year += next(iter(self._lexicon.era_offsets.values()), 0) if offset is None else offset
        return range(year, year + 1)

    def _select_solar_year(
        self, expression: Expression, dates_by_year: list[list[tuple[str, date]]]
    ) -> list[tuple[str, date]]:
        pairs_by_date = {pairs[0][1]: pairs for pairs in dates_by_year if pairs}
        if not self._group.keys().isdisjoint((Kind.DAY_WORD, Kind.WEEKDAY)) or any(
            self._reference == value for pairs in dates_by_year for _, value in pairs
        ):
            return pairs_by_date[min(pairs_by_date, key=lambda value: abs(value - self._reference))]
        if Kind.PERIOD in self._group:
            base = self._find_period_date()
            return [pair for pairs in dates_by_year for pair in pairs if base and pair[1].year == base.year]
        value = select_occurrence(pairs_by_date, self._reference, DAYS_PER_YEAR, self._evidence)
        if value is None or self._evidence.modifier in _UNANCHORED_MODIFIERS:
            return []
        is_historical = self._evidence.modifier is None and self._may_be_historical(
            expression, expression.fields, value
        )
        return [] if is_historical else pairs_by_date[value]

    def _resolve_day_names(self, stated_date: date | None) -> Iterator[Resolution]:
        """Resolve the day word and the weekday. A stated date outranks them, as a text can appear a day late."""
        day_word = self._group.get(Kind.DAY_WORD)
        weekday = self._group.get(Kind.WEEKDAY)
        value = stated_date
        if value is None and day_word:
            value = self._find_day_word_date(day_word)
        elif value is None and weekday:
            value = self._find_weekday_date(weekday.term.numbers[0])
        if value is None or not (day_word or weekday):
            return
        days = (value - self._reference).days
        if day_word and any(abs(days - offset) <= 1 for offset in day_word.term.numbers):
            yield Resolution(day_word, Unit.DAY, value.isoformat())
        if weekday and value.isoweekday() == weekday.term.numbers[0]:
            if (stated_date or day_word) and abs(days) < DAYS_PER_WEEK:
                self._text.dated_weekdays[value.isoweekday()] = value
            yield Resolution(weekday, Unit.DAY, value.isoformat())

    def _find_day_word_date(self, expression: Expression) -> date | None:
        offsets = expression.term.numbers
        if Kind.WEEKDAY in self._group:
            nearby = (self._reference + timedelta(offset + error) for error in (0, -1, 1) for offset in offsets)
            return next((value for value in nearby if self._agrees_with_day_names(value, tolerance_days=1)), None)
        if len(offsets) == 1:
            return self._reference + timedelta(offsets[0])
        modifier, tense, _ = self._evidence
        if self._follows_today(expression):
            modifier = Modifier.NEXT
        if modifier is Modifier.NEXT or (modifier is None and tense is Tense.FUTURE):
            return self._reference + timedelta(max(offsets))
        if modifier is Modifier.LAST or (modifier is None and tense in _PAST_TENSES):
            return self._reference + timedelta(min(offsets))
        return None

    def _follows_today(self, expression: Expression) -> bool:
        """Return whether `expression` is the second of "today and tomorrow", which are named in order."""
        keys = self._sentence.keys[max(expression.start - 2, 0) : expression.start]
        match = self._lexicon.terms.match_phrase(keys, 0)
        is_today = bool(match and match[1] and match[1].kind is Kind.DAY_WORD and match[1].numbers == (0,))
        return is_today and keys[-1] in self._lexicon.conjunctions

    def _find_weekday_date(self, weekday: int) -> date | None:
        if period := self._group.get(Kind.PERIOD):
            base = self._find_period_date() if period.term.unit is Unit.WEEK else None
            return base and base + timedelta(weekday - base.isoweekday())
        evidence = self._evidence
        if Kind.GREGORIAN in self._group or evidence.modifier in _UNANCHORED_MODIFIERS:
            return None
        value = select_weekday(weekday, self._reference, evidence)
        dated_weekday = self._text.dated_weekdays.get(weekday)
        if dated_weekday and evidence.modifier is None and evidence.tense is not Tense.HABITUAL:
            is_contradicted = evidence.tense is (Tense.FUTURE if dated_weekday < self._reference else Tense.PLUPERFECT)
            return value if is_contradicted else dated_weekday
        return value
