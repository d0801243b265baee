"""Predictions as Arrow columns, for Parquet, Ray and data frames."""

from collections.abc import Sequence
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa

from namkosh.bulk.pandas_metadata import rename_described_columns
from namkosh.bulk.records import RowUnit, escape_surrogates
from namkosh.core.entity import Entity
from namkosh.corpus.fields import rename_colliding_field
from namkosh.errors import NamkoshError
from namkosh.io.delimited import get_column_index
from namkosh.text.spans import Prediction

_NUMERIC_TYPES = {"start": pa.int64(), "end": pa.int64(), "score": pa.float64()}
_NUMBER_COLUMNS = {"value": "number", "low": "low_number", "high": "high_number"}
"""A column has one type, so a field that is a number or an ISO 8601 string is text, with its float in a second one."""


def extract_texts(table: pa.Table, text_column: str, location: object) -> tuple[str, list[str]]:
    """Return the exact name of `text_column` in `table`, and its strings. A null is an empty string."""
    index = get_column_index(table.column_names, text_column, location)
    try:
        texts = table.column(index).cast(pa.large_string()).fill_null("").to_numpy().tolist()
    except pa.ArrowException:
        cause = f"the column '{text_column}' holds {table.schema.types[index]} values that are not UTF-8 text"
        raise NamkoshError(location, cause, "Name a column of strings") from None
    return table.column_names[index], texts


def add_result_columns(
    table: pa.Table,
    text_column: str,
    predictions: Sequence[Prediction],
    per: RowUnit,
    sources: Sequence[str] | None = None,
) -> pa.Table:
    """Return `table` with each row's prediction or, per entity, its columns except the text beside each entity.

    Args:
        table: The user's rows, one for each prediction. Its types and metadata are kept.
        text_column: The exact name of the column that was tagged.
        predictions: The results.
        per: What each returned row stands for.
        sources: The location of each row, for a `source` column.
    """
    results = {} if sources is None else {"source": make_string_array(sources)}
    results["lang"] = make_string_array([prediction.lang for prediction in predictions])
    results["model"] = make_string_array([prediction.model_name for prediction in predictions])
    entity_counts = np.array([len(prediction.entities) for prediction in predictions], np.int32)
    entity_columns = make_entity_columns([entity for prediction in predictions for entity in prediction.entities])
    fields = list(table.schema)
    columns = table.columns
    if per == "entity":
        row_indices = np.arange(len(entity_counts)).repeat(entity_counts)
        text_index = table.column_names.index(text_column)
        del fields[text_index], columns[text_index]
        columns = [_take_rows(column, row_indices) for column in columns]
        results = {name: column.take(row_indices) for name, column in results.items()} | entity_columns
    else:
        offsets = pa.array(np.concatenate([[0], entity_counts.cumsum()]), pa.int32())
        entities = pa.StructArray.from_arrays(entity_columns.values(), list(entity_columns))
        results["entities"] = pa.ListArray.from_arrays(offsets, entities)
    taken_names = {field.name for field in fields} | results.keys()
    new_names = {
        field.name: rename_colliding_field(field.name, taken_names) if field.name in results else field.name
        for field in fields
    }
    fields = [field.with_name(new_names[field.name]) for field in fields]
    fields += [pa.field(name, column.type) for name, column in results.items()]
    schema = pa.schema(fields, rename_described_columns(table.schema.metadata, new_names))
    return pa.Table.from_arrays([*columns, *results.values()], schema=schema)


def take_table_rows(table: pa.Table, row_indices: Sequence[int]) -> pa.Table:
    """Return the rows of `table` at `row_indices`."""
    indices = np.array(row_indices, np.int64)
    return pa.Table.from_arrays([_take_rows(column, indices) for column in table.columns], schema=table.schema)


def _take_rows(column: pa.ChunkedArray, row_indices: Any) -> pa.ChunkedArray:
    try:
        return column.take(row_indices)
    except pa.ArrowNotImplementedError:  # Types that contain a string view have no kernel for it.
        array = column.combine_chunks()
        return pa.chunked_array([pa.concat_arrays([array[:0], *(array.slice(index, 1) for index in row_indices)])])


def make_entity_columns(entities: Sequence[Entity]) -> dict[str, pa.Array]:
    """Return one typed array for each field of `Entity`, followed by `number`, `low_number` and `high_number`."""
    cells = list(chain.from_iterable(entities))
    field_columns = {}
    number_columns = {}
    for field_index, name in enumerate(Entity._fields):
        values: list[Any] = cells[field_index :: len(Entity._fields)]
        if name in _NUMBER_COLUMNS:
            numbers = [None if value is None or type(value) is str else float(value) for value in values]
            number_columns[_NUMBER_COLUMNS[name]] = pa.array(numbers, pa.float64())
            values = [None if value is None else str(value) for value in values]
        is_numeric = name in _NUMERIC_TYPES
        field_columns[name] = pa.array(values, _NUMERIC_TYPES[name]) if is_numeric else make_string_array(values)
    return field_columns | number_columns


def make_string_array(texts: Sequence[str | None]) -> pa.Array:
    """Return `texts` as an Arrow array. A lone surrogate, which UTF-8 cannot represent, becomes its escape."""
    try:
        return pa.array(texts, pa.string())
    except UnicodeEncodeError:
        return pa.array([text and escape_surrogates(text) for text in texts], pa.string())


def serialize_table(table: pa.Table) -> bytes:
    """Return `table` as an Arrow IPC stream."""
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, table.schema) as writer:
        writer.write_table(table)
    return bytes(sink.getvalue())


def deserialize_tables(streams: bytes) -> list[pa.Table]:
    """Return the table of each of the concatenated Arrow IPC `streams`."""
    reader = pa.BufferReader(streams)
    tables = []
    while reader.tell() < len(streams):
        tables.append(pa.ipc.open_stream(reader).read_all())
    return tables
