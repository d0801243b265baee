"""Editable lists of names or context words: an entry, its label and an optional score in each row."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

from namkosh.errors import NamkoshError
from namkosh.io.delimited import HEADER_SEARCH_ROWS, detect_layout, find_header, is_separator_line, split_cells
from namkosh.io.directories import list_data_files
from namkosh.io.files import get_format_suffix, read_lines
from namkosh.io.spreadsheet import is_spreadsheet, read_sheets

MAX_ENTRY_LENGTH = 1000
OUTSIDE_LABEL = "O"
"""The label of an entry that is not a name, and only keeps shorter entries from matching."""

_FIELDS = ("text", "label", "score")
_FIELD_BY_COLUMN_NAME = {
    **dict.fromkeys(("name", "names", "entry", "word", "text", "entity", "phrase"), "text"),
    **dict.fromkeys(("label", "labels", "type", "tag", "class", "category", "entity type"), "label"),
    "score": "score",
}
_LABEL_PATTERN = re.compile(r"[^\s,;\d][^\s,;]*")
_OPEN_QUOTED_CELL = re.compile(r'(?:(?:"(?:[^"]|"")*+"|(?!")[^,;\t]*+)[,;\t] ?+)*+"(?:[^"]|"")*+')
"""Whole cells, followed by a quoted cell that has no closing quote."""
_FORMAT_HINT = "Write a name, a tab and a label such as LOC on each line, or save the columns name and label as CSV"


class Entry(NamedTuple):
    """A name or context word. `score` is its precision, from 0 to 1."""

    text: str
    label: str
    score: float = 1.0


class _Row(NamedTuple):
    location: str
    cells: list[str]


class _Table(NamedTuple):
    """The rows of a text file or worksheet, below its `header` if it has one."""

    header: list[str] | None
    rows: Iterable[_Row]
    default_label: str


class _LabelResolver:
    """Maps the labels of a list to a model's `labels`, ignoring case. If `is_closed`, any other label is an error."""

    def __init__(self, labels: Sequence[str], *, is_closed: bool) -> None:
        self._labels = labels
        self._is_closed = is_closed
        self._resolved = {label.casefold(): label for label in labels} | {label: label for label in labels}

    def infer_label(self, *names: str) -> str:
        """Return the first of `names` that is a known label, or else the first in capitals, or an empty string."""
        known_labels = (self._resolved.get(name.casefold()) for name in names)
        return next(chain(filter(None, known_labels), filter(str.isupper, names)), "")

    def resolve_label(self, label: str, location: str) -> str:
        if label not in self._resolved:
            known_label = self._resolved.get(label.casefold().rstrip("."))
            self._resolved[label] = known_label or self._validate_new_label(label, location)
        return self._resolved[label]

    def _validate_new_label(self, label: str, location: str) -> str:
        if not label:
            raise NamkoshError(location, "the line has no label", _FORMAT_HINT)
        if label.startswith(("B-", "I-")):
            raise NamkoshError(
                location, f"{label} is a tag, not a label", "Drop the prefix, or name a corpus FILE.conll"
            )
        if self._is_closed:
            raise NamkoshError(location, f"the model has no label '{label}'", f"Use one of {', '.join(self._labels)}")
        if not _LABEL_PATTERN.fullmatch(label) or not label.isascii():
            raise NamkoshError(location, f"'{label}' is not a label, which is one word in Latin letters", _FORMAT_HINT)
        return label


def read_name_lists(paths: Iterable[Path], labels: Sequence[str]) -> list[Entry]:
    """Read lists, directories of lists, and the entities of labelled corpora. `labels` is as for `read_entries`."""
    entries = []
    for path in paths:
        for file_path in list_data_files(path) if path.is_dir() else [path]:
            entries += _read_corpus_entities(file_path) if _is_corpus(file_path) else read_entries(file_path, labels)
    return entries


