"""Which entry a name gets."""

import json
import math
import random
from collections import Counter

import pytest

from namkosh import NamkoshError, Record, link_spans, save_kb
from namkosh.core.annotation import Example, Span
from namkosh.linking.indexing import MIN_VOCABULARY_SIZE
from namkosh.linking.ranking import CONTEXT_RADIUS, CONTEXT_WEIGHT


@pytest.fixture(scope="module")
def places_kb(tmp_path_factory):
    names = {
        "dhaka": ("ঢাকা", "Dhaka", "ढाका"),
        "savar": ("সাভার",),
        "nagaon": ("নগাঁও",),
        "cox": ("Cox's Bazar", "কক্স বাজার"),
        "sitakunda": ("সীতাকুন্ড",),
        "feni": ("ফেনী",),
        "colombo": ("කොළඹ",),
        "france": ("फ़्रांस",),
        "moni": ("মনি",),
        "c": ("C",),
    }
    return save_kb([Record(*fields) for fields in names.items()], tmp_path_factory.mktemp("kb") / "places.kb")


@pytest.mark.parametrize(
    ("lang", "name", "expected_id"),
    [
        ("bn", "ঢাকায়", "dhaka"),
        ("bn", "ঢাকা\u09df", "dhaka"),
        ("bn", "ঢাকার", "dhaka"),
        ("bn", "ঢাকাগামী", "dhaka"),
        ("as", "ঢাকাৰ", "dhaka"),
        ("as", "ঢাকাস্থিত", "dhaka"),
        ("bn", "DHAKA", "dhaka"),
        ("bn", "Dhaka-র", "dhaka"),
        ("bn", "ঢা\u200cকা", "dhaka"),
        ("hi", "ढाका", "dhaka"),
        ("bn", "সাভার", "savar"),
        ("bn", "সাভারের", "savar"),
        ("as", "নগাঁৱৰ", "nagaon"),
        ("bn", "কক্সবাজারে", "cox"),
        ("xx", "Coxs  Bazar", "cox"),
        ("bn", "সীতাকুণ্ডে", "sitakunda"),
        ("si", "කොළඹට", "colombo"),
        ("hi", "फ्रांस", "france"),
    ],
)
def test_inflected_and_variant_spellings_are_linked(places_kb, link_markup, lang, name, expected_id):
    assert link_markup(places_kb, f"[{name}]", lang) == [expected_id]


@pytest.mark.parametrize("name", ["ঢাকি", "ঢাক", "নতুন ঢাকা", "ঢাকা কলেজ", "Dhakka", "সাভা", "ফেনি", "মনির", "C++", "-"])
def test_similar_name_is_not_linked(places_kb, link_markup, name):
    assert link_markup(places_kb, f"[{name}]") == [None]


def test_exact_spelling_wins_and_ambiguous_variant_is_not_linked(build_from_files, link_markup):
    kb = build_from_files(a_csv="id,name\nlong,রাণীনগর\nshort,রানিনগর\n")
    assert link_markup(kb, "[রাণীনগর], [রানিনগর], [রানীনগর]") == ["long", "short", None]


def test_candidates_are_ranked_by_prior_then_order(build_from_files, link_markup):
    kb = build_from_files(a_csv="id,name,prior\nsmall,রামপুর,5\nlarge,রামপুর,50\nfirst,হরিপুর,\nsecond,হরিপুর,\n")
    assert link_markup(kb, "[রামপুর] ও [হরিপুর]") == ["large", "first"]
    assert [record.id for record in kb.find("রামপুর")] == ["large", "small"]


def test_label_selects_entry_type(build_from_files, link_markup):
    kb = build_from_files(a_csv="id,name,type,prior\nr,যমুনা,river,9\nw,যমুনা,Person,1\nb,যমুনা,ORG,1\nd,ভোলা,district,1\n")
    assert link_markup(kb, "[যমুনা] [যমুনা/PER] [যমুনা/ORG]") == ["r", "w", "b"]
    assert link_markup(kb, "[ভোলা/PER] [ভোলা/ORG] [ভোলা/MISC]") == [None, "d", "d"]


def test_nearby_ancestor_selects_namesake(build_from_files, link_markup):
    rows = "a,কালীগঞ্জ,x,9,\nb,কালীগঞ্জ,y,1,\nx,গাজীপুর,z,,\ny,ঝিনাইদহ,z,,\nz,বাংলাদেশ,,,\nv,বেলতলা,b,,yes\nloop,চক্র,loop,,"
    kb = build_from_files(a_csv=f"id,name,parent,prior,needs_context\n{rows}")
    assert link_markup(kb, "[ঝিনাইদহের] [কালীগঞ্জে]") == ["y", "b"]
    assert link_markup(kb, "[বাংলাদেশের] [কালীগঞ্জে]") == ["z", "a"]
    assert link_markup(kb, "[বাংলাদেশের] [বেলতলা]") == ["z", None]
    assert link_markup(kb, "[ঝিনাইদহের] [বেলতলা]") == ["y", "v"]
    assert kb["loop"].parent is None


def test_description_words_select_namesake(build_from_files, link_markup):
    kb = build_from_files(a_csv="id,name,description\np,সাকিব,ঢাকার একজন প্রবীণ ও জনপ্রিয় চলচ্চিত্র অভিনেতা\nc,সাকিব,ক্রিকেটার\n")
    assert link_markup(kb, "ক্রিকেটের মাঠে [সাকিব/PER] আজ ভালো খেললেন") == ["c"]
    assert link_markup(kb, "নতুন চলচ্চিত্রে [সাকিব/PER] আজ ভালো করলেন") == ["p"]
    assert link_markup(kb, "ক্রিকেট " + "আজ " * CONTEXT_RADIUS + "[সাকিব/PER]") == ["p"]


