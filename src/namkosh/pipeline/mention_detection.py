"""Stage 3, name analysis, and the kernel that runs stages 1 to 3 in a single dispatch."""

from typing import NamedTuple

import numpy as np

from namkosh.core.array_types import Int32Array, StructuredArray, create_tuple
from namkosh.core.scratch import ScratchPool
from namkosh.kernels.jit import inline_kernel, kernel
from namkosh.morphology.analyzer import NameTables, analyze_name
from namkosh.morphology.mentions import MENTION_DTYPE, NOT_A_NAME
from namkosh.pipeline.overlap_resolution import SELECTION_DTYPE, resolve_overlaps
from namkosh.pipeline.span_trimming import TRIMMED_SPAN_DTYPE, trim_spans
from namkosh.text.batch import Batch, TokenArrays
from namkosh.text.normalization import WordArrays
from namkosh.text.spans import TokenSpans

_SCORE_RESOLUTION = 10_000


class _StageOutputs(NamedTuple):
    """One output array per stage. No stage writes to another's."""

    trimmed_spans: StructuredArray
    selections: StructuredArray
    mentions: StructuredArray
    text_ends: Int32Array


def _allocate_stage_arrays(capacity: int) -> list[StructuredArray]:
    return [np.empty(capacity, dtype) for dtype in (TRIMMED_SPAN_DTYPE, SELECTION_DTYPE, MENTION_DTYPE)]


_stage_arrays = ScratchPool(_allocate_stage_arrays)


@inline_kernel
def _analyze_names(
    n_selections: int,
    matches: StructuredArray,
    tokens: TokenArrays,
    words: WordArrays,
    tables: NameTables,
    outputs: _StageOutputs,
) -> None:
    """Write a row of `outputs.mentions` for each selection, and the end of each text's rows to `outputs.text_ends`."""
    text_id = 0
    for index in range(n_selections):
        selection = outputs.selections[index]
        mention = outputs.mentions[index]
        if selection["is_amount"]:
            match = matches[selection["index"]]
            mention["start_token"] = match["start_token"]
            mention["end_token"] = match["end_token"]
            mention["score"] = match["score"]
            mention["label_id"] = NOT_A_NAME
            mention["suffix_id"] = 0
            mention["subtype_id"] = 0
            mention["match_index"] = selection["index"]
        else:
            span = outputs.trimmed_spans[selection["index"]]
            mention["start_token"] = span["start_token"]
            mention["end_token"] = span["end_token"]
            mention["score"] = int(span["score"] * _SCORE_RESOLUTION + 0.5) / _SCORE_RESOLUTION
            mention["label_id"] = span["label_id"]
            mention["match_index"] = 0
            analyze_name(mention, tokens.word_ids, words, tables)
        mention["start"] = tokens.starts[mention["start_token"]]
        mention["end"] = tokens.ends[mention["end_token"] - 1]
        while mention["start"] >= tokens.text_offsets[text_id + 1]:
            outputs.text_ends[text_id] = index
            text_id += 1
        mention["text_offset"] = tokens.text_offsets[text_id]
    for remaining_text_id in range(text_id, len(outputs.text_ends)):
        outputs.text_ends[remaining_text_id] = n_selections


@kernel
def _run_stages(
    spans: TokenSpans,
    matches: StructuredArray,
    final_mark: int,
    tokens: TokenArrays,
    words: WordArrays,
    tables: NameTables,
    outputs: _StageOutputs,
) -> int:
    n_spans = trim_spans(spans, final_mark, tokens, words, tables, outputs.trimmed_spans)
    n_selections = resolve_overlaps(outputs.trimmed_spans[:n_spans], matches, tables, outputs.selections)
    _analyze_names(n_selections, matches, tokens, words, tables, outputs)
    return n_selections


def detect_mentions(
    batch: Batch, spans: TokenSpans, matches: StructuredArray, tables: NameTables, final_mark: int
) -> tuple[StructuredArray, Int32Array]:
    """Trim `spans`, resolve their overlaps with `matches`, and analyze the names that remain.

    Args:
        batch: The tokenized texts.
        spans: The tagger's spans.
        matches: The grammar's matches, of `MATCH_DTYPE`.
        tables: The name analyzer's tables for the tagger's labels.
        final_mark: `NameAnalyzer.final_mark`, or `NO_TRIMMING`.

    Returns:
        The mentions, of `MENTION_DTYPE`, and `(n_texts,)` the end index of each text's mentions. The mentions are
        valid until this thread's next call.
    """
    span_capacity = len(spans.start_tokens) + len(batch.tokens.starts) // 2  # A comma and a name for each split.
    trimmed_spans, selections, mentions = _stage_arrays.get_scratch(span_capacity + len(matches))
    text_ends = np.empty(batch.n_texts, np.int32)
    # `trim_spans` bounds its splits by its output's length, which must not depend on the pool's capacity.
    outputs = create_tuple(_StageOutputs, (trimmed_spans[:span_capacity], selections, mentions, text_ends))
    n_mentions = _run_stages(spans, matches, final_mark, batch.tokens, batch.words, tables, outputs)
    return mentions[:n_mentions], text_ends
