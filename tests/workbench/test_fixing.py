from pathlib import Path

from namkosh.corpus import read_corpus
from namkosh.workbench import fix


def test_fix_keeps_other_columns_and_drops_repeats_on_request(write_file):
    source = write_file("a.conll", "ভোলা NNP I-LOC\nও CC O\nনাটোর NNP B-LOC\n\n" * 2)
    assert [change.line for change in fix(source, "b.conll", drop_repeats=True)] == [1, 5]
    assert Path("b.conll").read_text(encoding="utf-8").strip() == "ভোলা NNP B-LOC\nও CC O\nনাটোর NNP B-LOC"


def test_fix_changes_only_the_tag_within_conllu_misc(write_file):
    rows = ["1-2\tভোলাও\t_", "1\tভোলা\tNER=I-LOC|Translit=bhola", "2\tও\t_", "3\tনাটোর\tNER=B-LOC"]
    content = "".join("{}\t{}\t_\t_\t_\t_\t_\t_\t_\t{}\n".format(*row.split("\t")) for row in rows)
    fix(write_file("a.conllu", f"{content}\n{content}"), "b.conllu", drop_repeats=True)
    assert Path("b.conllu").read_text("utf-8") == content.replace("I-LOC", "B-LOC") + "\n"


def test_fix_keeps_tags_without_labels(write_file):
    fix(write_file("a.conll", "ভোলা\tI\nও\tO\nনাটোর\tB\n"), "b.conll")
    assert Path("b.conll").read_text("utf-8").split()[1::2] == ["B", "O", "B"]


def test_fixed_copy_of_a_table_is_jsonl(write_file, run_cli):
    write_file("a.csv", "word,tag\nভোলা,b-LOC\n")
    assert run_cli("corpus lint a.csv --fix").stdout.startswith("a.csv:2: changed")
    assert read_corpus("a.fixed.jsonl").examples[0].spans == ((0, 4, "LOC"),)
