"""Excel output.

XlsxWriter creates the workbook, its styles and its empty sheets. The cells are encoded here, chunk by chunk in the
workers, because writing them through XlsxWriter takes three to six times as long as tagging.
"""

import io
import math
import re
import zipfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import date, datetime, time, timedelta
from itertools import batched, islice
from pathlib import Path
from typing import IO, Any
from xml.sax.saxutils import escape

from xlsxwriter import Workbook
from xlsxwriter.utility import xl_col_to_name

from namkosh.bulk.records import escape_surrogates, format_cell
from namkosh.errors import NamkoshError
from namkosh.io.files import write_bytes
from namkosh.io.worksheet_xml import MAX_SHEET_COLUMNS, MAX_SHEET_ROWS

MAX_CELL_UNITS = 32_767
"""Excel's limit on a cell, in UTF-16 code units."""

_MAX_SHORT_TEXT = MAX_CELL_UNITS // len("\\ud800")
_MAX_EXACT_INTEGER = 10**15
_EPOCH = datetime(1899, 12, 30)
_FIRST_DATE = datetime(1900, 3, 1)
"""Programs disagree about earlier dates, as Excel counts a 29 February 1900."""
_NUMBER_FORMATS = {datetime: "yyyy-mm-dd h:mm:ss", date: "yyyy-mm-dd", time: "h:mm:ss"}
_STYLE_INDICES = {temporal_type: index for index, temporal_type in enumerate(_NUMBER_FORMATS, 1)}

# An encoded cell is its XML after `<c r="A1"`. XML cannot contain the separators.
_CELL_SEPARATOR = "\x00"
_ROW_TERMINATOR = "\x01"
_XML_UNSAFE_CHARACTER = re.compile("[\x00-\x08\x0b-\x1f\ufffe\uffff]")
_ESCAPE_LOOKALIKE = re.compile("_(?=x[0-9A-Fa-f]{4})")
_SHEET_MEMBER = re.compile(r"xl/worksheets/sheet\d+\.xml")
_COMPRESSION_LEVEL = 1
_ROWS_PER_WRITE = 1000
_MAX_TAG_BYTES = len('<row r="1048576"></row>')
_MAX_BYTES_WITHOUT_ZIP64 = 2_000_000_000

type EncodedRows = tuple[bytes, tuple[str, ...]]


def encode_rows(rows: list[list[Any]], columns: Sequence[str]) -> EncodedRows:
    """Return `rows` encoded, and `columns` followed by those in which cells that are too long for Excel continue."""
    continuation_columns: dict[str, None] = {}
    encoded_rows = []
    for row in rows:
        continuations: dict[str, str] = {}
        cells = []
        for index, cell in enumerate(row):
            if cell is None:
                cells.append("")
            elif type(cell) is not str and (encoded := _encode_number(cell)):
                cells.append(encoded)
            elif len(text := format_cell(cell)) <= _MAX_SHORT_TEXT:
                cells.append(_encode_text(text))
            else:
                first_part, *parts = map(_encode_text, _split_long_text(escape_surrogates(text)))
                cells.append(first_part)
                continuations |= {f"{columns[index]}, continued {number}": part for number, part in enumerate(parts, 1)}
        if continuations:
            continuation_columns |= dict.fromkeys(continuations)
            cells += [continuations.get(name, "") for name in continuation_columns]
        encoded_rows.append(_CELL_SEPARATOR.join(cells) + _ROW_TERMINATOR)
    return "".join(encoded_rows).encode(errors="backslashreplace"), (*columns, *continuation_columns)


def _encode_text(text: str) -> str:
    """Encode `text` as an inline string, which is never a formula."""
    if not text:
        return ""
    if "_x" in text:
        text = _ESCAPE_LOOKALIKE.sub("_x005F_", text)
    if not text.isprintable():
        text = _XML_UNSAFE_CHARACTER.sub(lambda match: f"_x{ord(match[0]):04X}_", text)
    return f' t="inlineStr"><is><t xml:space="preserve">{escape(text)}</t></is></c>'


def _encode_number(cell: Any) -> str | None:
    """Encode a number, boolean, date or time. Return None for any other value, or one that Excel would change."""
    if type(cell) is bool:
        return f' t="b"><v>{cell:d}</v></c>'
    if isinstance(cell, int):
        return f"><v>{cell}</v></c>" if abs(cell) < _MAX_EXACT_INTEGER else None
    if isinstance(cell, float):
        return f"><v>{cell}</v></c>" if math.isfinite(cell) else _encode_text(str(cell))
    if not isinstance(cell, date | time) or getattr(cell, "tzinfo", None):
        return None
    if isinstance(cell, time):
        timestamp = datetime.combine(_EPOCH, cell)
    else:
        timestamp = datetime.combine(cell, cell.time() if isinstance(cell, datetime) else time())
        if timestamp < _FIRST_DATE:
            return None
    style_index = next(index for temporal_type, index in _STYLE_INDICES.items() if isinstance(cell, temporal_type))
    return f' s="{style_index}"><v>{(timestamp - _EPOCH) / timedelta(days=1)}</v></c>'


