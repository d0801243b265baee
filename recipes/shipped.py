"""Rebuild the shipped models: python -m recipes.shipped --data DIRECTORY [LANGUAGE ...]

For each language, a first student learns from the gold, model-labelled and model-written sets, and ranks the raw
sentences by how unsure it is of them. The teacher of `recipes.teacher` labels the first `--rounds` million tokens. The
shipped student learns from those labels, and from the first student's sets.

The word vectors, the teacher, the ranking, the labels and every training's checkpoint are kept in the work directory,
so a second run starts where the first stopped. It uses a GPU if there is one.
"""

import argparse
import logging
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np

from namkosh.architectures.fast.config import FastConfig
from namkosh.architectures.fast.training import build_word_features, train_student
from namkosh.architectures.registry import get_architecture
from namkosh.components.serialization import SavedModel
from namkosh.io.files import write_atomically
from namkosh.io.model_directory import BUNDLED_MODELS_DIRECTORY
from namkosh.languages import get_language
from namkosh.training.context import TrainingContext
from namkosh.training.runner import run_training
from recipes.selection import iter_rounds, rank_sentences
from recipes.sources import LANGUAGES, Sources
from recipes.standoff import CORE_LABELS, LABELS, TextSet, look_up_setting
from recipes.student import add_omitted_spans, build_training_data, concatenate_sets, convert_to_corpus, join_lines
from recipes.teacher.labelling import Teacher
from recipes.vectors import build_vector_file


class StudentRecipe(NamedTuple):
    """How a student is trained."""

    name: str
    config: FastConfig
    repeats: Mapping[str, float]
    """How often a set is seen in an epoch, by its name with or without the language, or else by `gold` or `other`."""


FIRST_STUDENT = StudentRecipe(
    "first",
    FastConfig(
        word_width=64,
        taps=(-5, -3, -1, 0, 1, 3, 5),
        pool_mentions=True,
        max_features=100_000,
        batch_words=3000,
        exit_below=0.03,
        epochs=9,
    ),
    {
        "labelled": 2,
        "written": 0.2,
        "hi-hiner": 0.25,
        "hi-hiner-validation": 0.25,
        "hi-ilner": 0.1,
        "gold": 0.5,
        "other": 1,
    },
)
SHIPPED_STUDENT = StudentRecipe(
    "shipped",
    msgspec.structs.replace(
        FIRST_STUDENT.config,
        word_width=96,
        state_width=48,
        max_features=150_000,
        batch_words=4000,
        dropout=0.03,
        unknown_share=0.15,
        epochs=5,
        keep_last_epoch=True,
    ),
    {
        "labelled": 6,
        "written": 0.5,
        "round0": 1.8,
        "round1": 1.4,
        "round2": 1,
        "hi-ilner": 2.5,
        "hi-hiner": 1.4,
        "hi-hiner-validation": 1.4,
        "as-asner": 10,
        "si-multiner": 7,
        "gold": 4,
        "other": 2,
    },
)
"""A gold corpus with its own conventions is repeated more often, which the scores on its dev set need."""
LANGUAGE_SETTINGS = {
    "hi": {"max_features": 180_000},
    "brx": {"max_features": 30_000, "batch_words": 2000, "dropout": 0.15},
}
"""Hindi's fewer word vectors leave room for more features. Bodo has under half a round of raw text."""
INCOMPLETE_CORPORA = ("bn-rifat", "bn-banglakit")
"""These leave many plain names unmarked. A student would memorize that, and miss those names in similar sentences."""
ROUND_COUNT = 3


def train_model(
    sources: Sources,
    language: str,
    recipe: StudentRecipe,
    raw_sets: Sequence[TextSet] = (),
    teacher: Teacher | None = None,
) -> SavedModel:
    """Train a student on the labelled sets of `language`, and on `raw_sets`, which have a teacher's spans.

    With `teacher`, the names that `INCOMPLETE_CORPORA` omit are added to them.
    """
    labelled_sets = [*sources.read_training_sets(language), *sources.read_written_set(language)]
    context = TrainingContext(
        tuple(convert_to_corpus(text_set, text_set.marked_labels) for text_set in labelled_sets),
        convert_to_corpus(concatenate_sets(sources.read_labelled_dev_sets(language)), CORE_LABELS),
        get_language(language),
        checkpoint_directory=sources.work_directory / "checkpoints" / f"{language}-{recipe.name}",
    )
    text_sets = [
        add_omitted_spans(text_set, teacher.label_texts(text_set))
        if teacher and text_set.name in INCOMPLETE_CORPORA
        else text_set
        for text_set in (*labelled_sets, *raw_sets)
    ]
    repeats = [look_up_setting(recipe.repeats, text_set) for text_set in text_sets]
    data = build_training_data(text_sets, repeats, context.tokenizer)
    config = msgspec.structs.replace(recipe.config, vector_file=build_vector_file(sources, language))
    features = build_word_features(context, config)
    return run_training(
        get_architecture("fast"), context, config, lambda *_: train_student(context, config, features, data)
    )


def select_rounds(sources: Sources, language: str, round_count: int) -> list[TextSet]:
    """Return the first `round_count` rounds of raw text, ranking its sentences on first use."""
    text_sets = list(sources.read_unlabelled_sets(language))
    path = sources.work_directory / "rankings" / f"{language}.npy"
    if not path.exists():
        ranking = rank_sentences(text_sets, train_model(sources, language, FIRST_STUDENT).tagger)
        with write_atomically(path) as temporary_path, temporary_path.open("wb") as file:
            np.save(file, ranking)
    return list(islice(iter_rounds(text_sets, np.load(path)), round_count))


def build_model(sources: Sources, teacher: Teacher, language: str, round_count: int) -> SavedModel:
    """Train the shipped student of `language` on `round_count` rounds of the teacher's labels."""
    raw_sets = [
        join_lines(replace(text_set, spans=teacher.label_texts(text_set), marked_labels=LABELS))
        for text_set in select_rounds(sources, language, round_count)
    ]
    config = msgspec.structs.replace(SHIPPED_STUDENT.config, **LANGUAGE_SETTINGS.get(language, {}))
    return train_model(sources, language, SHIPPED_STUDENT._replace(config=config), raw_sets, teacher)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("languages", nargs="*", default=LANGUAGES, metavar="LANGUAGE", help=" ".join(LANGUAGES))
    parser.add_argument("--data", type=Path, required=True, help="the directory of public data")
    parser.add_argument("--work", type=Path, default=Path("work"))
    parser.add_argument("--output", type=Path, default=BUNDLED_MODELS_DIRECTORY)
    parser.add_argument("--rounds", type=int, default=ROUND_COUNT, help="millions of tokens to label in each language")
    arguments = parser.parse_args()
    logging.basicConfig(level=logging.INFO, format="%(message)s")
    sources = Sources(arguments.data, arguments.work)
    teacher = Teacher(sources)
    for language in arguments.languages:
        build_model(sources, teacher, language, arguments.rounds).save(arguments.output / language)


if __name__ == "__main__":
    main()
