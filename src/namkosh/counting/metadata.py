"""Reading of each document's group and date from its other columns."""

from datetime import date
from typing import Any, NamedTuple

from namkosh.bulk.document_dates import get_cell
from namkosh.bulk.records import format_cell
from namkosh.core.annotation import Example, SourceLocation
from namkosh.core.dates import DateOrder, parse_date
from namkosh.io.delimited import find_columns
from namkosh.languages.months import get_month_numbers

BY_MONTH = "month"
BY_FILE = "file"
DEFAULT_DATE_COLUMN = "date"

type DocumentMetadata = tuple[str | None, date | None, SourceLocation | None]
"""A document's group, date and location."""


class MetadataReader(NamedTuple):
    """Reads what counting needs of a document besides its text.

    Attributes:
        by: The column to group by. `month` and `file` are computed for a record that has no such column.
        date_column: The column of dates, which every record must have. By default it is `date`, if there is one.
        needs_date: Whether dates are read even if `by` does not need them.
        date_order: The order of the day and month in a date such as 05/08/2024.
    """

    by: str | None = None
    date_column: str | None = None
    needs_date: bool = False
    date_order: DateOrder | None = None

    def read_metadata(self, example: Example) -> DocumentMetadata:
        """Return the metadata of `example`, or raise `NamkoshError` for a bad date or a missing column."""
        fields = example.fields
        location = example.place
        is_by_month = self.by == BY_MONTH and bool(self.date_column or not find_columns(fields, BY_MONTH))
        document_date = None
        if self.date_column or is_by_month or (self.needs_date and find_columns(fields, DEFAULT_DATE_COLUMN)):
            cell = get_cell(fields, self.date_column or DEFAULT_DATE_COLUMN, location, "--date-column")
            document_date = parse_date(cell, location, get_month_numbers(), self.date_order)
        if self.by is None:
            return None, document_date, location
        if is_by_month:
            month = document_date.isoformat()[: len("YYYY-MM")] if document_date else None
            return month, document_date, location
        if self.by == BY_FILE and location and not find_columns(fields, BY_FILE):
            return location.file, document_date, location
        return _format_group(get_cell(fields, self.by, location, "--by")), document_date, location


def _format_group(cell: Any) -> str | None:
    """Return `cell` as text, so that the groups of files in different formats are equal. A blank is None."""
    if isinstance(cell, float) and cell.is_integer():
        cell = int(cell)
    text = format_cell(cell).strip()
    return None if not text or (text == "null" and cell != "null") else text
