"""Each output format in two steps: encoding one chunk's predictions, and writing the encoded chunks to a file."""

import csv
import io
import json
import logging
import re
from codecs import BOM_UTF8
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import IO, Any, NamedTuple

from namkosh.bulk.records import (
    Record,
    RowUnit,
    encode_json,
    encode_json_lines,
    escape_surrogates,
    format_cell,
    get_metadata_fields,
    get_result_columns,
    iter_document_records,
    iter_entity_records,
)
from namkosh.bulk.segments import InputSegment
from namkosh.bulk.summary import format_count
from namkosh.core.annotation import Example, SourceLocation, Span
from namkosh.corpus import save_examples
from namkosh.corpus.registry import get_format
from namkosh.errors import require_extra
from namkosh.io.delimited import read_csv
from namkosh.io.files import STANDARD_STREAM, write_bytes
from namkosh.text.spans import Prediction

logger = logging.getLogger(__name__)

_DELIMITERS = {"csv": ",", "tsv": "\t"}
_FORMULA_START = re.compile(r"\s*[=+\-@]|[\t\r]")
_NUMBER = re.compile(r"[+-]?[0-9.,]+([eE][+-]?[0-9]+)?|[+-]")


class OutputOptions(NamedTuple):
    """How predictions are written."""

    format: str
    per: RowUnit
    add_source: bool = False
    """Whether a document's record has its file and line."""
    verbatim: bool = False
    """Whether CSV cells that a spreadsheet would run as formulas are left unescaped."""


class EncodedChunk(NamedTuple):
    """One chunk's output, in a form that depends on the format."""

    data: bytes
    columns: tuple[str, ...] = ()
    escaped_cell_count: int = 0


def check_writer_installed(format: str) -> None:
    """Raise `NamkoshError` if the library that writes `format` is missing."""
    with require_extra("tables", f"write {format}"):
        if format == "parquet":
            import namkosh.bulk.parquet_writer
        elif format == "xlsx":
            import namkosh.bulk.xlsx_writer  # noqa: F401


def encode_results(predictions: Sequence[Prediction], format: str, per: RowUnit = "document") -> bytes:
    """Return the `jsonl`, `csv` or `tsv` file that `namkosh tag` would write for `predictions`."""
    options = OutputOptions(format, per)
    encoded = encode_chunk(predictions, [], options)
    if format == "jsonl":
        return encoded.data
    file = io.BytesIO()
    file.write(BOM_UTF8)
    _write_delimited([encoded], file, options)
    return file.getvalue()


def encode_chunk(
    predictions: Sequence[Prediction], segment_counts: Sequence[tuple[InputSegment, int]], options: OutputOptions
) -> EncodedChunk:
    """Encode `predictions`. `segment_counts` has the segments that they came from, each with its number of them."""
    if options.format == "parquet":
        from namkosh.bulk.parquet_writer import encode_arrow_streams

        return EncodedChunk(encode_arrow_streams(predictions, segment_counts, options.per, options.add_source))
    if options.format == "jsonl":
        return EncodedChunk(encode_json_lines(_make_records(predictions, options, is_table=False)))
    if not get_format(options.format).is_tabular:
        return EncodedChunk(_encode_examples(predictions))
    records = _make_records(predictions, options, is_table=True)
    keys = _order_columns({name: None for record in records for name in record}, options.per)
    columns = tuple(map(escape_surrogates, keys))
    rows = [list(map(record.get, keys)) for record in records]
    if options.format == "xlsx":
        from namkosh.bulk.xlsx_writer import encode_rows

        return EncodedChunk(*encode_rows(rows, columns))
    escaped_cell_count = sum(format_delimited_row(row, options.verbatim) for row in rows)
    return EncodedChunk(encode_delimited(rows, options.format), columns, escaped_cell_count)


def _make_records(predictions: Sequence[Prediction], options: OutputOptions, is_table: bool) -> list[Record]:
    if options.per == "entity":
        return list(iter_entity_records(predictions, add_meaning=is_table))
    return list(iter_document_records(predictions, is_table=is_table, add_source=options.add_source))


