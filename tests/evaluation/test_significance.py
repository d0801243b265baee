"""Intervals and p-values, against closed forms and exhaustive enumeration."""

from dataclasses import replace
from itertools import product

import numpy as np
import pytest

from namkosh.core.annotation import Example, Span
from namkosh.evaluation import compute_strict_f1, score
from namkosh.evaluation.significance import compare, compute_intervals


def score_sentences(is_correct):
    """Score one-entity sentences, of which those flagged in `is_correct` are predicted correctly."""
    gold = [Example("ক", (Span(0, 1, "X"),), ((0, 1),))] * len(is_correct)
    return score(gold, [[Span(0, 1, "X" if flag else "Y")] for flag in is_correct])


def score_document(is_correct, sentence, has_tokens):
    """Like `score_sentences`, with all the sentences in one example."""
    starts = range(0, len(sentence) * len(is_correct), len(sentence))
    text = sentence * len(is_correct)
    example = Example(text, tuple(Span(start, start + 1, "X") for start in starts))
    if has_tokens:
        example = replace(example, tokens=tuple((offset, offset + 1) for offset in range(0, len(text), 2)))
    spans = [Span(start, start + 1, "X" if flag else "Y") for start, flag in zip(starts, is_correct, strict=True)]
    return score([example], [spans])


def test_interval_matches_binomial_approximation_and_is_seeded():
    scores = score_sentences([True] * 700 + [False] * 300)
    margin = 1.96 * np.sqrt(0.7 * 0.3 / 1000)
    assert compute_intervals(scores).f1 == pytest.approx((0.7 - margin, 0.7 + margin), abs=0.004)
    assert compute_intervals(scores) == compute_intervals(scores)


def test_resamples_without_a_rare_label_do_not_count_as_zero():
    spans = [(Span(0, 1, "ORG"),)] * 2 + [()] * 200
    intervals = compute_intervals(score([Example("ক", example_spans, ((0, 1),)) for example_spans in spans], spans))
    assert {intervals.labels["ORG"], intervals.f1, intervals.precision, intervals.recall} == {(1, 1)}


@pytest.mark.parametrize("gold", [[], [Example("ক")]])
def test_intervals_without_entities_are_zero(gold):
    scores = score(gold, [()] * len(gold))
    assert compute_intervals(scores).f1 == compare(scores, scores).interval == (0, 0)


@pytest.mark.parametrize("has_tokens", [False, True])
def test_one_document_is_resampled_by_sentence(has_tokens):
    is_correct = [True] * 160 + [False] * 40
    scores = score_document(is_correct, "ক খ গ । ", has_tokens)
    intervals = compute_intervals(scores)
    assert intervals.n_sentences == 200
    assert intervals.f1 == pytest.approx(compute_intervals(score_sentences(is_correct)).f1)
    assert compare(score_document([True] * 200, "ক খ গ । ", has_tokens), scores).is_significant


def test_document_without_punctuation_is_resampled_in_blocks():
    intervals = compute_intervals(score_document([True] * 800 + [False] * 200, "ক খ ", has_tokens=True))
    assert intervals.f1[0] < 0.8 < intervals.f1[1]


def test_p_value_matches_enumeration_of_all_swaps():
    first = score_sentences([1, 1, 1, 1, 1, 1, 0, 1, 0])
    second = score_sentences([0, 0, 0, 0, 0, 0, 1, 1, 0])
    differences = []
    for swaps in product((False, True), repeat=9):
        pairs = zip(first.predicted, second.predicted, strict=True)
        swapped_pairs = [pair[::-1] if swap else pair for pair, swap in zip(pairs, swaps, strict=True)]
        first_f1, second_f1 = (compute_strict_f1(first.gold, side) for side in zip(*swapped_pairs, strict=True))
        differences.append(abs(first_f1 - second_f1))
    expected = np.mean(np.array(differences) >= differences[0] - 1e-9)
    assert compare(first, second).p == pytest.approx(expected, abs=0.01)


def test_real_difference_is_significant_and_identical_systems_are_not():
    better = score_sentences([True] * 90 + [False] * 10)
    worse = score_sentences([True] * 70 + [False] * 30)
    comparison = compare(better, worse)
    assert comparison.is_significant
    assert 0 < comparison.interval[0] < comparison.difference < comparison.interval[1]
    assert (compare(better, better).p, compare(better, better).is_significant) == (1, False)
