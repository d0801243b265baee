"""Arithmetic on the rows of matrices whose width is a multiple of `SIMD_WIDTH`."""

from namkosh.core.array_types import Float32Array
from namkosh.kernels.jit import inline_kernel
from namkosh.kernels.simd import SIMD_WIDTH, broadcast, load, multiply_add, store


@inline_kernel
def add_row(target: Float32Array, target_row: int, source: Float32Array, source_row: int, factor: float) -> None:
    """Add `factor * source[source_row]` to `target[target_row]`."""
    width = target.shape[1]
    for lane in range(0, width, SIMD_WIDTH):
        offset = target_row * width + lane
        values = load(source, source_row * width + lane)
        store(target, offset, multiply_add(values, broadcast(factor), load(target, offset)))
