"""Reading JSON and JSONL files. The shape of each record determines which tool's format it has."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import groupby
from typing import Any

import msgspec

from namkosh.core.annotation import Example, SourceLocation
from namkosh.corpus.formats.json_records import WORD_KEYS, RecordParser, is_list_of
from namkosh.corpus.formats.tool_exports import NumberedRecords, is_spacy_pair, normalize_export
from namkosh.corpus.source import Source
from namkosh.corpus.tagged import RawItem, TaggedSentence, decode_sentences
from namkosh.errors import NamkoshError

type TagNamesByField = Mapping[str, Sequence[str]]


def looks_like_json_record(line: str) -> bool:
    """Return whether `line` is a JSON object with a text or tokens."""
    try:
        record = json.loads(line) if line.lstrip().startswith("{") else {}
    except ValueError, RecursionError:
        return False
    return not record.keys().isdisjoint(("text", "data", *WORD_KEYS))


def read_records(source: Source, records: NumberedRecords | None = None) -> Iterator[Example]:
    """Yield the examples of `source`, or of `records` if some of its records are already parsed."""
    return decode_items(read_raw_records(source, records), source)


def decode_items(items: Iterable[RawItem], source: Source) -> Iterator[Example]:
    """Yield `items` as examples, validating and decoding those that are tagged sentences."""
    for item_type, group in groupby(items, key=type):
        if item_type is TaggedSentence:
            yield from decode_sentences((item for item in group if isinstance(item, TaggedSentence)), source)
        else:
            yield from (item for item in group if isinstance(item, Example))


def read_raw_records(
    source: Source, records: NumberedRecords | None = None, tag_names: TagNamesByField | None = None
) -> Iterator[RawItem]:
    """Yield each record as an example or, if it has tokens and tags, as a sentence whose tags are not yet validated.

    `tag_names` names the integer tags of each field. By default they come from a `dataset_info.json` beside the file.
    """
    parser = RecordParser(source, tag_names or _read_dataset_info(source))
    for number, record in normalize_export(iter_numbered_records(source) if records is None else records, source):
        try:
            item = parser.parse_record(record, SourceLocation(source.name, number))
        except NamkoshError as error:
            source.handle_error(error)
        else:
            yield item


def parse_json(text: str, file_name: str, first_line: int) -> Any:
    """Parse `text`, which starts at `first_line` of the file `file_name`."""
    with suppress(ValueError, RecursionError):  # msgspec is several times as fast, but rejects NaN and lone surrogates.
        return msgspec.json.decode(text)
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        location = SourceLocation(file_name, first_line + error.lineno - 1)
        cause = f"the text is not valid JSON ({error.msg}, column {error.colno})"
        raise NamkoshError(location, cause, "Correct the record, or name the file's format with --from") from None
    except RecursionError, ValueError:
        cause = "the JSON is nested too deeply or holds a number of thousands of digits"
        raise NamkoshError(SourceLocation(file_name, first_line), cause, "Simplify the record") from None


def is_single_json_value(source: Source) -> bool:
    """Return whether `source` is one JSON value, as opposed to a record per line."""
    if source.records is not None:
        return True
    lines = filter(str.strip, source.peek_lines())
    first_line = next(lines, "").strip()
    if first_line.startswith("["):
        is_complete_pair = first_line.startswith('["') and first_line.endswith("}]")
        return not (is_complete_pair and (source.suffix != ".json" or next(lines, "")))
    if first_line == "{":
        return True
    return (
        bool(first_line) and source.suffix == ".json" and not (next(lines, "") and looks_like_json_record(first_line))
    )


def list_json_splits(source: Source) -> list[Source]:
    """Return the split that `source` names, or else every split of a file such as `{"train": [...], "test": [...]}`."""
    if source.records is not None:
        return [source]
    is_single_value = is_single_json_value(source)
    if not is_single_value and not source.split:
        return [source]
    value = parse_json("\n".join(source.iter_lines()), source.name, 1) if is_single_value else None
    splits: dict[str | None, list[Any]] = {}
    if isinstance(value, dict) and "text" not in value and not isinstance(value.get("data"), dict | str):
        splits = {name: records for name, records in value.items() if _is_record_list(name, records)}
    if source.split and source.split not in splits:
        hint = f"Name one of {', '.join(map(str, splits))}" if splits else f"Leave out #{source.split}"
        raise NamkoshError(source.name, f"the file has no part named {source.split!r}", hint)
    if not splits:
        splits = {None: value if isinstance(value, list) and not is_spacy_pair(value) else [value]}
    return [
        source.with_records(name, [row for row in enumerate(records, 1) if name is None or row[1] is not None])
        for name, records in splits.items()
        if source.split in (None, name)
    ]


def _is_record_list(name: str, value: Any) -> bool:
    """Return whether the top-level field `name` holds records. NER Annotator writes null for a skipped sentence."""
    if not isinstance(value, list) or name in ("classes", "paragraphs"):
        return False
    records = [record for record in value if record is not None]
    return is_list_of(records, dict) or (bool(records) and all(map(is_spacy_pair, records)))


def iter_numbered_records(source: Source) -> Iterator[tuple[int, Any]]:
    """Yield each record with its line number or, in a file that is one JSON value, its position from 1."""
    first_split, *other_splits = splits = list_json_splits(source)
    if other_splits:
        cause = f"the file holds the parts {', '.join(str(split.split) for split in splits)}"
        raise NamkoshError(source.name, cause, f"Name one, as in '{first_split.name}'")
    if first_split.records is not None:
        yield from first_split.records
    else:
        yield from parse_json_lines(enumerate(source.iter_lines(), 1), source)


def parse_json_lines(numbered_lines: Iterable[tuple[int, str]], source: Source) -> Iterator[tuple[int, Any]]:
    """Yield the number and JSON value of each non-blank line. An invalid line goes to `source.handle_error`."""
    for line_number, line in numbered_lines:
        if line and not line.isspace():
            try:
                record = parse_json(line.lstrip("\ufeff"), source.name, line_number)
            except NamkoshError as error:
                source.handle_error(error)
            else:
                yield line_number, record


def extract_tag_names(dataset_info: Any) -> TagNamesByField:
    """Return the class names of each list field that a Hugging Face `DatasetInfo` describes."""
    features = dataset_info.get("features") if isinstance(dataset_info, dict) else None
    tag_names = {}
    for field_name, feature in features.items() if isinstance(features, dict) else ():
        with suppress(LookupError, TypeError):
            names = (feature[0] if isinstance(feature, list) else feature["feature"])["names"]
            tag_names[field_name] = tuple(map(str, names))
    return tag_names


def _read_dataset_info(source: Source) -> TagNamesByField:
    info_source = source.find_sibling("dataset_info.json")
    if info_source is None:
        return {}
    return extract_tag_names(parse_json("\n".join(info_source.iter_lines()), info_source.name, 1))
