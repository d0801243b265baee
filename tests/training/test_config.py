from pathlib import Path
from typing import Literal

import pytest

from namkosh import NamkoshError
from namkosh.training.config import (
    BaseSettings,
    ModelName,
    PositiveInt,
    Proportion,
    iter_input_paths,
    parse_settings,
    serialize_settings,
)


class ExampleConfig(BaseSettings, frozen=True, kw_only=True):
    batch_size: PositiveInt | None = 8
    dropout: Proportion = 0.1
    offsets: tuple[int, ...] = (-1, 1)
    scheme: Literal["BIOES", "IOB2"] = "BIOES"
    shuffle: bool = True
    lists: tuple[Path, ...] = ()
    teacher: ModelName | None = None
    label: str = ""


@pytest.mark.parametrize(
    ("key", "value", "expected"),
    [
        ("batch-size", " 32 ", 32),
        ("batch_size", "৩২", 32),
        ("batch_size", "1_000", 1000),
        ("batch_size", "none", None),
        ("dropout", ".5", 0.5),
        ("dropout", "1e-2", 0.01),
        ("dropout", 1, 1.0),
        ("offsets", "-2, +3,", (-2, 3)),
        ("offsets", "", ()),
        ("offsets", 4, (4,)),
        ("scheme", "iob2", "IOB2"),
        ("shuffle", "Off", False),
        ("shuffle", 0, False),
        ("shuffle", "yes", True),
        ("lists", "a.csv,B.txt", (Path("a.csv"), Path("B.txt"))),
        ("lists", [Path("a,b.csv")], (Path("a,b.csv"),)),
        ("teacher", Path("Models/one"), "Models/one"),
        ("label", 12, "12"),
    ],
)
def test_value_is_converted_to_the_field_type(key, value, expected):
    actual = getattr(parse_settings(ExampleConfig, {key: value}), key.replace("-", "_"))
    assert actual == expected
    assert type(actual) is type(expected)


@pytest.mark.parametrize(
    ("key", "value", "hint"),
    [
        ("batch_size", "0", "a whole number of at least 1"),
        ("batch_size", "2.5", "a whole number"),
        ("batch_size", True, "a whole number"),
        ("dropout", "nan", "a number from 0 to 1"),
        ("offsets", "1,x", "a whole number"),
        ("scheme", "BILOU", "one of BIOES, IOB2"),
        ("shuffle", "maybe", "true or false"),
        ("depth", "2", "batch_size=8 dropout=0.1 offsets=-1,1"),
    ],
)
def test_invalid_setting_names_the_key_the_value_and_the_choices(key, value, hint):
    with pytest.raises(NamkoshError, match=f"--set {key}={value}.*{hint}"):
        parse_settings(ExampleConfig, {key: value})


def test_stored_settings_hold_no_absolute_path(tmp_path):
    stored = serialize_settings(ExampleConfig(lists=(tmp_path / "a.csv", Path("b.csv")), teacher=str(tmp_path / "one")))
    assert (stored["lists"], stored["teacher"]) == (["a.csv", "b.csv"], "one")


@pytest.mark.parametrize(
    ("teacher", "expected"), [("mine", ["a.csv", "mine"]), ("bn", ["a.csv"]), ("absent", ["a.csv"])]
)
def test_input_paths_are_path_fields_and_model_directories(tmp_path, monkeypatch, teacher, expected):
    monkeypatch.chdir(tmp_path)
    for name in ("mine", "bn", "PER"):
        Path(name).mkdir()
    config = ExampleConfig(lists=(Path("a.csv"),), teacher=teacher, label="PER")
    assert list(map(str, iter_input_paths(config))) == expected
