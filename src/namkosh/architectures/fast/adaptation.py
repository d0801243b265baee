"""Teaching a trained `fast` model other labels, without losing those that it has.

A small corpus shows only what its own labels look like. Two further kinds of target keep the rest of the model:

- In the corpus, the initial model supplies the spans of the labels that the corpus does not mark.
- *Replay* text, labelled by the initial model, shows that ordinary words do not have the new labels. It is sampled from
  the model's own list of frequent words, so the user needs no other data.
"""

import logging
from collections.abc import Sequence
from itertools import batched, pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from namkosh.architectures.fast.dataset import LabelledBatch
from namkosh.architectures.fast.model import FastEmissionModel
from namkosh.components.chain import ChainTagger
from namkosh.components.serialization import SavedModel
from namkosh.core.array_types import BoolArray
from namkosh.decoding.tagset import TagSet
from namkosh.errors import NamkoshError
from namkosh.text.batch import Batch
from namkosh.text.normalization import WordArrays, normalize_words
from namkosh.text.spans import TokenSpans, align_gold_spans
from namkosh.training.context import TrainingContext
from namkosh.training.neural.batching import gather_tokens

logger = logging.getLogger(__name__)

_REPLAY_VOCABULARY_SIZE = 30_000
_REPLAY_SENTENCE_WORDS = 12
_REPLAY_WORDS_PER_FREQUENT_WORD = 10
_REPLAY_REPEATS = 0.35
"""The share of the replay text that one epoch sees."""
_SUBSTITUTED_SHARE = 0.1
"""For each sampled sentence, the replay text has this many of the corpus's, with other words in place of its spans."""
_SUBSTITUTED_TOKEN_SHARE = 0.25
_MIN_CORPUS_SHARE = 0.03
"""A smaller corpus is repeated until an epoch has this many of its tokens for each replayed one."""
_REPLAY_ZIPF_EXPONENT = 0.7
"""Below natural text's exponent of 1, so that the rarer words are replayed too."""
_PROBE_SENTENCE_COUNT = 2000
_SIMILARITY_QUANTILE = 0.998
"""Words whose vectors are more like the new labels' than this share are not replayed: they may have those labels."""


class InitialModel(NamedTuple):
    """The model that the setting `init` names."""

    tagger: ChainTagger
    emission_model: FastEmissionModel


def load_initial_model(model_name: str) -> InitialModel:
    tagger = SavedModel.load(model_name).tagger
    if not (isinstance(tagger, ChainTagger) and isinstance(tagger.emission_model, FastEmissionModel)):
        hint = "Name a shipped model or a trained `fast` one"
        raise NamkoshError(f"--init {model_name}", "the model is not a `fast` model", hint)
    return InitialModel(tagger, tagger.emission_model)


