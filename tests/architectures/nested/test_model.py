import random

import numpy as np
import torch

from namkosh.architectures.nested.config import NestedConfig
from namkosh.architectures.nested.model import resolve_crossing_spans
from namkosh.architectures.nested.torch_module import BiLstmNetwork
from namkosh.features.vectors import WordVectors
from namkosh.text.spans import TokenSpans


def test_bilstm_states_match_pytorch(training_context):
    torch.manual_seed(0)
    batch = training_context.batch
    vectors = WordVectors.from_matrix(["রহিম", "আজ"], np.random.default_rng(0).normal(size=(2, 16)))
    network = BiLstmNetwork(training_context, vectors, NestedConfig(layers=3, width=8), output_width=5).eval()
    expected = network(np.arange(batch.n_sentences)).detach()
    np.testing.assert_allclose(network.export_encoder().compute_emissions(batch)[0], expected, atol=1e-5)


def is_conflict(span, other):
    first, second = sorted([span, other])
    return span[:3] == other[:3] or first[0] < second[0] < first[1] < second[1]


def test_higher_scoring_span_wins_a_crossing():
    rng = random.Random(0)
    for _ in range(200):
        spans = []
        for rank in range(12):
            start = rng.randrange(9)
            spans.append((start, start + rng.randint(1, 4), rng.randrange(2), rank / 16))
        expected = []
        for span in reversed(spans):
            if not any(is_conflict(span, other) for other in expected):
                expected.append(span)
        expected.sort(key=lambda span: (span[0], -span[1]))
        assert resolve_crossing_spans(TokenSpans.from_rows(spans), 12).to_rows() == expected
