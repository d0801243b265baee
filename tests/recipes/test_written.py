import re

import pytest

from namkosh.core.annotation import Span
from namkosh.corpus import compute_fingerprint, read_corpus
from namkosh.text import get_default_tokenizer
from recipes import written

LANGUAGES = ("bn", "as", "si", "hi")


@pytest.fixture(scope="module")
def data_directory(tmp_path_factory):
    """Write a file with one name in the layout of each public list."""
    directory = tmp_path_factory.mktemp("data_directory")
    rows = {
        ".csv": '"1","1","Testpur","পরখপুর","x"\n',
        ".txt": "পরখ\n",
        ".sql": "INSERT INTO `t` (`id`, `up`, `name_en`, `name_si`) VALUES\n(1, 1, 'Testgama', 'පිරික්සුම්ගම', NULL),\n",
    }
    for lang in LANGUAGES:
        for name, _ in written.read_grammar(lang).get("files", {}).values():
            path = directory / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(rows[path.suffix], encoding="utf-8")
    return directory


@pytest.fixture(scope="module", params=LANGUAGES)
def sample(request, data_directory):
    return request.param, written.generate_corpus(request.param, data_directory, 6000).examples


@pytest.mark.parametrize(
    ("lang", "case", "plain", "inflected"),
    [
        ("bn", "gen", "<LOC>সিলেট</LOC>", "<LOC>সিলেটের</LOC>"),
        ("bn", "gen", "<LOC>মুম্বাই</LOC>", "<LOC>মুম্বাইয়ের</LOC>"),
        ("bn", "gen", "<PER>রুমা</PER>", "<PER>রুমার</PER>"),
        ("bn", "gen", "মা", "মায়ের"),
        ("bn", "loc", "<LOC>খুলনা</LOC>", "<LOC>খুলনায়</LOC>"),
        ("bn", "loc", "<LOC>ফেনী</LOC>", "<LOC>ফেনীতে</LOC>"),
        ("bn", "gen", "<ORG>WHO</ORG>", "<ORG>WHO</ORG>-এর"),
        ("bn", "acc", "<PER>রফিক</PER> সাহেব", "<PER>রফিক</PER> সাহেবকে"),
        ("as", "to", "<LOC>নগাঁও</LOC>", "<LOC>নগাঁৱলৈ</LOC>"),
        ("as", "erg", "<PER>ৰীতা</PER>", "<PER>ৰীতাই</PER>"),
        ("as", "erg", "<PER>ৰাজু</PER>", "<PER>ৰাজুৱে</PER>"),
        ("as", "erg", "<PER>অভিজিৎ</PER>", "<PER>অভিজিতে</PER>"),
        ("si", "in", "<LOC>ගාල්ල</LOC>", "<LOC>ගාල්ලේ</LOC>"),
        ("si", "in", "<LOC>ලන්ඩන්</LOC>", "<LOC>ලන්ඩන්</LOC> හි"),
        ("si", "from", "<LOC>කොළඹ</LOC>", "<LOC>කොළඹින්</LOC>"),
        ("si", "from", "<LOC>මාතලේ</LOC>", "<LOC>මාතලෙන්</LOC>"),
        ("si", "too", "<PER>නිමල්</PER>", "<PER>නිමලුත්</PER>"),
        ("hi", "obl", "उसका बेटा", "उसके बेटे"),
        ("hi", "obl", "<PER>राधा</PER>", "<PER>राधा</PER>"),
    ],
)
def test_inflection(lang, case, plain, inflected):
    assert written.inflect_phrase(plain, written.read_grammar(lang)["cases"][case]) == inflected


def test_only_outer_names_are_kept():
    example = written.parse_markup("a <ORG><LOC>bc</LOC> d</ORG>, <PER>e</PER>")
    assert (example.text, example.spans) == ("a bc d, e", (Span(2, 6, "ORG"), Span(8, 9, "PER")))


def test_no_markup_is_left_and_spans_cover_whole_words(sample):
    _, examples = sample
    for example in examples:
        assert not re.search(r"[{}\[\]|~<>*_]|  ", example.text)
        batch = get_default_tokenizer()([example.text])
        for start, end, _ in example.spans:
            assert start in batch.tokens.starts, example
            assert end in batch.tokens.ends or example.text[end] == "-", example


def test_a_third_has_no_names_and_most_sentences_differ(sample):
    _, examples = sample
    assert 0.28 < sum(not example.spans for example in examples) / len(examples) < 0.42
    assert len({example.text for example in examples}) > 0.9 * len(examples)
    assert {span.label for example in examples for span in example.spans} == set(written.LABELS)


def test_a_word_is_a_name_in_some_sentences_only(sample):
    lang, examples = sample
    word = {"bn": "আকাশ", "as": "আকাশ", "si": "සම්පත්", "hi": "आकाश"}[lang]
    uses = [(example, example.text.find(word)) for example in examples if word in example.text]
    assert {any(span.start <= offset < span.end for span in example.spans) for example, offset in uses} == {True, False}


def test_check_sentences_are_readable_and_not_generated(sample):
    lang, examples = sample
    check = read_corpus(written.GRAMMAR_DIRECTORY / f"check-{lang}.txt")
    assert (len(check.examples), check.labels) == (60, written.LABELS)
    assert {compute_fingerprint(example.text) for example in check.examples}.isdisjoint(
        compute_fingerprint(example.text) for example in examples
    )


@pytest.mark.parametrize("lang", LANGUAGES)
def test_composed_sentences_are_well_marked_and_in_no_check(lang):
    lines = (written.GRAMMAR_DIRECTORY.with_name("composed") / f"{lang}.txt").read_text(encoding="utf-8").splitlines()
    examples = list(map(written.parse_markup, lines))
    assert not [example.text for example in examples if "<" in example.text or ">" in example.text]
    assert sum(len(example.spans) for example in examples) == "".join(lines).count("</")
    checks = read_corpus(*written.GRAMMAR_DIRECTORY.glob(f"*-{lang}.txt")).examples
    assert {compute_fingerprint(example.text) for example in checks}.isdisjoint(
        compute_fingerprint(example.text) for example in examples
    )


def test_generation_is_deterministic_for_a_seed(data_directory):
    first, again, other = (written.generate_corpus("si", data_directory, 50, seed) for seed in (1, 1, 2))
    assert first == again != other


def test_listed_names_are_read_from_their_column(data_directory):
    assert written.read_listed_names("si", written.read_grammar("si"), data_directory)["village"] == ["පිරික්සුම්ගම"]
    assert written.read_listed_names("bn", written.read_grammar("bn"), data_directory)["district"] == ["পরখপুর"]
