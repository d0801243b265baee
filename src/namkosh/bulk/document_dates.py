"""Reading of each document's own date, from an option or from a column."""

from collections.abc import Mapping
from datetime import date
from typing import Any, NamedTuple, Self

from namkosh.bulk.records import encode_json
from namkosh.bulk.segments import ErrorCollector, InputSegment
from namkosh.core.annotation import Example
from namkosh.core.dates import DateOrder, check_date_order, parse_date
from namkosh.errors import NamkoshError
from namkosh.io.delimited import find_columns, get_column_index
from namkosh.languages.months import get_month_numbers
from namkosh.model import Model


class DateOptions(NamedTuple):
    """Where the documents' dates come from. With neither `fixed_date` nor `column`, they have none."""

    fixed_date: date | None = None
    column: str | None = None
    order: DateOrder | None = None

    @classmethod
    def from_arguments(cls, fixed_date: object, column: str | None, order: DateOrder | None) -> Self:
        """Validate and parse the values of `--date`, `--date-column` and `--date-order`."""
        check_date_order(order)
        if fixed_date is not None and column is not None:
            raise NamkoshError("--date", f"this option contradicts --date-column {column}", "Leave one out")
        parsed_date = parse_date(fixed_date, "--date", get_month_numbers(), order)
        if (fixed_date is not None and parsed_date is None) or column == "":
            raise NamkoshError("--date-column" if column == "" else "--date", "the value is empty", "Leave it out")
        if order and fixed_date is None and column is None:
            raise NamkoshError("--date-order", "there are no dates to read in this order", "Add --date-column NAME")
        return cls(parsed_date, column, order)

    @property
    def has_dates(self) -> bool:
        return self.fixed_date is not None or self.column is not None

    def check_model(self, model: Model) -> None:
        """Raise `NamkoshError` if there are dates that `model` would ignore."""
        if self.has_dates and not model.has_amounts:
            option = "--date-column" if self.column else "--date"
            raise NamkoshError(option, f"the model {model.name} is loaded without amounts and dates", "Add --amounts")

    def read_date(self, fields: Mapping[str, Any], location: object) -> date | None:
        """Return the date of the record with `fields`, or raise `NamkoshError` at `location`. A blank cell is None."""
        if self.column is None:
            return self.fixed_date
        return parse_date(
            get_cell(fields, self.column, location, "--date-column"), location, get_month_numbers(), self.order
        )

    def read_segment(self, segment: InputSegment, errors: ErrorCollector) -> tuple[list[Example], list[date | None]]:
        """Return the examples of `segment` and their dates, if any. A record with a bad date goes to `errors`."""
        if not self.has_dates:
            return list(segment.parse_examples(errors)), []
        examples = []
        dates = []
        for example in segment.parse_examples(errors):
            try:
                document_date = self.read_date(example.fields, example.place)
            except NamkoshError as error:
                if example.text.strip() or example.fields:  # A blank line is no record.
                    text_column = getattr(example, "text_column", "text")
                    errors.handle_error(error, encode_json({**example.fields, text_column: example.text}).decode())
                    continue
                document_date = None
            examples.append(example)
            dates.append(document_date)
        return examples, dates


NO_DATES = DateOptions()


def get_cell(fields: Mapping[str, Any], column: str, location: object, option: str) -> Any:
    """Return the cell of `column`, ignoring case and spacing, or raise `NamkoshError` that names `option`."""
    if column in fields:
        return fields[column]
    names = list(fields)
    if not find_columns(names, column):
        hint = f"Give {option} one of: {', '.join(map(str, names))}" if names else "Use a table or JSONL that has one"
        raise NamkoshError(location, f"the record has no column '{column}'", hint)
    return fields[names[get_column_index(names, column, location)]]
