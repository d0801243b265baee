"""The report's list of errors, each shown in its context."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from namkosh.core.annotation import Example, Span, sort_spans
from namkosh.corpus.tagged import locate_offset
from namkosh.evaluation.html import Html, render_element, render_section
from namkosh.evaluation.pairing import pair_spans
from namkosh.evaluation.scores import Scores

_CONTEXT_CHARACTERS = 200
_LEGEND = {"current-error": "this error", "other-error": "another error", "correct": "correct"}


class AnnotatedText(NamedTuple):
    """One example's gold and predicted spans, each sorted by start."""

    example: Example
    gold_spans: Sequence[Span]
    predicted_spans: Sequence[Span]
    correct_spans: set[Span]


class SpanError(NamedTuple):
    """One error. `gold_span` is None for a spurious span, and `predicted_span` is None for a missed one."""

    annotated_text: AnnotatedText
    gold_span: Span | None
    predicted_span: Span | None


def find_errors(scores: Scores) -> dict[str, list[SpanError]]:
    """Return every strict error, in text order, grouped by kind."""
    errors: dict[str, list[SpanError]] = {"Wrong label": [], "Wrong boundaries": [], "Missed": [], "Spurious": []}
    for example, spans in zip(scores.gold, scores.predicted, strict=True):
        pairing = pair_spans(example.spans, spans)
        annotated_text = AnnotatedText(example, sort_spans(example.spans), sort_spans(spans), pairing.correct)
        for gold_span, predicted_span in pairing.overlapping:
            kind = "Wrong boundaries" if gold_span.label == predicted_span.label else "Wrong label"
            errors[kind].append(SpanError(annotated_text, gold_span, predicted_span))
        errors["Missed"] += [SpanError(annotated_text, span, None) for span in sorted(pairing.missed)]
        errors["Spurious"] += [SpanError(annotated_text, None, span) for span in sorted(pairing.spurious)]
    return errors


def render_errors(errors: dict[str, list[SpanError]]) -> Html:
    """Render the legend and one collapsible list for each kind in `errors`."""
    legend = [Html(render_element("mark", meaning, class_=style) + " ") for style, meaning in _LEGEND.items()]
    error_lists = (
        render_element(
            "details",
            render_element("summary", f"{kind}: {len(kind_errors):,}"),
            render_element("ol", *map(_render_error, kind_errors)),
            open="",
        )
        for kind, kind_errors in errors.items()
    )
    return render_section("Errors", render_element("p", "Key: ", *legend, class_="legend"), *error_lists)


def _render_error(error: SpanError) -> Html:
    example, gold_spans, predicted_spans, _ = error.annotated_text
    error_spans = [span for span in (error.gold_span, error.predicted_span) if span]
    error_start = min(span.start for span in error_spans)
    window = _find_context_window(example.text, error_start, max(span.end for span in error_spans))
    gold_markup = _highlight_spans(error.annotated_text, gold_spans, error.gold_span, window)
    predicted_markup = _highlight_spans(error.annotated_text, predicted_spans, error.predicted_span, window)
    return render_element(
        "li",
        render_element("small", locate_offset(example, error_start) or ""),
        render_element("div", render_element("small", "gold"), *gold_markup),
        render_element("div", render_element("small", "predicted"), *predicted_markup),
    )


def _find_context_window(text: str, start: int, end: int) -> range:
    """Return the offsets of the context around `text[start:end]`, cut at spaces where possible."""
    window_start = max(start - _CONTEXT_CHARACTERS, 0)
    window_end = min(end + _CONTEXT_CHARACTERS, len(text))
    if window_start > 0 and (space_offset := text.find(" ", window_start, start)) >= 0:
        window_start = space_offset + 1
    if window_end < len(text) and (space_offset := text.rfind(" ", end, window_end)) >= 0:
        window_end = space_offset
    return range(window_start, window_end)


def _highlight_spans(
    annotated_text: AnnotatedText, spans: Sequence[Span], error_span: Span | None, window: range
) -> Iterator[str]:
    """Yield the text in `window` with `spans` marked. Among overlapping spans, `error_span` has priority."""
    text = annotated_text.example.text
    visible_spans = [error_span] if error_span else []
    first_index = bisect_left(spans, window.start, key=lambda span: span.start)
    end_index = bisect_left(spans, window.stop, key=lambda span: span.start)
    for span in spans[first_index:end_index]:
        is_disjoint = all(span.end <= other.start or other.end <= span.start for other in visible_spans)
        if is_disjoint and span.end <= window.stop:
            visible_spans.append(span)
    spans_by_start = {span.start: span for span in visible_spans}
    boundaries = {window.start, window.stop, *(offset for span in visible_spans for offset in span[:2])}
    if window.start > 0:
        yield "… "
    for start, end in pairwise(sorted(boundaries)):
        marked_span = spans_by_start.get(start)
        if marked_span is None:
            yield text[start:end]
            continue
        style = "correct" if marked_span in annotated_text.correct_spans else "other-error"
        if marked_span == error_span:
            style = "current-error"
        yield render_element("mark", text[start:end], render_element("sub", marked_span.label), class_=style)
    if window.stop < len(text):
        yield " …"
