"""The decoders of `decoders.py` in PyTorch, with their losses."""

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from namkosh.architectures.nested.dataset import TrainingBatch, find_innermost_spans
from namkosh.architectures.nested.decoders import (
    BOUNDARY,
    INSIDE,
    OUTSIDE,
    POINTER_TAG_COUNT,
    SIDE_STEPS,
    build_head_tag_set,
    build_pointer_paths,
    compute_max_span_widths,
)
from namkosh.components.rnn import IndexArray
from namkosh.training.neural.layers import run_rnn
from namkosh.training.neural.losses import compute_crf_loss, compute_token_losses
from namkosh.training.neural.tensors import to_array, to_tensor

SPAN_STATE_WIDTH = 128
HEAD_STATE_WIDTH = 192
POINTER_STATE_WIDTH = 64
MAX_UNSAMPLED_WIDTH = 3
"""Training scores every span of up to this many tokens, and an importance-weighted sample of the wider ones."""


class SpanDecoder(nn.Module):
    """Classifies every span. Each label is a separate binary decision, so the same tokens can have two."""

    input_width = 3 * SPAN_STATE_WIDTH
    default_threshold = 0.5

    def __init__(self, label_count: int, max_width: int) -> None:
        super().__init__()
        self.max_width = max_width
        self.width_embeddings = nn.Parameter(torch.zeros(max_width, SPAN_STATE_WIDTH))
        self.product_weights = nn.Parameter(torch.full((SPAN_STATE_WIDTH,), 0.5))
        self.output_layer = nn.Linear(SPAN_STATE_WIDTH, label_count)
        nn.init.constant_(self.output_layer.bias, -5)

    def forward(self, states: Tensor, starts: IndexArray, widths: IndexArray) -> Tensor:
        """Return `(n_spans, n_labels)` logits, given `(n_tokens, input_width)` `states` and the spans to score."""
        start_states, end_states, inner_states = states.float().chunk(3, 1)
        prefix_sums = nn.functional.pad(inner_states.cumsum(0), (0, 0, 1, 0))
        start_table = torch.cat([start_states, prefix_sums[:-1]], 1)
        span_starts, sums_before = start_table.index_select(0, to_tensor(starts)).chunk(2, 1)
        end_table = torch.cat([end_states, prefix_sums[1:]], 1)
        span_ends, sums_after = end_table.index_select(0, to_tensor(starts + widths - 1)).chunk(2, 1)
        means = (sums_after - sums_before) / to_tensor(widths)[:, None]
        width_embeddings = self.width_embeddings.index_select(0, to_tensor(widths - 1))
        hidden = span_starts + span_ends * (1 + span_starts * self.product_weights) + means + width_embeddings
        logits: Tensor = self.output_layer(hidden.relu())
        return logits.float()

    def compute_loss(self, states: Tensor, batch: TrainingBatch) -> Tensor:
        """Return an unbiased estimate of the binary cross-entropy over all spans and labels, per token."""
        gold_starts, gold_ends, gold_label_ids = batch.spans.T
        max_widths = compute_max_span_widths(batch.sentence_offsets, 1, self.max_width)
        starts, width_indices = np.nonzero(np.arange(self.max_width) < max_widths[:, None])
        widths = width_indices + 1

        # A span between the boundaries of gold spans is a hard negative, so it is always sampled.
        has_gold_boundaries = np.isin(starts, gold_starts) & np.isin(starts + widths, gold_ends)
        width_probabilities = np.minimum(MAX_UNSAMPLED_WIDTH / widths, 1) ** 2
        sampling_probabilities = np.where(has_gold_boundaries, 1, width_probabilities).astype(np.float32)
        is_sampled = torch.rand(len(starts)).numpy() < sampling_probabilities
        starts = starts[is_sampled]
        widths = widths[is_sampled]

        span_keys = starts * self.max_width + widths
        gold_rows = span_keys.searchsorted(gold_starts * self.max_width + gold_ends - gold_starts)
        targets = np.zeros((len(starts), self.output_layer.out_features), np.float32)
        targets[gold_rows, gold_label_ids] = 1
        loss_weights = batch.is_annotated[starts] / sampling_probabilities[is_sampled, None]
        total_loss = nn.functional.binary_cross_entropy_with_logits(
            self(states, starts, widths), to_tensor(targets), to_tensor(loss_weights), reduction="sum"
        )
        return total_loss / len(states)


