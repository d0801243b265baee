"""Streaming input and atomic output of files, plain or compressed."""

import bz2
import gzip
import io
import lzma
import os
import shutil
import stat
import sys
import zlib
from codecs import BOM_UTF8
from collections.abc import Callable, Iterable, Iterator
from compression import zstd
from contextlib import ExitStack, contextmanager
from functools import partial
from itertools import chain
from pathlib import Path, PurePath
from typing import IO, Any, NamedTuple, TextIO

import webencodings

from namkosh.errors import NamkoshError
from namkosh.io.content_checks import check_signature, check_text_sample
from namkosh.io.directories import iter_directory_entries
from namkosh.io.temporary_files import reserve_partial_path

PathLike = str | os.PathLike[str]

STANDARD_STREAM = Path("-")
MAX_LINE_BYTES = 300_000_000
BLOCK_BYTES = 1 << 17


class _Codec(NamedTuple):
    name: str
    open_reader: Callable[[IO[bytes]], Any]
    open_writer: Callable[[IO[bytes]], Any]


_CODECS = {
    ".gz": _Codec("gzip", gzip.open, lambda file: gzip.GzipFile("", "wb", 4, file, mtime=0)),
    ".zst": _Codec("Zstandard", zstd.open, partial(zstd.open, mode="wb")),
    ".bz2": _Codec("bzip2", bz2.open, partial(bz2.open, mode="wb")),
    ".xz": _Codec("XZ", lzma.open, partial(lzma.open, mode="wb", preset=1)),
}
_UNWRITABLE_SUFFIXES = {".zip", ".7z", ".rar", ".tar", ".tgz", ".lz4", ".lzma", ".br", ".zstd", ".gzip", ".snappy"}
_DECOMPRESSION_ERRORS = (gzip.BadGzipFile, EOFError, zlib.error, zstd.ZstdError, lzma.LZMAError)
_SIGNATURE_BYTES = 8


def get_display_name(path: Path) -> str:
    """Return the name of the input `path` in messages."""
    return "<stdin>" if path == STANDARD_STREAM else str(path)


def is_compressed(path: PurePath) -> bool:
    """Return whether the suffix of `path` is that of a supported compression format."""
    return path.suffix.lower() in _CODECS


def get_format_suffix(path: PurePath) -> str:
    """Return the lower-case suffix of `path` before any compression suffix: `.csv` for `news.CSV.gz`."""
    return PurePath(path.stem if is_compressed(path) else path.name).suffix.lower()


class Block(NamedTuple):
    """Whole lines of a file as UTF-8 bytes, so that another process can do the decoding."""

    name: str
    first_line: int
    data: bytes

    def decode_lines(self, errors: str = "strict", *, keep_ends: bool = False) -> list[str]:
        """Decode the block and split it at LF, CRLF and CR.

        Raises:
            NamkoshError: If `errors` is `strict` and a byte is not UTF-8.
        """
        try:
            text = self.data.decode("utf-8", errors)
        except UnicodeDecodeError as error:
            line_number = self.first_line + _count_line_ends(self.data[: error.start])
            raise make_decoding_error(f"{self.name}:{line_number}", self.data[error.start]) from None
        if keep_ends:
            return io.StringIO(text, newline="").readlines()
        if b"\r" in self.data:
            text = text.replace("\r\n", "\n").replace("\r", "\n")
        lines = text.split("\n")
        return lines if lines[-1] else lines[:-1]


def make_decoding_error(location: object, byte: int) -> NamkoshError:
    """Return the error for a `byte` at `location` that is not valid UTF-8."""
    return NamkoshError(location, f"the byte 0x{byte:02X} is not UTF-8", "Save the file as UTF-8 text")


def read_lines(path: Path) -> Iterator[str]:
    """Stream the lines of a text file, without line ends or byte-order mark. The path `-` is standard input."""
    return chain.from_iterable(map(Block.decode_lines, read_blocks(path)))


def read_blocks(path: Path) -> Iterator[Block]:
    """Stream a text file in blocks of whole lines. From a pipe or terminal, a line is yielded once it is complete."""
    with open_binary_input(path) as file:
        yield from iter_blocks(file, get_display_name(path))


