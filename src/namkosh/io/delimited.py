"""Header and delimiter detection for tables as people save them, and the parser for CSV and TSV."""

import csv
import importlib.util
import logging
import re
import unicodedata
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, dropwhile, islice
from typing import Any, NamedTuple

from namkosh.errors import NamkoshError
from namkosh.io.files import Block, make_decoding_error

logger = logging.getLogger(__name__)

HEADER_SEARCH_ROWS = 50
UNDECODED_BYTE = re.compile("[\udc80-\udcff]")
"""What `surrogateescape` makes of a byte that is not UTF-8."""

_DELIMITERS = ",;\t|"
_NO_DELIMITER = "\x1f"
"""The delimiter of a table with one column, in which commas are text."""
_SEPARATOR_LINE = re.compile(r'"?sep=(.)"?\s*', re.IGNORECASE)
_NUMBER = re.compile(r"\s*[-+]?\d[\d.,:/-]*\s*")
_MAX_SINGLE_COLUMN_TITLES = 2

type ErrorHandler = Callable[[NamkoshError, str], None]
"""Receives the error and the text of a bad record."""
type HeaderTest = Callable[[Sequence[Any]], bool]
type NumberedRows = Iterator[tuple[int, list[str]]]
type _NumberedLine = tuple[int, str]


def _load_unlimited_csv_reader() -> Callable[..., Iterator[list[str]]]:
    """Return `csv.reader` from a private instance of its module, as `csv.field_size_limit` affects the process."""
    spec = importlib.util.find_spec(csv.reader.__module__)
    assert spec and spec.loader
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    module.field_size_limit(2**31 - 1)

    def read_csv(lines: Iterable[str], **options: Any) -> Iterator[list[str]]:
        try:
            yield from module.reader(lines, **options)
        except module.Error as error:
            raise csv.Error(*error.args) from None

    return read_csv


read_csv = _load_unlimited_csv_reader()
"""`csv.reader` for cells of any size."""


def raise_error(error: NamkoshError, record: object) -> None:
    """Raise `error`. This is the default `ErrorHandler`."""
    raise error


def is_blank(cell: object) -> bool:
    """Return whether `cell` is None, empty or whitespace."""
    return cell is None or (isinstance(cell, str) and (not cell or cell.isspace()))


def _count_filled_cells(row: Sequence[Any]) -> int:
    return sum(not is_blank(cell) for cell in row)


