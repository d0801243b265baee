"""A corpus of one sentence pattern, small enough that its counts can be worked out by hand."""

from itertools import product

import pytest

from namkosh.core.annotation import Corpus, Example, Span
from namkosh.text import get_default_tokenizer

PERSON_NAMES = ["রহিম মিয়া", "করিম মিয়া", "সালমা খাতুন", "নাসিমা খাতুন", "জামাল"]
LOCATION_TYPES = {"নাটোর": "city", "পাবনা": "city", "যশোর": "city", "পদ্মা": "river", "মেঘনা": "river"}


@pytest.fixture(scope="session")
def make_pattern_corpus():
    """Return a factory, whose argument gives the labels of a location from its type."""

    def make_corpus(get_location_labels=lambda location_type: ["LOC"]):
        examples = []
        for person, location, verb in product(PERSON_NAMES, LOCATION_TYPES, ["গেলেন", "দেখলেন"]):
            start = len(person) + 10
            spans = [Span(5, 5 + len(person), "PER")]
            for label in get_location_labels(LOCATION_TYPES[location]):
                spans.append(Span(start, start + len(location), label))
            examples.append(Example(f"জনাব {person} কাল {location} {verb}", tuple(spans)))
        return Corpus.from_examples(examples)

    return make_corpus


@pytest.fixture(scope="session")
def pattern_corpus(make_pattern_corpus):
    return make_pattern_corpus()


@pytest.fixture(scope="session")
def predict_mentions():
    """Return a function that gives the text and label of each span that a tagger component finds in a text."""

    def predict(tagger, text):
        batch = get_default_tokenizer()([text])
        return [
            (text[batch.tokens.starts[start] : batch.tokens.ends[end - 1]], tagger.labels[label_id])
            for start, end, label_id, _ in tagger.predict_spans(batch).to_rows()
        ]

    return predict


@pytest.fixture(scope="session")
def tag_mentions():
    """Return a function that gives the text and label of each entity that a loaded model finds in a text."""
    return lambda model, text: [(entity.text, entity.label) for entity in model.tag(text)]
