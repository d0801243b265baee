"""Canonical names, with a stub tagger that finds the names marked in each text."""

import pickle
import random
import re
import unicodedata
from collections import defaultdict

import numpy as np
import pytest

import namkosh
from namkosh.components.serialization import SavedModel
from namkosh.coreference.canonicalizer import regroup_entities
from namkosh.coreference.partial_names import MAX_CANDIDATES
from namkosh.languages import get_language
from namkosh.matching.name_keys import get_aliases, make_name_keys
from namkosh.pipeline.pipeline import Pipeline
from namkosh.text import long_texts
from namkosh.text.batch import Tokenizer
from namkosh.text.spans import TokenSpans

LABELS = ("PER", "LOC", "ORG", "EVENT")


class StubTagger:
    labels = LABELS

    def __init__(self, spans):
        self.spans = spans

    def predict_spans(self, batch):
        starts, ends, label_ids = np.array(self.spans, np.int32).reshape(-1, 3).T.copy()
        start_tokens = batch.tokens.ends.searchsorted(starts, "right").astype(np.int32)
        end_tokens = batch.tokens.starts.searchsorted(ends).astype(np.int32)
        return TokenSpans(start_tokens, end_tokens, label_ids, np.ones(len(starts), np.float32))


def parse_markup(marked_text):
    """Return the text and spans of markup in which `[P name]` is a person, and L, O and E the other labels."""
    text = ""
    spans = []
    open_spans = []
    for part in re.split(r"(\[[PLOE] |\])", marked_text):
        if part.startswith("["):
            open_spans.append([len(text), None, "PLOE".index(part[1])])
            spans.append(open_spans[-1])
        elif part == "]":
            open_spans.pop()[1] = len(text)
        else:
            text += part
    return text, spans


def tag_marked_texts(lang, marked_texts, kb=None):
    text, spans = parse_markup("\0".join(marked_texts))
    saved = SavedModel(StubTagger(spans), get_language(lang), {"version": "0"}, np.empty(0, np.uint64))
    return Pipeline(saved, "stub", kb=kb).predict_entities(Tokenizer(saved.language)(text.split("\0")))


def get_canonical_names(lang, marked_text, kb=None):
    """Return the canonical names, having checked that regrouping the entities gives the same ones."""
    (entities,) = tag_marked_texts(lang, [marked_text], kb)
    assert regroup_entities(parse_markup(marked_text)[0], entities, (lang,)) == entities
    return [entity.canonical for entity in entities]


@pytest.mark.parametrize(
    ("lang", "marked_text", "expected"),
    [
        ("bn", "[P রহিমা খাতুনের] বাড়ি। [P রহিমা] এলেন। [P খাতুনকে] ডাকো।", "রহিমা খাতুন"),
        ("bn", "[P নীলা] জিতলেন। [P নীলা রানী সরকার] খুশি। [P নীলা সরকারের] মা এলেন।", "নীলা রানী সরকার"),
        ("bn", "[P মোঃ জসিম উদ্দীন] ও [P মোহাম্মদ জসীম উদ্দিন] একই লোক, [P জসিম]।", "মোহাম্মদ জসীম উদ্দিন"),
        ("bn", "[P আবদুল বাতেন] এলেন। [P আব্দুল বাতেনকে] ডাকো।", "আবদুল বাতেন"),
        ("bn", "[P সেলিম মোল্লা] ওরফে [P টুটুল] ধরা পড়ল। [P টুটুলের] ভাই পালাল।", "সেলিম মোল্লা"),
        ("bn", "[O পল্লী আলো সমিতির] ([O পিএএস]) সভা হল। [O পিএএসের] সদস্যরা এলেন।", "পল্লী আলো সমিতি"),
        ("bn", "[O পল্লী আলো সমিতি] (পআস) সভা ডাকল। [L পআস] জানাল।", "পল্লী আলো সমিতি"),
        ("bn", "[O পিএএস] ([O পল্লী আলো সমিতি]) সভা ডাকল।", "পল্লী আলো সমিতি"),
        ("bn", "[O ইস্টার্ন সিমেন্ট] ([O ইসি]) বন্ধ। [O ইসি] জানাল।", "ইস্টার্ন সিমেন্ট"),
        ("bn", "[O দুদকের] মামলা। [O দুদক] জানাল।", "দুর্নীতি দমন কমিশন"),
        ("bn", "[O আ.লীগের] সভা। [O আওয়ামী লীগ] জানাল। [O আ’লীগ] নেতা।", "আওয়ামী লীগ"),
        ("bn", "[O আ.লীগ] মানে [O বাংলাদেশ আওয়ামী লীগ]।", "বাংলাদেশ আওয়ামী লীগ"),
        ("bn", "[L তিস্তা নদীতে] বান। [L তিস্তার] জল বাড়ছে।", "তিস্তা নদী"),
        ("bn", "[O মেঘলা ফুডস লিমিটেড] খুলল। [O মেঘলা ফুডসের] লাভ হল।", "মেঘলা ফুডস লিমিটেড"),
        ("bn", "[P তপন বসাক] এলেন। [P বসাক] বসলেন। [O বসাক] বললেন।", "তপন বসাক"),
        ("bn", "[E নগর ফুটবল লিগ] ([E এনএফএল]) শুরু।", "নগর ফুটবল লিগ"),
        ("as", "[P মৃদুল বিশ্ব ডেকাই] ক'লে। [P মৃদুলবিশ্ব ডেকাৰ] ঘৰ। [P ডেকাক] মাতা।", "মৃদুল বিশ্ব ডেকা"),
        ("as", "[L নগাঁৱৰ] পৰা [L নগাঁও] দূৰ নহয়।", "নগাঁও"),
        ("as", "[O চি আৰ পি এফ] আহিল। [O CRPF] গ'ল।", "কেন্দ্ৰীয় সংৰক্ষিত আৰক্ষী বাহিনী"),
        ("si", "[P නිමල් ජයසූරියට] ආරාධනා කළා. [P ජයසුරිය මහතා] පැමිණියා.", "නිමල් ජයසූරිය"),
        ("si", "[O ග්‍රාම බැංකු] සභාපති [O ග්‍රාම බැංකුවට] ගියා.", "ග්‍රාම බැංකුව"),
        ("si", "[O එජාප] නායකයා [O එජාපයට] කතා කළා.", "එක්සත් ජාතික පක්ෂය"),
        ("hi", "[P सुरेन्द्र फ़ौजदार] आए। [P सुरेंद्र जी] बोले। [P फौजदार] गए।", "सुरेन्द्र फ़ौजदार"),
        ("hi", "[O भाजपा] जीती। [O बीजेपी] खुश है। [O BJP] ने कहा।", "भारतीय जनता पार्टी"),
    ],
)
def test_all_mentions_get_the_fullest_form(lang, marked_text, expected):
    assert get_canonical_names(lang, marked_text) == [expected] * marked_text.count("[")


