import pytest

import namkosh
from namkosh import NamkoshError

BODO = "आफादगिरि रमेस बसुमथारि बिथांआ गुवाहाटीयाव थांदोंमोन।"
HINDI = "वह कल पटना गया और उसने 50 रुपये दिए।"


def test_names_are_found_without_their_case_endings():
    entities = namkosh.load("brx").tag(BODO)
    assert [(entity.label, entity.name) for entity in entities] == [("PER", "रमेस बसुमथारि"), ("LOC", "गुवाहाटी")]


@pytest.mark.parametrize("amounts", [None, True])
def test_auto_tells_bodo_from_hindi(amounts):
    model = namkosh.load("auto", amounts=amounts)
    entities, language_codes = model.tag_batch([BODO, HINDI])
    assert language_codes == ["brx", "hi"]
    assert entities == [namkosh.load("brx").tag(BODO), namkosh.load("hi").tag(HINDI)]
    assert model.tag(BODO, date="2024-03-05") == entities[0]


def test_amounts_are_refused_only_when_requested():
    assert not namkosh.load("brx").has_amounts
    with pytest.raises(NamkoshError, match="no table of amounts for 'brx'"):
        namkosh.load("brx", amounts=True)