def iter_blocks(file: io.BufferedIOBase, name: str) -> Iterator[Block]:
    """Split an open text file, in UTF-8 or in UTF-16 with a byte-order mark, into blocks of whole lines.

    Raises:
        NamkoshError: If the file is not text, or a line is longer than `MAX_LINE_BYTES`.
    """
    line_number = 1
    pending: list[bytes | memoryview] = []
    pending_size = 0
    for data in _iter_utf8_buffers(file, name):
        split_offset = data.rfind(b"\n") + 1 or data.rfind(b"\r", 0, -1) + 1  # A final CR may be half of a CRLF.
        if split_offset:
            block = Block(name, line_number, b"".join([*pending, memoryview(data)[:split_offset]]))
            pending = []
            pending_size = 0
            yield block
            line_number += _count_line_ends(block.data)
        pending.append(data[split_offset:])
        pending_size += len(data) - split_offset
        if pending_size > MAX_LINE_BYTES:
            cause = f"the line is longer than {MAX_LINE_BYTES:,} bytes"
            raise NamkoshError(f"{name}:{line_number}", cause, "Break it into paragraphs")
    if pending_size:
        block = Block(name, line_number, b"".join(pending))
        pending.clear()
        yield block


def _iter_utf8_buffers(file: io.BufferedIOBase, name: str) -> Iterator[bytes]:
    """Yield the content of `file` as UTF-8 without a byte-order mark. UTF-8 input is passed on undecoded."""
    buffers: Iterator[bytes] = iter(partial(file.read1, BLOCK_BYTES), b"")
    head = b""
    for data in buffers:
        head += data
        if len(head) >= _SIGNATURE_BYTES or b"\n" in head:
            break
    check_signature(head, name)
    _, encoding = webencodings.decode(head[:_SIGNATURE_BYTES], webencodings.UTF8)
    if encoding.name == "utf-8":
        head = head.removeprefix(BOM_UTF8)
    else:
        buffers = _transcode_to_utf8(chain([head], buffers), name)
        head = next(buffers, b"")
    check_text_sample(head, name)
    yield head
    yield from buffers


def _transcode_to_utf8(buffers: Iterator[bytes], name: str) -> Iterator[bytes]:
    try:
        texts, _ = webencodings.iter_decode(buffers, webencodings.UTF8, "strict")
        yield from map(str.encode, texts)
    except UnicodeDecodeError as error:
        cause = f"the UTF-16 text is damaged ({error.reason})"
        raise NamkoshError(name, cause, "Copy the file again, or save it as UTF-8 text") from None


def _count_line_ends(data: bytes) -> int:
    line_feed_count = len(data) - len(data.replace(b"\n", b""))  # Several times as fast as `count` on prose.
    if b"\r" not in data:
        return line_feed_count
    return line_feed_count + data.count(b"\r") - data.count(b"\r\n")


@contextmanager
def translate_read_errors(path: Path) -> Iterator[None]:
    """Turn a failure to read or decompress `path` into a `NamkoshError` that names it."""
    name = get_display_name(path)
    codec = _CODECS.get(path.suffix.lower())
    try:
        yield
    except (OSError, *_DECOMPRESSION_ERRORS) as error:
        if isinstance(error, OSError) and (error.errno or not codec):  # bzip2 raises OSError with no errno.
            cause = f"cannot read it ({error.strerror or error})"
            raise NamkoshError(name, cause, "Check the path and its permissions") from None
        cause = f"the {codec.name if codec else 'compressed'} data is damaged ({error})"
        raise NamkoshError(name, cause, "Copy or compress the file again") from None


@contextmanager
def open_binary_input(path: Path) -> Iterator[io.BufferedIOBase]:
    """Open `path` for reading, decompressed according to its suffix. The path `-` is standard input."""
    with translate_read_errors(path), ExitStack() as stack:
        if path == STANDARD_STREAM:
            file = stack.enter_context(open(sys.stdin.fileno(), "rb", closefd=False))
        else:
            file = stack.enter_context(path.open("rb"))
        if codec := _CODECS.get(path.suffix.lower()):
            file = stack.enter_context(io.BufferedReader(codec.open_reader(file)))
        yield file


