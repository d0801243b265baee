"""Reading of the input files as chunks of segments, each about one batch of work."""

import hashlib
import logging
import os
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from namkosh.bulk.segments import (
    CHUNK_BYTES,
    InputSegment,
    LineSegment,
    ParsedSegment,
    PartitionedSegment,
    RecordError,
    iter_json_rows,
)
from namkosh.bulk.tables import read_delimited_segments, read_workbook_segments
from namkosh.corpus.diagnostics import DiagnosticCounter
from namkosh.corpus.formats.json_reader import is_single_json_value, iter_numbered_records, read_records
from namkosh.corpus.registry import Format, detect_format, find_format_by_suffix, get_format
from namkosh.corpus.source import Source, find_sources, parse_source_path
from namkosh.errors import NamkoshError, require_extra
from namkosh.io.delimited import HEADER_SEARCH_ROWS, find_columns
from namkosh.io.files import STANDARD_STREAM, PathLike, read_blocks
from namkosh.text.line_breaks import find_soft_breaks

logger = logging.getLogger(__name__)

_WRAPPING_SAMPLE_LINES = 200
_WRAPPING_SAMPLE_WIDTH = 1_000
_MIN_SOFT_BREAK_SHARE = 0.25
_SENTENCE_TERMINATORS = tuple("।॥.?!")
_NULL_PARTITION = "__HIVE_DEFAULT_PARTITION__"


class Chunk(NamedTuple):
    """One unit of work."""

    segments: list[InputSegment]
    key: str
    """A digest that is the same for the same part of unchanged files."""


