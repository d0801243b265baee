"""Directory traversal, and the rule for which files in a directory are not data."""

import logging
import re
from collections.abc import Iterator
from pathlib import Path, PurePath

from namkosh.errors import NamkoshError

logger = logging.getLogger(__name__)

_MAX_LOGGED_NAMES = 5
# A pattern must match the whole name, so that `licence-fee-raised.txt` is data.
_IGNORED_FILE_NAME = re.compile(
    r"""
    (readme | licen[cs]e | copying) (\.[a-z]{2}([-_][a-z]{2})?)? (\.(md|markdown|rst|txt|html|pdf))?
    | licen[cs]e [-_.] (mit | apache | bsd | gpl | cc0 | cc-by) [-.0-9]* (\.(md|txt))?
    | dataset_infos?\.json | thumbs\.db | desktop\.ini
    | _success | _metadata | _common_metadata | _(committed|started)_\d+  # Written by Spark and Dask.
    | ~\$.* | .*~ | .*\.bak  # Lock files and backups of editors.
    """,
    re.IGNORECASE | re.VERBOSE,
)
_IGNORED_DIRECTORY_NAMES = {"__MACOSX", "__pycache__", "_temporary", "_spark_metadata"}


def is_ignored_file(relative_path: PurePath) -> bool:
    """Return whether a file is hidden, a backup, documentation or a tool's metadata.

    Args:
        relative_path: The path below the directory or archive that is being read.
    """
    return _is_hidden(relative_path) or bool(_IGNORED_FILE_NAME.fullmatch(relative_path.name))


def _is_hidden(relative_path: PurePath) -> bool:
    return any(_is_hidden_name(name) for name in relative_path.parts)


def _is_hidden_name(name: str) -> bool:
    return (name.startswith(".") and name != "..") or name in _IGNORED_DIRECTORY_NAMES


def list_data_files(directory: Path) -> list[Path]:
    """Return the data files at any depth of `directory`, sorted by path, and log the visible files that are not."""
    data_files = []
    ignored_names = []
    for path in sorted(iter_directory_entries(directory)):
        if path.is_dir():
            continue
        if _IGNORED_FILE_NAME.fullmatch(path.name):
            ignored_names.append(str(path.relative_to(directory)))
        else:
            data_files.append(path)
    if ignored_names:
        listing = ", ".join(ignored_names[:_MAX_LOGGED_NAMES])
        if len(ignored_names) > _MAX_LOGGED_NAMES:
            listing += ", ..."
        logger.info("%s: skipped %d of its files as not data: %s", directory, len(ignored_names), listing)
    return data_files


def iter_directory_entries(directory: Path) -> Iterator[Path]:
    """Yield every file and subdirectory below `directory` that is not hidden, following symbolic links.

    Each subdirectory is entered once, by its real path if that is in the tree. A link to `directory` or to one of its
    ancestors is not entered.

    Raises:
        NamkoshError: If a subdirectory cannot be listed.
    """
    visited = set(directory.resolve().parents)
    subdirectories = [directory]
    linked_directories: list[Path] = []
    while subdirectories or linked_directories:
        parent = subdirectories.pop() if subdirectories else linked_directories.pop(0)
        real_path = parent.resolve()
        if real_path in visited:
            continue
        visited.add(real_path)
        if parent != directory:
            yield parent
        for path in _list_visible_entries(parent):
            if not path.is_dir():
                yield path
            elif path.is_symlink():
                linked_directories.append(path)
            else:
                subdirectories.append(path)


def _list_visible_entries(directory: Path) -> list[Path]:
    try:
        return sorted(path for path in directory.iterdir() if not _is_hidden_name(path.name))
    except OSError as error:
        cause = f"cannot list the directory ({error.strerror})"
        raise NamkoshError(directory, cause, "Check the path and its permissions") from None
