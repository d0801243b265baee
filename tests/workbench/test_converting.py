import json
from pathlib import Path

import pytest

from namkosh.corpus import (
    FORMATS,
)
from namkosh.errors import NamkoshError
from namkosh.workbench import convert

TRAIN = "রহিম\tB-PER\nউদ্দিন\tI-PER\nভোলা\tB-LOC\nগেলেন\tO\n\nভোলা\tB-<script>\nদূরে\tO\n"


def test_convert_logs_losses(write_file, run_cli, caplog):
    entity = {"start": 0, "end": 4, "label": "GPE", "link": "Q1"}
    write_file("a.jsonl", json.dumps({"id": 1, "text": "ভোলা", "entities": [entity]}))
    assert run_cli("corpus convert a.jsonl --to bioes --map GPE=LOC").stdout == "ভোলা\tS-LOC\n\n"
    assert "field 'id'" in caplog.text
    assert "entity field 'link'" in caplog.text


def test_help_lists_every_format(run_cli):
    assert FORMATS.keys() <= {word.strip(",.") for word in run_cli("corpus convert --help").stdout.split()}


def test_failed_conversion_keeps_the_existing_output(write_file):
    existing_output = write_file("out.jsonl", "old")
    with pytest.raises(NamkoshError, match="broken row"):
        convert(write_file("a.conll", TRAIN), write_file("b.conll", TRAIN + "ভাঙা\n"), output=existing_output)
    assert (existing_output.read_text(), len(list(Path().iterdir()))) == ("old", 3)


@pytest.mark.parametrize(
    "command",
    [
        "convert d/a.conll --to jsonl -o d/a.conll",
        "convert d --to jsonl -o d/new.jsonl",
        "lint d/a.conll --fix -o d/../d/a.conll",
        "stats d/a.conll --html d/a.conll",
        "split d/a.conll -o d",
        "agree d/a.conll d/a.conll --merge d/a.conll",
        "collect d -o d",
    ],
)
def test_no_command_changes_its_input(write_file, run_cli, command):
    source = write_file("d/a.conll", TRAIN)
    with pytest.raises(NamkoshError, match="would change the input"):
        run_cli(f"corpus {command}")
    assert (list(source.parent.iterdir()), source.read_bytes()) == ([source], TRAIN.encode())


@pytest.mark.parametrize("link_type", ["symlink_to", "hardlink_to"])
def test_convert_never_overwrites_an_input_through_a_link(write_file, link_type):
    gold = write_file("gold.conll", TRAIN)
    Path("view").mkdir()
    getattr(Path("view/link.conll"), link_type)(gold.resolve())
    with pytest.raises(NamkoshError, match="would change the input"):
        convert("view", output=gold, to="jsonl")
    assert gold.read_bytes() == TRAIN.encode()


@pytest.mark.parametrize("name", ["x.zip", "x.xls", "x.xlsx", "x.csv", "x.docx", "x.html", "x.pdf"])
def test_output_suffix_that_cannot_be_honoured_is_rejected(write_file, name):
    with pytest.raises(NamkoshError, match="written"):
        convert(write_file("a.conll", TRAIN), output=name)
    assert not Path(name).exists()


def test_conllu_suffix_gives_conllu(write_file):
    convert(write_file("a.conll", TRAIN), output="x.conllu")
    assert Path("x.conllu").read_text("utf-8").splitlines()[2].split("\t") == ["1", "রহিম", *"_" * 7, "NER=B-PER"]
