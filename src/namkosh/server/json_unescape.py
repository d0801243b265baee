r"""Conversion of JSON escapes such as `\u0995` to characters.

Most clients escape every letter of these scripts, and `json` then takes a quarter as long as tagging does.
"""

import numpy as np
from numpy.typing import NDArray

from namkosh.core.array_types import Int32Array, UInt8Array
from namkosh.kernels.jit import kernel

_BACKSLASH, _LETTER_U = b"\\u"
_FIRST_NON_ASCII = 0x80
_FIRST_SURROGATE = 0xD800
_HEX_VALUES = np.full(256, -1, np.int32)
_HEX_VALUES[list(b"0123456789abcdefABCDEF")] = [*range(16), *range(10, 16)]


@kernel
def _write_code_units(body: UInt8Array, hex_values: Int32Array, code_units: NDArray[np.uint16]) -> int:
    """Write `body` to `code_units` as UTF-16 with its escapes decoded, and return the number of code units."""
    # Indices are unsigned, so that Numba does not test them for being negative.
    offset = np.uint64(0)
    n_units = np.uint64(0)
    one = np.uint64(1)
    body_size = np.uint64(len(body))
    while offset < body_size:
        code_unit = np.int64(body[offset])
        if code_unit == _BACKSLASH and offset + np.uint64(5) < body_size:
            code_point = (
                hex_values[body[offset + np.uint64(2)]] << 12
                | hex_values[body[offset + np.uint64(3)]] << 8
                | hex_values[body[offset + np.uint64(4)]] << 4
                | hex_values[body[offset + np.uint64(5)]]
            )
            if body[offset + one] == _LETTER_U and _FIRST_NON_ASCII <= code_point < _FIRST_SURROGATE:
                code_unit = code_point
                offset += np.uint64(5)
            else:  # Copy the backslash and the escaped byte, which may itself be a backslash.
                code_units[n_units] = code_unit
                n_units += one
                offset += one
                code_unit = np.int64(body[offset])
        code_units[n_units] = code_unit
        offset += one
        n_units += one
    return int(n_units)


def unescape_json(body: bytes) -> str:
    """Return JSON equivalent to the ASCII `body`. Escapes of ASCII characters and of surrogates are left unchanged."""
    code_units = np.empty(len(body), np.uint16)
    n_units = _write_code_units(np.frombuffer(body, np.uint8), _HEX_VALUES, code_units)
    return str(code_units[:n_units].data, "utf-16-le")
