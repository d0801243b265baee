import pytest

from namkosh.components.initials import InitialsTagger
from namkosh.text import get_default_tokenizer
from namkosh.text.spans import TokenSpans


class StubTagger:
    labels = ("LOC", "ORG", "PER")

    def __init__(self, rows):
        self.rows = [(start, end, self.labels.index(label), score) for start, end, label, score in rows]

    def predict_spans(self, batch):
        return TokenSpans.from_rows(self.rows)


@pytest.mark.parametrize(
    ("text", "rows", "expected"),
    [
        ("वह यू.एन. गया", [(1, 2, "ORG", 0.9)], ["यू.एन. ORG"]),
        ("वह यू.ए.ई गया", [(1, 2, "PER", 0.5), (3, 4, "LOC", 0.8)], ["यू.ए.ई LOC"]),
        ("আজ C.I.D এল", [(1, 3, "PER", 0.9)], ["C.I.D ORG"]),
        ("বি.এন.পির সভা", [(0, 2, "ORG", 0.9)], ["বি.এন.পির ORG"]),
        ("ඩී.එම්. නිමල් ආවා", [(0, 2, "PER", 0.9), (2, 3, "PER", 0.9)], ["ඩී.එම්. නිමල් PER"]),
        ("ব্রি. জে. (অব.) করিম", [(1, 2, "PER", 0.9), (5, 6, "PER", 0.9)], ["করিম PER"]),
        ("সাক্ষী ডি.ডব্লিউ-২ বলেন", [(1, 3, "PER", 0.9)], []),
        ("ডা.এম.করিম ও জি.সাগর", [(1, 3, "PER", 0.9), (5, 6, "LOC", 0.9)], ["এম.করিম PER", "সাগর LOC"]),
        ("এ.কে.\tকরিম", [(0, 2, "PER", 0.9), (2, 3, "PER", 0.9)], ["করিম PER"]),
    ],
)
def test_chains_of_initials_are_kept_whole(text, rows, expected):
    batch = get_default_tokenizer()([text])
    tagger = InitialsTagger(StubTagger(rows))
    actual = [
        f"{text[batch.tokens.starts[start] : batch.tokens.ends[end - 1]]} {tagger.labels[label_id]}"
        for start, end, label_id, _ in tagger.predict_spans(batch).to_rows()
    ]
    assert actual == expected
