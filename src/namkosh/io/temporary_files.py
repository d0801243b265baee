"""Hidden `.partial` siblings of an output, locked while in use so that a later run can remove abandoned ones."""

import os
import re
import secrets
import shutil
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

_MAX_PREFIX_BYTES = 200


def get_hidden_prefix(target: Path) -> str:
    """Return the start of the names of the temporary siblings of `target`, within file systems' limit of 255 bytes."""
    return "." + os.fsencode(target.name)[:_MAX_PREFIX_BYTES].decode(errors="ignore")


@contextmanager
def reserve_partial_path(target: Path, *, is_directory: bool) -> Iterator[Path]:
    """Create a locked, empty sibling of `target`, and remove it afterwards unless it was renamed.

    It is private to its owner, except for a file whose `target` is new, which gets the default mode.
    """
    target.parent.mkdir(parents=True, exist_ok=True)
    _remove_abandoned_partials(target)
    path = target.with_name(f"{get_hidden_prefix(target)}.{secrets.token_hex(4)}.partial")
    try:
        if is_directory:
            path.mkdir(0o700)
        elif target.exists():
            path.touch(0o600, exist_ok=False)
        else:
            path.touch(exist_ok=False)
        with _try_lock(path):
            yield path
    finally:
        _remove_path(path)


def _remove_abandoned_partials(target: Path) -> None:
    """Remove what killed runs left beside `target`. The kernel releases a process's locks however it ends."""
    pattern = re.compile(re.escape(get_hidden_prefix(target)) + r"\.[0-9a-f]{8}\.partial")
    with suppress(OSError):  # A directory can be writable but not readable.
        for name in filter(pattern.fullmatch, os.listdir(target.parent)):  # noqa: PTH208 - Names alone are faster.
            with _try_lock(target.with_name(name)) as is_locked:
                if is_locked:
                    _remove_path(target.with_name(name))


@contextmanager
def _try_lock(path: Path) -> Iterator[bool]:
    """Yield whether an exclusive lock on `path` was acquired. Some systems and network file systems have no locks."""
    is_locked = False
    with ExitStack() as stack:
        if sys.platform != "win32":
            import fcntl

            with suppress(OSError):
                descriptor = os.open(path, os.O_RDONLY | os.O_NONBLOCK | os.O_NOFOLLOW)
                stack.callback(os.close, descriptor)
                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
                is_locked = True
        yield is_locked


def _remove_path(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path, ignore_errors=True)
    else:
        with suppress(OSError):
            path.unlink()
