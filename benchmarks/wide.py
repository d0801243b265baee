"""Every kind and every feature through every interface, on a sentence and on large inputs.

Run these with OMP_NUM_THREADS=1.
"""

import random
import statistics
import textwrap
from collections.abc import Callable, Sequence
from itertools import chain
from typing import Any, NamedTuple

import namkosh
from benchmarks import chart
from benchmarks.accuracy import train_on_split
from benchmarks.interfaces import INTERFACES, Timer, open_timers
from benchmarks.speed import NEWS_CORPORA, BenchmarkContext, TableRows
from namkosh.integrations.ray import connected
from recipes.sources import HELD_OUT_LINES, read_raw_lines
from recipes.vectors import build_vector_file

LARGE_INPUT_WORDS = 1_000_000
ARTICLE_WORDS = 500
CALIBRATION_WORDS = 2000
MAX_SECONDS = 4
"""A slow kind gets only as much of the large input as its API tags in this time."""
LISTED_NAME_COUNT = 10_000
KIND_METRICS = ("ms per sentence", "ms per article", "Thousand words per second")
FEATURE_METRICS = ("ms per sentence", "Thousand words per second", "Time for ten times the input")

type Figures = dict[str, Sequence[float]]
"""A figure for each metric, by interface."""


class Feature(NamedTuple):
    """The options of `open_timers`, and the conversion of lines of news to the texts that use a feature."""

    options: dict[str, Any]
    make_texts: Callable[[list[str]], list[str]] = list
    model_name: str = "bn"


def train_models(context: BenchmarkContext) -> dict[str, object]:
    """Return a model of each kind. `nested` is trained for two epochs, which does not change its speed."""
    models: dict[str, object] = {**chart.train_base_models(context), "fast": "bn"}
    voters = [models[kind] for kind in ("crf", "hmm", "recurrent")]
    models["vote"] = train_on_split(context, "wide-vote", "vote", "bn-rifat", models=voters)
    vector_file = build_vector_file(context.sources, "bn")
    models["nested"] = train_on_split(context, "wide-nested", "nested", "bn-rifat", epochs=2, vector_file=vector_file)
    models["levels"] = levels_directory = context.sources.work_directory / "models" / "wide-levels"
    if not levels_directory.exists():
        corpus_path = next((context.sources.data_directory / "corpora/bn-multiconer2023").glob("*dev*"))
        namkosh.train("levels", corpus_path, lang="bn", output=levels_directory)
    return models


def count_words(lines: Sequence[str]) -> int:
    return sum(len(line.split()) for line in lines)


def take_lines(lines: Sequence[str], n_words: float) -> list[str]:
    """Return the shortest prefix of `lines` that has `n_words`."""
    prefix = []
    for line in lines:
        prefix.append(line)
        n_words -= len(line.split())
        if n_words <= 0:
            break
    return prefix


def read_news(context: BenchmarkContext, lang: str) -> list[str]:
    """Return the last `LARGE_INPUT_WORDS` words of a language's news, in reverse order of lines."""
    return take_lines(read_raw_lines(context.sources.data_directory, NEWS_CORPORA[lang][0])[::-1], LARGE_INPUT_WORDS)


def measure_milliseconds(timer: Timer, texts: Sequence[str], interface: str) -> float:
    """Return the median time of a call with one of `texts`, after one that warms up."""
    durations = [timer([text]) for text in texts[: 2 if interface in ("CLI", "Ray Data") else 10]]
    return 1000 * statistics.median(durations[1:])


def select_sentences(lines: Sequence[str]) -> list[str]:
    return [line for line in lines[:1000] if 10 <= len(line.split()) <= 20]


