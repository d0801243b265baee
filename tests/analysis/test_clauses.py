import pytest

from namkosh import NamkoshError, analysis
from namkosh.analysis.clauses import BUNDLED_PARSERS


def parse_roles(tagged_sentence, **options):
    """Return the subject, object and verb of a sentence of `word/TAG` pairs."""
    clause = analysis.parse_tagged([pair.split("/") for pair in tagged_sentence.split()], **options)
    return [phrase and phrase.text for phrase in (clause.subject, clause.object, clause.verb)]


def test_two_noun_phrases_are_subject_and_object():
    assert parse_roles("ছোট/JJ ছেলে/NN লাল/JJ ঘুড়ি/NN কিনে/VM নিল/VAUX") == ["ছোট ছেলে", "লাল ঘুড়ি", "কিনে নিল"]
    assert parse_roles("বৃষ্টি/NOUN হল/VERB") == [None, None, "হল"]
    assert parse_roles("ছেলে/NC ও/CCD মেয়ে/NC লাল/JJ ঘুড়ি/NC") == [None, None, None]


def test_names_and_pronouns_are_noun_phrases_by_default():
    assert parse_roles("রহিম/PROPN ভাত/NOUN খায়/VERB") == ["রহিম", "ভাত", "খায়"]
    assert parse_roles("সে/PRON নীলা/PROPN রায়কে/PROPN চেনে/VERB") == ["সে", "নীলা রায়কে", "চেনে"]
    assert parse_roles("রহিম/PROPN ভাত/NOUN খায়/VERB", names=False) == [None, None, "খায়"]


def test_trained_parser_reads_plain_text(tmp_path):
    lines = [
        f"{name}/PROPN {noun}/NOUN {verb}/VERB ।/PUNCT\n"
        for name in ("রহিম", "নীলা", "করিম")
        for noun in ("ভাত", "বই", "আম")
        for verb in ("চায়", "নিল")
    ]
    (tmp_path / "tagged").write_text("".join(lines), encoding="utf-8")
    analysis.train_parser(tmp_path / "tagged", lang="bn", output=tmp_path / "parser")
    text = " নীলা বই চায়। করিম আম নিল।"
    blank_clauses, _, clauses = analysis.load_parser(tmp_path / "parser").parse_many(["", "রহিম ভাত চায়", text])
    assert blank_clauses == []
    roles = [[text[phrase.start : phrase.end] for phrase in (clause.subject, clause.object)] for clause in clauses]
    assert roles == [["নীলা", "বই"], ["করিম", "আম"]]


def test_model_without_a_pos_tagger_is_rejected():
    with pytest.raises(NamkoshError, match="no part-of-speech tagger"):
        analysis.load_parser("bn")


@pytest.fixture(scope="module")
def sinhala_parser():
    return analysis.load_parser("si")


@pytest.mark.parametrize(
    "phrases",
    [
        ("මම", "බත්", "කනවා"),
        ("නිමල්", "පොත", "කියෙව්වා"),
        ("ළමයා", "බෝලයක්", "ගත්තා"),
        ("මගේ අම්මා", "අලුත් කෑමක්", "හැදුවා"),
        ("පොලිස් නිලධාරියා", "වාහනය", "පරීක්ෂා කළේය"),
        ("සුනිල් මහතා", "අලුත් නිවසක්", "මිලදී ගත්තේය"),
    ],
)
def test_bundled_sinhala_parser_finds_subject_object_and_verb(sinhala_parser, phrases):
    (clause,) = sinhala_parser.parse(f"{' '.join(phrases)}.")
    assert (clause.subject.text, clause.object.text, clause.verb.text) == phrases


def test_bundled_parser_follows_the_paper_without_names():
    (clause,) = analysis.load_parser("si", names=False).parse("ඔහු පොලිස් වාහනය දැක්කා.")
    assert [phrase.text for phrase in clause.noun_phrases] == ["පොලිස් වාහනය"]


def test_bundled_parser_is_under_2_mb():
    assert 0 < sum(path.stat().st_size for path in BUNDLED_PARSERS["si"].rglob("*") if path.is_file()) < 2_000_000
