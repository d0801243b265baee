"""Documents that are already in memory, as chunks of work."""

from collections.abc import Iterator, Mapping
from typing import Any

from namkosh.bulk.readers import Chunk
from namkosh.bulk.segments import InputSegment, ParsedSegment, RecordError
from namkosh.core.annotation import Example, SourceLocation
from namkosh.errors import NamkoshError
from namkosh.io.delimited import get_column_index
from namkosh.text.batch import iter_batches

SOURCE_NAME = "texts"


def iter_memory_chunks(texts: Any, column: str | None) -> Iterator[Chunk]:
    """Yield the chunks of `texts`, which is as for `namkosh.count`. Each document's line is its 1-based position."""
    if isinstance(texts, str | bytes | Mapping):
        raise NamkoshError(SOURCE_NAME, f"expected many documents, got one {type(texts).__name__}", "Put it in a list")
    segments = (
        _make_segment(record, column or "text", SourceLocation(SOURCE_NAME, number))
        for number, record in enumerate(_iter_records(texts), 1)
    )
    return (Chunk(batch, "") for batch in iter_batches(segments, lambda segment: segment.size // 3))


def _iter_records(texts: Any) -> Iterator[Any]:
    if hasattr(texts, "iter_rows") and hasattr(texts, "map_batches"):  # A Ray dataset.
        yield from texts.iter_rows()
    elif hasattr(texts, "itertuples"):  # A pandas data frame.
        yield from (dict(zip(texts.columns, row, strict=True)) for row in texts.itertuples(index=False, name=None))
    else:
        yield from texts


def _make_segment(record: Any, column: str, location: SourceLocation) -> InputSegment:
    fields = {}
    text = getattr(record, "text", record)  # A spaCy `Doc` has its text in this attribute.
    if isinstance(record, Mapping):
        fields = {name: None if _is_null(cell) else cell for name, cell in record.items()}
        try:
            text = fields.pop(
                column if column in fields else list(fields)[get_column_index(list(fields), column, location)]
            )
        except NamkoshError as error:
            return RecordError(error)
    if not (isinstance(text, str) or _is_null(text)):
        return RecordError(NamkoshError(location, f"the text has the type {type(text).__name__}", "Pass a string"))
    return ParsedSegment(Example(text if isinstance(text, str) else "", place=location, fields=fields))


def _is_null(cell: object) -> bool:
    return cell is None or type(cell).__name__ in ("NAType", "NaTType") or (isinstance(cell, float) and cell != cell)
