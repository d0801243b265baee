"""The BiLSTM encoder of `bilstm_encoder.py` in PyTorch."""

import math
from collections.abc import Iterable

import numpy as np
import torch
from torch import Tensor, nn

from namkosh.architectures.nested.bilstm_encoder import BiLstmEncoder
from namkosh.architectures.nested.config import NestedConfig
from namkosh.components.vocabulary import HashVocabulary
from namkosh.features.vectors import WordVectors
from namkosh.features.words import FeatureTemplate, LexiconFeatures, WordFeatures
from namkosh.training.context import TrainingContext
from namkosh.training.neural.batching import gather_tokens
from namkosh.training.neural.feature_counts import count_repeated_features
from namkosh.training.neural.layers import BidirectionalRnn, apply_dropout
from namkosh.training.neural.tensors import export_weights, to_tensor

FEATURE_TEMPLATES = (
    *(FeatureTemplate(name) for name in ("word", "shape", "digits", "length", "clue")),
    *(FeatureTemplate("prefix", size) for size in range(1, 9)),
    *(FeatureTemplate("suffix", size) for size in range(1, 6)),
    *(FeatureTemplate("stem", size) for size in range(4)),
)
EMBEDDING_WIDTH = 128
EMBEDDING_LEARNING_RATE_FACTOR = 2
"""Each embedding is updated rarely, so its learning rate is this many times the layers'."""
FEATURE_DROPOUT = 0.25
FEATURE_PSEUDO_COUNT = 4.0
"""Besides dropout, a feature seen n times is kept with probability `n / (n + this)`, to simulate unseen words."""
RECURRENT_DROPOUT = 0.1


class BiLstmNetwork(nn.Module):
    """The trainable form of `BiLstmEncoder`. It holds the word features of `context.batch`, its only input."""

    def __init__(
        self, context: TrainingContext, vectors: WordVectors | None, config: NestedConfig, output_width: int
    ) -> None:
        super().__init__()
        self.dropout = config.dropout
        self._tokens = context.batch.tokens
        lexicons = LexiconFeatures.from_lexicons(context.language.lexicons, context.language.suffixes)
        self.features = WordFeatures(FEATURE_TEMPLATES, lexicons, vectors)
        feature_hashes, self._word_vectors = self.features.extract_features(context.batch.words)
        repeated_hashes, counts = count_repeated_features(feature_hashes, self._tokens.word_ids)
        self.vocabulary = HashVocabulary(repeated_hashes)
        self._feature_rows = self.vocabulary.find_embedding_rows(feature_hashes)
        row_counts = np.concatenate([[0], counts])
        self._keep_probabilities = row_counts / (row_counts + FEATURE_PSEUDO_COUNT) * (1 - FEATURE_DROPOUT)

        self.feature_embeddings = nn.Parameter(0.05 * torch.randn(self.vocabulary.n_rows, EMBEDDING_WIDTH))
        self.feature_embeddings.data[0] = 0
        input_widths = [EMBEDDING_WIDTH + self.features.vector_width] + [2 * config.width] * (config.layers - 1)
        self.rnn_layers = nn.ModuleList(
            BidirectionalRnn(nn.LSTM, input_width, config.width, RECURRENT_DROPOUT) for input_width in input_widths
        )
        self.output_layer = nn.Linear(2 * config.width, output_width)

    def forward(self, sentence_ids: np.ndarray) -> Tensor:
        """Return the states of the concatenated sentences `sentence_ids`. Shape: `(n_tokens, output_width)`."""
        token_ids, sentence_offsets = gather_tokens(self._tokens.sentence_offsets, sentence_ids)
        lengths = np.diff(sentence_offsets)
        states = self._embed_words(self._tokens.word_ids[token_ids])
        for index, layer in enumerate(self.rnn_layers):
            layer_outputs = layer(apply_dropout(states, self.dropout, self.training), lengths)
            states = layer_outputs + states if index else layer_outputs
        outputs: Tensor = self.output_layer(apply_dropout(states, self.dropout, self.training))
        return outputs

    def _embed_words(self, word_ids: np.ndarray) -> Tensor:
        """Return the summed feature embeddings and the vector of each word. Shape: `(len(word_ids), input_width)`."""
        feature_rows = self._feature_rows[word_ids]
        is_used = feature_rows > 0
        if self.training:
            is_used &= torch.rand(feature_rows.shape).numpy() < self._keep_probabilities[feature_rows]
        distinct_rows, inverse = np.unique(feature_rows[is_used], return_inverse=True)
        embeddings = nn.functional.embedding(to_tensor(distinct_rows), self.feature_embeddings, sparse=True)
        feature_counts = is_used.sum(1)
        bag_offsets = to_tensor(feature_counts.cumsum() - feature_counts)
        embedding_sums = nn.functional.embedding_bag(to_tensor(inverse), embeddings, bag_offsets, mode="sum")
        vectors = to_tensor(self._word_vectors[word_ids]) * math.sqrt(self.features.vector_width)
        return torch.cat([embedding_sums, vectors], 1)

    def create_optimizers(
        self, learning_rate: float, decoder_parameters: Iterable[Tensor]
    ) -> list[torch.optim.Optimizer]:
        dense_parameters = [*self.rnn_layers.parameters(), *self.output_layer.parameters(), *decoder_parameters]
        return [
            torch.optim.AdamW(dense_parameters, learning_rate, betas=(0.9, 0.98), weight_decay=0.05, fused=True),
            torch.optim.SparseAdam([self.feature_embeddings], EMBEDDING_LEARNING_RATE_FACTOR * learning_rate),
        ]

    def export_encoder(self) -> BiLstmEncoder:
        """Return an encoder that runs a copy of the current weights in NumPy."""
        return BiLstmEncoder(self.features, self.vocabulary, len(self.rnn_layers), export_weights(self))
