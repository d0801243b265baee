"""Splitting of Parquet input into segments, which keep their Arrow types."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from namkosh.bulk.arrow import deserialize_tables, extract_texts, serialize_table
from namkosh.bulk.pandas_metadata import extract_range_index
from namkosh.bulk.records import TableRow
from namkosh.bulk.segments import CHUNK_BYTES, ErrorCollector
from namkosh.core.annotation import Example, SourceLocation
from namkosh.corpus.formats.arrow import is_token_schema
from namkosh.corpus.source import Source
from namkosh.errors import NamkoshError
from namkosh.io.delimited import get_column_index
from namkosh.io.files import open_binary_input

_BATCH_ROWS = 1024


class ParquetSegment(NamedTuple):
    """Rows of a Parquet file. `data` is an Arrow IPC stream."""

    name: str
    first_row: int
    data: bytes
    text_column: str
    converted_columns: tuple[str, ...] | None
    """The columns that the examples have as fields, with Python values. None is all of them."""

    @property
    def size(self) -> int:
        return len(self.data)

    def parse_examples(self, errors: ErrorCollector) -> Iterator[Example]:
        [table] = deserialize_tables(self.data)
        text_column, texts = extract_texts(table, self.text_column, self.name)
        names = table.column_names
        if self.converted_columns is not None:
            names = [names[get_column_index(names, column, self.name)] for column in self.converted_columns]
        columns = [texts if name == text_column else self._convert_column(table, name) for name in names]
        for row_number, (text, *cells) in enumerate(zip(texts, *columns, strict=True), self.first_row):
            fields = dict(zip(names, cells, strict=True))
            yield TableRow(text, (), None, SourceLocation(self.name, row_number), fields, text_column)

    def _convert_column(self, table: pa.Table, name: str) -> list[Any]:
        try:
            return list(table[name].to_pylist())
        except OverflowError, ValueError, pa.ArrowException:
            pass
        cells = []
        for row_number, scalar in enumerate(table[name], self.first_row):
            try:
                cells.append(_convert_scalar(scalar))
            except (OverflowError, ValueError, pa.ArrowException) as error:
                cause = f"the {scalar.type} value in the column '{name}' cannot be converted ({error})"
                hint = "Write the output as .parquet, which keeps it unchanged"
                raise NamkoshError(SourceLocation(self.name, row_number), cause, hint) from None
        return cells


def _convert_scalar(scalar: pa.Scalar) -> Any:
    """Return `scalar` as a Python value, or as text if it is a date outside Python's years 1 to 9999."""
    try:
        return scalar.as_py()
    except OverflowError, ValueError:
        if isinstance(scalar, pa.StructScalar):
            return {name: _convert_scalar(value) for name, value in scalar.items()}
        if isinstance(scalar, pa.ListScalar):
            return [_convert_scalar(value) for value in scalar.values]
        if not isinstance(scalar, pa.TimestampScalar | pa.Date32Scalar):
            raise
    if abs(scalar.value) >= 2 ** (scalar.type.bit_width - 1) - 1:  # How DuckDB and PostgreSQL store infinite dates.
        return "infinity" if scalar.value > 0 else "-infinity"
    text = str(np.datetime64(scalar.value, getattr(scalar.type, "unit", "D")))
    return f"{text}Z" if getattr(scalar.type, "tz", None) else text


def is_tokenized_corpus(source: Source) -> bool:
    """Return whether a Parquet file has `tokens` in place of `text`, as Hugging Face's NER datasets do."""
    try:
        with open_binary_input(source.path) as file:
            return is_token_schema(pq.read_schema(file))
    except pa.ArrowException:  # `read_parquet_segments` reports it.
        return False


def read_parquet_segments(
    source: Source,
    text_column: str,
    partition_values: Mapping[str, str | None],
    converted_columns: tuple[str, ...] | None,
) -> Iterator[ParquetSegment]:
    """Yield the rows of a Parquet file in segments, with a column for each of `partition_values` that it lacks."""
    source.reject_split()
    first_row = 1
    try:
        for table in _iter_tables(source, text_column):
            for name, value in partition_values.items():
                if name not in table.column_names:
                    table = table.append_column(name, pa.repeat(pa.scalar(value, pa.string()), len(table)))
            segment_rows = max(1, len(table) * CHUNK_BYTES // max(table.nbytes, 1))
            for offset in range(0, len(table), segment_rows):
                data = serialize_table(table.slice(offset, segment_rows))
                yield ParquetSegment(source.name, first_row + offset, data, text_column, converted_columns)
            first_row += len(table)
    except pa.ArrowException as error:
        cause = f"the file is not Parquet, or is damaged ({error})"
        raise NamkoshError(source.name, cause, "Write or copy it again") from None


def _iter_tables(source: Source, text_column: str) -> Iterator[pa.Table]:
    with open_binary_input(source.path) as file:
        parquet_file = pq.ParquetFile(file, buffer_size=1 << 20, pre_buffer=False)
        names = parquet_file.schema_arrow.names
        get_column_index(names, text_column, source.name)
        if repeated_name := next((name for name in names if names.count(name) > 1), None):
            raise NamkoshError(source.name, f"two columns are named '{repeated_name}'", "Rename one")
        metadata, range_index = extract_range_index(parquet_file.schema_arrow, parquet_file.metadata.num_rows)
        row_offset = 0
        for batch in parquet_file.iter_batches(_BATCH_ROWS, use_threads=False):
            table = pa.table(batch).replace_schema_metadata(metadata)
            if range_index:
                index_values = range_index.values[row_offset : row_offset + len(table)]
                table = table.append_column(range_index.column, pa.array(index_values, pa.int64()))
            row_offset += len(table)
            yield table
