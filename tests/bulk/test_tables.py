from datetime import datetime

import openpyxl
import pytest

import namkosh
from namkosh import NamkoshError
from tests.bulk.table_files import read_table


@pytest.mark.parametrize(
    ("name", "data", "message"),
    [
        ("a.csv", b"id;story\n1;x\n", "no column is named 'body' .the header seems to be 'id', 'story'"),
        ("a.csv", b"Body,BODY\nx,y\n", "a.csv:1: 2 columns are named"),
        ("a.csv", b"id,caf\xe9\n", "a.csv:1: the byte 0xE9 is not UTF-8"),
        ("a.csv", b"", "it is empty"),
        ("a.xlsx", b"id,body\n", "not an .xlsx workbook"),
        ("a.xls", b"\xd0\xcf", "Save it as .xlsx"),
        ("a.parquet", b"id,body\n", "not Parquet"),
        ("a.jsonl", b'{"body": 3}\n', "a.jsonl:1: the field 'body' is not a string"),
        ("a.conll", b"x\tO\n", "no named columns"),
    ],
)
def test_unreadable_table_is_refused_with_its_cause(tmp_path, tag_to_records, name, data, message):
    (tmp_path / name).write_bytes(data)
    with pytest.raises(NamkoshError, match=message):
        tag_to_records(tmp_path / name, column="body")
    assert not list(tmp_path.glob("out/*"))


@pytest.mark.parametrize("column", ["body", None])
def test_excels_unicode_text_is_read_as_a_table(tmp_path, tag_to_records, column):
    name = column or "Text"
    (tmp_path / "a.txt").write_text(f"id\t{name}\r\n1\tवह पटना गया।\r\n", encoding="utf-16", newline="")
    [record] = tag_to_records(tmp_path / "a.txt", column=column)
    assert (record["id"], record[name], record["lang"]) == ("1", "वह पटना गया।", "hi")


def test_unnamed_and_repeated_columns_are_kept(tmp_path, tag_to_records):
    (tmp_path / "a.csv").write_text(",note,text,note,\n7,a,x,b,\n")
    [record] = tag_to_records(tmp_path / "a.csv")
    expected = [("column 1", "7"), ("note", "a"), ("text", "x"), ("note (2)", "b"), ("lang", None)]
    assert list(record.items())[:5] == expected


def test_tsv_corpus_is_read_as_a_corpus(tmp_path, tag_to_records):
    (tmp_path / "a.tsv").write_text("সে\tO\nঢাকায়\tB-LOC\n\n")
    assert [record["text"] for record in tag_to_records(tmp_path / "a.tsv")] == ["সে ঢাকায়"]


def test_workbook_with_titles_sheets_and_typed_cells(tmp_path, model):
    workbook = openpyxl.Workbook()
    timestamp = datetime(2024, 3, 5, 10, 30)
    for row in (["News"], [], [None, "When", "Body"], [None, timestamp, 1971], [], [None, "=A1&B1", None, "aside"]):
        workbook.active.append(row)
    workbook.create_sheet("Notes").append(["nothing"])
    may_sheet = workbook.create_sheet("May")
    may_sheet.append(["body", "n"])
    may_sheet.append(["ঢাকা", 2.5])
    workbook.save(tmp_path / "a.xlsx")
    namkosh.tag_files(tmp_path / "a.xlsx", tmp_path / "out.xlsx", model=model, column="body")
    rows = [
        {name: cell for name, cell in list(row.items())[:-3] if cell is not None}
        for row in read_table(tmp_path / "out.xlsx")
    ]
    assert rows == [
        {"sheet": "Sheet", "When": timestamp, "Body": 1971},
        {"sheet": "Sheet", "When": "=A1&B1", "column 5": "aside"},
        {"sheet": "May", "body": "ঢাকা", "n": 2.5},
    ]
    namkosh.tag_files(f"{tmp_path}/a.xlsx#May", tmp_path / "out.csv", model=model, column="body")
    assert [row["body"] for row in read_table(tmp_path / "out.csv")] == ["ঢাকা"]
