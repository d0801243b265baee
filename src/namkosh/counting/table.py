"""The rows of the table that `count` returns."""

import logging
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, get_args

import numpy as np
from numpy.typing import NDArray

from namkosh.bulk.summary import format_count
from namkosh.core.garbage_collection import disable_gc
from namkosh.corpus.fields import rename_colliding_field
from namkosh.counting.collection import Collection
from namkosh.counting.merging import merge_variants
from namkosh.counting.totals import Totals
from namkosh.errors import NamkoshError
from namkosh.linking.record import Record
from namkosh.romanization import romanize_many

logger = logging.getLogger(__name__)

BareNamePolicy = Literal["separate", "merge", "omit"]
"""Whether a bare first name or surname has a row for each document, one row, or none."""

_REFERENT_COLUMNS = {"label": str, "name": str, "latin": str, "link": str, "latitude": float, "longitude": float}
_COUNT_COLUMNS = {"mentions": int, "documents": int}
_NAME_COLUMNS = _REFERENT_COLUMNS | _COUNT_COLUMNS | {"type": str, "source": str}
_PAIR_COLUMNS = _REFERENT_COLUMNS | {f"other_{name}": kind for name, kind in _REFERENT_COLUMNS.items()} | _COUNT_COLUMNS
_NAMESAKE_TYPES = ("division", "district", "upazila")
"""Areas whose English name is that of their chief town. The type is added where the text adds it."""
_ROWS_PER_BATCH = 10_000
_NUMBER = re.compile(r"-?\d{1,18}(\.\d+)?")


@dataclass(frozen=True)
class TableOptions:
    """What the table holds. The attributes are as for `namkosh.count`."""

    by: str | None = None
    pairs: bool = False
    top: int | None = None
    bare_names: BareNamePolicy = "separate"
    max_pairs: int | None = None
    """A limit on the sum of the documents' numbers of pairs."""

    def __post_init__(self) -> None:
        if self.top is not None and self.top < 1:
            raise NamkoshError("--top", f"{self.top} is not a positive number of rows", "Give 1 or more")
        if self.bare_names not in get_args(BareNamePolicy):
            raise NamkoshError("--bare-names", f"there is no policy '{self.bare_names}'", "Use separate, merge or omit")


class Description(NamedTuple):
    """What a row shows of a referent. All but the last field are its first columns."""

    label: str
    name: str
    latin: str
    link: str | None
    latitude: float | None
    longitude: float | None
    type: str | None


