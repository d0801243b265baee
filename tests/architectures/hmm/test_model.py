import random
from itertools import pairwise, product

import numpy as np
import pytest

from namkosh.architectures.hmm.config import HmmConfig
from namkosh.architectures.hmm.tables import END_COLUMN, STAY_COLUMN
from namkosh.architectures.hmm.training import train_tagger
from namkosh.core.annotation import Span
from namkosh.languages import get_language
from namkosh.tag_schemes.schemes import decode_tags
from namkosh.text import get_default_tokenizer
from namkosh.training.context import TrainingContext

TAGS = ["O", "B-LOC", "I-LOC", "B-PER", "I-PER"]
OUTSIDE, LOCATION, PERSON = range(3)


@pytest.fixture(scope="module")
def context(pattern_corpus):
    return TrainingContext((pattern_corpus,), pattern_corpus, get_language("bn"))


def test_unsmoothed_estimates_are_relative_frequencies(context):
    batch = get_default_tokenizer()(["জনাব রহিম মিয়া কাল"])
    probabilities = train_tagger(context, HmmConfig(smoothing=1e-4)).compute_probabilities(batch)
    assert probabilities.steps[3, OUTSIDE, LOCATION] == pytest.approx(1, abs=1e-3)
    assert probabilities.first_words[1, OUTSIDE, PERSON] == pytest.approx(1 / 5, abs=1e-3)
    assert probabilities.later_words[2, PERSON] == pytest.approx(1, abs=1e-3)


def test_smoothed_steps_sum_to_one(context):
    batch = get_default_tokenizer()(["জনাব রহিম মিয়া কাল"])
    steps = train_tagger(context, HmmConfig()).compute_probabilities(batch).steps
    assert np.allclose(steps[:, :-1].sum(2), 1, atol=1e-5)


def is_valid_iob2(tag_ids):
    return all(not TAGS[tag].startswith("I") or previous in (tag - 1, tag) for previous, tag in pairwise((0, *tag_ids)))


def compute_path_probability(probabilities, word_ids, tag_ids):
    classes = [(tag_id + 1) // 2 for tag_id in tag_ids]
    factors = [
        probabilities.start_steps[classes[0]],
        probabilities.first_words[word_ids[0], -1, classes[0]],
        probabilities.steps[word_ids[-1], classes[-1], END_COLUMN],
    ]
    for token in range(1, len(tag_ids)):
        previous_class, current_class = classes[token - 1 : token + 1]
        steps = probabilities.steps[word_ids[token - 1], previous_class]
        if current_class == previous_class and not TAGS[tag_ids[token]].startswith("B"):
            factors += [steps[STAY_COLUMN], probabilities.later_words[token, current_class]]
        else:
            factors += [steps[current_class], probabilities.first_words[word_ids[token], previous_class, current_class]]
    return np.prod(factors, dtype=np.float64)


def test_decoding_matches_enumeration_of_all_paths(context):
    tagger = train_tagger(context, HmmConfig(smoothing=20))
    rng = random.Random(0)
    for _ in range(15):
        words = rng.choices(["জনাব", "রহিম", "মিয়া", "পদ্মা", "কাল", "নতুন"], k=4)
        batch = get_default_tokenizer()([" ".join(words)])
        probabilities = tagger.compute_probabilities(batch)
        path_probabilities = {}
        for tag_ids in filter(is_valid_iob2, product(range(len(TAGS)), repeat=len(words))):
            path = tuple(decode_tags([TAGS[tag_id] for tag_id in tag_ids]))
            path_probabilities[path] = compute_path_probability(probabilities, batch.tokens.word_ids, tag_ids)
        rows = tagger.predict_spans(batch).to_rows()
        spans = tuple(Span(start, end, tagger.labels[label_id]) for start, end, label_id, _ in rows)
        assert spans == max(path_probabilities, key=path_probabilities.get)
        total = sum(path_probabilities.values())
        marginals = [sum(value for path, value in path_probabilities.items() if span in path) / total for span in spans]
        assert [score for *_, score in rows] == pytest.approx(marginals, abs=1e-3)


def test_very_long_sentence_is_split_between_names(context):
    batch = get_default_tokenizer()(["জনাব রহিম মিয়া কাল পাবনা গেলেন " * 1000])
    spans = train_tagger(context, HmmConfig()).predict_spans(batch)
    assert (spans.end_tokens - spans.start_tokens).tolist() == [2, 1] * 1000
