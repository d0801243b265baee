"""The teacher: an encoder that gives each token a distribution over the spans that could start there, or none."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from namkosh.core.annotation import Corpus
from namkosh.languages import GENERIC_LANGUAGE_CODE, get_language
from namkosh.training.context import TrainingContext
from namkosh.training.neural.batching import expand_ranges
from namkosh.training.neural.loop import Schedule, TrainingTask, train_module
from namkosh.training.neural.tensors import DEVICE
from recipes.sources import LANGUAGES
from recipes.standoff import LABELS, SPAN_DTYPE, SpanArray, TextSet
from recipes.teacher.encoder import Encoder
from recipes.teacher.windows import WINDOW_WIDTH, Windows

MAX_SPAN_TOKENS = 16
MIN_PROBABILITY = 0.04
"""Less probable spans are not stored."""
_HEAD_WIDTH = 192
_WINDOWS_PER_STEP = 7
_ENCODER_LEARNING_RATE = 1e-4
_HEAD_LEARNING_RATE = 1e-3


class WindowBatch(NamedTuple):
    """A few windows, with their tokens end to end."""

    subword_ids: np.ndarray
    """(window_count, WINDOW_WIDTH)"""
    conventions: np.ndarray
    """(token_count,) 0 stands for the shipped models' policy."""
    language_ids: np.ndarray
    """(token_count,) Indices into `LANGUAGES`."""
    first_positions: np.ndarray
    """(token_count,) Indices into the flattened `subword_ids`, as are `last_positions`."""
    last_positions: np.ndarray
    segments: np.ndarray
    """(token_count,) Equal for the tokens of one text in one window. No span leaves its segment."""
    vectors: np.ndarray


class SpanModel(nn.Module):
    """Score spans by their first and last tokens' states, and by the labels of the tokens inside them.

    Corpora disagree on titles, demonyms and edges, so a learnt vector tells the encoder whose convention to follow.
    Word vectors from the raw text supply what the encoder lacks, above all in Assamese and Bodo.
    """

    def __init__(self, encoder: Encoder, convention_count: int, vector_width: int) -> None:
        super().__init__()
        self.encoder = encoder
        self.conventions = nn.Parameter(torch.zeros(convention_count, encoder.width))
        self.vector_layer = nn.Linear(len(LANGUAGES) * vector_width, 2 * _HEAD_WIDTH)
        self.vector_output = nn.Linear(2 * _HEAD_WIDTH, encoder.width, bias=False)
        nn.init.zeros_(self.vector_output.weight)
        self.projection = nn.Linear(encoder.width + 2 * _HEAD_WIDTH, 2 * _HEAD_WIDTH + 2 + len(LABELS))
        self.width_embeddings = nn.Parameter(torch.zeros(MAX_SPAN_TOKENS, _HEAD_WIDTH))
        self.output = nn.Linear(_HEAD_WIDTH, len(LABELS))

    def forward(self, batch: WindowBatch) -> tuple[Tensor, Tensor]:
        """Return each token's span logits, `1 + MAX_SPAN_TOKENS * label_count` wide, and its label logits."""
        ids, conventions, language_ids, first_positions, last_positions, segments = (
            torch.from_numpy(array).to(DEVICE).long() for array in batch[:-1]
        )
        vectors = torch.from_numpy(batch.vectors).to(DEVICE).float() * batch.vectors.shape[1] ** 0.5
        vectors = nn.functional.one_hot(language_ids, len(LANGUAGES))[:, :, None] * vectors[:, None]
        vector_states = self.vector_layer(vectors.flatten(1)).relu()
        states = self.encoder.encode_tokens(
            self.encoder.pool_subwords(ids, first_positions, last_positions),
            self.conventions[conventions] + self.vector_output(vector_states),
        )
        states = nn.functional.dropout(torch.cat([states, vector_states], 1), 0.1, self.training)
        as_start, as_end, no_span, token_logits = self.projection(states).split(
            [_HEAD_WIDTH, _HEAD_WIDTH, 1, 1 + len(LABELS)], 1
        )
        end_tokens = torch.arange(len(first_positions), device=DEVICE)[:, None] + torch.arange(
            MAX_SPAN_TOKENS, device=DEVICE
        )
        is_valid = end_tokens < len(first_positions)
        end_tokens = end_tokens.clamp(max=len(first_positions) - 1)
        is_valid &= segments[end_tokens] == segments[:, None]
        hidden = nn.functional.gelu(as_start[:, None] + as_end[end_tokens] + self.width_embeddings.to(as_end.dtype))
        token_logits = token_logits.float()
        inside_scores = token_logits.log_softmax(1)[:, 1:][end_tokens].cummin(1).values
        span_logits = (self.output(hidden).float() + inside_scores).masked_fill(~is_valid[:, :, None], -1e4)
        return torch.cat([no_span.float(), span_logits.flatten(1)], 1), token_logits


