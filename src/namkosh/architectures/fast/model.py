"""Inference for the `fast` kind: a window network (Collobert et al. 2011) with an early-exit gate.

1. Each distinct word gets an encoding from its vector and the embeddings of its hashed features.
2. A window layer over the encodings gives each token a state. The layer is linear, so each word's contribution to each
   window position, its *projection*, is computed once per distinct word.
3. A gate on that state lets ordinary words, about four in five, exit as `O`.
4. Each other token, a *candidate*, gets a hidden vector from the states at several offsets.
5. Optional residual convolutions mix the hidden vectors of neighboring candidates. Before the last one, each candidate
   can also receive the maximum over all the candidates with its stem in the same text, so that a name which is clear
   in one sentence is recognized in the others.
6. An output layer scores the tags.

`forward.py` runs the compiled loops of `projection.py`, `kernels.py` and `refinement.py`. `torch_module.py` is the same
in PyTorch.
"""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any, Self

import numpy as np

from namkosh.architectures.fast.forward import FastLayers, FastScratch, run_network
from namkosh.architectures.fast.kernels import STATE_MARGIN, CandidateArrays, EncodingScratch, FastTokenLayers
from namkosh.architectures.fast.projection import FastWordLayers, FastWordProjections, ProjectionScratch
from namkosh.architectures.fast.refinement import KERNEL_SIZE, RefinementLayers, RefinementScratch
from namkosh.architectures.fast.weights import FastWeights, read_weights, write_weights
from namkosh.components.chain import CandidateEmissions
from namkosh.core.array_types import BFloat16Array, Float32Array, create_tuple
from namkosh.core.scratch import ScratchPool
from namkosh.decoding.transitions import FORBIDDEN
from namkosh.features.layers import FeatureWeightTable
from namkosh.features.sparse_layers import SparseLayer, allocate_quantized_input
from namkosh.features.words import WordFeatures
from namkosh.io.model_directory import read_json, write_json
from namkosh.io.tensors import check_condition
from namkosh.kernels.hashing import build_hash_index
from namkosh.kernels.simd import SIMD_WIDTH, allocate_aligned, get_padded_width, pad_to_simd_width
from namkosh.languages import Language
from namkosh.text.batch import Batch, TokenArrays
from namkosh.text.normalization import normalize_words

_BLOCK_SIZE = 48
"""How many rare words go through a layer together. A multiple of a dense layer's 6 rows."""
_NO_TOKENS = TokenArrays(*np.empty((len(TokenArrays._fields), 0), np.int32))


class FastEmissionModel:
    """Scores tags with `FastWeights`.

    Args:
        features: The extractor of each word's hashed features and vector.
        weights: The network's arrays.
        common_words: Words whose projections are precomputed. They change the speed and not the results.
    """

    def __init__(self, features: WordFeatures, weights: FastWeights, common_words: Sequence[str] = ()) -> None:
        self.features = features
        self.weights = weights
        self.common_words = common_words
        self.n_outputs = weights.output_layer.shape[1]
        layers = FastLayers(
            build_hash_index(np.empty(0, np.uint64)),
            _prepare_word_layers(features, weights),
            _prepare_token_layers(weights),
            _prepare_refinement_layers(weights),
        )

        # With no common words and no tokens, the network only projects all the words that it is given.
        words = normalize_words(common_words)
        no_projections = np.empty((0, weights.window_layer.shape[1]), np.uint16)
        scratch = _allocate_scratch(features, weights, no_projections, words.n_words)
        run_network(_NO_TOKENS, words, layers, np.empty_like(words.code_points), scratch)
        self._layers = layers._replace(common_index=build_hash_index(scratch.projection.word_hashes))
        self._scratch_pool = ScratchPool(partial(_allocate_scratch, features, weights, scratch.projections.rare))

    def compute_emissions(self, batch: Batch) -> tuple[Float32Array, None]:
        """Return emissions of shape `(n_tokens, n_tags)`, padded to the SIMD width with `FORBIDDEN`."""
        candidate_emissions, tokens, _ = self.compute_candidate_emissions(batch)
        emissions = np.full((batch.n_tokens, candidate_emissions.shape[1]), FORBIDDEN)
        emissions[:, 0] = 0
        emissions[tokens] = candidate_emissions
        return emissions, None

    def compute_candidate_emissions(self, batch: Batch) -> CandidateEmissions:
        words = batch.words
        tokens = batch.tokens
        scratch = self._scratch_pool.get_scratch(max(len(tokens.word_ids), len(words.flags)))
        rare_code_points = np.empty(len(words.code_points), np.int32)
        count, run_count = run_network(tokens, words, self._layers, rare_code_points, scratch)
        arrays = scratch.scores[:count], scratch.candidates.tokens[:count], scratch.run_offsets[: run_count + 1]
        return create_tuple(CandidateEmissions, arrays)

    def save(self, directory: Path) -> dict[str, Any]:
        write_weights(directory / "weights.safetensors", self.weights)
        write_json(directory / "common.json", self.common_words)
        return {"features": self.features.save(directory)}

    @classmethod
    def load(cls, directory: Path, settings: dict[str, Any], language: Language) -> Self:
        features = WordFeatures.load(directory, settings["features"])
        weights = read_weights(directory / "weights.safetensors", features)
        common_words = read_json(directory / "common.json")
        is_word_list = isinstance(common_words, list) and set(map(type, common_words)) <= {str}
        check_condition(directory / "common.json", is_word_list, "expected a list of strings")
        return cls(features, weights, common_words)


