"""Replacement of the letters that writers interchange in names, by the rules in `scripts/spellings.toml`."""

from functools import cache
from typing import NamedTuple

import numpy as np

from namkosh.core.array_types import Int32Array, StructuredArray, UInt8Array
from namkosh.kernels.jit import kernel, unsigned_inline_kernel
from namkosh.languages import read_shared_table

_MAX_RULE_LENGTH = 4
_RULE_DTYPE = np.dtype(
    [
        ("source", np.int32, _MAX_RULE_LENGTH),
        ("target", np.int32, _MAX_RULE_LENGTH),
        ("source_length", np.int32),
        ("target_length", np.int32),
    ]
)


class SpellingFolds(NamedTuple):
    """The rules, as arrays.

    Attributes:
        first_rules: The row of the first rule that starts with each code point, or 0.
        rules: Sorted by first code point, and then longest first. The first and last rows match nothing.
    """

    first_rules: UInt8Array
    rules: StructuredArray


@cache
def get_spelling_folds() -> SpellingFolds:
    """Return the rules of all scripts."""
    entries = [entry.split(">") for entry in " ".join(read_shared_table("scripts/spellings").values()).split()]
    entries.sort(key=lambda entry: (entry[0][0], -len(entry[0])))
    first_rules = np.zeros(ord(entries[-1][0][0]) + 1, np.uint8)
    rules = np.zeros(len(entries) + 2, _RULE_DTYPE)
    rules["source"] = -1
    for row, (source, target) in enumerate(entries, 1):
        if not len(target) <= len(source) <= _MAX_RULE_LENGTH:
            raise ValueError(f"{source}>{target} must not lengthen a key, or match over {_MAX_RULE_LENGTH} code points")
        first_rules[ord(source[0])] = first_rules[ord(source[0])] or row
        rules[row]["source"][: len(source)] = [*map(ord, source)]
        rules[row]["target"][: len(target)] = [*map(ord, target)]
        rules[row]["source_length"] = len(source)
        rules[row]["target_length"] = len(target)
    return SpellingFolds(first_rules, rules)


@unsigned_inline_kernel
def _find_rule(code_points: Int32Array, start: int, end: int, folds: SpellingFolds) -> int:
    """Return the row of the longest rule that matches a prefix of `code_points[start:end]`, or 0."""
    code_point = code_points[start]
    if code_point >= len(folds.first_rules):
        return 0
    row = np.int64(folds.first_rules[code_point])
    while row and folds.rules[row]["source"][0] == code_point:
        rule = folds.rules[row]
        length = 1
        while start + length < end and length < rule["source_length"]:
            if code_points[start + length] != rule["source"][length]:
                break
            length += 1
        if length == rule["source_length"]:
            return int(row)
        row += 1
    return 0


@unsigned_inline_kernel
def fold_spelling(code_points: Int32Array, start: int, end: int, folds: SpellingFolds) -> int:
    """Apply `folds` in place to the look-up key in `code_points[start:end]`, and return its new end."""
    read_index = start
    write_index = start
    while read_index < end:
        row = _find_rule(code_points, read_index, end, folds)
        if row:
            rule = folds.rules[row]
            for index in range(rule["target_length"]):
                code_points[write_index + index] = rule["target"][index]
            read_index += rule["source_length"]
            write_index += rule["target_length"]
        else:
            code_points[write_index] = code_points[read_index]
            read_index += 1
            write_index += 1
    return write_index


@kernel
def fold_all_spellings(code_points: Int32Array, folds: SpellingFolds) -> int:
    """Apply `folds` in place to all of `code_points`, and return its new length."""
    return fold_spelling(code_points, 0, len(code_points), folds)
