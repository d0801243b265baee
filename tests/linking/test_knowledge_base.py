"""The file: written whole or not at all, checked when opened, and readable for good."""

import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest
from typer.testing import CliRunner

from namkosh import NamkoshError, Record, build_kb, open_kb, save_kb
from namkosh.cli.app import app

FORMAT_1_PATH = Path(__file__).parent / "saved" / "format-1.kb"


def test_format_1_file_gives_same_links(link_markup):
    kb = open_kb(FORMAT_1_PATH)
    assert kb["dhaka"] == Record("dhaka", ("ঢাকা", "Dhaka"), "city", "LOC", "রাজধানী", "bd", 23.7, 90.4, 100)
    assert link_markup(kb, "[ঢাকায়] [DHAKA] [ঢাকা/PER] [সীতাকুণ্ডের] [খুলনা]") == ["dhaka", "dhaka", None, "sitakunda", None]
    assert link_markup(kb, "[সাকিব/PER] এলেন") == ["player"]
    assert link_markup(kb, "নতুন চলচ্চিত্রে [সাকিব/PER] অভিনয় করবেন") == ["actor"]
    assert link_markup(kb, "[বেলতলা]") + link_markup(kb, "[ঢাকার] [বেলতলা]") == [None, "dhaka", "beltala"]


def test_build_copies_knowledge_base(tmp_path):
    saved, copy = open_kb(FORMAT_1_PATH), build_kb(FORMAT_1_PATH, tmp_path / "copy.kb")
    assert (dict(copy), copy.digest) == (dict(saved), saved.digest)


def test_failed_or_interrupted_build_keeps_old_file(build_from_files, tmp_path):
    old = build_from_files(a_csv="id,name\na,ঢাকা\n")
    before = (tmp_path / "built.kb").read_bytes()
    with pytest.raises(NamkoshError):
        build_from_files(a_csv="id,name\nb,খুলনা\nc,\n")

    def iter_until_interrupt():
        yield Record("b", ("খুলনা",))
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        save_kb(iter_until_interrupt(), tmp_path / "built.kb")
    assert (tmp_path / "built.kb").read_bytes() == before
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.csv", "built.kb"]
    assert list(build_from_files(a_csv="id,name\nb,খুলনা\n")) == ["b"]
    assert old["a"].name == "ঢাকা"


def test_build_replaces_only_knowledge_base(tmp_path):
    for name in ("a.csv", "notes.txt"):
        (tmp_path / name).write_text("id,name\na,b\n")
    for output, cause in (("a.csv", "change the input"), ("notes.txt", "not a Namkosh knowledge base")):
        with pytest.raises(NamkoshError, match=cause):
            build_kb(tmp_path / "a.csv", tmp_path / output)
        assert (tmp_path / output).read_text() == "id,name\na,b\n"


@pytest.mark.parametrize(
    "record", [Record("a", "name"), Record("", ("b",)), Record("a", (" ",)), Record("a", ("b",), label="CITY")]
)
def test_save_kb_rejects_invalid_record(tmp_path, record):
    with pytest.raises(NamkoshError, match="records"):
        save_kb([record], tmp_path / "a.kb")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("PRAGMA user_version = 2", "format 2.*Upgrade"),
        ("PRAGMA application_id = 0", "not a Namkosh knowledge base"),
        ("UPDATE parts SET data = zeroblob(length(data)) WHERE array = 'entries'", "damaged"),
        ("DELETE FROM parts WHERE array = 'names'", "damaged"),
        ("DROP TABLE arrays", "damaged"),
    ],
)
def test_open_kb_rejects_modified_file(tmp_path, change, message):
    (path := tmp_path / "a #1?.kb").write_bytes(FORMAT_1_PATH.read_bytes())
    assert len(open_kb(path)) == 6
    with closing(sqlite3.connect(path)) as database, database:
        database.execute(change)
    with pytest.raises(NamkoshError, match=message):
        open_kb(path)


def test_open_kb_rejects_other_files(tmp_path):
    (tmp_path / "cut.kb").write_bytes(FORMAT_1_PATH.read_bytes()[:20_000])
    (tmp_path / "a.csv").write_text("id,name\n")
    for name, message in {"cut.kb": "damaged", "a.csv": "kb build", "none": "No such file", ".": "cannot read"}.items():
        with pytest.raises(NamkoshError, match=message):
            open_kb(tmp_path / name)


def test_cli_builds_and_shows_records(tmp_path):
    path = str(tmp_path / "a.kb")
    command = [sys.executable, "-m", "namkosh", "kb", "build", "-", "--output", path]
    process = subprocess.run(command, input="id,name\nx,নাটোর\nx,Natore\n", capture_output=True, encoding="utf-8")
    assert process.stdout.endswith("Entries: 1\nNames: 2\n")
    for query in ("x", "natore"):
        assert "নাটোর" in CliRunner().invoke(app, ["kb", "show", query, "--kb", path]).stdout
    assert isinstance(CliRunner().invoke(app, ["kb", "show", "y", "--kb", path]).exception, NamkoshError)
