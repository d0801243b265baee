"""The behaviour that every registered architecture must have."""

import pickle
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

import namkosh
from namkosh.architectures.registry import ARCHITECTURES
from namkosh.core.annotation import Corpus

TEXTS = ["রহিম কাল সিলেট যাবে।", "", "আজ বৃষ্টি হল। 🎉 আমরা যাব ভোলা।", " \n", "\ud800 আজ নীলা রায় এসেছে।", "plain"]
QUICK_SETTINGS = {
    "transformer": {"epochs": 30, "learning_rate": 0.01},
    "recurrent": {"batch_tokens": 150, "epochs": 12},
    "nested": {"epochs": 8, "width": 32},
}


def add_label_level(corpus):
    return Corpus.from_examples(
        replace(example, spans=tuple(span._replace(label=f"{span.label}.fine") for span in example.spans))
        for example in corpus.examples
    )


@pytest.fixture(scope="module", params=ARCHITECTURES)
def model(request, training_context, tmp_path_factory):
    """Train each kind, then move it and delete its inputs, since a model directory must be self-contained."""
    kind = request.param
    corpus = training_context.corpora[0]
    root = tmp_path_factory.mktemp("models")
    settings = dict(QUICK_SETTINGS.get(kind, {}))
    if ARCHITECTURES[kind].extra == "neural":
        pytest.importorskip("torch")
    if kind == "transformer":
        pytest.importorskip("onnxruntime")
        settings["encoder"] = request.getfixturevalue("encoder_directory")
    elif kind == "levels":
        corpus = add_label_level(corpus)
    elif kind == "vote":
        settings["models"] = [root / voter_kind for voter_kind in ("crf", "gazetteer", "hmm")]
        for path in settings["models"]:
            namkosh.train(path.name, corpus, lang="bn", output=path)
    namkosh.train(kind, corpus, lang="bn", output=root / "trained", **settings)
    shutil.move(root / "trained", root / "moved")
    for path in settings.get("models", ()):
        shutil.rmtree(path)
    return namkosh.load(root / "moved")


def get_spans(entities):
    return [(entity.start, entity.end, entity.label.removesuffix(".fine")) for entity in entities]


def test_model_learns_its_corpus(model, training_context):
    examples = training_context.dev.examples
    for example, entities in zip(examples, model.tag_many(example.text for example in examples), strict=True):
        assert get_spans(entities) == list(example.spans)


def test_single_text_and_batch_give_the_same_entities(model):
    for text, batch_entities in zip(TEXTS, model.tag_many(TEXTS), strict=True):
        single_entities = model.tag(text)
        assert get_spans(batch_entities) == get_spans(single_entities)
        expected_scores = [entity.score for entity in single_entities]
        assert [entity.score for entity in batch_entities] == pytest.approx(expected_scores, abs=1e-3)
        assert all(text[entity.start : entity.end] == entity.text for entity in batch_entities)
        assert all(0 <= entity.score <= 1 for entity in batch_entities)
    assert list(model.tag_many([])) == []


def test_composed_and_decomposed_letters_get_the_same_tags(model):
    assert get_spans(model.tag("আমরা যাব বগু\u09dcা।")) == [(9, 14, "LOC")]
    assert get_spans(model.tag("আমরা যাব বগুড\u09bcা।")) == [(9, 15, "LOC")]


def test_long_sentence_is_not_truncated(model):
    text = "আজ বৃষ্টি হল " * 400 + "আমরা যাব নাটোর।"
    assert get_spans(model.tag(text)) == [(len(text) - 6, len(text) - 1, "LOC")]


def test_model_is_thread_safe_and_picklable(model):
    expected = [model.tag(text) for text in TEXTS]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(model.tag, TEXTS * 20)) == expected * 20
    copy = pickle.loads(pickle.dumps(model))
    assert [copy.tag(text) for text in TEXTS] == expected


def test_inference_in_another_process_imports_no_training_library(model):
    script = (
        "import pickle, sys; model, text = pickle.load(sys.stdin.buffer);"
        "libraries = {'torch', 'sklearn'};"
        "pickle.dump((model.tag(text), libraries & set(sys.modules)), sys.stdout.buffer)"
    )
    process = subprocess.run([sys.executable, "-c", script], input=pickle.dumps((model, TEXTS[0])), capture_output=True)
    assert pickle.loads(process.stdout) == (model.tag(TEXTS[0]), set())
