"""Writing JSON: Namkosh's JSONL, and the records of doccano, Label Studio and Hugging Face's `datasets`."""

import json
from collections.abc import Iterable
from typing import Any, TextIO

from namkosh.core.annotation import Example
from namkosh.corpus.diagnostics import DiagnosticCounter
from namkosh.corpus.fields import merge_fields
from namkosh.corpus.spans import to_utf16_spans
from namkosh.corpus.tagged import encode_example
from namkosh.tag_schemes.schemes import SCHEMES

_encode_json = json.JSONEncoder(ensure_ascii=False).encode


def _build_record(example: Example, **span_fields: Any) -> dict[str, Any]:
    """Return the example's fields, followed by its text, `span_fields` and its tokens."""
    reserved_fields = {"text": example.text, **span_fields}
    if example.tokens:
        reserved_fields["tokens"] = example.tokens
    return merge_fields(example.fields, reserved_fields)


def write_jsonl(examples: Iterable[Example], file: TextIO, losses: DiagnosticCounter) -> None:
    """Write Namkosh's records, with offsets in code points."""
    for example in examples:
        entities = [
            {"start": start, "end": end, "text": example.text[start:end], "label": label}
            for start, end, label in example.spans
        ]
        file.write(_encode_json(_build_record(example, entities=entities)) + "\n")


def write_doccano(examples: Iterable[Example], file: TextIO, losses: DiagnosticCounter) -> None:
    """Write doccano's records, with offsets in UTF-16 code units."""
    for example in examples:
        file.write(_encode_json(_build_record(example, label=to_utf16_spans(example.text, example.spans))) + "\n")


def write_hugging_face(examples: Iterable[Example], file: TextIO, losses: DiagnosticCounter) -> None:
    """Write a record per sentence, with `tokens` and IOB2 `ner_tags`."""
    for example in examples:
        for _, words, (tags,) in encode_example(example, SCHEMES["IOB2"], losses):
            file.write(_encode_json(merge_fields(example.fields, {"tokens": words, "ner_tags": tags})) + "\n")


def write_label_studio(examples: Iterable[Example], file: TextIO, losses: DiagnosticCounter) -> None:
    """Write tasks with their spans as predictions, for the default template: `<Labels name="label" toName="text">`."""
    separator = ""
    file.write("[")
    for example in examples:
        results = [
            {
                "id": f"e{span_number}",
                "from_name": "label",
                "to_name": "text",
                "type": "labels",
                "value": {"start": start, "end": end, "text": example.text[start:end], "labels": [label]},
            }
            for span_number, (start, end, label) in enumerate(example.spans, 1)
        ]
        task = {"data": _build_record(example), "predictions": [{"model_version": "namkosh", "result": results}]}
        file.write(f"{separator}\n{_encode_json(task)}")
        separator = ","
    file.write("\n]\n")
