import json

import pytest

from namkosh.corpus import (
    read_corpus,
)
from namkosh.errors import NamkoshError

pyarrow = pytest.importorskip("pyarrow")
parquet = pytest.importorskip("pyarrow.parquet")

DATASET_INFO = {
    "features": {"ner_tags": {"feature": {"names": ["O", "B-LOC"], "_type": "ClassLabel"}, "_type": "List"}}
}


def make_table(word):
    metadata = {"huggingface": json.dumps({"info": DATASET_INFO})}
    return pyarrow.table({"id": ["7"], "tokens": [[word, "যাব"]], "ner_tags": [[1, 0]]}, metadata=metadata)


def test_parquet_tags_are_named_by_its_metadata(tmp_path, list_entities):
    parquet.write_table(make_table("ভোলা"), path := tmp_path / "train-00000-of-00001.parquet")
    examples = read_corpus(path).examples
    assert (list_entities(examples), examples[0].fields) == ([[("ভোলা", "LOC")]], {"id": "7"})


def test_parquet_can_have_a_row_per_token(tmp_path, list_entities):
    columns = {"sentence_id": [1, 1, 2], "word": ["ভোলা", "যাব", "নাটোর"], "tag": ["B-LOC", "O", "B-LOC"]}
    parquet.write_table(pyarrow.table(columns), path := tmp_path / "a.parquet")
    assert list_entities(read_corpus(path).examples) == [[("ভোলা", "LOC")], [("নাটোর", "LOC")]]


def test_saved_dataset_directory_is_read_without_its_metadata_and_caches(tmp_path, write_file, list_entities):
    write_file("dataset_dict.json", '{"splits": ["train", "test"]}')
    for split_name, word in (("train", "ভোলা"), ("test", "নাটোর")):
        write_file(f"{split_name}/dataset_info.json", json.dumps(DATASET_INFO))
        write_file(f"{split_name}/state.json", '{"_data_files": [{"filename": "data-00000-of-00001.arrow"}]}')
        table = make_table(word)
        for file_name in ("data-00000-of-00001.arrow", "cache-0123456789abcdef.arrow"):
            with pyarrow.ipc.new_stream(tmp_path / split_name / file_name, table.schema) as writer:
                writer.write_table(table)
    assert list_entities(read_corpus(tmp_path).examples) == [[("নাটোর", "LOC")], [("ভোলা", "LOC")]]
    assert list_entities(read_corpus(f"{tmp_path}#train").examples) == [[("ভোলা", "LOC")]]


@pytest.mark.parametrize("name", ["a.parquet", "a.arrow"])
def test_damaged_file_is_rejected(write_file, name):
    with pytest.raises(NamkoshError, match="cannot read the"):
        read_corpus(write_file(name, b"this is not a table"))