class Adaptation:
    """The targets and checks for training `initial_model` on a `context` whose labels differ from its own."""

    def __init__(self, context: TrainingContext, initial_model: InitialModel) -> None:
        self._context = context
        self._initial_model = initial_model
        initial_labels = initial_model.tagger.labels
        self.tag_set = TagSet.from_labels("BIOES", sorted({*context.labels, *initial_labels}))
        self._new_labels = [label for label in context.labels if label not in initial_labels]
        self._kept_labels = [label for label in initial_labels if label not in context.labels]
        self._is_in_new_span = np.zeros(context.batch.n_tokens, np.bool_)
        for start, end, _, _ in align_gold_spans(context.examples, context.batch, self._new_labels).to_rows():
            self._is_in_new_span[start:end] = True
        self._rng = np.random.default_rng(context.seed % 2**64)
        words = self._frequent_words = initial_model.emission_model.common_words[:_REPLAY_VOCABULARY_SIZE]
        self._probe = self._tokenize_sentences(self._sample_sentences(words, _PROBE_SENTENCE_COUNT, 1.0))
        self._expected_probe_spans = _list_spans(initial_model.tagger, self._probe)

    def extend_data(self, data: LabelledBatch, texts: Sequence[str], is_sentence: BoolArray) -> LabelledBatch:
        """Return `data`, which is `texts` with the corpus's tags, with the kept labels' spans and the replay text."""
        targets = self._widen_columns(data.targets, TagSet.from_labels("BIOES", self._context.labels))
        self._insert_kept_spans(data.batch, targets)
        words = self._select_replay_words()
        sentence_count = len(words) * _REPLAY_WORDS_PER_FREQUENT_WORD // _REPLAY_SENTENCE_WORDS
        sentences = self._sample_sentences([*words, *self._invent_words(words)], sentence_count, _REPLAY_ZIPF_EXPONENT)
        sentences += self._substitute_words(words, round(_SUBSTITUTED_SHARE * sentence_count))
        tagger = self._initial_model.tagger
        replay_targets = self._widen_columns(
            tagger.compute_marginals(self._tokenize_sentences(sentences)), tagger.tag_set
        )
        min_repeats = _MIN_CORPUS_SHARE * _REPLAY_REPEATS * len(replay_targets) / len(targets)
        return LabelledBatch(
            self._context.tokenizer([*texts, *sentences], np.append(is_sentence, np.ones(len(sentences), np.bool_))),
            np.concatenate([targets, replay_targets]),
            data.gold_text_count,
            np.append(data.repeats.clip(min=min_repeats), np.full(len(sentences), _REPLAY_REPEATS, np.float32)),
        )

    def compute_retention(self, tagger: ChainTagger) -> float:
        """Return the F1 of `tagger` against the initial model on sampled text, where a new label counts as an error."""
        spans = _list_spans(tagger, self._probe)
        total_count = len(spans) + len(self._expected_probe_spans)
        return 2 * len(spans & self._expected_probe_spans) / total_count if total_count else 1.0

    def log_summary(self, tagger: ChainTagger) -> None:
        """Report the dev F1 before and after training, and how `tagger` treats ordinary words."""
        context = self._context
        scores = (100 * context.compute_dev_f1(model) for model in (self._initial_model.tagger, tagger))
        logger.info("Strict F1 on dev for %s: %.1f before, %.1f after.", " ".join(context.dev.labels), *scores)
        if not self._probe.n_tokens:
            return
        logger.info(
            "On %s words of ordinary vocabulary, its spans agree with the initial model's at an F1 of %.1f.",
            f"{self._probe.n_tokens:,}",
            100 * self.compute_retention(tagger),
        )
        labels = [label for _, _, label in _list_spans(tagger, self._probe)]
        for label in self._new_labels:
            logger.info(
                "%s fires there %.1f times in 1,000 words.", label, 1000 * labels.count(label) / self._probe.n_tokens
            )

    def _widen_columns(self, targets: NDArray[np.floating], tag_set: TagSet) -> NDArray[np.float16]:
        widened = np.zeros((len(targets), len(self.tag_set)), np.float16)
        widened[:, [self.tag_set.tags.index(tag) for tag in tag_set.tags]] = targets
        return widened

    def _insert_kept_spans(self, batch: Batch, targets: NDArray[np.float16]) -> None:
        """Write to `targets` the initial model's spans of the kept labels, where they overlap no other span."""
        rows = [
            (start, end, self.tag_set.labels.index(label), 1.0)
            for start, end, label in _list_spans(self._initial_model.tagger, batch)
            if label in self._kept_labels and targets[start:end, 0].min() > 0.9
        ]
        tag_ids = self.tag_set.encode_spans(TokenSpans.from_rows(rows), batch.n_tokens)
        tokens = np.flatnonzero(tag_ids)
        targets[tokens] = np.eye(len(self.tag_set))[tag_ids[tokens]]

    def _select_replay_words(self) -> list[str]:
        """Return the frequent words, less those that the corpus gives a new label and those that resemble them."""
        batch = self._context.batch
        word_ids = batch.tokens.word_ids
        in_span = self._is_in_new_span
        is_labelled = 2 * np.bincount(word_ids, in_span) > np.bincount(word_ids)
        words = self._frequent_words
        normalized = normalize_words(words)
        is_excluded = np.isin(normalized.hashes, batch.words.hashes[is_labelled])
        if is_labelled.any() and words:
            similarities = self._compute_similarities(
                normalized, batch.words, np.where(is_labelled, np.bincount(word_ids, in_span), 0)
            )
            is_excluded |= similarities > np.quantile(similarities, _SIMILARITY_QUANTILE)
        return [word for word, flag in zip(words, is_excluded, strict=True) if not flag]

    def _compute_similarities(
        self, words: WordArrays, others: WordArrays, weights: NDArray[np.floating]
    ) -> NDArray[np.floating]:
        """Return the dot product of each of `words` with the weighted mean vector of `others`."""
        features = self._initial_model.emission_model.features
        centroid = np.sqrt(weights) @ features.extract_features(others)[1]
        return np.asarray(features.extract_features(words)[1] @ centroid)

    def _invent_words(self, words: Sequence[str]) -> list[str]:
        """Join the halves of random `words`, to show that a word does not have a new label merely for being unknown."""
        pairs = self._rng.choice(len(words), (len(words), 2)).tolist() if words else []
        return [
            words[first][: len(words[first]) // 2 + 1] + words[second][len(words[second]) // 2 :]
            for first, second in pairs
        ]

    def _substitute_words(self, words: Sequence[str], count: int) -> list[str]:
        """Return `count` sentences of the corpus, with `words` for the tokens of new labels and for some others.

        They show that a new label's usual context does not give it to an ordinary word.
        """
        batch = self._context.batch
        offsets = batch.tokens.sentence_offsets
        token_ids, sampled_offsets = gather_tokens(offsets, self._rng.integers(batch.n_sentences, size=count))
        is_replaced = self._is_in_new_span[token_ids] | (self._rng.random(len(token_ids)) < _SUBSTITUTED_TOKEN_SHARE)
        tokens = np.array(batch.get_token_texts(), object)[token_ids]
        tokens[is_replaced] = self._sample_words(words, int(is_replaced.sum()), _REPLAY_ZIPF_EXPONENT)
        return [" ".join(tokens[start:end]) for start, end in pairwise(sampled_offsets)]

    def _sample_words(self, words: Sequence[str], count: int, zipf_exponent: float) -> list[str]:
        """Return `count` independent draws from `words`, which are in order of frequency."""
        if not words:
            return []
        weights = (np.arange(len(words)) + 3.0) ** -zipf_exponent
        return [words[index] for index in self._rng.choice(len(words), count, p=weights / weights.sum())]

    def _sample_sentences(self, words: Sequence[str], count: int, zipf_exponent: float) -> list[str]:
        draws = self._sample_words(words, count * _REPLAY_SENTENCE_WORDS, zipf_exponent)
        return list(map(" ".join, batched(draws, _REPLAY_SENTENCE_WORDS, strict=True)))

    def _tokenize_sentences(self, sentences: Sequence[str]) -> Batch:
        return self._context.tokenizer(sentences, np.ones(len(sentences), np.bool_))


def _list_spans(tagger: ChainTagger, batch: Batch) -> set[tuple[int, int, str]]:
    return {(start, end, tagger.labels[label_id]) for start, end, label_id, _ in tagger.predict_spans(batch).to_rows()}
