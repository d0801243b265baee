import random
from collections import Counter
from itertools import combinations

import pytest

from namkosh import NamkoshError
from namkosh.counting import totals


@pytest.fixture
def documents(monkeypatch):
    monkeypatch.setattr(totals, "_MIN_PENDING_KEYS", 10)
    monkeypatch.setattr("namkosh.text.batch.BATCH_CHARACTERS", 500)
    generator = random.Random(0)
    names = [f"Club {number}" for number in range(25)]
    return [(generator.choice("xyz"), generator.choices(names, k=generator.randrange(7))) for _ in range(300)]


def make_records(documents):
    return [{"text": " ".join(f"[ORG {name}]" for name in names), "desk": desk} for desk, names in documents]


def test_grouped_counts_match_a_direct_count(count_texts, documents):
    rows = count_texts(make_records(documents), by="desk")
    mentions = Counter((desk, name) for desk, names in documents for name in names)
    document_counts = Counter((desk, name) for desk, names in documents for name in set(names))
    assert {(row["desk"], row["name"]): row["mentions"] for row in rows} == mentions
    assert {(row["desk"], row["name"]): row["documents"] for row in rows} == document_counts
    assert rows == sorted(rows, key=lambda row: (row["desk"], -row["mentions"]))
    top_rows = count_texts(make_records(documents), by="desk", top=2)
    assert top_rows == [row for desk in "xyz" for row in [row for row in rows if row["desk"] == desk][:2]]


@pytest.mark.parametrize("by", [None, "desk"])
def test_pairs_match_a_direct_count(count_texts, documents, by):
    rows = count_texts(make_records(documents), pairs=True, by=by)
    expected = Counter(
        (by and desk, *pair) for desk, names in documents for pair in combinations(sorted(set(names)), 2)
    )
    assert len(rows) == len(expected)
    assert {(row.get("desk"), *sorted([row["name"], row["other_name"]])): row["documents"] for row in rows} == expected
    assert rows == sorted(rows, key=lambda row: (row.get("desk", ""), -row["documents"]))


def test_document_with_too_many_pairs_is_refused(count_texts):
    text = " ".join(f"[ORG Club {number}]" for number in range(totals.MAX_PAIRED_REFERENTS + 1))
    with pytest.raises(NamkoshError, match=r"texts:2: the document names 2,001 things"):
        count_texts(["", text], pairs=True)


@pytest.mark.parametrize("texts", [[], [""], ["[DATE 2024] [CUR 5]", None]])
@pytest.mark.parametrize("pairs", [False, True])
def test_collection_without_names_has_no_rows(count_texts, tmp_path, texts, pairs):
    assert count_texts(texts, pairs=pairs, report=tmp_path / "report.html") == []
    assert "No names were found" in (tmp_path / "report.html").read_text(encoding="utf-8")
