"""Knowledge distillation: selecting raw sentences for a teacher, and computing and caching its labels."""

import hashlib
from collections.abc import Iterator, Mapping, Sequence
from itertools import batched
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from namkosh.architectures.crf.config import CrfConfig
from namkosh.architectures.crf.fitting import fit_crf
from namkosh.components.base import Tagger
from namkosh.components.chain import ChainTagger
from namkosh.components.serialization import SavedModel
from namkosh.core.array_types import Float32Array, HashArray, Int32Array
from namkosh.core.progress import show_progress, track_progress
from namkosh.corpus import compute_fingerprint
from namkosh.decoding.tagset import TagSet
from namkosh.errors import NamkoshError, require_extra
from namkosh.features.vectors import compute_pattern_hashes
from namkosh.features.words import WordFeatures
from namkosh.io.files import write_atomically
from namkosh.io.model_directory import BUNDLED_MODELS
from namkosh.io.tensors import read_tensors, write_tensors
from namkosh.text.batch import Batch, Tokenizer
from namkosh.text.characters import LETTER, SCRIPT_FLAGS
from namkosh.training.context import TrainingContext

_MAX_SENTENCE_LENGTH = 100
_RANDOM_FRACTION = 0.3
_LENGTH_SMOOTHING = 8
"""Tokens added to a sentence's length when its scores are averaged, so that very short sentences do not rank first."""
_SENTENCES_PER_SHARD = 1000


def select_sentences(context: TrainingContext, features: WordFeatures, word_count: int) -> list[str]:
    """Select distinct raw sentences with at most `word_count` tokens in total, none of them in dev or in the gold.

    Most are those with the most words that a quick CRF takes for names and that earlier sentences lack. The rest are
    random, so that the student also sees how rare names are. Any prefix of the result is a valid selection too.
    """
    selection_model = _train_selection_model(context, features)
    seen_fingerprints = {compute_fingerprint(example.text) for example in (*context.dev.examples, *context.examples)}
    script_flag = SCRIPT_FLAGS.get(context.language.script, LETTER)
    texts: list[str] = []
    lengths = []
    token_hashes = []
    entity_probabilities = []
    for raw_batch in track_progress(context.iter_raw_batches(), "Looking for new names"):
        is_candidate = np.diff(raw_batch.tokens.sentence_offsets) <= _MAX_SENTENCE_LENGTH
        for sentence, text in enumerate(_iter_sentence_texts(raw_batch)):
            text_fingerprint = compute_fingerprint(text)
            is_candidate[sentence] &= text_fingerprint not in seen_fingerprints
            seen_fingerprints.add(text_fingerprint)
            if is_candidate[sentence]:
                texts.append(text)
        batch = raw_batch.select_sentences(is_candidate)
        lengths.append(np.diff(batch.tokens.sentence_offsets))
        token_hashes.append(compute_pattern_hashes(batch.words)[batch.tokens.word_ids])
        is_in_script = batch.words.flags[batch.tokens.word_ids] & script_flag != 0
        entity_probabilities.append(np.where(is_in_script, 1 - selection_model.compute_marginals(batch)[:, 0], 0))
    if not texts:
        return []
    sentence_lengths = np.concatenate(lengths)
    rng = np.random.default_rng(context.seed)
    order = _rank_sentences(sentence_lengths, np.concatenate(token_hashes), np.concatenate(entity_probabilities), rng)
    return [texts[sentence] for sentence in order[sentence_lengths[order].cumsum() <= word_count]]


def _train_selection_model(context: TrainingContext, features: WordFeatures) -> ChainTagger:
    templates = [
        template._replace(window_radius=2 if template.feature in ("word", "clue") else 0)
        for template in features.templates
    ]
    window_features = WordFeatures(templates, features.lexicons, features.vectors)
    return fit_crf(context, CrfConfig(scheme="IOB2", iterations=30), window_features)


def _iter_sentence_texts(batch: Batch) -> Iterator[str]:
    tokens = batch.tokens
    starts = tokens.starts[tokens.sentence_offsets[:-1]].tolist()
    ends = tokens.ends[tokens.sentence_offsets[1:] - 1].tolist()
    return (batch.text[start:end] for start, end in zip(starts, ends, strict=True))


def _rank_sentences(
    lengths: Int32Array, token_hashes: HashArray, entity_probabilities: Float32Array, rng: np.random.Generator
) -> NDArray[np.intp]:
    """Return the sentence ids in order of selection, which interleaves a ranking by novel names with a random one."""
    reading_ranks = rng.permutation(len(lengths))
    token_scores = entity_probabilities * compute_novelty(token_hashes, reading_ranks.repeat(lengths))
    sentence_scores = np.add.reduceat(token_scores, lengths.cumsum() - lengths) / (lengths + _LENGTH_SMOOTHING)
    score_order = np.argsort(-sentence_scores, kind="stable")
    return interleave_rankings(lengths, score_order, rng.permutation(len(lengths)), _RANDOM_FRACTION)


def interleave_rankings(
    lengths: Int32Array, score_order: NDArray[np.intp], random_order: NDArray[np.intp], random_fraction: float
) -> NDArray[np.intp]:
    """Merge two orders of sentence ids, so that `random_fraction` of any prefix's tokens are from `random_order`."""
    # The smallest word budget with which either ranking selects each sentence.
    budgets = np.empty(len(lengths))
    budgets[score_order] = lengths[score_order].cumsum() / (1 - random_fraction)
    budgets[random_order] = np.minimum(budgets[random_order], lengths[random_order].cumsum() / random_fraction)
    return np.argsort(budgets, kind="stable")


