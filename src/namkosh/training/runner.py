"""The steps of a training run that are the same for every architecture."""

import logging
from collections.abc import Iterable

import numpy as np

from namkosh.architectures.registry import Architecture, Trainer
from namkosh.components.serialization import BASE_MODEL_KEY, OPTIONAL_LABELS_KEY, SavedModel, read_defaults
from namkosh.core.annotation import select_outermost_spans
from namkosh.core.array_types import HashArray
from namkosh.core.version import VERSION
from namkosh.corpus import compute_fingerprint
from namkosh.errors import NamkoshError
from namkosh.training.config import BaseSettings, serialize_settings
from namkosh.training.context import TrainingContext
from namkosh.training.data_splits import join_corpus_names

logger = logging.getLogger(__name__)


def run_training(
    architecture: Architecture, context: TrainingContext, config: BaseSettings, trainer: Trainer | None = None
) -> SavedModel:
    """Train a tagger, score it on the dev set, and return it with its metadata, ready to save.

    Args:
        architecture: The kind of model.
        context: The training data and options.
        config: An instance of the architecture's config class.
        trainer: A function to call in place of the architecture's `train_tagger`.
    """
    if not any(example.spans for example in context.examples) or not context.batch.n_tokens:
        raise NamkoshError(
            join_corpus_names(context.corpora), "too few entities are left to train on", "Label more text"
        )
    tagger = (trainer or architecture.import_trainer())(context, config)
    if not architecture.learns_nested_spans:
        _warn_of_nested_spans(architecture, context)
    dev_f1 = context.compute_dev_f1(tagger)
    logger.info("Strict F1 on %s dev sentences: %.1f", f"{len(context.dev.examples):,}", 100 * dev_f1)
    metadata = {
        "kind": architecture.name,
        "version": VERSION,
        "seed": context.seed,
        "settings": serialize_settings(config),
        "dev_f1": dev_f1,
    }
    initial_model = config.get_initial_model()
    base_model, optional_labels = read_defaults(initial_model) if initial_model else (None, frozenset[str]())
    if base_model == context.language.code:
        metadata[BASE_MODEL_KEY] = base_model
    if unmarked_labels := optional_labels.intersection(tagger.labels).difference(context.labels):
        metadata[OPTIONAL_LABELS_KEY] = sorted(unmarked_labels)
    texts = (example.text for example in context.examples)
    names = (example.text[span.start : span.end] for example in context.examples for span in example.spans)
    return SavedModel(tagger, context.language, metadata, _compute_fingerprints(texts), _compute_fingerprints(names))


def _warn_of_nested_spans(architecture: Architecture, context: TrainingContext) -> None:
    nested_count = sum(len(example.spans) - len(select_outermost_spans(example.spans)) for example in context.examples)
    if nested_count:
        message = "%s learns outer spans only: %s inside or across others were not used."
        logger.warning(message, architecture.name, f"{nested_count:,}")


def _compute_fingerprints(texts: Iterable[str]) -> HashArray:
    """Return the sorted, distinct fingerprints of `texts`."""
    return np.unique(np.fromiter(map(compute_fingerprint, texts), np.uint64))
