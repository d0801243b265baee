import numpy as np
import pytest

import namkosh
from namkosh import NamkoshError
from namkosh.architectures.recurrent.config import RecurrentConfig
from namkosh.architectures.recurrent.training import compute_vector_coverage, train_tagger
from namkosh.features.vectors import WordVectors

QUICK_SETTINGS = {
    "epochs": 6,
    "dropout": 0.1,
    "word_dropout": 0.1,
    "width": 16,
    "learning_rate": 0.02,
    "batch_tokens": 100,
}


@pytest.mark.parametrize(
    "settings",
    [
        {"cell": "lstm", "crf": False, "recurrent_dropout": 0.25},
        {"cnn": False, "loss": "likelihood"},
        {"crf": False, "loss": "dice"},
        {"crf": False, "loss": "likelihood"},
        {"loss": "focal"},
    ],
)
def test_training_converges_with_every_loss(training_context, settings):
    tagger = train_tagger(training_context, RecurrentConfig(**QUICK_SETTINGS, **settings))
    assert training_context.compute_dev_f1(tagger) > 0.95


@pytest.mark.parametrize("embedding", ["cbow", "glove"])
def test_saved_model_tags_long_and_empty_text(training_context, raw_text_path, tmp_path, embedding):
    options = {"dev": training_context.dev, "raw": raw_text_path, "lang": "bn", "output": tmp_path / "model"}
    model = namkosh.train("recurrent", training_context.corpora[0], embedding=embedding, **options, **QUICK_SETTINGS)
    results = model.tag_many(["আজ বৃষ্টি হল " * 400 + "আমরা যাব রংপুর।", ""])
    assert [[entity.text for entity in entities] for entities in results] == [["রংপুর"], []]
    assert model.tag(" ") == []


def test_vector_coverage_counts_distinct_words(training_context):
    vectors = WordVectors.from_matrix(["আজ", "কাল"], np.eye(2))
    assert compute_vector_coverage(vectors, training_context.tokenizer(["আজ আজ আজ বৃষ্টি হল না"])) == 0.25


def test_damaged_vector_file_stops_training(training_context, tmp_path):
    (tmp_path / "words.vec").write_text("2 2\nআজ 0.1 0.2\nকাল 0.3\n", encoding="utf-8")
    with pytest.raises(NamkoshError, match=r"words\.vec:3"):
        train_tagger(training_context, RecurrentConfig(vector_file=tmp_path / "words.vec"))
