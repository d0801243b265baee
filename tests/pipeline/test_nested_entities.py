"""Inner names from models that were trained flat."""

import pickle
import random

import pytest

import namkosh
from namkosh.architectures.gazetteer.entries import Entry
from namkosh.architectures.gazetteer.model import GazetteerTagger
from namkosh.languages import get_language
from namkosh.pipeline.nested_entities import add_nested_entities
from namkosh.text.batch import Tokenizer

BN = get_language("bn")


def find_inner_names(text, **lists):
    """Return the inner names that a tagger finds if it knows exactly the comma-separated names of entity label."""
    entries = [Entry(name, label) for label, listed_names in lists.items() for name in listed_names.split(",")]
    tagger = add_nested_entities(GazetteerTagger(entries, BN), BN)
    batch = Tokenizer(BN)([text])
    return [
        (" ".join(batch.get_token_texts()[start:end]), tagger.labels[label_id])
        for start, end, label_id, _ in tagger.predict_spans(batch).to_rows()[1:]
    ]


def select_outer_entities(entities):
    return [
        entity
        for entity in entities
        if not any(
            other.start <= entity.start and entity.end <= other.end and entity is not other for other in entities
        )
    ]


@pytest.mark.parametrize(
    ("lang", "text", "location"),
    [
        ("bn", "রংপুর মেডিকেল কলেজ", "রংপুর"),
        ("as", "তেওঁ গুৱাহাটী মেডিকেল কলেজত পঢ়ে।", "গুৱাহাটী"),
        ("si", "ඔහු කොළඹ විශ්වවිද්‍යාලයේ ඉගෙන ගත්තේය.", "කොළඹ"),
        ("hi", "वह कानपुर मेडिकल कॉलेज में पढ़ती है।", "कानपुर"),
    ],
)
def test_bundled_model_finds_location_inside_organization(lang, text, location):
    model = namkosh.load(lang, nested=True)
    outer, inner = model.tag(text)
    assert [outer] == namkosh.load(lang).tag(text)
    assert (outer.label, inner.label, inner.text) == ("ORG", "LOC", location)
    assert pickle.loads(pickle.dumps(model)).tag(text) == [outer, inner]


def test_bundled_model_finds_person_inside_organization():
    model = namkosh.load("bn", nested=True, names={"বেগম রোকেয়া বিশ্ববিদ্যালয়": "ORG"})
    assert [entity.label for entity in model.tag("তিনি বেগম রোকেয়া বিশ্ববিদ্যালয়ে পড়েন।")] == ["ORG", "PER"]


def test_outer_entities_are_unchanged():
    words = "রংপুর ঢাকা সিলেট মেডিকেল কলেজ ব্যাংক সড়ক সেতু রহিম খান ১০ টাকা মার্চ ২০২৪ - এর ( ) , জেলা পুলিশ গেলেন ।"
    rng = random.Random(0)
    user_names = {"ঢাকা ব্যাংক ১০": "ORG"}
    texts = [" ".join(rng.choices(words.split(), k=8)) for _ in range(2000)] + ["ঢাকা ব্যাংক ১০ টাকা দিল"]
    model = namkosh.load("bn", nested=True, names=user_names)
    nested = list(model.tag_many(texts))
    flat = list(namkosh.load("bn", names=user_names).tag_many(texts))
    assert list(map(select_outer_entities, nested)) == flat
    assert sum(map(len, nested)) > sum(map(len, flat)) + 100
    assert [[entity[:4] for entity in model.tag(text)] for text in texts[:100]] == [
        [entity[:4] for entity in entities] for entities in nested[:100]
    ]


def test_surname_is_not_a_location():
    assert find_inner_names("জর্জ ওয়াশিংটন", PER="জর্জ ওয়াশিংটন", LOC="ওয়াশিংটন") == []
    lists = {"ORG": "জর্জ ওয়াশিংটন কলেজ", "LOC": "ওয়াশিংটন"}
    assert find_inner_names("জর্জ ওয়াশিংটন কলেজ", PER="জর্জ ওয়াশিংটন", **lists) == [("জর্জ ওয়াশিংটন", "PER")]
    assert find_inner_names("জর্জ ওয়াশিংটন কলেজ", PER="জর্জ", **lists) == [("জর্জ", "PER")]
    assert find_inner_names("চৌধুরী কলেজ", ORG="চৌধুরী কলেজ", LOC="চৌধুরী") == []


def test_inner_location_requires_a_following_head_noun():
    assert find_inner_names("নিউ ইয়র্ক", LOC="নিউ ইয়র্ক,ইয়র্ক") == []
    assert find_inner_names("নিউ ইয়র্ক সেতু", LOC="নিউ ইয়র্ক সেতু,নিউ ইয়র্ক,ইয়র্ক") == [("নিউ ইয়র্ক", "LOC")]
    assert find_inner_names("ঢাকা-ভোলা সড়কে", LOC="ঢাকা-ভোলা সড়ক,ঢাকা,ভোলা") == [("ঢাকা", "LOC"), ("ভোলা", "LOC")]


def test_model_without_location_or_organization_is_rejected():
    with pytest.raises(namkosh.NamkoshError, match="no label LOC or ORG"):
        find_inner_names("ধান", CROP="ধান")
