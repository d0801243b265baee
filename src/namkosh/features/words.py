"""Hashed features of a single word: the word, its affixes, shape, length, lexicon and clusters."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np

from namkosh.core.array_types import Float32Array, HashArray, Int32Array
from namkosh.features.clusters import WordClusters, fill_assignments
from namkosh.features.vectors import (
    MAX_NGRAMS,
    EmbeddingTable,
    WordVectors,
    compute_pattern_hashes,
    fill_vectors,
    hash_pattern,
    normalize_digit,
)
from namkosh.io.tensors import check_condition, check_shapes, read_tensors, write_tensors
from namkosh.kernels.hashing import HASH_SEED, build_hash_index, find_row, mix_hash
from namkosh.kernels.jit import inline_kernel, kernel, unsigned_inline_kernel
from namkosh.text.characters import BENGALI, DEVANAGARI, DIGIT, LETTER, SINHALA
from namkosh.text.normalization import DOT, WordArrays, normalize_words

FEATURE_NAMES = ("word", "prefix", "suffix", "shape", "digits", "length", "clue", "cluster", "bias", "stem")
"""The stored names. A feature's index is part of its hashes, so new features are appended."""
_WORD, _PREFIX, _SUFFIX, _SHAPE, _DIGITS, _LENGTH, _LEXICON, _CLUSTER, _BIAS, _STEM = range(len(FEATURE_NAMES))

_ABSENT = np.uint64(0)
_SALT_STRIDE = 64
_MAX_LENGTH = 12
_MIN_STEM_LENGTH = 2
_MIN_INFLECTED_LENGTH = 3
_FIRST_ASCII_LETTER = ord("A")
_NO_EMBEDDINGS = EmbeddingTable(np.zeros(1, np.uint64), np.empty((0, 0), np.int8), np.empty(0, np.float32))
_NO_CLUSTERS = WordClusters(np.empty((0, 0), np.float32), np.zeros(1, np.int32), np.empty((0, 0), np.int16))

_LEXICONS_FILENAME = "clues.safetensors"
_VECTORS_FILENAME = "vectors.safetensors"
_CLUSTERS_FILENAME = "clusters.safetensors"
_LEXICON_STORED_KEYS = {"hashes": "hashes", "lexicon_ids": "lists"}


class FeatureTemplate(NamedTuple):
    feature: str
    """One of `FEATURE_NAMES`."""
    size: int = 0
    """An affix's length, the number of code points that a stem omits, or the index of a clustering."""
    window_radius: int = 0
    """The number of neighbors on each side that also get the feature."""


class LexiconFeatures:
    """Maps a word, bare or with a suffix, to the lexicon that lists it."""

    def __init__(self, hashes: HashArray, lexicon_ids: Int32Array) -> None:
        self.hashes = hashes
        self.lexicon_ids = lexicon_ids
        self.hash_index = build_hash_index(hashes)

    @classmethod
    def from_lexicons(cls, lexicons: Mapping[str, Sequence[str]], suffixes: Sequence[str]) -> Self:
        """Give a word twice the index of the first of `lexicons` that lists it, plus 1 if it has one of `suffixes`."""
        bare_forms = [(word, 2 * index) for index, words in enumerate(lexicons.values()) for word in words]
        forms = list(bare_forms)
        for word, lexicon_id in bare_forms:
            if len(word) >= _MIN_INFLECTED_LENGTH:
                forms += [(word + suffix, lexicon_id + 1) for suffix in suffixes]
        hashes = compute_pattern_hashes(normalize_words([form for form, _ in forms]))
        return cls(hashes, np.array([lexicon_id for _, lexicon_id in forms], np.int32))

    def save(self, path: Path) -> None:
        write_tensors(path, {"hashes": self.hashes, "lexicon_ids": self.lexicon_ids}, _LEXICON_STORED_KEYS)

    @classmethod
    def load(cls, path: Path) -> Self:
        tensors = read_tensors(path, _LEXICON_STORED_KEYS)
        check_shapes(
            path,
            hashes=(tensors["hashes"], np.uint64, ("n_forms",)),
            lexicon_ids=(tensors["lexicon_ids"], np.int32, ("n_forms",)),
        )
        return cls(**tensors)


