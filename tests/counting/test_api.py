import csv
import io
import subprocess
import sys

import pytest
from typer.testing import CliRunner

import namkosh
from namkosh import NamkoshError
from namkosh.api.counting import CountJob, run_count_job
from namkosh.cli.app import app
from namkosh.cli.count import print_counts
from namkosh.counting.table import TableOptions

TEXTS = ["[LOC যুক্তরাষ্ট্র~~us] [ORG =SUM(A1)]", "[LOC যুক্তরাষ্ট্র~~us] [PER সুমিত]"]
PLAIN_SENTENCES = {
    "Bangladesh": "আমরা বাংলাদেশে থাকি।",
    "Guwahati": "আমি গুৱাহাটীত থাকোঁ আৰু কাম কৰোঁ।",
    "Sri Lanka": "අපි ශ්‍රී ලංකාවේ ජීවත් වෙමු.",
    "Delhi": "हम दिल्ली में रहते हैं।",
}


@pytest.fixture
def source(tmp_path):
    path = tmp_path / "news.txt"
    path.write_text("".join(f"{sentence}\n" for sentence in PLAIN_SENTENCES.values()) * 2, encoding="utf-8")
    return path


def test_command_prints_csv_for_every_language(source):
    result = CliRunner().invoke(app, ["count", str(source)], catch_exceptions=False)
    rows = list(csv.DictReader(io.StringIO(result.stdout)))
    assert {row["latin"]: row["documents"] for row in rows} == dict.fromkeys(PLAIN_SENTENCES, "2")
    assert all(5 < float(row["latitude"]) < 30 and 75 < float(row["longitude"]) < 93 for row in rows)


def test_worker_processes_give_the_same_table(source):
    source.write_bytes(source.read_bytes() * 1500)
    command = [sys.executable, "-m", "namkosh", "count", "--jobs", "2", source]
    output = subprocess.run(command, capture_output=True, check=True).stdout
    assert output == CliRunner().invoke(app, ["count", str(source)]).stdout_bytes
    assert b",3000,3000," in output


@pytest.mark.parametrize("suffix", ["csv", "tsv", "jsonl", "parquet", "xlsx"])
def test_each_format_holds_the_rows(count_texts, tmp_path, suffix):
    pd = pytest.importorskip("pandas")
    readers = {
        "csv": pd.read_csv,
        "tsv": pd.read_table,
        "jsonl": lambda path: pd.read_json(path, lines=True, precise_float=True),
        "parquet": pd.read_parquet,
        "xlsx": lambda path: pd.read_excel(path, engine="openpyxl"),
    }
    rows = count_texts(TEXTS, output=tmp_path / f"counts.{suffix}")
    frame = readers[suffix](tmp_path / f"counts.{suffix}")
    assert list(frame.columns) == list(rows[0])
    assert (frame["longitude"][0], frame["mentions"].tolist()) == (-95.7, [2, 1, 1])
    assert frame["name"][1] == ("'=SUM(A1)" if suffix in ("csv", "tsv") else "=SUM(A1)")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"output": "news.txt"}, "input"),
        ({"output": "page.html", "to": "csv", "report": "page.html"}, "two outputs"),
        ({"report": "notes.csv"}, r"\.html"),
        ({"output": "counts.conll"}, "cannot hold counts"),
        ({"top": 0}, "--top"),
        ({"bare_names": "keep"}, "--bare-names"),
        ({"texts": ["ঢাকা"]}, "either paths or"),
    ],
)
def test_bad_option_is_refused_before_any_file_is_written(source, markup_model, monkeypatch, options, message):
    monkeypatch.chdir(source.parent)
    content = source.read_bytes()
    with pytest.raises(NamkoshError, match=message):
        namkosh.count("news.txt", model=markup_model, **({"to": "csv"} if "input" in message else {}), **options)
    assert (list(source.parent.iterdir()), source.read_bytes()) == ([source], content)


def test_command_does_not_overwrite_a_name_list(source, tmp_path):
    names = tmp_path / "names.csv"
    names.write_text("name,label\nমেঘনা কলেজ,ORG\n", encoding="utf-8")
    result = CliRunner().invoke(app, ["count", str(source), "--names", str(names), "-o", str(names)])
    assert isinstance(result.exception, NamkoshError)
    assert names.read_text(encoding="utf-8").startswith("name,label")


def test_data_frames_and_spacy_documents_count_as_strings_do(count_texts):
    pd = pytest.importorskip("pandas")
    spacy = pytest.importorskip("spacy")
    expected = count_texts(TEXTS)
    assert count_texts(pd.DataFrame({"body": [*TEXTS, None]}), column="body") == expected
    assert count_texts(spacy.blank("xx").pipe(TEXTS)) == expected


def test_terminal_table_is_short_and_has_no_control_characters(markup_model, capsys):
    texts = ["[ORG \x1b(0 Club] " * 2, *(f"[ORG Club {number}]" for number in range(50))]
    with run_count_job(CountJob(sources=[], texts=texts), markup_model, TableOptions()) as table:
        print_counts(table)
    output = capsys.readouterr().out
    assert "\x1b" not in output
    assert output.splitlines()[2].split()[:4] == ["2", "1", "ORG", "␛(0"]
    assert "40 of 51 rows" in output


def test_ray_gives_the_same_table():
    ray = pytest.importorskip("ray")
    from namkosh.integrations.ray import connected

    expected = namkosh.count(texts=PLAIN_SENTENCES.values())
    with connected(n_cpus=1):
        assert namkosh.count(texts=PLAIN_SENTENCES.values(), ray=True) == expected
        dataset = ray.data.from_items([{"text": text} for text in PLAIN_SENTENCES.values()], override_num_blocks=1)
        assert namkosh.count(texts=dataset) == expected
