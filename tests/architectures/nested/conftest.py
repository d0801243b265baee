"""A synthetic corpus whose entities nest three deep."""

import random

import pytest

from namkosh.core.annotation import Corpus, Example, Span, sort_spans

GRAMMAR = {
    "LOC": ["রংপুর", "সিলেট", "নাটোর", "ভোলা"],
    "PER": ["রহিম", "সালমা খাতুন", "নীলা রায়"],
    "ORG": ["LOC কলেজ", "PER স্মৃতি কলেজ", "LOC জেলা পরিষদ", "জনতা ব্যাংক"],
    "CLUB": ["ORG ছাত্র সংসদ"],
}
SENTENCE_TEMPLATES = ["PER কাল ORG যাবে ।", "আমরা যাব LOC ।", "আজ বৃষ্টি হল ।", "আজ CLUB বসেছে ।", "ORG থেকে PER ফিরল ।"]


def generate_nested_corpus(sentence_count, seed):
    rng = random.Random(seed)

    def expand_template(template, text, spans):
        for symbol in template.split():
            if symbol in GRAMMAR:
                start = len(text)
                text = expand_template(rng.choice(GRAMMAR[symbol]), text, spans)
                spans.append(Span(start, len(text) - 1, symbol))
            else:
                text += f"{symbol} "
        return text

    examples = []
    for _ in range(sentence_count):
        spans = []
        text = expand_template(rng.choice(SENTENCE_TEMPLATES), "", spans)
        examples.append(Example(text.strip(), sort_spans(spans)))
    return Corpus.from_examples(examples)


@pytest.fixture(scope="session")
def train_corpus():
    return generate_nested_corpus(150, 0)


@pytest.fixture(scope="session")
def held_out_corpus():
    return generate_nested_corpus(30, 1)
