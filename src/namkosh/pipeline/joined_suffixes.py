"""The stage before tagging: remove a postposition that is typed onto a known name, as in दिल्लीमें."""

import numpy as np

from namkosh.core.array_types import Int32Array
from namkosh.kernels.jit import kernel
from namkosh.morphology.analyzer import ANY_MASK, NameTables, find_joined_suffix, get_suffix_length
from namkosh.text.batch import Batch
from namkosh.text.characters import CHARACTER_TABLES, CharacterTables
from namkosh.text.normalization import WordArrays, allocate_word_arrays, write_word


@kernel
def _find_stem_ends(words: WordArrays, tables: NameTables, stem_ends: Int32Array) -> int:
    """Write where each word's key ends without its joined suffix, and return how many words have one."""
    n_shortened = 0
    for word_id in range(len(stem_ends)):
        suffix_id = find_joined_suffix(word_id, ANY_MASK, words, tables)
        stem_ends[word_id] = words.offsets[word_id + 1] - 1
        if suffix_id:
            stem_ends[word_id] -= get_suffix_length(suffix_id, tables)
            n_shortened += 1
    return n_shortened


@kernel
def _write_stems(words: WordArrays, stem_ends: Int32Array, characters: CharacterTables, stems: WordArrays) -> None:
    """Fill `stems` with each word's key up to its item of `stem_ends`. Only a shortened key is normalized again."""
    stems.offsets[0] = 0
    for word_id in range(len(stem_ends)):
        start = words.offsets[word_id]
        length = words.offsets[word_id + 1] - start
        if stem_ends[word_id] < start + length - 1:
            write_word(words.code_points, start, stem_ends[word_id], characters, stems, word_id)
        else:
            offset = stems.offsets[word_id]
            for index in range(length):
                stems.code_points[offset + index] = words.code_points[start + index]
            stems.offsets[word_id + 1] = offset + length
            stems.hashes[word_id] = words.hashes[word_id]
        stems.flags[word_id] = words.flags[word_id]


def remove_joined_suffixes(batch: Batch, tables: NameTables) -> Batch:
    """Return a batch with the same tokens, whose words have no joined suffixes. `batch` is not modified."""
    words = batch.words
    stem_ends = np.empty(len(words.hashes), np.int32)
    if not _find_stem_ends(words, tables, stem_ends):
        return batch
    stems = allocate_word_arrays(len(stem_ends), len(words.code_points))
    _write_stems(words, stem_ends, CHARACTER_TABLES, stems)
    return batch._replace(words=stems.truncate(len(stem_ends)))
