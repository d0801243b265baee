"""Reading of Excel workbooks with calamine. Only what a user sees on opening the workbook is read."""

import io
import logging
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from namkosh.errors import NamkoshError, require_extra
from namkosh.io.delimited import is_blank
from namkosh.io.files import get_format_suffix, open_binary_input
from namkosh.io.worksheet_xml import SheetProperties, find_sheet_members, read_sheet_properties

if TYPE_CHECKING:
    from python_calamine import CalamineWorkbook

logger = logging.getLogger(__name__)

MAX_UNPACKED_BYTES = 4_000_000_000
MAX_EMPTY_CELLS = 50_000_000
"""The limit on empty cells within a sheet's used range, all of which calamine allocates."""
_MAX_EXACT_INTEGER = 2**53

type SheetRows = Iterator[tuple[int, list[Any]]]


class Sheet(NamedTuple):
    """One worksheet.

    Attributes:
        name: Its name in messages: `news.xlsx#May`, or `news.xlsx` if it is the only sheet.
        rows: The number and cells of each non-blank row. An empty cell is None, and trailing ones are left out.
        title: The name on its tab.
    """

    name: str
    rows: SheetRows
    title: str


def is_spreadsheet(path: Path) -> bool:
    """Return whether the suffix of `path` is that of an Excel workbook."""
    return get_format_suffix(path) in (".xlsx", ".xlsm")


def read_sheets(path: Path, sheet_name: str | None = None) -> Iterator[Sheet]:
    """Yield the visible worksheets of a workbook, or only `sheet_name`, which may be hidden.

    Hidden sheets, columns and rows are left out and logged, except for rows that a filter hides. A formula gives its
    saved result, or its text if it has none. A sheet is loaded when its rows are first read.
    """
    with require_extra("tables", f"read {path}"):
        from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum
    with open_binary_input(path) as file:
        content = file.read()
    with _translate_workbook_errors(path):
        archive = zipfile.ZipFile(io.BytesIO(content))
        if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
            raise NamkoshError(path, f"the workbook unpacks to over {MAX_UNPACKED_BYTES:,} bytes", "Save it as CSV")
        members = find_sheet_members(archive)
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(content))
    is_visible = {
        sheet.name: sheet.visible == SheetVisibleEnum.Visible
        for sheet in workbook.sheets_metadata
        if sheet.typ == SheetTypeEnum.WorkSheet
    }
    if sheet_name and sheet_name not in is_visible:
        raise NamkoshError(f"{path}#{sheet_name}", "there is no such sheet", f"Name one of {', '.join(is_visible)}")
    hidden_titles = [title for title in is_visible if not is_visible[title]]
    if hidden_titles and not sheet_name:
        logger.warning(
            "%s: left out %s: %s", path, _format_hidden(len(hidden_titles), "sheet"), ", ".join(hidden_titles)
        )
    for title in [sheet_name] if sheet_name else filter(is_visible.get, is_visible):
        name = f"{path}#{title}" if len(is_visible) > 1 else str(path)
        yield Sheet(name, _iter_sheet_rows(workbook, title, archive, members.get(title, ""), name), title)


def read_text_rows(path: Path) -> Iterator[tuple[str, list[str]]]:
    """Yield the location and the cells, as stripped strings, of each non-blank row of a workbook's visible sheets."""
    for sheet in read_sheets(path):
        for row_number, cells in sheet.rows:
            yield f"{sheet.name}:{row_number}", ["" if cell is None else str(cell).strip() for cell in cells]


@contextmanager
def _translate_workbook_errors(location: object) -> Iterator[None]:
    from python_calamine import CalamineError

    try:
        yield
    except (CalamineError, zipfile.BadZipFile, zlib.error, EOFError, KeyError, SyntaxError, ValueError) as error:
        cause = f"the file is not an .xlsx workbook, or is damaged or has a password ({error})"
        raise NamkoshError(location, cause, "Open it in a spreadsheet, and save it again as .xlsx") from None


def _iter_sheet_rows(
    workbook: CalamineWorkbook, title: str, archive: zipfile.ZipFile, member: str, name: str
) -> SheetRows:
    with _translate_workbook_errors(name):
        properties = read_sheet_properties(archive, member)
        if properties.empty_cell_count > MAX_EMPTY_CELLS:
            cause = f"the sheet has over {MAX_EMPTY_CELLS:,} empty cells between its first and last values"
            raise NamkoshError(name, cause, "Delete the stray cells far from the table, or save it as CSV")
        sheet = workbook.get_sheet_by_name(title, load_merged_cells=False)
        rows = sheet.to_python(skip_empty_area=False, preserve_errors=True, empty_as_none=True)
    _insert_formulas(rows, properties)
    hidden_columns = {index for index in properties.hidden_columns if _has_value_in_column(rows, index)}
    if hidden_columns:
        logger.warning("%s: left out %s", name, _format_hidden(len(hidden_columns), "column"))
    hidden_row_count = 0
    for row_number, row in enumerate(rows, 1):
        if hidden_columns:
            row = [cell for index, cell in enumerate(row) if index not in hidden_columns]
        while row and is_blank(row[-1]):
            row.pop()
        if row and row_number in properties.hidden_rows:
            hidden_row_count += 1
        elif row:
            yield row_number, [cell if type(cell) is str else _convert_cell(cell) for cell in row]
    if hidden_row_count:
        logger.warning("%s: left out %s", name, _format_hidden(hidden_row_count, "row"))


def _insert_formulas(rows: list[list[Any]], properties: SheetProperties) -> None:
    for (row_index, column_index), formula in properties.unevaluated_formulas.items():
        rows.extend([] for _ in range(row_index + 1 - len(rows)))
        row = rows[row_index]
        row.extend([None] * (column_index + 1 - len(row)))
        row[column_index] = formula


def _has_value_in_column(rows: list[list[Any]], index: int) -> bool:
    return any(index < len(row) and not is_blank(row[index]) for row in rows)


def _convert_cell(cell: Any) -> Any:
    """Give a column one type: calamine returns whole numbers as floats, and midnights as dates."""
    cell_type = type(cell)
    if cell_type is float:
        return int(cell) if cell.is_integer() and abs(cell) < _MAX_EXACT_INTEGER else cell
    if cell_type is date:
        return datetime(cell.year, cell.month, cell.day)
    if cell_type.__name__ == "CellError":
        return cell.value
    return cell


def _format_hidden(count: int, noun: str) -> str:
    return f"1 hidden {noun}" if count == 1 else f"{count:,} hidden {noun}s"
