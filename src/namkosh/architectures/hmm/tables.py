"""The parameters of the HMM: back-off tables, and sparse updates to them that are keyed by feature hash."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from namkosh.core.array_types import Float32Array, HashArray, Int32Array
from namkosh.features.words import FeatureTemplate
from namkosh.io.tensors import check_indices, check_offsets, check_shapes, read_tensors, write_tensors
from namkosh.kernels.hashing import build_hash_index, find_row
from namkosh.kernels.jit import kernel

STAY_COLUMN = -2
"""In a table of steps, the column for continuing the current class."""
END_COLUMN = -1
"""In a table of steps, the column for ending the sentence."""
SCALE_COLUMN = -1
"""In `SparseUpdates.cells`, the column of a value that multiplies its whole row."""

_STEP_TEMPLATES = (
    FeatureTemplate("suffix", 1),
    FeatureTemplate("suffix", 2),
    FeatureTemplate("clue"),
    FeatureTemplate("word"),
)
"""The features of the previous word that a step depends on, from the most general to the word itself."""
_UPDATE_STORED_KEYS = {"keys": "keys", "offsets": "bounds", "cells": "cells", "values": "values"}
_UPDATE_FILENAMES = {
    "steps": "steps.safetensors",
    "spelling": "spelling.safetensors",
    "words": "words.safetensors",
    "first_words": "firsts.safetensors",
    "bigrams": "pairs.safetensors",
}
_BACK_OFF_FILENAME = "back-offs.safetensors"
_BACK_OFF_STORED_KEYS = {
    "steps": "steps",
    "class_priors": "spelling",
    "unseen_words": "words",
    "unseen_first_words": "firsts",
    "step_slots": "step_slots",
}


class SparseUpdates(NamedTuple):
    """For each key seen in training, its changes to a back-off table: factors for rows, then terms to add to cells.

    Attributes:
        keys: `(n_keys,)`
        offsets: `(n_keys + 1,)`. Each key's range in `cells` and `values`.
        cells: `(n_updates, 2)`. A row and a column, which may be `SCALE_COLUMN`.
        values: `(n_updates,)`
    """

    keys: HashArray
    offsets: Int32Array
    cells: Int32Array
    values: Float32Array


@kernel
def _apply_updates(item_keys: HashArray, hash_index: HashArray, updates: SparseUpdates, tables: Float32Array) -> None:
    """Apply the updates of each item's nonzero keys to its table, in place."""
    for item in range(len(item_keys)):
        for key in item_keys[item]:
            key_row = find_row(hash_index, key) if key else -1
            if key_row < 0:
                continue
            for update in range(updates.offsets[key_row], updates.offsets[key_row + 1]):
                row = updates.cells[update, 0]
                column = updates.cells[update, 1]
                if column == SCALE_COLUMN:
                    for scaled_column in range(tables.shape[2]):
                        tables[item, row, scaled_column] *= updates.values[update]
                else:
                    tables[item, row, column] += updates.values[update]


class Estimate:
    """A conditional distribution, stored as `SparseUpdates` to its back-off."""

    def __init__(self, updates: SparseUpdates) -> None:
        self.updates = updates
        self._hash_index = build_hash_index(updates.keys)

    def compute_tables(self, back_off: Float32Array, item_keys: HashArray) -> Float32Array:
        """Return `(n_items, n_rows, n_columns)` copies of `back_off`, each updated by its row of `item_keys`."""
        tables = np.empty((len(item_keys), *back_off.shape[-2:]), np.float32)
        tables[:] = back_off
        _apply_updates(np.ascontiguousarray(item_keys), self._hash_index, self.updates, tables)
        return tables

    @classmethod
    def load(cls, path: Path, table_shape: tuple[int, ...]) -> Self:
        """Read the updates, and check that they fit a table of `table_shape`."""
        updates = SparseUpdates(**read_tensors(path, _UPDATE_STORED_KEYS))
        check_shapes(
            path,
            keys=(updates.keys, np.uint64, (None,)),
            bounds=(updates.offsets, np.int32, (updates.keys.size + 1,)),
            cells=(updates.cells, np.int32, ("n_updates", 2)),
            values=(updates.values, np.float32, ("n_updates",)),
        )
        check_offsets(path, "bounds", updates.offsets, len(updates.values))
        check_indices(path, "cells", updates.cells[:, 0], table_shape[0])
        check_indices(path, "cells", updates.cells[:, 1], table_shape[1], start=SCALE_COLUMN)
        return cls(updates)


