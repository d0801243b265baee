"""Training the `fast` kind on gold labels and on a teacher's labels of raw text."""

import logging
import math
import re
import zlib
from collections import Counter
from collections.abc import Sequence

import numpy as np
import torch

from namkosh.architectures.fast.adaptation import Adaptation, InitialModel, load_initial_model
from namkosh.architectures.fast.config import FastConfig
from namkosh.architectures.fast.dataset import LabelledBatch, TrainingDataset, select_features
from namkosh.architectures.fast.distillation import Teacher, select_sentences
from namkosh.architectures.fast.loss import compute_loss
from namkosh.architectures.fast.model import FastEmissionModel
from namkosh.architectures.fast.torch_module import FastNetwork, NetworkShape
from namkosh.architectures.fast.weights import SUFFIX_TABLE_SIZE
from namkosh.components.chain import ChainTagger
from namkosh.components.softmax import build_softmax_tagger
from namkosh.components.vocabulary import HashVocabulary
from namkosh.core.array_types import Float32Array, HashArray
from namkosh.core.privacy import contains_personal_data
from namkosh.decoding.tagset import TagSet
from namkosh.errors import NamkoshError
from namkosh.features.words import FeatureTemplate, LexiconFeatures, WordFeatures
from namkosh.kernels.simd import get_padded_width
from namkosh.languages import Language
from namkosh.text.batch import Batch
from namkosh.text.normalization import normalize_words
from namkosh.training.calibration import calibrate_tagger
from namkosh.training.context import TrainingContext
from namkosh.training.embeddings.vectors import load_or_train_vectors
from namkosh.training.neural.loop import Schedule, TrainingTask, train_module
from namkosh.training.neural.optimizers import RowwiseRmsProp, Soap
from namkosh.training.neural.tensors import seed_torch

logger = logging.getLogger(__name__)

FEATURE_TEMPLATES = (
    FeatureTemplate("word"),
    *(FeatureTemplate("prefix", size) for size in (3, 5)),
    *(FeatureTemplate("suffix", size) for size in (1, 2, 4)),
    *(FeatureTemplate("stem", size) for size in (0, 1, 2)),
    FeatureTemplate("shape"),
    FeatureTemplate("clue"),
)
_MAX_COMMON_WORDS = 60_000
_WARMUP_FRACTION = 0.02
_WEIGHT_DECAY = 0.02
_SOAP_DIMENSIONS = range(9, 513)
"""A matrix with a smaller dimension gains nothing from `Soap`, and one with a larger dimension makes it slow."""


def train_tagger(context: TrainingContext, config: FastConfig) -> ChainTagger:
    """Train on the gold corpora and, with `config.teacher`, on raw sentences that the teacher labels."""
    tag_set = TagSet.from_labels("BIOES", context.labels)
    teacher = Teacher(config.teacher, tag_set, context.tokenizer, context.label_mapping) if config.teacher else None
    if teacher and not context.raw_paths:
        raise NamkoshError("--teacher", "the teacher has no text to label", "Give unlabelled text with --raw")
    initial_model = load_initial_model(config.init) if config.init else None
    features = initial_model.emission_model.features if initial_model else build_word_features(context, config)
    sentences = []
    targets = np.empty((0, len(tag_set)), np.float32)
    if teacher:
        sentences = select_sentences(context, features, config.raw_words)
        logger.info("Selected %s raw sentences for the teacher.", f"{len(sentences):,}")
        targets = teacher.label_sentences(sentences, config.label_cache or context.checkpoint_directory)
    adaptation = None
    if initial_model and set(initial_model.tagger.labels) != set(context.labels):
        adaptation = Adaptation(context, initial_model)
    data = _combine_labels(context, config, sentences, targets, adaptation)
    return train_student(context, config, features, data, initial_model, adaptation)


def build_word_features(context: TrainingContext, config: FastConfig) -> WordFeatures:
    """Return a new feature extractor, with its word vectors."""
    vectors = load_or_train_vectors(context, config.embedding, config.vector_file)
    lexicons = LexiconFeatures.from_lexicons(context.language.lexicons, context.language.suffixes)
    return WordFeatures(FEATURE_TEMPLATES, lexicons, vectors)


def _combine_labels(
    context: TrainingContext,
    config: FastConfig,
    sentences: Sequence[str],
    targets: Float32Array,
    adaptation: Adaptation | None,
) -> LabelledBatch:
    """Join the gold of `context` and `sentences`, whose `(n_tokens, n_tags)` BIOES marginals are `targets`."""
    texts = [*(example.text for example in context.examples), *sentences]
    is_sentence = np.array([example.tokens is not None for example in context.examples] + [True] * len(sentences))
    allowed_tags = context.compute_allowed_tags(TagSet.from_labels("BIOES", context.labels))
    repeats = np.ones(len(texts), np.float32)
    repeats[: len(context.examples)] = config.gold_repeats
    all_targets = np.concatenate([allowed_tags, targets], dtype=np.float16)
    data = LabelledBatch(context.tokenizer(texts, is_sentence), all_targets, len(context.examples), repeats)
    return adaptation.extend_data(data, texts, is_sentence) if adaptation else data


