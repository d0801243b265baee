import bz2
import gzip
import lzma
import os
import random
import stat
import subprocess
import sys
from compression import zstd

import pytest

from namkosh import NamkoshError
from namkosh.io import files
from namkosh.io.files import check_no_overwrite, read_lines, write_atomically, write_text

CODECS = {".gz": gzip, ".zst": zstd, ".bz2": bz2, ".xz": lzma}


def list_names(directory):
    return sorted(path.name for path in directory.iterdir())


@pytest.mark.parametrize("suffix", ["", *CODECS])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be"])
def test_windows_file_reads_like_a_clean_one(tmp_path, suffix, encoding):
    data = "\ufeffএক\r\n\r\nদুই\u2028তিন 😀".encode(encoding)
    path = tmp_path / f"a.txt{suffix}"
    path.write_bytes(CODECS[suffix].compress(data) if suffix else data)
    assert list(read_lines(path)) == ["এক", "", "দুই\u2028তিন 😀"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le"])
def test_lines_and_numbers_match_python_for_any_block_size(tmp_path, monkeypatch, encoding):
    rng = random.Random(0)
    path = tmp_path / "a.txt"
    for _ in range(300):
        monkeypatch.setattr(files, "BLOCK_BYTES", rng.randint(1, 9))
        mark = rng.choice(["", "\ufeff"]) if encoding == "utf-8" else "\ufeff"
        characters = rng.choices(["ক", "a", "\n", "\r", "\r\n", "\x85"], k=rng.randint(0, 12))
        path.write_bytes("".join([mark, *characters]).encode(encoding))
        with path.open(encoding="utf-8-sig" if encoding == "utf-8" else "utf-16") as file:
            expected = [(number, line.removesuffix("\n")) for number, line in enumerate(file, 1)]
        blocks = files.read_blocks(path)
        assert [pair for block in blocks for pair in enumerate(block.decode_lines(), block.first_line)] == expected


@pytest.mark.parametrize("good_line_count", [0, 3, 5000])
def test_bad_byte_is_reported_at_its_line(tmp_path, good_line_count):
    (tmp_path / "a.txt").write_bytes("ভালো লাইন\r\n".encode() * good_line_count + b"caf\xe9\n")
    with pytest.raises(NamkoshError, match=rf"a.txt:{good_line_count + 1}: the byte 0xE9 is not UTF-8"):
        list(read_lines(tmp_path / "a.txt"))


@pytest.mark.parametrize(("suffix", "name"), [(".gz", "gzip"), (".zst", "Zstandard"), (".bz2", "bzip2"), (".xz", "XZ")])
def test_damaged_compressed_file_is_refused(tmp_path, suffix, name):
    path = tmp_path / f"a{suffix}"
    for data in (CODECS[suffix].compress(b"line\n" * 999)[:-9], b"plain text under the wrong name\n"):
        path.write_bytes(data)
        with pytest.raises(NamkoshError, match=f"{name} data is damaged"):
            list(read_lines(path))


def test_overlong_line_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "MAX_LINE_BYTES", 4)
    monkeypatch.setattr(files, "BLOCK_BYTES", 1)
    (tmp_path / "a.txt").write_text("abcd\nabcde\n")
    with pytest.raises(NamkoshError, match=r"a.txt:2: the line is longer"):
        list(read_lines(tmp_path / "a.txt"))


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"%PDF-1.7\n%\xe2\xe3\n", "a PDF"),
        (b"{\\rtf1\\ansi \\u2453?}", "an RTF document"),
        (gzip.compress(b"text"), "compressed with gzip"),
        ("वह पटना गया।\n".encode("utf-16-le"), "UTF-16 without a byte-order mark"),
        ("वह पटना गया।\n".encode("utf-32"), "UTF-32"),
        ("वह पटना गया।\n".encode("utf-16")[:-1], "UTF-16 text is damaged"),
        ("id,text\n1,वह पटना गया।\n2,අපි ගාල්ලට යනවා\n".encode("cp1252", "replace"), "question marks"),
        ("वह पटना गया।\n".encode().decode("cp1252", "replace").encode(), "mojibake"),
        ("අපි ගාල්ලට යනවා\n".encode().decode("latin-1").encode(), "mojibake"),
        ("সে ভোলা গেল\n".encode().decode("mac-roman").encode(), "mojibake"),
    ],
)
def test_file_that_is_not_text_is_refused_with_its_cause(tmp_path, data, cause):
    (tmp_path / "a.txt").write_bytes(data)
    with pytest.raises(NamkoshError, match=cause):
        list(read_lines(tmp_path / "a.txt"))


