"""Expansion of a knowledge base's source into files: the source itself, or the members of a directory or archive."""

import logging
import re
import shutil
import sqlite3
import tarfile
import tempfile
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager
from io import BufferedIOBase
from pathlib import Path, PurePath
from typing import IO, NamedTuple, cast

from namkosh.errors import NamkoshError
from namkosh.io.directories import is_ignored_file, list_data_files
from namkosh.io.files import (
    Block,
    get_display_name,
    get_format_suffix,
    is_compressed,
    iter_blocks,
    open_binary_input,
    read_blocks,
    translate_read_errors,
)

logger = logging.getLogger(__name__)

_TEXT_SUFFIXES = {".csv", ".tsv", ".tab", ".txt", ".json", ".jsonl", ".ndjson", ".geojson", ".geojsonl"}
_DIRECTORY_SUFFIXES = _TEXT_SUFFIXES | {".zip", ".tar", ".tgz", ".xlsx", ".xlsm"}
_MAX_LOGGED_NAMES = 5
_ARCHIVE_ERRORS = (tarfile.TarError, zipfile.BadZipFile, zlib.error, sqlite3.Error, EOFError, RuntimeError)


class SourceFile(NamedTuple):
    """One file of a source."""

    name: str
    blocks: Iterator[Block]
    """Its text, which is read on demand. Consume it before requesting the next file."""
    path: Path | None = None
    """None for a member of an archive."""


def iter_source_files(path: Path) -> Iterator[SourceFile]:
    """Yield the data files in `path`: a file, directory, zip, tar, or SQLite distribution of Who's On First."""
    suffix = get_format_suffix(path)
    if path.is_dir():
        yield from _iter_directory_files(path)
    elif suffix in (".tar", ".tgz"):
        yield from _iter_tar_members(path)
    elif suffix == ".zip":
        yield from _iter_zip_members(path)
    elif suffix == ".db":
        yield from _iter_geojson_rows(path)
    else:
        yield SourceFile(get_display_name(path), read_blocks(path), path)


def _iter_directory_files(directory: Path) -> Iterator[SourceFile]:
    skipped_names = []
    for path in list_data_files(directory):
        relative_path = path.relative_to(directory)
        if _is_publisher_metadata(relative_path):
            continue
        if get_format_suffix(path) in _DIRECTORY_SUFFIXES:
            yield from iter_source_files(path)
        else:
            skipped_names.append(str(relative_path))
    _log_skipped_files(directory, skipped_names)


def _iter_tar_members(path: Path) -> Iterator[SourceFile]:
    skipped_names: list[str] = []
    with _translate_archive_errors(path), tarfile.open(path, "r|*") as archive:
        for member in archive:
            if member.isfile() and _select_member(member.name, skipped_names) and (file := archive.extractfile(member)):
                yield _open_member(path, member.name, file)
    _log_skipped_files(path, skipped_names)


def _iter_zip_members(path: Path) -> Iterator[SourceFile]:
    skipped_names: list[str] = []
    with _translate_archive_errors(path), zipfile.ZipFile(path) as archive:
        for member in archive.infolist():
            if not member.is_dir() and _select_member(member.filename, skipped_names):
                with archive.open(member) as file:
                    yield _open_member(path, member.filename, file)
    _log_skipped_files(path, skipped_names)


def _iter_geojson_rows(path: Path) -> Iterator[SourceFile]:
    """Yield each feature of Who's On First's SQLite file. SQLite must seek, so a compressed one is unpacked first."""
    with ExitStack() as stack:
        database_path = path.resolve()
        if is_compressed(path):
            database_path = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="namkosh-")), "unpacked.db")
            with open_binary_input(path) as compressed_file, database_path.open("wb") as unpacked_file:
                shutil.copyfileobj(compressed_file, unpacked_file)
        stack.enter_context(_translate_archive_errors(path))
        database = stack.enter_context(closing(sqlite3.connect(f"{database_path.as_uri()}?mode=ro", uri=True)))
        for place_id, body in database.execute("SELECT id, CAST(body AS BLOB) FROM geojson"):
            name = f"{path}/{place_id}"
            yield SourceFile(name, iter([Block(name, 1, body or b"")]))


def _is_publisher_metadata(relative_path: PurePath) -> bool:
    """Return whether a file is one of Who's On First's indices, or GeoNames' list of language codes."""
    return "meta" in relative_path.parts[:-1] or relative_path.name == "iso-languagecodes.txt"


def _select_member(name: str, skipped_names: list[str]) -> bool:
    """Return whether to read an archive's member. Append `name` to `skipped_names` if it is data of another format."""
    relative_path = PurePath(name)
    if is_ignored_file(relative_path) or _is_publisher_metadata(relative_path):
        return False
    if relative_path.suffix.lower() in _TEXT_SUFFIXES:
        return True
    skipped_names.append(name)
    return False


def _open_member(archive_path: Path, member_name: str, file: IO[bytes]) -> SourceFile:
    name = f"{archive_path}/{member_name}"

    def iter_member_blocks() -> Iterator[Block]:
        with _translate_archive_errors(archive_path):
            yield from iter_blocks(cast(BufferedIOBase, file), name)

    return SourceFile(name, iter_member_blocks())


def _log_skipped_files(path: Path, names: list[str]) -> None:
    if names:
        listing = ", ".join(names[:_MAX_LOGGED_NAMES]) + (", ..." if len(names) > _MAX_LOGGED_NAMES else "")
        message = "%s: skipped %d of its files, whose extension is not read here: %s. Give them as sources to use them."
        logger.warning(message, path, len(names), listing)


@contextmanager
def _translate_archive_errors(path: Path) -> Iterator[None]:
    with translate_read_errors(path):
        try:
            yield
        except _ARCHIVE_ERRORS as error:
            raise NamkoshError(path, f"cannot unpack the file ({error})", "Download or copy it again") from None


def get_json_error_line(error: Exception, data: bytes | bytearray) -> int:
    """Return the line of `data` at which msgspec raised `error`. The message has no offset if `data` was truncated."""
    offset_match = re.search(r"\(byte (\d+)\)", str(error))
    return 1 + data.count(b"\n", 0, int(offset_match[1]) if offset_match else len(data.rstrip()))


def iter_numbered_lines(blocks: Iterable[Block]) -> Iterator[tuple[int, str]]:
    """Yield each line of `blocks` with its number."""
    for block in blocks:
        yield from enumerate(block.decode_lines(), block.first_line)
