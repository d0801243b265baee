"""Scores as tables, for the terminal and the report."""

from collections import Counter
from dataclasses import fields

from namkosh.evaluation.html import Table, format_percent
from namkosh.evaluation.nesting import Rates
from namkosh.evaluation.scores import Counts, MacroAverage, Scores

_OUTCOME_COLUMNS = ("COR", "INC", "PAR", "MIS", "SPU")


def build_mode_table(scores: Scores) -> Table:
    """Tabulate the micro-averaged scores of every mode."""
    rows = [[name, *_format_counts(mode), format_percent(mode.macro.f1)] for name, mode in scores.modes.items()]
    return Table("All labels, micro average", ("Mode", "P", "R", "F1", *_OUTCOME_COLUMNS, "Macro F1"), rows)


def build_label_table(scores: Scores, mode: str = "strict") -> Table:
    """Tabulate each label's scores in `mode`, and their macro average."""
    mode_scores = scores.modes[mode]
    rows = [[label, *_format_counts(counts), counts.possible] for label, counts in mode_scores.labels.items()]
    rows.append(["macro", *_format_rates(mode_scores.macro), *[""] * (len(_OUTCOME_COLUMNS) + 1)])
    return Table(f"Each label, {mode}", ("Label", "P", "R", "F1", *_OUTCOME_COLUMNS, "Gold"), rows)


def build_nested_table(scores: Scores) -> Table | None:
    """Tabulate the nested scores, or return None if no spans overlap."""
    nested = scores.nested
    if nested is None:
        return None
    rates_by_name = {field.name.replace("_", " "): getattr(nested, field.name) for field in fields(nested)}
    rows = [[name, *_format_rates(rates), rates.possible, rates.actual] for name, rates in rates_by_name.items()]
    return Table("Nested names", ("Score", "P", "R", "F1", "Gold", "Predicted"), rows)


def build_seen_names_table(scores: Scores) -> Table | None:
    """Tabulate strict scores on names seen and unseen in training, or return None if the training data is unknown."""
    if scores.seen_names is None:
        return None
    gold_counts = Counter[bool]()
    predicted_counts = Counter[bool]()
    correct_counts = Counter[bool]()
    for example, spans in zip(scores.gold, scores.predicted, strict=True):
        gold_spans = set(example.spans)
        predicted_spans = set(spans)
        for counter, counted_spans in (
            (gold_counts, gold_spans),
            (predicted_counts, predicted_spans),
            (correct_counts, gold_spans & predicted_spans),
        ):
            counter.update(example.text[start:end] in scores.seen_names for start, end, _ in counted_spans)
    rows = []
    for name, is_seen in (("seen", True), ("unseen", False)):
        n_correct = correct_counts[is_seen]
        counts = Counts(n_correct, 0, 0, gold_counts[is_seen] - n_correct, predicted_counts[is_seen] - n_correct)
        rows.append([name, *_format_rates(counts), counts.possible, counts.actual])
    return Table("Names seen and unseen in training, strict", ("Names", "P", "R", "F1", "Gold", "Predicted"), rows)


def format_summary(scores: Scores) -> str:
    """Describe the token accuracy, the size of the gold, and the repair method."""
    repair = "read as conlleval reads them" if scores.repair == "conlleval" else "discarded"
    return (
        f"Token accuracy {format_percent(scores.token_accuracy)} on {scores.n_tokens:,} tokens in "
        f"{len(scores.gold):,} examples. Entities with illegal sequences of tags are {repair}."
    )


def _format_rates(rates: Counts | MacroAverage | Rates) -> list[str]:
    return [format_percent(rates.precision), format_percent(rates.recall), format_percent(rates.f1)]


def _format_counts(counts: Counts) -> list[object]:
    return [*_format_rates(counts), counts.correct, counts.incorrect, counts.partial, counts.missed, counts.spurious]
