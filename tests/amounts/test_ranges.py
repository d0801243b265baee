"""Ranges, which are one entity with `low` and `high`, and changes, which are two amounts."""

import random
from datetime import date, timedelta

import pytest

from namkosh.amounts.extractor import get_amount_extractor
from namkosh.text import get_default_tokenizer


def extract_amounts(lang, text):
    return get_amount_extractor(lang).extract_amounts(get_default_tokenizer()([text]))


@pytest.mark.parametrize(
    ("lang", "text", "low", "high", "unit"),
    [
        ("bn", "৩ থেকে ৪ কোটি টাকা", 30_000_000, 40_000_000, "taka"),
        ("bn", "৮০০ থেকে ২ হাজার টাকা", 800, 2000, "taka"),
        ("bn", "২ হাজার থেকে ৩ হাজার কোটি টাকা", 2 * 10**10, 3 * 10**10, "taka"),
        ("bn", "৭০ টাকা থেকে ৯০ টাকায় বিক্রি", 70, 90, "taka"),
        ("bn", "দাম ১০ থেকে ১৫ টাকা বেড়েছে", 10, 15, "taka"),
        ("bn", "২০০০ থেকে ২৪০০ টাকা", 2000, 2400, "taka"),
        ("bn", "১.৫-২.৫ লাখ টাকা", 150_000, 250_000, "taka"),
        ("bn", "১ লাখ ৩০-৪০ হাজার টাকা", 130_000, 140_000, "taka"),
        ("bn", "৫ লাখ ৫০ থেকে ৬০ হাজার টাকা", 550_000, 560_000, "taka"),
        ("hi", "2 करोड़ 20 से 25 लाख रुपये", 22_000_000, 22_500_000, "rupee"),
        ("bn", "১৫%-২৫%", 15, 25, "percent"),
        ("bn", "আট দশ জন", 8, 10, "person"),
        ("bn", "দু-এক ঘণ্টা", 1, 2, "hour"),
        ("bn", "৩/৪ দিন", 3, 4, "day"),
        ("bn", "৩ থেকে ৭ জুন", "--06-03", "--06-07", None),
        ("bn", "২০২২ সালের ৩ থেকে ৭ জুন", "2022-06-03", "2022-06-07", None),
        ("bn", "২৯ ডিসেম্বর থেকে ২ জানুয়ারি ২০২১", "2020-12-29", "2021-01-02", None),
        ("bn", "জুনের ৩ থেকে ৭ তারিখ", "--06-03", "--06-07", None),
        ("hi", "2022 के जून में 3 से 7 तक", "2022-06-03", "2022-06-07", None),
        ("bn", "১৯৯৯-০০ অর্থবছরে", "1999", "2000", None),
        ("bn", "২০০১ থেকে ২০০৬ সাল", "2001", "2006", None),
        ("bn", "সকাল ১০টা থেকে ২টা পর্যন্ত", "10:00", "14:00", None),
        ("bn", "রাত ১০টা থেকে ভোর ৫টা", "22:00", "05:00", None),
        ("as", "৭ ৰ পৰা ৮ কোটি টকা", 70_000_000, 80_000_000, "rupee"),
        ("as", "২২ জুনৰ পৰা অহা ২৬ জুলাইলৈ", "--06-22", "--07-26", None),
        ("hi", "8 से 9 हज़ार रुपये", 8000, 9000, "rupee"),
        ("hi", "डेढ़ दो करोड़ रुपये", 15_000_000, 20_000_000, "rupee"),
        ("hi", "3 और 4 लाख रुपये के बीच", 300_000, 400_000, "rupee"),
        ("hi", "शाम चार से सात बजे तक", "16:00", "19:00", None),
        ("hi", "11 से दोपहर 2 बजे", "11:00", "14:00", None),
        ("si", "රුපියල් මිලියන 2 සිට 3 දක්වා", 2_000_000, 3_000_000, "rupee"),
        ("si", "රුපියල් 700ත් 900ත් අතර", 700, 900, "rupee"),
        ("si", "ලක්ෂ තුනක් හතරක්", 300_000, 400_000, None),
        ("si", "මැයි 4 සිට 9 දක්වා", "--05-04", "--05-09", None),
    ],
)
def test_range_is_one_amount_with_both_ends(lang, text, low, high, unit):
    [amount] = extract_amounts(lang, text)
    assert (amount.value, amount.low, amount.high, amount.unit) == (None, low, high, unit)


@pytest.mark.parametrize(
    ("lang", "text", "values"),
    [
        ("bn", "ভাড়া ৩০ থেকে বেড়ে ৪০ টাকা", [30, 40]),
        ("bn", "ভাড়া ৩০ থেকে ৪০ টাকা হয়েছে", [30, 40]),
        ("bn", "৩০ টাকা থেকে ৪০ টাকায় উঠেছে", [30, 40]),
        ("bn", "৮ থেকে কমে ৭ লাখ টাকা", [800_000, 700_000]),
        ("as", "৩০ ৰ পৰা ৪০ টকালৈ বৃদ্ধি", [30, 40]),
        ("hi", "30 से बढ़कर 40 रुपये", [30, 40]),
        ("si", "රුපියල් 30 සිට 40 දක්වා වැඩි විය", [30, 40]),
        ("bn", "২০১৮ থেকে ৯০০০ টাকা", ["2018", 9000]),
        ("bn", "৫০০ গ্রাম থেকে ২ কেজি", [500, 2]),
        ("hi", "25 मार्च से 21 दिन", ["--03-25", 21]),
    ],
)
def test_change_or_unrelated_neighbour_gives_two_amounts(lang, text, values):
    assert [(amount.value, amount.low) for amount in extract_amounts(lang, text)] == [(value, None) for value in values]


def test_date_ranges_agree_with_the_calendar():
    rng = random.Random(0)
    months = "जनवरी फरवरी मार्च अप्रैल मई जून जुलाई अगस्त सितंबर अक्टूबर नवंबर दिसंबर".split()  # noqa: SIM905
    for _ in range(300):
        first = date(2019, 1, 1) + timedelta(rng.randrange(700))
        last = first + timedelta(rng.randint(1, 60))
        first_month = "" if first.month == last.month else months[first.month - 1]
        [amount] = extract_amounts("hi", f"{first.day} {first_month} से {last.day} {months[last.month - 1]} {last.year}")
        assert (amount.low, amount.high) == (first.isoformat(), last.isoformat())
