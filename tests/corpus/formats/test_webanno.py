import re

import pytest

from namkosh.corpus import read_corpus
from namkosh.errors import NamkoshError

CONTENT = """#FORMAT=WebAnno TSV 3.3
#T_SP=de.tudarmstadt.ukp.dkpro.core.api.lexmorph.type.pos.POS|PosValue|coarseValue
#T_SP=de.tudarmstadt.ukp.dkpro.core.api.ner.type.NamedEntity|identifier|value


#Text=🎉 ভোলা কলেজ।
1-1\t0-2\t🎉\t_\t_\t_\t_\t
1-2\t3-7\tভোলা\tNNP\t*\t*[1]|*[2]\tORG[1]|LOC\\_CITY[2]\t
1-3\t8-12\tকলেজ\t_\t_\t*[1]\tORG[1]\t
1-4\t12-13\t।\t_\t_\t_\t_\t

#Text=রাজুর ঘর
2-1\t14-19\tরাজুর\t_\t_\t_\t_\t
2-1.1\t14-18\tরাজু\t_\t_\t*\tPER\t
2-2\t20-22\tঘর\t_\t_\t*\t*\t
"""


def test_reads_stacked_and_subtoken_entities(write_file, list_entities, caplog):
    examples = read_corpus(write_file("a.tsv", CONTENT)).examples
    assert [example.text for example in examples] == ["🎉 ভোলা কলেজ।", "রাজুর ঘর"]
    assert list_entities(examples) == [[("ভোলা কলেজ", "ORG"), ("ভোলা", "LOC_CITY")], [("রাজু", "PER")]]
    assert examples[1].tokens == ((0, 4), (4, 5), (6, 8))
    assert "1 × token of an entity with no label" in caplog.text


def test_one_of_several_custom_layers_must_be_named(write_file):
    content = re.sub(r"de\.\S+\.", "webanno.custom.", CONTENT).replace("NamedEntity", "Name")
    path = write_file("a.tsv", content)
    with pytest.raises(NamkoshError, match="the layers are POS, Name"):
        read_corpus(path)
    assert read_corpus(f"{path}#Name").labels == ("LOC_CITY", "ORG", "PER")


def test_truncated_row_error_names_its_line(write_file):
    with pytest.raises(NamkoshError, match=r"a\.tsv:16: the row"):
        read_corpus(write_file("a.tsv", CONTENT + "2-3\t22-23\t।\n"))
