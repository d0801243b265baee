"""Corpora in CSV, TSV and Excel tables, with a row per token or a row per text."""

import ast
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice, pairwise
from typing import Any

import msgspec

from namkosh.core.annotation import SourceLocation
from namkosh.corpus.fields import rename_colliding_field
from namkosh.corpus.formats.conll import ConllParser
from namkosh.corpus.formats.conll_layout import SAMPLE_LINE_COUNT, detect_column_layout, is_tag
from namkosh.corpus.formats.json_reader import read_raw_records
from namkosh.corpus.formats.json_records import SPAN_KEYS, is_span_list
from namkosh.corpus.formats.text import read_text
from namkosh.corpus.source import Source
from namkosh.corpus.tagged import RawItem
from namkosh.errors import NamkoshError
from namkosh.io.delimited import (
    HEADER_SEARCH_ROWS,
    detect_layout,
    find_header,
    is_blank,
    is_separator_line,
    parse_delimited,
    split_cells,
)
from namkosh.io.spreadsheet import read_sheets

type NumberedRow = tuple[int, Sequence[Any]]

_TEXT_COLUMN_NAME = re.compile(r"text|sentences?")
_WORD_COLUMN_NAME = re.compile(r"words?|tokens?|form")
_TAG_COLUMN_NAME = re.compile(r"(?:(?:ner?|bio|iob2?|bioes|entity)_?)?(?:tag|label)s?|ner?|bio|iob2?|entity")
_SENTENCE_ID_COLUMN_NAME = re.compile(r"sent(?:ence)?_?(?:#|id|idx|index|no\.?|num|number)?")
_QUOTED_STRING = re.compile(r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\"""")
_INTEGER_LIST = re.compile(r"\[[\d\s,]*\]")


def _normalize_header(header: Iterable[Any]) -> list[str]:
    return ["_".join(str(cell or "").lower().split()) for cell in header]


def _find_column(header: Sequence[Any], *name_patterns: re.Pattern[str]) -> int | None:
    """Return the first column whose name matches the first of `name_patterns` that any name matches."""
    names = _normalize_header(header)
    return next(
        (index for pattern in name_patterns for index, name in enumerate(names) if pattern.fullmatch(name)), None
    )


def is_corpus_header(row: Sequence[Any]) -> bool:
    """Return whether `row` is a header that names a column of texts or tokens."""
    has_text_column = _find_column(row, _WORD_COLUMN_NAME, _TEXT_COLUMN_NAME) is not None
    return (has_text_column or "annotation_id" in row) and not any(is_tag(str(cell)) for cell in row)


def read_delimited(source: Source) -> Iterator[RawItem]:
    """Yield the items of a CSV or TSV corpus."""
    source.reject_split()
    sample_lines = list(islice(source.peek_lines(), SAMPLE_LINE_COUNT))
    delimiter, header_index = detect_layout(sample_lines[:HEADER_SEARCH_ROWS], is_corpus_header)
    if header_index is None and not source.options.labelled:
        yield from read_text(source)
        return
    header = None if header_index is None else split_cells(sample_lines[header_index], delimiter)
    first_row_index = 0 if header_index is None else header_index + 1
    sample_rows = [split_cells(line, delimiter) for line in sample_lines[first_row_index:]]
    if header is None or _is_token_table(header, sample_rows):
        numbered_lines = islice(enumerate(source.iter_lines(), 1), first_row_index, None)
        rows = (
            (number, split_cells(line, delimiter)) for number, line in numbered_lines if not is_separator_line(line)
        )
        yield from _read_token_rows(header, rows, source)
    else:
        column_name = header[_find_column(header, _TEXT_COLUMN_NAME, _WORD_COLUMN_NAME) or 0]
        header, text_rows = parse_delimited(
            source.iter_blocks(), source.name, [column_name], lambda error, _: source.handle_error(error)
        )
        yield from _read_text_rows(header, text_rows, source)


def list_sheets(source: Source) -> list[Source]:
    """Return a source for the sheet that `source` names, or else for every visible sheet that holds a corpus."""
    if source.records is not None:
        return [source]
    if source.is_archive_member:
        raise NamkoshError(source.name, "a workbook cannot be read inside a zip archive", "Unpack the archive")
    sheets = [(sheet.title, rows) for sheet in read_sheets(source.path, source.split) if (rows := list(sheet.rows))]
    if len(sheets) <= 1:
        return [source.with_records(source.split, sheets[0][1] if sheets else [])]
    sheet_sources = [source.with_records(title, rows) for title, rows in sheets]
    corpus_sources = list(filter(_is_corpus_sheet, sheet_sources)) or sheet_sources
    for sheet_source in sheet_sources:
        if sheet_source not in corpus_sources:
            source.repairs.add("sheet with no tags and no column of texts, left out", sheet_source.name)
    return corpus_sources


def _is_corpus_sheet(source: Source) -> bool:
    rows = [cells for _, cells in islice(source.records or (), HEADER_SEARCH_ROWS)]
    tagged_row_count = sum(any(isinstance(cell, str) and is_tag(cell) for cell in cells) for cells in rows)
    return 2 * tagged_row_count > len(rows) or any(map(is_corpus_header, rows))


def read_sheet(source: Source) -> Iterator[RawItem]:
    """Yield the items of one of the sources that `list_sheets` returns."""
    rows = list(_restore_blank_rows(source.records or ()))
    header_index = find_header([cells for _, cells in rows[:HEADER_SEARCH_ROWS]], is_corpus_header)
    if header_index is None:
        return _read_token_rows(None, rows, source)
    header = rows[header_index][1]
    padded_rows = (
        (number, [*cells, *[None] * (len(header) - len(cells))]) for number, cells in rows[header_index + 1 :]
    )
    return read_table(header, padded_rows, source)


def read_table(header: Sequence[Any], rows: Iterable[NumberedRow], source: Source) -> Iterator[RawItem]:
    """Yield the items of a table that has a row per token or a row per text."""
    row_iterator = iter(rows)
    sample_rows = list(islice(row_iterator, SAMPLE_LINE_COUNT))
    is_token_table = _is_token_table(header, [cells for _, cells in sample_rows])
    read_rows = _read_token_rows if is_token_table else _read_text_rows
    return read_rows(header, chain(sample_rows, row_iterator), source)


def _restore_blank_rows(rows: Iterable[NumberedRow]) -> Iterator[NumberedRow]:
    """Insert one empty row at each gap in the row numbers."""
    previous_number = None
    for row_number, cells in rows:
        if previous_number is not None and row_number > previous_number + 1:
            yield row_number - 1, []
        yield row_number, cells
        previous_number = row_number


def _format_cell(cells: Sequence[Any], column: int) -> str:
    return "" if column >= len(cells) or cells[column] is None else " ".join(str(cells[column]).split())


def _find_tag_columns(header: Sequence[Any], sample_rows: Sequence[Sequence[Any]], word_column: int) -> list[int]:
    """Return the columns that are named as tags or, if there are none, mostly hold tags."""
    names = _normalize_header(header)
    if named_columns := [index for index, name in enumerate(names) if _TAG_COLUMN_NAME.fullmatch(name)]:
        return named_columns
    tag_columns = []
    for column, name in enumerate(names):
        cells = [cell for row in sample_rows if (cell := _format_cell(row, column))]
        tag_count = sum(is_tag(cell) and cell != "0" for cell in cells)
        if column != word_column and "chunk" not in name and 2 * tag_count > len(cells):
            tag_columns.append(column)
    return tag_columns


def _is_token_table(header: Sequence[Any], sample_rows: Sequence[Sequence[Any]]) -> bool:
    """Return whether each row is one token with its tag."""
    word_column = _find_column(header, _WORD_COLUMN_NAME, _TEXT_COLUMN_NAME)
    if word_column is None or not (tag_columns := _find_tag_columns(header, sample_rows, word_column)):
        return False
    rows = [row for row in sample_rows if _format_cell(row, word_column)]
    tags = [_format_cell(row, tag_columns[0]) for row in rows]
    multiword_count = sum(" " in _format_cell(row, word_column) for row in rows)
    has_lists = any(tag.startswith("[") for tag in tags)
    return not has_lists and 2 * multiword_count < len(rows)


def _read_token_rows(header: Sequence[Any] | None, rows: Iterable[NumberedRow], source: Source) -> Iterator[RawItem]:
    """Parse rows of tokens and tags as CoNLL lines."""
    row_iterator = iter(rows)
    sample_rows = list(islice(row_iterator, SAMPLE_LINE_COUNT))
    if header is None:
        lines = _format_headerless_rows(sample_rows, row_iterator, source)
    else:
        lines = _format_named_columns(header, sample_rows, row_iterator, source)
    sample_lines = list(islice(lines, SAMPLE_LINE_COUNT))
    layout = detect_column_layout((line for _, line in sample_lines), source.name, labelled=source.options.labelled)
    if sample_lines and not layout.tag_columns and source.options.labelled:
        cause = "found no labels: the table has no column of tags, and no header with a column named 'text'"
        raise NamkoshError(source.name, cause, "Give it a row per token, under the header 'word' and 'tag'")
    parser = ConllParser(layout, source)
    yield from parser.parse_lines(chain(sample_lines, lines))
    yield from parser.finish_file()


def _format_headerless_rows(
    sample_rows: list[NumberedRow], other_rows: Iterable[NumberedRow], source: Source
) -> Iterator[tuple[int, str]]:
    """Yield each row as a tab-separated line. A first row without a tag, above rows with tags, is a header."""
    has_tags = [any(is_tag(str(cell)) for cell in cells) for _, cells in sample_rows if not all(map(is_blank, cells))]
    if len(has_tags) > 2 and not has_tags[0] and all(has_tags[1:20]) and len(sample_rows[0][1]) > 1:
        source.repairs.add("first row without a tag, read as the header", f"{source.name}:{sample_rows[0][0]}")
        sample_rows = sample_rows[1:]
    for row_number, cells in chain(sample_rows, other_rows):
        yield row_number, "\t".join(_format_cell(cells, column) for column in range(len(cells)))


def _format_named_columns(
    header: Sequence[Any], sample_rows: list[NumberedRow], other_rows: Iterable[NumberedRow], source: Source
) -> Iterator[tuple[int, str]]:
    """Yield each row's token and tags as a tab-separated line, and a blank line where the sentence id changes."""
    word_column = _find_column(header, _WORD_COLUMN_NAME, _TEXT_COLUMN_NAME) or 0
    columns = [word_column, *_find_tag_columns(header, [cells for _, cells in sample_rows], word_column)]
    id_column = _find_sentence_id_column(header, sample_rows, columns)
    for column, name in enumerate(header):
        if column not in columns and column != id_column and not is_blank(name):
            source.options.losses.add(f"column '{name}'", source.name)
    sentence_id = ""
    for row_number, cells in chain(sample_rows, other_rows):
        is_blank_row = all(map(is_blank, cells))
        if is_blank_row and id_column is not None:
            continue
        if id_column is not None and _format_cell(cells, id_column) not in ("", sentence_id):
            sentence_id = _format_cell(cells, id_column)
            yield row_number, ""
        if not is_blank_row and (len(cells) <= max(columns) or not all(map(is_blank, cells[len(header) :]))):
            cause = f"the row has {len(cells)} cells, but the header has {len(header)}"
            hint = "Put one token on each row, in quotes if it is a delimiter"
            source.handle_error(NamkoshError(SourceLocation(source.name, row_number), cause, hint))
        else:
            yield row_number, "\t".join(_format_cell(cells, column) for column in columns)


def _find_sentence_id_column(
    header: Sequence[Any], sample_rows: list[NumberedRow], used_columns: list[int]
) -> int | None:
    """Return the column that is named as a sentence id, or the column `id` if its values repeat."""
    names = _normalize_header(header)
    for column, name in enumerate(names):
        if column not in used_columns and _SENTENCE_ID_COLUMN_NAME.fullmatch(name):
            return column
    if "id" in names:
        ids = [_format_cell(cells, names.index("id")) for _, cells in sample_rows]
        if 2 * sum(first == second for first, second in pairwise(ids)) >= len(ids):
            return names.index("id")
    return None


def _read_text_rows(header: Sequence[Any], rows: Iterable[NumberedRow], source: Source) -> Iterator[RawItem]:
    """Parse each row as a JSON record, in which a cell can hold a list of entities, tokens or tags."""
    field_names = _choose_field_names(header)
    records = (
        (row_number, _convert_row(field_names, cells)) for row_number, cells in rows if not all(map(is_blank, cells))
    )
    sample_records = list(islice(records, SAMPLE_LINE_COUNT))
    if sample_records and not any(_has_labels(record) for _, record in sample_records):
        source.reject_if_labels_required("a table with no column of entities or tags")
    return read_raw_records(source, chain(sample_records, records))


def _choose_field_names(header: Sequence[Any]) -> list[str]:
    """Return a distinct name for each column, with the standard names for those of the text, tokens and tags."""
    standard_names = {
        _find_column(header, re.compile("text"), _TEXT_COLUMN_NAME): "text",
        _find_column(header, _WORD_COLUMN_NAME): "tokens",
    }
    field_names: list[str] = []
    for column, cell in enumerate(header):
        name = standard_names.get(column) or (f"column {column + 1}" if is_blank(cell) else str(cell).strip())
        field_names.append(rename_colliding_field(name, field_names) if name in field_names else name)
    return field_names


def _convert_row(field_names: Sequence[str], cells: Sequence[Any]) -> dict[str, Any]:
    extra_names = (f"column {column + 1}" for column in range(len(field_names), len(cells)))
    record: dict[str, Any] = dict.fromkeys(field_names)
    for name, cell in zip(chain(field_names, extra_names), cells, strict=False):
        value = msgspec.to_builtins(cell, enc_hook=str)
        record[name] = _parse_list_cell(value) if name != "text" and isinstance(value, str) else value
    if "text" in record and not isinstance(record["text"], str | list):
        record["text"] = "" if record["text"] is None else str(record["text"])
    if is_blank(record.get("entities", 0)):
        del record["entities"]
    _split_tag_string(record)
    return record


def _parse_list_cell(cell: str) -> Any:
    """Return the list that `cell` holds as JSON, or as Python or NumPy prints it, or else `cell` itself."""
    text = cell.strip()
    if not (text.startswith("[") and text.endswith("]")):
        return cell
    with suppress(ValueError, RecursionError):
        return json.loads(text)
    if _INTEGER_LIST.fullmatch(text):
        return [int(digits) for digits in re.findall(r"\d{1,9}", text)]
    with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        if not _QUOTED_STRING.sub("", text[1:-1]).strip(", \r\n"):  # NumPy writes no commas.
            return [ast.literal_eval(literal) for literal in _QUOTED_STRING.findall(text)]
        return json.loads(json.dumps(ast.literal_eval(text)))
    return cell


def _split_tag_string(record: dict[str, Any]) -> None:
    """Give `record` the lists `tokens` and `ner_tags` if a cell holds its tags, as a list or separated by spaces."""
    for name, normalized_name in zip(list(record), _normalize_header(record), strict=True):
        value = record[name]
        tags = value.split() if isinstance(value, str) else value
        if not _TAG_COLUMN_NAME.fullmatch(normalized_name) or not isinstance(tags, list):
            continue
        tag_count = sum(isinstance(tag, str) and is_tag(tag) for tag in tags)
        is_class_label = isinstance(value, str) and len(tags) == 1 and " " in str(record.get("text", "")).strip()
        if 2 * tag_count > len(tags) and not is_class_label:
            words = record.get("tokens") or record.get("text") or []
            record["tokens"] = words.split() if isinstance(words, str) else words
            del record[name]
            record["ner_tags"] = tags
            return


def _has_labels(record: dict[str, Any]) -> bool:
    has_span_field = any(isinstance(record.get(key), list) for key in SPAN_KEYS)
    return has_span_field or isinstance(record.get("tokens"), list) or any(map(is_span_list, record.values()))
