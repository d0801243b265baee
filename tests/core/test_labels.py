"""Classification of labels and types as person, location or organization."""

import pytest

from namkosh.core.labels import LabelClass, classify_label


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        ("PER person Pers NEP per.ind PER-NAME PERderiv PersonName human ব্যক্তি", LabelClass.PERSON),
        ("LOC GPE Location NEL LOC.CITY LOCpart upazila জেলা", LabelClass.LOCATION),
        ("ORG organisation ORGANIZATION NEO org:party company", LabelClass.ORGANIZATION),
        ("PERCENT Percentage per_cent PERIOD PERFORMANCE ORGAN LOCK NEOPLASM city_council GROUP EVENT WORK", None),
    ],
)
def test_labels_have_expected_class(labels, expected):
    assert {label: classify_label(label) for label in labels.split()} == dict.fromkeys(labels.split(), expected)


def test_missing_label_has_no_class():
    assert classify_label(None) is None
    assert classify_label("") is None
