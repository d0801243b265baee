import json
import zipfile

import pytest

from namkosh.corpus import (
    read_corpus,
    read_examples,
    save_examples,
)
from namkosh.errors import NamkoshError

TEXT = "রাজু ভোলা গেল"
PERSON = {"start": 0, "end": 4, "text": "রাজু", "labels": ["PER"]}
LOCATION = {"start": 5, "end": 9, "text": "ভোলা", "labels": ["LOC"]}


def make_task(data, *regions):
    return {"data": data, "annotations": [{"result": [{"type": "labels", "value": region} for region in regions]}]}


def encode_lines(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


def test_label_studio_text_field_is_the_one_that_regions_quote(write_file, list_entities):
    url = "https://example.org/a-url-that-is-longer-than-the-text"
    tasks = [make_task({"url": url, "body": "আজ বৃষ্টি"}), make_task({"url": url, "body": TEXT}, LOCATION)]
    examples = read_corpus(write_file("a.json", json.dumps(tasks))).examples
    assert [(example.text, example.fields) for example in examples] == [("আজ বৃষ্টি", {"url": url}), (TEXT, {"url": url})]
    assert list_entities(examples) == [[], [("ভোলা", "LOC")]]


def test_json_min_gives_the_newest_annotation_of_each_annotated_task(write_file, list_entities, caplog):
    rows = [
        {"id": 1, "news": "কেউ পড়েনি"},
        {"id": 2, "news": TEXT, "who": [PERSON], "where": [LOCATION], "annotation_id": 1, "updated_at": "2025-02"},
        {"id": 3, "news": "আজ বৃষ্টি", "annotation_id": 2, "updated_at": "2025-01"},
        {"id": 2, "news": TEXT, "who": [PERSON], "annotation_id": 3, "updated_at": "2025-01"},
    ]
    rows[1:] = [row | {"annotator": 1} for row in rows[1:]]
    corpus = read_corpus(write_file("a.json", json.dumps(rows)))
    assert list_entities(corpus.examples) == [[("রাজু", "PER"), ("ভোলা", "LOC")], []]
    assert "1 × task that nobody annotated" in caplog.text
    assert "1 × task with several annotations" in caplog.text
    for format in ("jsonl", "doccano"):
        save_examples(corpus.examples, path := write_file("b.jsonl", ""), format)
        assert read_corpus(path).examples == corpus.examples


def test_stale_quoted_text_is_repaired_but_shifted_offsets_are_rejected(write_file, list_entities, caplog):
    stale_task = make_task({"text": TEXT}, LOCATION | {"text": "ভো"})
    utf16_task = make_task({"text": f"🎉{TEXT}"}, LOCATION | {"start": 7, "end": 11})
    examples = read_corpus(write_file("a.json", json.dumps([stale_task, utf16_task]))).examples
    assert list_entities(examples) == [[("ভোলা", "LOC")]] * 2
    assert "1 × entity whose quoted text is out of date" in caplog.text
    shifted_task = make_task({"text": TEXT}, LOCATION | {"start": 6, "end": 10})
    with pytest.raises(NamkoshError, match="is said to be"):
        read_corpus(write_file("b.json", json.dumps([shifted_task])))


def test_prodigy_gives_one_example_per_accepted_input(write_file, list_entities):
    person = {"start": 0, "end": 4, "label": "PER"}
    location = {"start": 5, "end": 9, "label": "LOC"}
    path = write_file(
        "a.jsonl",
        encode_lines(
            {"text": TEXT, "_input_hash": 1, "_timestamp": 20, "spans": [location], "answer": "accept"},
            {"text": TEXT, "_input_hash": 1, "_timestamp": 9, "spans": [person], "answer": "accept"},
            {"text": TEXT, "_input_hash": 1, "_timestamp": 30, "spans": [person], "answer": "reject"},
            {"text": "আজ বৃষ্টি", "_input_hash": 2, "answer": "ignore"},
        ),
    )
    assert list_entities(read_corpus(path).examples) == [[("ভোলা", "LOC")]]
    assert len(list(read_examples(path))) == 4


def test_doccano_1_0_gives_one_users_spans_with_label_ids(write_file, list_entities):
    annotations = [
        {"label": 1, "start_offset": 0, "end_offset": 4, "user": 1},
        {"label": 2, "start_offset": 5, "end_offset": 9, "user": 2},
    ]
    path = write_file("a.jsonl", encode_lines({"text": TEXT, "annotations": annotations}))
    assert list_entities(read_corpus(path, mapping={"2": "LOC"}).examples) == [[("ভোলা", "LOC")]]


def test_doccano_zip_with_a_file_per_user_gives_each_text_once(tmp_path, list_entities):
    path = tmp_path / "export.zip"
    with zipfile.ZipFile(path, "w") as archive:
        for user, spans in (("admin", []), ("mita", [[5, 9, "LOC"]])):
            records = [{"id": 1, "text": TEXT, "label": spans}, {"id": 2, "text": "আজ বৃষ্টি", "label": []}]
            archive.writestr(f"{user}.jsonl", encode_lines(*records))
    assert list_entities(read_corpus(path).examples) == [[("ভোলা", "LOC")], []]
    assert list_entities(read_corpus(f"{path}#admin").examples) == [[], []]
