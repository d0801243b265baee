import numpy as np
import pytest

from namkosh import NamkoshError
from namkosh.text.normalization import normalize_words
from namkosh.training.embeddings.glove import count_cooccurrences, train_glove_vectors


def test_cooccurrences_match_pairwise_counting(monkeypatch):
    monkeypatch.setattr("namkosh.training.embeddings.glove._CHUNK_TOKEN_COUNT", 7)
    word_ids = np.random.default_rng(0).integers(-1, 5, 60)
    expected = np.zeros((5, 5))
    for left, right in np.ndindex(60, 60):
        if 0 < abs(left - right) <= 3 and min(word_ids[left], word_ids[right]) >= 0:
            expected[word_ids[left], word_ids[right]] += 1 / abs(left - right)
    np.testing.assert_allclose(count_cooccurrences(word_ids, 5).toarray(), expected, rtol=1e-6)


def test_words_of_one_class_get_similar_vectors(training_context):
    vectors = train_glove_vectors([training_context.batch], dimension=16, epoch_count=100)
    town, other_town, person, other_person = vectors.embed_words(normalize_words(["রংপুর", "সিলেট", "রহিম", "করিম"]))[1]
    assert town @ other_town > town @ person
    assert person @ other_person > person @ other_town


def test_too_little_text_is_rejected(training_context):
    with pytest.raises(NamkoshError, match="--raw"):
        train_glove_vectors([training_context.tokenizer(["অল্প কথা"])])
