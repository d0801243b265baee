"""Bootstrap confidence intervals of strict scores, and a paired significance test, both over sentences."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from namkosh.core.annotation import Example, Span
from namkosh.errors import NamkoshError
from namkosh.evaluation.scores import Scores

N_RESAMPLES = 2_000
N_PERMUTATIONS = 10_000
ALPHA = 0.05
MAX_SENTENCE_TOKENS = 100
"""A longer run of tokens, as in text without punctuation, is resampled in blocks of this many."""

_CORRECT, _GOLD, _PREDICTED = range(3)

type Interval = tuple[float, float]
type SpanCounts = NDArray[np.int64]
"""The last axis holds the numbers of correct, gold and predicted spans."""


@dataclass(frozen=True, slots=True)
class Intervals:
    """95% bootstrap confidence intervals of the strict scores, each as `(low, high)`."""

    precision: Interval
    recall: Interval
    f1: Interval
    labels: dict[str, Interval]
    """The interval of each label's F1."""
    n_sentences: int
    """The number of sentences that were resampled."""


@dataclass(frozen=True, slots=True)
class Comparison:
    """The difference between two systems' strict F1 on the same sentences."""

    first: str
    """The name of the first system."""
    second: str
    """The name of the second system."""
    first_f1: float
    second_f1: float
    difference: float
    """`first_f1 - second_f1`."""
    interval: Interval
    """The 95% paired bootstrap interval of `difference`."""
    p: float
    """The two-sided p-value of a paired permutation test."""
    is_significant: bool
    """Whether `p` is below 0.05."""

    def __str__(self) -> str:
        conclusion = "more than noise" if self.is_significant else "within noise"
        low, high = self.interval
        return (
            f"Strict F1 is {100 * self.first_f1:.2f} for {self.first} and {100 * self.second_f1:.2f} for "
            f"{self.second}. The difference, {100 * self.difference:+.2f} (95% interval {100 * low:+.2f} to "
            f"{100 * high:+.2f}, p = {self.p:.4f}), is {conclusion}."
        )


def compute_intervals(scores: Scores, seed: int = 0) -> Intervals:
    """Compute percentile intervals by resampling sentences with replacement.

    A score is undefined in a resample that has no spans for its denominator, and that resample is left out.

    Args:
        scores: The result of `evaluate` or `score`.
        seed: The seed of the random number generator.

    Returns:
        The intervals of strict precision, recall and F1, and of each label's F1.
    """
    rng = np.random.default_rng(seed)
    sentence_starts = [_find_sentence_starts(example) for example in scores.gold]
    label_counts = _count_spans_by_sentence(scores, sentence_starts)
    totals = _resample_totals(label_counts.sum(axis=0), rng)
    return Intervals(
        precision=_compute_ratio_interval(totals[:, _CORRECT], totals[:, _PREDICTED]),
        recall=_compute_ratio_interval(totals[:, _CORRECT], totals[:, _GOLD]),
        f1=_compute_f1_interval(totals),
        labels={
            label: _compute_f1_interval(_resample_totals(counts, rng))
            for label, counts in zip(scores.strict.labels, label_counts, strict=True)
        },
        n_sentences=label_counts.shape[1],
    )


def compare(first: Scores, second: Scores, seed: int = 0) -> Comparison:
    """Test whether two systems differ in strict F1.

    Args:
        first: The first system's scores.
        second: The second system's scores, on the same gold.
        seed: The seed of the random number generator.

    Returns:
        The difference, its paired bootstrap interval, and a two-sided p-value from randomly swapping the two systems'
            predictions for each sentence.
    """
    if tuple(first.gold) != tuple(second.gold):
        cause = f"its gold annotations differ from those of {first.name}"
        raise NamkoshError(second.name, cause, "Score both systems on the same corpus, with the same mapping")
    rng = np.random.default_rng(seed)
    sentence_starts = [_find_sentence_starts(example) for example in first.gold]
    paired_counts = np.hstack([_count_spans_by_sentence(side, sentence_starts).sum(axis=0) for side in (first, second)])
    difference = first.strict.f1 - second.strict.f1
    first_totals, second_totals = np.hsplit(_resample_totals(paired_counts, rng), 2)
    has_spans = first_totals.any(axis=1) | second_totals.any(axis=1)
    interval = _compute_percentiles((_compute_f1(first_totals) - _compute_f1(second_totals))[has_spans])
    p_value = _compute_p_value(paired_counts, difference, rng)
    return Comparison(
        first=first.name,
        second=second.name,
        first_f1=first.strict.f1,
        second_f1=second.strict.f1,
        difference=difference,
        interval=interval,
        p=p_value,
        is_significant=p_value < ALPHA,
    )


