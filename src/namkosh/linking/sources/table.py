"""Tables, as delimited text or Excel sheets, with the columns `id` and `name` and optionally others."""

import logging
import math
import re
import unicodedata
from collections.abc import Iterable
from itertools import chain, islice
from pathlib import Path

from namkosh.errors import NamkoshError
from namkosh.io.delimited import (
    HEADER_SEARCH_ROWS,
    find_columns,
    find_header,
    get_column_index,
    make_header_test,
    make_missing_column_error,
    parse_delimited,
)
from namkosh.io.files import Block
from namkosh.io.spreadsheet import read_sheets
from namkosh.linking.builder import KnowledgeBaseBuilder
from namkosh.linking.id_collisions import register_local_id
from namkosh.linking.record import MAX_PRIOR, Record

logger = logging.getLogger(__name__)

MAX_NAME_LENGTH = 1000
_REQUIRED_COLUMNS = ("id", "name")
_COLUMN_NAMES_BY_FIELD = {
    "id": ("id",),
    "name": ("name",),
    "type": ("type", "label"),
    "description": ("description",),
    "parent": ("parent", "parent_id"),
    "latitude": ("latitude", "lat"),
    "longitude": ("longitude", "lon", "lng", "long"),
    "prior": ("prior",),
    "population": ("population",),
    "needs_context": ("needs_context",),
}
_ALIAS_COLUMN = re.compile(r"alias[\W_]*\w{0,3}|name[\W_]+\w{1,3}|\w{2,3}[\W_]name", re.IGNORECASE)
_ALIAS_SEPARATOR = re.compile(r"[|;\n]")
_GROUPED_DIGITS = re.compile(r"(?!0)\d{1,3}(?:([,.'’\s])(?:\d{2,3}\1)*\d{3})")
_BOOLEANS = {"": False, "0": False, "no": False, "false": False, "1": True, "yes": True, "true": True}


class _CellError(ValueError):
    """An invalid row. The arguments are the cause and the hint."""


def read_delimited_table(blocks: Iterable[Block], name: str, builder: KnowledgeBaseBuilder) -> None:
    """Add the rows of the CSV or TSV file `name` to `builder`."""
    header, rows = parse_delimited(blocks, name, _REQUIRED_COLUMNS)
    _add_rows(header, rows, name, builder)


def read_workbook(path: Path, builder: KnowledgeBaseBuilder) -> None:
    """Add the rows of each visible sheet of `path` that has the required columns. At least one sheet must."""
    errors = {}
    has_table = False
    for sheet in read_sheets(path):
        rows = ((number, ["" if cell is None else str(cell) for cell in cells]) for number, cells in sheet.rows)
        first_rows = [*islice(rows, HEADER_SEARCH_ROWS)]
        first_cells = [cells for _, cells in first_rows]
        header_index = find_header(first_cells, make_header_test(_REQUIRED_COLUMNS))
        if header_index is not None:
            has_table = True
            _add_rows(first_cells[header_index], chain(first_rows[header_index + 1 :], rows), sheet.name, builder)
        elif first_rows:
            errors[sheet.name] = make_missing_column_error(first_cells, _REQUIRED_COLUMNS, sheet.name)
    if not has_table:
        raise next(iter(errors.values()), make_missing_column_error([], _REQUIRED_COLUMNS, path))
    for sheet_name, error in errors.items():
        logger.warning("%s: skipped the sheet, since %s.", sheet_name, error.cause)


def _add_rows(
    header: list[str], rows: Iterable[tuple[int, list[str]]], name: str, builder: KnowledgeBaseBuilder
) -> None:
    indices_by_field = {
        field: get_column_index(header, column_name, name)
        for field, column_names in _COLUMN_NAMES_BY_FIELD.items()
        for column_name in reversed(column_names)
        if find_columns(header, column_name)
    }
    alias_indices = [index for index, column_name in enumerate(header) if _ALIAS_COLUMN.fullmatch(column_name.strip())]
    used_indices = {*alias_indices, *indices_by_field.values()}
    if unused := [column for index, column in enumerate(header) if column.strip() and index not in used_indices]:
        logger.warning("%s: left out the columns %s, which a knowledge base has no field for.", name, ", ".join(unused))
    for row_number, cells in rows:
        if cells == header:  # Two files were concatenated.
            continue
        cells += [""] * (len(header) - len(cells))
        fields = {field: cells[index].strip() for field, index in indices_by_field.items()}
        aliases = [alias.strip() for index in alias_indices for alias in _ALIAS_SEPARATOR.split(cells[index])]
        location = f"{name}:{row_number}"
        try:
            record = _parse_record(fields, tuple(filter(None, [fields["name"], *aliases])))
        except _CellError as error:
            raise NamkoshError(location, *error.args) from None
        builder.add_record(record)
        register_local_id(builder, record, name, location)


def _parse_record(fields: dict[str, str], names: tuple[str, ...]) -> Record:
    if not (fields["id"] and names):
        raise _CellError(f"the row has no {'name' if fields['id'] else 'id'}", "Give every row an id and a name")
    if max(map(len, (fields["id"], *names))) > MAX_NAME_LENGTH:
        raise _CellError(f"an id or name is longer than {MAX_NAME_LENGTH:,} characters", "Look for a stray quote")
    needs_context = _BOOLEANS.get(fields.get("needs_context", "").lower())
    if needs_context is None:
        raise _CellError(f"needs_context is {fields['needs_context'][:40]!r}", "Write yes or no, or leave it empty")
    return Record(
        fields["id"],
        names,
        type=fields.get("type") or None,
        description=" ".join(fields.get("description", "").split()) or None,
        parent=fields.get("parent") or None,
        latitude=_parse_number(fields, "latitude", -90, 90),
        longitude=_parse_number(fields, "longitude", -180, 180),
        prior=_parse_number(fields, "prior" if fields.get("prior") else "population", 0, MAX_PRIOR),
        needs_context=needs_context,
    )


def _parse_number(fields: dict[str, str], field: str, minimum: float, maximum: float) -> float | None:
    """Parse `fields[field]`, with a decimal point or comma. Coordinates are too small to have grouped digits."""
    cell = fields.get(field)
    if not cell:
        return None
    digits = unicodedata.normalize("NFKC", cell).replace("−", "-").removesuffix("°")
    if minimum == 0:
        digits = _remove_digit_grouping(digits, field)
    try:
        value = float(digits.replace(",", "."))
    except ValueError:
        value = math.nan
    if not minimum <= value <= maximum:
        expected = f"a number from {minimum} to {maximum}" if minimum else "a number that is not negative"
        raise _CellError(f"the {field} is {cell[:40]!r}", f"Write {expected}, or leave it empty")
    return value


def _remove_digit_grouping(digits: str, field: str) -> str:
    """Remove thousands separators. A population is an integer, but a prior's only separator may be a decimal mark."""
    grouping = _GROUPED_DIGITS.match(digits)
    if not grouping:
        return digits
    separator = grouping[1]
    remainder = digits[grouping.end() :]
    if field == "prior" and digits.count(separator) == 1 and not remainder:
        if separator == ",":
            raise _CellError(f"the prior {digits} may have a decimal comma or thousands", "Write it without a comma")
        if separator == ".":
            return digits
    return digits if remainder[:1].isdigit() else digits.replace(separator, "")
