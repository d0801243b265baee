"""Stacking: a CRF whose features include the tags of base taggers trained on the same data.

A base tagger has memorized the names of its training data, so a CRF would learn to trust nothing else. The CRF is
therefore fitted on out-of-fold predictions, in which each sentence is tagged by a copy that was not trained on it.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from itertools import compress
from typing import NamedTuple, Self, cast

import numpy as np

from namkosh.architectures.crf.config import CrfConfig
from namkosh.architectures.crf.context_features import ContextFeatures
from namkosh.architectures.crf.fitting import fit_crf
from namkosh.architectures.crf.model import LinearEmissionModel, TokenFeatures
from namkosh.components.base import Tagger
from namkosh.components.chain import ChainTagger
from namkosh.corpus import compute_fingerprint
from namkosh.features.words import WordFeatures
from namkosh.text.batch import Batch
from namkosh.text.spans import TokenSpans
from namkosh.training.context import TrainingContext

type BaseTrainer = Callable[[TrainingContext], Tagger]

_FOLD_COUNT = 5


class OutOfFoldPredictions(NamedTuple):
    """Fixed spans over the training batch, which replace a base tagger while the CRF is fitted. It is never saved."""

    labels: tuple[str, ...]
    spans: TokenSpans

    @classmethod
    def from_spans(cls, spans: Sequence[tuple[int, int, str]]) -> Self:
        """Build the predictions from rows of start token, end token and label."""
        labels = tuple(sorted({label for _, _, label in spans}))
        return cls(labels, TokenSpans.from_rows((start, end, labels.index(label), 1) for start, end, label in spans))

    def predict_spans(self, batch: Batch) -> TokenSpans:
        return self.spans


class StackedTaggers:
    """Base taggers trained on all of `context`, and their out-of-fold predictions on it."""

    def __init__(self, context: TrainingContext, trainers: Mapping[str, BaseTrainer]) -> None:
        self.taggers = {name: trainer(context) for name, trainer in trainers.items()}
        self._out_of_fold_predictions = _predict_out_of_fold(context, trainers) if trainers else {}

    def fit_crf(
        self,
        context: TrainingContext,
        config: CrfConfig,
        word_features: WordFeatures,
        token_features: Sequence[TokenFeatures],
    ) -> ChainTagger:
        """Fit a CRF with the base taggers' tags as features. `context` must have their texts, with any labels."""
        training_features = [*token_features, *_build_tag_features(self._out_of_fold_predictions)]
        fitted = fit_crf(context, config, word_features, training_features)
        assert isinstance(fitted.emission_model, LinearEmissionModel)
        inference_features = [*token_features, *_build_tag_features(self.taggers)]
        emission_model = LinearEmissionModel(word_features, fitted.emission_model.weights, inference_features)
        return ChainTagger(fitted.tag_set, emission_model, fitted.transitions, fitted.boundary_transitions)


def _predict_out_of_fold(context: TrainingContext, trainers: Mapping[str, BaseTrainer]) -> dict[str, Tagger]:
    example_folds = np.array([_get_fold(example.text) for example in context.examples])
    spans_by_tagger: dict[str, list[tuple[int, int, str]]] = {name: [] for name in trainers}
    for fold in range(_FOLD_COUNT):
        fold_context = _exclude_fold(context, fold)
        if not any(example.spans for example in fold_context.examples):
            continue
        for name, trainer in trainers.items():
            tagger = trainer(fold_context)
            spans = tagger.predict_spans(context.batch)
            is_in_fold = example_folds[context.batch.get_text_ids(spans.start_tokens)] == fold
            for start, end, label_id, _ in compress(spans.to_rows(), is_in_fold):
                spans_by_tagger[name].append((start, end, tagger.labels[label_id]))
    return {name: cast(Tagger, OutOfFoldPredictions.from_spans(rows)) for name, rows in spans_by_tagger.items()}


def _get_fold(text: str) -> int:
    return compute_fingerprint(text) % _FOLD_COUNT


def _exclude_fold(context: TrainingContext, fold: int) -> TrainingContext:
    corpora = tuple(
        replace(corpus, examples=tuple(example for example in corpus.examples if _get_fold(example.text) != fold))
        for corpus in context.corpora
    )
    return replace(context, corpora=corpora)


def _build_tag_features(taggers: Mapping[str, Tagger]) -> list[ContextFeatures]:
    return [ContextFeatures(list(taggers), taggers)] if taggers else []
