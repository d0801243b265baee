"""The papers' comparisons of the classic kinds: python -m benchmarks.papers --data DIR --work DIR [TABLE ...]"""

import argparse
import logging
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from statistics import mean

from msgspec.structs import replace

import namkosh
from namkosh.architectures.crf.config import CrfConfig
from namkosh.architectures.crf.fitting import build_word_features
from namkosh.architectures.crf.pos_training import build_pos_features
from namkosh.architectures.crf.stacking import StackedTaggers
from namkosh.architectures.gazetteer import training as gazetteer_training
from namkosh.architectures.gazetteer.config import GazetteerConfig
from namkosh.architectures.levels.hierarchy import MULTICONER_PARENTS
from namkosh.core.annotation import Corpus
from namkosh.corpus import compute_fingerprint, read_corpus
from namkosh.languages import get_language
from namkosh.training.context import TrainingContext
from recipes.sources import Sources

type TableRows = Iterator[list[object]]

SPLITS = ("as-asner", "bn-rifat", "si-multiner")
MAX_FOLD_SENTENCES = 2000


def measure_kinds(options: argparse.Namespace) -> TableRows:
    """Score each classic kind on each split's test set, after training on that split alone."""
    yield ["System", *SPLITS]
    systems = [
        *((kind, {}) for kind in ("rules", "gazetteer", "hmm", "crf", "hybrid")),
        ("hmm", {"smoothing": 0.001, "spelling": 0}),
        ("hybrid", {"advisers": "", "keep": "all"}),
        ("hybrid", {"order": "gazetteer-first"}),
        ("hybrid", {"order": "hmm-then-rules"}),
    ]
    for kind, settings in systems:
        row: list[object] = [" ".join([kind, *(f"{key}={value}" for key, value in settings.items())])]
        for split in SPLITS:
            train, dev, test = (options.data / "splits" / split / f"{name}.conll" for name in ("train", "dev", "test"))
            model = namkosh.train(kind, train, dev=dev, lang=split[:2], output=options.work / "model", **settings)
            row.append(namkosh.evaluate(test, model=model).strict.f1)
        yield row


def measure_folds(options: argparse.Namespace) -> TableRows:
    """Cross-validate as the Assamese chapter does, on sentences spread evenly over each language's training file."""
    corpus_paths = {
        "as": "splits/as-asner/train.conll",
        "bn": "splits/bn-rifat/train.conll",
        "hi": "corpora/hi-ilner/Hindi-train.txt",
    }
    kinds = ("crf", "hmm", "hybrid")
    yield ["Language", *kinds]
    for language_code, path in corpus_paths.items():
        examples = read_corpus(options.data / path).examples
        sample_size = min(len(examples), MAX_FOLD_SENTENCES)
        corpus = Corpus.from_examples(examples[index * len(examples) // sample_size] for index in range(sample_size))
        runs = (namkosh.cross_validate(kind, corpus, lang=language_code, n_folds=3) for kind in kinds)
        yield [language_code, *(mean(scores.strict.f1 for scores in fold_scores) for fold_scores in runs)]


def remove_shared_sentences(corpus: Corpus, other: Corpus) -> Corpus:
    fingerprints = {compute_fingerprint(example.text) for example in other.examples}
    return Corpus.from_examples(
        example for example in corpus.examples if compute_fingerprint(example.text) not in fingerprints
    )


def measure_feature_ablation(options: argparse.Namespace) -> TableRows:
    """Reproduce BanglaCoNER's table 1: train on MultiCoNER 2023 with 2022's labels, and score on 2022's dev set."""
    corpora_directory = options.data / "corpora"
    mapping = {child: parent.replace("MED", "PROD") for child, parent in MULTICONER_PARENTS.items()}
    mapping |= dict.fromkeys(("PublicCorp", "PrivateCorp", "AerospaceManufacturer", "CarManufacturer"), "CORP")
    full_train = read_corpus(corpora_directory / "bn-multiconer2023/clean-bn-train.conll", mapping=mapping)
    dev = read_corpus(corpora_directory / "bn-multiconer2022/bn_dev.conll")
    train = remove_shared_sentences(full_train, dev)
    raw_paths = () if options.vectors else tuple(Sources(options.data, options.work).export_raw_files("bn"))
    context = TrainingContext((train,), dev, get_language("bn"), raw_paths)
    yield [f"Features ({len(train.examples):,} of {len(full_train.examples):,} sentences)", "F1"]

    pos_features = [build_pos_features(context, options.pos)]
    lists_only = GazetteerConfig(lists=(options.data / "gazetteers/bn-multiconer",), min_count=len(train.examples))
    gazetteer_trainers = {"gazetteer": partial(gazetteer_training.train_tagger, config=lists_only)}
    disabled = dict.fromkeys(("digits", "length", "clues", "designations", "verbs", "vectors"), False)
    with_suffixes = CrfConfig(window=0, prefixes=0, stems=0, clusters=(), scheme="IOB2", **disabled)
    with_neighbors = replace(with_suffixes, window=2)
    with_prefixes = replace(with_neighbors, prefixes=5)
    with_clusters = replace(with_prefixes, clusters=(64, 256), vector_file=options.vectors)
    for row_name, config, base_trainers in (
        ("POS, suffixes", with_suffixes, {}),
        ("POS, suffixes, neighbours", with_neighbors, {}),
        ("The same with gazetteers", with_neighbors, gazetteer_trainers),
        ("POS, prefixes, suffixes, neighbours", with_prefixes, {}),
        ("The same with clusters", with_clusters, {}),
    ):
        stack = StackedTaggers(context, base_trainers)
        tagger = stack.fit_crf(context, config, build_word_features(context, config), pos_features)
        yield [row_name, context.compute_dev_f1(tagger)]


def measure_levels(options: argparse.Namespace) -> TableRows:
    """Compare two levels with one CRF over MultiCoNER 2023's fine types, on the dev sentences that are not in train."""
    directory = options.data / "corpora/bn-multiconer2023"
    train = read_corpus(directory / "clean-bn-train.conll")
    dev = remove_shared_sentences(read_corpus(directory / "clean-bn-dev.conll"), train)
    yield [f"System ({len(dev.examples)} dev sentences)", "F1"]
    for kind, settings in (("crf", {"scheme": "IOB2"}), ("levels", {"pos": options.pos})):
        model = namkosh.train(kind, train, dev=dev, lang="bn", output=options.work / kind, **settings)
        yield [kind, namkosh.evaluate(dev, model=model).strict.f1]


TABLES = {
    "kinds": measure_kinds,
    "folds": measure_folds,
    "ablation": measure_feature_ablation,
    "levels": measure_levels,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", help=f"any of {', '.join(TABLES)}; all by default")
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--work", type=Path, required=True, help="a directory for models")
    parser.add_argument("--vectors", type=Path, help="Bengali word vectors, to save training them on the raw text")
    parser.add_argument("--pos", type=Path, help="a model whose part-of-speech tagger can be reused")
    options = parser.parse_args()
    options.pos = options.pos or options.data / "pos/bn-nltr"
    logging.basicConfig(level=logging.ERROR)
    for table_name in options.tables or TABLES:
        for row in TABLES[table_name](options):
            cells = (f"{100 * cell:.1f}" if isinstance(cell, float) else str(cell) for cell in row)
            print("|", " | ".join(cells), "|", flush=True)
        print()


if __name__ == "__main__":
    main()
