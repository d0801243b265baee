"""The `nested` kind, from corpus files to tagged output."""

import json
import sys
from dataclasses import replace

import pytest

import namkosh
from namkosh import NamkoshError
from namkosh.core.annotation import Corpus, Example, Span

QUICK_SETTINGS = {"epochs": 8, "width": 24, "layers": 1, "dropout": 0.1, "learning_rate": 0.01}
TEXT = "আজ সিলেট কলেজ ছাত্র সংসদ বসেছে।"
EXPECTED_ENTITIES = [("সিলেট কলেজ ছাত্র সংসদ", "CLUB"), ("সিলেট কলেজ", "ORG"), ("সিলেট", "LOC")]


def get_labelled_texts(entities):
    return [(entity.text, entity.label) for entity in entities]


@pytest.fixture(scope="module", params=["spans", "bubbles"])
def model(request, train_corpus, tmp_path_factory):
    directory = tmp_path_factory.mktemp("model")
    return namkosh.train("nested", train_corpus, lang="xx", output=directory, decoder=request.param, **QUICK_SETTINGS)


def test_model_learns_every_depth(model, held_out_corpus):
    assert namkosh.evaluate(held_out_corpus, model).strict.f1 > 0.95
    assert list(map(get_labelled_texts, model.tag_many(["", TEXT, "।"]))) == [[], EXPECTED_ENTITIES, []]


def test_long_text_is_tagged_to_its_end(model):
    assert get_labelled_texts(model.tag(f"{TEXT} " * 700)) == EXPECTED_ENTITIES * 700


def test_inner_spans_are_written_or_counted(model, tmp_path, caplog):
    (tmp_path / "in.txt").write_text(f"{TEXT}\n", encoding="utf-8")
    for format_name in ("jsonl", "conll", "conll-nested"):
        namkosh.tag_files(tmp_path / "in.txt", tmp_path / format_name, model=model, to=format_name)
    record = json.loads((tmp_path / "jsonl").read_bytes())
    assert [(entity["text"], entity["label"]) for entity in record["entities"]] == EXPECTED_ENTITIES
    assert "সিলেট\tB-CLUB\tB-ORG\tB-LOC\nকলেজ\tI-CLUB\tI-ORG\tO\n" in (tmp_path / "conll-nested").read_text("utf-8")
    assert "সিলেট\tB-CLUB\nকলেজ\tI-CLUB\n" in (tmp_path / "conll").read_text("utf-8")
    assert "LOC span inside or across another, dropped" in caplog.text


def test_pretrained_encoder_learns_inner_spans(train_corpus, held_out_corpus, encoder_directory, tmp_path):
    pytest.importorskip("onnxruntime")
    settings = {"encoder": encoder_directory, "epochs": 8, "learning_rate": 0.001}
    model = namkosh.train("nested", train_corpus, lang="bn", output=tmp_path, **settings)
    assert namkosh.evaluate(held_out_corpus, model).nested.inner.f1 > 0.9


def test_missing_onnx_runtime_is_reported_before_the_encoder_is_loaded(train_corpus, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    with pytest.raises(NamkoshError, match="onnxruntime"):
        namkosh.train("nested", train_corpus, lang="bn", output=tmp_path, encoder="no-such-encoder")


def test_same_tokens_get_two_labels_when_one_corpus_annotates_both(train_corpus, tmp_path):
    def add_team_spans(example):
        team_spans = (span._replace(label="TEAM") for span in example.spans if span.label == "LOC")
        return replace(example, spans=(*example.spans, *team_spans))

    team_corpus = Corpus.from_examples(map(add_team_spans, train_corpus.examples[:50]))
    options = {"dev": team_corpus, "lang": "xx", "output": tmp_path}
    model = namkosh.train("nested", team_corpus, train_corpus, **options, **QUICK_SETTINGS)
    assert sorted(get_labelled_texts(model.tag("আমরা যাব ভোলা ।"))) == [("ভোলা", "LOC"), ("ভোলা", "TEAM")]


def test_brat_span_with_mismatched_text_is_reported(tmp_path):
    (tmp_path / "a.txt").write_text("aa bb cc")
    (tmp_path / "a.ann").write_text("T1\tX 0 2\taa\nT2\tX 3 5\tcc\n")
    with pytest.raises(NamkoshError, match=r"a\.ann:2"):
        namkosh.train("nested", tmp_path, lang="xx", output=tmp_path.with_name("model"))


@pytest.mark.parametrize(
    "settings", [{"alpha": 0}, {"frozen_layers": 2}, {"encoder": "x", "width": 9}, {"threshold": 1}]
)
def test_inapplicable_setting_is_rejected(settings, train_corpus, tmp_path):
    with pytest.raises(NamkoshError, match=f"--set {list(settings)[-1]}"):
        namkosh.train("nested", train_corpus, lang="xx", output=tmp_path, **settings)


@pytest.mark.parametrize("decoder", ["spans", "bubbles"])
def test_training_accepts_batches_without_spans(decoder, tmp_path):
    corpus = Corpus.from_examples(Example(f"a b {number}", (Span(0, 3, "X"),)) for number in range(12))
    model = namkosh.train("nested", corpus, lang="xx", output=tmp_path, decoder=decoder, max_width=1, **QUICK_SETTINGS)
    assert model.tag("a b 3") == []
