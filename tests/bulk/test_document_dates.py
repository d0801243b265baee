import json
import logging
from datetime import date, datetime

import pytest

import namkosh
from namkosh.errors import NamkoshError

TEXT = "গতকাল বৃষ্টি হয়েছে।"


@pytest.fixture(scope="module")
def model():
    return namkosh.load("bn")


def get_values(records):
    return [[entity["value"] for entity in record["entities"] if entity["label"] == "DATE"] for record in records]


def tag_to_values(source, model, **options):
    output = source.with_name("out.jsonl")
    namkosh.tag_files(source, output, model=model, **options)
    return get_values(map(json.loads, output.read_text().splitlines()))


def write_csv(directory, *dates):
    path = directory / "news.csv"
    path.write_text("text,Published \n" + "".join(f"{TEXT},{value}\n" for value in dates))
    return path


def test_each_row_uses_its_own_date(tmp_path, model):
    source = write_csv(tmp_path, "2024-03-01", "", "25/12/2023 10:00")
    assert tag_to_values(source, model, date_column="published") == [["2024-02-29"], [], ["2023-12-24"]]
    assert tag_to_values(source, model, date="2024-01-01") == [["2023-12-31"]] * 3


def test_ambiguous_date_is_reported_with_row(tmp_path, model):
    source = write_csv(tmp_path, "25/02/2024", "01/02/2024")
    with pytest.raises(NamkoshError, match=r"news\.csv:3: the day and month"):
        tag_to_values(source, model, date_column="published")
    assert not (tmp_path / "out.jsonl").exists()
    assert tag_to_values(source, model, date_column="published", date_order="dmy") == [["2024-02-24"], ["2024-01-31"]]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"date_column": "day"}, "no column 'day'.*Published"),
        ({"date": "2024-05-08", "date_column": "published"}, "contradicts"),
        ({"date": ""}, "empty"),
        ({"date": "2024-13-01"}, "not a date"),
        ({"date_order": "dmy"}, "no dates"),
    ],
)
def test_invalid_option_is_rejected(tmp_path, model, options, message):
    with pytest.raises(NamkoshError, match=message):
        tag_to_values(write_csv(tmp_path, "2024-03-01"), model, **options)


def test_model_without_amounts_rejects_date(tmp_path):
    with pytest.raises(NamkoshError, match="--amounts"):
        tag_to_values(write_csv(tmp_path, ""), namkosh.load("bn", amounts=False), date="2024-05-08")


def test_workbook_date_cells_are_read(tmp_path, model):
    workbook = pytest.importorskip("openpyxl").Workbook()
    for row in [("text", "day"), (TEXT, datetime(2024, 2, 1, 9, 30)), (TEXT, 45430)]:
        workbook.active.append(row)
    workbook.save(tmp_path / "news.xlsx")
    assert tag_to_values(tmp_path / "news.xlsx", model, date_column="day") == [["2024-01-31"], ["2024-05-17"]]


def test_rejected_parquet_row_leaves_others_aligned(tmp_path, model):
    pa = pytest.importorskip("pyarrow")
    pq = pytest.importorskip("pyarrow.parquet")
    table = pa.table({"id": [1, 2, 3], "text": [TEXT] * 3, "day": ["2024-03-01", "soon", "2024-04-01"]})
    pq.write_table(table, tmp_path / "news.parquet")
    rejects = tmp_path / "rejects.jsonl"
    namkosh.tag_files(
        tmp_path / "news.parquet", tmp_path / "out.parquet", model=model, date_column="day", rejects=rejects
    )
    records = pq.read_table(tmp_path / "out.parquet").to_pylist()
    assert [record["id"] for record in records] == [1, 3]
    assert get_values(records) == [["2024-02-29"], ["2024-03-31"]]
    assert json.loads(rejects.read_text())["source"].endswith("news.parquet:2")


@pytest.mark.parametrize("day", [8, 9])
def test_run_resumes_only_with_same_date(tmp_path, model, monkeypatch, caplog, day):
    directory = tmp_path / "news"
    directory.mkdir()
    (directory / "a.txt").write_text(TEXT)

    def interrupt_run(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr("namkosh.api.tagging.write_output", interrupt_run)
        with pytest.raises(KeyboardInterrupt):
            tag_to_values(directory, model, date="2024-05-08")
    with caplog.at_level(logging.INFO, "namkosh"):
        assert tag_to_values(directory, model, date=date(2024, 5, day)) == [[f"2024-05-0{day - 1}"]]
    assert ("Resuming after" in caplog.text) == (day == 8)
