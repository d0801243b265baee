"""The training objective of a linear-chain CRF, and its minimization by L-BFGS.

A token's emissions are a sum over the words in its window. So features are multiplied by weights once for each
distinct word, not once for each token as in a general-purpose trainer. With word vectors, that saves most of the work.
"""

import math
from collections.abc import Sequence
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.sparse import csr_array

from namkosh.architectures.crf.model import LinearWeights
from namkosh.core.array_types import BoolArray, Float32Array, HashArray, Int32Array
from namkosh.core.progress import show_progress
from namkosh.decoding.forward_backward import compute_expectations
from namkosh.decoding.tagset import TagSet
from namkosh.decoding.transitions import FORBIDDEN, Transitions
from namkosh.features.layers import get_neighbor_indices
from namkosh.kernels.simd import pad_to_simd_width
from namkosh.text.batch import Batch

_FREQUENT_FEATURE_COUNT = 10
"""A feature seen this often has a weight for every tag. A rarer one has weights for `O` and the tags seen with it."""
_PRUNING_THRESHOLD = 0.005
"""A feature is dropped from the saved model unless one of its weights is larger in magnitude."""
_OUTSIDE_TAG_ID = 0


class CrfParameters(NamedTuple):
    """The parameters of a CRF in training. The first three have the shapes of their namesakes in `LinearWeights`."""

    feature_weights: Float32Array
    vector_weights: Float32Array
    boundary_weights: Float32Array
    transitions: Float32Array
    boundary_transitions: Float32Array


def _build_indicator_matrix(rows: NDArray[Any], columns: NDArray[Any], shape: tuple[int, int]) -> Any:
    """Return a sparse matrix of `shape` with a 1 at each pair of `rows` and `columns`."""
    return csr_array((np.ones(len(rows), np.float32), (rows, columns)), shape)


