"""Measurement of a JSON document's depth and number of values, without parsing it."""

from typing import NamedTuple

import numpy as np

from namkosh.core.array_types import UInt8Array
from namkosh.kernels.jit import kernel

_QUOTE, _BACKSLASH, _COMMA, _OPEN_ARRAY, _CLOSE_ARRAY, _OPEN_OBJECT, _CLOSE_OBJECT = b'"\\,[]{}'


class JsonStructure(NamedTuple):
    n_values: int
    """The number of commas and opening brackets outside strings."""
    max_depth: int


@kernel
def _scan_structure(body: UInt8Array) -> tuple[int, int]:
    n_values = 0
    depth = 0
    max_depth = 0
    is_in_string = False
    offset = 0
    while offset < len(body):
        byte = body[offset]
        offset += 1
        if byte == _QUOTE:
            is_in_string = not is_in_string
        elif is_in_string:
            if byte == _BACKSLASH:
                offset += 1
        elif byte == _COMMA:
            n_values += 1
        elif (byte == _OPEN_ARRAY) | (byte == _OPEN_OBJECT):
            n_values += 1
            depth += 1
            if depth > max_depth:
                max_depth = depth
        elif (byte == _CLOSE_ARRAY) | (byte == _CLOSE_OBJECT):
            depth -= 1
    return n_values, max_depth


def measure_json(body: bytes) -> JsonStructure:
    """Measure `body`, which need not be valid JSON."""
    return JsonStructure(*_scan_structure(np.frombuffer(body, np.uint8)))
