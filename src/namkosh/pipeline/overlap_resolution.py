"""Stage 2: interleave names and amounts in text order, and decide which one stays where they overlap.

An amount is dropped if a name contains it and more, or has the same tokens and a higher score. Any other name that
overlaps an amount is dropped, together with the names nested in it. An age is kept only directly after a person.
A name with an optional label never drops an amount, or the default labels would have neither.
"""

from typing import Any

import numpy as np

from namkosh.core.array_types import BoolArray, StructuredArray, UInt8Array
from namkosh.kernels.jit import inline_kernel
from namkosh.morphology.analyzer import PERSON_MASK, NameTables

SELECTION_DTYPE = np.dtype([("is_amount", np.int32), ("index", np.int32)])
"""A surviving entity: an index into the grammar's matches if `is_amount`, or else into the trimmed spans."""


@inline_kernel
def _is_outscored(
    match: Any, spans: StructuredArray, is_optional: BoolArray, span_index: int, covered_end: int
) -> tuple[bool, int, int]:
    """Compare `match` with the spans from `span_index` on that start no later than it.

    Returns:
        Whether a span with the same tokens has a higher score, the first span not examined, and the greatest end token
        of all other spans examined so far, of which `covered_end` is the previous value.
    """
    is_outscored = False
    while span_index < len(spans) and spans[span_index]["start_token"] <= match["start_token"]:
        span = spans[span_index]
        span_index += 1
        if is_optional[span["label_id"]]:
            continue
        if span["start_token"] == match["start_token"] and span["end_token"] == match["end_token"]:
            is_outscored |= span["score"] > match["score"]
        else:
            covered_end = max(covered_end, span["end_token"])
    return is_outscored, span_index, covered_end


@inline_kernel
def _append_selection(selections: StructuredArray, n_selections: int, is_amount: bool, index: int) -> int:
    selections[n_selections]["is_amount"] = is_amount
    selections[n_selections]["index"] = index
    return n_selections + 1


@inline_kernel
def _follows_person(match: Any, spans: StructuredArray, n_earlier_spans: int, class_masks: UInt8Array) -> bool:
    """Return whether the last of the spans before `match` is a person, and only a bracket lies between them."""
    if not n_earlier_spans:
        return False
    span = spans[n_earlier_spans - 1]
    is_adjacent = span["start_token"] < span["end_token"] == match["start_token"] - 1
    return bool(is_adjacent and class_masks[span["label_id"]] == PERSON_MASK)


@inline_kernel
def resolve_overlaps(
    spans: StructuredArray, matches: StructuredArray, tables: NameTables, selections: StructuredArray
) -> int:
    """Write a `SELECTION_DTYPE` row to `selections` for each surviving span and match, and return their count."""
    n_selections = 0
    next_compared_span = 0
    next_emitted_span = 0
    covered_end = 0
    dropped_end = 0
    for match_index in range(len(matches) + 1):
        # After the last match, an empty range past all tokens flushes the remaining spans.
        amount_start = amount_end = np.iinfo(np.int32).max
        if match_index < len(matches):
            match = matches[match_index]
            is_outscored, next_compared_span, covered_end = _is_outscored(
                match, spans, tables.is_optional, next_compared_span, covered_end
            )
            if is_outscored or covered_end >= match["end_token"]:
                continue
            if match["follows_person"] and not _follows_person(match, spans, next_compared_span, tables.class_masks):
                continue
            amount_start = match["start_token"]
            amount_end = match["end_token"]
        while next_emitted_span < len(spans) and spans[next_emitted_span]["start_token"] < amount_end:
            span = spans[next_emitted_span]
            if amount_start < span["end_token"]:
                dropped_end = max(dropped_end, span["end_token"])
            if max(span["start_token"], dropped_end) < span["end_token"]:
                n_selections = _append_selection(selections, n_selections, False, next_emitted_span)
            next_emitted_span += 1
        if match_index < len(matches):
            n_selections = _append_selection(selections, n_selections, True, match_index)
    return n_selections
