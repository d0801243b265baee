"""Converting between examples and tagged sentences, the form in which column files and token records hold them."""

import re
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import accumulate, pairwise, repeat
from operator import itemgetter
from typing import Any, NamedTuple

from namkosh.core.annotation import Example, SourceLocation, Span, select_outermost_spans, sort_spans
from namkosh.corpus.diagnostics import DiagnosticCounter
from namkosh.corpus.fields import rename_colliding_field
from namkosh.corpus.source import Source
from namkosh.errors import NamkoshError
from namkosh.tag_schemes.schemes import TagScheme, decode_tags
from namkosh.tag_schemes.validation import TagErrorKind, TagPairCounts, TagSchemeDetector, count_tag_pairs

EMPTY_TOKEN = "empty token"
BROKEN_ROW = "broken row"
SENTENCE_BREAK = "\0"
"""The word, tagged `O`, that stands for the blank line between two merged sentences."""

_LINT_HINT = "Correct the line; `namkosh corpus lint` lists every such line"
_FIRST_BATCH_TOKENS = 75_000
_LATER_BATCH_TOKENS = 3_000
_WHITESPACE = re.compile(r"\s")

type TokenOffsets = Sequence[tuple[int, int]]


class RowError(NamedTuple):
    """A row that has no token (`EMPTY_TOKEN`) or does not fit the file's columns (`BROKEN_ROW`)."""

    line: int
    kind: str
    detail: str


class TaggedSentence(NamedTuple):
    """A sentence as the file has it, before validation and repair.

    Attributes:
        lines: The line number of each word.
        words: The words. It is empty if every row has an error.
        layers: The raw tags of each tag column.
        fields: The other fields of the sentence's record.
        row_errors: The errors in the sentence's rows.
        is_merged: Whether this is several sentences, separated by `SENTENCE_BREAK`. See `ReadOptions`.
    """

    lines: Sequence[int]
    words: Sequence[str]
    layers: Sequence[Sequence[str]]
    fields: Mapping[str, Any]
    row_errors: Sequence[RowError] = ()
    is_merged: bool = False

    def split_merged(self) -> Iterator[TaggedSentence]:
        """Yield the sentences that this one was merged from."""
        start = 0
        for end in (*(index for index, word in enumerate(self.words) if word == SENTENCE_BREAK), len(self.words)):
            yield TaggedSentence(
                self.lines[start:end], self.words[start:end], [tags[start:end] for tags in self.layers], {}
            )
            start = end + 1


type RawItem = Example | TaggedSentence


class SentenceLocation(SourceLocation):
    """The location of a sentence's first token, with the line number of every token."""

    token_lines: Sequence[int] = ()

    @classmethod
    def from_token_lines(cls, file: str, token_lines: Sequence[int]) -> SentenceLocation:
        """Return the location of the sentence whose tokens are on `token_lines` of `file`."""
        location = cls(file, token_lines[0])
        location.token_lines = token_lines
        return location


class DocumentLocation(SourceLocation):
    """The location of a standoff document, with the line number of each span, keyed by its start offset."""

    span_lines: Mapping[int, int]


def locate_offset(example: Example, offset: int) -> SourceLocation | None:
    """Return the line of the source file that holds the character at `offset` of `example.text`."""
    location = example.place
    if isinstance(location, DocumentLocation):
        return SourceLocation(location.file, location.span_lines.get(offset, location.line))
    if isinstance(location, SentenceLocation) and location.token_lines and example.tokens:
        token_index = max(bisect_left(example.tokens, (offset + 1,)) - 1, 0)
        return SourceLocation(location.file, location.token_lines[token_index])
    return location


def attach_detectors[Item: RawItem](
    items: Iterable[Item], scheme: TagScheme | None
) -> Iterator[tuple[Item, TagSchemeDetector]]:
    """Yield each item with a detector for all tags so far. The first batch is large, as it decides the scheme."""
    pair_counts: TagPairCounts = Counter()
    item_iterator = iter(items)
    detector = None
    while batch := _take_batch(item_iterator, _LATER_BATCH_TOKENS if detector else _FIRST_BATCH_TOKENS):
        distinct_pair_count = len(pair_counts)
        layers = (tags for item in batch if isinstance(item, TaggedSentence) for tags in item.layers)
        pair_counts.update(count_tag_pairs(layers))
        if detector is None or len(pair_counts) > distinct_pair_count:
            detector = TagSchemeDetector(pair_counts, scheme)
        yield from zip(batch, repeat(detector))


