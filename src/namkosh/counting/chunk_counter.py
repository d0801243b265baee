"""The work on one chunk, wherever it runs: parse, tag, and reduce the entities to arrays of ids."""

import pickle
from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import date
from typing import NamedTuple

import numpy as np

from namkosh.amounts.extractor import AMOUNT_LABELS
from namkosh.bulk.processor import ChunkResult
from namkosh.bulk.readers import Chunk
from namkosh.bulk.records import encode_json, escape_surrogates
from namkosh.bulk.segments import ErrorCollector
from namkosh.bulk.summary import summarize_predictions
from namkosh.bulk.writers import EncodedChunk
from namkosh.core.annotation import Example, SourceLocation
from namkosh.core.array_types import Int32Array
from namkosh.core.entity import Entity
from namkosh.core.garbage_collection import disable_gc
from namkosh.counting.metadata import DocumentMetadata, MetadataReader
from namkosh.errors import NamkoshError
from namkosh.model import Model
from namkosh.text.spans import Prediction

MAX_EXCERPTS_PER_VARIANT = 3
_CONTEXT_CHARACTERS = 220
_AMOUNT_LABELS = frozenset(AMOUNT_LABELS)

type Variant = tuple[str, str, str | None, str, str | None]
"""All that counting knows of a mention: its label, canonical name, link, name and language."""


class Excerpt(NamedTuple):
    """The text around one mention, which is `text[start:end]`."""

    text: str
    start: int
    end: int
    is_cut_before: bool
    is_cut_after: bool
    location: SourceLocation | None
    date: date | None


class ChunkCounts(NamedTuple):
    """The names of one chunk's documents."""

    variants: list[Variant]
    variant_ids: Int32Array
    """(n_mentions,) Each mention's index in `variants`, in document order."""
    mention_counts: Int32Array
    """(n_documents,)"""
    metadata: Sequence[DocumentMetadata]
    excerpts: dict[int, list[Excerpt]]
    """By index in `variants`. This and `year_counts` are filled only for a report."""
    year_counts: Counter[int]
    """The number of dates in the texts that give each year."""


class ChunkCounter(NamedTuple):
    """Everything that a worker needs."""

    model: Model
    metadata_reader: MetadataReader
    is_for_report: bool = False
    keep_rejects: bool = False

    def process_chunk(self, chunk: Chunk) -> ChunkResult:
        """Parse, tag and count `chunk`. `decode_counts` recovers the counts from the result."""
        with disable_gc():
            errors = ErrorCollector(self.keep_rejects)
            examples = (example for segment in chunk.segments for example in segment.parse_examples(errors))
            predictions, chunk_counts = self.count_examples(examples, errors)
            return ChunkResult(
                chunk.key,
                EncodedChunk(pickle.dumps(chunk_counts)),
                b"".join(errors.rejects),
                summarize_predictions(predictions, len(errors.rejects)),
                [(kind, escape_surrogates(location), count) for kind, location, count in errors.repairs.to_rows()],
            )

    def count_examples(
        self, examples: Iterable[Example], errors: ErrorCollector
    ) -> tuple[list[Prediction], ChunkCounts]:
        """Tag and count `examples`. One with a bad date or a missing column goes to `errors`."""
        valid_examples = []
        metadata = []
        for example in examples:
            try:
                metadata.append(self.metadata_reader.read_metadata(example))
            except NamkoshError as error:
                record = {**example.fields, getattr(example, "text_column", "text"): example.text}
                errors.handle_error(error, encode_json(record).decode())
            else:
                valid_examples.append(example)
        predictions = list(self.model.predict_examples(valid_examples))
        return predictions, count_predictions(predictions, metadata, self.is_for_report)


def decode_counts(result: ChunkResult) -> ChunkCounts:
    """Return the counts in a result of `ChunkCounter.process_chunk`."""
    chunk_counts: ChunkCounts = pickle.loads(result.encoded.data)
    return chunk_counts


def count_predictions(
    predictions: Sequence[Prediction], metadata: Sequence[DocumentMetadata], is_for_report: bool
) -> ChunkCounts:
    """Reduce the names of `predictions` to ids. `metadata` has one item for each prediction."""
    name_lists = [
        [entity for entity in prediction.entities if entity.label not in _AMOUNT_LABELS] for prediction in predictions
    ]
    ids_by_variant: dict[Variant, int] = {}
    variant_ids = [
        ids_by_variant.setdefault(
            (entity.label, entity.canonical or entity.name, entity.link, entity.name, prediction.lang),
            len(ids_by_variant),
        )
        for prediction, names in zip(predictions, name_lists, strict=True)
        for entity in names
    ]
    return ChunkCounts(
        list(ids_by_variant),
        np.array(variant_ids, np.int32),
        np.fromiter(map(len, name_lists), np.int32, len(name_lists)),
        metadata,
        _collect_excerpts(predictions, name_lists, variant_ids, metadata) if is_for_report else {},
        _count_years(predictions) if is_for_report else Counter(),
    )


def _collect_excerpts(
    predictions: Sequence[Prediction],
    name_lists: Sequence[Sequence[Entity]],
    variant_ids: Sequence[int],
    metadata: Sequence[DocumentMetadata],
) -> dict[int, list[Excerpt]]:
    """Return the first excerpts of each variant, at most one from a document."""
    excerpts: dict[int, list[Excerpt]] = {}
    remaining_ids = iter(variant_ids)
    for prediction, names, (_, document_date, location) in zip(predictions, name_lists, metadata, strict=True):
        text = prediction.example.text
        document_variant_ids = set()
        for entity, variant_id in zip(names, remaining_ids, strict=False):
            variant_excerpts = excerpts.setdefault(variant_id, [])
            if len(variant_excerpts) < MAX_EXCERPTS_PER_VARIANT and variant_id not in document_variant_ids:
                document_variant_ids.add(variant_id)
                start = max(entity.start - _CONTEXT_CHARACTERS, 0)
                end = entity.end + _CONTEXT_CHARACTERS
                span = (entity.start - start, entity.end - start)
                variant_excerpts.append(
                    Excerpt(text[start:end], *span, start > 0, end < len(text), location, document_date)
                )
    return excerpts


def _count_years(predictions: Sequence[Prediction]) -> Counter[int]:
    values = (entity.value for prediction in predictions for entity in prediction.entities if entity.label == "DATE")
    years = (value.partition("-")[0] for value in values if isinstance(value, str))
    return Counter(int(year) for year in years if len(year) == len("YYYY") and year.isdecimal())
