"""Writing of plain rows, such as counts, as JSONL or in any table format."""

import logging
from codecs import BOM_UTF8
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import IO, Any

from namkosh.bulk.records import encode_json_lines, escape_surrogates
from namkosh.bulk.summary import format_count
from namkosh.bulk.writers import encode_delimited, format_delimited_row
from namkosh.io.files import STANDARD_STREAM, write_bytes

logger = logging.getLogger(__name__)

type RowBatches = Iterable[list[list[Any]]]


def write_rows(batches: RowBatches, columns: Mapping[str, type], output: Path, format: str, verbatim: bool) -> None:
    """Write `output` atomically.

    Args:
        batches: Lists of rows, which may be changed in place.
        columns: The name of each column, and its type: `str`, `int` or `float`. Any cell can be None.
        output: The path, or `-`.
        format: `jsonl`, `csv`, `tsv`, `xlsx` or `parquet`.
        verbatim: Whether to leave CSV and TSV cells that look like formulas unescaped.
    """
    names = tuple(map(escape_surrogates, columns))
    if format == "xlsx":
        from namkosh.bulk.xlsx_writer import encode_rows, write_workbook

        chunks = [encode_rows(rows, names) for rows in batches]
        all_names = {name: None for _, chunk_names in [(b"", names), *chunks] for name in chunk_names}
        write_workbook(lambda: chunks, output, list(all_names))
        return
    with write_bytes(output) as file:
        if format == "parquet":
            _write_parquet(batches, dict(zip(names, columns.values(), strict=True)), file)
        elif format == "jsonl":
            file.writelines(encode_json_lines([dict(zip(names, row, strict=True)) for row in rows]) for rows in batches)
        else:
            file.write(b"" if output == STANDARD_STREAM else BOM_UTF8)
            if escaped_count := write_delimited_rows(batches, names, file, format, verbatim):
                logger.warning(
                    "An apostrophe was put before %s that a spreadsheet would run as a formula. "
                    "--verbatim leaves it out.",
                    format_count(escaped_count, "cell"),
                )


def write_delimited_rows(
    batches: RowBatches, names: Iterable[str], file: IO[bytes], format: str, verbatim: bool
) -> int:
    """Write the header `names` and the rows as CSV or TSV, and return how many cells were escaped as formulas."""
    escaped_count = 0
    for part in ([[list(names)]], batches):
        for rows in part:
            escaped_count += sum([format_delimited_row(row, verbatim) for row in rows])
            file.write(encode_delimited(rows, format))
    return escaped_count


def _write_parquet(batches: RowBatches, columns: Mapping[str, type], file: IO[bytes]) -> None:
    import pyarrow as pa
    import pyarrow.parquet as pq

    from namkosh.bulk.arrow import make_string_array

    arrow_types = {str: pa.string(), int: pa.int64(), float: pa.float64()}
    schema = pa.schema({name: arrow_types[column_type] for name, column_type in columns.items()})
    with pq.ParquetWriter(file, schema) as writer:
        for rows in batches:
            arrays = [
                make_string_array(cells) if column_type is str else cells
                for column_type, cells in zip(columns.values(), zip(*rows, strict=True), strict=True)
            ]
            writer.write_table(pa.table(arrays, schema=schema))
