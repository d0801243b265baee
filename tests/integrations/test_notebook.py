"""Highlights for a notebook and a terminal."""

import random

import lxml.html
import pytest

import namkosh
from namkosh import Entity
from namkosh.cli.highlight import highlight_entities

TEXTS = ["😀 সুমন খুলনায় দেড় লাখ টাকা পাঠালেন।", "", "সভা হবে ৫ মার্চ ২০২৪ তারিখে।"]
MARKUP = """<img src=x onerror="alert('$1$')"> &amp; </div>"""


def make_entities(text, spans):
    return [Entity(start, end, text[start:end], label, 0.5, "") for start, end, label in spans]


@pytest.fixture(scope="module")
def model():
    return namkosh.load("bn")


def test_show_takes_one_text_or_many(model):
    page = lxml.html.fromstring(namkosh.show(iter(TEXTS), model.tag_many(TEXTS))._repr_html_())
    assert [mark.text for mark in page.iter("mark")] == [entity.text for text in TEXTS for entity in model.tag(text)]
    assert "[দেড় লাখ টাকা money: 150,000 taka]" in repr(namkosh.show(TEXTS[0], model.tag(TEXTS[0])))
    assert repr(namkosh.show("কিছু নেই", [])) == "কিছু নেই"


@pytest.mark.parametrize(
    ("label", "fields", "caption"),
    [
        ("DATE", {"value": "--06"}, "date: June"),
        ("LOC", {"link": "geonames:42"}, "place: GeoNames 42"),
        ("CUR", {"low": 3000, "high": 4000, "unit": "taka"}, "money: 3,000 to 4,000 taka"),
    ],
)
def test_captions_are_in_words(label, fields, caption):
    entities = [Entity(0, 1, "x", label, 0.5, "x", **fields)]
    assert repr(namkosh.show("x", entities)) == f"[x {caption}]"
    assert highlight_entities("x", entities).plain == f"x [{caption}]"


def test_markup_stays_text():
    entity = Entity(0, len(MARKUP), MARKUP, MARKUP, 0.5, MARKUP, MARKUP, MARKUP, MARKUP, MARKUP)
    html = namkosh.show(f"{MARKUP}{MARKUP}\ud83d", [entity])._repr_html_()
    page = lxml.html.fromstring(html.encode().decode())
    assert {element.tag for element in page.iter()} == {"div", "mark", "span"}
    assert page.text_content().count(MARKUP) == 5  # The text twice, and the label, value and unit.
    assert page.find(".//mark").get("title").startswith(MARKUP)


def test_nested_and_crossing_spans_are_drawn():
    text = "aa bb cc dd"
    entities = make_entities(text, [(0, 8, "A"), (0, 2, "B"), (6, 11, "C")])
    assert repr(namkosh.show(text, entities)) == "[[aa B] bb [cc …] A][ dd C]"
    assert highlight_entities(text, entities).plain == "aa [B] bb cc [A] dd [C]"


@pytest.mark.parametrize("seed", range(30))
def test_each_letter_is_drawn_once_inside_all_its_entities(seed):
    rng = random.Random(seed)
    text = "abcdefghijkl"
    entities = make_entities(text, [(*sorted(rng.sample(range(13), 2)), "X") for _ in range(5)])
    page = lxml.html.fromstring(namkosh.show(text, entities).html)
    assert [caption.text for caption in page.iter("span")].count("X") == len(entities)
    depths = [
        (letter, len(node.getparent().xpath("ancestor-or-self::mark")) - node.is_tail)
        for node in page.xpath("//text()[not(parent::span)]")
        for letter in node
    ]
    assert depths == [
        (letter, sum(entity.start <= offset < entity.end for entity in entities)) for offset, letter in enumerate(text)
    ]


def test_entities_of_another_text_are_refused(model):
    entities = model.tag(TEXTS[0])
    for arguments in ((TEXTS[2], entities), (TEXTS, entities), (TEXTS, [entities]), (TEXTS[0], [entities])):
        with pytest.raises(namkosh.NamkoshError, match="not those of `texts`"):
            namkosh.show(*arguments)
