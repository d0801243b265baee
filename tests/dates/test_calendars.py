from datetime import date, timedelta

import pytest

from namkosh.dates.calendars import convert_solar_date
from namkosh.languages import read_language_table


def convert(country, year, month, day):
    calendars = [item for item in read_language_table("bn", "dates")["calendars"] if item["country"] == country]
    return {value.isoformat() for item in calendars for value in convert_solar_date(item, year, month, day)}


@pytest.mark.parametrize(
    ("country", "fields", "expected"),
    [
        ("Bangladesh", (2023, 11, 8), "2024-02-21"),  # Language Movement Day.
        ("Bangladesh", (2016, 11, 9), "2017-02-21"),  # The same, before the revision of 2019.
        ("Bangladesh", (2022, 9, 1), "2022-12-16"),  # Victory Day.
        ("Bangladesh", (2023, 12, 12), "2024-03-26"),  # Independence Day, in a leap year.
        ("Bangladesh", (2022, 12, 12), "2023-03-26"),
        ("India", (2020, 1, 1), "2020-04-14"),
        ("India", (2021, 1, 1), "2021-04-15"),
        ("India", (2025, 1, 25), "2025-05-09"),  # Tagore's birthday.
        ("India", (1941, 4, 22), "1941-08-07"),  # His death.
    ],
)
def test_known_date_is_converted(country, fields, expected):
    assert convert(country, *fields) == {expected}


def test_fixed_calendar_covers_each_day_once():
    for year in (2018, 2019, 2022, 2023):
        values = [
            value for month in range(1, 13) for day in range(1, 33) for value in convert("Bangladesh", year, month, day)
        ]
        start = date(year, 4, 14)
        assert values == [str(start + timedelta(day)) for day in range((date(year + 1, 4, 14) - start).days)]


def test_disagreeing_almanacs_give_several_dates():
    assert any(len(convert("India", 2024, month, 1)) == 2 for month in range(1, 13))
