"""Spellings that are tried when a mention has no candidates as it is written."""

import pytest

NAMES = "id,name\nmandi,मंडी\nchamba,चम्बा\nganj,गंजम\nhabiganj,হবিগঞ্জ\nkhulna,খুলনা\ncolombo,කොළඹ\n"


@pytest.mark.parametrize(
    ("lang", "name", "expected_id"),
    [
        ("hi", "मण्डी", "mandi"),
        ("hi", "चंबा", "chamba"),
        ("hi", "गञ्जम", "ganj"),
        ("hi", "मंडीी", "mandi"),
        ("bn", "হবিগন্জের", "habiganj"),
        ("bn", "খুুলনায়", "khulna"),
        ("si", "කොළම්බ", "colombo"),
        ("hi", "मम्डी", None),
        ("bn", "খুললনা", None),
    ],
)
def test_nasal_variants_and_doubled_signs_are_linked(build_from_files, link_markup, lang, name, expected_id):
    assert link_markup(build_from_files(a_csv=NAMES), f"[{name}]", lang) == [expected_id]


def test_find_accepts_variants(build_from_files):
    assert [record.id for record in build_from_files(a_csv=NAMES).find("मण्डी")] == ["mandi"]


def test_mention_longer_than_key_buffer_is_not_linked(build_from_files, link_markup):
    assert link_markup(build_from_files(a_csv=NAMES), f"[{'ඹ' * 5000}] [කොළඹ]", "si") == [None, "colombo"]
