"""Reuse of the kernels' working memory. Allocation slows a short text, and page faults on new memory slow a batch."""

import threading
from collections.abc import Callable
from typing import Any

_MAX_REUSED_CAPACITY = 1 << 17
"""Above the token count of an ordinary batch."""


class ScratchPool[T](threading.local):
    """Keeps one set of scratch arrays for each thread, and enlarges it on demand.

    Args:
        allocate: A picklable function that returns uninitialized arrays for a given number of items.
    """

    _scratch: T

    def __init__(self, allocate: Callable[[int], T]) -> None:
        self._allocate = allocate
        self._capacity = -1

    def get_scratch(self, capacity: int) -> T:
        """Return arrays for at least `capacity` items, which are valid until this thread's next call."""
        if capacity > self._capacity:
            if capacity >= _MAX_REUSED_CAPACITY:
                return self._allocate(capacity)
            rounded_capacity = 1 << capacity.bit_length()
            self._scratch = self._allocate(rounded_capacity)
            self._capacity = rounded_capacity
        return self._scratch

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._allocate,)
