import numpy as np

from namkosh.training.neural.batching import batch_by_length, gather_tokens


def test_batches_contain_each_row_once_within_the_size_limit():
    lengths = np.random.default_rng(0).integers(1, 150, 500)
    batches = batch_by_length(lengths, 100, np.random.default_rng(0))
    assert sorted(np.concatenate(batches)) == list(range(500))
    assert all(len(rows) == 1 or len(rows) * lengths[rows].max() <= 100 for rows in batches)


def test_gather_tokens_concatenates_sentences_in_the_given_order():
    token_ids, offsets = gather_tokens(np.array([0, 2, 3, 6], np.int32), np.array([2, 0, 0]))
    assert token_ids.tolist() == [3, 4, 5, 0, 1, 0, 1]
    assert offsets.tolist() == [0, 3, 5, 7]
