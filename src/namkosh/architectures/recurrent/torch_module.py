"""The `recurrent` network in PyTorch."""

import numpy as np
import torch
from torch import Tensor, nn

from namkosh.architectures.recurrent.config import RecurrentConfig
from namkosh.architectures.recurrent.model import (
    CNN_KERNEL_SIZE,
    RecurrentEmissionModel,
    RecurrentVocabulary,
    WordInputs,
)
from namkosh.components.chain import ChainTagger
from namkosh.core.array_types import Int32Array
from namkosh.decoding.tagset import TagSet
from namkosh.training.neural.layers import BidirectionalRnn
from namkosh.training.neural.tensors import export_weights, to_tensor

DEFAULT_EMBEDDING_WIDTH = 96
"""The width of the word embeddings if there are no pretrained vectors to determine it."""
CHARACTER_EMBEDDING_WIDTH = 38
CNN_FILTER_COUNT = 64
HIDDEN_LAYER_WIDTH = 50


class RecurrentNetwork(nn.Module):
    """The trainable form of `RecurrentEmissionModel`, with the CRF's transitions.

    Pretrained vectors are frozen and `word_embeddings` is added to them, so that unseen words keep their vectors.
    """

    vector_mean: Tensor
    vector_scale: Tensor

    def __init__(self, config: RecurrentConfig, vocabulary: RecurrentVocabulary, tag_set: TagSet) -> None:
        super().__init__()
        self.config = config
        self.vocabulary = vocabulary
        self.tag_set = tag_set
        width = vocabulary.vectors.width if vocabulary.vectors else DEFAULT_EMBEDDING_WIDTH
        self.word_embeddings = nn.Embedding(vocabulary.words.n_rows, width)
        nn.init.normal_(self.word_embeddings.weight, std=0.01 if vocabulary.vectors else 0.3)
        if vocabulary.vectors:
            vectors = torch.from_numpy(vocabulary.vectors.get_vocabulary_vectors())
            standard_deviation = vectors.var(0, correction=0).mean().sqrt().clamp(min=0.01)
            self.vector_mean = nn.Buffer(vectors.mean(0))
            self.vector_scale = nn.Buffer(1 / standard_deviation[None])
        if config.cnn:
            self.character_embeddings = nn.Embedding(vocabulary.n_character_ids, CHARACTER_EMBEDDING_WIDTH)
            nn.init.uniform_(self.character_embeddings.weight, -0.5, 0.5)
            self.character_cnn = nn.Conv1d(CHARACTER_EMBEDDING_WIDTH, CNN_FILTER_COUNT, CNN_KERNEL_SIZE)
            width += CNN_FILTER_COUNT
        rnn_class = nn.GRU if config.cell == "gru" else nn.LSTM
        self.rnn = BidirectionalRnn(rnn_class, width, config.width, config.recurrent_dropout)
        if config.crf:
            self.hidden_layer = nn.Linear(2 * config.width, HIDDEN_LAYER_WIDTH)
        self.output_layer = nn.Linear(HIDDEN_LAYER_WIDTH if config.crf else 2 * config.width, len(tag_set))
        self.transitions = nn.Parameter(torch.zeros(len(tag_set), len(tag_set)), requires_grad=config.crf)
        self.boundary_transitions = nn.Parameter(torch.zeros(2, len(tag_set)), requires_grad=config.crf)

    def forward(self, inputs: WordInputs, word_ids: Int32Array, lengths: Int32Array) -> Tensor:
        """Score concatenated sentences.

        Args:
            inputs: The distinct words.
            word_ids: `(n_tokens,)` each token's row of `inputs`.
            lengths: `(n_sentences,)` the number of tokens in each sentence.

        Returns:
            `(n_tokens, n_tags)` emissions.
        """
        embeddings = nn.functional.dropout(self._embed_tokens(inputs, word_ids), self.config.dropout, self.training)
        states = nn.functional.dropout(self.rnn(embeddings, lengths), self.config.dropout, self.training)
        if self.config.crf:
            states = self.hidden_layer(states).relu()
        emissions: Tensor = self.output_layer(states)
        return emissions

    def _embed_tokens(self, inputs: WordInputs, word_ids: Int32Array) -> Tensor:
        rows = to_tensor(inputs.embedding_rows[word_ids])
        if self.training:
            rows = rows.masked_fill(torch.rand(len(rows), device=rows.device) < self.config.word_dropout, 0)
        embeddings: Tensor = self.word_embeddings(rows)
        if self.vocabulary.vectors:
            vectors = to_tensor(inputs.vectors[word_ids])
            standardized_vectors = (vectors - self.vector_mean) * self.vector_scale
            embeddings = embeddings + torch.where(vectors.any(1, keepdim=True), standardized_vectors, 0)
        if self.config.cnn:
            distinct_word_ids, inverse = np.unique(word_ids, return_inverse=True)
            characters = self.character_embeddings(to_tensor(inputs.character_ids[distinct_word_ids]))
            pooled = self.character_cnn(characters.transpose(1, 2)).max(2).values.tanh()
            embeddings = torch.cat([embeddings, pooled.index_select(0, to_tensor(inverse))], 1)
        return embeddings

    def export_tagger(self) -> ChainTagger:
        """Return a tagger that runs a copy of the current weights in NumPy."""
        weights = export_weights(self)
        transitions = weights.pop("transitions")
        boundary_transitions = weights.pop("boundary_transitions")
        emission_model = RecurrentEmissionModel(self.config.cell, self.vocabulary, weights)
        return ChainTagger(self.tag_set, emission_model, transitions, boundary_transitions)
