import random

from namkosh.matching.phrases import PhraseMatcher
from namkosh.matching.suffixes import SuffixMatcher
from namkosh.text import get_default_tokenizer

WORDS = ["aaa", "bbb", "aaax", "ccc", "cccyz"]
SUFFIXES = ["x", "yz"]


def test_matcher_agrees_with_exhaustive_search():
    rng = random.Random(0)
    for _ in range(40):
        entries = [" ".join(rng.choices(WORDS, k=rng.randint(1, 3))) for _ in range(8)]
        tokens = rng.choices(WORDS, k=25)
        longest_by_start = {}
        for start in range(len(tokens)):
            for end in range(start + 1, len(tokens) + 1):
                phrase = " ".join(tokens[start:end])
                forms = [form for form in (phrase, *map(phrase.removesuffix, SUFFIXES)) if form in entries]
                if forms:
                    longest_by_start[start] = (start, end, entries.index(forms[0]))
        batch = get_default_tokenizer()([" ".join(tokens)])
        stem_ends = SuffixMatcher(SUFFIXES).find_stem_ends(batch.words)
        matches = PhraseMatcher(entries, get_default_tokenizer()).find_matches(batch, stem_ends)
        assert list(zip(*matches, strict=True)) == list(longest_by_start.values())
