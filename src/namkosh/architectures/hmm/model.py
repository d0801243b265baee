"""The name-class HMM of the Assamese chapter (section 4.4, after Bikel et al.).

Class 0 is "not a name". After each word, a sentence takes a *step*: it opens a class, stays in the current one, or
ends. The step depends on the current class and word (equation 4.5). A class's first word depends on that class and the
previous one (4.6), and each later word on the class and the previous word (4.7). A sentence starts in an extra class,
which has the last row of each table.
"""

from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np

from namkosh.architectures.hmm.tables import (
    END_COLUMN,
    STAY_COLUMN,
    BackOffs,
    Estimates,
    compute_bigram_keys,
    load_tables,
    save_tables,
)
from namkosh.core.array_types import Float32Array, Int32Array
from namkosh.decoding.tagset import TagSet
from namkosh.decoding.transitions import FORBIDDEN, Transitions
from namkosh.decoding.viterbi import decode_spans
from namkosh.features.words import WordFeatures
from namkosh.io.tensors import check_condition
from namkosh.kernels.jit import inline_kernel, kernel
from namkosh.kernels.simd import pad_to_simd_width
from namkosh.languages import Language
from namkosh.text.batch import Batch
from namkosh.text.spans import TokenSpans

_MIN_PROBABILITY = np.float32(1e-12)
_CHUNK_TOKEN_COUNT = 256
"""About how many tokens are decoded at a time. Each has a transition matrix, and those should fit in the cache."""
_MAX_SENTENCE_LENGTH = 2048


class HmmProbabilities(NamedTuple):
    """The HMM's distributions for the words of one batch.

    Attributes:
        start_steps: `(n_classes + 2,)`. P(step) at the start of a sentence.
        steps: `(n_words, n_classes + 1, n_classes + 2)`. P(step | word, class).
        words: `(n_words, n_classes)`. P(word | class).
        first_words: `(n_words, n_classes + 1, n_classes)`. P(first word of a class | previous class, class).
        later_words: `(n_tokens, n_classes)`. P(token's word | class, previous word).
        word_scales: `(n_words,)`. A factor on all of a word's potentials, which keeps them in the range of float32.
    """

    start_steps: Float32Array
    steps: Float32Array
    words: Float32Array
    first_words: Float32Array
    later_words: Float32Array
    word_scales: Float32Array


@inline_kernel
def _get_begin_tag(class_id: int) -> int:
    """Return the IOB2 tag id of a class's first token. `O` is 0, and a label's `B-` tag precedes its `I-` tag."""
    return max(2 * class_id - 1, 0)


@inline_kernel
def _set_transition(matrices: Float32Array, row: int, previous_class: int, tag: int, potential: np.float32) -> None:
    """Set the transitions from both tags of `previous_class` to `tag`, in the layout of `Transitions.matrices`."""
    potential = max(potential, _MIN_PROBABILITY)
    log_potential = np.log(potential)
    for previous_tag in range(_get_begin_tag(previous_class), 2 * previous_class + 1):
        matrices[row, 0, previous_tag, tag] = log_potential
        matrices[row, 1, tag, previous_tag] = log_potential
        matrices[row, 2, previous_tag, tag] = potential
        matrices[row, 3, tag, previous_tag] = potential


@inline_kernel
def _fill_transitions(
    probabilities: HmmProbabilities, token: int, word: int, previous_word: int, matrices: Float32Array, row: int
) -> None:
    """Write the transitions into `token` to `matrices[row]`."""
    class_count = probabilities.words.shape[1]
    steps = probabilities.steps
    scale = probabilities.word_scales[word]
    for previous_class in range(class_count):
        probability = (
            steps[previous_word, previous_class, STAY_COLUMN] * probabilities.later_words[token, previous_class]
        )
        _set_transition(matrices, row, previous_class, 2 * previous_class, probability * scale)
        first_class = 1 if previous_class == 0 else 0  # From `O` to `O` is the stay above.
        for class_id in range(first_class, class_count):
            first_word_probability = probabilities.first_words[word, previous_class, class_id]
            probability = steps[previous_word, previous_class, class_id] * first_word_probability
            _set_transition(matrices, row, previous_class, _get_begin_tag(class_id), probability * scale)


@kernel
def _fill_lattice(
    sentence_offsets: Int32Array,
    word_ids: Int32Array,
    probabilities: HmmProbabilities,
    matrices: Float32Array,
    emissions: Float32Array,
) -> None:
    """Write a transition matrix and a row of emissions for each token of consecutive sentences, starting at row 0.

    Words are scored on the transitions, so only a sentence's first and last tokens have nonzero emissions.
    """
    class_count = probabilities.words.shape[1]
    for sentence in range(len(sentence_offsets) - 1):
        start = sentence_offsets[sentence]
        end = sentence_offsets[sentence + 1]
        for token in range(start, end):
            row = token - sentence_offsets[0]
            emissions[row, : 2 * class_count - 1] = 0
            _fill_transitions(probabilities, token, word_ids[token], word_ids[max(token - 1, start)], matrices, row)
        first_word = word_ids[start]
        for class_id in range(class_count):
            begin_tag = _get_begin_tag(class_id)
            probability = probabilities.start_steps[class_id] * probabilities.first_words[first_word, -1, class_id]
            potential = max(probability * probabilities.word_scales[first_word], _MIN_PROBABILITY)
            emissions[start - sentence_offsets[0], begin_tag] += np.log(potential)
            end_probability = max(probabilities.steps[word_ids[end - 1], class_id, END_COLUMN], _MIN_PROBABILITY)
            for tag in range(begin_tag, 2 * class_id + 1):
                emissions[end - 1 - sentence_offsets[0], tag] += np.log(end_probability)


