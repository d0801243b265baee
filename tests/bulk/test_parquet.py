import shutil
from decimal import Decimal

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import namkosh
from tests.bulk.table_files import read_table, write_table

TEXT = "ভাড়া ৫০ টাকা, আর দাম ৯০ টাকা।"


def test_types_are_kept_and_a_directorys_columns_are_merged(tmp_path, model):
    table = pa.table(
        {
            "text": ["ঢাকা", None],
            "at": pa.array([1, 2], pa.timestamp("ns", "UTC")),
            "tags": [["a"], []],
            "price": [Decimal("1.50"), None],
            "id": pa.array([1, 2], pa.int8()),
        }
    )
    (tmp_path / "in").mkdir()
    pq.write_table(table, tmp_path / "in" / "a.parquet")
    namkosh.tag_files(tmp_path / "in" / "a.parquet", tmp_path / "out.parquet", model=model)
    assert pq.read_table(tmp_path / "out.parquet").select(table.column_names).equals(table)
    (tmp_path / "in" / "b.csv").write_text("id,text,by,tags\nx,খুলনা,me,none\n")
    for name in ("out.parquet", "out.csv"):
        namkosh.tag_files(tmp_path / "in", tmp_path / name, model=model)
        rows = read_table(tmp_path / name)
        assert [(row["id"], row["by"] or None) for row in rows] == [("1", None), ("2", None), ("x", "me")]
        assert [row["tags"] for row in rows] == ['["a"]', "[]", "none"]
        assert rows[2]["source"].endswith("b.csv:2")


@pytest.mark.parametrize("per", ["document", "entity"])
@pytest.mark.parametrize(
    "index",
    [pd.Index(["a", "b"], name="key"), pd.Index([9, 4]), pd.RangeIndex(5, 7), pd.RangeIndex(2, name="source")],
    ids=["named", "unnamed", "range", "colliding"],
)
def test_pandas_restores_the_index_and_nullable_integers(tmp_path, model, index, per):
    numbers = pd.array([2**53 + 1, None], "Int64")
    frame = pd.DataFrame({"text": [TEXT, TEXT], "id": numbers, "lang": numbers}, index=index)
    frame.to_parquet(tmp_path / "a.parquet")
    namkosh.tag_files(tmp_path / "a.parquet", tmp_path / "out.parquet", model=model, per=per)
    result = pd.read_parquet(tmp_path / "out.parquet")
    expected = frame.iloc[[0, 0, 1, 1]] if per == "entity" else frame
    assert result.index.tolist() == expected.index.tolist()
    assert result.index.name == ("original_source" if (index.name, per) == ("source", "entity") else index.name)
    for name in ("id", "original_lang"):
        pd.testing.assert_extension_array_equal(result[name].array, expected["id"].array)
    assert set(result["lang"]) == {"bn"}


def test_tokenized_corpus_is_tagged(tmp_path, tag_to_records):
    pq.write_table(pa.table({"tokens": [["সে", "গেল"]], "ner_tags": [["O", "O"]]}), tmp_path / "a.parquet")
    assert [record["text"] for record in tag_to_records(tmp_path / "a.parquet")] == ["সে গেল"]


def test_large_integer_beside_floats_is_not_rounded(tmp_path, model):
    sources = [
        write_table(tmp_path / f"{index}.parquet", [["text", "id"], ["x", value]])
        for index, value in enumerate([2**53 + 1, 0.5])
    ]
    namkosh.tag_files(sources, tmp_path / "out.parquet", model=model)
    assert [row["id"] for row in read_table(tmp_path / "out.parquet")] == [str(2**53 + 1), "0.5"]


@pytest.mark.parametrize("output_format", ["parquet", "csv"])
@pytest.mark.parametrize("input_format", ["parquet", "jsonl", "csv"])
def test_partition_directories_become_columns(tmp_path, model, input_format, output_format):
    for directory in ("year=2024/desk=__HIVE_DEFAULT_PARTITION__", "year=2025/desk=a%2Fb"):
        (tmp_path / "in" / directory).mkdir(parents=True)
        write_table(tmp_path / "in" / directory / f"part-0.{input_format}", [["text"], [TEXT]])
    (tmp_path / "in" / "_SUCCESS").touch()
    namkosh.tag_files(tmp_path / "in", tmp_path / f"out.{output_format}", model=model)
    rows = read_table(tmp_path / f"out.{output_format}")
    assert [(row["year"], row["desk"] or None) for row in rows] == [("2024", None), ("2025", "a/b")]


@pytest.mark.parametrize("per", ["document", "entity"])
def test_identical_files_with_string_views(tmp_path, model, per):
    (tmp_path / "in").mkdir()
    views = pa.array([TEXT], pa.string_view())
    pq.write_table(pa.table({"text": views, "note": views}), tmp_path / "in" / "a.parquet")
    shutil.copy(tmp_path / "in" / "a.parquet", tmp_path / "in" / "b.parquet")
    namkosh.tag_files(tmp_path / "in", tmp_path / "out.parquet", model=model, per=per)
    assert [row["note"] for row in read_table(tmp_path / "out.parquet")] == [TEXT] * (4 if per == "entity" else 2)


def test_dates_outside_pythons_range_are_kept(tmp_path, model, tag_to_records):
    table = pa.table(
        {
            "text": ["x", "y", "z"],
            "until": pa.array([2**63 - 1, 0, None], pa.timestamp("us")),
            "day": pa.array([2_932_897, -(2**31) + 1, 1], pa.date32()),
        }
    )
    pq.write_table(table, tmp_path / "a.parquet")
    assert [(record["until"], record["day"]) for record in tag_to_records(tmp_path / "a.parquet")] == [
        ("infinity", "10000-01-01"),
        ("1970-01-01T00:00:00", "-infinity"),
        (None, "1970-01-02"),
    ]
    namkosh.tag_files(tmp_path / "a.parquet", tmp_path / "out.parquet", model=model)
    assert pq.read_table(tmp_path / "out.parquet").select(table.column_names).equals(table)
