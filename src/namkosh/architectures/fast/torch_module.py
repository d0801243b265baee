"""The `fast` network in PyTorch, and its conversion to and from `FastWeights`."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import embedding, embedding_bag, pad

from namkosh.architectures.fast.kernels import WINDOW_SIZE
from namkosh.architectures.fast.refinement import KERNEL_SIZE
from namkosh.architectures.fast.weights import FastWeights
from namkosh.components.vocabulary import HashVocabulary
from namkosh.core.array_types import BoolArray, Float32Array
from namkosh.decoding.tagset import TagSet
from namkosh.training.neural.layers import apply_dropout
from namkosh.training.neural.tensors import to_array


class NetworkShape(NamedTuple):
    encoding_width: int
    state_width: int
    hidden_width: int
    context_offsets: tuple[int, ...]
    word_width: int = 0
    """0 if there is no word layer."""
    dilations: tuple[int, ...] = ()
    is_suffix_character: BoolArray | None = None
    """`None` if there is no pooling."""

    @classmethod
    def from_weights(cls, weights: FastWeights) -> Self:
        return cls(
            encoding_width=weights.vector_layer.shape[1],
            state_width=weights.padding_projections.shape[1],
            hidden_width=weights.hidden_layer.shape[1],
            context_offsets=tuple(weights.context_offsets.tolist()),
            word_width=weights.word_layer.shape[1] if len(weights.word_layer) else 0,
            dilations=tuple(weights.dilations.tolist()),
            is_suffix_character=weights.is_suffix_character if len(weights.pooling_layer) else None,
        )


def find_neighbors(sentence_ids: Tensor, tokens: Tensor, offsets: Sequence[int]) -> Tensor:
    """Return `(len(tokens), len(offsets))` token indices, with `len(sentence_ids)` outside a token's sentence."""
    token_count = len(sentence_ids)
    neighbors = tokens[:, None] + torch.tensor(offsets, device=tokens.device)
    clamped = neighbors.clamp(0, token_count - 1)
    is_inside = (clamped == neighbors) & (sentence_ids[clamped] == sentence_ids[tokens, None])
    return torch.where(is_inside, neighbors, token_count)


def _gather_rows(matrix: Tensor, rows: Tensor) -> Tensor:
    """Concatenate the rows of `matrix` that each row of `rows` lists. The index `len(matrix)` gives zeros."""
    gathered = pad(matrix, (0, 0, 0, 1)).index_select(0, rows.flatten())
    return gathered.view(len(rows), rows.shape[1] * matrix.shape[1])


def _sum_rows(matrix: Tensor, rows: Tensor) -> Tensor:
    """Add up the rows of `matrix` that each row of `rows` lists. Its gradient costs less than `embedding_bag`'s."""
    return matrix.index_select(0, rows.T.flatten()).view(rows.shape[1], len(rows), -1).sum(0)


def _compute_group_maxima(matrix: Tensor, group_ids: Tensor) -> tuple[Tensor, Tensor]:
    """Return the element-wise maximum of each group's rows of `matrix`, and each row's index among those maxima."""
    _, groups, sizes = torch.unique(group_ids, return_inverse=True, return_counts=True)
    return embedding_bag(groups.argsort(), matrix, sizes.cumsum(0) - sizes, mode="max"), groups


