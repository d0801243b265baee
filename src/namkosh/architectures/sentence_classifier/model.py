"""Inference for the sentence classifier, in NumPy, as a tagger whose spans are whole sentences."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np

from namkosh.components.rnn import check_rnns, run_rnn
from namkosh.components.vocabulary import HashVocabulary
from namkosh.components.weights import (
    Weights,
    apply_linear,
    check_weights,
    get_linear_shapes,
    read_weights,
    write_weights,
)
from namkosh.core.array_types import Int32Array
from namkosh.features.vectors import compute_pattern_hashes
from namkosh.io.tensors import check_shapes, read_tensors, write_tensors
from namkosh.languages import Language
from namkosh.text.batch import Batch
from namkosh.text.spans import TokenSpans

_STORED_WEIGHT_NAMES = {"word_embeddings": "words", "lstm": "cell", "hidden_layer": "dense", "output_layer": "output"}
_STORED_VOCABULARY_KEYS = {"word_hashes": "words"}


def encode_tokens(vocabulary: HashVocabulary, batch: Batch) -> Int32Array:
    """Return each token's embedding row. Unknown words share row 0. Shape: `(n_tokens,)`."""
    return vocabulary.find_embedding_rows(compute_pattern_hashes(batch.words))[batch.tokens.word_ids]


@dataclass(frozen=True)
class SentenceClassifierTagger:
    labels: tuple[str, ...]
    vocabulary: HashVocabulary
    weights: Weights
    """The `state_dict` of a `SentenceClassifierNetwork`."""

    def predict_spans(self, batch: Batch) -> TokenSpans:
        """Return one span per sentence, with its most probable label and that label's probability."""
        weights = self.weights
        offsets = batch.tokens.sentence_offsets
        distinct_rows, input_ids = np.unique(encode_tokens(self.vocabulary, batch), return_inverse=True)
        states = run_rnn(weights, "lstm", weights["word_embeddings.weight"][distinct_rows], input_ids, offsets)
        hidden = np.maximum(apply_linear(weights, "hidden_layer", states[offsets[1:] - 1]), 0)
        logits = apply_linear(weights, "output_layer", hidden)
        max_probabilities = 1 / np.exp(logits - logits.max(1, keepdims=True)).sum(1)
        return TokenSpans(offsets[:-1], offsets[1:], logits.argmax(1).astype(np.int32), max_probabilities)

    def save(self, directory: Path) -> dict[str, Any]:
        write_weights(directory / "weights.safetensors", self.weights, _STORED_WEIGHT_NAMES)
        tensors = {"word_hashes": self.vocabulary.hashes}
        write_tensors(directory / "vocabulary.safetensors", tensors, _STORED_VOCABULARY_KEYS)
        return {"labels": self.labels}

    @classmethod
    def load(cls, directory: Path, settings: dict[str, Any], language: Language) -> Self:
        labels = tuple(settings["labels"])
        word_hashes = read_tensors(directory / "vocabulary.safetensors", _STORED_VOCABULARY_KEYS)["word_hashes"]
        check_shapes(directory / "vocabulary.safetensors", words=(word_hashes, np.uint64, (None,)))
        vocabulary = HashVocabulary(word_hashes)
        path = directory / "weights.safetensors"
        weights = read_weights(path, _STORED_WEIGHT_NAMES)
        sizes = check_weights(path, weights, {"word_embeddings.weight": (vocabulary.n_rows, "embedding_width")})
        state_width = check_rnns(path, weights, ["lstm"], "lstm", sizes["embedding_width"])
        shapes = get_linear_shapes("hidden_layer", state_width, "hidden_width")
        check_weights(path, weights, shapes | get_linear_shapes("output_layer", "hidden_width", len(labels)))
        return cls(labels, vocabulary, weights)
