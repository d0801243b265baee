"""Choosing raw sentences for the teacher."""

from types import SimpleNamespace

import numpy as np

from namkosh.features.vectors import WordVectors
from recipes import selection
from recipes.standoff import TextSet

KNOWN_WORDS = ["আমরা", "কাল", "যাব", "।"]


def compute_marginals(batch):
    """Be unsure of every word outside `KNOWN_WORDS`."""
    return np.array([[1, 0] if word in KNOWN_WORDS else [0.5, 0.5] for word in batch.get_token_texts()])


def test_rounds_start_with_unsure_sentences_and_hold_each_sentence_once(monkeypatch):
    features = SimpleNamespace(vectors=WordVectors.from_matrix(KNOWN_WORDS, np.eye(len(KNOWN_WORDS))))
    tagger = SimpleNamespace(compute_marginals=compute_marginals, emission_model=SimpleNamespace(features=features))
    texts = ["আমরা কাল যাব। আমরা ভোলা যাব।" if index % 10 == 0 else "আমরা কাল যাব।" for index in range(400)]
    text_sets = [TextSet("bn-news-raw", "bn", texts[:100]), TextSet("bn-blogs-raw", "bn", texts[100:])]
    monkeypatch.setattr(selection, "ROUND_TOKEN_COUNT", 300)
    rounds = [
        " ".join(text_set.texts)
        for text_set in selection.iter_rounds(text_sets, selection.rank_sentences(text_sets, tagger))
    ]
    assert rounds[0].count("আমরা ভোলা যাব।") == 40
    assert rounds[0].count("আমরা কাল যাব।") > 0
    assert sorted(" ".join(rounds).split()) == sorted(" ".join(texts).split())
