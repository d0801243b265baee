"""The emission model of a CRF: a weighted sum of the features of a token and its neighbours."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple, Protocol, Self

import numpy as np
from numpy.typing import NDArray

from namkosh.architectures.crf.context_features import ContextFeatures
from namkosh.components.base import Component, load_component, save_component
from namkosh.core.array_types import Float32Array, HashArray, Int32Array
from namkosh.decoding.transitions import FORBIDDEN
from namkosh.features.layers import LINEAR_FLOOR, FeatureWeightTable, add_feature_weights, apply_dense_layer
from namkosh.features.words import WordFeatures
from namkosh.io.tensors import check_indices, check_shapes, read_tensors, write_tensors
from namkosh.kernels.hashing import build_hash_index
from namkosh.kernels.jit import kernel
from namkosh.kernels.simd import SIMD_WIDTH, add, load, pad_to_simd_width, store
from namkosh.languages import Language
from namkosh.text.batch import Batch

_WEIGHTS_FILENAME = "weights.safetensors"
_STORED_KEYS = {
    "feature_hashes": "hashes",
    "first_rows": "first_rows",
    "feature_weights": "rows",
    "scale": "scale",
    "vector_weights": "dense",
    "boundary_weights": "outside",
}


class TokenFeatures(Component, Protocol):
    """Features that depend on a token's sentence, such as another tagger's tags."""

    def extract_features(self, batch: Batch) -> HashArray:
        """Return `(n_tokens, n_slots)` well-mixed hashes that differ between slots. 0 marks an absent feature."""


class LinearWeights(NamedTuple):
    """The weights of a `LinearEmissionModel`.

    Attributes:
        feature_hashes: `(n_features,)`
        first_rows: `(n_features,)`. Each feature's first row in `feature_weights`. It has one row for each offset
            within its window radius, from the left.
        feature_weights: `(n_rows, n_tags)`, in units of `scale`.
        scale: `(1,)`
        vector_weights: `(vector_width, window_size, n_tags)`. The weights of the word vector at each offset.
        boundary_weights: `(window_size, n_tags)`. The emissions of an offset that is outside the sentence.
    """

    feature_hashes: HashArray
    first_rows: Int32Array
    feature_weights: NDArray[np.int16]
    scale: Float32Array
    vector_weights: Float32Array
    boundary_weights: Float32Array


@kernel
def _sum_window_projections(
    window_projections: Float32Array,
    boundary_weights: Float32Array,
    word_ids: Int32Array,
    sentence_offsets: Int32Array,
    initial_row: Float32Array,
    emissions: Float32Array,
) -> None:
    """Set each token's row of `emissions` to `initial_row` plus the projection of each word in its window."""
    window_size, width = boundary_weights.shape
    for sentence in range(len(sentence_offsets) - 1):
        start = sentence_offsets[sentence]
        end = sentence_offsets[sentence + 1]
        for token in range(start, end):
            for column in range(0, width, SIMD_WIDTH):
                sums = load(initial_row, column)
                for position in range(window_size):
                    neighbor = token + position - window_size // 2
                    if start <= neighbor < end:
                        row = word_ids[neighbor] * window_size + position
                        sums = add(sums, load(window_projections, row * width + column))
                    else:
                        sums = add(sums, load(boundary_weights, position * width + column))
                store(emissions, token * width + column, sums)


class LinearEmissionModel:
    """Computes each distinct word's projections onto its window once, and sums them for each token."""

    def __init__(
        self, word_features: WordFeatures, weights: LinearWeights, token_features: Sequence[TokenFeatures] = ()
    ) -> None:
        self.word_features = word_features
        self.weights = weights
        self.token_features = tuple(token_features)
        window_size, self.n_outputs = weights.boundary_weights.shape
        # The extra rows keep a read of any feature's whole window in bounds.
        feature_weights = pad_to_simd_width(np.pad(weights.feature_weights, ((0, window_size), (0, 0))))
        self._weight_table = FeatureWeightTable(
            word_features.window_radii,
            build_hash_index(weights.feature_hashes),
            weights.first_rows,
            feature_weights,
            weights.scale[0],
        )
        self._boundary_weights = pad_to_simd_width(weights.boundary_weights)
        vector_weights = pad_to_simd_width(weights.vector_weights)
        vector_weights = vector_weights.reshape(len(vector_weights), self._boundary_weights.size)
        self._vector_layer = pad_to_simd_width(np.pad(vector_weights, ((0, 1), (0, 0))))  # The bias row is zero.
        self._initial_row = pad_to_simd_width(np.zeros(self.n_outputs, np.float32), float(FORBIDDEN))

    def compute_emissions(self, batch: Batch) -> tuple[Float32Array, None]:
        word_hashes, word_vectors = self.word_features.extract_features(batch.words)
        window_size, width = self._boundary_weights.shape
        word_count = len(word_vectors)
        projections = np.empty((word_count, window_size * width), np.float32)
        apply_dense_layer(word_vectors, word_count, self._vector_layer, LINEAR_FLOOR, projections)
        add_feature_weights(word_hashes, self._weight_table, LINEAR_FLOOR, projections.reshape(-1, window_size, width))

        tokens = batch.tokens
        emissions = np.empty((batch.n_tokens, width), np.float32)
        _sum_window_projections(
            projections, self._boundary_weights, tokens.word_ids, tokens.sentence_offsets, self._initial_row, emissions
        )
        for extractor in self.token_features:
            token_hashes = np.ascontiguousarray(extractor.extract_features(batch))
            weight_table = self._weight_table._replace(window_radii=np.zeros(token_hashes.shape[1], np.int32))
            add_feature_weights(token_hashes, weight_table, LINEAR_FLOOR, emissions.reshape(-1, 1, width))
        return emissions, None

    def save(self, directory: Path) -> dict[str, Any]:
        write_tensors(directory / _WEIGHTS_FILENAME, self.weights._asdict(), _STORED_KEYS)
        for index, extractor in enumerate(self.token_features):
            save_component(extractor, directory / f"context-{index}")
        return {"features": self.word_features.save(directory), "n_context": len(self.token_features)}

    @classmethod
    def load(cls, directory: Path, settings: dict[str, Any], language: Language) -> Self:
        word_features = WordFeatures.load(directory, settings["features"])
        weights = LinearWeights(**read_tensors(directory / _WEIGHTS_FILENAME, _STORED_KEYS))
        _validate_weights(directory / _WEIGHTS_FILENAME, weights, word_features)
        token_features = [
            load_component(directory / f"context-{index}", language, ContextFeatures)
            for index in range(settings["n_context"])
        ]
        return cls(word_features, weights, token_features)


def _validate_weights(path: Path, weights: LinearWeights, word_features: WordFeatures) -> None:
    window_size = 2 * int(word_features.window_radii.max(initial=0)) + 1
    check_shapes(
        path,
        hashes=(weights.feature_hashes, np.uint64, ("n_features",)),
        first_rows=(weights.first_rows, np.int32, ("n_features",)),
        rows=(weights.feature_weights, np.int16, (None, "n_tags")),
        scale=(weights.scale, np.float32, (1,)),
        dense=(weights.vector_weights, np.float32, (word_features.vector_width, window_size, "n_tags")),
        outside=(weights.boundary_weights, np.float32, (window_size, "n_tags")),
    )
    check_indices(path, "first_rows", weights.first_rows, len(weights.feature_weights))
