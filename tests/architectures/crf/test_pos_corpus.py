import pytest

from namkosh import NamkoshError
from namkosh.architectures.crf.pos_corpus import read_pos_corpus

EXPECTED = [[("আমি", "PR"), ("যাই", "V")]]


@pytest.mark.parametrize(
    "content",
    [
        "আমি\tPR\nযাই\tV\n",
        "\ufeffআমি PR \r\nযাই V",
        '"Word"\t"POS"\n"আমি"\t"PR"\n"যাই"\t"V"\n',
        "আমি\\PR.sg যাই\\V.1\n",
        "# text = x\n1\tআমি\t_\tPR\t_\t_\t_\t_\t_\t_\n2\tযাই\t_\tV\t_\t_\t_\t_\t_\t_\n",
        "# source = a/B\n1-2\tআমিযাই" + "\t_" * 8 + "\n1\tআমি\t_\t_\tPR" + "\t_" * 5 + "\n2\tযাই\t_\tV" + "\t_" * 6,
    ],
    ids=["columns", "windows", "quoted", "inline", "conllu", "multiword"],
)
def test_formats_give_the_same_sentences(tmp_path, content):
    (tmp_path / "corpus").write_bytes(content.encode())
    assert read_pos_corpus(tmp_path / "corpus") == EXPECTED


def test_word_before_a_tab_may_be_a_phrase_or_a_quotation_mark(tmp_path):
    (tmp_path / "corpus").write_text('"\tPU\nনতুন দিল্লি\tNP\n"\t"\n', encoding="utf-8")
    assert read_pos_corpus(tmp_path / "corpus") == [[('"', "PU"), ("নতুন দিল্লি", "NP"), ('"', '"')]]


def test_directory_skips_its_readme_but_no_data_file(tmp_path):
    (tmp_path / "README.md").write_text("A corpus of tagged text.\n")
    (tmp_path / "news").mkdir()
    (tmp_path / "news/licensing-rules.txt").write_text("আমি\tPR\nযাই\tV\n", encoding="utf-8")
    assert read_pos_corpus(tmp_path) == EXPECTED


def test_malformed_lines_are_counted_or_rejected(tmp_path, caplog):
    path = tmp_path / "corpus.txt"
    path.write_text("আমি\\PR যাই\\V\n" * 99 + "আমি কাল যাই\n", encoding="utf-8")
    assert read_pos_corpus(path) == EXPECTED * 99
    assert "corpus.txt:100" in caplog.text
    path.write_text("আমি\\PR যাই\\V\nআমি কাল যাই\n", encoding="utf-8")
    with pytest.raises(NamkoshError, match=r"corpus\.txt:2"):
        read_pos_corpus(path)
