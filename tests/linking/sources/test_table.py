"""CSV files and workbooks, as people save them."""

import pytest

from namkosh import NamkoshError, Record, build_kb

CLEAN_CSV = 'id,name,type,latitude,population\n007,ঢাকা,city,23.71,1234567\n007,Dhaka,,,\nb,"Rai, Pur",,-7.5,\n'
RECORDS = {
    "007": Record("007", ("ঢাকা", "Dhaka"), "city", "LOC", latitude=23.71, prior=1234567),
    "b": Record("b", ("Rai, Pur",), latitude=-7.5),
}


@pytest.mark.parametrize(
    "text",
    [
        CLEAN_CSV,
        "\ufeff" + CLEAN_CSV.replace("\n", "\r\n"),
        "sep=;\nMy places;;\n\n ID ;Name;TYPE;Lat;Population;\n007;ঢাকা ;city;23,71;1.234.567;\n"
        ";;;\n007;Dhaka\nb;Rai,  Pur;;-7,5",
        "name\tid\tname_en\ttype\tlat\tpopulation\nঢাকা\t007\tDhaka\tcity\t২৩.৭১\t12,34,567\nRai, Pur\tb\t\t\t−7.5\t\n",
        'id,name,aliases,type,latitude,prior\n007,ঢাকা,Dhaka|ঢাকা,city,23.71,"1,234,567.0"\nb,"Rai, Pur",,,-7.5,\n',
    ],
)
def test_csv_dialects_give_same_records(build_from_files, text):
    assert dict(build_from_files(a_csv=text)) == RECORDS


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        (",নাটোর,,", "no id"),
        ("x,,,", "no name"),
        ("x,Rai, Pur,1,2", "5 cells"),
        ('x,"নাটোর,,', "not closed"),
        ("x,নাটোর,91,", "latitude"),
        ("x,নাটোর,nan,", "latitude"),
        ("x,নাটোর,,-1", "prior"),
        ('x,নাটোর,,"1,234"', "decimal comma or thousands"),
        (f"x,{'ক' * 1001},,", "longer than"),
    ],
)
def test_invalid_row_is_reported_with_line_number(build_from_files, row, cause):
    with pytest.raises(NamkoshError, match=rf"a\.csv:3: .*{cause}"):
        build_from_files(a_csv=f"id,name,latitude,prior\na,ঢাকা,,\n{row}\n")


def test_quotes_and_sql_are_stored_literally(build_from_files, link_markup):
    name, id = "Robert'); DROP TABLE names; --", "x' OR \"1\"='1 😀"
    kb = build_from_files(a_csv=f'id,name\n"{id.replace(chr(34), chr(34) * 2)}",{name}\nb,100%_\n')
    assert kb[id].names == (name,)
    assert link_markup(kb, f"[{name}] [100%_] [100ab]") == [id, "b", None]
    assert "' OR '1'='1" not in kb and "\ud800" not in kb and None not in kb and not kb.find("%")


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"a_csv": "code,title\n1,x"}, "no column is named 'id' and 'name'"),
        ({"a_csv": "id,name\n"}, "no entries"),
        ({"a_csv": ""}, "empty"),
    ],
)
def test_invalid_file_error_names_location_and_cause(build_from_files, files, message):
    with pytest.raises(NamkoshError, match=message):
        build_from_files(**files)


def test_workbook_in_directory_is_read_and_other_files_are_counted(tmp_path, caplog):
    workbook = pytest.importorskip("openpyxl").Workbook()
    for row in (
        ["Members"],
        [],
        ["id", "name", "type", "latitude", "population"],
        ["007", "ঢাকা", "city", 23.71, 1234567],
    ):
        workbook.active.append(row)
    workbook.active.append([12, "নাটোর"])
    workbook.create_sheet("Notes").append(["Checked in May"])
    (directory := tmp_path / "sources").mkdir()
    workbook.save(directory / "places.xlsx")
    (directory / "licence-holders.csv").write_text("id,name\nx,Rina\n")
    (directory / "old.ods").write_bytes(b"PK")
    kb = build_kb(directory, tmp_path / "built.kb")
    assert sorted(kb) == ["007", "12", "x"]
    assert kb["007"] == RECORDS["007"]._replace(names=("ঢাকা",))
    assert "old.ods" in caplog.text and "places.xlsx#Notes: skipped" in caplog.text
