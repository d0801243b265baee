"""The work of `/v1/count`."""

import io
from collections.abc import Iterator
from functools import partial
from itertools import repeat
from typing import Literal

from fastapi import HTTPException, Request

from namkosh.bulk.records import encode_json
from namkosh.bulk.row_writer import write_delimited_rows
from namkosh.bulk.segments import ErrorCollector
from namkosh.core.annotation import Example, SourceLocation
from namkosh.counting.chunk_counter import ChunkCounter
from namkosh.counting.collection import Collection
from namkosh.counting.memory_input import SOURCE_NAME
from namkosh.counting.metadata import BY_MONTH, DEFAULT_DATE_COLUMN, MetadataReader
from namkosh.counting.report import render_report
from namkosh.counting.table import CountTable, TableOptions
from namkosh.errors import NamkoshError
from namkosh.model import Model
from namkosh.server.admission import make_disconnect_error
from namkosh.server.metrics import Metrics
from namkosh.server.parsing import TagRequest, parse_dates
from namkosh.server.workers import ModelWorker
from namkosh.text.batch import iter_batches

CountFormat = Literal["json", "csv", "html"]
MEDIA_TYPES = {"json": "application/json", "csv": "text/csv", "html": "text/html"}
MAX_PAIRS = 1_000_000
BY_GROUP = "group"


async def count_request(
    body: TagRequest,
    worker: ModelWorker,
    request: Request,
    metrics: Metrics,
    options: TableOptions,
    format: CountFormat,
) -> bytes:
    """Return the response body. Each batch is queued separately, so concurrent requests are interleaved."""
    required_field = {BY_MONTH: "dates", BY_GROUP: "groups"}.get(options.by or "")
    if required_field and getattr(body, required_field) is None:
        raise HTTPException(422, f'by={options.by} needs "{required_field}". Send a list with an item for each text.')
    model = worker.model
    counter = ChunkCounter(model, MetadataReader(options.by, needs_date=True), is_for_report=format == "html")
    with Collection() as collection:

        def add_examples(examples: list[Example], _: list[str]) -> int:
            chunk_counts = counter.count_examples(examples, ErrorCollector(keep_rejects=False))[1]
            collection.add_counts(chunk_counts)
            return len(chunk_counts.variant_ids)

        try:
            for examples in iter_batches(_iter_examples(body), lambda example: len(example.text)):
                if await request.is_disconnected():
                    raise make_disconnect_error()
                texts = [example.text for example in examples]
                mention_count = await worker.run_in_executor(partial(add_examples, examples), texts)
                metrics.record_batch(worker.name, texts, mention_count)
            return await worker.run_in_executor(
                lambda _: _encode_counts(collection, model, options, format), body.texts
            )
        except NamkoshError as error:
            raise HTTPException(422, str(error)) from None


def _iter_examples(body: TagRequest) -> Iterator[Example]:
    rows = zip(
        body.texts, parse_dates(body.dates) if body.dates else repeat(None), body.groups or repeat(None), strict=False
    )
    for number, (text, date, group) in enumerate(rows, 1):
        fields = {DEFAULT_DATE_COLUMN: date, BY_GROUP: group}
        yield Example(text, place=SourceLocation(SOURCE_NAME, number), fields=fields)


def _encode_counts(collection: Collection, model: Model, options: TableOptions, format: CountFormat) -> bytes:
    table = CountTable(collection, model.kb, options)
    if format == "html":
        return render_report(table).encode()
    if format == "json":
        return encode_json({"model": model.name, "rows": list(table.iter_records())})
    file = io.BytesIO()
    write_delimited_rows(table.iter_row_batches(), table.columns, file, "csv", verbatim=False)
    return file.getvalue()
