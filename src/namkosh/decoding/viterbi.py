"""Viterbi decoding into spans, each scored with its marginal probability."""

from typing import NamedTuple

import numpy as np

from namkosh.core.array_types import Float32Array, Int32Array, create_tuple
from namkosh.decoding.forward_backward import run_backward_pass, run_forward_pass
from namkosh.decoding.tagset import TagArrays, TagSet
from namkosh.decoding.transitions import (
    ALPHA,
    BETA,
    EMISSION,
    FORBIDDEN,
    LOG_POTENTIALS,
    LOG_POTENTIALS_TRANSPOSED,
    POTENTIALS,
    Transitions,
    allocate_lattice,
    compute_row_maximum,
    copy_emissions,
    get_lattice_offset,
    get_matrix_id,
    get_transition_offset,
)
from namkosh.kernels.jit import inline_kernel, kernel, unsigned_inline_kernel
from namkosh.kernels.simd import SIMD_WIDTH, add, broadcast, load, maximum, store
from namkosh.text.spans import TokenSpans

type Calibration = tuple[float, float]
"""The slope and intercept of Platt scaling, applied to the logit of a span's probability."""
UNCALIBRATED = (1.0, 0.0)

_OUTSIDE_TAG = 0
_ALL_TOKENS = np.empty(0, np.int32)
_START_TOKEN, _END_TOKEN, _LABEL_ID, _PATH, _N_COLUMNS = range(5)
_MIN_PROBABILITY = 1e-12
_MAX_PROBABILITY = 1 - 1e-6


class _Segment(NamedTuple):
    """A range of tokens that is decoded independently, with its lattice and best path, both indexed from `start`."""

    start: int
    end: int
    lattice: Float32Array
    path: Int32Array


class _DecoderBuffers(NamedTuple):
    lattice: Float32Array
    columns: Int32Array
    """(_N_COLUMNS, n_tokens) The spans' start tokens, end tokens and label ids, and the current segment's path."""
    scores: Float32Array
    tokens: Int32Array
    """Each row's token, or empty if every token has a row."""


def decode_spans(
    emissions: Float32Array,
    sentence_offsets: Int32Array,
    transitions: Transitions,
    tag_set: TagSet,
    calibration: Calibration = UNCALIBRATED,
    tokens: Int32Array = _ALL_TOKENS,
) -> TokenSpans:
    """Return the spans on each sentence's best path, scored by the probability of exactly that span and label.

    If `emissions` has rows for only some tokens, `tokens` gives each row's token, and `sentence_offsets` counts rows.
    """
    n_tokens = len(emissions)
    columns = np.empty((_N_COLUMNS, n_tokens), np.int32)
    scores = np.empty(n_tokens, np.float32)
    buffers = create_tuple(_DecoderBuffers, (allocate_lattice(emissions, transitions), columns, scores, tokens))
    n_spans = _decode_spans(emissions, sentence_offsets, transitions, tag_set.arrays, calibration, buffers)
    arrays = (
        columns[_START_TOKEN, :n_spans],
        columns[_END_TOKEN, :n_spans],
        columns[_LABEL_ID, :n_spans],
        scores[:n_spans],
    )
    return create_tuple(TokenSpans, arrays)


@kernel
def _decode_spans(
    emissions: Float32Array,
    sentence_offsets: Int32Array,
    transitions: Transitions,
    tags: TagArrays,
    calibration: Calibration,
    buffers: _DecoderBuffers,
) -> int:
    n_spans = 0
    for sentence in range(len(sentence_offsets) - 1):
        start = sentence_offsets[sentence]
        end = sentence_offsets[sentence + 1]
        if start < end:
            segment = _Segment(start, end, buffers.lattice, buffers.columns[_PATH])
            copy_emissions(emissions, start, end, transitions, segment.lattice)
            _find_best_path(segment, transitions)
            n_spans = _append_spans(segment, transitions, tags, calibration, buffers, n_spans)
    return n_spans