class DesignMatrix:
    """The linear map from a CRF's weights to a batch's emissions, factored into sparse matrices.

    A projection is what one distinct word adds to the token that has it at one position of its window. An extra word,
    after the batch's own, stands for any position outside the sentence.

    Attributes:
        feature_hashes: `(n_features,)`. The distinct features of the batch.
        row_counts: `(n_features,)`. Each feature's number of weight rows, one for each offset that sees it.
    """

    def __init__(
        self,
        batch: Batch,
        word_hashes: HashArray,
        window_radii: Int32Array,
        word_vectors: Float32Array,
        token_hashes: Sequence[HashArray],
    ) -> None:
        """Index the features of `batch`.

        Args:
            batch: The training sentences.
            word_hashes: `(n_words, n_slots)`. Word features, with 0 for an absent one.
            window_radii: `(n_slots,)`. How many neighbours on each side see each slot.
            word_vectors: `(n_words, vector_width)`
            token_hashes: `(n_tokens, n_slots)` arrays of token features, which no neighbour sees.
        """
        self.word_vectors = word_vectors
        self.sentence_offsets = batch.tokens.sentence_offsets
        radius = int(window_radii.max())
        self.window_size = 2 * radius + 1
        word_count = len(word_hashes)
        token_count = batch.n_tokens
        projection_count = (word_count + 1) * self.window_size

        # An occurrence is one feature of one word or token. Those of words come first.
        all_token_hashes = np.concatenate([np.empty((token_count, 0), np.uint64), *token_hashes], 1)
        words, word_slots = word_hashes.nonzero()
        tokens, token_slots = all_token_hashes.nonzero()
        occurrence_hashes = np.concatenate([word_hashes[words, word_slots], all_token_hashes[tokens, token_slots]])
        occurrence_radii = np.concatenate([window_radii[word_slots], np.zeros(len(tokens), np.int32)])
        self.feature_hashes, first_occurrences, feature_ids = np.unique(
            occurrence_hashes, return_index=True, return_inverse=True
        )
        self.row_counts = 2 * occurrence_radii[first_occurrences] + 1
        occurrence_rows = (self.row_counts.cumsum() - self.row_counts)[feature_ids]
        row_count = int(self.row_counts.sum())

        offsets = np.arange(self.window_size) - radius
        occurrences, positions = (np.abs(offsets) <= window_radii[word_slots, None]).nonzero()
        self._rows_to_projections = _build_indicator_matrix(
            words[occurrences] * self.window_size + positions,
            occurrence_rows[occurrences] + offsets[positions] + occurrence_radii[occurrences],
            (projection_count, row_count),
        )
        self._rows_to_tokens = _build_indicator_matrix(tokens, occurrence_rows[len(words) :], (token_count, row_count))

        neighbors = get_neighbor_indices(self.sentence_offsets, offsets.tolist())
        window_word_ids = np.append(batch.tokens.word_ids, word_count)[neighbors]
        self._projections_to_tokens = _build_indicator_matrix(
            np.arange(token_count).repeat(self.window_size),
            (window_word_ids * self.window_size + np.arange(self.window_size)).ravel(),
            (token_count, projection_count),
        )

    def compute_emissions(self, parameters: CrfParameters) -> Float32Array:
        """Return the `(n_tokens, n_tags)` emissions under `parameters`."""
        tag_count = parameters.feature_weights.shape[1]
        projections = (self._rows_to_projections @ parameters.feature_weights).reshape(-1, self.window_size, tag_count)
        projections[:-1] += np.tensordot(self.word_vectors, parameters.vector_weights, 1)
        projections[-1] = parameters.boundary_weights
        emissions: Float32Array = self._projections_to_tokens @ projections.reshape(-1, tag_count)
        emissions += self._rows_to_tokens @ parameters.feature_weights
        return emissions

    def backpropagate(self, emission_gradient: Float32Array) -> tuple[Float32Array, Float32Array, Float32Array]:
        """Return the gradients of the feature, vector and boundary weights, given that of the emissions."""
        flat_gradient = self._projections_to_tokens.T @ emission_gradient
        projection_gradient = flat_gradient.reshape(-1, self.window_size, emission_gradient.shape[1])
        feature_gradient = self._rows_to_projections.T @ flat_gradient + self._rows_to_tokens.T @ emission_gradient
        vector_gradient = np.tensordot(self.word_vectors.T, projection_gradient[:-1], 1)
        return feature_gradient, vector_gradient, projection_gradient[-1]