def train_student(
    context: TrainingContext,
    config: FastConfig,
    features: WordFeatures,
    data: LabelledBatch,
    initial_model: InitialModel | None = None,
    adaptation: Adaptation | None = None,
) -> ChainTagger:
    """Train on `data`, whose tags are those of `adaptation`, or else the BIOES tags of `context.labels`."""
    tag_set = adaptation.tag_set if adaptation else TagSet.from_labels("BIOES", context.labels)
    rates = config.get_dropout_rates(adaptation is not None)
    feature_hashes = select_features(data, features, config.max_features)
    with seed_torch(context.seed):
        if initial_model:
            network = _extend_network(initial_model, feature_hashes, tag_set, rates.units, config.exit_below)
        else:
            shape = _get_network_shape(config, context.language)
            network = FastNetwork(
                HashVocabulary(feature_hashes), features.vector_width, shape, len(tag_set), rates.units
            )
    dataset = TrainingDataset(data, features, network, rates, config.batch_words)
    default_learning_rate = 0.008 * math.sqrt(min(dataset.batch_words / 2048, 1)) / (3 if initial_model else 1)

    def export_tagger(common_words: Sequence[str] = ()) -> ChainTagger:
        weights = network.export_weights(config.exit_below)
        return build_softmax_tagger(tag_set, FastEmissionModel(features, weights, common_words))

    def compute_dev_score() -> float:
        tagger = export_tagger()
        return context.compute_dev_f1(tagger) * (adaptation.compute_retention(tagger) if adaptation else 1)

    task = TrainingTask(
        module=network,
        sample_batches=dataset.sample_epoch,
        compute_loss=lambda ids: compute_loss(network, dataset.build_batch(ids), tag_set, config.exit_below),
        create_optimizers=lambda: _create_optimizers(network, config.learning_rate or default_learning_rate),
        compute_dev_f1=compute_dev_score,
    )
    schedule = Schedule(
        config.epochs, config.patience, _WARMUP_FRACTION, mixed_precision=False, keep_last_epoch=config.keep_last_epoch
    )
    train_module(task, schedule, context, run_identity=(config, zlib.crc32(data.targets.data)))
    inherited_words = initial_model.emission_model.common_words if initial_model else ()
    tagger = calibrate_tagger(export_tagger(_select_common_words(data.batch, inherited_words)), context)
    if adaptation:
        adaptation.log_summary(tagger)
    return tagger


def _get_network_shape(config: FastConfig, language: Language) -> NetworkShape:
    is_suffix_character = None
    if config.pool_mentions:
        code_points = [
            ord(character) for suffix in normalize_words(language.suffixes).decode_keys() for character in suffix
        ]
        is_suffix_character = np.isin(np.arange(SUFFIX_TABLE_SIZE), code_points)
    return NetworkShape(
        encoding_width=get_padded_width(config.code_width),
        state_width=get_padded_width(config.state_width),
        hidden_width=get_padded_width(config.hidden_width),
        context_offsets=config.taps or (0,),
        word_width=get_padded_width(config.word_width),
        dilations=config.dilations or ((1,) if config.pool_mentions else ()),
        is_suffix_character=is_suffix_character,
    )


def _extend_network(
    initial_model: InitialModel, feature_hashes: HashArray, tag_set: TagSet, dropout: float, exit_threshold: float
) -> FastNetwork:
    """Return the network of `initial_model`, with further embeddings for `feature_hashes` and outputs for `tag_set`."""
    weights = initial_model.emission_model.weights
    vocabulary = HashVocabulary(np.union1d(feature_hashes, weights.feature_hashes))
    vector_width = initial_model.emission_model.features.vector_width
    network = FastNetwork(vocabulary, vector_width, NetworkShape.from_weights(weights), len(tag_set), dropout)
    network.import_weights(weights, initial_model.tagger.tag_set, tag_set, exit_threshold)
    return network


def _create_optimizers(network: FastNetwork, learning_rate: float) -> list[torch.optim.Optimizer]:
    dense_parameters = [parameter for parameter in network.parameters() if parameter is not network.feature_embeddings]
    matrices: list[torch.Tensor] = []
    other_parameters: list[torch.Tensor] = []
    for parameter in dense_parameters:
        is_small_matrix = parameter.ndim == 2 and all(size in _SOAP_DIMENSIONS for size in parameter.shape)
        (matrices if is_small_matrix else other_parameters).append(parameter)
    return [
        Soap(matrices, learning_rate, _WEIGHT_DECAY),
        torch.optim.AdamW(other_parameters, learning_rate, weight_decay=_WEIGHT_DECAY, fused=True),
        RowwiseRmsProp(network.feature_embeddings, learning_rate),
    ]


def _select_common_words(batch: Batch, inherited_words: Sequence[str]) -> list[str]:
    """Return the words whose projections the model precomputes, which only its speed depends on.

    They are stored as text, so digits are zeroed, as the network sees them, and personal data is left out.
    """
    tokens = batch.tokens
    word_counts = np.bincount(tokens.word_ids)
    sample_tokens = np.empty(len(word_counts), np.intp)
    sample_tokens[tokens.word_ids] = np.arange(batch.n_tokens)
    starts = tokens.starts[sample_tokens].tolist()
    ends = tokens.ends[sample_tokens].tolist()
    counts: Counter[str] = Counter()
    for start, end, count in zip(starts, ends, word_counts.tolist(), strict=True):
        counts[re.sub(r"\d", lambda digit: chr(ord(digit[0]) - int(digit[0])), batch.text[start:end])] += count
    frequent_words = [
        word for word, count in counts.most_common(_MAX_COMMON_WORDS) if count >= 2 and not contains_personal_data(word)
    ]
    return list(dict.fromkeys([*inherited_words, *frequent_words]))[:_MAX_COMMON_WORDS]