def _split_long_text(text: str) -> list[str]:
    parts = []
    start = 0
    while start < len(text):
        units = text[start : start + MAX_CELL_UNITS].encode("utf-16-le")[: 2 * MAX_CELL_UNITS]
        parts.append(units.decode("utf-16-le", "ignore"))  # Half of a surrogate pair is left for the next part.
        start += len(parts[-1])
    return parts


def write_workbook(iter_chunks: Callable[[], Iterable[EncodedRows]], output: Path, columns: Sequence[str]) -> None:
    """Write the results of `encode_rows`. Rows past a sheet's limit continue in another sheet.

    Args:
        iter_chunks: Returns the chunks. It is called twice.
        output: The path of the workbook.
        columns: The columns of all the chunks.
    """
    header = sorted(columns, key=lambda name: ", continued " in name)
    _check_header(header, output)
    row_count, needs_zip64 = _measure_chunks(iter_chunks())
    rows_per_sheet = MAX_SHEET_ROWS - 1
    sheet_row_counts = [min(rows_per_sheet, row_count - start) for start in range(0, row_count or 1, rows_per_sheet)]
    column_letters = {name: xl_col_to_name(index).encode() for index, name in enumerate(header)}
    header_row = [(column_letters[name], _encode_text(name).encode()) for name in header]
    rows = _iter_rows(iter_chunks(), column_letters)
    with (
        zipfile.ZipFile(_create_empty_workbook(sheet_row_counts, len(header))) as template,
        write_bytes(output) as file,
        zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=_COMPRESSION_LEVEL) as workbook,
    ):
        sheet_members = sorted(filter(_SHEET_MEMBER.fullmatch, template.namelist()), key=lambda name: (len(name), name))
        for member in template.namelist():
            if member not in sheet_members:
                workbook.writestr(member, template.read(member))
        for member in sheet_members:
            with workbook.open(member, "w", force_zip64=needs_zip64) as sheet_file:
                _write_sheet(sheet_file, template.read(member), header_row, islice(rows, rows_per_sheet))


def _measure_chunks(chunks: Iterable[EncodedRows]) -> tuple[int, bool]:
    """Return the number of rows, and whether a sheet could be too large without ZIP64, which some readers refuse."""
    row_count = 0
    size_bound = 0
    for data, columns in chunks:
        chunk_row_count = data.count(_ROW_TERMINATOR.encode())
        row_count += chunk_row_count
        size_bound += len(data) + chunk_row_count * (len(columns) + 1) * _MAX_TAG_BYTES
    return row_count, size_bound > _MAX_BYTES_WITHOUT_ZIP64


def _check_header(header: Sequence[str], output: Path) -> None:
    if len(header) > MAX_SHEET_COLUMNS:
        cause = f"the output has {len(header):,} columns, but an Excel sheet holds {MAX_SHEET_COLUMNS:,}"
        raise NamkoshError(output, cause, "Write .csv, .parquet or .jsonl")
    for name in header:
        if len(_split_long_text(name)) > 1:
            raise NamkoshError(output, f"the column name '{name[:30]}...' is too long for Excel", "Rename the column")


def _create_empty_workbook(sheet_row_counts: Sequence[int], column_count: int) -> io.BytesIO:
    """Return a workbook whose sheets declare their final dimensions, and whose styles are at `_STYLE_INDICES`."""
    file = io.BytesIO()
    with Workbook(file, {"in_memory": True}) as workbook:
        formats = [workbook.add_format({"num_format": code}) for code in _NUMBER_FORMATS.values()]
        for number, row_count in enumerate(sheet_row_counts, 1):
            sheet = workbook.add_worksheet("Tagged" if number == 1 else f"Tagged {number}")
            sheet.freeze_panes(1, 0)
            for column_index, cell_format in enumerate(formats):  # Styles are numbered in order of first use.
                sheet.write_blank(0, column_index, None, cell_format)
            sheet.write_blank(row_count, column_count - 1, None, formats[-1])
    return file


type _Row = Iterable[tuple[bytes, bytes]]
"""The column letters and the encoded content of each cell, from left to right."""


def _iter_rows(chunks: Iterable[EncodedRows], column_letters: dict[str, bytes]) -> Iterator[_Row]:
    for data, columns in chunks:
        letters = [column_letters[name] for name in columns]
        is_ordered = letters == sorted(letters, key=_get_column_order)
        for encoded_row in data.split(_ROW_TERMINATOR.encode())[:-1]:
            row = zip(letters, encoded_row.split(_CELL_SEPARATOR.encode()), strict=False)
            yield row if is_ordered else sorted(row, key=lambda cell: _get_column_order(cell[0]))


def _get_column_order(letters: bytes) -> tuple[int, bytes]:
    return len(letters), letters


def _write_sheet(file: IO[bytes], template: bytes, header: _Row, rows: Iterator[_Row]) -> None:
    file.write(template[: template.index(b"<sheetData>")] + b"<sheetData>" + _format_row(1, header))
    for batch in batched(enumerate(rows, 2), _ROWS_PER_WRITE, strict=False):
        file.write(b"".join([_format_row(row_number, row) for row_number, row in batch]))
    file.write(template[template.index(b"</sheetData>") :])


def _format_row(row_number: int, row: _Row) -> bytes:
    number = b"%d" % row_number
    cells = b"".join([b'<c r="%b%b"%b' % (letters, number, content) for letters, content in row if content])
    return b'<row r="%b">%b</row>' % (number, cells)