def _take_batch[Item: RawItem](items: Iterator[Item], token_count: int) -> list[Item]:
    """Consume `items` until they have `token_count` tokens. An item without tags counts as one."""
    batch = []
    for item in items:
        batch.append(item)
        token_count -= len(item.words) + 1 if isinstance(item, TaggedSentence) else 1
        if token_count <= 0:
            break
    return batch


def decode_sentences(sentences: Iterable[TaggedSentence], source: Source) -> Iterator[Example]:
    """Validate, repair and decode the `sentences` of `source`."""
    for sentence, detector in attach_detectors(sentences, source.options.scheme):
        validate_sentence(sentence, detector, source)
        if sentence.words:
            yield decode_sentence(sentence, detector, source)


def validate_sentence(sentence: TaggedSentence, detector: TagSchemeDetector, source: Source) -> None:
    """Count the repairs that `sentence` needs in `source.repairs`, and raise for an error that has no repair."""
    for line, row_error_kind, detail in sentence.row_errors:
        if row_error_kind == BROKEN_ROW:
            raise NamkoshError(SourceLocation(source.name, line), f"{row_error_kind}: {detail}", _LINT_HINT)
        source.repairs.add(f"{row_error_kind}, dropped", SourceLocation(source.name, line))
    if not source.options.labelled:
        return
    for tags in sentence.layers:
        for token_index, kind, detail in detector.find_errors(tags):
            location = SourceLocation(source.name, sentence.lines[token_index])
            if kind is TagErrorKind.UNKNOWN:
                raise NamkoshError(location, f"{kind} {detail}", _LINT_HINT)
            if kind is not TagErrorKind.ILLEGAL_SEQUENCE:
                source.repairs.add(f"{kind} {detail}", location)
            elif source.options.discard_illegal:
                source.repairs.add(f"{kind} in {detector.scheme.name}, entity discarded", location)
            else:
                source.repairs.add(f"{kind} in {detector.scheme.name}, read as conlleval reads it", location)


def decode_sentence(sentence: TaggedSentence, detector: TagSchemeDetector, source: Source) -> Example:
    """Return `sentence` as an example. Its text is the field `text` if that consists of the sentence's words."""
    fields = sentence.fields
    text, tokens = join_words(sentence.words)
    if "text" in fields:
        fields = dict(fields)
        field_text = fields.pop("text")
        if isinstance(field_text, str) and (field_tokens := locate_words(sentence.words, field_text)):
            text = field_text
            tokens = field_tokens
        else:
            fields[rename_colliding_field("text", fields)] = field_text
    spans = [
        Span(tokens[start][0], tokens[end - 1][1], label)
        for tags in sentence.layers
        for start, end, label in detector.decode_spans(tags, discard_illegal=source.options.discard_illegal)
    ]
    location = SentenceLocation.from_token_lines(source.name, sentence.lines)
    return Example(text, sort_spans(spans) if len(sentence.layers) > 1 else tuple(spans), tokens, location, fields)


def join_words(words: Sequence[str]) -> tuple[str, tuple[tuple[int, int], ...]]:
    """Return `words` joined by single spaces, and their offsets."""
    tokens = []
    start = 0
    for word in words:
        end = start + len(word)
        tokens.append((start, end))
        start = end + 1
    return " ".join(words), tuple(tokens)


def locate_words(words: Sequence[str], text: str) -> tuple[tuple[int, int], ...] | None:
    """Return the offsets of `words` in `text`, or None unless `text` is those words and whitespace."""
    tokens = []
    end = 0
    for word in words:
        start = text.find(word, end)
        if start < 0 or text[end:start].strip():
            return None
        end = start + len(word)
        tokens.append((start, end))
    return None if text[end:].strip() else tuple(tokens)


