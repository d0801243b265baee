import errno
import os
from pathlib import Path

import pytest

from namkosh.kernels.cache import KernelCache

PAYLOAD = bytes(range(256))


@pytest.fixture
def directories(tmp_path):
    return [tmp_path / "package", tmp_path / "user"]


@pytest.fixture
def cache(directories):
    return KernelCache(directories, "module.kernel", "1")


def fail_writes(monkeypatch, directories, error_number):
    """Make every write to `directories` fail halfway. File permissions would not stop the root user."""
    write_bytes = Path.write_bytes

    def write_or_fail(path, data):
        if path.parent not in directories:
            return write_bytes(path, data)
        write_bytes(path, data[: len(data) // 2])
        raise OSError(error_number, os.strerror(error_number))

    monkeypatch.setattr(Path, "write_bytes", write_or_fail)


@pytest.mark.parametrize(
    "damage_content",
    [
        lambda content: b"",
        lambda content: content[:-1],
        lambda content: bytes(len(content)),
        lambda content: bytes(4),
        lambda content: content[:99] + b"\xff" + content[100:],
    ],
)
def test_damaged_entry_is_a_miss_and_is_replaced(cache, directories, damage_content):
    cache.write_entry("key", PAYLOAD)
    (path,) = directories[0].iterdir()
    path.write_bytes(damage_content(path.read_bytes()))
    assert cache.read_entry("key") is None
    cache.write_entry("key", PAYLOAD)
    assert cache.read_entry("key") == PAYLOAD


def test_full_disk_is_ignored_and_leaves_no_file(cache, directories, monkeypatch):
    fail_writes(monkeypatch, directories, errno.ENOSPC)
    cache.write_entry("key", PAYLOAD)
    assert cache.read_entry("key") is None
    assert not [path for directory in directories for path in directory.iterdir()]


def test_read_only_directory_is_read_and_the_next_is_written(cache, directories, monkeypatch):
    cache.write_entry("old", PAYLOAD)
    fail_writes(monkeypatch, directories[:1], errno.EACCES)
    cache.write_entry("new", PAYLOAD[::-1])
    assert cache.read_entry("old") == PAYLOAD
    assert cache.read_entry("new") == PAYLOAD[::-1]
    assert [len(list(directory.iterdir())) for directory in directories] == [1, 1]
