"""Losses over `(n_tokens, n_tags)` scores.

`allowed_tags` has that shape too, and marks the tags that agree with the gold: see
`TrainingContext.compute_allowed_tags`.
"""

from typing import Any, cast

import numpy as np
import torch
from torch import Tensor

from namkosh.core.array_types import Int32Array
from namkosh.decoding.forward_backward import compute_expectations
from namkosh.decoding.tagset import TagSet
from namkosh.decoding.transitions import FORBIDDEN, Transitions
from namkosh.kernels.simd import pad_to_simd_width


class _LogPartition(torch.autograd.Function):
    """The gradients of the log-partition are the expected counts, which forward-backward computes anyway."""

    @staticmethod
    def forward(
        ctx: Any,
        emissions: Tensor,
        transitions: Tensor,
        boundary_transitions: Tensor,
        sentence_offsets: Int32Array,
        tag_set: TagSet,
    ) -> Tensor:
        emission_array, transition_array, boundary_array = (
            potentials.detach().float().cpu().numpy() for potentials in (emissions, transitions, boundary_transitions)
        )
        with np.errstate(over="ignore"):  # Diverged weights give NaN, which the training loop reports.
            expectations = compute_expectations(
                pad_to_simd_width(emission_array, float(FORBIDDEN)),
                sentence_offsets,
                Transitions.from_log_potentials(tag_set, transition_array, boundary_array),
            )
        marginals = expectations.marginals[:, : len(tag_set)]
        transition_counts = expectations.transition_counts[:, : len(tag_set)]
        first_tag_counts = marginals[sentence_offsets[:-1]].sum(0)
        last_tag_counts = marginals[sentence_offsets[1:] - 1].sum(0)
        expected_counts = (marginals, transition_counts, np.stack([first_tag_counts, last_tag_counts]))
        ctx.save_for_backward(*(torch.from_numpy(counts).to(emissions.device) for counts in expected_counts))
        return torch.tensor(expectations.log_partition, dtype=torch.float32, device=emissions.device)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        return *(gradient * counts for counts in ctx.saved_tensors), None, None


def compute_log_partition(
    emissions: Tensor, transitions: Tensor, boundary_transitions: Tensor, sentence_offsets: Int32Array, tag_set: TagSet
) -> Tensor:
    """Return the log of the sum over a sentence's legal tag sequences, summed over the sentences.

    `transitions` is `(n_tags, n_tags)`, and `boundary_transitions` is `(2, n_tags)`, for the first and the last tag.
    """
    arguments = (emissions, transitions, boundary_transitions, sentence_offsets, tag_set)
    return cast(Tensor, _LogPartition.apply(*arguments))


def compute_crf_loss(
    emissions: Tensor,
    transitions: Tensor,
    boundary_transitions: Tensor,
    allowed_tags: Tensor,
    sentence_offsets: Int32Array,
    tag_set: TagSet,
) -> Tensor:
    """Return the negative log-probability of the tag sequences within `allowed_tags`, per token."""
    gold_emissions = emissions.float().masked_fill(~allowed_tags, float(FORBIDDEN))
    log_partition = compute_log_partition(emissions, transitions, boundary_transitions, sentence_offsets, tag_set)
    gold_score = compute_log_partition(gold_emissions, transitions, boundary_transitions, sentence_offsets, tag_set)
    return (log_partition - gold_score) / len(emissions)


def compute_token_losses(logits: Tensor, allowed_tags: Tensor) -> Tensor:
    """Return the negative log of the total probability of `allowed_tags`. Shape: `(n_tokens,)`."""
    return -logits.float().log_softmax(1).masked_fill(~allowed_tags, -torch.inf).logsumexp(1)


def compute_focal_loss(logits: Tensor, allowed_tags: Tensor) -> Tensor:
    """Return the mean cross-entropy times `(1 - p)²`, which reduces the weight of the many easy tokens."""
    losses = compute_token_losses(logits, allowed_tags)
    return (torch.expm1(-losses).square() * losses).mean()


def compute_dice_loss(logits: Tensor, allowed_tags: Tensor) -> Tensor:
    """Return one minus the soft F1 of the tags other than `O`."""
    gold = logits.detach().float().masked_fill(~allowed_tags, -torch.inf).softmax(1)[:, 1:]
    predicted = logits.float().softmax(1)[:, 1:]
    return 1 - (2 * (predicted * gold).sum() + 1) / (predicted.square().sum() + gold.square().sum() + 1)
