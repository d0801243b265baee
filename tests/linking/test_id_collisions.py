"""One local id in two sources."""

import pytest

from namkosh import NamkoshError, build_kb


@pytest.mark.parametrize(
    ("entry_id", "second_name"), [("7", "মিতা সেন"), ("p7", "মিতা সেন"), ("p7", "রিনা দাস"), ("7", "නිමල් පෙරේරා")]
)
def test_id_of_two_different_things_is_rejected_with_both_rows(build_from_files, entry_id, second_name):
    with pytest.raises(NamkoshError, match=rf"b\.csv:3: .*'{entry_id}'.*a\.csv:2"):
        build_from_files(a_csv=f"id,name\n{entry_id},রিনা সেন\n", b_csv=f"id,name\nx,ক\n{entry_id},{second_name}\n")


@pytest.mark.parametrize(
    "rows", ["7,রিনা সেন\n7,মিতা", "7,রিনা", "Q7,মিতা", "hr:7,মিতা", "p7,Rina Sen"], ids=lambda rows: rows[:4]
)
def test_aliases_in_second_file_are_merged(build_from_files, caplog, rows):
    entry_id, alias = rows.split("\n")[-1].split(",")
    kb = build_from_files(a_csv=f"id,name\n{entry_id},রিনা সেন\n", b_csv=f"id,name\n{rows}\n")
    assert kb[entry_id].names == ("রিনা সেন", alias)
    assert ("different scripts" in caplog.text) == (entry_id == "p7")


def test_id_of_copied_knowledge_base_is_checked(build_from_files, tmp_path):
    build_from_files(a_csv="id,name\n1,রিনা সেন\n")
    (tmp_path / "b.csv").write_text("id,name\n1,Omar Ali\n")
    with pytest.raises(NamkoshError, match=r"b\.csv:2: .*built\.kb"):
        build_kb([tmp_path / "built.kb", tmp_path / "b.csv"], tmp_path / "both.kb")
