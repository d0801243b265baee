"""The file `names.safetensors`, which `recipes/names.py` learns from raw text. It holds hashes, and no words."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load, save

from namkosh.core.array_types import HashArray, UInt8Array
from namkosh.errors import NamkoshError
from namkosh.io.tensors import check_indices, check_shapes
from namkosh.morphology.lookup import MAX_SUFFIX_LENGTH, SUFFIX_MARKER, compute_keys
from namkosh.morphology.suffixes import list_suffixes
from namkosh.text.normalization import normalize_words

MAX_ID_COUNT = 256
"""The ids of suffixes and subtypes are bytes."""
NO_SUFFIX_FORM = ">"


class LearnedTable(NamedTuple):
    """What raw text shows about the words of one language.

    Attributes:
        forms: The normalized `Suffix.form` of each suffix id, starting with `NO_SUFFIX_FORM`.
        hashes: `(n_entries,)` the hashes of whole words and of marked word-final letters.
        suffix_ids: `(n_entries,)` the index in `forms` for each.
        known_hashes: `(n_known,)` the hashes of marked known words.
        known_masks: `(n_known,)` for each, the classes of names that it is, and whether it is `UNSPLITTABLE`.
    """

    forms: list[str]
    hashes: HashArray
    suffix_ids: UInt8Array
    known_hashes: HashArray
    known_masks: UInt8Array

    @classmethod
    def deserialize(cls, content: bytes, path: Path) -> Self:
        """Parse and validate `content`. `path` names the file in error messages."""
        try:
            tensors = load(content)
            table = cls(tensors.pop("forms").tobytes().decode().split(), **tensors)
        except (SafetensorError, KeyError, TypeError, ValueError) as error:
            raise NamkoshError(path, f"the suffix table is invalid ({error})", "Rebuild or delete it") from None
        check_shapes(
            path,
            hashes=(table.hashes, np.uint64, ("n_entries",)),
            suffix_ids=(table.suffix_ids, np.uint8, ("n_entries",)),
            known_hashes=(table.known_hashes, np.uint64, ("n_known",)),
            known_masks=(table.known_masks, np.uint8, ("n_known",)),
        )
        check_indices(path, "suffix_ids", table.suffix_ids, len(table.forms))
        return table

    @classmethod
    def from_rules(cls, table: Mapping[str, Any], path: Path) -> Self:
        """Build a table without raw text: a word has the longest suffix in `table`, a parsed `names.toml` at `path`."""
        forms = compute_keys([suffix.form for suffix in list_suffixes(table)])
        forms = list(dict.fromkeys([NO_SUFFIX_FORM, *forms]))
        ids_by_letters: dict[str, int] = {}
        for suffix_id, form in enumerate(forms):
            letters = form.partition(">")[0]
            if len(letters) >= MAX_SUFFIX_LENGTH:
                cause = f"'cases' has the suffix '{letters}', over the limit of {MAX_SUFFIX_LENGTH - 1} code points"
                raise NamkoshError(path, cause, "Remove it, or a clitic that follows it")
            ids_by_letters.setdefault(letters, suffix_id)
        if len(forms) > MAX_ID_COUNT:
            cause = f"'cases' and 'clitics' combine to {len(forms) - 1} suffixes, and the limit is {MAX_ID_COUNT - 1}"
            raise NamkoshError(path, cause, "Remove the rarest")
        # The look-up extends a word's ending by one letter at a time, so every ending of a suffix needs an entry.
        endings = sorted({letters[start:] for letters in ids_by_letters for start in range(len(letters))}, key=len)
        for ending in endings:
            ids_by_letters.setdefault(ending, ids_by_letters[ending[1:]])
        hashes = normalize_words([SUFFIX_MARKER + ending for ending in endings]).hashes
        suffix_ids = np.array([ids_by_letters[ending] for ending in endings], np.uint8)
        return cls(forms, hashes, suffix_ids, _NO_HASHES, _NO_BYTES)

    def serialize(self) -> bytes:
        """Return the content of the file."""
        return save(self._asdict() | {"forms": np.frombuffer(" ".join(self.forms).encode(), np.uint8)})


_NO_HASHES = np.zeros(0, np.uint64)
_NO_BYTES = np.zeros(0, np.uint8)
