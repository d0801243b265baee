"""Readers of word2vec, GloVe and fastText vector files.

The binary formats are parsed here because fastText's own loader accepts truncated files, or hangs on them.
"""

import logging
import mmap
import shutil
import struct
import tempfile
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

import numpy as np

from namkosh.core.array_types import Float32Array
from namkosh.errors import NamkoshError
from namkosh.features.vectors import WordVectors
from namkosh.io.files import get_format_suffix, is_compressed, open_binary_input, read_lines
from namkosh.training.embeddings.subwords import FastTextModel

logger = logging.getLogger(__name__)

MAX_FILE_WORDS = 500_000
_MAX_WORD_BYTES = 1 << 16
_MAX_FASTTEXT_NGRAM_LENGTH = 100
_FLOAT32 = np.dtype("<f4")
_FASTTEXT_MAGIC = (793712314).to_bytes(4, "little")
_FASTTEXT_VERSIONS = (11, 12)
_FASTTEXT_SUPERVISED = 3
_TEXT_HINT = "Each line must be a word and its numbers. Correct the file, or copy it again"


def read_vectors(path: Path) -> WordVectors:
    """Read word2vec or GloVe text, a word2vec or fastText `.bin`, or a model's `vectors.safetensors`.

    The first three may be compressed. Only the first `MAX_FILE_WORDS` words are used.
    """
    suffix = get_format_suffix(path)
    if suffix == ".safetensors":
        return WordVectors.load(path)
    if suffix == ".ftz":
        raise NamkoshError(
            path, "the vectors of a quantized fastText model cannot be read", "Use its .bin or .vec file"
        )
    if suffix != ".bin":
        return _read_text_vectors(path)
    try:
        data = _map_file(path)
        parse = _parse_fasttext_binary if data[:4] == _FASTTEXT_MAGIC else _parse_word2vec_binary
        return parse(_BinaryReader(data), path)
    except ValueError as error:
        raise NamkoshError(path, f"cannot read these word vectors ({error})", "Check or copy the file again") from None


def _read_text_vectors(path: Path) -> WordVectors:
    words: list[str] = []
    vectors: list[Float32Array] = []
    declared_count = None
    dimension = 0
    for line_number, line in enumerate(read_lines(path), 1):
        if not line.strip():
            continue
        fields = line.replace("\t", " ").rstrip(" ").split(" ")
        if not dimension and len(fields) == 2 and all(map(str.isdecimal, fields)):
            declared_count, dimension = map(int, fields)
            continue
        if len(words) == MAX_FILE_WORDS:
            _warn_of_truncation(path)
            declared_count = None
            break
        vector = _parse_text_vector(fields[1:], dimension, f"{path}:{line_number}")
        dimension = len(vector)
        words.append(fields[0])
        vectors.append(vector)
    if not words or declared_count not in (None, len(words)):
        raise NamkoshError(
            path, f"the file holds {len(words):,} vectors, not {declared_count or 'one or more'}", _TEXT_HINT
        )
    return WordVectors.from_matrix(words, np.stack(vectors))


def _parse_text_vector(fields: Sequence[str], dimension: int, location: str) -> Float32Array:
    """Parse the numbers after a word. A `dimension` of 0 accepts any count above 0."""
    try:
        with np.errstate(over="ignore"):
            vector = np.array([field for field in fields if field], np.float32)
    except ValueError as error:
        raise NamkoshError(location, str(error), _TEXT_HINT) from None
    dimension = dimension or len(vector)
    if not dimension or len(vector) != dimension or not np.isfinite(vector).all():
        raise NamkoshError(location, f"expected {dimension or 'some'} finite numbers after the word", _TEXT_HINT)
    return vector


def _map_file(path: Path) -> mmap.mmap:
    """Memory-map `path`, or a decompressed temporary copy of it. The mapping is closed when it is collected."""
    with ExitStack() as stack:
        source = stack.enter_context(open_binary_input(path))
        if path.is_file() and not is_compressed(path):
            file = stack.enter_context(path.open("rb"))
            return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        copy = stack.enter_context(tempfile.TemporaryFile())
        shutil.copyfileobj(source, copy)
        copy.flush()
        return mmap.mmap(copy.fileno(), 0, access=mmap.ACCESS_READ)


