"""Ranking a corpus's labels by the confidence with which a model disagrees with them."""

import logging
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple, Protocol

from namkosh.core.annotation import Corpus, Example, Span
from namkosh.core.progress import track_progress
from namkosh.corpus.files import map_labels, read_splits
from namkosh.corpus.tagged import locate_offset
from namkosh.errors import NamkoshError
from namkosh.evaluation.pairing import pair_spans
from namkosh.io.files import PathLike
from namkosh.tag_schemes.schemes import OUTSIDE
from namkosh.workbench.problems import SUSPECT_LABEL, Problem

if TYPE_CHECKING:
    from namkosh.text.spans import Prediction

logger = logging.getLogger(__name__)


class LabelPredictor(Protocol):
    """The part of `Model` that `rank_labels` uses."""

    @property
    def labels(self) -> tuple[str, ...]: ...

    def predict_examples(self, examples: Iterable[Example]) -> Iterator[Prediction]: ...

    def has_seen(self, texts: Sequence[str]) -> list[bool]: ...


class SuspectLabel(NamedTuple):
    """A disagreement between the corpus and the model.

    Attributes:
        weight: The model's confidence, from 0 to 1.
        example: The example in which they disagree.
        gold_span: The corpus's span, if it has one.
        predicted_span: The model's span, if it has one.
    """

    weight: float
    example: Example
    gold_span: Span | None
    predicted_span: Span | None

    @property
    def problem(self) -> Problem:
        """The disagreement as `corpus lint` prints it."""
        spans = (self.gold_span, self.predicted_span)
        gold, predicted = (
            f"{span.label} {self.example.text[span.start : span.end]!r}" if span else "nothing" for span in spans
        )
        location = locate_offset(self.example, min(span.start for span in spans if span))
        detail = f"the corpus has {gold} where the model finds {predicted} ({self.weight:.2f})"
        return Problem.from_location(location, SUSPECT_LABEL, detail)


def rank_labels(
    *sources: PathLike, model: LabelPredictor, mapping: Mapping[str, str] | None = None, format: str | None = None
) -> list[SuspectLabel]:
    """Rank the disagreements between a corpus and a model, on the labels that both use.

    Where the model finds an entity, the weight is its score. Where it finds none, the weight is the model's recall on
    that label, halved if the corpus gives the same name that label again.

    Args:
        *sources: The labelled files.
        model: A model that was not trained on them.
        mapping: New names for the corpus's labels.
        format: The input format. By default it is detected for each file.

    Returns:
        Every disagreement, with the likeliest annotation error first.
    """
    from namkosh.text.spans import expand_to_tokens

    splits = read_splits(sources, format)
    examples = [example for corpus in splits for example in corpus.examples]
    label_mapping = _map_to_model_labels(splits, mapping or {}, model.labels)
    shared_labels = set(label_mapping.values())
    if seen_count := sum(model.has_seen([example.text for example in examples])):
        logger.warning(
            "The model was trained on %s of these sentences, and tends to repeat their labels.", f"{seen_count:,}"
        )
    suspects: list[SuspectLabel] = []
    missed_spans: list[tuple[Example, Span]] = []
    mention_counts: Counter[tuple[str, str]] = Counter()
    predictions = track_progress(model.predict_examples(examples), "Tagging", len(examples))
    for example, prediction in zip(examples, predictions, strict=True):
        scores = {
            span: entity.score
            for entity in prediction.entities
            if entity.label in shared_labels
            for span in expand_to_tokens(example, [Span(entity.start, entity.end, entity.label)])
        }
        gold_spans = map_labels(example.spans, label_mapping)
        mention_counts.update((example.text[start:end], label) for start, end, label in gold_spans)
        pairing = pair_spans(gold_spans, scores)
        suspects += (SuspectLabel(scores[span], example, gold_span, span) for gold_span, span in pairing.overlapping)
        suspects += (SuspectLabel(scores[span], example, None, span) for span in sorted(pairing.spurious))
        missed_spans += ((example, span) for span in sorted(pairing.missed))
    missed_counts = Counter(span.label for _, span in missed_spans)
    gold_counts = Counter(label for _, label in mention_counts.elements())
    for example, span in missed_spans:
        is_repeated = mention_counts[example.text[span.start : span.end], span.label] > 1
        recall = 1 - missed_counts[span.label] / gold_counts[span.label]
        suspects.append(SuspectLabel(recall / 2 if is_repeated else recall, example, span, None))
    return sorted(suspects, key=lambda suspect: -suspect.weight)


def _map_to_model_labels(
    splits: Sequence[Corpus], mapping: Mapping[str, str], model_labels: Sequence[str]
) -> dict[str, str]:
    """Map each corpus label to its name in `mapping`, or to `O` if that is not one of `model_labels`."""
    new_labels = {label: mapping.get(label, label) for corpus in splits for label in corpus.labels}
    if set(new_labels.values()).isdisjoint(model_labels):
        cause = f"the model's labels are {', '.join(model_labels)}, and the corpus has none of them"
        raise NamkoshError(splits[0].name, cause, "Rename the corpus's labels with --map OLD=NEW")
    return {label: new_label if new_label in model_labels else OUTSIDE for label, new_label in new_labels.items()}
