"""An index of the training data's spans, with which `rules` and `gazetteer` measure the precision of entries."""

import numpy as np
from numpy.typing import NDArray

from namkosh.core.annotation import Span, select_outermost_spans
from namkosh.core.array_types import BoolArray, Int32Array
from namkosh.core.privacy import find_personal_data
from namkosh.matching.suffixes import SuffixMatcher
from namkosh.morphology.analyzer import get_name_analyzer
from namkosh.text.batch import Batch
from namkosh.text.spans import TokenSpans, align_gold_spans
from namkosh.training.context import TrainingContext

NO_LABEL = -1

type LabelCounts = NDArray[np.int64]
"""`(n_entries, n_labels + 1)`. How many matches of each entry had each gold label and, in the last column, none."""


class GoldIndex:
    """The outermost gold spans of `context.batch`, indexed by token."""

    def __init__(self, context: TrainingContext) -> None:
        self.context = context
        self.batch = context.batch
        self.labels = context.labels
        rows = align_gold_spans(context.examples, self.batch, self.labels).to_rows()
        outermost = select_outermost_spans(Span(start, end, self.labels[label_id]) for start, end, label_id, _ in rows)
        self.spans = TokenSpans.from_rows((start, end, self.labels.index(label), 1) for start, end, label in outermost)
        self.stem_ends = SuffixMatcher(context.language.suffixes).find_stem_ends(self.batch.words)

        # A token outside every span has the span id -1, which selects the sentinel appended to each column.
        self._start_tokens = np.append(self.spans.start_tokens, -1)
        self._end_tokens = np.append(self.spans.end_tokens, -1)
        self._label_ids = np.append(self.spans.label_ids, NO_LABEL)
        tokens = np.arange(self.batch.n_tokens)
        preceding_span_ids = self.spans.start_tokens.searchsorted(tokens, "right") - 1
        self._token_span_ids = np.where(tokens < self._end_tokens[preceding_span_ids], preceding_span_ids, -1)
        self.token_label_ids: Int32Array = self._label_ids[self._token_span_ids].astype(np.int32)
        self.is_personal = _flag_personal_tokens(self.batch)

    def flag_personal_ranges(self, start_tokens: Int32Array, end_tokens: Int32Array) -> BoolArray:
        """Return whether each token range holds personal data, which a model must not store."""
        preceding_counts: NDArray[np.int64] = np.insert(self.is_personal.cumsum(), 0, 0)
        return preceding_counts[end_tokens] > preceding_counts[start_tokens]

    def find_labels(
        self, start_tokens: Int32Array, end_tokens: Int32Array, *, match_start: bool = False, match_end: bool = False
    ) -> Int32Array:
        """Return the label id of the gold span that contains each token range, or `NO_LABEL`.

        With `match_start` or `match_end`, the span must also start or end where the range does.
        """
        span_ids = self._token_span_ids[start_tokens]
        span_ends = self._end_tokens[span_ids]
        is_match = end_tokens == span_ends if match_end else end_tokens <= span_ends
        if match_start:
            is_match &= start_tokens == self._start_tokens[span_ids]
        return np.where(is_match, self._label_ids[span_ids], NO_LABEL).astype(np.int32)

    def find_exact_labels(self, start_tokens: Int32Array, end_tokens: Int32Array) -> Int32Array:
        """Return the label id of the gold span that equals each token range, or `NO_LABEL`."""
        return self.find_labels(start_tokens, end_tokens, match_start=True, match_end=True)

    def count_labels(self, entry_ids: Int32Array, label_ids: Int32Array, entry_count: int) -> LabelCounts:
        counts = np.zeros((entry_count, len(self.labels) + 1), np.int64)
        np.add.at(counts, (entry_ids, label_ids), 1)
        return counts

    def get_texts(self, start_tokens: Int32Array, end_tokens: Int32Array) -> list[str]:
        """Return the text of each token range, with its whitespace collapsed."""
        starts = self.batch.tokens.starts[start_tokens].tolist()
        ends = self.batch.tokens.ends[end_tokens - 1].tolist()
        return [" ".join(self.batch.text[start:end].split()) for start, end in zip(starts, ends, strict=True)]

    def get_base_forms(self, start_tokens: Int32Array, end_tokens: Int32Array, label_ids: Int32Array) -> list[str]:
        """Return the text of each token range without its case suffix."""
        spans = TokenSpans(start_tokens, end_tokens, label_ids, np.ones(len(start_tokens), np.float32))
        analyzer = get_name_analyzer(self.context.language.table_source)
        return analyzer.describe_spans(self.batch, spans, self.labels, self.get_texts(start_tokens, end_tokens))[0]


def _flag_personal_tokens(batch: Batch) -> BoolArray:
    """Return whether each token is in a whitespace-delimited word with personal data. `@name` is two tokens."""
    starts = batch.tokens.starts
    ends = batch.tokens.ends
    word_indices = np.cumsum(starts != np.roll(ends, 1))
    has_marker = np.zeros(batch.n_tokens, np.bool_)
    for start, end in find_personal_data(batch.text):
        has_marker[ends.searchsorted(np.int32(start), "right") : starts.searchsorted(np.int32(end))] = True
    return np.isin(word_indices, word_indices[has_marker])
