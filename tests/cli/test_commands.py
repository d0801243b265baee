"""The command as users run it, in a process of its own."""

import gzip
import json
import os
import pty
import signal
import subprocess
import sys
import time

import pytest

from namkosh.corpus import save_examples

COMMAND = [sys.executable, "-m", "namkosh"]
LINE = "আমরা কাল খুলনায় যাব।"


def run_command(*arguments, text="", **options):
    return subprocess.run(
        [*COMMAND, *map(str, arguments)], input=text, capture_output=True, encoding="utf-8", **options
    )


def parse_records(result):
    assert result.returncode == 0, result.stderr
    return [json.loads(line) for line in result.stdout.split("\n")[:-1]]


def test_pipe_gets_one_object_per_line_in_any_locale():
    c_locale = os.environ | {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}
    result = run_command("tag", text=f'\ufeff{LINE}\r\n\r\nAvgiv "hve"|\r\nඅපි ගාල්ලට යනවා.', env=c_locale)
    first, blank, legacy, sinhala = parse_records(result)
    assert (first["text"], first["lang"], first["model"].split("@")[0]) == (LINE, "bn", "bn")
    [location] = [entity for entity in first["entities"] if entity["label"] == "LOC"]
    assert 0.5 < location.pop("score") <= 1
    assert location == {
        "start": 9,
        "end": len(LINE) - 5,
        "text": "খুলনায়",
        "label": "LOC",
        "name": "খুলনা",
        "subtype": None,
        "value": None,
        "unit": None,
        "link": "Q243325",
        "low": None,
        "high": None,
        "canonical": "খুলনা",
    }
    assert (blank["text"], blank["entities"], legacy["lang"], sinhala["lang"]) == ("", [], None, "si")
    assert "1 text was in none of the languages, first at <stdin>:3" in result.stderr


def test_records_keep_their_fields_and_a_lone_surrogate(tmp_path):
    record = {"id": 7, "text": f"\ud83c {LINE}", "lang": "bengali", "tags": ["ক"]}
    (tmp_path / "in.jsonl.gz").write_bytes(gzip.compress(json.dumps(record).encode()))
    assert run_command("tag", tmp_path / "in.jsonl.gz", "--output", tmp_path / "out.jsonl").returncode == 0
    output_record = json.loads((tmp_path / "out.jsonl").read_bytes())
    assert [output_record[name] for name in ("id", "text", "original_lang", "tags")] == list(record.values())
    assert [(entity["start"], entity["name"]) for entity in output_record["entities"] if entity["label"] == "LOC"] == [
        (11, "খুলনা")
    ]


def test_conll_input_keeps_its_tokens(tmp_path):
    (tmp_path / "in.conll").write_text("আমরা O\nযাব O\n‘খুলনা’, O\nপাবনা O\n\n", encoding="utf-8")
    result = run_command("tag", tmp_path / "in.conll", "--model", "bn", "--to", "conll")
    assert result.stdout.split("\n")[:4] == ["আমরা\tO", "যাব\tO", "‘খুলনা’,\tB-LOC", "পাবনা\tB-LOC"]


def test_terminal_gets_colours_and_no_escape_from_the_text():
    controller, terminal = pty.openpty()
    text = f"[red]\x1b[2J {LINE}".encode()
    subprocess.run([*COMMAND, "tag"], input=text, stdout=terminal, env={**os.environ, "TERM": "xterm", "NO_COLOR": ""})
    displayed = os.read(controller, 4096).decode()
    assert (
        displayed.startswith("[red]␛[2J আমরা")
        and "\x1b[1;32mখুলনায়" in displayed
        and "[place: Wikidata Q243325]" in displayed
    )


def test_closed_pipe_ends_the_run_quietly(tmp_path):
    (tmp_path / "in.txt").write_text(f"{LINE}\n" * 20_000, encoding="utf-8")
    with subprocess.Popen(
        [*COMMAND, "tag", tmp_path / "in.txt"], stdout=subprocess.PIPE, stderr=subprocess.PIPE
    ) as process:
        assert json.loads(process.stdout.readline())["text"] == LINE
        process.stdout.close()
        assert process.stderr.read() == b""


@pytest.mark.parametrize("signal_number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_stopped_run_leaves_no_output(tmp_path, signal_number):
    with subprocess.Popen([*COMMAND, "tag", "-o", tmp_path / "out.jsonl"], stdin=subprocess.PIPE) as process:
        process.stdin.write(f"{LINE}\n".encode() * 20_000)
        while not any(path.stat().st_size for path in tmp_path.iterdir()):
            assert process.poll() is None
            time.sleep(0.05)
        process.send_signal(signal_number)
        assert process.wait() != 0
    assert list(tmp_path.iterdir()) == []


def test_output_redirected_onto_an_input_is_refused(tmp_path):
    source = tmp_path / "in.txt"
    source.write_text(LINE, encoding="utf-8")
    with source.open("a") as file:
        result = subprocess.run([*COMMAND, "tag", source], stdout=file, stderr=subprocess.PIPE, text=True)
    assert (result.returncode, "would change the input" in result.stderr) == (1, True)
    assert source.read_text(encoding="utf-8") == LINE


def test_train_with_folds_then_eval(training_context, tmp_path):
    save_examples(training_context.examples, tmp_path / "train.conll", "conll")
    train = "train", "crf", tmp_path / "train.conll", "--lang", "bn", "--set", "iterations=40"
    [folds] = parse_records(run_command(*train, "--output", tmp_path / "model", "--folds", "2"))
    assert len(folds["folds"]) == 2 and folds["mean_f1"] > 0.8
    result = run_command("eval", tmp_path / "train.conll", "--model", tmp_path / "model", "--json")
    assert json.loads(result.stdout)["strict"]["f1"] > 0.95
    assert "Leak" in result.stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("tag good.txt missing.txt", "missing.txt: cannot read it"),
        ("tag good.txt bad.txt -o out.jsonl", "bad.txt:2: the byte 0xFF is not UTF-8"),
        ("tag good.txt --model bengali", "bengali: there is no such model. Use bn, as, si, hi"),
        ("tag good.txt --to pdf", "pdf: there is no such format"),
        ("tag good.txt -o good.txt", "would change the input"),
        ("tag good.txt -o bad.txt/out", "bad.txt/out: cannot write it"),
        ("train svm few.conll --lang bn -o m", "svm: there is no such kind"),
        ("train hmm few.conll --lang ru -o m", "or xx for any other language"),
        ("train hmm few.conll --lang bn -o m", "few.conll: 1 distinct sentences are too few"),
        ("train hmm few.conll --lang bn -o m --raw missing.txt", "missing.txt: cannot read it"),
        ("train crf few.conll --lang bn -o m --set window=9", "Give a whole number from 0 to 5"),
        ("train crf few.conll --lang bn -o m --set windw=1", "Its settings are window=2"),
    ],
)
def test_mistake_gets_one_message_and_changes_nothing(tmp_path, arguments, message):
    files = {"good.txt": LINE.encode(), "bad.txt": b"fine\n\xff\n", "few.conll": b"Dhaka B-LOC\n"}
    for name, data in files.items():
        (tmp_path / name).write_bytes(data)
    result = run_command(*arguments.split(), cwd=tmp_path)
    assert (result.returncode, result.stdout, result.stderr.count("\n")) == (1, "", 1)
    assert message in result.stderr
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == files
