import gzip
import io

import pytest

from namkosh.core.annotation import Example, Span
from namkosh.corpus import (
    read_corpus,
    read_examples,
    write_examples,
)
from namkosh.errors import NamkoshError

CLEAN = "রহিম\tB-PER\nউদ্দিন\tI-PER\nএলেন\tO\n\nরংপুর\tB-LOC\n#\tO\n#ভ্রমণ\tO\n"

EXPECTED = (
    Example("রহিম উদ্দিন এলেন", (Span(0, 11, "PER"),), ((0, 4), (5, 11), (12, 16))),
    Example("রংপুর # #ভ্রমণ", (Span(0, 5, "LOC"),), ((0, 5), (6, 7), (8, 14))),
)

VARIANTS = {
    "clean": CLEAN,
    "windows": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "spaces": CLEAN.replace("\t", " "),
    "no-break spaces": CLEAN.replace("\t", "\xa0"),
    "padding": CLEAN.replace("\t", " \t\t").replace("\n", "\t\n"),
    "blank lines": "\n\n" + CLEAN.replace("\n\n", "\n\n \n\t\n") + "\n\n",
    "comments": "# id 1\tdomain=x\n# newdoc\n" + CLEAN.replace("\n\n", "\n\n# n = 0\n#note\n"),
    "documents": "-DOCSTART- -X- O O\n\n" + CLEAN.replace("\n\n", "\n-DOCSTART-\tO\n"),
    "filler columns": "# n = 0\n" + CLEAN.replace("\t", " _ _ "),
    "chunk column": CLEAN.replace("\t", " NN B-NP "),
    "header": "Word\tTag\n" + CLEAN,
    "joined files": CLEAN.replace("রংপুর", "\ufeffরংপুর"),
    "zeros": CLEAN.replace("\tO", "\t0").replace("I-PER", "O-PER"),
    "BILOU": CLEAN.replace("I-PER", "L-PER").replace("B-LOC", "U-LOC"),
    "IO": CLEAN.replace("B-", "I-"),
}


@pytest.mark.parametrize("name", ["corpus.conll", "corpus.txt"])
@pytest.mark.parametrize("variant", VARIANTS)
def test_layout_variants_give_the_same_examples(write_file, variant, name):
    path = write_file(name, VARIANTS[variant])
    assert read_corpus(path).examples == EXPECTED
    assert tuple(read_examples(path)) == EXPECTED


def test_reads_gzip_files_and_directories(write_file, tmp_path):
    write_file("b.conll.gz", gzip.compress(CLEAN.encode()))
    write_file("a/first.txt", "ভোলা B-LOC\n")
    write_file("LICENSE", "Permission is granted.\n")
    corpus = read_corpus(tmp_path, mapping={"LOC": "PLACE", "PER": "O"})
    assert [example.text for example in corpus.examples] == ["ভোলা", *(example.text for example in EXPECTED)]
    assert corpus.labels == ("PLACE",)


def test_repairs_are_logged_with_counts_and_locations(write_file, list_entities, caplog):
    path = write_file("a.txt", "গত\tTIM\nকাল\tTIM\n\tO\nআজ\t\nভোলা\tI-LOC\nO\n\nরাজু\tB-PER\nগেল\tO\nবাড়ি\tO\n")
    assert list_entities(read_corpus(path).examples) == [[("গত কাল", "TIM"), ("ভোলা", "LOC")], [("রাজু", "PER")]]
    for message in ("2 × no prefix", "2 × empty token", "1 × missing tag", f"(first at {path}:5)"):
        assert message in caplog.text


@pytest.mark.parametrize(
    ("row", "cause"),
    [("ভাঙা", "missing tag"), ("ভাঙা\tO\tসারি", "3 columns"), ("ভাঙা সারি", "unknown tag"), ("ভাঙা\tB-", "unknown tag")],
)
def test_broken_row_error_names_its_line(write_file, row, cause):
    with pytest.raises(NamkoshError, match=f"a.conll:3: .*{cause}"):
        read_corpus(write_file("a.conll", CLEAN.replace("এলেন\tO", row)))


@pytest.mark.parametrize("row", ["ভোলা,B-LOC", '"ভোলা"\t"O"', "ভোলা;O", "B-LOC\tভোলা"])
def test_misplaced_tags_are_rejected(write_file, row):
    with pytest.raises(NamkoshError, match="come first, are in quotes, or follow commas"):
        read_corpus(write_file("a.txt", f"{row}\n" * 3))


