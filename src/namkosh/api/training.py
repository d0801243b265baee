"""Training and cross-validation from files. `namkosh train` calls these functions."""

import logging
import os
import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path

from namkosh import evaluation
from namkosh.architectures.registry import get_architecture
from namkosh.core.annotation import Corpus
from namkosh.corpus import read_corpus, read_examples
from namkosh.corpus.files import protect_inputs
from namkosh.errors import NamkoshError
from namkosh.evaluation import Scores
from namkosh.io.files import STANDARD_STREAM, PathLike
from namkosh.io.model_directory import check_replaceable
from namkosh.model import Model, MonolingualModel, load
from namkosh.pipeline.language_checks import load_checked_language
from namkosh.pipeline.pipeline import Pipeline
from namkosh.training.config import iter_input_paths, parse_settings
from namkosh.training.context import TrainingContext
from namkosh.training.data_splits import split_folds, split_train_dev
from namkosh.training.runner import run_training

logger = logging.getLogger(__name__)

type CorpusSource = PathLike | Corpus


def train(  # noqa: PLR0913
    kind: str,
    *corpora: CorpusSource | Sequence[CorpusSource],
    lang: PathLike,
    output: PathLike,
    dev: CorpusSource | None = None,
    raw: PathLike | Sequence[PathLike] = (),
    seed: int = 0,
    mapping: Mapping[str, str] | None = None,
    format: str | None = None,
    settings: Mapping[str, object] | None = None,
    **more_settings: object,
) -> Model:
    """Train a model and save it.

    Args:
        kind: The kind of model, such as `crf` or `fast`.
        *corpora: Labelled files, directories or `Corpus` objects, or lists of them.
        lang: A language code, `xx` for any language, or a directory of language tables.
        output: The model directory. It must be new, or hold a model that has no files or edits of yours.
        dev: Held-out data. By default, a seeded tenth of `corpora`.
        raw: Files of unlabelled text, for word vectors and distillation.
        seed: The random seed. The same seed, data and settings give the same model.
        mapping: New names for the labels of the files, and of a Hugging Face teacher. `O` drops a label.
        format: The format of the files. By default it is detected.
        settings: The kind's settings, as Python values or as strings typed after `--set`.
        **more_settings: Further settings, which override those in `settings`.

    Returns:
        The saved model, loaded from `output`.

    Raises:
        NamkoshError: If an input or setting is invalid, or `output` would overwrite an input.
    """
    architecture = get_architecture(kind)
    trainer = architecture.import_trainer()
    language = load_checked_language(lang)
    config = parse_settings(architecture.import_config_class(), {**(settings or {}), **more_settings})
    sources = _flatten_sources(corpora)
    raw_paths = _check_raw_paths(raw)
    output_directory = Path(output)
    corpus_paths = [source for source in (*sources, dev) if isinstance(source, str | os.PathLike)]
    protect_inputs(output_directory, [*corpus_paths, *raw_paths, *iter_input_paths(config)])
    check_replaceable(output_directory)

    dev_corpus = None if dev is None else _load_corpus(dev, mapping, format)
    split = split_train_dev([_load_corpus(source, mapping, format) for source in sources], dev_corpus, seed)
    resolved_output = output_directory.resolve()
    checkpoint_directory = resolved_output.with_name(f".{resolved_output.name}.checkpoints")
    context = TrainingContext(
        split.train, split.held_out, language, raw_paths, seed, checkpoint_directory, mapping or {}
    )
    run_training(architecture, context, config, trainer).save(output_directory)
    shutil.rmtree(checkpoint_directory, ignore_errors=True)
    return load(output_directory)


def cross_validate(  # noqa: PLR0913
    kind: str,
    *corpora: CorpusSource | Sequence[CorpusSource],
    lang: PathLike,
    n_folds: int,
    raw: PathLike | Sequence[PathLike] = (),
    seed: int = 0,
    mapping: Mapping[str, str] | None = None,
    format: str | None = None,
    settings: Mapping[str, object] | None = None,
    **more_settings: object,
) -> list[Scores]:
    """Score a kind on each fold of the corpora, after training it on the other folds. No model is saved.

    Args:
        kind: The kind of model, such as `crf` or `fast`.
        *corpora: Labelled files, directories or `Corpus` objects, or lists of them.
        lang: A language code, `xx` for any language, or a directory of language tables.
        n_folds: The number of folds, at least 2.
        raw: Files of unlabelled text, for word vectors and distillation.
        seed: The random seed of the folds and of training.
        mapping: New names for the labels of the files, and of a Hugging Face teacher. `O` drops a label.
        format: The format of the files. By default it is detected.
        settings: The kind's settings, as Python values or as strings typed after `--set`.
        **more_settings: Further settings, which override those in `settings`.

    Returns:
        The scores of each fold.
    """
    if n_folds < 2:
        raise NamkoshError(f"--folds {n_folds}", "cross-validation needs two folds or more", "Try --folds 3")
    architecture = get_architecture(kind)
    trainer = architecture.import_trainer()
    language = load_checked_language(lang)
    config = parse_settings(architecture.import_config_class(), {**(settings or {}), **more_settings})
    raw_paths = _check_raw_paths(raw)
    loaded_corpora = [_load_corpus(source, mapping, format) for source in _flatten_sources(corpora)]

    fold_scores = []
    for fold_number, fold in enumerate(split_folds(loaded_corpora, n_folds, seed), 1):
        split = split_train_dev(fold.train, None, seed)
        context = TrainingContext(split.train, split.held_out, language, raw_paths, seed, label_mapping=mapping or {})
        model = MonolingualModel(Pipeline(run_training(architecture, context, config, trainer), kind))
        scores = evaluation.evaluate(fold.held_out, model=model)
        logger.info("Strict F1 on fold %d of %d: %.1f", fold_number, n_folds, 100 * scores.strict.f1)
        fold_scores.append(scores)
    return fold_scores


def _flatten_sources(corpora: Sequence[CorpusSource | Sequence[CorpusSource]]) -> list[CorpusSource]:
    sources: list[CorpusSource] = []
    for item in corpora:
        sources += [item] if isinstance(item, str | os.PathLike | Corpus) else item
    if not sources:
        raise NamkoshError("train", "no corpus was given", "Name one or more labelled files")
    return sources


def _load_corpus(source: CorpusSource, mapping: Mapping[str, str] | None, format_name: str | None) -> Corpus:
    return source if isinstance(source, Corpus) else read_corpus(source, mapping=mapping, format=format_name)


def _check_raw_paths(raw: PathLike | Sequence[PathLike]) -> tuple[Path, ...]:
    """Return `raw` as paths, having checked that each can be read, so that a mistake does not wait for training."""
    paths = tuple(map(Path, [raw] if isinstance(raw, str | os.PathLike) else raw))
    for path in paths:
        is_pipe = path == STANDARD_STREAM or (path.exists() and not path.is_dir())
        if is_pipe and not path.is_file():
            raise NamkoshError(path, "raw text is read more than once, so it cannot be a pipe", "Save it as a file")
        next(read_examples(path), None)
    return paths
