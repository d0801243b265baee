"""Choosing the raw sentences that the teacher labels: those where a first student is unsure of a new word."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from namkosh.architectures.fast.distillation import compute_novelty, interleave_rankings
from namkosh.components.chain import ChainTagger
from namkosh.features.vectors import compute_pattern_hashes
from namkosh.languages import get_language
from namkosh.text.batch import Batch, Tokenizer, iter_batches
from namkosh.text.characters import SCRIPT_FLAGS
from recipes.standoff import TextSet

ROUND_TOKEN_COUNT = 1_000_000
SOURCE_WEIGHTS = {"wikipedia": 1.3, "comments": 1.1, "headlines": 0.7, "multiconer": 0.7, "wikiann": 0.5}
"""Factors on a sentence's score, by a word in its set's name. Bare titles and translations are unlike users' text."""
SENTENCE_DTYPE = np.dtype([("text", "i4"), ("start", "i4"), ("end", "i4"), ("length", "i4")])
"""`text` counts through all the sets' texts, `start` and `end` are code points in it, `length` is in tokens."""
_RANDOM_FRACTION = 0.25
_PASSAGE_TOKENS = 200
"""The random share is drawn in passages, from which the student learns to use a name's other mentions."""
_LENGTH_SMOOTHING = 10
_OTHER_SCRIPT_WEIGHT = 0.2
_FREQUENT_WORD_COUNT = 2000
_USUAL_FREQUENT_SHARE = 0.4
"""A sentence with a smaller share of frequent words scores less: it is often a song, or in another language."""


class _UncertainTokens(NamedTuple):
    sentence_ids: np.ndarray
    hashes: np.ndarray
    scores: np.ndarray


def rank_sentences(text_sets: Sequence[TextSet], tagger: ChainTagger) -> np.ndarray:
    """Return every sentence of `text_sets` as `SENTENCE_DTYPE`, in the order in which they are worth labelling."""
    language = get_language(text_sets[0].language)
    tokenizer = Tokenizer(language)
    sentence_parts = []
    token_parts = []
    text_count = sentence_count = 0
    for texts in iter_batches((text for text_set in text_sets for text in text_set.texts), len):
        batch = tokenizer(texts)
        sentence_parts.append(_list_sentences(batch, text_count))
        token_parts.append(_find_uncertain_tokens(batch, tagger, SCRIPT_FLAGS[language.script], sentence_count))
        text_count += len(texts)
        sentence_count += batch.n_sentences
    sentences = np.concatenate(sentence_parts)
    tokens = _UncertainTokens(*map(np.concatenate, zip(*token_parts, strict=True)))
    lengths = sentences["length"]
    set_ids = np.cumsum([len(text_set.texts) for text_set in text_sets]).searchsorted(sentences["text"], "right")

    rng = np.random.default_rng(0)
    novelty = compute_novelty(tokens.hashes, rng.permutation(len(sentences))[tokens.sentence_ids])
    scores = np.bincount(tokens.sentence_ids, tokens.scores * np.sqrt(novelty), len(sentences))
    weights = np.array([SOURCE_WEIGHTS.get(text_set.name.split("-")[1], 1) for text_set in text_sets])
    score_order = np.argsort(-scores * weights[set_ids] / (lengths + _LENGTH_SMOOTHING), kind="stable")

    # A set's share of the random passages grows with the square root of its size.
    passage_ids = lengths.cumsum() // _PASSAGE_TOKENS
    draws = rng.random(passage_ids[-1] + 1)[passage_ids] * (np.sqrt(np.bincount(set_ids, lengths)) / weights)[set_ids]
    return sentences[interleave_rankings(lengths, score_order, np.argsort(draws, kind="stable"), _RANDOM_FRACTION)]


def _list_sentences(batch: Batch, first_text: int) -> np.ndarray:
    tokens = batch.tokens
    text_offsets = tokens.text_offsets[tokens.sentence_text_ids]
    sentences = np.empty(batch.n_sentences, SENTENCE_DTYPE)
    sentences["text"] = first_text + tokens.sentence_text_ids
    sentences["start"] = tokens.starts[tokens.sentence_offsets[:-1]] - text_offsets
    sentences["end"] = tokens.ends[tokens.sentence_offsets[1:] - 1] - text_offsets
    sentences["length"] = np.diff(tokens.sentence_offsets)
    return sentences


def _find_uncertain_tokens(
    batch: Batch, tagger: ChainTagger, script_flag: int, first_sentence: int
) -> _UncertainTokens:
    uncertainties = 1 - tagger.compute_marginals(batch).max(1)
    rows, _ = tagger.emission_model.features.vectors.embed_words(batch.words)
    is_frequent = ((rows >= 0) & (rows < _FREQUENT_WORD_COUNT))[batch.tokens.word_ids]
    offsets = batch.tokens.sentence_offsets
    frequent_shares = np.diff(np.append(0, is_frequent.cumsum())[offsets]) / np.diff(offsets)
    tokens = np.flatnonzero(uncertainties > 1e-3)
    sentence_ids = offsets.searchsorted(tokens, "right") - 1
    word_ids = batch.tokens.word_ids[tokens]
    weights = np.where(batch.words.flags[word_ids] & script_flag, 1, _OTHER_SCRIPT_WEIGHT)
    weights *= np.minimum(frequent_shares / _USUAL_FREQUENT_SHARE, 1)[sentence_ids]
    hashes = compute_pattern_hashes(batch.words)[word_ids]
    return _UncertainTokens(first_sentence + sentence_ids, hashes, weights * np.sqrt(uncertainties[tokens]))


def iter_rounds(text_sets: Sequence[TextSet], ranking: np.ndarray) -> Iterator[TextSet]:
    """Yield `ranking` in sets of `ROUND_TOKEN_COUNT` tokens. A round's sentences from one text are joined, in order."""
    texts = [text for text_set in text_sets for text in text_set.texts]
    language = text_sets[0].language
    round_ids = ranking["length"].cumsum() // ROUND_TOKEN_COUNT
    for index, sentences in enumerate(np.split(ranking, np.flatnonzero(np.diff(round_ids)) + 1)):
        pieces = {}
        for text_index, start, end, _ in np.sort(sentences, order=["text", "start"]).tolist():
            pieces.setdefault(text_index, []).append(texts[text_index][start:end])
        yield TextSet(f"{language}-round{index}", language, list(map(_join_sentences, pieces.values())))


def _join_sentences(sentences: Sequence[str]) -> str:
    """Join with a space, or with a blank line after a sentence that has no terminator."""
    return "".join(sentence + (" " if sentence[-1] in "।.?!" else "\n\n") for sentence in sentences).rstrip()