class InputReader:
    """Reads files, directories and `-`.

    Args:
        sources: The paths. A missing one is reported at once, not after hours of work on those before it.
        format: The name of the format of all the files. By default it is detected for each.
        text_column: The column or JSON field that holds the text.
        convert_parquet: Whether Parquet cells are converted to Python values, which Parquet output does not need.
        date_column: A Parquet column that is converted in any case.
    """

    def __init__(
        self,
        sources: Sequence[PathLike],
        format: str | None,
        text_column: str | None,
        *,
        convert_parquet: bool = True,
        date_column: str | None = None,
    ) -> None:
        self._sources = sources
        self._format_name = get_format(format).name if format else None
        self._text_column = text_column
        self._converted_columns = None if convert_parquet else tuple(filter(None, [date_column]))
        self._has_reported_wrapping = False
        self._pending_errors: list[RecordError] = []
        self.repairs = DiagnosticCounter()
        self._paths = [parse_source_path(source)[0] for source in sources]
        self.has_directory = any(path.is_dir() for path in self._paths)
        for path in self._paths:
            if path != STANDARD_STREAM and not path.exists():
                next(read_blocks(path))  # Raises the error that names the cause.

    def iter_chunks(self) -> Iterator[Chunk]:
        """Yield all the input, in order. A bad record or file is a `RecordError` segment."""
        segments: list[InputSegment] = []
        size = 0
        digest = hashlib.blake2b(digest_size=16)
        for file_version, segment in self._iter_versioned_segments():
            segments.append(segment)
            size += segment.size
            digest.update(file_version)
            if size >= CHUNK_BYTES:
                yield Chunk(segments, digest.hexdigest())
                segments = []
                size = 0
        if segments:
            yield Chunk(segments, digest.hexdigest())

    def _iter_versioned_segments(self) -> Iterator[tuple[bytes, InputSegment]]:
        for source_path, path in zip(self._sources, self._paths, strict=True):
            directory = path if path.is_dir() else None
            for source in find_sources(source_path, repairs=self.repairs, on_error=self._defer_error):
                file_version = _get_file_version(source)
                for segment in self._iter_segments_and_errors(source, directory):
                    yield file_version, segment

    def _defer_error(self, error: NamkoshError, record: str | None = None) -> None:
        self._pending_errors.append(RecordError(error, record))

    def _take_errors(self) -> list[RecordError]:
        errors = self._pending_errors
        self._pending_errors = []
        return errors

    def _iter_segments_and_errors(self, source: Source, directory: Path | None) -> Iterator[InputSegment]:
        try:
            for segment in self._iter_segments(source, directory):
                yield from self._take_errors()
                yield segment
        except NamkoshError as error:
            self._defer_error(error)
        yield from self._take_errors()

    def _iter_segments(self, source: Source, directory: Path | None) -> Iterator[InputSegment]:
        is_named_file = directory is None and not source.is_archive_member
        format = detect_format(source, self._format_name or self._choose_table_format(source, is_named_file))
        partition_values = _parse_partition_values(source.path.relative_to(directory)) if directory else {}
        if format.is_tabular and format.is_binary and (source.path == STANDARD_STREAM or source.is_archive_member):
            cause = f"{format.name} cannot be read from a pipe or an archive"
            raise NamkoshError(source.name, cause, "Save it as a file, and name that")
        if format.name == "parquet":
            with require_extra("tables", f"read {source.name}"):
                from namkosh.bulk.parquet_reader import is_tokenized_corpus, read_parquet_segments
            if not self._text_column and is_tokenized_corpus(source):
                return map(ParsedSegment, format.read(source))
            return read_parquet_segments(source, self._text_column or "text", partition_values, self._converted_columns)
        if self._text_column and is_named_file and not (format.is_tabular or format.is_json):
            raise NamkoshError(source.name, f"{format.name} files have no named columns", "Leave out --column")
        segments = self._split_source(source, format)
        return (PartitionedSegment(segment, partition_values) for segment in segments) if partition_values else segments

    def _split_source(self, source: Source, format: Format) -> Iterator[InputSegment]:
        text_column = self._text_column
        if format.name == "xlsx":
            return read_workbook_segments(source, text_column or "text")
        if format.is_tabular:
            return read_delimited_segments(source, text_column or "text", self._defer_error)
        if format.is_json and (source.split or is_single_json_value(source)):
            if text_column:
                return map(ParsedSegment, iter_json_rows(iter_numbered_records(source), text_column, source))
            return map(ParsedSegment, read_records(source))
        if format.name == "text" and not self._format_name:
            self._check_line_wrapping(source)
        if format.is_line_delimited:
            return (LineSegment(block, format.is_json, text_column) for block in source.iter_blocks())
        return map(ParsedSegment, format.read(source))

    def _check_line_wrapping(self, source: Source) -> None:
        """Warn, once in a run, of a text file whose lines are wrapped, as each line is a separate text."""
        if self._has_reported_wrapping:
            return
        lines = [line[:_WRAPPING_SAMPLE_WIDTH] for line in islice(source.peek_lines(), _WRAPPING_SAMPLE_LINES)]
        if max(map(len, lines), default=0) == _WRAPPING_SAMPLE_WIDTH:
            return
        soft_break_count = sum(
            is_soft and not line.rstrip().endswith(_SENTENCE_TERMINATORS)
            for line, is_soft in zip(lines, find_soft_breaks(lines), strict=True)
        )
        if soft_break_count and soft_break_count >= _MIN_SOFT_BREAK_SHARE * len(lines):
            self._has_reported_wrapping = True
            logger.warning(
                "%s has line breaks inside its sentences, but each line is a separate text, so a name or amount that "
                "crosses one is split. Use --from paragraphs to join such lines, or --from text to keep them apart.",
                source.name,
            )

    def _choose_table_format(self, source: Source, is_named_file: bool) -> str | None:
        """Return the format that `--column` or a header row implies, or None to have it detected."""
        if format := find_format_by_suffix(source.suffix):
            return format.name if self._text_column else None
        detected_format = detect_format(source)  # Raises the true cause for a format that cannot be read.
        first_line = next(filter(str.strip, islice(source.peek_lines(), HEADER_SEARCH_ROWS)), "")
        header = first_line.split("\t")
        if len(header) > 1 and find_columns(header, self._text_column or "text"):  # Excel saves these as .txt.
            return "tsv"
        if not self._text_column:
            return detected_format.name
        if first_line.lstrip().startswith(('{"', '[{"')):
            return "jsonl"
        return "csv" if is_named_file else None


def _parse_partition_values(relative_path: Path) -> dict[str, str | None]:
    """Return the columns that Spark, DuckDB and Arrow store in directory names such as `year=2024`."""
    values: dict[str, str | None] = {}
    for directory_name in relative_path.parts[:-1]:
        name, separator, value = directory_name.partition("=")
        if name and separator:
            values[unquote(name)] = None if value == _NULL_PARTITION else unquote(value)
    return values


def _get_file_version(source: Source) -> bytes:
    """Return bytes that change whenever the content of `source` may have."""
    if not source.path.is_file():  # A pipe cannot be read twice.
        return os.urandom(16)
    paths = [source.path]
    if source.path.suffix == ".ann":
        paths.append(source.path.with_suffix(".txt"))
    statuses = [path.stat() for path in paths if path.exists()]
    versions = [(status.st_size, status.st_mtime_ns, status.st_ctime_ns) for status in statuses]
    return ascii([source.name, *versions]).encode()
