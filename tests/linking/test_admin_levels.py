"""Words that tell a place's level."""

import pytest

from namkosh import Record, link_spans, open_kb, save_kb

NAMES = ("মণিপুর", "मणिपुर", "මණිපුර")
TYPES = {"city": 1e9, "District": 9, "state": 8, "ADM3": 7, "ইউনিয়ন": 6, "Q878040": 5, "village": 4, "river": 99}


@pytest.fixture(scope="module")
def kb(tmp_path_factory):
    records = [Record(type, NAMES, type, "LOC", prior=prior) for type, prior in TYPES.items()]
    records += [Record("town", ("বকুলতলা",), "town"), Record("untyped", ("শিমুলতলা",))]
    records += [Record("long", ("বকুলতলা উপজেলা",)), Record("person", ("মণিপুর",), "person")]
    records += [Record(id, (name,), "union", needs_context=True) for id, name in ("aক", "bখ", "cখ")]
    return save_kb(records, tmp_path_factory.mktemp("kb") / "levels.kb")


@pytest.mark.parametrize(
    ("lang", "name", "word", "expected_id"),
    [
        ("bn", "মণিপুর", "জেলায়", "District"),
        ("bn", "মণিপুর", "জেলা\u09df", "District"),
        ("bn", "মণিপুর", "উপজেলার", "ADM3"),
        ("bn", "মণিপুর", "ইউনিয়নের", "ইউনিয়ন"),
        ("bn", "মণিপুর", "বিভাগ", "Q878040"),
        ("bn", "মণিপুর", "গ্রামেও", "village"),
        ("bn", "মণিপুর", "শহরে", "city"),
        ("as", "মণিপুৰ", "জিলাখনৰ", "District"),
        ("as", "মণিপুৰ", "ৰাজ্যলৈ", "state"),
        ("hi", "मणिपुर", "ज़िले", "District"),
        ("hi", "मणिपुर", "\u095bिले", "District"),
        ("hi", "मणिपुर", "जिलों", "District"),
        ("si", "මණිපුර", "දිස්ත්‍රික්කයේදී", "District"),
        ("si", "මණිපුර", "දිස්ත්රික්", "District"),
        ("si", "මණිපුර", "පළාතට", "state"),
        ("bn", "বকুলতলা", "জেলার", None),
        ("bn", "বকুলতলা", "উপজেলার", "long"),
        ("bn", "ক", "ইউনিয়নে", "a"),
        ("bn", "খ", "ইউনিয়নে", None),
    ],
)
def test_level_word_selects_entry_inside_or_after_span(kb, link_markup, lang, name, word, expected_id):
    assert link_markup(kb, f"[{name}] {word}", lang) == link_markup(kb, f"[{name} {word}]", lang) == [expected_id]


@pytest.mark.parametrize(
    ("text", "expected_id"),
    [
        ("[মণিপুরের] জেলা অফিস", "city"),
        ("[মণিপুর] জেলাপি", "city"),
        ("[মণিপুর], জেলা", "city"),
        ("[মণিপুর]\n\nজেলা", "city"),
        ("[মণিপুর/PER] জেলায় গেল", "person"),
        ("[শিমুলতলা] জেলায়", "untyped"),
        ("[জেলা]", None),
    ],
)
def test_unrelated_level_word_is_ignored(kb, link_markup, text, expected_id):
    assert link_markup(kb, text) == [expected_id]


def test_level_word_in_next_text_is_ignored(kb, parse_markup):
    assert list(link_spans([parse_markup("[মণিপুর]"), parse_markup("জেলা")], kb, "bn")) == [["city"], []]


@pytest.mark.parametrize(
    ("lang", "text", "name", "type"),
    [
        ("bn", "[পূর্বধলা] উপজেলার", "Purbadhala", "upazila"),
        ("bn", "[খুলনা বিভাগ]", "Khulna", "division"),
        ("bn", "[কুমিল্লা] সদর উপজেলায়", "Cumilla Adarsha Sadar", "upazila"),
        ("as", "[তিনিচুকীয়া] জিলাৰ", "Tinsukia", "district"),
        ("as", "[ধুবুৰী] জিলাত", "Dhubri", "district"),
        ("as", "[ধুবুৰীত]", "Dhubri", "town"),
        ("si", "[කුරුණෑගල] දිස්ත්‍රික්කයේ", "Kurunegala", "district"),
        ("si", "[බස්නාහිර] පළාතෙන්", "Western", "province"),
        ("hi", "[शिमला ज़िले] में", "Shimla", "district"),
        ("hi", "[शिमला] में", "Shimla", "town"),
    ],
)
def test_bundled_places_link_by_level(link_markup, lang, text, name, type):
    record = open_kb()[link_markup(open_kb(), text, lang)[0]]
    assert (record.name.removesuffix(" Province"), record.type) == (name, type)
