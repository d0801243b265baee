import pytest

from namkosh.workbench.cleaning import SentenceFilter


@pytest.mark.parametrize("number", ["+880 1700-000000", "০১৭০০০০০০০০", "(011) 200 0000", "९०००० ०००००", "+94700000000"])
def test_phone_numbers_are_rejected(number):
    assert SentenceFilter().find_rejection_reason(f"সংখ্যাটি {number} ছিল।") == "phone number"


@pytest.mark.parametrize(
    "number", ["১,২৫,০০,০০,০০০.৫০", "০৫-০৩-২০২৪ ১০:৩০", "1971 - 2024", "০৫/০৩/২০২৪", "0.000000015"]
)
def test_amounts_and_dates_are_not_phone_numbers(number):
    assert SentenceFilter().find_rejection_reason(f"সংখ্যাটি {number} ছিল।") is None