@pytest.mark.parametrize("name", ["a.conll", "a.conll.gz"])
def test_line_numbers_are_correct_across_blocks(write_file, name):
    content = "".join(
        ("" if index % 7 else "# note\n") + f"ক{index}\tO\nখ\tB-X\n" + "\n" * (1 + index % 3) for index in range(6_000)
    )
    path = write_file(name, gzip.compress(content.encode()) if name.endswith("gz") else content)
    lines = content.splitlines()
    assert [lines[example.place.line - 1] for example in read_examples(path)] == [
        f"ক{index}\tO" for index in range(6_000)
    ]


def test_invalid_byte_in_a_later_block_names_its_line(write_file):
    with pytest.raises(NamkoshError, match=r"a\.conll:40001: the byte 0xFF"):
        read_corpus(write_file("a.conll", "ভোলা\tB-LOC\n\n".encode() * 20_000 + b"\xff\tO\n"))


def test_reads_untagged_columns(write_file):
    examples = read_examples(write_file("a.conll", "# text = one\n#\nO\n#খবর\n\nনতুন দিল্লি\nশহর\n"))
    assert [(example.text, len(example.tokens)) for example in examples] == [("# O #খবর", 3), ("নতুন দিল্লি শহর", 2)]


def test_reads_numbered_rows_and_nested_columns(write_file, list_entities):
    path = write_file("a.tsv", "1\tরংপুর\tB-ORG\tB-LOC\n2\tকলেজ\tI-ORG\tO\n3\tবন্ধ\tO\tO\n")
    assert list_entities(read_corpus(path).examples) == [[("রংপুর কলেজ", "ORG"), ("রংপুর", "LOC")]]


def test_gold_and_predicted_columns_are_not_merged(write_file, list_entities):
    path = write_file("a.txt", "ভোলা B-LOC B-LOC\nও O O\nরাজু B-PER O\nনাটোর B-LOC B-LOC\n")
    with pytest.raises(NamkoshError, match=r"a\.txt#3"):
        read_corpus(path)
    assert list_entities(read_corpus(f"{path}#3").examples) == [[("ভোলা", "LOC"), ("নাটোর", "LOC")]]


def test_writing_keeps_tokens_comments_and_document_marks(write_file):
    content = f"-DOCSTART-\tO\n\n# id 7\n{CLEAN}\n#\tO\nনতুন দিল্লি\tB-LOC\n\n"
    write_examples(read_examples(write_file("a.conll", content)), output := io.StringIO(), "conll")
    assert output.getvalue() == content


def test_flat_output_keeps_the_outer_span_and_logs_the_loss(caplog):
    example = Example("রংপুর মেডিকেল কলেজ আজ বন্ধ।", (Span(0, 18, "ORG"), Span(0, 5, "LOC")))
    write_examples([example], output := io.StringIO(), "conll")
    assert output.getvalue().split()[1::2] == ["B-ORG", "I-ORG", "I-ORG", "O", "O", "O"]
    assert "1 × LOC span inside or across another, dropped" in caplog.text


def test_tokenization_follows_span_boundaries():
    example = Example("ঢাকার পথ। কাল! আসব", (Span(0, 4, "LOC"), Span(10, 18, "X")))
    write_examples([example], output := io.StringIO(), "conll")
    assert output.getvalue() == "ঢাকা\tB-LOC\nর\tO\nপথ\tO\n।\tO\n\nকাল\tB-X\n!\tI-X\nআসব\tI-X\n\n"


def make_conllu_row(row_id, word, misc):
    return "\t".join([str(row_id), word, word, "X", "_", "_", "0", "dep", "_", misc]) + "\n"


