import pytest

from namkosh.corpus import read_corpus, read_examples
from namkosh.errors import NamkoshError

PAGE = """<!DOCTYPE html>
<html><head><title>খবর</title><style>p { color: red }</style><script>let city = "<p>নাটোর</p>";</script></head>
<body><!-- সিলেট -->
<p>রাজু <a href="/bhola">ভোলা</a>য়
   গেল &amp; &#2447;&#2482;
<table><tr><td>মিতা<td>সালমা<br>বেগম</table>
"""


@pytest.mark.parametrize("name", ["a.html", "a.txt"])
def test_html_gives_the_visible_text_of_each_block(write_file, name):
    examples = read_examples(write_file(name, PAGE))
    assert [(example.place.line, example.text) for example in examples] == [
        (2, "খবর"),
        (4, "রাজু ভোলায় গেল & এল"),
        (6, "মিতা"),
        (6, "সালমা\nবেগম"),
    ]


def test_docx_gives_paragraphs_and_table_cells(tmp_path, caplog):
    pytest.importorskip("mammoth")
    document = pytest.importorskip("docx").Document()
    document.sections[0].header.paragraphs[0].text = "খসড়া"
    paragraph = document.add_paragraph("রাজু ")
    paragraph.add_run("ভোলা").bold = True
    paragraph.add_run("য় <গেল>\tআজ")
    document.add_table(1, 2).cell(0, 1).text = "মিতা"
    document.save(path := tmp_path / "a.docx")
    assert [example.text for example in read_examples(path)] == ["রাজু ভোলায় <গেল>\tআজ", "মিতা"]
    assert "1 × page header or footer" in caplog.text


def test_damaged_docx_is_rejected(write_file):
    pytest.importorskip("mammoth")
    with pytest.raises(NamkoshError, match=r"not a \.docx document"):
        list(read_examples(write_file("a.docx", "ভোলা")))


def test_document_is_rejected_as_a_corpus(write_file):
    with pytest.raises(NamkoshError, match="found no labels: the file is an HTML page"):
        read_corpus(write_file("a.html", PAGE))
