"""Splitting of CSV, TSV and Excel input into segments."""

import logging
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any, NamedTuple

from namkosh.bulk.segments import CHUNK_BYTES, RECORD_OVERHEAD_BYTES, TableSegment
from namkosh.corpus.fields import rename_colliding_field
from namkosh.corpus.source import Source
from namkosh.io.delimited import (
    HEADER_SEARCH_ROWS,
    ErrorHandler,
    find_header,
    get_column_index,
    is_blank,
    log_skipped_titles,
    make_header_test,
    make_missing_column_error,
    parse_delimited,
)

logger = logging.getLogger(__name__)

CONTINUATION_COLUMN = re.compile(r"(.+), continued ([1-9][0-9]*)", re.DOTALL)
"""The name of a column that holds the rest of a cell that is too long for Excel."""

type _NumberedRows = Iterable[tuple[int, list[Any]]]


def read_delimited_segments(source: Source, text_column: str, on_error: ErrorHandler) -> Iterator[TableSegment]:
    """Yield the rows of a CSV or TSV file in segments."""
    source.reject_split()
    header, rows = parse_delimited(source.iter_blocks(), source.name, [text_column], on_error)
    yield from _split_table(source.name, header, rows, text_column)


class _SheetTable(NamedTuple):
    name: str
    title: str
    header: list[Any]
    rows: _NumberedRows


def read_workbook_segments(source: Source, text_column: str) -> Iterator[TableSegment]:
    """Yield the rows of each sheet that has `text_column`. If several have it, a `sheet` column is added."""
    tables = _find_sheet_tables(source, text_column)
    for table in tables:
        header, rows = _join_continued_cells(table.header, _pad_rows(table.rows, len(table.header)))
        if len(tables) > 1:
            header = [rename_colliding_field("sheet", header) if "sheet" in header else "sheet", *header]
            rows = _prepend_cell(rows, table.title)
        yield from _split_table(table.name, header, rows, text_column)


def _find_sheet_tables(source: Source, text_column: str) -> list[_SheetTable]:
    from namkosh.io.spreadsheet import read_sheets

    tables = []
    skipped_sheets = {}
    for sheet in read_sheets(source.path, source.split):
        head = list(islice(sheet.rows, HEADER_SEARCH_ROWS))
        first_rows: list[list[Any]] = []
        head_indices = {}
        for head_index, (row_number, cells) in enumerate(head):
            if head_index and row_number > head[head_index - 1][0] + 1:
                first_rows.append([])
            head_indices[len(first_rows)] = head_index
            first_rows.append(cells)
        header_index = find_header(first_rows, make_header_test([text_column]))
        if header_index is not None:
            (row_number, header), *body = head[head_indices[header_index] :]
            log_skipped_titles(first_rows[:header_index], f"{sheet.name}:{row_number}")
            tables.append(_SheetTable(sheet.name, sheet.title, header, chain(body, sheet.rows)))
        elif head:
            skipped_sheets[sheet.title] = first_rows
    if not tables:
        raise make_missing_column_error(next(iter(skipped_sheets.values()), []), [text_column], source.path)
    if skipped_sheets:
        titles = ", ".join(skipped_sheets)
        logger.warning("%s: skipped the sheets that have no column '%s': %s", source.path, text_column, titles)
    return tables


def _pad_rows(rows: _NumberedRows, width: int) -> _NumberedRows:
    return ((row_number, cells + [None] * (width - len(cells))) for row_number, cells in rows)


def _prepend_cell(rows: _NumberedRows, cell: str) -> _NumberedRows:
    return ((row_number, [cell, *cells]) for row_number, cells in rows)


def _join_continued_cells(header: list[Any], rows: _NumberedRows) -> tuple[list[Any], _NumberedRows]:
    """Append each `NAME, continued N` column to the column `NAME`, which undoes the splitting in Excel output."""
    continuations = []
    for index, name in enumerate(header):
        if isinstance(name, str) and (match := CONTINUATION_COLUMN.fullmatch(name)) and match[1] in header:
            continuations.append((int(match[2]), header.index(match[1]), index))
    if not continuations:
        return header, rows
    continuations.sort()
    joined_indices = {index for _, _, index in continuations}

    def drop_joined_cells(cells: list[Any]) -> list[Any]:
        return [cell for index, cell in enumerate(cells) if index not in joined_indices]

    def iter_joined_rows() -> _NumberedRows:
        for row_number, cells in rows:
            for _, base_index, index in continuations:
                if cells[index] is not None:
                    cells[base_index] = f"{'' if cells[base_index] is None else cells[base_index]}{cells[index]}"
            yield row_number, drop_joined_cells(cells)

    return drop_joined_cells(header), iter_joined_rows()


class _ColumnNames:
    """Unique names: an unnamed third column is `column 3`, and a second `note` is `note (2)`."""

    def __init__(self) -> None:
        self.names: list[str] = []
        self.generated_names: list[str] = []
        self._use_counts: dict[str, int] = {}

    def add_column(self, header_cell: Any) -> None:
        base_name = f"column {len(self.names) + 1}" if is_blank(header_cell) else str(header_cell).strip()
        name = base_name
        while name in self._use_counts:
            self._use_counts[base_name] += 1
            name = f"{base_name} ({self._use_counts[base_name]})"
        self._use_counts[name] = 1
        self.names.append(name)
        if is_blank(header_cell):
            self.generated_names.append(name)


def _split_table(name: str, header: Sequence[Any], rows: _NumberedRows, text_column: str) -> Iterator[TableSegment]:
    columns = _ColumnNames()
    for cell in header:
        columns.add_column(cell)
    text_name = columns.names[get_column_index(header, text_column, name)]
    segment_rows = []
    size = 0
    for line_number, cells in rows:
        while len(cells) > len(columns.names):
            columns.add_column(None)
        segment_rows.append((line_number, cells))
        size += 3 * sum([len(cell) for cell in cells if type(cell) is str]) + RECORD_OVERHEAD_BYTES + 5 * len(cells)
        if size >= CHUNK_BYTES // 3:
            yield TableSegment(
                name, columns.names.copy(), columns.generated_names.copy(), text_name, segment_rows, size
            )
            segment_rows = []
            size = 0
    if segment_rows:
        yield TableSegment(name, columns.names, columns.generated_names, text_name, segment_rows, size)
