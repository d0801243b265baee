"""Scoring of predictions against gold annotations, with confidence intervals, comparisons and an HTML report."""

from namkosh.evaluation.nesting import NestedScores
from namkosh.evaluation.runner import Predictor, evaluate
from namkosh.evaluation.scores import Counts, ModeScores, Scores, compute_strict_f1, score

__all__ = ["Counts", "ModeScores", "NestedScores", "Predictor", "Scores", "compute_strict_f1", "evaluate", "score"]
