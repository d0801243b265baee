"""Build the bundled Sinhala part-of-speech tagger, which `analysis.load_parser("si")` loads.

python -m recipes.sinhala_pos --data DIR

A CRF with word vectors is trained on the model-labelled sentences of `pos/si.tsv`. It then tags raw news and comments
for a CRF without vectors, whose least important features are removed until it fits in `MAX_WEIGHT_BYTES`.

`pos/si.tsv` holds no text. A row is a raw file, a line number, a sentence's start and end in that line, its CRC-32,
`train` or `dev`, and `START END TAG` for each token. No native speaker has checked the tags. They are the Universal
ones, and four more that the phrase patterns need:

    NVB        the noun or adjective of a compound verb, as in පත් කළා. It belongs to the verb phrase.
    J_NOUN     a noun that modifies a later one, in its stem or genitive form, as in පොලිස් නිලධාරියා or රටේ නීතිය.
               A `NOUN` is therefore always the head of its phrase.
    J_POSS     a possessive pronoun or name, such as මගේ. It modifies a noun, like an adjective.
    NNP_TITLE  an honorific after a name, such as මහතා. It belongs to the name.
"""

import argparse
import logging
import math
import random
import zlib
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from pathlib import Path

import msgspec
import numpy as np

from namkosh.analysis.clauses import BUNDLED_PARSERS
from namkosh.architectures.crf.config import CrfConfig
from namkosh.architectures.crf.fitting import build_word_features, fit_crf
from namkosh.architectures.crf.model import LinearEmissionModel
from namkosh.architectures.crf.pos_corpus import read_pos_corpus
from namkosh.architectures.crf.pos_tagger import POS_KIND
from namkosh.components.chain import ChainTagger
from namkosh.components.serialization import SavedModel
from namkosh.core.annotation import Corpus, Example, Span
from namkosh.core.version import VERSION
from namkosh.corpus import compute_fingerprint
from namkosh.decoding.tagset import TagSet
from namkosh.io.files import read_lines
from namkosh.io.model_directory import BUNDLED_MODELS_DIRECTORY
from namkosh.languages import get_language
from namkosh.text import segment
from namkosh.training.context import TrainingContext
from recipes.sources import HELD_OUT_LINES

logger = logging.getLogger(__name__)

LABELS_PATH = Path(__file__).parent / "pos" / "si.tsv"
TEST_SET = "pos/si-ud/si_stb-ud-test.conllu"
RAW_SENTENCE_COUNTS = {"si-comments": 10_000, "si-news-lankadeepa": 5_000, "si-news-2021": 5_000}
"""How many sentences of each raw file the teacher tags."""
MAX_SENTENCE_WORDS = 30
LABELLED_REPEATS = 3
MAX_WEIGHT_BYTES = 1_750_000
TEACHER_CONFIG = CrfConfig(window=1, margin=0, l2=0.1, clusters=(64, 256, 1024), iterations=120)
STUDENT_CONFIG = CrfConfig(vectors=False, clusters=(), window=1, margin=0, l2=1.0, prefixes=4, iterations=80)


@cache
def read_raw_lines(data_directory: Path, name: str) -> list[str]:
    """Return the lines of a raw file, without its end, which is held out for evaluation."""
    lines = list(read_lines(data_directory / "raw" / f"{name}.txt.gz"))
    held_out_count = HELD_OUT_LINES.get(name, math.ceil(len(lines) / 20))
    return lines[:-held_out_count]


def read_labelled_corpus(data_directory: Path, split: str) -> Corpus:
    """Join the rows of `LABELS_PATH` whose split is `train` or `dev` with their text."""
    examples = []
    for row in read_lines(LABELS_PATH):
        name, line_number, start, end, checksum, row_split, *fields = row.split("\t")
        if row_split != split:
            continue
        text = read_raw_lines(data_directory, name)[int(line_number) - 1][int(start) : int(end)]
        if f"{zlib.crc32(text.encode()):08x}" != checksum:
            raise ValueError(f"{name}:{line_number} is not the text that was labelled")
        spans = tuple(Span(int(start), int(end), tag) for start, end, tag in map(str.split, fields))
        examples.append(Example(text, spans, tuple((span.start, span.end) for span in spans)))
    return Corpus.from_examples(examples, split)


def sample_raw_sentences(data_directory: Path, excluded_fingerprints: set[int]) -> Iterator[Example]:
    """Yield distinct, tokenized sentences from random lines of the raw files."""
    seen_fingerprints = set(excluded_fingerprints)
    for name, sentence_count in RAW_SENTENCE_COUNTS.items():
        lines = read_raw_lines(data_directory, name)
        examples: list[Example] = []
        for line in random.Random(0).sample(lines, len(lines)):
            for tokens in segment(line):
                offset = tokens[0][0]
                text = line[offset : tokens[-1][1]]
                fingerprint = compute_fingerprint(text)
                if len(tokens) <= MAX_SENTENCE_WORDS and fingerprint not in seen_fingerprints:
                    seen_fingerprints.add(fingerprint)
                    ranges = tuple((start - offset, end - offset) for start, end in tokens)
                    examples.append(Example(text, (), ranges))
            if len(examples) >= sentence_count:
                break
        yield from examples