class CountTable:
    """The counts of a complete `collection`, which must stay open. `kb` is the knowledge base of its links."""

    @disable_gc()
    def __init__(self, collection: Collection, kb: Mapping[str, Record] | None, options: TableOptions) -> None:
        self.collection = collection
        self.options = options
        self._kb = kb
        self.referents, referent_ids = merge_variants(
            list(collection.ids_by_variant), collection.variant_mention_counts, kb
        )
        self.referent_ids = np.array(referent_ids, np.int64)
        """Each variant's index in `referents`."""
        self.totals = Totals(collection, self.referent_ids, len(self.referents))
        self.is_bare = np.array(
            [referent.is_bare and options.bare_names != "merge" for referent in self.referents], np.bool_
        )
        self.groups = sorted(collection.ids_by_group, key=_get_group_order)
        self.descriptions: dict[int, Description] = {}
        self.rows = self._count_rows()
        """Of `TOTAL_DTYPE`, by group and then by rank, before `options.top` applies."""

    @property
    def columns(self) -> dict[str, type]:
        """The name and type of each column."""
        columns: dict[str, type] = dict(_PAIR_COLUMNS if self.options.pairs else _NAME_COLUMNS)
        if (by := self.options.by) is None:
            return columns
        return {rename_colliding_field(by, columns) if by in columns else by: str} | columns

    def _count_rows(self) -> NDArray[np.void]:
        group_ranks = np.argsort([self.collection.ids_by_group[group] for group in self.groups])

        def select_groups(documents: NDArray[np.void]) -> NDArray[np.integer]:
            return group_ranks.take(documents["group_id"].astype(np.intp))

        mention_counts = np.bincount(self.referent_ids, self.collection.variant_mention_counts, len(self.referents))
        if self.options.pairs:
            rows = self.totals.count_pairs(~self.is_bare, select_groups, self.options.max_pairs)
            is_swapped = mention_counts[rows["other_id"]] > mention_counts[rows["referent_id"]]
            pair_ids = np.stack([rows["referent_id"], rows["other_id"]])
            rows["referent_id"], rows["other_id"] = np.where(is_swapped, pair_ids[::-1], pair_ids)
            order = np.lexsort((-rows["mentions"], -rows["documents"], rows["group_id"]))
        else:
            rows = self.totals.count_referents(~self.is_bare, select_groups)
            if self.options.bare_names == "separate":
                rows = np.concatenate([rows, self.totals.count_by_document(self.is_bare, select_groups)])
            order = np.lexsort((-rows["documents"], -rows["mentions"], rows["group_id"]))
        if self.options.pairs and self.options.bare_names == "separate" and self.is_bare.any():
            mentions = format_count(int(mention_counts[self.is_bare].sum()), "mention")
            logger.info("Pairs leave out %s of a bare first name or surname. --bare-names merge pairs them.", mentions)
        return rows[order]

    def select_top_rows(self, row_count: int | None) -> NDArray[np.void]:
        """Return the first `row_count` rows of each group, or all for None."""
        if row_count is None or row_count >= len(self.rows):
            return self.rows
        group_ids = self.rows["group_id"]
        return self.rows[np.arange(len(group_ids)) - np.searchsorted(group_ids, group_ids) < row_count]

    def describe_referents(self, referent_ids: Iterable[int]) -> None:
        """Add `referent_ids` to `descriptions`. Romanization is slow, so only the referents that are shown get it."""
        unlinked_ids: dict[str | None, list[int]] = {}
        records = {}
        for referent_id in set(referent_ids).difference(self.descriptions):
            label, name, link, lang, _ = self.referents[referent_id]
            record = self._kb.get(link) if link and self._kb is not None else None
            if record:
                records[referent_id] = (record.latitude, record.longitude, record.type)
            if record and (latin := record.latin_name):
                if record.type in _NAMESAKE_TYPES and " " in name and record.type not in latin.lower():
                    latin += f" {record.type.capitalize()}"
                self.descriptions[referent_id] = Description(label, name, latin, link, *records[referent_id])
            else:
                unlinked_ids.setdefault(lang if lang in ("as", "bn") else None, []).append(referent_id)
        for lang, ids in unlinked_ids.items():
            spellings = romanize_many([self.referents[referent_id].name for referent_id in ids], lang=lang)
            for referent_id, latin in zip(ids, spellings, strict=True):
                label, name, link, _, _ = self.referents[referent_id]
                facts = records.get(referent_id, (None, None, None))
                self.descriptions[referent_id] = Description(label, name, latin, link, *facts)

    def iter_row_batches(self, rows: NDArray[np.void] | None = None) -> Iterator[list[list[Any]]]:
        """Yield the cells of `rows`, in the order of `columns`. By default, `rows` are those of `options.top`."""
        rows = self.select_top_rows(self.options.top) if rows is None else rows
        with disable_gc():
            self.describe_referents(np.union1d(rows["referent_id"], rows["other_id"]).tolist())
        files = list(self.collection.ids_by_file)
        for start in range(0, len(rows), _ROWS_PER_BATCH):
            batch = []
            for group_id, referent_id, other_id, file_id, line, *counts in rows[
                start : start + _ROWS_PER_BATCH
            ].tolist():
                *cells, record_type = self.descriptions[referent_id]
                if self.options.pairs:
                    cells += (*self.descriptions[other_id][:-1], *counts)
                else:
                    cells += (*counts, record_type, None if file_id < 0 else f"{files[file_id]}:{line}")
                batch.append(cells if self.options.by is None else [self.groups[group_id], *cells])
            yield batch

    def iter_records(self) -> Iterator[dict[str, Any]]:
        """Yield each row as a dictionary."""
        names = list(self.columns)
        return (dict(zip(names, cells, strict=True)) for batch in self.iter_row_batches() for cells in batch)


def _get_group_order(group: str | None) -> tuple[int, float, str]:
    """Sort numbers by value, then other text, and the blank group last."""
    if group is None:
        return 2, 0, ""
    return (0, float(group), group) if _NUMBER.fullmatch(group) else (1, 0, group)
