"""Converting the exports of Label Studio, doccano, Prodigy and spaCy to plain records, one per annotated text."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any

from namkosh.core.annotation import SourceLocation
from namkosh.corpus.fields import merge_fields, rename_colliding_field
from namkosh.corpus.formats.json_records import Record, is_label_studio_spans, is_list_of, is_span_list
from namkosh.corpus.source import Source

type NumberedRecords = Iterable[tuple[int, Any]]

_UNANNOTATED_TASK = "task that nobody annotated, left out"
_SEVERAL_ANNOTATIONS = "task with several annotations, read with the newest"
_JSON_MIN_METADATA_KEYS = frozenset(("id", "annotator", "annotation_id", "created_at", "updated_at", "lead_time"))
_SAMPLE_RECORD_COUNT = 1_000


def normalize_export(records: NumberedRecords, source: Source) -> Iterator[tuple[int, Any]]:
    """Yield `records` with a field `text` or `tokens`. If labels are used, keep one accepted annotation per text."""
    record_iterator = iter(records)
    # When labels are unused, a pipe's first record must not wait for later ones.
    sample = list(islice(record_iterator, _SAMPLE_RECORD_COUNT if source.options.labelled else 1))
    sample_records = [record for _, record in sample if isinstance(record, dict)]
    converter = _ExportConverter(source, sample_records)
    converted_records = converter.convert_records(chain(sample, record_iterator))
    if source.options.labelled and any(map(_is_json_min_row, sample_records)):
        annotated_rows = _drop_unannotated_rows(converted_records, source)
        return _select_newest(annotated_rows, "id", _get_json_min_version, source)
    if source.options.labelled and any("_input_hash" in record for record in sample_records):
        return _select_newest(converted_records, "_input_hash", _get_prodigy_version, source)
    return converted_records


def is_spacy_pair(value: Any) -> bool:
    """Return whether `value` is `[text, {"entities": [...]}]`."""
    return isinstance(value, list) and len(value) == 2 and isinstance(value[0], str) and isinstance(value[1], dict)


class _ExportConverter:
    """A converter of single records. `sample_records` decide which field holds the text of Label Studio's tasks."""

    def __init__(self, source: Source, sample_records: Sequence[Record]) -> None:
        self._source = source
        self._text_key_votes = Counter(key for record in sample_records for key in _find_quoted_fields(record))

    def convert_records(self, records: NumberedRecords) -> Iterator[tuple[int, Any]]:
        labelled = self._source.options.labelled
        for number, record in records:
            if isinstance(record, dict) and "text" in record and not labelled:
                yield number, record
            else:
                location = SourceLocation(self._source.name, number)
                yield from ((number, converted) for converted in self._convert_record(record, location))

    def _convert_record(self, record: Any, location: SourceLocation) -> list[Any]:
        if is_spacy_pair(record):
            return [merge_fields(record[1], {"text": record[0]})]
        if not isinstance(record, dict):
            return [record]
        if "text" not in record:
            if isinstance(record.get("data"), dict):
                return self._convert_label_studio_task(record, location)
            if is_list_of(record.get("paragraphs"), dict):
                return _convert_spacy_document(record)
            if isinstance(record.get("data"), str) and "tokens" not in record:  # doccano 1.4 and 1.5.
                record["text"] = record.pop("data")
        if _is_json_min_row(record) or ("text" not in record and self._text_key_votes):
            record = self._rename_text_field(record)
        if self._source.options.labelled:
            if record.get("answer") in ("reject", "ignore"):
                self._source.repairs.add(f"Prodigy task with the answer '{record['answer']}', left out", location)
                return []
            self._drop_other_annotations(record, location)
        return [record]

    def _rename_text_field(self, data: Record) -> Record:
        """Return `data` with the annotated field named `text`: the one that regions quote, or else the longest."""
        string_keys = [
            key for key, value in data.items() if isinstance(value, str) and key not in _JSON_MIN_METADATA_KEYS
        ]
        text_key = max(
            string_keys, key=lambda key: (self._text_key_votes[key], key == "text", len(data[key])), default="text"
        )
        if text_key == "text":
            return data
        return merge_fields({key: value for key, value in data.items() if key != text_key}, {"text": data[text_key]})

    def _drop_other_annotations(self, record: Record, location: SourceLocation) -> None:
        """Remove the spans that Prodigy marks as rejected, and all but one user's from a doccano 1.0 record."""
        if "answer" in record and is_list_of(spans := record.get("spans"), dict):
            record["spans"] = [span for span in spans or () if span.get("answer") not in ("reject", "ignore")]
            self._source.repairs.add("rejected span, left out", location, len(spans or ()) - len(record["spans"]))
        annotations: Any = record.get("annotations")
        if is_span_list(annotations) and is_list_of(annotations, dict):
            last_user = annotations[-1].get("user")
            record["annotations"] = [annotation for annotation in annotations if annotation.get("user") == last_user]
            if len(record["annotations"]) < len(annotations):
                self._source.repairs.add(_SEVERAL_ANNOTATIONS, location)

    def _convert_label_studio_task(self, task: Record, location: SourceLocation) -> list[Record]:
        """Return an exported task with its newest annotation, or a task for import with its prediction."""
        annotations = _list_annotations(task)
        if self._source.options.labelled:
            if not annotations and ("annotations" in task or "completions" in task):
                self._source.repairs.add(_UNANNOTATED_TASK, location)
                return []
            if len(annotations) > 1:
                self._source.repairs.add(_SEVERAL_ANNOTATIONS, location)
        results = _list_newest_results(task)
        regions = _select_regions(results)
        lost_result_count = len(results) - len(regions)
        self._source.options.losses.add(
            "relation, choice or other result that is not a span", location, lost_result_count
        )
        record = self._rename_text_field(dict(task["data"]))
        if "entities" in record:
            record[rename_colliding_field("entities", record)] = record.pop("entities")
        record["entities"] = regions
        return [record]


