import pytest

import namkosh
from namkosh import NamkoshError
from namkosh.architectures.rules.config import RulesConfig
from namkosh.architectures.rules.training import train_tagger
from namkosh.languages import get_language
from namkosh.training.context import TrainingContext


def test_mined_rules_find_new_names_and_can_be_edited(pattern_corpus, tag_mentions, tmp_path):
    model = namkosh.train("rules", pattern_corpus, lang="bn", output=tmp_path / "model")
    assert tag_mentions(model, "কাল বশির মিয়া গেলেন") == [("বশির মিয়া", "PER")]
    dictionary_path = tmp_path / "model/tagger/dictionaries/last-mine.tsv"
    dictionary_path.write_text("হাওর\tLOC\n", encoding="utf-8")
    assert tag_mentions(namkosh.load(tmp_path / "model"), "টাঙ্গুয়ার হাওরে") == [("টাঙ্গুয়ার হাওরে", "LOC")]
    dictionary_path.write_text("হাওর\tLOC\nবিল\tLCO\n", encoding="utf-8")
    with pytest.raises(NamkoshError, match=r"last-mine.tsv:2.*LCO"):
        namkosh.load(tmp_path / "model")


@pytest.mark.parametrize(("label", "expected"), [("Organization", ["Organization"]), ("ORGAN", [])])
def test_abbreviations_default_to_the_organization_label(make_pattern_corpus, label, expected):
    corpus = make_pattern_corpus(lambda location_type: [label])
    tagger = train_tagger(TrainingContext((corpus,), corpus, get_language("bn")), RulesConfig())
    assert [entry.label for entry in tagger.dictionaries["patterns"] if entry.text == "abbreviation"] == expected
