"""A place with a named parent links inside that parent, or not at all."""

import pytest

from namkosh import Record, link_spans, open_kb, save_kb
from namkosh.core.annotation import Example, Span

ROWS = [
    ("in", "country", None, 1e9, "ভারত भारत ඉන්දියාව"),
    ("pk", "country", None, 1e9, "পাকিস্তান पाकिस्तान පාකිස්තානය"),
    ("asia", "continent", None, 1e9, "এশিয়া"),
    ("north", "district", "in", 10, "নীলগিরি नीलगिरि නීලගිරිය"),
    ("north-town", "town", "north", 100, "নীলগিরি"),
    ("south", "district", "in", 10, "শালবন शालवन"),
    ("west", "district", "pk", 10, "মরুভূম"),
    ("big", "town", "south", 1000, "সোনাপুর सोनापुर සෝනාපුර"),
    ("small", "town", "west", 1, "সোনাপুর सोनापुर සෝනාපුර"),
    ("tal", "upazila", "north", 1, "তালতলা"),
    ("bel", "upazila", "north", 1, "বেলতলা"),
    ("bel-village", "village", "bel", 1, "রামপুর"),
    ("long-i", "upazila", "south", 1, "রাণীনগর"),
    ("short-i", "upazila", "north", 1, "রানিনগর"),
]


@pytest.fixture(scope="module")
def kb(tmp_path_factory):
    records = [
        Record(entry_id, tuple(names.split()), entry_type, "LOC", parent=parent, prior=prior)
        for entry_id, entry_type, parent, prior, names in ROWS
    ]
    return save_kb(records, tmp_path_factory.mktemp("kb") / "places.kb")


@pytest.mark.parametrize(
    ("lang", "markup", "expected_ids"),
    [
        ("bn", "[পাকিস্তানের] [সোনাপুরে]", ["pk", "small"]),
        ("bn", "[পাকিস্তান]-এর দক্ষিণাঞ্চলীয় শহর [সোনাপুরে]", ["pk", "small"]),
        ("as", "[পাকিস্তানৰ] [সোনাপুৰত]", ["pk", "small"]),
        ("hi", "[पाकिस्तान] के [सोनापुर] में", ["pk", "small"]),
        ("hi", "[सोनापुर] ([पाकिस्तान])", ["small", "pk"]),
        ("si", "[පාකිස්තානයේ] [සෝනාපුර]", ["pk", "small"]),
        ("bn", "[নীলগিরির] [সোনাপুরে]", ["north-town", None]),
        ("bn", "[নীলগিরি] জেলার [সোনাপুরে]", ["north", None]),
        ("bn", "[নীলগিরি জেলাধীন] [সোনাপুরে]", ["north", None]),
        ("as", "[নীলগিৰি] জিলাৰ অন্তৰ্গত [সোনাপুৰত]", ["north", None]),
        ("hi", "[नीलगिरि] जिले के [सोनापुर]", ["north", None]),
        ("si", "[නීලගිරිය] දිස්ත්‍රික්කයේ [සෝනාපුර]", ["north", None]),
        ("bn", "[অচিনপুরের] [সোনাপুরে]", [None, None]),
        ("bn", "[নীলগিরির] [তালতলা] উপজেলার [রামপুরে]", ["north", "tal", None]),
        ("bn", "[নীলগিরির] [বেলতলা] উপজেলার [রামপুরে]", ["north", "bel", "bel-village"]),
        ("bn", "[শালবনের] [বেলতলার] [রামপুরে]", ["south", None, None]),
        ("bn", "[নীলগিরির] [অচিনপুর] গ্রামে", ["north", None]),
        ("bn", "[নীলগিরি] জেলার [রাণীনগর] উপজেলায়", ["north", "short-i"]),
        ("bn", "[শালবনের] [রানীনগরে]", ["south", "long-i"]),
    ],
)
def test_place_links_inside_named_parent_or_not_at_all(kb, link_markup, lang, markup, expected_ids):
    assert link_markup(kb, markup, lang) == expected_ids


@pytest.mark.parametrize(
    ("lang", "markup", "expected_id"),
    [
        ("bn", "[ভারতের] [পাকিস্তান] নীতি", "pk"),
        ("bn", "[নীলগিরি], [সোনাপুর]", "big"),
        ("bn", "[নীলগিরি] [সোনাপুর]", "big"),
        ("bn", "[নীলগিরির] কাছে [সোনাপুর]", "big"),
        ("bn", "[নীলগিরির]\n\n[সোনাপুর]", "big"),
        ("bn", "[নীলগিরির/PER] [সোনাপুর]", "big"),
        ("bn", "[এশিয়ার] [সোনাপুর]", "big"),
        ("hi", "[नीलगिरि] से [सोनापुर]", "big"),
    ],
)
def test_other_phrases_name_no_parent(kb, link_markup, lang, markup, expected_id):
    assert link_markup(kb, markup, lang)[-1] == expected_id


def test_previous_text_names_no_parent(kb, parse_markup):
    examples = [parse_markup("[নীলগিরির]"), parse_markup("[সোনাপুর]")]
    assert list(link_spans(examples, kb, "bn")) == [["north-town"], ["big"]]


def test_unknown_parent_may_lie_above_partial_hierarchy(build_from_files, link_markup):
    kb = build_from_files(a_csv="id,name,parent\nd,শালবন,\nt,সোনাপুর,d\n")
    assert link_markup(kb, "[ভারতের] [সোনাপুরে]") == [None, "t"]


@pytest.mark.parametrize(
    ("lang", "markup", "expected_types"),
    [
        ("bn", "[ঝিনাইদহের] [কালিগঞ্জ] উপজেলায়", ["district", "upazila"]),
        ("bn", "[টাঙ্গাইলের] [মধুপুরে]", ["district", "upazila"]),
        ("bn", "[ঢাকার] [বনানীতে]", ["town", "neighbourhood"]),
    ],
)
def test_bundled_parent_is_relinked_to_entry_that_contains_place(link_markup, lang, markup, expected_types):
    parent, place = map(open_kb().get, link_markup(open_kb(), markup, lang))
    assert [parent.type, place.type] == expected_types
    assert place.parent == parent.id


def test_nested_mention_does_not_change_outer_links(kb):
    text = "নীলগিরির তালতলা কলেজ"
    outer_spans = Span(0, 8, "LOC"), Span(9, 20, "ORG")
    examples = [Example(text, outer_spans), Example(text, (*outer_spans, Span(9, 15, "LOC")))]
    assert list(link_spans(examples, kb, "bn")) == [["north-town", None], ["north-town", None, "tal"]]
