"""`namkosh train`."""

import json
import logging
import statistics
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import namkosh
from namkosh.architectures.registry import ARCHITECTURES
from namkosh.errors import NamkoshError

logger = logging.getLogger(__name__)

KINDS_HELP = "\n\n".join(f"{name}: {architecture.summary}" for name, architecture in ARCHITECTURES.items())


def train_model(  # noqa: PLR0913
    kind: Annotated[str, Argument(help="One of the kinds below.")],
    corpora: Annotated[list[str], Argument(metavar="TRAIN...", help="Labelled files or directories.")],
    lang: Annotated[str, Option(help="bn, as, si, hi, brx, bpy, xx for any language, or a directory of tables.")],
    output: Annotated[Path | None, Option("--output", "-o", help="The model directory.")] = None,
    dev: Annotated[str | None, Option(metavar="FILE", help="Held-out data. Default: a seeded tenth of TRAIN.")] = None,
    raw: Annotated[list[Path] | None, Option(metavar="FILE", help="Unlabelled text. Can be repeated.")] = None,
    seed: Annotated[int, Option(min=0, max=2**31 - 1, help="The random seed.")] = 0,
    setting_pairs: Annotated[
        list[str] | None, Option("--set", metavar="KEY=VALUE", help="One of the kind's settings. Can be repeated.")
    ] = None,
    label_pairs: Annotated[
        list[str] | None,
        Option("--map", metavar="OLD=NEW", help="Rename a label, also of a Hugging Face teacher; O drops it."),
    ] = None,
    format_name: Annotated[str | None, Option("--from", metavar="FORMAT", help="The corpora's format.")] = None,
    teacher: Annotated[
        str | None,
        Option(metavar="NAME|PATH", help="For fast: a model or Hugging Face token classifier that labels --raw."),
    ] = None,
    init: Annotated[str | None, Option(metavar="NAME|PATH", help="For fast: a model to start from.")] = None,
    folds: Annotated[int | None, Option(metavar="N", help="Cross-validate, and print the scores as JSON.")] = None,
) -> None:
    """Train a model on labelled text."""
    from namkosh.corpus import parse_mapping

    if output is None and folds is None:
        raise NamkoshError("train", "--output is missing", "Give --output PATH, or --folds N for scores alone")
    option_pairs = [f"{key}={value}" for key, value in (("teacher", teacher), ("init", init)) if value]
    options: dict[str, Any] = {
        "lang": lang,
        "raw": raw or [],
        "seed": seed,
        "format": format_name,
        "settings": _parse_setting_pairs([*option_pairs, *(setting_pairs or ())]),
        "mapping": parse_mapping(label_pairs or ()),
    }
    if output is not None:
        model = namkosh.train(kind, corpora, output=output, dev=dev, **options)
        logger.info("Saved %s in %s", model.name, output)
    if folds is not None:
        fold_scores = namkosh.cross_validate(kind, corpora, n_folds=folds, **options)
        f1_scores = [scores.strict.f1 for scores in fold_scores]
        summary = {
            "mean_f1": statistics.mean(f1_scores),
            "stdev_f1": statistics.stdev(f1_scores),
            "folds": [scores.to_dict()["strict"] for scores in fold_scores],
        }
        print(json.dumps(summary, ensure_ascii=False))


def _parse_setting_pairs(pairs: Sequence[str]) -> dict[str, str]:
    """Split each `KEY=VALUE`, and reject a key that is given two different values."""
    settings: dict[str, str] = {}
    for pair in pairs:
        key, separator, value = map(str.strip, pair.partition("="))
        if not separator:
            raise NamkoshError(f"--set {pair}", "the setting has no value", "Write --set KEY=VALUE")
        if settings.setdefault(key, value) != value:
            raise NamkoshError(
                f"--set {pair}", f"{key} is already set to {settings[key]}", "Write --set KEY=VALUE once"
            )
    return settings
