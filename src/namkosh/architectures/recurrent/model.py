"""Inference for the `recurrent` kind, in NumPy: word embeddings and a character CNN under a BiGRU or BiLSTM."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np

from namkosh.components.rnn import DIRECTIONS, GATE_COUNTS, check_rnns, run_bidirectional_rnn
from namkosh.components.vocabulary import HashVocabulary
from namkosh.components.weights import (
    Weights,
    apply_linear,
    check_weights,
    get_linear_shapes,
    read_weights,
    write_weights,
)
from namkosh.core.array_types import Float32Array, Int32Array
from namkosh.features.vectors import WordVectors, compute_pattern_hashes
from namkosh.io.tensors import check_condition, check_shapes, read_tensors, write_tensors
from namkosh.languages import Language
from namkosh.text.batch import Batch
from namkosh.text.characters import UPPER
from namkosh.text.normalization import WordArrays

MAX_CHARACTERS = 20
"""The length of the character CNN's input, with a start and an end marker. A longer word loses its middle."""
CNN_KERNEL_SIZE = 3
_PADDING_ID, _START_ID, _CAPITALIZED_START_ID, _END_ID, _UNKNOWN_ID, _SPECIAL_ID_COUNT = range(6)

_STORED_WEIGHT_NAMES = {
    "word_embeddings": "words",
    "vector_mean": "centre",
    "vector_scale": "stretch",
    "character_embeddings": "letters",
    "character_cnn": "convolution",
    "rnn.forward_rnn": "onward",
    "rnn.backward_rnn": "backward",
    "hidden_layer": "dense",
    "output_layer": "output",
}
_STORED_VOCABULARY_KEYS = {"word_hashes": "words", "alphabet": "alphabet"}


class WordInputs(NamedTuple):
    """The network's inputs for each distinct word."""

    embedding_rows: Int32Array
    """`(n_words,)` rows of the word embeddings. Unknown words share row 0."""
    vectors: Float32Array
    """`(n_words, vector_width)` pretrained vectors."""
    character_ids: Int32Array
    """`(n_words, MAX_CHARACTERS)` rows of the character embeddings."""


