import json
import random

import numpy as np
import pytest
from statsmodels.stats.inter_rater import aggregate_raters
from statsmodels.stats.inter_rater import fleiss_kappa as compute_reference_kappa

from namkosh.corpus import (
    read_corpus,
)
from namkosh.errors import NamkoshError
from namkosh.workbench import agree


def write_annotator_files(write_file, *versions):
    return [
        write_file(f"{name}.conll", "".join(f"ক{index}\t{tag}\n" for index, tag in enumerate(tags)))
        for name, tags in zip("abcde", versions, strict=False)
    ]


@pytest.mark.parametrize("rater_count", [2, 3, 5])
def test_kappa_equals_statsmodels(write_file, rater_count):
    rng = random.Random(rater_count)
    labels = ["O", "PER", "LOC"]
    true_labels = rng.choices(labels, [6, 2, 1], k=200)
    ratings = np.array(
        [[item if rng.random() < 0.8 else rng.choice(labels) for item in true_labels] for _ in range(rater_count)]
    )
    result = agree(
        *write_annotator_files(write_file, *([item if item == "O" else f"B-{item}" for item in row] for row in ratings))
    )
    assert result.overall.kappa == pytest.approx(compute_reference_kappa(aggregate_raters(ratings.T)[0]))
    for label in labels:
        assert result.labels[label].kappa == pytest.approx(
            compute_reference_kappa(aggregate_raters(label == ratings.T)[0])
        )


def test_majority_is_merged_and_ties_are_listed(write_file, run_cli):
    write_annotator_files(
        write_file,
        ["B-PER", "I-PER", "B-LOC", "B-ORG", "O", "B-LOC"],
        ["B-PER", "I-PER", "O", "B-LOC", "O", "B-LOC"],
        ["B-PER", "O", "O", "O", "O", "B-ORG"],
    )
    result = json.loads(run_cli("corpus agree a.conll b.conll c.conll --merge m.conll --json").stdout)
    assert read_corpus("m.conll").examples[0].spans == ((0, 5, "PER"), (15, 17, "LOC"))
    expected_detail = "a.conll has ORG 'ক3'; b.conll has LOC 'ক3'; c.conll has nothing"
    assert result["ties"] == [{"file": "a.conll", "line": 4, "readings": expected_detail}]
    assert [pair["f1"] for pair in result["pairs"]] == pytest.approx([4 / 7, 0, 0])
    assert "a.conll:4: tie" in run_cli("corpus agree a.conll b.conll c.conll --merge m.conll").stdout


def test_every_difference_between_two_annotators_is_a_tie(write_file):
    result = agree(*write_annotator_files(write_file, ["B-PER", "I-PER", "O", "B-LOC"], ["B-PER", "O", "O", "O"]))
    assert ([tie.line for tie in result.ties], result.merged.examples[0].spans) == ([1, 4], ())


def test_kappa_is_undefined_when_nothing_is_labelled(write_file, run_cli):
    assert agree(*write_annotator_files(write_file, ["O"], ["O"])).overall.kappa is None
    assert "Overall" in run_cli("corpus agree a.conll b.conll").stdout


@pytest.mark.parametrize(
    ("second", "message"),
    [
        ("আজ O\nপরশু O\n\nযাব O\n", "b.conll:2: .*'পরশু' where a.conll:2 has 'কাল'"),
        ("আজ O\nকাল O\nযাব O\n", "b.conll:3: .*'যাব' where a.conll:2"),
        ("আজ O\nকাল O\n", "b.conll:2: .*nothing more where a.conll:4 has 'যাব'"),
    ],
)
def test_misaligned_files_report_the_first_difference(write_file, second, message):
    with pytest.raises(NamkoshError, match=message):
        agree(write_file("a.conll", "আজ O\nকাল O\n\nযাব O\n"), write_file("b.conll", second))


def test_long_document_is_merged_like_its_separate_sentences(write_file):
    rng = random.Random(0)
    versions = [[[*rng.choices(["O", "B-PER", "I-PER", "B-LOC"], k=5), "O"] for _ in range(200)] for _ in range(3)]

    def merge_versions(separator):
        paths = [
            write_file(f"{index}.conll", separator.join("".join(f"ক\t{tag}\n" for tag in tags) for tags in version))
            for index, version in enumerate(versions)
        ]
        result = agree(*paths)
        spans = [(span.end - span.start, span.label) for example in result.merged.examples for span in example.spans]
        return spans, [tie.detail for tie in result.ties]

    assert merge_versions("") == merge_versions("\n")