def format_linked_record(example, *ids):
    entities = [span._asdict() | {"link": id} for span, id in zip(example.spans, ids, strict=True)]
    return json.dumps({"text": example.text, "entities": entities}) + "\n"


def test_context_score_matches_reference_equation_4(build_from_files, link_markup, parse_markup):
    rng, words = random.Random(0), [a + b for a in "bcdfg" for b in "aeiou"]
    seen, n_links, lines = {id: Counter() for id in "xyz"}, Counter(), ""
    for id in "x" * 10 + "y" * 11 + "z" * 13:
        context = rng.choices(words, [1 + 5 * (i % 3 == "xyz".index(id)) for i in range(len(words))], k=6)
        seen[id].update(context)
        n_links[id] += 1
        lines += format_linked_record(parse_markup(f"[Name] {' '.join(context)}"), id)
    kb, n_words, chosen_ids = build_from_files(a_jsonl=lines), MIN_VOCABULARY_SIZE, set()
    for _ in range(100):
        context = [*rng.choices(words[rng.randrange(3) :: 3], k=4), *rng.choices([*words, "unseen"], k=4)]
        known = [word for word in context if any(word in counts for counts in seen.values())]
        scores = {
            id: math.log(n_links[id] + 1 / 3)
            + CONTEXT_WEIGHT * sum(math.log((counts[word] + 1) / (counts.total() + n_words)) for word in known)
            for id, counts in seen.items()
        }
        [link] = link_markup(kb, f"{' '.join(context[:3])} [Name] {' '.join(context[3:])}", "xx")
        assert scores[link] == pytest.approx(max(scores.values()), abs=1e-4)
        chosen_ids.add(link)
    assert chosen_ids == set(seen)


def test_linked_text_gives_aliases_priors_and_nil_names(build_from_files, link_markup, parse_markup):
    lines = format_linked_record(parse_markup("[চাটগাঁর] ছেলে [শ্রীপুরে] থাকে, [মোড়ে] নয়।"), "ctg", "b", "NIL")
    lines += format_linked_record(parse_markup("সে [মোড়ে] আর [চট্টগ্রামে] ছিল।"), "NIL", None)
    kb = build_from_files(a_csv="id,name\nctg,চট্টগ্রাম\na,শ্রীপুর\nb,শ্রীপুর\nm,মোড়\n", b_jsonl=lines)
    assert link_markup(kb, "[চাটগাঁয়] [শ্রীপুর] [মোড়] [চট্টগ্রাম]") == ["ctg", "b", None, "ctg"]
    assert kb["ctg"].name == "চট্টগ্রাম"


def test_suffixes_are_learned_for_language_without_table(build_from_files, link_markup, parse_markup):
    towns = ["Tampere", "Kuopio", "Kouvola", "Kotkala", "Mikkeli"]
    lines = "".join(format_linked_record(parse_markup(f"[{town}] ja [{town}ssa]"), town, town) for town in towns)
    kb = build_from_files(a_jsonl=lines, b_csv="id,name\nnew,Sotkamo\nshort,Salo\n")
    assert kb.learned_suffixes == [("ssa", "")]
    assert link_markup(kb, "[Sotkamossa] [Salossa] [Sotkamolla]", "xx") == ["new", None, None]


def test_links_do_not_depend_on_other_texts_in_batch(build_from_files, parse_markup):
    kb = build_from_files(a_csv="id,name,parent,description\na,রামপুর,,\nb,রামপুর,y,নদী\ny,ঝিনাইদহ,,\n")
    texts = [parse_markup(text) for text in ("নদী [ঝিনাইদহ]", "[রামপুর]", "", "[ঝিনাইদহ] নদী", "[রামপুর] নদী")]
    assert list(link_spans(texts, kb, "bn")) == [["y"], ["a"], [], ["y"], ["b"]]


def test_link_spans_accepts_partial_nested_and_blank_spans(places_kb):
    spans = Span(0, 5, "LOC"), Span(9, 19, "ORG"), Span(9, 14, "LOC"), Span(8, 9, "LOC")
    assert list(link_spans([Example("Dhakaite Dhaka Club", spans)], places_kb, "xx")) == [
        ["dhaka", None, "dhaka", None]
    ]
    with pytest.raises(NamkoshError, match="outside its text"):
        next(link_spans([Example("Dhaka", (Span(0, 9, "LOC"),))], places_kb, "xx"))


def test_every_namesake_is_a_candidate(tmp_path, link_markup):
    records = [Record(f"v{rank}", ("রামপুর",), parent=f"d{rank}", prior=600 - rank) for rank in range(600)]
    kb = save_kb([*records, Record("d256", ("ঝিনাইদহ",)), Record("d599", ("নাটোর",))], tmp_path / "namesakes.kb")
    assert [record.id for record in kb.find("রামপুর")] == [record.id for record in records]
    assert link_markup(kb, "[রামপুর]") == ["v0"]
    assert link_markup(kb, "[ঝিনাইদহের] [রামপুর]") == ["d256", "v256"]
    assert link_markup(kb, "[নাটোরের] [রামপুর]") == ["d599", "v599"]
