"""Conversion of predictions to output records, and of records to JSON."""

import json
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import starmap
from typing import Any, Literal

import msgspec

from namkosh.core.annotation import Example
from namkosh.core.descriptions import describe_entity
from namkosh.core.entity import Entity
from namkosh.corpus.fields import merge_fields
from namkosh.errors import NamkoshError
from namkosh.text.spans import Prediction

Record = dict[str, Any]
RowUnit = Literal["document", "entity"]
"""What each row of the output stands for."""

EntityRecord = msgspec.defstruct("EntityRecord", Entity._fields, gc=False)

_ENCODER = msgspec.json.Encoder(enc_hook=str)


@dataclass(frozen=True, slots=True)
class TableRow(Example):
    """A row of a table. `fields` holds all its cells in order, including the text under `text_column`."""

    text_column: str = "text"


def check_row_unit(per: RowUnit) -> None:
    """Raise `NamkoshError` unless `per` is a `RowUnit`."""
    if per not in ("document", "entity"):
        raise NamkoshError(f"--per {per}", f"'{per}' is not a unit for output rows", "Use document or entity")


def get_result_columns(per: RowUnit) -> tuple[str, ...]:
    """Return the columns that CSV, TSV and Excel output adds after the user's."""
    if per == "document":
        return "lang", "model", "entities"
    return "source", "lang", "model", *Entity._fields, "meaning"


def make_entity_records(entities: Iterable[Entity]) -> list[Any]:
    """Return `entities` as structs, which `encode_json` writes as objects."""
    return list(starmap(EntityRecord, entities))


def encode_json(value: object) -> bytes:
    """Encode `value` as JSON. A lone surrogate, which UTF-8 cannot represent, is written as its escape."""
    try:
        return _ENCODER.encode(value)
    except UnicodeEncodeError:
        text = json.dumps(value, ensure_ascii=False, separators=(",", ":"), default=_to_builtin)
        return text.encode(errors="backslashreplace")


def _to_builtin(value: object) -> object:
    if isinstance(value, msgspec.Struct):
        return msgspec.structs.asdict(value)
    return msgspec.to_builtins(value, enc_hook=str)


def encode_json_lines(records: list[Any]) -> bytes:
    """Encode each of `records` as one line of JSON."""
    try:
        return _ENCODER.encode_lines(records)
    except UnicodeEncodeError:
        return b"".join([encode_json(record) + b"\n" for record in records])


def escape_surrogates(text: str) -> str:
    """Replace each lone surrogate in `text`, which UTF-8 cannot represent, with its escape."""
    return text.encode(errors="backslashreplace").decode()


def format_cell(cell: object) -> str:
    """Return `cell` as text: a date in ISO 8601, bytes in base64, and a list or object in JSON."""
    if isinstance(cell, str):
        return cell
    data = encode_json(cell)
    return str(json.loads(data)) if data.startswith(b'"') else data.decode()


def get_metadata_fields(example: Example) -> Mapping[str, Any]:
    """Return the fields of `example` other than its text."""
    if not isinstance(example, TableRow):
        return example.fields
    return {name: cell for name, cell in example.fields.items() if name != example.text_column}


def iter_document_records(predictions: Iterable[Prediction], *, is_table: bool, add_source: bool) -> Iterator[Record]:
    """Yield one record for each prediction.

    Args:
        predictions: The results to convert.
        is_table: Whether a user's field that collides with a result's is always renamed, so that all records have the
            same columns. Otherwise it is dropped if it has the same value.
        add_source: Whether to add the file and line of the text.
    """
    for prediction in predictions:
        example = prediction.example
        is_table_row = type(example) is TableRow
        record: Record = {"source": str(example.place)} if add_source else {}
        if example.tokens:
            record["tokens"] = example.tokens
        if not is_table_row:
            record["text"] = example.text
        record["lang"] = prediction.lang
        record["model"] = prediction.model_name
        record["entities"] = make_entity_records(prediction.entities)
        fields = example.fields
        if not fields:
            yield record
        elif record.keys().isdisjoint(fields):
            yield {**fields, **record}
        elif is_table or is_table_row:
            yield merge_fields(fields, record)
        else:
            differing = {name: value for name, value in fields.items() if name not in record or value != record[name]}
            yield merge_fields(differing, record)


def iter_entity_records(predictions: Iterable[Prediction], *, add_meaning: bool) -> Iterator[Record]:
    """Yield one record for each entity, without the whole text, whose copies would grow quadratically.

    Args:
        predictions: The results to convert.
        add_meaning: Whether to add the label, value and link in words, for people who read a spreadsheet.
    """
    entity_columns = dict.fromkeys((*Entity._fields, "meaning") if add_meaning else Entity._fields)
    for prediction in predictions:
        if not prediction.entities:
            continue
        example = prediction.example
        result_fields = {"source": str(example.place), "lang": prediction.lang, "model": prediction.model_name}
        document_record = merge_fields(get_metadata_fields(example), result_fields | entity_columns)
        for entity in prediction.entities:
            record = document_record.copy()
            record.update(zip(Entity._fields, entity, strict=True))
            if add_meaning:
                record["meaning"] = describe_entity(entity)
            yield record
