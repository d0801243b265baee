import pytest

from namkosh import NamkoshError
from namkosh.architectures.gazetteer.entries import Entry, read_entries, read_name_lists, write_entries

EXPECTED = [Entry("নাটোর", "LOC"), Entry("Natore, Sadar", "LOC")]


def write_workbook(path, rows_by_sheet):
    workbook = pytest.importorskip("openpyxl").Workbook()
    workbook.remove(workbook.active)
    for title, rows in rows_by_sheet.items():
        sheet = workbook.create_sheet(title)
        for row in rows:
            sheet.append(row)
    workbook.save(path)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    ("filename", "content"),
    [
        ("list.tsv", "# Mine\nনাটোর\tLOC\n\nNatore, Sadar\tloc\n"),
        ("list.csv", 'Name,Label\r\nনাটোর,LOC\r\n"Natore, Sadar",LOC\r\n,\r\n'),
        ("list.csv", "My places;;\nid;type;name\n1;LOC;নাটোর\n2;LOC;Natore, Sadar\n"),
        ("list.csv", "sep=;\nনাটোর;LOC\nNatore, Sadar;LOC\n"),
        ("list.csv", 'name,label,note\nনাটোর,LOC,"a\n\nb"\n"Natore,\nSadar",LOC,5" wide\n'),
        ("list.tsv", "নাটোর\tLOC\nNatore,\xa0Sadar\tLOC\n"),
        ("LOC.txt", "নাটোর\nNatore, Sadar\n"),
        ("loc.csv", "Name\nনাটোর\nNatore, Sadar\n"),
    ],
)
def test_text_layouts_give_the_same_entries(tmp_path, filename, content, encoding):
    (tmp_path / filename).write_bytes(content.encode(encoding))
    assert read_entries(tmp_path / filename, ["LOC"]) == EXPECTED


def test_name_that_is_also_a_column_name_is_not_a_header(tmp_path):
    (tmp_path / "ORG.txt").write_text("Excel\nWord\n")
    assert [entry.text for entry in read_entries(tmp_path / "ORG.txt")] == ["Excel", "Word"]


@pytest.mark.parametrize(
    ("filename", "rows_by_sheet"),
    [
        ("list.xlsx", {"Sheet1": [["নাটোর", "LOC"], [], ["Natore, Sadar", "loc", 1]]}),
        (
            "list.xlsx",
            {"A": [["My places"], ["id", "Type", "Name"], [1, "LOC", "নাটোর"]], "B": [["Natore, Sadar", "LOC"]]},
        ),
        ("list.xlsx", {"LOC": [["name"], ["নাটোর"], ["Natore, Sadar"]], "Empty": []}),
        ("LOC.xlsx", {"A": [["নাটোর"], ["Natore, Sadar"]]}),
    ],
)
def test_workbook_layouts_give_the_same_entries(tmp_path, filename, rows_by_sheet):
    write_workbook(tmp_path / filename, rows_by_sheet)
    assert read_name_lists([tmp_path], ["LOC"]) == EXPECTED


def test_workbook_error_names_the_sheet_and_row(tmp_path):
    write_workbook(tmp_path / "list.xlsx", {"First": [["নাটোর", "LOC"]], "Second": [["পাবনা", "LOC"], [], ["যশোর"]]})
    with pytest.raises(NamkoshError, match=r"list\.xlsx#Second:3.*no label"):
        read_entries(tmp_path / "list.xlsx")


def test_directory_gives_its_lists_and_the_entities_of_its_corpora(tmp_path):
    (tmp_path / "README.md").write_text("Lists of places.\n")
    (tmp_path / "gold.conll").write_text("নাটোর\tB-LOC\nযাব\tO\n", encoding="utf-8")
    (tmp_path / "more").mkdir()
    (tmp_path / "more/LOC.txt").write_text("Natore, Sadar\n")
    assert read_name_lists([tmp_path], ["LOC"]) == EXPECTED


@pytest.mark.parametrize("line", ["পাবনা", "\tLOC", "পাবনা\tLOC\thigh", "পাবনা\tB-LOC", "LOC\tপাবনা", "a\tLOC\t1\tb"])
def test_error_names_the_line(tmp_path, line):
    (tmp_path / "list.tsv").write_text(f"নাটোর\tLOC\n\n{line}\n", encoding="utf-8")
    with pytest.raises(NamkoshError, match=r"list\.tsv:3"):
        read_entries(tmp_path / "list.tsv")


def test_unclosed_quote_names_its_line(tmp_path):
    (tmp_path / "LOC.csv").write_text('নাটোর\n"পাবনা\nযশোর\n', encoding="utf-8")
    with pytest.raises(NamkoshError, match=r"LOC\.csv:2.*not closed"):
        read_entries(tmp_path / "LOC.csv")


def test_any_mined_entry_survives_saving(tmp_path):
    texts = ("# 1", "#", "sep=x", '"a" b', ",", "name", "a;b")
    labels = ["ব্যক্তি", "1 a"]
    entries = [Entry(text, label, 0.5) for text in texts for label in labels]
    write_entries(tmp_path / "list.tsv", entries, "A comment.")
    assert read_entries(tmp_path / "list.tsv", labels) == entries
