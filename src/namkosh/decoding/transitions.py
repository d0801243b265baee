"""The memory layout of transitions and of the lattice, shared by Viterbi and forward-backward.

Emissions are log-potentials of shape `(n_tokens, width)`, where `width` is the tag count padded with `FORBIDDEN` to
whole SIMD vectors. A lattice has shape `(n_positions, 3, width)`, and holds `ALPHA`, `BETA` and `EMISSION` rows for
each position of one sentence.
"""

from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from namkosh.core.array_types import Float32Array, Int32Array
from namkosh.decoding.tagset import TagSet
from namkosh.kernels.jit import inline_kernel
from namkosh.kernels.simd import SIMD_WIDTH, add, load, maximum, pad_to_simd_width, reduce_max, store

FORBIDDEN = np.float32(-1e30)
"""The log-potential of an impossible tag or transition."""

LOG_POTENTIALS, LOG_POTENTIALS_TRANSPOSED, POTENTIALS, POTENTIALS_TRANSPOSED = range(4)
_N_MATRIX_FORMS = 4
ALPHA, BETA, EMISSION = range(3)
_N_LATTICE_ROWS = 3
_SENTENCE_START, _SENTENCE_END = range(2)
_NO_MATRIX_IDS = np.empty(0, np.int32)


class Transitions(NamedTuple):
    """Transition scores, laid out for the kernels."""

    matrices: Float32Array
    """(n_matrices, 4, n_tags, width) Log-potentials and potentials, each also transposed."""
    boundary_transitions: Float32Array
    """(2, width) The log-potentials of a sentence's first tag and of its last."""
    matrix_ids: Int32Array = _NO_MATRIX_IDS
    """(n_tokens,) The matrix for the transition into each token. Empty if there is only one matrix."""

    @classmethod
    def from_log_potentials(
        cls,
        tag_set: TagSet,
        transitions: NDArray[Any],
        boundary_transitions: NDArray[Any],
        matrix_ids: Int32Array = _NO_MATRIX_IDS,
    ) -> Self:
        """Lay out log-potentials, with `FORBIDDEN` for the transitions that `tag_set` does not allow.

        Args:
            tag_set: The tags.
            transitions: Shape `(n_tags, n_tags)`, or `(n_matrices, n_tags, n_tags)`.
            boundary_transitions: Shape `(2, n_tags)`.
            matrix_ids: Shape `(n_tokens,)`, if there are several matrices.
        """
        is_allowed = tag_set.allowed_transitions
        masked = np.where(is_allowed, transitions, FORBIDDEN).astype(np.float32).reshape(-1, *is_allowed.shape)
        log_potentials = pad_to_simd_width(np.stack([masked, masked.transpose(0, 2, 1)], 1), float(FORBIDDEN))
        masked_boundaries = np.where([is_allowed[0], is_allowed[:, 0]], boundary_transitions, FORBIDDEN)
        return cls(
            np.concatenate([log_potentials, np.exp(log_potentials)], 1),
            pad_to_simd_width(masked_boundaries.astype(np.float32), float(FORBIDDEN)),
            matrix_ids,
        )


def allocate_lattice(emissions: Float32Array, transitions: Transitions) -> Float32Array:
    """Allocate a lattice for the longest possible sentence. Pages beyond the actual longest are never touched."""
    n_tokens, width = emissions.shape
    if width != transitions.matrices.shape[3]:
        raise ValueError(f"emissions has width {width}, but transitions has width {transitions.matrices.shape[3]}")
    return np.empty((n_tokens, _N_LATTICE_ROWS, width), np.float32)


@inline_kernel
def get_matrix_id(transitions: Transitions, token: int) -> int:
    """Return the index of the matrix for the transition into `token`."""
    return transitions.matrix_ids[token] if len(transitions.matrix_ids) else 0


@inline_kernel
def get_transition_offset(transitions: Transitions, token: int, form: int) -> int:
    """Return the element offset of one `form` of the matrix for the transition into `token`."""
    matrix_size: int = transitions.matrices.shape[2] * transitions.matrices.shape[3]
    return (get_matrix_id(transitions, token) * _N_MATRIX_FORMS + form) * matrix_size


@inline_kernel
def get_lattice_offset(position: int, row: int, width: int) -> int:
    """Return the element offset of the `ALPHA`, `BETA` or `EMISSION` row at `position`."""
    return (_N_LATTICE_ROWS * position + row) * width


@inline_kernel
def copy_emissions(
    emissions: Float32Array, start: int, end: int, transitions: Transitions, lattice: Float32Array
) -> None:
    """Copy `emissions[start:end]` into `lattice`, adding the boundary transitions to the first and last token."""
    width = emissions.shape[1]
    for lane in range(0, width, SIMD_WIDTH):
        for position in range(end - start):
            scores = load(emissions, (start + position) * width + lane)
            if position == 0:
                scores = add(scores, load(transitions.boundary_transitions, _SENTENCE_START * width + lane))
            if position == end - start - 1:
                scores = add(scores, load(transitions.boundary_transitions, _SENTENCE_END * width + lane))
            store(lattice, get_lattice_offset(position, EMISSION, width) + lane, scores)


@inline_kernel
def compute_row_maximum(lattice: Float32Array, offset: int, width: int) -> np.float32:
    """Return the maximum of the `width` elements at `offset`."""
    maxima = load(lattice, offset)
    for lane in range(SIMD_WIDTH, width, SIMD_WIDTH):
        maxima = maximum(maxima, load(lattice, offset + lane))
    return reduce_max(maxima)
