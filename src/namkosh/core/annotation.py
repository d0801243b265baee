"""Labelled text. Spans over code points are the only annotation: flat or nested, gold or predicted."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self


class SourceLocation(NamedTuple):
    """A file name and a 1-based line number."""

    file: str
    line: int

    def __str__(self) -> str:
        return f"{self.file}:{self.line}"


class Span(NamedTuple):
    """A labelled range of a text, in code points. `end` is exclusive."""

    start: int
    end: int
    label: str


@dataclass(frozen=True, slots=True)
class Example:
    """One text with its annotation.

    Attributes:
        text: The text.
        spans: The labelled spans, sorted by start and then by descending length.
        tokens: The start and end offset of each token, if the file is tokenized, as CoNLL files are. The text is
            then one sentence, its spans lie on token boundaries, and predictions are expanded to those boundaries.
        place: The file and line that the example was read from.
        fields: The record's other fields, such as a JSONL record's id.
    """

    text: str
    spans: tuple[Span, ...] = ()
    tokens: tuple[tuple[int, int], ...] | None = None
    place: SourceLocation | None = field(default=None, compare=False)
    fields: Mapping[str, Any] = field(default_factory=dict, compare=False)


@dataclass(frozen=True, slots=True)
class Corpus:
    """A set of examples.

    Attributes:
        examples: The examples, in file order.
        labels: The annotated labels. The texts may contain unannotated entities of other labels.
        name: The name used in messages and reports.
    """

    examples: tuple[Example, ...]
    labels: tuple[str, ...]
    name: str = "corpus"

    @classmethod
    def from_examples(cls, examples: Iterable[Example], name: str = "corpus") -> Self:
        """Build a corpus whose `labels` are exactly those used in `examples`."""
        examples = tuple(examples)
        labels = {span.label for example in examples for span in example.spans}
        return cls(examples, tuple(sorted(labels)), name)


def sort_spans(spans: Iterable[Span]) -> tuple[Span, ...]:
    """Return the distinct `spans` in text order, with each outer span before the spans that it contains."""
    return tuple(sorted(set(spans), key=lambda span: (span.start, -span.end, span.label)))


def select_outermost_spans(spans: Iterable[Span]) -> tuple[Span, ...]:
    """Flatten `spans`. Of overlapping spans, keep the one that starts first, and then the longest."""
    outermost_spans: list[Span] = []
    for span in sort_spans(spans):
        if not outermost_spans or span.start >= outermost_spans[-1].end:
            outermost_spans.append(span)
    return tuple(outermost_spans)