@pytest.mark.parametrize(
    ("lang", "marked_text"),
    [
        ("bn", "[P রফিক মোল্লা] ও [P শফিক মোল্লা] ভাই। [P মোল্লা] বললেন।"),
        ("bn", "[P রফিক মোল্লা] এলেন। [P মোল্লা] বললেন। পরে [P শফিক মোল্লা] এলেন।"),
        ("bn", "[P মোহাম্মদ আলী] ও [P শওকত আলী] এলেন।"),
        ("bn", "[P যমুনা রানী] [L যমুনা] পার হলেন।"),
        ("bn", "[P তপন বসাক] ও [P তপন বসাক জুনিয়র] এলেন।"),
        ("bn", "[P মনি] ও [P মনিকা] এলেন।"),
        ("bn", "[P রফিক মোল্লা] ([O সমতা]) জিতলেন।"),
        ("bn", "[O সবুজ দল] ([P রফিক]) ভাঙল।"),
        ("bn", "[L নতুন বাজার] ([L ফেনী]) প্রতিনিধি।"),
        ("bn", "[O পল্লী আলো সমিতি] ([O পিএএস]) ও [O প্রবাসী আইন সংঘ] ([O পিএএস]) এল।"),
        ("bn", "[O ভারতীয় নৌবাহিনী] ও [O বাংলাদেশ নৌবাহিনী] এল। [O নৌবাহিনী] জানাল।"),
        ("bn", "[O ফেনী জেলা আওয়ামী লীগ] ও [O আওয়ামী লীগ] এক নয়।"),
        ("bn", "[L সেক্টর ১.২] ও [L সেক্টর ১২] আলাদা।"),
        ("bn", "[P খালেদা আমিন] গেলেন [L [P আমিন] উদ্যান]।"),
        ("hi", "[P सपा] ने [P राहुल वर्मा] और [P राहुल] को नहीं, [P राहुल जैन] को बुलाया।"),
    ],
)
def test_different_or_ambiguous_names_keep_their_own(lang, marked_text):
    (entities,) = tag_marked_texts(lang, [marked_text])
    assert get_canonical_names(lang, marked_text) == [entity.name for entity in entities]


def test_each_partial_name_goes_to_its_own_person():
    marked_text = "[P রফিক মোল্লা] ও [P শফিক মোল্লা] ভাই। [P শফিক] ছোট। [P রফিক-শফিক] এলেন। [P রফিককে] ডাকো।"
    assert get_canonical_names("bn", marked_text) == ["রফিক মোল্লা", "শফিক মোল্লা", "শফিক মোল্লা", "রফিক-শফিক", "রফিক মোল্লা"]


def test_unicode_variants_are_one_name():
    name = "রি\u09dfা ব\u09dcু\u09dfা"
    variants = [name, unicodedata.normalize("NFD", name), name.replace(" ", "\u200c\u00a0")]
    assert len(set(variants)) == 3
    assert get_canonical_names("bn", " এলেন। ".join(f"[P {variant}]" for variant in variants)) == [name] * 3


