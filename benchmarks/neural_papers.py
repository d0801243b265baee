"""The tables of docs/benchmarks/neural.md: the experiments of Lima et al. and of BanglaCoNER, on bn-rifat.

python -m benchmarks.neural_papers --data DIR --work DIR [TABLE ...]

Models and their rows are kept in the work directory, and a row that is already there is only printed.
"""

import json
import time
from functools import cache
from pathlib import Path
from typing import Any

import namkosh
from benchmarks.tables import Directories, TableRows, print_tables
from namkosh.architectures.recurrent.training import compute_vector_coverage
from namkosh.core.annotation import Corpus
from namkosh.corpus import read_corpus
from namkosh.features.vectors import WordVectors
from namkosh.text import get_default_tokenizer
from namkosh.text.spans import tokenize_examples
from recipes.sources import Sources

RECURRENT_BUDGET = {"epochs": 8}
RECURRENT_VARIANTS: dict[str, dict[str, Any]] = {
    "bgru-cnn-crf": {},
    "blstm-cnn-crf": {"cell": "lstm"},
    "bgru-crf": {"cnn": False},
    "blstm-crf": {"cell": "lstm", "cnn": False},
    "bgru-cnn": {"crf": False},
    "blstm-cnn": {"cell": "lstm", "crf": False},
    "blstm-cnn-dropout": {"cell": "lstm", "crf": False, "recurrent_dropout": 0.25},
    "bgru": {"cnn": False, "crf": False},
    "blstm": {"cell": "lstm", "cnn": False, "crf": False},
}
TRANSFORMER_BUDGET = {"epochs": 2, "frozen_layers": 6, "learning_rate": 1e-4, "precision": "int8"}
TRANSFORMER_VARIANTS: dict[str, dict[str, Any]] = {
    "reduced": {},
    "context": {"context": 24},
    "class-weights": {"class_weights": True},
    "oversampling": {"oversample": "ORG,TIM"},
}
HEADER: list[object] = ["Model", "Dev F1", "Test F1", "Training, CPU minutes", "Words a second", "Vector coverage"]
VECTORS_PATH = "tagger/scorer/vectors.safetensors"


@cache
def read_split(data_directory: Path, split: str) -> Corpus:
    return read_corpus(data_directory / f"splits/bn-rifat/{split}.conll")


def get_raw_paths(directories: Directories, name_part: str = "") -> list[Path]:
    return [path for path in Sources(*directories).export_raw_files("bn") if name_part in path.name]


def measure_model(directories: Directories, name: str, kind: str, **options: Any) -> list[object]:
    """Return the row of `HEADER` for the model `name`, training it if necessary."""
    model_directory = directories.work / name
    row_path = directories.work / f"{name}.json"
    if not row_path.exists():
        train, dev, test = (read_split(directories.data, split) for split in ("train", "dev", "test"))
        start_time = time.process_time()
        model = namkosh.train(kind, train, dev=dev, lang="bn", output=model_directory, **options)
        training_minutes = (time.process_time() - start_time) / 60
        f1_scores = [namkosh.evaluate(corpus, model=model).strict.f1 for corpus in (dev, test)]
        start_time = time.process_time()
        list(model.predict_examples(test.examples))
        speed = sum(len(example.tokens or ()) for example in test.examples) / (time.process_time() - start_time)
        coverage: float | str = ""
        if (model_directory / VECTORS_PATH).exists():
            batch = tokenize_examples(train.examples, get_default_tokenizer())
            coverage = compute_vector_coverage(WordVectors.load(model_directory / VECTORS_PATH), batch)
        row_path.write_text(json.dumps([name, *f1_scores, f"{training_minutes:.1f}", f"{speed:,.0f}", coverage]))
    return list(json.loads(row_path.read_text()))


def measure_defaults(directories: Directories) -> TableRows:
    yield HEADER
    yield measure_model(directories, "recurrent", "recurrent", raw=get_raw_paths(directories))
    yield measure_model(directories, "transformer", "transformer")


def measure_recurrent_variants(directories: Directories) -> TableRows:
    """Measure the paper's nine models, with the default model's fastText vectors, and their vote."""
    yield HEADER
    measure_model(directories, "recurrent", "recurrent", raw=get_raw_paths(directories))
    vector_file = directories.work / "recurrent" / VECTORS_PATH
    for name, settings in RECURRENT_VARIANTS.items():
        yield measure_model(directories, name, "recurrent", vector_file=vector_file, **RECURRENT_BUDGET, **settings)
    yield measure_model(directories, "vote", "vote", models=[directories.work / name for name in RECURRENT_VARIANTS])


def measure_embeddings(directories: Directories) -> TableRows:
    """Measure the other word vectors. The row for fastText is the first of the recurrent variants."""
    yield HEADER
    raw_paths = get_raw_paths(directories)
    for method in ("cbow", "skipgram", "glove"):
        yield measure_model(directories, method, "recurrent", raw=raw_paths, embedding=method, **RECURRENT_BUDGET)
    wikipedia_paths = get_raw_paths(directories, "wikipedia")
    yield measure_model(directories, "fasttext-wikipedia", "recurrent", raw=wikipedia_paths, **RECURRENT_BUDGET)
    yield measure_model(directories, "no-vectors", "recurrent", **RECURRENT_BUDGET)


def measure_transformer_variants(directories: Directories) -> TableRows:
    yield HEADER
    for name, settings in TRANSFORMER_VARIANTS.items():
        raw_paths = get_raw_paths(directories, "wikipedia") if "context" in settings else []
        yield measure_model(directories, name, "transformer", raw=raw_paths, **TRANSFORMER_BUDGET, **settings)


TABLES = {
    "defaults": measure_defaults,
    "recurrent": measure_recurrent_variants,
    "embeddings": measure_embeddings,
    "transformer": measure_transformer_variants,
}

if __name__ == "__main__":
    print_tables(__doc__, TABLES)
