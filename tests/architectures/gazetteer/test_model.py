import pytest

from namkosh.architectures.gazetteer.entries import Entry
from namkosh.architectures.gazetteer.model import GazetteerTagger, add_name_lists
from namkosh.languages import get_language

BENGALI = get_language("bn")


@pytest.mark.parametrize(
    ("language_code", "name", "text"),
    [
        ("bn", "Dhaka", "ঢাকায়"),
        ("bn", "Cox's Bazar", "কক্সবাজারে"),
        ("bn", "BNP", "বিএনপির"),
        ("bn", "A. K. Khan", "এ. কে. খান"),
        ("bn", "বগু\u09dcা", "বগুড\u09bcার"),
        ("as", "Guwahati", "গুৱাহাটীলৈ"),
        ("si", "Sri Lanka", "ශ්\u200dරී ලංකා"),
        ("si", "Matara", "මාතරට"),
        ("hi", "Narendra Modi", "नरेंद्र मोदी"),
    ],
)
def test_listed_name_matches_inflected_and_transliterated(predict_mentions, language_code, name, text):
    tagger = GazetteerTagger([Entry(name, "X")], get_language(language_code))
    assert predict_mentions(tagger, f"- {text} -") == [(text, "X")]


def test_words_that_only_resemble_an_english_name_do_not_match(predict_mentions):
    assert predict_mentions(GazetteerTagger([Entry("Dhaka", "LOC")], BENGALI), "ঢোকা ঢাকের দেখা ডাকা ধাক্কা") == []


def test_user_names_override_the_model_except_inside_a_longer_span(predict_mentions):
    model = GazetteerTagger([Entry("রংপুর কলেজ", "ORG"), Entry("পদ্মা", "LOC"), Entry("নীল", "PER")], BENGALI)
    tagger = add_name_lists(model, {"রংপুর": "loc", "পদ্মা": "SHIP", "নীল দিগন্ত": "ORG"}, BENGALI)
    assert predict_mentions(tagger, "রংপুর কলেজে পদ্মা ও নীল দিগন্ত রংপুরের") == [
        ("রংপুর কলেজে", "ORG"),
        ("পদ্মা", "SHIP"),
        ("নীল দিগন্ত", "ORG"),
        ("রংপুরের", "LOC"),
    ]
