from itertools import product

import pytest
from seqscore.encoding import get_encoding

from namkosh.tag_schemes.schemes import SCHEMES
from namkosh.tag_schemes.validation import TagErrorKind, TagSchemeDetector, count_tag_pairs, normalize_tag


def make_detector(*generate_sentences):
    return TagSchemeDetector(count_tag_pairs(sentence.split() for sentence in generate_sentences))


@pytest.mark.parametrize("repair", ["conlleval", "discard"])
def test_both_repairs_match_seqscore(repair):
    scheme = SCHEMES["IOB2"]
    sequences = list(product(scheme.list_tags("AB"), repeat=4))
    detector = TagSchemeDetector(count_tag_pairs(sequences), scheme)
    for tags in sequences:
        repaired_tags = scheme.encode_spans(detector.decode_spans(tags, discard_illegal=repair == "discard"), 4)
        assert repaired_tags == list(get_encoding("BIO").repair_labels(tags, repair))


def test_one_illegal_tag_does_not_change_the_scheme():
    detector = make_detector("B-PER I-PER O B-LOC", "B-LOC O B-ORG I-ORG", "S-PER O")
    assert detector.scheme.name == "IOB2"
    assert [(error.token_index, error.kind) for error in detector.find_errors(["S-PER", "O"])] == [
        (0, TagErrorKind.ILLEGAL_SEQUENCE)
    ]


@pytest.mark.parametrize(
    ("raw", "tag", "error_kind"),
    [
        ("0", "O", TagErrorKind.ZERO),
        ("০", "O", TagErrorKind.ZERO),
        ("o", "O", TagErrorKind.WRONG_CASE),
        ("b-PER", "B-PER", TagErrorKind.WRONG_CASE),
        ("B_PER", "B-PER", TagErrorKind.MISSPELLED),
        ("PER-B", "B-PER", TagErrorKind.MISSPELLED),
        ("O-PER", "E-PER", TagErrorKind.MISSPELLED),
        ("TIM", "I-TIM", TagErrorKind.NO_PREFIX),
        ("-NEL", "I-NEL", TagErrorKind.NO_PREFIX),
        ("-", "O", TagErrorKind.MISSING),
        ("B-", "O", TagErrorKind.UNKNOWN),
        ("X-PER", "O", TagErrorKind.UNKNOWN),
        ("B-ব্যক্তি", "B-ব্যক্তি", None),
        ("B-WORK_OF-ART", "B-WORK_OF-ART", None),
    ],
)
def test_normalize_tag(raw, tag, error_kind):
    assert normalize_tag(raw) == (tag, error_kind)


def test_label_case_follows_the_majority():
    assert make_detector("B-PER I-per O B-loc B-PER").decode_spans(["B-PER", "I-per", "B-loc"]) == [
        (0, 2, "PER"),
        (2, 3, "LOC"),
    ]
    assert make_detector("B-geo O B-per B-Artist").decode_spans(["B-geo", "B-Artist"]) == [
        (0, 1, "geo"),
        (1, 2, "Artist"),
    ]
