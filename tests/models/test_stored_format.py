"""The stored model format: released models load with the same answers, are saved under the same keys, and validate.

`saved/format-N.zip` holds a small model of each kind, trained by that release on the synthetic corpus of
`conftest.py`, and beside each a JSON file that maps texts to their entities. An archive is never rebuilt: a new format
adds the next one, and a new kind or component adds a `format-N-NAME.zip`.
"""

import json
import re
import shutil
import zipfile
from collections import defaultdict
from pathlib import Path

import pytest
from safetensors.numpy import load_file, save_file

import namkosh
from namkosh import NamkoshError
from namkosh.components.base import COMPONENT_REGISTRY
from namkosh.components.serialization import SavedModel
from namkosh.io.model_directory import FORMAT_VERSION, write_manifest

SAVED_DIRECTORY = Path(__file__).with_name("saved")
STORED_KEYS_PATH = Path(__file__).with_name("stored_keys.json")
ARCHIVES = {
    name.removesuffix(".json"): archive
    for archive in sorted(SAVED_DIRECTORY.glob("format-*.zip"))
    for name in zipfile.ZipFile(archive).namelist()
    if re.fullmatch(r"[^/]+\.json", name)
}
ONNX_MODELS = ("transformer", "passages")
FREE_FORM_KEYS = ("files", "editable", "clues", "settings")
"""Top-level JSON objects whose keys are data. The `settings` of `part.json` are not among them."""


@pytest.fixture(scope="module")
def released_directory(tmp_path_factory):
    directory = tmp_path_factory.mktemp("released")
    for archive in set(ARCHIVES.values()):
        shutil.unpack_archive(archive, directory)
    return directory


@pytest.fixture(params=ARCHIVES)
def model_directory(request, released_directory):
    if request.param in ONNX_MODELS:
        pytest.importorskip("onnxruntime")
    return released_directory / request.param


def iter_json_keys(value, prefix=""):
    if isinstance(value, list):
        for item in value:
            yield from iter_json_keys(item, prefix)
    elif isinstance(value, dict):
        for key, item in value.items():
            yield f"{prefix}{key}"
            yield from iter_json_keys(item, f"{prefix}{key}.")


def list_file_keys(path):
    """Return the tensor keys or JSON keys of a file."""
    if path.suffix == ".safetensors":
        return list(load_file(path))
    if path.name == "part.json":
        return list(iter_json_keys(json.loads(path.read_bytes())))
    if path.suffix == ".json" and path.name not in ("tokenizer.json", "common.json"):
        content = json.loads(path.read_bytes())
        return list(iter_json_keys({key: None if key in FREE_FORM_KEYS else item for key, item in content.items()}))
    return []


def collect_stored_keys(model_directory):
    """Return the keys in a model's files, by `component/relative path`. A subcomponent is a path with no keys."""
    stored_keys = defaultdict(set)
    for path in model_directory.rglob("*"):
        owner = next(parent for parent in path.parents if (parent / "part.json").exists() or parent == model_directory)
        component = "model" if owner == model_directory else json.loads((owner / "part.json").read_bytes())["part"]
        name = re.sub(r"\d+", "N", f"{component}/{path.relative_to(owner).as_posix()}")
        stored_keys[name].update(re.sub(r"\b\d+\b", "N", key) for key in list_file_keys(path))
    return stored_keys


def test_every_format_and_component_has_a_released_model(released_directory):
    assert all((SAVED_DIRECTORY / f"format-{version}.zip").exists() for version in range(1, FORMAT_VERSION + 1))
    components = {json.loads(path.read_bytes())["part"] for path in released_directory.rglob("part.json")}
    assert components == set(COMPONENT_REGISTRY)


def test_released_model_keeps_its_answers(model_directory):
    model = namkosh.load(model_directory)
    expected_entities = json.loads(model_directory.with_suffix(".json").read_bytes())
    assert any(expected_entities.values())
    for text, expected in expected_entities.items():
        actual = [
            [entity.start, entity.end, entity.label, pytest.approx(entity.score, abs=0.01)]
            for entity in model.tag(text)
        ]
        assert actual == expected


def test_listing_has_every_stored_name_of_the_released_models(released_directory):
    stored_keys = defaultdict(set)
    for name in ARCHIVES:
        for filename, keys in collect_stored_keys(released_directory / name).items():
            stored_keys[filename] |= keys
    listing = json.loads(STORED_KEYS_PATH.read_bytes())
    assert stored_keys == {filename: set(keys.split()) for filename, keys in listing.items()}


def test_model_is_saved_with_the_released_names(model_directory, tmp_path):
    SavedModel.load(model_directory).save(tmp_path / "model")
    assert collect_stored_keys(tmp_path / "model") == collect_stored_keys(model_directory)


def test_tensor_of_the_wrong_shape_is_rejected_despite_its_checksum(model_directory, tmp_path):
    directory = shutil.copytree(model_directory, tmp_path / "model")
    accepted_tensors = []
    checked_files = {"seen.safetensors"}  # Its tensors can have any length.
    for path in sorted(directory.rglob("*.safetensors")):
        if path.name in checked_files and path.parent.name not in ("tagger", "scorer", "encoder"):
            continue
        checked_files.add(path.name)
        tensors = load_file(path)
        for key, array in tensors.items():
            for axis in (axis for axis, size in enumerate(array.shape) if size):
                save_file(tensors | {key: array.take(range(array.shape[axis] // 2), axis)}, path)
                write_manifest(directory)
                try:
                    SavedModel.load(directory)
                except NamkoshError:
                    continue
                accepted_tensors.append(f"{path.relative_to(directory)}: {key}, axis {axis}")
        save_file(tensors, path)
    assert accepted_tensors == []
