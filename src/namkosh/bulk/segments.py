"""Segments of input that can be sent to another process and parsed into examples there."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from namkosh.bulk.records import TableRow, encode_json
from namkosh.core.annotation import Example, SourceLocation
from namkosh.corpus.diagnostics import DiagnosticCounter
from namkosh.corpus.formats.json_reader import parse_json_lines, read_records
from namkosh.corpus.source import Source
from namkosh.errors import NamkoshError
from namkosh.io.delimited import UNDECODED_BYTE, get_column_index, make_bad_byte_error
from namkosh.io.files import Block

CHUNK_BYTES = 380_000
"""The amount of input in one unit of work."""
RECORD_OVERHEAD_BYTES = 50
"""The cost of a record beside its text, in bytes of text."""


@dataclass
class ErrorCollector:
    """Receives the bad records and the repairs that parsing meets.

    Attributes:
        keep_rejects: Whether a bad record is added to `rejects`. Otherwise its error is raised.
        repairs: Counts the repairs made in reading.
        rejects: One line of JSON for each bad record.
    """

    keep_rejects: bool
    repairs: DiagnosticCounter = field(default_factory=DiagnosticCounter)
    rejects: list[bytes] = field(default_factory=list)

    def handle_error(self, error: NamkoshError, record: str | None) -> None:
        """Set aside the text `record`, which is None for a whole file, or raise `error`."""
        if not self.keep_rejects:
            raise error
        reject = {"source": error.location, "reason": error.cause, "remedy": error.hint, "record": record}
        self.rejects.append(encode_json(reject) + b"\n")


class InputSegment(Protocol):
    """A picklable run of consecutive records."""

    @property
    def size(self) -> int:
        """Its approximate size in bytes."""

    def parse_examples(self, errors: ErrorCollector) -> Iterable[Example]:
        """Return its examples, and pass its bad records to `errors`."""


class RecordError(NamedTuple):
    """A bad record or file. It is a segment so that errors are handled in the order of the input."""

    error: NamkoshError
    record: str | None = None
    size: int = 1000

    def parse_examples(self, errors: ErrorCollector) -> Iterable[Example]:
        errors.handle_error(self.error, self.record)
        return ()


class ParsedSegment(NamedTuple):
    """An example that the reading process had to parse."""

    example: Example

    @property
    def size(self) -> int:
        return 3 * len(self.example.text) + RECORD_OVERHEAD_BYTES

    def parse_examples(self, errors: ErrorCollector) -> Iterable[Example]:
        return (self.example,)


class TableSegment(NamedTuple):
    """Rows of a table, each with its line number."""

    name: str
    header: list[str]
    unnamed_columns: list[str]
    """The columns whose names were generated. A row has them only if they are filled."""
    text_column: str
    rows: list[tuple[int, list[Any]]]
    size: int

    def parse_examples(self, errors: ErrorCollector) -> Iterator[Example]:
        for line_number, cells in self.rows:
            fields = dict(zip(self.header, cells, strict=False))
            for name in self.unnamed_columns:
                if fields.get(name) in (None, ""):
                    fields.pop(name, None)
            yield make_table_row(fields, self.text_column, SourceLocation(self.name, line_number))


def make_table_row(fields: Mapping[str, Any], text_column: str, location: SourceLocation) -> TableRow:
    """Return the example whose text is `fields[text_column]`. A null is an empty text."""
    cell = fields[text_column]
    return TableRow("" if cell is None else str(cell), (), None, location, fields, text_column)


class LineSegment(NamedTuple):
    """Lines of plain text or JSONL, which the process that tags them decodes."""

    block: Block
    is_json: bool
    text_column: str | None

    @property
    def size(self) -> int:
        return len(self.block.data)

    def parse_examples(self, errors: ErrorCollector) -> Iterable[Example]:
        name = self.block.name
        lines = self._decode_lines(errors)
        if self.is_json:
            return _JsonLineParser(name, errors).parse_examples(lines, self.text_column)
        if column := self.text_column:
            return [make_table_row({column: line}, column, SourceLocation(name, number)) for number, line in lines]
        return [Example(line, (), None, SourceLocation(name, number), {}) for number, line in lines]

    def _decode_lines(self, errors: ErrorCollector) -> Iterator[tuple[int, str]]:
        block = self.block
        try:
            yield from enumerate(block.decode_lines(), block.first_line)
        except NamkoshError:
            for line_number, line in enumerate(block.decode_lines("surrogateescape"), block.first_line):
                if UNDECODED_BYTE.search(line):
                    errors.handle_error(make_bad_byte_error(line, SourceLocation(block.name, line_number)), line)
                else:
                    yield line_number, line


class _JsonLineParser:
    """Parses JSONL lazily, so that an error can be set aside with the line that caused it."""

    def __init__(self, name: str, errors: ErrorCollector) -> None:
        self._errors = errors
        self._source = Source(Path(name), repairs=errors.repairs, on_error=self._handle_error)
        self._current_line = ""

    def parse_examples(self, lines: Iterator[tuple[int, str]], text_column: str | None) -> Iterable[Example]:
        records = parse_json_lines(self._track_lines(lines), self._source)
        if text_column:
            return iter_json_rows(records, text_column, self._source)
        return read_records(self._source, records)

    def _track_lines(self, lines: Iterator[tuple[int, str]]) -> Iterator[tuple[int, str]]:
        for line_number, line in lines:
            self._current_line = line
            yield line_number, line

    def _handle_error(self, error: NamkoshError) -> None:
        self._errors.handle_error(error, self._current_line)


def iter_json_rows(records: Iterable[tuple[int, Any]], text_column: str, source: Source) -> Iterator[TableRow]:
    """Yield the numbered JSON `records` as table rows, and pass the bad ones to `source.handle_error`."""
    for line_number, record in records:
        location = SourceLocation(source.name, line_number)
        try:
            key = _find_text_key(record, text_column, location)
        except NamkoshError as error:
            source.handle_error(error)
        else:
            yield make_table_row(record, key, location)


def _find_text_key(record: Any, text_column: str, location: SourceLocation) -> str:
    if not isinstance(record, dict):
        raise NamkoshError(location, "the record is not a JSON object", f'Write {{"{text_column}": "..."}}')
    key = text_column if text_column in record else list(record)[get_column_index(list(record), text_column, location)]
    if not isinstance(record[key], str | None):
        raise NamkoshError(location, f"the field '{key}' is not a string", "Put the text in quotes")
    return key


class PartitionedSegment(NamedTuple):
    """A segment of a file under directories such as `year=2024`, whose names give each record more fields."""

    segment: InputSegment
    partition_values: dict[str, str | None]

    @property
    def size(self) -> int:
        return self.segment.size

    def parse_examples(self, errors: ErrorCollector) -> Iterator[Example]:
        for example in self.segment.parse_examples(errors):
            missing = {name: value for name, value in self.partition_values.items() if name not in example.fields}
            yield replace(example, fields={**example.fields, **missing})
