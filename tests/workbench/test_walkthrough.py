"""Runs the commands of docs/walkthrough.md, with a script in place of the annotators."""

import json
import re
from itertools import product
from pathlib import Path

import namkosh

MANUAL = Path(__file__).parents[2] / "docs" / "walkthrough.md"

NAMES = {
    "PER": ["রহিম মিয়া", "করিম খান", "সালমা বেগম", "রাজু দাস", "মিতা সেন"],
    "LOC": ["রংপুর", "নাটোর", "সিলেট", "যশোর"],
    "ORG": ["নদী ট্রেডার্স", "সবুজ সংঘ", "আলো ব্যাংক"],
}


def write_annotated_tasks(name, omitted_name):
    tasks = json.loads(Path("tasks.json").read_bytes())
    assert any(task["predictions"][0]["result"] for task in tasks)
    for task in tasks:
        values = [
            {"start": match.start(), "end": match.end(), "labels": [label]}
            for label, names in NAMES.items()
            for match in re.finditer("|".join(names), task["data"]["text"])
            if match[0] != omitted_name
        ]
        task["annotations"] = [{"result": [{"type": "labels", "value": value} for value in values]}]
    Path(name).write_text(json.dumps(tasks))


def test_walkthrough_commands_produce_a_model_and_report(write_file, run_cli):
    for number, (person, location) in enumerate(product(NAMES["PER"], NAMES["LOC"])):
        body = "".join(f"<p>গতকাল {person} {location} গিয়ে {company} ঘুরে দেখেন।</p>" for company in NAMES["ORG"])
        write_file(f"pages/{number}.html", f'<html><meta charset="utf-8"><body><article>{body}</article></body></html>')
    blocks = re.findall(r"```sh\n(.*?)```", MANUAL.read_text(encoding="utf-8"), re.DOTALL)
    for command in "".join(blocks).splitlines():
        if "agree" in command:
            for name, omitted_name in (("first.json", None), ("second.json", "যশোর"), ("third.json", "সবুজ সংঘ")):
                write_annotated_tasks(name, omitted_name)
        result = run_cli(command.removeprefix("namkosh "))
        assert result.exit_code == 0, command + result.output
    scores = namkosh.evaluate("split/test.jsonl", model="my-model")
    assert (scores.strict.possible, scores.n_leaked) == (18, 0)
    assert scores.strict.f1 > 0.9
    assert "Paired comparison" in Path("report.html").read_text(encoding="utf-8")
    assert "<svg" in Path("stats.html").read_text(encoding="utf-8")
