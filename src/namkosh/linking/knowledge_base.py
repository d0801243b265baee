"""An open knowledge base."""

import os
import sqlite3
import threading
import zlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from namkosh.core.array_types import StructuredArray
from namkosh.errors import NamkoshError
from namkosh.io.files import PathLike, translate_read_errors
from namkosh.io.model_directory import BUNDLED_MODELS_DIRECTORY
from namkosh.linking.candidates import find_key_candidates
from namkosh.linking.record import ENTRY_LABELS, Record
from namkosh.linking.respelling import MAX_EXPANSION
from namkosh.linking.schema import APPLICATION_ID, FORMAT_VERSION, NO_ENTRY, KnowledgeBaseArrays, read_arrays
from namkosh.text.normalization import normalize_words

SHIPPED_KB = "shipped"
"""The name by which users refer to the bundled knowledge base."""
BUNDLED_KB_PATH = BUNDLED_MODELS_DIRECTORY / "places.kb"

_SQLITE_MAGIC = b"SQLite format 3\0"
_APPLICATION_ID_BYTES = slice(68, 72)
_MAX_CACHED_IDS = 100_000
_MAX_ANCESTORS = 8
_SELECT_ROW = """
    SELECT row FROM entries WHERE id = ?1
    UNION ALL SELECT row FROM other_ids JOIN entries USING (id) WHERE other_id = ?1
"""
_SELECT_FACTS = """
    SELECT id, type, label, description, parent, latitude, longitude, prior, needs_context FROM entries WHERE row = ?
"""


class _SelfClosingConnection(sqlite3.Connection):
    def __del__(self) -> None:
        self.close()


class _IdCache(dict[int, str | None]):
    """Maps an entry's row to its id, and NO_ENTRY to None. An id is sliced out of `text` on first use."""

    def __init__(self, arrays: KnowledgeBaseArrays) -> None:
        self.rows_by_id: dict[str | None, int] = {}
        """The inverse, which saves a query for the id of a link."""
        self._text = str(arrays.id_bytes.data, "utf-8")
        self._starts = arrays.entries["id_start"]

    def slice_id(self, row: int) -> str:
        return self._text[self._starts[row] : self._starts[row + 1]]

    def __missing__(self, row: int) -> str | None:
        entry_id = None if row == NO_ENTRY else self.slice_id(row)
        if len(self) < _MAX_CACHED_IDS:
            self[row] = entry_id
            self.rows_by_id[entry_id] = row
        return entry_id


