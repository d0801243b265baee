"""Score the values of amounts on the test suites of Recognizers-Text, Duckling and dateparser.

    python -m benchmarks.amount_suites --data DIR [--errors]

A case applies if its expected value is absolute and of a type that Namkosh reports. It is *wrong* if an entity that
overlaps its span has a value that differs from the expected one, or is only a part of it. It is *right* if the entities
give the expected value, and otherwise *without a value*. docs/benchmarks/amounts.md has the details.
"""

import argparse
import json
import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import namkosh
from namkosh import Entity
from namkosh.amounts.extractor import AMOUNT_LABELS
from namkosh.io.files import read_lines

RIGHT, WRONG, NO_VALUE = "right", "wrong", "without a value"
SUITES = ("recognizers-text", "duckling", "dateparser")
NUMBER_KINDS = ("number", "numeral")
AMOUNT_KINDS = ("ordinal", "percent", "currency", "temperature", "dimension", "age")
CURRENCY_WORDS = {"hi": "रुपये", "bn": "টাকা"}
SECONDS_PER_UNIT = {
    "second": 1,
    "minute": 60,
    "hour": 3600,
    "day": 86_400,
    "working day": 86_400,
    "week": 7 * 86_400,
    "fortnight": 14 * 86_400,
    "month": 365 * 86_400 / 12,
    "year": 365 * 86_400,
    "decade": 3650 * 86_400,
}
ISO_DATE_UNITS = {"Y": "year", "M": "month", "W": "week", "D": "day", "BD": "working day"}
ISO_TIME_UNITS = {"H": "hour", "M": "minute", "S": "second"}
RELATIVE_WORDS = re.compile(
    "अगल|पिछल|इस |आज|कल(?!ा)|परसों|अभी|अब |बाद|पहले(?! जनवरी)|पूर्व|आने वाल|आगामी|भीतर|अंदर|बीते|उसी|next|last|this|भविष्य"
    r"|(?:मिनट|घंट|हफ्त|सप्ताह|महीन|साल|दिवस|समय)\S* में$"
)
CALENDAR_WORDS = re.compile(r"तिमाही|छमाही|[hq][1-4]|(?:[रथव]े|वें|अंतिम) (?:\S+वार|हफ्ते|सप्ताह)")
NUMERIC_DATE = re.compile(r"(?<!\d)(\d{1,2}) ?[-/] ?(\d{1,2})(?!\d)(?:[-/]\d{2,4})?")
TIMEX_POINT = re.compile(r"(?:(\d{4}|XXXX)(?:-(\d\d|XX))?(?:-(\d\d))?)?(?:T(\d\d)(?::(\d\d))?(?::(\d\d))?)?")

type Point = tuple[int | None, ...]
"""Year, month, day, hour, minute and second. None is unspecified."""


class Case(NamedTuple):
    """A text, the range of code points to judge, and the expected number, seconds, or one or two `Point`s."""

    text: str
    start: int
    end: int
    value_type: str
    expected: float | list[Point]


def parse_timex_point(timex: str) -> Point | None:
    match = TIMEX_POINT.fullmatch(timex)
    if not match or not timex:
        return None
    return tuple(int(field) if field and field.isdigit() else None for field in match.groups())


def parse_entity_point(label: str, value: str) -> Point:
    prefix = "T" if label == "TIME" else ""
    return parse_timex_point(prefix + re.sub("^--", "XXXX-", re.sub("^---", "XXXX-XX-", value)))


def parse_duration(expected: dict) -> float | None:
    """Return the seconds of a Duckling value or an ISO 8601 duration."""
    if "unit" in expected:
        return expected["value"] * SECONDS_PER_UNIT[expected["unit"]]
    date_part, _, time_part = expected["value"].partition("T")
    return sum(
        float(number) * SECONDS_PER_UNIT[units[letter]]
        for part, units in ((date_part, ISO_DATE_UNITS), (time_part, ISO_TIME_UNITS))
        for number, letter in re.findall(r"([\d.]+)([A-Z]+?(?=\d|$))", part)
    )


def is_month_first(span: str, points: list[Point]) -> bool:
    """Return whether the suite reads a numeric date in `span` in the American order."""
    dates = {(int(first), int(second)) for first, second in NUMERIC_DATE.findall(span) if first != second}
    return any(point[1:3] in dates for point in points) and not re.search(r"\d{4}[-/]", span)


def build_case(row: dict) -> Case | str:
    """Return the case for a row of a suite, or the reason why it does not apply."""
    text, kind, expected = row["text"], row["kind"], row["expected"]
    if not expected or expected.get("value") is None:
        return "no expected value"
    value = expected["value"]
    span = expected.get("span", text)
    start = expected.get("start", 0)
    if not text.startswith(span, start):  # Some offsets in the suite are wrong.
        start = max(text.find(span), 0)
    end = start + len(span)
    if kind in NUMBER_KINDS or kind in AMOUNT_KINDS:
        return "relative or recurring" if isinstance(value, str) else Case(text, start, end, "number", value)
    if kind == "duration":
        return Case(text, start, end, "duration", parse_duration(expected))
    if kind in ("relative", "set") or RELATIVE_WORDS.search(span):
        return "relative or recurring"
    timexes = value.strip("(").split(",")[:2] if value.startswith("(") else [value]
    points = [parse_timex_point(timex) for timex in timexes]
    if None in points or CALENDAR_WORDS.search(span):
        return "weekday, week, quarter, season or part of day"
    return "month before day" if is_month_first(span, points) else Case(text, start, end, "points", points)


def is_same_point(actual: Point, expected: Point) -> bool:
    """Return whether every field of `actual` agrees with `expected`, and no finer field of a time is missing."""
    if actual[3] is not None:
        return tuple(field or 0 for field in actual[3:]) == tuple(field or 0 for field in expected[3:])
    return all(field is None or field == expected_field for field, expected_field in zip(actual, expected, strict=True))