def gather_windows(windows: Windows, indices: np.ndarray, convention: int = 0) -> tuple[WindowBatch, np.ndarray]:
    """Return the windows at `indices` as a batch, and the index of each of its tokens in `windows`."""
    token_counts = windows.token_bounds[indices + 1] - windows.token_bounds[indices]
    tokens = expand_ranges(windows.token_bounds[indices], token_counts)
    rows = np.arange(len(indices)).repeat(token_counts)
    batch = WindowBatch(
        windows.subword_ids[indices],
        np.full(len(tokens), convention),
        np.full(len(tokens), LANGUAGES.index(windows.language)),
        rows * WINDOW_WIDTH + windows.first_positions[tokens],
        rows * WINDOW_WIDTH + windows.last_positions[tokens],
        (rows << 32) + windows.text_indices[tokens],
        windows.vectors[tokens],
    )
    return batch, tokens


class TrainingWindow(NamedTuple):
    """One window, with each token's targets."""

    batch: WindowBatch
    span_targets: np.ndarray
    """(token_count,) Columns of the span logits, or -1 where the token's span is too long to be one."""
    token_targets: np.ndarray
    is_unmarked: np.ndarray
    """(label_count,) The labels that a token with the target 0 may have all the same."""


def build_training_windows(text_set: TextSet, windows: Windows, convention: int) -> list[TrainingWindow]:
    """Align `text_set.spans` with the tokens of `windows`. A span grows to whole tokens."""
    spans = text_set.spans
    text_keys = windows.text_indices.astype(np.int64) << 32
    span_keys = spans["text"].astype(np.int64) << 32
    start_tokens = (text_keys + windows.ends).searchsorted(span_keys + spans["start"], "right")
    end_tokens = (text_keys + windows.starts).searchsorted(span_keys + spans["end"])
    span_targets = np.zeros(len(text_keys), np.int64)
    token_targets = np.zeros(len(text_keys), np.int64)
    for start, end, label in zip(start_tokens.tolist(), end_tokens.tolist(), spans["label"].tolist(), strict=True):
        if start < end:
            window_end = windows.token_bounds[windows.token_bounds.searchsorted(start, "right")]
            fits = end <= min(start + MAX_SPAN_TOKENS, window_end)
            span_targets[start] = 1 + (end - start - 1) * len(LABELS) + label if fits else -1
            token_targets[start:end] = 1 + label
    is_unmarked = np.array([label not in text_set.marked_labels for label in LABELS])
    batches = (gather_windows(windows, np.array([index]), convention) for index in range(len(windows.subword_ids)))
    return [
        TrainingWindow(batch, span_targets[tokens], token_targets[tokens], is_unmarked) for batch, tokens in batches
    ]


def join_windows(windows: Sequence[TrainingWindow]) -> WindowBatch:
    rows = np.arange(len(windows)).repeat([len(window.span_targets) for window in windows])
    batch = WindowBatch(*map(np.concatenate, zip(*(window.batch for window in windows), strict=True)))
    return batch._replace(
        first_positions=batch.first_positions + rows * WINDOW_WIDTH,
        last_positions=batch.last_positions + rows * WINDOW_WIDTH,
        segments=batch.segments + (rows << 32),
    )


