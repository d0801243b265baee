"""The Shakti Standard Format of the IJCNLP 2008 shared task: numbered rows, with entities as bracketed chunks."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice

from namkosh.core.annotation import Example, SourceLocation, Span, sort_spans
from namkosh.corpus.formats.conll_layout import split_row
from namkosh.corpus.source import Source
from namkosh.corpus.tagged import EMPTY_TOKEN, SentenceLocation, join_words
from namkosh.errors import NamkoshError

_SENTENCE_START = re.compile(r"\s*<Sentence\b", re.IGNORECASE)
_ROW = re.compile(r"\s*\d+(?:\.\d+)*(?:\s+(\S+)(.*))?\s*")
_ENTITY_FEATURE = re.compile(r"""[<\s]ne\s*=\s*["']?([^\s"'<>/|]+)""", re.IGNORECASE)
_SAMPLE_LINE_COUNT = 200


def looks_like_ssf(lines: Iterable[str]) -> bool:
    """Return whether the first of `lines` are markup, followed by `<Sentence>` and a numbered row."""
    is_in_sentence = False
    for line in filter(str.strip, islice(lines, _SAMPLE_LINE_COUNT)):
        if is_in_sentence:
            return bool(_ROW.fullmatch(line))
        is_in_sentence = bool(_SENTENCE_START.match(line))
    return False


def read_ssf(source: Source) -> Iterator[Example]:
    """Yield an example for each `<Sentence>` element. Chunks with the feature `ne` are its spans, and can nest."""
    rows: list[tuple[int, str]] | None = None
    for line_number, line in enumerate(source.iter_lines(), 1):
        is_sentence_start = bool(_SENTENCE_START.match(line))
        if is_sentence_start or line.strip().lower() == "</sentence>":
            yield from _convert_sentence(rows or [], source)
            rows = [] if is_sentence_start else None
        elif rows is not None and line.strip():
            rows.append((line_number, line))
        elif "((" in line and _ROW.fullmatch(line):
            location = SourceLocation(source.name, line_number)
            source.handle_error(NamkoshError(location, "the row is outside a sentence", "Put <Sentence> before it"))
    yield from _convert_sentence(rows or [], source)


def _convert_sentence(rows: list[tuple[int, str]], source: Source) -> Iterator[Example]:
    try:
        words, word_lines, token_spans = _parse_rows(rows, source)
    except NamkoshError as error:
        source.handle_error(error)
        return
    if words:
        text, tokens = join_words(words)
        spans = (Span(tokens[start][0], tokens[end - 1][1], label) for start, end, label in token_spans if start < end)
        yield Example(text, sort_spans(spans), tokens, SentenceLocation.from_token_lines(source.name, word_lines))


def _parse_rows(rows: list[tuple[int, str]], source: Source) -> tuple[list[str], list[int], list[Span]]:
    """Return a sentence's words, their line numbers, and its spans over token indices."""
    words: list[str] = []
    word_lines: list[int] = []
    token_spans: list[Span] = []
    open_chunks: list[tuple[int, str | None, SourceLocation]] = []
    for line_number, line in rows:
        location = SourceLocation(source.name, line_number)
        match = _ROW.fullmatch(line)
        if line.strip() == "))" or (match and match[1] == "))"):
            if not open_chunks:
                raise NamkoshError(location, "'))' closes no chunk", "Remove it, or add its '(('")
            start, label, _ = open_chunks.pop()
            if label:
                token_spans.append(Span(start, len(words), label))
        elif not match:
            raise NamkoshError(location, f"the row {line[:60]!r} has no address", "Start it with a number, such as 1.2")
        elif not match[1]:
            source.repairs.add(f"{EMPTY_TOKEN}, dropped", location)
        elif match[1] == "((":
            open_chunks.append((len(words), _find_label(match[2]), location))
        else:
            if label := _find_label(match[2]):
                token_spans.append(Span(len(words), len(words) + 1, label))
            words.append(split_row(line.strip())[1].partition(" <")[0])
            word_lines.append(line_number)
    _reject_unclosed_entities(open_chunks)
    return words, word_lines, token_spans


def _find_label(features: str) -> str | None:
    match = _ENTITY_FEATURE.search(features)
    return match[1] if match else None


def _reject_unclosed_entities(open_chunks: list[tuple[int, str | None, SourceLocation]]) -> None:
    for _, label, location in open_chunks:
        if label:
            raise NamkoshError(location, f"the {label} chunk is not closed", "Add a row with '))' after its last token")