@dataclass(frozen=True)
class RecurrentVocabulary:
    words: HashVocabulary
    """The pattern hashes of the words that have an embedding."""
    alphabet: Int32Array
    """The sorted code points that have an embedding."""
    vectors: WordVectors | None

    @property
    def n_character_ids(self) -> int:
        return len(self.alphabet) + _SPECIAL_ID_COUNT

    def encode_words(self, words: WordArrays) -> WordInputs:
        vectors = self.vectors.embed_words(words)[1] if self.vectors else np.empty((words.n_words, 0), np.float32)
        embedding_rows = self.words.find_embedding_rows(compute_pattern_hashes(words))
        return WordInputs(embedding_rows, vectors, self._encode_characters(words))

    def _encode_characters(self, words: WordArrays) -> Int32Array:
        alphabet_indices = self.alphabet.searchsorted(words.code_points).clip(max=len(self.alphabet) - 1)
        is_known = self.alphabet[alphabet_indices] == words.code_points
        code_point_ids = np.where(is_known, alphabet_indices + _SPECIAL_ID_COUNT, _UNKNOWN_ID)

        lengths = np.diff(words.offsets)[:, None] - 1
        skipped_counts = np.maximum(lengths + 2 - MAX_CHARACTERS, 0)
        columns = np.arange(MAX_CHARACTERS)
        positions = columns - 1 + np.where(columns >= MAX_CHARACTERS // 2, skipped_counts, 0)
        character_ids = code_point_ids.take(words.offsets[:-1, None] + positions, mode="clip")
        character_ids[positions > lengths] = _PADDING_ID
        character_ids[positions == lengths] = _END_ID
        character_ids[:, 0] = np.where(words.flags & UPPER, _CAPITALIZED_START_ID, _START_ID)
        return character_ids.astype(np.int32)


@dataclass(frozen=True)
class RecurrentEmissionModel:
    cell: str
    """`gru` or `lstm`."""
    vocabulary: RecurrentVocabulary
    weights: Weights
    """The `state_dict` of a `RecurrentNetwork`, without its CRF."""

    @property
    def n_outputs(self) -> int:
        return len(self.weights["output_layer.bias"])

    def compute_emissions(self, batch: Batch) -> tuple[Float32Array, None]:
        """Return emissions of shape `(n_tokens, n_tags)`."""
        tokens = batch.tokens
        embeddings = self._embed_words(self.vocabulary.encode_words(batch.words))
        states = run_bidirectional_rnn(self.weights, "rnn.", embeddings, tokens.word_ids, tokens.sentence_offsets)
        if "hidden_layer.weight" in self.weights:
            states = np.maximum(apply_linear(self.weights, "hidden_layer", states), 0)
        return apply_linear(self.weights, "output_layer", states), None

    def _embed_words(self, inputs: WordInputs) -> Float32Array:
        """Return the RNN's input for each distinct word. Shape: `(n_words, embedding_width + n_filters)`."""
        weights = self.weights
        embeddings = weights["word_embeddings.weight"][inputs.embedding_rows]
        if self.vocabulary.vectors:
            standardized_vectors = (inputs.vectors - weights["vector_mean"]) * weights["vector_scale"]
            embeddings += np.where(inputs.vectors.any(1, keepdims=True), standardized_vectors, 0)
        if "character_embeddings.weight" in weights:
            return np.concatenate([embeddings, self._apply_character_cnn(inputs.character_ids)], 1)
        return embeddings

    def _apply_character_cnn(self, character_ids: Int32Array) -> Float32Array:
        """Return the max-pooled filters of each word. Shape: `(n_words, n_filters)`."""
        weights = self.weights
        # (CNN_KERNEL_SIZE, n_character_ids, n_filters): each character's contribution at each kernel position.
        projections = weights["character_embeddings.weight"] @ weights["character_cnn.weight"].T
        pooled = np.full((len(character_ids), projections.shape[2]), -np.inf, np.float32)
        for start in range(MAX_CHARACTERS - CNN_KERNEL_SIZE + 1):
            outputs = sum(table[character_ids[:, start + position]] for position, table in enumerate(projections))
            np.maximum(pooled, outputs, out=pooled)
        return np.tanh(pooled + weights["character_cnn.bias"])

    def save(self, directory: Path) -> dict[str, Any]:
        vocabulary = self.vocabulary
        write_weights(directory / "weights.safetensors", self.weights, _STORED_WEIGHT_NAMES)
        tensors: dict[str, Any] = {"word_hashes": vocabulary.words.hashes, "alphabet": vocabulary.alphabet}
        write_tensors(directory / "vocabulary.safetensors", tensors, _STORED_VOCABULARY_KEYS)
        if vocabulary.vectors:
            vocabulary.vectors.save(directory / "vectors.safetensors")
        return {"cell": self.cell, "has_vectors": vocabulary.vectors is not None}

    @classmethod
    def load(cls, directory: Path, settings: dict[str, Any], language: Language) -> Self:
        vectors = WordVectors.load(directory / "vectors.safetensors") if settings["has_vectors"] else None
        vocabulary = _load_vocabulary(directory / "vocabulary.safetensors", vectors)
        cell = settings["cell"]
        check_condition(directory / "part.json", cell in GATE_COUNTS, f"cell is {cell!r}, expected 'gru' or 'lstm'")
        weights = read_weights(directory / "weights.safetensors", _STORED_WEIGHT_NAMES)
        _check_network(directory / "weights.safetensors", weights, cell, vocabulary)
        return cls(cell, vocabulary, weights)


def _load_vocabulary(path: Path, vectors: WordVectors | None) -> RecurrentVocabulary:
    tensors = read_tensors(path, _STORED_VOCABULARY_KEYS)
    word_hashes = tensors["word_hashes"]
    alphabet = tensors["alphabet"]
    check_shapes(path, words=(word_hashes, np.uint64, (None,)), alphabet=(alphabet, np.int32, (None,)))
    check_condition(path, len(alphabet) > 0, "'alphabet' is empty")
    return RecurrentVocabulary(HashVocabulary(word_hashes), alphabet, vectors)


def _check_network(path: Path, weights: Weights, cell: str, vocabulary: RecurrentVocabulary) -> None:
    """Raise `NamkoshError` unless each layer's input width is the output width of the layer below."""
    embedding_shape = (vocabulary.words.n_rows, vocabulary.vectors.width if vocabulary.vectors else "width")
    check_weights(path, weights, {"word_embeddings.weight": embedding_shape})
    width = weights["word_embeddings.weight"].shape[1]
    if vocabulary.vectors:
        check_weights(path, weights, {"vector_mean": (width,), "vector_scale": (1,)})
    if "character_embeddings.weight" in weights:
        sizes = check_weights(
            path,
            weights,
            {
                "character_embeddings.weight": (vocabulary.n_character_ids, "character_width"),
                "character_cnn.weight": ("n_filters", "character_width", CNN_KERNEL_SIZE),
                "character_cnn.bias": ("n_filters",),
            },
        )
        width += sizes["n_filters"]
    width = 2 * check_rnns(path, weights, [f"rnn.{direction}" for direction in DIRECTIONS], cell, width)
    if "hidden_layer.weight" in weights:
        width = check_weights(path, weights, get_linear_shapes("hidden_layer", width, "width"))["width"]
    check_weights(path, weights, get_linear_shapes("output_layer", width, "n_tags"))
