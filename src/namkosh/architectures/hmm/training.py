"""Estimating the HMM by counting (the Assamese chapter, equations 4.8 to 4.11).

The chapter backs off only from unseen events. Here each estimate is interpolated with its back-off by Witten-Bell
weights, so that a context seen once does not rule out every other event.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from namkosh.architectures.hmm.config import HmmConfig
from namkosh.architectures.hmm.model import HmmTagger
from namkosh.architectures.hmm.tables import (
    END_COLUMN,
    SCALE_COLUMN,
    STAY_COLUMN,
    BackOffs,
    Estimate,
    Estimates,
    SparseUpdates,
    compute_bigram_keys,
    find_step_slots,
)
from namkosh.core.array_types import BoolArray, Float32Array, HashArray, Int32Array
from namkosh.decoding.tagset import TagSet
from namkosh.features.words import FeatureTemplate, LexiconFeatures, WordFeatures
from namkosh.training.context import TrainingContext

type _Column = NDArray[Any]

_SPELLING_TEMPLATES = (
    *(FeatureTemplate("prefix", length) for length in range(2, 7)),
    *(FeatureTemplate("suffix", length) for length in range(1, 5)),
    *map(FeatureTemplate, ("shape", "digits", "length", "clue")),
)
_UNSEEN_WORD_RATIO = 16
"""The assumed number of unseen words for each distinct word of the training data. They share the reserved mass."""
_SPELLING_PSEUDO_COUNT = 2.0
_STEP_PSEUDO_COUNT = 0.5


class _ClassSequence(NamedTuple):
    """The gold states of the HMM. Each array has shape `(n_tokens,)`.

    Attributes:
        classes: Each token's class.
        previous_classes: The previous token's class, or `n_classes` at the start of a sentence.
        is_first: Whether the token is the first of a run of its class.
        next_steps: The column of the step after the token.
    """

    classes: Int32Array
    previous_classes: Int32Array
    is_first: BoolArray
    next_steps: _Column


class _WittenBellWeights(NamedTuple):
    """One row for each distinct pair of a context and an event.

    Attributes:
        indices: The index of one occurrence of the pair.
        probabilities: The event's discounted probability in the context.
        back_off_weights: The mass that the context reserves for its back-off.
    """

    indices: _Column
    probabilities: _Column
    back_off_weights: _Column


def train_tagger(context: TrainingContext, config: HmmConfig) -> HmmTagger:
    """Count the events of `context.batch`, and smooth the counts."""
    class_count = len(context.labels) + 1
    templates = [FeatureTemplate("word"), *(_SPELLING_TEMPLATES if config.spelling else ())]
    lexicons = LexiconFeatures.from_lexicons(context.language.lexicons, context.language.suffixes)
    word_features = WordFeatures(templates, lexicons)
    feature_hashes = word_features.extract_features(context.batch.words)[0][context.batch.tokens.word_ids]
    word_hashes = feature_hashes[:, 0]
    step_slots = find_step_slots(templates)
    sequence = _encode_classes(context, class_count)
    classes = sequence.classes
    is_first = sequence.is_first

    spelling, class_priors = _estimate_spelling(feature_hashes, classes, class_count, config.spelling)
    words, word_back_off = _estimate_words(
        word_hashes, np.zeros_like(classes), classes, (1, class_count), config.smoothing
    )
    first_words, first_word_back_off = _estimate_words(
        word_hashes[is_first],
        sequence.previous_classes[is_first],
        classes[is_first],
        (class_count + 1, class_count),
        config.smoothing,
    )
    estimates = Estimates(
        steps=_estimate_steps(feature_hashes[:, step_slots], sequence, config.smoothing),
        spelling=spelling,
        words=words,
        first_words=first_words,
        bigrams=_estimate_bigrams(compute_bigram_keys(word_hashes)[~is_first], classes[~is_first], config.smoothing),
    )
    back_offs = BackOffs(
        steps=_estimate_step_back_off(sequence, class_count),
        class_priors=class_priors,
        unseen_words=word_back_off / np.float32(_UNSEEN_WORD_RATIO * len(np.unique(word_hashes))),
        unseen_first_words=first_word_back_off,
        step_slots=step_slots,
    )
    return HmmTagger(list(context.labels), word_features, estimates, back_offs)


def _encode_classes(context: TrainingContext, class_count: int) -> _ClassSequence:
    sentence_offsets = context.batch.tokens.sentence_offsets
    step_count = class_count + 2
    tag_ids = context.encode_gold_tags(TagSet.from_labels("IOB2", context.labels))
    classes = (tag_ids + 1) // 2
    previous_classes = np.roll(classes, 1)
    previous_classes[sentence_offsets[:-1]] = class_count
    is_first = (tag_ids % 2 == 1) | (classes != previous_classes)
    next_steps = np.roll(np.where(is_first, classes, step_count + STAY_COLUMN), -1)
    next_steps[sentence_offsets[1:] - 1] = step_count + END_COLUMN
    return _ClassSequence(classes, previous_classes, is_first, next_steps)


def _compute_row_ids(*columns: _Column) -> _Column:
    """Return each row's rank among the sorted distinct rows of `columns`."""
    row_ids = np.zeros(len(columns[0]), np.int64)
    for column in columns:
        value_ids = np.unique(column, return_inverse=True)[1]
        row_ids = np.unique(row_ids * len(column) + value_ids, return_inverse=True)[1]
    return row_ids


