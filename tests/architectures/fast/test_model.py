"""The compiled `fast` network against its PyTorch definition."""

import random
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
import torch

import namkosh
from namkosh.architectures.fast.kernels import NON_ENTITY_FLAGS
from namkosh.architectures.fast.model import FastEmissionModel
from namkosh.architectures.fast.refinement import compute_stem_groups
from namkosh.architectures.fast.torch_module import FastNetwork, NetworkShape
from namkosh.architectures.fast.training import FEATURE_TEMPLATES
from namkosh.architectures.fast.weights import SUFFIX_TABLE_SIZE
from namkosh.components.softmax import build_softmax_tagger
from namkosh.components.vocabulary import HashVocabulary
from namkosh.core.annotation import Corpus, Example, Span
from namkosh.decoding.tagset import TagSet
from namkosh.features.layers import get_neighbor_indices
from namkosh.features.words import LexiconFeatures, WordFeatures
from namkosh.training.embeddings.vectors import load_or_train_vectors

CONTEXT_OFFSETS = (-4, 0, 1)


IS_SUFFIX_CHARACTER = np.isin(np.arange(SUFFIX_TABLE_SIZE), [ord(character) for character in "েরক"])


@pytest.mark.parametrize(
    ("tag_count", "optional_layers"),
    [
        (9, {}),
        (21, {"word_width": 16, "dilations": (2,)}),
        (29, {"dilations": (1, 3), "is_suffix_character": IS_SUFFIX_CHARACTER}),
    ],
)
def test_emissions_match_pytorch(training_context, raw_text_path, tag_count, optional_layers):
    sentences = [example.text for example in training_context.examples]
    batch = training_context.tokenizer(
        [" ".join(sentences[start : start + 5]) for start in range(0, len(sentences), 5)]
    )
    tokens = batch.tokens
    vectors = load_or_train_vectors(replace(training_context, raw_paths=(raw_text_path,)), "fasttext", None)
    lexicons = LexiconFeatures.from_lexicons(training_context.language.lexicons, ())
    features = WordFeatures(FEATURE_TEMPLATES, lexicons, vectors)
    feature_hashes, word_vectors = features.extract_features(batch.words)
    vocabulary = HashVocabulary(np.unique(feature_hashes)[1::2])
    torch.manual_seed(0)
    shape = NetworkShape(32, 48, 64 if tag_count == 29 else 16, CONTEXT_OFFSETS, **optional_layers)
    network = FastNetwork(vocabulary, features.vector_width, shape, tag_count, dropout=0.5).eval().requires_grad_(False)
    network.feature_embeddings.normal_()
    network.padding_projections.normal_()
    feature_rows = vocabulary.find_embedding_rows(feature_hashes).astype(np.int64)
    window_token_ids = get_neighbor_indices(tokens.sentence_offsets, range(-2, 3))
    window_word_ids = np.append(tokens.word_ids, batch.words.n_words)[window_token_ids]
    states = network.compute_states(*map(torch.from_numpy, (feature_rows, word_vectors, window_word_ids)))
    gate_probabilities = network.gate_layer(states)[:, 0].sigmoid().numpy()

    threshold = float(np.median(gate_probabilities))
    weights = network.export_weights(threshold)
    emissions, _ = FastEmissionModel(features, weights).compute_emissions(batch)
    has_passed_gate = emissions[:, 1] > -1e9
    can_be_entity = batch.words.flags[tokens.word_ids] & NON_ENTITY_FLAGS == 0
    is_far_from_threshold = np.abs(gate_probabilities - threshold) > 0.01
    assert 0.2 < has_passed_gate.mean() < 0.8
    assert (has_passed_gate == (gate_probabilities > threshold) & can_be_entity)[is_far_from_threshold].all()

    sentence_ids = np.arange(batch.n_sentences).repeat(np.diff(tokens.sentence_offsets))
    group_ids = compute_stem_groups(
        batch.words, tokens.word_ids, tokens.sentence_text_ids[sentence_ids], IS_SUFFIX_CHARACTER
    )
    indices = (sentence_ids, group_ids.astype(np.int64), np.flatnonzero(has_passed_gate))
    expected = network.compute_emissions(states, *map(torch.from_numpy, indices)).numpy()
    np.testing.assert_allclose(emissions[has_passed_gate, :tag_count], expected, atol=0.03)

    with_common_words = FastEmissionModel(features, weights, ["আজ", "রহিম", "সাগর", "।", "আজ"])
    assert (with_common_words.compute_emissions(batch)[0] == emissions).all()
    no_candidates = torch.from_numpy(sentence_ids), torch.from_numpy(indices[1]), torch.empty(0, dtype=torch.long)
    assert network.compute_emissions(states, *no_candidates).shape == (0, tag_count)

    # Decoding only the runs of candidates gives what decoding whole sentences gives.
    tag_set = TagSet.from_labels("BIOES", list("ABCDEFG"[: tag_count // 4]))
    gated_tagger = build_softmax_tagger(tag_set, with_common_words)
    dense_tagger = build_softmax_tagger(tag_set, SimpleNamespace(compute_emissions=with_common_words.compute_emissions))
    expected_spans = dense_tagger.predict_spans(batch).to_rows()
    assert len(expected_spans) > 20
    np.testing.assert_allclose(gated_tagger.predict_spans(batch).to_rows(), expected_spans, atol=1e-4)
    np.testing.assert_allclose(gated_tagger.compute_marginals(batch), dense_tagger.compute_marginals(batch), atol=1e-4)


def test_stem_groups_join_inflected_forms_within_one_text(training_context):
    batch = training_context.tokenizer(["সাগর রহিম সাগরের রহিমা রহিমকে", "সাগর"])
    text_ids = np.array([0, 0, 0, 0, 0, 1], np.int32)
    group_ids = compute_stem_groups(batch.words, batch.tokens.word_ids, text_ids, IS_SUFFIX_CHARACTER)
    assert group_ids.tolist() == [0, 1, 0, 2, 1, 3]


def make_two_mention_examples(count, seed):
    """Return texts in which only the first sentence tells the label of an invented name that the second repeats."""
    rng = random.Random(seed)
    examples = []
    for _ in range(count):
        name = "".join(rng.choices("খগঘচছজঝপফবভম", k=5))
        opening, label = rng.choice([("জনাব ", "PER"), ("জেলা ", "LOC")])
        text = f"{opening}{name} এল। আজ বৃষ্টি হল। আমরা {name} চিনি।"
        spans = tuple(Span(start, start + len(name), label) for start in (text.index(name), text.rindex(name)))
        examples.append(Example(text, spans))
    return Corpus.from_examples(examples)


def test_pooling_carries_a_label_to_other_mentions_in_the_same_text_only(tmp_path):
    dev = make_two_mention_examples(40, seed=1)
    options = {"lang": "bn", "dev": dev, "epochs": 5, "learning_rate": 0.02, "output": tmp_path / "model"}
    plain = namkosh.train("fast", make_two_mention_examples(400, seed=0), **options)
    pooled = namkosh.train("fast", make_two_mention_examples(400, seed=0), pool_mentions=True, **options)
    assert namkosh.evaluate(dev, model=plain).strict.f1 < 0.85
    assert namkosh.evaluate(dev, model=pooled).strict.f1 > 0.97
    sentences = [sentence for example in dev.examples for sentence in example.text.split("। ")]
    assert list(pooled.tag_many(sentences)) == [pooled.tag(sentence) for sentence in sentences]
