"""Parquet output. Columns that come from Parquet keep their types and metadata."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from itertools import groupby
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from namkosh.bulk.arrow import (
    add_result_columns,
    deserialize_tables,
    make_string_array,
    serialize_table,
    take_table_rows,
)
from namkosh.bulk.pandas_metadata import merge_schema_metadata
from namkosh.bulk.parquet_reader import ParquetSegment
from namkosh.bulk.records import RowUnit, TableRow, escape_surrogates, format_cell
from namkosh.bulk.segments import InputSegment
from namkosh.core.annotation import Example
from namkosh.corpus.fields import merge_fields
from namkosh.errors import NamkoshError
from namkosh.io.files import write_bytes
from namkosh.text.spans import Prediction

_ROW_GROUP_BYTES = 32_000_000
_MAX_EXACT_FLOAT_INTEGER = 2**53


def encode_arrow_streams(
    predictions: Sequence[Prediction],
    segment_counts: Sequence[tuple[InputSegment, int]],
    per: RowUnit,
    add_source: bool,
) -> bytes:
    """Return an Arrow stream for each Parquet segment, and for each run of other examples with one text column."""
    parquet_indices: list[int | None] = []
    for segment_index, (segment, count) in enumerate(segment_counts):
        parquet_indices += [segment_index if isinstance(segment, ParquetSegment) else None] * count
    text_columns = [getattr(prediction.example, "text_column", "text") for prediction in predictions]
    keyed_predictions = zip(zip(parquet_indices, text_columns, strict=True), predictions, strict=True)
    streams = []
    for (parquet_index, text_column), pairs in groupby(keyed_predictions, key=lambda pair: pair[0]):
        group = [prediction for _, prediction in pairs]
        group_segment = None if parquet_index is None else segment_counts[parquet_index][0]
        if isinstance(group_segment, ParquetSegment):
            [table] = deserialize_tables(group_segment.data)
            if len(group) < len(table):  # Rows with a bad date were rejected.
                locations = filter(None, (prediction.example.place for prediction in group))
                table = take_table_rows(table, [location.line - group_segment.first_row for location in locations])
        else:
            table = _build_table([_get_input_record(prediction.example, per) for prediction in group])
        sources = [str(prediction.example.place) for prediction in group] if add_source or per == "entity" else None
        streams.append(serialize_table(add_result_columns(table, escape_surrogates(text_column), group, per, sources)))
    return b"".join(streams)


def _get_input_record(example: Example, per: RowUnit) -> Mapping[str, Any]:
    if isinstance(example, TableRow):
        return example.fields
    token_fields = {"tokens": example.tokens} if example.tokens and per == "document" else {}
    return merge_fields(example.fields, token_fields | {"text": example.text})


def _build_table(records: list[Mapping[str, Any]]) -> pa.Table:
    names = {name: None for record in records for name in record}
    return pa.table({escape_surrogates(name): _build_array([record.get(name) for record in records]) for name in names})


def _build_array(cells: list[Any]) -> pa.Array:
    """Return `cells` as an array of their type. Lists, objects and cells of mixed types become text."""
    types = set(map(type, cells)) - {type(None)}
    if (len(types) <= 1 or types == {int, float}) and types.isdisjoint((str, list, tuple, dict)):
        with suppress(pa.ArrowException, OverflowError):
            return pa.array(cells)
    return make_string_array([None if cell is None else format_cell(cell) for cell in cells])


def write_parquet(iter_streams: Callable[[], Iterable[bytes]], output: Path, per: RowUnit) -> None:
    """Write the results of `encode_arrow_streams` to one file. `iter_streams` is called twice."""
    try:
        schema = _merge_schemas((table for data in iter_streams() for table in deserialize_tables(data)), per)
        with write_bytes(output) as file, pq.ParquetWriter(file, schema) as writer:
            row_group: list[pa.Table] = []
            size = 0
            for data in iter_streams():
                row_group += [_cast_table(table, schema) for table in deserialize_tables(data)]
                size += len(data)
                if size >= _ROW_GROUP_BYTES:
                    writer.write_table(pa.concat_tables(row_group))
                    row_group = []
                    size = 0
            if row_group:
                writer.write_table(pa.concat_tables(row_group))
    except pa.ArrowException as error:
        raise NamkoshError(output, f"Parquet cannot store these columns ({error})", "Write .jsonl") from None


def _merge_schemas(tables: Iterable[pa.Table], per: RowUnit) -> pa.Schema:
    """Return all the columns of `tables`, with the results last. One with no lossless common type is text."""
    schemas: dict[bytes, pa.Schema] = {}
    large_integer_columns: set[str] = set()
    for table in tables:
        schemas.setdefault(table.schema.serialize().to_pybytes(), table.schema)
        large_integer_columns.update(name for name in table.column_names if _has_large_integer(table[name]))
    if not schemas:
        empty_table = pa.table({"text": make_string_array([])})
        return add_result_columns(empty_table, "text", [], per, [] if per == "entity" else None).schema
    fields_by_name = defaultdict(list)
    for schema in schemas.values():
        for field in schema:
            fields_by_name[field.name].append(field.with_nullable(True))
    first_names = next(iter(schemas.values())).names
    result_names = first_names[first_names.index("lang") :]
    ordered_names = sorted(fields_by_name, key=result_names.__contains__)
    merged = pa.schema([_merge_fields(fields_by_name[name], name in large_integer_columns) for name in ordered_names])
    return merged.with_metadata(merge_schema_metadata(list(schemas.values()), merged))


def _has_large_integer(column: pa.ChunkedArray) -> bool:
    if column.type not in (pa.int64(), pa.uint64()):
        return False
    return any(abs(value or 0) > _MAX_EXACT_FLOAT_INTEGER for value in pc.min_max(column).as_py().values())


def _merge_fields(fields: list[pa.Field], has_large_integer: bool) -> pa.Field:
    with suppress(pa.ArrowException):
        field = pa.unify_schemas([pa.schema([field]) for field in fields], promote_options="permissive").field(0)
        if not (has_large_integer and pa.types.is_floating(field.type)):
            return field
    return pa.field(fields[0].name, pa.string())


def _cast_table(table: pa.Table, schema: pa.Schema) -> pa.Table:
    names = set(table.column_names)
    columns = [
        _cast_column(table[field.name], field.type) if field.name in names else pa.nulls(len(table), field.type)
        for field in schema
    ]
    return pa.table(columns, schema=schema)


def _cast_column(column: pa.ChunkedArray, target_type: pa.DataType) -> pa.ChunkedArray | pa.Array:
    try:
        return column.cast(target_type)
    except pa.ArrowException:
        if target_type != pa.string():
            raise
        return make_string_array([None if cell is None else format_cell(cell) for cell in column.to_pylist()])
