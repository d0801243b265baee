import pytest

from namkosh import Entity
from namkosh.core import descriptions

LABELS = ["PER", "LOC", "ORG", "GROUP", "EVENT", "WORK", "PRODUCT", "CUR", "PCT", "QTY", "DATE", "TIME"]


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({}, None),
        ({"unit": "taka"}, None),
        ({"value": 0}, "0"),
        ({"value": 2_500_000, "unit": "taka"}, "2,500,000 taka"),
        ({"value": 1, "unit": "rupee"}, "1 rupee"),
        ({"value": 1234.25, "unit": "rupee"}, "1,234.25 rupees"),
        ({"value": 0.00005, "unit": "square foot"}, "0.00005 square feet"),
        ({"value": 2, "unit": "inch"}, "2 inches"),
        ({"value": 2, "unit": "gigahertz"}, "2 gigahertz"),
        ({"value": 80, "unit": "kilometre per hour"}, "80 kilometres per hour"),
        ({"value": 3, "unit": "person"}, "3 people"),
        ({"value": -7.5, "unit": "percent"}, "-7.5%"),
        ({"value": "1857"}, "1857"),
        ({"value": "2010-06"}, "June 2010"),
        ({"value": "1971-03-26"}, "26 March 1971"),
        ({"value": "--11"}, "November"),
        ({"value": "--02-01"}, "1 February"),
        ({"value": "---09"}, "day 9 of the month"),
        ({"value": "-0325"}, "326 BC"),
        ({"value": "20:45"}, "20:45"),
        ({"value": "2024-05-08T09:30"}, "8 May 2024, 09:30"),
        ({"low": 10, "high": 12, "unit": "kilogram"}, "10 to 12 kilograms"),
        ({"low": "--03-10", "high": "--03-12"}, "10 March to 12 March"),
    ],
)
def test_describe_value(fields, expected):
    assert descriptions.describe_value(Entity(0, 1, "ক", "QTY", 1.0, "ক", **fields)) == expected


def test_each_shipped_label_has_a_distinct_name_explanation_and_hue():
    for describe in (descriptions.describe_label, descriptions.explain_label, descriptions.get_label_hue):
        assert len(set(map(describe, LABELS)) - {None, *LABELS}) == len(LABELS)


def test_unknown_label_is_unchanged():
    assert (descriptions.describe_label("DRUG"), descriptions.explain_label("DRUG")) == ("DRUG", None)


@pytest.mark.parametrize(
    ("link", "description", "url"),
    [
        ("Q42", "Wikidata Q42", "https://www.wikidata.org/wiki/Q42"),
        ("geonames:42", "GeoNames 42", "https://www.geonames.org/42"),
        ("staff-7", "staff-7", None),
        ("Q1/../x", "Q1/../x", None),
    ],
)
def test_describe_link(link, description, url):
    assert (descriptions.describe_link(link), descriptions.get_link_url(link)) == (description, url)


def test_describe_entity():
    entity = Entity(0, 1, "ক", "LOC", 1.0, "ক")
    assert descriptions.describe_entity(entity) == "place"
    assert descriptions.describe_entity(entity._replace(link="Q42")) == "place: Wikidata Q42"
    assert descriptions.describe_entity(entity._replace(label="DATE", value="--11")) == "date: November"
