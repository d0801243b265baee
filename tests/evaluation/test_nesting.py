"""Nested scores, against small cases with known counts."""

import json

import pytest
from typer.testing import CliRunner

from namkosh.cli.app import app
from namkosh.core.annotation import Example, Span, sort_spans
from namkosh.corpus import save_examples
from namkosh.evaluation import score

TEXT = "the Colombo Sports Club met Dilan"
CLUB = Span(4, 23, "ORG")
CITY = Span(4, 11, "LOC")
DILAN = Span(28, 33, "PER")
GOLD = [Example(TEXT, (CLUB, CITY, DILAN))]


def compute_rates(*spans):
    nested = score(GOLD, [sort_spans(spans)]).to_dict()["nested"]
    return {name: pytest.approx((rates["precision"], rates["recall"])) for name, rates in nested.items()}


def test_flat_prediction_misses_only_the_inner_span():
    two_of_three = dict.fromkeys(("head_word", "boundary", "type"), (1, 2 / 3))
    assert compute_rates(CLUB, DILAN) == two_of_three | {"outer": (1, 1), "inner": (0, 0)}


def test_inner_span_is_recalled_even_if_outer_span_is_missed():
    rates = compute_rates(CITY, DILAN)
    assert (rates["outer"], rates["inner"]) == ((1, 1 / 2), (0, 1))


def test_head_word_must_lie_outside_inner_spans():
    assert compute_rates(Span(12, 23, "ORG"), CITY, DILAN)["head_word"] == (1, 1)
    rates = compute_rates(Span(0, 11, "ORG"), CITY, DILAN)
    assert (rates["head_word"], rates["type"], rates["boundary"]) == ((2 / 3, 2 / 3), (1, 1), (2 / 3, 2 / 3))
    assert (rates["outer"], rates["inner"]) == ((1 / 2, 1 / 2), (1, 1))


def test_wrong_label_does_not_lower_boundary_score():
    rates = compute_rates(CLUB, CITY._replace(label="PER"), DILAN)
    assert (rates["boundary"], rates["head_word"], rates["inner"]) == ((1, 1), (2 / 3, 2 / 3), (0, 0))


def test_flat_spans_have_no_nested_scores():
    flat = [Example(TEXT, (CLUB, DILAN))]
    assert score(flat, [(CITY, DILAN)]).nested is None
    assert score(flat, [GOLD[0].spans]).nested.inner.actual == 1


def test_eval_command_outputs_nested_scores(tmp_path):
    gold_path = tmp_path / "gold.jsonl"
    save_examples(GOLD, gold_path, "jsonl")
    command = ["eval", str(gold_path), "--predictions", str(gold_path)]
    assert json.loads(CliRunner().invoke(app, [*command, "--json"]).stdout)["nested"]["inner"]["f1"] == 1
    assert "head word" in CliRunner().invoke(app, [*command, "--report", str(tmp_path / "page.html")]).stdout
    assert "head word" in (tmp_path / "page.html").read_text(encoding="utf-8")
