"""Every name and layout that knowledge base files store. Changing one needs a new format version."""

from pathlib import Path

import pytest

from namkosh import build_kb, open_kb
from namkosh.linking.name_hashing import hash_names
from namkosh.linking.schema import CANDIDATE_DTYPE, CONTEXT_DTYPE, ENTRY_DTYPE

FORMAT_1_PATH = Path(__file__).parent / "saved" / "format-1.kb"
STORED_COLUMNS = {
    "entries": "row id type label description parent latitude longitude prior needs_context",
    "names": "entry name position n_links",
    "other_ids": "other_id id",
    "contexts": "entry words is_description",
    "unlinked": "name n_mentions",
    "endings": "letters restored n_entries",
    "arrays": "name n_bytes checksum",
    "parts": "array start data",
}


def test_saved_and_new_files_store_listed_names(tmp_path):
    for kb in (open_kb(FORMAT_1_PATH), build_kb(FORMAT_1_PATH, tmp_path / "new.kb")):
        columns = {
            table: " ".join(name for (name,) in kb.run_query("SELECT name FROM pragma_table_info(?)", table))
            for (table,) in kb.run_query("SELECT name FROM sqlite_schema WHERE type = 'table'")
        }
        assert columns == STORED_COLUMNS
        array_names = {name for (name,) in kb.run_query("SELECT name FROM arrays")}
        assert array_names == {"names", "candidates", "entries", "contexts", "ids"}
        assert kb.run_query("PRAGMA user_version") == [(1,)]


@pytest.mark.parametrize(
    ("dtype", "layout"),
    [
        (CANDIDATE_DTYPE, "<i4 <f4 <u4 <i2 <i2"),
        (ENTRY_DTYPE, "<i4 <i4 <f4 <i4 <i4 <i2 <i2"),
        (CONTEXT_DTYPE, "<i4 <f4"),
    ],
)
def test_stored_dtypes_keep_their_byte_layout(dtype, layout):
    assert [field_type for _, field_type in dtype.descr] == layout.split()


def test_saved_file_holds_current_spelling_hashes():
    kb = open_kb(FORMAT_1_PATH)
    names = [name for record in kb.values() for name in record.names]
    assert set(kb.arrays.candidates["spelling_hash"].tolist()) == set((hash_names(names).spelling % 2**32).tolist())