def check_no_overwrite(output: Path, inputs: Iterable[Path]) -> None:
    """Raise `NamkoshError` if writing `output` would change one of `inputs`.

    That is so if `output` is an input, contains one, or lies in an input directory. Files are compared by device and
    inode, and input directories are searched, so symbolic links, hard links and shell redirections are covered.
    """
    output_id = _get_file_id(output, stream_descriptor=1)
    target = None if output == STANDARD_STREAM else output.resolve()
    enclosing_ids = {output_id, *map(_get_file_id, target.parents if target else ())} - {None}
    may_contain_input = output.is_dir()
    for input_path in inputs:
        entries = iter_directory_entries(input_path) if input_path.is_dir() else ()
        for path in chain([input_path], entries):
            input_id = _get_file_id(path, stream_descriptor=0)
            is_affected = input_id in enclosing_ids
            if path.is_symlink() and not path.exists():
                is_affected = path.resolve() == target
            elif may_contain_input and path != STANDARD_STREAM and (path is input_path or path.is_symlink()):
                is_affected |= output_id in map(_get_file_id, path.resolve().parents)
            if is_affected:
                cause = f"writing here would change the input {get_display_name(path)}"
                raise NamkoshError(output if target else "<stdout>", cause, "Name another path for the output")


def _get_file_id(path: Path, stream_descriptor: int = 0) -> tuple[int, int] | None:
    """Return the device and inode of a regular file or directory. The path `-` stands for `stream_descriptor`."""
    try:
        status = os.fstat(stream_descriptor) if path == STANDARD_STREAM else path.stat()
    except OSError:
        return None
    is_stored = stat.S_ISREG(status.st_mode) or stat.S_ISDIR(status.st_mode)
    return (status.st_dev, status.st_ino) if is_stored else None


@contextmanager
def _translate_write_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        cause = f"cannot write it ({error.strerror or error})"
        raise NamkoshError(path, cause, "Check the path, its permissions and the free space") from None


@contextmanager
def write_atomically(path: Path) -> Iterator[Path]:
    """Yield a private path at which to create a file or directory, which replaces `path` if the block succeeds.

    The caller decides whether an existing directory may be replaced.
    """
    target = path.resolve()
    with _translate_write_errors(path), reserve_partial_path(target, is_directory=True) as staging_directory:
        temporary_path = staging_directory / target.name
        yield temporary_path
        _replace_target(temporary_path, target, staging_directory.with_suffix(".old"))


def _replace_target(temporary_path: Path, target: Path, backup_path: Path) -> None:
    """Move `temporary_path` to `target`, keeping its mode. An existing directory waits at `backup_path` meanwhile."""
    if target.exists():
        shutil.copymode(target, temporary_path)
    if not (temporary_path.is_dir() and target.is_dir()):
        temporary_path.replace(target)
        return
    try:
        target.rename(backup_path)
        temporary_path.rename(target)
    finally:
        if not target.exists():
            backup_path.rename(target)
    shutil.rmtree(backup_path)


def check_output_suffix(path: Path) -> None:
    """Raise `NamkoshError` if the suffix of `path` promises an archive or compression that cannot be written."""
    for suffix in {path.suffix.lower(), get_format_suffix(path)} & _UNWRITABLE_SUFFIXES:
        raise NamkoshError(path, f"{suffix} files cannot be written", f"For compression, use {', '.join(_CODECS)}")


@contextmanager
def write_bytes(path: Path) -> Iterator[IO[bytes]]:
    """Open a file that appears only once it is complete, compressed according to its suffix. `-` is standard output."""
    check_output_suffix(path)
    with ExitStack() as stack:
        stream: IO[bytes]
        if path == STANDARD_STREAM:
            stream = sys.stdout.buffer
            stack.callback(stream.flush)
        elif path.is_dir():
            raise NamkoshError(path, "the output path is a directory", "Name a file to write")
        elif path.exists() and not path.is_file():  # A pipe or device cannot be replaced.
            stream = stack.enter_context(path.open("wb"))
        else:
            stream = stack.enter_context(_open_partial_file(path))
        if codec := _CODECS.get(path.suffix.lower()):
            stream = stack.enter_context(codec.open_writer(stream))
        yield stream


@contextmanager
def _open_partial_file(path: Path) -> Iterator[IO[bytes]]:
    target = path.resolve()
    with _translate_write_errors(path), reserve_partial_path(target, is_directory=False) as temporary_path:
        with temporary_path.open("wb") as file:
            yield file
        _replace_target(temporary_path, target, temporary_path.with_suffix(".old"))


@contextmanager
def write_text(path: Path) -> Iterator[TextIO]:
    """Open a UTF-8 text file as `write_bytes` does. A lone surrogate is written as its JSON escape."""
    with write_bytes(path) as stream:
        file = io.TextIOWrapper(stream, encoding="utf-8", errors="backslashreplace", newline="\n")
        try:
            yield file
        finally:
            file.detach()
