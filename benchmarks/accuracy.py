"""Strict F1 on the test sets, and the CRF trainer's speed. `benchmarks.run` prints these tables."""

import tempfile
import time
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import numpy as np

import namkosh
from benchmarks.speed import BenchmarkContext, TableRows
from namkosh.architectures.crf.config import CrfConfig
from namkosh.architectures.crf.fitting import VECTOR_NORM, build_word_features, fit_crf
from namkosh.core.annotation import Corpus
from namkosh.corpus import compute_fingerprint, read_corpus
from namkosh.decoding.tagset import TagSet
from namkosh.features.layers import get_neighbor_indices
from namkosh.features.words import WordFeatures
from namkosh.io.model_directory import BUNDLED_MODELS
from namkosh.languages import get_language
from namkosh.training.context import TrainingContext
from recipes.sources import GOLD
from recipes.standoff import CORE_LABELS, LABELS, SpanArray, build_span_array, compute_f1
from recipes.student import concatenate_sets, convert_to_corpus
from recipes.vectors import build_vector_file
from recipes.written import GRAMMAR_DIRECTORY

DISTILLATION_TOKEN_COUNTS = (0, 100_000, 300_000, 1_000_000)
CALIBRATION_BIN_COUNT = 10
DEV_LABELS = {"Three labels": CORE_LABELS, "Other four": LABELS[len(CORE_LABELS) :]}
DEV_LABELS |= {label: (label,) for label in LABELS}
"""The labels that each column of F1 is over."""


def format_percent(proportion: float) -> str:
    return f"{100 * proportion:.1f}"


def format_dev_f1s(gold: SpanArray, predicted: SpanArray) -> list[str]:
    """Return the F1 for each of `DEV_LABELS`, or a dash if `gold` has no span of those labels."""
    gold_labels = {LABELS[label_id] for label_id in gold["label"]}
    return [
        "–" if gold_labels.isdisjoint(labels) else f"{compute_f1(gold, predicted, labels):.1f}"
        for labels in DEV_LABELS.values()
    ]


def train_on_split(context: BenchmarkContext, model_name: str, kind: str, split: str, **options: object) -> Path:
    """Return the directory of a model trained on `split`, training it on first use."""
    model_directory = context.sources.work_directory / "models" / model_name
    split_directory = context.sources.data_directory / "splits" / split
    if not model_directory.exists():
        options |= {"dev": split_directory / "dev.conll", "lang": split[:2], "output": model_directory}
        namkosh.train(kind, split_directory / "train.conll", **options)
    return model_directory


def compute_test_f1(context: BenchmarkContext, split: str, **options: object) -> float:
    return namkosh.evaluate(context.sources.data_directory / "splits" / split / "test.conll", **options).strict.f1


def compute_calibration_error(model: namkosh.Model, corpus: Corpus) -> float:
    """Return the expected calibration error of entity scores, over bins of equal width."""
    outcomes = [
        (entity.score, prediction._replace(entities=[entity]).spans[0] in prediction.example.spans)
        for prediction in model.predict_examples(corpus.examples)
        for entity in prediction.entities
        if entity.label in corpus.labels
    ]
    scores, is_correct = np.array(outcomes).T
    bins = np.minimum(scores * CALIBRATION_BIN_COUNT, CALIBRATION_BIN_COUNT - 1).astype(int)
    return float(np.abs(np.bincount(bins, scores - is_correct)).sum() / len(outcomes))


def measure_shipped_models(context: BenchmarkContext) -> TableRows:
    """Score the bundled models on the published test sets, the model-labelled dev passages and the written checks."""
    yield from _measure_published_corpora(context)
    yield from _measure_dev_sets(context)
    for path in sorted(GRAMMAR_DIRECTORY.glob("check-*.txt")):
        language_code = path.stem.removeprefix("check-")
        scores = namkosh.evaluate(read_corpus(path), model=namkosh.load(language_code, labels=CORE_LABELS))
        yield f"Everyday sentences, `{language_code}`", format_percent(scores.strict.f1)
    examples = read_corpus(GRAMMAR_DIRECTORY / "twofold-bn.txt").examples
    correct_count = sum(
        {span for span in prediction.spans if span.label in CORE_LABELS} == set(prediction.example.spans)
        for prediction in namkosh.load("bn").predict_examples(examples)
    )
    yield "Ambiguous Bengali words", f"{correct_count} of {len(examples)} sentences wholly right"


def _measure_published_corpora(context: BenchmarkContext) -> TableRows:
    """Score against the labels as published, although the models leave out the titles and demonyms among them."""
    yield "Corpus", "Precision", "Recall", "F1", "PER", "LOC", "ORG"
    for name, files in GOLD.items():
        if not files.test:
            continue
        seen = {compute_fingerprint(example.text) for example in context.sources.read_published(name, "train").examples}
        examples = []
        for example in context.sources.read_published(name, "test").examples:
            if compute_fingerprint(example.text) not in seen:
                seen.add(compute_fingerprint(example.text))
                examples.append(
                    replace(example, spans=tuple(span for span in example.spans if span.label in CORE_LABELS))
                )
        strict = namkosh.evaluate(Corpus(tuple(examples), CORE_LABELS, name), model=name.partition("-")[0]).strict
        label_f1s = [strict.labels[label].f1 for label in ("PER", "LOC", "ORG")]
        yield f"`{name}`", *map(format_percent, (strict.precision, strict.recall, strict.f1, *label_f1s))


