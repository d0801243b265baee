import random

from namkosh.core.annotation import Span
from namkosh.evaluation.pairing import PREFER_BOUNDARIES, pair_spans


def count_max_matching(gold_spans, predicted_spans):
    """Return the size of a maximum matching of overlapping spans, by exhaustive search."""
    if not predicted_spans:
        return 0
    predicted, *remaining = predicted_spans
    candidates = (gold for gold in gold_spans if gold.start < predicted.end and predicted.start < gold.end)
    sizes = [1 + count_max_matching(gold_spans - {gold}, remaining) for gold in candidates]
    return max([count_max_matching(gold_spans, remaining), *sizes])


def test_pairing_is_a_maximum_matching():
    rng = random.Random(0)
    for _ in range(300):
        gold_spans, predicted_spans = (
            {Span(*sorted(rng.sample(range(parity, 24, 2), 2)), "X") for _ in range(4)} for parity in range(2)
        )
        pairing = pair_spans(gold_spans, predicted_spans, PREFER_BOUNDARIES)
        assert len(pairing.overlapping) == count_max_matching(gold_spans, list(predicted_spans))