class HmmTagger:
    """Decodes the HMM as a chain of IOB2 tags. The first template of `word_features` must be the word itself."""

    def __init__(
        self, labels: list[str], word_features: WordFeatures, estimates: Estimates, back_offs: BackOffs
    ) -> None:
        self.word_features = word_features
        self.estimates = estimates
        self.back_offs = back_offs
        self._tag_set = TagSet.from_labels("IOB2", labels)
        self.labels = self._tag_set.labels
        tag_count = len(self._tag_set)
        self._scheme_transitions = Transitions.from_log_potentials(
            self._tag_set, np.zeros((tag_count, tag_count)), np.zeros((2, tag_count))
        )

    def compute_probabilities(self, batch: Batch) -> HmmProbabilities:
        estimates = self.estimates
        back_offs = self.back_offs
        feature_hashes, _ = self.word_features.extract_features(batch.words)
        word_hashes = feature_hashes[:, :1]
        word_ids = batch.tokens.word_ids

        log_odds = estimates.spelling.compute_tables(np.zeros_like(back_offs.class_priors), feature_hashes[:, 1:])
        odds = np.exp(log_odds - log_odds.max(2, keepdims=True))
        unseen_words = np.divide(back_offs.unseen_words * odds, odds @ back_offs.class_priors.T)
        words = estimates.words.compute_tables(unseen_words, word_hashes)
        bigram_keys = compute_bigram_keys(word_hashes[word_ids, 0])
        return HmmProbabilities(
            start_steps=back_offs.steps[-1].copy(),
            steps=estimates.steps.compute_tables(back_offs.steps, feature_hashes[:, back_offs.step_slots]),
            words=words[:, 0],
            first_words=estimates.first_words.compute_tables(back_offs.unseen_first_words * words, word_hashes),
            later_words=estimates.bigrams.compute_tables(words[word_ids].transpose(0, 2, 1), bigram_keys)[:, :, 0],
            word_scales=np.reciprocal(words[:, 0].max(1)),
        )

    def predict_spans(self, batch: Batch) -> TokenSpans:
        probabilities = self.compute_probabilities(batch)
        sentence_offsets = _split_long_sentences(batch, probabilities.words[:, 0] * probabilities.word_scales)
        target_offsets = [*range(0, batch.n_tokens, _CHUNK_TOKEN_COUNT), batch.n_tokens]
        chunk_sentences = np.unique(sentence_offsets.searchsorted(target_offsets))
        max_chunk_length = int(np.diff(sentence_offsets[chunk_sentences]).max(initial=0))
        transitions = self._scheme_transitions._replace(
            matrices=self._scheme_transitions.matrices.repeat(max_chunk_length, 0),
            matrix_ids=np.arange(max_chunk_length, dtype=np.int32),
        )
        emissions = pad_to_simd_width(np.zeros((max_chunk_length, len(self._tag_set)), np.float32), float(FORBIDDEN))

        chunk_spans = [TokenSpans.from_rows([])]
        for first_sentence, end_sentence in pairwise(chunk_sentences.tolist()):
            chunk_offsets = sentence_offsets[first_sentence : end_sentence + 1]
            start = chunk_offsets[0]
            _fill_lattice(chunk_offsets, batch.tokens.word_ids, probabilities, transitions.matrices, emissions)
            spans = decode_spans(
                emissions[: chunk_offsets[-1] - start], chunk_offsets - start, transitions, self._tag_set
            )
            chunk_spans.append(
                spans._replace(start_tokens=spans.start_tokens + start, end_tokens=spans.end_tokens + start)
            )
        return TokenSpans.concatenate(chunk_spans)

    def save(self, directory: Path) -> dict[str, Any]:
        save_tables(directory, self.estimates, self.back_offs)
        return {"labels": self.labels, "features": self.word_features.save(directory)}

    @classmethod
    def load(cls, directory: Path, settings: dict[str, Any], language: Language) -> Self:
        labels = settings["labels"]
        check_condition(directory, len(set(labels)) == len(labels), f"the labels {labels} are not distinct")
        word_features = WordFeatures.load(directory, settings["features"])
        return cls(labels, word_features, *load_tables(directory, len(labels) + 1, word_features.templates))


def _split_long_sentences(batch: Batch, outside_scores: Float32Array) -> Int32Array:
    """Return sentence offsets under which no sentence exceeds `_MAX_SENTENCE_LENGTH`, which bounds the memory used.

    A sentence is split between the two words with the highest `outside_scores`, of shape `(n_words,)`.
    """
    sentence_offsets = batch.tokens.sentence_offsets
    split_offsets = []
    for sentence in np.flatnonzero(np.diff(sentence_offsets) > _MAX_SENTENCE_LENGTH):
        start, end = sentence_offsets[sentence : sentence + 2]
        while end - start > _MAX_SENTENCE_LENGTH:
            search_start = start + _MAX_SENTENCE_LENGTH // 2
            scores = outside_scores[batch.tokens.word_ids[search_start : start + _MAX_SENTENCE_LENGTH]]
            start = search_start + 1 + (scores[:-1] + scores[1:]).argmax()
            split_offsets.append(start)
    return np.union1d(sentence_offsets, split_offsets).astype(np.int32) if split_offsets else sentence_offsets
