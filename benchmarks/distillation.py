"""The teacher of the bundled models, and what its labels are worth. Give `--work` the directory of `make models`."""

from dataclasses import replace

import namkosh
from benchmarks.accuracy import DEV_LABELS, format_dev_f1s, format_percent
from benchmarks.speed import BenchmarkContext, TableRows
from recipes.shipped import ROUND_COUNT, build_model
from recipes.sources import LANGUAGES
from recipes.standoff import CORE_LABELS, select_best_spans
from recipes.student import concatenate_sets, convert_to_corpus
from recipes.teacher.labelling import Teacher


def measure_teacher(context: BenchmarkContext) -> TableRows:
    """Score the teacher on the model-labelled dev passages, by source and by label."""
    teacher = Teacher(context.sources)
    yield "Model-labelled dev passages", *DEV_LABELS
    for language in LANGUAGES:
        gold_sets = context.sources.read_labelled_dev_sets(language)
        predicted_sets = [replace(gold, spans=select_best_spans(teacher.label_texts(gold))) for gold in gold_sets]
        pooled = (replace(concatenate_sets(gold_sets), name=language), concatenate_sets(predicted_sets))
        for gold, predicted in (pooled, *zip(gold_sets, predicted_sets, strict=True)):
            yield f"`{gold.name.removesuffix('-labelled-dev')}`", *format_dev_f1s(gold.spans, predicted.spans)


def measure_label_curve(context: BenchmarkContext) -> TableRows:
    """Train each language's student on each number of rounds, and score it on the model-labelled dev passages."""
    sources = context.sources
    teacher = Teacher(sources)
    round_counts = range(ROUND_COUNT + 1)
    yield "Million tokens", *map(str, round_counts)
    for language in LANGUAGES:
        dev = convert_to_corpus(concatenate_sets(sources.read_labelled_dev_sets(language)), CORE_LABELS)
        f1s = []
        for round_count in round_counts:
            directory = sources.work_directory / "models" / f"{language}-{round_count}"
            if not directory.exists():
                build_model(sources, teacher, language, round_count).save(directory)
            f1s.append(namkosh.evaluate(dev, model=directory).strict.f1)
        yield f"`{language}`", *map(format_percent, f1s)
