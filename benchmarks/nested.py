"""The tables of docs/benchmarks/nested.md.

python -m benchmarks.nested --data DIR --work DIR [TABLE ...]

Models are kept in the work directory, and one that is already there is only scored.
"""

import random
import shutil
import sys
import time
from itertools import islice
from pathlib import Path
from typing import Any

import namkosh
from benchmarks.tables import Directories, TableRows, print_tables
from namkosh.corpus import read_examples
from namkosh.evaluation import Scores
from namkosh.io.files import read_lines
from namkosh.io.model_directory import BUNDLED_MODELS_DIRECTORY
from recipes.sources import HELD_OUT_LINES

XLM_R = {"encoder": "hf:FacebookAI/xlm-roberta-base", "frozen_layers": 6, "epochs": 2, "learning_rate": 1.2e-4}
DECODER_BUDGET = {"epochs": 3}
DECODER_VARIANTS: dict[str, dict[str, Any]] = {
    "spans": {},
    "bubbles": {"decoder": "bubbles"},
    "bubbles-alpha-0": {"decoder": "bubbles", "alpha": 0},
    "bubbles-no-pointer": {"decoder": "bubbles", "pointer": False},
}
NEWS_PATHS = {
    "bn": "raw/bn-news.txt.gz",
    "as": "raw/as-news.txt.gz",
    "si": "raw/si-news-2021.txt.gz",
    "hi": "corpora/hi-hiner/collapsed-validation.conll",
}
NESTED_HEADER: list[object] = ["Model", "Dev", "Test", "Head word", "Boundary", "Type", "Outer", "Inner"]


def unpack_nerel(directories: Directories) -> Path:
    directory = directories.work / "NEREL-v1.1"
    if not directory.exists():
        shutil.unpack_archive(directories.data / "nested/ru-nerel/NEREL-v1.1.tar.gz", directories.work, filter="data")
    return directory


def train_and_evaluate(directory: Path, kind: str, path_template: str, lang: str, **settings: Any) -> list[Scores]:
    """Return the dev and test scores of the model in `directory`. `path_template` has `{}` for the corpus's split."""
    train, dev, test = map(path_template.format, ("train", "dev", "test"))
    if not directory.exists():
        start_time = time.process_time()
        namkosh.train(kind, train, dev=dev, lang=lang, output=directory, **settings)
        print(f"{directory.name} took {(time.process_time() - start_time) / 60:.1f} CPU minutes", file=sys.stderr)
    return [namkosh.evaluate(corpus, directory) for corpus in (dev, test)]


def measure_nested_model(directories: Directories, name: str, path_template: str = "", **settings: Any) -> list[object]:
    """Return the row of `NESTED_HEADER` for a model, by default on NEREL."""
    path_template = path_template or f"{unpack_nerel(directories)}/{{}}"
    dev, test = train_and_evaluate(directories.work / name, "nested", path_template, "xx", **settings)
    nested = test.nested
    rates = (dev.strict, test.strict, nested.head_word, nested.boundary, nested.type, nested.outer, nested.inner)
    return [name, *(rate.f1 for rate in rates)]


def measure_defaults(directories: Directories) -> TableRows:
    yield NESTED_HEADER
    yield measure_nested_model(directories, "default")
    yield measure_nested_model(directories, "danplus", f"{directories.data}/nested/da-danplus/da_news_{{}}.tsv")


def measure_pretrained_encoder(directories: Directories) -> TableRows:
    yield NESTED_HEADER
    yield measure_nested_model(directories, "xlm-r", **XLM_R)


def measure_decoders(directories: Directories) -> TableRows:
    yield NESTED_HEADER
    for name, settings in DECODER_VARIANTS.items():
        yield measure_nested_model(directories, name, **DECODER_BUDGET, **settings)


def measure_flat_sinhala(directories: Directories) -> TableRows:
    yield ["Model", "Strict", "Boundary", "Type"]
    path_template = f"{directories.data}/splits/si-multiner/{{}}.conll"
    vector_file = BUNDLED_MODELS_DIRECTORY / "si/tagger/scorer/vectors.safetensors"
    for suffix, settings in (("", {}), ("-vectors", {"vector_file": vector_file})):
        for kind in ("crf", "nested"):
            _, test = train_and_evaluate(directories.work / f"si-{kind}{suffix}", kind, path_template, "si", **settings)
            yield [kind + suffix, test.strict.f1, test.exact.f1, test.type.f1]


def time_tagging(model: namkosh.Model, text: str) -> float:
    """Return the best CPU time of tagging `text`, over at least one second of runs."""
    durations: list[float] = []
    while sum(durations) < 1:
        start_time = time.process_time()
        model.tag(text)
        durations.append(time.process_time() - start_time)
    return min(durations)


def measure_scaling(directories: Directories) -> TableRows:
    yield ["Model", "µs a word, 10,000 words", "100,000", "With no full stops: 10,000", "100,000"]
    measure_nested_model(directories, "default")
    russian_words = " ".join(example.text for example in read_examples(unpack_nerel(directories) / "train")).split()
    bengali_words = " ".join(islice(read_lines(directories.data / NEWS_PATHS["bn"]), 20_000)).split()
    for name, model, words in (
        ("default", namkosh.load(directories.work / "default"), russian_words),
        ("bn", namkosh.load("bn", kb=False), bengali_words),
        ("bn, nested", namkosh.load("bn", nested=True, kb=False), bengali_words),
    ):
        model.tag(" ".join(words[:1000]))
        row: list[object] = [name]
        for deleted_characters in ("", ".!?।…"):
            for word_count in (10_000, 100_000):
                text = " ".join(words[:word_count]).translate(str.maketrans("", "", deleted_characters))
                row.append(f"{time_tagging(model, text) / word_count * 1e6:.2f}")
        yield row


def sample_inner_entities(directories: Directories) -> TableRows:
    """List 25 distinct results of `nested=True` per language, for a reader to judge."""
    yield ["Language", "Outer entity", "Inner entity", "Label", "Correct?"]
    for lang, path in NEWS_PATHS.items():
        texts = [example.text for example in read_examples(directories.data / path)]
        del texts[len(texts) - HELD_OUT_LINES.get(Path(path).name.removesuffix(".txt.gz"), 0) :]
        random.Random(0).shuffle(texts)
        rows: dict[tuple[str, str], list[object]] = {}
        # The even-numbered texts were used to set the thresholds.
        for entities in namkosh.load(lang, nested=True).tag_many(texts[1::2][-3000:]):
            outer = None
            for entity in entities:
                if outer and entity.end <= outer.end:
                    rows.setdefault((outer.name, entity.name), [lang, outer.text, entity.text, entity.label, ""])
                else:
                    outer = entity
        yield from random.Random(7).sample(list(rows.values()), 25)


TABLES = {
    "default": measure_defaults,
    "pretrained": measure_pretrained_encoder,
    "decoders": measure_decoders,
    "sinhala": measure_flat_sinhala,
    "speed": measure_scaling,
    "inner": sample_inner_entities,
}

if __name__ == "__main__":
    print_tables(__doc__, TABLES)
