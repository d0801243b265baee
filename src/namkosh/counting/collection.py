"""The counts of a whole collection. Only the distinct variants stay in memory; the mentions go to a temporary file."""

import pickle
import tempfile
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from namkosh.core.array_types import Int32Array
from namkosh.counting.chunk_counter import MAX_EXCERPTS_PER_VARIANT, ChunkCounts, Excerpt, Variant
from namkosh.errors import NamkoshError

NO_DATE = 0
DOCUMENT_DTYPE = np.dtype([("group_id", np.int32), ("day", np.int32), ("file_id", np.int32), ("line", np.int64)])
"""`day` is the ordinal of the document's date, or `NO_DATE`."""

_MAX_BUFFER_BYTES = 1 << 20


class MentionBlock(NamedTuple):
    """The mentions of consecutive documents."""

    documents: NDArray[np.void]
    """(n_documents,) Of `DOCUMENT_DTYPE`."""
    mention_counts: Int32Array
    """(n_documents,)"""
    variant_ids: Int32Array
    """(n_mentions,) In document order."""


class Collection:
    """Accumulates counts. As a context manager, it removes its temporary file.

    Which variants name the same referent is known only at the end, and a document that has two of them must count once.
    So the mentions are kept, as ids, for a second pass.
    """

    def __init__(self) -> None:
        self.ids_by_variant: dict[Variant, int] = {}
        self.variant_mention_counts: list[int] = []
        self.ids_by_group: dict[str | None, int] = {}
        self.ids_by_file: dict[str, int] = {}
        self.excerpts: dict[int, list[Excerpt]] = {}
        self.day_counts: Counter[int] = Counter()
        """The number of documents with each `day`."""
        self.year_counts: Counter[int] = Counter()
        self._file = tempfile.SpooledTemporaryFile(_MAX_BUFFER_BYTES)  # noqa: SIM115 - `__exit__` closes it.
        self._block_count = 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._file.close()

    def add_counts(self, chunk_counts: ChunkCounts) -> None:
        """Add the documents of a later chunk."""
        ids_by_variant = self.ids_by_variant
        variant_ids = [ids_by_variant.setdefault(variant, len(ids_by_variant)) for variant in chunk_counts.variants]
        totals = self.variant_mention_counts
        totals += [0] * (len(ids_by_variant) - len(totals))
        for variant_id, count in zip(variant_ids, np.bincount(chunk_counts.variant_ids).tolist(), strict=True):
            totals[variant_id] += count
        for index, excerpts in chunk_counts.excerpts.items():
            kept_excerpts = self.excerpts.setdefault(variant_ids[index], [])
            kept_excerpts += excerpts[: MAX_EXCERPTS_PER_VARIANT - len(kept_excerpts)]
        self.year_counts.update(chunk_counts.year_counts)
        documents = self._encode_documents(chunk_counts)
        self.day_counts.update(documents["day"].tolist())
        block = MentionBlock(
            documents, chunk_counts.mention_counts, np.array(variant_ids, np.int32)[chunk_counts.variant_ids]
        )
        try:
            pickle.dump(block, self._file)
            self._file.flush()
        except OSError as error:
            cause = f"a temporary file cannot be written ({error.strerror})"
            raise NamkoshError(tempfile.gettempdir(), cause, "Free some space, or set TMPDIR") from None
        self._block_count += 1

    def _encode_documents(self, chunk_counts: ChunkCounts) -> NDArray[np.void]:
        group_ids = self.ids_by_group
        file_ids = self.ids_by_file
        rows = [
            (
                group_ids.setdefault(group, len(group_ids)),
                date.toordinal() if date else NO_DATE,
                file_ids.setdefault(location.file if location else "", len(file_ids)),
                location.line if location else 0,
            )
            for group, date, location in chunk_counts.metadata
        ]
        return np.array(rows, DOCUMENT_DTYPE)

    def iter_blocks(self) -> Iterator[MentionBlock]:
        """Yield all the mentions. Only one such iterator can be in use at a time."""
        self._file.seek(0)
        for _ in range(self._block_count):
            yield pickle.load(self._file)
