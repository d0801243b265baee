"""Ages, and units that depend on the rest of the text."""

import pytest

import namkosh

NAMES = {"সালমা খাতুন": "PER", "বর্ধমান": "LOC", "জয়পুর": "LOC", "খুলনা": "LOC", "ভারত": "LOC", "সিবিআই": "ORG"}


@pytest.fixture(scope="module")
def model():
    return namkosh.load("bn", names=NAMES)


@pytest.mark.parametrize(
    ("text", "units"),
    [
        ("বর্ধমান থেকে সিবিআই ৪ লাখ টাকা পেয়েছে।", ["rupee"]),
        ("পশ্চিমবঙ্গে বাসের ভাড়া ১২ টাকা।", ["rupee"]),
        ("খুলনা থেকে ৪ লাখ টাকা এসেছে।", ["taka"]),
        ("ভারত থেকে ৪ লাখ টাকার চাল এসেছে।", ["taka"]),
        ("খুলনা থেকে বর্ধমান যেতে ৯০০ টাকা লাগে।", ["taka"]),
        ("বর্ধমান শহরে ১০০ রুপি, অর্থাৎ ১৪০ টাকা।", ["rupee", "taka"]),
        ("বর্ধমান শহরে ৳৫০০ পাওয়া গেছে।", ["taka"]),
    ],
)
def test_currency_follows_the_country_of_the_names(model, text, units):
    assert [entity.unit for entity in model.tag(text) if entity.label == "CUR"] == units


def test_each_text_of_a_batch_has_its_own_context(model):
    texts = ["সিবিআই ৯ টাকা পেল।", "সে ৯ টাকা পেল।", "", "ওজন", "৯ পাউন্ড", "বর্ধমান শহরে ৯ টাকা।"]
    results = list(model.tag_many(texts))
    assert results == [model.tag(text) for text in texts]
    amounts = [entity for entities in results for entity in entities if entity.label == "CUR"]
    assert [amount.unit for amount in amounts] == ["rupee", "taka", "pound", "rupee"]


@pytest.mark.parametrize(
    ("lang", "text", "label"),
    [
        ("hi", "बच्चे का वजन 8 पाउंड है।", "QTY"),
        ("hi", "भारत में टिकट 8 पाउंड का है।", "CUR"),
        ("hi", "वजन कम है। दाम 8 पाउंड है।", "CUR"),
        ("bn", "মাছটির ওজন প্রায় ৩০ পাউন্ড।", "QTY"),
        ("as", "শিশুটিৰ ওজন ৭ পাউণ্ড।", "QTY"),
    ],
)
def test_pound_is_a_weight_near_a_word_for_weight(lang, text, label):
    assert [entity.label for entity in namkosh.load(lang).tag(text) if entity.unit == "pound"] == [label]


@pytest.mark.parametrize(
    ("text", "ages"),
    [("সালমা খাতুন (৬২) এসেছেন।", [62]), ("খুলনা (৬২) এগিয়ে।", []), ("সালমা খাতুন (৬২) ফেরেন ৯০ রানে।", [])],
)
def test_number_in_brackets_after_a_person_is_an_age(model, text, ages):
    amounts = [entity for entity in model.tag(text) if entity.subtype == "age"]
    assert [(amount.label, amount.value, amount.unit) for amount in amounts] == [("QTY", age, "year") for age in ages]
