"""Writing and reading of tables with libraries other than those under test."""

import csv
import json

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq

TABLE_FORMATS = ["csv", "tsv", "jsonl", "xlsx", "parquet"]


def get_delimiter(path):
    return "\t" if path.suffix == ".tsv" else ","


def write_table(path, rows):
    header, *body = rows
    if path.suffix == ".xlsx":
        workbook = openpyxl.Workbook()
        for row in rows:
            workbook.active.append(row)
        workbook.save(path)
    elif path.suffix == ".parquet":
        pq.write_table(pa.Table.from_pylist([dict(zip(header, row, strict=True)) for row in body]), path)
    elif path.suffix == ".jsonl":
        path.write_text("".join(json.dumps(dict(zip(header, row, strict=True))) + "\n" for row in body))
    else:
        with path.open("w", newline="", encoding="utf-8") as file:
            csv.writer(file, delimiter=get_delimiter(path)).writerows(rows)
    return path


def read_table(path):
    if path.suffix == ".xlsx":
        header, *rows = [row for sheet in openpyxl.load_workbook(path) for row in sheet.iter_rows(values_only=True)]
        return [dict(zip(header, row, strict=True)) for row in rows if row != header]
    if path.suffix == ".parquet":
        return pq.read_table(path).to_pylist()
    with path.open(newline="", encoding="utf-8-sig") as file:
        if path.suffix == ".jsonl":
            return list(map(json.loads, file))
        return list(csv.DictReader(file, delimiter=get_delimiter(path)))
