import pickle

import pytest

from namkosh import NamkoshError, analysis
from namkosh.components.serialization import SavedModel
from namkosh.corpus import save_examples


def test_classifier_detects_statements_with_names(training_context, tmp_path):
    save_examples(training_context.examples, tmp_path / "corpus.jsonl", "jsonl")
    statements = analysis.statements_of(tmp_path / "corpus.jsonl")
    analysis.train_classifier(statements, lang="bn", output=tmp_path / "model", epochs=12, batch_tokens=60)
    classifier = pickle.loads(pickle.dumps(analysis.load_classifier(tmp_path / "model")))
    verdicts = classifier.classify_many(["আজ বৃষ্টি হল।", " ", "আজ বৃষ্টি হল। আমরা যাব ভোলা।"])
    assert [verdict and verdict.label for verdict in verdicts] == ["no names", None, "names"]
    assert classifier.classify("") is None
    assert SavedModel.load(tmp_path / "model").metadata["kind"] == "statements"


@pytest.mark.parametrize(
    ("statements", "message"),
    [
        ([], "none"),
        (["ab"], "item 1"),
        ([("a", "x"), ("b", float("nan"))], "item 2"),
        ([("a", 1), ("b", 1)], "two classes"),
    ],
)
def test_invalid_statements_are_reported(statements, message, tmp_path):
    with pytest.raises(NamkoshError, match=message):
        analysis.train_classifier(statements, lang="xx", output=tmp_path)
