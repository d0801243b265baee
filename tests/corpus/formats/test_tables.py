import csv

import pytest

from namkosh.corpus import read_corpus, read_examples
from namkosh.errors import NamkoshError
from namkosh.workbench import lint

EXPECTED_TEXTS = ["রাজু দাস , এল", "ভোলা 12"]
EXPECTED_ENTITIES = [[("রাজু দাস", "PER")], [("ভোলা", "LOC")]]
FIRST_SENTENCE = [["রাজু", "B-PER"], ["দাস", "I-PER"], [",", "O"], ["এল", "O"]]
SECOND_SENTENCE = [["ভোলা", "B-LOC"], [12, "O"]]
TABLES = {
    "blank rows": [["Word", "Tag"], *FIRST_SENTENCE, [], *SECOND_SENTENCE],
    "no header": [*FIRST_SENTENCE, [], *SECOND_SENTENCE],
    "title": [["Corpus of March"], [], ["token", "NER tag"], *FIRST_SENTENCE, [], [], *SECOND_SENTENCE],
    "tag first": [["label", "text"], *(row[::-1] for row in [*FIRST_SENTENCE, [], *SECOND_SENTENCE])],
    "sentence ids": [
        ["sentence_id", "words", "labels"],
        *([1, *row] for row in FIRST_SENTENCE[:1]),
        [],
        *([1, *row] for row in FIRST_SENTENCE[1:]),
        *([2, *row] for row in SECOND_SENTENCE),
    ],
    "sparse sentence ids": [
        ["Sentence #", "Word", "POS", "Tag"],
        *(
            [None if index else f"Sentence: {number}", word, "X", tag]
            for number, sentence in enumerate([FIRST_SENTENCE, SECOND_SENTENCE])
            for index, (word, tag) in enumerate(sentence)
        ),
    ],
    "tag strings": [["sentence", "tags"], [EXPECTED_TEXTS[0], "B-PER I-PER O O"], [EXPECTED_TEXTS[1], "B-LOC O"]],
    "printed lists": [
        ["tokens", "ner_tags"],
        ["['রাজু', 'দাস', ',', 'এল']", "['B-PER', 'I-PER', 'O', 'O']"],
        ["['ভোলা' '12']", "['B-LOC' 'O']"],
    ],
    "entity lists": [
        ["id", "Text", "entities"],
        [1, EXPECTED_TEXTS[0], '[{"start": 0, "end": 8, "label": "PER"}]'],
        [2, EXPECTED_TEXTS[1], "[(0, 4, 'LOC')]"],
    ],
    "Label Studio": [
        ["annotation_id", "annotator", "id", "names", "news"],
        [1, 1, 1, '[{"start": 0, "end": 8, "text": "রাজু দাস", "labels": ["PER"]}]', EXPECTED_TEXTS[0]],
        [2, 1, 2, '[{"start": 0, "end": 4, "text": "ভোলা", "labels": ["LOC"]}]', EXPECTED_TEXTS[1]],
        [None, None, 3, None, "কেউ পড়েনি"],
    ],
}


def write_table(path, rows):
    if path.suffix == ".xlsx":
        write_workbook(path, {"Sheet1": rows})
    else:
        with path.open("w", encoding="utf-8-sig", newline="") as file:
            csv.writer(file, delimiter={".csv": ",", ".tsv": "\t"}[path.suffix]).writerows(rows)
    return path


def write_workbook(path, rows_by_title):
    workbook = pytest.importorskip("openpyxl").Workbook()
    workbook.remove(workbook.active)
    for title, rows in rows_by_title.items():
        sheet = workbook.create_sheet(title)
        for row in rows:
            sheet.append(row)
    workbook.save(path)
    return path


@pytest.mark.parametrize("suffix", [".csv", ".tsv", ".xlsx"])
@pytest.mark.parametrize("layout", TABLES)
def test_table_layouts_give_the_same_examples(tmp_path, list_entities, layout, suffix):
    examples = read_corpus(write_table(tmp_path / f"a{suffix}", TABLES[layout])).examples
    assert [example.text for example in examples] == EXPECTED_TEXTS
    assert list_entities(examples) == EXPECTED_ENTITIES


def test_header_in_another_language_is_skipped_and_logged(tmp_path, list_entities, caplog):
    path = write_table(tmp_path / "a.xlsx", [["শব্দ", "ট্যাগ"], *TABLES["no header"]])
    assert list_entities(read_corpus(path).examples) == EXPECTED_ENTITIES
    assert "read as the header" in caplog.text


def test_each_sheet_is_a_split(tmp_path):
    path = write_workbook(
        tmp_path / "a.xlsx",
        {"train": TABLES["blank rows"], "empty": [], "notes": [["Checked in March"]], "test": SECOND_SENTENCE},
    )
    assert len(read_corpus(path).examples) == 3
    assert [str(example.place) for example in read_corpus(f"{path}#test").examples] == [f"{path}#test:1"]
    assert [problem[:3] for problem in lint(path)] == [(f"{path}#test", 1, "leak")]


@pytest.mark.parametrize("suffix", [".csv", ".xlsx"])
def test_table_without_labels_is_rejected_as_a_corpus(tmp_path, suffix):
    path = write_table(tmp_path / f"a{suffix}", [["text", "label"], ["আজ বৃষ্টি হল", "weather"]])
    assert [(example.text, example.fields) for example in read_examples(path)] == [("আজ বৃষ্টি হল", {"label": "weather"})]
    with pytest.raises(NamkoshError, match="found no labels"):
        read_corpus(path)


def test_invalid_tag_error_names_its_row(tmp_path):
    with pytest.raises(NamkoshError, match=r"a\.xlsx:3: unknown tag"):
        read_corpus(write_table(tmp_path / "a.xlsx", [["word", "tag"], ["ভোলা", "B-LOC"], ["যাব", "?"]]))


@pytest.mark.parametrize("row", [",,O", "যাব"])
def test_row_with_the_wrong_number_of_cells_is_rejected(write_file, row):
    with pytest.raises(NamkoshError, match=r"a\.csv:3: the row has \d cells"):
        read_corpus(write_file("a.csv", f"word,tag\nভোলা,B-LOC\n{row}\n"))