def read_entries(
    path: Path,
    labels: Sequence[str] = (),
    *,
    is_closed: bool = False,
    default_label: str = "",
    allowed_texts: Sequence[str] = (),
) -> list[Entry]:
    """Read a list from delimited text or an Excel workbook. A header row may name the columns in any order.

    Args:
        path: The file.
        labels: The model's labels. A label that differs from one only in case becomes it.
        is_closed: Whether any other label is an error.
        default_label: The label of a row that has none. By default, the name of the file or sheet, as in `LOC.txt`.
        allowed_texts: If not empty, the only texts that an entry may have.
    """
    resolver = _LabelResolver(labels, is_closed=is_closed)
    default_label = default_label or resolver.infer_label(path.name.partition(".")[0])
    if is_spreadsheet(path):
        tables: Iterable[_Table] = _read_sheet_tables(path, default_label, resolver)
    else:
        tables = [_read_text_table(path, default_label, resolver)]
    entries = []
    for table in tables:
        for location, (text, label, score) in _select_fields(table):
            label = resolver.resolve_label(label or table.default_label, location)
            text = " ".join(text.split())
            _validate_text(text, allowed_texts, location)
            entries.append(Entry(text, label, _parse_score(score, location)))
    return entries


def write_entries(path: Path, entries: Iterable[Entry], comment: str) -> None:
    """Write `entries` as TSV, below a `comment` line and a header."""
    path.parent.mkdir(exist_ok=True)
    with path.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file:
        file.write(f"# {comment}\n")
        writer = csv.writer(file, delimiter="\t", lineterminator="\n")
        writer.writerow(("entry", "label", "score"))
        for text, label, score in entries:
            escaped_text = f" {text}" if _is_comment(text) or text.startswith("sep=") else text
            writer.writerow((escaped_text, label, f"{score:.3g}"))


def _is_corpus(path: Path) -> bool:
    from namkosh.corpus.registry import find_format_by_suffix

    corpus_format = find_format_by_suffix(get_format_suffix(path))
    return corpus_format is not None and not corpus_format.is_tabular and corpus_format.name != "text"


def _read_corpus_entities(path: Path) -> list[Entry]:
    from namkosh.corpus import read_corpus

    examples = read_corpus(path).examples
    return [Entry(example.text[start:end], label) for example in examples for start, end, label in example.spans]


def _is_comment(line: str) -> bool:
    return line.startswith(("# ", '"# ')) or line == "#"


def _get_fields(header: Sequence[str]) -> list[str]:
    """Return the field in `_FIELDS` that each column of `header` names, or an empty string."""
    return [_FIELD_BY_COLUMN_NAME.get(cell.lower(), "") for cell in header]


def _is_full_header(cells: Sequence[str]) -> bool:
    return {"text", "label"} <= set(_get_fields(cells))


def _is_name_header(cells: Sequence[str]) -> bool:
    return "text" in _get_fields(cells)


def _iter_records(path: Path) -> Iterator[tuple[int, str]]:
    """Yield the numbered lines that are not blank or comments. In CSV, lines that a quoted cell spans are joined."""
    is_csv = get_format_suffix(path) == ".csv"
    numbered_lines = enumerate(read_lines(path), 1)
    for line_number, line in numbered_lines:
        if not line.strip(" \t,;\xa0") or _is_comment(line):
            continue
        record_lines = [line]
        is_cell_open = is_csv and _OPEN_QUOTED_CELL.fullmatch(line)
        while is_cell_open:
            _, next_line = next(numbered_lines, (0, None))
            if next_line is None:
                raise NamkoshError(f"{path}:{line_number}", "a quoted cell is not closed", "Add the closing quote")
            record_lines.append(next_line)
            is_cell_open = _OPEN_QUOTED_CELL.fullmatch(f'"{next_line}')
        yield line_number, " ".join(record_lines)


