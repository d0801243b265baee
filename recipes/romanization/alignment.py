"""Alignment of each letter of an Indic word with a chunk of its Latin spelling, by expectation maximization."""

from collections.abc import Sequence

import numba
import numpy as np

from namkosh.romanization.transducer import N_LETTERS, encode_letters

MAX_CHUNK_LENGTH = 4
_LENGTH_PRIOR = np.array([0.3, 1.0, 0.5, 0.05, 0.005])
"""The weight of a chunk of each length. Without it, expectation maximization prefers a few long chunks."""
_MAX_LATIN_LENGTH = 30
_N_CHUNK_CODES = 27**MAX_CHUNK_LENGTH
_MIN_PROBABILITY = 1e-9


class Aligner:
    """Holds p(chunk | letter), fitted on `(word, spelling)` pairs. A spelling consists of the letters a to z."""

    def __init__(self, pairs: Sequence[tuple[str, str]], n_iterations: int = 8) -> None:
        letters, chunk_codes = _encode_pairs(pairs)
        code_counts = np.bincount(chunk_codes[chunk_codes >= 0], minlength=_N_CHUNK_CODES)
        self._chunk_codes = (code_counts >= 5).nonzero()[0]
        # Unknown chunks, and the code -1, share the last column.
        self._columns = np.full(_N_CHUNK_CODES + 1, len(self._chunk_codes), np.int32)
        self._columns[self._chunk_codes] = np.arange(len(self._chunk_codes))
        self._probabilities = np.ones((N_LETTERS, len(self._chunk_codes) + 1))
        lengths = _measure_pairs(pairs)
        for _ in range(n_iterations):
            counts = np.zeros_like(self._probabilities)
            _add_expected_counts(letters, self._columns[chunk_codes], lengths, self._probabilities, counts)
            counts[:, -1] = 0
            self._probabilities = counts / (counts.sum(axis=1, keepdims=True) + 1e-9) + _MIN_PROBABILITY

    def align_pairs(self, pairs: Sequence[tuple[str, str]]) -> tuple[list[list[str]], np.ndarray]:
        """Return each pair's best chunks, one for each letter, and their mean log probability."""
        letters, chunk_codes = _encode_pairs(pairs)
        chunk_ends = np.zeros(letters.shape, np.int32)
        scores = np.zeros(len(pairs))
        lengths = _measure_pairs(pairs)
        _find_best_paths(letters, self._columns[chunk_codes], lengths, self._probabilities, chunk_ends, scores)
        chunk_lists = [
            [spelling[start:end] for start, end in zip([0, *ends], ends[: len(word)], strict=False)]
            for (word, spelling), ends in zip(pairs, chunk_ends.tolist(), strict=True)
        ]
        return chunk_lists, scores / lengths[:, 0]


def is_alignable(word: str, spelling: str) -> bool:
    """Return whether the aligner accepts a pair."""
    is_plain = spelling.isascii() and spelling.isalpha() and spelling.islower()
    return is_plain and 0 < len(word) <= _MAX_LATIN_LENGTH and len(spelling) <= _MAX_LATIN_LENGTH


def _measure_pairs(pairs: Sequence[tuple[str, str]]) -> np.ndarray:
    return np.array([(len(word), len(spelling)) for word, spelling in pairs], np.int32)


def _encode_pairs(pairs: Sequence[tuple[str, str]]) -> tuple[np.ndarray, np.ndarray]:
    """Return the letter codes, and the base-27 code of the chunk at each `(pair, start, length)`, or -1."""
    width = _MAX_LATIN_LENGTH + MAX_CHUNK_LENGTH + 1
    letters = encode_letters("".join(word.ljust(_MAX_LATIN_LENGTH) for word, _ in pairs)).reshape(len(pairs), -1)
    text = "".join(spelling.ljust(width, "`") for _, spelling in pairs)
    digits = np.frombuffer(text.encode(), np.uint8).reshape(len(pairs), width) - ord("`")
    chunk_codes = np.zeros((len(pairs), _MAX_LATIN_LENGTH + 1, MAX_CHUNK_LENGTH + 1), np.int32)
    for length in range(1, MAX_CHUNK_LENGTH + 1):
        last_digits = digits[:, length - 1 : length + _MAX_LATIN_LENGTH]
        chunk_codes[:, :, length] = np.where(last_digits > 0, 27 * chunk_codes[:, :, length - 1] + last_digits, -1)
    return letters, chunk_codes


@numba.njit
def _add_expected_counts(letters, columns, lengths, probabilities, counts):
    for pair in range(len(letters)):
        n_letters, n_latin = lengths[pair]
        forward = np.zeros((n_letters + 1, n_latin + 1))
        backward = np.zeros((n_letters + 1, n_latin + 1))
        forward[0, 0] = backward[n_letters, n_latin] = 1
        for index in range(n_letters):
            for start in range(n_latin + 1):
                for length in range(min(MAX_CHUNK_LENGTH, n_latin - start) + 1):
                    weight = probabilities[letters[pair, index], columns[pair, start, length]] * _LENGTH_PRIOR[length]
                    forward[index + 1, start + length] += forward[index, start] * weight
        total = forward[n_letters, n_latin]
        for index in range(n_letters - 1 if total > 0 else -1, -1, -1):
            for start in range(n_latin + 1):
                for length in range(min(MAX_CHUNK_LENGTH, n_latin - start) + 1):
                    cell = letters[pair, index], columns[pair, start, length]
                    weight = probabilities[cell] * _LENGTH_PRIOR[length] * backward[index + 1, start + length]
                    backward[index, start] += weight
                    counts[cell] += forward[index, start] * weight / total


@numba.njit
def _find_best_paths(letters, columns, lengths, probabilities, chunk_ends, scores):
    for pair in range(len(letters)):
        n_letters, n_latin = lengths[pair]
        best = np.zeros((n_letters + 1, n_latin + 1))
        backpointers = np.zeros((n_letters + 1, n_latin + 1), np.int32)
        best[0, 0] = 1
        for index in range(n_letters):
            for start in range(n_latin + 1):
                for length in range(min(MAX_CHUNK_LENGTH, n_latin - start) + 1):
                    probability = best[index, start] * probabilities[letters[pair, index], columns[pair, start, length]]
                    if probability > best[index + 1, start + length]:
                        best[index + 1, start + length] = probability
                        backpointers[index + 1, start + length] = start
        scores[pair] = np.log(best[n_letters, n_latin] + 1e-300)
        end = n_latin
        for index in range(n_letters, 0, -1):
            chunk_ends[pair, index - 1] = end
            end = backpointers[index, end]