def test_places_with_one_link_are_one_name():
    marked_text = "[L আমেরিকা] গেলাম। [L মার্কিন যুক্তরাষ্ট্রে] শীত। [L ভারত] গরম।"
    expected = ["মার্কিন যুক্তরাষ্ট্র", "মার্কিন যুক্তরাষ্ট্র", "ভারত"]
    assert get_canonical_names("bn", marked_text, namkosh.load("bn").kb) == expected


def test_nested_name_joins_a_cluster_without_changing_it():
    marked_text = "[P তপন বসাক] পড়েন [O [P তপন কুমার বসাক] কলেজ]। [O [O দুদক] ভবন] পাশে।"
    expected = ["তপন বসাক", "তপন কুমার বসাক কলেজ", "তপন কুমার বসাক", "দুদক ভবন", "দুর্নীতি দমন কমিশন"]
    assert get_canonical_names("bn", marked_text) == expected


def test_results_do_not_depend_on_the_batch():
    rng = random.Random(0)
    phrases = ["[P রফিক মোল্লা]", "[P শফিক মোল্লা]", "[P মোল্লা]", "[P রফিকের]", "[O পল্লী আলো সমিতি]", "([O পিএএস])", "এল।"]
    marked_texts = [" ".join(rng.choices(phrases, k=rng.randrange(6))) for _ in range(200)]
    results = tag_marked_texts("bn", marked_texts)
    assert results == [tag_marked_texts("bn", [marked_text])[0] for marked_text in marked_texts]
    for entities in results:
        assert {entity.canonical for entity in entities} <= {entity.name for entity in entities}


def test_limits_leave_names_unchanged():
    syllables = "কখগঘচজটডতদনপবমল"
    first_names = [first + second + third + "া" for first in syllables for second in syllables for third in syllables]
    names = [f"{first_name} বসাক" for first_name in first_names[: MAX_CANDIDATES + 1]]
    names += ["বসাক", "ক" * 500, "--", first_names[7]]
    canonical_names = get_canonical_names("bn", " এল। ".join(f"[P {name}]" for name in names))
    assert canonical_names[-4:] == ["বসাক", "ক" * 500, "--", names[7]]


@pytest.mark.parametrize("lang", ["bn", "as", "si", "hi"])
def test_no_short_form_has_two_full_names(lang):
    full_names = defaultdict(set)
    for full_name, short_forms in get_aliases(lang).short_forms.items():
        for key in make_name_keys([full_name, *short_forms]):
            full_names[key].add(full_name)
    assert len(full_names) > 100
    assert [names for names in full_names.values() if len(names) > 1] == []


def get_people(entities):
    return [(entity.name, entity.canonical) for entity in entities if entity.label == "PER"]


@pytest.mark.parametrize("model_name", ["bn", "auto"])
def test_long_text_is_grouped_across_chunks(model_name, monkeypatch):
    filler = "আজ সারাদিন বৃষ্টি হয়েছে। " * 20
    text = f"সভাপতি শেখ হাসিনা বলেন। রাহুল গান্ধী বলেন। গান্ধী বলেন। {filler}হাসিনা বলেন। সোনিয়া গান্ধী ৫০ টাকা দেন।"
    model = namkosh.load(model_name)
    expected = model.tag(text)
    assert {("হাসিনা", "শেখ হাসিনা"), ("গান্ধী", "গান্ধী")} <= {*get_people(expected)}
    assert expected[-1].canonical is None
    monkeypatch.setattr(long_texts, "MAX_CHUNK_CHARACTERS", 200)
    monkeypatch.setattr(namkosh.model, "MAX_CHUNK_CHARACTERS", 200)
    assert get_people(model.tag(text)) == get_people(expected)


def test_text_in_two_languages_is_grouped_as_a_whole():
    bengali = "প্রধানমন্ত্রী নরেন্দ্র মোদী গতকাল একটি সভায় এসব কথা বলেছেন।"
    assamese = "মোদীয়ে কয় যে তেওঁ অসমলৈ আহিব আৰু ৰাইজৰ সৈতে কথা পাতিব।"
    hindi = "इस चुनाव में भाजपा ने जीत हासिल की है।"
    model = namkosh.load("auto")
    texts = [f"{bengali} {assamese} {hindi}", assamese, bengali]
    results, languages = model.tag_batch(texts)
    assert languages[1:] == ["as", "bn"]
    assert get_people(results[0]) == [("নরেন্দ্র মোদী", "নরেন্দ্র মোদী"), ("মোদী", "নরেন্দ্র মোদী")]
    assert results[0][-1].canonical == "भारतीय जनता पार्टी"
    assert get_people(results[1]) == [("মোদী", "মোদী")]
    assert results == [*map(pickle.loads(pickle.dumps(model)).tag, texts)]


def test_canonical_name_has_no_line_break():
    text = "গতকাল এক সভায় দলের সভাপতি ও সাবেক প্রধানমন্ত্রী শেখ\nহাসিনা এসব কথা বলেন। হাসিনা আরও বলেন, কাজ চলবে।"
    assert get_people(namkosh.load("bn").tag(text)) == [("শেখ হাসিনা", "শেখ হাসিনা"), ("হাসিনা", "শেখ হাসিনা")]
