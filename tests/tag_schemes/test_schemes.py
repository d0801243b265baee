from itertools import pairwise, product

import pytest
from seqscore.encoding import get_encoding

from namkosh.core.annotation import Span
from namkosh.tag_schemes.schemes import FILE_SCHEMES, decode_tags, get_label
from namkosh.tag_schemes.validation import TagSchemeDetector, count_tag_pairs

SEQSCORE_NAMES = {"IOB1": "IOB", "IOB2": "BIO", "IO": "IO", "BIOES": "BIOES", "BILOU": "BILOU"}


def iter_annotations(token_count, start=0):
    """Yield every flat annotation with the labels A and B."""
    if start == token_count:
        yield []
        return
    yield from iter_annotations(token_count, start + 1)
    for end, label in product(range(start + 1, token_count + 1), "AB"):
        yield from ([Span(start, end, label), *rest] for rest in iter_annotations(token_count, end))


@pytest.mark.parametrize("scheme", FILE_SCHEMES.values(), ids=FILE_SCHEMES)
def test_allowed_sequences_equal_the_encodings(scheme):
    encodings = {tuple(scheme.encode_spans(spans, 4)) for spans in iter_annotations(4)}
    sequences = product(scheme.list_tags("AB"), repeat=4)
    assert encodings == {
        tags for tags in sequences if all(scheme.allows_transition(*pair) for pair in pairwise(("O", *tags, "O")))
    }


@pytest.mark.parametrize("name", sorted(FILE_SCHEMES.keys() - {"IO"}))
def test_decoding_inverts_encoding(name):
    scheme = FILE_SCHEMES[name]
    for spans in iter_annotations(5):
        tags = scheme.encode_spans(spans, 5)
        assert decode_tags(tags) == spans
        starts = [
            index
            for index, pair in enumerate(pairwise(["O", *tags]))
            if pair[1] != "O" and not scheme.continues_entity(*pair)
        ]
        assert starts == [span.start for span in spans]


@pytest.mark.parametrize("name", SEQSCORE_NAMES)
def test_decoding_matches_seqscore(name):
    for spans in iter_annotations(4):
        tags = FILE_SCHEMES[name].encode_spans(spans, 4)
        mentions = get_encoding(SEQSCORE_NAMES[name]).decode_labels(tags)
        assert decode_tags(tags) == [(mention.span.start, mention.span.end, mention.type) for mention in mentions]


@pytest.mark.parametrize("name", FILE_SCHEMES)
def test_scheme_is_detected_from_its_encodings(name):
    assert (
        TagSchemeDetector(
            count_tag_pairs(FILE_SCHEMES[name].encode_spans(spans, 4) for spans in iter_annotations(4))
        ).scheme.name
        == name
    )


def test_overlapping_spans_cannot_be_encoded():
    with pytest.raises(ValueError, match="overlaps"):
        FILE_SCHEMES["IOB2"].encode_spans([Span(0, 2, "ORG"), Span(1, 2, "LOC")], 3)


def test_get_label():
    assert (get_label("B-X-Y"), get_label("O")) == ("X-Y", None)
