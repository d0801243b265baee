"""The scoring modes, against SeqScore, nervaluate and a published example."""

import random
from dataclasses import astuple

import pytest
from nervaluate import Evaluator
from seqscore.scoring import score_label_sequences

from namkosh.core.annotation import Example, Span
from namkosh.corpus.tagged import join_words
from namkosh.evaluation import compute_strict_f1, score
from namkosh.tag_schemes.schemes import SCHEMES, decode_tags

LABELS = ["PER", "LOC", "ORG"]


def decode_spans(tags):
    """Return the character spans of `tags` in a text of one-letter words."""
    return tuple(Span(2 * start, 2 * end - 1, label) for start, end, label in decode_tags(tags))


def score_tags(gold, predicted):
    examples = []
    for tags in gold:
        text, tokens = join_words(["ক"] * len(tags))
        examples.append(Example(text, decode_spans(tags), tokens))
    return score(examples, [decode_spans(tags) for tags in predicted])


def get_outcomes(counts):
    return astuple(counts)[:5]


def generate_noisy_tags(seed, n_sentences=150):
    """Return random gold tag sequences, and predictions in which a fifth of the tags are redrawn."""
    rng = random.Random(seed)
    scheme = SCHEMES["IOB2"]
    tag_set = scheme.list_tags(LABELS)
    gold = [rng.choices(tag_set, [6, *[1] * 6], k=rng.randint(1, 12)) for _ in range(n_sentences)]
    predicted = [[rng.choice(tag_set) if rng.random() < 0.2 else tag for tag in tags] for tags in gold]
    return ([scheme.encode_spans(decode_tags(tags), len(tags)) for tags in side] for side in (gold, predicted))


@pytest.mark.parametrize("seed", range(5))
def test_strict_scores_and_accuracy_match_seqscore(seed):
    gold, predicted = generate_noisy_tags(seed)
    scores = score_tags(gold, predicted)
    reference, accuracy = score_label_sequences(predicted, gold, "BIO", repair=None)
    label_pairs = [(scores.strict.labels[label], reference.type_scores[label]) for label in LABELS]
    for actual, expected in [(scores.strict, reference), *label_pairs]:
        expected_rates = (expected.precision, expected.recall, expected.f1)
        assert (actual.precision, actual.recall, actual.f1) == pytest.approx(expected_rates)
    assert scores.token_accuracy == pytest.approx(accuracy.accuracy)
    assert scores.strict.macro.f1 == pytest.approx(sum(reference.type_scores[label].f1 for label in LABELS) / 3)
    assert compute_strict_f1(scores.gold, scores.predicted) == pytest.approx(reference.f1)


@pytest.mark.parametrize("seed", range(3))
def test_semeval_modes_match_nervaluate(seed):
    n_type_comparisons = 0
    for gold, predicted in zip(*generate_noisy_tags(seed), strict=True):
        scores = score_tags([gold], [predicted])
        reference = Evaluator([gold], [predicted], tags=LABELS, loader="list").evaluate()
        overlaps = [
            (gold_span, predicted_span)
            for gold_span in scores.gold[0].spans
            for predicted_span in scores.predicted[0]
            if gold_span.start < predicted_span.end and predicted_span.start < gold_span.end
        ]
        reference_keys = {"strict": "strict", "exact": "exact", "partial": "partial"}
        # Where one span overlaps two, nervaluate's type mode depends on the order of the predictions.
        if all(len(set(side)) == len(overlaps) for side in zip(*overlaps, strict=True)):
            reference_keys["type"] = "ent_type"
            n_type_comparisons += 1
        for mode, key in reference_keys.items():
            pairs = [(scores.modes[mode], reference["overall"][key])]
            pairs += [
                (counts, reference["entities"][label][key]) for label, counts in scores.modes[mode].labels.items()
            ]
            for actual, expected in pairs:
                outcomes = (expected.correct, expected.incorrect, expected.partial, expected.missed, expected.spurious)
                assert get_outcomes(actual) == outcomes
                assert actual.f1 == pytest.approx(expected.f1)
    assert n_type_comparisons > 100


def test_lima_mode_reproduces_table_12_of_the_paper():
    gold = ["B-LOC", "B-QTY", "I-QTY", "B-QTY", "O", "O", "O", "B-CUR", "I-CUR", "I-CUR", "O", "O"]
    predicted = ["B-LOC", "B-QTY", "I-QTY", "B-PCT", "B-PER", "O", "O", "B-CUR", "I-CUR", "O", "O", "O"]
    lima = score_tags([gold], [predicted]).lima
    assert get_outcomes(lima) == (2, 1, 1, 0, 1)
    assert (lima.precision, lima.recall) == (2.5 / 5, 2.5 / 4)


def test_order_of_nested_spans_is_irrelevant():
    spans = (Span(0, 5, "ORG"), Span(0, 1, "LOC"))
    scores = score([Example("ক ক ক", spans)], [spans[::-1]])
    assert {get_outcomes(mode) for mode in scores.modes.values()} == {(2, 0, 0, 0, 0)}
    assert (scores.token_accuracy, scores.n_tokens) == (1, 3)


def test_one_prediction_over_two_gold_spans_is_paired_once():
    assert get_outcomes(score_tags([["B-LOC", "B-LOC"]], [["B-LOC", "I-LOC"]]).strict) == (0, 1, 0, 1, 0)


def test_type_mode_prefers_the_prediction_with_the_correct_label():
    assert get_outcomes(score_tags([["B-LOC", "I-LOC"]], [["B-PER", "B-LOC"]]).type) == (1, 0, 0, 0, 1)


def test_partial_credit_accumulates_across_documents():
    assert score_tags([["B-LOC", "I-LOC"]] * 2, [["B-LOC", "O"]] * 2).partial.f1 == 0.5


def test_scores_without_entities_are_zero():
    scores = score_tags([["O"]], [["O"]])
    assert (scores.strict.f1, scores.strict.macro.f1, scores.token_accuracy) == (0, 0, 1)
