"""Linked text in JSONL and brat."""

import json

import pytest

from namkosh import NamkoshError, Record, build_kb


def test_brat_normalisations_become_entries(tmp_path):
    (directory := tmp_path / "brat").mkdir()
    (directory / "a.txt").write_text("Nila saw Bogra.")
    annotations = "T1\tPER 0 4\tNila\nT2\tCITY 9 14\tBogra\nN1\tReference T1 Wikidata:NULL\t\n"
    (directory / "a.ann").write_text(annotations + "N2\tReference T2 Wikidata:Q7\tBogura\n")
    assert dict(build_kb(directory, tmp_path / "a.kb")) == {"Q7": Record("Q7", ("Bogura", "Bogra"), "CITY", "LOC")}
    (directory / "a.txt").write_text("Nila saw Dhaka.")
    with pytest.raises(NamkoshError, match=r"a\.ann:2"):
        build_kb(directory, tmp_path / "a.kb")


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"a_jsonl": '{"text": "ab"}\n{"text": "ab", "entities": [{"start": 0, "end": 3, "link": "x"}]}'}, "jsonl:2"),
        ({"a_jsonl": '{"text": "ab"}'}, "none of its names is linked"),
    ],
)
def test_invalid_file_error_names_location_and_cause(build_from_files, files, message):
    with pytest.raises(NamkoshError, match=message):
        build_from_files(**files)


def test_addresses_are_not_stored(build_from_files, tmp_path):
    text = "Nila wrote from nila_k+news@post.example.org, see https://example.org/private/nila today."
    address_span = {"start": 16, "end": 44, "link": "p1"}
    kb = build_from_files(
        a_jsonl=json.dumps({"text": text, "entities": [{"start": 0, "end": 4, "link": "p1"}, address_span]})
    )
    assert kb["p1"].names == ("Nila",)
    assert kb.run_query("SELECT words FROM contexts") == [("from see today wrote",)]
    assert b"example" not in (tmp_path / "built.kb").read_bytes()
