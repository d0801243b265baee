"""bnlp and spaCy, trained on a split and run as their users run them. This runs in their environment, not Namkosh's.

    python -m benchmarks.peers train PEER SPLIT MODEL    saves the model, and its test set tags as predicted.conll
    python -m benchmarks.peers time PEER MODEL TEXT      prints the seconds that tagging each line of TEXT takes
    python -m benchmarks.peers tag PEER MODEL TEXT       prints the tags

bnlp's released model needs a download, so a CRF is trained with its features. spaCy has no Bengali model, and gets the
NER pipeline that `spacy init config` recommends for efficiency.
"""

import contextlib
import pickle
import sys
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any
from unittest import mock

BATCH_SIZE = 256


def read_conll_sentences(path: Path) -> list[list[tuple[str, str]]]:
    """Return each sentence of a two-column CoNLL file as pairs of word and tag."""
    blocks = path.read_text(encoding="utf-8").strip().split("\n\n")
    return [[(row.partition("\t")[0], row.rpartition("\t")[2]) for row in block.splitlines()] for block in blocks]


def import_bnlp() -> Any:
    with mock.patch("nltk.download"), contextlib.redirect_stdout(sys.stderr):  # The import would start a download.
        import bnlp
    return bnlp


def train_bnlp(split_directory: Path, model_directory: Path) -> Iterable[Iterable[str]]:
    import sklearn_crfsuite

    extract_features = import_bnlp().utils.utils.transform_to_dataset
    model = sklearn_crfsuite.CRF()
    model.fit(*extract_features(read_conll_sentences(split_directory / "train.conll")))
    (model_directory / "model.pkl").write_bytes(pickle.dumps(model))
    return model.predict(extract_features(read_conll_sentences(split_directory / "test.conll"))[0])


def train_spacy(split_directory: Path, model_directory: Path) -> Iterable[Iterable[str]]:
    import spacy
    from spacy.cli.init_config import init_config
    from spacy.cli.train import train
    from spacy.tokens import Doc, DocBin

    vocabulary = spacy.blank("bn").vocab
    overrides = {}
    for split in ("train", "dev"):
        sentences = read_conll_sentences(split_directory / f"{split}.conll")
        columns = (zip(*sentence, strict=True) for sentence in sentences)
        path = model_directory / f"{split}.spacy"
        DocBin(docs=(Doc(vocabulary, list(words), ents=list(tags)) for words, tags in columns)).to_disk(path)
        overrides[f"paths.{split}"] = str(path)
    init_config(lang="bn", pipeline=["ner"], optimize="efficiency").to_disk(model_directory / "config.cfg")
    train(model_directory / "config.cfg", model_directory, overrides=overrides)
    nlp = spacy.load(model_directory / "model-best")
    test_sentences = read_conll_sentences(split_directory / "test.conll")
    docs = nlp.pipe(Doc(nlp.vocab, [word for word, _ in sentence]) for sentence in test_sentences)
    return ([f"{token.ent_iob_}-{token.ent_type_}".rstrip("-") for token in doc] for doc in docs)


def train_peer(peer: str, split_directory: Path, model_directory: Path) -> None:
    model_directory.mkdir(parents=True, exist_ok=True)
    predictions = {"bnlp": train_bnlp, "spacy": train_spacy}[peer](split_directory, model_directory)
    with (model_directory / "predicted.conll").open("w", encoding="utf-8") as file:
        for sentence, tags in zip(read_conll_sentences(split_directory / "test.conll"), predictions, strict=True):
            file.writelines(f"{word}\t{tag}\n" for (word, _), tag in zip(sentence, tags, strict=True))
            file.write("\n")


def load_peer(peer: str, model_directory: Path) -> Callable[[list[str]], list[Any]]:
    """Return a function that tags a list of lines."""
    if peer == "bnlp":
        tagger = import_bnlp().BengaliNER(str(model_directory / "model.pkl"))
        return lambda lines: [tagger.tag(line) for line in lines]
    import spacy

    nlp = spacy.load(model_directory / "model-best")
    return lambda lines: [
        [(entity.start_char, entity.end_char, entity.label_) for entity in doc.ents]
        for doc in nlp.pipe(lines, batch_size=BATCH_SIZE)
    ]


def run_peer(command: str, peer: str, model_directory: Path, text_path: Path) -> None:
    tag_lines = load_peer(peer, model_directory)
    lines = text_path.read_text(encoding="utf-8").splitlines()
    if command == "tag":
        print(tag_lines(lines))
        return
    tag_lines(lines[:1])
    start_time = time.perf_counter()
    for start in range(0, len(lines), BATCH_SIZE):  # Results are discarded at once, as in Namkosh's timing.
        tag_lines(lines[start : start + BATCH_SIZE])
    print(time.perf_counter() - start_time)


def main(command: str, peer: str, *paths: str) -> None:
    if command == "train":
        train_peer(peer, *map(Path, paths))
    else:
        run_peer(command, peer, *map(Path, paths))


if __name__ == "__main__":
    main(*sys.argv[1:])
