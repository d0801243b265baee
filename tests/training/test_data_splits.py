from collections import Counter

import pytest

from namkosh import NamkoshError
from namkosh.training.data_splits import split_folds


def test_folds_partition_the_corpus_and_keep_duplicates_together(training_context):
    held_out_texts = Counter()
    for split in split_folds(training_context.corpora, 3, seed=0):
        train_texts = {example.text for example in split.train[0].examples}
        assert train_texts.isdisjoint(example.text for example in split.held_out.examples)
        held_out_texts.update(example.text for example in split.held_out.examples)
    assert held_out_texts == Counter(example.text for example in training_context.examples)


def test_more_folds_than_distinct_sentences_is_rejected(training_context):
    with pytest.raises(NamkoshError, match="too few to hold out one in 1000"):
        split_folds(training_context.corpora, 1000, seed=0)
