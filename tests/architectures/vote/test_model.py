from typing import NamedTuple

import pytest

from namkosh.architectures.vote.model import Voter, VoteTagger
from namkosh.languages import get_language
from namkosh.text import get_default_tokenizer
from namkosh.text.spans import TokenSpans

FIRST = (0, 1, "LOC")
SECOND = (1, 2, "LOC")
BOTH = (0, 2, "LOC")
FIRST_AS_PERSON = (0, 1, "PER")


class StubTagger(NamedTuple):
    spans: list
    score: float = 0.8
    labels: tuple = ("PER", "LOC")

    def predict_spans(self, batch):
        return TokenSpans.from_rows(
            (start, end, self.labels.index(label), self.score) for start, end, label in self.spans
        )


def run_vote(taggers, weights=(1, 1, 1)):
    voters = [Voter(tagger, get_language("bn"), weight) for tagger, weight in zip(taggers, weights, strict=False)]
    vote = VoteTagger(voters)
    rows = vote.predict_spans(get_default_tokenizer()(["ক খ গ"])).to_rows()
    return {(start, end, vote.labels[label_id]): score for start, end, label_id, score in rows}


@pytest.mark.parametrize(
    ("taggers", "expected"),
    [
        ([StubTagger([FIRST, SECOND]), StubTagger([FIRST]), StubTagger([])], [FIRST]),
        ([StubTagger([FIRST, SECOND]), StubTagger([BOTH]), StubTagger([BOTH])], [BOTH]),
        ([StubTagger([FIRST]), StubTagger([FIRST_AS_PERSON], 0.9), StubTagger([BOTH])], [FIRST_AS_PERSON]),
        ([StubTagger([FIRST], 0.9), StubTagger([SECOND], 0.4)], [FIRST]),
        ([StubTagger([FIRST]), StubTagger([], labels=("PER",)), StubTagger([], labels=("PER",))], [FIRST]),
        ([StubTagger([BOTH, FIRST_AS_PERSON])] * 2 + [StubTagger([BOTH])], [BOTH, FIRST_AS_PERSON]),
        ([StubTagger([]), StubTagger([])], []),
    ],
    ids=["majority", "boundaries", "tie", "even", "abstention", "nested", "empty"],
)
def test_winning_spans_do_not_depend_on_voter_order(taggers, expected):
    assert list(run_vote(taggers)) == list(run_vote(taggers[::-1])) == expected


def test_score_is_the_weighted_mean_over_voters():
    taggers = [StubTagger([FIRST]), StubTagger([]), StubTagger([])]
    assert run_vote(taggers, (3, 1, 1)) == {FIRST: pytest.approx(0.8 * 3 / 5)}
