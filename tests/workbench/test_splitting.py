import json
import random
from collections import Counter

import pytest

from namkosh.corpus import (
    read_corpus,
)
from namkosh.errors import NamkoshError
from namkosh.workbench import find_leaks, split


@pytest.fixture
def corpus_path(write_file):
    rng = random.Random(0)
    tags = ["O", "B-PER", "B-LOC", "B-LAW"]
    rows = [[f"ক{index}\t{tag}\n" for tag in rng.choices(tags, [60, 20, 10, 0.5], k=6)] for index in range(900)]
    repeats = [[*rng.choice(rows), "।\tO\n"] for _ in range(100)]
    return write_file("all.conll", "\n".join(map("".join, rows + repeats)))


@pytest.mark.parametrize("seed", range(3))
def test_split_is_complete_balanced_and_free_of_leaks(corpus_path, seed):
    parts = split(corpus_path, output="split", seed=seed)
    all_examples = read_corpus(corpus_path).examples
    assert Counter(read_corpus("split").examples) == Counter(all_examples)
    assert find_leaks("split") == []
    totals = Counter(span.label for example in all_examples for span in example.spans)
    for part, proportion in zip(parts.values(), (0.8, 0.1, 0.1), strict=True):
        assert len(part.examples) == pytest.approx(proportion * len(all_examples), abs=10)
        label_counts = Counter(span.label for example in part.examples for span in example.spans)
        assert label_counts == pytest.approx(
            {label: proportion * total for label, total in totals.items()}, rel=0.05, abs=1.5
        )


def test_seed_determines_the_split(corpus_path):
    assert split(corpus_path, seed=1) == split(corpus_path, seed=1) != split(corpus_path, seed=2)


def test_examples_with_one_field_value_stay_in_one_split(write_file, run_cli):
    write_file("a.jsonl", "\n".join(json.dumps({"text": f"ক {index}", "source": index // 5}) for index in range(50)))
    run_cli("corpus split a.jsonl -o out --ratio 80/20 --by source")
    sources_by_split = [
        {example.fields["source"] for example in read_corpus(f"out/{name}.jsonl").examples}
        for name in ("train", "test")
    ]
    assert (len(sources_by_split[0]), len(sources_by_split[1]), sources_by_split[0] & sources_by_split[1]) == (
        8,
        2,
        set(),
    )


def test_split_never_replaces_other_files(corpus_path, write_file):
    write_file("out/notes.txt", "mine")
    with pytest.raises(NamkoshError, match="not an earlier split"):
        split(corpus_path, output="out")