def _find_sentence_starts(example: Example) -> list[int]:
    """Return the offsets at which the resampling units of `example` start. The first is always 0."""
    if example.tokens is not None and len(example.tokens) <= MAX_SENTENCE_TOKENS:
        return [0]
    from namkosh.text import segment  # Scoring a column file does not import Numba.

    starts = [start for tokens in segment(example.text) for start, _ in tokens[::MAX_SENTENCE_TOKENS]]
    return [0, *starts[1:]]


def _count_spans_by_sentence(scores: Scores, sentence_starts: Sequence[Sequence[int]]) -> SpanCounts:
    """Count each span in the sentence where it starts. Shape: `(n_labels, n_sentences, 3)`."""
    label_ids = {label: label_id for label_id, label in enumerate(scores.strict.labels)}
    cells: list[tuple[int, int, int]] = []
    n_sentences = 0
    for example, spans, starts in zip(scores.gold, scores.predicted, sentence_starts, strict=True):
        gold_spans: set[Span] = set(example.spans)
        predicted_spans = set(spans)
        columns = {_CORRECT: gold_spans & predicted_spans, _GOLD: gold_spans, _PREDICTED: predicted_spans}
        cells += [
            (label_ids[span.label], n_sentences + bisect_right(starts, span.start) - 1, column)
            for column, column_spans in columns.items()
            for span in column_spans
        ]
        n_sentences += len(starts)
    counts = np.zeros((len(label_ids), n_sentences, 3), np.int64)
    np.add.at(counts, tuple(np.array(cells, np.intp).reshape(-1, 3).T), 1)
    return counts


def _find_distinct_rows(counts: SpanCounts) -> tuple[SpanCounts, NDArray[np.int64]]:
    """Return the distinct rows of `counts` and their frequencies. With no rows, return one row of zeros."""
    frequencies = Counter(map(tuple, counts.tolist())) or {(0,) * counts.shape[1]: 1}
    return np.array(list(frequencies)), np.array(list(frequencies.values()))


def _resample_totals(counts: SpanCounts, rng: np.random.Generator) -> SpanCounts:
    """Return the column totals of `N_RESAMPLES` resamples of the rows of `counts`.

    Only the frequencies of distinct rows are drawn, so the cost does not grow with the corpus.
    """
    rows, frequencies = _find_distinct_rows(counts)
    totals: SpanCounts = rng.multinomial(frequencies.sum(), frequencies / frequencies.sum(), N_RESAMPLES) @ rows
    return totals


def _compute_p_value(paired_counts: SpanCounts, difference: float, rng: np.random.Generator) -> float:
    """Return how often random swaps give an F1 difference as large as `difference`. Shape: `(n_sentences, 6)`."""
    rows, frequencies = _find_distinct_rows(paired_counts)
    first_rows, second_rows = np.hsplit(rows, 2)
    changes = rng.binomial(frequencies, 0.5, (N_PERMUTATIONS, len(rows))) @ (second_rows - first_rows)
    differences = _compute_f1(frequencies @ first_rows + changes) - _compute_f1(frequencies @ second_rows - changes)
    n_extreme = int(np.count_nonzero(np.abs(differences) >= abs(difference) - 1e-12))
    return (1 + n_extreme) / (1 + N_PERMUTATIONS)


def _compute_f1(totals: SpanCounts) -> NDArray[np.float64]:
    f1: NDArray[np.float64] = 2 * totals[:, _CORRECT] / np.maximum(totals[:, _GOLD] + totals[:, _PREDICTED], 1)
    return f1


def _compute_f1_interval(totals: SpanCounts) -> Interval:
    return _compute_ratio_interval(2 * totals[:, _CORRECT], totals[:, _GOLD] + totals[:, _PREDICTED])


def _compute_ratio_interval(numerators: NDArray[np.int64], denominators: NDArray[np.int64]) -> Interval:
    is_defined = denominators > 0
    return _compute_percentiles(numerators[is_defined] / denominators[is_defined])


def _compute_percentiles(samples: NDArray[np.float64]) -> Interval:
    if not len(samples):
        return 0.0, 0.0
    low, high = np.quantile(samples, [ALPHA / 2, 1 - ALPHA / 2]).tolist()
    return low, high