class CrfObjective:
    """The negative log-probability of the tag sequences that agree with the gold, plus `l2` times the squared weights.

    With a `margin`, a sequence that tags an entity's token as `O` must lose by that much more (softmax-margin). This
    trades precision for the recall that a CRF trained on few entities lacks.
    """

    def __init__(
        self, design: DesignMatrix, tag_set: TagSet, allowed_tags: BoolArray, l2: float, margin: float
    ) -> None:
        self.design = design
        self.tag_set = tag_set
        self.l2 = l2
        self._gold_mask = pad_to_simd_width(np.where(allowed_tags, 0, FORBIDDEN).astype(np.float32), float(FORBIDDEN))
        self._costs = pad_to_simd_width(np.zeros(allowed_tags.shape, np.float32), float(FORBIDDEN))
        self._costs[~allowed_tags[:, _OUTSIDE_TAG_ID], _OUTSIDE_TAG_ID] = margin

        tag_counts, vector_gradient, boundary_gradient = design.backpropagate(allowed_tags.astype(np.float32))
        is_trainable = (tag_counts > 0) | (tag_counts.sum(1) >= _FREQUENT_FEATURE_COUNT)[:, None]
        is_trainable[:, _OUTSIDE_TAG_ID] |= tag_counts.any(1)
        self._trainable_indices = np.flatnonzero(is_trainable)
        self._feature_weights_shape = tag_counts.shape
        self._block_shapes = (
            self._trainable_indices.shape,
            vector_gradient.shape,
            boundary_gradient.shape,
            (len(tag_set), len(tag_set)),
            (2, len(tag_set)),
        )
        self._block_ends = list(accumulate(map(math.prod, self._block_shapes)))
        self.parameter_count = self._block_ends[-1]

    def unpack_parameters(self, flat_parameters: NDArray[np.float64]) -> CrfParameters:
        """Split the optimizer's `(parameter_count,)` vector into arrays."""
        blocks = np.split(flat_parameters.astype(np.float32), self._block_ends[:-1])
        trainable_weights, *others = map(np.reshape, blocks, self._block_shapes, strict=True)
        feature_weights = np.zeros(self._feature_weights_shape, np.float32)
        feature_weights.ravel()[self._trainable_indices] = trainable_weights
        return CrfParameters(feature_weights, *others)

    def compute_loss_and_gradient(self, flat_parameters: NDArray[np.float64]) -> tuple[float, NDArray[np.float64]]:
        parameters = self.unpack_parameters(flat_parameters)
        sentence_offsets = self.design.sentence_offsets
        tag_count = len(self.tag_set)
        emissions = pad_to_simd_width(self.design.compute_emissions(parameters))
        transitions = Transitions.from_log_potentials(
            self.tag_set, parameters.transitions, parameters.boundary_transitions
        )
        all_paths = compute_expectations(emissions + self._costs, sentence_offsets, transitions)
        gold_paths = compute_expectations(emissions + self._gold_mask, sentence_offsets, transitions)

        emission_gradient = all_paths.marginals[:, :tag_count] - gold_paths.marginals[:, :tag_count]
        feature_gradient, vector_gradient, boundary_gradient = self.design.backpropagate(emission_gradient)
        gradient_blocks = (
            feature_gradient.ravel()[self._trainable_indices],
            vector_gradient,
            boundary_gradient,
            (all_paths.transition_counts - gold_paths.transition_counts)[:, :tag_count],
            emission_gradient[sentence_offsets[:-1]].sum(0),
            emission_gradient[sentence_offsets[1:] - 1].sum(0),
        )
        gradient = np.concatenate([block.ravel() for block in gradient_blocks], dtype=np.float64)
        penalty = self.l2 * float(flat_parameters @ flat_parameters)
        return all_paths.log_partition - gold_paths.log_partition + penalty, gradient + 2 * self.l2 * flat_parameters


def minimize_objective(objective: CrfObjective, max_iterations: int) -> CrfParameters:
    """Run L-BFGS from zero weights."""
    with show_progress("Fitting the CRF", max_iterations) as advance:
        result = minimize(
            objective.compute_loss_and_gradient,
            np.zeros(objective.parameter_count),
            jac=True,
            method="L-BFGS-B",
            options={"maxiter": max_iterations, "maxcor": 6, "ftol": 1e-5},
            callback=lambda _: advance(1),
        )
    return objective.unpack_parameters(result.x)


def quantize_weights(design: DesignMatrix, parameters: CrfParameters, vector_norm: float) -> LinearWeights:
    """Return weights for inference: pruned, in int16, and rescaled from vectors of length `vector_norm` to length 1."""
    magnitudes = np.abs(parameters.feature_weights)
    first_rows = design.row_counts.cumsum() - design.row_counts
    is_kept = np.maximum.reduceat(magnitudes.max(1), first_rows) > _PRUNING_THRESHOLD
    kept_row_counts = design.row_counts[is_kept]
    scale = magnitudes.max(initial=1) / np.iinfo(np.int16).max
    return LinearWeights(
        feature_hashes=design.feature_hashes[is_kept],
        first_rows=(kept_row_counts.cumsum() - kept_row_counts).astype(np.int32),
        feature_weights=np.rint(parameters.feature_weights[is_kept.repeat(design.row_counts)] / scale).astype(np.int16),
        scale=np.array([scale], np.float32),
        vector_weights=parameters.vector_weights * np.float32(vector_norm),
        boundary_weights=parameters.boundary_weights,
    )
