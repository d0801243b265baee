"""The training text of the `fast` kind as tensors, and the mini-batches that are drawn from it."""

from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from namkosh.architectures.fast.config import DropoutRates
from namkosh.architectures.fast.kernels import NON_ENTITY_FLAGS, WINDOW_RADIUS
from namkosh.architectures.fast.refinement import compute_stem_groups
from namkosh.architectures.fast.torch_module import FastNetwork, find_neighbors
from namkosh.core.array_types import Float32Array, HashArray
from namkosh.features.words import WordFeatures
from namkosh.text.batch import Batch
from namkosh.training.neural.batching import gather_tokens
from namkosh.training.neural.feature_counts import count_repeated_features
from namkosh.training.neural.tensors import to_tensor

_MIN_STEPS_PER_EPOCH = 40
_MIN_SEGMENTS_PER_EPOCH = 4 * _MIN_STEPS_PER_EPOCH
_SEGMENT_TOKENS = 400
"""With pooling, a longer text is trained on in segments of about this length. Without it, a segment is a sentence."""
_UNDROPPED_FEATURES = ("shape", "clue")
_RARE_FEATURE_DROPOUT = 0.8
"""Divided by a feature's count, this is its least dropout rate: new text has many features that training lacks."""
_OUTSIDE_TOKEN_WEIGHT = 0.03
"""What a token outside any entity counts for, beside one inside, when features are ranked."""


class LabelledBatch(NamedTuple):
    """All the training text: first the texts with gold annotation, and then those with a teacher's probabilities."""

    batch: Batch
    targets: NDArray[np.float16]
    """`(n_tokens, n_tags)`. A gold token has a weight, usually 1, for each tag that its annotation allows."""
    gold_text_count: int
    repeats: Float32Array
    """`(n_texts,)` how many times each text is seen in an epoch, on average."""


class TrainingBatch(NamedTuple):
    """The inputs and targets of one optimizer step. Gold sentences come first."""

    feature_rows: Tensor
    """`(n_words, n_templates)`, after feature dropout."""
    vectors: Tensor
    """`(n_words, vector_width)`"""
    window_word_ids: Tensor
    """`(n_tokens, WINDOW_SIZE)`, with `n_words` for padding."""
    sentence_ids: Tensor
    """`(n_tokens,)`, as are the next two."""
    group_ids: Tensor
    can_be_entity: Tensor
    """False for a word with `NON_ENTITY_FLAGS`."""
    targets: Tensor
    """`(n_tokens, n_tags)`"""
    gold_token_count: int


def select_features(data: LabelledBatch, features: WordFeatures, max_count: int) -> HashArray:
    """Return the sorted hashes of at most `max_count` features: those that are most frequent, above all in entities."""
    feature_hashes, _ = features.extract_features(data.batch.words)
    token_weights = 1 + _OUTSIDE_TOKEN_WEIGHT - data.targets[:, 0].astype(np.float32)
    hashes, weights = count_repeated_features(feature_hashes, data.batch.tokens.word_ids, token_weights)
    return np.sort(hashes[np.argsort(-weights, kind="stable")[:max_count]])


