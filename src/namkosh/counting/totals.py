"""The second pass over a collection's mentions, which adds them up by referent or by pair of referents."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from namkosh.core.array_types import BoolArray
from namkosh.counting.collection import Collection
from namkosh.errors import NamkoshError

MAX_PAIRED_REFERENTS = 2_000
"""The most referents in one document whose pairs are counted. It has 2 million pairs."""
_MIN_PENDING_KEYS = 100_000
_MAX_KEY = np.iinfo(np.int64).max

type Int64Array = NDArray[np.int64]
type GroupSelector = Callable[[NDArray[np.void]], NDArray[np.integer]]
"""Returns the group id of each of the given documents."""

TOTAL_DTYPE = np.dtype(
    [(name, np.int32) for name in ("group_id", "referent_id", "other_id", "file_id")]
    + [(name, np.int64) for name in ("line", "mentions", "documents")]
)
"""One row of a table. `other_id` is a pair's second referent. `file_id` is -1 unless the row is for one document."""


class _Occurrences(NamedTuple):
    """One item for each referent of each document, in order of document and then of referent."""

    documents: NDArray[np.void]
    document_ids: Int64Array
    referent_ids: Int64Array
    mention_counts: Int64Array


class _KeyCounter:
    """Sums weights by integer key, in memory that is proportional to the number of distinct keys."""

    def __init__(self) -> None:
        self._parts = [np.empty((3, 0), np.int64)]
        self._pending_count = 0

    def add_keys(self, keys: Int64Array, weights: Int64Array) -> None:
        self._parts.append(np.stack([keys, weights, np.ones_like(keys)]))
        self._pending_count += len(keys)
        if self._pending_count > max(self._parts[0].shape[1], _MIN_PENDING_KEYS):
            self.compute_totals()

    def compute_totals(self) -> Int64Array:
        """Return the distinct keys, the sum of each one's weights, and its number of weights, with shape (3, n)."""
        columns = np.concatenate(self._parts, axis=1)
        columns = columns[:, np.argsort(columns[0])]
        starts = np.flatnonzero(np.diff(columns[0], prepend=-1))
        totals = np.concatenate([columns[:1, starts], np.add.reduceat(columns[1:], starts, axis=1)])
        self._parts = [totals]
        self._pending_count = 0
        return totals


class Totals:
    """Adds up the mentions of `collection`. `referent_ids` has each variant's referent, below `referent_count`."""

    def __init__(self, collection: Collection, referent_ids: Int64Array, referent_count: int) -> None:
        self._collection = collection
        self._referent_ids = referent_ids
        self._referent_count = max(referent_count, 1)

    def _iter_occurrences(self, is_included: BoolArray) -> Iterator[_Occurrences]:
        for block in self._collection.iter_blocks():
            document_ids = np.repeat(np.arange(len(block.documents)), block.mention_counts)
            referent_ids = self._referent_ids[block.variant_ids]
            keys = (document_ids * self._referent_count + referent_ids)[is_included[referent_ids]]
            keys, mention_counts = np.unique(keys, return_counts=True)
            yield _Occurrences(block.documents, *np.divmod(keys, self._referent_count), mention_counts)

    def count_referents(self, is_included: BoolArray, select_groups: GroupSelector) -> NDArray[np.void]:
        """Return a row for each included referent in each group."""
        counter = _KeyCounter()
        for documents, document_ids, referent_ids, mention_counts in self._iter_occurrences(is_included):
            group_ids = select_groups(documents).astype(np.int64)[document_ids]
            counter.add_keys(group_ids * self._referent_count + referent_ids, mention_counts)
        keys, mention_counts, document_counts = counter.compute_totals()
        group_ids, referent_ids = np.divmod(keys, self._referent_count)
        return _make_rows(
            group_id=group_ids, referent_id=referent_ids, mentions=mention_counts, documents=document_counts
        )

    def count_by_document(self, is_included: BoolArray, select_groups: GroupSelector) -> NDArray[np.void]:
        """Return a row for each included referent in each document."""
        parts = [np.empty(0, TOTAL_DTYPE)]
        for documents, document_ids, referent_ids, mention_counts in self._iter_occurrences(is_included):
            row_documents = documents[document_ids]
            rows = _make_rows(group_id=select_groups(row_documents), referent_id=referent_ids, mentions=mention_counts)
            rows["documents"] = 1
            rows[["file_id", "line"]] = row_documents[["file_id", "line"]]
            parts.append(rows)
        return np.concatenate(parts)

    def count_pairs(
        self, is_included: BoolArray, select_groups: GroupSelector, max_pairs: int | None
    ) -> NDArray[np.void]:
        """Return a row for each pair of included referents that share a document, in each group."""
        pair_count = self._referent_count**2
        if len(self._collection.ids_by_group) * pair_count > _MAX_KEY:
            raise NamkoshError("--pairs", "there are too many groups and names to pair", "Leave out --by")
        counter = _KeyCounter()
        occurrence_count = 0
        for documents, document_ids, referent_ids, mention_counts in self._iter_occurrences(is_included):
            self._check_document_sizes(documents, document_ids)
            indices = np.arange(len(document_ids))
            later_counts = np.searchsorted(document_ids, document_ids, "right") - indices - 1
            occurrence_count += int(later_counts.sum())
            if max_pairs is not None and occurrence_count > max_pairs:
                raise NamkoshError("pairs", f"the texts are over the limit of {max_pairs:,} pairs", "Send fewer texts")
            first = np.repeat(indices, later_counts)
            pair_offsets = np.cumsum(later_counts) - later_counts
            second = first + 1 + np.arange(len(first)) - pair_offsets[first]
            group_ids = select_groups(documents).astype(np.int64)[document_ids[first]]
            keys = group_ids * pair_count + referent_ids[first] * self._referent_count + referent_ids[second]
            counter.add_keys(keys, np.minimum(mention_counts[first], mention_counts[second]))
        keys, mention_counts, document_counts = counter.compute_totals()
        group_ids, pair_ids = np.divmod(keys, pair_count)
        referent_ids, other_ids = np.divmod(pair_ids, self._referent_count)
        return _make_rows(
            group_id=group_ids,
            referent_id=referent_ids,
            other_id=other_ids,
            mentions=mention_counts,
            documents=document_counts,
        )

    def _check_document_sizes(self, documents: NDArray[np.void], document_ids: Int64Array) -> None:
        referent_counts = np.bincount(document_ids, minlength=1)
        if referent_counts.max() > MAX_PAIRED_REFERENTS:
            document = documents[referent_counts.argmax()]
            location = f"{list(self._collection.ids_by_file)[document['file_id']]}:{document['line']}"
            max_count = referent_counts.max()
            cause = f"the document names {max_count:,} things, and the limit for pairs is {MAX_PAIRED_REFERENTS:,}"
            raise NamkoshError(location, cause, "Split it into articles or paragraphs")


def _make_rows(**columns: NDArray[np.integer]) -> NDArray[np.void]:
    rows = np.zeros(len(columns["referent_id"]), TOTAL_DTYPE)
    rows["file_id"] = -1
    for name, column in columns.items():
        rows[name] = column
    return rows