def _measure_dev_sets(context: BenchmarkContext) -> TableRows:
    yield "Model-labelled dev passages", *DEV_LABELS, "Calibration error"
    for language_code in BUNDLED_MODELS:
        model = namkosh.load(language_code, labels="all")
        text_sets = context.sources.read_labelled_dev_sets(language_code)
        for text_set in (replace(concatenate_sets(text_sets), name=language_code), *text_sets):
            predictions = model.predict_examples(convert_to_corpus(text_set, LABELS).examples)
            spans = build_span_array(prediction.spans for prediction in predictions)
            f1s = format_dev_f1s(text_set.spans, spans)
            error = compute_calibration_error(model, convert_to_corpus(text_set, CORE_LABELS))
            yield f"`{text_set.name.removesuffix('-labelled-dev')}`", *f1s, f"{error:.3f}"


def measure_crf_accuracy(context: BenchmarkContext) -> TableRows:
    """Score the default `crf` on each split, without word vectors and with them."""
    yield "Split", "Without `--raw`", "With `--raw`"
    for split in ("bn-rifat", "as-asner", "si-multiner"):
        model_directories = (
            train_on_split(context, f"crf-{split}-bare", "crf", split),
            train_on_split(
                context, f"crf-{split}", "crf", split, vector_file=build_vector_file(context.sources, split[:2])
            ),
        )
        yield f"`{split}`", *(format_percent(compute_test_f1(context, split, model=path)) for path in model_directories)


def measure_crf_trainer(context: BenchmarkContext) -> TableRows:
    """Time the CRF trainer against CRFsuite, with the same features, penalty and number of L-BFGS iterations."""
    corpus = read_corpus(context.sources.data_directory / "splits/as-asner/train.conll")
    training_context = TrainingContext((corpus,), corpus, get_language("as"))
    yield "Features", "CRFsuite, seconds", "Namkosh, seconds", "Ratio"
    for row_name, vector_file in (("With word vectors", build_vector_file(context.sources, "as")), ("Without", None)):
        config = CrfConfig(vector_file=vector_file, iterations=50, margin=0)
        word_features = build_word_features(training_context, config)
        crfsuite_seconds = _time_crfsuite(training_context, config, word_features)
        start_time = time.process_time()
        fit_crf(training_context, config, word_features)
        seconds = time.process_time() - start_time
        yield row_name, f"{crfsuite_seconds:.1f}", f"{seconds:.1f}", f"{crfsuite_seconds / seconds:.1f}"


def _time_crfsuite(context: TrainingContext, config: CrfConfig, word_features: WordFeatures) -> float:
    """Return the CPU seconds that CRFsuite takes to train, not counting the time to hand it its input."""
    import pycrfsuite

    offsets = range(-config.window, config.window + 1)
    attributes_by_offset = [_build_crfsuite_attributes(context, word_features, offset) for offset in offsets]
    tokens = context.batch.tokens
    neighbors = get_neighbor_indices(tokens.sentence_offsets, offsets)
    window_word_ids = np.append(tokens.word_ids, context.batch.words.n_words)[neighbors]
    tag_set = TagSet.from_labels(config.scheme, context.labels)
    gold_tags = [tag_set.tags[tag_id] for tag_id in context.encode_gold_tags(tag_set)]
    trainer = pycrfsuite.Trainer(verbose=False, params={"c2": config.l2, "max_iterations": config.iterations})
    for start, end in pairwise(tokens.sentence_offsets):
        items = [
            {
                name: value
                for word_attributes, word_id in zip(attributes_by_offset, word_ids, strict=True)
                for name, value in word_attributes[word_id].items()
            }
            for word_ids in window_word_ids[start:end]
        ]
        trainer.append(items, gold_tags[start:end])
    with tempfile.TemporaryDirectory() as directory:
        start_time = time.process_time()
        trainer.train(f"{directory}/model")
        return time.process_time() - start_time


def _build_crfsuite_attributes(
    context: TrainingContext, word_features: WordFeatures, offset: int
) -> list[dict[str, float]]:
    """Return the attributes of each distinct word at `offset`, and last those of a position outside the sentence."""
    word_hashes, word_vectors = word_features.extract_features(context.batch.words)
    visible_hashes = word_hashes[:, word_features.window_radii >= abs(offset)]
    attributes = [
        {f"{offset} {feature_hash}": 1.0 for feature_hash in hashes if feature_hash}
        | {f"{offset}:{index}": value for index, value in enumerate(vector)}
        for hashes, vector in zip(visible_hashes.tolist(), (VECTOR_NORM * word_vectors).tolist(), strict=True)
    ]
    return [*attributes, {f"{offset} outside": 1.0}]


def train_teacher(context: BenchmarkContext) -> Path:
    return train_on_split(context, "transformer", "transformer", "bn-rifat", encoder="hf:FacebookAI/xlm-roberta-base")


def train_student(context: BenchmarkContext, token_count: int) -> Path:
    """Return a `fast` model trained on bn-rifat and on `token_count` raw tokens labelled by `train_teacher`'s model."""
    sources = context.sources
    options = {"vector_file": build_vector_file(sources, "bn")}
    if token_count:
        options |= {
            "teacher": train_teacher(context),
            "raw": [path for path in sources.export_raw_files("bn") if path.name.startswith("bn-news")],
            "raw_words": token_count,
            "label_cache": sources.work_directory / "labels",
        }
    return train_on_split(context, f"fast-{token_count}", "fast", "bn-rifat", **options)


def measure_distillation_curve(context: BenchmarkContext) -> TableRows:
    yield "Tokens labelled by the teacher", "F1"
    for token_count in DISTILLATION_TOKEN_COUNTS:
        f1 = compute_test_f1(context, "bn-rifat", model=train_student(context, token_count))
        yield f"{token_count:,}", format_percent(f1)
    yield "The teacher itself", format_percent(compute_test_f1(context, "bn-rifat", model=train_teacher(context)))
