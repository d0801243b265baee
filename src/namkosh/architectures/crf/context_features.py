"""CRF features from other taggers' tags and from a token's position (the FIRE paper, section 5)."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from namkosh.architectures.crf.noun_chunks import CHUNK_PATTERN
from namkosh.components.base import Tagger, save_component
from namkosh.components.cascade import load_named_taggers
from namkosh.core.array_types import BoolArray, HashArray, Int32Array, UInt8Array
from namkosh.io.tensors import check_condition
from namkosh.kernels.hashing import mix_hash
from namkosh.kernels.jit import kernel
from namkosh.languages import Language
from namkosh.text.batch import Batch
from namkosh.text.normalization import normalize_words
from namkosh.text.spans import TokenSpans

POS_TAGGER_NAME = "pos"
_POS_DERIVED_FEATURES = ("chunk", "verb")
_NO_WORD_CLASS = "-"

# These values are hashed into the features of saved models, so they cannot change.
_MAX_DISTANCE_FROM_START = 10
_MAX_DISTANCE_TO_END = 3
_OUTSIDE_SENTENCE = np.uint64(1)
_OUTSIDE_SPAN = np.uint64(2)


@kernel
def _hash_slots(salt: np.uint64, values: HashArray) -> None:
    """Mix `salt` and the slot's index into each nonzero item of the `(n_tokens, n_slots)` `values`, in place."""
    for token in range(len(values)):
        for slot in range(values.shape[1]):
            if values[token, slot]:
                values[token, slot] = mix_hash(mix_hash(salt, slot), values[token, slot])


class ContextFeatures:
    """A `TokenFeatures` component, which holds the taggers that its features need."""

    def __init__(
        self, feature_names: Sequence[str], taggers: Mapping[str, Tagger], word_classes: Mapping[str, str] | None = None
    ) -> None:
        """Select the features.

        Args:
            feature_names: Each is `position`, a key of `taggers` for that tagger's tags, or `chunk` or `verb`, which
                use the tagger `pos`. A name salts its feature's hashes.
            taggers: The taggers, by name.
            word_classes: The letter in `CHUNK_PATTERN` of each part of speech that has one.
        """
        self.feature_names = tuple(feature_names)
        self.taggers = dict(taggers)
        self.word_classes = dict(word_classes or {})
        self._salts = normalize_words(feature_names).hashes
        self._label_hashes = {name: normalize_words(tagger.labels).hashes for name, tagger in taggers.items()}
        pos_tags = taggers[POS_TAGGER_NAME].labels if POS_TAGGER_NAME in taggers else ()
        self._word_class_codes = np.array(
            [ord(self.word_classes.get(tag, _NO_WORD_CLASS)) for tag in pos_tags], np.uint8
        )

    def extract_features(self, batch: Batch) -> HashArray:
        predictions = {name: tagger.predict_spans(batch) for name, tagger in self.taggers.items()}
        tokens = _TokenColumns(batch)
        blocks = []
        for feature_name, salt in zip(self.feature_names, self._salts, strict=True):
            slots = self._compute_slots(feature_name, tokens, predictions)
            block = np.stack([slot.astype(np.uint64) for slot in slots], 1)
            _hash_slots(salt, block)
            blocks.append(block)
        return np.concatenate(blocks, 1)

    def _compute_slots(
        self, feature_name: str, tokens: _TokenColumns, predictions: Mapping[str, TokenSpans]
    ) -> Sequence[NDArray[Any]]:
        """Return the `(n_tokens,)` values of each slot of one feature."""
        if feature_name == "position":
            return tokens.compute_position_slots()
        if feature_name in _POS_DERIVED_FEATURES:
            pos_spans = predictions[POS_TAGGER_NAME]
            word_classes = np.full(len(tokens.indices), ord(_NO_WORD_CLASS), np.uint8)
            word_classes[pos_spans.start_tokens] = self._word_class_codes[pos_spans.label_ids]
            if feature_name == "chunk":
                return tokens.gather_window(tokens.encode_chunk_tags(word_classes), 1)
            return [tokens.find_nearest_verbs(word_classes == ord("V"))]
        spans = predictions[feature_name]
        tags = tokens.encode_tags(
            spans.start_tokens, spans.end_tokens, self._label_hashes[feature_name][spans.label_ids]
        )
        if feature_name != POS_TAGGER_NAME:
            return tokens.gather_window(tags, 1)
        window = tokens.gather_window(tags, 2)
        bigrams = [3 * window[1] + tags, 3 * window[3] + tags]
        return window + bigrams

    def save(self, directory: Path) -> dict[str, Any]:
        for name, tagger in self.taggers.items():
            save_component(tagger, directory / name)
        return {"features": self.feature_names, "taggers": list(self.taggers), "word_classes": self.word_classes}

    @classmethod
    def load(cls, directory: Path, settings: dict[str, Any], language: Language) -> Self:
        taggers = load_named_taggers(directory, settings["taggers"], language)
        available_names = {"position", *taggers, *(_POS_DERIVED_FEATURES if POS_TAGGER_NAME in taggers else ())}
        check_condition(directory, bool(settings["features"]), "the list of features is empty")
        for name in settings["features"]:
            check_condition(directory, name in available_names, f"the feature '{name}' has no tagger")
        return cls(settings["features"], taggers, settings["word_classes"])


