"""Classifying whole statements, as in figure 2 of HelaNER 2.0."""

import reprlib
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain
from numbers import Integral
from pathlib import Path
from typing import NamedTuple

import numpy as np

from namkosh.architectures.registry import SENTENCE_CLASSIFIER
from namkosh.components.serialization import SavedModel
from namkosh.core.annotation import Corpus, Example, Span
from namkosh.errors import NamkoshError
from namkosh.io.files import PathLike
from namkosh.io.model_directory import check_replaceable
from namkosh.languages import load_language
from namkosh.text.batch import Tokenizer, iter_batches

CLASSIFIER_KIND = "statements"
"""The `kind` that a saved classifier's `about.json` stores."""
WITH_NAMES = "names"
WITHOUT_NAMES = "no names"

type Statements = Iterable[tuple[str, str | int]]
"""Pairs of a text and its class."""


class Verdict(NamedTuple):
    """The predicted class of a text.

    Attributes:
        label: The most probable class.
        score: The probability of that class.
    """

    label: str
    score: float


class Classifier:
    """A statement classifier from `train_classifier` or `load_classifier`. It is thread-safe and can be pickled.

    Attributes:
        labels: The classes.
        dev_accuracy: The accuracy on the dev set when it was trained, from 0 to 1.
    """

    def __init__(self, saved: SavedModel) -> None:
        self._tagger = saved.tagger
        self._tokenizer = Tokenizer(saved.language)
        self.labels = saved.tagger.labels
        self.dev_accuracy: float = saved.metadata["dev_f1"]

    def classify(self, text: str) -> Verdict | None:
        """Return the class of `text` as a whole, however many sentences it has, or None if it is blank."""
        return self._classify_batch([text])[0]

    def classify_many(self, texts: Iterable[str]) -> Iterator[Verdict | None]:
        """Classify `texts` lazily, in batches, and yield one result per text."""
        if isinstance(texts, str):
            raise TypeError("classify_many takes an iterable of strings: use classify for one string")
        return chain.from_iterable(map(self._classify_batch, iter_batches(texts, len)))

    def _classify_batch(self, texts: list[str]) -> list[Verdict | None]:
        batch = self._tokenizer(texts, np.ones(len(texts), np.bool_))
        span_rows = self._tagger.predict_spans(batch).to_rows()
        verdicts: list[Verdict | None] = [None] * len(texts)
        for text_id, (_, _, label_id, score) in zip(batch.tokens.sentence_text_ids, span_rows, strict=True):
            verdicts[text_id] = Verdict(self.labels[label_id], round(score, 4))
        return verdicts


def statements_of(*corpora: PathLike) -> list[tuple[str, str]]:
    """Convert entity-labelled corpora to the paper's two classes.

    Args:
        *corpora: Files or directories in any corpus format.

    Returns:
        Each text that is not blank, with the class `names` if it has an entity and `no names` otherwise.
    """
    from namkosh.corpus import read_corpus

    examples = (example for example in read_corpus(*corpora).examples if example.text.strip())
    return [(example.text, WITH_NAMES if example.spans else WITHOUT_NAMES) for example in examples]


def train_classifier(
    statements: Statements,
    *,
    lang: PathLike,
    output: PathLike,
    dev: Statements | None = None,
    seed: int = 0,
    **settings: object,
) -> Classifier:
    """Train a statement classifier and save it. This needs the `neural` extra.

    Args:
        statements: Pairs of a text and its class, of at least two classes.
        lang: A language code, or a directory of language tables.
        output: The model directory to write.
        dev: Pairs for early stopping. By default a seeded tenth of `statements` is held out.
        seed: The random seed.
        **settings: Any of `width`, `epochs`, `patience`, `learning_rate` and `batch_tokens`.

    Returns:
        The saved classifier.
    """
    trainer = SENTENCE_CLASSIFIER.import_trainer()
    from namkosh.training.config import parse_settings
    from namkosh.training.context import TrainingContext
    from namkosh.training.data_splits import split_train_dev
    from namkosh.training.runner import run_training

    config = parse_settings(SENTENCE_CLASSIFIER.import_config_class(), settings)
    language = load_language(lang)
    corpus = _build_corpus(statements, "statements")
    if len(corpus.labels) < 2:
        cause = f"expected at least two classes, got only {corpus.labels[0]!r}"
        raise NamkoshError("statements", cause, "Give examples of every class")
    check_replaceable(Path(output))
    train_corpora, dev_corpus = split_train_dev([corpus], None if dev is None else _build_corpus(dev, "dev"), seed)
    context = TrainingContext(train_corpora, dev_corpus, language, seed=seed)
    saved_model = run_training(SENTENCE_CLASSIFIER, context, config, trainer)
    replace(saved_model, metadata={**saved_model.metadata, "kind": CLASSIFIER_KIND}).save(Path(output))
    return load_classifier(output)


def load_classifier(folder: PathLike) -> Classifier:
    """Load a statement classifier.

    Args:
        folder: The model directory that `train_classifier` wrote.
    """
    saved_model = SavedModel.load(folder)
    if saved_model.metadata["kind"] != CLASSIFIER_KIND:
        cause = f"expected a statement classifier, got a {saved_model.metadata['kind']} model"
        raise NamkoshError(folder, cause, "Name the directory that `train_classifier` wrote")
    return Classifier(saved_model)


def _build_corpus(statements: Statements, parameter_name: str) -> Corpus:
    """Return one example per statement, with one span that covers it and has its class as the label."""
    examples = []
    for item_number, statement in enumerate(statements, 1):
        match statement:
            case (str(text), str() | Integral() | np.bool_() as label) if text.strip() and str(label).strip():
                examples.append(Example(text, (Span(0, len(text), str(label).strip()),), ((0, len(text)),)))
            case _:
                cause = f"expected a text and its class, got {reprlib.repr(statement)}"
                hint = 'Give pairs such as ("some text", "praise"), and leave out blank ones'
                raise NamkoshError(f"{parameter_name}, item {item_number}", cause, hint)
    if not examples:
        raise NamkoshError(parameter_name, "expected at least one statement, got none", "Give pairs of text and class")
    return Corpus.from_examples(examples, parameter_name)