class _BinaryReader:
    """Sequential reads of a mapped file. A read past the end raises `ValueError`."""

    def __init__(self, data: mmap.mmap) -> None:
        self._data = data
        self._offset = 0

    def read_struct(self, layout: str) -> tuple[int, ...]:
        return struct.unpack_from(layout, self._data, self._advance_offset(struct.calcsize(layout)))

    def read_floats(self, count: int) -> Float32Array:
        """Return a view of the next `count` little-endian floats."""
        return np.frombuffer(self._data, _FLOAT32, count, self._advance_offset(count * _FLOAT32.itemsize))

    def read_string(self, terminator: bytes) -> str:
        end = self._data.find(terminator, self._offset, self._offset + _MAX_WORD_BYTES)
        if end < 0:
            raise ValueError(f"the word at byte {self._offset:,} has no end")
        return self._data[self._advance_offset(end + 1 - self._offset) : end].decode(errors="surrogateescape")

    def _advance_offset(self, byte_count: int) -> int:
        """Move past `byte_count` bytes, and return their offset."""
        start = self._offset
        if not 0 <= byte_count <= len(self._data) - start:
            raise ValueError(f"it ends at byte {len(self._data):,}, before the data that its header declares")
        self._offset += byte_count
        return start


def _parse_word2vec_binary(reader: _BinaryReader, path: Path) -> WordVectors:
    header = reader.read_string(b"\n").split()
    if len(header) != 2 or not all(field.isdecimal() and int(field) for field in header):
        raise ValueError("it starts with neither word2vec's nor fastText's header")
    word_count, dimension = map(int, header)
    if word_count > MAX_FILE_WORDS:
        _warn_of_truncation(path)
    words = []
    vectors = []
    for _ in range(min(word_count, MAX_FILE_WORDS)):
        words.append(reader.read_string(b" ").removeprefix("\n"))
        vectors.append(reader.read_floats(dimension))
    return _build_vectors(words, np.stack(vectors))


def _parse_fasttext_binary(reader: _BinaryReader, path: Path) -> WordVectors:
    model = _parse_fasttext_model(reader)
    if len(model.words) > MAX_FILE_WORDS:
        _warn_of_truncation(path)
    ngrams, ngram_vectors = model.select_ngrams(MAX_FILE_WORDS)
    with np.errstate(all="ignore"):
        matrix = np.concatenate([model.compute_word_vectors(MAX_FILE_WORDS), ngram_vectors])
    return _build_vectors(model.words[:MAX_FILE_WORDS], matrix, ngrams)


def _parse_fasttext_model(reader: _BinaryReader) -> FastTextModel:
    """Parse the arguments, dictionary and input matrix, in the order of fastText's `saveModel`."""
    version, dimension, model_type, bucket_count, min_length, max_length = reader.read_struct("<4x2i24x4i12x")
    if version not in _FASTTEXT_VERSIONS:
        raise ValueError(f"its fastText format version is {version}, not 11 or 12")
    entry_count, word_count, pruned_count = reader.read_struct("<2i12xq")
    entries = []
    for _ in range(entry_count):
        entries.append(reader.read_string(b"\0"))
        reader.read_struct("<qb")  # The entry's count and type. Class labels come after all the words.
    (is_quantized,) = reader.read_struct("<?")
    if is_quantized or pruned_count > 0:
        raise ValueError("the model is quantized")
    shape = reader.read_struct("<2q")
    if shape != (word_count + bucket_count, dimension) or not 0 < word_count <= entry_count or dimension < 1:
        raise ValueError(f"its matrix has shape {shape}, for {word_count} words of dimension {dimension}")
    if bucket_count < 0 or max_length > _MAX_FASTTEXT_NGRAM_LENGTH:
        raise ValueError(f"its header declares {bucket_count} buckets for n-grams of up to {max_length} characters")
    matrix = reader.read_floats(shape[0] * dimension).reshape(shape)
    if not bucket_count or (version == 11 and model_type == _FASTTEXT_SUPERVISED):  # These have no subwords.
        max_length = 0
    return FastTextModel(entries[:word_count], matrix, range(max(min_length, 1), max_length + 1))


def _build_vectors(words: Sequence[str], matrix: Float32Array, ngrams: Sequence[str] = ()) -> WordVectors:
    if not np.isfinite(matrix).all():
        raise ValueError("it holds numbers that are not finite")
    return WordVectors.from_matrix(words, matrix, ngrams)


def _warn_of_truncation(path: Path) -> None:
    logger.warning("%s: only its first %s words are used.", path, f"{MAX_FILE_WORDS:,}")
