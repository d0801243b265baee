import json
from datetime import date

import pytest

import namkosh
from namkosh import NamkoshError

TEXT = "[ORG মেঘনা কলেজ]"


def test_months_come_from_any_date_format_in_order(count_texts):
    dates = ["2024-11-02T10:00:00+06:00", None, "৮ মে ২০২৪", date(2024, 5, 1), "25/12/2023"]
    rows = count_texts([{"text": TEXT, "Date": value} for value in dates], by="month")
    assert [(row["month"], row["documents"]) for row in rows] == [
        ("2023-12", 1),
        ("2024-05", 2),
        ("2024-11", 1),
        (None, 1),
    ]


def test_column_called_month_is_used_unless_a_date_column_is_named(count_texts):
    records = [{"text": TEXT, "month": month, "published": "2024-05-08"} for month in (10, 9.0, "9")]
    assert [(row["month"], row["documents"]) for row in count_texts(records, by="month")] == [("9", 2), ("10", 1)]
    assert [row["month"] for row in count_texts(records, by="month", date_column="published")] == ["2024-05"]


def test_group_column_does_not_replace_a_result_column(count_texts):
    [row] = count_texts([{"text": TEXT, "source": "daily"}], by="source")
    assert (row["original_source"], row["source"]) == ("daily", None)


def test_bad_date_names_its_row_or_is_set_aside(tmp_path, markup_model):
    source = tmp_path / "news.csv"
    source.write_text(f"date,text\n2024-05-08,{TEXT}\n2024-02-30,{TEXT}\n", encoding="utf-8")
    with pytest.raises(NamkoshError, match=r"news.csv:3: .*2024-02-30"):
        namkosh.count(source, tmp_path / "counts.csv", model=markup_model, by="month", report=tmp_path / "report.html")
    assert list(tmp_path.iterdir()) == [source]
    [row] = namkosh.count(source, model=markup_model, by="month", rejects=tmp_path / "rejects.jsonl")
    assert row["documents"] == 1
    assert json.loads((tmp_path / "rejects.jsonl").read_bytes())["source"].endswith("news.csv:3")


def test_missing_column_lists_the_others(count_texts):
    with pytest.raises(NamkoshError, match=r"texts:1: .*'desk'.*paper"):
        count_texts([{"text": TEXT, "paper": "daily"}], by="desk")


def test_by_file(tmp_path, markup_model):
    for name, line_count in (("a.txt", 2), ("b.txt", 1)):
        (tmp_path / name).write_text(f"{TEXT}\n" * line_count, encoding="utf-8")
    rows = namkosh.count(tmp_path, model=markup_model, by="file")
    assert [(row["file"][-5:], row["documents"]) for row in rows] == [("a.txt", 2), ("b.txt", 1)]
