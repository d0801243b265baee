import json

import pytest

from namkosh.core.annotation import Span
from namkosh.corpus import ReadOptions, read_corpus, read_examples
from namkosh.errors import NamkoshError

EMOJI_TEXT = "🎉 চলো\r\nরংপুর"


def make_annotation(start, label, **fields):
    return {"result": [{"type": "labels", "value": {"start": start, "end": 12, "labels": [label]}}], **fields}


@pytest.mark.parametrize(
    "record",
    [
        {"text": EMOJI_TEXT, "lang": "bn", "entities": [{"start": 7, "end": 12, "label": "LOC", "score": 0.9}]},
        {"text": EMOJI_TEXT, "entities": [[5, 12, "LOC"]]},
        {"text": EMOJI_TEXT, "label": [[8, 13, "LOC"]], "Comments": []},
        {"text": EMOJI_TEXT, "entities": [{"id": 1, "label": "LOC", "start_offset": 8, "end_offset": 13}]},
        [{"text": EMOJI_TEXT, "label": [{"start": 7, "end": 12, "text": "রংপুর", "labels": ["LOC"]}]}],
        [
            {
                "data": {"sentence": EMOJI_TEXT},
                "annotations": [make_annotation(7, "LOC"), make_annotation(8, "ORG", was_cancelled=True)],
                "predictions": [make_annotation(7, "PER")],
            }
        ],
        {"text": EMOJI_TEXT, "tokens": ["🎉", "চলো", "রংপুর"], "ner_tags": ["O", "O", "B-LOC"]},
    ],
)
def test_reads_records_of_other_tools(write_file, record):
    (example,) = read_corpus(write_file("export.json", json.dumps(record))).examples
    assert (example.text, example.spans) == (EMOJI_TEXT, (Span(7, 12, "LOC"),))


def test_unannotated_task_is_skipped(write_file, caplog):
    tasks = [
        {"data": {"text": EMOJI_TEXT}, "annotations": annotations} for annotations in ([], [make_annotation(7, "LOC")])
    ]
    assert len(read_corpus(write_file("export.json", json.dumps(tasks))).examples) == 1
    assert "1 × task that nobody annotated" in caplog.text


def test_other_fields_are_kept(write_file):
    record = {"id": 3, "label": "sport", "tags": ["a"], "tokens": ["x"], "labels": []}
    path = write_file("posts.jsonl", json.dumps(record | {"text": "ভোলা", "entities": {"urls": []}}) + "\n\n")
    assert [example.fields for example in read_examples(path)] == [record | {"original_entities": {"urls": []}}]


def test_integer_tags_require_tag_names(write_file, list_entities):
    path = write_file("train.jsonl", '{"tokens": ["ভোলা", "যাব"], "ner_tags": [1, 0]}\n')
    with pytest.raises(NamkoshError, match="--tag-names"):
        read_corpus(path)
    assert list_entities(read_corpus(path, reading=ReadOptions(tag_names=("O", "B-LOC"))).examples) == [
        [("ভোলা", "LOC")]
    ]
    write_file("dataset_info.json", '{"features": {"ner_tags": {"feature": {"names": ["O", "B-X"]}}}}')
    assert read_corpus(path).labels == ("X",)


def test_reads_one_split_of_a_file(write_file, list_entities):
    parts = {name: [{"sentence": [word], "iob_tags": ["B-LOC"]}] for name, word in (("train", "ভোলা"), ("test", "নাটোর"))}
    path = write_file("all.json", json.dumps(parts))
    assert list_entities(read_corpus(f"{path}#test").examples) == [[("নাটোর", "LOC")]]
    for source in (path, f"{path}#dev"):
        with pytest.raises(NamkoshError, match="train, test"):
            read_corpus(source)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('{"text": "ভোলা"', "not valid JSON"),
        ("[" * 1_000_000, "nested too deeply"),
        ('"ভোলা"', "not a JSON object"),
        ('{"body": "ভোলা"}', "no string 'text'"),
        ('{"text": "ভোলা", "entities": [{"start": 0, "end": 9, "label": "LOC"}]}', "outside the text"),
        ('{"text": "ভোলা", "entities": [{"start": 0, "end": 2, "label": "LOC", "text": "ভোলা"}]}', "is said to be"),
        ('{"text": "ভোলা", "entities": [{"start": "0", "end": 2}]}', "lacks"),
        ('{"tokens": ["ভোলা", "যাব"], "ner_tags": ["O"]}', "2 tokens have 1 tags"),
    ],
    ids=range(8),
)
def test_invalid_record_error_names_its_line(write_file, line, cause):
    with pytest.raises(NamkoshError, match=f"a.jsonl:2: .*{cause}"):
        read_corpus(write_file("a.jsonl", '{"text": ""}\n' + line))


@pytest.mark.parametrize(
    ("name", "record"),
    [
        ("a.json", [[EMOJI_TEXT, {"entities": [[7, 12, "LOC"]]}]]),
        ("a.jsonl", [EMOJI_TEXT, {"entities": [[7, 12, "LOC"]]}]),
        ("a.json", {"classes": ["LOC"], "annotations": [None, [EMOJI_TEXT, {"entities": [[7, 12, "LOC"]]}]]}),
        ("a.jsonl", {"id": 4, "data": EMOJI_TEXT, "label": [[8, 13, "LOC"]]}),
        ("a.jsonl", {"text": EMOJI_TEXT, "cats": [], "entities": [[8, 13, "LOC"]]}),
        ("a.jsonl", {"text": EMOJI_TEXT, "cats": {"travel": 1.0}, "entities": [[7, 12, "LOC"]]}),
        ("a.jsonl", {"text": EMOJI_TEXT, "annotations": [{"label": "LOC", "start_offset": 8, "end_offset": 13}]}),
        ("a.jsonl", {"text": EMOJI_TEXT, "mentions": [{"start": 7, "end": 12, "label": "LOC"}]}),
        ("a.json", [{"data": {"text": EMOJI_TEXT}, "completions": [make_annotation(7, "LOC")]}]),
    ],
)
def test_reads_spacy_doccano_and_legacy_shapes(write_file, name, record):
    (example,) = read_corpus(write_file(name, json.dumps(record))).examples
    assert (example.text, example.spans) == (EMOJI_TEXT, (Span(7, 12, "LOC"),))


def test_reads_spacy_2_training_json(write_file, list_entities):
    tokens = [{"orth": "ভোলা", "ner": "U-LOC"}, {"orth": "যাব", "ner": "O"}]
    documents = [{"id": 0, "paragraphs": [{"sentences": [{"tokens": tokens}, {"tokens": tokens[1:]}]}]}]
    assert list_entities(read_corpus(write_file("a.json", json.dumps(documents))).examples) == [[("ভোলা", "LOC")], []]


def test_entities_of_an_unknown_shape_are_reported(write_file, caplog):
    record = {"text": "ভোলা", "annotation": [{"label": ["LOC"], "points": [{"start": 0, "end": 3}]}]}
    read_corpus(write_file("a.jsonl", json.dumps(record)))
    assert "field 'annotation' with labels but no start and end" in caplog.text


def test_null_text_is_empty_unless_labels_are_needed(write_file):
    path = write_file("a.jsonl", '{"id": 1, "text": null}\n')
    assert [(example.text, example.fields) for example in read_examples(path)] == [("", {"id": 1})]
    with pytest.raises(NamkoshError, match="no string 'text'"):
        read_corpus(path)
