"""Type aliases for the NumPy arrays that kernels take, and a fast constructor for named tuples of them."""

import numpy as np
from numpy.typing import NDArray

type BoolArray = NDArray[np.bool_]
type UInt8Array = NDArray[np.uint8]
type Int16Array = NDArray[np.int16]
type Int32Array = NDArray[np.int32]
type Float32Array = NDArray[np.float32]
type HashArray = NDArray[np.uint64]
type StructuredArray = NDArray[np.void]
type BFloat16Array = NDArray[np.uint16]
"""Floats in bfloat16, which is the upper 16 bits of a float32."""

create_tuple = tuple.__new__
"""`create_tuple(cls, fields)` builds the named tuple `cls` in half the time of `cls(*fields)`, without any check."""
