"""Plain text: one example per line or per paragraph, with no labels."""

import logging
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import TextIO

from namkosh.core.annotation import Example, SourceLocation
from namkosh.corpus.diagnostics import DiagnosticCounter
from namkosh.corpus.source import Source

logger = logging.getLogger(__name__)


def read_text(source: Source) -> Iterator[Example]:
    """Yield an example for each line of `source`."""
    _check_labels_are_optional(source)
    name = source.name
    for line_number, line in enumerate(source.iter_lines(), 1):
        yield Example(line, (), None, SourceLocation(name, line_number), {})


def read_paragraphs(source: Source) -> Iterator[Example]:
    """Yield an example for each run of non-blank lines of `source`, with its line breaks."""
    _check_labels_are_optional(source)
    for has_text, group in groupby(enumerate(source.iter_lines(), 1), key=lambda row: bool(row[1].strip())):
        if has_text:
            line_numbers, lines = zip(*group, strict=True)
            yield Example("\n".join(lines), (), None, SourceLocation(source.name, line_numbers[0]), {})


def _check_labels_are_optional(source: Source) -> None:
    if source.options.labelled:
        if any(map(str.strip, source.peek_lines())):
            source.reject_if_labels_required()
        logger.info("%s is read as plain text, with no labels.", source.name)


def write_text(examples: Iterable[Example], file: TextIO, losses: DiagnosticCounter) -> None:
    """Write the text of each example on a line."""
    for example in examples:
        losses.add("entity", example.place, len(example.spans))
        losses.add("line break, which now starts a new text", example.place, example.text.count("\n"))
        count_lost_fields(example, losses)
        file.write(f"{example.text}\n")


def count_lost_fields(example: Example, losses: DiagnosticCounter, kept_field: str | None = None) -> None:
    """Count every field of `example` but `kept_field` in `losses`."""
    for name in example.fields:
        if name != kept_field:
            losses.add(f"field '{name}'", example.place)


def replace_lone_surrogates(example: Example, losses: DiagnosticCounter) -> str:
    """Return the text of `example` with `?` for each lone surrogate, which UTF-8 cannot encode."""
    text = example.text.encode(errors="replace").decode()
    if text != example.text:
        losses.add("text with a lone surrogate, written as ?", example.place)
    return text
