"""The contents of a model directory: a tagger, its language and its training metadata."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

import numpy as np

from namkosh.components.base import Tagger, load_tagger, save_component
from namkosh.core.array_types import HashArray
from namkosh.core.label_selection import OPTIONAL_LABELS
from namkosh.errors import NamkoshError
from namkosh.io.files import PathLike
from namkosh.io.model_directory import (
    BUNDLED_MODELS,
    find_model_directory,
    read_json,
    read_verified_manifest,
    write_json,
    write_model_directory,
)
from namkosh.io.tensors import RESTORE_MODEL_HINT, check_shapes, read_tensors, write_tensors
from namkosh.languages import Language
from namkosh.languages.directory import LanguageDirectory

_METADATA_FILENAME = "about.json"
_LANGUAGE_FILENAME = "language.json"
_TABLES_DIRECTORY = "language"
_FINGERPRINTS_FILENAME = "seen.safetensors"
_TAGGER_DIRECTORY = "tagger"
_STORED_KEYS = {"text_fingerprints": "seen", "name_fingerprints": "seen_names"}


BASE_MODEL_KEY = "base_model"
"""The metadata key that names the bundled model from which a trained one was fine-tuned."""
OPTIONAL_LABELS_KEY = "optional_labels"
"""The metadata key of the `OPTIONAL_LABELS` that a fine-tuned model inherited, and that its corpus did not mark."""


def read_defaults(name: PathLike) -> tuple[str | None, frozenset[str]]:
    """Return the bundled model that `name` is or was fine-tuned from, and the labels that it returns on request."""
    if name in BUNDLED_MODELS:
        return str(name), OPTIONAL_LABELS
    try:
        metadata = read_json(find_model_directory(name) / _METADATA_FILENAME)
        return metadata.get(BASE_MODEL_KEY), OPTIONAL_LABELS.intersection(metadata.get(OPTIONAL_LABELS_KEY, ()))
    except OSError, ValueError, AttributeError, TypeError:  # `SavedModel.load` reports a damaged model.
        return None, frozenset()


@dataclass(frozen=True)
class SavedModel:
    tagger: Tagger
    language: Language
    metadata: Mapping[str, Any]
    """The `kind`, Namkosh's `version`, the `settings`, the `seed` and the `dev_f1`."""
    text_fingerprints: HashArray
    """The sorted fingerprints of the training texts, used to detect leakage into a test set."""
    name_fingerprints: HashArray = field(default_factory=lambda: np.empty(0, np.uint64))
    """The sorted fingerprints of the entities in the training texts."""
    digest: str = ""
    """The checksum of the model's files. Empty until it has been loaded from disk."""

    def save(self, directory: Path) -> None:
        """Write the model to `directory` atomically."""
        fingerprints = {"text_fingerprints": self.text_fingerprints, "name_fingerprints": self.name_fingerprints}
        with write_model_directory(directory) as temporary_directory:
            write_json(temporary_directory / _METADATA_FILENAME, self.metadata)
            write_json(temporary_directory / _LANGUAGE_FILENAME, self.language.to_table())
            if self.language.directory:
                self.language.directory.save(temporary_directory / _TABLES_DIRECTORY)
            write_tensors(temporary_directory / _FINGERPRINTS_FILENAME, fingerprints, _STORED_KEYS)
            save_component(self.tagger, temporary_directory / _TAGGER_DIRECTORY)

    @classmethod
    def load(cls, name: PathLike) -> Self:
        """Load and validate the model with this bundled `name` or directory."""
        directory = find_model_directory(name)
        manifest = read_verified_manifest(directory)
        try:
            language = Language.from_table(read_json(directory / _LANGUAGE_FILENAME))
            if any(filename.startswith(f"{_TABLES_DIRECTORY}/") for filename in manifest["files"]):
                language = replace(language, directory=LanguageDirectory.load(directory / _TABLES_DIRECTORY))
            tagger = load_tagger(directory / _TAGGER_DIRECTORY, language)
            metadata = read_json(directory / _METADATA_FILENAME)
        except (OSError, LookupError, TypeError, ValueError) as error:  # A missing file, or a missing or bad setting.
            cause = f"the model is invalid ({type(error).__name__}: {error})"
            raise NamkoshError(directory, cause, RESTORE_MODEL_HINT) from error
        path = directory / _FINGERPRINTS_FILENAME
        fingerprints = read_tensors(path, _STORED_KEYS)
        check_shapes(path, **{key: (array, np.uint64, (None,)) for key, array in fingerprints.items()})
        return cls(tagger, language, metadata, **fingerprints, digest=manifest["digest"])
