"""Aligning two annotations of the same text, such as gold and predicted."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate, compress, count, starmap, zip_longest
from operator import ne
from typing import NamedTuple

from namkosh.core.annotation import Example, Span, sort_spans
from namkosh.corpus.tagged import locate_offset
from namkosh.errors import NamkoshError

_EXCERPT_RADIUS = 30
_VISIBLE_CHARACTER = re.compile(r"[^\s\xad\u200b-\u200f\u202a-\u202e\u2060-\u2069\ufe0e\ufe0f\ufeff]")


class Excerpt(NamedTuple):
    """The text at a location of a file. `text` is empty at the end of a sentence or file."""

    location: object
    text: str


def align_spans(reference: Sequence[Example], other: Sequence[Example]) -> list[tuple[Span, ...]]:
    """Return the spans of `other` for each example of `reference`, expanded to its tokens if it has any.

    The two may differ in spacing, tokenization and division into examples. Their visible characters must be equal.
    """
    pairs = list(zip(reference, other, strict=False))
    if len(reference) != len(other) or any(first.text != second.text for first, second in pairs):
        aligned_spans = [sort_spans(spans) for spans in _project_spans(reference, other)]
    else:
        aligned_spans = [example.spans for example in other]
        if all(first.tokens is None or first.tokens == second.tokens for first, second in pairs):
            return aligned_spans
    from namkosh.text.spans import expand_to_tokens

    return list(map(expand_to_tokens, reference, aligned_spans, strict=True))


def make_mismatch_error(reference: Excerpt, other: Excerpt) -> NamkoshError:
    """Return the error for two files whose texts first differ at these excerpts."""
    expected, actual = (repr(excerpt.text) if excerpt.text else "nothing more" for excerpt in (reference, other))
    cause = f"the files do not line up: this one has {actual} where {reference.location} has {expected}"
    return NamkoshError(other.location, cause, "Give both files the same text in the same order")


def _project_spans(reference: Sequence[Example], other: Sequence[Example]) -> list[list[Span]]:
    """Move the spans of `other` to the offsets of `reference`, cutting one that crosses its examples."""
    reference_text = _VisibleText(reference)
    other_text = _VisibleText(other)
    if reference_text.text != other_text.text:
        offset = next(compress(count(), starmap(ne, zip_longest(reference_text.text, other_text.text))))
        raise make_mismatch_error(reference_text.get_excerpt(offset), other_text.get_excerpt(offset))
    spans_by_example: list[list[Span]] = [[] for _ in reference]
    for start, end, label in other_text.iter_spans():
        while start < end:
            example_index = bisect_right(reference_text.example_starts, start) - 1
            fragment_end = min(end, reference_text.example_starts[example_index + 1])
            spans_by_example[example_index].append(Span(start, fragment_end, label))
            start = fragment_end
    for example, example_start, spans in zip(reference, reference_text.example_starts, spans_by_example, strict=False):
        offsets = _find_visible_offsets(example.text) if spans else []
        spans[:] = [
            Span(offsets[start - example_start], offsets[end - example_start - 1] + 1, label)
            for start, end, label in spans
        ]
    return spans_by_example


def _find_visible_offsets(text: str) -> list[int]:
    return [match.start() for match in _VISIBLE_CHARACTER.finditer(text)]


class _VisibleText:
    """Examples concatenated into one text, without whitespace or invisible format characters."""

    def __init__(self, examples: Sequence[Example]) -> None:
        visible_texts = ["".join(_VISIBLE_CHARACTER.findall(example.text)) for example in examples]
        self.examples = examples
        self.text = "".join(visible_texts)
        self.example_starts = [0, *accumulate(map(len, visible_texts))]

    def iter_spans(self) -> Iterator[Span]:
        """Yield the examples' spans as offsets into `self.text`."""
        for example, example_start in zip(self.examples, self.example_starts, strict=False):
            offsets = _find_visible_offsets(example.text) if example.spans else []
            for start, end, label in example.spans:
                visible_start = example_start + bisect_right(offsets, start - 1)
                yield Span(visible_start, example_start + bisect_right(offsets, end - 1), label)

    def get_excerpt(self, offset: int) -> Excerpt:
        """Return the original text from the word that contains `offset` of `self.text`."""
        if offset == len(self.text):
            return Excerpt((self.examples[-1].place if self.examples else None) or "the end", "")
        example_index = bisect_right(self.example_starts, offset) - 1
        example = self.examples[example_index]
        text_offset = _find_visible_offsets(example.text)[offset - self.example_starts[example_index]]
        start = max(example.text.rfind(" ", 0, text_offset) + 1, text_offset - _EXCERPT_RADIUS)
        location = locate_offset(example, text_offset) or f"example {example_index + 1}"
        return Excerpt(location, example.text[start : text_offset + _EXCERPT_RADIUS])
