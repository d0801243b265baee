"""The NumPy decoders against the PyTorch ones, and both against brute-force definitions."""

from itertools import pairwise

import numpy as np
import pytest
import torch

from namkosh.architectures.nested import decoders
from namkosh.architectures.nested.dataset import TrainingBatch
from namkosh.architectures.nested.torch_decoders import HEAD_STATE_WIDTH, BubbleDecoder, SpanDecoder
from namkosh.training.neural.losses import compute_crf_loss
from namkosh.training.neural.tensors import export_weights


@pytest.fixture(autouse=True)
def use_small_chunks(monkeypatch):
    monkeypatch.setattr(decoders, "CHUNK_SIZE", 5)
    torch.manual_seed(0)
    with torch.no_grad():
        yield


def test_span_scores_match_pytorch():
    sentence_offsets = np.array([0, 1, 10, 13, 24], np.int32)
    decoder = SpanDecoder(label_count=3, max_width=4)
    decoder.output_layer.bias.zero_()
    decoder.width_embeddings.normal_()
    states = torch.randn(24, SpanDecoder.input_width)
    spans = [
        (start, end)
        for sentence_start, sentence_end in pairwise(sentence_offsets)
        for start in range(sentence_start, sentence_end)
        for end in range(start + 1, min(start + 4, sentence_end) + 1)
    ]
    starts, ends = np.array(spans, np.intp).T
    span_probabilities = decoder(states, starts, ends - starts).sigmoid().tolist()
    expected = {
        (*span, label_id): probability
        for span, probabilities in zip(spans, span_probabilities, strict=True)
        for label_id, probability in enumerate(probabilities)
        if probability > 0.5 or probability == max(probabilities) > 0.3
    }
    decoded = decoders.decode_all_spans(export_weights(decoder), states.numpy(), sentence_offsets, 4, 0.3)
    assert len(expected) > 30
    assert {row[:3]: row[3] for row in decoded.to_rows()} == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("has_pointer_lstm", [True, False])
@pytest.mark.parametrize(("side", "step"), [("left", -1), ("right", 1)])
def test_boundary_probabilities_score_whole_iobe_sequences(has_pointer_lstm, side, step):
    decoder = BubbleDecoder(label_count=2, max_width=4, alpha=1, has_pointer_lstm=has_pointer_lstm)
    states = torch.randn(9, 64)
    head_tokens = np.array([5, 1])
    lengths = np.array([4, 2])
    probabilities = decoders.predict_boundaries(export_weights(decoder), side, states.numpy(), head_tokens, lengths)
    expected = decoder.score_boundaries(side, states, head_tokens, lengths).exp()
    np.testing.assert_allclose(probabilities, expected, atol=1e-5)

    path_states = states[[5 + step * distance for distance in range(4)]]
    if has_pointer_lstm:
        path_states, _ = decoder.pointer_lstms[side](path_states)
    inside, outside, boundary = decoder.pointer_layers[side](path_states).T
    scores = [inside[:distance].sum() + boundary[distance] + outside[distance + 1 :].sum() for distance in range(4)]
    np.testing.assert_allclose(probabilities[0], torch.stack(scores).softmax(0), atol=1e-5)


@pytest.mark.parametrize("alpha", [0, 1, 2.5])
def test_bubble_loss_matches_equations_1_to_3(alpha):
    decoder = BubbleDecoder(label_count=2, max_width=6, alpha=alpha, has_pointer_lstm=True)
    states = 3 * torch.randn(6, BubbleDecoder.input_width)
    sentence_offsets = np.array([0, 6], np.int32)
    bubbles = {(1, 5, 0): [1, 3, 4], (2, 3, 1): [2]}

    def score_boundary(side, token, length, distance):
        pointer_states = states[:, HEAD_STATE_WIDTH:]
        return decoder.score_boundaries(side, pointer_states, np.array([token]), np.array([length]))[0, distance]

    logits = decoder.output_layer(states[:, :HEAD_STATE_WIDTH].relu())
    probabilities = logits.softmax(1)
    allowed_tags = torch.tensor([[True, False, False]] * 6)
    bubble_loss = -probabilities[0, 0].log() - probabilities[5, 0].log()
    for (start, end, label_id), tokens in bubbles.items():
        tag_id = label_id + 1
        for token in tokens:
            weight = (probabilities[token, tag_id] / probabilities[tokens, tag_id].max()) ** alpha
            left_score = score_boundary("left", token, token + 1, token - start)
            right_score = score_boundary("right", token, 6 - token, end - 1 - token)
            head_loss = -probabilities[token, tag_id].log() - left_score - right_score
            bubble_loss += weight * head_loss - (1 - weight) * probabilities[token, 0].log()
            allowed_tags[token, 0] = weight < 1
            allowed_tags[token, tag_id] = True
    transitions = (decoder.transitions, decoder.boundary_transitions)
    crf_loss = compute_crf_loss(logits, *transitions, allowed_tags, sentence_offsets, decoder.head_tag_set)
    batch = TrainingBatch(sentence_offsets, np.array(list(bubbles)), np.ones((6, 2), bool))
    assert decoder.compute_loss(states, batch).item() == pytest.approx((bubble_loss / 6 + crf_loss).item(), rel=1e-4)
