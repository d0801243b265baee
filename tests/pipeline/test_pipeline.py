"""How a pipeline joins a tagger's names with the amounts."""

import random
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pytest

import namkosh
from namkosh.amounts.extractor import get_amount_extractor
from namkosh.components.serialization import SavedModel
from namkosh.languages import get_language
from namkosh.pipeline.pipeline import Pipeline
from namkosh.text import get_default_tokenizer
from namkosh.text.spans import TokenSpans


class StubTagger(NamedTuple):
    spans: TokenSpans
    labels: tuple[str, ...] = ("ORG", "PER")

    def predict_spans(self, batch):
        return self.spans


def predict_entities(texts, rows, lang="bn", is_bundled=True, optional_labels=frozenset()):
    saved = SavedModel(
        StubTagger(TokenSpans.from_rows(rows)), get_language(lang), {"version": "0"}, np.empty(0, np.uint64)
    )
    return Pipeline(saved, "stub", True, is_bundled, None, optional_labels).predict_entities(
        get_default_tokenizer()(texts)
    )


@pytest.mark.parametrize(
    ("lang", "text", "start_token", "expected"),
    [
        ("bn", "UNICEF-এর", 0, ["UNICEF"]),
        ("bn", "(UNICEF)-এর,", 0, ["UNICEF"]),
        ("bn", ", ঢাকা-চট্টগ্রাম -", 0, ["ঢাকা-চট্টগ্রাম"]),
        ("bn", "জাসদ (রব)", 0, ["জাসদ (রব)"]),
        ("bn", "“নদী” ট্রেডার্স)", 0, ["“নদী” ট্রেডার্স"]),
        ("bn", "নদী ট্রেডার্স’", 0, ["নদী ট্রেডার্স"]),
        ("bn", "- ,", 0, []),
        ("as", "ইছৰ’", 0, ["ইছৰ’"]),
        ("as", "‘আছু’", 1, ["আছু"]),
    ],
)
def test_only_bundled_models_trim_spans(lang, text, start_token, expected):
    rows = [(start_token, get_default_tokenizer()([text]).n_tokens, 0, 0.9)]
    assert [entity.text for entity in predict_entities([text], rows, lang)[0]] == expected
    assert [entity.text for entity in predict_entities([text], rows, lang, is_bundled=False)[0]] == [text[start_token:]]


def test_only_bundled_models_drop_improbable_names():
    rows = [(0, 1, 1, 0.34), (2, 3, 1, 0.36)]
    assert [entity.text for entity in predict_entities(["নদী আর রনি"], rows)[0]] == ["রনি"]
    assert [entity.text for entity in predict_entities(["নদী আর রনি"], rows, is_bundled=False)[0]] == ["নদী", "রনি"]


def test_name_with_an_optional_label_does_not_hide_an_amount():
    arguments = ["৫ মার্চ মেলা"], [(0, 3, 0, 0.9)]
    assert [entity.label for entity in predict_entities(*arguments)[0]] == ["ORG"]
    assert [entity.label for entity in predict_entities(*arguments, optional_labels=frozenset(["ORG"]))[0]] == ["DATE"]


def test_random_overlaps_follow_the_documented_policy():
    rng = random.Random(0)
    words = ["নদী", "ঢাকার", "৫", "মার্চ", "টাকা", "লাখ"]
    texts = [" ".join(rng.choices(words, k=rng.randrange(9))) for _ in range(400)]
    batch = get_default_tokenizer()(texts)
    rows = set()
    for sentence_start, sentence_end in pairwise(batch.tokens.sentence_offsets):
        for start in rng.choices(range(sentence_start, sentence_end), k=rng.randrange(4)):
            rows.add((start, rng.randint(start + 1, min(sentence_end, start + 3)), 0, (0.5, 1.0)[start % 2]))

    def overrides_amount(row, amount):
        if row[:2] == amount[:2]:
            return row[3] > amount.score
        return row[0] <= amount.start_token and amount.end_token <= row[1]

    all_amounts = get_amount_extractor("bn").extract_amounts(batch)
    amounts = [amount[:2] for amount in all_amounts if not any(overrides_amount(row, amount) for row in rows)]
    dropped = [row for row in rows if any(row[0] < end and start < row[1] for start, end in amounts)]
    names = [row[:2] for row in rows if not any(outer[0] <= row[0] and row[1] <= outer[1] for outer in dropped)]
    spans = [(*span, True) for span in names] + [(*span, False) for span in amounts]
    spans.sort(key=lambda span: (span[0], -span[1]))

    results = predict_entities(texts, rows)
    for text, entities in zip(texts, results, strict=True):
        assert all(text[entity.start : entity.end] == entity.text for entity in entities)
    assert [
        (entity.start + offset, entity.end + offset, entity.label == "ORG")
        for offset, entities in zip(batch.tokens.text_offsets, results, strict=False)
        for entity in entities
    ] == [(batch.tokens.starts[start], batch.tokens.ends[end - 1], is_name) for start, end, is_name in spans]


@pytest.mark.parametrize(
    ("lang", "text", "start_token", "expected"),
    [
        ("si", "අමල් ප්‍රනාන්දු, චමරි,රුවන්", 0, ["අමල් ප්‍රනාන්දු", "චමරි", "රුවන්"]),
        ("bn", "রুমা দে, শিপন", 0, ["রুমা দে", "শিপন"]),
        ("si", "ඒ, ප්‍රනාන්දු", 0, ["ඒ, ප්‍රනාන්දු"]),
        ("si", "අමල් ප්‍රනාන්දු මහතා", 0, ["අමල් ප්‍රනාන්දු"]),
        ("bn", "কর্নেল (অব.) মো. হারুন", 0, ["মো. হারুন"]),
        ("bn", "লে. জে. হারুন (অব.)", 1, ["হারুন"]),
        ("bn", "জে. হারুন", 0, ["জে. হারুন"]),
        ("bn", "ব্রি. জে.", 1, []),
        ("bn", "ডি.ডব্লিউ", 0, []),
        ("hi", "डॉ. के. मेहरा", 0, ["के. मेहरा"]),
    ],
)
def test_persons_lose_titles_and_split_at_commas(lang, text, start_token, expected):
    end_token = get_default_tokenizer()([text]).n_tokens
    [entities] = predict_entities([text], [(start_token, end_token, 1, 0.9)], lang)
    assert [entity.text for entity in entities] == expected


def test_listed_person_keeps_its_title_and_comma():
    [[entity]] = predict_entities(["ড. হারুন, জুনিয়র"], [(0, 4, 1, 1.0)])
    assert entity.text == "ড. হারুন, জুনিয়র"


def test_tagger_sees_a_known_name_without_its_joined_postposition():
    [entity] = namkosh.load("hi").tag("कल मुंबईमें बारिश हुई।")
    assert (entity.text, entity.name, entity.label) == ("मुंबईमें", "मुंबई", "LOC")
    assert entity.link == namkosh.load("hi").tag("कल मुंबई में बारिश हुई।")[0].link is not None