def judge_points(entities: list[Entity], case: Case) -> str:
    """Judge dates and times. Namkosh gives a date and its time as two entities, and infers no year."""
    for entity in entities:
        if entity.label not in ("DATE", "TIME"):
            return WRONG
        points = [parse_entity_point(entity.label, value) for value in get_values(entity)]
        expected = case.expected
        if len(expected) == 2 and len(points) == 1:
            # The suite writes a whole month or year, and the day of a range of times, as a range too.
            if not is_same_point(points[0], expected[0]):
                return WRONG
        elif len(points) != len(expected) or not all(map(is_same_point, points, expected, strict=True)):
            return WRONG
    if not is_whole(entities, case):
        return WRONG
    is_split = len({entity.label for entity in entities}) < len(entities)
    return RIGHT if is_covered(entities, case) and not is_split else NO_VALUE


def get_unread_text(entities: list[Entity], case: Case) -> str:
    return "".join(
        case.text[index]
        for index in range(case.start, case.end)
        if not any(entity.start <= index < entity.end for entity in entities)
    )


def is_covered(entities: list[Entity], case: Case) -> bool:
    """Return whether the entities with values hold every digit of the case's span."""
    return not any(map(str.isdigit, get_unread_text(entities, case)))


def is_whole(entities: list[Entity], case: Case) -> bool:
    """Return whether no digit of the entities' own date or time is left unread."""
    is_date_and_time = case.expected[0][2] is not None and case.expected[0][3] is not None
    return is_date_and_time or is_covered(entities, case)  # The unread digits can be those of the other entity.


def get_values(entity: Entity) -> list:
    return [entity.value] if entity.low is None else [entity.low, entity.high]


def judge_case(case: Case, all_entities: list[Entity]) -> str:
    entities = [
        entity
        for entity in all_entities
        if entity.label in AMOUNT_LABELS and entity.start < case.end and case.start < entity.end
        if entity.value is not None or entity.low is not None
    ]
    if not entities:
        return NO_VALUE
    if case.value_type == "points":
        return judge_points(entities, case)
    if any(isinstance(value, str) for entity in entities for value in get_values(entity)):
        return WRONG
    if case.value_type == "duration":  # Units are never converted: "2 years 3 months" is two entities.
        values = [sum(get_values(entity)[-1] * SECONDS_PER_UNIT.get(entity.unit, math.nan) for entity in entities)]
    else:  # The suites mark only the upper end of "40 - 50 years".
        values = [get_values(entity)[-1] * (12 if entity.unit == "dozen" else 1) for entity in entities]
    return RIGHT if all(math.isclose(value, case.expected, rel_tol=1e-9) for value in values) else WRONG


def append_currency(rows: list[dict]) -> list[dict]:
    """Return the rows of bare numbers, which Namkosh does not report, as amounts of money."""
    return [
        row
        | {"text": f"{span} {CURRENCY_WORDS[row['lang']]}", "expected": row["expected"] | {"span": span, "start": 0}}
        for row in rows
        if row["kind"] in NUMBER_KINDS and row["expected"] and (span := row["expected"].get("span", row["text"]))
    ]


def iter_results(rows: list[dict]) -> Iterator[tuple[str, str, str]]:
    """Yield the language, the verdict or the reason for exclusion, and a description of each of `rows`."""
    models = {}
    for row in rows:
        case = build_case(row)
        if isinstance(case, str):
            yield row["lang"], f"excluded: {case}", ""
            continue
        if row["lang"] not in models:
            models[row["lang"]] = namkosh.load(row["lang"])
        entities = models[row["lang"]].tag(case.text)
        actual = [(entity.text, *get_values(entity)) for entity in entities if entity.label in AMOUNT_LABELS]
        description = f"{case.text[case.start : case.end]!r}: expected {row['expected']['value']}, got {actual}"
        yield row["lang"], judge_case(case, entities), description


def report_suites(rows_by_suite: dict[str, list[dict]], prints_errors: bool) -> None:
    counts: defaultdict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    for suite, rows in rows_by_suite.items():
        for lang, verdict, description in iter_results(rows):
            counts[suite, lang][verdict] += 1
            if prints_errors and verdict == WRONG:
                print(description)
    total = sum(counts.values(), Counter())
    print("| Suite | Language | Cases | Apply | Right | Wrong | Without a value |\n|---|---|---|---|---|---|---|")
    for (suite, lang), verdicts in [*counts.items(), (("All", ""), total)]:
        n_applicable = verdicts[RIGHT] + verdicts[WRONG] + verdicts[NO_VALUE]
        shares = [
            f"{verdicts[verdict] / n_applicable:.1%} ({verdicts[verdict]})" if n_applicable else ""
            for verdict in (RIGHT, WRONG, NO_VALUE)
        ]
        print("|", " | ".join(map(str, [suite, lang, verdicts.total(), n_applicable, *shares])), "|")
    for reason, count in total.most_common():
        if reason.startswith("excluded"):
            print(f"{count} {reason}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--data", type=Path, required=True, help="the directory of public data")
    parser.add_argument("--errors", action="store_true", help="print each wrong case")
    options = parser.parse_args()
    rows_by_suite = {
        suite: list(map(json.loads, read_lines(options.data / "suites" / f"{suite}.jsonl"))) for suite in SUITES
    }
    report_suites(rows_by_suite, options.errors)
    print("\nBare numbers, with a currency word appended:")
    report_suites({suite: append_currency(rows) for suite, rows in rows_by_suite.items()}, options.errors)


if __name__ == "__main__":
    main()