def _normalize_column_name(name: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", name).replace("_", " ").split()).casefold()


def find_columns(header: Iterable[object], name: str) -> list[int]:
    """Return the indices of the columns called `name`, ignoring case and spacing unless one matches exactly."""
    cells = list(header)
    if exact_indices := [index for index, cell in enumerate(cells) if cell == name]:
        return exact_indices
    normalized_name = _normalize_column_name(name)
    return [
        index
        for index, cell in enumerate(cells)
        if isinstance(cell, str) and _normalize_column_name(cell) == normalized_name
    ]


def get_column_index(header: Sequence[object], name: str, location: object) -> int:
    """Return the index of the column `name`, or raise `NamkoshError` at `location` unless there is exactly one."""
    indices = find_columns(header, name)
    if len(indices) > 1:
        raise NamkoshError(location, f"{len(indices)} columns are named '{name}'", "Rename all but one")
    if not indices:
        raise make_missing_column_error([header], [name], location)
    return indices[0]


def make_header_test(required_columns: Sequence[str]) -> HeaderTest:
    """Return a test for rows that name all of `required_columns`."""
    return lambda row: all(find_columns(row, name) for name in required_columns)


def find_header(rows: Sequence[Sequence[Any]], is_header: HeaderTest) -> int | None:
    """Return the index of the first row that passes `is_header` and has only titles above it.

    A data row can pass the test too, but then the table's real header is above it. So can a title, but it has one cell.

    Args:
        rows: The first rows of a table. Include the blank ones, which separate a preamble from the table.
        is_header: Tests whether a row has the expected column names.
    """
    candidates = [index for index, row in enumerate(rows) if is_header(row) and not _is_inside_table(rows, index)]
    wide_candidates = [index for index in candidates if _count_filled_cells(rows[index]) > 1]
    return next(iter(wide_candidates or candidates), None)


def _is_inside_table(rows: Sequence[Sequence[Any]], index: int) -> bool:
    """Return whether the rows above `rows[index]` are a table's, and not titles or a preamble."""
    row = rows[index]
    rows_above = [above for above in rows[:index] if _count_filled_cells(above)]
    if not rows_above:
        return False
    follows_gap = not _count_filled_cells(rows[index - 1])
    has_number = any(not is_blank(cell) and _NUMBER.fullmatch(str(cell)) for cell in row)
    is_double_spaced = not any(map(_count_filled_cells, rows[1::2]))
    if follows_gap and not has_number and not (is_double_spaced and len(rows) > index + 1):
        return False
    width = _count_filled_cells(row)
    if width == 1 and len(rows_above) > _MAX_SINGLE_COLUMN_TITLES:
        return True
    for above in rows_above:
        above_width = _count_filled_cells(above)
        if above_width > 1 and is_blank(above[0]) and not is_blank(row[0]):  # pandas gives its index no name.
            above_width += 1
        if above_width >= max(width, 2):
            return True
    return False


def make_missing_column_error(
    rows: Sequence[Sequence[Any]], required_columns: Sequence[str], location: object
) -> NamkoshError:
    """Return the error for a table whose first `rows` have no header with `required_columns`."""
    first_rows = [row for row in rows if _count_filled_cells(row)][:10]
    header = max(first_rows, key=lambda row: (len(row), _count_filled_cells(row) > 1), default=[])
    header_names = ", ".join(repr(str(cell)[:30]) for cell in header[:20] if not is_blank(cell))
    missing_columns = [name for name in required_columns if not find_columns(header, name)] or required_columns
    cause = "no column is named " + " and ".join(f"'{name}'" for name in missing_columns)
    cause += f" (the header seems to be {header_names})" if header_names else ", as it is empty"
    return NamkoshError(location, cause, "Give the columns a header row with that name, or name another column")


def log_skipped_titles(rows_above: Iterable[Sequence[Any]], header_location: object) -> None:
    """Log how many non-blank rows were skipped above the header at `header_location`."""
    if row_count := sum(bool(_count_filled_cells(row)) for row in rows_above):
        skipped = "the row" if row_count == 1 else f"{row_count} rows"
        logger.info("%s is the header. Skipped %s above it.", header_location, skipped)


class TableLayout(NamedTuple):
    """The result of `detect_layout`."""

    delimiter: str
    header_index: int | None
    """The index of the header among the lines, or None if there is no header."""


def is_separator_line(line: str) -> bool:
    """Return whether `line` is Excel's declaration of a delimiter, such as `sep=;`."""
    return bool(_SEPARATOR_LINE.fullmatch(line))


def split_cells(line: str, delimiter: str) -> list[str]:
    """Split one line into stripped cells, honouring quotes."""
    if '"' in line:
        cells = next(read_csv([line.replace("\r", " ").replace("\n", " ")], delimiter=delimiter, skipinitialspace=True))
    else:
        cells = line.split(delimiter)
    return [cell.strip() for cell in cells]


def detect_layout(lines: Sequence[str], is_header: HeaderTest, *, allow_single_column: bool = False) -> TableLayout:
    """Detect the delimiter and the header of delimited text.

    The delimiter is the one that a `sep=` line declares, or that gives the widest header. If there is no header, it is
    the one that most lines contain.

    Args:
        lines: The first lines of the file.
        is_header: Tests whether a row of stripped cells has the expected column names.
        allow_single_column: Whether the table may have one column, whose cells can contain commas. Without a header,
            the delimiter is then a tab unless every line contains another.
    """
    delimiters = _DELIMITERS
    numbered_lines = list(enumerate(lines))
    if lines and (declaration := _SEPARATOR_LINE.fullmatch(lines[0])):
        delimiters = declaration[1]
        numbered_lines = numbered_lines[1:]
    layouts = []
    for delimiter in delimiters:
        rows = list(_RecordParser(numbered_lines, delimiter, skip_spaces=True).iter_records())
        header_row = find_header(_join_prose_titles(rows, lines, delimiter), is_header)
        if header_row is not None:
            line_index, header = rows[header_row]
            layouts.append((len(header), TableLayout(delimiter, line_index)))
    if layouts:
        width, layout = max(layouts, key=lambda candidate: candidate[0])
        return layout if width > 1 else layout._replace(delimiter="\t" if allow_single_column else _NO_DELIMITER)
    if len(delimiters) == 1:
        return TableLayout(delimiters, None)
    filled_lines = [line for line in lines if line.strip()]
    line_counts = {delimiter: sum(delimiter in line for line in filled_lines) for delimiter in "\t;,|"}
    delimiter = max(line_counts, key=line_counts.__getitem__)
    is_single_column = allow_single_column and (line_counts[delimiter] < len(filled_lines) or delimiter == "|")
    return TableLayout("\t" if is_single_column else delimiter, None)


def _join_prose_titles(rows: list[tuple[int, list[str]]], lines: Sequence[str], delimiter: str) -> list[list[str]]:
    """Return the stripped cells of `rows`, where leading lines such as `News of May, 2024` count as one cell."""
    cells_by_row = [[cell.strip() for cell in cells] for _, cells in rows]
    for row_index, (line_index, _) in enumerate(rows):
        line = lines[line_index]
        if line.count(delimiter) > line.count(f"{delimiter} "):
            titles = [[", ".join(cells)] if any(cells) else [] for cells in cells_by_row[:row_index]]
            is_prose = [len(cells) > 1 and " " in "".join(cells) for cells in cells_by_row[:row_index]]
            for title_index, title in enumerate(titles):
                if is_prose[title_index]:
                    cells_by_row[title_index] = title
            break
    return cells_by_row


def parse_delimited(
    blocks: Iterable[Block], name: str, required_columns: Sequence[str], on_error: ErrorHandler = raise_error
) -> tuple[list[str], NumberedRows]:
    """Parse CSV, TSV or similar text.

    Args:
        blocks: The content of the file.
        name: The name of the file in messages.
        required_columns: The names by which the header is recognized.
        on_error: Receives each bad record, which is then skipped.

    Returns:
        The header, and a stream of the non-blank rows with their line numbers. Each row is as long as the header.
    """
    numbered_lines = enumerate(chain.from_iterable(map(_decode_block, blocks)), 1)
    head = list(islice(dropwhile(lambda line: line[1].isspace(), numbered_lines), HEADER_SEARCH_ROWS))
    delimiter, header_index = detect_layout([text for _, text in head], make_header_test(required_columns))
    first_lines = [line for line in head[:header_index] if not is_separator_line(line[1])]
    first_rows = [cells for _, cells in _RecordParser(first_lines, delimiter, skip_spaces=True).iter_records()]
    if header_index is None:
        raise _find_bad_byte(head, name) or make_missing_column_error(first_rows, required_columns, name)
    line_number, header_line = head[header_index]
    log_skipped_titles(first_rows, f"{name}:{line_number}")
    lines = chain(head[header_index:], numbered_lines)
    parser = _RecordParser(lines, delimiter, f"{delimiter} " in header_line, name, on_error)
    _, header = next(parser.iter_records(), (line_number, []))
    for column in required_columns:
        get_column_index(header, column, f"{name}:{line_number}")
    return header, parser.iter_rows(len(header))


class _SuspectLine(str):
    """A line of a block that contains a byte that is not UTF-8. Other lines need no search for one."""


def _decode_block(block: Block) -> Iterable[str]:
    try:
        return block.decode_lines(keep_ends=True)
    except NamkoshError:
        return map(_SuspectLine, block.decode_lines("surrogateescape", keep_ends=True))


def _find_bad_byte(numbered_lines: Iterable[_NumberedLine], name: str) -> NamkoshError | None:
    for line_number, line in numbered_lines:
        if type(line) is _SuspectLine and UNDECODED_BYTE.search(line):
            return make_bad_byte_error(line, f"{name}:{line_number}")
    return None


def make_bad_byte_error(line: str, location: object) -> NamkoshError:
    """Return the error for the first byte that `surrogateescape` left in `line`."""
    return make_decoding_error(location, ord(UNDECODED_BYTE.findall(line)[0]) - 0xDC00)


class _RecordParser:
    """Splits lines into records. After a stray quote it resumes at the record's second line, so no record is lost."""

    def __init__(
        self,
        numbered_lines: Iterable[_NumberedLine],
        delimiter: str,
        skip_spaces: bool,
        name: str = "",
        on_error: ErrorHandler = lambda error, record: None,
    ) -> None:
        self._lines = iter(numbered_lines)
        self._delimiter = delimiter
        self._skip_spaces = skip_spaces
        self._name = name
        self._on_error = on_error
        self._returned_lines: deque[_NumberedLine] = deque()
        self._width = 0

    def iter_rows(self, width: int) -> NumberedRows:
        """Yield the non-blank records, padded to `width` cells. A record with more filled cells is an error."""
        self._width = width
        for line_number, cells in self.iter_records():
            if not any(map(str.strip, cells)):
                continue
            if len(cells) == width:
                yield line_number, cells
            elif _count_filled_cells(cells[width:]):
                cause = f"the row has {len(cells)} cells, but the header has {width}"
                hint = f"Put any cell that contains {self._delimiter!r} in quotes"
                self._on_error(NamkoshError(f"{self._name}:{line_number}", cause, hint), self._delimiter.join(cells))
            else:
                yield line_number, (cells + [""] * width)[:width]

    def iter_records(self) -> NumberedRows:
        """Yield each record's first line number and cells."""
        while first_line := self._read_line():
            line_number, text = first_line
            record_lines = [first_line]
            cells = self._parse_quoted_record(record_lines) if '"' in text else self._split_literally(text)
            if cells is None:
                hint = 'Put the cell in quotes, and double each quote inside it: "a ""b"" c"'
                cause = "a quoted cell is not closed at its end"
                self._on_error(NamkoshError(f"{self._name}:{line_number}", cause, hint), text)
            elif error := _find_bad_byte(record_lines, self._name):
                self._on_error(error, "".join(line for _, line in record_lines))
            else:
                yield line_number, cells

    def _read_line(self) -> _NumberedLine | None:
        return self._returned_lines.popleft() if self._returned_lines else next(self._lines, None)

    def _split_literally(self, text: str) -> list[str]:
        cells = text.rstrip("\r\n").split(self._delimiter)
        return [cell.lstrip(" ") for cell in cells] if self._skip_spaces else cells

    def _parse_quoted_record(self, record_lines: list[_NumberedLine]) -> list[str] | None:
        """Parse the record that starts at `record_lines[0]`, and append its other lines. Return None if it is bad."""
        first_text = record_lines[0][1]

        def iter_record_lines() -> Iterator[str]:
            yield first_text
            while line := self._read_line():
                record_lines.append(line)
                yield line[1]

        try:
            options = {"delimiter": self._delimiter, "skipinitialspace": self._skip_spaces, "strict": True}
            cells = next(read_csv(iter_record_lines(), **options))
            if not self._has_literal_quotes(record_lines, cells):
                return cells
        except csv.Error:
            pass
        self._returned_lines.extendleft(reversed(record_lines[1:]))
        del record_lines[1:]
        # Most programs write TSV and single columns without quoting.
        return self._split_literally(first_text) if self._delimiter in ("\t", _NO_DELIMITER) else None

    def _has_literal_quotes(self, record_lines: list[_NumberedLine], cells: list[str]) -> bool:
        """Return whether quotes in a TSV joined complete rows or cells, as a quotation of several sentences does."""
        if self._delimiter != "\t" or record_lines[0][1].count("\t") + 1 != self._width:
            return False
        later_widths = [text.count("\t") + 1 for _, text in record_lines[1:] if not text.isspace()]
        joins_rows = self._width in later_widths and 1 not in later_widths
        is_one_quotation = sum(text.count('"') for _, text in record_lines) == 2
        return len(cells) != self._width or (joins_rows and is_one_quotation)
