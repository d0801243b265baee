"""The HTML report of a system's scores and errors."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from namkosh.core.descriptions import describe_label
from namkosh.core.version import VERSION
from namkosh.evaluation import tables
from namkosh.evaluation.error_listing import SpanError, find_errors, render_errors
from namkosh.evaluation.html import (
    Html,
    Table,
    format_percent,
    render_element,
    render_section,
    render_table_section,
    write_html_page,
)
from namkosh.evaluation.scores import MODES, Scores
from namkosh.evaluation.significance import N_RESAMPLES, Comparison, Interval, compute_intervals
from namkosh.io.files import PathLike

_COLUMN_LEGEND = (
    "P is precision and R is recall. COR, INC and PAR count correct, incorrect and partly correct predictions, MIS the "
    "missed gold spans, and SPU the spurious predictions."
)


def write_report(scores: Scores, path: PathLike, comparison: Comparison | None = None) -> None:
    """Write one HTML page with the scores, their intervals, a confusion matrix, and every error in its context.

    Args:
        scores: The result of `evaluate` or `score`.
        path: The file to write.
        comparison: The result of `compare`, to include in the page.
    """
    write_html_page(path, f"Scores of {scores.name}", _iter_sections(scores, comparison))


def _iter_sections(scores: Scores, comparison: Comparison | None) -> Iterator[Html]:
    if scores.n_leaked:
        leak = f"Leak: {scores.n_leaked:,} gold sentences are in the training data, so these scores are too high."
        yield render_element("p", leak, class_="warning")
    for warning in scores.warnings:
        yield render_element("p", warning, class_="warning")
    yield _render_method(scores)
    yield _render_intervals(scores)
    if comparison:
        method = "The interval is from a paired bootstrap, and p from swapping the systems' sentences at random."
        yield render_section("Paired comparison", render_element("div", comparison), render_element("p", method))
    criteria = "; ".join(f"{mode} needs the right {criterion}" for mode, criterion in MODES.items())
    yield _render_table(tables.build_mode_table(scores), f"{_COLUMN_LEGEND} To be correct, {criteria}.")
    yield render_table_section(tables.build_label_table(scores))
    yield render_table_section(tables.build_label_table(scores, "lima"))
    if nested_table := tables.build_nested_table(scores):
        yield _render_table(nested_table, "An inner span lies inside a longer one. Outer and inner are strict.")
    errors = find_errors(scores)
    yield _render_table(
        _build_confusion_matrix(scores, errors),
        "Rows are gold and columns predicted. Overlapping spans are paired, so wrong boundaries lie on the diagonal.",
    )
    if seen_table := tables.build_seen_names_table(scores):
        yield _render_table(seen_table, "A name is seen if the same letters were an entity in the training data.")
    else:
        hint = render_element("p", "The training data is not known. Name it with --train to fill this section.")
        yield render_section("Names seen and unseen in training", hint)
    yield render_errors(errors)


def _render_table(table: Table, note: str) -> Html:
    return render_table_section(table, render_element("p", note))


def _render_method(scores: Scores) -> Html:
    """Render the inputs and every option that affects the scores."""
    location = scores.gold[0].place if scores.gold else None
    labels = [
        label if describe_label(label) == label else f"{label} ({describe_label(label)})"
        for label in scores.strict.labels
    ]
    facts = {
        "Gold": scores.gold_name or (location.file if location else None),
        "System": scores.name,
        "Labels": ", ".join(labels),
        "Renamed on both sides": " ".join(f"--map {old}={new}" for old, new in scores.mapping.items()),
        "Ignored, as the gold does not use them": ", ".join(scores.ignored_labels),
        "Tag scheme": scores.scheme,
        "Training data": ", ".join(scores.training_sources),
        "Scorer": f"Namkosh {VERSION}",
    }
    items = [Html(render_element("dt", name) + render_element("dd", value)) for name, value in facts.items() if value]
    summary = render_element("p", tables.format_summary(scores))
    return render_section("How it was scored", render_element("dl", *items), summary)


def _render_intervals(scores: Scores) -> Html:
    def format_row(name: str, value: float, interval: Interval, n_gold: int) -> list[object]:
        return [name, format_percent(value), f"{format_percent(interval[0])} to {format_percent(interval[1])}", n_gold]

    intervals = compute_intervals(scores)
    strict = scores.strict
    rows = [
        format_row("F1", strict.f1, intervals.f1, strict.possible),
        format_row("Precision", strict.precision, intervals.precision, strict.possible),
        format_row("Recall", strict.recall, intervals.recall, strict.possible),
    ]
    for label, counts in strict.labels.items():
        rows.append(format_row(f"F1 of {label}", counts.f1, intervals.labels[label], counts.possible))
    note = (
        f"Percentiles of {N_RESAMPLES:,} bootstrap resamples of the {intervals.n_sentences:,} sentences. A resample "
        "in which a score is undefined is left out. With only a few gold spans, an interval is too narrow."
    )
    return _render_table(Table("Strict scores", ("", "Score", "95% interval", "Gold"), rows), note)


def _build_confusion_matrix(scores: Scores, errors: dict[str, list[SpanError]]) -> Table:
    """Tabulate gold against predicted labels. The label None stands for a missed or spurious span."""
    counts: defaultdict[str | None, Counter[str | None]] = defaultdict(Counter)
    for label, label_counts in scores.strict.labels.items():
        counts[label][label] = label_counts.correct
    for kind_errors in errors.values():
        for _, gold_span, predicted_span in kind_errors:
            counts[gold_span.label if gold_span else None][predicted_span.label if predicted_span else None] += 1

    def render_cell(gold_label: str | None, predicted_label: str | None) -> Html | None:
        if gold_label is None and predicted_label is None:
            return None
        count = counts[gold_label][predicted_label]
        color = "59 125 216" if gold_label == predicted_label else "224 82 30"
        opacity = 0.6 * count / max(counts[gold_label].total(), 1)
        return render_element("span", count, class_="heatmap-cell", style=f"background: rgb({color} / {opacity:.2f})")

    labels = [*scores.strict.labels, None]
    rows = [[row or "spurious", *(render_cell(row, column) for column in labels)] for row in labels]
    return Table("Confusion matrix", ("", *(label or "missed" for label in labels)), rows)
