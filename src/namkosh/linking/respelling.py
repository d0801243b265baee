"""Alternative spellings of a mention, which are looked up only if the mention has no candidates as it is written.

They are applied at query time, so they are not part of the file format and work with any knowledge base.
"""

import numpy as np

from namkosh.core.array_types import Int32Array
from namkosh.kernels.jit import inline_kernel

AS_WRITTEN = 0
_PLAIN_NASALS = 1
N_SPELLING_VARIANTS = 3
"""The third writes nasals as conjuncts."""

# The conjunct form of a nasal, its plain form, and the first and last consonant before which they are equivalent.
_NASALS = [
    ("ङ्", "ं", "क", "घ"),
    ("ञ्", "ं", "च", "झ"),
    ("ण्", "ं", "ट", "ढ"),
    ("म्", "ं", "प", "भ"),
    ("ঞ্", "ন্", "চ", "ঝ"),
    ("ඹ", "ම්බ", "\0", "\uffff"),
    ("ඬ", "න්ඩ", "\0", "\uffff"),
    ("ඳ", "න්ද", "\0", "\uffff"),
    ("ඟ", "ංග", "\0", "\uffff"),
]
_MAX_FORM_LENGTH = 3
MAX_EXPANSION = _MAX_FORM_LENGTH
"""A respelled word is at most this many times as long as the original."""


def _encode_form(form: str) -> list[int]:
    return [*map(ord, form.ljust(_MAX_FORM_LENGTH + 1, "\0"))]


# Shape: (n_rules, 2, _MAX_FORM_LENGTH + 1). Each form ends with a zero.
_FORMS = np.array([[_encode_form(conjunct), _encode_form(plain)] for conjunct, plain, _, _ in _NASALS], np.int32)
_NEXT_LETTER_RANGES = np.array([[ord(first), ord(last)] for _, _, first, last in _NASALS], np.int32)
_STARTS_FORM = np.zeros(0x0E00, np.bool_)
_STARTS_FORM[_FORMS[:, :, 0]] = True


@inline_kernel
def _match_rule(code_points: Int32Array, start: int, source_form: int) -> tuple[int, int]:
    """Return the rule whose `source_form` is at `start`, and the length of that form. The length is 0 for no match.

    The separator that follows each key in `code_points` ends the comparison.
    """
    for rule in range(len(_FORMS)):
        length = 0
        while _FORMS[rule, source_form, length] and _FORMS[rule, source_form, length] == code_points[start + length]:
            length += 1
        is_complete = _FORMS[rule, source_form, length] == 0
        if is_complete and _NEXT_LETTER_RANGES[rule, 0] <= code_points[start + length] <= _NEXT_LETTER_RANGES[rule, 1]:
            return rule, length
    return 0, 0


@inline_kernel
def write_spelling_variant(
    code_points: Int32Array, start: int, end: int, variant: int, output: Int32Array, offset: int
) -> tuple[int, bool]:
    """Write a `variant` of the key `code_points[start:end]` to `output` at `offset`.

    Each variant other than AS_WRITTEN writes nasals in one of their two forms. Return the end offset, and whether the
    variant differs from the key.
    """
    source_form = 0 if variant == _PLAIN_NASALS else 1
    is_changed = False
    index = start
    while index < end:
        code_point = code_points[index]
        rule = length = 0
        if variant != AS_WRITTEN and code_point < len(_STARTS_FORM) and _STARTS_FORM[code_point]:
            rule, length = _match_rule(code_points, index, source_form)
        if length:
            for letter in range(_MAX_FORM_LENGTH):
                if _FORMS[rule, 1 - source_form, letter]:
                    output[offset] = _FORMS[rule, 1 - source_form, letter]
                    offset += 1
            is_changed = True
            index += length
        else:
            output[offset] = code_point
            offset += 1
            index += 1
    return offset, is_changed