def _order_columns(columns: Iterable[str], per: RowUnit) -> tuple[str, ...]:
    result_columns = get_result_columns(per)
    return (*(name for name in columns if name not in result_columns), *result_columns)


def format_delimited_row(row: list[Any], verbatim: bool) -> int:
    """Convert the cells of `row` in place to numbers and text, and return how many were escaped as formulas."""
    escaped_count = 0
    for index, cell in enumerate(row):
        if cell is None or type(cell) in (int, float):
            continue
        text = cell if type(cell) is str else format_cell(cell)
        if not verbatim and _FORMULA_START.match(text) and not _NUMBER.fullmatch(text):
            text = f"'{text}"
            escaped_count += 1
        row[index] = text
    return escaped_count


def encode_delimited(rows: Iterable[Sequence[Any]], format: str) -> bytes:
    """Encode `rows` as `csv` or `tsv`."""
    buffer = io.StringIO()
    csv.writer(buffer, delimiter=_DELIMITERS[format]).writerows(rows)
    return buffer.getvalue().encode(errors="backslashreplace")


def _encode_examples(predictions: Sequence[Prediction]) -> bytes:
    rows = []
    for prediction in predictions:
        example = prediction.example
        rows.append((example.text, prediction.spans, example.tokens, example.place, get_metadata_fields(example)))
    return encode_json(rows)


def _decode_examples(chunks: Iterable[EncodedChunk]) -> Iterator[Example]:
    for chunk in chunks:
        for text, spans, tokens, location, fields in json.loads(chunk.data):
            token_offsets = None if tokens is None else tuple(map(tuple, tokens))
            span_tuple = tuple(Span(*span) for span in spans)
            yield Example(text, span_tuple, token_offsets, location and SourceLocation(*location), fields)


def write_output(chunks: Iterable[EncodedChunk], output: Path, options: OutputOptions) -> None:
    """Write `output` atomically. For a table `chunks` is iterated twice, as all the columns must be known first."""
    if options.format == "jsonl":
        with write_bytes(output) as file:
            file.writelines(chunk.data for chunk in chunks)
    elif options.format == "parquet":
        from namkosh.bulk.parquet_writer import write_parquet

        write_parquet(lambda: (chunk.data for chunk in chunks), output, options.per)
    elif options.format == "xlsx":
        from namkosh.bulk.xlsx_writer import write_workbook

        columns = _collect_columns(chunks, options.per)
        write_workbook(lambda: ((chunk.data, chunk.columns) for chunk in chunks), output, columns)
    elif options.format in _DELIMITERS:
        with write_bytes(output) as file:
            if output != STANDARD_STREAM:
                file.write(BOM_UTF8)  # Without it, Excel decodes the file in an ANSI code page.
            escaped_cell_count = _write_delimited(chunks, file, options)
        if escaped_cell_count:
            logger.warning(
                "An apostrophe was put before %s that a spreadsheet would run as a formula. Offsets do not count it. "
                "--verbatim leaves it out.",
                format_count(escaped_cell_count, "cell"),
            )
    else:
        save_examples(_decode_examples(chunks), output, options.format)


def _collect_columns(chunks: Iterable[EncodedChunk], per: RowUnit) -> tuple[str, ...]:
    return _order_columns({name: None for chunk in chunks for name in chunk.columns}, per)


def _write_delimited(chunks: Iterable[EncodedChunk], file: IO[bytes], options: OutputOptions) -> int:
    """Write the header and all the rows, and return how many cells were escaped as formulas."""
    columns = _collect_columns(chunks, options.per)
    header = list(columns)
    escaped_cell_count = format_delimited_row(header, options.verbatim)
    file.write(encode_delimited([header], options.format))
    for chunk in chunks:
        data = chunk.data
        if chunk.columns != columns:
            rows = read_csv(io.StringIO(data.decode(), newline=""), delimiter=_DELIMITERS[options.format])
            records = (dict(zip(chunk.columns, row, strict=True)) for row in rows)
            data = encode_delimited((list(map(record.get, columns)) for record in records), options.format)
        file.write(data)
        escaped_cell_count += chunk.escaped_cell_count
    return escaped_cell_count
