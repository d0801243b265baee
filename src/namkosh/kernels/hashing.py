"""The 64-bit hash of words and features, and a hash table over it.

Models store these hashes, so the hash function is part of the model format and never changes.
"""

import numpy as np

from namkosh.core.array_types import HashArray, Int32Array
from namkosh.kernels.jit import inline_kernel, kernel, unsigned_inline_kernel
from namkosh.kernels.simd import prefetch

HASH_SEED = np.uint64(0xCBF29CE484222325)
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)
_HALF_WIDTH = np.uint64(32)
_ROW_BITS = np.uint64(26)
_ROW_MASK = np.uint64((1 << 26) - 1)


@inline_kernel
def mix_hash(state: np.uint64, value: int | np.integer) -> np.uint64:
    """Return the running hash `state` updated with `value`, which is a code point or another hash."""
    product = (state ^ np.uint64(value)) * _MULTIPLIER
    return product ^ (product >> _HALF_WIDTH)


@unsigned_inline_kernel
def hash_code_points(state: np.uint64, code_points: Int32Array, start: int, end: int) -> np.uint64:
    """Return the running hash `state` updated with `code_points[start:end]`."""
    for index in range(start, end):
        state = mix_hash(state, code_points[index])
    return state


@inline_kernel
def prefetch_slot(hash_index: HashArray, key: np.uint64) -> None:
    """Prefetch the slot that `find_row` will read for `key`."""
    prefetch(hash_index, np.int64(key & np.uint64(len(hash_index) - 1)))


@inline_kernel
def _find_slot(hash_index: HashArray, key: np.uint64) -> np.uint64:
    """Return the slot that holds `key`, or the empty slot where it belongs."""
    mask = np.uint64(len(hash_index) - 1)
    slot = key & mask
    while hash_index[slot] and (hash_index[slot] ^ key) >> _ROW_BITS:
        slot = (slot + np.uint64(1)) & mask
    return slot


@inline_kernel
def find_row(hash_index: HashArray, key: np.uint64) -> int:
    """Return the row of `key` in the array that `hash_index` was built from, or -1."""
    return np.int64(hash_index[_find_slot(hash_index, key)] & _ROW_MASK) - 1  # type: ignore[return-value]


def build_hash_index(keys: HashArray) -> HashArray:
    """Build an open-addressing table for `find_row` and `find_rows`. Of equal `keys`, the first is found.

    A slot holds a key's upper bits and its row plus one, so that a look-up reads one cache line.
    """
    if len(keys) >= _ROW_MASK:
        raise ValueError(f"keys has {len(keys):,} items, and a hash index holds fewer than {_ROW_MASK:,}")
    hash_index = np.zeros(1 << (2 * len(keys)).bit_length(), np.uint64)
    _insert_keys(hash_index, keys)
    return hash_index


@inline_kernel
def insert_key(hash_index: HashArray, key: np.uint64, row: int) -> int:
    """Insert `key` with `row` unless it is already in `hash_index`, and return the row that it has there."""
    slot = _find_slot(hash_index, key)
    if not hash_index[slot]:
        hash_index[slot] = (key & ~_ROW_MASK) | np.uint64(row + 1)
    return np.int64(hash_index[slot] & _ROW_MASK) - 1  # type: ignore[return-value]


@kernel
def _insert_keys(hash_index: HashArray, keys: HashArray) -> None:
    for row in range(len(keys)):
        insert_key(hash_index, keys[row], row)


def find_rows(hash_index: HashArray, keys: HashArray) -> Int32Array:
    """Return the row of each of `keys`, or -1. Shape: `(n_keys,)`."""
    rows = np.empty(len(keys), np.int32)
    _find_rows(hash_index, keys, rows)
    return rows


@kernel
def _find_rows(hash_index: HashArray, keys: HashArray, rows: Int32Array) -> None:
    for index in range(len(keys)):
        rows[index] = find_row(hash_index, keys[index])
