from itertools import product

import pytest

import namkosh
from namkosh import NamkoshError
from namkosh.architectures.crf.pos_training import build_pos_features
from namkosh.languages import get_language
from namkosh.text import get_default_tokenizer
from namkosh.training.context import TrainingContext


@pytest.mark.parametrize(
    ("get_location_labels", "expected_labels"),
    [
        (lambda location_type: [f"LOC.{location_type}"], {"LOC.river"}),
        (lambda location_type: ["LOC", location_type], {"LOC", "river"}),
    ],
    ids=["dotted labels", "tag columns"],
)
def test_levels_are_learned_with_parts_of_speech(
    make_pattern_corpus, tag_mentions, tmp_path, get_location_labels, expected_labels
):
    name_pairs = product(["রহিম", "করিম", "সালমা", "নাসিমা", "জামাল"], ["নাটোর", "পাবনা", "যশোর", "পদ্মা", "মেঘনা"])
    pos_lines = (f"{person}\\NP.0 {location}\\NP গেলেন\\VM.3" for person, location in name_pairs)
    (tmp_path / "pos").write_text("\n".join(pos_lines), encoding="utf-8")
    corpus = make_pattern_corpus(get_location_labels)
    model = namkosh.train("levels", corpus, lang="bn", output=tmp_path / "model", pos=tmp_path / "pos")
    expected = {("জামাল", "PER"), *(("পদ্মা", label) for label in expected_labels)}
    assert set(tag_mentions(model, "জনাব জামাল কাল পদ্মা গেলেন")) == expected

    context = TrainingContext((corpus,), corpus, get_language("bn"))
    reused_features = build_pos_features(context, tmp_path / "model", ["verb"])
    assert reused_features.word_classes == {"NP": "P", "VM": "V"}
    nearest_verbs = reused_features.extract_features(get_default_tokenizer()(["জামাল পাবনা গেলেন"]))[:, 0]
    assert len(set(nearest_verbs)) == 1


def test_corpus_with_one_level_is_rejected(pattern_corpus, tmp_path):
    with pytest.raises(NamkoshError, match="one level"):
        namkosh.train("levels", pattern_corpus, lang="bn", output=tmp_path / "model")