class KnowledgeBase(Mapping[str, Record]):
    """A mapping from id to `Record`, as `open_kb` returns it. It can be shared between threads, forked and pickled.

    It keeps its file open, so its answers do not change if the file is rebuilt.
    """

    def __init__(self, source: Path | bytes, name: str) -> None:
        self.name = name
        self.digest = ""
        self._source = source
        self._connections: dict[int, tuple[sqlite3.Connection, threading.Lock]] = {}
        [(file_version,)] = self.run_query("PRAGMA user_version")
        if file_version > FORMAT_VERSION:
            cause = f"the knowledge base has format {file_version}, and this Namkosh reads up to {FORMAT_VERSION}"
            raise NamkoshError(name, cause, "Upgrade Namkosh")
        with self._lock_connection() as database:
            self.arrays = read_arrays(database)
            self.digest = _compute_digest(database)
        self.ids_by_row = _IdCache(self.arrays)
        self.labels = [ENTRY_LABELS[index] for index in np.bincount(self.arrays.entries["label"][1:-1]).nonzero()[0]]
        self.max_candidates = _compute_max_group_size(self.arrays.candidates)
        self.learned_suffixes: list[tuple[str, str]] = self.run_query(
            "SELECT letters, restored FROM endings ORDER BY n_entries DESC, letters, restored"
        )
        """The `(removed, restored)` pairs that were learned from linked text."""

    @property
    def n_names(self) -> int:
        """The number of names and aliases."""
        return int(self.run_query("SELECT count(*) FROM names")[0][0])

    def find(self, name: str) -> list[Record]:
        """Return the records that have a name or alias, likeliest first.

        Args:
            name: The name, without a case ending.
        """
        key = normalize_words([name]).code_points
        start, end = find_key_candidates(self.arrays, key, np.empty(MAX_EXPANSION * len(key), np.int32))
        return [self._read_record(row) for row in self.arrays.candidates["entry"][start:end].tolist()]

    def find_root_id(self, entry_id: str) -> str:
        """Return the id of the outermost entry that contains an entry, which is its own if it has no parent."""
        row = self.ids_by_row.rows_by_id.get(entry_id) or self._find_row(entry_id)
        parents = self.arrays.entries["parent"]
        for _ in range(_MAX_ANCESTORS):
            row = parents.item(row) or row
        return self.ids_by_row.slice_id(row)

    def __getitem__(self, entry_id: str) -> Record:
        """Return the record whose `id` is `entry_id`, or whose `other_ids` include it."""
        return self._read_record(self._find_row(entry_id))

    def _find_row(self, entry_id: str) -> int:
        if isinstance(entry_id, str):
            for (row,) in self.run_query(_SELECT_ROW, entry_id.encode(errors="replace").decode()):
                return int(row)
        raise KeyError(entry_id)

    def __iter__(self) -> Iterator[str]:
        return map(self.ids_by_row.slice_id, range(1, len(self) + 1))

    def __len__(self) -> int:
        return len(self.arrays.entries) - 2

    def _read_record(self, row: int) -> Record:
        [(entry_id, *facts, needs_context)] = self.run_query(_SELECT_FACTS, row)
        name_rows = self.run_query("SELECT name FROM names WHERE entry = ? ORDER BY position", row)
        id_rows = self.run_query("SELECT other_id FROM other_ids WHERE id = ? ORDER BY other_id", entry_id)
        names = tuple(name for (name,) in name_rows)
        other_ids = tuple(other_id for (other_id,) in id_rows)
        return Record._make((entry_id, names, *facts, bool(needs_context), other_ids))

    def run_query(self, query: str, *parameters: object) -> list[Any]:
        """Return the rows of an SQL `query` on the file's tables."""
        with self._lock_connection() as database:
            return database.execute(query, parameters).fetchall()

    @contextmanager
    def _lock_connection(self) -> Iterator[sqlite3.Connection]:
        """Yield this process's connection, since a connection must not cross a fork."""
        try:
            process_id = os.getpid()
            if process_id not in self._connections:
                self._connections.setdefault(process_id, (self._open_connection(), threading.Lock()))
            database, lock = self._connections[process_id]
            with lock:
                yield database
        except (sqlite3.DatabaseError, ValueError, TypeError) as error:
            cause = f"the knowledge base is damaged ({error})"
            raise NamkoshError(self.name, cause, "Copy or build it again") from None

    def _open_connection(self) -> sqlite3.Connection:
        if isinstance(self._source, bytes):
            database = sqlite3.connect(":memory:", check_same_thread=False, factory=_SelfClosingConnection)
            database.deserialize(self._source)
            return database
        uri = f"{self._source.as_uri()}?mode=ro&immutable=1"
        database = sqlite3.connect(uri, uri=True, check_same_thread=False, factory=_SelfClosingConnection)
        if self.digest and self.digest != _compute_digest(database):
            raise NamkoshError(self.name, "the file was rebuilt after it was opened", "Load the model again")
        return database

    def __reduce__(self) -> tuple[Callable[..., KnowledgeBase], tuple[Any, ...]]:
        """Pickle by value, since the receiving process may be on another machine."""
        if self.name == SHIPPED_KB:
            return open_kb, ()
        with self._lock_connection() as database:
            return KnowledgeBase, (database.serialize(), self.name)

    def __repr__(self) -> str:
        return f"<namkosh knowledge base {self.name}: {len(self):,} entries>"


def open_kb(path: PathLike = SHIPPED_KB) -> KnowledgeBase:
    """Open a knowledge base.

    Args:
        path: A file that `build_kb` or `save_kb` wrote, or `"shipped"` for the bundled places. Write `./shipped` for
            a file of that name.
    """
    if path == SHIPPED_KB:
        return _open_bundled_kb()
    return _open_file(Path(path), str(Path(path).absolute()))


@cache
def _open_bundled_kb() -> KnowledgeBase:
    return _open_file(BUNDLED_KB_PATH, SHIPPED_KB)


def _open_file(path: Path, name: str) -> KnowledgeBase:
    with translate_read_errors(path):
        path.open("rb").close()
    if not is_knowledge_base(path):
        hint = "Make one with: namkosh kb build SOURCE --output PATH"
        raise NamkoshError(path, "the file is not a Namkosh knowledge base", hint)
    return KnowledgeBase(path.resolve(), name)


def is_knowledge_base(path: Path) -> bool:
    """Return whether `path` is an SQLite file with Namkosh's application id."""
    if path.is_file():
        with suppress(OSError), path.open("rb") as file:
            header = file.read(_APPLICATION_ID_BYTES.stop)
            return header.startswith(_SQLITE_MAGIC) and int.from_bytes(header[_APPLICATION_ID_BYTES]) == APPLICATION_ID
    return False


def _compute_digest(database: sqlite3.Connection) -> str:
    """Return a checksum of everything that links depend on."""
    rows = [database.execute(f"SELECT * FROM {table} ORDER BY 1, 2").fetchall() for table in ("arrays", "endings")]
    return f"{zlib.crc32(repr(rows).encode()):08x}"


def _compute_max_group_size(candidates: StructuredArray) -> int:
    is_group_end = (candidates["n_remaining"] == 1) & (candidates["is_last_block"] != 0)
    return int(np.diff(is_group_end.nonzero()[0], prepend=-1).max(initial=0))