def _compute_witten_bell(context_ids: _Column, events: _Column, smoothing: float) -> _WittenBellWeights:
    _, indices, counts = np.unique(_compute_row_ids(context_ids, events), return_index=True, return_counts=True)
    pair_context_ids = context_ids[indices]
    reserved_counts = smoothing * np.bincount(pair_context_ids)[pair_context_ids]
    totals = np.bincount(context_ids)[pair_context_ids] + reserved_counts
    return _WittenBellWeights(indices, counts / totals, reserved_counts / totals)


def _build_estimate(*groups: tuple[HashArray, ArrayLike, ArrayLike, ArrayLike]) -> Estimate:
    """Build an estimate from groups of keys, rows, columns and values. A cell that a key has twice counts once."""
    broadcast_groups = [np.broadcast_arrays(*group) for group in groups]
    keys, rows, columns, values = map(np.concatenate, zip(*broadcast_groups, strict=True))
    order = np.unique(_compute_row_ids(keys, rows, columns), return_index=True)[1]
    distinct_keys, starts = np.unique(keys[order], return_index=True)
    return Estimate(
        SparseUpdates(
            keys=distinct_keys,
            offsets=np.append(starts, len(order)).astype(np.int32),
            cells=np.stack([rows, columns], 1)[order].astype(np.int32),
            values=values[order].astype(np.float32),
        )
    )


def _estimate_steps(feature_hashes: HashArray, sequence: _ClassSequence, smoothing: float) -> Estimate:
    """Estimate equation 4.8, for the word before a step and for each of its features."""
    tokens, slots = feature_hashes.nonzero()
    keys = feature_hashes[tokens, slots]
    classes = sequence.classes[tokens]
    steps = sequence.next_steps[tokens]
    indices, probabilities, back_off_weights = _compute_witten_bell(_compute_row_ids(keys, classes), steps, smoothing)
    return _build_estimate(
        (keys[indices], classes[indices], SCALE_COLUMN, back_off_weights),
        (keys[indices], classes[indices], steps[indices], probabilities),
    )


def _estimate_step_back_off(sequence: _ClassSequence, class_count: int) -> Float32Array:
    """Estimate equation 4.11."""
    counts = np.full((class_count + 1, class_count + 2), _STEP_PSEUDO_COUNT, np.float32)
    counts[0, 0] = 0  # "Not a name" never reopens itself: it stays.
    counts[-1, STAY_COLUMN:] = 0  # No sentence is empty.
    np.add.at(counts, (sequence.classes, sequence.next_steps), 1)
    np.add.at(counts[-1], sequence.classes[sequence.previous_classes == class_count], 1)
    counts /= counts.sum(1, keepdims=True)
    return counts


def _estimate_words(
    word_hashes: HashArray, previous_classes: _Column, classes: _Column, table_shape: tuple[int, int], smoothing: float
) -> tuple[Estimate, Float32Array]:
    """Estimate equation 4.9 or, with one row, its back-off. Also return the mass that each cell reserves."""
    context_ids = _compute_row_ids(previous_classes, classes)
    indices, probabilities, back_off_weights = _compute_witten_bell(context_ids, word_hashes, smoothing)
    reserved_mass = np.ones(table_shape, np.float32)
    reserved_mass[previous_classes[indices], classes[indices]] = back_off_weights
    estimate = _build_estimate((word_hashes[indices], previous_classes[indices], classes[indices], probabilities))
    return estimate, reserved_mass


def _estimate_bigrams(bigram_keys: HashArray, classes: Int32Array, smoothing: float) -> Estimate:
    """Estimate equation 4.10."""
    previous_keys, pair_keys = bigram_keys.T
    context_ids = _compute_row_ids(previous_keys, classes)
    indices, probabilities, back_off_weights = _compute_witten_bell(context_ids, pair_keys, smoothing)
    return _build_estimate(
        (previous_keys[indices], classes[indices], SCALE_COLUMN, back_off_weights),
        (pair_keys[indices], classes[indices], 0, probabilities),
    )


def _estimate_spelling(
    feature_hashes: HashArray, classes: Int32Array, class_count: int, weight: float
) -> tuple[Estimate, Float32Array]:
    """Estimate the log-odds that each spelling feature adds to each class, times `weight`. Also return the priors.

    Unseen words resemble rare ones, so each distinct word counts once in each of its classes.
    """
    distinct_indices = np.unique(_compute_row_ids(feature_hashes[:, 0], classes), return_index=True)[1]
    spelling_hashes = feature_hashes[distinct_indices, 1:]
    classes = classes[distinct_indices]
    class_priors = (np.bincount(classes, minlength=class_count) + 1) / (len(classes) + class_count)
    words, slots = spelling_hashes.nonzero()
    keys, key_ids = np.unique(spelling_hashes[words, slots], return_inverse=True)
    counts = np.zeros((len(keys), class_count))
    np.add.at(counts, (key_ids, classes[words]), 1)
    rows, columns = counts.nonzero()
    log_odds = weight * np.log1p(counts[rows, columns] / (_SPELLING_PSEUDO_COUNT * class_priors[columns]))
    return _build_estimate((keys[rows], 0, columns, log_odds)), class_priors[None].astype(np.float32)
