import pytest

from namkosh.core.annotation import Example, Span
from namkosh.corpus import read_corpus, save_examples
from namkosh.corpus.formats.brat import parse_brat_document
from namkosh.corpus.source import Source
from namkosh.errors import NamkoshError


@pytest.mark.parametrize(("start", "offsets"), [("\ufeff", "5 9"), ("\ufeff", "4 8"), ("", "4 8"), ("", "3 7")])
def test_offsets_survive_an_added_bom_and_crlf(write_file, list_entities, start, offsets):
    write_file("a.txt", f"{start}আজ\r\nভোলা")
    path = write_file("a.ann", f"T1\tLOC {offsets}\tভোলা\r\nN1\tReference T1 Wikidata:Q1\tভোলা\r\n")
    assert list_entities(read_corpus(path.parent).examples) == [[("ভোলা", "LOC")]]


def test_offsets_must_cover_the_quoted_text(write_file):
    write_file("a.txt", "আজ ভোলা যাব")
    with pytest.raises(NamkoshError, match=r"a\.ann:1: .*is said to be"):
        read_corpus(write_file("a.ann", "T1\tLOC 4 8\tভোলা\n"))


def test_output_never_replaces_existing_annotations(write_file):
    path = write_file("work/a.ann", "T1\tLOC 0 4\tভোলা\n")
    with pytest.raises(NamkoshError, match="annotators' work"):
        save_examples([Example("নাটোর")], path.parent, "brat")


def test_labels_are_written_as_valid_type_names_and_read_back(tmp_path):
    labels = ["LOC.CITY", "LOC_CITY", "স্থান", "ব্যক্তি", "Full Name"]
    example = Example("কখগঘঙ", tuple(Span(index, index + 1, label) for index, label in enumerate(labels)))
    save_examples([example], tmp_path / "out", "brat")
    type_names = [line.split()[1] for line in (tmp_path / "out/0000001.ann").read_text("utf-8").splitlines()]
    assert type_names == ["LOC_CITY", "LOC_CITY_2", "LABEL", "LABEL_2", "Full_Name"]
    assert set(type_names) <= set((tmp_path / "out/annotation.conf").read_text("utf-8").splitlines())
    assert read_corpus(tmp_path / "out").examples == (example,)


def test_references_point_to_trimmed_spans(write_file):
    write_file("a.txt", "\ufeffআজ ভোলা যাব")
    path = write_file("a.ann", "N1\tReference T1 GeoNames:12\tBhola\nT1\tLOC 4 9\tভোলা \n")
    assert parse_brat_document(Source(path)).references == [(Span(3, 7, "LOC"), "GeoNames", "12", "Bhola")]
