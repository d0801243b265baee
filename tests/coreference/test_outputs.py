"""`canonical` in each output format. `tests/server` compares every field of the HTTP results with Python's."""

import csv
import json

import pytest

import namkosh

TEXT = "সভাপতি শেখ হাসিনা বলেন। হাসিনা ৫০ টাকা দেন।"
EXPECTED = ["শেখ হাসিনা", "শেখ হাসিনা", None]


@pytest.fixture
def input_path(tmp_path):
    path = tmp_path / "input.txt"
    path.write_text(TEXT, encoding="utf-8")
    return path


def test_jsonl_and_csv(input_path):
    namkosh.tag_files(input_path, input_path.with_name("output.jsonl"), model="bn")
    record = json.loads(input_path.with_name("output.jsonl").read_bytes())
    assert [entity["canonical"] for entity in record["entities"]] == EXPECTED
    namkosh.tag_files(input_path, input_path.with_name("output.csv"), model="bn", per="entity")
    with input_path.with_name("output.csv").open(encoding="utf-8-sig", newline="") as file:
        assert [row["canonical"] or None for row in csv.DictReader(file)] == EXPECTED


def test_parquet_and_data_frame(input_path):
    parquet = pytest.importorskip("pyarrow.parquet")
    namkosh.tag_files(input_path, input_path.with_name("output.parquet"), model="bn", per="entity")
    assert parquet.read_table(input_path.with_name("output.parquet"))["canonical"].to_pylist() == EXPECTED
    assert namkosh.to_frame(namkosh.load("bn").tag(TEXT))["canonical"].dropna().tolist() == EXPECTED[:2]


def test_spacy_extension():
    nlp = pytest.importorskip("spacy").blank("bn")
    nlp.add_pipe("namkosh", config={"model": "bn"})
    assert [span._.canonical for span in nlp(TEXT).ents] == EXPECTED