class TrainingDataset:
    """Draws mini-batches from `data`.

    Args:
        data: The training text.
        features: The extractor of word features. Its first template is the word itself.
        network: The source of the feature vocabulary and of the characters that pooling ignores.
        rates: The dropout rates of features and words.
        batch_words: The tokens in a step, or None to choose by the amount of text.
    """

    def __init__(
        self,
        data: LabelledBatch,
        features: WordFeatures,
        network: FastNetwork,
        rates: DropoutRates,
        batch_words: int | None,
    ) -> None:
        batch = data.batch
        tokens = batch.tokens
        self.batch_words = batch_words or min(max(batch.n_tokens // 400, 256), 2048)
        self._batch = batch
        self._word_dropout_rate = rates.words
        self._is_suffix_character = network.shape.is_suffix_character
        self._targets = to_tensor(data.targets)

        is_segment_start = np.ones(batch.n_sentences, np.bool_)
        if self._is_suffix_character is not None:
            text_starts = tokens.sentence_offsets[tokens.sentence_text_ids.searchsorted(tokens.sentence_text_ids)]
            part_numbers = (tokens.sentence_offsets[:-1] - text_starts) // _SEGMENT_TOKENS
            is_segment_start[1:] = (np.diff(tokens.sentence_text_ids) != 0) | (np.diff(part_numbers) != 0)
        self._segment_offsets = np.append(np.flatnonzero(is_segment_start), batch.n_sentences).astype(np.int32)
        segment_text_ids = tokens.sentence_text_ids[is_segment_start]
        self._segment_repeats = data.repeats[segment_text_ids]
        self._gold_segment_count = int(segment_text_ids.searchsorted(data.gold_text_count))

        feature_hashes, vectors = features.extract_features(batch.words)
        feature_rows = network.vocabulary.find_embedding_rows(feature_hashes)
        self._feature_rows = to_tensor(feature_rows)
        word_counts = np.bincount(tokens.word_ids, minlength=len(feature_rows))
        feature_counts = np.bincount(feature_rows.ravel(), word_counts.repeat(feature_rows.shape[1]))[feature_rows]
        dropout_rates = np.maximum(rates.features, _RARE_FEATURE_DROPOUT / np.maximum(feature_counts, 2))
        dropout_rates[:, [template.feature in _UNDROPPED_FEATURES for template in features.templates]] = 0
        self._dropout_rates = to_tensor(dropout_rates.astype(np.float32))
        subword_vectors = vectors
        if features.vectors:
            _, subword_vectors = features.vectors.drop_vocabulary().embed_words(batch.words)
        self._vectors = to_tensor(np.stack([vectors, subword_vectors], 1))
        """`(n_words, 2, vector_width)`: each word's vector, and the one that it would have out of vocabulary."""

    def sample_epoch(self, rng: np.random.Generator) -> list[NDArray[np.intp]]:
        """Return the segment ids of each step of one epoch, ascending within a step."""
        lengths = np.diff(self._batch.tokens.sentence_offsets[self._segment_offsets])
        repeats = np.floor(self._segment_repeats + rng.random(len(lengths))).astype(np.intp)
        segment_ids = rng.permutation(np.arange(len(lengths)).repeat(repeats))
        segment_ids = np.resize(segment_ids, max(len(segment_ids), _MIN_SEGMENTS_PER_EPOCH))
        step_count = max(_MIN_STEPS_PER_EPOCH, lengths[segment_ids].sum() // self.batch_words)
        return [np.sort(step) for step in np.array_split(segment_ids, min(len(segment_ids), step_count))]

    def build_batch(self, segment_ids: NDArray[np.intp]) -> TrainingBatch:
        """Gather the ascending `segment_ids`, and apply word and feature dropout with PyTorch's random state."""
        words = self._batch.words
        global_sentence_ids, segment_offsets = gather_tokens(self._segment_offsets, segment_ids)
        token_ids, sentence_offsets = gather_tokens(self._batch.tokens.sentence_offsets, global_sentence_ids)
        segment_token_offsets = sentence_offsets[segment_offsets]
        token_word_ids = self._batch.tokens.word_ids[token_ids]
        group_ids = np.zeros(len(token_ids), np.int32)
        if self._is_suffix_character is not None:
            token_segments = np.arange(len(segment_ids), dtype=np.int32).repeat(np.diff(segment_token_offsets))
            group_ids = compute_stem_groups(words, token_word_ids, token_segments, self._is_suffix_character)
        sentence_ids = to_tensor(np.arange(len(global_sentence_ids)).repeat(np.diff(sentence_offsets)))

        word_ids, local_word_ids = torch.unique(to_tensor(token_word_ids), return_inverse=True)
        dropout_rates = self._dropout_rates.index_select(0, word_ids)
        is_unknown = torch.rand(len(word_ids), device=word_ids.device) < self._word_dropout_rate
        is_dropped = torch.rand_like(dropout_rates) < dropout_rates
        is_dropped[:, 0] |= is_unknown
        all_tokens = torch.arange(len(token_ids), device=word_ids.device)
        window_tokens = find_neighbors(sentence_ids, all_tokens, range(-WINDOW_RADIUS, WINDOW_RADIUS + 1))
        return TrainingBatch(
            feature_rows=self._feature_rows.index_select(0, word_ids).long().masked_fill(is_dropped, 0),
            vectors=self._vectors.flatten(0, 1).index_select(0, 2 * word_ids + is_unknown),
            window_word_ids=torch.nn.functional.pad(local_word_ids, (0, 1), value=len(word_ids))[window_tokens],
            sentence_ids=sentence_ids,
            group_ids=to_tensor(group_ids).long(),
            can_be_entity=to_tensor(words.flags[token_word_ids] & NON_ENTITY_FLAGS == 0),
            targets=self._targets.index_select(0, to_tensor(token_ids)).float(),
            gold_token_count=int(segment_token_offsets[segment_ids.searchsorted(self._gold_segment_count)]),
        )
