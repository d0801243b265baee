"""The teacher's recipe, from a tiny BERT encoder to stored labels."""

from types import SimpleNamespace

import numpy as np
import pytest
import torch
import transformers

from namkosh.features.vectors import WordVectors
from recipes.standoff import CORE_LABELS, LABELS, TextSet, build_span_array, compute_f1, select_best_spans
from recipes.vectors import VECTOR_WIDTH

pytest.importorskip("onnxruntime")

from recipes.teacher import encoder, labelling, span_model, training, windows


@pytest.fixture
def bert_directory(training_context, tmp_path):
    words = sorted(set(training_context.batch.get_token_texts()))
    subwords = ["[PAD]", *(f"[unused{index}]" for index in range(99)), "[UNK]", "[CLS]", "[SEP]", "[MASK]", *words]
    directory = tmp_path / "bert"
    vocabulary = {subword: index for index, subword in enumerate(subwords)}
    transformers.BertTokenizer(vocab=vocabulary, do_lower_case=False).save_pretrained(directory)
    sizes = {"hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 16}
    torch.manual_seed(0)
    config = transformers.BertConfig(vocab_size=len(subwords), initializer_range=0.3, **sizes)
    transformers.BertModel(config).save_pretrained(directory)
    return directory


@pytest.fixture(autouse=True)
def use_one_frozen_layer(monkeypatch):
    monkeypatch.setattr(encoder, "FROZEN_LAYER_COUNT", 1)


def convert_to_text_set(name, examples, marked_labels):
    spans = build_span_array(example.spans for example in examples)
    return TextSet(name, "bn", [example.text for example in examples], spans, marked_labels)


@torch.no_grad()
def test_encoder_equals_bert_if_each_token_is_one_subword(bert_directory):
    subword_ids = torch.tensor([[windows.OPENING_ID, 110, 111, 112, 102], [windows.OPENING_ID, 113, 102, 0, 0]])
    positions = torch.tensor([1, 2, 3, 6])
    model = encoder.Encoder(str(bert_directory))
    states = model.encode_tokens(model.pool_subwords(subword_ids, positions, positions), torch.zeros(4, model.width))
    expected = transformers.AutoModel.from_pretrained(bert_directory)(subword_ids, subword_ids != 0).last_hidden_state
    torch.testing.assert_close(states, expected.flatten(0, 1)[positions], atol=1e-4, rtol=0)


@torch.no_grad()
def test_quantized_layer_is_close_despite_an_outlying_channel():
    torch.manual_seed(0)
    linear = torch.nn.Linear(64, 32).requires_grad_(False)
    inputs = torch.randn(200, 64)
    inputs[:, 0] += 100
    assert (encoder.QuantizedLinear(linear, inputs[:100])(inputs[100:]) - linear(inputs[100:])).abs().max() < 0.05


def test_teacher_learns_and_never_labels_a_text_twice(training_context, bert_directory, tmp_path, monkeypatch):
    train = convert_to_text_set("bn-labelled", training_context.examples, LABELS)
    dev = convert_to_text_set("bn-dev", training_context.dev.examples, CORE_LABELS)
    sources = SimpleNamespace(work_directory=tmp_path, read_training_sets=lambda _: [train])
    words = training_context.batch.words.decode_keys()
    vectors = WordVectors.from_matrix(words, np.random.default_rng(0).normal(size=(len(words), VECTOR_WIDTH)))
    monkeypatch.setattr(labelling, "LANGUAGES", ["bn"])
    monkeypatch.setattr(labelling, "load_vectors", lambda *_: vectors)
    monkeypatch.setitem(training.PASS_COUNTS, "labelled", 15)
    monkeypatch.setattr(span_model, "_WINDOWS_PER_STEP", 1)
    monkeypatch.setattr(span_model, "_HEAD_LEARNING_RATE", 0.003)
    monkeypatch.setattr(span_model, "_ENCODER_LEARNING_RATE", 0.003)
    spans = labelling.Teacher(sources, str(bert_directory)).label_texts(dev)
    assert compute_f1(dev.spans, select_best_spans(spans)) > 90

    monkeypatch.delattr(labelling, "predict_spans")
    assert labelling.Teacher(sources, str(bert_directory)).label_texts(dev).tolist() == spans.tolist()
