"""The compilation of array loops with Numba, and the hashing and SIMD primitives that they share."""
