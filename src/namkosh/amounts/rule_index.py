"""An index from the roles of two adjacent lexemes to the few rules that could match there.

A set of rules is a bit mask for each block of `BITS_PER_MASK` rules.
"""

from typing import Any

import numpy as np

from namkosh.amounts.patterns import CONTEXT, REQUIRED
from namkosh.core.array_types import StructuredArray
from namkosh.kernels.jit import inline_kernel

BITS_PER_MASK = 63
_FIRST_ROLES, _FIRST_CUES, _SECOND_ROLES, _SECOND_CUES = range(4)
_ANY_LEXEME = 1 << (BITS_PER_MASK - 1)
"""A cue bit that every second lexeme has, for the rules that can match a single lexeme."""

# The powers of two up to 2^65 have distinct remainders modulo 67.
_MODULUS = 67
_BIT_INDEX_BY_REMAINDER = np.zeros(_MODULUS, np.int64)
_BIT_INDEX_BY_REMAINDER[[pow(2, bit, _MODULUS) for bit in range(BITS_PER_MASK)]] = range(BITS_PER_MASK)


def compute_entry_masks(steps: StructuredArray) -> StructuredArray:
    """Return the roles and cues of which each rule's first, then second, lexeme has one. Shape: `(n_rules, 4)`."""
    is_mandatory = (steps["mode"] == REQUIRED) | (steps["mode"] == CONTEXT)
    n_mandatory_before = np.cumsum(is_mandatory, axis=1) - is_mandatory
    can_be_first = n_mandatory_before == 0
    can_be_second = (n_mandatory_before <= 1) & (np.arange(steps.shape[1]) > 0)
    masks = np.column_stack(
        [
            np.bitwise_or.reduce(np.where(is_possible, steps[mask_name], 0), axis=1)
            for is_possible in (can_be_first, can_be_second)
            for mask_name in ("any_roles", "any_cues")
        ]
    )
    masks[is_mandatory.sum(axis=1) <= 1, _SECOND_CUES] |= _ANY_LEXEME
    return masks


def build_rule_index(entry_masks: StructuredArray) -> StructuredArray:
    """Return the rules that each bit of each column of `entry_masks` admits. Shape: `(n_blocks, 4, BITS_PER_MASK)`."""
    bits = np.arange(BITS_PER_MASK)
    blocks = []
    for first_rule in range(0, len(entry_masks), BITS_PER_MASK):
        has_bit = entry_masks[first_rule : first_rule + BITS_PER_MASK, :, None].astype(np.int64) >> bits & 1
        blocks.append((has_bit << bits[: len(has_bit), None, None]).sum(axis=0))
    return np.array(blocks, np.int64)


@inline_kernel
def get_lowest_bit_index(mask: int) -> int:
    return int(_BIT_INDEX_BY_REMAINDER[np.uint64(mask & -mask) % np.uint64(_MODULUS)])


@inline_kernel
def _collect_rules(rule_index: StructuredArray, block: int, column: int, mask: int) -> int:
    rules = 0
    while mask:
        rules |= rule_index[block, column, get_lowest_bit_index(mask)]
        mask &= mask - 1
    return rules


@inline_kernel
def find_candidate_rules(rule_index: StructuredArray, block: int, first: Any, second: Any) -> int:
    """Return the mask of the rules in `block` that could match at the lexeme `first`, which `second` follows."""
    rules = _collect_rules(rule_index, block, _FIRST_ROLES, first["roles"])
    rules |= _collect_rules(rule_index, block, _FIRST_CUES, first["cues"])
    if not rules:
        return 0
    second_rules = _collect_rules(rule_index, block, _SECOND_ROLES, second["roles"])
    return rules & (second_rules | _collect_rules(rule_index, block, _SECOND_CUES, second["cues"] | _ANY_LEXEME))
