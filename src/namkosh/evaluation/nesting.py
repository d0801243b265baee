"""Scores for nested entities: HelaNER's head word, boundary and type scores, and outer against inner spans."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Self

from namkosh.core.annotation import Example, Span, sort_spans
from namkosh.evaluation.pairing import group_spans, match_overlapping_spans


@dataclass(frozen=True, slots=True)
class Rates:
    """Precision, recall and F1, with their denominators."""

    precision: float
    recall: float
    f1: float
    possible: int
    """The number of gold spans."""
    actual: int
    """The number of predicted spans."""

    @classmethod
    def from_counts(cls, *, n_recalled: int, n_gold: int, n_correct: int, n_predicted: int) -> Self:
        """Compute recall as `n_recalled / n_gold` and precision as `n_correct / n_predicted`."""
        precision = n_correct / max(n_predicted, 1)
        recall = n_recalled / max(n_gold, 1)
        f1 = 2 * precision * recall / (precision + recall or 1)
        return cls(precision, recall, f1, n_gold, n_predicted)


@dataclass(frozen=True, slots=True)
class NestedScores:
    """The scores that apply when spans overlap."""

    head_word: Rates
    """The label is correct, and the two spans share a word that lies in none of their inner spans."""
    boundary: Rates
    """The mode `exact`."""
    type: Rates
    """The mode `type`."""
    outer: Rates
    """Strict scores. Recall is over the gold outer spans, and precision over the predicted outer spans."""
    inner: Rates
    """Strict scores of the spans that lie inside a longer span."""


def has_overlapping_spans(spans: Sequence[Span]) -> bool:
    """Return whether any two distinct `spans` overlap."""
    return len(spans) > 1 and any(next_span.start < span.end for span, next_span in pairwise(sorted(set(spans))))


def compute_head_word_rates(gold: Sequence[Example], predicted: Sequence[Sequence[Span]]) -> Rates:
    """Score `predicted`, counting a span as correct if it has a gold span's label and overlaps its head words."""
    n_correct = 0
    n_gold = 0
    n_predicted = 0
    for example, spans in zip(gold, predicted, strict=True):
        gold_spans = set(example.spans)
        predicted_spans = set(spans)
        exact_matches = gold_spans & predicted_spans
        n_gold += len(gold_spans)
        n_predicted += len(predicted_spans)
        n_correct += len(exact_matches)
        gold_heads = group_spans(_iter_head_spans(example.text, gold_spans, exact_matches))
        predicted_heads = group_spans(_iter_head_spans(example.text, predicted_spans, exact_matches))
        for label, head_spans in gold_heads.items():
            n_correct += sum(1 for _ in match_overlapping_spans(head_spans, predicted_heads[label]))
    return Rates.from_counts(n_recalled=n_correct, n_gold=n_gold, n_correct=n_correct, n_predicted=n_predicted)


def compute_depth_rates(gold: Sequence[Example], predicted: Sequence[Sequence[Span]]) -> tuple[Rates, Rates]:
    """Return the rates of outer and of inner spans. A span may match one at another depth."""
    gold_counts: Counter[tuple[bool, bool]] = Counter()
    predicted_counts: Counter[tuple[bool, bool]] = Counter()
    for example, spans in zip(gold, predicted, strict=True):
        gold_counts.update(_classify_spans(set(example.spans), set(spans)))
        predicted_counts.update(_classify_spans(set(spans), set(example.spans)))

    def compute_rates(*, is_inner: bool) -> Rates:
        return Rates.from_counts(
            n_recalled=gold_counts[is_inner, True],
            n_gold=gold_counts[is_inner, True] + gold_counts[is_inner, False],
            n_correct=predicted_counts[is_inner, True],
            n_predicted=predicted_counts[is_inner, True] + predicted_counts[is_inner, False],
        )

    return compute_rates(is_inner=False), compute_rates(is_inner=True)


def _classify_spans(spans: set[Span], reference_spans: set[Span]) -> list[tuple[bool, bool]]:
    """Return, for each of `spans`, whether it is an inner span and whether it is in `reference_spans`."""
    inner_spans = {inner_span for _, contained_spans in _iter_contained_spans(spans) for inner_span in contained_spans}
    return [(span in inner_spans, span in reference_spans) for span in spans]


def _iter_contained_spans(spans: Iterable[Span]) -> Iterator[tuple[Span, list[Span]]]:
    """Yield each span with the shorter spans that it contains."""
    sorted_spans = sort_spans(spans)
    for index, span in enumerate(sorted_spans):
        end_index = index
        while end_index < len(sorted_spans) and sorted_spans[end_index].start < span.end:
            end_index += 1
        candidates = sorted_spans[index:end_index]
        yield span, [candidate for candidate in candidates if candidate.end <= span.end and candidate[:2] != span[:2]]


def _iter_head_spans(text: str, spans: set[Span], excluded_spans: set[Span]) -> Iterator[Span]:
    """Yield each span narrowed to its first and last letter outside its inner spans, or whole if there is none."""
    for span, inner_spans in _iter_contained_spans(spans):
        if span in excluded_spans:
            continue
        covered_offsets = {offset for start, end, _ in inner_spans for offset in range(start, end)}
        head_offsets = [
            offset for offset in range(span.start, span.end) if offset not in covered_offsets and text[offset].isalnum()
        ]
        yield Span(head_offsets[0], head_offsets[-1] + 1, span.label) if inner_spans and head_offsets else span
