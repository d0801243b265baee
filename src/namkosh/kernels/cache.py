"""Checksummed files of machine code, searched for in several directories.

The cache is only an optimization: an entry that is damaged, or cannot be read or written, is compiled again.
"""

import os
import uuid
import zlib
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

ENTRY_SUFFIX = ".kernel"
_CHECKSUM_BYTES = 4


class KernelCache:
    """The entries of one version of one kernel.

    Args:
        directories: Where entries are searched for, in order. New entries go to the first that is writable.
        kernel_name: The prefix of the file names, shared by all versions of the kernel.
        fingerprint: The version. Saving an entry deletes the entries of other versions.
    """

    def __init__(self, directories: Sequence[Path], kernel_name: str, fingerprint: str) -> None:
        self._directories = directories
        self._kernel_prefix = f"{kernel_name}-"
        self._version_prefix = f"{kernel_name}-{fingerprint}-"

    def read_entry(self, key: str) -> bytes | None:
        """Return the payload of the first intact entry for `key`, or None."""
        for directory in self._directories:
            try:
                content = self._get_path(directory, key).read_bytes()
            except OSError:
                continue
            payload = content[_CHECKSUM_BYTES:]
            if payload and content[:_CHECKSUM_BYTES] == _compute_checksum(payload):
                return payload
        return None

    def write_entry(self, key: str, payload: bytes) -> None:
        """Store `payload` atomically in the first directory that accepts it, if any does."""
        for directory in self._directories:
            temporary_path = directory / f"{self._version_prefix}{uuid.uuid4().hex}.partial"
            try:
                directory.mkdir(parents=True, exist_ok=True)
                temporary_path.write_bytes(_compute_checksum(payload) + payload)
                temporary_path.replace(self._get_path(directory, key))
            except OSError:
                with suppress(OSError):
                    temporary_path.unlink()
            else:
                self._delete_stale_entries(directory)
                return

    def _get_path(self, directory: Path, key: str) -> Path:
        return directory / f"{self._version_prefix}{key}{ENTRY_SUFFIX}"

    def _delete_stale_entries(self, directory: Path) -> None:
        with suppress(OSError), os.scandir(directory) as entries:
            for entry in entries:
                if entry.name.startswith(self._kernel_prefix) and not entry.name.startswith(self._version_prefix):
                    Path(entry.path).unlink()


def _compute_checksum(payload: bytes) -> bytes:
    return zlib.crc32(payload).to_bytes(_CHECKSUM_BYTES)
