import pickle
import random
import shutil

import pytest
from typer.testing import CliRunner

import namkosh
from namkosh import NamkoshError
from namkosh.cli.app import app
from namkosh.core.annotation import Corpus, Example, Span
from namkosh.languages import LANGUAGE_CODES, LANGUAGES_DIRECTORY, directory, get_language, load_language
from namkosh.morphology.analyzer import get_name_analyzer
from namkosh.pipeline.language_checks import load_checked_language
from namkosh.text.batch import Tokenizer

PERSONS = ["குமார்", "கமலா", "ரவி", "மீனா"]
PLACES = ["கண்டியில்", "யாழ்ப்பாணத்தில்", "கொழும்பில்", "வவுனியாவில்"]
TEXT = "கமலா யாழ்ப்பாணத்தில் மூன்று இலட்சம் ரூபா பெற்றார்."


@pytest.fixture(scope="module")
def corpus():
    rng = random.Random(0)
    examples = []
    for index in range(60):
        person = rng.choice(PERSONS)
        place = rng.choice(PLACES)
        text = f"{person} {place} {rng.choice([index, 'மூன்று இலட்சம்'])} ரூபா பெற்றார்."
        spans = Span(0, len(person), "PER"), Span(len(person) + 1, len(person) + 1 + len(place), "LOC")
        examples.append(Example(text, spans))
    return Corpus.from_examples(examples, "tamil")


@pytest.mark.parametrize("kind", ["crf", "rules", "gazetteer"])
def test_model_keeps_its_tables_after_the_directory_is_deleted(kind, corpus, tamil_directory, tmp_path):
    namkosh.train(kind, corpus, lang=tamil_directory, output=tmp_path / "model")
    shutil.rmtree(tamil_directory)
    get_name_analyzer.cache_clear()
    model = namkosh.load(tmp_path / "model", amounts=True, nested=True, kb=True)
    entities = model.tag(TEXT)
    assert model.lang == "ta"
    assert [(entity.label, entity.name, entity.value) for entity in entities] == [
        ("PER", "கமலா", None),
        ("LOC", "யாழ்ப்பாணம்", None),
        ("CUR", "மூன்று இலட்சம் ரூபா", 300_000),
    ]
    assert pickle.loads(pickle.dumps(model)).tag(TEXT) == entities


def test_models_with_one_code_do_not_share_tables(corpus, tamil_directory, tmp_path):
    namkosh.train("gazetteer", corpus, lang=tamil_directory, output=tmp_path / "first")
    amounts_path = tamil_directory / "amounts.toml"
    amounts_path.write_bytes(amounts_path.read_bytes().replace(b"1e5", b"1e4"))
    namkosh.train("gazetteer", corpus, lang=tamil_directory, output=tmp_path / "second")
    values = [namkosh.load(tmp_path / name, amounts=True).tag(TEXT)[-1].value for name in ("first", "second")]
    assert values == [300_000, 30_000]


def test_command_line_takes_a_directory(tamil_directory, tmp_path):
    corpus_path = tmp_path / "train.conll"
    sentences = (f"{PERSONS[index % 4]}\tB-PER\n{index}\tO\nபெற்றார்\tO\n\n" for index in range(30))
    corpus_path.write_text("".join(sentences), encoding="utf-8")
    arguments = ["train", "gazetteer", corpus_path, "--lang", tamil_directory, "--output", tmp_path / "model"]
    assert CliRunner().invoke(app, list(map(str, arguments))).exit_code == 0
    assert namkosh.load(tmp_path / "model").lang == "ta"


def test_own_abbreviations_extend_the_shared_ones(tamil_directory):
    text = "திரு. குமார் வந்தார். ড. রহিম এলেন।"
    assert len(Tokenizer(load_language(tamil_directory))([text]).tokens.sentence_text_ids) == 2


@pytest.mark.parametrize("code", LANGUAGE_CODES)
def test_bundled_tables_are_a_valid_directory(code):
    language = load_checked_language(LANGUAGES_DIRECTORY / code)
    assert language.to_table() == get_language(code).to_table()
    assert get_name_analyzer(language.table_source).suffixes == get_name_analyzer(code).suffixes


