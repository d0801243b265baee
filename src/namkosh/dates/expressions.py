"""Detection of the expressions in a sentence that refer to a date, and grouping of those that name the same one."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from namkosh.core.entity import Entity
from namkosh.dates.lexicon import DateLexicon, Kind, Modifier, Term, Unit

_PARTIAL_DATE = re.compile(r"(?:(\d{4})|-)(?:-(?:(\d\d)|(?=-))(?:-(\d\d))?)?")
_UNITS = frozenset(Unit)
_MAX_GAP_TOKENS = 4
_MAX_LIST_TOKENS = 8


class DateFields(NamedTuple):
    """As much of a date as the text states."""

    year: int | None = None
    month: int | None = None
    day: int | None = None


class TaggedSpan(NamedTuple):
    """An entity with its token range in a sentence."""

    start: int
    end: int
    entity: Entity
    stated_year: int | None = None
    """With `stated_day`, a number that the grammar read, even if the entity's value omits it."""
    stated_day: int | None = None


class Sentence(NamedTuple):
    """The look-up keys of a sentence's tokens, and its entities by their first token."""

    number: int
    keys: list[str]
    spans: dict[int, TaggedSpan]


class Expression(NamedTuple):
    """The tokens `start:end` of a sentence, which refer to a date."""

    start: int
    end: int
    term: Term
    entity: Entity | None = None
    """The entity that the expression revises or replaces, if any."""
    fields: DateFields = DateFields()
    high_fields: DateFields | None = None
    """The end of a range, whose start is `fields`."""
    modifier: Modifier | None = None


type ExpressionGroup = dict[Kind, Expression]
"""Adjacent expressions of different kinds, in text order: "yesterday, Tuesday (7 May)"."""


def parse_fields(value: object) -> DateFields | None:
    """Return the fields of an ISO 8601 date such as `--05-08`, or None for any other `value`."""
    match = _PARTIAL_DATE.fullmatch(value) if isinstance(value, str) else None
    return DateFields(*(int(field) if field else None for field in match.groups())) if match else None


def find_expression_groups(sentence: Sentence, lexicon: DateLexicon) -> list[ExpressionGroup]:
    """Return the expressions of `sentence` in groups, in text order."""
    groups: list[ExpressionGroup] = []
    for expression in _iter_expressions(sentence, lexicon):
        if not (groups and _continues_group(groups[-1], expression, sentence.keys, lexicon)):
            groups.append({})
        modifier = _find_modifier(sentence.keys, expression, lexicon)
        groups[-1][expression.term.kind] = expression._replace(modifier=modifier)
    return groups


def _iter_expressions(sentence: Sentence, lexicon: DateLexicon) -> Iterator[Expression]:
    first_keys = lexicon.terms.max_lengths
    end = 0
    for start, key in enumerate(sentence.keys):
        if start < end:
            continue
        expression = None
        if span := sentence.spans.get(start):
            end = span.end
            if span.entity.label == "DATE":
                expression = _read_date(span, sentence.keys, lexicon)
            elif span.entity.unit in _UNITS:
                expression = _read_duration(span, sentence, lexicon)
        elif key in first_keys and (match := lexicon.terms.match_phrase(sentence.keys, start)):
            if any(index in sentence.spans for index in range(start + 1, match[0])):
                continue
            end, term = match
            is_plural = not lexicon.plural_markers.isdisjoint(sentence.keys[end : end + 1])
            if term and (term.kind is Kind.DAY_WORD or (term.kind is Kind.PERIOD and not is_plural)):
                expression = Expression(start, end, term)
        if expression:
            end = expression.end
            yield expression


def _read_date(span: TaggedSpan, keys: list[str], lexicon: DateLexicon) -> Expression | None:
    entity = span.entity
    if fields := parse_fields(entity.value or entity.low):
        if fields.year is None and span.stated_year is not None:  # A year with no century.
            fields = fields._replace(year=0)
        return Expression(span.start, span.end, Term(Kind.GREGORIAN, ()), entity, fields, parse_fields(entity.high))
    for index in range(span.start, span.end):
        end, term = lexicon.terms.match_phrase(keys, index) or (index, None)
        if term and term.kind is not Kind.SOLAR and (index, end) == (span.start, span.end):
            return Expression(span.start, span.end, term, entity)
        if term and term.kind is Kind.SOLAR:
            fields = DateFields(span.stated_year, term.numbers[0], span.stated_day)
            return Expression(span.start, span.end, term, entity, fields)
    return None


def _read_duration(span: TaggedSpan, sentence: Sentence, lexicon: DateLexicon) -> Expression | None:
    """Read "three days ago" or "in three days", but not "three days before the vote"."""
    entity = span.entity
    keys = sentence.keys
    if not isinstance(entity.value, int) or entity.subtype != "period":
        return None
    if match := lexicon.directions.match_phrase(keys, span.end):
        end, sign = match
    elif keys[span.end - 1].endswith(lexicon.hence_suffixes):
        end = span.end
        sign = 1
    else:
        return None
    if any(index in sentence.spans for index in range(span.end, end)) or _has_anchor(sentence, span.start, lexicon):
        return None
    if sign > 0 and not lexicon.resumption_words.isdisjoint(keys[end : end + _MAX_GAP_TOKENS]):
        return None  # Again after three years.
    return Expression(span.start, end, Term(Kind.DURATION, (sign * entity.value,), Unit(entity.unit or "")), entity)


def _has_anchor(sentence: Sentence, start: int, lexicon: DateLexicon) -> bool:
    """Return whether the words before the duration at `start` count it from another moment than the text's date."""
    keys = sentence.keys
    while start and keys[start - 1] in lexicon.approximations:
        start -= 1
    if not start or not lexicon.from_now.isdisjoint(keys[max(start - 2, 0) : start]):
        return False
    previous_end = start - 1 if keys[start - 1] in lexicon.conjunctions else start
    preceding_spans = (sentence.spans.get(index) for index in range(max(start - _MAX_GAP_TOKENS, 0), start))
    if any(span and span.end == previous_end and span.entity.subtype == "period" for span in preceding_spans):
        return True  # Two years three months ago.
    return keys[start - 1] in lexicon.anchors or keys[start - 1].endswith(lexicon.anchor_suffixes)


def _find_modifier(keys: list[str], expression: Expression, lexicon: DateLexicon) -> Modifier | None:
    """Return the modifier before `expression`, or before the list that it ends: "next 5 and 6 May"."""
    for index in range(expression.start - 1, max(expression.start - _MAX_LIST_TOKENS, 0) - 1, -1):
        key = keys[index]
        if key in lexicon.modifiers:
            return None if keys[index + 1] in lexicon.conjunctions else lexicon.modifiers[key]
        term = match[1] if (match := lexicon.terms.match_phrase(keys, index)) else None
        is_listed = key.isdecimal() or (term is not None and term.kind is expression.term.kind)
        if not (key in lexicon.conjunctions or (is_listed and keys[index + 1] in lexicon.conjunctions)):
            break
    return None


def _continues_group(group: ExpressionGroup, expression: Expression, keys: list[str], lexicon: DateLexicon) -> bool:
    kind = expression.term.kind
    previous = next(reversed(group.values()))
    if kind in group or kind is Kind.PERIOD or Kind.DURATION in (kind, previous.term.kind):
        return False
    gap = keys[previous.end : expression.start]
    return len(gap) <= _MAX_GAP_TOKENS and all(key in lexicon.connectors or key in lexicon.modifiers for key in gap)
