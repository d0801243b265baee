"""Scoring of a model that is given by name or path."""

import os
from typing import Any

from namkosh import evaluation
from namkosh.core.annotation import Corpus
from namkosh.core.label_selection import ALL_LABELS
from namkosh.evaluation import Predictor, Scores
from namkosh.io.files import PathLike


def evaluate(gold: PathLike | Corpus, model: Predictor | PathLike | None = None, **options: Any) -> Scores:
    """Score a model, or a predictions file, against a labelled corpus.

    Args:
        gold: The labelled corpus, or its path.
        model: A loaded model, or its name or directory. Omit it to score `predictions`.
        **options: The keywords of [namkosh.evaluation.evaluate][], such as `predictions` and `mapping`.

    Returns:
        The scores in every mode.
    """
    if isinstance(model, str | os.PathLike):
        from namkosh.model import load  # Scoring a predictions file does not import Numba.

        model = load(model, labels=ALL_LABELS)
    return evaluation.evaluate(gold, model=model, **options)