class BubbleDecoder(nn.Module):
    """The decoder of HelaNER 2.0 (Priyadarshana and Ranathunga), section III, as `docs/papers.md` interprets it."""

    input_width = HEAD_STATE_WIDTH + POINTER_STATE_WIDTH
    default_threshold = 0.35

    def __init__(self, label_count: int, max_width: int, alpha: float, has_pointer_lstm: bool) -> None:
        super().__init__()
        self.max_width = max_width
        self.alpha = alpha
        self.head_tag_set = build_head_tag_set(label_count)
        tag_count = len(self.head_tag_set)
        self.output_layer = nn.Linear(HEAD_STATE_WIDTH, tag_count)
        self.transitions = nn.Parameter(torch.zeros(tag_count, tag_count))
        self.boundary_transitions = nn.Parameter(torch.zeros(2, tag_count))
        self.pointer_lstms = nn.ModuleDict(
            {side: nn.LSTM(POINTER_STATE_WIDTH, POINTER_STATE_WIDTH) for side in SIDE_STEPS if has_pointer_lstm}
        )
        self.pointer_layers = nn.ModuleDict(
            {side: nn.Linear(POINTER_STATE_WIDTH, POINTER_TAG_COUNT) for side in SIDE_STEPS}
        )

    def score_boundaries(self, side: str, states: Tensor, head_tokens: IndexArray, lengths: IndexArray) -> Tensor:
        """Return the log of `decoders.predict_boundaries`. Shape: `(n_heads, max_length)`."""
        token_ids, path_mask = build_pointer_paths(head_tokens, lengths, SIDE_STEPS[side])
        path_states = states.index_select(0, to_tensor(token_ids))
        if self.pointer_lstms:
            path_states = run_rnn(self.pointer_lstms[side], path_states, lengths)  # type: ignore[arg-type]
        path_scores = self.pointer_layers[side](path_states).float()
        tag_scores = path_scores.new_zeros(path_mask.size, POINTER_TAG_COUNT)
        tag_scores = tag_scores.index_copy(0, to_tensor(np.flatnonzero(path_mask)), path_scores)
        tag_scores = tag_scores.view(*path_mask.shape, POINTER_TAG_COUNT)
        inside_scores = (tag_scores[..., INSIDE] - tag_scores[..., OUTSIDE]).cumsum(1)
        logits: Tensor = inside_scores + tag_scores[..., BOUNDARY] - tag_scores[..., INSIDE]
        return logits.masked_fill(~to_tensor(path_mask), -torch.inf).log_softmax(1)

    def compute_loss(self, states: Tensor, batch: TrainingBatch) -> Tensor:
        """Return the paper's bubble loss (equations 1 to 3) plus the head-word CRF's loss, per token."""
        logits = self.output_layer(states[:, :HEAD_STATE_WIDTH].relu()).float()
        allowed_tags = np.concatenate([np.ones((len(states), 1), np.bool_), ~batch.is_annotated], 1)
        nil_losses = compute_token_losses(logits, to_tensor(allowed_tags))
        bubble_loss = nil_losses.sum()
        innermost_span_ids = find_innermost_spans(batch.spans, len(states))
        token_ids = np.flatnonzero(innermost_span_ids >= 0)
        if len(token_ids):
            span_ids = innermost_span_ids[token_ids]
            tag_ids = batch.spans[span_ids, 2] + 1
            label_losses = -logits.log_softmax(1)[to_tensor(token_ids), to_tensor(tag_ids)]
            bubble_weights = self._compute_bubble_weights(label_losses, span_ids)
            boundary_losses = self._compute_boundary_losses(states[:, HEAD_STATE_WIDTH:], batch, token_ids, span_ids)
            head_losses = label_losses + boundary_losses  # Equation 2.
            # Equation 1, given that the sum above already has every token's loss as NIL.
            loss_differences = head_losses - nil_losses[to_tensor(token_ids)]
            bubble_loss = bubble_loss + (to_tensor(bubble_weights) * loss_differences).sum()
            # For the CRF, a token with full weight must be a head word, and the rest of its bubble may be.
            allowed_tags[token_ids[bubble_weights == 1]] = False
            allowed_tags[token_ids, tag_ids] = True
        crf_loss = compute_crf_loss(
            logits,
            self.transitions,
            self.boundary_transitions,
            to_tensor(allowed_tags),
            batch.sentence_offsets,
            self.head_tag_set,
        )
        return bubble_loss / len(states) + crf_loss

    def _compute_bubble_weights(self, label_losses: Tensor, span_ids: IndexArray) -> NDArray[np.floating]:
        """Return equation 3: each token's label probability over the highest in its bubble, to the power `alpha`."""
        losses = to_array(label_losses)
        min_losses = np.full(span_ids.max() + 1, np.inf, np.float32)
        np.minimum.at(min_losses, span_ids, losses)
        return np.exp(self.alpha * (min_losses[span_ids] - losses))

    def _compute_boundary_losses(
        self, pointer_states: Tensor, batch: TrainingBatch, token_ids: IndexArray, span_ids: IndexArray
    ) -> Tensor:
        """Return the negative log-probability of both gold boundaries, with each of `token_ids` as the head word."""
        starts, ends, _ = batch.spans[span_ids].T
        gold_distances = {"left": token_ids - starts, "right": ends - 1 - token_ids}
        losses = []
        for side, step in SIDE_STEPS.items():
            lengths = compute_max_span_widths(batch.sentence_offsets, step, self.max_width)[token_ids]
            log_probabilities = self.score_boundaries(side, pointer_states, token_ids, lengths)
            losses.append(-log_probabilities.gather(1, to_tensor(gold_distances[side])[:, None])[:, 0])
        return torch.stack(losses).sum(0)
