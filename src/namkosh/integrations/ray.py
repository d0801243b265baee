"""Tagging of a Ray Data dataset."""

import datetime
from typing import Any

from namkosh.bulk.document_dates import DateOptions
from namkosh.bulk.ray_executor import SharedObject
from namkosh.bulk.ray_startup import connected
from namkosh.bulk.records import RowUnit, check_row_unit
from namkosh.core.annotation import Example
from namkosh.core.dates import DateOrder
from namkosh.core.garbage_collection import disable_gc
from namkosh.core.label_selection import LabelSelection
from namkosh.errors import require_extra
from namkosh.io.delimited import get_column_index
from namkosh.io.files import PathLike
from namkosh.model import AUTO, DateLike, Model, resolve_model

with require_extra("ray", "tag with Ray"):
    from namkosh.bulk.arrow import add_result_columns, extract_texts

__all__ = ["connected", "tag_dataset"]

_MAP_OPTIONS = {"batch_size": 4096, "batch_format": "pyarrow", "zero_copy_batch": True}


def tag_dataset(  # noqa: PLR0913 - A documented signature.
    dataset: Any,
    model: Model | PathLike = AUTO,
    *,
    column: str = "text",
    date: DateLike = None,
    date_column: str | None = None,
    date_order: DateOrder | None = None,
    labels: LabelSelection | None = None,
    per: RowUnit = "document",
    **options: Any,
) -> Any:
    """Tag a Ray Data dataset lazily.

    Args:
        dataset: A `ray.data.Dataset`.
        model: A loaded model, or the name or directory of one. It is loaded here and sent to the workers, which need
            Namkosh but none of your files.
        column: The column that holds the text.
        date: The date of all the texts, against which relative dates are resolved.
        date_column: The column that holds each text's date, in place of `date`.
        date_order: `dmy` or `mdy`, for dates such as 05/08/2024.
        labels: `all`, or the labels to return, as for `load`.
        per: Whether each returned row is a `document` or an `entity`.
        **options: Passed to `Dataset.map_batches`.

    Returns:
        A dataset with the columns of Parquet output.
    """
    check_row_unit(per)
    date_options = DateOptions.from_arguments(date, date_column, date_order)
    loaded_model = resolve_model(model, labels)
    date_options.check_model(loaded_model)
    shared_model = SharedObject(loaded_model)

    def tag_table(table: Any) -> Any:
        with disable_gc():
            text_column, texts = extract_texts(table, column, "the dataset")
            dates = _read_dates(table, date_options) if date_options.has_dates else None
            predictions = list(shared_model.get_value().predict_examples(map(Example, texts), dates))
            return add_result_columns(table, text_column, predictions, per)

    return dataset.map_batches(tag_table, **_MAP_OPTIONS | options)


def _read_dates(table: Any, date_options: DateOptions) -> list[datetime.date | None]:
    if (column := date_options.column) is None:
        return [date_options.fixed_date] * len(table)
    cells = table.column(get_column_index(table.column_names, column, "the dataset")).to_pylist()
    return [date_options.read_date({column: cell}, f"the dataset's column '{column}'") for cell in cells]
