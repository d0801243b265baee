"""The knowledge base file: SQLite tables of facts, and the arrays that are computed from them for the linker.

The SQL names, the values of `STORED_ARRAY_NAMES` and the byte layout of the dtypes are the format. The field names of
the dtypes and of `KnowledgeBaseArrays` are not stored.
"""

import sqlite3
import zlib
from typing import Any, NamedTuple

import numpy as np

from namkosh.core.array_types import HashArray, StructuredArray, UInt8Array

FORMAT_VERSION = 1
APPLICATION_ID = int.from_bytes(b"Nmks")
SCHEMA = f"""
    PRAGMA page_size = 4096;
    PRAGMA application_id = {APPLICATION_ID};
    PRAGMA user_version = {FORMAT_VERSION};
    CREATE TABLE entries (
        row INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, type TEXT, label TEXT, description TEXT, parent TEXT,
        latitude REAL, longitude REAL, prior REAL, needs_context INTEGER NOT NULL
    );
    CREATE TABLE names (
        entry INTEGER, name TEXT, position INTEGER NOT NULL, n_links INTEGER NOT NULL, PRIMARY KEY (entry, name)
    ) WITHOUT ROWID;
    CREATE TABLE other_ids (other_id TEXT PRIMARY KEY, id TEXT NOT NULL) WITHOUT ROWID;
    CREATE INDEX other_ids_by_id ON other_ids (id);
    CREATE TABLE contexts (entry INTEGER NOT NULL, words TEXT NOT NULL, is_description INTEGER NOT NULL);
    CREATE TABLE unlinked (name TEXT PRIMARY KEY, n_mentions INTEGER NOT NULL) WITHOUT ROWID;
    CREATE TABLE endings (letters TEXT, restored TEXT, n_entries INTEGER NOT NULL, PRIMARY KEY (letters, restored));
    CREATE TABLE arrays (name TEXT PRIMARY KEY, n_bytes INTEGER NOT NULL, checksum INTEGER NOT NULL);
    CREATE TABLE parts (array TEXT, start INTEGER, data BLOB NOT NULL, PRIMARY KEY (array, start));
"""

CANDIDATE_DTYPE = np.dtype(
    [
        ("entry", "<i4"),  # A row of `entries`.
        ("log_prior", "<f4"),
        ("spelling_hash", "<u4"),  # The low 32 bits.
        ("n_remaining", "<i2"),  # Candidates from this one to the end of its block, counting down to 1.
        ("is_last_block", "<i2"),  # Whether its block is the last of its phonetic group.
    ]
)
"""One entry under one spelling of a name.

The candidates of a spelling are contiguous, in descending order of prior, in blocks of at most `MAX_BLOCK_SIZE`. The
spellings that share a phonetic hash are contiguous too, and form a phonetic group.
"""
MAX_BLOCK_SIZE = 256

ENTRY_DTYPE = np.dtype(
    [
        ("id_start", "<i4"),  # In code points of `ids`. The next entry's value is the end, as for `context_start`.
        ("context_start", "<i4"),
        ("n_context_words", "<f4"),  # The sum of the entry's context word counts; in row 0, the vocabulary size.
        ("parent", "<i4"),  # A row of `entries`, or NO_ENTRY.
        ("type_hash", "<i4"),
        ("label", "<i2"),  # An index into `record.ENTRY_LABELS`.
        ("needs_context", "<i2"),
    ]
)
"""One entry. The first and last rows are sentinels."""
NO_ENTRY = 0

CONTEXT_DTYPE = np.dtype([("word_hash", "<i4"), ("log_count", "<f4")])
"""A word seen near an entry, with log(count + 1). Each entry's rows are sorted by `word_hash`."""

_CHUNK_BYTES = 1 << 18


class KnowledgeBaseArrays(NamedTuple):
    """The arrays that the linker reads."""

    name_index: HashArray
    """A hash index from a name's phonetic hash to the first candidate of its phonetic group."""
    candidates: StructuredArray
    entries: StructuredArray
    context_words: StructuredArray
    id_bytes: UInt8Array
    """All ids, concatenated, in UTF-8."""


STORED_ARRAY_NAMES = {
    "name_index": "names",
    "candidates": "candidates",
    "entries": "entries",
    "context_words": "contexts",
    "id_bytes": "ids",
}
"""From each field of `KnowledgeBaseArrays` to its name in the tables `arrays` and `parts`."""

_ARRAY_DTYPES: dict[str, np.dtype[Any]] = {
    "name_index": np.dtype("<u8"),
    "candidates": CANDIDATE_DTYPE,
    "entries": ENTRY_DTYPE,
    "context_words": CONTEXT_DTYPE,
    "id_bytes": np.dtype("u1"),
}


def write_arrays(database: sqlite3.Connection, arrays: KnowledgeBaseArrays) -> None:
    """Store `arrays` in `database` in chunks, each array with its size and checksum."""
    for field, stored_name in STORED_ARRAY_NAMES.items():
        data = getattr(arrays, field).view(np.uint8).data
        database.execute("INSERT INTO arrays VALUES (?, ?, ?)", (stored_name, len(data), zlib.crc32(data)))
        offsets = range(0, len(data), _CHUNK_BYTES)
        chunks = ((stored_name, offset, data[offset : offset + _CHUNK_BYTES]) for offset in offsets)
        database.executemany("INSERT INTO parts VALUES (?, ?, ?)", chunks)


def read_arrays(database: sqlite3.Connection) -> KnowledgeBaseArrays:
    """Read the arrays from `database`. Raise `ValueError` if one has changed, since kernels have no bounds checks."""
    arrays = {
        field: _read_array_bytes(database, stored_name).view(_ARRAY_DTYPES[field])
        for field, stored_name in STORED_ARRAY_NAMES.items()
    }
    return KnowledgeBaseArrays(**arrays)


def _read_array_bytes(database: sqlite3.Connection, stored_name: str) -> UInt8Array:
    size_query = "SELECT n_bytes, checksum FROM arrays WHERE name = ?"
    chunk_query = "SELECT start, data FROM parts WHERE array = ? ORDER BY start"
    [(n_bytes, expected_checksum)] = database.execute(size_query, (stored_name,))
    data = np.empty(n_bytes, np.uint8)
    checksum = 0
    for offset, chunk in database.execute(chunk_query, (stored_name,)):
        data.data[offset : offset + len(chunk)] = chunk
        checksum = zlib.crc32(chunk, checksum)
    if checksum != expected_checksum:
        raise ValueError(f"the array {stored_name!r} has the checksum {checksum}, expected {expected_checksum}")
    return data
