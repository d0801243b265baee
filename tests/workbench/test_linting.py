import json
import random
from pathlib import Path

import pytest

from namkosh.errors import NamkoshError
from namkosh.workbench import fix, lint

LINES_WITH_PROBLEMS = [
    ("# id 1", None),
    ("রহিম\tB-PER", None),
    ("উদ্দিন\tI-per", "wrong case"),
    ("ভোলা\tB-LOC", None),
    ("যাবেন\t0", "0 for O"),
    ("।\to", "wrong case"),
    ("", None),
    ("", None),
    ("ভোলা\tB-LOC", None),
    ("আজ\t", "missing tag"),
    ("\tO", "empty token"),
    ("নাটোর\tI-LOC", "illegal sequence"),
    ("থেকে", "broken row"),
    ("কাল\tTIM", "no prefix"),
    ("", None),
    ("ভোলা\tB-PER", "conflicting labels"),
    ("করিম\tB-PRE", "unknown tag"),
    ("রাজু\tB_PER", "misspelt tag"),
    ("আর\t???", "unknown tag"),
    ("তিনি\tB-PER", "pronoun"),
    ("মার্কিন\tB-LOC", "demonym"),
    ("নন\tO\tবাড়তি", "broken row"),
    ("", None),
    ("রহিম\tB-PER", "repeat"),
    ("উদ্দিন\tI-PER", None),
    ("ভোলা\tB-LOC", None),
    ("যাবেন\tO", None),
]

WINDOWS_FILE = "\ufeff" + "\r\n".join(line for line, _ in LINES_WITH_PROBLEMS)


def list_lines_and_kinds(problems):
    return [(problem.line, problem.kind) for problem in problems]


@pytest.mark.parametrize("name", ["a.conll", "a.txt"])
@pytest.mark.parametrize("separator", ["\t", " "])
def test_each_problem_is_reported_at_its_line(write_file, name, separator):
    problems = lint(write_file(name, WINDOWS_FILE.replace("\t", separator)))
    assert list_lines_and_kinds(problems) == [
        (number, kind) for number, (_, kind) in enumerate(LINES_WITH_PROBLEMS, 1) if kind
    ]


def test_command_prints_locations_and_exits_with_1(write_file, run_cli):
    write_file("a.conll", WINDOWS_FILE)
    write_file("b.conll", "কবির\tB-PER\nভোলা\tB-LOC\nগেল\tO\n")
    result = run_cli("corpus lint a.conll --ignore wrong-case")
    assert (result.exit_code, result.stdout.splitlines()[0]) == (1, "a.conll:5: 0 for O: '0', read as O, on 'যাবেন'")
    assert (run_cli("corpus lint b.conll").exit_code, run_cli("corpus lint b.conll").stdout) == (0, "")
    assert run_cli("corpus lint b.conll --labels PER,ORG").stdout.startswith("b.conll:2: unknown tag: the label LOC")


def test_fix_lists_each_change_and_leaves_the_rest(write_file, run_cli):
    source = write_file("a.conll", WINDOWS_FILE)
    changes = run_cli("corpus lint a.conll --fix").stdout.splitlines()
    assert [int(change.split(":")[1]) for change in changes] == [3, 5, 6, 10, 11, 12, 13, 14, 18]
    assert source.read_bytes() == WINDOWS_FILE.encode()
    assert Path("a.fixed.conll").read_text(encoding="utf-8").startswith("# id 1\nরহিম\tB-PER\nউদ্দিন\tI-PER\n")
    remaining_kinds = ["conflicting labels", "unknown tag", "unknown tag", "pronoun", "demonym", "broken row", "repeat"]
    assert [problem.kind for problem in lint("a.fixed.conll")] == remaining_kinds
    with pytest.raises(NamkoshError, match="exists already"):
        run_cli("corpus lint a.conll --fix")


def test_every_split_of_a_json_file_is_checked(write_file):
    record = {"sentence": ["ভোলা", "ও", "নাটোর"], "iob_tags": ["B-LOC", "O", "B-LOC"]}
    illegal_record = {"sentence": ["রাজু"], "iob_tags": ["I-PER"]}
    source = write_file("a.json", json.dumps({"test": [record], "train": [record, illegal_record]}))
    assert [problem[:3] for problem in lint(source)] == [
        ("a.json#test", 1, "leak"),
        ("a.json#train", 2, "illegal sequence"),
    ]
    assert len(fix("a.json#train", "b.jsonl")) == 1
    assert lint("b.jsonl") == []


def test_every_invalid_jsonl_span_is_reported(write_file):
    spans = [[0, 5, "LOC"], [0, 99, "LOC"], [3, 3, "LOC"], [0, 4, "LOC"]]
    lines = (json.dumps({"text": f"ভোলা {number}", "entities": [span]}) for number, span in enumerate(spans))
    assert list_lines_and_kinds(lint(write_file("a.jsonl", "\n".join(lines) + "\n{"))) == [
        (number, "bad record") for number in (1, 2, 3, 5)
    ]


def test_brat_entity_is_reported_at_its_line(write_file):
    write_file("docs/a.txt", "ভোলা গেলেন তিনি")
    write_file("docs/a.ann", "T1\tLOC 0 4\tভোলা\nT2\tPER 11 15\tতিনি\nT3\tPER 5 7\tভোলা\n")
    assert list_lines_and_kinds(lint("docs")) == [(2, "pronoun"), (3, "bad record")]


def test_frequent_common_nouns_and_demonyms_are_reported(write_file):
    rows = ["মানুষের B-PER"] * 10 + ["নেপাল B-LOC"] * 3 + ["নেপালি B-LOC", "নরসিংদী B-LOC"]
    assert list_lines_and_kinds(lint(write_file("a.conll", "\n".join(rows)))) == [
        *((number, "common noun") for number in range(1, 11)),
        (14, "demonym"),
    ]


@pytest.mark.parametrize("is_numbered", [False, True])
def test_large_regular_file_has_the_same_problems_as_when_parsed_line_by_line(write_file, is_numbered):
    rng = random.Random(0)
    words = ["ভোলা", "তিনি", "রাজু,", "।", "গেল", "🎉", "山", "বগু\u09dcা", "বগুড\u09bcা"]
    sentences = []
    for sentence_index in range(9_000):
        tags = rng.choices(["O", "B-PER", "B-LOC"], [20, 1, 1], k=rng.randint(1, 7))
        if sentence_index % 4_000 == 100:
            tags[0] = "I-PER"
        prefixes = [f"{number}\t" if is_numbered else "" for number in range(1, len(tags) + 1)]
        sentences.append(
            "".join(f"{prefix}{rng.choice(words)}\t{tag}\n" for prefix, tag in zip(prefixes, tags, strict=True))
        )
    content = "\n".join(sentences)
    problems = lint(write_file("a.conll", content))
    assert {"illegal sequence", "repeat", "pronoun", "conflicting labels"} <= {problem.kind for problem in problems}
    assert problems == lint(write_file("a.conll", content.replace("\t", " \t")))