def train_crf(context: TrainingContext, config: CrfConfig) -> ChainTagger:
    """Train a CRF that gives each token one tag."""
    tag_set = TagSet("BIOES", ["O", *(f"S-{label}" for label in context.labels)])
    return fit_crf(context, config, build_word_features(context, config), tag_set=tag_set)


def prune_features(tagger: ChainTagger, context: TrainingContext) -> ChainTagger:
    """Keep the features with the most effect on the training text per byte, up to `MAX_WEIGHT_BYTES`."""
    model = tagger.emission_model
    assert isinstance(model, LinearEmissionModel)
    weights = model.weights
    row_counts = np.diff(weights.first_rows, append=len(weights.feature_weights))
    token_hashes = model.word_features.extract_features(context.batch.words)[0][context.batch.tokens.word_ids]
    sorted_hashes = np.sort(token_hashes.ravel())
    hashes = weights.feature_hashes
    frequencies = sorted_hashes.searchsorted(hashes, "right") - sorted_hashes.searchsorted(hashes)
    squared_norms = np.add.reduceat(np.square(weights.feature_weights, dtype=np.float64).sum(1), weights.first_rows)
    feature_bytes = row_counts * weights.feature_weights[0].nbytes + hashes.itemsize + weights.first_rows.itemsize
    ranking = np.argsort(-squared_norms * frequencies / feature_bytes, kind="stable")
    is_kept = np.zeros(len(hashes), np.bool_)
    is_kept[ranking[feature_bytes[ranking].cumsum() <= MAX_WEIGHT_BYTES]] = True
    pruned_weights = weights._replace(
        feature_hashes=hashes[is_kept],
        first_rows=(row_counts[is_kept].cumsum() - row_counts[is_kept]).astype(np.int32),
        feature_weights=weights.feature_weights[is_kept.repeat(row_counts)],
    )
    pruned_model = LinearEmissionModel(model.word_features, pruned_weights, ())
    return ChainTagger(tagger.tag_set, pruned_model, tagger.transitions, tagger.boundary_transitions)


def train_teacher(data_directory: Path, vector_file: Path) -> tuple[ChainTagger, TrainingContext]:
    train, dev = (read_labelled_corpus(data_directory, split) for split in ("train", "dev"))
    context = TrainingContext((train,), dev, get_language("si"))
    teacher = train_crf(context, msgspec.structs.replace(TEACHER_CONFIG, vector_file=vector_file))
    logger.info("Dev accuracy of the teacher: %.1f%%", 100 * context.compute_dev_f1(teacher))
    return teacher, context


def build_tagger(data_directory: Path, vector_file: Path) -> SavedModel:
    teacher, context = train_teacher(data_directory, vector_file)
    # The test set is read only to keep its sentences out of training.
    test_texts = [" ".join(word for word, _ in sentence) for sentence in read_pos_corpus(data_directory / TEST_SET)]
    test_fingerprints = set(map(compute_fingerprint, test_texts))
    labelled_fingerprints = {compute_fingerprint(example.text) for example in context.examples + context.dev.examples}
    if test_fingerprints & labelled_fingerprints:
        raise ValueError(f"{LABELS_PATH} has a sentence of {TEST_SET}")
    raw_examples = list(sample_raw_sentences(data_directory, test_fingerprints | labelled_fingerprints))
    predictions = context.predict_spans(teacher, raw_examples)
    tagged_examples = [replace(example, spans=spans) for example, spans in zip(raw_examples, predictions, strict=True)]
    context = replace(
        context, corpora=(Corpus.from_examples([*context.examples * LABELLED_REPEATS, *tagged_examples]),)
    )
    student = train_crf(context, STUDENT_CONFIG)
    logger.info("Dev accuracy on %s tokens: %.1f%%", context.batch.n_tokens, 100 * context.compute_dev_f1(student))
    student = prune_features(student, context)
    dev_accuracy = context.compute_dev_f1(student)
    logger.info("Dev accuracy after pruning: %.1f%%", 100 * dev_accuracy)
    metadata = {"kind": POS_KIND, "version": VERSION, "seed": context.seed, "dev_f1": dev_accuracy}
    return SavedModel(student, context.language, metadata, np.empty(0, np.uint64))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--data", type=Path, required=True, help="the directory of public data")
    default_vectors = BUNDLED_MODELS_DIRECTORY / "si/tagger/scorer/vectors.safetensors"
    parser.add_argument("--vectors", type=Path, default=default_vectors, help="the teacher's word vectors")
    parser.add_argument("--output", type=Path, default=BUNDLED_PARSERS["si"], help="the model directory to write")
    arguments = parser.parse_args()
    logging.basicConfig(format="%(message)s", level=logging.INFO)
    build_tagger(arguments.data, arguments.vectors).save(arguments.output)


if __name__ == "__main__":
    main()
