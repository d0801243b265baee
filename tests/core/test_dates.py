from datetime import date, datetime

import numpy as np
import pytest

from namkosh.core.dates import parse_date
from namkosh.errors import NamkoshError
from namkosh.languages.months import get_month_numbers


@pytest.mark.parametrize(
    "value",
    [
        *(date(2024, 5, 18), datetime(2024, 5, 18, 23, 30), np.datetime64("2024-05-18T23:30")),
        *("2024-05-18", " 2024/5/18 ", "2024-05-18T23:30:00+06:00", "২০২৪-০৫-১৮", "'2024-05-18", 20240518, 20240518.0),
        *("18/05/2024", "5/18/2024 11:30 PM", "18.05.2024", "18-May-24", "18 May 2024", "May 18th, 2024"),
        *("Sat, 18 May 2024 23:30:00 +0600", "Sat May 18 23:30:00 +0000 2024", "Sat May 18 23:30:00 UTC 2024"),
        *("১৮ই মে, ২০২৪", "18 मई 2024", "2024 මැයි 18", "১১:৩০, ১৮ মে ২০২৪", "11:30 18 May 2024", "11:30 May 18, 2024"),
        *(45430, "45430.98", 1715990400, 1715990400000),
    ],
)
def test_saved_format_is_parsed(value):
    assert parse_date(value, "cell", get_month_numbers()) == date(2024, 5, 18)


@pytest.mark.parametrize("value", [None, "", "  ", float("nan"), np.datetime64("NaT", "D")])
def test_null_is_no_date(value):
    assert parse_date(value, "cell") is None


@pytest.mark.parametrize("value", ["2024", "2024-05", "May 2024", "2024-02-30", "13/13/2024", "soon", True, 2024051812])
def test_invalid_date_is_reported_at_location(value):
    with pytest.raises(NamkoshError, match=r"^news\.csv:3: .* is not a date"):
        parse_date(value, "news.csv:3")


@pytest.mark.parametrize("value", ["01/02/2024", "1-2-24"])
def test_ambiguous_date_needs_order(value):
    with pytest.raises(NamkoshError, match="--date-order"):
        parse_date(value, "cell")
    assert parse_date(value, "cell", order="dmy") == date(2024, 2, 1)
    assert parse_date(value, "cell", order="mdy") == date(2024, 1, 2)


def test_date_that_contradicts_order_is_rejected():
    with pytest.raises(NamkoshError, match="in the order mdy"):
        parse_date("18/05/2024", "cell", order="mdy")
