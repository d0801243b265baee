"""Finished chunks in SQLite: in a file, so that a stopped run can resume, or in a temporary one, to be read twice."""

import logging
import sqlite3
import time
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from itertools import chain
from pathlib import Path

import msgspec

from namkosh.bulk.processor import ChunkResult
from namkosh.bulk.readers import Chunk
from namkosh.bulk.summary import RunSummary, format_count
from namkosh.bulk.writers import EncodedChunk
from namkosh.errors import NamkoshError
from namkosh.io.temporary_files import get_hidden_prefix

logger = logging.getLogger(__name__)

COMMIT_INTERVAL_SECONDS = 0.5

_SCHEMA = """
    PRAGMA page_size = 65536;
    PRAGMA locking_mode = EXCLUSIVE;
    BEGIN EXCLUSIVE;
    CREATE TABLE IF NOT EXISTS chunks (id INTEGER PRIMARY KEY, key TEXT, metadata BLOB, rejects BLOB, data BLOB);
    COMMIT;
"""


class _ChunkMetadata(msgspec.Struct):
    columns: tuple[str, ...]
    escaped_cell_count: int
    summary: RunSummary
    repairs: list[tuple[str, str, int]]


_METADATA_DECODER = msgspec.json.Decoder(_ChunkMetadata)


def get_checkpoint_path(output: Path) -> Path:
    """Return the hidden sibling of `output` in which a run keeps its finished chunks."""
    return output.with_name(f"{get_hidden_prefix(output)}.resume")


class Checkpoint:
    """The finished chunks of a run, in order. Iterating over it gives their encoded output."""

    def __init__(self, connection: sqlite3.Connection, settings_digest: str) -> None:
        self._connection = connection
        self._settings_digest = settings_digest

    def __len__(self) -> int:
        return int(self._connection.execute("SELECT count(*) FROM chunks").fetchone()[0])

    def __iter__(self) -> Iterator[EncodedChunk]:
        return (result.encoded for result in self.iter_results())

    def skip_finished_chunks(self, chunks: Iterator[Chunk]) -> Iterator[Chunk]:
        """Return `chunks` from the first that an earlier run did not finish unchanged, and delete later results."""
        finished_count = 0
        text_count = 0
        for key, metadata in self._connection.execute("SELECT key, metadata FROM chunks ORDER BY id").fetchall():
            chunk = next(chunks, None)
            if chunk is None:
                break
            if key != self._settings_digest + chunk.key:
                chunks = chain([chunk], chunks)
                break
            finished_count += 1
            text_count += _METADATA_DECODER.decode(metadata).summary.text_count
        self._connection.execute("DELETE FROM chunks WHERE id > ?", (finished_count,))
        if finished_count:
            logger.info("Resuming after %s that an earlier run finished.", format_count(text_count))
        return chunks

    def add_results(self, results: Iterable[ChunkResult]) -> None:
        """Store `results` as they arrive."""
        next_commit_time = 0.0
        try:
            for result in results:
                encoded = result.encoded
                metadata = _ChunkMetadata(encoded.columns, encoded.escaped_cell_count, result.summary, result.repairs)
                row = self._settings_digest + result.key, msgspec.json.encode(metadata), result.rejects, encoded.data
                self._connection.execute("INSERT INTO chunks VALUES (NULL, ?, ?, ?, ?)", row)
                if time.monotonic() >= next_commit_time:
                    self._connection.commit()
                    next_commit_time = time.monotonic() + COMMIT_INTERVAL_SECONDS
        finally:
            self._connection.commit()

    def iter_results(self) -> Iterator[ChunkResult]:
        """Yield the stored results, in order."""
        rows = self._connection.execute("SELECT key, metadata, rejects, data FROM chunks ORDER BY id")
        for key, encoded_metadata, rejects, data in rows:
            metadata = _METADATA_DECODER.decode(encoded_metadata)
            encoded = EncodedChunk(data, metadata.columns, metadata.escaped_cell_count)
            yield ChunkResult(key, encoded, rejects, metadata.summary, metadata.repairs)

    def clear_results(self) -> None:
        """Delete the stored results, so that no file is kept."""
        self._connection.execute("DELETE FROM chunks")


@contextmanager
def open_checkpoint(path: Path | None, settings_digest: str) -> Iterator[Checkpoint]:
    """Open the checkpoint at `path`, or a temporary one. The file is removed if the block succeeds.

    Results that were stored with another `settings_digest` are not reused.
    """
    try:
        if path:
            _create_private_file(path)
        with closing(sqlite3.connect(path or "", timeout=0)) as connection:
            connection.executescript(_SCHEMA)
            checkpoint = Checkpoint(connection, settings_digest)
            keep_file = False
            try:
                yield checkpoint
            except BaseException:
                keep_file = len(checkpoint) > 0
                if path and keep_file:
                    logger.warning("The finished work is kept in %s. Run the same command to resume.", path)
                raise
            finally:
                if path and not keep_file:
                    connection.close()
                    path.unlink()
    except sqlite3.Error as error:
        if getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_BUSY:
            raise NamkoshError(path, "another run is writing this output", "Wait for it, or write elsewhere") from None
        hint = "Check the free space" + (", or delete this file to start again" if path else ", or set TMPDIR")
        raise NamkoshError(path or "temporary file", f"cannot store the finished work ({error})", hint) from None


def _create_private_file(path: Path) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch(0o600)  # It holds the user's text.
    except OSError as error:
        cause = f"cannot write in this directory ({error.strerror})"
        raise NamkoshError(path.parent, cause, "Check the path, its permissions and the free space") from None
