"""The compiled loops of the `fast` network's first stage, which every token goes through. See `model.py`."""

from typing import NamedTuple

from namkosh.architectures.fast.projection import FastWordProjections
from namkosh.core.array_types import BFloat16Array, Float32Array, Int16Array, Int32Array
from namkosh.features.layers import RELU_FLOOR
from namkosh.features.sparse_layers import NO_ROW, SparseLayer, apply_sparse_layer
from namkosh.kernels.jit import unsigned_inline_kernel
from namkosh.kernels.simd import SIMD_WIDTH, add, broadcast, load, maximum, multiply_add, prefetch, reduce_sum, store
from namkosh.text.batch import TokenArrays
from namkosh.text.characters import EMOJI, SENTENCE_TERMINATOR

NON_ENTITY_FLAGS = EMOJI | SENTENCE_TERMINATOR
"""A word with any of these flags is always tagged `O`."""
WINDOW_RADIUS = 2
WINDOW_SIZE = 2 * WINDOW_RADIUS + 1
STATE_MARGIN = 2 * WINDOW_RADIUS
"""The rows of the states before and after a sentence, which the windows at its edges write to."""
_PREFETCH_DISTANCE = 6
"""In tokens."""
_BFLOAT16_PER_CACHE_LINE = 32


class FastTokenLayers(NamedTuple):
    """The first stage's layers from `FastWeights`, aligned and padded to the SIMD width."""

    state_vectors: tuple[int, ...]
    """One item per SIMD vector of a state. A tuple's length is part of its type, so loops over a state unroll."""
    padding_projections: Float32Array
    gate_layer: Float32Array
    context_offsets: Int32Array
    hidden_layer: SparseLayer


class CandidateArrays(NamedTuple):
    """The tokens that pass the gate, in text order."""

    tokens: Int32Array
    sentences: Int32Array
    hidden: Float32Array
    """`(n_tokens, hidden_width)`"""


class EncodingScratch(NamedTuple):
    states: Float32Array
    """`(longest sentence + 2 * STATE_MARGIN, state_width)`"""
    context_rows: Int32Array
    """`(n_context_offsets,)`"""
    quantized_input: Int16Array


@unsigned_inline_kernel
def _locate_projections(projections: FastWordProjections, word: int) -> tuple[BFloat16Array, int]:
    """Return the table that holds the projections of `word`, and their row in it."""
    row = int(projections.word_rows[word])
    if row < len(projections.common):
        return projections.common, row
    return projections.rare, row - len(projections.common)


@unsigned_inline_kernel
def _accumulate_projections(
    table: Float32Array | BFloat16Array, row: int, states: Float32Array, first_state: int, state_width: int
) -> None:
    """Add the `WINDOW_SIZE` projections in `table[row]` to consecutive `states`, starting at row `first_state`.

    The last of those states is uninitialized, so it is overwritten.
    """
    for position in range(WINDOW_SIZE):
        for column in range(0, state_width, SIMD_WIDTH):
            projection = load(table, (row * WINDOW_SIZE + position) * state_width + column)
            offset = (first_state + WINDOW_SIZE - 1 - position) * state_width + column
            store(states, offset, add(projection, load(states, offset)) if position else projection)


@unsigned_inline_kernel
def _prefetch_projections(projections: FastWordProjections, word: int, state_width: int) -> None:
    table, row = _locate_projections(projections, word)
    for column in range(0, WINDOW_SIZE * state_width, _BFLOAT16_PER_CACHE_LINE):
        prefetch(table, row * WINDOW_SIZE * state_width + column)


@unsigned_inline_kernel
def _apply_relu_and_gate(layers: FastTokenLayers, states: Float32Array, state_row: int) -> bool:
    """Apply the ReLU to `states[state_row]` in place, and return whether the gate's logit for it is at least 0."""
    state_width = len(layers.state_vectors) * SIMD_WIDTH
    products = broadcast(0)
    for column in range(0, state_width, SIMD_WIDTH):
        state = maximum(load(states, state_row * state_width + column), broadcast(0))
        store(states, state_row * state_width + column, state)
        products = multiply_add(state, load(layers.gate_layer, column), products)
    return bool(reduce_sum(products) + layers.gate_layer[state_width] >= 0)


@unsigned_inline_kernel
def _compute_hidden_vector(
    layers: FastTokenLayers, position: int, length: int, scratch: EncodingScratch, output: Float32Array
) -> None:
    """Apply the hidden layer to the states around `position`, in a sentence of `length` tokens."""
    context_rows = scratch.context_rows
    for slot in range(len(context_rows)):
        neighbor = position + layers.context_offsets[slot]
        context_rows[slot] = STATE_MARGIN + neighbor if 0 <= neighbor < length else NO_ROW
    apply_sparse_layer(scratch.states, context_rows, layers.hidden_layer, RELU_FLOOR, scratch.quantized_input, output)


@unsigned_inline_kernel
def encode_candidates(
    projections: FastWordProjections,
    word_flags: Int32Array,
    tokens: TokenArrays,
    sentence_range: tuple[int, int],
    layers: FastTokenLayers,
    scratch: EncodingScratch,
    candidates: CandidateArrays,
) -> int:
    """Fill `candidates` with the tokens in `sentence_range` that pass the gate, and return their count."""
    word_ids = tokens.word_ids
    states = scratch.states
    state_width = len(layers.state_vectors) * SIMD_WIDTH
    count = 0
    for sentence in range(sentence_range[0], sentence_range[1]):
        start = tokens.sentence_offsets[sentence]
        end = tokens.sentence_offsets[sentence + 1]
        first_candidate = count
        # One loop adds the projections and applies the gate, so that the arithmetic overlaps the cache misses.
        for token in range(start - WINDOW_RADIUS, end + WINDOW_RADIUS):
            upcoming_token = min(token + _PREFETCH_DISTANCE, len(word_ids) - 1)
            _prefetch_projections(projections, word_ids[upcoming_token], state_width)
            completed_token = token - WINDOW_RADIUS  # No later word adds to this token's state.
            state_row = STATE_MARGIN + completed_token - start
            if start <= token < end:
                table, row = _locate_projections(projections, word_ids[token])
                _accumulate_projections(table, row, states, state_row, state_width)
            else:
                _accumulate_projections(layers.padding_projections, 0, states, state_row, state_width)
            if completed_token >= start:
                passes_gate = _apply_relu_and_gate(layers, states, state_row)
                can_be_entity = word_flags[word_ids[completed_token]] & NON_ENTITY_FLAGS == 0
                # Written unconditionally, so that the unpredictable gate compiles to no branch.
                candidates.tokens[count] = completed_token
                if passes_gate & can_be_entity:
                    count += 1
        for index in range(first_candidate, count):
            candidates.sentences[index] = sentence
            position = candidates.tokens[index] - start
            _compute_hidden_vector(layers, position, end - start, scratch, candidates.hidden[index])
    return count