def compute_novelty(token_hashes: HashArray, reading_ranks: NDArray[np.intp]) -> NDArray[np.float64]:
    """Return `1 / k` for the k-th occurrence of each word, in the order of `reading_ranks`. Shape: `(n_tokens,)`.

    A word with under four occurrences is often a typo or a foreign quotation, and is scaled down.
    """
    order = np.lexsort((reading_ranks, token_hashes))
    _, first_indices, counts = np.unique(token_hashes[order], return_index=True, return_counts=True)
    occurrence_numbers = 1 + np.arange(len(order)) - first_indices.repeat(counts)
    novelty = np.empty(len(order))
    novelty[order] = np.minimum(counts / 4, 1).repeat(counts) / occurrence_numbers
    return novelty


class LabelShard(NamedTuple):
    """The teacher's labels of some sentences: one file of the label cache."""

    sentence_hashes: HashArray
    sentence_offsets: Int32Array
    probabilities: NDArray[np.float16]
    """`(n_tokens, n_tags)`"""

    def split_by_sentence(self) -> dict[int, NDArray[np.float16]]:
        """Return the probabilities of each sentence, keyed by its hash."""
        sentence_probabilities = np.split(self.probabilities, self.sentence_offsets[1:-1])
        return dict(zip(self.sentence_hashes.tolist(), sentence_probabilities, strict=True))


_STORED_KEYS = {"sentence_hashes": "marks", "sentence_offsets": "bounds", "probabilities": "rows"}


def _load_teacher(model_name: str, label_mapping: Mapping[str, str]) -> tuple[Tagger, str]:
    """Return the tagger that `model_name` names, and a digest that identifies its predictions."""
    is_hugging_face = model_name.startswith("hf:") or Path(model_name, "config.json").expanduser().is_file()
    if is_hugging_face and model_name not in BUNDLED_MODELS:
        with require_extra("neural", f"--teacher {model_name}"):  # Importing `transformers` takes seconds.
            from namkosh.architectures.transformer.token_classifier import load_token_classifier
        return load_token_classifier(model_name, label_mapping)
    saved_model = SavedModel.load(model_name)
    return saved_model.tagger, saved_model.digest


class Teacher:
    """A source of probabilities over the student's `tag_set`.

    Args:
        model_name: A saved model of any kind, or a Hugging Face token classifier.
        tag_set: The student's tags, which must have the teacher's labels.
        tokenizer: The student's tokenizer.
        label_mapping: New names for a Hugging Face classifier's labels.
    """

    def __init__(
        self, model_name: str, tag_set: TagSet, tokenizer: Tokenizer, label_mapping: Mapping[str, str] | None = None
    ) -> None:
        self._tagger, self._digest = _load_teacher(model_name, label_mapping or {})
        self._tag_set = tag_set
        self._tokenizer = tokenizer
        if set(self._tagger.labels) != set(tag_set.labels):
            teacher_labels = " ".join(self._tagger.labels)
            cause = f"the teacher's labels are {teacher_labels}, but the corpus's are {' '.join(tag_set.labels)}"
            hint = "Rename a label with --map OLD=NEW, drop one with --map OLD=O, or train the teacher on these labels"
            raise NamkoshError(model_name, cause, hint)

    def label_sentences(self, sentences: Sequence[str], cache_directory: Path | None) -> Float32Array:
        """Return `(n_tokens, n_tags)` tag probabilities, reusing this teacher's shards in `cache_directory`."""
        sentence_hashes = [_hash_sentence(sentence) for sentence in sentences]
        probabilities: dict[int, NDArray[np.float16]] = {}
        if cache_directory:
            for path in cache_directory.glob(f"{self._digest}-*.safetensors"):
                probabilities |= LabelShard(**read_tensors(path, _STORED_KEYS)).split_by_sentence()
        uncached = [pair for pair in zip(sentence_hashes, sentences, strict=True) if pair[0] not in probabilities]
        with show_progress("The teacher is labelling sentences", len(uncached)) as advance:
            for pairs in batched(uncached, _SENTENCES_PER_SHARD, strict=False):
                hashes, texts = zip(*pairs, strict=True)
                batch = self._tokenizer(texts, np.ones(len(texts), np.bool_))
                shard = LabelShard(
                    np.array(hashes, np.uint64), batch.tokens.sentence_offsets, self._compute_probabilities(batch)
                )
                probabilities |= shard.split_by_sentence()
                if cache_directory:
                    shard_path = cache_directory / f"{self._digest}-{hashes[0]:016x}.safetensors"
                    with write_atomically(shard_path) as temporary_path:
                        write_tensors(temporary_path, shard._asdict(), _STORED_KEYS)
                advance(len(texts))
        no_tokens = np.empty((0, len(self._tag_set)), np.float32)
        return np.concatenate([no_tokens, *(probabilities[sentence_hash] for sentence_hash in sentence_hashes)])

    def _compute_probabilities(self, batch: Batch) -> NDArray[np.float16]:
        """Return the teacher's marginals if it has the student's tags, and otherwise its spans, one-hot encoded."""
        tagger = self._tagger
        tag_set = self._tag_set
        if isinstance(tagger, ChainTagger) and set(tagger.tag_set.tags) == set(tag_set.tags):
            columns = [tagger.tag_set.tags.index(tag) for tag in tag_set.tags]
            return tagger.compute_marginals(batch)[:, columns].astype(np.float16)
        spans = tagger.predict_spans(batch)
        student_label_ids = np.array([tag_set.labels.index(label) for label in tagger.labels], np.int32)
        tag_ids = tag_set.encode_spans(spans._replace(label_ids=student_label_ids[spans.label_ids]), batch.n_tokens)
        return np.eye(len(tag_set), dtype=np.float16)[tag_ids]


def _hash_sentence(sentence: str) -> int:
    return int.from_bytes(hashlib.blake2b(ascii(sentence).encode(), digest_size=8).digest())