@unsigned_inline_kernel
def _find_best_path(segment: _Segment, transitions: Transitions) -> None:
    """Write the best tags to `segment.path`. The backward pass recomputes the backpointers from the alphas."""
    lattice = segment.lattice
    matrices = transitions.matrices
    n_tags, width = matrices.shape[2:]
    length = segment.end - segment.start
    for lane in range(0, width, SIMD_WIDTH):
        store(lattice, ALPHA * width + lane, load(lattice, EMISSION * width + lane))
    for position in range(1, length):
        matrix_offset = get_transition_offset(transitions, segment.start + position, LOG_POTENTIALS)
        # Subtracting the previous maximum keeps the scores of a long sentence near zero.
        normalizer = broadcast(-compute_row_maximum(lattice, get_lattice_offset(position - 1, ALPHA, width), width))
        for lane in range(0, width, SIMD_WIDTH):
            best_scores = broadcast(FORBIDDEN)
            for tag in range(n_tags):
                matrix_row = load(matrices, matrix_offset + tag * width + lane)
                best_scores = maximum(add(broadcast(lattice[position - 1, ALPHA, tag]), matrix_row), best_scores)
            emissions = add(load(lattice, get_lattice_offset(position, EMISSION, width) + lane), normalizer)
            store(lattice, get_lattice_offset(position, ALPHA, width) + lane, add(best_scores, emissions))
    for position in range(length - 1, -1, -1):
        offset = get_lattice_offset(position, ALPHA, width)
        if position < length - 1:
            matrix_offset = get_transition_offset(transitions, segment.start + position + 1, LOG_POTENTIALS_TRANSPOSED)
            row_offset = matrix_offset + segment.path[position + 1] * width
            for lane in range(0, width, SIMD_WIDTH):
                store(lattice, offset + lane, add(load(lattice, offset + lane), load(matrices, row_offset + lane)))
        best_score = compute_row_maximum(lattice, offset, width)
        best_tag = 0
        while best_tag < n_tags - 1 and lattice[position, ALPHA, best_tag] < best_score:
            best_tag += 1
        segment.path[position] = best_tag


@inline_kernel
def _append_spans(
    segment: _Segment,
    transitions: Transitions,
    tags: TagArrays,
    calibration: Calibration,
    buffers: _DecoderBuffers,
    n_spans: int,
) -> int:
    """Append the spans on `segment.path` to the first `n_spans` in `buffers`, and return the new count."""
    slope, intercept = calibration
    first_token = buffers.tokens[segment.start] if len(buffers.tokens) else segment.start
    has_marginals = False
    position = 0
    while position < segment.end - segment.start:
        tag = segment.path[position]
        if tag == _OUTSIDE_TAG:
            position += 1
            continue
        if not has_marginals:
            run_forward_pass(segment.start, segment.end, transitions, segment.lattice, False)
            run_backward_pass(segment.start, segment.end, transitions, segment.lattice)
            has_marginals = True
        end_position, probability = _score_span(segment, position, transitions, tags)
        probability = min(max(probability, _MIN_PROBABILITY), _MAX_PROBABILITY)
        buffers.columns[_START_TOKEN, n_spans] = first_token + position
        buffers.columns[_END_TOKEN, n_spans] = first_token + end_position
        buffers.columns[_LABEL_ID, n_spans] = tags.label_ids[tag]
        buffers.scores[n_spans] = 1 / (1 + np.exp(slope * np.log(1 / probability - 1) - intercept))
        n_spans += 1
        position = end_position
    return n_spans


@inline_kernel
def _score_span(segment: _Segment, start_position: int, transitions: Transitions, tags: TagArrays) -> tuple[int, float]:
    """Return the end position and the probability of the span that starts at `start_position` on the path."""
    lattice = segment.lattice
    tag = segment.path[start_position]
    probability = float(np.float64(lattice[start_position, ALPHA, tag]))
    for position in range(start_position + 1, segment.end - segment.start):
        potentials = transitions.matrices[get_matrix_id(transitions, segment.start + position), POTENTIALS, tag]
        next_tag = segment.path[position]
        if not tags.continues_span[tag, next_tag]:
            exit_score = 0.0  # The sum over all next tags that end the span here.
            for other in range(len(tags.label_ids)):
                if not tags.continues_span[tag, other]:
                    exit_score += (
                        potentials[other] * lattice[position, EMISSION, other] * lattice[position, BETA, other]
                    )
            return position, probability * exit_score
        probability *= potentials[next_tag] * lattice[position, EMISSION, next_tag]
        tag = next_tag
    return segment.end - segment.start, probability
