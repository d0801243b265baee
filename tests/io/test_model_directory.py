"""Saved models: corruption is detected, and no user file is overwritten."""

import json
import shutil

import pytest

import namkosh
from namkosh import NamkoshError
from namkosh.architectures.crf.model import LinearEmissionModel
from namkosh.io.model_directory import FORMAT_VERSION, MANIFEST_FILENAME


@pytest.fixture(scope="module")
def trained_model_directory(training_context, tmp_path_factory):
    path = tmp_path_factory.mktemp("saved") / "model"
    namkosh.train("crf", training_context.corpora[0], lang="bn", output=path, iterations=5)
    return path


@pytest.fixture
def model_directory(trained_model_directory, tmp_path):
    return shutil.copytree(trained_model_directory, tmp_path / "model")


@pytest.mark.parametrize("damage", ["truncate", "delete", "flip"])
def test_error_names_the_damaged_file(model_directory, damage):
    for path in [path for path in model_directory.rglob("*") if path.is_file()]:
        data = path.read_bytes()
        path.unlink()
        if damage != "delete":
            path.write_bytes(
                data[: len(data) // 2] + (b"" if damage == "truncate" else b"\xff" + data[len(data) // 2 + 1 :])
            )
        with pytest.raises(NamkoshError, match=path.name):
            namkosh.load(model_directory)
        path.write_bytes(data)


def test_newer_format_asks_for_an_upgrade(model_directory):
    (model_directory / MANIFEST_FILENAME).write_text(json.dumps({"format": FORMAT_VERSION + 1}))
    with pytest.raises(NamkoshError, match="Upgrade Namkosh"):
        namkosh.load(model_directory)


def test_training_replaces_a_model_but_no_other_directory(training_context, model_directory, tmp_path):
    def train_model(output):
        return namkosh.train("crf", training_context.corpora[0], lang="bn", output=output, iterations=6)

    original_name = namkosh.load(model_directory).name
    assert train_model(model_directory).name != original_name
    (model_directory / "notes.txt").write_text("mine")
    for output, message in [(model_directory, "would lose notes.txt"), (tmp_path, "not a Namkosh model")]:
        with pytest.raises(NamkoshError, match=message):
            train_model(output)
    assert (model_directory / "notes.txt").read_text() == "mine"


def test_interrupted_save_leaves_the_old_model(training_context, model_directory, monkeypatch):
    def raise_interrupt(*_):
        raise KeyboardInterrupt

    original_name = namkosh.load(model_directory).name
    monkeypatch.setattr(LinearEmissionModel, "save", raise_interrupt)
    with pytest.raises(KeyboardInterrupt):
        namkosh.train("crf", training_context.corpora[0], lang="bn", output=model_directory, iterations=6)
    assert namkosh.load(model_directory).name == original_name
    assert [path.name for path in model_directory.parent.iterdir()] == ["model"]
