"""Matching of the compiled rules at one lexeme."""

from typing import Any, NamedTuple

import numpy as np

from namkosh.amounts.iso import AS_WRITTEN
from namkosh.amounts.lexemes import ABSENT, INNER, INVALID_FIELD, RANGE, encode_cues, encode_roles
from namkosh.amounts.matches import EXACT, IS_RANGE
from namkosh.amounts.patterns import (
    CENTS,
    COMPACT_CLOCK,
    CONTEXT,
    END,
    FORBIDDEN,
    MAJOR,
    MIDDLE,
    MINOR,
    MINUTES_BEFORE,
    NO_FIELD,
    OPTIONAL,
    QUALIFIER,
    SIGN,
    UNIT,
    VALUE,
    YEAR_TAIL,
)
from namkosh.amounts.rule_index import BITS_PER_MASK, find_candidate_rules, get_lowest_bit_index
from namkosh.core.array_types import HashArray, StructuredArray
from namkosh.kernels.jit import inline_kernel

RULE_DTYPE = np.dtype(
    [
        ("score", np.float64),
        ("value_type", np.int32),  # One of the constants below.
        ("follows_person", np.int32),
    ]
)
NO_VALUE, NUMERIC, DATE, TIME = range(4)
NO_RULE = -1

_CLOCK = encode_roles("clock")
_DOTTED = encode_roles("dotted")
_YEAR_MONTH = encode_cues("year_month")


class GrammarTables(NamedTuple):
    """A language's lexicon and the compiled rules. `run_openers` is the roles and cues that can start a run."""

    hash_index: HashArray
    entries: StructuredArray
    steps: StructuredArray
    rules: StructuredArray
    rule_index: StructuredArray
    run_openers: tuple[int, int]
    joins_ranges: bool = True


@inline_kernel
def clear_match(match: Any, rule_id: int) -> None:
    match["rule_id"] = rule_id
    match["status"] = EXACT
    match["value"] = np.nan
    match["unit_id"] = 0
    match["major"] = match["middle"] = match["minor"] = match["qualifier"] = ABSENT


@inline_kernel
def set_upper_end(match: Any, upper_match: Any) -> None:
    """Make `match` a range that ends with the value of `upper_match`."""
    match["status"] = IS_RANGE
    match["high_value"] = upper_match["value"]
    match["high_major"] = upper_match["major"]
    match["high_middle"] = upper_match["middle"]
    match["high_minor"] = upper_match["minor"]
    match["high_qualifier"] = upper_match["qualifier"]


@inline_kernel
def _fill_major_field(match: Any, lexeme: Any) -> None:
    match["major"] = lexeme["major"]
    if lexeme["middle"] != ABSENT:
        match["middle"] = lexeme["middle"]
        match["minor"] = lexeme["minor"]
    if lexeme["roles"] & _CLOCK and match["qualifier"] == ABSENT:
        match["qualifier"] = AS_WRITTEN


@inline_kernel
def fill_field(match: Any, field: int, lexeme: Any) -> None:
    if field == VALUE:
        match["value"] = lexeme["value"]
    elif field == UNIT:
        match["unit_id"] = lexeme["unit_id"]
    elif field == MAJOR:
        _fill_major_field(match, lexeme)
    elif field == MIDDLE:
        match["middle"] = lexeme["major"]
    elif field == MINOR:
        match["minor"] = lexeme["major"] if lexeme["middle"] == ABSENT or lexeme["cues"] & RANGE else INVALID_FIELD
    elif field == QUALIFIER:
        match["qualifier"] = max(match["qualifier"], lexeme["major"])  # Another era overrides সাল.
    elif field == CENTS:
        match["value"] += lexeme["value"] / 100
    elif field == YEAR_TAIL:
        match["major"] = 100 * match["major"] + lexeme["major"]
    elif field == COMPACT_CLOCK:
        match["major"], match["middle"] = divmod(lexeme["major"], 100)
        match["qualifier"] = AS_WRITTEN
    elif field == MINUTES_BEFORE:
        match["major"] = match["major"] - 1 if match["major"] > 1 else 12
        match["middle"] = 60 - lexeme["major"] if 0 < lexeme["major"] < 60 else INVALID_FIELD