def _read_text_table(path: Path, default_label: str, resolver: _LabelResolver) -> _Table:
    numbered_lines = _iter_records(path)
    head = list(islice(numbered_lines, HEADER_SEARCH_ROWS))
    head_lines = [line for _, line in head]
    first_index = 1 if head and is_separator_line(head_lines[0]) else 0
    delimiter, header_index = detect_layout(head_lines, _is_full_header, allow_single_column=bool(default_label))
    if header_index is None and default_label:  # A header with no label column must be first, or it would match a name.
        name_layout = detect_layout(head_lines[: first_index + 1], _is_name_header, allow_single_column=True)
        if name_layout.header_index is not None:
            delimiter, header_index = name_layout
        elif get_format_suffix(path) != ".csv" and not _has_label_column(head_lines, delimiter, resolver):
            delimiter = "\t"  # Every name has a comma, as in `Kaliganj, Gazipur`.
    header = None if header_index is None else split_cells(head_lines[header_index], delimiter)
    data_head = head[first_index if header_index is None else header_index + 1 :]
    is_single_column = bool(default_label) and not any(delimiter in line for _, line in data_head)

    def iter_rows() -> Iterator[_Row]:
        for line_number, line in chain(data_head, numbered_lines):
            cells = split_cells(line, delimiter)
            if is_single_column and not cells[-1].isascii():  # The tab is inside a name, since no label follows it.
                cells = [" ".join(cells)]
            yield _Row(f"{path}:{line_number}", cells)

    return _Table(header, iter_rows(), default_label)


def _has_label_column(lines: Sequence[str], delimiter: str, resolver: _LabelResolver) -> bool:
    return any(resolver.infer_label(*split_cells(line, delimiter)[1:2]) for line in lines)


def _read_sheet_tables(path: Path, file_label: str, resolver: _LabelResolver) -> Iterator[_Table]:
    for sheet in read_sheets(path):
        default_label = resolver.infer_label(file_label, sheet.title) or file_label
        all_rows = (
            _Row(f"{sheet.name}:{row_number}", ["" if cell is None else str(cell).strip() for cell in cells])
            for row_number, cells in sheet.rows
        )
        rows = [row for row in all_rows if not _is_comment(row.cells[0])]
        header_index = find_header([row.cells for row in rows[:HEADER_SEARCH_ROWS]], _is_full_header)
        if header_index is None and default_label and rows and _is_name_header(rows[0].cells):
            header_index = 0
        if header_index is None:
            yield _Table(None, rows, default_label)
        else:
            yield _Table(rows[header_index].cells, rows[header_index + 1 :], default_label)


def _select_fields(table: _Table) -> Iterator[_Row]:
    """Yield each row with exactly the cells of `_FIELDS`. A missing cell is an empty string."""
    fields = _get_fields(table.header) if table.header else list(_FIELDS)
    column_indices = [fields.index(field) if field in fields else None for field in _FIELDS]
    for location, cells in table.rows:
        if any(cells[len(fields) :]):
            hint = "Put quotation marks round a name with a comma" if table.header else _FORMAT_HINT
            raise NamkoshError(location, f"the line has more than {len(fields)} columns", hint)
        yield _Row(
            location, [cells[index] if index is not None and index < len(cells) else "" for index in column_indices]
        )


def _validate_text(text: str, allowed_texts: Sequence[str], location: str) -> None:
    if not text:
        raise NamkoshError(location, "there is a label but no name", _FORMAT_HINT)
    if len(text) > MAX_ENTRY_LENGTH:
        cause = f"the entry has {len(text):,} characters, and the limit is {MAX_ENTRY_LENGTH:,}"
        raise NamkoshError(location, cause, _FORMAT_HINT)
    if allowed_texts and text not in allowed_texts:
        raise NamkoshError(location, f"'{text}' cannot be listed here", f"Use one of {', '.join(allowed_texts)}")


def _parse_score(cell: str, location: str) -> float:
    """Parse a score with a decimal point or comma. An empty `cell` is 1."""
    try:
        score = float(cell.replace(",", ".") or 1)
    except ValueError:
        score = -1
    if not 0 <= score <= 1:
        hint = "Give a number from 0 to 1, or name the columns in a header row so that others are ignored"
        raise NamkoshError(location, f"'{cell}' is not a score", hint)
    return score
