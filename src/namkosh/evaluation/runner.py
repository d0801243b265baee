"""Scoring of a model, or of a predictions file, against a gold corpus."""

import logging
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import compress
from typing import TYPE_CHECKING, NamedTuple, Protocol, runtime_checkable

from namkosh.core.annotation import Corpus, Example, Span
from namkosh.core.garbage_collection import disable_gc
from namkosh.core.label_selection import LabelSelection, parse_labels
from namkosh.core.progress import track_progress
from namkosh.corpus import ReadOptions, read_corpus, warn_of_leaks
from namkosh.corpus.alignment import align_spans
from namkosh.corpus.deduplication import extract_letters, report_leaks
from namkosh.corpus.files import map_labels
from namkosh.errors import NamkoshError
from namkosh.evaluation.scores import Scores, score
from namkosh.evaluation.warning_capture import capture_warnings
from namkosh.io.files import PathLike
from namkosh.tag_schemes.schemes import OUTSIDE, get_scheme

if TYPE_CHECKING:
    from namkosh.text.spans import Prediction

logger = logging.getLogger(__name__)

_REPAIRS = ("conlleval", "discard")


class Predictor(Protocol):
    """The part of `namkosh.Model` that scoring needs."""

    @property
    def labels(self) -> tuple[str, ...]: ...

    def predict_examples(self, examples: Iterable[Example]) -> Iterator[Prediction]: ...


@runtime_checkable
class _TrainingDataIndex(Protocol):
    """A model that can tell which sentences and names were in its training data."""

    def has_seen(self, texts: Sequence[str]) -> list[bool]: ...

    def has_seen_names(self, names: Sequence[str]) -> list[bool]: ...


class _SystemOutput(NamedTuple):
    name: str
    labels: Sequence[str]
    spans: Sequence[Sequence[Span]]
    ignored_labels: set[str]


def evaluate(  # noqa: PLR0913
    gold: PathLike | Corpus,
    *,
    model: Predictor | None = None,
    predictions: PathLike | Corpus | None = None,
    mapping: Mapping[str, str] | None = None,
    train: Sequence[PathLike] = (),
    repair: str = "conlleval",
    scheme: str | None = None,
    format: str | None = None,
    labels: LabelSelection | None = None,
) -> Scores:
    """Score a model on the labels that the gold uses, or a predictions file on all of its labels.

    Args:
        gold: The labelled corpus, or its path.
        model: The loaded model to score. Give either this or `predictions`.
        predictions: Predictions for the gold's text, or their path.
        mapping: Labels to rename on both sides. A label that is mapped to `O` is dropped.
        train: Paths of the training data, which is searched for leaked sentences and seen names.
        repair: How to read illegal tag sequences: `conlleval` or `discard`.
        scheme: The tag scheme of the files. By default it is detected.
        format: The format of `gold`. By default it is detected.
        labels: The labels to score, after `mapping`. By default, or with `all`, they are those that the gold uses.

    Returns:
        The scores in every mode.
    """
    if (model is None) == (predictions is None):
        cause = f"expected either a model or predictions; got {'neither' if model is None else 'both'}"
        raise NamkoshError("eval", cause, "Give one of --model and --predictions")
    mapping = dict(mapping or {})
    with capture_warnings() as warnings:
        corpus = read_labelled_corpus(gold, format, repair, scheme)
        examples = corpus.examples
        if mapping:
            examples = tuple(replace(example, spans=map_labels(example.spans, mapping)) for example in examples)
        if predictions is not None:
            predicted_corpus = read_labelled_corpus(predictions, None, repair, scheme)
            aligned_spans = align_spans(examples, predicted_corpus.examples)
            output = _SystemOutput(predicted_corpus.name, predicted_corpus.labels, aligned_spans, set())
        elif model is not None:
            output = _run_model(model, replace(corpus, examples=examples), mapping)
        unselected_labels = _find_unselected_labels(labels, [*output.labels, *corpus.labels], mapping)
        if unselected_labels:
            dropped_labels = dict.fromkeys(unselected_labels, OUTSIDE)
            examples = tuple(replace(example, spans=map_labels(example.spans, dropped_labels)) for example in examples)
            output = output._replace(ignored_labels=output.ignored_labels | unselected_labels)
        gold_labels = [label for label in corpus.labels if mapping.get(label, label) not in unselected_labels]
        _log_label_mismatches(gold_labels, output, mapping)
        with disable_gc():
            scores = score(examples, _map_predicted_labels(output, mapping))
        scores = _add_training_overlap(scores, model, train)
    return replace(
        scores,
        name=output.name,
        repair=repair,
        ignored_labels=tuple(sorted(output.ignored_labels)),
        gold_name=corpus.name,
        mapping=mapping,
        scheme=scheme,
        training_sources=tuple(map(str, train)),
        warnings=tuple(warnings),
    )