def get_sentence_tokens(example: Example) -> list[TokenOffsets]:
    """Return the token offsets of each sentence of `example`.

    An example without tokens of its own is tokenized, with a token boundary at each span boundary and no sentence
    boundary inside a span.
    """
    if example.tokens is not None:
        return [example.tokens] if example.tokens else []
    from namkosh.text import segment

    boundaries = list_span_boundaries(example.spans)
    span_starts = [span.start for span in example.spans]
    max_span_ends = list(accumulate((span.end for span in example.spans), max))
    sentences: list[list[tuple[int, int]]] = []
    for tokens in segment(example.text):
        earlier_span_count = bisect_left(span_starts, sentences[-1][-1][1]) if sentences else 0
        if not earlier_span_count or max_span_ends[earlier_span_count - 1] <= tokens[0][0]:
            sentences.append([])
        sentences[-1] += split_tokens(tokens, boundaries)
    return list(sentences)


def list_span_boundaries(spans: Iterable[Span]) -> list[int]:
    """Return the distinct start and end offsets of `spans`, sorted."""
    return sorted({offset for span in spans for offset in (span.start, span.end)})


def split_tokens(tokens: Iterable[tuple[int, int]], boundaries: Sequence[int]) -> Iterator[tuple[int, int]]:
    """Yield `tokens`, each split at the sorted `boundaries` that lie inside it."""
    for start, end in tokens:
        for boundary in boundaries[bisect_right(boundaries, start) : bisect_left(boundaries, end)]:
            yield start, boundary
            start = boundary
        yield start, end


def to_token_spans(spans: Iterable[Span], tokens: TokenOffsets) -> list[Span]:
    """Return `spans` over the indices of the `tokens` that they overlap. A span that overlaps none is omitted."""
    get_end = itemgetter(1)
    token_spans = (
        Span(bisect_right(tokens, start, key=get_end), bisect_left(tokens, (end,)), label)
        for start, end, label in spans
    )
    return [span for span in token_spans if span.start < span.end]


class EncodedSentence(NamedTuple):
    """One sentence of an example, ready to be written: token offsets, words, and the tags of each layer."""

    tokens: TokenOffsets
    words: list[str]
    layers: list[list[str]]


def encode_example(
    example: Example, scheme: TagScheme, losses: DiagnosticCounter, *, nested: bool = False
) -> Iterator[EncodedSentence]:
    """Yield each sentence of `example` with its tags in `scheme`, and count in `losses` what tags cannot express.

    With `nested` there is one layer per nesting depth; otherwise one layer, with the outermost spans.
    """
    sentences = get_sentence_tokens(example)
    tokens = [token for sentence in sentences for token in sentence]
    token_spans = to_token_spans(example.spans, tokens)
    expanded_spans = {(tokens[start][0], tokens[end - 1][1], label) for start, end, label in token_spans}
    losses.add("span whose edges are not a token's, moved", example.place, len(set(example.spans) - expanded_spans))
    if any(_WHITESPACE.search(span.label) for span in token_spans):
        losses.add("sentence with a space in a label, written as _", example.place)
        token_spans = [span._replace(label="_".join(span.label.split())) for span in token_spans]
    layers: list[list[str]] = []
    while not layers or (nested and token_spans):
        outer_spans = select_outermost_spans(token_spans)
        layers.append(scheme.encode_spans(outer_spans, len(tokens)))
        token_spans = list(set(token_spans).difference(outer_spans))
        if scheme.prefixes == "I":
            merged_count = sum(
                first.end == second.start and first.label == second.label for first, second in pairwise(outer_spans)
            )
            losses.add("boundary between neighbouring entities with one label", example.place, merged_count)
    for span in token_spans:
        losses.add(f"{span.label} span inside or across another, dropped", example.place)
    start = 0
    for sentence in sentences:
        end = start + len(sentence)
        sentence_layers = [tags[start:end] for tags in layers]
        if scheme.first == "I" and len(sentences) > 1:  # In IOB1 and IOE1, a tag depends on the adjacent entity.
            sentence_layers = [scheme.encode_spans(decode_tags(tags), len(tags)) for tags in sentence_layers]
        yield EncodedSentence(sentence, [example.text[slice(*token)] for token in sentence], sentence_layers)
        start = end
