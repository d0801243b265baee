"""The default encoder of the `nested` kind, in NumPy: residual BiLSTM layers over embeddings of word features."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np

from namkosh.components.rnn import DIRECTIONS, check_rnns, run_bidirectional_rnn
from namkosh.components.vocabulary import HashVocabulary
from namkosh.components.weights import (
    Weights,
    apply_linear,
    check_weights,
    get_linear_shapes,
    read_weights,
    write_weights,
)
from namkosh.core.array_types import Float32Array
from namkosh.features.words import WordFeatures
from namkosh.io.tensors import check_condition, check_shapes, read_tensors, write_tensors
from namkosh.languages import Language
from namkosh.text.batch import Batch

_STORED_WEIGHT_NAMES = {
    "feature_embeddings": "embeddings",
    "rnn_layers": "layers",
    "forward_rnn": "onward",
    "backward_rnn": "backward",
    "output_layer": "output",
}
_STORED_VOCABULARY_KEYS = {"feature_hashes": "hashes"}


@dataclass(frozen=True)
class BiLstmEncoder:
    features: WordFeatures
    vocabulary: HashVocabulary
    """The features that have an embedding. Row 0, for the others, is zero."""
    n_layers: int
    weights: Weights
    """The `state_dict` of a `BiLstmNetwork`."""

    @property
    def n_outputs(self) -> int:
        return len(self.weights["output_layer.bias"])

    def compute_emissions(self, batch: Batch) -> tuple[Float32Array, None]:
        """Return the decoder's input states. Shape: `(n_tokens, n_outputs)`."""
        weights = self.weights
        feature_hashes, vectors = self.features.extract_features(batch.words)
        embeddings = np.zeros((len(feature_hashes), weights["feature_embeddings"].shape[1]), np.float32)
        for template_rows in self.vocabulary.find_embedding_rows(feature_hashes).T:
            embeddings += weights["feature_embeddings"][template_rows]
        inputs = np.concatenate([embeddings, vectors * np.float32(np.sqrt(vectors.shape[1]))], 1)
        offsets = batch.tokens.sentence_offsets
        states = run_bidirectional_rnn(weights, "rnn_layers.0.", inputs, batch.tokens.word_ids, offsets)
        for layer in range(1, self.n_layers):
            states += run_bidirectional_rnn(weights, f"rnn_layers.{layer}.", states, np.arange(len(states)), offsets)
        return apply_linear(weights, "output_layer", states), None

    def save(self, directory: Path) -> dict[str, Any]:
        write_weights(directory / "weights.safetensors", self.weights, _STORED_WEIGHT_NAMES)
        tensors = {"feature_hashes": self.vocabulary.hashes}
        write_tensors(directory / "lexicon.safetensors", tensors, _STORED_VOCABULARY_KEYS)
        return {"n_layers": self.n_layers, "features": self.features.save(directory)}

    @classmethod
    def load(cls, directory: Path, settings: dict[str, Any], language: Language) -> Self:
        features = WordFeatures.load(directory, settings["features"])
        feature_hashes = read_tensors(directory / "lexicon.safetensors", _STORED_VOCABULARY_KEYS)["feature_hashes"]
        check_shapes(directory / "lexicon.safetensors", hashes=(feature_hashes, np.uint64, (None,)))
        vocabulary = HashVocabulary(feature_hashes)
        layer_count = int(settings["n_layers"])
        check_condition(directory / "part.json", layer_count > 0, f"n_layers is {layer_count}, expected at least 1")
        path = directory / "weights.safetensors"
        weights = read_weights(path, _STORED_WEIGHT_NAMES)
        sizes = check_weights(path, weights, {"feature_embeddings": (vocabulary.n_rows, "embedding_width")})
        width = sizes["embedding_width"] + features.vector_width
        for layer in range(layer_count):
            names = [f"rnn_layers.{layer}.{direction}" for direction in DIRECTIONS]
            width = 2 * check_rnns(path, weights, names, "lstm", width)
            # Residual connections give every layer the same output width.
            check_weights(path, weights, get_linear_shapes("output_layer", width, "n_outputs"))
        return cls(features, vocabulary, layer_count, weights)
