"""One-to-one matching of a text's gold and predicted spans, independent of their order."""

from bisect import bisect_right, insort
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from operator import attrgetter
from typing import NamedTuple

from namkosh.core.annotation import Span

type SpanKey = Callable[[Span], Hashable]

_get_end = attrgetter("end")
_get_label: SpanKey = attrgetter("label")
_get_boundaries: SpanKey = attrgetter("start", "end")


def _get_constant_key(span: Span) -> None:
    """Return the same key for every span, so that any two overlapping spans can be paired."""


PREFER_BOUNDARIES: tuple[SpanKey, ...] = (_get_boundaries, _get_constant_key)
PREFER_LABEL: tuple[SpanKey, ...] = (_get_label, _get_boundaries, _get_constant_key)


class SpanPairing(NamedTuple):
    """A partition of one text's gold and predicted spans."""

    correct: set[Span]
    overlapping: list[tuple[Span, Span]]
    """Pairs of a gold and a predicted span that overlap but differ in boundaries, label or both."""
    missed: set[Span]
    spurious: set[Span]


def pair_spans(gold: Iterable[Span], predicted: Iterable[Span], keys: Sequence[SpanKey] = PREFER_LABEL) -> SpanPairing:
    """Pair identical spans, and then, for each of `keys` in order, the overlapping spans that agree on that key."""
    missed = set(gold)
    spurious = set(predicted)
    correct = missed & spurious
    missed -= correct
    spurious -= correct
    overlapping = []
    for key in keys:
        if not (missed and spurious):
            break
        predicted_groups = group_spans(spurious, key)
        for key_value, gold_group in group_spans(missed, key).items():
            for gold_span, predicted_span in match_overlapping_spans(gold_group, predicted_groups[key_value]):
                overlapping.append((gold_span, predicted_span))
                missed.remove(gold_span)
                spurious.remove(predicted_span)
    return SpanPairing(correct, sorted(overlapping), missed, spurious)


def group_spans(spans: Iterable[Span], key: SpanKey = _get_label) -> defaultdict[Hashable, list[Span]]:
    """Group `spans` by `key`, which is the label by default."""
    groups = defaultdict(list)
    for span in spans:
        groups[key(span)].append(span)
    return groups


def match_overlapping_spans(gold: Iterable[Span], predicted: Iterable[Span]) -> Iterator[tuple[Span, Span]]:
    """Yield a maximum matching of overlapping spans.

    Each predicted span, in order of their ends, is paired with the overlapping gold span that ends first.
    """
    pending_spans = sorted(gold, reverse=True)
    candidates: list[Span] = []
    for predicted_span in sorted(predicted, key=attrgetter("end", "start", "label")):
        while pending_spans and pending_spans[-1].start < predicted_span.end:
            insort(candidates, pending_spans.pop(), key=_get_end)
        index = bisect_right(candidates, predicted_span.start, key=_get_end)
        if index < len(candidates):
            yield candidates.pop(index), predicted_span