class FeatureTables(NamedTuple):
    """The arrays of `WordFeatures` that kernels read."""

    templates: Int32Array
    """(n_templates, 2) Each template's feature and size."""
    lexicon_index: HashArray
    lexicon_ids: Int32Array
    embeddings: EmbeddingTable
    clusters: WordClusters


class FeatureBuffers(NamedTuple):
    """The two outputs of `fill_features`, and its working memory."""

    feature_hashes: HashArray
    """(n_words, n_templates)"""
    vectors: Float32Array
    """(n_words, width)"""
    vocabulary_rows: Int32Array
    assignments: Int32Array
    hash_scratch: HashArray


@inline_kernel
def _hash_affix_feature(
    salt: np.uint64, feature: int, size: int, code_points: Int32Array, start: int, end: int
) -> np.uint64:
    """Return the hash of the prefix, suffix or stem of `code_points[start:end]`, or `_ABSENT` if it is too short."""
    if feature == _STEM:
        if end - start < size + _MIN_STEM_LENGTH:
            return _ABSENT
        shared_salt = mix_hash(HASH_SEED, _SALT_STRIDE * _STEM)  # Stems of every size share one weight.
        return mix_hash(mix_hash(shared_salt, hash_pattern(HASH_SEED, code_points, start, end - size)), 0)
    if end - start < size:
        return _ABSENT
    affix_start = start if feature == _PREFIX else end - size
    return mix_hash(hash_pattern(salt, code_points, affix_start, affix_start + size), 0)


@inline_kernel
def _hash_digit_feature(salt: np.uint64, code_points: Int32Array, start: int, end: int) -> np.uint64:
    """Return the hash of the digits and separators in `code_points[start:end]`, such as 00/00/0000."""
    state = salt
    for index in range(start, min(end, start + _MAX_LENGTH)):
        if code_points[index] < _FIRST_ASCII_LETTER:
            state = mix_hash(state, normalize_digit(code_points[index]))
    return mix_hash(state, 0)


@inline_kernel
def _get_shape(word_flags: int, ends_with_dot: bool) -> int:
    if not word_flags & LETTER:
        word_flags &= ~(BENGALI | DEVANAGARI | SINHALA)  # Numbers have one shape in all scripts.
    return 2 * word_flags + (1 if ends_with_dot else 0)


@unsigned_inline_kernel
def _hash_features(words: WordArrays, tables: FeatureTables, clusters: Int32Array, features: HashArray) -> None:
    code_points = words.code_points
    for word_id in range(len(words.flags)):
        start = words.offsets[word_id]
        end = words.offsets[word_id + 1] - 1
        word_flags = words.flags[word_id]
        word_hash = hash_pattern(HASH_SEED, code_points, start, end)
        for template in range(len(tables.templates)):
            feature = tables.templates[template, 0]
            size = tables.templates[template, 1]
            salt = mix_hash(HASH_SEED, _SALT_STRIDE * feature + size)
            feature_hash = _ABSENT
            if feature == _WORD:
                feature_hash = mix_hash(mix_hash(salt, word_hash), 0)
            elif feature in (_PREFIX, _SUFFIX, _STEM):
                feature_hash = _hash_affix_feature(salt, feature, size, code_points, start, end)
            elif feature == _SHAPE:
                feature_hash = mix_hash(salt, _get_shape(word_flags, end > start and code_points[end - 1] == DOT))
            elif feature == _DIGITS and word_flags & DIGIT:
                feature_hash = _hash_digit_feature(salt, code_points, start, end)
            elif feature == _LENGTH:
                feature_hash = mix_hash(salt, min(end - start, _MAX_LENGTH))
            elif feature == _LEXICON:
                row = find_row(tables.lexicon_index, word_hash)
                feature_hash = mix_hash(salt, tables.lexicon_ids[row]) if row >= 0 else _ABSENT
            elif feature == _CLUSTER and clusters[word_id, size] >= 0:
                feature_hash = mix_hash(salt, clusters[word_id, size])
            elif feature == _BIAS:
                feature_hash = mix_hash(salt, 0)
            features[word_id, template] = feature_hash