class Estimates(NamedTuple):
    """The distributions that training counts.

    Attributes:
        steps: P(step | class, the previous word's features). Equation 4.8.
        spelling: The log-odds that a spelling feature adds to each class.
        words: P(word | class), the back-off of the next two.
        first_words: P(first word of a class | previous class, class). Equation 4.9.
        bigrams: P(later word | class, previous word). Equation 4.10.
    """

    steps: Estimate
    spelling: Estimate
    words: Estimate
    first_words: Estimate
    bigrams: Estimate


class BackOffs(NamedTuple):
    """The tables that `Estimates` update.

    Attributes:
        steps: `(n_classes + 1, n_classes + 2)`. P(step | class). Equation 4.11.
        class_priors: `(1, n_classes)`. Each class's proportion of the distinct words.
        unseen_words: `(1, n_classes)`. The probability that a class reserves for each word not seen in it.
        unseen_first_words: `(n_classes + 1, n_classes)`. The mass that a class pair reserves for unseen first words.
        step_slots: The result of `find_step_slots`.
    """

    steps: Float32Array
    class_priors: Float32Array
    unseen_words: Float32Array
    unseen_first_words: Float32Array
    step_slots: Int32Array


def find_step_slots(templates: Sequence[FeatureTemplate]) -> Int32Array:
    """Return the indices of those `templates` that a step depends on, in the order in which they update its table."""
    return np.array([templates.index(template) for template in _STEP_TEMPLATES if template in templates], np.int32)


def compute_bigram_keys(word_hashes: HashArray) -> HashArray:
    """Return the key of each token's previous word, and that of the two words together. Shape: `(n_tokens, 2)`."""
    previous_hashes = np.roll(word_hashes, 1)
    return np.stack([previous_hashes, previous_hashes * np.uint64(3) + word_hashes], 1)


def save_tables(directory: Path, estimates: Estimates, back_offs: BackOffs) -> None:
    for field, filename in _UPDATE_FILENAMES.items():
        write_tensors(directory / filename, getattr(estimates, field).updates._asdict(), _UPDATE_STORED_KEYS)
    write_tensors(directory / _BACK_OFF_FILENAME, back_offs._asdict(), _BACK_OFF_STORED_KEYS)


def load_tables(directory: Path, class_count: int, templates: Sequence[FeatureTemplate]) -> tuple[Estimates, BackOffs]:
    """Read and validate the tables of an HMM with `class_count` classes and the feature `templates`."""
    table_shapes = {
        "steps": (class_count + 1, class_count + 2),
        "spelling": (1, class_count),
        "words": (1, class_count),
        "first_words": (class_count + 1, class_count),
        "bigrams": (class_count, 1),
    }
    path = directory / _BACK_OFF_FILENAME
    back_offs = BackOffs(**read_tensors(path, _BACK_OFF_STORED_KEYS))
    check_shapes(
        path,
        steps=(back_offs.steps, np.float32, table_shapes["steps"]),
        spelling=(back_offs.class_priors, np.float32, table_shapes["spelling"]),
        words=(back_offs.unseen_words, np.float32, table_shapes["words"]),
        firsts=(back_offs.unseen_first_words, np.float32, table_shapes["first_words"]),
        step_slots=(back_offs.step_slots, np.int32, find_step_slots(templates).shape),
    )
    check_indices(path, "step_slots", back_offs.step_slots, len(templates))
    estimates = {
        field: Estimate.load(directory / filename, table_shapes[field]) for field, filename in _UPDATE_FILENAMES.items()
    }
    return Estimates(**estimates), back_offs