def test_code_is_preferred_to_a_directory_of_that_name(tamil_directory, monkeypatch):
    monkeypatch.chdir(tamil_directory.rename(tamil_directory.with_name("bn")).parent)
    assert (load_language("bn").name, load_language("./bn").name) == ("Bengali", "Tamil")


def test_byte_order_mark_and_crlf_change_nothing(tamil_directory):
    expected = load_language(tamil_directory).to_table()
    path = tamil_directory / "language.toml"
    path.write_text(path.read_text(encoding="utf-8"), encoding="utf-8-sig", newline="\r\n")
    (tamil_directory / "._language.toml").write_bytes(b"\0\xff")
    assert load_language(tamil_directory).to_table() == expected


HEADER = 'name = "Tamil"\nscript = "Tamil"\n'
MANY_SUFFIXES = " ".join(f"a{first}{second}" for first in "abcdefghijklmnopq" for second in "abcdefghijklmnopq")


@pytest.mark.parametrize(
    ("filename", "content", "expected"),
    [
        ("language.toml", 'name = "Tamil"', "'script' is missing"),
        ("language.toml", HEADER + 'ending = "a"', "'ending' is unknown. Use 'endings'"),
        ("language.toml", HEADER + "[clues]\nplace = 3", "'clues.place' is 3, expected a string"),
        ("language.toml", HEADER + 'own_letters = "ab"', "'own_letters' is 'ab'"),
        ("language.toml", HEADER + "endings = a", "line 3: invalid TOML"),
        ("language.toml", HEADER.encode("utf-16"), "not UTF-8"),
        ("amount.toml", "", "Use 'amounts.toml'"),
        ("amounts.toml", '[months]\n13 = "a"', "'months.13' must end in a number from 1 to 12"),
        ("amounts.toml", '[numbers]\none = "a"', "[numbers] cannot have the entry one"),
        ("amounts.toml", '[words]\nweekdays = "a"', "[words] cannot have the entry weekdays"),
        ("names.toml", '[cases.vowel]\nplaces = "a"', "'cases.vowel.places' is unknown"),
        ("names.toml", '[cases.any]\nany = "a >b"', "'cases.any.any' is 'a >b'"),
        ("names.toml", '[cases.any]\nany = "abcdefghijkl"', "'cases' has the suffix 'abcdefghijkl'"),
        pytest.param("names.toml", f'[cases.any]\nany = "{MANY_SUFFIXES}"', "289 suffixes", id="too many suffixes"),
        ("names.safetensors", "text", "the suffix table is invalid"),
        ("inner.toml", 'frames = ["{}", "a"]', "'frames[1]' is 'a'"),
        ("units.toml", '[other]\nunit = "rupee"\ncountry = "India"', "'usual' and 'other'"),
        ("dates.toml", "[words]", "'modifiers' is missing"),
        ("dates.toml", "[words]\n[modifiers]\n[tenses.soon]", "'tenses.soon' is unknown"),
    ],
)
def test_error_names_the_file_and_key(filename, content, expected, corpus, tamil_directory, tmp_path):
    (tamil_directory / filename).write_bytes(content.encode() if isinstance(content, str) else content)
    with pytest.raises(NamkoshError) as error:
        namkosh.train("crf", corpus, lang=tamil_directory, output=tmp_path / "model")
    assert error.value.location.startswith(str(tamil_directory / filename))
    assert expected in str(error.value)


def test_other_paths_and_large_files_are_refused(tamil_directory, monkeypatch):
    for lang, expected in [
        ("ta", "no table for this language"),
        (tamil_directory / "language.toml", "this is a file"),
        (tamil_directory.parent, "must have this file"),
    ]:
        with pytest.raises(NamkoshError, match=expected):
            load_language(lang)
    monkeypatch.setattr(directory, "MAX_FILE_BYTES", 100)
    with pytest.raises(NamkoshError, match="the limit is 100"):
        load_language(tamil_directory)
