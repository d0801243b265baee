"""The forward-backward algorithm, with scaled potentials in float32."""

from typing import NamedTuple

import numpy as np

from namkosh.core.array_types import Float32Array, Int32Array
from namkosh.decoding.transitions import (
    ALPHA,
    BETA,
    EMISSION,
    POTENTIALS,
    POTENTIALS_TRANSPOSED,
    Transitions,
    allocate_lattice,
    compute_row_maximum,
    copy_emissions,
    get_lattice_offset,
    get_transition_offset,
)
from namkosh.kernels.jit import kernel, unsigned_inline_kernel
from namkosh.kernels.simd import (
    SIMD_WIDTH,
    add,
    broadcast,
    exp,
    load,
    maximum,
    multiply,
    multiply_add,
    reduce_sum,
    store,
)

_MIN_RELATIVE_EMISSION = np.float32(-35)
"""Emissions are clipped this far below their token's maximum, so that a product of two potentials fits in float32."""
_N_ACCUMULATORS = 64
"""Transition counts are summed in this many parts, which reduces the rounding error."""


class Expectations(NamedTuple):
    log_partition: float
    """The log of the sum over all paths, summed over the sentences."""
    marginals: Float32Array
    """(n_tokens, width) The probability of each tag at each token."""
    transition_counts: Float32Array
    """(n_tags, width) The expected count of each transition."""


def compute_expectations(
    emissions: Float32Array, sentence_offsets: Int32Array, transitions: Transitions
) -> Expectations:
    """Run forward-backward over each sentence of `emissions`, which has shape `(n_tokens, width)`."""
    lattice = allocate_lattice(emissions, transitions)
    marginals = np.empty_like(emissions)
    counts = np.zeros((_N_ACCUMULATORS, *transitions.matrices.shape[2:]), np.float32)
    log_partition = _accumulate_expectations(emissions, sentence_offsets, transitions, lattice, marginals, counts)
    return Expectations(log_partition, marginals, counts.sum(0))


@unsigned_inline_kernel
def run_forward_pass(start: int, end: int, transitions: Transitions, lattice: Float32Array, needs_sum: bool) -> float:
    """Fill the alphas for the tokens from `start` to `end`, and return the log partition if `needs_sum`, or 0.

    The emissions in `lattice` are replaced by potentials, scaled so that each alpha row sums to 1.
    """
    matrices = transitions.matrices
    n_tags, width = matrices.shape[2:]
    log_partition = 0.0
    for position in range(end - start):
        alpha_offset = get_lattice_offset(position, ALPHA, width)
        emission_offset = get_lattice_offset(position, EMISSION, width)
        matrix_offset = get_transition_offset(transitions, start + position, POTENTIALS)
        max_emission = compute_row_maximum(lattice, emission_offset, width)
        alpha_sums = broadcast(0)
        for lane in range(0, width, SIMD_WIDTH):
            relative_emissions = add(load(lattice, emission_offset + lane), broadcast(-max_emission))
            potentials = exp(maximum(relative_emissions, broadcast(_MIN_RELATIVE_EMISSION)))
            incoming = broadcast(1 if position == 0 else 0)
            for tag in range(n_tags if position else 0):
                matrix_row = load(matrices, matrix_offset + tag * width + lane)
                incoming = multiply_add(broadcast(lattice[position - 1, ALPHA, tag]), matrix_row, incoming)
            store(lattice, emission_offset + lane, potentials)
            store(lattice, alpha_offset + lane, multiply(incoming, potentials))
            alpha_sums = multiply_add(incoming, potentials, alpha_sums)
        scale = broadcast(np.float32(1) / reduce_sum(alpha_sums))
        for lane in range(0, width, SIMD_WIDTH):
            store(lattice, alpha_offset + lane, multiply(load(lattice, alpha_offset + lane), scale))
            store(lattice, emission_offset + lane, multiply(load(lattice, emission_offset + lane), scale))
        if needs_sum:
            log_partition += max_emission + np.log(np.float64(reduce_sum(alpha_sums)))
    return log_partition


@unsigned_inline_kernel
def run_backward_pass(start: int, end: int, transitions: Transitions, lattice: Float32Array) -> None:
    """Fill the betas after `run_forward_pass`, so that alpha times beta is each tag's marginal probability."""
    matrices = transitions.matrices
    n_tags, width = matrices.shape[2:]
    last_position = end - start - 1
    for lane in range(0, width, SIMD_WIDTH):
        store(lattice, get_lattice_offset(last_position, BETA, width) + lane, broadcast(1))
    for position in range(last_position - 1, -1, -1):
        matrix_offset = get_transition_offset(transitions, start + position + 1, POTENTIALS_TRANSPOSED)
        for lane in range(0, width, SIMD_WIDTH):
            outgoing = broadcast(0)
            for tag in range(n_tags):
                next_score = lattice[position + 1, EMISSION, tag] * lattice[position + 1, BETA, tag]
                matrix_row = load(matrices, matrix_offset + tag * width + lane)
                outgoing = multiply_add(broadcast(next_score), matrix_row, outgoing)
            store(lattice, get_lattice_offset(position, BETA, width) + lane, outgoing)


@kernel
def _accumulate_expectations(
    emissions: Float32Array,
    sentence_offsets: Int32Array,
    transitions: Transitions,
    lattice: Float32Array,
    marginals: Float32Array,
    counts: Float32Array,
) -> float:
    n_tags, width = transitions.matrices.shape[2:]
    log_partition = 0.0
    for sentence in range(len(sentence_offsets) - 1):
        start = sentence_offsets[sentence]
        end = sentence_offsets[sentence + 1]
        copy_emissions(emissions, start, end, transitions, lattice)
        log_partition += run_forward_pass(start, end, transitions, lattice, True)
        run_backward_pass(start, end, transitions, lattice)
        for position in range(end - start):
            matrix_offset = get_transition_offset(transitions, start + position, POTENTIALS)
            for lane in range(0, width, SIMD_WIDTH):
                alphas = load(lattice, get_lattice_offset(position, ALPHA, width) + lane)
                betas = load(lattice, get_lattice_offset(position, BETA, width) + lane)
                store(marginals, (start + position) * width + lane, multiply(alphas, betas))
                next_scores = multiply(load(lattice, get_lattice_offset(position, EMISSION, width) + lane), betas)
                for tag in range(n_tags if position else 0):
                    count_offset = ((sentence % len(counts)) * n_tags + tag) * width + lane
                    scores = multiply(load(transitions.matrices, matrix_offset + tag * width + lane), next_scores)
                    previous_alpha = broadcast(lattice[position - 1, ALPHA, tag])
                    store(counts, count_offset, multiply_add(previous_alpha, scores, load(counts, count_offset)))
    return log_partition
