"""The files that an input argument stands for, and the options with which they are read."""

import json
import logging
import zipfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from io import BufferedIOBase
from itertools import chain
from pathlib import Path, PurePath
from typing import Any, cast

from namkosh.corpus.diagnostics import DiagnosticCounter
from namkosh.errors import NamkoshError
from namkosh.io.directories import is_ignored_file, list_data_files
from namkosh.io.files import (
    Block,
    PathLike,
    get_display_name,
    get_format_suffix,
    iter_blocks,
    open_binary_input,
    read_blocks,
    translate_read_errors,
)
from namkosh.tag_schemes.schemes import TagScheme

logger = logging.getLogger(__name__)

type ErrorHandler = Callable[[NamkoshError], None]

_DATASET_METADATA_FILES = ("state.json", "dataset_dict.json", "dataset_info.json")


@dataclass(frozen=True, slots=True, kw_only=True)
class ReadOptions:
    """Options for reading a corpus.

    Attributes:
        labelled: Whether the labels are used. If not, ambiguous files are plain text, and invalid labels are ignored.
        require_labels: Whether to reject plain text and untagged columns.
        scheme: The tag scheme. By default it is detected.
        discard_illegal: Whether to omit an entity with an illegal tag sequence, instead of repairing it.
        tag_names: The tags that the integers in a record's `ner_tags` stand for.
        merge_sentences: Whether a raw reader may yield consecutive sentences as one, separated by `SENTENCE_BREAK`.
        losses: Receives what the files contain and examples cannot, such as brat's relations.
    """

    labelled: bool = False
    require_labels: bool = False
    scheme: TagScheme | None = None
    discard_illegal: bool = False
    tag_names: tuple[str, ...] = ()
    merge_sentences: bool = False
    losses: DiagnosticCounter = field(default_factory=DiagnosticCounter)


class Source:
    """One input file. It is read once, from the start, so it may be a pipe; `peek_lines` consumes nothing.

    Args:
        path: The file, `-` for standard input, or the zip archive that contains `member`.
        split: The name after `#` in `FILE#split`.
        options: The read options.
        repairs: Receives the repairs that readers make.
        on_error: Called with the error of each invalid record, which is then skipped. By default the error is raised.
        member: The file within the archive at `path`.
        records: The file's records or rows, each with its number, if they are already parsed.
    """

    def __init__(
        self,
        path: Path,
        split: str | None = None,
        options: ReadOptions | None = None,
        *,
        repairs: DiagnosticCounter | None = None,
        on_error: ErrorHandler | None = None,
        member: zipfile.Path | None = None,
        records: Sequence[tuple[int, Any]] | None = None,
    ) -> None:
        self.path = path
        self.split = split
        self.options = options or ReadOptions()
        self.repairs = repairs or DiagnosticCounter()
        self.records = records
        self._on_error = on_error
        self._member = member
        self.file_path = path if member is None else path / member.at
        """`path`, followed by the member's path if the file is in an archive."""
        self.name = get_display_name(self.file_path) + (f"#{split}" if split else "")
        self._peeked_blocks: list[Block] = []
        self._unread_blocks = read_blocks(path) if member is None else self._read_member_blocks()

    @property
    def suffix(self) -> str:
        """The lower-case suffix that names the format: `.conll` for `a.conll.gz`."""
        return get_format_suffix(self.file_path)

    @property
    def is_archive_member(self) -> bool:
        """Whether the file is inside the zip archive at `path`."""
        return self._member is not None

    def with_records(self, split: str | None, records: Sequence[tuple[int, Any]]) -> Source:
        """Return the source for one split of this file, whose numbered `records` are already parsed."""
        return Source(
            self.path,
            split,
            self.options,
            repairs=self.repairs,
            on_error=self._on_error,
            member=self._member,
            records=records,
        )

    def find_sibling(self, file_name: str) -> Source | None:
        """Return the file called `file_name` in this file's directory, if there is one."""
        if self._member is not None:
            member = zipfile.Path(self._member.root, PurePath(self._member.at).with_name(file_name).as_posix())
            return Source(self.path, member=member) if member.is_file() else None
        path = self.path.parent / file_name
        return Source(path) if path.is_file() else None

    @contextmanager
    def open_binary(self) -> Iterator[BufferedIOBase]:
        """Open the file's decompressed bytes, for a format that is not text."""
        if self._member is None:
            with open_binary_input(self.path) as file:
                yield file
        else:
            with _translate_zip_errors(self.path), self._member.open("rb") as member_file:
                yield cast(BufferedIOBase, member_file)

    def _read_member_blocks(self) -> Iterator[Block]:
        with self.open_binary() as file:
            yield from iter_blocks(file, str(self.file_path))

    def peek_lines(self) -> Iterator[str]:
        """Yield lines without consuming them. With `on_error`, an invalid byte is left for `iter_lines` to report."""
        errors = "strict" if self._on_error is None else "replace"
        for block in self._peeked_blocks:
            yield from block.decode_lines(errors)
        for block in self._unread_blocks:
            self._peeked_blocks.append(block)
            yield from block.decode_lines(errors)

    def iter_blocks(self) -> Iterator[Block]:
        """Consume the file as undecoded blocks of whole lines."""
        peeked_blocks = self._peeked_blocks
        self._peeked_blocks = []
        return chain(peeked_blocks, self._unread_blocks)

    def iter_lines(self) -> Iterator[str]:
        """Consume the file as lines without line terminators."""
        return chain.from_iterable(map(Block.decode_lines, self.iter_blocks()))

    def handle_error(self, error: NamkoshError) -> None:
        """Pass the `error` of one record to `on_error`, or raise it if there is no handler."""
        if self._on_error is None:
            raise error
        self._on_error(error)

    def reject_split(self) -> None:
        """Raise an error if a split is named, for a format that has none."""
        if self.split:
            raise NamkoshError(self.name, "the file has no parts", f"Leave out #{self.split}")

    def reject_if_labels_required(self, description: str = "plain text, or columns without tags") -> None:
        """Raise an error if the options require labels, for a file that has none and is `description`."""
        if self.options.require_labels:
            hint = "Put a tag such as B-PER or O after each token, or name the file's format with --from"
            raise NamkoshError(self.name, f"found no labels: the file is {description}", hint)


