"""A model on disk: JSON and safetensors files, and a manifest with the format version and their checksums."""

import json
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from namkosh.errors import NamkoshError
from namkosh.io.files import PathLike, write_atomically
from namkosh.io.tensors import RESTORE_MODEL_HINT

FORMAT_VERSION = 2
MANIFEST_FILENAME = "namkosh.json"
EDITABLE_DIRECTORY = "dictionaries"
"""Users may edit, add and remove files in a subdirectory of this name, and the model still loads."""
BUNDLED_MODELS_DIRECTORY = Path(__file__).parent.parent / "models"
BUNDLED_MODELS = ("bn", "as", "si", "hi", "brx")

_CHECKSUM_BLOCK_BYTES = 1 << 18


def write_json(path: Path, data: object) -> None:
    """Write `data` as indented UTF-8 JSON."""
    text = json.dumps(data, ensure_ascii=False, indent=1, default=str)
    path.write_bytes(f"{text}\n".encode(errors="backslashreplace"))


def read_json(path: Path) -> Any:
    """Parse the JSON file at `path`."""
    return json.loads(path.read_bytes())


def find_model_directory(name: PathLike) -> Path:
    """Resolve a bundled model's name or a path to a directory. `./bn` is a path, and `bn` is the bundled model."""
    if name in BUNDLED_MODELS:
        return BUNDLED_MODELS_DIRECTORY / str(name)
    directory = Path(name)
    if not (directory / MANIFEST_FILENAME).is_file():
        cause = "there is no such model"
        if directory.exists():
            cause = f"it is not a Namkosh model, which has a {MANIFEST_FILENAME}"
        hint = f"Use {', '.join(BUNDLED_MODELS)} or auto, or the directory that `namkosh train` wrote"
        raise NamkoshError(name, cause, hint)
    return directory


def read_verified_manifest(directory: Path) -> dict[str, Any]:
    """Return the manifest of the model in `directory`, after checking its format version and every checksum."""
    manifest_path = directory / MANIFEST_FILENAME
    try:
        manifest: dict[str, Any] = read_json(manifest_path)
        if manifest["format"] > FORMAT_VERSION:
            cause = f"the model has format {manifest['format']}, and this Namkosh reads formats up to {FORMAT_VERSION}"
            raise NamkoshError(directory, cause, "Upgrade Namkosh")
        if manifest["digest"] != _compute_digest(manifest["files"]):
            raise ValueError("its list of files has changed")
        for filename, checksum in manifest["files"].items():
            if _compute_checksum(directory / filename) != checksum:
                cause = "the file is damaged: its checksum has changed"
                raise NamkoshError(directory / filename, cause, RESTORE_MODEL_HINT)
    except OSError as error:
        cause = f"cannot read this file of the model ({error.strerror})"
        raise NamkoshError(error.filename, cause, RESTORE_MODEL_HINT) from None
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise NamkoshError(manifest_path, f"the manifest is damaged ({error})", RESTORE_MODEL_HINT) from None
    return manifest


def check_replaceable(directory: Path) -> None:
    """Raise unless `directory` is missing, is empty, or is a model in which the user has added or edited no file."""
    if not directory.exists() or (directory.is_dir() and not any(directory.iterdir())):
        return
    try:
        manifest = read_json(directory / MANIFEST_FILENAME)
        model_files = {MANIFEST_FILENAME, *manifest["files"]}
        editable_checksums = manifest.get("editable", {})
    except OSError, ValueError, KeyError, TypeError:
        raise NamkoshError(directory, "it exists and is not a Namkosh model", "Name a new directory") from None
    for filename in _list_files(directory):
        if filename in model_files or Path(filename).name == ".DS_Store":
            continue
        if editable_checksums.get(filename) != _compute_checksum(directory / filename):
            cause = f"replacing this model would lose {filename}, which was added or edited after training"
            raise NamkoshError(directory, cause, "Move that file, or name a new directory")


@contextmanager
def write_model_directory(directory: Path) -> Iterator[Path]:
    """Yield a temporary directory to fill. If the block succeeds, it gets a manifest and replaces `directory`."""
    check_replaceable(directory)
    with write_atomically(directory) as temporary_directory:
        temporary_directory.mkdir()
        yield temporary_directory
        write_manifest(temporary_directory)


def write_manifest(directory: Path) -> None:
    """Write the manifest for the files that are now in `directory`."""
    checksums: dict[str, str] = {}
    editable_checksums: dict[str, str] = {}
    for filename in _list_files(directory):
        if EDITABLE_DIRECTORY in Path(filename).parts:
            editable_checksums[filename] = _compute_checksum(directory / filename)
        elif filename != MANIFEST_FILENAME:
            checksums[filename] = _compute_checksum(directory / filename)
    manifest = {
        "format": FORMAT_VERSION,
        "digest": _compute_digest(checksums),
        "files": checksums,
        "editable": editable_checksums,
    }
    write_json(directory / MANIFEST_FILENAME, manifest)


def _list_files(directory: Path) -> list[str]:
    return sorted(path.relative_to(directory).as_posix() for path in directory.rglob("*") if path.is_file())


def _compute_checksum(path: Path) -> str:
    checksum = 0
    with path.open("rb") as file:
        while block := file.read(_CHECKSUM_BLOCK_BYTES):
            checksum = zlib.crc32(block, checksum)
    return f"{checksum:08x}"


def _compute_digest(checksums: Mapping[str, str]) -> str:
    return f"{zlib.crc32(json.dumps(checksums, sort_keys=True).encode()):08x}"