def _list_annotations(task: Record, keys: Sequence[str] = ("annotations", "completions")) -> list[Record]:
    """Return the annotations of `task` that were not skipped. Label Studio before 1.0 calls them completions."""
    return [
        annotation
        for key in keys
        if isinstance(task.get(key), list)
        for annotation in task[key]
        if isinstance(annotation, dict) and not (annotation.get("was_cancelled") or annotation.get("skipped"))
    ]


def _list_newest_results(task: Record) -> list[Record]:
    annotations = _list_annotations(task) or _list_annotations(task, ["predictions"])
    newest = max(reversed(annotations), key=lambda annotation: str(annotation.get("updated_at", "")), default={})
    return newest["result"] if is_list_of(newest.get("result"), dict) else []


def _select_regions(results: Iterable[Record]) -> list[Record]:
    return [value for result in results if isinstance(value := result.get("value"), dict) and "labels" in value]


def _find_quoted_fields(record: Record) -> list[str]:
    """Return the string fields of a Label Studio task or JSON-MIN row in which its first region has its quoted text."""
    data = record
    if "text" not in record and isinstance(record.get("data"), dict):
        data = record["data"]
        regions = _select_regions(_list_newest_results(record))
    else:
        regions = next(filter(is_label_studio_spans, record.values()), [])
    for region in regions[:1]:
        if type(region.get("start")) is int and type(region.get("end")) is int:
            offsets = slice(region["start"], region["end"])
            return [key for key, text in data.items() if isinstance(text, str) and text[offsets] == region.get("text")]
    return []


def _is_json_min_row(record: Record) -> bool:
    """Return whether `record` is from Label Studio's JSON-MIN or CSV export, and not Namkosh's output for one."""
    if "annotation_id" not in record or "annotator" not in record or "ner_tags" in record:
        return False
    return "entities" not in record or record["entities"] in (None, "") or is_label_studio_spans(record["entities"])


def _drop_unannotated_rows(records: NumberedRecords, source: Source) -> Iterator[tuple[int, Any]]:
    for number, record in records:
        if isinstance(record, dict) and (record.get("annotation_id") in (None, "") or record.get("was_cancelled")):
            source.repairs.add(_UNANNOTATED_TASK, SourceLocation(source.name, number))
        else:
            yield number, record


def _get_json_min_version(record: Record) -> str:
    return str(record.get("updated_at") or "")


def _get_prodigy_version(record: Record) -> str:
    return f"{record.get('_timestamp', 0)!s:0>20}"


def _select_newest(
    records: NumberedRecords, id_key: str, get_version: Callable[[Record], str], source: Source
) -> Iterator[tuple[int, Any]]:
    """Yield the newest of the records that share a text and a value of `id_key`, in order of first occurrence."""
    newest_records: dict[object, tuple[int, Any]] = {}
    for index, (number, record) in enumerate(records):
        if not isinstance(record, dict) or id_key not in record or not isinstance(record.get("text"), str):
            newest_records[index] = number, record
            continue
        task_key = (str(record[id_key]), record["text"])
        _, newest = newest_records.setdefault(task_key, (number, record))
        if newest is record:
            continue
        if record.get("_view_id") == newest.get("_view_id") == "ner" and is_span_list(newest.get("spans")):
            newest["spans"] += record.get("spans") or []  # Prodigy's binary interface has a record for each span.
            continue
        source.repairs.add(_SEVERAL_ANNOTATIONS, SourceLocation(source.name, number))
        if get_version(record) >= get_version(newest):
            newest_records[task_key] = number, record
    yield from newest_records.values()


def _convert_spacy_document(document: Record) -> list[Record]:
    """Return a token record for each sentence of a document in spaCy 2's JSON training format."""
    try:
        return [
            {
                "tokens": [token["orth"] for token in sentence["tokens"]],
                "ner_tags": [token.get("ner", "-") for token in sentence["tokens"]],
            }
            for paragraph in document["paragraphs"]
            for sentence in paragraph["sentences"]
        ]
    except KeyError, TypeError:
        return [document]


def merge_doccano_annotators(versions: Sequence[Sequence[tuple[int, Any]]], source: Source) -> list[tuple[int, Any]]:
    """Return one record per text from doccano's per-user files: the first that has spans, if any does."""
    merged_records = []
    for numbered_records in zip(*versions, strict=True):
        annotated = [row for row in numbered_records if any(map(is_span_list, row[1].values()))]
        if len(annotated) > 1:
            repair = "text with several annotations, read from the first file that has one"
            source.repairs.add(repair, SourceLocation(source.name, annotated[0][0]))
        merged_records.append((annotated or numbered_records)[0])
    return merged_records
