"""Staging of a knowledge base. Sources add facts in any order, and ids are resolved only at the end."""

import logging
import sqlite3
from collections import Counter
from collections.abc import Iterable
from typing import Any

from namkosh.core.labels import classify_label
from namkosh.linking.record import Record

logger = logging.getLogger(__name__)

_BUFFER_ROWS = 20_000
_STAGING_TABLES = {
    "facts": "id, type, label, description, latitude, longitude, prior, needs_context",
    "spellings": "id, name, n_links",
    "equivalent_ids": "other_id, id",
    "claimed_ids": "claimed_id, id, priority",
    "parents": "id, parent",
    "context_texts": "id, words, is_description",
    "local_ids": "id, file, location, names",
    "superclasses": "class, superclass",
    "instances": "id, class",
}
_MAIN_ID = "coalesce((SELECT o.id FROM other_ids AS o WHERE o.other_id = {0}), {0})"
_STAGED_MAIN_ID = _MAIN_ID.format("staged.id")
_KEEP_FIRST_FACTS = ", ".join(
    f"{column} = coalesce({column}, excluded.{column})"
    for column in ("type", "label", "description", "latitude", "longitude", "prior")
)
_RESOLVE_IDS = f"""
    CREATE TABLE staging.granted_ids (id PRIMARY KEY, claimed_id);
    INSERT OR IGNORE INTO granted_ids
    SELECT id, claimed_id
    FROM (SELECT id, claimed_id, max(priority * 1e10 - rowid) FROM claimed_ids GROUP BY claimed_id);
    UPDATE equivalent_ids SET id = granted.claimed_id FROM granted_ids AS granted WHERE granted.id = equivalent_ids.id;
    INSERT INTO equivalent_ids SELECT id, claimed_id FROM granted_ids;

    INSERT OR IGNORE INTO other_ids SELECT * FROM equivalent_ids WHERE other_id != id ORDER BY rowid;
    UPDATE other_ids SET id = {_MAIN_ID.format("other_ids.id")};
"""
_FILL_TABLES = f"""
    INSERT INTO entries (id, type, label, description, latitude, longitude, prior, needs_context)
    SELECT {_STAGED_MAIN_ID}, type, label, description, latitude, longitude, prior, needs_context
    FROM facts AS staged WHERE true ORDER BY rowid
    ON CONFLICT (id) DO UPDATE SET {_KEEP_FIRST_FACTS}, needs_context = max(needs_context, excluded.needs_context);
    DELETE FROM other_ids WHERE id NOT IN (SELECT id FROM entries);

    INSERT INTO names SELECT row, name, staged.rowid, n_links
    FROM spellings AS staged CROSS JOIN entries ON entries.id = {_STAGED_MAIN_ID} WHERE true ORDER BY staged.rowid
    ON CONFLICT (entry, name) DO UPDATE SET n_links = n_links + excluded.n_links;

    INSERT INTO contexts SELECT row, words, is_description
    FROM context_texts AS staged CROSS JOIN entries ON entries.id = {_STAGED_MAIN_ID} ORDER BY staged.rowid;

    -- The first parent that is an entry. Failing that, the last, which is the widest.
    WITH offered AS (
        SELECT rowid AS position, {_STAGED_MAIN_ID} AS id, {_MAIN_ID.format("staged.parent")} AS parent
        FROM parents AS staged
    )
    UPDATE entries SET parent = best.parent FROM (
        SELECT id, parent, min(iif(parent IN (SELECT id FROM entries), position, 1e15 - position))
        FROM offered WHERE parent != id GROUP BY id
    ) AS best WHERE best.id = entries.id;
"""


class KnowledgeBaseBuilder:
    """Collects facts in temporary tables of `database`. Where two disagree about an entry, the first is kept."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self.database = database
        database.execute("ATTACH '' AS staging")
        for table, columns in _STAGING_TABLES.items():
            database.execute(f"CREATE TABLE staging.{table} ({columns})")
        self._buffers: dict[str, list[tuple[Any, ...]]] = {table: [] for table in _STAGING_TABLES}
        self._skipped_counts: Counter[str] = Counter()

    def add_record(self, record: Record, fallback_parents: Iterable[str] = ()) -> None:
        """Add `record`. If its parent is no entry, the first of `fallback_parents` that is one replaces it."""
        label = record.label
        if label is None and (label_class := classify_label(record.type)):
            label = label_class.value
        facts = record.description, record.latitude, record.longitude, record.prior, record.needs_context
        self.stage_row("facts", (record.id, record.type, label, *facts))
        for name in record.names:
            self.add_name(record.id, name)
        for other_id in record.other_ids:
            self.add_other_id(record.id, other_id)
        for parent in (record.parent, *fallback_parents):
            if parent:
                self.stage_row("parents", (record.id, parent))

    def add_name(self, entry_id: str, name: str, n_links: int = 0) -> None:
        """Add an alias, which is stored only if some source has a record for `entry_id`."""
        if name := " ".join(name.split()):
            self.stage_row("spellings", (entry_id, name, n_links))

    def add_other_id(self, entry_id: str, other_id: str) -> None:
        """Make `other_id` refer to the entry `entry_id`."""
        self.stage_row("equivalent_ids", (other_id, entry_id))

    def claim_id(self, entry_id: str, claimed_id: str, priority: int) -> None:
        """Request `claimed_id` as the main id of `entry_id`. Only the first claim of the highest `priority` gets it."""
        self.stage_row("claimed_ids", (claimed_id, entry_id, priority))

    def add_context(self, entry_id: str, words: str, is_description: bool = False) -> None:
        """Add text whose words are evidence for `entry_id`."""
        self.stage_row("context_texts", (entry_id, words, is_description))

    def add_unlinked_name(self, name: str, n_mentions: int) -> None:
        """Count `n_mentions` of `name` that linked text marks as having no entry."""
        query = "INSERT INTO unlinked VALUES (?1, ?2) ON CONFLICT (name) DO UPDATE SET n_mentions = n_mentions + ?2"
        self.database.execute(query, (name, n_mentions))

    def count_skipped(self, description: str) -> None:
        """Count one thing in a source that is left out. `description` is a plural noun phrase."""
        self._skipped_counts[description] += 1

    def stage_row(self, table: str, row: tuple[Any, ...]) -> None:
        """Append `row` to one of the staging tables."""
        buffer = self._buffers[table]
        buffer.append(row)
        if len(buffer) >= _BUFFER_ROWS:
            self.flush_buffers()

    def flush_buffers(self) -> None:
        """Write all buffered rows to the staging tables."""
        for table, rows in self._buffers.items():
            if rows:
                self.database.executemany(f"INSERT INTO {table} VALUES ({', '.join('?' * len(rows[0]))})", rows)
                rows.clear()

    def fill_tables(self) -> None:
        """Resolve ids, fill the stored tables from the staging tables, and log what was skipped."""
        self.flush_buffers()
        self.database.executescript(_RESOLVE_IDS + _FILL_TABLES)
        for description, count in self._skipped_counts.items():
            logger.info("Left out %s: %s", description, f"{count:,}")
