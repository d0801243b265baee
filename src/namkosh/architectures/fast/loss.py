"""The training objective of the `fast` kind."""

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from namkosh.architectures.fast.dataset import TrainingBatch
from namkosh.architectures.fast.torch_module import FastNetwork
from namkosh.decoding.tagset import TagSet
from namkosh.decoding.transitions import FORBIDDEN
from namkosh.training.neural.losses import compute_log_partition

_GATE_LOSS_WEIGHT = 0.5
_MIN_ENTITY_PROBABILITY = 0.03
"""A token whose target gives entities more probability than this is scored in training, whatever the gate says."""


def compute_loss(network: FastNetwork, batch: TrainingBatch, tag_set: TagSet, exit_threshold: float) -> Tensor:
    """Return the cross-entropy between the target and the predicted tag sequences, plus the gate's, per token."""
    states = network.compute_states(batch.feature_rows, batch.vectors, batch.window_word_ids)
    gate_logits = network.gate_layer(states)[:, 0]
    entity_probabilities = 1 - batch.targets[:, 0]
    is_candidate = (gate_logits.sigmoid() > exit_threshold / 2) | (entity_probabilities > _MIN_ENTITY_PROBABILITY)
    candidates = (is_candidate & batch.can_be_entity).nonzero()[:, 0]
    emissions = network.compute_emissions(states, batch.sentence_ids, batch.group_ids, candidates)
    sequence_loss = _compute_sequence_loss(emissions, candidates, batch, tag_set) if len(candidates) else 0

    # A gold `O` that also allows the tags of an unannotated label gives the gate no target.
    gate_weights = (batch.targets.sum(1) < 1.5).float()
    gate_loss = binary_cross_entropy_with_logits(gate_logits, entity_probabilities.clamp(0, 1), gate_weights)
    return sequence_loss / len(states) + _GATE_LOSS_WEIGHT * gate_loss


def _compute_sequence_loss(emissions: Tensor, candidates: Tensor, batch: TrainingBatch, tag_set: TagSet) -> Tensor:
    """Return the log-partition minus the target score, summed over the runs of adjacent `candidates`.

    Every other token is `O`, so the runs are independent. A gold run's target score is the log-sum over the tag
    sequences that its annotation allows. Any other run's is the expected score under the teacher's marginals.
    """
    tokens, sentence_ids = torch.stack([candidates, batch.sentence_ids[candidates]]).cpu().numpy()
    run_starts = np.flatnonzero((np.diff(tokens) != 1) | (np.diff(sentence_ids) != 0)) + 1
    run_offsets = np.concatenate([[0], run_starts, [len(tokens)]], dtype=np.int32)
    transitions = torch.zeros(len(tag_set), len(tag_set))
    boundary_transitions = torch.zeros(2, len(tag_set))
    targets = batch.targets.index_select(0, candidates)
    gold_count = int(tokens.searchsorted(batch.gold_token_count))

    loss = compute_log_partition(emissions, transitions, boundary_transitions, run_offsets, tag_set)
    loss = loss - (targets[gold_count:] * emissions[gold_count:]).sum()
    if gold_count:
        gold_emissions = emissions[:gold_count] + targets[:gold_count].log().clamp(min=float(FORBIDDEN))
        gold_offsets = run_offsets[run_offsets <= gold_count]
        loss = loss - compute_log_partition(gold_emissions, transitions, boundary_transitions, gold_offsets, tag_set)
    return loss
