"""SemEval-2013's four scoring modes, Lima et al.'s partial mode, and token accuracy."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from itertools import chain
from operator import ne
from statistics import fmean
from typing import Any, NamedTuple

from namkosh.core.annotation import Example, Span, select_outermost_spans
from namkosh.corpus.tagged import get_sentence_tokens, to_token_spans
from namkosh.evaluation.nesting import (
    NestedScores,
    Rates,
    compute_depth_rates,
    compute_head_word_rates,
    has_overlapping_spans,
)
from namkosh.evaluation.pairing import PREFER_BOUNDARIES, PREFER_LABEL, pair_spans
from namkosh.tag_schemes.schemes import SCHEMES

MODES = {
    "strict": "boundaries and label",
    "exact": "boundaries, whatever the label",
    "partial": "boundaries, with half credit for an overlap, whatever the label",
    "type": "label, with any overlap",
    "lima": "boundaries and label, with half credit for an overlap that has the right label",
}
"""What a prediction must match in each mode."""

_COUNTS_JSON_KEYS = (
    *("precision", "recall", "f1"),
    *("correct", "incorrect", "partial", "missed", "spurious"),
    *("possible", "actual"),
)


@dataclass(frozen=True, slots=True)
class Counts:
    """MUC's COR, INC, PAR, MIS and SPU counts, and the scores derived from them. A score with no cases is 0."""

    correct: int
    incorrect: int
    partial: int
    missed: int
    spurious: int

    @property
    def possible(self) -> int:
        """The number of gold spans."""
        return self.correct + self.incorrect + self.partial + self.missed

    @property
    def actual(self) -> int:
        """The number of predicted spans."""
        return self.correct + self.incorrect + self.partial + self.spurious

    @property
    def precision(self) -> float:
        """Correct spans, plus half the partial ones, over the predicted spans."""
        return (self.correct + self.partial / 2) / max(self.actual, 1)

    @property
    def recall(self) -> float:
        """Correct spans, plus half the partial ones, over the gold spans."""
        return (self.correct + self.partial / 2) / max(self.possible, 1)

    @property
    def f1(self) -> float:
        """The harmonic mean of precision and recall."""
        return (2 * self.correct + self.partial) / max(self.possible + self.actual, 1)

    def to_dict(self) -> dict[str, Any]:
        """Return the counts and scores under their JSON keys."""
        return {key: getattr(self, key) for key in _COUNTS_JSON_KEYS}


@dataclass(frozen=True, slots=True)
class MacroAverage:
    """The unweighted means of the labels' scores."""

    precision: float
    recall: float
    f1: float


@dataclass(frozen=True, slots=True)
class ModeScores(Counts):
    """One mode's micro-averaged counts and scores."""

    labels: Mapping[str, Counts]
    """Each label's counts, computed from the gold and predicted spans with that label alone."""

    @property
    def macro(self) -> MacroAverage:
        """The mean `precision`, `recall` and `f1` over the labels."""
        rows = [(counts.precision, counts.recall, counts.f1) for counts in self.labels.values()] or [(0.0, 0.0, 0.0)]
        return MacroAverage(*map(fmean, zip(*rows, strict=True)))

    def to_dict(self) -> dict[str, Any]:
        """Return the micro, macro and per-label scores under their JSON keys."""
        labels = {label: counts.to_dict() for label, counts in self.labels.items()}
        return Counts.to_dict(self) | {"macro": asdict(self.macro), "labels": labels}


