"""Fine-tuning a tiny encoder, and tagging with its ONNX export."""

import pickle
import subprocess
import sys
from functools import partial
from types import SimpleNamespace

import numpy as np
import pytest
import torch

import namkosh
from namkosh import NamkoshError
from namkosh.architectures.transformer import training
from namkosh.architectures.transformer.config import TransformerConfig
from namkosh.components.serialization import SavedModel
from namkosh.components.softmax import build_softmax_tagger
from namkosh.decoding.tagset import TagSet

pytest.importorskip("onnxruntime")

QUICK_SETTINGS = {"epochs": 6, "patience": 6, "learning_rate": 0.002, "batch_pieces": 96}
TAG_SET = TagSet.from_labels("BIOES", ["LOC", "PER"])


@pytest.fixture(scope="module")
def torch_model(training_context, encoder_directory):
    config = TransformerConfig(encoder=str(encoder_directory), **QUICK_SETTINGS)
    model = training.build_torch_model(training_context, config, len(TAG_SET))
    assert training.fine_tune_model(model, training_context, config, TAG_SET) > 0.95
    return model


def export_tagger(torch_model, context):
    dev_f1 = context.compute_dev_f1(build_softmax_tagger(TAG_SET, torch_model))
    return training.export_tagger(partial(build_softmax_tagger, TAG_SET), torch_model, context, "auto", dev_f1)


@pytest.fixture(scope="module")
def model_directory(training_context, torch_model, tmp_path_factory):
    directory = tmp_path_factory.mktemp("models") / "tiny"
    metadata = {"kind": "transformer", "version": namkosh.__version__}
    tagger = export_tagger(torch_model, training_context)
    SavedModel(tagger, training_context.language, metadata, np.empty(0, np.uint64)).save(directory)
    return directory


@pytest.fixture(scope="module")
def tagger(model_directory):
    return SavedModel.load(model_directory).tagger


def compute_emissions(tagger, batch):
    return tagger.emission_model.compute_emissions(batch)[0]


@torch.no_grad()
def compute_float32_emissions(torch_model, batch):
    def run_network(input_ids):
        return torch_model.network(torch.from_numpy(input_ids)).numpy()

    return torch_model.batcher.score_tokens(batch, run_network, len(TAG_SET), subwords_per_run=1)


def test_int8_probabilities_match_pytorch(training_context, torch_model, tagger, model_directory):
    assert training_context.compute_dev_f1(tagger) > 0.95
    assert b"MatMulIntegerToFloat" in (model_directory / "tagger/scorer/network.onnx").read_bytes()
    expected = np.exp(compute_float32_emissions(torch_model, training_context.batch))
    np.testing.assert_allclose(np.exp(compute_emissions(tagger, training_context.batch)), expected, atol=0.05)


def test_export_uses_float32_if_int8_loses_dev_f1(training_context, torch_model, monkeypatch):
    export_network = training.export_network

    def export_broken_int8(network, activation_maxima, max_length):
        if activation_maxima:
            return SimpleNamespace(run_network=lambda input_ids: np.zeros((*input_ids.shape, len(TAG_SET))))
        return export_network(network, activation_maxima, max_length)

    monkeypatch.setattr(training, "export_network", export_broken_int8)
    emissions = compute_emissions(export_tagger(torch_model, training_context), training_context.batch)
    np.testing.assert_allclose(emissions, compute_float32_emissions(torch_model, training_context.batch), atol=0.1)


def test_emissions_do_not_depend_on_other_texts_in_the_batch(training_context, tagger):
    tokenize = training_context.tokenizer
    texts = [example.text for example in training_context.dev.examples] + ["", "🎉 \ud800 ???", "x" * 500]
    expected = np.concatenate([compute_emissions(tagger, tokenize([text])) for text in texts])
    np.testing.assert_allclose(compute_emissions(tagger, tokenize(texts)), expected, atol=1e-5)


def test_last_entity_of_a_long_sentence_is_found_once(model_directory):
    text = "আজ বৃষ্টি হল " * 400 + "আমরা যাব রংপুর।"
    entities = namkosh.load(model_directory).tag(text)
    assert [(entity.start, entity.text) for entity in entities] == [(len(text) - 6, "রংপুর")]


def test_tagger_can_be_pickled(training_context, tagger):
    batch = training_context.batch
    assert pickle.loads(pickle.dumps(tagger)).predict_spans(batch).to_rows() == tagger.predict_spans(batch).to_rows()


def test_tagging_does_not_import_torch(model_directory):
    code = "import sys, namkosh; assert namkosh.load(sys.argv[1]).tag(sys.argv[2]); assert 'torch' not in sys.modules"
    subprocess.run([sys.executable, "-c", code, model_directory, "আমরা যাব রংপুর।"], check=True)


def test_missing_onnx_runtime_reports_the_install_command(model_directory, monkeypatch):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    with pytest.raises(NamkoshError, match="pip install"):
        SavedModel.load(model_directory)


def test_class_weights_oversampling_and_context_train_and_load(
    training_context, encoder_directory, raw_text_path, tmp_path
):
    options = {"dev": training_context.dev, "raw": raw_text_path, "lang": "bn", "output": tmp_path / "model"}
    settings = {"encoder": encoder_directory, "class_weights": True, "oversample": "PER", "context": 12}
    model = namkosh.train("transformer", training_context.corpora[0], **options, **settings, **QUICK_SETTINGS)
    assert [entity.text for entity in model.tag("সালমা খাতুন কাল সিলেট যাবে।")] == ["সালমা খাতুন", "সিলেট"]
    assert model.tag("") == []
    batcher = SavedModel.load(tmp_path / "model").tagger.emission_model.batcher
    assert len(batcher.build_windows(training_context.tokenizer(["রহিম"]))[0].input_ids) == 3 + 12 + 3


@pytest.mark.parametrize(
    ("settings", "message"),
    [({"oversample": ("ORG",)}, "no label ORG"), ({"context": 8}, "no text to retrieve")],
)
def test_invalid_settings_are_rejected_before_training(training_context, encoder_directory, settings, message):
    with pytest.raises(NamkoshError, match=message):
        training.train_tagger(training_context, TransformerConfig(encoder=str(encoder_directory), **settings))
