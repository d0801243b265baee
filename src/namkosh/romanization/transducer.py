"""A neural transducer that spells one word in Latin letters.

Each source letter emits a chunk of zero or more Latin letters. A two-layer network chooses the chunk from the letters
around it, the word's first and last letters, the language and the chunks before it. Decoding is greedy, and runs on
all words of a batch at once.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from namkosh.core.array_types import Float32Array, Int32Array
from namkosh.io.tensors import read_tensors, write_tensors
from namkosh.text.characters import encode_code_points

LANGUAGES = ("bn", "as", "si", "hi")
WINDOW_RADIUS = 5
HISTORY_LENGTH = 3
"""How many earlier chunks the network sees. Chunk 0 is empty, and also pads the history."""

_BLOCK_SIZE = 128
_FIRST_INDIC = 0x0900  # Devanagari, followed by Bengali.
_FIRST_SINHALA = 0x0D80
N_LETTERS = 3 * _BLOCK_SIZE + 1
"""Letter 0 pads the window."""
_N_WORD_SLOTS = 3
N_LETTER_SLOTS = 2 * WINDOW_RADIUS + 1 + _N_WORD_SLOTS
_BATCH_WORDS = 128
_STORED_KEYS = {
    name: name
    for name in (
        *("letter_ids", "letter_embeddings", "chunk_embeddings", "language_embeddings"),
        *("hidden_weights", "hidden_bias", "output_weights", "output_bias", "chunks"),
    )
}


class TransducerWeights(NamedTuple):
    """The network. The embeddings of all inputs are summed to form its first layer."""

    letter_ids: Int32Array
    """From `encode_letters`' codes to the rows of `letter_embeddings`. Shape: `(N_LETTERS,)`."""
    letter_embeddings: Float32Array
    """Shape: `(N_LETTER_SLOTS, n_known_letters, width)`."""
    chunk_embeddings: Float32Array
    """Shape: `(HISTORY_LENGTH, n_chunks, width)`."""
    language_embeddings: Float32Array
    """Shape: `(len(LANGUAGES), width)`."""
    hidden_weights: Float32Array
    hidden_bias: Float32Array
    output_weights: Float32Array
    output_bias: Float32Array


def encode_letters(text: str) -> Int32Array:
    """Return a code from 1 to `N_LETTERS - 1` for each letter of the three scripts in `text`, and 0 for any other."""
    code_points = encode_code_points(text)
    codes = np.zeros(len(code_points), np.int32)
    for first, size, first_code in ((_FIRST_INDIC, 2 * _BLOCK_SIZE, 1), (_FIRST_SINHALA, _BLOCK_SIZE, 257)):
        is_in_block = (code_points >= first) & (code_points < first + size)
        codes[is_in_block] = code_points[is_in_block] - first + first_code
    return codes


def compute_letter_slots(words: Sequence[str]) -> Int32Array:
    """Return the letter codes that the network sees at each letter of `words`. Shape: `(n_letters, N_LETTER_SLOTS)`."""
    padding = " " * WINDOW_RADIUS
    codes = encode_letters(padding + padding.join(words) + padding)
    lengths = np.array([len(word) for word in words])
    word_ids = np.arange(len(words)).repeat(lengths)
    positions = np.arange(len(word_ids)) + WINDOW_RADIUS * (word_ids + 1)
    word_ends = (lengths.cumsum() + WINDOW_RADIUS * np.arange(1, len(words) + 1))[word_ids]
    window_positions = positions[:, None] + np.arange(-WINDOW_RADIUS, WINDOW_RADIUS + 1)
    word_positions = [word_ends - lengths[word_ids], word_ends - 2, word_ends - 1]
    return codes.take(np.column_stack([window_positions, *word_positions]))


class Transducer:
    """A trained network, and the Latin `chunks` that its outputs stand for."""

    def __init__(self, weights: TransducerWeights, chunks: Sequence[str]) -> None:
        self.weights = weights
        self.chunks = chunks

    @classmethod
    def load(cls, path: Path) -> Self:
        """Read the transducer that `save` wrote to `path`."""
        tensors = read_tensors(path, _STORED_KEYS)
        chunks = tensors.pop("chunks").tobytes().decode().split("\n")
        letter_ids = tensors.pop("letter_ids")
        parameters = {name: array.astype(np.float32) for name, array in tensors.items()}
        return cls(TransducerWeights(letter_ids, **parameters), chunks)

    def save(self, path: Path) -> None:
        """Write the transducer to `path`, in half precision."""
        tensors = {name: array.astype(np.float16) for name, array in self.weights._asdict().items()}
        tensors["letter_ids"] = self.weights.letter_ids
        tensors["chunks"] = np.frombuffer("\n".join(self.chunks).encode(), np.uint8)
        write_tensors(path, tensors, _STORED_KEYS)

    def transliterate_words(self, words: Sequence[str], language_ids: Sequence[int]) -> list[str]:
        """Return the lower-case spelling of each of `words`. `language_ids` are indices into `LANGUAGES`."""
        order = sorted(range(len(words)), key=lambda index: -len(words[index]))
        spellings = [""] * len(words)
        for start in range(0, len(order), _BATCH_WORDS):
            indices = order[start : start + _BATCH_WORDS]
            chunk_ids = self._decode_batch([words[index] for index in indices], [language_ids[i] for i in indices])
            for index, word_chunk_ids in zip(indices, chunk_ids.tolist(), strict=True):
                spellings[index] = "".join(map(self.chunks.__getitem__, word_chunk_ids))
        return spellings

    def _decode_batch(self, words: Sequence[str], language_ids: Sequence[int]) -> Int32Array:
        """Return the chunks of `words`, which are sorted longest first. Shape: `(n_words, max_length)`."""
        weights = self.weights
        lengths = np.array([len(word) for word in words])
        word_starts = lengths.cumsum() - lengths
        slots = weights.letter_ids[compute_letter_slots(words)]
        word_inputs = weights.language_embeddings[language_ids]
        for slot in range(N_LETTER_SLOTS - _N_WORD_SLOTS, N_LETTER_SLOTS):
            word_inputs += weights.letter_embeddings[slot, slots[word_starts, slot]]
        chunk_ids = np.zeros((len(words), HISTORY_LENGTH + lengths[0]), np.int32)
        for position in range(lengths[0]):
            n_active = np.count_nonzero(lengths > position)
            window = slots[word_starts[:n_active] + position]
            inputs = word_inputs[:n_active].copy()
            for slot in range(N_LETTER_SLOTS - _N_WORD_SLOTS):
                inputs += weights.letter_embeddings[slot].take(window[:, slot], axis=0)
            for slot in range(HISTORY_LENGTH):
                inputs += weights.chunk_embeddings[slot].take(chunk_ids[:n_active, position + slot], axis=0)
            hidden = np.maximum(np.maximum(inputs, 0) @ weights.hidden_weights + weights.hidden_bias, 0)
            logits = hidden @ weights.output_weights + weights.output_bias
            chunk_ids[:n_active, position + HISTORY_LENGTH] = logits.argmax(axis=1)
        return chunk_ids[:, HISTORY_LENGTH:]
