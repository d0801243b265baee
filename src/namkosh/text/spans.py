"""Spans over a batch's tokens, and conversion to and from spans over code points."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from namkosh.core.annotation import Example, Span, sort_spans
from namkosh.core.array_types import BoolArray, Float32Array, Int32Array
from namkosh.core.entity import Entity
from namkosh.text.batch import Batch, Tokenizer
from namkosh.text.characters import DIGIT, LETTER


class TokenSpans(NamedTuple):
    """A tagger's output for a batch, as columns of shape `(n_spans,)`, in text order. No span crosses sentences."""

    start_tokens: Int32Array
    end_tokens: Int32Array
    """Exclusive."""
    label_ids: Int32Array
    """Indices into the tagger's `labels`."""
    scores: Float32Array

    @classmethod
    def from_rows(cls, rows: Iterable[tuple[int, int, int, float]]) -> Self:
        """Build sorted spans from rows of start token, end token, label id and score, in any order."""
        starts, ends, label_ids, scores = np.array(list(rows), np.float64).reshape(-1, 4).T
        integer_columns = (starts.astype(np.int32), ends.astype(np.int32), label_ids.astype(np.int32))
        return cls(*integer_columns, scores.astype(np.float32)).sort()

    @classmethod
    def concatenate(cls, span_sets: Iterable[TokenSpans]) -> Self:
        """Join `span_sets` in the given order, without sorting."""
        columns = [np.concatenate(arrays) for arrays in zip(*span_sets, strict=True)]
        return cls(*columns) if columns else cls.from_rows([])

    @property
    def n_spans(self) -> int:
        return len(self.start_tokens)

    def to_rows(self) -> list[tuple[int, int, int, float]]:
        """Return one tuple of start token, end token, label id and score for each span."""
        return list(zip(*(column.tolist() for column in self), strict=True))

    def select(self, selection: BoolArray | NDArray[np.integer] | slice) -> Self:
        """Return the spans chosen by a boolean mask, an array of indices or a slice."""
        return type(self)(
            self.start_tokens[selection], self.end_tokens[selection], self.label_ids[selection], self.scores[selection]
        )

    def sort(self) -> Self:
        """Return a copy that is sorted by start and then by descending length. The sort is stable."""
        return self.select(np.lexsort((-self.end_tokens, self.start_tokens)))


class Prediction(NamedTuple):
    """A model's output for one example."""

    example: Example
    lang: str | None
    """The code of the text's language, or None if the model has no pipeline for it."""
    model_name: str
    """The name and version of the model that tagged the text."""
    entities: list[Entity]

    @property
    def spans(self) -> tuple[Span, ...]:
        """The entities as spans, expanded to the example's tokens if it has any."""
        spans = [Span(entity.start, entity.end, entity.label) for entity in self.entities]
        return expand_to_tokens(self.example, spans)


def tokenize_examples(examples: Sequence[Example], tokenizer: Tokenizer) -> Batch:
    """Tokenize the texts of `examples`. A pre-tokenized example is one sentence, but is tokenized again."""
    is_sentence = np.array([example.tokens is not None for example in examples], np.bool_)
    return tokenizer([example.text for example in examples], is_sentence)


def align_gold_spans(examples: Sequence[Example], batch: Batch, labels: Sequence[str]) -> TokenSpans:
    """Map the spans of `examples` that have one of `labels`, nested ones included, onto the tokens of `batch`.

    A span expands to whole tokens and is split at sentence boundaries. In a pre-tokenized example it loses the
    punctuation that was attached to its first or last word.
    """
    starts = batch.tokens.starts.tolist()
    ends = batch.tokens.ends.tolist()
    sentence_offsets = batch.tokens.sentence_offsets.tolist()
    is_word = (batch.words.flags[batch.tokens.word_ids] & (LETTER | DIGIT)).tolist()
    label_ids = {label: label_id for label_id, label in enumerate(labels)}
    rows = set()
    for example, text_offset in zip(examples, batch.tokens.text_offsets.tolist(), strict=False):
        for span in example.spans:
            if span.label not in label_ids:
                continue
            start_token = bisect_right(ends, text_offset + span.start)
            end_token = bisect_left(starts, text_offset + span.end)
            if example.tokens is not None and any(is_word[start_token:end_token]):
                while not is_word[start_token] and ends[start_token] == starts[start_token + 1]:
                    start_token += 1
                while not is_word[end_token - 1] and ends[end_token - 2] == starts[end_token - 1]:
                    end_token -= 1
            while start_token < end_token:
                split_token = min(end_token, sentence_offsets[bisect_right(sentence_offsets, start_token)])
                rows.add((start_token, split_token, label_ids[span.label], 1.0))
                start_token = split_token
    return TokenSpans.from_rows(sorted(rows))


def convert_to_example_spans(
    examples: Sequence[Example], batch: Batch, token_spans: TokenSpans, labels: Sequence[str]
) -> list[tuple[Span, ...]]:
    """Convert `token_spans` over the `batch` of `examples` to each example's spans, expanded to its tokens."""
    text_ids = batch.get_text_ids(token_spans.start_tokens)
    text_offsets = batch.tokens.text_offsets[text_ids]
    starts = batch.tokens.starts[token_spans.start_tokens] - text_offsets
    ends = batch.tokens.ends[token_spans.end_tokens - 1] - text_offsets
    spans_by_example: list[list[Span]] = [[] for _ in examples]
    columns = (text_ids.tolist(), starts.tolist(), ends.tolist(), token_spans.label_ids.tolist())
    for text_id, start, end, label_id in zip(*columns, strict=True):
        spans_by_example[text_id].append(Span(start, end, labels[label_id]))
    return [expand_to_tokens(example, spans) for example, spans in zip(examples, spans_by_example, strict=True)]


def expand_to_tokens(example: Example, spans: Sequence[Span]) -> tuple[Span, ...]:
    """Expand `spans`, given in text order, to the boundaries of `example.tokens`.

    Two spans that then share a token, as in ঢাকা-চট্টগ্রাম, are merged if they have the same label. Otherwise the first
    keeps the token.
    """
    if example.tokens is None or not spans:
        return tuple(spans)
    starts, ends = zip(*example.tokens, strict=True)
    expanded_spans: list[Span] = []
    outer_index = -1  # The last outermost span in `expanded_spans`.
    outer_end = 0  # Its end before expansion.
    for span in spans:
        first_token = bisect_right(ends, span.start)
        last_token = bisect_left(starts, span.end) - 1
        if span.start >= outer_end:
            outer_end = span.end
            if expanded_spans and first_token <= last_token and starts[first_token] < expanded_spans[outer_index].end:
                outer_span = expanded_spans[outer_index]
                if outer_span.label == span.label:
                    expanded_spans[outer_index] = outer_span._replace(end=ends[last_token])
                    continue
                first_token = bisect_right(ends, outer_span.end)
            if first_token <= last_token:
                outer_index = len(expanded_spans)
        if first_token <= last_token:
            expanded_spans.append(Span(starts[first_token], ends[last_token], span.label))
    return sort_spans(expanded_spans)
