import pytest

from namkosh.core.annotation import Example, Span
from namkosh.corpus import read_corpus, save_examples
from namkosh.errors import NamkoshError


def test_spacy_loads_the_written_docbin(tmp_path, write_file):
    spacy = pytest.importorskip("spacy")

    path = tmp_path / "a.spacy"
    save_examples([Example("🎉 রংপুর কলেজ।", (Span(2, 12, "ORG"), Span(2, 7, "LOC")))], path, "spacy")
    (doc,) = spacy.tokens.DocBin().from_disk(path).get_docs(spacy.blank("xx").vocab)
    assert [(entity.text, entity.label_) for entity in doc.ents] == [("রংপুর কলেজ", "ORG")]
    assert [span.text for span in doc.spans["sc"]] == ["রংপুর কলেজ", "রংপুর"]
    with pytest.raises(NamkoshError, match="not a spaCy DocBin"):
        read_corpus(write_file("b.spacy", b"junk"))
