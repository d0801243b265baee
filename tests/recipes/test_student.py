"""From stand-off spans to a student's training data."""

import numpy as np
import pytest

from namkosh.text import get_default_tokenizer
from recipes.standoff import CORE_LABELS, LABELS, SPAN_DTYPE, TextSet, build_span_array, compute_f1, select_best_spans
from recipes.student import TAG_SET, add_omitted_spans, build_training_data, compute_tag_probabilities, join_lines


def make_spans(*rows):
    return np.array([(text, start, end, LABELS.index(label), p) for text, start, end, label, p in rows], SPAN_DTYPE)


def list_names(text_set):
    return [(text_set.texts[text][start:end], LABELS[label]) for text, start, end, label, _ in text_set.spans.tolist()]


def test_teacher_adds_only_probable_spans_outside_the_gold():
    gold = TextSet("bn-gold", "bn", ["aa bb cc dd", "ee"], make_spans((0, 0, 2, "LOC", 1)), CORE_LABELS)
    teacher_spans = make_spans(
        (0, 0, 5, "ORG", 0.9), (0, 6, 8, "PER", 0.5), (0, 9, 11, "PER", 0.9), (1, 0, 2, "WORK", 1)
    )
    assert list_names(add_omitted_spans(gold, teacher_spans)) == [("aa", "LOC"), ("dd", "PER"), ("ee", "WORK")]


def test_span_probabilities_add_up_to_tag_marginals():
    batch = get_default_tokenizer()(["aa bb cc", "dd"])
    spans = make_spans((0, 0, 8, "ORG", 0.5), (0, 0, 2, "LOC", 0.25), (1, 0, 2, "PER", 1))
    rows = [{TAG_SET.tags[i]: row[i] for i in row.nonzero()[0]} for row in compute_tag_probabilities(batch, spans)]
    assert rows == [
        {"B-ORG": 0.5, "S-LOC": 0.25, "O": 0.25},
        {"I-ORG": 0.5, "O": 0.5},
        {"E-ORG": 0.5, "O": 0.5},
        {"S-PER": 1},
    ]


def test_overlapping_spans_are_scaled_to_a_distribution():
    batch = get_default_tokenizer()(["aa bb"])
    targets = compute_tag_probabilities(batch, make_spans((0, 0, 5, "ORG", 0.9), (0, 3, 5, "LOC", 0.6)))
    assert targets.sum(1) == pytest.approx([1, 1], abs=0.01)
    assert targets[:, TAG_SET.tags.index("B-ORG")].sum() == targets[:, TAG_SET.tags.index("E-ORG")].sum()


def test_set_allows_only_its_unmarked_labels_outside_its_spans():
    spans = build_span_array([[(3, 5, "LOC")]])
    text_sets = [
        TextSet("bn-full", "bn", ["aa bb"], spans, LABELS),
        TextSet("bn-gold", "bn", ["cc dd"], spans, CORE_LABELS),
    ]
    data = build_training_data(text_sets, [1, 2], get_default_tokenizer())
    assert data.batch.get_token_texts() == ["cc", "dd", "aa", "bb"]
    assert (data.gold_text_count, data.repeats.tolist()) == (1, [2, 1])
    allowed_labels = [{TAG_SET.tags[tag_id].rpartition("-")[2] for tag_id in row.nonzero()[0]} for row in data.targets]
    assert allowed_labels == [{"O", "EVENT", "GROUP", "PRODUCT", "WORK"}, {"LOC"}, {"O"}, {"LOC"}]


def test_joined_lines_keep_their_names():
    lines = [f"আমরা যাব গ্রাম{index}" for index in range(300)]
    text_set = TextSet("bn-raw", "bn", lines, build_span_array([(9, len(line), "LOC")] for line in lines))
    joined = join_lines(text_set)
    assert 1 < len(joined.texts) < 100
    assert list_names(joined) == list_names(text_set)


def test_best_spans_do_not_overlap():
    spans = make_spans((0, 0, 8, "ORG", 0.5), (0, 0, 2, "LOC", 0.6), (0, 9, 12, "PER", 0.2), (1, 0, 2, "PER", 0.9))
    best = select_best_spans(spans)
    assert best[["text", "start", "end"]].tolist() == [(0, 0, 2), (1, 0, 2)]
    assert compute_f1(spans[1:3], best) == 50
