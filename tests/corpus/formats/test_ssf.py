import pytest

from namkosh.corpus import read_corpus
from namkosh.errors import NamkoshError

CONTENT = """<Story id="1">
<Sentence id="1">
0\t((\tSSF
1\t((\tNP\t<ne=NEO>
1.1\t((\t\t<fs af='ভোলা,n' ne='NEL'>
1.1.1\tভোলা\tNNP
\t))
1.2\tকলেজ
\t))
2\tবন্ধ\tJJ\t<fs name='বন্ধ'>
\t))
</Sentence>
<Sentence id="2">
1\tরাজু\tNNP\t<fs ne=NEP>
</Sentence>
</Story>
"""


@pytest.mark.parametrize("name", ["a.ssf", "a.txt"])
@pytest.mark.parametrize("separator", ["\t", " "])
def test_reads_nested_chunks_and_token_features(write_file, list_entities, name, separator):
    examples = read_corpus(write_file(name, CONTENT.replace("\t", separator))).examples
    assert [(example.text, example.place.line) for example in examples] == [("ভোলা কলেজ বন্ধ", 6), ("রাজু", 14)]
    assert list_entities(examples) == [[("ভোলা কলেজ", "NEO"), ("ভোলা", "NEL")], [("রাজু", "NEP")]]


def test_unclosed_entity_error_names_its_line(write_file):
    with pytest.raises(NamkoshError, match=r"a\.ssf:4: the NEO chunk is not closed"):
        read_corpus(write_file("a.ssf", CONTENT.replace("\t))\n", "", 2)))