def _compute_loss(model: SpanModel, windows: Sequence[TrainingWindow]) -> Tensor:
    """Return the mean negative log-probability of the outcomes that agree with the gold."""
    batch = join_windows(windows)
    rows = batch.segments >> 32
    span_targets = torch.from_numpy(np.concatenate([window.span_targets for window in windows])).to(DEVICE)
    token_targets = torch.from_numpy(np.concatenate([window.token_targets for window in windows])).to(DEVICE)
    may_be_hidden = torch.from_numpy(np.stack([window.is_unmarked for window in windows])[rows]).to(DEVICE)
    may_be_hidden &= (token_targets == 0)[:, None]
    span_logits, token_logits = model(batch)
    span_losses = _compute_partial_losses(
        span_logits, span_targets.clamp(min=0), may_be_hidden.repeat(1, MAX_SPAN_TOKENS)
    )
    token_losses = _compute_partial_losses(token_logits, token_targets, may_be_hidden)
    return (span_losses.masked_fill(span_targets < 0, 0) + 0.5 * token_losses).mean()


def _compute_partial_losses(logits: Tensor, targets: Tensor, is_also_allowed: Tensor) -> Tensor:
    is_allowed = nn.functional.pad(is_also_allowed, (1, 0)).scatter(1, targets[:, None], True)
    return logits.logsumexp(1) - logits.masked_fill(~is_allowed, -1e9).logsumexp(1)


def fine_tune(model: SpanModel, windows: Sequence[TrainingWindow], checkpoint_directory: Path) -> None:
    """Train on `windows` once, in the order given. An interrupted run resumes from `checkpoint_directory`."""
    tuned_parameters = set(model.encoder.tuned_layers.parameters())
    head = [
        parameter for parameter in model.parameters() if parameter.requires_grad and parameter not in tuned_parameters
    ]
    groups = [
        {"params": list(model.encoder.tuned_layers.parameters()), "lr": _ENCODER_LEARNING_RATE},
        {"params": head, "lr": _HEAD_LEARNING_RATE},
    ]
    steps = [windows[start : start + _WINDOWS_PER_STEP] for start in range(0, len(windows), _WINDOWS_PER_STEP)]
    task = TrainingTask(
        module=model,
        sample_batches=lambda _: steps,
        compute_loss=lambda step: _compute_loss(model, step),
        create_optimizers=lambda: [torch.optim.AdamW(groups, betas=(0.9, 0.98), eps=1e-6, fused=True)],
        compute_dev_f1=lambda: 0.0,
    )
    language = get_language(GENERIC_LANGUAGE_CODE)
    context = TrainingContext((), Corpus.from_examples([]), language, checkpoint_directory=checkpoint_directory)
    train_module(task, Schedule(epochs=1, patience=1, warmup_fraction=0.05), context, run_identity=len(steps))


@torch.inference_mode()
def predict_spans(model: SpanModel, windows: Windows, batch_size: int = 6) -> SpanArray:
    """Return every span with at least `MIN_PROBABILITY`, overlapping ones included."""
    model.eval()
    results = [np.empty(0, SPAN_DTYPE)]
    window_count = len(windows.subword_ids)
    for first_window in range(0, window_count, batch_size):
        indices = np.arange(first_window, min(first_window + batch_size, window_count))
        batch, tokens = gather_windows(windows, indices)
        probabilities = model(batch)[0].softmax(1)[:, 1:]
        rows, columns = (probabilities >= MIN_PROBABILITY).nonzero(as_tuple=True)
        spans = np.empty(len(rows), SPAN_DTYPE)
        spans["probability"] = probabilities[rows, columns].cpu().numpy()
        start_tokens = tokens[rows.cpu().numpy()]
        extra_widths, spans["label"] = np.divmod(columns.cpu().numpy(), len(LABELS))
        spans["text"] = windows.text_indices[start_tokens]
        spans["start"] = windows.starts[start_tokens]
        spans["end"] = windows.ends[start_tokens + extra_widths]
        results.append(spans)
    return np.concatenate(results)
