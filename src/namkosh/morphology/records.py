"""Fast conversion of structured arrays to Python tuples."""

from collections.abc import Callable, Iterator
from struct import Struct
from typing import Any

import numpy as np


def make_row_decoder(dtype: np.dtype[np.void], field_names: str) -> Callable[[bytes], Iterator[Any]]:
    """Return a function that decodes the bytes of an array of `dtype` to tuples, at half the cost of `tolist`.

    Args:
        dtype: A structured type with scalar fields.
        field_names: The fields to decode, separated by spaces and in the order of `dtype`. Others are skipped.
    """
    fields = dtype.fields
    assert fields is not None
    struct_format = "@"
    position = 0
    for name in field_names.split():
        field_type, offset = fields[name][:2]
        struct_format += f"{offset - position}x{field_type.char}"
        position = offset + field_type.itemsize
    return Struct(f"{struct_format}{dtype.itemsize - position}x").iter_unpack
