import numpy as np
import torch

from namkosh.architectures.sentence_classifier.model import SentenceClassifierTagger, encode_tokens
from namkosh.architectures.sentence_classifier.torch_module import SentenceClassifierNetwork
from namkosh.training.neural.feature_counts import build_word_vocabulary
from namkosh.training.neural.tensors import export_weights


def test_predictions_match_pytorch(training_context):
    batch = training_context.batch
    vocabulary = build_word_vocabulary(batch)
    torch.manual_seed(0)
    network = SentenceClassifierNetwork(vocabulary.n_rows, 10, 3).eval()
    torch.nn.init.normal_(network.word_embeddings.weight)
    logits = network(encode_tokens(vocabulary, batch), np.diff(batch.tokens.sentence_offsets))
    expected = logits.softmax(1).detach().numpy()
    spans = SentenceClassifierTagger(("a", "b", "c"), vocabulary, export_weights(network)).predict_spans(batch)
    np.testing.assert_allclose(spans.scores, expected.max(1), atol=1e-5)
    np.testing.assert_allclose(spans.scores, expected[np.arange(len(expected)), spans.label_ids], atol=1e-5)
