"""The `pandas` entry of an Arrow schema's metadata, from which pandas restores the index and nullable types."""

import json
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import pyarrow as pa

type SchemaMetadata = dict[bytes, bytes]

_PANDAS_KEY = b"pandas"
_UNNAMED_INDEX = "__index_level_0__"
_FULL_SCHEMA_KEYS = (b"org.apache.spark.sql.parquet.row.metadata", b"parquet.avro.schema", b"iceberg.schema")
"""Entries that list all the columns. A reader that trusted one would not see the added columns."""


class RangeIndex(NamedTuple):
    """An index that pandas stored as metadata alone."""

    column: str
    values: range


def _parse_description(metadata: SchemaMetadata | None) -> dict[str, Any] | None:
    try:
        description = json.loads((metadata or {})[_PANDAS_KEY])
        for column in description["columns"]:
            column.setdefault("field_name", column["name"])
        description["index_columns"] = list(description["index_columns"])
    except KeyError, TypeError, ValueError, AttributeError:
        return None
    return dict(description)


def _replace_description(metadata: SchemaMetadata | None, description: dict[str, Any]) -> SchemaMetadata:
    return {**(metadata or {}), _PANDAS_KEY: json.dumps(description).encode()}


def extract_range_index(schema: pa.Schema, row_count: int) -> tuple[SchemaMetadata | None, RangeIndex | None]:
    """Return the metadata of `schema` with its range index as a column, and that index unless it is the default.

    A range cannot describe rows that are repeated for each entity, or that come from several files.
    """
    description = _parse_description(schema.metadata)
    if description is None:
        return schema.metadata, None
    range_index = None
    for index in [index for index in description["index_columns"] if isinstance(index, dict)]:
        description["index_columns"].remove(index)
        name = index.get("name")
        values = range(index.get("start", 0), index.get("stop", 0), index.get("step") or 1)
        column = name if isinstance(name, str) and name not in schema.names else _UNNAMED_INDEX
        if len(values) == row_count and (name is not None or values != range(row_count)) and column not in schema.names:
            range_index = RangeIndex(column, values)
            description["index_columns"].append(column)
            description["columns"].append(
                {"name": name, "field_name": column, "pandas_type": "int64", "numpy_type": "int64", "metadata": None}
            )
    return _replace_description(schema.metadata, description), range_index


def rename_described_columns(metadata: SchemaMetadata | None, new_names: Mapping[str, str]) -> SchemaMetadata | None:
    """Return `metadata` for a table that has only the columns in `new_names`, each under its new name."""
    description = _parse_description(metadata)
    if description is None:
        return metadata
    description["columns"] = [column for column in description["columns"] if column["field_name"] in new_names]
    for column in description["columns"]:
        if new_names[column["field_name"]] != column["field_name"]:
            column["name"] = column["field_name"] = new_names[column["field_name"]]
    description["index_columns"] = [
        new_names[name] for name in description["index_columns"] if isinstance(name, str) and name in new_names
    ]
    return _replace_description(metadata, description)


def merge_schema_metadata(schemas: Sequence[pa.Schema], merged_schema: pa.Schema) -> SchemaMetadata:
    """Return the metadata of `schemas` that still holds for `merged_schema`, the union of their columns."""
    all_metadata = [schema.metadata or {} for schema in schemas]
    merged = {
        key: value
        for key, value in all_metadata[0].items()
        if key not in (_PANDAS_KEY, *_FULL_SCHEMA_KEYS) and all(other.get(key) == value for other in all_metadata)
    }
    described = [(schema, description) for schema in schemas if (description := _parse_description(schema.metadata))]
    if not described:
        return merged
    columns: dict[str, Any] = {}
    for schema, description in described:
        for column in description["columns"]:
            name = column["field_name"]
            if name in schema.names and schema.field(name).type == merged_schema.field(name).type:
                columns.setdefault(name, column)
    first = described[0][1]
    has_common_index = len(described) == len(schemas) and all(
        description["index_columns"] == first["index_columns"] for _, description in described
    )
    index_columns = [name for name in first["index_columns"] if has_common_index and name in columns]
    for name in columns.keys() - set(index_columns):
        columns[name]["name"] = name
    # The added columns have plain string names, whatever the type of the user's column labels was.
    changes = {"columns": list(columns.values()), "index_columns": index_columns, "column_indexes": []}
    return _replace_description(merged, first | changes)