def measure_kind(context: BenchmarkContext, model_name: object, lines: Sequence[str]) -> Figures:
    sentences = select_sentences(lines)
    articles = [" ".join(take_lines(lines[100 * run :], ARTICLE_WORDS)) for run in range(10)]
    with open_timers(model_name, context.sources.work_directory) as timers:
        timers["API"](sentences[-1:])
        calibration_seconds = timers["API"](take_lines(lines[::-1], CALIBRATION_WORDS))
        large_input = take_lines(lines, MAX_SECONDS * CALIBRATION_WORDS / calibration_seconds)
        return {
            interface: (
                measure_milliseconds(timer, sentences, interface),
                measure_milliseconds(timer, articles, interface),
                count_words(large_input) / timer(large_input) / 1000,
            )
            for interface, timer in timers.items()
        }


def measure_feature(context: BenchmarkContext, feature: Feature, lines: list[str]) -> Figures:
    sentences = [feature.make_texts([sentence])[0] for sentence in select_sentences(lines)]
    warm_up_input = feature.make_texts(lines[:2000])
    small_input = feature.make_texts(take_lines(lines[::-1], LARGE_INPUT_WORDS / 10))
    large_input = feature.make_texts(lines)
    figures: Figures = {}
    with open_timers(feature.model_name, context.sources.work_directory, **feature.options) as timers:
        for interface, timer in timers.items():
            milliseconds = measure_milliseconds(timer, sentences, interface)
            timer(warm_up_input)  # Loads what a sentence does not need.
            small_seconds = timer(small_input)
            seconds = timer(large_input)
            figures[interface] = milliseconds, count_words(large_input) / seconds / 1000, seconds / small_seconds
    return figures


def format_tables(metrics: Sequence[str], results: dict[str, Figures]) -> TableRows:
    """Yield a table for each of `metrics`, with a row for each of `results`."""
    for index, metric in enumerate(metrics):
        yield metric, *INTERFACES
        for row_name, figures in results.items():
            rounded = {interface: float(f"{values[index]:.2g}") for interface, values in figures.items()}
            yield row_name, *(f"{rounded[name]:,g}" if name in rounded else "–" for name in INTERFACES)


def measure_kinds(context: BenchmarkContext) -> TableRows:
    lines = read_news(context, "bn")
    models = train_models(context)
    with connected(n_cpus=1):
        results = {f"`{kind}`": measure_kind(context, model_name, lines) for kind, model_name in models.items()}
    return format_tables(KIND_METRICS, results)


def measure_features(context: BenchmarkContext) -> TableRows:
    lines = read_news(context, "bn")
    unreserved_lines = lines[HELD_OUT_LINES["bn-news"] :]
    entities = chain(*namkosh.load("bn", amounts=False).tag_many(unreserved_lines))
    names = {entity.name: entity.label for entity in entities}
    names_path = context.sources.work_directory / "names.tsv"
    names_path.write_text("".join([f"{name}\t{label}\n" for name, label in names.items()][:LISTED_NAME_COUNT]), "utf-8")
    other_news = [read_news(context, lang) for lang in ("as", "si", "hi")]

    def mix_languages(texts: list[str]) -> list[str]:
        parts = [take_lines(news, count_words(texts) / 4) for news in (texts, *other_news)]
        return random.Random(0).sample([*chain(*parts)], sum(map(len, parts))) if len(texts) > 1 else texts

    features = {
        "Defaults": Feature({}),
        "`auto`, on four languages": Feature({}, mix_languages, "auto"),
        "A date for each text": Feature({"date": "2024-05-08"}),
        "All labels": Feature({"labels": "all"}),
        "Nested names": Feature({"nested": True}),
        f"A list of {LISTED_NAME_COUNT:,} names": Feature({"names": str(names_path)}),
        "Lines wrapped at 70": Feature({}, lambda texts: [textwrap.fill(text, 70) for text in texts]),
        "All in one text": Feature({}, lambda texts: ["\n\n".join(texts)]),
    }
    with connected(n_cpus=1):
        results = {name: measure_feature(context, feature, lines) for name, feature in features.items()}
    return format_tables(FEATURE_METRICS, results)
