"""Pausing the cyclic garbage collector while many acyclic objects are allocated."""

import gc
import os
from collections.abc import Iterator
from contextlib import contextmanager

_active_pauses: set[object] = set()
"""One token for each running `disable_gc` block that found the collector enabled."""


@contextmanager
def disable_gc() -> Iterator[None]:
    """Disable the collector for the block.

    Only a block that found the collector enabled enables it again, so concurrent threads cannot leave it disabled.
    """
    if not gc.isenabled():
        yield
        return
    token = object()
    _active_pauses.add(token)
    try:
        gc.disable()
        yield
    finally:
        gc.enable()
        _active_pauses.discard(token)


def _enable_gc_after_fork() -> None:
    """End the pauses of the parent's other threads, which do not exist in the child and so would never end them."""
    if _active_pauses:
        _active_pauses.clear()
        gc.enable()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_enable_gc_after_fork)