EQUIVALENT_FILES = {
    "numbered rows": "1\tভোলা\tB-LOC\t-\t-\n\n1\tরাজু\tB-PER\t-\t-\n2\tদাস\tI-PER\t-\t-\n3\tএল\tO\t-\t-\n",
    "running numbers": "41 ভোলা B-LOC\n\n42 রাজু B-PER\n43 দাস I-PER\n44 এল O\n",
    "sentence numbers": "7\tভোলা\tB-LOC\n8\tরাজু\tB-PER\n8\tদাস\tI-PER\n8\tএল\tO\n",
    "language prefix": "bn:ভোলা\tB-LOC\n\nbn:রাজু\tB-PER\nbn:দাস\tI-PER\nbn:এল\tO\n",
    "bare other": "ভোলা\tLOC\n\nরাজু\tPER\nদাস\tPER\nএল\tOther\n",
    "IOE2": "ভোলা\tE-LOC\n\nরাজু\tI-PER\nদাস\tE-PER\nএল\tO\n",
    "FIRE": "ভোলা NNP B-NP B-LOC o o\n\nরাজু NNP B-NP B-PER o o\nদাস NNP I-NP I-PER o o\nএল VM B-VGF o o o\n",
    "MISC": make_conllu_row(1, "ভোলা", "name=B-LOC")
    + "\n"
    + make_conllu_row(1, "রাজু", "SpaceAfter=No|NER=B-PER")
    + make_conllu_row(2, "দাস", "NER=I-PER|Translit=das")
    + make_conllu_row("2.1", "সে", "_")
    + make_conllu_row(3, "এল", "_"),
    "multiword token": make_conllu_row(1, "ভোলা", "B-LOC")
    + "\n"
    + make_conllu_row("1-2", "রাজুদাস", "_")
    + make_conllu_row(1, "রাজু", "B-PER")
    + make_conllu_row(2, "দাস", "I-PER")
    + make_conllu_row(3, "এল", "O"),
    "tagged multiword token": make_conllu_row(1, "ভোলা", "NE=B-LOC")
    + "\n"
    + make_conllu_row("1-2", "রাজুদাস", "NE=B-PER")
    + make_conllu_row(1, "রাজু", "_")
    + make_conllu_row(2, "দাস", "_")
    + make_conllu_row(3, "এল", "_"),
}


@pytest.mark.parametrize("name", ["a.conll", "a.txt", "a.tsv"])
@pytest.mark.parametrize("layout", EQUIVALENT_FILES)
def test_reads_the_layouts_of_published_corpora(write_file, list_entities, layout, name):
    examples = read_corpus(write_file(name, EQUIVALENT_FILES[layout])).examples
    assert [example.text for example in examples] == ["ভোলা", "রাজু দাস এল"]
    assert list_entities(examples) == [[("ভোলা", "LOC")], [("রাজু দাস", "PER")]]


@pytest.mark.parametrize("layout", ["numbered rows", "FIRE", "MISC"])
def test_columns_are_detected_when_labels_are_not_needed(write_file, layout):
    examples = read_examples(write_file("a.txt", EQUIVALENT_FILES[layout]))
    assert [example.text for example in examples] == ["ভোলা", "রাজু দাস এল"]


def test_numeric_tokens_are_not_taken_for_row_numbers(write_file):
    assert read_corpus(write_file("a.conll", "1971\tB-DATE\tO\n12\tO\tO\n")).examples[0].text == "1971 12"


def test_tags_without_labels_mark_untyped_entities(write_file, list_entities):
    examples = read_corpus(write_file("a.txt", "রাজু\tB\nদাস\tI\nভোলা\tB\nগেল\tO\n")).examples
    assert list_entities(examples) == [[("রাজু দাস", "ENTITY"), ("ভোলা", "ENTITY")]]
    with pytest.raises(NamkoshError, match=r"b\.conll:2: unknown tag"):
        read_corpus(write_file("b.conll", "রাজু\tB-PER\nভোলা\tB\n"))


@pytest.mark.parametrize("separator", ["\t", " ", " -X- _ "])
def test_label_can_contain_a_space(write_file, list_entities, separator):
    content = "রাজু|B-Full Name\nদাস|I-Full Name\nভোলা|B-LOC\nগেল|O\n".replace("|", separator)
    examples = read_corpus(write_file("a.conll", content)).examples
    assert list_entities(examples) == [[("রাজু দাস", "Full Name"), ("ভোলা", "LOC")]]


def test_conllu_without_entity_tags_is_rejected_as_a_corpus(write_file):
    with pytest.raises(NamkoshError, match="found no labels"):
        read_corpus(write_file("a.conllu", make_conllu_row(1, "ভোলা", "SpaceAfter=No")))


def test_conllu_output_has_ten_columns_and_the_required_comments():
    write_examples([Example("ভোলা যাব।", (Span(0, 4, "LOC"),))], output := io.StringIO(), "conllu")
    assert output.getvalue().replace("\t_" * 7, " ").splitlines() == [
        "# sent_id = 1",
        "# text = ভোলা যাব।",
        "1\tভোলা \tNER=B-LOC",
        "2\tযাব \tNER=O|SpaceAfter=No",
        "3\t। \tNER=O",
        "",
    ]
