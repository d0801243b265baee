import random

from namkosh.components.cascade import merge_spans
from namkosh.text.spans import TokenSpans


def make_flat_rows(rng, label_id):
    boundaries = sorted(rng.sample(range(20), 8))
    return [(start, end, label_id, 1.0) for start, end in zip(boundaries[::2], boundaries[1::2], strict=True)]


def remove_overlapping(rows, other_rows):
    return [row for row in rows if not any(row[0] < other[1] and other[0] < row[1] for other in other_rows)]


def remove_strictly_contained(rows, other_rows):
    return [
        row
        for row in rows
        if not any(other[0] <= row[0] and row[1] <= other[1] and row[:2] != other[:2] for other in other_rows)
    ]


def test_merge_policies_match_pairwise_comparison():
    rng = random.Random(1)
    for _ in range(50):
        existing = make_flat_rows(rng, 0)
        incoming = make_flat_rows(rng, 1)
        refinements = remove_strictly_contained(incoming, existing)
        expected_by_policy = {
            "fill": existing + remove_overlapping(incoming, existing),
            "override": incoming + remove_overlapping(existing, incoming),
            "refine": refinements + remove_overlapping(existing, refinements),
        }
        for policy, expected in expected_by_policy.items():
            merged = merge_spans(TokenSpans.from_rows(existing), TokenSpans.from_rows(incoming), policy)
            assert merged.to_rows() == sorted(expected)
