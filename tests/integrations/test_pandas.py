import pandas as pd
import pytest

import namkosh
from namkosh import Entity

TEXTS = ["😀 সুমন খুলনায় দেড় লাখ টাকা পাঠালেন।", "", "সভা হবে ৫ মার্চ ২০২৪ তারিখে।"]


@pytest.fixture(scope="module")
def model():
    return namkosh.load("bn")


def test_frame_from_tag_many_or_tag(model):
    frame = namkosh.to_frame(model.tag_many(TEXTS))
    assert list(frame.columns) == ["document", *Entity._fields, "number", "low_number", "high_number"]
    assert frame["document"].tolist() == [0, 0, 0, 2]
    assert frame["value"].tolist() == [pd.NA, pd.NA, "150000", "2024-03-05"]
    assert frame["number"].dropna().to_dict() == {2: 150_000}
    assert [TEXTS[row.document][row.start : row.end] for row in frame.itertuples()] == frame["text"].tolist()
    pd.testing.assert_frame_equal(namkosh.to_frame(model.tag(TEXTS[0])), frame[:3])
    for empty_results in ([], [[], []]):
        pd.testing.assert_frame_equal(namkosh.to_frame(empty_results), frame[:0], check_index_type=False)


def test_frame_with_numbers_dates_and_ranges_converts_to_parquet(tmp_path):
    values = [{"value": 5}, {"value": "--03"}, {"low": 1.5, "high": 2}, {"low": "2020", "high": "2021"}]
    frame = namkosh.to_frame([Entity(0, 1, "x", "X", 0.5, "x", **fields) for fields in values])
    frame.to_parquet(tmp_path / "a.parquet")
    pd.testing.assert_frame_equal(pd.read_parquet(tmp_path / "a.parquet"), frame)
    assert frame["low"].tolist() == [pd.NA, pd.NA, "1.5", "2020"]
    assert frame["high_number"].dropna().to_dict() == {2: 2}


def test_column_with_nulls_has_no_entities_there(model):
    texts = pd.Series([None, TEXTS[2], pd.NA, float("nan")], dtype=object)
    assert namkosh.to_frame(model.tag_many(texts))["document"].tolist() == [1]


def test_ids_join_a_frame_to_its_source(model):
    news = pd.DataFrame({"body": TEXTS, "page": [1, 2, 3]}, index=["a", "b", "c"])
    frame = namkosh.to_frame(model.tag_many(news["body"]), ids=news.index)
    assert frame.join(news, on="document")["page"].tolist() == [1, 1, 1, 3]
    with pytest.raises(namkosh.NamkoshError, match="2 ids for the results of 3 texts"):
        namkosh.to_frame(model.tag_many(TEXTS), ids="ab")
    with pytest.raises(namkosh.NamkoshError, match="not entities"):
        namkosh.to_frame(TEXTS)
