import logging

from namkosh.io.directories import list_data_files


def create_files(directory, names):
    for name in names:
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).touch()


def list_relative_names(directory):
    return [path.relative_to(directory).as_posix() for path in list_data_files(directory)]


def test_only_whole_names_of_documentation_and_metadata_are_skipped(tmp_path, caplog):
    data_names = ["copying-ban.txt", "licence_plates.csv", "readme-first-says-minister.txt", "sub/licensed.txt"]
    ignored_names = ["README.md", "LICENSE", "sub/Licence.txt", "COPYING", "_SUCCESS", "~$news.xlsx", "a.txt~"]
    create_files(tmp_path, [*data_names, *ignored_names, ".git/config", "__MACOSX/a.txt"])
    with caplog.at_level(logging.INFO, "namkosh"):
        assert list_relative_names(tmp_path) == data_names
    assert "skipped 7 of its files" in caplog.text


def test_linked_subdirectories_are_read_once_without_loops(tmp_path):
    create_files(tmp_path, ["in/real/a.txt", "elsewhere/b.txt", "outside.txt"])
    (tmp_path / "in" / "alias").symlink_to("real")
    (tmp_path / "in" / "linked").symlink_to(tmp_path / "elsewhere")
    (tmp_path / "in" / "parent").symlink_to("..")
    (tmp_path / "elsewhere" / "back").symlink_to(tmp_path / "in")
    assert list_relative_names(tmp_path / "in") == ["linked/b.txt", "real/a.txt"]
