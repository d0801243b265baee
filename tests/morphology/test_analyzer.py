"""Names without their endings, and their subtypes."""

import pytest

from namkosh.morphology.analyzer import get_name_analyzer
from namkosh.text import get_default_tokenizer
from namkosh.text.spans import TokenSpans


def describe_name(lang, label, text):
    batch = get_default_tokenizer()([text])
    spans = TokenSpans.from_rows([(0, batch.n_tokens, 0, 1.0)])
    [name], [subtype] = get_name_analyzer(lang).describe_spans(batch, spans, [label], [text])
    return name, subtype


INFLECTED = {
    ("bn", "LOC"): "ঢাকায়>ঢাকা ঢাকাতেও>ঢাকা নাটোরে>নাটোর সাভারের>সাভার কাতারকে>কাতার মুম্বাইয়ের>মুম্বাই "
    "ঝুমঝুমিপুরের>ঝুমঝুমিপুর বগু\u09dcা\u09df>বগু\u09dcা বগুড\u09bcায\u09bc>বগুড\u09bcা",
    ("bn", "PERSON"): "আনোয়ারের>আনোয়ার হাসিনার>হাসিনা বিজয়ের>বিজয় রহিমকে>রহিম আবদুল্লাহর>আবদুল্লাহ",
    ("bn", "ORG"): "বিএনপি’র>বিএনপি ICCর>ICC বিশ্ববিদ্যালয়ে>বিশ্ববিদ্যালয় ইউনিসেফ-এর>ইউনিসেফ",
    ("bn", "PER"): "এমবাপ্পের>এমবাপ্পে পান্ডের>পান্ডে জাহাঙ্গীরও>জাহাঙ্গীর মনিরই>মনির রাকিবরে>রাকিব সৌরভদা>সৌরভ",
    ("bn", "GPE"): "ইউরোপজুড়ে>ইউরোপ সিলেটব্যাপী>সিলেট",
    ("hi", "LOC"): "पटनामें>पटना भोपालसे>भोपाल",
    ("hi", "PER"): "राहुलने>राहुल सुरेशको>सुरेश",
    ("si", "GPE"): "ඉන්දියාවෙ>ඉන්දියාව යාපනයෙ>යාපනය",
    ("as", "LOC"): "গুৱাহাটীৰ>গুৱাহাটী ভাৰতত>ভাৰত তেজপুৰলৈ>তেজপুৰ নগাঁৱত>নগাঁও শিৱসাগৰৰ>শিৱসাগৰ",
    ("as", "PER"): "শৰ্মাই>শৰ্মা গগৈয়ে>গগৈ দাসক>দাস",
    ("si", "LOC"): "ලංකාවේ>ලංකාව කොළඹට>කොළඹ මාතලේදී>මාතලේ යාපනයෙන්>යාපනය ගාල්ල\u0dd9\u0dca>ගාල්ල",
    ("si", "PER"): "රනිල්ගේ>රනිල් ගමගේට>ගමගේ",
}
UNINFLECTED = {
    ("bn", "LOC"): "নাটোর সাভার কাতার কক্সবাজার ঝুমঝুমিপুর ঠাকুরগাঁও নরওয়ে দুবাই মাগুরা Dhaka",
    ("bn", "PER"): "আনোয়ার আকবর মনির কাদের অক্ষয় পান্ডে খালেদা হামিদা ফরিদা মাহমুদা মেহেদি সরদার ঠাকরে",
    ("as", "LOC"): "ভাৰত তেজপুৰ শিৱসাগৰ কৰ্ণাটক মুম্বাই",
    ("si", "LOC"): "මාතලේ හම්බන්තොට ඉන්දියාව කෝට්ටේ මහරගම",
    ("si", "PER"): "ලියනගේ සජිත් මහින්ද",
    ("hi", "LOC"): "जयपुर अमेरिका मोनाको ठाणे",
    ("hi", "PER"): "जानकी देवकी राधिका रेणुका",
    ("xx", "LOC"): "ঢাকায়",
}


@pytest.mark.parametrize(("lang", "label"), INFLECTED)
def test_case_suffixes_are_removed(lang, label):
    expected = dict(pair.split(">") for pair in INFLECTED[lang, label].split())
    assert {word: describe_name(lang, label, word)[0] for word in expected} == expected


@pytest.mark.parametrize(("lang", "label"), UNINFLECTED)
def test_name_that_only_looks_inflected_is_unchanged(lang, label):
    words = UNINFLECTED[lang, label].split()
    assert [describe_name(lang, label, word)[0] for word in words] == words


@pytest.mark.parametrize(
    ("lang", "label", "text", "name", "subtype"),
    [
        ("bn", "LOC", "তিস্তা নদীতে", "তিস্তা নদী", "water body"),
        ("bn", "LOC", "মাউন্ট এভারেস্ট", "মাউন্ট এভারেস্ট", "landform"),
        ("bn", "LOC", "যমুনা সেতুর", "যমুনা সেতু", "man-made place"),
        ("bn", "ORG", "রংপুর সদর হাসপাতালে", "রংপুর সদর হাসপাতাল", "facility"),
        ("bn", "PER", "রাকিব সাগর", "রাকিব সাগর", None),
        ("bn", "PERCENT", "তিস্তা নদীতে", "তিস্তা নদী", "water body"),
        ("as", "LOC", "শিৱসাগৰ", "শিৱসাগৰ", None),
        ("as", "MISC", "অম্বুবাচী মেলাত", "অম্বুবাচী মেলা", "entertainment"),
        ("si", "LOC", "ශ්\u200dරී ලංකාවේ", "ශ්\u200dරී ලංකාව", None),
        ("si", "LOC", "කැලණි ගඟේ", "කැලණි ගඟ", "water body"),
        ("hi", "LOC", "अरावली पर्वत", "अरावली पर्वत", "landform"),
    ],
)
def test_subtype_follows_from_head_noun(lang, label, text, name, subtype):
    assert describe_name(lang, label, text) == (name, subtype)
