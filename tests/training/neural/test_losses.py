from itertools import pairwise, product

import numpy as np
import pytest
import torch

from namkosh.decoding.tagset import TagSet
from namkosh.training.neural.losses import compute_crf_loss, compute_dice_loss, compute_focal_loss, compute_token_losses

TAG_SET = TagSet.from_labels("IOB2", ["LOC", "PER"])


@pytest.mark.parametrize("annotated_labels", [("LOC", "PER"), ("LOC",)])
def test_crf_loss_and_gradients_match_enumeration(annotated_labels):
    torch.manual_seed(0)
    sentence_offsets = np.array([0, 3, 4, 6], np.int32)
    allowed_tags = TAG_SET.get_compatible_tags(np.array([1, 2, 0, 0, 0, 1]), annotated_labels)
    potentials = [torch.randn(row_count, 5, requires_grad=True) for row_count in (6, 5, 2)]
    emissions, transitions, boundary_transitions = potentials
    expected = 0
    for start, end in pairwise(sentence_offsets):
        tokens = range(start, end)
        path_scores = {}
        for path in product(range(5), repeat=end - start):
            if all(TAG_SET.allowed_transitions[pair] for pair in pairwise((0, *path, 0))):
                score = emissions[tokens, path].sum() + sum(transitions[pair] for pair in pairwise(path))
                path_scores[path] = score + boundary_transitions[0, path[0]] + boundary_transitions[1, path[-1]]
        gold_scores = [score for path, score in path_scores.items() if allowed_tags[tokens, path].all()]
        expected += (torch.stack(list(path_scores.values())).logsumexp(0) - torch.stack(gold_scores).logsumexp(0)) / 6
    loss = compute_crf_loss(*potentials, torch.from_numpy(allowed_tags), sentence_offsets, TAG_SET)
    torch.testing.assert_close(loss, expected)
    torch.testing.assert_close(torch.autograd.grad(loss, potentials), torch.autograd.grad(expected, potentials))


def test_token_losses_match_their_formulas():
    logits = torch.tensor([[0.9, 0.1], [0.4, 0.6]]).log()
    allowed_tags = torch.eye(2, dtype=torch.bool)
    torch.testing.assert_close(compute_token_losses(logits, allowed_tags), -torch.tensor([0.9, 0.6]).log())
    expected_focal_loss = -(0.01 * np.log(0.9) + 0.16 * np.log(0.6)) / 2
    assert compute_focal_loss(logits, allowed_tags).item() == pytest.approx(expected_focal_loss)
    expected_dice_loss = 1 - (2 * 0.6 + 1) / (0.01 + 0.36 + 1 + 1)
    assert compute_dice_loss(logits, allowed_tags).item() == pytest.approx(expected_dice_loss, abs=1e-6)


def test_predicting_an_unannotated_label_has_no_loss():
    allowed_tags = torch.from_numpy(TAG_SET.get_compatible_tags(np.array([0, 0]), ["LOC"]))
    person_loss, location_loss = compute_token_losses(30 * torch.eye(5)[[3, 1]], allowed_tags)
    assert person_loss < 1e-6
    assert location_loss > 20
