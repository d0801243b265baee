import pytest

from namkosh.architectures.gazetteer.entries import Entry
from namkosh.architectures.rules.model import RuleTagger
from namkosh.languages import get_language


@pytest.fixture
def apply_rules(predict_mentions):
    def apply(text, **rows_by_dictionary):
        dictionaries = {name: [Entry(*row) for row in rows] for name, rows in rows_by_dictionary.items()}
        return predict_mentions(RuleTagger(dictionaries, get_language("bn"), ["PER", "LOC", "ORG", "NUM"]), text)

    return apply


def test_longer_context_outranks_shorter(apply_rules):
    before = [("সভাপতি", "PER", 0.9), ("জোটের সভাপতি", "ORG", 0.5), ("কোনো সভাপতি", "O")]
    text = "সভাপতি মতিন, জোটের সভাপতি জাসদ, কোনো সভাপতি আসেননি"
    assert apply_rules(text, before=before) == [("মতিন", "PER"), ("জাসদ", "ORG")]


def test_skip_words_and_other_sentences_are_not_labelled(apply_rules):
    text = "তিনি ঘোষ, বইগুলো ঘোষ, অমল ঘোষের বাড়ি\nঘোষ"
    assert apply_rules(text, last=[("ঘোষ", "PER")], skip=[("তিনি", "O"), ("-গুলো", "O")]) == [("অমল ঘোষের", "PER")]


def test_initials_join_a_name_or_form_an_abbreviation(apply_rules):
    text = "ডা. আর. এন. পাল ও সি.এম.সি হরিপুরে"
    mentions = apply_rules(text, before=[("ডা.", "PER")], alone=[("-পুর", "LOC")], patterns=[("abbreviation", "ORG")])
    assert mentions == [("আর. এন. পাল", "PER"), ("সি.এম.সি", "ORG"), ("হরিপুরে", "LOC")]


def test_amounts_get_the_labels_of_their_patterns(apply_rules):
    patterns = [("money", "NUM"), ("distance number", "NUM")]
    assert apply_rules("৫০ টাকা দিয়ে ৩ মাইল গেল ২ ঘণ্টায়", patterns=patterns) == [("৫০ টাকা", "NUM"), ("৩", "NUM")]


@pytest.mark.parametrize(
    ("text", "pattern", "expected"),
    [
        ("৫ মার্চ থেকে ৯ এপ্রিল", "date", ["৫ মার্চ", "৯ এপ্রিল"]),
        ("১৯৯১ সাল থেকে ১৯৯৬ সাল", "year number", ["১৯৯১", "১৯৯৬"]),
        ("৩০ টাকা থেকে ৪০ টাকা", "money number", ["৩০", "৪০"]),
    ],
)
def test_each_end_of_a_range_is_labelled(apply_rules, text, pattern, expected):
    assert apply_rules(text, patterns=[(pattern, "NUM")]) == [(mention, "NUM") for mention in expected]
