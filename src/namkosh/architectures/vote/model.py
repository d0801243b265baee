"""A tagger that takes a weighted vote on the whole spans of other taggers."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np

from namkosh.components.base import Tagger, load_tagger, save_component
from namkosh.io.model_directory import read_json, write_json
from namkosh.io.tensors import check_condition
from namkosh.languages import Language
from namkosh.text.batch import Batch
from namkosh.text.spans import TokenSpans


class Voter(NamedTuple):
    """A tagger, the language table that it was trained with, and the weight of its vote."""

    tagger: Tagger
    language: Language
    weight: float


class _Candidate(NamedTuple):
    """A span that has won its vote.

    Attributes:
        support: The total weight of the voters that predicted it.
        weighted_score: The sum of their scores, each multiplied by the voter's weight.
        voter_ids: Their indices.
    """

    start_token: int
    end_token: int
    label_id: int
    support: float
    weighted_score: float
    voter_ids: frozenset[int]


class VoteTagger:
    """Keeps a span if its voters outweigh those that predict nothing there, and no overlapping span has more support.

    A voter abstains on a label that it does not know. Ties are decided by the voters' scores. Overlapping spans are
    both kept only if some voter predicted both.
    """

    def __init__(self, voters: Sequence[Voter]) -> None:
        self.voters = tuple(voters)
        self.labels = tuple(sorted({label for voter in voters for label in voter.tagger.labels}))
        self._weights_by_label = np.array(
            [[voter.weight if label in voter.tagger.labels else 0.0 for voter in voters] for label in self.labels]
        )

    def predict_spans(self, batch: Batch) -> TokenSpans:
        return self._resolve_overlaps(self._count_votes(batch))

    def _count_votes(self, batch: Batch) -> list[_Candidate]:
        scores_by_span: dict[tuple[int, int, int], dict[int, float]] = defaultdict(dict)
        is_in_span = np.zeros((batch.n_tokens, len(self.voters)), np.bool_)
        for voter_id, voter in enumerate(self.voters):
            label_ids = [self.labels.index(label) for label in voter.tagger.labels]
            for start, end, voter_label_id, score in voter.tagger.predict_spans(batch).to_rows():
                scores_by_span[start, end, label_ids[voter_label_id]][voter_id] = score
                is_in_span[start:end, voter_id] = True

        candidates = []
        for (start, end, label_id), scores in scores_by_span.items():
            weights = self._weights_by_label[label_id]
            support = weights[list(scores)].sum()
            opposition = weights[~is_in_span[start:end].any(0)].sum()
            weighted_score = sum(weights[voter_id] * score for voter_id, score in scores.items())
            is_tie = np.isclose(support, opposition)
            has_won = weighted_score > support / 2 if is_tie else support > opposition
            if has_won:
                candidates.append(
                    _Candidate(start, end, label_id, round(support, 9), weighted_score, frozenset(scores))
                )
        return candidates

    def _resolve_overlaps(self, candidates: Iterable[_Candidate]) -> TokenSpans:
        """Keep candidates greedily, best first."""
        rows = []
        kept_by_token = defaultdict[int, list[_Candidate]](list)
        for candidate in sorted(candidates, key=lambda span: (-span.support, -span.weighted_score, *span[:3])):
            tokens = range(candidate.start_token, candidate.end_token)
            if all(candidate.voter_ids & kept.voter_ids for token in tokens for kept in kept_by_token[token]):
                score = candidate.weighted_score / self._weights_by_label[candidate.label_id].sum()
                rows.append((candidate.start_token, candidate.end_token, candidate.label_id, score))
                for token in tokens:
                    kept_by_token[token].append(candidate)
        return TokenSpans.from_rows(rows)

    def save(self, directory: Path) -> dict[str, Any]:
        for voter_id, voter in enumerate(self.voters):
            save_component(voter.tagger, directory / str(voter_id))
            write_json(directory / f"{voter_id}.language.json", voter.language.to_table())
        return {"weights": [voter.weight for voter in self.voters]}

    @classmethod
    def load(cls, directory: Path, settings: dict[str, Any], language: Language) -> Self:
        weights = settings["weights"]
        is_valid = bool(weights) and all(0 < weight < math.inf for weight in weights)
        check_condition(directory, is_valid, f"the voters' weights must be positive, and are {weights}")
        voters = []
        for voter_id, weight in enumerate(weights):
            voter_language = Language.from_table(read_json(directory / f"{voter_id}.language.json"))
            voters.append(Voter(load_tagger(directory / str(voter_id), voter_language), voter_language, weight))
        return cls(voters)