def read_labelled_corpus(source: PathLike | Corpus, format: str | None, repair: str, scheme: str | None) -> Corpus:
    """Read `source` with `evaluate`'s options, so that several systems can be scored on one reading of the gold."""
    if repair not in _REPAIRS:
        raise NamkoshError(f"--repair {repair}", "unknown repair method", f"Choose {' or '.join(_REPAIRS)}")
    if isinstance(source, Corpus):
        return source
    options = ReadOptions(discard_illegal=repair == "discard", scheme=get_scheme(scheme) if scheme else None)
    with disable_gc():
        return read_corpus(source, format=format, reading=options)


def _run_model(model: Predictor, corpus: Corpus, mapping: Mapping[str, str]) -> _SystemOutput:
    gold_labels = _map_label_set(corpus.labels, mapping)
    if not gold_labels:
        raise NamkoshError(corpus.name, "the gold corpus has no entities to score a model on", "Give a labelled corpus")
    predictions = track_progress(model.predict_examples(corpus.examples), "Tagging", len(corpus.examples))
    return _SystemOutput(
        name=str(getattr(model, "name", "model")),
        labels=model.labels,
        spans=[prediction.spans for prediction in predictions],
        ignored_labels=_map_label_set(model.labels, mapping) - gold_labels,
    )


def _find_unselected_labels(
    selection: LabelSelection | None, labels: Iterable[str], mapping: Mapping[str, str]
) -> set[str]:
    if selection is None:
        return set()
    mapped_labels = _map_label_set(labels, mapping)
    return mapped_labels - parse_labels(selection, sorted(mapped_labels))


def _map_label_set(labels: Iterable[str], mapping: Mapping[str, str]) -> set[str]:
    return {mapping.get(label, label) for label in labels} - {OUTSIDE}


def _map_predicted_labels(output: _SystemOutput, mapping: Mapping[str, str]) -> Sequence[Sequence[Span]]:
    """Apply `mapping` to the predicted spans, and drop those with an ignored label."""
    dropped_labels = {label: OUTSIDE for label in output.labels if mapping.get(label, label) in output.ignored_labels}
    full_mapping = {**mapping, **dropped_labels}
    return [map_labels(spans, full_mapping) for spans in output.spans] if full_mapping else output.spans


def _log_label_mismatches(gold_labels: Sequence[str], output: _SystemOutput, mapping: Mapping[str, str]) -> None:
    if unused_labels := mapping.keys() - {*gold_labels, *output.labels}:
        logger.warning("--map names labels that neither side has: %s.", ", ".join(sorted(unused_labels)))
    if output.ignored_labels:
        ignored_labels = ", ".join(sorted(output.ignored_labels))
        logger.info("Ignored the model's labels that the gold does not use: %s.", ignored_labels)
    if unpredicted_labels := _map_label_set(gold_labels, mapping) - _map_label_set(output.labels, mapping):
        logger.warning(
            "The gold's labels %s are never predicted, and count as missed. --map OLD=NEW renames a label, and "
            "--map OLD=O drops it.",
            ", ".join(sorted(unpredicted_labels)),
        )


def _add_training_overlap(scores: Scores, model: Predictor | None, train: Sequence[PathLike]) -> Scores:
    """Set `n_leaked` and `seen_names` from the `train` files, or else from the fingerprints stored in `model`."""
    if train:
        training_examples = read_corpus(*train).examples
        training_names = {
            extract_letters(example.text[start:end]) for example in training_examples for start, end, _ in example.spans
        }
        seen_names = frozenset(name for name in _list_names(scores) if extract_letters(name) in training_names)
        return replace(scores, n_leaked=warn_of_leaks(training_examples, scores.gold), seen_names=seen_names)
    if isinstance(model, _TrainingDataIndex):
        n_leaked = report_leaks(scores.gold, model.has_seen([example.text for example in scores.gold]))
        names = _list_names(scores)
        seen_names = frozenset(compress(names, model.has_seen_names(names)))
        return replace(scores, n_leaked=n_leaked, seen_names=seen_names or None)
    return scores


def _list_names(scores: Scores) -> list[str]:
    """Return the distinct texts of the gold and predicted spans."""
    pairs = zip(scores.gold, scores.predicted, strict=True)
    return sorted({example.text[start:end] for example, spans in pairs for start, end, _ in (*example.spans, *spans)})
