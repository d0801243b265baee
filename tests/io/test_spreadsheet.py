import zipfile
from datetime import datetime

import pytest

from namkosh import NamkoshError
from namkosh.io.spreadsheet import read_sheets, read_text_rows

openpyxl = pytest.importorskip("openpyxl")
pytest.importorskip("python_calamine")


def make_workbook(rows):
    workbook = openpyxl.Workbook()
    for row in rows:
        workbook.active.append(row)
    return workbook


def read_cells(path, sheet_name=None):
    return [cells for sheet in read_sheets(path, sheet_name) for _, cells in sheet.rows]


def test_cells_keep_their_types_and_positions(tmp_path):
    rows = [[], [None, 7, 2.5, True, datetime(2024, 3, 5), "#N/A", "=B2+1", " 007 "]]
    make_workbook(rows).save(tmp_path / "a.xlsx")
    [sheet] = read_sheets(tmp_path / "a.xlsx")
    [(row_number, cells)] = sheet.rows
    assert (row_number, cells, list(map(type, cells))) == (2, rows[1], list(map(type, rows[1])))
    [(location, texts)] = read_text_rows(tmp_path / "a.xlsx")
    assert (location, texts[:3], texts[-1]) == (f"{tmp_path}/a.xlsx:2", ["", "7", "2.5"], "007")


def test_hidden_sheets_columns_and_rows_are_left_out_and_counted(tmp_path, caplog):
    workbook = make_workbook([["text", "phone", "salary", "id"], ["ক", "017", 5, 1], ["খ", "018", 6, 2]])
    workbook.active.column_dimensions.group("B", "C", hidden=True)
    workbook.active.row_dimensions[3].hidden = True
    workbook.create_sheet("Private").append(["secret"])
    workbook["Private"].sheet_state = "veryHidden"
    workbook.save(tmp_path / "a.xlsx")
    assert read_cells(tmp_path / "a.xlsx") == [["text", "id"], ["ক", 1]]
    for message in ("1 hidden sheet: Private", "2 hidden columns", "1 hidden row"):
        assert message in caplog.text
    assert read_cells(tmp_path / "a.xlsx", "Private") == [["secret"]]


def test_rows_that_a_filter_hides_are_read(tmp_path):
    workbook = make_workbook([["text"], ["ক"], ["খ"]])
    workbook.active.auto_filter.ref = "A1:A3"
    workbook.active.auto_filter.add_filter_column(0, ["ক"])
    workbook.active.row_dimensions[3].hidden = True
    workbook.save(tmp_path / "a.xlsx")
    assert read_cells(tmp_path / "a.xlsx") == [["text"], ["ক"], ["খ"]]


def test_strict_open_xml_is_read(tmp_path):
    workbook = make_workbook([["text", "phone"], ["ক", "017"]])
    workbook.active.column_dimensions["B"].hidden = True
    workbook.save(tmp_path / "a.xlsx")
    strict_namespaces = {
        b"schemas.openxmlformats.org/spreadsheetml/2006/main": b"purl.oclc.org/ooxml/spreadsheetml/main",
        b"schemas.openxmlformats.org/officeDocument/2006/": b"purl.oclc.org/ooxml/officeDocument/",
    }
    with zipfile.ZipFile(tmp_path / "a.xlsx") as source, zipfile.ZipFile(tmp_path / "strict.xlsx", "w") as target:
        for member in source.namelist():
            data = source.read(member)
            for transitional, strict in strict_namespaces.items():
                data = data.replace(transitional, strict)
            target.writestr(member, data)
    assert read_cells(tmp_path / "strict.xlsx") == [["text"], ["ক"]]


def test_stray_distant_cell_is_refused_before_its_range_is_allocated(tmp_path):
    workbook = make_workbook([["text"]])
    workbook.active["XFD1048576"] = "stray"
    workbook.save(tmp_path / "a.xlsx")
    with pytest.raises(NamkoshError, match="empty cells"):
        read_cells(tmp_path / "a.xlsx")
