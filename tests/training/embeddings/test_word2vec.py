import random

import numpy as np
import pytest

from namkosh import NamkoshError
from namkosh.text import get_default_tokenizer
from namkosh.text.normalization import normalize_words
from namkosh.training.embeddings.word2vec import train_word_vectors

METHODS = ["fasttext", "skipgram", "cbow"]


@pytest.fixture(scope="module")
def topics():
    """Return two disjoint vocabularies, large enough that subsampling keeps some of their tokens."""
    rng = random.Random(0)
    return [["".join(rng.choices("abcdefghijklmnop", k=7)) for _ in range(100)] for _ in range(2)]


@pytest.fixture(scope="module")
def batch(topics):
    rng = random.Random(1)
    return get_default_tokenizer()([" ".join(rng.choices(rng.choice(topics), k=20)) for _ in range(800)])


@pytest.mark.parametrize("method", METHODS)
def test_words_with_shared_contexts_get_similar_vectors(topics, batch, method):
    vectors = train_word_vectors([batch], method)
    first, second = (vectors.embed_words(normalize_words(words))[1] for words in topics)
    assert (first @ first.T).mean() > (first @ second.T).mean() + 1
    (row,), (inflected,) = vectors.embed_words(normalize_words([f"{topics[0][0]}s"]))
    assert row == -1
    assert (inflected @ first[0] > 0.5) == (method == "fasttext")


def test_seed_determines_the_vectors(training_context):
    tables = [train_word_vectors([training_context.batch], "skipgram", seed=seed).table for seed in (0, 0, 1)]
    assert np.array_equal(tables[0], tables[1])
    assert not np.array_equal(tables[0], tables[2])


@pytest.mark.parametrize("texts", [[], ["অল্প কথা"], ["এক", "দুই", "তিন", "চার"]])
def test_too_little_text_is_rejected(texts):
    with pytest.raises(NamkoshError, match=r"--raw.*3 times"):
        train_word_vectors([get_default_tokenizer()(texts)])
