import json
from datetime import date, datetime, time

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import namkosh
from namkosh.bulk import xlsx_writer
from tests.bulk.table_files import read_table, write_table

LONG_TEXT = "😀 ঢাকায় ৫ টাকা। " * 4000


def join_cells(row, name):
    return "".join(cell for column, cell in row.items() if column.startswith(name))


def test_excels_limits_truncate_nothing(tmp_path, model, monkeypatch):
    monkeypatch.setattr(xlsx_writer, "MAX_SHEET_ROWS", 3)
    source = write_table(tmp_path / "a.jsonl", [["id", "text"], [2**60 + 1, "x"], [1, LONG_TEXT], [2, "y"]])
    namkosh.tag_files(source, tmp_path / "out.xlsx", model=model)
    rows = read_table(tmp_path / "out.xlsx")
    assert [row["id"] for row in rows] == [str(2**60 + 1), 1, 2]
    assert join_cells(rows[1], "text") == LONG_TEXT
    assert len(json.loads(join_cells(rows[1], "entities"))) == len(model.tag(LONG_TEXT))
    assert max(len(str(cell).encode("utf-16-le")) // 2 for cell in rows[1].values()) <= 32_767


def test_cells_keep_their_types_in_a_streaming_reader(tmp_path, model):
    cells = [datetime(2024, 3, 5, 10, 30), date(1971, 3, 26), time(9, 15), date(1857, 5, 10), True, 2.5, float("inf")]
    columns = {"text": ["x", "y"]} | {f"c{index}": [None, cell] for index, cell in enumerate(cells)}
    pq.write_table(pa.table(columns), tmp_path / "a.parquet")
    (tmp_path / "b.csv").write_text("c5,text,c1\n5,z,1\n")
    namkosh.tag_files([tmp_path / "a.parquet", tmp_path / "b.csv"], tmp_path / "out.xlsx", model=model)
    with (tmp_path / "out.xlsx").open("rb") as file:
        _, _, row, last_row = openpyxl.load_workbook(file, read_only=True).active.iter_rows(values_only=True)
    assert row[:8] == ("y", cells[0], datetime(1971, 3, 26), cells[2], "1857-05-10", True, 2.5, "inf")
    assert last_row[:7] == ("z", None, "1", None, None, None, "5")


def test_long_cell_is_read_back_whole(tmp_path, model, tag_to_records):
    texts = ["x", LONG_TEXT, "ক" * 32_767 + " "]
    source = write_table(tmp_path / "a.jsonl", [["text"], *([text] for text in texts)])
    namkosh.tag_files(source, tmp_path / "out.xlsx", model=model)
    records = tag_to_records(tmp_path / "out.xlsx")
    assert [record["text"] for record in records] == texts
    assert json.loads(records[1]["original_entities"]) == records[1]["entities"]


def test_more_columns_than_excel_holds_are_refused(tmp_path, model):
    header = ["text", *map(str, range(16_381))]
    source = write_table(tmp_path / "a.csv", [header, ["x"] * len(header)])
    with pytest.raises(namkosh.NamkoshError, match="16,385 columns, but an Excel sheet holds 16,384"):
        namkosh.tag_files(source, tmp_path / "out.xlsx", model=model)
    assert not (tmp_path / "out.xlsx").exists()
