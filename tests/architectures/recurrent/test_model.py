import numpy as np
import pytest
import torch

from namkosh.architectures.recurrent.config import RecurrentConfig
from namkosh.architectures.recurrent.model import MAX_CHARACTERS
from namkosh.architectures.recurrent.torch_module import RecurrentNetwork
from namkosh.architectures.recurrent.training import build_vocabulary
from namkosh.decoding.tagset import TagSet
from namkosh.features.vectors import WordVectors
from namkosh.text.normalization import normalize_words


@pytest.mark.parametrize("cell", ["gru", "lstm"])
@pytest.mark.parametrize("cnn", [True, False])
@pytest.mark.parametrize("crf", [True, False])
def test_emissions_match_pytorch(training_context, cell, cnn, crf):
    torch.manual_seed(0)
    vectors = WordVectors.from_matrix(["আজ", "কাল", "অচেনা"], torch.randn(3, 20).numpy()) if cnn != crf else None
    vocabulary = build_vocabulary(training_context.batch, vectors)
    tag_set = TagSet.from_labels("BIOES", training_context.labels)
    network = RecurrentNetwork(RecurrentConfig(cell=cell, cnn=cnn, crf=crf, width=8), vocabulary, tag_set).eval()
    dev_texts = [example.text for example in training_context.dev.examples]
    batch = training_context.tokenizer(["আজ", "", "অচেনা Word ১২ " + "ক" * 40, *dev_texts])
    with torch.no_grad():
        lengths = np.diff(batch.tokens.sentence_offsets)
        expected = network(vocabulary.encode_words(batch.words), batch.tokens.word_ids, lengths)
    emissions, _ = network.export_tagger().emission_model.compute_emissions(batch)
    np.testing.assert_allclose(emissions, expected, atol=1e-5)


@pytest.mark.parametrize("middle_length", [MAX_CHARACTERS - 4, MAX_CHARACTERS - 3, 99])
def test_character_ids_include_both_ends_of_a_long_word(training_context, middle_length):
    words = normalize_words([first + "ক" * middle_length + last for first, last in ("রর", "রল", "লর")])
    character_ids = build_vocabulary(training_context.batch, None).encode_words(words).character_ids
    assert len(np.unique(character_ids, axis=0)) == 3
