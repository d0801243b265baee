"""Platt scaling of span scores on the dev set."""

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize

from namkosh.components.chain import ChainTagger
from namkosh.text.batch import iter_batches
from namkosh.text.spans import align_gold_spans, tokenize_examples
from namkosh.training.context import TrainingContext

_IDENTITY = (1, 0)
"""The slope and intercept that leave scores unchanged."""
_L2_PENALTY = 5.0
"""The penalty on the distance from `_IDENTITY`, which keeps a small dev set from moving the scores far."""
_MIN_SLOPE = 0.1
_EPSILON = 1e-6


def calibrate_tagger(tagger: ChainTagger, context: TrainingContext) -> ChainTagger:
    """Return a copy of `tagger` that predicts the same spans, with scores fitted to its precision on `context.dev`."""
    scores, is_correct = np.array(_score_dev_predictions(tagger, context)).reshape(-1, 2).T
    scores = scores.clip(_EPSILON, 1 - _EPSILON)
    logits = np.log(scores / (1 - scores))
    signs = np.where(is_correct, 1, -1)

    def compute_loss(parameters: NDArray[np.float64]) -> float:
        slope, intercept = parameters
        log_loss = np.logaddexp(0, -signs * (slope * logits + intercept)).sum()
        return float(log_loss + _L2_PENALTY * np.square(parameters - _IDENTITY).sum())

    slope, intercept = minimize(compute_loss, _IDENTITY, bounds=[(_MIN_SLOPE, None), (None, None)]).x.tolist()
    calibration = (round(slope, 4), round(intercept, 4))
    return ChainTagger(
        tagger.tag_set, tagger.emission_model, tagger.transitions, tagger.boundary_transitions, calibration
    )


def _score_dev_predictions(tagger: ChainTagger, context: TrainingContext) -> list[tuple[float, bool]]:
    """Return the score and correctness of each span predicted on dev with a label that dev annotates."""
    outcomes = []
    for examples in iter_batches(context.dev.examples, lambda example: len(example.text)):
        batch = tokenize_examples(examples, context.tokenizer)
        gold_spans = {row[:3] for row in align_gold_spans(examples, batch, tagger.labels).to_rows()}
        for start, end, label_id, score in tagger.predict_spans(batch).to_rows():
            if tagger.labels[label_id] in context.dev.labels:
                outcomes.append((score, (start, end, label_id) in gold_spans))
    return outcomes