class FastNetwork(nn.Module):
    """The trainable form of `FastEmissionModel`. Its attributes correspond to the fields of `FastWeights`."""

    def __init__(
        self, vocabulary: HashVocabulary, vector_width: int, shape: NetworkShape, tag_count: int, dropout: float
    ) -> None:
        super().__init__()
        self.vocabulary = vocabulary
        self.shape = shape
        self.dropout = dropout
        self.feature_embeddings = nn.Parameter(torch.zeros(vocabulary.n_rows, shape.encoding_width))
        self.vector_layer = nn.Parameter(torch.randn(vector_width + 1, shape.encoding_width) * 0.5)
        self.word_layer = nn.Linear(shape.encoding_width, shape.word_width) if shape.word_width else None
        self.window_layer = nn.Linear(shape.word_width or shape.encoding_width, WINDOW_SIZE * shape.state_width)
        self.padding_projections = nn.Parameter(torch.zeros(WINDOW_SIZE, shape.state_width))
        self.gate_layer = nn.Linear(shape.state_width, 1)
        self.hidden_layer = nn.Linear(len(shape.context_offsets) * shape.state_width, shape.hidden_width)
        self.convolution_layers = nn.ModuleList(
            nn.Linear(KERNEL_SIZE * shape.hidden_width, shape.hidden_width) for _ in shape.dilations
        )
        has_pooling = shape.is_suffix_character is not None
        self.pooling_layer = nn.Linear(shape.hidden_width, shape.hidden_width) if has_pooling else None
        self.output_layer = nn.Linear(shape.hidden_width, tag_count)

    def compute_states(self, feature_rows: Tensor, vectors: Tensor, window_word_ids: Tensor) -> Tensor:
        """Apply the word encoder and the window layer.

        Args:
            feature_rows: `(n_words, n_templates)` rows of `feature_embeddings`, with 0 for an absent feature.
            vectors: `(n_words, vector_width)` word vectors.
            window_word_ids: `(n_tokens, WINDOW_SIZE)` the words around each token, with `n_words` for padding.

        Returns:
            `(n_tokens, state_width)` states.
        """
        distinct_rows, inverse = torch.unique(feature_rows, return_inverse=True)
        embeddings = embedding(distinct_rows, self.feature_embeddings, sparse=True)
        feature_sums = _sum_rows(embeddings * (distinct_rows != 0)[:, None].float(), inverse)
        encodings = torch.addmm(feature_sums, vectors, self.vector_layer[:-1]) + self.vector_layer[-1]
        if self.word_layer:
            encodings = self.word_layer(encodings)
        word_projections = self.window_layer(self._apply_dropout(encodings.relu())).view(-1, self.shape.state_width)
        projections = torch.cat([word_projections, self.padding_projections])
        projection_rows = window_word_ids * WINDOW_SIZE + torch.arange(WINDOW_SIZE, device=window_word_ids.device)
        return _sum_rows(projections, projection_rows).relu()

    def compute_emissions(self, states: Tensor, sentence_ids: Tensor, group_ids: Tensor, candidates: Tensor) -> Tensor:
        """Score the tags of the tokens that pass the gate.

        Args:
            states: `(n_tokens, state_width)` from `compute_states`.
            sentence_ids: `(n_tokens,)`
            group_ids: `(n_tokens,)` from `compute_stem_groups`.
            candidates: `(n_candidates,)` ascending token indices.

        Returns:
            `(n_candidates, n_tags)` emissions.
        """
        context = find_neighbors(sentence_ids, candidates, self.shape.context_offsets)
        hidden = self.hidden_layer(_gather_rows(self._apply_dropout(states), context)).relu()
        candidate_rows = candidates.new_full((len(states) + 1,), len(candidates))
        candidate_rows[candidates] = torch.arange(len(candidates), device=candidates.device)
        for layer, dilation in zip(self.convolution_layers, self.shape.dilations, strict=True):
            if self.pooling_layer and layer is self.convolution_layers[-1]:
                maxima, groups = _compute_group_maxima(hidden, group_ids[candidates])
                hidden = hidden + self.pooling_layer(maxima).relu().index_select(0, groups)
            neighbors = candidate_rows[find_neighbors(sentence_ids, candidates, (-dilation, 0, dilation))]
            hidden = hidden + layer(_gather_rows(self._apply_dropout(hidden), neighbors)).relu()
        emissions: Tensor = self.output_layer(self._apply_dropout(hidden))
        return emissions

    def _apply_dropout(self, activations: Tensor) -> Tensor:
        return apply_dropout(activations, self.dropout, self.training)

    def export_weights(self, exit_threshold: float) -> FastWeights:
        """Return the weights, with int8 embeddings and the probability `exit_threshold` folded into the gate's bias."""
        embeddings = to_array(self.feature_embeddings)[1:]
        scale = np.abs(embeddings).max(initial=1e-6) / 127
        gate_layer = _export_layer(self.gate_layer)[:, 0].copy()
        gate_layer[-1] -= _compute_logit(exit_threshold)
        shape = self.shape
        convolution_layers = np.array([_export_layer(layer) for layer in self.convolution_layers], np.float32)
        return FastWeights(
            feature_hashes=self.vocabulary.hashes,
            feature_embeddings=np.rint(embeddings / scale).astype(np.int8),
            embedding_scale=np.array([scale], np.float32),
            vector_layer=to_array(self.vector_layer),
            word_layer=_export_optional_layer(self.word_layer, shape.encoding_width),
            window_layer=_export_layer(self.window_layer),
            padding_projections=to_array(self.padding_projections),
            gate_layer=gate_layer,
            context_offsets=np.array(self.shape.context_offsets, np.int32),
            hidden_layer=_export_layer(self.hidden_layer),
            dilations=np.array(shape.dilations, np.int32),
            convolution_layers=convolution_layers.reshape(-1, KERNEL_SIZE * shape.hidden_width + 1, shape.hidden_width),
            pooling_layer=_export_optional_layer(self.pooling_layer, shape.hidden_width),
            is_suffix_character=np.empty(0, np.bool_)
            if shape.is_suffix_character is None
            else shape.is_suffix_character,
            output_layer=_export_layer(self.output_layer),
        )

    @torch.no_grad()
    def import_weights(self, weights: FastWeights, source_tags: TagSet, tag_set: TagSet, exit_threshold: float) -> None:
        """Copy the `weights` of a model with `source_tags`. Features and tags that it lacks keep their values."""
        rows = self.vocabulary.find_embedding_rows(weights.feature_hashes)
        self.feature_embeddings[rows] = torch.from_numpy(weights.feature_embeddings * weights.embedding_scale)
        self.vector_layer.copy_(torch.tensor(weights.vector_layer))
        self.padding_projections.copy_(torch.tensor(weights.padding_projections))
        _import_layer(self.window_layer, weights.window_layer)
        _import_layer(self.gate_layer, weights.gate_layer[:, None])
        self.gate_layer.bias.add_(_compute_logit(exit_threshold))
        _import_layer(self.hidden_layer, weights.hidden_layer)
        if self.word_layer:
            _import_layer(self.word_layer, weights.word_layer)
        if self.pooling_layer:
            _import_layer(self.pooling_layer, weights.pooling_layer)
        for linear, layer in zip(self.convolution_layers, weights.convolution_layers, strict=True):
            _import_layer(linear, layer)
        output_layer = _export_layer(self.output_layer)
        for tag_id, tag in enumerate(tag_set.tags):
            if tag in source_tags.tags:
                output_layer[:, tag_id] = weights.output_layer[:, source_tags.tags.index(tag)]
        _import_layer(self.output_layer, output_layer)


def _compute_logit(probability: float) -> float:
    return float(np.log(probability / (1 - probability)))


def _export_layer(linear: Any) -> Float32Array:
    """Return `linear` as an `(input_width + 1, output_width)` matrix whose last row is the bias."""
    return np.ascontiguousarray(np.concatenate([to_array(linear.weight).T, to_array(linear.bias)[None]]))


def _export_optional_layer(linear: nn.Linear | None, width: int) -> Float32Array:
    return _export_layer(linear) if linear else np.empty((0, width), np.float32)


def _import_layer(linear: Any, layer: Float32Array) -> None:
    linear.weight.copy_(torch.tensor(layer[:-1].T))
    linear.bias.copy_(torch.tensor(layer[-1]))