@dataclass(frozen=True, slots=True)
class Scores:
    """The scores in every mode, with the annotations and options that produced them."""

    strict: ModeScores
    """A prediction must have the right boundaries and label."""
    exact: ModeScores
    """A prediction must have the right boundaries, whatever its label."""
    partial: ModeScores
    """As `exact`, with half credit for an overlap."""
    type: ModeScores
    """A prediction must have the right label and any overlap."""
    lima: ModeScores
    """As `strict`, with half credit for an overlap that has the right label."""
    token_accuracy: float
    """The fraction of tokens whose IOB2 tag is correct, `O` included. Of nested spans, the outer ones count."""
    n_tokens: int
    """The number of tokens in the gold."""
    gold: Sequence[Example] = field(repr=False, compare=False)
    """The gold examples, after `mapping`."""
    predicted: Sequence[Sequence[Span]] = field(repr=False, compare=False)
    """The predicted spans of each gold example, after `mapping`."""
    name: str = "predictions"
    """The name of the model or of the predictions file."""
    repair: str = "conlleval"
    """How illegal tag sequences were read: `conlleval` or `discard`."""
    ignored_labels: tuple[str, ...] = ()
    """The model's labels that the gold does not use."""
    n_leaked: int | None = None
    """The number of gold sentences in the training data, or None if the training data is unknown."""
    seen_names: frozenset[str] | None = field(default=None, repr=False)
    """The gold and predicted names that were entities in the training data, or None if that is unknown."""
    gold_name: str | None = None
    """The name of the gold corpus."""
    mapping: Mapping[str, str] = field(default_factory=dict)
    """The labels that were renamed on both sides."""
    scheme: str | None = None
    """The tag scheme that was requested, or None if it was detected."""
    training_sources: tuple[str, ...] = ()
    """The training files that were searched for leaks and seen names."""
    warnings: tuple[str, ...] = field(default=(), compare=False)
    """The warnings that were logged during reading and scoring."""

    @property
    def modes(self) -> dict[str, ModeScores]:
        """The five modes' scores, by name."""
        return {mode: getattr(self, mode) for mode in MODES}

    @property
    def nested(self) -> NestedScores | None:
        """The nested scores, or None unless some gold spans, or some predicted spans, overlap."""
        if not any(map(has_overlapping_spans, chain((example.spans for example in self.gold), self.predicted))):
            return None
        outer, inner = compute_depth_rates(self.gold, self.predicted)
        return NestedScores(
            head_word=compute_head_word_rates(self.gold, self.predicted),
            boundary=_convert_to_rates(self.exact),
            type=_convert_to_rates(self.type),
            outer=outer,
            inner=inner,
        )

    def to_dict(self) -> dict[str, Any]:
        """Return the scores under the keys of `namkosh eval --json`."""
        nested = self.nested
        return {mode: mode_scores.to_dict() for mode, mode_scores in self.modes.items()} | {
            "nested": asdict(nested) if nested else None,
            "token_accuracy": self.token_accuracy,
            "n_tokens": self.n_tokens,
            "n_examples": len(self.gold),
            "repair": self.repair,
            "mapping": dict(self.mapping),
            "ignored_labels": list(self.ignored_labels),
            "n_leaked": self.n_leaked,
            "warnings": list(self.warnings),
        }


class _MatchCounts(NamedTuple):
    """The numbers of spans and of span pairs from which every mode's counts follow."""

    n_gold: int
    n_predicted: int
    n_identical: int
    n_same_boundaries: int
    """When pairing prefers boundaries: pairs that differ only in label."""
    n_different_boundaries: int
    """When pairing prefers boundaries: pairs whose boundaries differ."""
    n_same_label: int
    """When pairing prefers labels: pairs that differ only in boundaries."""
    n_different_label: int
    """When pairing prefers labels: pairs whose labels differ."""

    def get_outcomes(self, mode: str) -> tuple[int, int, int, int, int]:
        """Return COR, INC, PAR, MIS and SPU in `mode`."""
        correct, incorrect, partial = {
            "strict": (self.n_identical, self.n_same_boundaries + self.n_different_boundaries, 0),
            "exact": (self.n_identical + self.n_same_boundaries, self.n_different_boundaries, 0),
            "partial": (self.n_identical + self.n_same_boundaries, 0, self.n_different_boundaries),
            "type": (self.n_identical + self.n_same_label, self.n_different_label, 0),
            "lima": (self.n_identical, self.n_different_label, self.n_same_label),
        }[mode]
        n_paired = correct + incorrect + partial
        return correct, incorrect, partial, self.n_gold - n_paired, self.n_predicted - n_paired


def compute_strict_f1(gold: Iterable[Example], predicted: Iterable[Iterable[Span]]) -> float:
    """Compute only the strict micro F1 of `predicted`, which is fast enough to call after every epoch."""
    n_correct = 0
    n_spans = 0
    for example, spans in zip(gold, predicted, strict=True):
        gold_spans = set(example.spans)
        predicted_spans = set(spans)
        n_correct += len(gold_spans & predicted_spans)
        n_spans += len(gold_spans) + len(predicted_spans)
    return 2 * n_correct / max(n_spans, 1)


