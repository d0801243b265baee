import logging

import pytest

import namkosh
from namkosh.architectures.hybrid.config import HybridConfig
from namkosh.architectures.hybrid.training import train_tagger
from namkosh.core.annotation import Corpus, Example, Span
from namkosh.corpus.files import map_labels
from namkosh.languages import get_language
from namkosh.training.context import TrainingContext


def test_only_stages_that_help_on_dev_are_kept(pattern_corpus, tag_mentions, tmp_path, caplog):
    caplog.set_level(logging.INFO, "namkosh")
    (tmp_path / "LOC.txt").write_text("খুলনা\n", encoding="utf-8")
    dev = Corpus.from_examples([Example("কাল গেলেন খুলনা", (Span(10, 15, "LOC"),))])
    options = {"lang": "bn", "output": tmp_path / "model", "dev": dev, "lists": [tmp_path / "LOC.txt"]}
    assert ("খুলনা", "LOC") in tag_mentions(namkosh.train("hybrid", pattern_corpus, **options), "কাল গেলেন খুলনা")
    namkosh.train("hybrid", pattern_corpus, **options, order="gazetteer-first")
    assert "Stages kept: crf, gazetteer." in caplog.text
    assert "Stages kept: gazetteer, hmm." in caplog.text


@pytest.mark.parametrize(("label", "expected"), [("Person", ["Person"]), ("PERCENT", [])])
def test_person_stage_uses_only_a_person_label(pattern_corpus, label, expected):
    corpus = Corpus.from_examples(
        Example(example.text, tuple(map_labels(example.spans, {"PER": label}))) for example in pattern_corpus.examples
    )
    tagger = train_tagger(TrainingContext((corpus,), corpus, get_language("bn")), HybridConfig(order="hmm-then-rules"))
    assert [stage.label for stage in tagger.stages if stage.label] == expected
