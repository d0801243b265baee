"""Bad records and files, with and without a rejects file."""

import json

import pytest

import namkosh
from namkosh import NamkoshError


def read_rejects(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


@pytest.mark.parametrize(
    ("name", "data", "bad_lines"),
    [
        ("a.txt", b"one\ncaf\xe9\ntwo\n", [2]),
        ("a.jsonl", b'{"text": "one"}\n{"text": \n[1]\n{"text": "caf\xe9"}\n{"id": 3}\n{"text": "two"}', [2, 3, 4, 5]),
        ("a.csv", b'id,text\n1,"open\n2,one\n3,a,b\n4,caf\xe9\n5,"two"\n', [2, 4, 5]),
    ],
)
def test_bad_records_are_set_aside_or_the_first_stops_the_run(tmp_path, tag_to_records, name, data, bad_lines):
    (tmp_path / name).write_bytes(data)
    with pytest.raises(NamkoshError, match=f"{name}:2: "):
        tag_to_records(tmp_path / name)
    assert not list(tmp_path.glob("out/*"))
    records = tag_to_records(tmp_path / name, rejects=tmp_path / "bad.jsonl")
    assert [record["text"] for record in records] == ["one", "two"]
    rejects = read_rejects(tmp_path / "bad.jsonl")
    assert [(reject["source"], reject["record"].strip().encode(errors="surrogateescape")) for reject in rejects] == [
        (f"{tmp_path / name}:{line}", data.splitlines()[line - 1].strip()) for line in bad_lines
    ]
    assert all(reject["reason"] for reject in rejects)


def test_unreadable_file_is_set_aside_whole(tmp_path, tag_to_records):
    contents = {"a.txt": b"%PDF-1.4\nobj\n\xff\nend\n", "b.csv": b"text\n??? ????\n?? ???\n", "c.txt": b"one\n"}
    for name, data in contents.items():
        (tmp_path / name).write_bytes(data)
    records = tag_to_records([tmp_path / name for name in contents], rejects=tmp_path / "bad.jsonl")
    assert [record["text"] for record in records] == ["one"]
    pdf_reject, ansi_reject = read_rejects(tmp_path / "bad.jsonl")
    assert (pdf_reject["source"], "PDF" in pdf_reject["reason"]) == (str(tmp_path / "a.txt"), True)
    assert (ansi_reject["source"], "ANSI" in ansi_reject["reason"]) == (str(tmp_path / "b.csv"), True)


@pytest.mark.parametrize("output_name", ["good.jsonl", "good.csv", "good.conll"])
@pytest.mark.parametrize("source_name", ["in", "in/a.jsonl"])
def test_run_that_rejects_everything_fails_and_keeps_the_output(tmp_path, model, source_name, output_name):
    (tmp_path / "in").mkdir()
    (tmp_path / "in" / "a.jsonl").write_text('{"body": "one"}\n{"body": "two"}\n')
    output = tmp_path / output_name
    output.write_text("old")
    with pytest.raises(NamkoshError, match=r"a\.jsonl:1: no column is named 'bdoy'.*Nothing could be tagged"):
        namkosh.tag_files(tmp_path / source_name, output, model=model, column="bdoy", rejects=tmp_path / "bad.jsonl")
    assert output.read_text() == "old"
    assert len(read_rejects(tmp_path / "bad.jsonl")) == 2
    assert {path.name for path in tmp_path.iterdir()} == {"in", output_name, "bad.jsonl"}


def test_rejects_replace_neither_input_nor_output(tmp_path, tag_to_records):
    (tmp_path / "a.txt").write_text("one")
    for path in (tmp_path / "a.txt", tmp_path / "out" / "tagged.jsonl"):
        with pytest.raises(NamkoshError, match=r"input|both"):
            tag_to_records(tmp_path / "a.txt", rejects=path)
    assert (tmp_path / "a.txt").read_text() == "one"