def score(gold: Sequence[Example], predicted: Sequence[Sequence[Span]]) -> Scores:
    """Score spans that are already in memory. A duplicated span counts once.

    Args:
        gold: The examples, with their gold spans.
        predicted: The predicted spans of each example.

    Returns:
        The scores in every mode.
    """
    total_counts, label_counts = _count_matches(gold, predicted)
    modes = {
        mode: ModeScores(
            *total_counts.get_outcomes(mode),
            {label: Counts(*counts.get_outcomes(mode)) for label, counts in label_counts.items()},
        )
        for mode in MODES
    }
    n_correct_tokens, n_tokens = _count_correct_tokens(gold, predicted)
    return Scores(
        strict=modes["strict"],
        exact=modes["exact"],
        partial=modes["partial"],
        type=modes["type"],
        lima=modes["lima"],
        token_accuracy=n_correct_tokens / max(n_tokens, 1),
        n_tokens=n_tokens,
        gold=gold,
        predicted=predicted,
    )


def _count_matches(
    gold: Sequence[Example], predicted: Sequence[Sequence[Span]]
) -> tuple[_MatchCounts, dict[str, _MatchCounts]]:
    """Return the match counts of all spans, and of each label's spans alone."""
    gold_counts = Counter(span.label for example in gold for span in set(example.spans))
    predicted_counts = Counter(span.label for spans in predicted for span in set(spans))
    identical_counts = gold_counts.copy()
    same_label_counts = Counter[str]()
    n_different_label = 0
    boundary_counts = Counter[bool]()
    for example, spans in zip(gold, predicted, strict=True):
        if example.spans == spans:
            continue
        pairing = pair_spans(example.spans, spans, PREFER_LABEL)
        for gold_span in pairing.missed:
            identical_counts[gold_span.label] -= 1
        for gold_span, predicted_span in pairing.overlapping:
            identical_counts[gold_span.label] -= 1
            if gold_span.label == predicted_span.label:
                same_label_counts[gold_span.label] += 1
            else:
                n_different_label += 1
        if pairing.overlapping:
            for gold_span, predicted_span in pair_spans(example.spans, spans, PREFER_BOUNDARIES).overlapping:
                boundary_counts[gold_span[:2] == predicted_span[:2]] += 1

    total_counts = _MatchCounts(
        n_gold=gold_counts.total(),
        n_predicted=predicted_counts.total(),
        n_identical=identical_counts.total(),
        n_same_boundaries=boundary_counts[True],
        n_different_boundaries=boundary_counts[False],
        n_same_label=same_label_counts.total(),
        n_different_label=n_different_label,
    )
    label_counts = {
        label: _MatchCounts(
            n_gold=gold_counts[label],
            n_predicted=predicted_counts[label],
            n_identical=identical_counts[label],
            n_same_boundaries=0,
            n_different_boundaries=same_label_counts[label],
            n_same_label=same_label_counts[label],
            n_different_label=0,
        )
        for label in sorted(gold_counts | predicted_counts)
    }
    return total_counts, label_counts


def _count_correct_tokens(gold: Sequence[Example], predicted: Sequence[Sequence[Span]]) -> tuple[int, int]:
    """Return the number of tokens whose IOB2 tag is correct, and the number of all tokens."""
    n_tokens = 0
    n_incorrect = 0
    for example, spans in zip(gold, predicted, strict=True):
        tokens = example.tokens
        if tokens is None:
            tokens = tuple(chain.from_iterable(get_sentence_tokens(replace(example, spans=()))))
        n_tokens += len(tokens)
        if example.spans != spans:
            n_incorrect += sum(map(ne, _encode_tags(example.spans, tokens), _encode_tags(spans, tokens), strict=True))
    return n_tokens - n_incorrect, n_tokens


def _encode_tags(spans: Iterable[Span], tokens: Sequence[tuple[int, int]]) -> list[str]:
    return SCHEMES["IOB2"].encode_spans(select_outermost_spans(to_token_spans(spans, tokens)), len(tokens))


def _convert_to_rates(counts: Counts) -> Rates:
    return Rates.from_counts(
        n_recalled=counts.correct, n_gold=counts.possible, n_correct=counts.correct, n_predicted=counts.actual
    )
