"""`evaluate` and `namkosh eval`."""

import json
import subprocess
import sys
from types import SimpleNamespace

import pytest

from namkosh.core.annotation import Span
from namkosh.errors import NamkoshError
from namkosh.evaluation import evaluate

pytestmark = pytest.mark.usefixtures("run_command")


class FirstWordModel:
    labels = ("PERSON", "LOC", "DATE")

    def predict_examples(self, examples):
        for example in examples:
            yield SimpleNamespace(spans=(Span(*example.tokens[0], "PERSON"), Span(*example.tokens[1], "DATE")))

    def has_seen(self, texts):
        return [text.startswith("রাজু") for text in texts]

    has_seen_names = has_seen


@pytest.mark.parametrize(("repair", "f1"), [("conlleval", 1), ("discard", 2 / 3)])
def test_repair_method_is_applied_and_reported(run_command, repair, f1):
    command = f"eval gold.conll --predictions illegal.conll --map PER=O --repair {repair}"
    scores = json.loads(run_command(f"{command} --json"))
    assert (scores["strict"]["f1"], scores["repair"]) == (pytest.approx(f1), repair)
    assert repair in run_command(command)


def test_json_has_intervals_mapping_and_warnings(run_command):
    scores = json.loads(run_command("eval gold.conll --predictions gold.conll --map MISC=O --json"))
    assert scores["intervals"]["f1"] == scores["intervals"]["labels"]["PER"] == [1, 1]
    assert scores["mapping"] == {"MISC": "O"}
    assert scores["warnings"] == ["--map names labels that neither side has: MISC."]


def test_model_is_scored_on_gold_labels_only(caplog):
    scores = evaluate("gold.conll", model=FirstWordModel(), mapping={"PERSON": "PER"})
    assert (scores.strict.precision, scores.strict.recall) == (1 / 2, 1 / 3)
    assert (scores.ignored_labels, scores.n_leaked) == (("DATE",), 1)
    assert "ORG are never predicted" in caplog.text
    assert "1 of 2 held-out sentences" in caplog.text


def test_captured_warning_is_printed_once_when_logging_is_not_configured():
    script = "import namkosh; namkosh.evaluate('gold.conll', predictions='gold.conll', mapping={'MISC': 'O'})"
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert result.stderr == "--map names labels that neither side has: MISC.\n"


def test_predictions_on_raw_text_are_aligned_and_expanded_to_tokens(tmp_path):
    text = "নতুন  দিল্লি<script> ইউনিসেফ-এর\nরাজু এল"
    labels_by_name = {"নতুন  দিল্লি": "LOC", "ইউনিসেফ": "ORG", "রাজু": "PER"}
    entities = [[text.index(name), text.index(name) + len(name), label] for name, label in labels_by_name.items()]
    (tmp_path / "raw.jsonl").write_text(json.dumps({"text": text, "entities": entities}))
    assert evaluate("gold.conll", predictions="raw.jsonl").strict.f1 == 1


@pytest.mark.parametrize(
    ("name", "message"),
    [("other", "other.conll:7: .*'গেল' where gold.conll:7 has 'এল'"), ("short", "nothing more where gold.conll:6")],
)
def test_misaligned_files_report_the_first_difference(name, message):
    with pytest.raises(NamkoshError, match=message):
        evaluate("gold.conll", predictions=f"{name}.conll")
