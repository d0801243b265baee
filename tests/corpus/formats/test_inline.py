import pytest

from namkosh.core.annotation import Example, Span
from namkosh.corpus import read_corpus
from namkosh.errors import NamkoshError


@pytest.mark.parametrize(
    "content",
    [
        '<ENAMEX ID="1" TYPE="person"> ৰাম বৰা </ENAMEX> গ’ল <enamex type=location>তেজপুৰ\n</enamex> ।\n',
        "ৰাম<person> বৰা<person> গ’ল<other> তেজপুৰ<location> ।\n",
        "<person>ৰাম বৰা</person> <other>গ’ল </other><location>তেজপুৰ</location> ।\n",
    ],
)
def test_reads_each_inline_format(write_file, list_entities, content):
    examples = read_corpus(write_file("a.txt", content)).examples
    assert list_entities(examples) == [[("ৰাম বৰা", "person"), ("তেজপুৰ", "location")]]
    assert examples[0].text == "ৰাম বৰা গ’ল তেজপুৰ ।"


def test_xml_entities_and_unmatched_tags_stay_text(write_file):
    secret = write_file("secret", "hidden")
    head = f'<!DOCTYPE d [<!ENTITY x SYSTEM "{secret.as_uri()}">]>'
    examples = read_corpus(write_file("a.xml", f"{head}\n<LOC>ভোলা</LOC> &x; </PER> <script>a</script>\n")).examples
    assert examples == (Example(head), Example("ভোলা &x; </PER> <script>a</script>", (Span(0, 4, "LOC"),)))


def test_unclosed_enamex_error_names_its_line(write_file):
    with pytest.raises(NamkoshError, match=r"a\.txt:2: .*has no partner"):
        read_corpus(write_file("a.txt", 'এক\n<ENAMEX TYPE="LOC">ভোলা\n\nদুই\n'))
