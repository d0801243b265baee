import pytest

from namkosh.core.privacy import contains_personal_data


@pytest.mark.parametrize(
    "text",
    ["mita@post.example", "@mita", "http://a.example", "WWW.a.example", "৯৮৭৬৫৪৩", "+९१ ९८७६५ ४३२१०", "077-123-4567"],
)
def test_addresses_and_long_numbers_are_personal(text):
    assert contains_personal_data(text)


@pytest.mark.parametrize("text", ["মিতা রায়", "A. K. Khan", "১২-০৩-২০২১", "২৫,০০,০০০ টাকা", "র‍্যাব-১১", "AC/DC"])
def test_names_dates_and_amounts_are_not_personal(text):
    assert not contains_personal_data(text)
