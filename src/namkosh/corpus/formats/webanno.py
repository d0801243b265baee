"""WebAnno TSV 3, as INCEpTION exports it: a row per token, with offsets and a column per annotation feature."""

import re
from collections.abc import Iterator
from itertools import groupby, takewhile
from typing import NamedTuple

from namkosh.core.annotation import Example, SourceLocation, Span, sort_spans
from namkosh.corpus.source import Source
from namkosh.corpus.spans import Utf16Offsets
from namkosh.corpus.tagged import SentenceLocation, join_words, list_span_boundaries, locate_words, split_tokens
from namkosh.errors import NamkoshError

FORMAT_LINE_PREFIX = "#FORMAT=WebAnno TSV 3"

_FIRST_FEATURE_COLUMN = 3
_LAYER_LINE = re.compile(r"#T_(SP|CH|RL)=([^|]+)\|?(.*)")
_TOKEN_ID_AND_OFFSETS = re.compile(r"\d+-\d+(\.\d+)?\t(\d{1,12})-(\d{1,12})\t")
_ANNOTATION = re.compile(r"((?:\\.|[^|\[\\])+)(?:\[(\d+)\])?")
_ESCAPE = re.compile(r"\\(.)")
_CONTROL_CHARACTERS = {"t": "\t", "n": "\n", "r": "\r", "f": "\f", "b": "\b"}
_LABEL_FEATURE_NAMES = ("value", "label", "type", "tag")


class _Layer(NamedTuple):
    name: str
    can_hold_entities: bool
    label_column: int


class _Row(NamedTuple):
    """A token or, if `is_subtoken`, the part of the preceding token that an annotation covers."""

    line: int
    is_subtoken: bool
    utf16_start: int
    utf16_end: int
    word: str
    annotations: str


def read_webanno(source: Source) -> Iterator[Example]:
    """Yield an example for each sentence, with the spans of the named entity layer or of the layer `FILE#name`."""
    label_column = _select_label_column(source)
    numbered_lines = enumerate(source.iter_lines(), 1)
    for is_blank, group in groupby(numbered_lines, key=lambda numbered_line: not numbered_line[1].strip()):
        if is_blank:
            continue
        lines = list(group)
        text = "\n".join(_unescape_text(line.removeprefix("#Text=")) for _, line in lines if line.startswith("#Text="))
        try:
            rows = [_parse_row(line, number, label_column, source) for number, line in lines if line[0] != "#"]
        except NamkoshError as error:
            source.handle_error(error)
            continue
        if rows:
            yield _convert_sentence(text, rows, source)


def _select_label_column(source: Source) -> int | None:
    layers = []
    column = _FIRST_FEATURE_COLUMN
    for line in takewhile(lambda line: not line.startswith("#Text="), source.peek_lines()):
        if match := _LAYER_LINE.match(line.strip()):
            features = match[3].lower().split("|")
            label_index = next((features.index(name) for name in _LABEL_FEATURE_NAMES if name in features), 0)
            name = match[2].rpartition(".")[2]
            can_hold_entities = match[1] == "SP" and (name == "NamedEntity" or "dkpro" not in match[2])
            layers.append(_Layer(name, can_hold_entities, column + label_index))
            column += len(features)
    if source.split:
        candidates = [layer for layer in layers if layer.name == source.split]
    else:
        candidates = [layer for layer in layers if layer.name == "NamedEntity"]
        candidates = candidates or [layer for layer in layers if layer.can_hold_entities]
    if len(candidates) > 1 or (source.split and not candidates):
        cause = f"the entity layer is not known; the layers are {', '.join(layer.name for layer in layers)}"
        raise NamkoshError(source.name, cause, f"Name one, as in {source.file_path}#LAYER")
    for layer in layers:
        if layer not in candidates:
            source.options.losses.add(f"layer '{layer.name}'", source.name)
    return candidates[0].label_column if candidates else None  # An export omits the layers that a document lacks.


def _unescape_text(text: str) -> str:
    return _ESCAPE.sub(lambda match: _CONTROL_CHARACTERS.get(match[1], match[1]), text)


def _parse_row(line: str, line_number: int, label_column: int | None, source: Source) -> _Row:
    cells = line.split("\t")
    match = _TOKEN_ID_AND_OFFSETS.match(line)
    if not match or len(cells) <= (label_column or 0):
        cause = f"the row {line[:60]!r} lacks a token id, offsets, or a cell for each feature"
        raise NamkoshError(SourceLocation(source.name, line_number), cause, "Export the document again")
    annotations = cells[label_column].strip() if label_column else "_"
    return _Row(line_number, bool(match[1]), int(match[2]), int(match[3]), _unescape_text(cells[2]), annotations)


def _convert_sentence(text: str, rows: list[_Row], source: Source) -> Example:
    token_rows = [row for row in rows if not row.is_subtoken] or rows
    words = [row.word for row in token_rows]
    tokens = locate_words(words, text)
    if tokens is None:
        text, tokens = join_words(words)
    spans_by_id: dict[object, Span] = {}
    token_index = -1
    for row in rows:
        if not row.is_subtoken or token_index < 0:
            token_index += 1
        start, end = _locate_row(row, token_rows[token_index], tokens[token_index][0])
        for match in _ANNOTATION.finditer(row.annotations if row.annotations != "_" and start < end else ""):
            annotation_id = match[2] or (row.line, match.start())
            if match[1] != "*":
                span = spans_by_id.get(annotation_id, Span(start, end, _unescape_text(match[1])))
                spans_by_id[annotation_id] = Span(min(span.start, start), max(span.end, end), span.label)
            else:
                source.repairs.add("token of an entity with no label, read as O", SourceLocation(source.name, row.line))
    spans = sort_spans(spans_by_id.values())
    boundaries = list_span_boundaries(spans)
    fragments = [
        (fragment, row.line)
        for token, row in zip(tokens, token_rows, strict=True)
        for fragment in split_tokens([token], boundaries)
    ]
    location = SentenceLocation.from_token_lines(source.name, [line for _, line in fragments])
    return Example(text, spans, tuple(fragment for fragment, _ in fragments), location)


def _locate_row(row: _Row, token_row: _Row, token_start: int) -> tuple[int, int]:
    """Return the offsets of `row` in the sentence, in which its token `token_row` starts at `token_start`."""
    word_length = len(token_row.word)
    if row is token_row:
        return token_start, token_start + word_length
    utf16_offsets = Utf16Offsets(token_row.word)
    start, end = (
        min(max(utf16_offsets.to_code_points(offset - token_row.utf16_start), 0), word_length)
        for offset in (row.utf16_start, row.utf16_end)
    )
    return token_start + start, token_start + end
