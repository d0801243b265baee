"""The gold spans that the `nested` kind trains on, and a report of those that it cannot predict."""

import logging
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from namkosh.architectures.nested.model import resolve_crossing_spans
from namkosh.core.array_types import BoolArray, Int32Array
from namkosh.corpus.tagged import locate_offset
from namkosh.text.spans import TokenSpans, align_gold_spans, convert_to_example_spans
from namkosh.training.context import TrainingContext
from namkosh.training.neural.batching import gather_tokens

logger = logging.getLogger(__name__)

DEFAULT_WIDTH_QUANTILE = 0.999
DEFAULT_WIDTH_RANGE = (12, 64)
"""The default `max_width` is that quantile of the gold spans' widths, clipped to this range."""


class TrainingBatch(NamedTuple):
    """The gold of some concatenated sentences."""

    sentence_offsets: Int32Array
    spans: NDArray[np.intp]
    """`(n_spans, 3)` start token, end token and label id."""
    is_annotated: BoolArray
    """`(n_tokens, n_labels)` whether the token's corpus annotates the label."""


def find_innermost_spans(spans: NDArray[np.intp], token_count: int) -> NDArray[np.intp]:
    """Return the row of the innermost of `spans` around each token, or -1. Shape: `(token_count,)`.

    HelaNER calls the tokens that are assigned to a span its *bubble*.
    """
    span_ids = np.full(token_count, -1)
    for span_id in np.argsort(spans[:, 0] - spans[:, 1], kind="stable").tolist():
        span_ids[spans[span_id, 0] : spans[span_id, 1]] = span_id
    return span_ids


class TrainingDataset:
    """The gold spans of `context`, by sentence.

    Args:
        context: The training corpora.
        max_width: The maximum number of tokens in a span, or None to derive it from the corpora.
        needs_head_words: Whether the decoder can only predict a span that has a token outside its inner spans.
    """

    def __init__(self, context: TrainingContext, max_width: int | None, needs_head_words: bool) -> None:
        tokens = context.batch.tokens
        gold_spans = align_gold_spans(context.examples, context.batch, context.labels)
        widths = gold_spans.end_tokens - gold_spans.start_tokens
        usual_width = np.quantile(widths, DEFAULT_WIDTH_QUANTILE, method="higher") if len(widths) else 0
        self.max_width = max_width or int(np.clip(usual_width, *DEFAULT_WIDTH_RANGE))
        self._sentence_offsets = tokens.sentence_offsets
        self._spans = _stack_spans(gold_spans)[widths <= self.max_width]
        self._span_offsets = self._spans[:, 0].searchsorted(tokens.sentence_offsets)
        corpus_masks = np.array([[label in corpus.labels for label in context.labels] for corpus in context.corpora])
        example_masks = corpus_masks.repeat([len(corpus.examples) for corpus in context.corpora], 0)
        self._is_annotated = example_masks[tokens.sentence_text_ids]
        _warn_of_lost_spans(context, _apply_limits(context, gold_spans, self.max_width, needs_head_words))

    def build_batch(self, sentence_ids: NDArray[np.intp]) -> TrainingBatch:
        """Return the gold of `sentence_ids`, with their tokens numbered from 0."""
        _, sentence_offsets = gather_tokens(self._sentence_offsets, sentence_ids)
        shifts = self._sentence_offsets[sentence_ids] - sentence_offsets[:-1]
        spans = [
            self._spans[self._span_offsets[sentence] : self._span_offsets[sentence + 1]] - (shift, shift, 0)
            for sentence, shift in zip(sentence_ids, shifts, strict=True)
        ]
        is_annotated = self._is_annotated[sentence_ids].repeat(np.diff(sentence_offsets), 0)
        return TrainingBatch(sentence_offsets, np.concatenate(spans), is_annotated)


def _stack_spans(spans: TokenSpans) -> NDArray[np.intp]:
    return np.stack([spans.start_tokens, spans.end_tokens, spans.label_ids], 1).astype(np.intp)


def _apply_limits(
    context: TrainingContext, aligned_spans: TokenSpans, max_width: int, needs_head_words: bool
) -> dict[str, TokenSpans]:
    """Return the spans that remain after each limit in turn, keyed by a description of the spans that it removes."""
    token_count = context.batch.n_tokens
    narrow_spans = aligned_spans.select(aligned_spans.end_tokens - aligned_spans.start_tokens <= max_width)
    noncrossing_spans = resolve_crossing_spans(narrow_spans, token_count)
    remaining_spans = {
        "with a boundary inside a word, or across a sentence boundary": aligned_spans,
        f"longer than {max_width} tokens (--set max_width)": narrow_spans,
        "crossing another span": noncrossing_spans,
    }
    if needs_head_words:
        span_ids = np.setdiff1d(find_innermost_spans(_stack_spans(noncrossing_spans), token_count), [-1])
        reason = "with no head word outside its inner spans (--set decoder=spans)"
        remaining_spans[reason] = noncrossing_spans.select(span_ids)
    return remaining_spans


def _warn_of_lost_spans(context: TrainingContext, remaining_spans: dict[str, TokenSpans]) -> None:
    """Log how many annotated spans each limit of `_apply_limits` removes, and the location of the first."""
    examples = context.examples
    remaining = {(example_id, span) for example_id, example in enumerate(examples) for span in example.spans}
    span_count = len(remaining)
    lines = []
    for reason, token_spans in remaining_spans.items():
        example_spans = convert_to_example_spans(examples, context.batch, token_spans, context.labels)
        lost = remaining - {(example_id, span) for example_id, spans in enumerate(example_spans) for span in spans}
        remaining -= lost
        if lost:
            example_id, span = min(lost)
            location = locate_offset(examples[example_id], span.start)
            lines.append(f"  {len(lost):,} × {reason}" + (f", first at {location}" if location else ""))
    if lines:
        fraction = f"{span_count - len(remaining):,} of the {span_count:,}"
        logger.warning("The model cannot predict %s training spans as annotated:\n%s", fraction, "\n".join(lines))
