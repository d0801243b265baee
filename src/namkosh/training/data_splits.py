"""Seeded dev sets and cross-validation folds."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from itertools import compress
from typing import NamedTuple

import numpy as np

from namkosh.core.annotation import Corpus
from namkosh.corpus import compute_fingerprint, warn_of_leaks
from namkosh.errors import NamkoshError

logger = logging.getLogger(__name__)

_DEV_FOLD_COUNT = 10
"""Without a dev set, one of this many folds is held out."""


class DataSplit(NamedTuple):
    train: tuple[Corpus, ...]
    held_out: Corpus


def split_folds(corpora: Sequence[Corpus], fold_count: int, seed: int) -> list[DataSplit]:
    """Return one split for each of `fold_count` folds. Duplicates of a sentence are in the same fold."""
    fingerprints = [[compute_fingerprint(example.text) for example in corpus.examples] for corpus in corpora]
    distinct_fingerprints = sorted(set().union(*fingerprints))
    if len(distinct_fingerprints) < fold_count:
        cause = f"{len(distinct_fingerprints)} distinct sentences are too few to hold out one in {fold_count}"
        raise NamkoshError(join_corpus_names(corpora), cause, "Label more text: a few hundred sentences is a start")
    shuffled_folds = np.random.default_rng(seed).permutation(len(distinct_fingerprints)) % fold_count
    fold_by_fingerprint = dict(zip(distinct_fingerprints, shuffled_folds, strict=True))
    example_folds = [np.array([fold_by_fingerprint[value] for value in values]) for values in fingerprints]

    splits = []
    for fold in range(fold_count):
        train_corpora = []
        held_out_corpora = []
        for corpus, folds in zip(corpora, example_folds, strict=True):
            train_corpora.append(replace(corpus, examples=tuple(compress(corpus.examples, folds != fold))))
            held_out_corpora.append(replace(corpus, examples=tuple(compress(corpus.examples, folds == fold))))
        splits.append(DataSplit(tuple(train_corpora), merge_corpora(held_out_corpora)))
    return splits


def split_train_dev(corpora: Sequence[Corpus], dev: Corpus | None, seed: int) -> DataSplit:
    """Return the training corpora and the dev set, which is a seeded tenth of `corpora` if `dev` is None."""
    for corpus in corpora:
        if not corpus.labels:
            cause = "the corpus has no entities to learn from"
            raise NamkoshError(corpus.name, cause, "Check that this is the labelled file")
    if dev is None:
        return split_folds(corpora, _DEV_FOLD_COUNT, seed)[0]
    train = merge_corpora(corpora)
    warn_of_leaks(train.examples, dev.examples)
    if unknown_labels := set(dev.labels) - set(train.labels):
        logger.warning("The dev set has labels that the training data lacks: %s.", ", ".join(sorted(unknown_labels)))
    return DataSplit(tuple(corpora), dev)


def merge_corpora(corpora: Sequence[Corpus]) -> Corpus:
    """Return one corpus with the examples and labels of all `corpora`."""
    examples = tuple(example for corpus in corpora for example in corpus.examples)
    labels = tuple(sorted({label for corpus in corpora for label in corpus.labels}))
    return Corpus(examples, labels, join_corpus_names(corpora))


def join_corpus_names(corpora: Sequence[Corpus]) -> str:
    return ", ".join(corpus.name for corpus in corpora)