def parse_source_path(source: PathLike) -> tuple[Path, str | None]:
    """Return the path and the split in `FILE#split`. A file whose own name contains `#` has no split."""
    path = Path(source)
    file_name, _, split = path.name.rpartition("#")
    if file_name and split and not path.exists():
        return path.with_name(file_name), split
    return path, None


def find_sources(
    source: PathLike,
    options: ReadOptions | None = None,
    *,
    repairs: DiagnosticCounter | None = None,
    on_error: ErrorHandler | None = None,
) -> Iterator[Source]:
    """Yield the file that `source` names, or the files of a directory or zip archive, sorted by name.

    `options`, `repairs` and `on_error` are passed to every `Source`.
    """
    options = options or ReadOptions()
    path, split = parse_source_path(source)
    if split and (path / split).is_dir():  # A saved `DatasetDict` has a directory for each split.
        path /= split
        split = None
    file_paths = [path]
    if path.is_dir():
        file_paths = _select_corpus_files(_exclude_dataset_metadata(list_data_files(path)), path, options)
    for file_path in file_paths:
        if file_path.suffix.lower() == ".zip":
            for member in _list_members(file_path, split, options):
                yield Source(file_path, None, options, repairs=repairs, on_error=on_error, member=member)
        else:
            yield Source(file_path, split, options, repairs=repairs, on_error=on_error)


def _select_corpus_files[P: PurePath](paths: list[P], container: Path, options: ReadOptions) -> list[P]:
    """Return the `paths` to read. In a brat corpus, each `.ann` file stands for its `.txt` file too."""
    if brat_paths := [path for path in paths if path.suffix == ".ann"]:
        text_paths = {path.with_suffix(".txt") for path in brat_paths}
        paths = [path for path in paths if path not in text_paths and path.suffix != ".conf"]
        if options.labelled and len(paths) > len(brat_paths):
            skipped_paths = [path for path in paths if path.suffix != ".ann"]
            logger.info("%s: skipped %d of its files, such as %s", container, len(skipped_paths), skipped_paths[0].name)
            paths = brat_paths
    if not paths:
        cause = "the directory or archive holds no text or corpus files"
        raise NamkoshError(container, cause, "Name a file, or the directory that has them")
    return paths


def _exclude_dataset_metadata(paths: list[Path]) -> list[Path]:
    """Remove the files that Hugging Face's `save_to_disk` writes beside a dataset's data files, and its caches."""
    dataset_directories = set()
    for path in paths:
        if path.name in _DATASET_METADATA_FILES:
            with suppress(OSError, ValueError, AttributeError):
                if json.loads(path.read_bytes()).keys() & {"_data_files", "splits"}:
                    dataset_directories.add(path.parent)
    return [
        path
        for path in paths
        if path.parent not in dataset_directories
        or not (path.name in _DATASET_METADATA_FILES or path.match("cache-*.arrow"))
    ]


def _list_members(path: Path, split: str | None, options: ReadOptions) -> list[zipfile.Path]:
    """Return the corpus files in the zip archive at `path`, or the one whose name or stem is `split`."""
    with _translate_zip_errors(path):
        root = zipfile.Path(path)
    member_paths = [PurePath(info.filename) for info in root.root.infolist() if not info.is_dir()]
    member_paths = sorted(
        member_path
        for member_path in member_paths
        if not is_ignored_file(member_path) and member_path.name not in _DATASET_METADATA_FILES
    )
    member_paths = _select_corpus_files(member_paths, path, options)
    selected_paths = [
        member_path for member_path in member_paths if split in (None, member_path.name, member_path.stem)
    ]
    if not selected_paths:
        names = ", ".join(member_path.stem for member_path in member_paths[:20])
        raise NamkoshError(f"{path}#{split}", f"the archive has no file named {split!r}", f"Name one of {names}")
    return [root / member_path.as_posix() for member_path in selected_paths]


@contextmanager
def _translate_zip_errors(path: Path) -> Iterator[None]:
    with translate_read_errors(path):
        try:
            yield
        except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
            hint = "Download the archive again, or unpack it and name its files"
            raise NamkoshError(path, f"cannot unpack the zip archive ({error})", hint) from None
