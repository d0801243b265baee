import pytest

from namkosh.core.annotation import Example
from namkosh.corpus import read_corpus, read_examples
from namkosh.errors import NamkoshError


@pytest.mark.parametrize(
    "prose",
    [
        "ঢাকা\nখুলনা\n\nভোলা\n",
        "ঢাকা\tআজ বৃষ্টি\nখুলনা\tকাল রোদ\n",
        "ঢাকা 0\nখুলনা 0\n" * 20,
        "রক্তের গ্রুপ O\n",
        "রক্তের গ্রুপ B-negative\n",
        "খবর\tBBC\nছবি\tAFP\n" * 20,
        "# শিরোনাম\n\n<b>ঢাকা</b> শহর\n",
        "{বন্ধনী} দিয়ে শুরু\n[১] টীকা\n",
    ],
)
def test_prose_is_detected_as_plain_text(write_file, prose):
    examples = list(read_examples(write_file("news.txt", prose)))
    assert examples == [Example(line) for line in prose.splitlines()]
    assert examples[-1].place.line == len(examples)


@pytest.mark.parametrize("name", ["news.txt", "news.conll"])
def test_read_corpus_rejects_unlabelled_text(write_file, name):
    with pytest.raises(NamkoshError, match="found no labels"):
        read_corpus(write_file(name, "আজ বৃষ্টি হল।\nকাল রোদ উঠবে।\n"))


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [("a.pdf", b"%PDF-1.7\n\xe2\xe3", "is a PDF"), ("a.txt", rb"{\rtf1 a}", "RTF"), ("a.ods", b"", r"\.ods files")],
)
def test_unsupported_file_error_names_its_kind(write_file, name, content, cause):
    with pytest.raises(NamkoshError, match=cause):
        read_corpus(write_file(name, content))