@pytest.mark.parametrize("text", ["কী??? ??? ???", "Really??? Why???", "voilà à Paris", "a\x00b"])
def test_unusual_text_is_not_mistaken_for_damage(tmp_path, text):
    (tmp_path / "a.txt").write_text(text)
    assert list(read_lines(tmp_path / "a.txt")) == [text]


@pytest.mark.parametrize("suffix", CODECS)
def test_output_is_compressed_according_to_its_suffix(tmp_path, suffix):
    with write_text(tmp_path / f"out.txt{suffix}") as file:
        file.write("এক\n")
    assert CODECS[suffix].decompress((tmp_path / f"out.txt{suffix}").read_bytes()) == "এক\n".encode()


@pytest.mark.parametrize("name", ["out.jsonl.zip", "out.tar.gz", "out.7z"])
def test_archive_suffix_is_refused(tmp_path, name):
    with pytest.raises(NamkoshError, match="cannot be written"), write_text(tmp_path / name):
        pass
    assert list_names(tmp_path) == []


@pytest.mark.parametrize("name", ["out.txt", "out.txt.gz", "ন" * 80])
def test_interrupted_write_leaves_only_the_old_file(tmp_path, name):
    with write_text(tmp_path / name) as file:
        file.write("old")
    with pytest.raises(KeyboardInterrupt), write_text(tmp_path / name) as file:
        file.write("new" * 100_000)
        raise KeyboardInterrupt
    assert list_names(tmp_path) == [name]
    assert list(read_lines(tmp_path / name)) == ["old"]


@pytest.mark.parametrize("mode", [0o600, 0o640])
@pytest.mark.parametrize("open_output", [write_text, write_atomically])
def test_partial_output_is_private_and_the_mode_is_kept(tmp_path, mode, open_output):
    output = tmp_path / "out.txt"
    output.touch()
    output.chmod(mode)
    with open_output(output) as target:
        if open_output is write_atomically:
            target.touch()
        [partial] = tmp_path.glob(".*.partial")
        assert partial.stat().st_mode & 0o077 == 0
    assert stat.S_IMODE(output.stat().st_mode) == mode


@pytest.mark.parametrize("function", ["write_text", "write_atomically"])
def test_partial_of_a_killed_run_is_removed_but_a_live_one_is_kept(tmp_path, function):
    script = f"""
import sys, pathlib
from namkosh.io.files import {function}
with {function}(pathlib.Path(sys.argv[1])):
    print(flush=True)
    input()
"""
    command = [sys.executable, "-c", script, tmp_path / "out.txt"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        with write_text(tmp_path / "out.txt"):
            pass
        assert len(list(tmp_path.glob(".*.partial"))) == 1
        process.kill()
    with write_text(tmp_path / "out.txt"):
        pass
    assert list_names(tmp_path) == ["out.txt"]


def test_input_is_recognized_under_any_name(tmp_path):
    source = tmp_path / "in" / "a.txt"
    source.parent.mkdir()
    source.write_text("x")
    (tmp_path / "soft").symlink_to(source)
    os.link(source, tmp_path / "hard")
    for output in (source, tmp_path / "soft", tmp_path / "hard", source.parent):
        with pytest.raises(NamkoshError, match="would change the input"):
            check_no_overwrite(output, [source])
    check_no_overwrite(source.with_name("b.txt"), [source])


def test_input_is_recognized_through_links_in_a_directory(tmp_path):
    view = tmp_path / "view"
    for directory in (view / "deep", tmp_path / "gold", tmp_path / "more"):
        directory.mkdir(parents=True)
    for name in ("gold/a.txt", "b.txt", "c.txt"):
        (tmp_path / name).write_text("x")
    (view / "deep" / "a.txt").symlink_to(tmp_path / "gold" / "a.txt")
    (view / "more").symlink_to(tmp_path / "more")
    (view / "dangling.txt").symlink_to(tmp_path / "future.txt")
    os.link(tmp_path / "b.txt", view / "b.txt")
    for name in ("gold/a.txt", "gold", "more/new.txt", "future.txt", "b.txt", "view/new/new.txt"):
        with pytest.raises(NamkoshError, match="would change the input"):
            check_no_overwrite(tmp_path / name, [view])
    for name in ("c.txt", "gold/new.txt"):
        check_no_overwrite(tmp_path / name, [view])
