import json
import resource
import subprocess
import sys

import openpyxl
import pytest

import namkosh
from namkosh import NamkoshError
from namkosh.bulk.writers import encode_results
from namkosh.core.annotation import Example, SourceLocation
from tests.bulk.table_files import TABLE_FORMATS, read_table, write_table

COMPARED_FIELDS = ("start", "end", "text", "label", "link")


@pytest.mark.parametrize("output_format", TABLE_FORMATS)
@pytest.mark.parametrize("input_format", TABLE_FORMATS)
def test_any_table_to_any_other_keeps_columns_and_matches_tag_many(tmp_path, model, texts, input_format, output_format):
    body = [[f"0{index}", text, "m"] for index, text in enumerate(texts)]
    source = write_table(tmp_path / f"in.{input_format}", [["id", "Body", "model"], *body])
    expected = [
        [tuple(getattr(entity, field) for field in COMPARED_FIELDS) for entity in entities]
        for entities in model.tag_many(texts)
    ]
    output = tmp_path / f"out.{output_format}"

    namkosh.tag_files(source, output, model=model, column="body")
    rows = read_table(output)
    assert list(rows[0]) == ["id", "Body", "original_model", "lang", "model", "entities"]
    assert [[row["id"], row["Body"] or "", row["original_model"]] for row in rows] == body
    is_structured = output_format in ("jsonl", "parquet")
    entity_lists = [row["entities"] if is_structured else json.loads(row["entities"]) for row in rows]
    assert [[tuple(map(entity.get, COMPARED_FIELDS)) for entity in entities] for entities in entity_lists] == expected

    namkosh.tag_files(source, output, model=model, column="body", per="entity")
    rows = read_table(output)
    assert [(row["id"], int(row["start"]), row["text"]) for row in rows] == [
        (f"0{index}", start, text) for index, entities in enumerate(expected) for start, _, text, *_ in entities
    ]
    assert [(float(row["value"]), row["unit"]) for row in rows if row["label"] == "CUR"] == [(150_000, "taka")]


@pytest.mark.parametrize("output_format", TABLE_FORMATS)
def test_range_ends_reach_every_format(tmp_path, model, output_format):
    (tmp_path / "a.txt").write_text("দাম ৩ থেকে ৪ হাজার টাকা।")
    namkosh.tag_files(tmp_path / "a.txt", tmp_path / f"out.{output_format}", model=model, per="entity")
    [row] = read_table(tmp_path / f"out.{output_format}")
    assert (row["value"] or None, float(row["low"]), float(row["high"])) == (None, 3000, 4000)


@pytest.mark.parametrize("output_format", ["csv", "xlsx"])
def test_spreadsheet_rows_say_what_each_entity_means(tmp_path, model, output_format):
    (tmp_path / "a.txt").write_text("আমরা ২৬ মার্চ দেড় লাখ টাকা পাঠাব।")
    namkosh.tag_files(tmp_path / "a.txt", tmp_path / f"out.{output_format}", model=model, per="entity")
    meanings = [row["meaning"] for row in read_table(tmp_path / f"out.{output_format}")]
    assert meanings == ["date: 26 March", "money: 150,000 taka"]


def test_formula_stays_text(tmp_path, model):
    cells = ["=1+1", "@SUM(A1)", " -2+3", "-5", "#N/A", "a\x01_x0041_\r\n", "<r><t>&\x01_x0041_</t></r>", "{=A1}"]
    source = write_table(tmp_path / "a.jsonl", [["=id", "text"], *([cell, cell] for cell in cells)])
    for name in ("out.xlsx", "out.csv"):
        namkosh.tag_files(source, tmp_path / name, model=model)
    sheet = openpyxl.load_workbook(tmp_path / "out.xlsx").active
    assert {cell.data_type for column in sheet["A:B"] for cell in column} == {"s"}
    assert [row["'=id"] for row in read_table(tmp_path / "out.csv")] == [f"'{cell}" for cell in cells[:3]] + cells[3:]
    namkosh.tag_files(source, tmp_path / "out.csv", model=model, verbatim=True)
    assert [row["text"] for row in read_table(tmp_path / "out.csv")] == cells
    namkosh.tag_files(tmp_path / "out.xlsx", tmp_path / "back.jsonl", model=model)
    assert [row["text"] for row in read_table(tmp_path / "back.jsonl")] == cells


@pytest.mark.parametrize("output_format", ["csv", "xlsx", "parquet"])
def test_lone_surrogate_is_written_as_its_escape(tmp_path, model, output_format):
    source = write_table(tmp_path / "a.jsonl", [["\ud83d", "text"], [1, "ক \ud83d"]])
    namkosh.tag_files(source, tmp_path / f"out.{output_format}", model=model)
    [row] = read_table(tmp_path / f"out.{output_format}")
    assert (int(row["\\ud83d"]), row["text"]) == (1, "ক \\ud83d")


@pytest.mark.parametrize(("output_format", "per"), [("jsonl", "document"), ("csv", "entity")])
def test_encode_results_equals_the_written_file(tmp_path, model, texts, output_format, per):
    source = tmp_path / "a.txt"
    source.write_text(texts[0])
    namkosh.tag_files(source, tmp_path / "out", model=model, to=output_format, per=per)
    predictions = list(model.predict_examples([Example(texts[0], place=SourceLocation(str(source), 1))]))
    assert encode_results(predictions, output_format, per) == (tmp_path / "out").read_bytes()


@pytest.mark.parametrize("name", ["out.jsonl.zip", "out.xls", "out.ods", "out.pdf"])
def test_output_suffix_that_cannot_be_honoured_is_refused(tmp_path, model, name):
    (tmp_path / "a.txt").write_text("ক")
    with pytest.raises(NamkoshError, match=r"written|write"):
        namkosh.tag_files(tmp_path / "a.txt", tmp_path / name, model=model)
    assert not (tmp_path / name).exists()


@pytest.mark.parametrize("name", ["out.jsonl", "out.csv", "out.parquet", "out.xlsx"])
def test_full_disk_leaves_the_old_output(tmp_path, input_directory, model, name):
    model.tag("ঢাকা")  # So that the command has nothing to compile and cache.
    (tmp_path / name).write_text("old")
    result = subprocess.run(
        [sys.executable, "-m", "namkosh", "tag", input_directory / "0.txt", "-o", tmp_path / name],
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000)),
    )
    [error] = [line for line in result.stderr.splitlines() if "line breaks" not in line]
    assert (result.returncode, "free space" in error) == (1, True)
    assert {path.name for path in tmp_path.iterdir()} == {"in", name}
    assert (tmp_path / name).read_text() == "old"