def _prepare_word_layers(features: WordFeatures, weights: FastWeights) -> FastWordLayers:
    feature_weights = FeatureWeightTable(
        window_radii=features.window_radii,
        hash_index=build_hash_index(weights.feature_hashes),
        first_rows=np.empty(0, np.int32),
        weights=weights.feature_embeddings,
        scale=weights.embedding_scale[0],
    )
    return FastWordLayers(
        features=features.tables,
        feature_weights=feature_weights,
        vector_layer=pad_to_simd_width(weights.vector_layer),
        word_layer=pad_to_simd_width(weights.word_layer),
        window_layer=SparseLayer.from_matrix(weights.window_layer),
    )


def _prepare_token_layers(weights: FastWeights) -> FastTokenLayers:
    return FastTokenLayers(
        state_vectors=(0,) * (weights.padding_projections.shape[1] // SIMD_WIDTH),
        padding_projections=pad_to_simd_width(weights.padding_projections),
        gate_layer=weights.gate_layer,
        context_offsets=weights.context_offsets,
        hidden_layer=SparseLayer.from_matrix(weights.hidden_layer),
    )


def _prepare_refinement_layers(weights: FastWeights) -> RefinementLayers:
    output_weight = pad_to_simd_width(weights.output_layer[:-1])
    output_bias = pad_to_simd_width(weights.output_layer[-1:], float(FORBIDDEN))
    return RefinementLayers(
        dilations=weights.dilations,
        convolution_layers=SparseLayer.from_matrix(weights.convolution_layers),
        pooling_layer=SparseLayer.from_matrix(weights.pooling_layer),
        is_suffix_character=weights.is_suffix_character,
        output_layer=pad_to_simd_width(np.concatenate([output_weight, output_bias])),
    )


def _allocate_projection_scratch(features: WordFeatures, weights: FastWeights, word_count: int) -> ProjectionScratch:
    return ProjectionScratch(
        word_hashes=np.empty(word_count, np.uint64),
        rare_offsets=np.empty(word_count + 1, np.int32),
        rare_flags=np.empty(word_count, np.int32),
        features=features.allocate_buffers(_BLOCK_SIZE),
        weight_rows=np.empty((_BLOCK_SIZE, len(features.templates)), np.int32),
        feature_sums=allocate_aligned((_BLOCK_SIZE, 1, weights.vector_layer.shape[1]), np.float32),
        encodings=allocate_aligned((_BLOCK_SIZE, 1, weights.word_layer.shape[1]), np.float32),
        input_row=np.zeros(1, np.int32),
        quantized_input=allocate_quantized_input(len(weights.window_layer) - 1),
        window_output=allocate_aligned(weights.window_layer.shape[1:], np.float32),
    )


def _allocate_scratch(
    features: WordFeatures, weights: FastWeights, common_projections: BFloat16Array, capacity: int
) -> FastScratch:
    """Allocate arrays for `capacity` tokens and words. Most of their rows are never touched."""
    state_width = weights.padding_projections.shape[1]
    hidden_width = weights.hidden_layer.shape[1]
    return FastScratch(
        projection=_allocate_projection_scratch(features, weights, capacity),
        projections=FastWordProjections(
            common=common_projections,
            rare=allocate_aligned((capacity, common_projections.shape[1]), np.uint16),
            word_rows=np.empty(capacity, np.int32),
        ),
        encoding=EncodingScratch(
            states=allocate_aligned((capacity + 2 * STATE_MARGIN, state_width), np.float32),
            context_rows=np.empty_like(weights.context_offsets),
            quantized_input=allocate_quantized_input(len(weights.hidden_layer) - 1),
        ),
        candidates=CandidateArrays(
            tokens=np.empty(capacity, np.int32),
            sentences=np.empty(capacity, np.int32),
            hidden=allocate_aligned((capacity, hidden_width), np.float32),
        ),
        refinement=RefinementScratch(
            updates=allocate_aligned((capacity, hidden_width), np.float32),
            pooled=allocate_aligned((capacity, hidden_width), np.float32),
            input_rows=np.empty(KERNEL_SIZE, np.int32),
            quantized_input=allocate_quantized_input(KERNEL_SIZE * hidden_width),
            grouping=np.empty((3, capacity), np.int32),
            hash_index=np.empty(4 * capacity + 1, np.uint64),
        ),
        scores=allocate_aligned((capacity, get_padded_width(weights.output_layer.shape[1])), np.float32),
        run_offsets=np.empty(capacity + 1, np.int32),
    )
