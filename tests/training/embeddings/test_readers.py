import gzip

import fasttext
import numpy as np
import pytest

from namkosh import NamkoshError
from namkosh.text.normalization import normalize_words
from namkosh.training.embeddings.readers import read_vectors

WORDS = ["নদী", "পাহাড\u09bc", "২০২৪"]
MATRIX = np.float32([[1, 2, 2], [0, -3, 4], [1, 0, 0]])
HEADER = b"3 3\n"
TEXT_ROWS = "".join(f"{word} {' '.join(map(str, row))} \n" for word, row in zip(WORDS, MATRIX, strict=True)).encode()
BINARY_ROWS = [word.encode() + b" " + row.astype("<f4").tobytes() for word, row in zip(WORDS, MATRIX, strict=True)]
FILE_CONTENTS = {
    "word2vec.txt": HEADER + TEXT_ROWS,
    "glove.txt": TEXT_ROWS,
    "windows.txt": (HEADER + TEXT_ROWS).decode().replace("\n", "\r\n").encode("utf-16"),
    "fasttext.vec.gz": gzip.compress(HEADER + TEXT_ROWS),
    "word2vec.bin": HEADER + b"".join(row + b"\n" for row in BINARY_ROWS),
    "without-newlines.bin": HEADER + b"".join(BINARY_ROWS),
    "word2vec.bin.gz": gzip.compress(HEADER + b"".join(BINARY_ROWS)),
}
FASTTEXT_WORDS = ["নদীতে", "পাবনায", "সাগরে", "মহাসাগর", "sea"]


def normalize_rows(matrix):
    return matrix / np.linalg.norm(matrix, axis=1, keepdims=True)


def train_fasttext(directory, **options):
    """Return a model that fastText trained, and the file that it saved."""
    (directory / "text.txt").write_text(f"{' '.join(FASTTEXT_WORDS)}\n" * 5, encoding="utf-8")
    model = fasttext.train_unsupervised(str(directory / "text.txt"), dim=20, bucket=500, thread=1, verbose=0, **options)
    model.save_model(str(directory / "model.bin"))
    return model, directory / "model.bin"


@pytest.mark.parametrize("filename", FILE_CONTENTS)
def test_word2vec_and_glove_files_give_the_same_vectors(tmp_path, filename):
    (tmp_path / filename).write_bytes(FILE_CONTENTS[filename])
    query = normalize_words(["নদী", "পাহা\u09dc", "1971", "সাগর"])
    rows, vectors = read_vectors(tmp_path / filename).embed_words(query)
    assert rows.tolist() == [0, 1, 2, -1]
    np.testing.assert_allclose(vectors[:3, :3], normalize_rows(MATRIX), atol=0.01)
    assert not vectors[3].any()


@pytest.mark.parametrize(("min_length", "max_length"), [(3, 6), (1, 2), (0, 0)])
def test_fasttext_word_vectors_match_the_library(tmp_path, min_length, max_length):
    model, path = train_fasttext(tmp_path, minn=min_length, maxn=max_length)
    _, vectors = read_vectors(path).embed_words(normalize_words(FASTTEXT_WORDS))
    expected = np.stack([model.get_word_vector(word) for word in FASTTEXT_WORDS])
    np.testing.assert_allclose(vectors[:, :20], normalize_rows(expected), atol=0.01)


def test_unknown_word_gets_the_sum_of_its_fasttext_ngrams(tmp_path):
    model, path = train_fasttext(tmp_path, minn=3, maxn=5)
    _, vectors = read_vectors(path).drop_vocabulary().embed_words(normalize_words(["সাগরে"]))
    _, (_, *ngram_rows) = model.get_subwords("সাগরে")
    expected = model.get_input_matrix()[ngram_rows].sum(0, keepdims=True)
    np.testing.assert_allclose(vectors[:, :20], normalize_rows(expected), atol=0.01)


def test_truncated_fasttext_file_is_rejected(tmp_path):
    _, path = train_fasttext(tmp_path)
    content = path.read_bytes()
    for length in (0, 4, 30, 70, 100, 150, 250, len(content) // 2):
        path.write_bytes(content[:length])
        with pytest.raises(NamkoshError, match=r"model\.bin.*cannot read these word vectors"):
            read_vectors(path)


@pytest.mark.parametrize(
    ("filename", "content", "message"),
    [
        ("v.txt", b"a 1 2\nb 1\n", "v.txt:2: expected 2"),
        ("v.txt", b"a 1 2\nb 1 x\n", "v.txt:2: could not convert"),
        ("v.txt", b"a 1 nan\n", "v.txt:1: expected 2 finite"),
        ("v.txt", b"3 2\na 1 2\n", "holds 1 vectors, not 3"),
        ("v.txt", b"", "holds 0 vectors"),
        ("v.bin", b"2 50\nab", "cannot read these word vectors"),
        ("v.bin", b"1 1\na " + np.float32("inf").tobytes(), "not finite"),
        ("v.bin.gz", FILE_CONTENTS["word2vec.bin.gz"][:-12], "v.bin.gz"),
        ("v.safetensors", b"junk", "v.safetensors: cannot read"),
    ],
)
def test_damaged_file_is_named(tmp_path, filename, content, message):
    (tmp_path / filename).write_bytes(content)
    with pytest.raises(NamkoshError, match=message):
        read_vectors(tmp_path / filename)
