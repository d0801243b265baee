"""Corpora in Parquet and Arrow files, as Hugging Face's `datasets` publishes and saves them."""

import json
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

import msgspec

from namkosh.corpus.formats.json_reader import TagNamesByField, extract_tag_names, read_raw_records
from namkosh.corpus.formats.json_records import WORD_KEYS
from namkosh.corpus.formats.tables import read_table
from namkosh.corpus.source import Source
from namkosh.corpus.tagged import RawItem
from namkosh.errors import NamkoshError, require_extra

_BATCH_ROW_COUNT = 2_000
_ARROW_FILE_SIGNATURE = b"ARROW1"


def read_arrow_table(source: Source, *, is_parquet: bool) -> Iterator[RawItem]:
    """Yield the items of a Parquet file or, unless `is_parquet`, of an Arrow stream or file."""
    source.reject_split()
    with require_extra("tables", f"read {source.name}"):
        import pyarrow
        import pyarrow.parquet
    with source.open_binary() as file:
        try:
            if is_parquet:
                parquet_file = pyarrow.parquet.ParquetFile(file)
                schema = parquet_file.schema_arrow
                batches = parquet_file.iter_batches(_BATCH_ROW_COUNT)
            elif (data := file.read()).startswith(_ARROW_FILE_SIGNATURE):
                table = pyarrow.ipc.open_file(data).read_all()
                schema = table.schema
                batches = table.to_batches(_BATCH_ROW_COUNT)
            else:
                batches = pyarrow.ipc.open_stream(data)
                schema = batches.schema
            if any(pyarrow.types.is_nested(field.type) for field in schema):
                yield from read_raw_records(source, _iter_records(batches), _read_tag_names(schema.metadata))
            else:
                rows = ((number, list(record.values())) for number, record in _iter_records(batches))
                yield from read_table(schema.names, rows, source)
        except (pyarrow.ArrowException, OverflowError) as error:
            cause = f"cannot read the {'Parquet' if is_parquet else 'Arrow'} data ({error})"
            raise NamkoshError(source.name, cause, "Download or export the file again") from None


def is_token_schema(schema: Any) -> bool:
    """Return whether the pyarrow `schema` has a list column of tokens, and no column `text`."""
    import pyarrow

    has_tokens = any(field.name in WORD_KEYS and pyarrow.types.is_nested(field.type) for field in schema)
    return has_tokens and "text" not in schema.names


def _iter_records(batches: Iterable[Any]) -> Iterator[tuple[int, Any]]:
    """Yield each row's number, from 1, and its cells as JSON values."""
    records = (record for batch in batches for record in msgspec.to_builtins(batch.to_pylist(), enc_hook=str))
    return enumerate(records, 1)


def _read_tag_names(metadata: dict[bytes, bytes] | None) -> TagNamesByField:
    with suppress(KeyError, TypeError, ValueError):
        return extract_tag_names(json.loads((metadata or {})[b"huggingface"])["info"])
    return {}
