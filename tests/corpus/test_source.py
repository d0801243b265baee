import zipfile

import pytest

from namkosh.corpus import FORMATS, read_corpus
from namkosh.corpus.source import find_sources
from namkosh.errors import NamkoshError


def test_zip_archive_is_read_like_a_directory(tmp_path, list_entities):
    path = tmp_path / "project.zip"
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("news/a.txt", "আজ ভোলা")
        archive.writestr("news/a.ann", "T1\tLOC 3 7\tভোলা\n")
        archive.writestr("__MACOSX/news/._a.ann", b"\x00\x05")
        archive.writestr("README.md", "Notes")
    (example,) = read_corpus(path).examples
    assert (list_entities([example]), example.place.file) == ([[("ভোলা", "LOC")]], f"{path}/news/a.ann")
    with pytest.raises(NamkoshError, match="no file named 'b'"):
        read_corpus(f"{path}#b")


def test_damaged_zip_archive_is_rejected(write_file):
    with pytest.raises(NamkoshError, match="cannot unpack the zip archive"):
        read_corpus(write_file("a.zip", b"PK\x03\x04junk"))


def test_on_error_receives_invalid_records_and_reading_continues(write_file):
    errors = []
    (source,) = find_sources(write_file("a.jsonl", '{x\n{"text": "ভোলা"}\n'), on_error=errors.append)
    assert [example.text for example in FORMATS["jsonl"].read(source)] == ["ভোলা"]
    assert [error.location for error in errors] == [f"{source.name}:1"]
