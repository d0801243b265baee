"""Validating the spans that a file gives as offsets, and converting between offset units."""

import re
from bisect import bisect_left
from collections.abc import Iterable
from typing import Any

from namkosh.core.annotation import SourceLocation, Span
from namkosh.corpus.diagnostics import DiagnosticCounter
from namkosh.errors import NamkoshError

_ASTRAL_CHARACTER = re.compile("[\U00010000-\U0010ffff]")


def validate_span(
    text: str, start: object, end: object, label: object, location: SourceLocation, quoted_text: object = None
) -> Span:
    """Return a span that lies within `text` and covers `quoted_text`, if that is a string.

    Raises:
        NamkoshError: If the offsets are not integers within `text`, or `label` is not a string.
    """
    start, end = (int(value) if isinstance(value, float) and value.is_integer() else value for value in (start, end))
    if type(start) is not int or type(end) is not int or not isinstance(label, str) or not label.strip():
        values = f"start={start!r:.40}, end={end!r:.40}, label={label!r:.40}"
        cause = f"an entity lacks an integer start or end, or a string label ({values})"
        raise NamkoshError(location, cause, "Give each entity all three")
    if not 0 <= start < end <= len(text):
        cause = f"the span [{start}, {end}) is empty or lies outside the text of {len(text)} characters"
        raise NamkoshError(location, cause, "Count offsets in code points from 0, with the end exclusive")
    if isinstance(quoted_text, str) and quoted_text.split() != text[start:end].split():
        cause = f"the span [{start}, {end}) covers {text[start:end][:60]!r} but is said to be {quoted_text[:60]!r}"
        raise NamkoshError(location, cause, "Check that the text is unchanged and that offsets count code points")
    return Span(start, end, label)


def trim_span(span: Span, text: str, location: SourceLocation, repairs: DiagnosticCounter) -> Span | None:
    """Return `span` without leading and trailing whitespace, or None if it covers only whitespace."""
    span_text = text[span.start : span.end]
    start = span.end - len(span_text.lstrip())
    end = span.start + len(span_text.rstrip())
    if (start, end) != (span.start, span.end):
        repairs.add("entity with space at its edge, trimmed", location)
    return Span(start, end, span.label) if start < end else None


def to_utf16_spans(text: str, spans: Iterable[Span]) -> list[Span]:
    """Return `spans` with offsets in UTF-16 code units, of which an emoji has two."""
    astral_offsets = [match.start() for match in _ASTRAL_CHARACTER.finditer(text)]
    return [
        Span(start + bisect_left(astral_offsets, start), end + bisect_left(astral_offsets, end), label)
        for start, end, label in spans
    ]


class Utf16Offsets:
    """A converter from UTF-16 offsets into `text` to code point offsets."""

    def __init__(self, text: str) -> None:
        matches = _ASTRAL_CHARACTER.finditer(text)
        self._surrogate_offsets = [match.start() + index for index, match in enumerate(matches)]

    def to_code_points(self, offset: Any) -> Any:
        """Return `offset` in code points. A value that is not a whole number is left for `validate_span`."""
        if type(offset) is int or (isinstance(offset, float) and offset.is_integer()):
            return int(offset) - bisect_left(self._surrogate_offsets, int(offset))
        return offset
