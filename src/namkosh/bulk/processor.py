"""The work on one chunk, wherever it runs: parse, tag and encode."""

from typing import NamedTuple, Protocol

from namkosh.bulk.document_dates import NO_DATES, DateOptions
from namkosh.bulk.readers import Chunk
from namkosh.bulk.records import escape_surrogates
from namkosh.bulk.segments import ErrorCollector
from namkosh.bulk.summary import RunSummary, summarize_predictions
from namkosh.bulk.writers import EncodedChunk, OutputOptions, encode_chunk
from namkosh.core.garbage_collection import disable_gc
from namkosh.model import Model


class ChunkResult(NamedTuple):
    """One chunk's part of the output, the rejects and the summary."""

    key: str
    encoded: EncodedChunk
    rejects: bytes
    summary: RunSummary
    repairs: list[tuple[str, str, int]]
    """The kind, first location and count of each repair made in reading."""


class ChunkHandler(Protocol):
    """A picklable object that an executor runs on each chunk."""

    def process_chunk(self, chunk: Chunk) -> ChunkResult:
        """Return the result of `chunk`."""


class ChunkProcessor(NamedTuple):
    """Everything that a worker needs."""

    model: Model
    options: OutputOptions
    keep_rejects: bool
    date_options: DateOptions = NO_DATES

    def process_chunk(self, chunk: Chunk) -> ChunkResult:
        """Parse, tag and encode `chunk`."""
        with disable_gc():
            errors = ErrorCollector(self.keep_rejects)
            examples = []
            dates = []
            segment_counts = []
            for segment in chunk.segments:
                segment_examples, segment_dates = self.date_options.read_segment(segment, errors)
                examples += segment_examples
                dates += segment_dates
                segment_counts.append((segment, len(segment_examples)))
            predictions = list(self.model.predict_examples(examples, dates or None))
            return ChunkResult(
                chunk.key,
                encode_chunk(predictions, segment_counts, self.options),
                b"".join(errors.rejects),
                summarize_predictions(predictions, len(errors.rejects)),
                [(kind, escape_surrogates(location), count) for kind, location, count in errors.repairs.to_rows()],
            )