class _TokenColumns:
    """Computes arrays of shape `(n_tokens,)` over one batch."""

    def __init__(self, batch: Batch) -> None:
        self._sentence_offsets = batch.tokens.sentence_offsets
        sentence_lengths = np.diff(self._sentence_offsets)
        self.indices = np.arange(batch.n_tokens)
        self._sentence_starts = self._sentence_offsets[:-1].repeat(sentence_lengths)
        self._sentence_ends = self._sentence_offsets[1:].repeat(sentence_lengths)
        self._word_hashes = batch.words.hashes[batch.tokens.word_ids]

    def compute_position_slots(self) -> list[NDArray[Any]]:
        """Return the sentence's first and penultimate words, and the token's capped distances from its two ends."""
        return [
            self._word_hashes[self._sentence_starts],
            self._word_hashes[np.maximum(self._sentence_ends - 2, self._sentence_starts)],
            1 + np.minimum(self.indices - self._sentence_starts, _MAX_DISTANCE_FROM_START),
            np.minimum(self._sentence_ends - self.indices, _MAX_DISTANCE_TO_END),
        ]

    def gather_values(self, values: HashArray, source_indices: NDArray[Any]) -> HashArray:
        """Return `values[source_indices]`, with `_OUTSIDE_SENTENCE` where an index leaves its token's sentence."""
        is_inside = (self._sentence_starts <= source_indices) & (source_indices < self._sentence_ends)
        return np.where(is_inside, values.take(source_indices, mode="clip"), _OUTSIDE_SENTENCE)

    def gather_window(self, values: HashArray, radius: int) -> list[HashArray]:
        """Return `values` at each offset from `-radius` to `radius`."""
        return [self.gather_values(values, self.indices + offset) for offset in range(-radius, radius + 1)]

    def encode_tags(self, start_tokens: Int32Array, end_tokens: Int32Array, label_codes: HashArray) -> HashArray:
        """Return a code for each token's BIOES tag: its span's label code, plus 1 if it is first and 2 if last."""
        tags = np.full(len(self.indices), _OUTSIDE_SPAN)
        lengths = end_tokens - start_tokens
        covered_tokens = np.arange(lengths.sum()) + (end_tokens - lengths.cumsum()).repeat(lengths)
        tags[covered_tokens] = label_codes.repeat(lengths)
        tags[start_tokens] += np.uint64(1)
        tags[end_tokens - 1] += np.uint64(2)
        return tags

    def encode_chunk_tags(self, word_classes: UInt8Array) -> HashArray:
        """Return the tag codes of the chunks that `CHUNK_PATTERN` finds in the ASCII letters `word_classes`."""
        letters = word_classes.tobytes().decode()
        chunks = [
            (*match.span(), 4 * (match.lastindex or 0))
            for start, end in pairwise(self._sentence_offsets.tolist())
            for match in CHUNK_PATTERN.finditer(letters, start, end)
        ]
        start_tokens, end_tokens, chunk_codes = np.array(chunks, np.int32).reshape(-1, 3).T
        return self.encode_tags(start_tokens, end_tokens, chunk_codes.astype(np.uint64))

    def find_nearest_verbs(self, is_verb: BoolArray) -> HashArray:
        """Return the hash of the sentence's nearest verb. A tie goes to the later: these languages are verb-final."""
        previous_verbs = np.maximum.accumulate(np.where(is_verb, self.indices, -1))
        next_verbs = np.minimum.accumulate(np.where(is_verb, self.indices, len(is_verb))[::-1])[::-1]
        is_next_closer = next_verbs - self.indices <= self.indices - previous_verbs
        uses_next = (next_verbs < self._sentence_ends) & ((previous_verbs < self._sentence_starts) | is_next_closer)
        return self.gather_values(self._word_hashes, np.where(uses_next, next_verbs, previous_verbs))
