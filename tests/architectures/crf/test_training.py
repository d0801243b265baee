import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

import namkosh
from namkosh.architectures.crf.config import CrfConfig
from namkosh.architectures.crf.fitting import build_word_features
from namkosh.architectures.crf.training import train_tagger
from namkosh.core.annotation import Corpus, Example, Span
from namkosh.corpus import save_examples
from namkosh.languages import get_language
from namkosh.training.config import parse_settings
from namkosh.training.context import TrainingContext


def test_marginals_match_crfsuite(tmp_path):
    """The labels are noisy, so no marginal is 0 or 1. CRFsuite has no constraints or boundary transitions."""
    pycrfsuite = pytest.importorskip("pycrfsuite")
    rng = np.random.default_rng(0)
    entity_rates = {"aa": 0.1, "bb": 0.5, "cc": 0.8, "dd": 0.3}
    sentences = [rng.choice(list(entity_rates), 4).tolist() for _ in range(1500)]
    tag_sequences = [["B-X" if rng.random() < entity_rates[word] else "O" for word in words] for words in sentences]
    corpus = Corpus.from_examples(
        Example(" ".join(words), tuple(Span(3 * index, 3 * index + 2, "X") for index in range(4) if tags[index] != "O"))
        for words, tags in zip(sentences, tag_sequences, strict=True)
    )
    context = TrainingContext((corpus,), corpus, get_language("xx"))
    tagger = train_tagger(context, CrfConfig(window=0, scheme="IOB2", margin=0, l2=0.1))

    crfsuite_trainer = pycrfsuite.Trainer(verbose=False, params={"c2": 0.1})
    for words, tags in zip(sentences, tag_sequences, strict=True):
        crfsuite_trainer.append([[word] for word in words], tags)
    crfsuite_trainer.train(str(tmp_path / "model"))
    crfsuite_tagger = pycrfsuite.Tagger()
    crfsuite_tagger.open(str(tmp_path / "model"))
    expected = []
    for words in sentences:
        crfsuite_tagger.set([[word] for word in words])
        expected += [crfsuite_tagger.marginal("B-X", index) for index in range(len(words))]
    assert np.abs(tagger.compute_marginals(context.batch)[:, 1] - expected).mean() < 0.01


@pytest.mark.parametrize(("annotated_labels", "expected_f1"), [(("LOC",), 1), (("LOC", "PER"), 0)])
def test_unannotated_label_is_not_learned_as_outside(training_context, tmp_path, annotated_labels, expected_f1):
    full_corpus = training_context.corpora[0]
    location_examples = tuple(
        replace(example, spans=tuple(span for span in example.spans if span.label == "LOC"))
        for example in full_corpus.examples * 3
    )
    partial_corpus = Corpus(location_examples, annotated_labels)
    dev = training_context.dev
    model = namkosh.train("crf", full_corpus, partial_corpus, dev=dev, lang="bn", output=tmp_path / "model")
    assert namkosh.evaluate(dev, model=model).strict.labels["PER"].f1 == expected_f1


def test_features_can_be_disabled(training_context):
    settings = {"window": "0", "prefixes": "0", "suffixes": "2", "stems": "0", "clusters": ""}
    settings |= {"digits": "no", "length": "False", "clues": False, "designations": "0", "verbs": "off"}
    word_features = build_word_features(training_context, parse_settings(CrfConfig, settings))
    assert word_features.templates == (("bias", 0, 0), ("word", 0, 0), ("suffix", 1, 0), ("suffix", 2, 0))


def test_seed_determines_the_model(training_context, raw_text_path, tmp_path):
    options = {"lang": "bn", "raw": raw_text_path, "output": tmp_path / "model", "iterations": 5}
    names = [namkosh.train("crf", training_context.corpora[0], seed=seed, **options).name for seed in (1, 1, 2)]
    assert names[0] == names[1] != names[2]


def test_training_without_raw_text_imports_no_vector_library(training_context, tmp_path):
    save_examples(training_context.examples, tmp_path / "train.jsonl", "jsonl")
    script = (
        "import namkosh, sys; namkosh.train('crf', 'train.jsonl', lang='bn', output='model', iterations=2);"
        "print([name for name in sys.modules if name.startswith(('fasttext', 'sklearn'))])"
    )
    process = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True)
    assert process.stdout == "[]\n", process.stderr