@inline_kernel
def _fill_upper_end(match: Any, field: int, lexeme: Any) -> None:
    """Make `match` a range whose ends differ in the `field` that `lexeme`, such as ১০-১২, has filled."""
    set_upper_end(match, match)
    upper = lexeme["upper"]
    is_field_value = 0 <= upper < 3000
    if field == VALUE:
        match["high_value"] = upper
    elif field == MAJOR:
        match["high_major"] = int(upper) if is_field_value else INVALID_FIELD
        match["high_middle"] = int(upper % 1 * 60) if is_field_value and upper % 1 else ABSENT
        if lexeme["middle"] == ABSENT and match["middle"] != ABSENT:  # The year in 18 मई 2014-19 जून 2015.
            match["high_middle"] = INVALID_FIELD
    elif field == MINOR:
        match["high_minor"] = int(upper) if is_field_value and lexeme["major"] < upper else INVALID_FIELD
    else:
        match["value"] = match["high_value"] = np.nan
        match["middle"] = match["high_middle"] = INVALID_FIELD


@inline_kernel
def _fits_step(step: Any, lexeme: Any) -> bool:
    roles = lexeme["roles"]
    cues = lexeme["cues"]
    if not (roles & step["any_roles"]) | (cues & step["any_cues"]):
        return False
    if roles & (step["all_roles"] | step["no_roles"]) != step["all_roles"]:
        return False
    return bool(cues & (step["all_cues"] | step["no_cues"]) == step["all_cues"])


@inline_kernel
def _test_rule(steps: StructuredArray, rule_id: int, lexemes: StructuredArray, index: int) -> int:
    """Return the end of the lexemes that a rule reads from `lexemes[index]` on, or 0 if it does not match."""
    span_start = -1
    span_end = index
    for step_index in range(steps.shape[1]):
        step = steps[rule_id, step_index]
        mode = step["mode"]
        if mode == END:
            break
        fits = _fits_step(step, lexemes[index])
        if mode != OPTIONAL and fits == (mode == FORBIDDEN):
            return 0
        if fits:
            if mode != CONTEXT:
                span_start = index if span_start < 0 else span_start
                span_end = index + 1
            index += 1
    splits_token = (lexemes[span_start]["roles"] | lexemes[span_end]["roles"]) & INNER
    return 0 if splits_token else index


@inline_kernel
def find_longest_rule(grammar: GrammarTables, lexemes: StructuredArray, index: int) -> tuple[int, int]:
    """Return the earliest of the rules that read the most lexemes from `index` on, or `NO_RULE`, and where it ends."""
    best_rule_id = NO_RULE
    best_end = index
    for block in range(grammar.rule_index.shape[0]):
        candidates = find_candidate_rules(grammar.rule_index, block, lexemes[index], lexemes[index + 1])
        while candidates:
            rule_id = block * BITS_PER_MASK + get_lowest_bit_index(candidates)
            candidates &= candidates - 1
            end = _test_rule(grammar.steps, rule_id, lexemes, index)
            if end > best_end:
                best_rule_id = rule_id
                best_end = end
    return best_rule_id, best_end


@inline_kernel
def _is_range_in_field(lexeme: Any, field: int) -> bool:
    """Return whether `lexeme` is a range when it fills `field`. As a time 2-30 is not one, nor 08-2021 as a date."""
    if field == NO_FIELD or not lexeme["cues"] & RANGE:
        return False
    return field != MAJOR or not (lexeme["roles"] & _DOTTED or lexeme["cues"] & _YEAR_MONTH)


@inline_kernel
def apply_rule(
    steps: StructuredArray, rule_id: int, lexemes: StructuredArray, index: int, match: Any
) -> tuple[int, int, int]:
    """Fill `match` from a rule that matches at `lexemes[index]`.

    Returns:
        The start and end of its span's lexemes, and the index of the lexeme that gave its number, or -1.
    """
    clear_match(match, rule_id)
    span_start = number_index = range_index = range_field = -1
    span_end = index
    is_negative = False
    for step_index in range(steps.shape[1]):
        step = steps[rule_id, step_index]
        if step["mode"] == END:
            break
        if not _fits_step(step, lexemes[index]):
            continue
        if step["mode"] != CONTEXT:
            span_start = index if span_start < 0 else span_start
            span_end = index + 1
        if step["field"] == VALUE:
            number_index = index
        if _is_range_in_field(lexemes[index], step["field"]):
            range_field = step["field"] if range_index < 0 else NO_FIELD  # Two ranges in one match have no value.
            range_index = index
        is_negative |= step["field"] == SIGN
        fill_field(match, step["field"], lexemes[index])
        index += 1
    if range_index >= 0:
        _fill_upper_end(match, range_field, lexemes[range_index])
    if is_negative:
        match["value"] = -match["value"]
    return span_start, span_end, number_index