@kernel
def fill_features(words: WordArrays, tables: FeatureTables, buffers: FeatureBuffers) -> None:
    """Write the result of `WordFeatures.extract_features` to the first rows of `buffers`."""
    n_words = len(words.flags)
    if buffers.vectors.shape[1]:
        rows = buffers.vocabulary_rows[:n_words]
        vectors = buffers.vectors[:n_words]
        fill_vectors(words.code_points, words.offsets, tables.embeddings, buffers.hash_scratch, rows, vectors)
        fill_assignments(rows, vectors, tables.clusters, buffers.assignments)
    _hash_features(words, tables, buffers.assignments, buffers.feature_hashes)


class WordFeatures:
    """Extracts the features of `templates` and, if there are `vectors`, an embedding for each word."""

    def __init__(
        self,
        templates: Sequence[FeatureTemplate],
        lexicons: LexiconFeatures,
        vectors: WordVectors | None = None,
        clusters: WordClusters | None = None,
    ) -> None:
        self.templates = tuple(templates)
        self.lexicons = lexicons
        self.vectors = vectors
        self.clusters = clusters
        self.window_radii: Int32Array = np.array([template.window_radius for template in templates], np.int32)
        self.vector_width = vectors.width if vectors else 0
        template_rows = [(FEATURE_NAMES.index(template.feature), template.size) for template in templates]
        template_table = np.array(template_rows, np.int32).reshape(-1, 2)
        embeddings = vectors.embedding_table if vectors else _NO_EMBEDDINGS
        self.tables = FeatureTables(
            template_table, lexicons.hash_index, lexicons.lexicon_ids, embeddings, clusters or _NO_CLUSTERS
        )

    def allocate_buffers(self, n_words: int) -> FeatureBuffers:
        """Allocate uninitialized arrays for the features of up to `n_words` words."""
        return FeatureBuffers(
            np.empty((n_words, len(self.templates)), np.uint64),
            np.empty((n_words, self.vector_width), np.float32),
            np.empty(n_words, np.int32),
            np.empty((n_words, len(self.tables.clusters.offsets) - 1), np.int32),
            np.empty(n_words + MAX_NGRAMS, np.uint64),
        )

    def extract_features(self, words: WordArrays) -> tuple[HashArray, Float32Array]:
        """Return `(n_words, n_templates)` hashes, with 0 for an absent feature, and `(n_words, width)` vectors."""
        buffers = self.allocate_buffers(len(words.hashes))
        fill_features(words, self.tables, buffers)
        return buffers.feature_hashes, buffers.vectors

    def save(self, directory: Path) -> dict[str, Any]:
        """Write the tensors into `directory`, and return the settings that `load` needs."""
        self.lexicons.save(directory / _LEXICONS_FILENAME)
        if self.vectors is not None:
            self.vectors.save(directory / _VECTORS_FILENAME)
        if self.clusters is not None:
            self.clusters.save(directory / _CLUSTERS_FILENAME)
        return {
            "templates": [f"{feature} {size} {window_radius}" for feature, size, window_radius in self.templates],
            "vectors": self.vectors is not None,
            "clusters": self.clusters is not None,
        }

    @classmethod
    def load(cls, directory: Path, settings: Mapping[str, Any]) -> Self:
        vectors = WordVectors.load(directory / _VECTORS_FILENAME) if settings["vectors"] else None
        clusters = WordClusters.load(directory / _CLUSTERS_FILENAME) if settings["clusters"] else None
        n_clusterings = 0
        if vectors is not None and clusters is not None:
            check_shapes(
                directory / _CLUSTERS_FILENAME,
                centroids=(clusters.centroids, None, (None, vectors.width)),
                vocabulary_clusters=(clusters.vocabulary_clusters, None, (vectors.n_words, None)),
            )
            n_clusterings = len(clusters.offsets) - 1
        templates = []
        for stored_template in settings["templates"]:
            feature, size, window_radius = stored_template.split()
            template = FeatureTemplate(feature, int(size), int(window_radius))
            max_size = n_clusterings if feature == FEATURE_NAMES[_CLUSTER] else _SALT_STRIDE
            is_valid = feature in FEATURE_NAMES and 0 <= template.size < max_size and template.window_radius >= 0
            check_condition(directory, is_valid, f"the feature template '{stored_template}' is out of range")
            templates.append(template)
        return cls(templates, LexiconFeatures.load(directory / _LEXICONS_FILENAME), vectors, clusters)
